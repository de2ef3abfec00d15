"""The promises of every fit, on seeded random problems."""

import numpy as np
import pytest

import ratapprox
from cases import unconverged_allowed


def random_problem(seed):
    """Return a bounded function with a wave, a front and a kink, some points, and a degree."""
    rng = np.random.default_rng(seed)
    a, (b, c), power = rng.normal(size=3), rng.uniform(-1, 1, 2), rng.choice([0.5, 1, 1.5, 2])
    wave, slope = rng.uniform(1, 12), 10 ** rng.uniform(0, 2)

    def f(x):
        return (
            a[0] * np.sin(wave * x)
            + a[1] * np.tanh(slope * (x - b))
            + a[2] * np.abs(x - c) ** power
        )

    x = np.unique(rng.integers(-(2**12), 2**12, rng.integers(30, 300))) / 2**12
    return f, x, int(rng.integers(1, 9))


def all_fits(y, x, deg):
    methods = (
        ratapprox.aaa,
        ratapprox.differential_correction,
        ratapprox.bisection,
        ratapprox.least_squares,
    )
    with unconverged_allowed():
        return [method(y, x, deg=deg) for method in methods]


@pytest.mark.parametrize("seed", range(25))
def test_error_lower_bound_and_pole_free_are_true(seed, tmp_path):
    f, x, deg = random_problem(seed)
    fits, whole = all_fits(f, x, deg), ratapprox.minimax(f, (x[0], x[-1]), deg=deg)
    fine = np.linspace(x[0], x[-1], 100_001)
    for r in fits:
        assert r.error == np.abs(f(x) - r(x)).max()
        assert r.rms == pytest.approx(np.sqrt(np.mean((f(x) - r(x)) ** 2)))
        assert fits[3].rms <= 1.2 * r.rms
    for r in [*fits, whole]:
        assert r.pole_free
        assert (r.denominator(fine) > 0).all()
        assert max(fits[1].lower_bound, fits[2].lower_bound) <= np.abs(f(x) - r(x)).max() * (
            1 + 1e-6
        )
        assert whole.lower_bound <= np.abs(f(fine) - r(fine)).max() * 1.001
        ratapprox.save(r, tmp_path / "fit.json")
        np.testing.assert_array_equal(
            ratapprox.load(tmp_path / "fit.json")(fine[::97]), r(fine[::97])
        )
    assert np.abs(f(fine) - whole(fine)).max() <= whole.error * (1 + 1e-5)


@pytest.mark.parametrize("seed", range(25, 35))
def test_shifting_and_scaling_change_nothing(seed):
    f, x, deg = random_problem(seed)
    for plain, moved in zip(
        all_fits(f(x), x, deg), all_fits(7e5 * f(x) - 3e6, 48 * x + 1024, deg), strict=True
    ):
        measure = "rms" if plain.method == "least squares" else "error"
        assert getattr(moved, measure) / 7e5 == pytest.approx(getattr(plain, measure), rel=2e-3)


@pytest.mark.parametrize("seed", range(6))
def test_the_promises_in_two_variables(seed):
    rng = np.random.default_rng(seed)
    (f, _, deg), points = random_problem(seed), rng.uniform(-1, 1, (200, 2))
    values = f(points @ [0.6, 0.4]) * np.cos(points[:, 0])
    methods = (ratapprox.bisection, ratapprox.differential_correction, ratapprox.least_squares)
    with unconverged_allowed():
        fits = [method(values, points, deg=min(deg, 5)) for method in methods]
    x, t = (np.linspace(*ends, 500) for ends in fits[0].domain)
    for r in fits:
        assert r.error == np.abs(values - r(*points.T)).max()
        assert r.pole_free
        assert r.denominator(x[:, None], t).min() > 0
        assert fits[0].lower_bound <= r.error * 1.001
