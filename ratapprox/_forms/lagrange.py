"""Polynomials by their values at nodes, held as logarithms.

A good denominator can span hundreds of orders of magnitude on its interval. Products of
differences give its values to full relative accuracy, which no fixed basis does.
"""

from collections.abc import Sequence

import numpy as np

from .._base.types import TINY, Array
from .kernels import BLOCK_ENTRIES

# Points that lie this many times further out than all the rest stand for infinity.
OUTLYING = 1e4


def log_product(x: Array, roots: Array) -> tuple[Array, Array]:
    """Return the sign, or phase, and the log of the modulus of prod(x - roots).

    A factor that is zero is left out, so at a root this is the product's derivative.
    """
    if len(x) > 256 and len(x) * len(roots) > BLOCK_ENTRIES:
        parts = np.array_split(x, len(x) * len(roots) // BLOCK_ENTRIES + 1)
        signs, logs = zip(*(log_product(part, roots) for part in parts), strict=True)
        return np.concatenate(signs), np.concatenate(logs)
    difference = x[:, None] - roots
    difference[difference == 0] = 1
    size = np.abs(difference)
    return (difference / size).prod(axis=1), np.log(size).sum(axis=1)


def barycentric_weights(nodes: Array, sign: Array, log: Array) -> Array:
    """Return the weights whose denominator has the values sign * exp(log) at the nodes."""
    node_sign, node_log = log_product(nodes, nodes)
    log = log - node_log
    weights: Array = sign / node_sign * np.exp(log - log.max())
    return weights


def leja_nodes(x: Array, log_weight: Array, count: int, first: Sequence[int] = ()) -> Array:
    """Return the indices of `count` distinct points that suit polynomials times a weight.

    Each maximises the weight times its distances to those before, after the `first` ones.
    """
    score, chosen = log_weight.copy(), np.empty(count, np.intp)
    with np.errstate(divide="ignore"):
        for k in range(count):
            chosen[k] = j = first[k] if k < len(first) else score.argmax()
            score += np.log(np.abs(x - x[j]))
    return chosen


def lagrange_basis(x: Array, log_weight: Array, nodes: Array, log_at_nodes: Array) -> Array:
    """Return L_j(x) weight(x) / weight(node j), for the Lagrange polynomials L_j of the nodes."""
    sign, log = log_product(x, nodes)
    node_sign, node_log = log_product(nodes, nodes)
    difference = x[:, None] - nodes
    row, column = np.nonzero(difference == 0)
    difference[row] = np.inf
    exponent = (log + log_weight)[:, None] - (node_log + log_at_nodes) - np.log(np.abs(difference))
    basis: Array = np.outer(sign, node_sign.conj()) * np.sign(difference).conj()
    basis *= np.exp(np.maximum(exponent, np.log(TINY)))
    basis[row] = 0
    basis[row, column] = np.exp(log_weight[row] - log_at_nodes[column])
    return basis


def outliers(x: Array, kept: int) -> Array:
    """Say which points stand for infinity. At least `kept` do not."""
    distance = np.abs(x - np.median(x))
    outer = np.unique(distance)[kept - 1 :]
    leaps = np.flatnonzero(outer[1:] > OUTLYING * outer[:-1])
    outlying: Array = distance > (outer[leaps[0]] if len(leaps) else np.inf)
    return outlying
