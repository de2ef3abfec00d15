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
    return grid[(x[0] <= grid) & (grid <= x[-1])]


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


def has_its_degree(r: Approximation, grid: Array) -> bool:
    """Say whether r is a constant times the factors of as many zeros and poles as it states."""
    grid = (grid[1:] / 2 + grid[:-1] / 2)[:: len(grid) // 200 + 1]
    values, zeros, poles = r(grid), r.zeros(), r.poles()
    if not values.any() or (len(zeros), len(poles)) != r.degree:
        return (len(zeros), len(poles)) == r.degree
    usual = np.argsort(np.abs(values))[len(values) * 9 // 10]
    factors = [(grid[:, None] - roots) / (grid[usual] - roots) for roots in (zeros, poles)]
    rebuilt = values[usual] * np.exp(np.log(factors[0]).sum(1) - np.log(factors[1]).sum(1))
    miss = np.quantile(np.abs(rebuilt - values), 0.9)
    return bool(miss <= 1e-6 * abs(values[usual]) + (r.error or 0))


def claims(r: Approximation, x: Array) -> Iterator[Finding]:
    """Judge `pole_free` and `degree` in one variable."""
    grid = dense(x, r)
    yield "false pole_free", r.pole_free and changes_sign(r, grid)
    yield "false degree", not has_its_degree(r, grid)


def beaten(r: Approximation, errors: Iterable[float], scale: float) -> Finding:
    """Judge `lower_bound` by the errors of rival fits of the same type."""
    assert r.lower_bound is not None
    return "false lower_bound", bool(min(errors) < r.lower_bound * (1 - 1e-6) - 4e-15 * scale)


def against_spline(r: Approximation, error: float, allowed: float) -> Iterator[Finding]:
    """Judge the error between the samples."""
    worse = not error <= 10 * allowed
    yield "ten times worse than a spline", worse
    yield "ten times worse than a spline, silently", worse and r.converged
