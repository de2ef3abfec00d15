"""Arithmetic, integrals, gradients, roots and inverses of fits."""

import operator

import numpy as np
import pytest

from ratapprox import (
    Circle,
    Disc,
    InputError,
    Periodic,
    Polygon,
    Union,
    aaa,
    least_squares,
    minimax,
    pade,
)

X, AXIS = np.linspace(0, 1, 301), np.linspace(0, 1, 12)
EXP, ROOT = aaa(np.exp, (0, 1)), aaa(np.sqrt, (0, 1), rtol=1e-9)
TAN = aaa(np.tan, np.linspace(-2, 2, 400))
WAVE = aaa(lambda x: 2 + np.sin(x), Periodic(0, 2 * np.pi))
SERIES = pade([1, 1, 1 / 2, 1 / 6, 1 / 24], deg=2)
SURFACE = minimax(lambda x, t: np.exp(x * t), (AXIS, AXIS), deg=2)
PAIRS = {
    "clustered poles": (ROOT, EXP),
    "a number on the right": (EXP, 2),
    "a NumPy number on the left": (np.float64(3), EXP),
    "a complex number": (1j, EXP),
    "a parity, on a wider interval": (minimax(np.abs, (-1, 1), deg=12), EXP),
    "a half-line": (minimax(lambda x: np.exp(-x), (0, np.inf), deg=6), EXP),
    "several functions": (aaa(lambda x: np.array([np.sin(x), np.cos(x)]), (0, 1)), EXP),
    "periods": (aaa(lambda x: np.exp(np.cos(x)), Periodic(-np.pi, np.pi)), WAVE),
    "series": (SERIES, pade([2, 1, 1], deg=1, about=0) + 9 * SERIES * SERIES),
    "a series and a fit": (SERIES, EXP),
    "surfaces": (SURFACE, minimax(lambda x, t: 2 + np.cos(x + t), (AXIS, 2 * AXIS), deg=2)),
}


@pytest.mark.parametrize("name", PAIRS)
@pytest.mark.parametrize("op", [operator.add, operator.sub, operator.mul, operator.truediv])
def test_arithmetic_is_that_of_the_values(name, op):
    r = op(*PAIRS[name])
    x = [X * 0.9] * r.variables
    left, right = (np.transpose(each(*x) if callable(each) else each) for each in PAIRS[name])
    np.testing.assert_allclose(r(*x).T, op(left, right), rtol=1e-11, atol=1e-11)


def test_common_factors_cancel():
    assert (EXP + EXP).degree == EXP.degree
    assert (0 * TAN).degree == (0, 0)
    assert (EXP - EXP).degree == (EXP / EXP).degree == (SERIES / SERIES).degree == (0, 0)


def test_a_result_claims_only_what_is_known():
    rough = minimax(np.exp, (0, 1), deg=1)
    assert (1 - 3 * rough).error == pytest.approx(3 * rough.error)
    assert (rough * rough).error is (1 / rough).error is (rough + 1).lower_bound is None
    assert (1 / EXP).pole_free
    assert not (1 / (EXP - 2)).pole_free
    assert (TAN * EXP).domain == ((0, 1),)
    assert (TAN * EXP).pole_free


@pytest.mark.parametrize(
    ("integral", "expected"),
    [
        (lambda: ROOT.integral(), 2 / 3),
        (lambda: EXP.integral(1, 0.5), np.exp(0.5) - np.e),
        (lambda: TAN.integral(0, 1.57), -np.log(np.cos(1.57))),
        (lambda: WAVE.integral(-1, 100), 202 + np.cos(1) - np.cos(100)),
        (lambda: aaa(np.abs, Union((-2, -1), (1, 3))).integral(), 5.5),
        (lambda: aaa(np.exp, (0, 2j)).integral(), np.exp(2j) - 1),
        (lambda: aaa(lambda z: np.exp(z) / z**2, Circle(0.3)).integral(), 2j * np.pi),
        (lambda: aaa(np.exp, Polygon([0, 1j, 1])).integral(), 0),
        (lambda: aaa(lambda x: 1 / (1 + x * x), (-np.inf, np.inf)).integral(), np.pi),
        (lambda: pade([1, -2, 3], deg=(0, 2)).integral(0, np.inf), 1),
    ],
)
def test_integrals(integral, expected):
    assert integral() == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize(
    ("r", "c", "expected"),
    [
        (EXP, 1, [0]),
        (EXP, 5, []),
        (ROOT, 1e-2, [1e-4]),
        (TAN, 1e5, np.arctan(1e5) - [np.pi, 0]),
        (
            aaa(lambda x: 1e-12 / (x - 0.5 - 1e-6j) / (x - 0.5 + 1e-6j), (0, 1)),
            0.5,
            [0.499999, 0.500001],
        ),
        (WAVE, 2, [0, np.pi]),
        (WAVE, 3, [np.pi / 2]),
        (aaa(np.sin, (0, 50)), 0, np.pi * np.arange(16)),
        (aaa(np.abs, Union((-2, -1), (0.5, 3))), 0.75, [0.75]),
        (aaa(lambda z: np.sin(4 * z), Disc()), 0, [-np.pi / 4, 0, np.pi / 4]),
    ],
)
def test_solve_lists_each_point_once(r, c, expected):
    np.testing.assert_allclose(r.solve(c), expected, atol=1e-7)


@pytest.mark.parametrize("variables", [1, 2, 3, 5])
def test_the_gradient_of_several_functions_on_a_shifted_box(variables, rng):
    slopes, points = np.arange(1.0, variables + 1), rng.uniform(2, 5, (200, variables))
    r = least_squares(np.outer(1 / (points @ slopes), [1, 2]), points, deg=(0, 1))
    x = rng.uniform(3, 4, (4, 3, variables))
    expected = -np.multiply.outer((x @ slopes) ** -2, np.outer([1, 2], slopes))
    np.testing.assert_allclose(r.gradient(*np.moveaxis(x, -1, 0)), expected, rtol=1e-8)


def test_solve_gives_no_root_of_a_pole_zero_pair():
    x = np.linspace(-1, 1, 60)
    noisy = np.tanh(2 * x) + 1e-9 * np.random.default_rng(1).normal(size=60)
    r = aaa(noisy, x, deg=20, real_poles="allow")
    assert np.count_nonzero((r.poles().imag == 0) & (np.abs(r.poles()) < 1)) > 1
    np.testing.assert_allclose(r.solve(0.5), [np.arctanh(0.5) / 2], atol=1e-7)


def test_the_inverse_of_a_monotone_fit():
    np.testing.assert_allclose(ROOT.inverse(X), X**2, atol=1e-8)
    np.testing.assert_allclose((-EXP).inverse([[-2, np.nan]]), [[np.log(2), np.nan]])
    assert aaa(np.tanh, (-30, 30)).inverse(0.5) == pytest.approx(np.arctanh(0.5))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (TAN.integral, "pole at -1.57"),
        (lambda: aaa(lambda x: np.cos(x) / (x - 0.301) ** 2, X).integral(), "pole at 0.301"),
        (lambda: minimax(np.exp, (-np.inf, 0), deg=4).integral(), "diverges"),
        (lambda: aaa(lambda z: (z - 0.3) ** -2, Circle()).integral(-1, 1), "pole at 0.3"),
        (lambda: EXP * 1e308 * 1e308, "overflows"),
        (SERIES.integral, "both a and b"),
        (SURFACE.integral, "one variable"),
        (lambda: (0 * EXP).solve(0), "everywhere"),
        (lambda: EXP.inverse(3), "does not take the value 3"),
        (lambda: aaa(np.sinh, Union((-2, -1), (1, 2))).inverse(0), "does not take"),
        (lambda: WAVE.inverse(2), "not monotone"),
        (lambda: TAN.inverse(0), "pole"),
        (lambda: EXP + WAVE, "same domain or period"),
        (lambda: EXP + aaa(np.exp, (2, 3)), "overlap"),
        (lambda: EXP * np.nan, "finite"),
    ],
)
def test_what_has_no_answer_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
