"""The best uniform fit, on a whole interval or on samples, by the fastest route."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from .._base.errors import InputError
from .._base.progress import History, searching
from .._base.threads import one_thread
from .._base.types import NOISE, Degree, Function, Points
from .._certify.claims import WHOLE_GAP
from .._domains import read_path
from .._domains.continuum import Continuum
from .._input.arguments import read_choice, read_degree, read_real
from .._input.constraints import Constraint
from .._input.limits import MAX_DEGREE, SEARCH_DEGREE, highest_degree
from .._input.points import is_domain
from .._result import Approximation
from .._status import Status
from .bracket import Bracket
from .feasibility.descent import correct
from .problem import lower
from .remez.continuation import BUDGET
from .remez.on_interval import IntervalRemez
from .uniform import UniformFit, conclude_best, read_problem

Solve = Callable[[Degree], tuple[Bracket, Status]]


@one_thread
def minimax(
    f: Function,
    points: Points | None = None,
    *,
    deg: int | Degree | None = None,
    atol: float | None = None,
    weight: Function | None = None,
    parity: str | None = None,
    domain: Any = None,
    denominator_bound: float | str | None = "auto",
    constraints: Iterable[Constraint] = (),
    solver: str = "auto",
) -> Approximation:
    """Find the best uniform fit on a whole interval or on samples, and prove it best.

    Cusps, singular ends, symmetry and degenerate types need no hint.

    Parameters
    ----------
    f : callable or array_like
        A real function, with one argument per variable, or its values at the points. On an
        interval it must be bounded. On samples, NaN, masked and infinite values are left out, with
        a warning.
    points : (a, b), array_like or tuple of array_like
        With a callable, two numbers are an interval. Either end may be infinite, if f has a limit
        there. Samples have shape (N,) or (N, d), or are a tuple of axes for a grid, with values of
        shape ``(len(x), len(t))``. A tuple with values of shape (N,) is scattered columns.
    deg : int or (int, int), optional
        The largest degrees of numerator and denominator; total degrees in several variables.
        (m, 0) is a polynomial.
    atol : float, optional
        Find the lowest degree whose error is at most this: among the types (n, n), or with `deg`
        among the types (m - k, n - k).
    weight : callable, array_like or "relative", optional
        The error is ``weight * (f - r)``. "relative" is 1/|f|, and makes r vanish where f does.
    parity : {"even", "odd"}, optional
        Make r even or odd. The domain may then lie on one side of zero. `deg` still counts in x.
    domain : (a, b), one such pair per variable, or "samples", optional
        Without `points`, the interval. With samples, where r must have no pole: by default their
        bounding box. "samples" constrains q on the points alone.
    denominator_bound : float, None or "auto"
        For samples, K in 1 <= q <= K, on the points and on a Chebyshev grid of `domain`. "auto" is
        no bound in one variable. In several it is 1e4, raised where that divides the error by ten.
    constraints : sequence
        For samples. Each is an `Interpolate`, a `Bounds`, or a function that takes the cvxpy
        variables (p, q) and returns convex constraints. p and q are vectors of Chebyshev
        coefficients on `domain`, ordered by total degree and then by the first variable's exponent.
    solver : {"auto", "interior", "highs", "cvxpy"}
        For samples, what solves the linear programs. All solve the same problem.

    Returns
    -------
    Approximation
        Above rounding level, `lower_bound` is within 0.01% of `error` on an interval, and within
        0.1% on samples. `alternation_points` are where the error reaches it.

    Warns
    -----
    ConvergenceWarning
        If the fit is not proved best, `atol` is out of reach, f has a jump, or the samples do not
        confirm the best fit.

    See Also
    --------
    differential_correction, bisection : The same fit on samples, by those algorithms alone.
    aaa : A near-best fit, also to complex values.

    Notes
    -----
    If the error alternates in sign at m + n + 2 - d points, where d is the defect, no fit of this
    type has an error below the smallest of those values (de la Vallée Poussin). Remez's exchange
    moves such points to the error's peaks until all are equally high. Where it cannot start, and
    under a bound, with constraints or in several variables, differential correction runs instead.

    References
    ----------
    Filip, Nakatsukasa, Trefethen and Beckermann, "Rational minimax approximation via adaptive
    barycentric representations" (2018).

    Examples
    --------
    >>> r = minimax(np.exp, (-np.inf, 0), deg=8)
    >>> print(f"{r.lower_bound:.4e} <= best <= {r.error:.4e}")
    1.1723e-08 <= best <= 1.1723e-08
    >>> minimax(np.abs, (-1, 1), atol=1e-3).degree
    (8, 8)
    """
    if deg is None and atol is None:
        raise InputError("minimax needs deg or atol: the degree to use, or the error to reach.")
    degree = (0, 0) if deg is None else read_degree(deg, MAX_DEGREE)
    atol = None if atol is None else read_real("atol", atol)
    read_choice("parity", parity, (None, "even", "odd"))
    whole = points is None or (callable(f) and (is_domain(points) or _is_pair(points)))
    with searching("minimax") as history:
        if not whole:
            problem = read_problem(
                f, points, degree, weight, denominator_bound, domain, constraints, solver
            )
            if parity and (problem.constraints.stated or not problem.is_adaptive):
                raise InputError(
                    "parity needs one variable, and no denominator_bound or constraints."
                )
            top = degree if deg is not None else (highest_degree(problem.samples),) * 2
            search = UniformFit(replace(problem, degree=top), correct, history, True, parity)
            found = _lowest(search.best, top, atol, history)
            return search.conclude(*found, "minimax", tolerance=atol, weight=weight)
        if (
            constraints
            or denominator_bound not in ("auto", None)
            or not (points is None or domain is None)
        ):
            raise InputError(
                "domain, denominator_bound and constraints need samples, not an interval."
            )
        function = _read_function(f, domain if points is None else points, weight)
        remez = IntervalRemez.of(function, parity, history)

        def solve(degree: Degree) -> tuple[Bracket, Status]:
            bracket = remez.best(degree)
            blur = WHOLE_GAP / 2 * bracket.fit.error + NOISE * bracket.fit.samples.scale
            return bracket, function.obstacle(blur) or Status.NOT_CERTIFIED

        found = _lowest(solve, (SEARCH_DEGREE,) * 2 if deg is None else degree, atol, history)
        return conclude_best(
            *found,
            "minimax",
            history,
            remez.reduction.parity,
            parity,
            tolerance=atol,
            weight=weight,
        )


def _is_pair(points: Any) -> bool:
    return not isinstance(points, tuple) and np.shape(points) in ((2,), (1, 2))


def _read_function(f: Function, ends: Any, weight: Any) -> Continuum:
    if ends is None or not callable(f):
        raise InputError("minimax needs a callable f with an interval, or f with its points.")
    if not callable(weight):
        read_choice("weight", weight, (None, "relative"))
    path = read_path(ends, "domain")
    if path.ranges is None:
        raise InputError(f"domain must be real for minimax, not {ends!r}. Use aaa on a segment.")
    return Continuum(f, path, weight)


def _lowest(
    solve: Solve, top: Degree, atol: float | None, history: History
) -> tuple[Bracket, Status, Degree]:
    """Return the best fit of the lowest type that reaches `atol`: pass it, and then bisect."""

    @cache
    def at(k: int) -> tuple[Bracket, Status, Degree]:
        return *solve(degree := lower(top, max(top) - k)), degree

    def error(k: int) -> float:
        return at(k)[0].fit.error

    if atol is None:
        return at(max(top))
    tried, high = [-1], min(2, max(top))
    while error(high) > atol:
        low, (bracket, stop, _) = tried[-1], at(high)
        tried.append(high)
        best, rounding = min(tried[1:], key=error), NOISE * bracket.fit.samples.scale
        # Two more degrees that neither gain nor prove anything show that the search is stuck.
        stuck = len(tried) > 3 and error(best) > error(tried[-3]) / 2 and not bracket.is_closed(0.5)
        exact = error(best) <= rounding and (stuck or error(best) <= rounding / 500)
        if (
            exact
            or stuck
            or high == max(top)
            or history.work > BUDGET
            or stop in (Status.JUMP, Status.UNRESOLVED)
        ):
            reason = Status.BELOW_ROUNDING if error(best) <= rounding else Status.DEGREE_LIMIT
            keep = stop is not Status.NOT_CERTIFIED and reason is Status.DEGREE_LIMIT
            return at(best)[0], stop if keep else reason, at(best)[2]
        # High degrees are dear, so go no further than the error's trend says is needed.
        rate = np.log(error(low) / error(high)) / (high - low) if low > 0 else 0.0
        needed = np.log(error(high) / atol) / rate + 1 if rate > 0 and atol else np.inf
        high = min(high + max(int(min(needed, high // 2)), 2), max(top))
    low = tried[-1]
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if error(middle) <= atol else (middle, high)
    return at(high)
