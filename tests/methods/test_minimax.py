import math

import numpy as np
import pytest
from scipy import special

from cases import BOUNDED, alternations, graded, unconverged_allowed
from ratapprox import ConvergenceWarning, InputError, Status, minimax

UNIT, LEFT = (-1, 1), (-np.inf, 0)
ABS = {
    0: 0.5,
    2: 4.368901e-2,
    4: 8.501485e-3,
    10: 2.689571e-4,
    20: 4.875958e-6,
    40: 1.561329e-8,
    80: 4.392e-12,
}
EXP = {1: 6.683104e-2, 4: 8.652241e-5, 8: 1.172265e-8}
ROOT = {5: 2.734779e-3, (7, 6): 1.07584e-3, 10: 1.610002e-4, 20: 2.776497e-6}
KNOWN = [
    *((np.abs, UNIT, deg, error) for deg, error in ABS.items()),
    *((np.exp, LEFT, deg, error) for deg, error in EXP.items()),
    *((lambda x: x**0.25, (0, 1), deg, error) for deg, error in ROOT.items()),
    (np.exp, UNIT, 2, 8.689991e-5),
    (np.exp, UNIT, 3, 1.550669e-7),
    (np.cosh, UNIT, 2, 6.53825e-5),
    (lambda x: np.sin(np.exp(x)), UNIT, (10, 0), 1.786234e-6),
    (lambda x: np.sqrt(np.abs(x - 0.1)), UNIT, (5, 0), 0.169275),
    (lambda x: x**3, UNIT, (0, 2), 1),
    (lambda x: np.cos(40 * np.arccos(x)), UNIT, (20, 0), 1),
    (lambda x: 0 * x, UNIT, 3, 0),
]


@pytest.mark.parametrize(("f", "domain", "deg", "best"), KNOWN)
def test_known_best_errors(f, domain, deg, best):
    r, x = minimax(f, domain, deg=deg), graded(*domain, (0, 0.1))
    assert (r.error, r.lower_bound, np.abs(f(x) - r(x)).max()) == pytest.approx(
        [best] * 3, rel=1e-3, abs=0
    )
    assert r.pole_free


def test_at_the_edge_of_double_precision():
    x = graded(*LEFT)
    assert np.abs(np.exp(x) - minimax(np.exp, LEFT, deg=14)(x)).max() == pytest.approx(
        1.832174e-14, rel=0.05, abs=0
    )


@pytest.mark.parametrize("name", BOUNDED)
def test_the_error_is_true_and_certified(name):
    f, x = BOUNDED[name], graded(*UNIT, (0, 0.25))
    for deg in [1, (2, 4), (8, 0), 8, (9, 6), 15]:
        r = minimax(f, UNIT, deg=deg)
        assert r.status is Status.OPTIMAL
        assert np.abs(f(x) - r(x)).max() <= 1.0001 * r.error <= 1.0002 * r.lower_bound


def test_the_alternation_points_are_where_the_error_alternates():
    r = minimax(math.exp, (0, 2), deg=(3, 2))
    x = r.alternation_points
    assert alternations(np.exp(x) - r(x), 0.9999 * r.error) == len(x) == 7


@pytest.mark.parametrize(
    ("f", "domain", "deg", "best"),
    [
        (np.tanh, (-6, 6), (5, 4), 1.365e-4),
        (special.erf, (-4, 4), (5, 4), 4.047e-3),
        (np.log1p, (-0.5, 1), (3, 2), 1.58e-5),
    ],
)
def test_relative_error_through_a_zero(f, domain, deg, best):
    r, x = minimax(f, domain, deg=deg, weight="relative"), graded(*domain)
    x = x[x != 0]
    assert (r.error, np.abs(r(x) / f(x) - 1).max()) == pytest.approx((best, best), rel=0.01)
    assert r(0) == 0


@pytest.mark.parametrize(
    ("f", "domain", "deg"),
    [
        (np.log, (1, 2), 3),
        (np.cos, (0, 3), 4),
        (lambda x: np.sin(x) ** 2, (-1, 2), 6),
        (special.erfcx, (0, np.inf), (3, 4)),
    ],
)
def test_relative_error_at_ends_double_zeros_and_infinity(f, domain, deg):
    r, x = minimax(f, domain, deg=deg, weight="relative"), graded(*domain)
    x = x[np.abs(f(x)) > 1e-6]
    assert np.abs(r(x) / f(x) - 1).max() == pytest.approx(r.lower_bound, rel=1e-3)


def test_a_weight_and_a_parity_on_half_the_interval():
    r = minimax(np.sin, (0, np.pi / 4), deg=(7, 0), parity="odd", weight=lambda x: 1 + x)
    x = np.linspace(0, np.pi / 4, 2001)
    assert alternations((1 + x) * (np.sin(x) - r(x)), 0.999 * r.error) == 5
    np.testing.assert_allclose(r(-x), -r(x), atol=1e-14)


def test_the_whole_line():
    # exp(-x^2) at (8, 8) is exp on the half-line at (4, 4).
    assert minimax(lambda x: np.exp(-(x**2)), (-np.inf, np.inf), deg=8).error == pytest.approx(
        EXP[4], rel=1e-4
    )
    assert minimax(
        lambda x: np.exp(-((x - 1) ** 2)), (-np.inf, np.inf), deg=9
    ).error == pytest.approx(EXP[4], rel=1e-4)


def test_atol_gives_the_lowest_degree():
    assert minimax(np.exp, UNIT, atol=8.7e-5).degree == (2, 2)
    assert minimax(np.exp, UNIT, atol=8.6e-5).degree == (3, 3)
    assert minimax(np.abs, UNIT, atol=4.9e-6).degree == (20, 20)
    assert minimax(lambda x: np.sin(np.exp(x)), UNIT, deg=(30, 0), atol=1.8e-6).degree == (10, 0)
    with pytest.warns(ConvergenceWarning, match="double precision"):
        assert minimax(np.exp, UNIT, atol=1e-20).error < 1e-13


@pytest.mark.parametrize(
    ("f", "domain"),
    [(np.sign, UNIT), (lambda x: np.exp(x) + 2 * (x > 0.3), UNIT), (np.tanh, (-np.inf, np.inf))],
)
def test_a_jump_is_named(f, domain):
    with pytest.warns(ConvergenceWarning, match="jump"):
        r = minimax(f, domain, deg=6)
    assert (r.error, r.lower_bound) == pytest.approx((1, 1), rel=1e-3)


def test_endless_oscillation_is_named():
    with pytest.warns(ConvergenceWarning, match="too fast"):
        minimax(lambda x: np.sin(1 / x), (1e-7, 1), deg=4)


@pytest.mark.parametrize(
    ("f", "domain", "options", "message"),
    [
        (np.tan, (0, 2), {}, r"unbounded at x = 1\.57079"),
        (np.log, (0, 1), {}, "unbounded at x = 0"),
        (lambda x: np.log(np.abs(x * x - 0.5)), (0, 1), {}, r"unbounded at x = 0\.7071"),
        (np.sqrt, UNIT, {}, "NaN from x = -1"),
        (np.emath.sqrt, UNIT, {"parity": "odd"}, "parity needs a real f"),
        (np.sin, (0, np.inf), {}, "no limit"),
        (np.exp, (1, 0), {}, "a < b"),
        (np.exp, UNIT, {"parity": "even"}, "not even"),
        (np.sqrt, (0, 1), {"weight": "relative"}, "vanishes at x = 0"),
        (np.exp, UNIT, {"deg": None}, "deg or atol"),
        ([1, 2], None, {}, "callable"),
    ],
)
def test_unusable_input_says_where(f, domain, options, message):
    with pytest.raises(InputError, match=message):
        minimax(f, domain, **{"deg": 3} | options)


@pytest.mark.parametrize("deg", [2, 4, (1, 2), (3, 6), 9])
@pytest.mark.parametrize("f", [lambda x: x * np.exp(-x * x), lambda x: x / (1 + x**6)])
def test_an_odd_function_on_the_whole_line_is_as_on_a_long_interval(f, deg):
    whole, long = (minimax(f, (-end, end), deg=deg) for end in (np.inf, 1e6))
    assert whole.error == pytest.approx(long.error, rel=1e-3, abs=1e-13)


@pytest.mark.parametrize("end", [1e10, 1e15, np.inf])
@pytest.mark.parametrize("deg", [(0, 1), 1])
def test_a_decaying_rational_function_has_no_relative_error(end, deg):
    assert minimax(lambda x: 1 / (1 + x), (0, end), deg=deg, weight="relative").error < 1e-12


def test_digits_lost_over_thirty_decades_give_no_false_bound():
    with unconverged_allowed():
        r = minimax(lambda x: 1 / (1 + x**2), (0, np.inf), deg=2, weight="relative")
    assert r.lower_bound < 1e-13
    assert r.error < 1e-6


def test_a_relative_fit_falls_off_as_f_does():
    r = minimax(special.erfcx, (0, np.inf), deg=4, weight="relative")
    assert r(1e60) / special.erfcx(1e60) == pytest.approx(1, abs=1.01 * r.error)


def test_a_bound_is_never_claimed_without_proof():
    # s(x / 2)**2 has type (20, 20), and a relative error of 3.7e-4.
    with unconverged_allowed():
        assert minimax(np.exp, (-80, 0), deg=20, weight="relative").lower_bound < 3.7e-4


def test_zero_is_the_best_constant_for_an_odd_function():
    assert minimax(np.sin, (-3, 3), deg=0).lower_bound == pytest.approx(1, rel=1e-4)


@pytest.mark.parametrize(("shift", "deg"), [(1, 7), (1, 10), (3, 10)])
def test_rounding_on_the_plateau_at_infinity_hides_no_peak(shift, deg):
    r, x = minimax(lambda x: np.arctan(x - shift), (0, np.inf), deg=deg), np.logspace(-3, 3, 50_000)
    assert np.abs(r(x) - np.arctan(x - shift)).max() <= r.error * (1 + 1e-5)


@pytest.mark.parametrize("deg", [(2, 3), (2, 7), (0, 3)])
@pytest.mark.parametrize("weight", [None, np.ones_like])
def test_a_higher_denominator_does_not_lose_the_limit_at_infinity(deg, weight):
    r = minimax(np.tanh, (0, np.inf), deg=deg, weight=weight)
    assert r.pole_free
    assert np.abs(r([1e19, 1e300, np.inf]) - 1).max() <= r.error * (1 + 1e-9)


@pytest.mark.parametrize(("f", "deg"), [(special.i0e, 8), (special.i0e, 9), (special.i1e, 12)])
def test_a_bound_on_a_half_line_holds_against_a_change_of_variable(f, deg):
    with unconverged_allowed():
        r = minimax(f, (0, np.inf), deg=deg)
    mapped = minimax(lambda t: f(1 / np.maximum(t, 1e-300) - 1), (0, 1), deg=deg)
    assert r.lower_bound <= mapped.error <= r.error * (1 + 1e-4) <= 1.05 * mapped.error


@pytest.mark.parametrize("centre", [500, 2345.6])
def test_a_narrow_feature_far_out_is_found(centre):
    r = minimax(lambda x: np.exp(-((x - centre) ** 2)), (-np.inf, np.inf), deg=2)
    assert r.error == pytest.approx(6.683104e-2, rel=1e-4)  # exp(-t) on a half-line, at (1, 1)


@pytest.mark.parametrize(
    ("f", "domain", "zero"),
    [
        (np.log, (0.5, 100), 1),
        (special.gammaln, (1.5, 1e6), 2),
        (lambda x: special.gammainc(3, x), (0, 10), 0),
        (lambda x: special.jv(2, x), (-3, 3), 0),
        (lambda x: np.log(x) ** 2, (0.5, 3), 1),
        (special.dawsn, (0, np.inf), 0),
    ],
)
def test_the_relative_error_holds_right_up_to_a_zero(f, domain, zero):
    r = minimax(f, domain, deg=6, weight="relative")
    x = zero + np.logspace(-6 if f is special.gammaln else -14, 0.3, 3000)
    assert np.abs(r(x) / f(x) - 1).max() <= 1.001 * r.error <= 1.002 * r.lower_bound


def test_a_fit_with_a_double_zero_has_every_member():
    r = minimax(lambda x: x * x / (x + 2), (-1, 1), deg=(2, 1), weight="relative")
    p, q = r.coefficients()
    np.testing.assert_allclose([*p / q[1], *q / q[1]], [0, 0, 1, 2, 1], atol=1e-12)
    np.testing.assert_allclose([*r.zeros(), *r.poles(), *r.residues()], [0, 0, -2, 4], atol=1e-12)
    np.testing.assert_allclose(r.derivative([0.0, 2.0], 2), [1, 1 / 8])
    assert (r(-np.inf), r.derivative(np.inf)) == (-np.inf, pytest.approx(1))


def test_several_kinks_are_certified():
    r, x = minimax(lambda x: np.abs(np.sin(x)), (0, 8), deg=14), graded(0, 8, (np.pi, 2 * np.pi))
    assert np.abs(r(x) - np.abs(np.sin(x))).max() <= r.error * (1 + 1e-6) <= 1.0002 * r.lower_bound
