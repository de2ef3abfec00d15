"""The program solved through cvxpy, which also takes a user's convex constraints."""

import warnings
from typing import Any

from .._errors import InputError, require
from .program import Outcome, Program, Solution

# The accuracy of cvxpy's default solvers, on rows that are scaled to one.
TOLERANCE = 1e-7


def solve_cvxpy(program: Program) -> Solution:
    """Solve the program with its convex constraints."""
    cvxpy = require("cvxpy", "convex")
    if program.convex:
        # A user's constraints may be all that fixes some coefficients, so none can be left out.
        x = cvxpy.Variable(program.size)
        constraints = [program.dense() @ x <= program.h, *_convex(cvxpy, program, x)]
        if len(program.equalities):
            constraints.append(program.equalities @ x == 0)
    else:
        rows = program.orthonormal
        z = cvxpy.Variable(rows.matrix.shape[1])
        x, constraints = rows.back @ z, [rows.matrix @ z <= rows.h]
    problem = cvxpy.Problem(cvxpy.Minimize(x[-1]), constraints)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # an inaccurate solution shows in the status
            problem.solve()
    except cvxpy.SolverError:
        return Solution(Outcome.FAILED)
    if problem.status == cvxpy.OPTIMAL:
        return Solution(Outcome.SOLVED, x.value, problem.value - TOLERANCE)
    if problem.status == cvxpy.INFEASIBLE:
        return Solution(Outcome.INFEASIBLE)
    return Solution(Outcome.FAILED)


def _convex(cvxpy: Any, program: Program, x: Any) -> list[Any]:
    made = []
    for make in program.convex:
        result = make(*program.split(x))
        for constraint in result if isinstance(result, list | tuple) else [result]:
            if not (isinstance(constraint, cvxpy.Constraint) and constraint.is_dcp()):
                raise InputError(
                    "A function in constraints must return convex cvxpy constraints, "
                    f"and one returned {constraint!r}."
                )
            made.append(constraint)
    return made
