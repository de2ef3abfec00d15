"""Bisection on the level of the error."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from .._progress import progress
from .._result import Approximation
from .._threads import one_thread
from .._types import Degree, Function, Points
from .differential_correction import correct
from .levels.bracket import GAP, Answer
from .levels.constraints import Constraint
from .uniform import read_problem

# Each step halves the bracket, so this many span double precision with steps to spare.
MAX_STEPS = 200
# Where exchange steps follow, they need the bracket only this narrow.
ROUGH = 0.2


@one_thread
def bisection(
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
    """Find the best uniform fit on the points by bisection on the error level.

    It takes the same arguments as `differential_correction`, and reaches the same optimum. Each
    step asks a linear program whether the middle of the bracket can be reached. In one variable
    with no bound or constraint, exchange steps then confirm the result.

    Returns
    -------
    Approximation
        Its `lower_bound` is within 0.1% of its `error`, above the LP's tolerance.

    References
    ----------
    Peiris, Díaz Millán, Sukhorukova and Ugon, "A comparison of rational and neural network
    based approximations".

    Examples
    --------
    >>> x = t = np.linspace(-1, 1, 30)
    >>> r = bisection(lambda x, t: np.tanh(5 * (x - t)), (x, t), deg=4)
    >>> r.error < 0.01, r.error <= 1.001 * r.lower_bound, r.pole_free
    (True, True, True)
    """
    problem = read_problem(f, points, deg, weight, denominator_bound, domain, constraints, solver)
    with np.errstate(all="ignore"):
        bracket = problem.start()
        for _ in progress(iter(range(MAX_STEPS)), "bisection"):
            if problem.is_settled(bracket, ROUGH if problem.is_free else GAP):
                break
            level = (bracket.lower_bound + bracket.upper) / 2
            answer = problem.levels.ask(level, bracket.fit)
            bracket = bracket.after("bisection", answer)
            if answer == Answer():
                # The solver left the level undecided. Correction steps need no such decision.
                bracket = correct(problem, bracket)
                break
        if problem.is_free:
            # An LP can miss a fit whose q is very different. Alternation cannot.
            final = problem.by_alternation(problem.degree, bracket.fit.form)
            bracket = replace(final, history=bracket.history + final.history)
    return problem.conclude(bracket, "bisection")
