"""The choice of solver, and what to try when it fails."""

import logging

import numpy as np

from .convex import solve_cvxpy
from .highs import solve_highs
from .interior import solve_interior
from .program import Outcome, Program, Solution

logger = logging.getLogger(__name__)

# Up to this many matrix entries HiGHS is the fastest.
SMALL = 4000
# Above this many matrix entries HiGHS takes seconds or stalls, so it is no longer a fallback.
LARGE = 100_000


def solve(program: Program, solver: str) -> Solution:
    """Solve the program. FAILED, with the best feasible x if there is one, decides nothing."""
    if not all(np.isfinite(part).all() for part in (program.a, program.b, program.h)):
        return Solution(Outcome.FAILED)
    entries = len(program.h) * program.size
    if solver == "cvxpy" or program.convex:
        chain = [solve_cvxpy]
    elif solver == "highs":
        chain = [solve_highs]
    elif solver == "auto" and entries <= SMALL:
        chain = [solve_highs, solve_interior]
    else:
        chain = [solve_interior] + [solve_highs] * (entries <= LARGE)
    for method in chain:
        with np.errstate(all="ignore"):
            solution = method(program)
        if solution.outcome is not Outcome.FAILED:
            break
        logger.debug("%s failed on %d rows", method.__name__, len(program.h))
        if solution.x is not None and solution.x[-1] < 0:
            break  # not optimal, but it reaches the level
    return solution
