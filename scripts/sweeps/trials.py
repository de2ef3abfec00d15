"""Each trial fits one random problem, and yields each fault with whether it was found."""

from collections.abc import Callable, Iterator
from itertools import accumulate

import numpy as np
from scipy.interpolate import CubicSpline, NdBSpline, make_interp_spline

import ratapprox
from ratapprox import Approximation

from . import problems
from .boxes import box
from .conversions import conversions
from .domains import periodic, plane, union
from .judges import Finding, against_spline, beaten, claims, dense, real_poles
from .measured import calibration, passive
from .precise import digits
from .problems import Array, Problem

Findings = list[Finding]


def on_samples(r: Approximation, problem: Problem, *, free_degree: bool) -> Iterator[Finding]:
    """Judge a fit to a table. One of a given degree may be as far off as it is on the samples."""
    f, x, y = problem.f, problem.x, problem.y
    error, scale = np.abs(r(x) - y).max(), np.abs(y).max()
    yield "false error", not np.isclose(r.error or 0, error, 1e-9, 1e-15 * scale)
    yield from claims(r, x)
    if problem.family == "meromorphic":
        return
    if 18 <= len(x) <= 250:
        where = "gapped" if problem.spacing == "gapped" else "other"
        yield f"a bounded f gets a real pole, on {where} points", not r.pole_free
    grid = dense(x, r)
    spline = np.abs(CubicSpline(x, y)(grid) - f(grid)).max()
    allowed = max(spline, 1e-12 * scale, 0 if free_degree else error)
    yield from against_spline(r, np.abs(r(grid) - f(grid)).max(), allowed)


def lost_poles(r: Approximation, problem: Problem) -> Iterator[Finding]:
    """Judge each pole that has two samples on either side, and whose term is above the noise."""
    x, kept = problem.x, real_poles(r, problem.x)
    for pole in problem.poles if 18 <= len(x) <= 250 else ():
        k = x.searchsorted(pole)
        if 2 <= k <= len(x) - 2:
            gap = x[k] - x[k - 1]
            if np.ptp(problem.f(pole + gap * np.array([-1e-2, 1e-2, 1]))) > 1e4 * problem.noise:
                values = "inexact" if problem.noise else "exact"
                yield f"a true pole is lost, {values} values", not any(abs(kept - pole) < gap / 2)


def aaa(seed: int) -> Iterator[Finding]:
    rng = np.random.default_rng([0, seed])
    problem, deg = problems.table(rng, 10**5, 0.7), rng.choice([0, 0, 0, int(rng.integers(2, 21))])
    r = ratapprox.aaa(problem.y, problem.x, deg=int(deg) or None)
    yield from on_samples(r, problem, free_degree=not deg)
    if not deg:
        yield from lost_poles(r, problem)
    if not (deg or problem.noise):
        yield "stops short on exact values", not r.converged


def best(seed: int) -> Iterator[Finding]:
    rng = np.random.default_rng([1, seed])
    problem, n = problems.table(rng, 10**5, 0.7), int(rng.integers(1, 11))
    x, y, m = problem.x, problem.y, max(n + int(rng.choice([0, 0, 0, 1, -1, 3])), 0)
    methods = (ratapprox.minimax, ratapprox.differential_correction, ratapprox.bisection)
    fits = [method(y, x, deg=(m, n)) for method in methods]
    rivals = [*fits, ratapprox.aaa(y, x, deg=min(m, n), real_poles="allow", lawson=10)]
    errors = [np.abs(r(x) - y).max() if r.pole_free else np.inf for r in rivals]
    for r in fits:
        yield from on_samples(r, problem, free_degree=False)
        yield beaten(r, errors, np.abs(y).max())
        if not (problem.noise or len(problem.poles)):
            yield f"{r.method} stops short on a bounded f", not r.converged
    for r, kind in zip(fits[1:], ("correction", "bisection"), strict=True):
        yield "the named algorithm did not run", all(step.kind != kind for step in r.history)


def squares(seed: int) -> Iterator[Finding]:
    rng = np.random.default_rng([2, seed])
    problem, first = problems.table(rng, 10**4, 0.2), int(rng.integers(1, 9))
    x, y = problem.x, problem.y
    fits = [ratapprox.least_squares(y, x, deg=n) for n in range(first, first + 4)]
    rms = [np.sqrt(np.mean((r(x) - y) ** 2)) for r in fits]
    for r in fits:
        yield from on_samples(r, problem, free_degree=False)
    for lower, higher in zip(accumulate(rms, min), rms[1:], strict=False):
        yield "over 5% worse at a higher degree", higher > 1.05 * lower + 1e-13 * np.abs(y).max()
    if first > 4:
        yield from lost_poles(fits[-1], problem)
    if first > 6 and problem.noise:
        yield "over twice the noise at degree 10", rms[-1] > 2 * problem.noise


def interval(seed: int) -> Iterator[Finding]:
    rng = np.random.default_rng([3, seed])
    f, n = problems.function(rng, rng.choice(problems.BOUNDED))[0], int(rng.integers(1, 21))
    m = max(n + int(rng.choice([0, 0, 0, 1, -1, 3])), 0)
    m, n = (m, n) if rng.random() < 0.9 else (2 * m, 0)
    fits = [ratapprox.minimax(f, (-1, 1), deg=(m, n)), ratapprox.aaa(f, (-1, 1), deg=min(m, n))]
    x, errors = np.sin(np.linspace(-np.pi / 2, np.pi / 2, 20_000)), []
    scale = np.abs(f(x)).max()
    for r in fits:
        grid = dense(x, r)
        errors.append(np.abs(r(grid) - f(grid)).max())
        yield "false error", errors[-1] > 1.001 * (r.error or 0) + 2e-14 * scale
        yield from claims(r, x[[0, -1]])
        yield f"{r.method} stops short", not r.converged
    yield beaten(fits[0], [max(errors[1], fits[1].error or 0)], scale)


def surface(seed: int) -> Iterator[Finding]:
    rng = np.random.default_rng([4, seed])
    f, axes = problems.surface(rng)
    n, side = int(rng.integers(1, 10 if len(axes) == 2 else 5)), 150 if len(axes) == 2 else 30
    mesh = np.meshgrid(*axes, indexing="ij")
    fine = np.meshgrid(*(np.linspace(axis[0], axis[-1], side) for axis in axes), indexing="ij")
    y, method = f(*mesh), (ratapprox.differential_correction, ratapprox.bisection)[seed % 2]
    fits = [method(y, axes, deg=n), *(ratapprox.least_squares(y, axes, deg=k) for k in (n, n - 1))]
    spline = np.abs(_tensor_spline(axes, y)(np.stack(fine, axis=-1)) - f(*fine)).max()
    errors = []
    for r in fits:
        q, error = r.denominator(*fine), np.abs(r(*mesh) - y).max()
        yield "false error", not np.isclose(r.error or 0, error, 1e-9, 1e-15)
        yield "false pole_free", r.pole_free and q.min() < 0 < q.max()
        yield "a bounded f gets a real pole", not r.pole_free
        yield from against_spline(r, np.abs(r(*fine) - f(*fine)).max(), max(spline, error, 1e-12))
        bounded = np.abs(q).max() <= (fits[0].denominator_bound or np.inf) * np.abs(q).min()
        errors.append(error if r.pole_free and bounded else np.inf)
    yield beaten(fits[0], errors, np.abs(y).max())
    yield "the best fit is not certified", fits[0].status.name == "NOT_CERTIFIED"
    yield "over 5% worse at a higher degree", (fits[1].rms or 0) > 1.05 * (fits[2].rms or 0) + 1e-13


def _tensor_spline(axes: tuple[Array, ...], y: Array) -> NdBSpline:
    knots = []
    for k, axis in enumerate(axes):
        spline = make_interp_spline(axis, y, axis=k)
        knots.append(spline.t)
        y = np.moveaxis(spline.c, 0, k)
    return NdBSpline(tuple(knots), y, 3)


# Each trial, with the number of problems in a full run.
TRIALS: dict[str, tuple[Callable[[int], Iterator[Finding]], int]] = {
    "aaa": (aaa, 4000),
    "best": (best, 400),
    "squares": (squares, 300),
    "interval": (interval, 300),
    "surface": (surface, 100),
    "box": (box, 120),
    "plane": (plane, 200),
    "union": (union, 150),
    "periodic": (periodic, 150),
    "conversions": (conversions, 300),
    "digits": (digits, 300),
    "passive": (passive, 150),
    "calibration": (calibration, 150),
}
