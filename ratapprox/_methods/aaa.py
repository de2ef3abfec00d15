"""The AAA algorithm, on samples and on an interval."""

from collections.abc import Callable
from functools import partial

import numpy as np

from .._arguments import read_box, read_choice, read_count, read_real
from .._errors import InputError
from .._forms.roots import on_interval
from .._points import is_interval
from .._result import Approximation, conclude
from .._samples import Samples, merge_repeats, read_samples
from .._status import Status
from .._threads import one_thread
from .._types import NOISE, Function, Points
from .extrema import subdivide
from .greedy.search import MAX_DEGREE, Search
from .interval.function import MAX_POINTS, IntervalFunction, error_peaks

# Runs on an interval, each with samples added where the last one missed f between them.
MAX_ROUNDS = 5
# A fit whose error between the samples is at most this many times that on them is sampled well.
WELL_SAMPLED = 2
# A fit this many times worse than an iterate was held back by spurious poles.
BLOCKED = 30


@one_thread
def aaa(
    f: Function,
    z: Points,
    *,
    deg: int | None = None,
    rtol: float = 1e-13,
    real_poles: str = "auto",
    lawson: int = 0,
) -> Approximation:
    """Find a near-best rational fit to real or complex samples, fast.

    Parameters
    ----------
    f : callable or array_like
        The function, or its values at `z`. Values of shape (N, ...) are several functions that
        share their poles. NaN, masked and infinite values are left out, with a warning.
    z : array_like of shape (N,), or (a, b)
        The sample points, in any order. Or, for a bounded callable, an interval: it is sampled
        adaptively, and `error` is then the maximum over all of it.
    deg : int, optional
        The largest degree of numerator and denominator. ``deg=20`` is type (20, 20), with 21
        support points. By default the degree grows until `rtol` is met, up to 150.
    rtol : float
        Stop at this error, relative to max|f|.
    real_poles : {"auto", "forbid", "allow"}
        Which poles may lie among the samples: those that the samples show, as for tan; none; or
        any, which is textbook AAA.
    lawson : int
        The number of Lawson steps that then move the fit towards the best one.

    Returns
    -------
    Approximation

    References
    ----------
    Nakatsukasa, Sète and Trefethen, "The AAA algorithm for rational approximation" (2018).

    Examples
    --------
    >>> z = np.linspace(-1, 1, 1000)
    >>> r = aaa(lambda x: np.sqrt(abs(x - 0.25)), z, deg=20)
    >>> print(f"{r.error:.2e}", r.degree, r.pole_free)
    3.68e-06 (20, 20) True
    >>> aaa(np.sqrt, (0, 1), rtol=1e-8).error < 1e-8
    True
    """
    if isinstance(deg, tuple | list):
        raise InputError(
            f"deg must be one number for aaa, not {deg!r}. "
            "Use differential_correction for a type (m, n)."
        )
    deg = None if deg is None else read_count("deg", deg, most=MAX_DEGREE)
    rtol, lawson = read_real("rtol", rtol), read_count("lawson", lawson)
    read_choice("real_poles", real_poles, ("auto", "forbid", "allow"))
    start = partial(Search, deg=deg, rtol=rtol, real_poles=real_poles, lawson=lawson)
    with np.errstate(all="ignore"):
        if callable(f) and is_interval(z):
            (interval,) = read_box(z, 1, infinite=True, name="z")
            rule = "allow" if real_poles == "allow" else "forbid"
            return _fit_interval(
                IntervalFunction(f, interval, real=False), partial(start, real_poles=rule)
            )
        samples = read_samples(f, z, name="z")
        if samples.variables > 1:
            raise InputError(
                f"z has {samples.variables} variables, and aaa fits one. "
                "Use differential_correction."
            )
        search = start(merge_repeats(samples))
        fit, status = search.run()
    pole_free = not fit.poles_inside and (samples.box is not None or not fit.form.degree[1])
    history = tuple(search.history)
    return conclude(
        fit.form, samples, "AAA", samples.box, status, pole_free=pole_free, history=history
    )


def _fit_interval(function: IntervalFunction, start: Callable[[Samples], Search]) -> Approximation:
    """Fit on a grid that resolves f, and refine the grid until the fit holds between its points."""
    x, runs, history = function.grid, [], []
    for _ in range(MAX_ROUNDS):
        search = start(function.sample(x))
        fit, status = search.run()
        peaks, heights = error_peaks(function.sample, fit.form, x)
        history += search.history
        missed = status is Status.TOLERANCE_REACHED and heights.max() > search.tolerance
        status = Status.BELOW_ROUNDING if missed else status
        runs.append((heights.max(), fit, np.union1d(x, peaks.points), status))
        coarse = missed or heights.max() > WELL_SAMPLED * fit.error + search.tolerance
        # With too few samples for the degree, poles slip in between them.
        lowest = min(step.error for step in search.history)
        blocked = fit.error > BLOCKED * max(lowest, search.tolerance, NOISE * search.scale)
        if len(function.jumps) or not (coarse or blocked):
            break
        x = subdivide(x, 3) if blocked and len(x) < MAX_POINTS else x
        support = np.union1d(fit.form.support, x[[0, -1]])
        x = np.unique(np.concatenate([x, peaks.points, subdivide(support, 4)]))
    error, fit, x, status = min(runs, key=lambda run: run[0])
    if len(function.jumps) or function.gap_at_infinity:
        status = Status.JUMP
    elif function.unresolved > error:
        status = Status.UNRESOLVED
    inside = on_interval(fit.form.poles(), function.interval)
    return conclude(
        fit.form, function.sample(x), "AAA", (function.interval,), status,
        pole_free=not (fit.poles_inside or len(inside)), history=tuple(history),
    )  # fmt: skip
