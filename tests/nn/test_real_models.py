"""Rational activations in ordinary networks, and training on noisy data."""

import copy

import numpy as np
import pytest
import torch
from torch.nn import functional

from ratapprox import InputError, nn

T = torch.linspace(-10, 10, 4001)
INITS = {"relu": torch.relu, "gelu": functional.gelu, "silu": functional.silu, "tanh": torch.tanh}


@pytest.mark.parametrize(("degree", "error"), [((3, 2), 0.27), ((4, 4), 0.1), ((15, 14), 1e-3)])
@pytest.mark.parametrize("init", [*INITS, functional.softplus, np.arctan])
def test_it_starts_near_its_init_out_to_ten(init, degree, error):
    expected = torch.atan(T) if init is np.arctan else INITS.get(init, init)(T)
    assert (nn.RationalActivation(init=init, degree=degree)(T) - expected).abs().max() < error


def test_no_coefficients_give_a_real_pole():
    activation = nn.RationalActivation(groups=50).double()
    torch.nn.init.normal_(activation.coefficients)
    with torch.no_grad():
        activation.coefficients[:, 5] = 0
    assert activation(-1 / activation.coefficients[:, 4]).isfinite().all()


def test_each_group_has_its_own_coefficients():
    activation, x = nn.RationalActivation(groups=3, dim=1), torch.randn(2, 6, 5, 5)
    before = activation(x)
    with torch.no_grad():
        activation.coefficients[1, 1] += 1
    shifts = (activation(x) - before).mean(dim=(0, 2, 3))
    assert shifts.tolist() == pytest.approx([0, 0, 1, 1, 0, 0], abs=1e-5)
    with pytest.raises(InputError, match="3 groups"):
        activation(x[:, :4])


@pytest.mark.parametrize("options", [{"degree": (5, 4)}, {"groups": 2}])
def test_a_network_of_them_trains(options):
    model = nn.MLP([1, 4, 1], lambda: nn.RationalActivation(init="tanh", **options)).double()
    assert nn.train(model, T[::40] / 10, torch.sin(T[::40] / 4), epochs=40).best_loss < 1e-6


@pytest.mark.parametrize(
    "options", [{"degree": (3, 3)}, {"degree": (1, 4)}, {"init": "swish"}, {"init": torch.exp}]
)
def test_bad_options_are_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        nn.RationalActivation(**options)


def change(before, after):
    return ((after - before).abs().max() / before.abs().max()).item()


def test_a_trained_cnn_keeps_its_outputs():
    layers = torch.nn
    model = layers.Sequential(
        *(layers.Conv2d(1, 8, 3), layers.BatchNorm2d(8), layers.ReLU(inplace=True)),
        *(layers.Conv2d(8, 8, 3), layers.SiLU(), layers.Flatten()),
        *(layers.Linear(128, 16), layers.ReLU(), layers.Linear(16, 2)),
    )
    x, optimizer = torch.randn(256, 1, 8, 8), torch.optim.Adam(model.parameters(), 0.01)
    for _ in range(100):
        optimizer.zero_grad()
        functional.cross_entropy(model(x), (x.sum(dim=(1, 2, 3)) > 0).long()).backward()
        optimizer.step()
    before = model.eval()(x)
    assert nn.replace_activations(model) is model
    assert sum(isinstance(module, nn.RationalActivation) for module in model.modules()) == 3
    assert change(before, model(x)) < 0.01
    assert change(before, copy.deepcopy(model).half()(x.half())) < 0.01


@pytest.mark.parametrize("activation", ["relu", "gelu", torch.nn.GELU()])
def test_a_transformer_uses_them_in_evaluation_mode(activation):
    layer = torch.nn.TransformerEncoderLayer(16, 2, 32, activation=activation, batch_first=True)
    model, x = torch.nn.TransformerEncoder(layer, 2).eval(), torch.randn(4, 9, 16)
    padding = torch.arange(9) >= torch.tensor([[9], [7], [8], [9]])
    with torch.no_grad():
        before = model(x)
        assert change(before, nn.replace_activations(model)(x)) < 0.01
        assert model(x, src_key_padding_mask=padding).isfinite().all()
        model.layers[0].activation.coefficients[1] += 50
        assert change(before, model(x)) > 0.1


def test_a_copy_of_a_decoder_keeps_them():
    layer = torch.nn.TransformerDecoderLayer(8, 2, 16, activation="gelu").eval()
    x = torch.randn(3, 2, 8)
    assert copy.deepcopy(nn.replace_activations(layer))(x, x).equal(layer(x, x))


@pytest.mark.parametrize(("method", "rate"), [(torch.optim.SGD, 1e-2), (torch.optim.Adam, 1e-3)])
def test_training_goes_on_at_ordinary_rates(method, rate):
    layers, x = torch.nn, torch.randn(64, 1, 8, 8)
    model = layers.Sequential(
        *(layers.Conv2d(1, 8, 3), layers.BatchNorm2d(8), layers.ReLU(), layers.Conv2d(8, 8, 3)),
        *(layers.GELU(), layers.Flatten(), layers.Linear(128, 2)),
    )
    optimizer, losses = method(nn.replace_activations(model).parameters(), rate), []
    for _ in range(30):
        optimizer.zero_grad()
        losses.append(functional.mse_loss(model(x), x[:, 0, 3, 3:5]))
        losses[-1].backward()
        optimizer.step()
    assert max(losses) == losses[0] > 1.3 * losses[-1]


def test_a_final_sigmoid_still_gives_probabilities():
    model = nn.replace_activations(torch.nn.Sequential(torch.nn.Sigmoid(), torch.nn.Sigmoid()))
    assert [type(part) for part in model] == [nn.RationalActivation, torch.nn.Sigmoid]


def test_a_model_without_activations_is_refused():
    with pytest.raises(InputError, match="no activation"):
        nn.replace_activations(torch.nn.Linear(1, 1))


def test_validation_keeps_the_parameters_that_generalise(rng):
    x = rng.uniform(-1, 1, (500, 5))
    y = x[:, 0] + x[:, 1] ** 2 + rng.normal(0, 0.4, 500)
    model, unseen = nn.XNet(5, 16).double(), (x[150:], y[150:])
    history = nn.train(model, x[:150], y[:150], validation=unseen, patience=15)
    loss = np.mean((model(torch.tensor(unseen[0])).detach().numpy()[:, 0] - unseen[1]) ** 2)
    assert loss == pytest.approx(min(history.validation_losses))
    assert loss < 0.75 * y.var()
    assert len(history.losses) == np.argmin(history.validation_losses) + 16
    assert history.best_loss == pytest.approx(history.losses[-16])


def test_a_share_for_validation_is_not_trained_on(rng):
    x, y = np.linspace(-1, 1, 20), rng.normal(size=20)
    history = nn.train(nn.XNet(1, 20).double(), x, y, validation=0.25, epochs=150)
    assert history.losses[-1] < 1e-3 * history.validation_losses[-1]
    with pytest.raises(InputError, match="validation"):
        nn.train(nn.XNet(1, 2), x, y, validation=5)
