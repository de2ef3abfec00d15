import mpmath
import numpy as np
import pytest

from ratapprox import InputError, pade

SERIES = {
    "exp": lambda k: 1 / mpmath.factorial(k),
    "log": lambda k: mpmath.mpf((-1) ** k) / (k + 1),
    "complex": lambda k: mpmath.binomial(0.5 + 1j, k) * (1 - 2j) ** k,
    "slow": lambda k: 1 / mpmath.factorial(k) / mpmath.mpf(1000) ** k,
    "fast": lambda k: mpmath.mpf(1000) ** k / mpmath.factorial(k),
}


def by_fft(f):
    return np.fft.fft(f(np.exp(2j * np.pi * np.arange(2048) / 2048))) / 2048


@pytest.mark.parametrize("name", SERIES)
@pytest.mark.parametrize("deg", [(0, 3), (4, 0), (3, 3), (2, 5), (6, 4)])
def test_it_agrees_with_mpmath(name, deg):
    with mpmath.workdps(50):
        series = [*map(SERIES[name], range(sum(deg) + 1))]
        expected = mpmath.pade(series, *deg)
    found = pade(np.array(series, complex if name == "complex" else float), deg=deg).coefficients()
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, np.array(theirs, complex), rtol=1e-8)


@pytest.mark.parametrize(
    ("series", "deg", "degree"),
    [
        (np.ones(21), 10, (0, 1)),
        ([1, 0, -1 / 2, 0, 1 / 24, 0, -1 / 720], 3, (2, 2)),
        ([1, 0, 1], 1, (0, 0)),
        ([0, 0, 1], 1, (0, 0)),
        ([1, 1, 1e-30], 1, (1, 0)),
        (by_fft(lambda z: 1 / (1 - z / 10)), 10, (0, 1)),
        (by_fft(lambda z: (1 + z) / (3 - z**3)), 12, (1, 3)),
        # The example of Gonnet, Güttel and Trefethen.
        (by_fft(lambda z: np.tan(z**4)), 20, (20, 16)),
    ],
)
def test_no_spare_pole_is_left(series, deg, degree):
    assert pade(series, deg=deg).degree == degree


def test_a_higher_degree_loses_nothing_on_a_divergent_series():
    """Euler's series stands for e E1(1) at x = 1."""
    r = pade([float((-1) ** k * mpmath.factorial(k)) for k in range(81)], deg=40)
    assert r(1.0) == pytest.approx(float(mpmath.e * mpmath.e1(1)), abs=4e-5)


def test_the_point_of_expansion_moves_the_function():
    r = pade([1, 1, 1 / 2], deg=1, about=3j)
    assert r(3j + 1) == pytest.approx(3)
    assert r.derivative(3j, 2) == pytest.approx(1)
    np.testing.assert_allclose([r.poles(), r.zeros(), r.residues()], [[2 + 3j], [3j - 2], [-4]])
    assert (r.error, r.domain, r.pole_free, r(np.inf)) == (None, None, False, pytest.approx(-1))


@pytest.mark.parametrize(("series", "message"), [([1, 2], "3 coeff"), ([1, np.nan, 1], r"c\[1\]")])
def test_unusable_coefficients_are_named(series, message):
    with pytest.raises(InputError, match=message):
        pade(series, deg=1)
