"""Checks of a fit's claims that use nothing of the package but the fit itself."""

from collections.abc import Iterable, Iterator

import mpmath
import numpy as np

from ratapprox import Approximation

from .problems import Array

Finding = tuple[str, bool]


def dense(x: Array, r: Approximation) -> Array:
    """Return a fine grid between the points, which is finer still beside r's poles."""
    poles = r.poles()
    beside = poles.real + np.outer([-3, -1, 0, 1, 3], poles.imag)
    between = np.linspace(x[:-1], x[1:], max(4000 // len(x), 3))
    grid = np.union1d(between, beside)
    return np.array(grid[(x[0] <= grid) & (grid <= x[-1])])


def real_poles(r: Approximation, x: Array) -> Array:
    """Return the poles among the points that are within a thousandth of a gap of the axis."""
    poles = r.poles()
    poles = poles[(x[0] <= poles.real) & (poles.real <= x[-1])]
    gaps = np.diff(x)[x[1:-1].searchsorted(poles.real)]
    return np.array(poles.real[np.abs(poles.imag) < 1e-3 * gaps])


def changes_sign(r: Approximation, grid: Array) -> bool:
    """Say whether q takes both signs: on the grid, or to 60 digits where it is least."""
    q = r.denominator(grid)
    if q.min() < 0 < q.max():
        return True
    support, _, weights = r.barycentric()
    size = np.pad(np.abs(q), 1, constant_values=np.inf)
    least = grid[(size[1:-1] < size[:-2]) & (size[1:-1] < size[2:])][:20]
    signs = set()
    with mpmath.workdps(60):
        for x in np.setdiff1d(np.append(least, grid[[1, -2]]), support).tolist():
            total = mpmath.fsum(
                w / (mpmath.mpf(x) - z) for z, w in zip(support, weights, strict=True)
            )
            signs.add((total > 0) == (np.count_nonzero(support > x) % 2 == 0))
    return len(signs) > 1


def has_its_degree(r: Approximation, x: Array) -> bool:
    """Say whether r is a polynomial of its stated degree over the factors of its stated poles."""
    (m, n), poles = r.degree, r.poles()
    x = np.interp(np.linspace(0, len(x) - 1, 997), np.arange(len(x)), x)
    log_q, values = np.log(x[:, None] - poles).sum(axis=1), r(x)
    size = np.abs(values) + np.quantile(np.abs(values), 0.98) + 1e-300
    # Arnoldi's process gives an orthonormal basis of those functions.
    basis, vector = np.empty((len(x), 0)), np.exp(log_q.real.min() - log_q) / size
    for _ in range(m + 1):
        for _ in range(3):
            vector = vector - basis @ (basis.conj().T @ vector)
            vector /= np.abs(vector).max()
        basis = np.column_stack([basis, vector / np.linalg.norm(vector)])
        vector = vector * (x - x.mean())
    miss = np.abs(values / size - basis @ (basis.conj().T @ (values / size)))
    return len(poles) == n and bool(np.quantile(miss, 0.98) <= 1e-7 + (r.error or 0) / size.min())


def claims(r: Approximation, x: Array) -> Iterator[Finding]:
    """Judge `pole_free` and `degree` in one variable."""
    grid = dense(x, r)
    yield "false pole_free", r.pole_free and changes_sign(r, grid)
    yield "false degree", not has_its_degree(r, x)


def beaten(r: Approximation, errors: Iterable[float], scale: float) -> Finding:
    """Judge `lower_bound` by the errors of rival fits of the same type."""
    assert r.lower_bound is not None
    return "false lower_bound", bool(min(errors) < r.lower_bound * (1 - 1e-6) - 4e-15 * scale)


def against_spline(r: Approximation, error: float, allowed: float) -> Iterator[Finding]:
    """Judge the error between the samples."""
    worse = not error <= 10 * allowed
    yield "ten times worse than a spline", worse
    yield "ten times worse than a spline, silently", worse and r.converged
