"""Fits on regions, unions and periods, against optima that are known from theory."""

import mpmath
import numpy as np
import pytest
from scipy import special

import ratapprox
from ratapprox import (
    Bounds,
    Circle,
    ConvergenceWarning,
    Disc,
    InputError,
    Interpolate,
    Periodic,
    Polygon,
    Status,
    Union,
    aaa,
    least_squares,
    minimax,
)

ANGLES = np.append(np.geomspace(1e-17, 1, 2000), np.linspace(0, np.pi, 5001))
FINE_CIRCLE = np.exp(1j * np.append(ANGLES, -ANGLES))
CIRCLE = np.exp(2j * np.pi * np.arange(200) / 200)
DISCS, BANDS = Union(Disc(-1, 0.5), Disc(1, 0.5)), Union((-1.5, -0.5), (0.5, 1.5))
ON_DISCS = np.append(FINE_CIRCLE / 2 - 1, FINE_CIRCLE / 2 + 1)
ON_BANDS = np.outer([-1, 1], np.linspace(0.5, 1.5, 5000)).ravel()
TURN = Periodic(0, 2 * np.pi)
BEST_FITS = minimax, ratapprox.differential_correction, ratapprox.bisection


def sign(z):
    return np.sign(z.real)


def largest_error(r, f, z):
    return np.abs(r(z) - f(z)).max()


def on_two_discs(n):
    s = (2 - np.sqrt(3)) ** (2 * n)
    return 2 * np.sqrt(s) / (1 + s)


def on_two_intervals(n, ratio):
    """Return Zolotarev's error for sign on [-1, -ratio] and [ratio, 1], from elliptic functions."""
    nome = mpmath.exp(-mpmath.pi * mpmath.ellipk(ratio**2) / mpmath.ellipk(1 - ratio**2))
    with mpmath.workdps(40):
        low = mpmath.sqrt(1 - mpmath.mfrom(q=nome**n))
        return float((1 - low) / (1 + low))


@pytest.mark.parametrize(
    ("f", "domain", "n", "best", "z"),
    [
        (np.exp, Disc(), 3, 9.9318e-6, FINE_CIRCLE),
        (np.exp, Disc(), 5, 9.9441e-11, FINE_CIRCLE),
        (lambda z: np.tan(2 * np.pi * z), Circle(), 12, 7.078e-8, FINE_CIRCLE),
        *((sign, DISCS, n, on_two_discs(n), ON_DISCS) for n in (7, 8, 12, 16)),
        # No fit of lower degree is nearer to a power than 0 is, by Rouché's theorem.
        (lambda z: z**5, Disc(), 3, 1, FINE_CIRCLE),
        # The best polynomial to 1 / (z - a) has the error a**-n / (a**2 - 1) (Al'per).
        (lambda z: 1 / (z - 2), Disc(), (6, 0), 2.0**-6 / 3, FINE_CIRCLE),
    ],
)
def test_the_complex_optimum_is_reached_and_proved(f, domain, n, best, z):
    r = minimax(f, domain, deg=n)
    assert (r.status, r.pole_free, r.domain) == (Status.OPTIMAL, True, domain)
    assert best * 0.999 <= r.lower_bound <= best * 1.0001
    assert r.error <= best * 1.001
    assert largest_error(r, f, z) <= r.error * 1.0001


def test_a_symmetry_that_makes_the_type_degenerate_is_still_proved():
    even, odd = (minimax(lambda z: np.sqrt(1 - z * z), Disc(), deg=n) for n in (2, 3))
    assert odd.status is Status.OPTIMAL
    assert odd.lower_bound <= even.error <= 1.002 * odd.lower_bound


def test_complex_samples_weights_and_tolerances():
    assert minimax(np.exp, CIRCLE, deg=3).error == pytest.approx(9.9318e-6, rel=1e-3)
    many = minimax(np.exp, np.exp(1j * np.linspace(0, 2 * np.pi, 30_000)), deg=3, domain=Disc())
    assert many.pole_free
    assert many.lower_bound == pytest.approx(9.9318e-6, rel=1e-3)
    assert minimax(np.exp, Disc(), atol=1e-5).degree == (3, 3)
    r = minimax(np.exp, Disc(), deg=2, weight="relative")
    assert np.abs(r(FINE_CIRCLE) / np.exp(FINE_CIRCLE) - 1).max() == pytest.approx(
        r.error, rel=1e-4
    )
    assert r.status is Status.OPTIMAL


@pytest.mark.parametrize("scale", [1e-100, 1e100])
def test_the_complex_optimum_does_not_depend_on_units(scale):
    r = minimax(lambda z: scale * np.exp((z - 3e3j) / 1e3), Disc(3e3j, 1e3), deg=3)
    assert r.lower_bound / scale == pytest.approx(9.9318e-6, rel=1e-3)


@pytest.mark.parametrize("n", [5, 8, 12])
def test_sign_on_two_intervals_has_zolotarevs_error(n):
    r, best = minimax(np.sign, BANDS, deg=n), on_two_intervals(n, 1 / 3)
    assert r.status is Status.OPTIMAL
    assert r(1.0).dtype == float
    assert best * (1 - 1e-4) <= r.lower_bound <= best * (1 + 1e-6)
    assert r.error <= best * (1 + 1e-4)


@pytest.mark.parametrize("method", BEST_FITS)
def test_a_pole_may_lie_in_the_gap_and_the_bound_allows_for_it(method):
    """x r(x) is a fit to exp, so exp's own best error of type (3, 2) bounds this one."""

    def f(x):
        return np.exp(x) / x

    rival, x = minimax(np.exp, (-1.5, 1.5), deg=(3, 2)), ON_BANDS[::50]
    r = method(f, x, deg=3, domain=BANDS)
    assert r.status is Status.OPTIMAL
    assert r.pole_free
    assert np.abs(r.poles()).min() < 1e-3
    assert (
        r.lower_bound <= r.error <= largest_error(rival / ratapprox.pade([0, 1], deg=(1, 0)), f, x)
    )


def test_constraints_hold_on_a_union():
    constraints = [Interpolate(1, 1), Bounds(-1, 1)]
    r = minimax(np.sign, ON_BANDS[::50], deg=4, domain=BANDS, constraints=constraints)
    assert r(1.0) == pytest.approx(1)
    assert np.abs(r(ON_BANDS)).max() <= 1 + 1e-5
    assert r.error < 0.01


@pytest.mark.parametrize(
    ("f", "deg", "domain", "points"),
    [
        (lambda x: 1 / (x - 0.3), 1, BANDS, [0.1]),
        (lambda x: 1 / x, (0, 1), BANDS, [-1, 1]),
        (lambda x: x**3, 3, Union((-np.inf, -0.5), (0.5, np.inf)), []),
    ],
)
def test_no_fit_that_a_union_allows_is_overlooked(f, deg, domain, points):
    constraints = [Interpolate(x, f(x)) for x in points]
    assert minimax(f, ON_BANDS[::250], deg=deg, domain=domain, constraints=constraints).error < 1e-9


@pytest.mark.parametrize("n", [1, 3])
def test_a_complex_function_that_vanishes_at_infinity(n):
    assert minimax(lambda x: (x + 1j) ** -n, (-np.inf, np.inf), deg=(0, n)).error < 1e-12


def test_f_is_never_called_in_a_gap_or_beyond_the_period():
    def f(x):
        assert np.all((np.abs(x) >= 0.5) & (np.abs(x) <= 1.5))
        return np.cos(2 * np.pi * x)

    for domain in (BANDS, Periodic(0.5, 1.5)):
        assert aaa(f, domain).error < 1e-12
        assert minimax(f, domain, deg=4).converged


@pytest.mark.parametrize(("domain", "z", "degree"), [(DISCS, ON_DISCS, 25), (BANDS, ON_BANDS, 19)])
def test_aaa_finds_two_valued_functions_at_a_near_best_degree(domain, z, degree):
    r = aaa(sign, domain)
    assert max(r.degree) <= degree
    assert r.pole_free
    assert largest_error(r, sign, z) < 1.1e-13


@pytest.mark.parametrize("corner", [1, -1, 1j, np.exp(0.7j)])
def test_the_error_is_true_up_to_a_branch_point(corner):
    def f(z):
        return np.sqrt(1 - z / corner)

    r = aaa(f, Disc(), rtol=1e-6)
    assert largest_error(r, f, corner * FINE_CIRCLE) <= 1.01 * r.error <= 1.5e-6
    assert r.pole_free
    assert np.abs(r.poles()).min() > 1


def test_a_tolerance_below_the_spacing_at_a_branch_point_is_reported():
    with pytest.warns(ConvergenceWarning):
        r = aaa(lambda z: np.sqrt(1 - z), Disc())
    assert r.status is Status.BELOW_ROUNDING
    assert largest_error(r, lambda z: np.sqrt(1 - z), FINE_CIRCLE) <= 1.01 * r.error < 1e-7


def test_a_reentrant_corner_at_zero_keeps_all_digits():
    def f(z):
        return (z * np.exp(0.75j * np.pi)) ** (2 / 3)

    corners = np.array([0, 1j, -1 + 1j, -1 - 1j, 1 - 1j, 1])
    r, t = aaa(f, Polygon(corners), rtol=1e-6), np.append(np.geomspace(1e-30, 1, 999), 0)
    assert largest_error(r, f, np.outer(corners, t)) <= 1.01 * r.error < 2e-6
    assert r.pole_free


@pytest.mark.parametrize("method", [aaa, lambda *args: minimax(*args, deg=8)])
def test_a_circle_finds_the_poles_that_a_disc_keeps_out(method):
    poles = method(np.tan, Circle(0, 2)).poles()
    np.testing.assert_allclose(poles[np.abs(poles) < 2], [-np.pi / 2, np.pi / 2], atol=1e-8)
    with pytest.warns(ConvergenceWarning, match="Circle"):
        r = method(np.tan, Disc(0, 2))
    assert r.status is Status.POLES_INSIDE
    assert r.pole_free


@pytest.mark.parametrize("method", [aaa, least_squares, minimax])
@pytest.mark.filterwarnings("ignore::ratapprox.ConvergenceWarning")
def test_fits_to_samples_keep_poles_out_of_a_region(method):
    values = np.exp(CIRCLE) + 1e-3 / (CIRCLE - 0.5)
    assert np.abs(method(values, CIRCLE, deg=4, domain=Circle()).poles()).min() < 0.6
    r = method(values, CIRCLE, deg=4, domain=Disc())
    assert r.pole_free
    assert np.abs(r.poles()).min(initial=2) > 1
    assert r.error < 0.01


@pytest.mark.parametrize("method", [*BEST_FITS, aaa, least_squares])
def test_real_samples_take_a_region(method):
    r = method(np.exp, np.linspace(-1, 1, 50), deg=2, domain=Disc(0, 2))
    assert r.pole_free
    assert r.error < 1e-3
    assert r(0.5).dtype == float


@pytest.mark.parametrize("method", BEST_FITS)
def test_a_real_optimum_with_poles_in_the_region_is_passed_over(method):
    with pytest.warns(ConvergenceWarning, match="inside the domain"):
        r = method(lambda x: np.tanh(5 * x), np.linspace(-1, 1, 60), deg=4, domain=Disc())
    assert (r.domain, r.pole_free) == (Disc(), True)
    assert np.abs(r.poles()).min(initial=2) > 1
    assert r.error <= minimax(np.tanh, np.linspace(-5, 5, 60), deg=(4, 0)).error * 1.001


def test_a_periodic_fit_has_the_same_error_in_every_period():
    def f(x):
        return np.exp(np.sin(x))

    r, x = aaa(f, TURN), np.linspace(-50, 50, 10_001)
    assert r(x).dtype == float
    assert r.pole_free
    assert largest_error(r, f, x) < 4e-13
    np.testing.assert_allclose(r.derivative(x, 2), (np.cos(x) ** 2 - np.sin(x)) * f(x), atol=1e-9)


def test_the_best_periodic_fit_is_the_best_in_the_cosine():
    """An even f is a function of cos x, and exp on [-1, 1] has the best error 1.550669e-7."""
    r = minimax(lambda x: np.exp(np.cos(x)), Periodic(1, 1 + 2 * np.pi), deg=3)
    assert r.status is Status.OPTIMAL
    assert r.degree == (3, 3)
    assert len(r.alternation_points) == 14
    assert r.lower_bound == pytest.approx(1.550669e-7, rel=1e-4)
    assert r.integral() == pytest.approx(2 * np.pi * special.i0(1), abs=1e-6)


@pytest.mark.parametrize("method", [*BEST_FITS, aaa, least_squares])
def test_periodic_samples_may_lie_in_any_period(method):
    def f(x):
        return 1 / (2 + np.cos(np.pi * x / 12))

    r = method(f, np.arange(-24, 48.1, 0.5), deg=1, domain=Periodic(1, 25))
    assert largest_error(r, f, np.linspace(100, 130, 500)) < 1e-11
    assert r.pole_free
    height = 12 / np.pi * np.arccosh(2)
    np.testing.assert_allclose(np.sort(r.poles().imag), [-height, height], atol=1e-8)
    np.testing.assert_allclose(np.abs(r.residues()), 12 / np.pi / np.sqrt(3), atol=1e-8)


def test_a_function_that_repeats_within_the_period_has_the_optimum_of_one_repeat():
    """|sin 2x| is sqrt(t) for t = sin(2x)**2, and sqrt has the best error 8.5015e-3 at degree 2."""
    r = minimax(lambda x: np.abs(np.sin(2 * x)), TURN, deg=11)
    assert (r.status, r.degree) == (Status.OPTIMAL, (8, 8))
    assert r.lower_bound == pytest.approx(8.5015e-3, rel=1e-4)


def test_a_function_that_does_not_repeat_has_a_jump():
    with pytest.warns(ConvergenceWarning, match="jump"):
        assert minimax(lambda x: x, TURN, deg=3).lower_bound == pytest.approx(np.pi)


def test_the_status_says_when_aaa_gives_less_than_was_asked():
    x = np.linspace(-1, 1, 1001)
    assert aaa(np.abs, x, deg=1).status is Status.DEGREE_LOWERED
    with pytest.warns(ConvergenceWarning, match="Lawson"):
        r = aaa(lambda t: 1 / (t - 0.3001), x, deg=1, lawson=3, real_poles="forbid")
    assert r.status is Status.NO_GAIN
    r = aaa(sign, np.append(CIRCLE / 2 - 1, CIRCLE / 2 + 1), deg=12, lawson=30)
    assert r.degree == (12, 12)
    assert r.error < 1.2 * on_two_discs(12)


def test_domains_are_values():
    square = [0, 1, 1 + 1j, 1j]
    assert Polygon([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)]) == Polygon(square)
    assert Union((3, 4), Union((0, 2), (1, 2.5))) == Union((0, 2.5), (3, 4))
    assert Disc() != Circle()
    assert repr(BANDS) == "Union((-1.5, -0.5), (0.5, 1.5))"
    r = aaa(lambda z: 1 / (z - 0.5 - 0.5j), Union(Circle(0.5 + 0.5j, 0.1), Disc(3)))
    for vertices in (square, square[::-1]):
        assert r.validate(lambda z: 0 * z, Polygon(vertices)) == np.inf


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Disc(0, -1), "radius"),
        (lambda: Circle((0, 1), 1), "centre"),
        (lambda: Polygon([0, 1]), "3 to 500"),
        (lambda: Polygon([0, 1, 2]), "no area"),
        (lambda: Polygon([0, 1, 1j, 1 + 1j]), "cross"),
        (lambda: Periodic(1, 0), "a < b"),
        (lambda: Union(), "1 to 100"),
        (lambda: Union(TURN, (0, 1)), "Each part"),
        (lambda: Union((0, np.inf), Disc(-3)), "infinite"),
        (lambda: aaa(np.exp, 2 * CIRCLE, domain=Disc()), "leaves out"),
        (lambda: aaa(np.exp, np.linspace(-1, 1, 9), domain=BANDS), "leaves out"),
        (lambda: aaa(np.cos, np.arange(20), domain=Periodic(0, 6)), "Check the period"),
        (lambda: aaa([1, 2], Disc()), "domain="),
        (lambda: least_squares(np.exp, Disc()), "whole domain"),
        (lambda: minimax(np.cos, TURN, deg=(2, 1)), "harmonics"),
        (lambda: minimax(np.sign, BANDS, deg=3, parity="odd"), "parity"),
        (lambda: minimax(np.exp, CIRCLE, deg=3, denominator_bound=9), "complex"),
        (lambda: minimax(lambda z: z - 1, Disc(), deg=3, weight="relative"), "vanishes"),
        (lambda: minimax(np.sin, Disc(), deg=3, weight="relative"), "vanishes inside"),
        (lambda: ratapprox.bisection(np.exp, CIRCLE, deg=3), "minimax"),
        (lambda: aaa(lambda z: 1 / (z - 1), Circle()), "unbounded|NaN"),
        (lambda: aaa(np.cos, TURN).coefficients(), "periodic"),
    ],
)
def test_unusable_input_names_its_cause(call, message):
    with pytest.raises(InputError, match=message):
        call()
