import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
import torch
from scipy.interpolate import RBFInterpolator

from cases import cusp
from ratapprox import InputError, compare, minimax
from ratapprox._compare import contenders
from ratapprox.cli import main, read_table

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


def test_a_method_takes_options_and_a_label():
    """The best line for x**2 + x on [-1, 1] misses by 1/2. The network has 22 numbers."""
    line = {"method": "bisection", "label": "line", "deg": (1, 0)}
    deep = {"method": "GELU", "width": 3, "depth": 2, "optimizer": "adam", "epochs": 4}
    methods = [line, deep, {"method": "AAA", "width": 1}]
    found = compare(lambda x: x**2 + x, (-1, 1), methods=methods)
    assert by_method(found, "error")["line"] == pytest.approx(0.5, rel=2e-3)
    assert by_method(found, "parameters") == {"line": 2, "GELU": 22, "AAA": 40}
    history = found.models["GELU"].history
    assert (history.optimizer, len(history.losses)) == ("adam", 4)
    assert "failed" in by_method(found, "note")["AAA"]


def test_a_method_of_the_users_own():
    def cubic(values, points):
        values *= 2  # which no other method may see
        return np.polynomial.Polynomial.fit(points, values / 2, 3)

    def unfinished(values, points):
        return lambda x: x[:1]

    own = {"method": minimax, "deg": (3, 0)}
    found = compare(X**3, X, methods=[cubic, unfinished, own, "spline"])
    errors = by_method(found, "held_out_error")
    assert errors.pop("unfinished") == np.inf
    assert errors == pytest.approx({"cubic": 0, "minimax": 0, "spline": 0}, abs=1e-12)
    assert "gave 1 value(s) for 200 points" in str(found)
    assert by_method(found, "parameters")["cubic"] is None


def test_the_users_model_takes_points_as_its_fit_did(rng):
    x = rng.random((60, 2))
    found = compare(x @ [1, 2], x, methods=[lambda values, x: RBFInterpolator(x, values)])
    assert found.best(0.5, 0.25) == pytest.approx(1)


def test_the_users_own_held_out_samples_may_lie_beyond_the_others():
    """1 / (2 - x) has a pole between the two sets, and the fit must have none there."""
    beyond = np.array([1.5, 3.0])
    found = compare(X**2, X, parameters=3, methods=["polynomial"], held_out=(beyond, beyond))
    assert found.plot().axes[0].lines[1].get_xdata().max() == 3
    assert found.rows[0]["held_out_error"] == pytest.approx(6)
    assert "fitted on 200 points and tested on 2 others" in str(found)
    found = compare(1 / (2 - X), X, parameters=3, methods="minimax", held_out=(beyond, beyond))
    assert (found.best.domain, found.best.pole_free) == (((-1, 3),), True)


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
        (X, {"methods": ["AAA", {"method": "aaa", "deg": 3}]}, "twice"),
        (X, {"methods": [{"method": "spline", "deg": 3}]}, "no options"),
        (X, {"methods": [{"method": "XNet", "depth": 2}]}, "one hidden layer"),
        (X, {"held_out": 0.3}, "must be a pair"),
        (X, {"held_out": (X, np.column_stack([X, X]))}, "2 variable"),
        (X, {"loss": "l1"}, "loss"),
        (X, {"parameters": 10**5}, "parameters"),
        (X, {"parameters": 10, "methods": ["XNet"]}, "not within 10%"),
    ],
)
def test_bad_input_is_named(values, options, message):
    with pytest.raises(InputError, match=message):
        compare(values, X, **options)


def test_a_table_is_read_as_the_fits_take_it(tmp_path):
    (path := tmp_path / "data.csv").write_text("t;p;v\n1;2,5;7\n2;3,5;8\n")
    values, points = read_table(str(path), "t", 2, decimal="comma", delimiter=";")
    assert (values.tolist(), points.tolist()) == ([2.5, 3.5], [1, 2])
    assert np.array(read_table(path, [3, "t"], "p")[1]).tolist() == [[7, 8], [1, 2]]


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
