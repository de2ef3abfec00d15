"""The networks on a CUDA device. Without one, these tests are skipped."""

import copy
import math

import numpy as np
import pytest
import torch

import ratapprox
from cases import GRID, runge
from ratapprox import nn

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")

NETWORKS = {
    "XNet": lambda: nn.XNet(1, 8),
    "CauchyNet": lambda: nn.CauchyNet(1, 10),
    "rational": lambda: nn.MLP([1, 10, 1], "rational"),
}


@pytest.mark.parametrize("name", NETWORKS)
@pytest.mark.parametrize("optimizer", ["lm", "adam", "lbfgs"])
@pytest.mark.parametrize("loss", ["mse", "uniform"])
def test_a_network_trains_and_converts(name, optimizer, loss):
    model, state = NETWORKS[name]().double().cuda(), torch.cuda.get_rng_state()
    nn.train(model, GRID, runge(GRID), loss=loss, optimizer=optimizer, epochs=60, validation=0.2)
    assert all(p.is_cuda for p in model.parameters())
    assert torch.cuda.get_rng_state().equal(state)
    assert np.abs(nn.to_rational(model)(GRID) - runge(GRID)).max() < 0.06


@pytest.mark.parametrize("name", NETWORKS)
def test_an_equation_is_solved_from_points_on_the_cpu(name):
    model, x = NETWORKS[name]().double().cuda(), torch.linspace(-1, 1, 80).double()[:, None]
    equation = nn.Pointwise(x, lambda x, u, u_x: u_x - u, orders=[(0,), (1,)])
    nn.train_residuals(model, [equation, nn.Pointwise(0 * x[:1], lambda x, u: u - 1)], epochs=100)
    assert model(x[-1:].cuda()).item() == pytest.approx(math.e, rel=1e-3)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_replaced_activations_keep_a_model_under_autocast(dtype):
    block = torch.nn.TransformerEncoderLayer(32, 2, activation="gelu", batch_first=True)
    block, tokens = block.cuda().eval(), torch.randn(4, 9, 32, device="cuda")
    replaced = nn.replace_activations(copy.deepcopy(block))
    with torch.autocast("cuda", dtype):
        after = replaced(tokens)
    torch.testing.assert_close(after.float(), block(tokens), atol=0.04, rtol=0)
    after.square().sum().backward()
    assert all(p.grad.isfinite().all() for p in replaced.parameters())


@pytest.mark.parametrize("fit", [ratapprox.aaa, ratapprox.minimax, ratapprox.least_squares])
def test_a_fit_as_a_module(fit):
    module, x = nn.to_module(fit(runge, GRID, deg=2)).cuda(), torch.from_numpy(GRID).cuda()
    np.testing.assert_allclose(module(x).detach().cpu(), runge(GRID), atol=1e-12)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", NETWORKS)
def test_a_compiled_network_agrees_with_the_cpu(name):
    model, x = NETWORKS[name](), torch.rand(50, 1)
    compiled = torch.compile(copy.deepcopy(model).cuda(), fullgraph=True)
    torch.testing.assert_close(compiled(x.cuda()).cpu(), model(x), atol=1e-4, rtol=1e-4)
