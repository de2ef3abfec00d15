"""Best fits beyond double precision."""

import math
import pickle
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import flint
import mpmath as mp
import numpy as np
import pytest
import torch

import ratapprox
from ratapprox import ConvergenceWarning, InputError, Status, minimax


@pytest.fixture(autouse=True)
def _fifty_digits():
    with mp.workdps(50):
        yield


def inverse_root(x):
    return 1 / mp.sqrt(x)


def zolotarev(n, a, b):
    """The least relative error for 1 / sqrt(x) on [a, b] at type (n, n)."""
    nome = mp.exp(-mp.pi * mp.ellipk(mp.mpf(a) / b) / mp.ellipk(1 - mp.mpf(a) / b))
    modulus = mp.sqrt(1 - mp.kfrom(q=nome ** (2 * n + 1)) ** 2)
    return float((1 - modulus) / (1 + modulus))


@cache
def heat():
    return minimax(mp.exp, (-np.inf, 0), deg=16, digits=40)


@cache
def sine():
    return minimax(mp.sin, (-4, 4), deg=(11, 10), weight="relative", digits=30)


def assert_best(r, best, rel=1e-6):
    assert r.status is Status.OPTIMAL
    assert r.pole_free
    assert (r.lower_bound, r.error) == pytest.approx((best, best), rel=rel, abs=0)


@pytest.mark.parametrize(("n", "a", "b"), [(30, 1e-4, 50), (45, 1e-4, 50), (12, 1, 3), (4, 1, 9)])
def test_the_inverse_root_reaches_zolotarevs_optimum(n, a, b):
    r = minimax(inverse_root, (a, b), deg=n, weight="relative", digits=40)
    assert_best(r, zolotarev(n, a, b))
    assert len(r.alternation_points) == 2 * n + 2


def test_an_odd_fit_of_sign_is_the_same_optimum():
    r = minimax(lambda x: 1, (0.1, 1), deg=(31, 30), parity="odd", digits=30)
    assert_best(r, zolotarev(15, mp.mpf(0.1) ** 2, 1))
    assert r(mp.mpf(-0.5)) == -r(mp.mpf(0.5))


def test_exp_on_the_half_line_has_the_published_error():
    """Carpenter, Ruttan and Varga, "Extended numerical computations on the 1/9 conjecture"."""
    assert_best(heat(), 2.1248537e-16)
    assert heat()(-np.inf) == pytest.approx(2.1248537e-16, rel=1e-6, abs=0)


def test_a_polynomial_reaches_chebyshevs_optimum():
    """The best error for 1 / (a - x) at degree n is (a - sqrt(a**2 - 1))**n / (a**2 - 1)."""
    r = minimax(lambda x: 1 / (3 - x), (-1, 1), deg=(30, 0), digits=30)
    assert_best(r, float((3 - mp.sqrt(8)) ** 30 / 8))


@pytest.mark.parametrize(
    ("f", "domain", "deg", "weight"),
    [
        (mp.exp, (-1, 1), (2, 14), None),
        (mp.exp, (0, 1), 6, lambda x: 1 + x),
        (mp.log, (1000, 1010), (8, 0), None),
        (mp.sin, (2, 4), 8, "relative"),
        (lambda x: 1 - mp.cos(x), (-1, 1), 8, "relative"),
        (lambda x: mp.digamma(1 + x) + mp.euler, (0, 1), 6, "relative"),
        (lambda x: x**2.5, (0, 1), 16, None),
        (lambda x: mp.exp(-x * x), (-np.inf, np.inf), 32, None),
        (lambda x: mp.cos(x) + x / 10**17, (-1, 1), 10, None),
    ],
)
def test_the_error_is_true_and_level(f, domain, deg, weight):
    r = minimax(f, domain, deg=deg, weight=weight, digits=35)

    def misses(points):
        weigh = (lambda x: 1 / f(x)) if weight == "relative" else weight or (lambda x: 1)
        return np.array([float(abs((f(x) - r(x)) * weigh(x))) for x in map(mp.mpf, points)])

    assert r.status is Status.OPTIMAL
    assert misses(np.linspace(*np.clip(domain, -30, 2000), 400)[1:]).max() <= r.error * (1 + 1e-6)
    assert misses(r.alternation_points).min() >= r.error * (1 - 1e-4)
    assert r.error < 1e-13


def test_partial_fractions_keep_the_error():
    r = heat().partial_fractions()
    terms, (constant,) = [*zip(r.residues(), r.poles(), strict=True)], r.polynomial_part()
    for x in map(mp.mpf, r.alternation_points):
        total = constant + mp.fsum(residue / (x - pole) for residue, pole in terms)
        assert abs(total - mp.exp(x)) == pytest.approx(2.1248537e-16, rel=1e-6, abs=0)


def test_a_double_pole_has_no_partial_fractions():
    r = minimax(lambda x: 1 / (x + 2) ** 2, (0, 1), deg=2, digits=20)
    with pytest.warns(UserWarning, match="multiple pole"):
        r.residues()


def test_every_conversion_keeps_the_digits():
    r, x = sine(), mp.mpf(1) / 3
    (p, q), (a, b), (z, f, w) = r.coefficients(), r.coefficients("chebyshev"), r.barycentric()

    def chebyshev(series):
        return mp.fsum(c * mp.chebyt(k, x / 4) for k, c in enumerate(series))

    values = [
        mp.polyval([*p[::-1]], x) / mp.polyval([*q[::-1]], x),
        chebyshev(a) / chebyshev(b),
        sum(w * f / (x - z)) / sum(w / (x - z)),
        p[-1] * mp.fprod(x - r.zeros()) / r.denominator(x),
        r.polynomial_part()[1] * x + sum(r.residues() / (x - r.poles())),
    ]
    assert max(abs(value - r(x)) for value in values) < 1e-35
    assert abs(r.derivative(x, 2) - mp.diff(r, x, 2)) < 1e-35
    assert min(abs(r.zeros() - mp.pi)) < 1e-35


@pytest.mark.parametrize("count", [5, 1000])
def test_floats_give_the_nearest_floats(count):
    x = np.append(np.linspace(-4, 4, count), [np.pi, 1e-300, 1e200])
    exact = np.array([float(sine()(mp.mpf(t))) for t in x])
    assert sine()(x).dtype == float
    assert (np.abs(sine()(x) - exact) <= np.spacing(np.abs(exact))).all()
    assert sine()(np.pi) == pytest.approx(math.sin(math.pi), rel=1e-14, abs=0)


def test_a_fit_comes_back_with_all_its_digits(tmp_path):
    r, x = sine(), mp.mpf(1) / 7
    ratapprox.save(r, tmp_path / "fit.json")
    for back in (ratapprox.load(tmp_path / "fit.json"), pickle.loads(pickle.dumps(r))):
        assert (back(x), back.digits, str(back)) == (r(x), 30, str(r))
        assert (back.poles() == r.poles()).all()


def test_validate_uses_the_digits_of_f():
    r = heat()
    assert r.validate(mp.exp) == pytest.approx(2.1248537e-16, rel=1e-6, abs=0)
    assert r.validate(mp.exp, r.alternation_points) == pytest.approx(r.error, rel=1e-6, abs=0)
    assert r.validate(np.exp) < 1e-15
    assert r.validate(lambda x: mp.exp(x) + 1j) == pytest.approx(1)


def test_the_rest_works_in_double_precision():
    r = heat()
    assert r.integral(-1, 0) == pytest.approx(1 - math.exp(-1), abs=1e-14)
    assert ratapprox.nn.to_module(sine())(torch.ones(1, 1)).item() == pytest.approx(math.sin(1))
    assert r.inverse(0.5) == pytest.approx(-math.log(2), abs=1e-14)
    assert (r + r)(-1.0) == pytest.approx(2 / math.e, abs=1e-14)
    assert ratapprox.apply(r, [[-1.0]], [1.0]) == pytest.approx(1 / math.e, abs=1e-12)
    assert ratapprox.plot.summary(r).axes[1].get_ylim()[1] < 1e-15


def test_a_tolerance_finds_the_lowest_degree():
    r = minimax(inverse_root, (1, 100), atol=1e-20, weight="relative", digits=30)
    assert zolotarev(r.degree[0], 1, 100) <= 1e-20 < zolotarev(r.degree[0] - 1, 1, 100)


@pytest.mark.parametrize(("f", "digits"), [(np.exp, None), (mp.exp, 20)])
def test_a_tolerance_beyond_the_precision_points_to_digits(f, digits):
    with pytest.warns(ConvergenceWarning, match="digits"):
        r = minimax(f, (0, 1), atol=1e-60, digits=digits)
    assert r.status is Status.BELOW_ROUNDING


def test_a_degree_beyond_the_digits_ends_at_rounding_level():
    r = minimax(lambda x: x**0.25, (1e-5, 100), deg=60, weight="relative", digits=16)
    assert r.status is Status.ROUNDING_LEVEL
    assert r.error < 1e-16


def test_arrays_of_mpmaths_numbers_have_their_parts():
    poles = minimax(lambda x: 1 / (x * x + 4), (0, 1), deg=2, digits=20).poles()
    assert sorted(poles.imag.astype(float)) == pytest.approx([-2, 2])
    assert poles.real.astype(float) == pytest.approx([0, 0])


def test_a_rational_function_comes_back_as_itself():
    r = minimax(lambda x: (x + 1) / (x**3 + 2), (0, 1), deg=6, digits=30)
    assert (r.degree, r.status) == ((1, 3), Status.ROUNDING_LEVEL)
    assert abs(r.poles()[0] + mp.cbrt(2)) < 1e-30


def test_a_cusp_between_two_doubles_counts():
    third = mp.mpf(1) / 3
    with pytest.warns(ConvergenceWarning):
        r = minimax(lambda x: abs(x - third) ** 0.25, (0, 1), deg=4, digits=20)
    assert abs(r(third)) <= r.error * (1 + 1e-4)


def test_the_precision_of_both_libraries_is_restored():
    def fit(digits):
        return minimax(mp.exp, (0, 1), deg=6, digits=digits).error

    before = flint.ctx.prec, mp.mp.prec
    with ThreadPoolExecutor(2) as pool:
        assert np.ptp([*pool.map(fit, (25, 60))]) < 1e-25
    assert (flint.ctx.prec, mp.mp.prec) == before


@pytest.mark.parametrize(
    ("f", "where", "options", "message"),
    [
        (math.exp, (0, 1), {}, "returns only floats"),
        (lambda x: x * math.cos(x), (0, np.inf), {}, "returns only floats"),
        (np.exp, (0, 1), {}, "mpmath"),
        (lambda x: [x, x], (0, 1), {}, "one"),
        (mp.sqrt, (-1, 1), {}, "real f"),
        (mp.log, (0, 1), {}, "unbounded at x = 0"),
        (lambda x: mp.sin(x) ** 2 + 1e-16, (-1, 2), {"weight": "relative"}, "nearly zero"),
        (lambda x: 1e-300 * mp.exp(x), (0, 1), {}, "underflow"),
        (mp.exp, np.linspace(0, 1, 9), {}, "no samples"),
        (mp.exp, ratapprox.Disc(), {}, "real interval"),
        (mp.exp, (0, 1), {"digits": 1000}, "limit of 250"),
        (mp.exp, (0, 1), {"digits": 8}, "at least 16"),
    ],
)
def test_bad_input_names_its_cause(f, where, options, message):
    with pytest.raises(InputError, match=message):
        minimax(f, where, deg=3, **{"digits": 30} | options)
