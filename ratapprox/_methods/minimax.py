"""The best uniform fit, on a whole domain or on samples, by the fastest route."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import cache, partial
from typing import Any, cast

import numpy as np

from .._base.errors import InputError
from .._base.progress import BUDGET, History, searching
from .._base.threads import one_thread
from .._base.types import NOISE, Degree, Function, Points, lower
from .._domains.box_function import BoxFunction, read_box_function
from .._domains.continuum import Continuum, read_continuum
from .._domains.precise_function import (
    PreciseContinuum,
    read_precise_continuum,
    read_precise_function,
)
from .._input.arguments import read_choice, read_parity, read_real, read_type
from .._input.constraints import Constraint
from .._input.limits import MAX_DEGREE, SEARCH_DEGREE
from .._input.points import is_box, is_domain
from .._input.samples import read_samples
from .._problem import Problem, read_problem
from .._result import Approximation
from .._samples import Samples
from .._status import Status
from .box_fit.search import BoxFit
from .bracket import Bracket
from .complex_fit.on_domain import best_on_boundary, best_on_samples
from .differential_correction import correct
from .loewner import aaa_iterates
from .remez.on_interval import IntervalRemez
from .remez.precise import PreciseRemez
from .uniform import UniformFit


@one_thread
def minimax(
    f: Function,
    points: Points | None = None,
    *,
    deg: int | Degree | None = None,
    axis_deg: Sequence[int] | None = None,
    atol: float | None = None,
    weight: Function | None = None,
    parity: str | None = None,
    domain: Any = None,
    denominator_bound: float | str | None = "auto",
    constraints: Iterable[Constraint] = (),
    solver: str = "auto",
    digits: int | None = None,
) -> Approximation:
    """Find the best uniform fit on a whole domain or on samples, and prove it best.

    Cusps, singular ends, symmetry and degenerate types need no hint.

    Parameters
    ----------
    f : callable or array_like
        A function with one argument per variable, or its values at the points. In one variable it
        may be complex. On a whole domain it must be bounded. On samples, NaN, masked and infinite
        values are left out, with a warning.
    points : (a, b), a box, a named domain, array_like or tuple of array_like
        With a callable, two numbers are an interval or a complex segment. Either end of an interval
        may be infinite, if f has a limit there. Two to five pairs, as in ``((0, 1), (-1, 1))``, are
        a box. The named domains are `Disc`, `Circle`, `Polygon`, `Union` and `Periodic`.
        Samples have shape (N,) or (N, d), or are a tuple of axes for a
        grid, with values of shape ``(len(x), len(t))``. A tuple with values of shape (N,) is
        scattered columns.
    deg : int or (int, int), optional
        The largest degrees of numerator and denominator; total degrees in several variables.
        (m, 0) is a polynomial.
    axis_deg : sequence of int, optional
        In several variables, the largest degree in each. Without `deg`, p and q have all the
        products up to those degrees.
    atol : float, optional
        Find the lowest degree whose error is at most this: among the types (n, n), or with `deg`
        among the types (m - k, n - k). In several variables, find a type with few coefficients,
        and its degree in each variable. `deg` and `axis_deg` are then limits.
    weight : callable, array_like or "relative", optional
        The error is ``weight * (f - r)``. "relative" is 1/|f|, and makes r vanish where f does.
    parity : {"even", "odd"}, optional
        Make r even or odd. The domain may then lie on one side of zero. `deg` still counts in x.
        It needs a real f, and no named domain, `constraints` or `denominator_bound`.
    domain : (a, b), one such pair per variable, a named domain, or "samples", optional
        Without `points`, the domain. With samples, where r must have no pole: by default their
        bounding box. "samples" constrains q on the points alone.
    denominator_bound : float, None or "auto"
        For real samples or a box, K in 1 <= q <= K, on the points and on a Chebyshev grid of
        `domain`. "auto" is no bound in one variable. In several it is 1e4, raised where that
        divides the error by 30. On a box, or with `atol`, it is a power of ten that suits f.
    constraints : sequence
        For real samples. Each is an `Interpolate`, a `Bounds`, a `Monotone`, or a function that
        takes the cvxpy variables (p, q) and returns convex constraints. p and q are vectors of
        Chebyshev coefficients on `domain`, ordered by total degree and then by the first variable's
        exponent.
    solver : {"auto", "interior", "highs", "cvxpy"}
        For samples, what solves the linear programs. All solve the same problem.
    digits : int, optional
        For a real f on an interval, the decimal digits to work with, from 16 to 250. Errors down to
        ``10**-digits`` of f can then be reached. f is called with one of mpmath's numbers at a
        time. It needs the extra ``ratapprox[digits]``.

    Returns
    -------
    Approximation
        Above rounding level, `lower_bound` is within 0.01% of `error` for a real f on a whole
        domain in one variable, within 3% on a box, and otherwise within 0.1%. `alternation_points`
        are where a real error in one variable reaches it.

    Warns
    -----
    ConvergenceWarning
        If the fit is not proved best, `atol` is out of reach, f has a jump, or the samples do not
        confirm the best fit.

    See Also
    --------
    differential_correction, bisection : The same fit on samples, by those algorithms alone.
    aaa : A near-best fit, also to several functions.

    Notes
    -----
    If the error alternates in sign at m + n + 2 - d points, where d is the defect, no fit of this
    type has an error below the smallest of those values (de la Vallée Poussin). Remez's exchange
    moves such points to the error's peaks until all are equally high. Where it cannot start, and
    under a bound, with constraints or in several variables, differential correction runs instead.

    On a box the linear programs see samples, to which the peaks of the error are added after each
    step. Their dual solutions bound the best error on the samples from below, and so on the box.

    A complex fit starts from AAA's and some Lawson steps, and takes correction steps that are
    second-order cone programs. For any weights w >= 0, the least ``sum(w |f q - p|**2) /
    sum(w |q|**2)`` over p and q is at most the best squared error. The steps' multipliers are such
    weights. Where they prove too little, a semidefinite program finds the best ones.

    References
    ----------
    Filip, Nakatsukasa, Trefethen and Beckermann, "Rational minimax approximation via adaptive
    barycentric representations" (2018).

    Zhang, Yang, Yang and Zhang, "A convex dual problem for the rational minimax approximation and
    Lawson's iteration" (2025).

    Examples
    --------
    >>> r = minimax(np.exp, (-np.inf, 0), deg=8)
    >>> print(f"{r.lower_bound:.4e} <= best <= {r.error:.4e}")
    1.1723e-08 <= best <= 1.1723e-08
    >>> minimax(np.abs, (-1, 1), atol=1e-3).degree
    (8, 8)
    >>> r = minimax(lambda x, t: np.tanh(3 * (x - t**2)), ((-1, 1), (0, 1)), atol=1e-4)
    >>> r.error < 1e-4, r.pole_free
    (True, True)
    """
    if deg is None and axis_deg is None and atol is None:
        raise InputError("minimax needs deg or atol: the degree to use, or the error to reach.")
    atol = None if atol is None else read_real("atol", atol)
    read_choice("parity", parity, (None, "even", "odd"))
    whole = points is None or (callable(f) and is_domain(points, arrays=True))
    ends = domain if points is None else points
    if whole and (points is None) == (domain is None):
        raise InputError("minimax needs points, or a callable with one interval or box.")
    if whole and constraints:
        raise InputError("Only samples take constraints. Pass points.")
    if digits is not None and not (whole and callable(f) and not is_box(ends)):
        raise InputError("digits needs a callable f and an interval, and no samples or box.")
    precise = None if digits is None else read_precise_function(cast(Any, f), digits)
    with searching("minimax") as history, precise.working() if precise else nullcontext():
        if whole and not is_box(ends):
            if denominator_bound not in ("auto", None):
                raise InputError("Only samples or a box take denominator_bound. Pass points.")
            deg = SEARCH_DEGREE if deg is None and axis_deg is None else deg
            top, test = read_type(deg, axis_deg, 1, MAX_DEGREE)[0], True
            read: Any = read_precise_continuum if precise else read_continuum
            bracket = _on_path(read(precise or f, ends, weight), top, atol, parity, history)
        else:
            box = read_box_function(f, ends, weight) if whole else None
            samples = box.samples if box else read_samples(f, ends, weight)
            options = denominator_bound, ends if box else domain, constraints, solver, parity
            kinds: dict[str, Any] = {"search": atol is not None, "complex_values": True}
            problem = read_problem(samples, deg, *options, axis_deg=axis_deg, **kinds)
            bracket, test = _on_samples(problem, box, atol, history), bool(problem.barred)
        return bracket.conclude("minimax", history, tolerance=atol, weight=weight, test=test)


def _on_path(
    function: Continuum, top: Degree, atol: float | None, parity: str | None, history: History
) -> Bracket:
    """Return the best fit on a whole domain in one variable."""
    if function.is_real:
        remez: Any = PreciseRemez if isinstance(function, PreciseContinuum) else IntervalRemez
        best: Callable[[Degree], Bracket] = remez(function, parity, history).best
    else:
        read_parity(parity, allowed=False)
        best = partial(best_on_boundary, function, history)
    samples = function.sample(function.distinct(function.grid))
    return best(top) if atol is None else _lowest(best, top, atol, samples, history)


def _on_samples(
    problem: Problem, box: BoxFunction | None, atol: float | None, history: History
) -> Bracket:
    """Return the best fit on the problem's samples, or on the whole box that they are a scan of."""
    samples, top = problem.samples, problem.degree
    if samples.variables > 1 and (box or atol is not None):
        return BoxFit(problem, box, history).fit(atol)
    best: Callable[[Degree], Bracket] = UniformFit(problem, correct, history, exchange=True).best
    best = best if samples.is_real else partial(best_on_samples, problem, history)
    return best(top) if atol is None else _lowest(best, top, atol, samples, history)


def _lowest(
    best: Callable[[Degree], Bracket], top: Degree, atol: float, samples: Samples, history: History
) -> Bracket:
    """Return the best fit of the lowest type that reaches `atol`: pass it, and then bisect."""
    at = cache(lambda k: best(lower(top, max(top) - k)))
    tried, errors = [min(2, max(top))], list[float]()
    if samples.weights is None and min(top):
        # Types too low to follow f's oscillations are the hardest. AAA shows where they end.
        enough, iterates = max(atol, samples.scale / 100), aaa_iterates(samples.merged(), max(top))
        tried = [next((k for k, iterate in enumerate(iterates) if iterate.error <= enough), *tried)]
    while (last := at(high := tried[-1])).fit.error > atol:
        errors.append(last.fit.error)
        closest, rounding = at(tried[np.argmin(errors)]), NOISE * last.fit.samples.rounding_scale
        if last.stop in (Status.JUMP, Status.UNRESOLVED, Status.POLES_INSIDE):
            return last
        # A type that proves nothing, after much work or two types without gain, ends the search.
        stalled = min(errors) > min(errors[:-2], default=np.inf) / 2 or history.work > BUDGET / 10
        stuck = stalled and not last.is_closed(0.5)
        if stuck or high == max(top) or history.is_spent or min(errors) <= rounding / 500:
            exact = min(errors) <= max(rounding, 4 * closest.fit.rounding)
            is_plain = last.stop in (Status.NOT_CERTIFIED, Status.LOCALLY_BEST)
            stop = Status.DEGREE_LIMIT if is_plain else last.stop
            return replace(closest, stop=Status.BELOW_ROUNDING if exact else stop)
        # High degrees are dear, so go no further than the error's trend says is needed.
        rate = np.log(errors[-2] / errors[-1]) / (high - tried[-2]) if len(errors) > 1 else 0.0
        needed = np.log(errors[-1] / atol) / rate + 1 if rate > 0 and atol else np.inf
        tried.append(min(high + max(int(min(needed, high // 2)), 2), max(top)))
    types = range(tried[-2] + 1 if errors else 0, high + 1)
    return at(types[bisect_left(types, True, key=lambda k: at(k).fit.error <= atol)])
