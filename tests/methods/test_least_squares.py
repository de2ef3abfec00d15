import numpy as np
import pytest
import skrf
from numpy.polynomial.polynomial import polyval
from scipy import optimize, special
from scipy.interpolate import AAA

import ratapprox
from cases import FINE, real_poles, runge, unconverged_allowed
from ratapprox import InputError, least_squares

X = np.linspace(-1, 1, 200)


@pytest.mark.parametrize(
    ("name", "deg", "certified"), [("Thurber", 3, 5.6427082397e3), ("Kirby2", 2, 3.9050739624)]
)
def test_nists_certified_sums(reference_data, name, deg, certified):
    y, x = np.loadtxt(reference_data / f"{name}.dat", skiprows=60).T
    r = least_squares(y, x, deg=deg)
    assert np.sum((y - r(x)) ** 2) == pytest.approx(certified, rel=1e-8)


@pytest.mark.parametrize("seed", range(6))
def test_no_start_does_as_well_as_a_start_at_the_truth(seed):
    rng = np.random.default_rng(seed)
    x, m = rng.uniform(-1, 1, 80), 1 + seed % 3
    truth, sigma = (
        np.append(rng.normal(size=m + 1), [rng.normal(), 4.0]),
        rng.uniform(0.01, 0.03, 80),
    )

    def model(c):
        return polyval(x, c[: m + 1]) / polyval(x, [1, *c[m + 1 :]])

    y = model(truth) + sigma * rng.normal(size=80)
    peer = optimize.least_squares(lambda c: (model(c) - y) / sigma, truth, ftol=1e-14, xtol=1e-14)
    assert 80 * least_squares(y, x, deg=(m, 2), weight=1 / sigma).rms ** 2 <= 2 * peer.cost * (
        1 + 1e-7
    )


def test_a_polynomial_is_the_linear_fit(rng):
    y = rng.normal(size=200)
    np.testing.assert_allclose(
        least_squares(y, X, deg=(4, 0))(X), np.polyval(np.polyfit(X, y, 4), X), atol=1e-12
    )


@pytest.mark.parametrize("deg", [4, 8, 14])
def test_too_high_a_degree_makes_no_pole_or_spike(rng, deg):
    r = least_squares(runge(X) + 0.01 * rng.normal(size=200), X, deg=deg)
    assert r.pole_free
    assert np.abs(r(FINE) - runge(FINE)).max() < 0.1


def test_poles_that_the_data_shows_stay_unless_forbidden(rng):
    y = np.tan(2 * X) + 0.01 * rng.normal(size=200)
    r = least_squares(y, 2 * X, deg=(3, 2))
    np.testing.assert_allclose(real_poles(r, -2, 2), [-np.pi / 2, np.pi / 2], atol=1e-4)
    assert not r.pole_free
    assert not len(real_poles(least_squares(y, 2 * X, deg=(3, 2), real_poles="forbid"), -2, 2))


def test_cross_validation_finds_the_degree_and_shows_its_scores(rng):
    r = least_squares(runge(X) + 0.01 * rng.normal(size=200), X)
    assert r.degree == (2, 2)
    assert r.scores[2] == pytest.approx(0.01, rel=0.2)
    assert r.scores[1] > 0.1
    assert "held-out" in str(r)


def test_two_variables_real_and_complex(rng):
    points, fresh = rng.uniform(-1, 1, (2, 800, 2))

    def f(x, t):
        return (1 + x + 1j * t) / (1 + 4 * x**2 + 2 * t**2 + x * t)

    for part in (np.real, np.asarray):
        r = least_squares(part(f(*points.T)) + 0.01 * rng.normal(size=800), points)
        assert (r.degree, r.pole_free) == ((2, 2), True)
        assert np.abs(r(*fresh.T) - part(f(*fresh.T))).max() < 0.01


def test_stable_poles_in_conjugate_pairs(rng):
    s, poles = 1j * np.logspace(7, 10, 300), 1e9 * np.array([-0.5, -0.1 - 2j, -0.1 + 2j])
    values = 1e8 * (1 / (s[:, None] - poles)) @ np.array([[1, 2], [1j, 3], [-1j, 3]])
    r = least_squares(values + 1e-4 * rng.normal(size=(300, 2)), s, deg=3, stable=True)
    np.testing.assert_allclose(r.poles(), poles, rtol=1e-3)
    np.testing.assert_allclose(r(-s), r(s).conj(), atol=1e-13)
    assert least_squares(1 / (s - 1e9), s, deg=2, stable=True).poles().real.max() < 0
    assert least_squares(1e18 / (s + 1e9) / (s + 3e9), s, deg=(0, 2), stable=True).degree == (0, 2)
    with pytest.raises(InputError, match="omega"):
        least_squares(X, X, deg=1, stable=True)


def test_a_measured_four_port(reference_data):
    network = skrf.Network(str(reference_data / "Agilent_E5071B.s4p"))
    s = 2j * np.pi * network.f
    r = least_squares(network.s, s, deg=57, stable=True)
    assert np.sqrt(np.mean(np.abs(r(s) - network.s) ** 2)) <= 1.5e-3
    assert r.poles().real.max() < 0
    assert set(r.poles()) == set(r.poles().conj())


@pytest.mark.parametrize("deg", [None, 12, 30])
def test_a_narrow_line_among_many_samples_is_fitted_to_the_noise(rng, deg):
    x = np.linspace(650, 660, 4000)
    y = special.voigt_profile(x - 656.28, 0.01, 0.005) + rng.normal(0, 1e-3, len(x))
    assert least_squares(y, x, deg=deg).rms < 1.1e-3


def test_graded_samples_are_fitted_as_well_as_scipys_aaa_fits_them():
    x = np.logspace(-6, 1, 1000)
    with pytest.warns(RuntimeWarning, match="converge"):
        peer = AAA(x, special.k0(x), max_terms=29)
    theirs = np.sqrt(np.mean((peer(x) - special.k0(x)) ** 2))
    assert least_squares(special.k0, x, deg=28).rms < theirs


@pytest.mark.parametrize("count", [40, 300])
def test_a_true_pole_outlasts_the_spurious_ones_beside_it(rng, count):
    x = np.linspace(0, 3, count)
    with unconverged_allowed():
        r = least_squares(np.tan(x) * (1 + 1e-3 * rng.normal(size=count)), x, deg=6)
    assert np.abs(r.poles() - np.pi / 2).min() < 1e-3


@pytest.mark.parametrize("seed", range(3))
def test_every_line_of_a_spectrum_gets_its_poles(seed):
    rng, x = np.random.default_rng(seed), np.linspace(0, 10, 5000)
    heights, centres, widths = rng.uniform([0.3, 0.3, 0.01], [2, 9.7, 0.1], (8, 3)).T
    y = (heights / (1 + ((x[:, None] - centres) / widths) ** 2)).sum(axis=1)
    assert least_squares(y + rng.normal(0, 0.01, len(x)), x, deg=16).rms < 0.0105


def oscillator(s, p):
    return 1 / (s**2 + 0.2 * s + p)


FREQUENCIES, STIFFNESS = 1j * np.linspace(0.1, 3, 30), np.linspace(1, 2, 9)
CIRCLE, LINE = np.exp(2j * np.pi * np.arange(20) / 20), np.linspace(-1, 1, 15)


@pytest.mark.parametrize(
    ("f", "axes", "deg", "place", "pole_free"),
    [
        (lambda x, y: 1 / (x + 1j * y + 3), (LINE, LINE), 1, (0.13, -0.77), True),
        (lambda x, y: 1 / (x + 1j * y + 3), (LINE, LINE), None, (0.13, -0.77), True),
        (lambda x, y: 1 / (x + 1j * y - 0.31 - 0.22j), (LINE, LINE), 1, (0.3, 0.2), False),
        (oscillator, (FREQUENCIES, STIFFNESS), 2, (-0.3 + 1.1j, 1.37), False),
        (oscillator, (FREQUENCIES, STIFFNESS), 5, (-0.3 + 1.1j, 1.37), False),
        (lambda z, w: z * w / (z - 2 * w - 4j), (CIRCLE, CIRCLE + 1), 2, (0.2j, 0.5), False),
    ],
)
def test_a_complex_rational_surface_is_exact(f, axes, deg, place, pole_free):
    r = least_squares(f, axes, deg=deg)
    assert r(*place) == pytest.approx(f(*place), rel=1e-10)
    assert (r.pole_free, r.converged) == (pole_free, True)


def test_a_fit_with_a_complex_axis_converts_and_saves(tmp_path):
    r, s, p = least_squares(oscillator, (FREQUENCIES, STIFFNESS), axis_deg=(2, 1)), 0.7j, 1.3
    numerator, q = r.coefficients()
    np.testing.assert_allclose(q / numerator[0, 0], [[0, 1], [0.2, 0], [1, 0]], atol=1e-9)
    slopes = -(oscillator(s, p) ** 2) * np.array([2 * s + 0.2, 1])
    np.testing.assert_allclose(r.gradient(s, p), slopes, rtol=1e-10)
    ratapprox.save(r, tmp_path / "fit.json")
    exec(ratapprox.export(r, "numpy").source, exported := {})
    for same in (ratapprox.load(tmp_path / "fit.json"), exported["f"], 1 / (1 / r)):
        assert same(np.array(s), np.array(p)) == pytest.approx(oscillator(s, p))
    with pytest.raises(ratapprox.InputError, match="several variables"):
        least_squares(oscillator, (FREQUENCIES, STIFFNESS), deg=2, stable=True)


def test_a_variable_that_never_changes_gets_no_terms(rng):
    x = rng.uniform(-1, 1, 50)
    r = least_squares(np.exp(x), (x, 0 * x), deg=3)
    assert r.axis_degree[1] == 0


def test_a_complex_denominator_may_vanish_along_a_curve(rng):
    r = least_squares(lambda x, y, z: 1 / (x + 1j * y + z / 3), rng.uniform(-1, 1, (300, 3)), deg=1)
    assert (r(0.1, 0.2, 0.3), r.pole_free) == (pytest.approx(1 / (0.2 + 0.2j)), False)


def test_a_noisy_surface_reaches_the_minimum_that_scipy_finds(rng):
    x, t = rng.uniform(-1, 1, (2, 400))

    def model(c):
        return (c[0] + c[1] * x + c[2] * t) / (1 + c[3] * x + c[4] * t)

    y = model(true := [1, 2, -1, 0.5, 0.3]) + rng.normal(0, 0.01, 400)
    least = np.sqrt(np.mean(optimize.least_squares(lambda c: model(c) - y, true).fun ** 2))
    assert least_squares(y, (x, t), deg=1).rms == pytest.approx(least, rel=1e-3)
