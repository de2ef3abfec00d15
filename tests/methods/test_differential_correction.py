"""One variable, with no bound on the denominator."""

import numpy as np
import pytest
from scipy import special

import ratapprox
from cases import BOUNDED, FINE, GRID, alternations, cusp, real_poles, unconverged_allowed
from ratapprox import InputError, bisection, differential_correction, minimax

OPTIMA = {
    (3, 3): 0.077673389,
    (4, 3): 0.048654058,
    (4, 4): 0.028614449,
    (5, 4): 0.02381932,
    (5, 5): 0.021466027,
    (10, 10): 7.9712785e-4,
    (20, 20): 5.2203267e-7,
}


@pytest.mark.parametrize("deg", OPTIMA)
@pytest.mark.parametrize("fit", [minimax, differential_correction])
def test_known_optima_with_equioscillation(fit, deg):
    r = fit(cusp, GRID, deg=deg)
    assert (r.error, r.lower_bound) == pytest.approx((OPTIMA[deg],) * 2, rel=1e-6)
    assert alternations(cusp(GRID) - r(GRID), 0.9999 * r.error) >= sum(deg) + 2
    assert len(r.alternation_points) == sum(deg) + 2


@pytest.mark.parametrize("deg", [(5, 4), (20, 20)])
def test_bisection_reaches_the_same_optimum(deg):
    r = bisection(cusp, GRID, deg=deg)
    assert OPTIMA[deg] / 1.001 <= r.lower_bound <= r.error <= 1.001 * OPTIMA[deg]


@pytest.mark.parametrize("name", [*BOUNDED, "exp", "step"])
def test_the_error_never_rises_with_the_degree(name):
    f = (BOUNDED | {"exp": np.exp, "step": lambda x: np.sign(x - 0.3)})[name]
    before = np.inf
    for deg in (*range(10), 12, 16, 20):
        r = differential_correction(f, GRID, deg=deg)
        assert r.converged
        assert r.error <= 1.001 * min(before, r.lower_bound) + 1e-13
        assert not len(real_poles(r))
        assert np.abs(r(FINE)).max() < 20
        before = r.error


@pytest.mark.parametrize("deg", [(7, 0), (0, 4), (9, 3), (2, 8)])
def test_unequal_degrees_on_random_points_with_a_weight(rng, deg):
    x = np.sort(rng.uniform(0, 3, 300))
    y, w = np.exp(-x) + np.abs(x - 1), 1 + x**2
    r = differential_correction(y, x, deg=deg, weight=w)
    assert r.degree == deg
    assert alternations(w * (y - r(x)), 0.999 * r.error) >= sum(deg) + 2


def test_a_degenerate_optimum_is_certified_by_its_defect():
    r = differential_correction(GRID**3, GRID, deg=(0, 2))
    assert (r.error, r.lower_bound, r(0.5)) == pytest.approx((1, 1, 0))
    assert differential_correction(np.abs, GRID, deg=5).degree == (4, 4)


@pytest.mark.parametrize(
    ("f", "ends", "deg", "error"),
    [
        (np.tanh, (-6, 6), (5, 4), 1.365e-4),
        (special.erf, (-4, 4), (5, 4), 4.047e-3),
        (np.log1p, (-0.5, 1), (3, 2), 1.58e-5),
    ],
)
@pytest.mark.parametrize("count", [400, 403])
def test_relative_error_through_a_zero(f, ends, deg, error, count):
    r = differential_correction(f, np.linspace(*ends, count), deg=deg, weight="relative")
    assert r.error == pytest.approx(error, rel=0.01)


def test_a_relative_weight_makes_r_vanish_with_f():
    assert differential_correction(np.log, np.linspace(1, 2, 99), deg=3, weight="relative")(1) == 0
    r = differential_correction(np.sin, np.linspace(0, np.pi, 99), deg=4, weight="relative")
    assert r.error < 1e-6


def test_the_domain_decides_where_poles_may_be():
    x = np.linspace(0, 1, 50)
    assert differential_correction(1 / (x - 1.5), x, deg=1).error < 1e-14
    assert not len(
        real_poles(differential_correction(1 / (x - 1.5), x, deg=1, domain=(0, 2)), 0, 2)
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"weight": -GRID}, "negative"),
        ({"weight": "absolute"}, "relative"),
        ({"domain": (0, 1)}, "leaves out points"),
        ({"denominator_bound": 0.5}, "at least 1"),
        ({"solver": "simplex"}, "solver"),
        ({"constraints": [3]}, "constraints"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(InputError, match=cause):
        differential_correction(np.exp, GRID, deg=2, **options)


@pytest.mark.parametrize("name", ["cusp", "rectified sine", "airy"])
def test_many_samples_equioscillate_too(name):
    x = np.linspace(-1, 1, 100_000)
    y = BOUNDED[name](x)
    r = differential_correction(y, x, deg=(12, 12))
    assert alternations(y - r(x), 0.999 * r.error) >= 26
    assert r.error <= 1.001 * r.lower_bound


def test_both_methods_agree_where_f_spans_many_decades():
    x = np.linspace(-40, 0, 400)
    one, other = (
        fit(np.exp, x, deg=6, weight="relative") for fit in (bisection, differential_correction)
    )
    assert one.lower_bound == pytest.approx(other.error, rel=1e-3)


@pytest.mark.parametrize("method", [differential_correction, ratapprox.bisection])
def test_no_bound_is_claimed_from_rounding(method):
    x, u = np.linspace(0, 1, 200), np.linspace(-1, 1, 201)
    with unconverged_allowed():
        wide = [
            method(np.exp, x, deg=4, domain=(-1e3, 1e3), denominator_bound=k) for k in (1e2, 1e4)
        ]
        steep = [method(abs, u, deg=14, denominator_bound=k) for k in (1e11, 1e12, 1e16)]
    for fits in (wide, steep):
        assert all(r.lower_bound <= fits[0].error for r in fits)
    assert max(r.error for r in wide) < 1e-3


@pytest.mark.parametrize("f", [cusp, np.abs, np.exp, np.ones_like])
@pytest.mark.parametrize(
    ("fit", "kind"), [(differential_correction, "correction"), (bisection, "bisection")]
)
def test_the_named_algorithm_runs_to_the_end(f, fit, kind):
    first, *steps = fit(f, GRID, deg=5).history
    assert (first.kind, {step.kind for step in steps}) == ("warm start", {kind})


def test_minimax_on_samples_takes_atol_and_parity():
    assert minimax(cusp, GRID, atol=0.0215).degree == (5, 5)
    x = np.linspace(0, 1, 500)
    r = minimax(np.sin, x, deg=(5, 0), parity="odd")
    np.testing.assert_allclose(r(-x), -r(x), atol=1e-14)
    assert alternations(np.sin(x) - r(x), 0.999 * r.error) == 4
