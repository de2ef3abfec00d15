"""A fit is one function, however it is asked for."""

import pickle

import numpy as np
import pytest
import torch
from numpy.polynomial import polynomial
from scipy import special

from cases import graded
from ratapprox import Status, aaa, apply, export, least_squares, load, minimax, nn, save


def summed(r, x):
    terms = r.residues() / (x[:, None] - r.poles())
    return terms.sum(axis=1) + polynomial.polyval(x, r.polynomial_part())


def exported(r, dtype="float64"):
    exec(export(r, "numpy", dtype=dtype).source, namespace := {})
    return namespace["f"]


def test_residues_add_up_to_a_steep_front():
    r, x = minimax(lambda x: special.expit(-1000 * x), (-10, 10), deg=21), graded(-10, 10)
    assert np.abs(summed(r, x) - special.expit(-1000 * x)).max() < 10 * r.error


def test_residues_keep_a_relative_accuracy():
    r = minimax(lambda x: x**-0.5, (1e-6, 10), weight="relative", atol=1e-10)
    x = np.geomspace(1e-6, 10, 5000)
    assert np.abs(summed(r, x) * x**0.5 - 1).max() < 1e-10


def test_a_multiple_pole_is_named():
    r = aaa(lambda z: np.exp(z) / (z - 0.5) ** 2, np.exp(2j * np.pi * np.arange(200) / 200))
    with pytest.warns(UserWarning, match=r"near 0\.5.*multiple pole"):
        residues = r.residues()
    assert residues[abs(r.poles() - 0.5) < 1e-3].sum() == pytest.approx(np.exp(0.5), rel=1e-5)


@pytest.mark.parametrize("count", [100, 50_000])
def test_real_poles_keep_their_residues(count):
    r = aaa(np.tan, np.linspace(-2, 2, count))
    np.testing.assert_allclose(r.residues()[abs(r.poles()) < 2], -1, rtol=1e-9)


def test_a_loss_between_the_samples_is_reported():
    x = np.append(np.linspace(0, 1e-3, 30), 1)
    r = aaa(np.sqrt(x + 1e-4) + 1, 1000 + x, deg=4, domain=(1000, 1002))
    with pytest.warns(UserWarning, match="differ from it by up to"):
        r.coefficients()


def test_a_polynomial_part_that_cancels_is_reported():
    r = minimax(lambda x: np.sin(x - 1e6), (1e6, 1e6 + 1), deg=(5, 1))
    assert r.partial_fractions().error < 2 * r.error
    with pytest.warns(UserWarning, match="differ from it"):
        r.polynomial_part()


def test_partial_fractions_that_lose_accuracy_are_not_called_optimal():
    r = minimax(lambda x: 1 / (x * x + 4) ** 3, (-1, 2), deg=(0, 6))
    with pytest.warns(UserWarning, match="partial fractions"):
        assert r.partial_fractions().status is Status.CONVERTED


@pytest.fixture(scope="module")
def sign():
    return minimax(np.sign, (1e-3, 1), parity="odd", atol=1e-10)


def test_parity_survives_every_conversion(sign, tmp_path):
    x = -np.geomspace(1e-3, 1, 400)
    save(sign, tmp_path / "sign.json")
    for r in (sign, load(tmp_path / "sign.json"), pickle.loads(pickle.dumps(sign))):
        exact = (
            r,
            r.partial_fractions(),
            exported(r),
            lambda x, r=r: nn.to_module(r)(torch.tensor(x)),
        )
        for way in exact:
            np.testing.assert_allclose(way(x), -1, atol=1.1e-10)
            np.testing.assert_array_equal(way(-x), -way(x))
            assert way(np.zeros(2)).tolist() == [0, 0]
        np.testing.assert_allclose(summed(r, x), -1, atol=1.1e-10)
        np.testing.assert_allclose(apply(r, np.diag(x), np.ones(400)), -1, atol=1.1e-10)
        np.testing.assert_array_equal(r.residues(), r.residues()[::-1])


@pytest.mark.parametrize("basis", ["monomial", "chebyshev"])
@pytest.mark.parametrize(("f", "odd"), [(np.sin, 1), (np.cos, 0)])
@pytest.mark.parametrize("weight", [None, "relative"])
def test_coefficients_of_the_other_parity_are_zero(f, odd, basis, weight):
    p, q = minimax(f, (-4, 4), deg=(7, 4), weight=weight).coefficients(basis)
    assert p[odd::2].all()
    assert not p[1 - odd :: 2].any()
    assert not q[1::2].any()


def test_an_odd_fit_is_exported_in_half_the_products():
    r = minimax(np.tanh, (0, 1), deg=(5, 4), parity="odd")
    assert export(r, "c").source.split("*/")[1].count("*") <= 1 + 2 + 2 + 1


@pytest.mark.parametrize("points", [(0.5, 2), np.linspace(0.5, 2, 31)])
def test_an_exact_zero_survives(points):
    r, one = minimax(np.log, points, deg=3, weight="relative"), np.ones(1)
    support, values, _ = r.barycentric()
    assert values[support == 1] == r.partial_fractions()(one) == exported(r, "float32")(one) == 0
    assert nn.to_module(r)(torch.ones(1)) == 0


def test_an_even_fit_has_every_member():
    r, x = minimax(lambda x: 1 / (1 + x * x), (0, np.inf), deg=2, parity="even"), np.array([-2.0])
    np.testing.assert_allclose([*r.poles(), *r.residues()], [-1j, 1j, 0.5j, -0.5j], atol=1e-13)
    derivatives = [r.derivative(x, k)[0] for k in range(4)]
    np.testing.assert_allclose(derivatives, [1 / 5, 4 / 25, 22 / 125, 144 / 625], rtol=1e-12)
    assert (r(-np.inf), r.derivative(np.inf)) == pytest.approx((0, 0))
    assert r(0.5j) == pytest.approx(4 / 3)


def test_several_functions_add_up():
    s = 1j * np.linspace(0.1, 5, 100)
    response = np.multiply.outer(1 / (s**2 + 0.4 * s + 4.04), [1, 2]) + s[:, None]
    r = least_squares(response, s, deg=(3, 2))
    total = 1 / (s[:, None] - r.poles()) @ r.residues()
    np.testing.assert_allclose(total + polynomial.polyval(s, r.polynomial_part()).T, response)


def test_an_odd_fit_that_decays_converts_up_to_infinity():
    r, x = minimax(special.dawsn, (0, np.inf), deg=(9, 10), parity="odd"), -np.logspace(-3, 30, 99)
    for values in (nn.to_module(r)(torch.tensor(x)), exported(r, "float32")(x), exported(r)(x)):
        np.testing.assert_allclose(values, special.dawsn(x), atol=1.1 * r.error + 1e-6)


@pytest.mark.parametrize(
    ("f", "domain", "deg"),
    [(lambda x: np.exp(-x), (0, np.inf), (8, 12)), (np.exp, (-0.35, 0.35), (11, 0))],
)
def test_coefficients_keep_the_accuracy_where_the_degrees_differ(f, domain, deg):
    r, x = minimax(f, domain, deg=deg), np.linspace(*np.clip(domain, -1, 50), 500)
    p, q = (np.polynomial.polynomial.polyval(x, part) for part in r.coefficients())
    assert np.abs(p / q - f(x)).max() < 2 * r.error + 2e-13


@pytest.mark.parametrize("unit", [1, 1e-200, 1e200])
@pytest.mark.parametrize("turn", [0, 1j])
def test_partial_fractions_evaluate_at_any_scale(unit, turn):
    def f(x):
        return 1 + 1 / (x / unit - 2) + 1 / (1 + turn + 9 * (x / unit) ** 2)

    parts = aaa(f, unit * np.linspace(-1, 1, 60)).partial_fractions()
    for x in (0.3 * unit, (0.3 + 0.1j) * unit, unit * np.linspace(-1.5, 1.5, 2001)):
        np.testing.assert_allclose(parts(x), f(x), atol=1e-11)
    np.testing.assert_allclose(parts([np.inf, -np.inf]), 1, atol=1e-9)
