"""The program solved through cvxpy, which also takes a user's convex constraints."""

from typing import Any

import numpy as np
from scipy.linalg import null_space

from .._base.errors import InputError, require
from .orthonormal import Orthonormal
from .program import Outcome, Program, Solution

# The accuracy of Clarabel, cvxpy's default solver, on rows that are scaled to one.
TOLERANCE = 1e-7
# With its own tenth of this, it ends just short of that accuracy on dense rows.
REGULARISATION = 1e-7


def solve_cvxpy(program: Program) -> Solution:
    """Solve the program with its convex constraints."""
    cvxpy = require("cvxpy", "convex")
    rows = Orthonormal.of(program)
    z = cvxpy.Variable(rows.matrix.shape[1])
    x = rows.back @ z
    if program.convex and z.size + len(program.equalities) < program.size:
        # A user's constraints may be all that fixes the coefficients that no row sees.
        unseen = null_space(np.vstack([program.dense(), program.equalities]))
        x = x + unseen @ cvxpy.Variable(unseen.shape[1]) if unseen.size else x
    constraints = [rows.matrix @ z <= rows.h, *_convex(cvxpy, program, x)]
    problem = cvxpy.Problem(cvxpy.Minimize(z[-1]), constraints)
    # These are the steps of `problem.solve`, less its warning of an inaccurate solution.
    options = {"static_regularization_constant": REGULARISATION}
    try:
        data, chain, inverse = problem.get_problem_data(cvxpy.CLARABEL, solver_opts=options)
        solution = chain.invert(chain.solve_via_data(problem, data, solver_opts=options), inverse)
    except cvxpy.SolverError:
        return Solution(Outcome.FAILED)
    if solution.status == cvxpy.OPTIMAL:
        problem.unpack(solution)
        y = constraints[0].dual_value
        return Solution(Outcome.SOLVED, x.value, problem.value - TOLERANCE, y)
    if solution.status == cvxpy.INFEASIBLE:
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
