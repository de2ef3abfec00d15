"""Exported kernels are compiled, and compared with mpmath in units of the last place."""

import ctypes
import re
from pathlib import Path

import mpmath as mp
import numpy as np
import pytest

from cases import compiled, in_c, python_function
from ratapprox import InputError, aaa, export, minimax

EXP, LOG1P, QUARTER = (-0.3466, 0.3466), (-0.2929, 0.4143), (0, np.pi / 4)


def ulps(values, f, x):
    with mp.workdps(40):
        exact = [*map(f, x.tolist())]
        errors = np.array([y - z for y, z in zip(exact, values.tolist(), strict=True)], float)
    exponents = np.frexp(np.array(exact, float))[1]
    return np.abs(np.ldexp(errors, np.finfo(x.dtype).nmant + 1 - exponents)).max()


def measured(f, domain, deg, dtype, folder, parity=None, **options):
    """Return the code, once its `ulps` and its `error` are seen to be true."""
    r = minimax(f, domain, deg=deg, weight="relative", parity=parity, digits=25)
    code = export(r, dtype=dtype, **options)
    x = np.random.default_rng(0).uniform(*domain, 5000).astype(dtype)
    values = in_c(code, x, folder, "-ffp-contract=off")
    assert 0.6 * code.ulps <= (found := ulps(values, f, x)) <= 1.02 * code.ulps
    assert found * np.finfo(dtype).eps / 2 <= code.error
    stated = float(re.search(r"(\S+) ulps", code.source)[1])
    assert code.ulps <= stated <= 1.01 * code.ulps
    return code


def products(code):
    return code.source.split("*/")[1].count("*")


@pytest.mark.parametrize(
    ("f", "domain", "deg", "dtype", "parity", "fpminimax"),
    [
        (mp.exp, EXP, 6, "float32", None, 0.99),
        (mp.log1p, LOG1P, 9, "float32", None, 1.98),
        (mp.atan, (0, 1), 17, "float32", "odd", 1.49),
        (mp.exp, EXP, 11, "float64", None, 0.98),
        (mp.log1p, LOG1P, 21, "float64", None, 1.56),
        (mp.sin, QUARTER, 13, "float64", "odd", 1.08),
    ],
)
def test_a_polynomial_is_as_accurate_as_sollyas(f, domain, deg, dtype, parity, fpminimax, tmp_path):
    code = measured(f, domain, (deg, 0), dtype, tmp_path, parity)
    assert code.ulps <= fpminimax
    assert products(code) <= (deg // 2 + 2 if parity else deg)


@pytest.mark.parametrize(
    ("f", "end", "deg", "eigen", "most"),
    [(mp.tanh, 8.67, (9, 8), 5.8, 10), (mp.erf, 4, (11, 10), 6.7, 12)],
)
def test_float32_kernels_beat_eigens(f, end, deg, eigen, most, tmp_path):
    code = measured(f, (0, end), deg, "float32", tmp_path, "odd")
    assert code.ulps < eigen
    assert products(code) <= most
    (wide := tmp_path / "wide").mkdir()
    assert measured(f, (0, end), deg, "float32", wide, "odd", compute="float64").ulps < 1


@pytest.mark.parametrize(
    ("f", "domain", "deg", "parity"),
    [
        (mp.exp, EXP, 5, None),
        (mp.tan, QUARTER, (7, 8), "odd"),
        (mp.log, (0.75, 1.5), 7, None),
        (mp.sqrt, (0.5, 2), 9, None),
        (mp.cos, QUARTER, (8, 6), "even"),
    ],
)
def test_a_rational_kernel_is_within_two_ulps(f, domain, deg, parity, tmp_path):
    assert measured(f, domain, deg, "float64", tmp_path, parity).ulps < 2


def test_coefficients_are_better_than_the_rounded_ideal_ones():
    r = minimax(mp.atan, (0, 1), deg=(17, 0), weight="relative", parity="odd", digits=20)
    source = export(r, "numpy", dtype="float32").source.replace("np.float32", "float")
    source = re.sub(r"\d\.\d+(e-\d+)?", lambda c: repr(float(np.float32(c[0]))), source)
    x, ideal = np.linspace(1e-3, 1, 999), r.coefficients()[0].astype(np.float32)
    tuned, plain = (
        np.abs(y / np.arctan(x) - 1).max()
        for y in (python_function(source)(x), np.polynomial.polynomial.polyval(x, ideal))
    )
    assert tuned < min(1.2 * r.error, plain / 1.2)


def test_a_zero_that_is_no_double_stays_relative(tmp_path):
    code = export(minimax(mp.sin, (3, 3.3), deg=6, weight="relative", digits=25))
    x = np.pi + np.spacing(np.pi) * np.arange(-5.0, 6)
    assert ulps(in_c(code, x, tmp_path), mp.sin, x) <= code.ulps + 0.5 < 3


def test_a_fit_in_double_precision_gives_a_good_kernel_too(tmp_path):
    code = export(minimax(np.exp, EXP, deg=(11, 0), weight="relative"))
    x = np.linspace(*EXP, 2000)
    assert ulps(in_c(code, x, tmp_path), mp.exp, x) < 3


def test_the_ulps_include_the_fits_own_error():
    code = export(minimax(np.exp, (0, 0.6), deg=(1, 0)), dtype="float32")
    slope = np.expm1(0.6) / 0.6
    assert code.ulps == pytest.approx((1 - slope + slope * np.log(slope)) / 2 * 2**23, rel=1e-3)


@pytest.mark.parametrize("f", [np.exp, lambda x: np.exp(1j * x), lambda x: [x, np.exp(x)]])
def test_arithmetic_in_double_rounds_once(f, tmp_path):
    x = np.linspace(0, 1, 50, dtype="float32")
    r = aaa(f, x.astype(float))
    code = export(r, "numpy", dtype="float32", compute="float64")
    values = python_function(code.source)(x)
    assert values.real.dtype == np.float32
    assert np.abs(values - r(x)).max() <= code.error < 1e-6
    assert compiled(export(r, dtype="float32", compute="float64").source, tmp_path).f


def test_values_over_many_decades_keep_their_digits():
    r = minimax(mp.exp, (-40, 40), deg=28, weight="relative", digits=25)
    x = np.linspace(-40, 40, 99)
    np.testing.assert_allclose(python_function(export(r, "numpy").source)(x), np.exp(x), 2e-14)


def test_a_relative_bound_holds_out_to_infinity(tmp_path):
    code = export(minimax(lambda x: 1 / np.hypot(1, x), (0, np.inf), deg=(4, 5), weight="relative"))
    x = np.array([0, 1, 1e10, 1e100, 1e300])
    assert np.abs(in_c(code, x, tmp_path) * np.hypot(1, x) - 1).max() <= code.error


@pytest.mark.parametrize(
    ("f", "domain"),
    [(np.exp, (400, 401)), (np.exp, (690, 700)), (lambda x: np.exp(1e120 * x), (0, 1e-120))],
)
def test_any_scale_can_be_exported(f, domain):
    code, x = export(minimax(f, domain, deg=6, weight="relative"), "numpy"), np.linspace(*domain)
    np.testing.assert_allclose(python_function(code.source)(x), f(x), 1.01 * code.error + 1e-15)


def test_narrower_arithmetic_is_refused():
    with pytest.raises(InputError, match="narrower"):
        export(aaa(np.exp, (0, 1)), compute="float32")


def test_the_manuals_exp_is_within_its_stated_ulps(tmp_path):
    page = (Path(__file__).parents[1] / "docs" / "kernels.md").read_text()
    r = minimax(mp.exp, EXP, deg=(11, 0), weight="relative", digits=30)
    (tmp_path / "exp_kernel.h").write_text(export(r, "h", name="exp_kernel").source)
    source = re.search(r"```c\n(#include <math.h>.*?)```", page, re.DOTALL)[1]
    exp = compiled(source, tmp_path, "-ffp-contract=off").my_exp
    exp.restype, exp.argtypes = ctypes.c_double, [ctypes.c_double]
    x = np.random.default_rng(0).uniform(-708, 709.7, 20_000)
    assert ulps(np.array([*map(exp, x)]), mp.exp, x) < 1.2
    ends = [exp(t) for t in (0, 709.8, np.inf, -745.1, -745.2, -np.inf, np.nan)]
    np.testing.assert_array_equal(ends, [1, np.inf, np.inf, 5e-324, 0, 0, np.nan])
