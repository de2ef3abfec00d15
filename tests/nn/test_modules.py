import shutil

import numpy as np
import pytest
import torch

import ratapprox
from ratapprox import InputError, nn
from ratapprox.nn._mlp import ACTIVATIONS

MODELS = {
    **{name: lambda name=name: nn.MLP([2, 4, 3, 2], name) for name in ACTIVATIONS},
    "XNet": lambda: nn.XNet(2, 4, 2, domain=[(0, 1), (-3, 2)]),
    "CauchyNet": lambda: nn.CauchyNet(2, 4, 2, domain=[(0, 1), (-3, 2)]),
}
EACH = pytest.mark.parametrize("name", MODELS)
OURS = pytest.mark.parametrize("name", ["rational", "pau", "XNet", "CauchyNet"])
DEVICES = ["cpu", "meta", *["cuda"] * torch.cuda.is_available()]


def test_a_rational_network_starts_with_the_best_fit_to_relu():
    x = torch.linspace(-1, 1, 2001)
    # Half of the best error for |x| at type (2, 2).
    assert (nn.MLP([1, 1, 1]).activations[0](x) - x.relu()).abs().max().item() == pytest.approx(
        4.368901e-2 / 2, rel=1e-3
    )
    assert nn.count_parameters(nn.RationalActivation(trainable=False)) == 0


@pytest.mark.parametrize("scale", [0, 1, 100])
def test_no_coefficients_give_a_real_pole(scale):
    for _ in range(20):
        model = nn.MLP([1, 1, 1])
        with torch.no_grad():
            model.activations[0].coefficients.copy_(scale * torch.randn(6))
        assert np.abs(nn.to_rational(model).poles().imag).min() > 0
        assert model(torch.linspace(-9, 9, 1001)[:, None]).isfinite().all()


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
@pytest.mark.parametrize("make", [nn.RationalActivation, nn.PAU, lambda: nn.CauchyActivation(4)])
def test_half_precision_stays_finite(make, dtype):
    x = torch.tensor([-6e4, -300, 0, 6e4], dtype=dtype, requires_grad=True)
    y = make().to(dtype)(x)
    assert y.dtype == dtype
    assert y.isfinite().all()
    assert torch.autograd.grad(y.sum(), x)[0].isfinite().all()


def test_any_shape_and_stride():
    activation, x = nn.RationalActivation(), torch.randn(3, 4, 5)
    torch.testing.assert_close(
        activation(x.permute(2, 0, 1)[::2]), activation(x).permute(2, 0, 1)[::2]
    )
    assert activation(x[0, 0, 0]).shape == ()
    assert activation(x[:0]).shape == (0, 4, 5)


def test_the_cauchy_formulas():
    activation, t = nn.CauchyActivation(3), torch.randn(5, 3)
    d = torch.nn.functional.softplus(activation.raw_d) + activation.d_min
    torch.testing.assert_close(activation(t), (activation.l1 * t + activation.l2) / (t**2 + d**2))
    model, x = nn.CauchyNet(2, 3, 2, complex_output=True).double(), torch.rand(5, 2).double()
    atoms = (1 / (model.poles() - x[:, None])).prod(dim=2)
    torch.testing.assert_close(model(x), atoms @ torch.view_as_complex(model.coefficients).T)


def test_cauchy_poles_keep_their_margin():
    model = nn.CauchyNet(1, 8, domain=(0, 10), margin=0.1)
    assert model.margin_penalty(0.1) == 0
    with torch.no_grad():
        model.raw_height.fill_(-1e3), model.position.zero_()
    assert model.poles().imag.abs().min().item() == pytest.approx(0.5)
    assert model.margin_penalty(0.3).item() == pytest.approx(0.04)


def test_the_papers_parameter_counts():
    assert nn.count_parameters(nn.XNet(2, 20)) == 141
    assert nn.count_parameters(nn.CauchyNet(2, 400, complex_output=True)) == 2400
    assert nn.matching_width(lambda width: nn.MLP([2, *[width] * 4, 2], "tanh"), 30_802) == 100


@OURS
def test_first_and_second_derivatives_in_inputs_and_parameters(name):
    model, x = MODELS[name]().double(), torch.rand(2, 2, dtype=torch.float64, requires_grad=True)
    names, parameters = zip(*model.named_parameters(), strict=True)

    def call(x, *values):
        return torch.func.functional_call(model, dict(zip(names, values, strict=True)), x)

    assert torch.autograd.gradgradcheck(call, (x, *parameters), fast_mode=True)


@EACH
def test_state_dict_seed_dtype_device_and_autocast(name):
    torch.manual_seed(1)
    model, other, x = MODELS[name](), MODELS[name](), torch.rand(5, 2)
    torch.manual_seed(1)
    assert torch.equal(MODELS[name]()(x), model(x))
    other.load_state_dict(model.state_dict())
    assert torch.equal(other(x), model(x))
    torch.testing.assert_close(other.double()(x.double()).float(), model(x), atol=1e-4, rtol=1e-4)
    with torch.autocast("cpu", torch.bfloat16):
        assert model(x).isfinite().all()
    for device in DEVICES[::-1]:
        assert MODELS[name]().to(device)(x.to(device)).shape == (5, 2)


@OURS
def test_func_export_and_a_full_graph(name):
    model, x = MODELS[name](), torch.rand(5, 2)
    torch.testing.assert_close(torch.func.vmap(model)(x), model(x))
    torch.testing.assert_close(torch.export.export(model, (x,)).module()(x), model(x))
    torch.testing.assert_close(
        torch.compile(model, fullgraph=True, backend="aot_eager")(x), model(x)
    )


@pytest.mark.skipif(not shutil.which("c++"), reason="torch.compile needs a C++ compiler")
def test_the_compiled_activation_has_the_same_gradient():
    activation, x = nn.RationalActivation(), torch.randn(8, 16)
    fast, plain = (
        torch.autograd.grad(f(x).sum(), activation.coefficients)
        for f in (torch.compile(activation, fullgraph=True), activation)
    )
    torch.testing.assert_close(fast, plain, rtol=1e-4, atol=1e-4)


def test_factories_and_bad_arguments():
    assert isinstance(nn.MLP([1, 3, 1], torch.nn.Softplus).activations[0], torch.nn.Softplus)
    assert nn.MLP([1, 3, 1], nn.CauchyActivation).activations[0].width == 3
    for make, cause in [
        (lambda: nn.MLP([1, 3, 1], "rationale"), "activation"),
        (lambda: nn.MLP([1]), "sizes"),
        (lambda: nn.XNet(1, 0), "at least 1"),
        (lambda: nn.XNet(2, 3, domain=(1, 1)), "a < b"),
        (lambda: nn.XNet(1, 3)(torch.zeros(5)), "one column per input"),
    ]:
        with pytest.raises(ratapprox.InputError, match=cause):
            make()
    assert issubclass(InputError, ValueError)
