"""The members of an Approximation, in each form."""

import pickle
import subprocess
import sys
import tracemalloc
from dataclasses import FrozenInstanceError

import numpy as np
import pytest
from numpy.polynomial import chebyshev, polynomial

import ratapprox
from cases import GRID, cusp
from ratapprox import InputError


def exact(x):
    """x + 1/(x - 2) + 2/(x^2 + 1): poles 2, i, -i with residues 1, -i, i."""
    return x + 1 / (x - 2) + 2 / (x**2 + 1)


FORMS = {
    "barycentric": lambda: ratapprox.aaa(exact, GRID),
    "chebyshev": lambda: ratapprox.bisection(exact, GRID, deg=(4, 3), denominator_bound=10),
    "partial fractions": lambda: ratapprox.aaa(exact, GRID).partial_fractions(),
}


@pytest.fixture(params=FORMS, scope="module")
def r(request):
    return FORMS[request.param]()


def test_evaluation_keeps_shape_and_kind(r):
    assert isinstance(r(0.3), float)
    assert r(0.3) == pytest.approx(exact(0.3), rel=1e-13)
    assert r(0.3 + 0.2j) == pytest.approx(exact(0.3 + 0.2j), rel=1e-11)
    for shape in [(0,), (2, 0), (3,), (2, 3, 4)]:
        assert r(np.zeros(shape, int)).shape == r.derivative(np.zeros(shape)).shape == shape
    assert r([1, 0]).dtype == float


def test_limits_and_nan(r):
    np.testing.assert_array_equal(r([np.inf, -np.inf, np.nan]), [np.inf, -np.inf, np.nan])
    assert r(1e30) == pytest.approx(1e30, rel=1e-8)
    assert r.derivative(np.inf) == pytest.approx(1, rel=1e-8)


def test_finite_limits():
    assert ratapprox.aaa(lambda x: (3 * x + 1) / (x + 2), GRID)(np.inf) == pytest.approx(3)
    assert ratapprox.aaa(lambda x: 1j / (x + 2), GRID)(-np.inf) == 0


def test_poles_residues_and_zeros(r):
    order = np.argsort(r.poles().imag)
    np.testing.assert_allclose(r.poles()[order], [-1j, 2, 1j], atol=1e-10)
    np.testing.assert_allclose(r.residues()[order], [1j, 1, -1j], atol=1e-9)
    assert r.degree == (4, 3)
    np.testing.assert_allclose(exact(r.zeros()), np.zeros(4), atol=1e-9)


def test_derivatives(r):
    x = np.linspace(-1, 1, 7)
    np.testing.assert_allclose(
        r.derivative(x), 1 - (x - 2) ** -2 - 4 * x / (x**2 + 1) ** 2, atol=1e-11
    )
    second = 2 / (x - 2) ** 3 + (12 * x**2 - 4) / (x**2 + 1) ** 3
    np.testing.assert_allclose(r.derivative(x, order=2), second, atol=1e-10)


def test_coefficients_and_denominator(r):
    p, q = r.coefficients()
    np.testing.assert_allclose(q / q[-1], [-2, 1, -2, 1], atol=1e-9)
    np.testing.assert_allclose(
        polynomial.polyval(GRID, p) / r.denominator(GRID), exact(GRID), atol=1e-11
    )
    p, q = r.coefficients("chebyshev")
    np.testing.assert_allclose(
        chebyshev.chebval(GRID, p) / chebyshev.chebval(GRID, q), exact(GRID), atol=1e-11
    )


def test_partial_fractions_keep_the_polynomial_part(r):
    np.testing.assert_allclose(r.polynomial_part(), [0, 1], atol=1e-8)
    parts = r.partial_fractions()
    assert parts.error == np.abs(parts(GRID) - exact(GRID)).max() < 1e-12


def test_it_is_immutable_and_picklable(r):
    with pytest.raises(FrozenInstanceError):
        r.error = 0
    r.poles()[:] = 0
    assert r.poles().all()
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(r))(GRID), r(GRID))


def test_at_and_beside_support_points():
    x = np.linspace(0, 1, 15)
    r = ratapprox.aaa(np.exp, x)
    for shift in (0, 5e-324, 1e-308, 1e-14):
        np.testing.assert_allclose(r(x + shift), np.exp(x + shift), rtol=1e-12)
        np.testing.assert_allclose(r.derivative(x + shift), np.exp(x + shift), rtol=1e-10)


def test_coefficients_are_in_the_users_variables():
    x, t = np.linspace(2, 5, 9), np.linspace(-3, 0, 8)
    r = ratapprox.bisection(lambda x, t: np.sin(x + t / 2), (x, t), deg=(3, 2))
    p, q = r.coefficients()
    assert (p.shape, q.shape) == ((4, 4), (3, 3))
    ratio = polynomial.polygrid2d(x, t, p) / polynomial.polygrid2d(x, t, q)
    np.testing.assert_allclose(ratio, r(x[:, None], t), atol=1e-10)
    with pytest.raises(InputError, match="one variable"):
        r.poles()
    with pytest.raises(InputError, match="2 argument"):
        r(x)


def test_residues_are_refitted_where_poles_cluster():
    r = ratapprox.aaa(np.sqrt, np.logspace(-12, 0, 1000))
    assert r.partial_fractions().error <= 10 * r.error


def test_a_conversion_that_loses_accuracy_warns():
    with pytest.warns(UserWarning, match="lose the fit's accuracy"):
        ratapprox.aaa(cusp, GRID, deg=20).coefficients()
    with pytest.warns(UserWarning, match="lose the fit's accuracy"):
        ratapprox.aaa(lambda x: (x - 2) ** -4, GRID).partial_fractions()


def test_evaluation_needs_little_more_memory_than_its_result():
    r, x = ratapprox.aaa(cusp, GRID, deg=20), np.linspace(-1, 1, 10**6)
    tracemalloc.start()
    r(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes + 2e6


def test_the_summary_names_the_evidence():
    text = str(ratapprox.differential_correction(cusp, GRID, deg=4))
    for part in (
        "differential correction",
        "(4, 4)",
        "2.861445e-02",
        "lower bound",
        "none in [-1, 1]",
    ):
        assert part in text
    assert "2 in [-2, 2]: -1.5708, 1.5708" in str(ratapprox.aaa(np.tan, 2 * GRID))


def test_the_library_is_silent_and_imports_no_extra():
    code = """
import sys, numpy, ratapprox
ratapprox.bisection(numpy.exp, numpy.linspace(0, 1, 30), deg=2)
assert not {"torch", "cvxpy", "matplotlib"} & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_barycentric_gives_the_same_function(r):
    (z, f, w), x = r.barycentric(), np.linspace(-0.9, 0.9, 8) + 1e-3
    cauchy = w / (x[:, None] - z)
    np.testing.assert_allclose(cauchy @ f / cauchy.sum(axis=1), exact(x), atol=1e-10)
    assert len(z) == 5


def test_validate_finds_the_error_between_samples_and_at_other_points():
    # The best line on the two ends is the chord, which misses x^2 by 1 at 0.
    r = ratapprox.minimax([1, 1], [-1, 1], deg=(1, 0))
    assert r.validate(np.square) == pytest.approx(1)
    assert (
        r.validate([0.25, 4], [0.5, 2])
        == r.validate(np.square, [0.5, 2.0, 1.0])
        == pytest.approx(3)
    )
    assert ratapprox.aaa(np.tan, 2 * GRID).validate(np.sin) == np.inf
    with pytest.raises(InputError, match="points"):
        r.validate([1, 2])


@pytest.mark.parametrize("weight", ["relative", lambda x: np.exp(-x), np.exp(-GRID)])
def test_validate_uses_the_fits_weight_also_after_pickling(weight):
    r, x = ratapprox.minimax(np.exp, GRID, deg=2, weight=weight), np.linspace(-1, 1, 100_001)
    for fit in (r, pickle.loads(pickle.dumps(r))):
        assert fit.validate(np.exp) == pytest.approx(np.abs(r(x) / np.exp(x) - 1).max(), rel=1e-5)


def test_validate_in_a_box():
    corners = (np.array([0.0, 1.0]),) * 2
    r = ratapprox.minimax(np.zeros((2, 2)), corners, deg=0)
    assert r.validate(
        lambda x, t: np.exp(-50 * ((x - 0.31) ** 2 + (t - 0.7) ** 2))
    ) == pytest.approx(1)


def test_the_summary_says_what_each_claim_covers():
    assert "on 1,000 samples" in str(ratapprox.aaa(np.exp, GRID))
    assert "on [-1, 1]" in str(ratapprox.aaa(np.exp, (-1, 1)))
    r = ratapprox.minimax(
        np.exp, GRID, deg=2, denominator_bound=2, constraints=[ratapprox.Bounds(0)]
    )
    assert "at type (2, 2), among fits with 1 <= q <= 2 and the constraints" in str(r)
    assert (r.denominator_bound, ratapprox.aaa(np.exp, GRID).denominator_bound) == (2, None)
