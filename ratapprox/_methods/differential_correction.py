"""The differential correction algorithm."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from .._progress import progress
from .._result import Approximation
from .._threads import one_thread
from .._types import Degree, Function, Points
from .levels.bracket import GAP, Answer, Bracket
from .levels.constraints import Constraint
from .uniform import UniformProblem, read_problem

# The algorithm converges superlinearly, and 20 steps are usual.
MAX_STEPS = 200


@one_thread
def differential_correction(
    f: Function,
    points: Points,
    *,
    deg: int | Degree,
    weight: Function | None = None,
    denominator_bound: float | str | None = "auto",
    domain: Any = None,
    constraints: Iterable[Constraint] = (),
    solver: str = "auto",
) -> Approximation:
    """Find the best uniform fit on the points, in any number of variables, and prove it best.

    Parameters
    ----------
    f : callable or array_like
        The real function, with one argument per variable, or its values. NaN, masked and
        infinite values are left out, with a warning.
    points : array_like or tuple of array_like
        Shape (N,), shape (N, d), or a tuple of axes for a grid, with values of shape
        ``(len(x), len(t))``. A tuple with values of shape (N,) is scattered columns.
    deg : int or (int, int)
        The largest degrees of numerator and denominator; total degrees in several variables.
    weight : callable, array_like or "relative", optional
        The error is ``weight * (f - r)``. "relative" is 1/|f|, and makes r vanish where f does.
    denominator_bound : float, None or "auto"
        K in 1 <= q <= K, on the points and on a Chebyshev grid of `domain`. "auto" is no bound
        in one variable, and 1e4 in several.
    domain : (a, b), one such pair per variable, or "samples", optional
        Where r must have no pole: by default the points' bounding box. "samples" constrains q
        on the points alone.
    constraints : sequence
        Each an `Interpolate`, a `Bounds`, or a function that takes the cvxpy variables (p, q)
        and returns convex constraints. p and q are vectors of Chebyshev coefficients on
        `domain`, ordered by total degree and then by the exponent of the first variable.
    solver : {"auto", "interior", "highs", "cvxpy"}
        What solves the linear programs. All solve the same problem.

    Returns
    -------
    Approximation
        Its `lower_bound` is within 0.1% of its `error`, above rounding level.

    References
    ----------
    Barrodale, Powell and Roberts, "The differential correction algorithm for rational
    l-infinity approximation" (1972).

    Examples
    --------
    >>> x = np.linspace(-1, 1, 1000)
    >>> r = differential_correction(lambda x: np.sqrt(abs(x - 0.25)), x, deg=20)
    >>> print(f"{r.lower_bound:.4e} <= best <= {r.error:.4e}")
    5.2203e-07 <= best <= 5.2203e-07
    """
    problem = read_problem(f, points, deg, weight, denominator_bound, domain, constraints, solver)
    with np.errstate(all="ignore"):
        if problem.is_free:
            bracket = problem.by_alternation(problem.degree)
        else:
            bracket = correct(problem, problem.start())
    return problem.conclude(bracket, "differential correction")


def correct(problem: UniformProblem, bracket: Bracket) -> Bracket:
    """Ask for a level just under the latest error, until that is proved out of reach.

    Far from the optimum a step gains only a few percent, so the level anticipates the last gain.
    """
    gain = 0.0
    for _ in progress(iter(range(MAX_STEPS)), "differential correction"):
        if problem.is_settled(bracket):
            break
        upper, lower = bracket.upper, bracket.lower_bound
        level = max(upper * (1 - GAP / 2) - gain, (lower + upper) / 2)
        answer = problem.levels.ask(level, bracket.fit)
        bracket = bracket.after("correction", answer)
        if answer == Answer() and not gain:
            break
        gain = 0.0 if answer.lower_bound else max(upper - bracket.upper, 0)
    return bracket
