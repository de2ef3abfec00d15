import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
import torch

from cases import cusp
from ratapprox import InputError, compare
from ratapprox._compare import contenders
from ratapprox.cli import main

X = np.linspace(-1, 1, 200)
AXIS = np.linspace(0, 1, 12)
PLAIN = ["polynomial", "spline"]


@pytest.fixture(autouse=True)
def _short_training(monkeypatch):
    monkeypatch.setattr(contenders, "EPOCHS", 10)


def by_method(found, key):
    return {row["method"]: row[key] for row in found.rows}


@pytest.mark.parametrize(("loss", "classical"), [("uniform", "minimax"), ("mse", "least squares")])
@pytest.mark.parametrize("points", [(X,), (AXIS, AXIS)])
def test_every_method_gets_one_size_and_is_called_alike(points, loss, classical):
    mesh, state = np.meshgrid(*points, indexing="ij"), torch.get_rng_state()
    values = np.tanh(3 * sum(mesh))
    found = compare(values, points, loss=loss)
    assert {classical, *PLAIN, "ReLU", "XNet", "CauchyNet"} < found.models.keys()
    assert len(found.models) == len(found.rows)
    for row in found.rows:
        errors = np.abs(pickle.loads(pickle.dumps(found.models[row["method"]]))(*mesh) - values)
        expected = errors.max() if loss == "uniform" else np.mean(errors**2)
        assert row["error"] == pytest.approx(expected, abs=1e-14)
        assert 36 <= row["parameters"] <= 44
        assert np.ndim(found.models[row["method"]](*[0.5] * len(points))) == 0
    held_out = [row["held_out_error"] for row in found.rows]
    assert held_out == sorted(held_out)
    assert found.best is found.models[found.rows[0]["method"]]
    assert torch.get_rng_state().equal(state)


def test_the_plain_fits_are_the_best_of_their_kind():
    """The best cubic for x**4 on [-1, 1] misses by 1/8, and one piece of a spline is a cubic."""
    found = compare(lambda x: x**4, (-1, 1), parameters=4, methods=PLAIN)
    assert [*by_method(found, "held_out_error").values()] == pytest.approx([1 / 8] * 2, rel=0.02)


def test_a_callable_is_tested_between_its_points():
    (row,) = compare(cusp, X, methods="AAA").rows
    assert row["held_out_error"] > 100 * row["error"]


def test_held_out_samples_are_never_fitted(rng):
    """As many parameters as fitted samples meet the noise there, and miss it elsewhere."""
    noise, x = rng.normal(size=50), np.linspace(0, 1, 50)
    with pytest.warns(UserWarning, match="too many for 40"):
        found = compare(noise, x, methods=["spline", "polynomial"], loss="mse")
    assert "swings to" in by_method(found, "note")["polynomial"]
    assert np.count_nonzero(np.abs(found.models["spline"](x) - noise) > 1e-6) == 10
    held_out, error = (by_method(found, key)["spline"] for key in ("held_out_error", "error"))
    assert held_out == pytest.approx(5 * error)


def test_many_variables_get_an_additive_spline(rng):
    x = rng.random((200, 7))
    found = compare((x**2).sum(axis=1), x, methods=PLAIN, loss="mse")
    assert by_method(found, "held_out_error")["spline"] < 1e-20


def test_a_method_that_fails_gets_a_row_that_says_why():
    found = compare(
        np.tile(X, 2) + np.repeat([0, 1], 200), np.tile(X, 2), methods=["aaa", "spline"]
    )
    assert [*by_method(found, "error")] == ["spline", "AAA"]
    assert "failed: z repeats the point" in str(found)
    assert "AAA" not in found.models


def test_the_classical_rows_come_without_torch():
    script = (
        "import sys, numpy, ratapprox; sys.modules['torch'] = None;"
        "print(ratapprox.compare(numpy.exp, (0, 1), parameters=7))"
    )
    out = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert "type (3, 3)" in out
    assert "failed: This needs torch" in out


@pytest.mark.parametrize("variables", [1, 2, 3])
def test_the_picture_shares_its_scales(variables):
    axes = (np.linspace(0, 1, {1: 50, 2: 12, 3: 5}[variables]),) * variables
    figure = compare(lambda *x: cusp(sum(x)), axes, parameters=27, methods=PLAIN).plot()
    for first, second in zip(figure.axes[:2], figure.axes[2:4], strict=True):
        assert first.get_ylim() == second.get_ylim()
        if variables == 2:
            assert first.collections[0].get_clim() == second.collections[0].get_clim()


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (X * 1j, {}, "one real value"),
        (X, {"methods": ["forest"]}, "methods must be"),
        (X, {"loss": "l1"}, "loss"),
        (X, {"parameters": 10**5}, "parameters"),
        (X, {"parameters": 10, "methods": ["XNet"]}, "not within 10%"),
    ],
)
def test_bad_input_is_named(values, options, message):
    with pytest.raises(InputError, match=message):
        compare(values, X, **options)


def test_the_command(tmp_path, capsys):
    np.savetxt(tmp_path / "data.csv", np.column_stack([X, 1 / (X + 2)]), delimiter=",")
    options = ["--parameters", "3", "--method", "minimax", "--method", "spline", "--method", "XNet"]
    picture = tmp_path / "found.png"
    assert (
        main(["compare", str(tmp_path / "data.csv"), *options, "--json", "--plot", str(picture)])
        == 0
    )
    best, _, failed = json.loads(capsys.readouterr().out)["rows"]
    assert (best["method"], best["held_out_error"] < 1e-14, failed["error"]) == (
        "minimax",
        True,
        None,
    )
    assert picture.read_bytes().startswith(b"\x89PNG")
