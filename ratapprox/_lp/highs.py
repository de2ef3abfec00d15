"""The program solved by HiGHS."""

import numpy as np

from .orthonormal import Orthonormal
from .program import Outcome, Program, Solution

# HiGHS's feasibility tolerances are absolute. The rows are scaled to one.
TOLERANCE = 1e-9
# Above this many variables, its interior point method is faster than simplex on dense rows.
SIMPLEX_SIZE = 150


def solve_highs(program: Program) -> Solution:
    """Solve the program's dual, whose basis has one row per coefficient, not per sample."""
    import highspy  # slow to import, and most fits need no LP

    problem = Orthonormal.of(program)
    rows, size = problem.matrix.shape
    objective = np.zeros(size)
    objective[-1] = 1
    dual = highspy.HighsLp()
    dual.num_col_, dual.num_row_ = rows, size
    dual.col_cost_ = problem.h
    dual.col_lower_, dual.col_upper_ = np.zeros(rows), np.full(rows, highspy.kHighsInf)
    dual.row_lower_ = dual.row_upper_ = -objective
    dual.a_matrix_.start_ = list(range(0, rows * size + 1, size))
    dual.a_matrix_.index_ = list(range(size)) * rows
    dual.a_matrix_.value_ = problem.matrix.ravel().tolist()

    for method in ("simplex", "ipm") if size <= SIMPLEX_SIZE else ("ipm", "simplex"):
        highs = highspy.Highs()
        options = {
            "output_flag": False,
            "threads": 1,
            "presolve": "off",
            "solver": method,
            "small_matrix_value": 1e-12,
            "primal_feasibility_tolerance": TOLERANCE,
            "dual_feasibility_tolerance": TOLERANCE,
            "simplex_iteration_limit": 200 * size,
            "ipm_iteration_limit": 200,
        }
        for name, value in options.items():
            highs.setOptionValue(name, value)
        if highs.passModel(dual) == highspy.HighsStatus.kError:
            break
        # A thread's scheduler keeps its first thread count, and fails models that ask for another.
        highspy.Highs.resetGlobalScheduler(True)
        try:
            highs.run()
        finally:
            highspy.Highs.resetGlobalScheduler(True)
        status = highs.getModelStatus()
        if status == highspy.HighsModelStatus.kOptimal:
            found = highs.getSolution()
            z, y = np.array(found.row_dual), np.array(found.col_value)
            return Solution(Outcome.SOLVED, problem.back @ z, z[-1] - 10 * TOLERANCE, y)
        if status == highspy.HighsModelStatus.kUnbounded:
            return Solution(Outcome.INFEASIBLE)
    return Solution(Outcome.FAILED)
