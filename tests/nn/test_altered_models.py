"""Closed forms are used only where they agree with calling the model."""

import numpy as np
import pytest
import torch
from torch.nn.utils import parametrizations, prune

import ratapprox
from ratapprox import InputError, nn

X = torch.linspace(-1, 1, 60, dtype=torch.float64)[:, None]


class Scaled(torch.nn.Linear):
    def forward(self, x):
        return 3 * super().forward(x)


def pruned(model):
    prune.l1_unstructured(model.hidden[0], "weight", 0.3)
    with torch.no_grad():
        model.hidden[0].weight_orig.mul_(1.5)  # as an optimiser's step does


def normalised(model):
    with pytest.warns(FutureWarning):
        torch.nn.utils.weight_norm(model.output)
    with torch.no_grad():
        model.output.weight_g.mul_(2)


SAME_KIND = {
    "prune": pruned,
    "weight_norm": normalised,
    "a parametrisation": lambda model: parametrizations.weight_norm(model.output),
}
CHANGES = SAME_KIND | {
    "a hook": lambda model: model.register_forward_hook(lambda _, x, y: y * x[0] + 2),
    "a hook on a part of the domain": lambda model: model.register_forward_hook(
        lambda _, x, y: y + (x[0] - 0.99).relu()
    ),
    "a hook on a layer": lambda model: model.output.register_forward_pre_hook(
        lambda _, x: x[0] ** 2
    ),
    "a layer of its own": lambda model: setattr(
        model, "output", Scaled(6, 1).to(model.output.weight)
    ),
}


@pytest.fixture(params=CHANGES)
def changed(request):
    model = nn.XNet(1, 6).double()
    CHANGES[request.param](model)
    return model


def slope(model):
    x = X.clone().requires_grad_()
    return torch.autograd.grad(model(x).sum(), x)[0]


def test_derivatives_are_those_of_the_call(changed):
    u, u_x = nn.derivatives(changed, X, [(0,), (1,)])
    torch.testing.assert_close((u, u_x), (changed(X), slope(changed)))


def test_best_loss_is_that_of_the_call(changed):
    term = nn.Pointwise(X, lambda x, u_x: u_x - torch.cos(x), [(1,)])
    history = nn.train_residuals(changed, term, epochs=25)
    loss = (slope(changed) - torch.cos(X)).square().mean().item()
    assert history.best_loss == pytest.approx(loss, rel=1e-4)
    assert loss < 0.05


@pytest.mark.parametrize("optimizer", ["lm", "adam"])
@pytest.mark.parametrize("name", CHANGES)
def test_float32_models_train_too(name, optimizer):
    model, y = nn.XNet(1, 6), 2 + torch.sin(X)
    CHANGES[name](model)
    first = (model(X.float()) - y).square().mean().item()
    history = nn.train(model, X, y, optimizer=optimizer, epochs=20)
    assert history.best_loss == pytest.approx((model(X.float()) - y).square().mean().item())
    assert history.best_loss < first / 30


@pytest.mark.parametrize("name", CHANGES)
def test_to_rational_is_the_call_or_refuses(name):
    CHANGES[name](model := nn.XNet(1, 6).double())
    if name in SAME_KIND:
        np.testing.assert_allclose(nn.to_rational(model)(X.numpy()), model(X).detach(), atol=1e-12)
    else:
        with pytest.raises(InputError, match="hook"):
            nn.to_rational(model)


def test_a_change_to_a_known_class_is_seen(monkeypatch):
    monkeypatch.setattr(torch.nn.Tanh, "forward", lambda _, x: torch.sin(x))
    model = nn.MLP([1, 5, 1], "tanh").double()
    torch.testing.assert_close(nn.derivatives(model, X, [(1,)])[0], slope(model))


def test_tied_weights_train_as_inside_sequential():
    losses = []
    for wrap in (lambda model: model, torch.nn.Sequential):
        torch.manual_seed(0)
        model = nn.MLP([1, 4, 4, 4, 1], "tanh").double()
        model.hidden[2].weight = model.hidden[1].weight
        losses.append(nn.train(wrap(model), X, torch.sin(3 * X), epochs=30).losses)
    np.testing.assert_allclose(*losses, rtol=1e-3)


@pytest.mark.parametrize("optimizer", ["adam", "lbfgs", "lm"])
def test_training_inside_autocast_learns(optimizer):
    model, x = nn.MLP([1, 8, 1], "tanh"), X.float()
    with torch.autocast("cpu"):
        model(x)
        history = nn.train(model, x, x * x, optimizer=optimizer, epochs=40)
        assert (model(x) - x * x).square().mean() < 3e-3
    assert history.best_loss == pytest.approx((model(x) - x * x).square().mean().item(), rel=1e-2)


def test_best_loss_is_without_dropout_and_batch_statistics():
    layers = (
        torch.nn.Linear(1, 8),
        torch.nn.BatchNorm1d(8),
        torch.nn.Dropout(),
        torch.nn.Linear(8, 1),
    )
    model = torch.nn.Sequential(*layers).double()
    history = nn.train(model, X, X, optimizer="adam", epochs=5)
    assert model.training
    assert history.best_loss == pytest.approx((model.eval()(X) - X).square().mean().item())


@pytest.mark.parametrize("network", [nn.XNet, nn.CauchyNet])
def test_a_domain_of_unix_times_stays_in_place(network):
    model, t = network(1, 6, domain=(1.7e9 + 1, 1.7e9 + 11)), 1.7e9 + 6 + 5 * X
    with pytest.raises(InputError, match="double"):
        nn.train(model, t, X)
    assert nn.to_rational(model.double()).domain == ((1.7e9 + 1, 1.7e9 + 11),)
    assert nn.train(model, t, torch.sin(X), loss="uniform", epochs=100).best_loss < 1e-3


def test_a_loaded_domain_is_not_replaced():
    model = nn.XNet(1, 2, domain=(0.1, 0.7))
    model.load_state_dict(nn.XNet(1, 2, domain=(0, 4)).state_dict())
    assert nn.to_rational(model.double()).domain == ((0, 4),)


@pytest.mark.parametrize("argument", ["gelu", 64, 1, None])
def test_rational_activation_takes_no_name_or_width(argument):
    with pytest.raises(InputError, match="trainable"):
        nn.RationalActivation(argument)


def test_cauchy_activation_does_not_broadcast_over_channels():
    with pytest.raises(InputError, match="last axis"):
        nn.CauchyActivation(8)(torch.ones(2, 8, 1, 1))


def test_a_module_of_one_variable_is_elementwise():
    module = nn.to_module(ratapprox.aaa(np.exp, (0, 12)))
    for x in (torch.arange(4), torch.arange(12.0).view(2, 6), torch.tensor(2.0), X + 1):
        torch.testing.assert_close(module(x).double(), x.double().exp(), rtol=1e-6, atol=0)
    slopes = torch.func.vmap(torch.func.jacrev(module))(X + 1)
    torch.testing.assert_close(slopes[:, 0], (X + 1).exp())


@pytest.mark.parametrize("power", [1, 2])
def test_a_module_keeps_a_relative_error_all_the_way_to_infinity(power):
    def f(x):
        return np.exp(1 / (1 + x)) / (1 + x) ** power

    r = ratapprox.minimax(f, (0, np.inf), deg=(3, 3 + power), weight="relative")
    x = 10.0 ** np.arange(0, 140, 3)
    np.testing.assert_allclose(nn.to_module(r)(torch.tensor(x)), f(x), rtol=1.1 * r.error)


def test_a_module_reaches_an_infinite_end():
    module = nn.to_module(ratapprox.minimax(np.tanh, (0, np.inf), deg=8))
    assert module(torch.tensor([1e30, torch.inf])).tolist() == pytest.approx([1, 1], abs=1e-6)
