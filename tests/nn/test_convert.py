import numpy as np
import pytest
import torch

import ratapprox
from cases import GRID, fits_of_every_kind, graded, runge
from ratapprox import InputError, nn
from study import predict


def test_the_rational_network_is_a_rational_function_of_type_21_20():
    model, x = nn.MLP([1, 10, 1], "rational").double(), np.linspace(-50, 50, 999)
    r = nn.to_rational(model)
    assert r.degree == (21, 20)
    np.testing.assert_allclose(r(x), predict(model, x), atol=1e-12)
    assert (r.error, r.pole_free) == (None, True)


@pytest.mark.parametrize(
    "make",
    [
        lambda: nn.XNet(1, 5, 2, domain=(2, 7)),
        lambda: nn.CauchyNet(1, 4, domain=(2, 7)),
        lambda: nn.CauchyNet(1, 4, 3, complex_output=True),
        lambda: nn.MLP([1, 3, 1], "rational-relu"),
    ],
)
def test_to_rational_computes_what_the_network_does(make, tmp_path):
    model = make().double()
    ratapprox.save(nn.to_rational(model), tmp_path / "r.json")
    np.testing.assert_allclose(
        ratapprox.load(tmp_path / "r.json")(9 * GRID), predict(model, 9 * GRID), atol=1e-13
    )


@pytest.mark.parametrize("model", [nn.MLP([1, 3, 1], "tanh"), nn.MLP([1, 3, 3, 1]), nn.XNet(2, 3)])
def test_other_networks_are_refused(model):
    with pytest.raises(InputError):
        nn.to_rational(model)


@pytest.mark.parametrize(("name", "r"), fits_of_every_kind().items())
def test_to_module_computes_what_the_fit_does(name, r):
    points = np.tile(np.linspace(0, 1, 7)[:, None], r.variables)
    np.testing.assert_allclose(
        nn.to_module(r)(torch.tensor(points)), r(*points.T).reshape(7, -1), rtol=1e-10, atol=1e-13
    )


def test_to_module_is_smooth_at_support_points():
    x = torch.linspace(0, 1, 15, dtype=torch.float64)[:, None].requires_grad_()
    module = nn.to_module(ratapprox.aaa(np.exp, x.detach().numpy()), trainable=True)
    torch.testing.assert_close(torch.autograd.grad(module(x).sum(), x)[0], x.exp())
    assert nn.count_parameters(module) > 0


@pytest.mark.parametrize(("width", "error"), [(16, 1e-4), (32, 1e-6)])
def test_from_aaa_on_a_singular_function(width, error):
    side, x = np.logspace(-15, 0, 500), graded(-1, 1)
    model = nn.XNet.from_aaa(
        lambda x: abs(x) ** 0.5, np.concatenate([-side, [0], side]), width=width
    )
    assert np.abs(predict(model, x) - np.abs(x) ** 0.5).max() < error


@pytest.mark.parametrize(
    "f", [runge, np.sin, np.exp, lambda x: x, lambda x: np.log(x + 1.1), lambda x: np.tanh(5 * x)]
)
def test_from_aaa_with_real_poles_and_polynomial_parts(f):
    x = np.linspace(-1, 1, 777)
    assert np.abs(predict(nn.XNet.from_aaa(f, GRID, width=12), x) - f(x)).max() < 1e-8
