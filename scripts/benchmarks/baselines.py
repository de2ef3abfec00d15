"""The plain versions of our algorithms, which benchmarks and tests compare with."""

from typing import Any

import cvxpy
import numpy as np
from cvxpy.atoms.affine.binary_operators import multiply
from numpy.polynomial import chebyshev
from numpy.typing import NDArray
from scipy.optimize import linprog

Array = NDArray[Any]


def textbook_correction(f: Array, x: Array, n: int) -> float:
    """Return the error that differential correction reaches, with each LP solved by linprog."""
    basis = chebyshev.chebvander(x, n)
    q, error = np.ones(len(x)), float(np.abs(f).max())
    bounds = [(None, None)] * (n + 1) + [(-1, 1)] * (n + 1) + [(None, None)]
    for _ in range(100):
        rows = np.vstack(
            [np.column_stack([-s * basis, (s * f - error)[:, None] * basis, -q]) for s in (1, -1)]
        )
        solution = linprog(np.eye(2 * n + 3)[-1], rows, np.zeros(len(rows)), bounds=bounds).x
        p, q = basis @ solution[: n + 1], basis @ solution[n + 1 : -1]
        before, error = error, float(np.abs(f - p / q).max())
        if not error < before * (1 - 1e-4):
            return min(error, before)
    return error


def grid_basis(axes: tuple[Array, Array], n: int) -> Array:
    x, t = np.meshgrid(
        *(2 * (axis - axis.min()) / np.ptp(axis) - 1 for axis in axes), indexing="ij"
    )
    low = np.add.outer(np.arange(n + 1), np.arange(n + 1)).ravel() <= n
    return chebyshev.chebvander2d(x.ravel(), t.ravel(), [n, n])[:, low]


def plain_bisection(u: Array, axes: tuple[Array, Array], n: int, bound: float) -> float:
    """Return the best error with 1 <= q <= bound on the samples, to 0.1%, by cvxpy and HiGHS."""
    basis, f = grid_basis(axes, n), u.ravel()
    p, q = (cvxpy.Constant(basis) @ cvxpy.Variable(basis.shape[1]) for _ in range(2))
    slack, low, high = cvxpy.Variable(), 0.0, float(np.ptp(f)) / 2
    while high - low > 1e-3 * high:
        level = (low + high) / 2
        rows = [s * (multiply(f, q) - p) - level * q <= slack for s in (1, -1)]
        problem = cvxpy.Problem(cvxpy.Minimize(slack), [*rows, q >= 1, q <= bound])
        low, high = (low, level) if problem.solve(solver="HIGHS") <= 0 else (level, high)
    return high


def one_highs_solve(
    u: Array, axes: tuple[Array, Array], n: int, bound: float, level: float
) -> float:
    """Return the optimum of one bisection LP, by HiGHS's interior point method."""
    basis, f = grid_basis(axes, n), u.reshape(-1, 1)
    one, zero = np.ones_like(f), 0 * basis
    rows = np.block(
        [
            [-basis, (f - level) * basis, -one],
            [basis, (-f - level) * basis, -one],
            [zero, -basis, 0 * one],
            [zero, basis, 0 * one],
        ]
    )
    limits = np.repeat([0, 0, -1, bound], len(f))
    return float(
        linprog(
            np.eye(rows.shape[1])[-1], rows, limits, bounds=(None, None), method="highs-ipm"
        ).fun
    )


def plain_lawson(f: Array, z: Array, support: Array, steps: int) -> float:
    """Return the least error among Lawson steps on these support points, with an SVD for each."""
    at_support = z[:, None] == support
    cauchy = np.where(
        at_support.any(axis=1)[:, None], at_support, 1 / (z[:, None] - support + at_support)
    )
    matrix, weights, least = np.hstack([cauchy, -f[:, None] * cauchy]), np.ones(len(f)), np.inf
    for _ in range(steps):
        vectors = np.linalg.svd(np.sqrt(weights)[:, None] * matrix, full_matrices=False)[2]
        p, q = np.split(vectors[-1].conj(), 2)
        errors = np.abs(f - cauchy @ p / (cauchy @ q))
        least, weights = min(least, errors.max()), weights * errors / (weights * errors).max()
    return float(least)
