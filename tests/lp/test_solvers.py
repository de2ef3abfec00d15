"""Every solver on the same random programs, against SciPy's linprog."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.polynomial import chebyshev
from scipy.optimize import linprog

from ratapprox._base.terms import Terms
from ratapprox._lp.convex import solve_cvxpy
from ratapprox._lp.highs import solve_highs
from ratapprox._lp.interior import solve_interior
from ratapprox._lp.moments import MomentBasis, chebyshev_basis
from ratapprox._lp.program import Outcome, Program
from ratapprox._lp.solve import solve
from ratapprox._problem import SOLVERS


def random_program(seed):
    rng = np.random.default_rng(seed)
    variables, count, level, bound = (
        1 + seed % 3,
        150,
        10 ** rng.uniform(-2, 0),
        10 ** rng.uniform(1, 3),
    )
    points = rng.uniform(-1, 1, (count, variables))
    basis = chebyshev_basis(points, Terms.pair(variables, [(5, 3), (7, 7), (3, 4)][variables - 1]))
    f, one = np.tanh(4 * points @ rng.normal(size=variables)) / level, np.ones(count)
    a, b = np.outer([-1, 1, 0, 0], one / level), np.array([f - 1, -f - 1, -one, one])
    s, h = np.outer([1, 1, 0, 0], one), np.outer([0, 0, -1, bound], one)
    p, q = basis.matrices(np.arange(seed % 2))
    equalities = np.hstack([p, -0.3 * q, 0 * p[:, :1]])
    return Program(
        basis, np.tile(np.arange(count), 4), a.ravel(), b.ravel(), s.ravel(), h.ravel(), equalities
    )


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("solver", [solve_interior, solve_highs, solve_cvxpy])
def test_the_solvers_agree(seed, solver):
    program = random_program(seed)
    matrix, equalities = program.dense(), program.equalities
    best = linprog(
        np.eye(program.size)[-1],
        matrix,
        program.h,
        equalities,
        np.zeros(len(equalities)),
        (None, None),
    ).fun
    solution = solver(program)
    assert solution.outcome is Outcome.SOLVED
    assert (solution.x[-1], solution.dual_bound) == pytest.approx((best, best), rel=1e-5, abs=1e-6)
    assert (matrix @ solution.x - program.h).max() < 1e-5
    np.testing.assert_allclose(equalities @ solution.x, 0, atol=1e-6)


@pytest.mark.parametrize("solver", SOLVERS)
def test_infeasibility_and_failure_are_told_apart(solver):
    program = random_program(0)
    assert (
        solve(replace(program, h=np.minimum(program.h, 0.5)), solver).outcome is Outcome.INFEASIBLE
    )
    assert solve(replace(program, b=program.b * np.nan), solver).outcome is Outcome.FAILED


@pytest.mark.parametrize(
    ("variables", "degree", "caps"),
    [(2, (8, 6), ()), (3, (3, 5), ()), (2, (9, 11), (4, 8)), (3, (6, 7), (5, 1, 3))],
)
def test_moments_give_the_gram_matrices(rng, variables, degree, caps):
    points, weights = rng.uniform(-1, 1, (60, variables)), rng.normal(size=(3, 60))
    terms = Terms.pair(variables, degree, caps)
    basis = chebyshev_basis(points, terms)
    assert isinstance(basis, MomentBasis)
    values = chebyshev.chebvander(points, 8)
    p, q = (values[:, np.arange(variables), each.exponents].prod(axis=2) for each in terms)
    for gram, left, right, w in zip(
        basis.grams(*weights), (p, p, q), (p, q, q), weights, strict=True
    ):
        np.testing.assert_allclose(gram, left.T * w @ right, atol=1e-11)
