import warnings

import numpy as np
import pytest
from scipy import special
from scipy.interpolate import AAA

import ratapprox
from cases import BOUNDED, FINE, GRID, cusp, graded, real_poles, runge, unconverged_allowed
from ratapprox import ConvergenceWarning, InputError, aaa


@pytest.mark.parametrize(
    ("deg", "error", "has_pole"),
    [(3, 1707.08, True), (4, 0.142291, False), (19, 2.60686e-4, True), (20, 3.67962e-6, False)],
)
def test_the_textbook_algorithm_gives_the_papers_figures(deg, error, has_pole):
    r = aaa(cusp, GRID, deg=deg, real_poles="allow")
    assert r.error == pytest.approx(error, rel=1e-5)
    assert (r.degree, r.pole_free, len(real_poles(r)) > 0) == ((deg, deg), not has_pole, has_pole)


@pytest.mark.parametrize("name", BOUNDED)
def test_no_spurious_pole_and_no_worse_than_scipy(name):
    f, ratios = BOUNDED[name], []
    for deg in (3, 5, 10, 15, 20, 30):
        r = aaa(f, GRID, deg=deg)
        assert r.pole_free
        assert r.converged
        assert not len(real_poles(r))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            peer = AAA(GRID, f(GRID), max_terms=deg + 1, rtol=1e-13)
        ours, theirs = (max(np.abs(fit(FINE) - f(FINE)).max(), 1e-12) for fit in (r, peer))
        ratios.append(ours / theirs)
    assert max(ratios) < 1.5
    assert np.prod(ratios) < 1.01


@pytest.mark.parametrize("name", ["cusp", "front", "sine", "root at an end"])
def test_a_working_set_reaches_the_tolerance_on_all_points(name):
    x = np.linspace(-1, 1, 20_000)
    y = BOUNDED[name](x)
    r = aaa(y, x, rtol=1e-11)
    assert r.error == np.abs(r(x) - y).max() <= 1e-11 * np.abs(y).max()
    assert not len(real_poles(r))


def test_an_exactly_rational_function_has_no_spare_poles():
    r = aaa(lambda z: 1j / (z - 2 - 1j), GRID)
    assert r.degree == (0, 1)
    np.testing.assert_allclose([*r.poles(), *r.residues()], [2 + 1j, 1j], atol=1e-12)


@pytest.mark.parametrize("extra", [[], [np.pi / 2], [np.nextafter(np.pi / 2, 2), -np.pi / 2]])
def test_true_poles_stay(extra):
    r = aaa(np.tan, np.append(2 * GRID, extra))
    np.testing.assert_allclose(real_poles(r, -2, 2), [-np.pi / 2, np.pi / 2], atol=1e-10)
    assert not r.pole_free


def test_many_weak_and_double_poles_stay():
    r = aaa(special.gamma, np.linspace(-3.5, 4.5, 100))
    np.testing.assert_allclose(real_poles(r, -3.5, 4.5), [-3, -2, -1, 0], atol=1e-9)
    assert real_poles(aaa(lambda x: np.exp(x) + 1e-7 / (x - 0.3), GRID)) == pytest.approx([0.3])
    assert not aaa(lambda x: np.exp(x) / (x - 0.3) ** 2, GRID).pole_free


def test_forbid_keeps_no_pole():
    with pytest.warns(ConvergenceWarning):
        r = aaa(np.tan, 2 * GRID, real_poles="forbid")
    assert r.pole_free
    assert not len(real_poles(r, -2, 2))


@pytest.mark.parametrize("deg", [11, 21, 60])
def test_graded_points_and_odd_degrees_give_no_pole(deg):
    side, x = np.logspace(-15, 0, 500), graded(-1, 1)
    r = aaa(np.abs, np.concatenate([-side, [0], side]), deg=deg)
    assert (r.denominator(x) > 0).all()
    assert np.abs(r(x) - np.abs(x)).max() < 10 * r.error


def test_thirty_decades():
    x = np.logspace(-30, 0, 10_007)
    assert np.abs(aaa(np.sqrt, np.logspace(-30, 0, 1000))(x) - np.sqrt(x)).max() < 2e-12


@pytest.mark.parametrize(
    ("count", "noise"), [(200, 1e-2), (1000, 1e-3), (1000, 1e-8), (20_000, 1e-3)]
)
def test_noise_stops_the_fit_and_points_to_least_squares(rng, count, noise):
    x = np.linspace(-1, 1, count)
    with pytest.warns(ConvergenceWarning, match="least_squares") as caught:
        r = aaa(runge(x) + noise * rng.normal(size=count), x)
    assert (len(caught), r.converged, r.pole_free) == (1, False, True)
    assert np.abs(r(FINE) - runge(FINE)).max() < 6 * noise


def test_complex_points():
    circle, inside = np.exp(1j * np.pi * GRID[1:]), 0.7 * np.exp(1j * GRID)
    np.testing.assert_allclose(
        aaa(lambda z: np.log(1.1 - z), circle)(inside), np.log(1.1 - inside), atol=1e-12
    )


def test_lawson_steps_approach_the_optimum():
    assert aaa(cusp, GRID, deg=10, lawson=60).error < 1.1 * 7.9712785e-4
    assert aaa(np.exp, GRID, deg=3, lawson=60).error < 1.01 * 1.550669e-7


def test_matrix_values_share_their_poles():
    def f(x):
        return np.multiply.outer(1 / (x - 2), [[1, 2], [3, 4]]) + np.multiply.outer(
            1 / (x + 3), np.eye(2)
        )

    r, x = aaa(f, GRID), np.zeros((3, 5))
    np.testing.assert_allclose(r.poles(), [-3, 2], atol=1e-10)
    np.testing.assert_allclose(r.residues(), [np.eye(2), [[1, 2], [3, 4]]], atol=1e-9)
    np.testing.assert_allclose(r(x), f(x), atol=1e-13)


@pytest.mark.parametrize(
    ("f", "domain", "options"),
    [
        (np.exp, (-1, 1), {}),
        (np.sqrt, (0, 1), {"rtol": 1e-9}),
        (np.abs, (-1, 1), {"rtol": 1e-8}),
        (cusp, (-1, 1), {"deg": 30}),
        (np.exp, (-np.inf, 0), {"rtol": 1e-10}),
        (lambda x: np.exp(9j * x), (0, 2), {"rtol": 1e-10}),
    ],
)
def test_on_an_interval_the_error_holds_everywhere(f, domain, options):
    r, x = aaa(f, domain, **options), graded(*domain, (0, 0.25))
    assert r.pole_free
    assert r.converged
    assert np.abs(r(x) - f(x)).max() <= 1.001 * r.error + 2e-15
    assert r.error < (2e-3 if "deg" in options else 3 * options.get("rtol", 1e-13))


def test_on_an_interval_a_pole_is_refused_and_a_jump_is_named():
    with pytest.raises(InputError, match=r"unbounded at x = 1\.57079"):
        aaa(np.tan, (0, 2))
    with unconverged_allowed():
        assert aaa(np.sign, (-1, 2), deg=10).status is ratapprox.Status.JUMP


def test_a_size_beyond_memory_is_refused():
    with pytest.raises(InputError, match="memory limit"):
        aaa(np.exp, np.linspace(0, 1, 10**6), deg=900)


def test_a_step_among_few_samples_is_not_noise():
    x = np.linspace(0, 3, 61)
    with unconverged_allowed():
        r = aaa(np.sign(x - 1.01), x)
    assert r.status is not ratapprox.Status.NOISY
    assert r.pole_free


@pytest.mark.parametrize("count", [7, 10, 15, 20, 30])
def test_a_short_table_of_a_steep_function_shows_no_pole(count):
    x = np.linspace(-1, 1, count)
    for t in (slope * (x - centre) for slope in (4, 7, 11) for centre in (-0.7, 0.2, 0.75)):
        for y in (np.tanh(2 * t), np.exp(-(t**2)), special.erf(t)):
            with unconverged_allowed():
                assert not len(real_poles(aaa(y, x)))


def test_close_poles_stay_in_a_short_table():
    r = aaa(lambda x: 1 / ((x - 0.31) * (x - 0.37) * (x - 0.25)), np.linspace(-1, 1, 20))
    np.testing.assert_allclose(r.poles(), [0.25, 0.31, 0.37], atol=1e-9)


@pytest.mark.parametrize("count", [100, 200])
def test_a_rational_function_keeps_poles_among_its_first_samples(count):
    squares = np.array([0.006, 0.02, 103.56])  # Sellmeier's formula for a glass
    x = np.linspace(0.05, 20, count)
    r = aaa(1 + (x[:, None] ** 2 / (x[:, None] ** 2 - squares)) @ [1.04, 0.23, 1.01], x)
    np.testing.assert_allclose(real_poles(r, 0, 20), np.sqrt(squares), rtol=1e-6)


def test_a_cusp_among_the_first_samples_is_no_pole(rng):
    x = np.linspace(0, 1, 100)
    for place, power in rng.uniform([0, 0.3], [0.03, 1.5], (20, 2)):
        with unconverged_allowed():
            assert aaa(np.abs(x - place) ** power, x).pole_free


def test_several_kinks_on_an_interval():
    def hat(x):
        return np.maximum(1 - np.abs(x), 0)

    r, x = aaa(hat, (-2, 2), rtol=1e-6), graded(-2, 2, (-1, 0, 1))
    assert np.abs(r(x) - hat(x)).max() <= 1e-6


def test_a_coarse_table_of_gamma_shows_its_poles():
    r = aaa(special.gamma, np.linspace(-1.9, 2.1, 25) + 1e-3)
    np.testing.assert_allclose(real_poles(r, -1.9, 2.1), [-1, 0], atol=1e-8)


@pytest.mark.parametrize("turn", [1, 1j])
def test_an_updated_factorisation_gives_scipys_iterates(turn):
    z = np.linspace(-1, 1, 2000) + (0.01j if turn == 1j else 0)
    y = np.sqrt(np.abs(z.real - 0.3)) * np.exp(turn * z)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        peer = AAA(z, y, max_terms=26, clean_up=False)
    r = aaa(y, z, deg=25, real_poles="allow")
    np.testing.assert_array_equal(r.barycentric()[0], peer.support_points)
    np.testing.assert_allclose([step.error for step in r.history], peer.errors, rtol=2e-2)


@pytest.mark.parametrize("count", [200, 3000])
def test_many_functions_of_low_rank_all_reach_the_tolerance(rng, count):
    x = np.linspace(-1, 1, count)
    y = np.sin(np.outer(x, rng.uniform(1, 9, 500))) / (1.2 + x[:, None])
    y[:, 123] = 1e-6 / (x - 1.01)  # one small function with a pole of its own
    r = aaa(y, x, rtol=1e-11)
    assert np.abs(r(x) - y).max() == r.error <= 1e-11 * np.abs(y).max()
    assert r.pole_free


@pytest.mark.parametrize("z", [(-1, 1), np.linspace(0, 1, 50), np.linspace(-1, 1, 1000)])
@pytest.mark.parametrize("degree", range(2, 6))
def test_a_polynomial_gets_no_poles(degree, z):
    r = aaa(lambda x: x**degree - x, z)
    assert r.degree == (degree, 0)
    np.testing.assert_allclose(r.polynomial_part(), [0, -1, *[0] * (degree - 2), 1], atol=1e-9)


@pytest.mark.parametrize("method", [ratapprox.minimax, ratapprox.least_squares])
@pytest.mark.parametrize("degree", range(2, 6))
def test_nor_does_it_by_other_methods(degree, method):
    assert not len(method(lambda x: x**degree - x, np.linspace(0, 1, 50), deg=degree).poles())


def test_true_poles_stay_beside_a_polynomial_part_and_far_away():
    np.testing.assert_allclose(aaa(lambda x: x**4 + 1 / (x - 2), GRID).poles(), [2])
    np.testing.assert_allclose(aaa(lambda x: 1 / (x - 300), GRID, rtol=1e-3).poles(), [300])


@pytest.mark.parametrize("deg", [None, 6])
def test_a_pole_of_f_in_the_wider_domain_is_named(deg):
    with pytest.warns(ConvergenceWarning, match="pole or a branch cut inside the domain"):
        assert aaa(lambda x: np.exp(x) / (x - 1.5), GRID[::20], deg=deg, domain=(-1, 2)).pole_free


def test_a_constant_first_function_does_not_pass_for_a_step():
    r = aaa(np.exp(np.outer(GRID, np.linspace(0, -5, 40))), GRID)
    assert "lawson" not in {step.kind for step in r.history}


def test_scipys_order_of_arguments_is_named():
    with pytest.raises(InputError, match="function first"):
        aaa(GRID, np.exp)
