"""Inputs on which a method that vouches for itself makes a false claim."""

import numpy as np
import pytest
from numpy.polynomial import chebyshev
from scipy import special

from cases import unconverged_allowed
from ratapprox import (
    Bounds,
    ConvergenceWarning,
    InputError,
    Interpolate,
    Status,
    aaa,
    bisection,
    differential_correction,
    least_squares,
    minimax,
)

BEST = pytest.mark.parametrize("fit", [minimax, differential_correction, bisection])


def test_an_interpolant_on_graded_points_is_checked_too():
    def f(x):
        return np.exp(-(((x - 3000) / 1000) ** 2))

    with unconverged_allowed():
        r = aaa(f, np.geomspace(1e-2, 1e4, 25))
    x = np.linspace(1e-2, 1e4, 100_001)
    assert r.pole_free
    assert (r.denominator(x) > 0).all()
    assert np.abs(r(x)).max() < 10


def test_the_degree_is_the_one_that_r_has():
    r = minimax(np.arctan, (0, 1), deg=(39, 0), weight="relative", parity="odd")
    x = chebyshev.chebpts1(200)
    series = chebyshev.chebfit(x, r(x), 60)
    assert r.degree[1] == 0
    assert np.abs(series[r.degree[0] + 1 :]).max() < 1e-14 < np.abs(series[r.degree[0] - 6])


@BEST
def test_a_peak_that_the_samples_confirm_stays_in_a_best_fit(fit):
    def f(x):
        return np.exp(x) / (1 + ((x - 0.31) / 0.005) ** 2)

    r = fit(f, np.linspace(-1, 1, 40), deg=3)
    assert r.status is Status.OPTIMAL
    assert r.lower_bound <= r.error <= 3.4e-8
    assert r(0.31) == pytest.approx(f(0.31), rel=1e-2)


@BEST
def test_auto_lifts_a_bound_that_costs_too_much(fit):
    def f(a, b):
        return a * b / ((0.1 + a) * (0.1 + b))

    # q is of degree 2 and spans a factor of 100.1**2 / 0.11**2 = 8.3e5.
    axes = (np.geomspace(0.01, 100, 25),) * 2
    r, stated = fit(f, axes, deg=2), fit(f, axes, deg=2, denominator_bound=1e4)
    assert r.error < 1e-9
    assert r.denominator_bound > 8.3e5
    assert stated.denominator_bound == 1e4
    assert stated.lower_bound > 0.2
    assert "among fits with 1 <= q <= 1e4" in str(stated)


def test_a_small_error_above_rounding_is_optimal():
    r = minimax(np.sin, (0, np.pi / 4), deg=(9, 0), parity="odd", weight="relative")
    assert r.status is Status.OPTIMAL


def test_a_search_goes_on_while_the_error_falls():
    r = minimax(lambda x: x**-0.5, (1e-6, 10), weight="relative", atol=1e-13)
    x = np.geomspace(1e-6, 10, 10_000)
    assert np.abs(r(x) * np.sqrt(x) - 1).max() <= 1.02e-13


@pytest.mark.parametrize("fit", [minimax, aaa])
@pytest.mark.parametrize("unit", [1e-10, 1e-30, 1e20])
def test_a_half_line_has_no_scale_of_its_own(fit, unit):
    plain, scaled = (
        fit(lambda t, k=k: t / k * np.exp(-t / k), (0, np.inf), deg=8) for k in (1, unit)
    )
    t = np.linspace(0, 50, 50_001)
    assert np.abs(scaled(unit * t) - t * np.exp(-t)).max() <= 1.001 * scaled.error
    assert scaled.error == pytest.approx(plain.error, rel=1e-3 if fit is minimax else 10)


@pytest.mark.parametrize("centre", [589, 433.217])
def test_a_narrow_line_is_not_missed(centre):
    def f(x):
        return 1 - 0.8 * np.exp(-(((x - centre) / 0.005) ** 2))

    r, x = minimax(f, (400, 700), deg=6), centre + np.linspace(-1, 1, 200_001)
    assert np.abs(r(x) - f(x)).max() == pytest.approx(r.error, rel=1e-3)
    assert r.error < 0.8 * 8e-4  # the best (3, 3) fit to exp on a half-line has 7.99e-4


@pytest.mark.parametrize("fit", [differential_correction, bisection, least_squares])
def test_a_box_is_not_four_samples(fit):
    with pytest.raises(InputError, match="minimax"):
        fit(lambda x, y: np.sin(3 * x * y), ((0, 1), (0, 2)), deg=6)


@pytest.mark.parametrize("ends", [(-1j, 1j), (1, 2 + 3j)])
def test_complex_ends_are_a_segment(ends):
    r, z = aaa(np.exp, ends), np.linspace(*ends, 1001)
    assert np.abs(r(z) - np.exp(z)).max() <= 1.1 * r.error < 1e-12
    assert (r.pole_free, r.domain) == (True, (ends,))


def test_no_spike_between_few_samples():
    with unconverged_allowed():
        r = aaa(lambda x: np.arctan(6 * (x - 0.7)), np.linspace(-1, 1, 25))
    x = np.linspace(-1, 1, 20_001)
    assert np.abs(r(x) - np.arctan(6 * (x - 0.7))).max() < 0.01  # a cubic spline has 0.0014


@BEST
def test_a_best_fit_with_a_spike_is_passed_over(fit):
    x, fine = np.linspace(0, 5, 101), np.linspace(0, 5, 100_001)
    y = np.round(np.exp(-x), 4)
    with pytest.warns(ConvergenceWarning, match="passed over"):
        r = fit(y, x, deg=5)
    assert np.abs(r(fine) - np.exp(-fine)).max() < 1e-4
    closest = minimax(y, x, deg=5, domain="samples")
    assert 0.99 * closest.error < r.lower_bound <= closest.error < r.error


@pytest.mark.parametrize(
    ("f", "x"),
    [
        (lambda x: special.voigt_profile(x + 0.485, 0.005, 0.0025), np.linspace(-1, 1, 101)),
        (lambda x: np.round(np.arctan(x), 3), np.linspace(-5, 5, 201)),
    ],
)
def test_a_bounded_function_gets_no_pole(f, x):
    with unconverged_allowed():
        r = aaa(f, x)
    assert r.pole_free
    assert (r.denominator(np.linspace(x[0], x[-1], 100_001)) > 0).all()


def test_a_coarse_table_keeps_its_true_poles():
    r = aaa(special.gamma, np.linspace(-3.9, 3.93, 23))
    assert r(-1.01) == pytest.approx(special.gamma(-1.01), rel=1e-5)
    assert np.abs(r.poles()[:, None] - [-3, -2, -1, 0]).min(axis=0).max() < 1e-4


@pytest.mark.parametrize("z", [(-1, 1), np.linspace(-1, 1, 1000)])
@pytest.mark.parametrize("f", [np.exp, np.cos, special.j0, np.arctan])
def test_no_pole_zero_pair_at_rounding_level(f, z):
    assert np.abs(aaa(f, z).residues()).min() > 1e-10


def test_too_few_samples_for_the_degree_are_named():
    x, t = np.linspace(-1, 1, 9), np.linspace(0, 1, 7)
    with pytest.warns(ConvergenceWarning, match="too few"):
        r = differential_correction(lambda x, t: np.tanh(6 * (x - t**2)), (x, t), deg=8)
    assert r.status is Status.TOO_FEW_SAMPLES


def test_a_wide_gap_may_hold_poles_where_nothing_else_will_do():
    side = np.linspace(1, 2, 400)
    r = aaa(lambda z: np.log(np.abs(z)), np.append(-side, side))
    q = r.denominator(np.linspace(-2, 2, 100_001))
    assert r.error < 1e-12
    assert r.pole_free == (q > 0).all()


def test_two_graded_sides_and_a_graded_circle_reach_rounding_level():
    side, angles = np.geomspace(0.01, 1, 1000), np.pi * np.geomspace(1e-12, 1, 500)
    assert aaa(np.sign, np.append(-side, side)).error < 1e-12
    assert aaa(lambda z: np.sqrt(1 - z), np.exp(1j * np.append(-angles[:-1], angles))).error < 2e-13


@pytest.mark.parametrize("seed", range(3))
def test_a_higher_type_never_fits_worse(seed):
    x, rng = np.linspace(-1, 1, 201), np.random.default_rng(seed)
    y = 1 / (1 + ((x - 0.31) / 0.005) ** 2) + rng.normal(0, 1e-3, 201)
    rms = [least_squares(y, x, deg=n).rms for n in range(2, 7)]
    assert rms[0] < 1.1e-3
    assert np.all(np.diff(rms) <= 0.01 * rms[0])


@pytest.mark.parametrize("seed", range(3))
def test_a_weak_pole_in_noise_stays(seed):
    x, rng = np.linspace(-1, 1, 201), np.random.default_rng(seed)
    assert (
        least_squares(np.cos(3 * x) + 0.02 / (x + 0.333) + rng.normal(0, 0.05, 201), x, deg=4).rms
        < 0.06
    )


def test_a_stable_fit_is_no_worse_than_a_constant():
    s = 2j * np.pi * np.geomspace(1e6, 1e11, 200)
    assert least_squares(np.full(200, 4.4 - 0.088j), s, deg=5, stable=True).rms <= 0.088 + 1e-12


def test_a_complex_sample_is_two_equations():
    s = 1j * np.linspace(1, 2, 4)
    assert least_squares(1 + 3 / (s * s + 0.3 * s + 9), s, deg=2, stable=True).rms < 1e-12


@BEST
@pytest.mark.parametrize("size", [1e-13, 1e13])
def test_a_bound_that_is_far_from_f_changes_nothing(fit, size):
    x = np.linspace(-1, 1, 200)
    r = fit(size * np.exp(x), x, deg=3, constraints=[Bounds(upper=1e13 * size)])
    assert r.error / size == pytest.approx(1.5507e-7, rel=2e-3)


def test_masks_count_inside_lists_and_from_callables():
    x = np.linspace(0, 1, 20)

    def masked(t):
        return np.ma.array(np.where(t == 1, 99, np.exp(t)), mask=t == 1)

    rows = [
        np.ma.array([v, 2 * v], mask=[m, False])
        for v, m in zip(masked(x).data, x == 1, strict=True)
    ]
    for f in (masked, rows, list(masked(x)), lambda t: masked(np.float64(float(t)))):
        with pytest.warns(UserWarning, match="1 of 20"):
            assert np.ravel(aaa(f, x)(1.0))[0] == pytest.approx(np.e)


@pytest.mark.parametrize(("count", "steepness"), [(12, 25), (16, 100), (20, 100)])
@pytest.mark.parametrize("fit", [least_squares, minimax])
def test_a_rational_peak_between_grid_points_is_kept(fit, count, steepness):
    axis = np.linspace(-1, 1, count)
    r = fit(lambda x, t: 1 / (1 + steepness * (x * x + t * t)), (axis, axis), deg=2)
    assert r(0.0, 0.0) == pytest.approx(1, abs=1e-9)


@pytest.mark.parametrize(("f", "deg"), [(np.exp, 4), (np.arctan, 5), (lambda x: np.log(x + 2), 4)])
def test_a_small_error_is_proved_under_a_constraint(f, deg):
    r = minimax(f, np.linspace(-1, 1, 201), deg=deg, constraints=[Interpolate(0, f(0))])
    assert r.status is Status.OPTIMAL


def test_a_low_unequal_type_fits_no_worse_than_those_beside_it():
    x = np.linspace(0, 4, 60)
    rms = {deg: least_squares(abs(x - 1.3), x, deg=deg).rms for deg in [(0, 4), (1, 3), (1, 4)]}
    assert rms[1, 4] <= min(rms.values()) * (1 + 1e-9)


def test_a_stable_fit_has_no_zero_near_infinity():
    s = 1j * np.linspace(0.1, 5, 100)
    assert least_squares(1 / (s + 1), s, deg=1, stable=True).degree == (0, 1)


@pytest.mark.parametrize("fit", [least_squares, minimax])
def test_zero_is_fitted_under_a_relative_weight(fit):
    assert fit(np.zeros(50), np.linspace(-1, 1, 50), deg=2, weight="relative")(0.3) == 0


def test_a_band_without_weight_may_hold_a_jump():
    def weight(x):
        return 1.0 * (abs(x) >= 0.2)

    whole, x = minimax(np.sign, (-1, 1), deg=5, weight=weight), np.linspace(-1, 1, 2001)
    assert whole.status is Status.OPTIMAL
    assert minimax(np.sign, x, deg=5, weight=weight(x)).validate(np.sign) < 1.1 * whole.error


def test_validate_takes_another_domain():
    r, axis = minimax(np.abs, (-1, 1), deg=(1, 0)), np.linspace(0, 1, 9)  # r = 1/2
    assert r.validate(np.abs, (0.3, 0.6)) == pytest.approx(0.2)
    plane = least_squares(np.add, (axis, axis), deg=1)
    assert plane.validate(np.multiply, ((0, 0.5), (0, 0.5))) == pytest.approx(0.75)
    assert aaa(np.tan, np.linspace(-2, 2, 101)).validate(np.tan) == np.inf
    with pytest.raises(InputError, match="has no domain"):
        aaa([1.0], [2.0]).validate(np.exp)


def test_a_table_with_a_gap_is_not_told_to_raise_the_degree():
    x = np.append(np.linspace(-1, -0.1, 40), np.linspace(0.2, 1, 40))
    with pytest.warns(ConvergenceWarning):
        assert aaa(np.tanh(8 * x).round(4), x).status is not Status.DEGREE_LIMIT


@pytest.mark.parametrize("count", [200, 1000])
def test_a_true_kink_between_samples_is_no_spike(count):
    x = np.linspace(-1, 1, count)
    assert aaa(np.maximum(x, 0), x).error < 1e-11


def test_a_loose_fit_to_exact_values_does_not_count_as_noise():
    for seed in range(8):
        x = np.sort(np.random.default_rng(seed).uniform(-1, 1, 57))
        assert least_squares(abs(np.sin(0.9 * x)), x, deg=3).pole_free
