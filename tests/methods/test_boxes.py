"""minimax on a whole box, and a degree for each variable."""

import math

import numpy as np
import pytest
from numpy.polynomial import chebyshev

import ratapprox
from ratapprox import ConvergenceWarning, InputError, Status, minimax

SQUARE, UNIT = ((-1, 1), (-1, 1)), (0, 1)
AXIS = np.linspace(-1, 1, 25)


def front(x, t):
    return np.tanh(4 * (x - t**2))


def separable(x, t):
    return np.exp(x * t) / ((x**2 - 1.44) * (t**2 - 1.44))


def fresh(box, rng, count=100_000):
    """Return points that crowd towards the faces, and lie on them."""
    low, high = np.transpose(box)
    share = np.sin(np.pi / 2 * rng.uniform(-0.05, 1.05, (count, len(box))).clip(0, 1)) ** 2
    return (low + (high - low) * share).T


def parameters(r):
    return sum(map(np.count_nonzero, r.coefficients("chebyshev")))


def test_the_best_polynomial_of_a_product_is_known():
    # The best fit to x^a t^b of lower total degree leaves T_a T_b / 2^(a + b - 2) (Ehlich, Zeller).
    r = minimax(lambda x, t: x**3 * t**2, SQUARE, deg=(4, 0))
    assert r.lower_bound <= 1 / 8 <= r.error <= 1.031 * r.lower_bound


def test_a_ridge_has_the_best_error_of_its_profile():
    # On a line across the ridge, a fit is one of the same type in one variable. The best (2, 2) fit
    # to exp on [-1, 1] has the error 8.69e-5.
    r = minimax(lambda x, t: np.exp((x + t) / 2), SQUARE, deg=2)
    assert r.lower_bound <= 8.70e-5
    assert 8.68e-5 <= r.error <= 1.031 * r.lower_bound


@pytest.mark.parametrize(
    ("f", "box", "asked"),
    [
        (front, SQUARE, {"atol": 1e-4}),
        (lambda x, t: np.hypot(x, t), (UNIT, UNIT), {"deg": 5}),
        (lambda x, t: abs(x - t / 3), SQUARE, {"deg": 4}),
        (lambda x, t: x + np.exp(-((x - 0.3) ** 2 + t**2) / 1e-4), SQUARE, {"deg": 2}),
        (lambda x, t: 1e-99 * front(x - 1e6, 1e9 * t), ((1e6, 1e6 + 1), (0, 1e-9)), {"deg": 3}),
        (lambda x, t, u: np.arctan(x + 2 * t * u), (UNIT,) * 3, {"deg": 3}),
        (lambda *x: np.log(1 + sum(x) + x[0] * x[4]), (UNIT,) * 5, {"deg": 1}),
    ],
)
def test_the_claims_hold_on_fresh_points(f, box, asked, rng):
    r, x = minimax(f, box, **asked), fresh(box, rng)
    assert np.abs(f(*x) - r(*x)).max() == pytest.approx(r.error, rel=0.05)
    assert 0.9 * r.error <= r.lower_bound <= r.error <= asked.get("atol", np.inf)
    assert (r.pole_free, r.converged) == (True, True)
    assert r.denominator(*x).min() > 0
    assert f"on [{box[0][0]:.7g}, " in str(r)


@pytest.mark.parametrize("crease", [lambda t: 0.7 * t + 0.1, lambda t: t**2 - 0.3])
def test_the_error_holds_along_a_crease(crease):
    def f(x, t):
        return np.sqrt(abs(x - crease(t))) * np.cos(t)

    r, t = minimax(f, SQUARE, deg=5), np.linspace(-1, 1, 2001)
    assert np.abs(r(crease(t), t)).max() <= 1.02 * r.error


def test_a_box_may_be_a_list():
    r = minimax(np.multiply, [(0, 1), (0, 2)], deg=(1, 0))
    assert r.lower_bound <= 1 / 2 <= r.error  # which (x - 1/2)(t - 1) leaves
    assert r.validate(np.multiply, [(0.4, 0.6), (0.9, 1.1)]) < 0.05


def test_a_weight_may_vanish():
    r = minimax(front, SQUARE, deg=3, weight=lambda x, t: 1.0 * (x + t < 0))
    assert r.converged
    assert r.error < minimax(front, SQUARE, deg=3).lower_bound


def test_constraints_raise_the_type_for_a_tolerance(rng):
    points = rng.uniform(-1, 1, (200, 2))
    exact = [ratapprox.Interpolate(point, front(*point / 2)) for point in points[:20]]
    r = minimax(front(*points.T / 2), points, atol=0.1, constraints=exact)
    np.testing.assert_allclose(r(*points[:20].T), front(*points[:20].T / 2), atol=1e-7)


def test_a_degree_that_the_grid_cannot_see_is_in_doubt():
    with pytest.warns(ConvergenceWarning, match="too few"):
        minimax(separable, (AXIS, AXIS[::12]), axis_deg=(3, 5))


def test_no_value_of_f_is_computed_twice():
    seen = []

    def simulation(x, t):
        value = math.exp(x) * math.cos(t)
        seen.append((x, t))
        return value

    assert minimax(simulation, SQUARE, atol=1e-3).error <= 1e-3
    assert len(set(seen)) == len(seen) < 20_000


def test_a_weight_and_a_bound_hold_on_the_box(rng):
    def f(x, t):
        return np.exp(5 * x + t * x)

    r, x = minimax(f, SQUARE, deg=4, weight="relative", denominator_bound=10), fresh(SQUARE, rng)
    assert np.abs(r(*x) / f(*x) - 1).max() == pytest.approx(r.error, rel=0.02)
    assert r.validate(f) == pytest.approx(r.error, rel=0.02)
    assert r.denominator(*x).max() <= 10.1 * r.denominator(*x).min()


@pytest.mark.parametrize("points", [SQUARE, (AXIS, AXIS)])
def test_a_product_gets_a_degree_for_each_variable(points):
    r = minimax(separable, points, atol=2e-12)
    assert r.error <= 2e-12
    assert parameters(r) <= 98  # as many as p-AAA takes


def test_a_variable_that_matters_little_gets_a_low_degree():
    r = minimax(lambda x, t: np.cos(9 * x) * (2 + t), SQUARE, atol=1e-5)
    assert r.axis_degree[1] == 1 < 8 < r.axis_degree[0]


def test_a_polynomial_and_a_rational_function_are_found():
    r = minimax(lambda x, t: x**5 * t - 3 * t**3, SQUARE, atol=1e-12)
    assert (r.degree, r.axis_degree) == ((6, 0), (5, 3))
    r = minimax(lambda x, t: 1 / (x**2 + t**2 + 1e-4), SQUARE, atol=1e-5)
    assert (r.degree[1], r.error <= 1e-5, r.denominator_bound > 2e4) == (2, True, True)


@pytest.mark.parametrize(
    ("f", "asked", "status", "reached"),
    [
        (lambda x, t: np.exp((x + t) / 2), {"atol": 1e-9, "deg": 2}, Status.DEGREE_LIMIT, 9e-5),
        (lambda x, t: x * t + (x > t / 3), {"atol": 1e-3}, Status.JUMP, 0.55),
        (lambda x, t: np.exp(x + t / 9), {"atol": 1e-20}, Status.BELOW_ROUNDING, 1e-13),
        (lambda x, t: x + np.sin(1e15 * x * t) / 1e3, {"atol": 1e-8}, Status.UNRESOLVED, 2e-3),
    ],
)
def test_a_tolerance_out_of_reach_gives_the_closest_fit(f, asked, status, reached):
    with pytest.warns(ConvergenceWarning):
        r = minimax(f, SQUARE, **asked)
    assert (r.status, r.error < reached, r.pole_free) == (status, True, True)


@pytest.mark.parametrize(
    "fit",
    [minimax, ratapprox.differential_correction, ratapprox.bisection, ratapprox.least_squares],
)
def test_axis_deg_alone_is_the_tensor_product(fit, rng):
    p, q = rng.normal(size=(4, 2)), rng.normal(size=(4, 2)) / 9
    q[0, 0] = 1
    values = chebyshev.chebgrid2d(AXIS, AXIS, p) / chebyshev.chebgrid2d(AXIS, AXIS, q)
    r = fit(values, (AXIS, AXIS), axis_deg=(3, 1))
    assert (r.error < 1e-11, r.axis_degree, r.degree) == (True, (3, 1), (4, 4))
    capped = fit(values, (AXIS, AXIS), axis_deg=(3, 1), deg=3)
    assert (capped.error > 1e-4, capped.axis_degree, capped.degree) == (True, (3, 1), (3, 3))


def test_a_bound_names_the_degree_in_each_variable(tmp_path):
    # With no t at all, the best fit to x + t leaves t.
    r = minimax(np.add, SQUARE, axis_deg=(2, 0))
    assert r.lower_bound <= 1 <= r.error <= 1.031
    ratapprox.save(r, tmp_path / "fit.json")
    assert "axis_deg (2, 0)" in str(ratapprox.load(tmp_path / "fit.json"))


@pytest.mark.parametrize(
    ("f", "box", "asked", "cause"),
    [
        (lambda x, t: np.sqrt(x + t), SQUARE, {}, r"NaN at \(-1, -1\)"),
        (lambda x, t: 1 / (x + t), (UNIT, UNIT), {}, r"unbounded at \(0, 0\)"),
        (lambda x, t: np.log(np.hypot(x - 0.123, t - 0.3)), SQUARE, {}, "seems to be unbounded"),
        (front, SQUARE, {"weight": lambda x, t: 0 * x}, "zero on the whole box"),
        (lambda x, t: x + 1j * t, SQUARE, {}, "least_squares"),
        (lambda x, t: np.stack([x, t, x], -1), SQUARE, {}, "one function"),
        (front, SQUARE, {"weight": "relative"}, "without zeros"),
        (front, SQUARE, {"weight": lambda x, t: x}, "at least 0"),
        (front, SQUARE, {"axis_deg": (1, 2, 3)}, "each of 2"),
        (front, SQUARE, {"axis_deg": (1, -2)}, "axis_deg must"),
        (front, SQUARE, {"deg": 60}, "too large"),
        (front, SQUARE, {"constraints": [ratapprox.Bounds(0)]}, "Only samples"),
        (front, SQUARE, {"parity": "odd"}, "one interval"),
        (front, ((0, np.inf), UNIT), {}, "finite"),
        (front, ((1, 0), UNIT), {}, "a < b"),
        (front, (UNIT,) * 3, {}, "3 number"),
        (front, (UNIT,) * 6, {}, "limit for a whole box is 5"),
    ],
)
def test_bad_input_names_its_cause(f, box, asked, cause):
    with pytest.raises(InputError, match=cause):
        minimax(f, box, **{"deg": 2} | asked)
