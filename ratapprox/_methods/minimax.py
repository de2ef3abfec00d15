"""The best uniform fit on a whole interval."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from .._arguments import read_box, read_choice, read_degree, read_real
from .._errors import InputError
from .._forms import Form
from .._forms.roots import on_interval
from .._result import Approximation, conclude
from .._samples import Samples
from .._status import Status, Step
from .._threads import one_thread
from .._types import EPS, NOISE, Array, Degree, Interval
from .extrema import subdivide
from .interval.function import IntervalFunction, error_peaks
from .interval.problem import IntervalProblem
from .levels.bracket import ROUNDING, credible, status_of
from .levels.limits import MAX_DEGREE
from .remez.continuation import Best, Continuation

# The gap between error and lower bound to aim at: half of the 0.01% that is promised.
GAP = 5e-5
# Rounds of fitting on a grid and adding the error's peaks to it. Three are usual.
MAX_ROUNDS = 15
# The rounds after which even a fit that is not proved best on its grid gets a finer one.
SECOND_CHANCES = 2
# The degree at which a search for `atol` gives up.
SEARCH_DEGREE = 100
# Samples to keep between two neighbouring points of alternation.
BETWEEN = 4


@one_thread
def minimax(
    f: Callable[..., Any],
    domain: Interval,
    *,
    deg: int | Degree | None = None,
    atol: float | None = None,
    weight: Callable[..., Any] | str | None = None,
    parity: str | None = None,
) -> Approximation:
    """Find the best uniform fit on a whole interval, and prove it best.

    Cusps, singular ends, symmetry and degenerate types need no hint.

    Parameters
    ----------
    f : callable
        A real, bounded function. It may take arrays, or scalars only.
    domain : (a, b)
        Either end may be infinite, if f has a limit there.
    deg : int or (int, int), optional
        The largest degrees of numerator and denominator. (m, 0) is a polynomial.
    atol : float, optional
        Find the lowest degree whose error is at most this: among the types (n, n), or with `deg`
        among the types (m - k, n - k).
    weight : callable or "relative", optional
        The error is ``weight * (f - r)``. "relative" is 1/|f|, and makes r vanish where f does.
    parity : {"even", "odd"}, optional
        Make r even or odd. The domain may then lie on one side of zero. `deg` still counts in x.

    Returns
    -------
    Approximation
        `error` is the maximum over the interval, and `lower_bound` is within 0.01% of it, above
        rounding level. `alternation_points` are where the error reaches it.

    Examples
    --------
    >>> r = minimax(np.exp, (-np.inf, 0), deg=8)
    >>> print(f"{r.lower_bound:.4e} <= best <= {r.error:.4e}")
    1.1723e-08 <= best <= 1.1723e-08
    >>> minimax(np.abs, (-1, 1), atol=1e-3).degree
    (8, 8)
    """
    if not callable(f):
        raise InputError(
            "f must be a callable for minimax. Use differential_correction for values."
        )
    if deg is None and atol is None:
        raise InputError("minimax needs deg or atol: the degree to use, or the error to reach.")
    degree = (SEARCH_DEGREE,) * 2 if deg is None else read_degree(deg, MAX_DEGREE)
    atol = None if atol is None else read_real("atol", atol)
    read_choice("parity", parity, (None, "even", "odd"))
    if not callable(weight):
        read_choice("weight", weight, (None, "relative"))
    box = read_box(domain, 1, infinite=True)
    with np.errstate(all="ignore"):
        function = IntervalFunction(f, box[0], weight if callable(weight) else None)
        problem = IntervalProblem.of(function, parity, relative=isinstance(weight, str))
        found = _solve(problem, degree) if atol is None else _search(problem, degree, atol)
    pole_free = not len(on_interval(found.form.poles(), box[0]))
    return conclude(
        found.form, found.samples, "minimax", box, found.status,
        lower_bound=found.lower_bound, pole_free=pole_free, history=found.history,
        alternation_points=found.alternation_points,
    )  # fmt: skip


@dataclass(frozen=True, eq=False)
class Found:
    """A fit, with samples that include the peaks of its error."""

    form: Form
    samples: Samples
    error: float
    lower_bound: float
    alternation_points: Array | None
    status: Status = Status.NOT_CERTIFIED
    history: tuple[Step, ...] = ()


def _solve(problem: IntervalProblem, degree: Degree) -> Found:
    """Return the best fit of a type, by way of the types that can follow f to an infinite end."""
    if any(degree) and (gap := problem.function.gap_at_infinity):
        return replace(_on_grids(problem, (0, 0)), lower_bound=gap / 2, status=Status.JUMP)
    (m, n), limit = problem.usable(degree), problem.limit
    if m >= n or not limit:
        return _on_grids(problem, (m, n))
    # Where q has the higher degree, r vanishes at infinity and misses f by its limit.
    square = _on_grids(problem, problem.usable((m, m)))
    if square.error <= limit:
        return square
    found = _on_grids(problem, (m, n))
    bound = max(found.lower_bound, min(square.lower_bound, limit))
    found = found if found.error < square.error else square
    status = _status(problem.function, found.error, bound, found.samples.scale)
    return replace(found, lower_bound=bound, status=status)


def _on_grids(problem: IntervalProblem, degree: Degree) -> Found:
    """Fit on a grid, find the error's peaks between its points, add them, and repeat.

    The best error on any grid is a lower bound for the interval.
    """
    function, history = problem.function, list[Step]()
    (m, n), x = problem.reduction.degree(degree), problem.grid
    x = subdivide(x, 1 + 20 * max(m + n, 0) // len(x))
    span, whole = problem.interval(finite=True), problem.interval(finite=False)
    best: Found | None = None
    latest: Best | None = None
    for turn in range(MAX_ROUNDS):
        samples, places = problem.reduction.reduce(_join_jumps(function, problem.sample(x)))
        top = (m + n + 1) // 2
        search = Continuation(samples, (span,), top, gap=GAP / 2, continuum=whole)
        latest = search.best((m, n), latest.form if latest else None)
        found = _measure(problem, latest, places, x)
        history += [*search.history, Step("extrema", found.error)]
        bound = max(found.lower_bound, best.lower_bound if best else 0)
        # More samples cannot help where the grid is no longer what keeps the bracket open.
        slack = latest.error - latest.lower_bound - ROUNDING / 8 * samples.scale
        if turn < SECOND_CHANCES and slack > NOISE * samples.scale:
            slack = min(slack, GAP * latest.error)  # a pole may be pressing on the finest gap
        stalled = found.error - latest.error <= max(slack / 2, EPS * samples.scale)
        best = best if best and best.error < found.error else found
        bound = credible(bound, best.error + EPS * samples.scale)
        best = replace(best, lower_bound=bound)
        if best.error - bound <= GAP * best.error or stalled:
            break
        points = found.alternation_points
        x = np.union1d(x, found.samples.points[np.isin(found.samples.points, x, invert=True)])
        x = x if points is None else np.union1d(x, _between(x, points))
        x = x[(problem.grid[0] <= x) & (x <= problem.grid[-1])]
    assert best is not None
    status = _status(function, best.error, best.lower_bound, samples.scale)
    return replace(best, status=status, history=tuple(history))


def _status(function: IntervalFunction, error: float, lower_bound: float, scale: float) -> Status:
    if len(function.jumps):
        return Status.JUMP
    if function.unresolved > GAP * error + NOISE * scale:
        return Status.UNRESOLVED
    return status_of(error, lower_bound, scale, GAP)


def _between(x: Array, points: Array) -> Array:
    """Return new samples for the stretches between alternation points that have too few."""
    sparse = np.diff(x.searchsorted(points)) < 2 * BETWEEN
    starts, widths = points[:-1][sparse, None], np.diff(points)[sparse, None]
    return np.ravel(starts + widths * np.arange(1, BETWEEN + 1) / (BETWEEN + 1))


def _join_jumps(function: IntervalFunction, samples: Samples) -> Samples:
    """Give both values of a jump to one point, as no continuous r can follow it."""
    x = samples.points.copy()
    for k in function.jumps[::-1]:
        x[x == function.grid[k + 1]] = function.grid[k]
    return replace(samples, points=x)


def _measure(problem: IntervalProblem, fit: Best, places: Array, x: Array) -> Found:
    """Restore r from the fit on a grid, and find its error on the whole interval."""
    points = None if fit.alternation is None else np.sort(places[fit.alternation])
    spread = places[:: len(places) // (4 * sum(fit.form.stated_degree) + 20) + 1]
    if points is not None:
        # On an infinite interval the grid runs too far out to offer support points.
        enough = len(points) > max(fit.form.stated_degree) + len(problem.reduction.zeros)
        infinite = np.isinf(problem.function.interval).any()
        spread = points if enough and infinite else np.append(points, spread)
    form = problem.reduction.restore(fit.form, spread)
    a, b = problem.function.grid[[0, -1]]
    if problem.reduction.parity is not None:

        def mirrored(t: Array) -> Array:
            return np.union1d(t, -t[(a <= -t) & (-t <= b)])

        x, points = mirrored(x), None if points is None else mirrored(points)
    peaks, heights = error_peaks(problem.sample, form, x)
    samples = problem.sample(np.union1d(x, peaks.points))
    return Found(form, samples, float(heights.max()), fit.lower_bound, points)


def _search(problem: IntervalProblem, top: Degree, atol: float) -> Found:
    """Return the best fit of the lowest degree that reaches `atol`: pass it, and then bisect."""

    @cache
    def at(k: int) -> Found:
        drop = max(top) - k
        return _solve(problem, (max(top[0] - drop, 0), max(top[1] - drop, 0)))

    low, high = -1, min(2, max(top))
    while at(high).error > atol:
        found = at(high)
        if found.status in (Status.JUMP, Status.UNRESOLVED):
            return found
        if found.error <= NOISE * found.samples.scale and found.status is not Status.OPTIMAL:
            return replace(found, status=Status.BELOW_ROUNDING)
        if high == max(top):
            return replace(found, status=Status.DEGREE_LIMIT)
        # High degrees are dear, so go no further than the error's trend says is needed.
        rate = np.log(at(low).error / found.error) / (high - low) if low > 0 else 0.0
        needed = np.log(found.error / atol) / rate + 1 if rate > 0 and atol else np.inf
        low, high = high, min(high + max(int(min(needed, high // 2)), 2), max(top))
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if at(middle).error <= atol else (middle, high)
    found = at(high)
    reached = found.status in (Status.NOT_CERTIFIED, Status.ROUNDING_LEVEL)
    return replace(found, status=Status.TOLERANCE_REACHED) if reached else found
