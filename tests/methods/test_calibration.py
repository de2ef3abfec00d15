"""Least squares with standard deviations, outliers, constraints and error bars."""

import numpy as np
import pytest
from scipy.optimize import curve_fit, linprog, minimize
from sklearn.utils.estimator_checks import check_estimator

import ratapprox
from ratapprox import Bounds, InputError, Interpolate, Monotone, Status, export, least_squares

# R's Puromycin data (Treloar, 1974).
X = np.repeat([0.02, 0.06, 0.11, 0.22, 0.56, 1.10], 2)
Y = np.array([76, 47, 97, 107, 123, 139, 159, 152, 191, 201, 207, 200.0])
ORIGIN = [Interpolate(0, 0)]
T, FINE = np.linspace(0, 1, 30), np.linspace(0, 1, 100_001)


def by_curve_fit(model, x, y, start, at, **options):
    best, covariance = curve_fit(model, x, y, start, xtol=1e-13, ftol=1e-13, **options)
    steps = 1e-6 * np.diag(best)
    slopes = np.array([model(at, *(best + h)) - model(at, *(best - h)) for h in steps]).T
    slopes /= 2e-6 * best
    return np.sqrt(np.einsum("ij,jk,ik->i", slopes, covariance, slopes))


def test_puromycin_has_the_published_constants():
    r, at = least_squares(Y, X, deg=1, constraints=ORIGIN), np.array([0.05, 0.5, 3])
    assert (-r.poles()[0], r(np.inf)) == pytest.approx((0.06412, 212.68), rel=1e-4)
    expected = by_curve_fit(lambda x, v, k: v * x / (k + x), X, Y, [200, 0.1], at)
    np.testing.assert_allclose(r.standard_error(at), expected, 1e-3)
    assert abs(r(0)) + r.standard_error(0) < 1e-6


@pytest.mark.parametrize("is_known", [True, False])
def test_sigma_is_absolute_and_a_weight_is_not(is_known, tmp_path):
    sigma, at = 1 + Y / 20, np.array([0.05, 0.5])
    r = least_squares(Y, X, deg=1, **({"sigma": sigma} if is_known else {"weight": 1 / sigma}))
    ratapprox.save(r, tmp_path / "fit.json")
    options = {"sigma": sigma, "absolute_sigma": is_known}
    expected = by_curve_fit(
        lambda x, a, v, k: (a + v * x) / (k + x), X, Y, [1, 200, 0.1], at, **options
    )
    np.testing.assert_allclose(
        ratapprox.load(tmp_path / "fit.json").standard_error(at), expected, 1e-3
    )


def test_standard_errors_in_two_variables(rng):
    def model(x, a, b, c, d, e):
        return (a + b * x[:, 0] + c * x[:, 1]) / (1 + d * x[:, 0] + e * x[:, 1])

    x = rng.uniform(0, 1, (100, 2))
    y = rng.normal(model(x, 1, 2, -3, 0.5, 1), 0.01)
    expected = by_curve_fit(model, x, y, [1, 2, -3, 0.5, 1], x[:3])
    np.testing.assert_allclose(least_squares(y, x, deg=1).standard_error(*x[:3].T), expected, 1e-3)


@pytest.mark.parametrize("stable", [True, False])
def test_standard_errors_are_the_scatter_of_complex_fits(stable, rng):
    s = 1j * np.linspace(0, 3, 25)
    exact = np.column_stack([1 / (s + 1), s / (s + 1)])
    noises = rng.normal(0, 0.01, (60, 25, 2, 2)) @ [1, 1j]
    fits = [least_squares(exact + noise, s, deg=1, stable=stable) for noise in noises]
    scatter = np.std([r(s[[0, 12]]) for r in fits], axis=0)
    np.testing.assert_allclose(
        np.mean([r.standard_error(s[[0, 12]]) for r in fits], 0), scatter, 0.3
    )


@pytest.mark.parametrize("loss", ["huber", "cauchy"])
@pytest.mark.parametrize(("row", "factor"), [(5, 10), (12, 1000), (20, -1), (29, 100)])
def test_one_mistyped_value_does_not_move_a_robust_fit(loss, row, factor, rng):
    exact = 1 + T / (0.2 + T)
    y = rng.normal(exact, 0.005)
    y[row] *= factor
    r = least_squares(y, T, loss=loss)
    assert np.abs(r(T) - exact).max() < 0.01 > r.standard_error(T).max()
    assert (r.degree, r.status) == ((1, 1), Status.ROBUST)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_monotone_polynomial_is_the_optimum_of_its_quadratic_program(sign, rng):
    y, basis = sign * rng.normal(np.tanh(9 * T - 4), 0.05), np.vander(T, 6)
    slopes = sign * np.gradient(np.vander(FINE[::50], 6), axis=0, edge_order=2) * 2000
    rising = {"type": "ineq", "fun": lambda c: slopes @ c, "jac": lambda c: slopes}
    best = minimize(
        lambda c: np.mean((basis @ c - y) ** 2), np.zeros(6), constraints=rising, tol=1e-14
    )
    r = least_squares(y, T, deg=(5, 0), constraints=[Monotone(sign > 0)])
    assert r.rms == pytest.approx(np.sqrt(best.fun), rel=1e-3)
    assert r.rms > 1.1 * least_squares(y, T, deg=(5, 0)).rms


@pytest.mark.parametrize(
    "method",
    [least_squares, ratapprox.minimax, ratapprox.differential_correction, ratapprox.bisection],
)
def test_a_monotone_fit_never_falls(method, rng):
    y = rng.normal(np.tanh(20 * T - 10), 0.03)
    r = method(y, T, deg=4, constraints=[Monotone()])
    values = r(FINE)
    assert (np.maximum.accumulate(values) - values).max() < 1e-8
    assert (r.lower_bound or 0) <= r.error < 0.12
    assert r(r.inverse(0.3)) == pytest.approx(0.3)


def test_the_best_monotone_polynomial_is_that_of_its_linear_program():
    y, basis = np.tanh(9 * T - 4), np.vander(T, 6)
    slopes = np.gradient(np.vander(FINE[::50], 6), axis=0, edge_order=2) * 2000
    rows = np.block(
        [[basis, -np.ones((30, 1))], [-basis, -np.ones((30, 1))], [-slopes, 0 * slopes[:, :1]]]
    )
    best = linprog(
        np.eye(7)[6], rows, np.concatenate([y, -y, 0 * slopes[:, 0]]), bounds=(None, None)
    )
    r = ratapprox.minimax(y, T, deg=(5, 0), constraints=[Monotone()])
    assert r.error == pytest.approx(best.fun, rel=1e-3)


def test_values_that_fall_prove_a_monotone_fit_best():
    r = ratapprox.minimax(np.sin(np.pi * T), T, deg=3, constraints=[Monotone()])
    assert r.status is Status.OPTIMAL
    assert r.lower_bound == pytest.approx(np.sin(np.pi * T).max() / 2)


def test_bounds_hold_between_and_beyond_the_samples(rng):
    y = rng.normal(np.maximum(T - 0.5, 0), 0.01)
    r = least_squares(y, T, deg=4, constraints=[Bounds(0, 0.6)], domain=(-1, 2))
    values = r(3 * FINE - 1)
    assert -1e-8 < values.min() < values.max() < 0.6 + 1e-8
    assert r.rms < 0.015


def test_bounds_may_hold_the_fit_far_from_the_values():
    assert least_squares(0 * T, T, deg=2, constraints=[Bounds(1, 3)])(T) == pytest.approx(1)


def test_a_higher_type_is_no_worse_under_constraints():
    y, wanted = [0, 0, 1, 15, 50, 85, 97, 99, 100], [Monotone(), Bounds(0, 100)]
    first, second = (least_squares(y, range(9), deg=n, constraints=wanted).rms for n in (1, 2))
    assert second <= first < 17


def test_a_value_beyond_the_curve_has_no_inverse():
    with pytest.raises(InputError, match="does not take"):
        least_squares(Y, X, deg=1, constraints=ORIGIN).inverse(210)


def test_the_wrong_direction_is_named():
    with pytest.raises(InputError, match="True or False"):
        Monotone("decreasing")
    with pytest.warns(UserWarning, match="samples fall"):
        least_squares(-T, T, deg=1, constraints=[Monotone()])


def test_a_formula_keeps_a_relative_error_beside_a_zero():
    code = export(ratapprox.minimax(np.sin, (2, 4), deg=2, weight="relative"), "text")
    x = np.append(np.linspace(2, 4, 1000), np.pi + 1e-6)
    assert np.abs(eval(code.source, {"x": x}) / np.sin(x) - 1).max() <= code.error


def test_more_points_than_the_numerator_can_meet_move_the_poles():
    points = [Interpolate(0, 1), Interpolate(0.5, 2), Interpolate(1, 1)]
    assert least_squares(T, T, deg=(0, 2), constraints=points)([0, 0.5, 1]) == pytest.approx(
        [1, 2, 1]
    )


def test_a_tolerance_gives_the_lowest_degree():
    r = least_squares(np.exp(T), T, atol=1e-7)
    assert r.rms <= 1e-7 < least_squares(np.exp(T), T, deg=r.degree[1] - 1).rms


def test_a_tolerance_below_the_noise_is_not_claimed(rng):
    with pytest.warns(ratapprox.ConvergenceWarning):
        assert not least_squares(rng.normal(T, 0.1), T, atol=1e-6).converged


@pytest.mark.parametrize(
    "r",
    [
        least_squares(Y, X, deg=1, constraints=ORIGIN),
        least_squares(np.sin(3 * T), 2020 + T, deg=4),
        ratapprox.minimax(lambda x: -(x**2) * np.exp(x), (-1, 1), deg=(6, 0)),
        ratapprox.aaa(lambda x: abs(x - 0.3), (-1, 1), rtol=1e-6),
        ratapprox.aaa(lambda x: np.exp(np.sin(x)), ratapprox.Periodic(0, 2 * np.pi), rtol=1e-5),
    ],
)
def test_a_formula_keeps_the_fits_error(r):
    x = r._samples.points
    text, excel = export(r, "text"), export(r, "excel")
    for code, source in ((text, text.source), (excel, excel.source[1:].replace("^", "**"))):
        values = eval(source, {"x": x, "A1": x, "tan": np.tan, "TAN": np.tan})
        assert np.abs(values - r._samples.values).max() <= code.error * (1 + 1e-6) < 1.1 * r.error


def test_names_in_a_formula_stay_text():
    r, name = least_squares(Y, X, deg=1, constraints=ORIGIN), "a_b %\\input{c}$"
    latex = export(r, "latex", name="y", variables=[name]).source
    assert latex.count(r"\textrm{a\_b \%\textbackslash{}input\{c\}\$}") == 2
    assert export(r, "text", variables=["a+b"]).source == "(212.7*'a+b')/(0.06412 + 'a+b')"


@pytest.mark.filterwarnings("ignore")
def test_the_regressor_passes_scikit_learns_checks():
    assert len(check_estimator(ratapprox.RationalRegressor(deg=1))) > 40


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sigma": 1, "weight": 1}, "not both"),
        ({"sigma": X - 0.02}, "sigma must be positive"),
        ({"loss": "l1"}, "huber"),
        ({"constraints": [Monotone]}, "must hold"),
        ({"constraints": [Monotone(), Monotone(False)]}, "one direction"),
        ({"constraints": [Monotone(), Interpolate(0.1, 9), Interpolate(1, 0)]}, "cannot be met"),
        ({"constraints": [lambda p, q: p[0] > 0]}, "Use minimax"),
    ],
)
def test_bad_input_names_its_cause(options, message):
    with pytest.raises(InputError, match=message):
        least_squares(Y, X, deg=1, **options)


def test_standard_errors_need_least_squares_and_spare_samples():
    for r, message in [
        (ratapprox.aaa(np.exp, T), "least_squares"),
        (least_squares([1, 3], [0, 1], deg=(1, 0)), "pass sigma"),
    ]:
        with pytest.raises(InputError, match=message):
            r.standard_error(0.5)
