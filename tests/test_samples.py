"""Awkward samples, in every method that takes samples."""

import math
import os
import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest

import ratapprox
from cases import unconverged_allowed
from ratapprox import InputError

X = np.linspace(-1, 1, 41)
METHODS = [
    ratapprox.aaa,
    ratapprox.differential_correction,
    ratapprox.bisection,
    ratapprox.minimax,
    ratapprox.least_squares,
]


@pytest.fixture(params=METHODS, ids=lambda method: method.__name__)
def fit(request):
    return partial(request.param, deg=2)


def test_any_container_gives_the_same_fit(fit, rng):
    x, order = np.arange(-8, 9), rng.permutation(17)
    y = np.exp(x / 8).astype(np.float32)
    expected = fit(y.astype(float), x.astype(float))(X)
    for values, points in [
        (y.tolist(), x.tolist()),
        (y, x),
        (y, x.astype(np.float32)),
        (pd.Series(y, order), pd.Series(x, order)),
        (y[order], x[order]),
        (y, x[:, None]),
        (y, range(-8, 9)),
    ]:
        np.testing.assert_array_equal(fit(values, points)(X), expected)


def test_a_scalar_only_callable_works(fit):
    np.testing.assert_allclose(fit(math.exp, X)(X), fit(np.exp, X)(X), rtol=1e-6)


def test_the_callers_arrays_are_neither_changed_nor_shared(fit):
    def careless(x):
        x += 1
        return np.exp(x)

    x = X[::-1].copy()
    r = fit(careless, x)
    np.testing.assert_array_equal(x, X[::-1])
    x[:] = 0
    assert r(0.0) == pytest.approx(np.e, rel=1e-3)


def test_missing_values_are_left_out_with_one_warning(fit):
    y = np.ma.array(np.exp(X), mask=np.arange(41) == 7)
    y[[3, 20]] = np.nan, np.inf
    with pytest.warns(UserWarning, match="3 of 41") as caught:
        r = fit(y, X)
    assert len(caught) == 1
    assert caught[0].filename == __file__
    assert r.error == fit(np.exp, np.delete(X, [3, 7, 20])).error


def test_a_callable_that_raises_at_a_point_misses_that_value(fit):
    with pytest.warns(UserWarning, match="1 of 41"):
        fit(math.log, X + 1)


@pytest.mark.parametrize(
    ("values", "points", "options", "cause"),
    [
        ([1, 2, 3], [0, np.nan, 2], {}, "NaN or infinite point"),
        ([1, 2, 3], [0, np.inf, 2], {}, "NaN or infinite point"),
        ([], [], {}, "no points"),
        ([1, 2, 3], [0, 1], {}, "lengths differ"),
        ([np.nan] * 3, [0, 1, 2], {}, "every point"),
        (["1", "2"], [0, 1], {}, "text"),
        ([1, 2], pd.Series(["a", "b"]), {}, "text"),
        (np.exp, X, {"deg": -1}, "deg"),
        (np.exp, X, {"deg": 2.5}, "deg"),
        (np.exp, X, {"deg": "2"}, "deg"),
        (np.exp, X, {"deg": 10**6}, "limit"),
        (np.exp, np.broadcast_to(0.0, 10**10), {}, "limit"),
        (np.add, (np.arange(1e5), np.arange(1e5)), {}, "limit"),
        (lambda x, t: x, X, {}, "one per variable"),
    ],
)
def test_bad_input_names_its_cause(fit, values, points, options, cause):
    with pytest.raises(InputError, match=cause):
        fit(values, points, **options)


def test_an_interval_points_to_minimax():
    with pytest.raises(InputError, match="minimax"):
        ratapprox.differential_correction(np.exp, (0, 1), deg=2)


def test_equal_repeats_change_nothing(fit):
    np.testing.assert_allclose(fit(np.exp, np.tile(X, 2))(X), fit(np.exp, X)(X), atol=1e-6)


def test_differing_repeats_are_measurements_except_for_aaa():
    x, y = [0, 0, 1, 1, 2, 2], [1, 3, 1, 3, 1, 3]
    with pytest.raises(InputError, match="least_squares"):
        ratapprox.aaa(y, x)
    for method in METHODS[1:]:
        r = method(y, x, deg=1)
        assert (r.error, r(1)) == pytest.approx((1, 2), rel=1e-3)


@pytest.mark.parametrize(
    ("values", "points", "degree"),
    [(0 * X + 7, X, 0), (0 * X, X, 0), ([5], [2], 0), ([1, 3], [0, 1], 1), (1 / (X - 2), X, 1)],
)
def test_exact_data_gives_the_lowest_degree(fit, values, points, degree):
    r = fit(values, points, deg=8)
    assert max(r.degree) == degree
    assert r.error < 1e-13
    assert r.converged


def test_the_error_is_true_just_beside_each_point(fit):
    x, y = np.arange(6.0), np.array([3, 3, 3, 3, 3, 5])
    for deg in (1, 2, 5):
        with unconverged_allowed():
            r = fit(y, x, deg=deg)
        for shift in (-1e-13, 1e-13):
            assert np.abs(r(x + shift) - y).max() <= r.error + 1e-6


@pytest.mark.parametrize(
    ("height", "offset", "width"),
    [(1e200, 0, 1), (1e-200, 0, 1), (1, 1e9, 1), (1, 0, 1e-12), (1, 0, 1e12)],
)
def test_units_do_not_change_the_relative_error(fit, height, offset, width):
    x = np.arange(-32, 33) / 32  # exact after the offset too
    y = np.tanh(3 * x + 1)
    assert fit(height * y, offset + width * x).error / height == pytest.approx(
        fit(y, x).error, rel=2e-3
    )


def test_a_grid_scattered_rows_and_columns_are_the_same_samples():
    x, t = np.linspace(0, 1, 7), np.linspace(2, 3, 5)
    u = np.exp(x[:, None] * t)
    mesh = np.meshgrid(x, t, indexing="ij")
    columns = tuple(axis.ravel() for axis in mesh)
    forms = [
        (u, (x, t)),
        (u, tuple(mesh)),
        (u.ravel(), columns),
        (u.ravel(), np.column_stack(columns)),
    ]
    expected = ratapprox.least_squares(lambda x, t: math.exp(x * t), (x, t), deg=2).rms
    for form in forms:
        assert ratapprox.least_squares(*form, deg=2).rms == pytest.approx(expected, rel=1e-6)
    with pytest.raises(InputError, match="Transpose"):
        ratapprox.bisection(u.T, (x, t), deg=2)


@pytest.mark.skipif(sys.platform != "linux", reason="the cap is on Linux's address space")
def test_sizes_past_the_limits_are_refused_under_a_memory_cap():
    code = """
import resource
import numpy as np
import ratapprox as ra
resource.setrlimit(resource.RLIMIT_AS, (1500 * 2**20,) * 2)
x, cloud = np.linspace(0, 1, 10**6), np.random.default_rng(0).random((100, 12))
for call in (
    lambda: ra.aaa(np.exp, range(10**9)),
    lambda: ra.aaa(x, x, deg=900),
    lambda: ra.aaa(np.broadcast_to(x[:, None], (10**6, 10**4)), x),
    lambda: ra.least_squares(x, x, deg=150),
    lambda: ra.bisection(np.add, (x, x), deg=2),
    lambda: ra.bisection(cloud[:, 0], cloud, deg=5),
    lambda: ra.least_squares(cloud[:, 0], cloud, deg=3),
    lambda: ra.minimax(np.exp, (0, 1), deg=10**5),
):
    try:
        call()
    except ra.InputError as error:
        print("limit" in str(error))
"""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, env=environment
    )
    assert done.stdout.split() == ["True"] * 8, done.stderr
