"""The step of the exchange, with more digits than a double."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import LinAlgError, eigh

from ..._base.precision import balls, each, flint, working
from ..._base.types import EPS, Array, Degree
from ..._forms.lagrange import leja_nodes, log_product
from ..._forms.precise import PreciseRatio, differences
from ..._samples import PreciseSamples
from .exchange import one_signed

# Powers lose about this many bits for each degree on an interval like [0, 1]. Elsewhere the bits
# are doubled until they suffice, up to the second figure.
BITS_PER_POINT, MAX_BITS = 3, 2**15


class Levelled(NamedTuple):
    """The levelled error h, and the values of q at some points of the reference."""

    height: float
    nodes: Array
    q: Array


def precise_level(reference: PreciseSamples, degree: Degree) -> tuple[PreciseRatio, float] | None:
    """Return the fit whose error is +h, -h, ... on m + n + 2 points, and |h|, if there is one."""
    if (found := precise_levelled_error(reference, degree[1])) is None:
        return None
    (t, f), weights = balls(reference.exact).T, reference.all_weights
    errors = (1.0 - 2 * (np.arange(len(t)) % 2)) * found.height
    bits, noise = reference.bits + BITS_PER_POINT * len(t), EPS * reference.rounding_scale
    miss = np.inf
    while bits <= MAX_BITS:
        with working(bits):
            q = _interpolant(t[found.nodes], found.q)
            values = each(q, t)
            log_q = each(lambda value: abs(value.mid()).log(), values).astype(float)
            nodes = leja_nodes(reference.points, np.log(weights) - log_q, degree[0] + 1)
            p = _interpolant(t[nodes], (f - errors / weights)[nodes] * values[nodes])
            unit = 1 / values[log_q.argmin()].mid()
            form = PreciseRatio.of(p * unit, q * unit, bits)
        # More bits cannot mend the eigenvector, only the rounding of the powers.
        before, miss = miss, np.abs(reference.residual(form) - errors).max()
        miss += reference.weighted(form.rounding(reference.points)).max()
        if miss <= 1e-8 * abs(found.height) + noise / 1e4 or abs(miss - before) < miss / 100:
            return form, abs(found.height)
        bits *= 2
    return None


def precise_levelled_error(reference: PreciseSamples, n: int) -> Levelled | None:
    """Solve the eigenproblem A q = h B q of `levelled_error`, in the same basis.

    A cancels down to the size of h, so only its inverse needs the digits. The wanted 1 / h is among
    the largest eigenvalues of A^-1 B, and double precision finds those. One step of inverse
    iteration then makes the error level to 16 digits of h.
    """
    x, weights = reference.points, reference.all_weights
    if not (x[1:] > x[:-1]).all():
        return None
    nodes = leja_nodes(x, -(log_product(x, x)[1] + np.log(weights)) / 2, n + 1)
    signs, shift = 1.0 - 2 * (np.arange(len(x)) % 2), EPS * reference.rounding_scale / 1e6
    (t, f), matrix = balls(reference.exact).T, flint().arb_mat
    with working(reference.bits + 32):
        gaps = differences(t)
        root = 1 / np.sqrt(np.abs(gaps.prod(axis=1)) * weights)
        sizes = gaps[:, nodes].prod(axis=1) * root
        basis = sizes[:, None] / (gaps[:, nodes] * sizes[nodes])
        basis[nodes] = balls(np.eye(n + 1))
        # The shift keeps A regular where f itself is of this type.
        rows, scaled = basis.T.tolist(), (basis * (f * (signs * weights) - shift)[:, None]).tolist()
        gram = matrix(rows) * matrix(basis.tolist())
        inverse = (matrix(rows) * matrix(scaled)).solve(gram, nonstop=True, algorithm="approx")
        b, unit = _doubles(gram), math.ldexp(1, math.frexp(reference.scale)[1])
        try:
            reciprocals, vectors = eigh(b @ _doubles(inverse * unit), b)
        except (LinAlgError, ValueError):
            return None
        order = np.argsort(-np.abs(reciprocals))
        if (k := one_signed(basis.astype(float) @ vectors[:, order])) is None:
            return None
        q = balls((inverse * matrix(vectors[:, order[k], None].tolist())).entries()) / root[nodes]
    return Levelled(shift + unit / reciprocals[order[k]], nodes, q)


def _doubles(matrix: Any) -> Array:
    return np.array(matrix.tolist(), float)


def _interpolant(x: Array, y: Array) -> Any:
    """Newton's form loses least on its way to powers if it starts from the points nearest to 0."""
    order = np.argsort(np.abs(x.astype(float)))
    return flint().arb_poly.interpolate(x[order].tolist(), y[order].tolist(), algorithm="newton")
