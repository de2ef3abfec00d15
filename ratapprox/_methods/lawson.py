"""Lawson's iteration: least squares, reweighted towards the least maximum error."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import TypeVar

import numpy as np
from scipy.linalg import lstsq

from .._base.linalg import back_substitute, blended_null_vector, null_vector, triangular_system
from .._base.types import EPS, NOISE, TINY, Array
from .._forms.barycentric import Barycentric
from .._forms.linearised import Linearised

T = TypeVar("T")


def _lawson(
    solve: Callable[[Array], tuple[T, Array] | None], count: int, power: float
) -> Iterator[tuple[T, float]]:
    """Yield each solution with its error, and multiply each row's weight by a power of its own."""
    emphasis = np.ones((count, 1))
    while step := solve(np.sqrt(emphasis)):
        misses = np.abs(step[1]).reshape(count, -1).max(axis=1, keepdims=True)
        yield step[0], float(misses.max())
        if not 0 < misses.max() < np.inf:
            return
        emphasis *= (misses / misses.max()) ** power
        emphasis = np.maximum(emphasis / emphasis.max(), EPS ** (1 / power))


def linear_minimax(basis: Array, values: Array, steps: int, enough: float = 0.0) -> Array:
    """Return the c, one column for each of `values`, with the least max |values - basis @ c| found.

    The first step is least squares. An error of `enough` ends the steps.
    """
    size, norms = basis.shape[1], np.abs(basis).max(axis=0).clip(TINY)
    basis = basis / norms

    def solve(emphasis: Array) -> tuple[Array, Array]:
        factor, right = triangular_system(basis * emphasis, values * emphasis)
        independent = np.abs(factor.diagonal()).min() > 100 * NOISE
        c = back_substitute(factor, right) if independent else lstsq(factor, right, EPS)[0]
        return c / norms[:, None], values - basis @ c

    best, least = np.zeros((size, values.shape[1]), np.result_type(basis, values)), np.inf
    for trial, error in islice(_lawson(solve, len(basis), 1), steps):
        best, least = (trial, error) if error < least else (best, least)
        if error <= enough:
            break
    return best


def lawson_iterates(space: Linearised) -> Iterator[tuple[Barycentric, float]]:
    """Yield fits that tend to the best uniform one in this space, with their errors.

    Each minimises the weighted |f q - p| / |q0|. Nakatsukasa and Trefethen, "An algorithm for real
    and complex rational minimax approximation" (2020).
    """
    samples, (p_basis, q_basis) = space.samples, space.bases

    def solve(emphasis: Array) -> tuple[Barycentric, Array] | None:
        if (factors := space.factors(emphasis[:, 0] ** 2)) is None:
            return None
        q = (
            blended_null_vector(factors[1])
            if samples.has_few_values
            else null_vector(factors[1])[0]
        )
        q /= np.abs(q).max()
        p, at_support = (factors[0] @ q).T, space.at_support[1] @ q
        if not np.abs(at_support).min() > EPS**2:
            return None
        residual = samples.values.reshape(len(samples), -1) - p_basis @ p / (q_basis @ q)[:, None]
        trial = space.fit(space.at_support[0] @ p, at_support)
        return trial, np.nan_to_num(samples.weighted(residual), nan=np.inf)

    # The full power overshoots near a singularity.
    return _lawson(solve, len(samples), 0.5)
