"""Fits that numba has compiled."""

import mpmath as mp
import numba
import numpy as np
import pytest

import ratapprox
from cases import cusp, fits_of_every_kind
from ratapprox import InputError, jit

FITS = fits_of_every_kind()


@pytest.mark.parametrize("name", ["complex", "matrix", "two variables", "infinite", "periodic"])
def test_it_takes_numbers_and_arrays_as_the_fit_does(name):
    r, sign = FITS[name], -1 if name == "infinite" else 1
    fast, x = jit(r), sign * np.geomspace(0.1, 1e9 if sign < 0 else 0.9, 6).reshape(2, 3)
    for arguments in ([x, x[0]][: r.variables], [sign * 0.5] * r.variables):
        assert np.shape(fast(*arguments)) == np.shape(r(*arguments))
        np.testing.assert_allclose(fast(*arguments), r(*arguments), atol=1e-13)


@pytest.mark.parametrize("f", [cusp, lambda x: np.sin(20 * x)])
def test_it_is_right_at_support_points(f):
    r = ratapprox.aaa(f, np.linspace(-1, 1, 1000), deg=20)
    z = r.barycentric()[0]
    np.testing.assert_allclose(
        jit(r)(np.append(z, np.nextafter(z, 0))), np.tile(f(z), 2), atol=1e-13
    )


def test_numba_code_can_call_it():
    fast = jit(ratapprox.minimax(mp.sin, (-4, 4), deg=(13, 12), weight="relative", digits=25))

    @numba.njit
    def total(x):
        return fast(x[0]) + fast(x).sum() + fast(1) + fast(np.float32(0.25))

    expected = 2 * np.sin(0.5) + np.sin([3, 1, 0.25]).sum()
    assert total(np.array([0.5, 3])) == pytest.approx(expected, abs=1e-14)


def test_variables_may_be_of_different_types():
    def response(s, p):
        return 1 / (s * s + s / 5 + p)

    s, p = 1j * np.linspace(0.1, 2, 30), np.linspace(1, 2, 10)
    fast = jit(ratapprox.least_squares(response, (s, p), deg=2))
    np.testing.assert_allclose(fast(s[:, None], p), response(s[:, None], p), 1e-10)


def test_too_many_functions_are_refused():
    x = np.linspace(0, 1, 50)
    with pytest.raises(InputError, match="coefficients"):
        jit(ratapprox.aaa(np.exp(np.outer(x, np.linspace(0, 1, 1000))), x))
