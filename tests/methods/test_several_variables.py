"""Bisection and differential correction with a bound on the denominator."""

import cvxpy
import numpy as np
import pytest

import kdv
import papers
from benchmarks.baselines import plain_bisection
from cases import GRID, cusp
from ratapprox import (
    Bounds,
    ConvergenceWarning,
    InputError,
    Interpolate,
    bisection,
    differential_correction,
)
from ratapprox._lp.program import Outcome, Solution
from ratapprox._methods import feasibility

AXIS, DENSE = np.linspace(-1, 1, 21), np.linspace(-1, 1, 401)
METHODS = pytest.mark.parametrize("fit", [bisection, differential_correction])


def front(x, t):
    return np.tanh(6 * (x - t**2))


@METHODS
@pytest.mark.parametrize("solver", ["auto", "interior", "highs", "cvxpy"])
def test_every_solver_reaches_the_optimum_of_plain_bisection(fit, solver):
    u = front(AXIS[::2, None], AXIS[::2])
    expected = plain_bisection(u, (AXIS[::2], AXIS[::2]), 3, 100)
    r = fit(
        u, (AXIS[::2], AXIS[::2]), deg=3, denominator_bound=100, domain="samples", solver=solver
    )
    assert (r.error, r.lower_bound) == pytest.approx((expected, expected), rel=2e-3)


@METHODS
@pytest.mark.parametrize("bound", [1, 10, 1e4, None])
def test_the_bound_holds_and_there_is_no_pole(fit, bound):
    r = fit(front, (AXIS, AXIS), deg=6, denominator_bound=bound)
    q = r.denominator(AXIS[:, None], AXIS)
    assert 1 - 1e-9 <= q.min() <= q.max() <= (bound or np.inf) * (1 + 1e-6)
    assert r.pole_free
    assert r.denominator(DENSE[:, None], DENSE).min() > 0
    assert (
        r.error
        == np.abs(r(AXIS[:, None], AXIS) - front(AXIS[:, None], AXIS)).max()
        <= 1.001 * r.lower_bound
    )


@METHODS
def test_a_loose_bound_in_one_variable_changes_nothing(fit):
    assert fit(cusp, GRID, deg=4, denominator_bound=1e8).error == pytest.approx(
        0.028614449, rel=1e-3
    )


@pytest.mark.parametrize("variables", [3, 4])
def test_scattered_points_with_weights(rng, variables):
    points = rng.uniform(0, 2, (1500, variables))
    values, weights = np.sqrt(points.sum(axis=1)), 1 + points[:, 0]
    one, other = (
        fit(values, points, deg=3, weight=weights) for fit in (bisection, differential_correction)
    )
    assert one.error == pytest.approx(other.error, rel=2e-3)
    assert one.error == pytest.approx(np.abs(weights * (values - one(*points.T))).max())
    assert one.lower_bound <= other.error


@pytest.mark.parametrize(
    ("every", "degree"),
    [(20, 2), (20, 5), (20, 10), (10, 2), (10, 5), (10, 10), (10, 18), (10, 20)],
)
def test_the_papers_kdv_cells(every, degree):
    row = kdv.rational("paper", degree, every, 1e4)
    assert row["pole_free"]
    assert row["error"] <= papers.KDV[every, degree][0] * (1.005 if degree < 18 else 0.25)
    assert row["whole_grid_error"] < (2.5 if degree < 18 else 1)


def test_samples_alone_allow_a_pole_and_say_so():
    r = bisection(
        lambda x, t: 1 / (x**2 + t**2 - 0.001), (AXIS[1::2], AXIS[1::2]), deg=2, domain="samples"
    )
    assert r.error < 1e-8
    assert not r.pole_free


@METHODS
def test_constraints_in_one_variable(fit):
    # The best line through (0, 1) to exp on [0, 1] has slope s with e - 1 - s = 1 + s log s - s.
    r = fit(np.exp, np.linspace(0, 1, 500), deg=(1, 0), constraints=[Interpolate(0, 1)])
    slope = r(1) - 1
    assert r(0) == pytest.approx(1, abs=1e-12)
    assert np.e - 1 - slope == pytest.approx(1 + slope * np.log(slope) - slope, rel=2e-3)
    r = fit(lambda x: np.maximum(x, 0), GRID[::10], deg=6, constraints=[Bounds(lower=0)])
    assert r(np.linspace(-1, 0.98, 100_001)).min() > -3e-6


@METHODS
def test_constraints_in_two_variables(fit):
    constraints = [Interpolate((0.1, 0.2), 0.5), Bounds(-1, upper=lambda x, t: 1 + 0 * x)]
    r = fit(front, (AXIS, AXIS), deg=4, constraints=constraints)
    assert r(0.1, 0.2) == pytest.approx(0.5, abs=1e-8)
    assert np.abs(r(AXIS[:, None], AXIS)).max() <= 1 + 1e-6
    assert r(DENSE[:, None], DENSE).min() >= -1 - 1e-3


@METHODS
def test_convex_constraints_on_the_coefficients(fit):
    r = fit(np.exp, GRID, deg=2, constraints=[lambda p, q: [cvxpy.norm(p) <= 1.1, q[0] == 1.5]])
    p, q = r.coefficients("chebyshev")
    assert (np.linalg.norm(p), q[0]) == pytest.approx((1.1, 1.5), rel=1e-5)


@pytest.mark.parametrize(
    "constraints",
    [
        [Interpolate(0, 3), Bounds(upper=2)],
        [Interpolate(0, 3), Interpolate(0, 2)],
        [Bounds(2, 1)],
        [lambda p, q: [q[0] <= -1]],
    ],
)
def test_constraints_that_cannot_be_met_say_so(constraints):
    with pytest.raises(InputError, match="cannot be met"):
        bisection(np.exp, GRID, deg=2, constraints=constraints)


def test_a_solvers_failure_is_not_read_as_infeasibility(monkeypatch):
    monkeypatch.setattr(feasibility, "solve", lambda *_: Solution(Outcome.FAILED))
    with pytest.warns(ConvergenceWarning):
        r = bisection(front, (AXIS, AXIS), deg=4)
    assert (r.lower_bound, r.converged) == (0, False)


def test_a_problem_beyond_memory_is_refused(rng):
    with pytest.raises(InputError, match="too large"):
        bisection(np.zeros(50), rng.uniform(size=(50, 4)), deg=40)


def test_a_large_bound_needs_no_other_solver(monkeypatch):
    monkeypatch.setattr("ratapprox._lp.solve.solve_highs", lambda _: pytest.fail("fell back"))
    x, t, u = kdv.solution()
    tight, loose = (
        differential_correction(u[::6, ::6], (x[::6], t[::6]), deg=10, denominator_bound=bound)
        for bound in (1e3, 1e8)
    )
    assert loose.error <= 1.001 * loose.lower_bound < tight.lower_bound
