import copy

import numpy as np
import pytest
import torch

import papers
from cases import GRID, cusp, runge
from ratapprox import ConvergenceWarning, InputError, nn
from ratapprox.nn import _levenberg_marquardt, _objectives

X = np.linspace(-1, 1, 100)


def errors(model, x, y):
    points = torch.tensor(x, dtype=next(model.parameters()).dtype)[:, None]
    return model(points).detach().double().numpy()[:, 0] - y


@pytest.mark.parametrize(
    ("name", "activation", "split"),
    [
        ("ReLU", "relu", False),
        ("fixed rational", "rational-relu", False),
        ("learnt rational", "rational", False),
        ("rational, split training", "rational", True),
    ],
)
def test_adamax_matches_the_paper(name, activation, split):
    history = nn.train(
        nn.MLP([1, 10, 1], activation),
        GRID,
        cusp(GRID),
        loss="uniform",
        optimizer="adamax",
        split=split,
    )
    assert history.best_loss <= 1.25 * papers.CUSP_NETWORKS[name, "uniform", 10, 200][1]


def test_levenberg_marquardt_gains_digits():
    model = nn.MLP([1, 10, 1]).double()
    assert nn.train(model, GRID, cusp(GRID), loss="uniform").optimizer == "lm"
    assert np.abs(errors(model, GRID, cusp(GRID))).max() < 2e-3
    model = nn.XNet(1, 16).double()
    nn.train(model, GRID, runge(GRID), epochs=150)
    assert np.abs(errors(model, X, runge(X))).max() < 1e-6


@pytest.mark.parametrize("optimizer", ["lm", "adam"])
@pytest.mark.parametrize(("height", "offset", "a", "b"), [(1e6, 1e7, -1, 1), (1e-6, 0, 1000, 1024)])
def test_units_do_not_matter(optimizer, height, offset, a, b):
    losses = []
    for y, domain in ((runge(X), (-1, 1)), (height * runge(X) + offset, (a, b))):
        torch.manual_seed(0)
        model = nn.XNet(1, 6, domain=domain).double()
        losses.append(
            nn.train(model, np.linspace(*domain, 100), y, optimizer=optimizer, epochs=10).best_loss
        )
    assert losses[1] / height**2 == pytest.approx(losses[0], rel=0.5)


@pytest.mark.parametrize("optimizer", ["lm", "adam", "adamax", "adamw", "lbfgs"])
@pytest.mark.parametrize(("loss", "split"), [("mse", False), ("uniform", True)])
def test_the_best_parameters_stay_and_a_seed_repeats(optimizer, loss, split):
    model = nn.MLP([1, 4, 1])
    twin, state = copy.deepcopy(model), torch.get_rng_state()
    options = {"loss": loss, "optimizer": optimizer, "epochs": 12, "split": split, "seed": 3}
    history = nn.train(model, X, np.exp(X), **options)
    left = errors(model, X, np.exp(X))
    assert history.best_loss == min(history.losses) < history.losses[0]
    assert history.best_loss == pytest.approx(
        np.abs(left).max() if loss == "uniform" else np.mean(left**2)
    )
    assert next(model.parameters()).dtype == torch.float32
    assert torch.equal(state, torch.get_rng_state())
    assert (
        nn.train(twin, torch.tensor(X)[:, None], list(np.exp(X)), **options).losses
        == history.losses
    )


def test_adamw_comes_near_the_papers_figure_on_runges_function():
    errors = []
    for seed in range(3):
        torch.manual_seed(seed)
        history = nn.train(nn.XNet(1, 16).double(), GRID, runge(GRID), optimizer="adamw", seed=seed)
        errors.append(history.best_loss**0.5)
    # The paper's figure takes five times these epochs.
    assert min(errors) < 4 * papers.TABLE_1["runge", 16]["XNet"]


def test_adams_steps_suit_poles_near_the_axis():
    """An atom's peak is 400 here, so a step of the plain rate in its coefficient would be 10."""
    model, x = nn.CauchyNet(2, 100, distance=0.05).double(), 2 * torch.rand(300, 2).double() - 1
    history = nn.train_residuals(
        model, [nn.Pointwise(x, lambda x, u: u - x[:, :1])], optimizer="adam", epochs=30
    )
    assert max(history.losses) < 1
    assert history.best_loss < 1 / 6  # half the mean square of x


@pytest.mark.parametrize(("optimizer", "draws"), [("adam", 6), ("lm", 1)])
def test_adam_draws_new_points_at_each_epoch(optimizer, draws):
    drawn = []

    def points():
        drawn.append(torch.rand(20, 1))
        return drawn[-1]

    term = nn.Pointwise(points, lambda x, u: u - x)
    nn.train_residuals(nn.XNet(1, 3), [term], optimizer=optimizer, epochs=5)
    assert len({x.sum().item() for x in drawn}) == draws


@pytest.mark.parametrize("network", [nn.CauchyNet, nn.XNet])
@pytest.mark.parametrize("on_residuals", [False, True])
def test_adam_improves_a_model_that_is_already_close(network, on_residuals):
    model, x = network(1, 8).double(), torch.from_numpy(GRID[::5, None])
    nn.train(model, x, runge(x), epochs=40)
    if on_residuals:
        term = nn.Pointwise(x, lambda x, u: u - runge(x) - 0.003 * x)
        history = nn.train_residuals(model, [term], optimizer="adam", epochs=200)
    else:
        history = nn.train(model, x, runge(x) + 0.003 * x, optimizer="adam", epochs=20)
    assert history.best_loss < 0.003**2 / 3 / 10  # a tenth of the change's mean square


def test_patience_waits_for_adams_rate_to_fall(rng):
    options = {"optimizer": "adam", "epochs": 40, "patience": 1, "validation": 0.3}
    noise = rng.normal(size=100)
    assert len(nn.train(nn.XNet(1, 8), GRID[::10], noise, **options).losses) > 30
    assert len(nn.train(nn.XNet(1, 8), GRID[::10], noise, lr=0.05, **options).losses) < 30


def test_training_goes_on_from_where_it_is_and_respects_frozen_parameters():
    model = nn.XNet(1, 4).double()
    frozen = model.hidden[0].weight.requires_grad_(False).clone()
    first = nn.train(model, X, np.exp(X), epochs=20)
    assert nn.train(model, X, np.exp(X), epochs=1).losses[0] <= first.best_loss
    assert torch.equal(model.hidden[0].weight, frozen)


def test_any_module_with_several_outputs(rng):
    model, x = torch.nn.Linear(3, 2).double(), rng.normal(size=(50, 3))
    weights = rng.normal(size=(2, 3))
    nn.train(model, x, x @ weights.T + 1)
    np.testing.assert_allclose(model.weight.detach(), weights, atol=1e-10)


def test_complex_values():
    model = nn.CauchyNet(1, 6, complex_output=True).double()
    assert nn.train(model, X, np.exp(2j * X), epochs=300).best_loss < 1e-9


def test_the_uniform_loss_reaches_the_best_line():
    x = np.linspace(0, 1, 101)
    assert nn.train(
        torch.nn.Linear(1, 1).double(), x, x**2, loss="uniform"
    ).best_loss == pytest.approx(1 / 8, rel=0.01)


def test_blocks_give_the_same_steps_as_one_matrix(monkeypatch):
    monkeypatch.setattr(_levenberg_marquardt, "KEPT_ENTRIES", 0)
    model = nn.XNet(1, 3).double()
    whole = nn.train(copy.deepcopy(model), GRID, runge(GRID), epochs=5)
    monkeypatch.setattr(_objectives, "BLOCK_ENTRIES", 1)
    np.testing.assert_allclose(
        nn.train(model, GRID, runge(GRID), epochs=5).losses, whole.losses, rtol=1e-7
    )


def test_a_run_that_diverges_keeps_its_best_and_says_so():
    model = nn.MLP([1, 8, 8, 1], "polynomial")
    with pytest.warns(ConvergenceWarning, match="diverged"):
        history = nn.train(model, X, np.exp(X), optimizer="adam", lr=1e6, epochs=5)
    assert history.diverged
    assert np.mean(errors(model, X, np.exp(X)) ** 2) == pytest.approx(history.best_loss)


def test_residuals_may_use_autograd():
    model, x = nn.XNet(1, 4).double(), torch.linspace(0, 1, 30).double()[:, None].requires_grad_()

    def residuals(model):
        u = model(x)
        return torch.autograd.grad(u.sum(), x, create_graph=True)[0] + u, u[0] - 1

    nn.train_residuals(model, residuals, epochs=50)
    torch.testing.assert_close(model(x), torch.exp(-x), atol=1e-5, rtol=0)


@pytest.mark.parametrize(
    ("x", "y", "options", "cause"),
    [
        (X, X[1:], {}, "lengths"),
        (X * np.nan, X, {}, "NaN"),
        (X, np.column_stack([X, X]), {}, "2 column"),
        (np.column_stack([X, X]), X, {}, "shape"),
        (X, X, {"loss": "l1"}, "loss"),
        (X, X, {"optimizer": "sgd"}, "optimizer"),
        (X, X, {"epochs": -1}, "epochs"),
    ],
)
def test_bad_input(x, y, options, cause):
    with pytest.raises(InputError, match=cause):
        nn.train(nn.XNet(1, 2), x, y, **options)


@pytest.mark.parametrize("optimizer", ["adamw", "lbfgs", "lm"])
@pytest.mark.parametrize("network", [nn.CauchyNet, nn.XNet])
def test_the_units_of_y_make_no_difference(network, optimizer):
    x, errors = np.linspace(-1, 1, 60), []
    for offset, unit in ((0, 1), (0, 1e-9), (0, 1e9), (400, 1)):
        torch.manual_seed(0)
        model = network(1, 6).double()
        history = nn.train(model, x, offset + unit * np.sin(3 * x), optimizer=optimizer, epochs=8)
        errors.append(history.best_loss**0.5 / unit)
    assert max(errors) < 5 * errors[0]
    assert nn.to_rational(model)(0.5) == pytest.approx(model(torch.tensor([[0.5]]).double()).item())


@pytest.mark.parametrize("optimizer", ["adam", "lbfgs"])
def test_half_precision_trains(optimizer):
    x, model = np.linspace(-1, 1, 64), nn.MLP([1, 8, 1], "tanh").half()
    assert nn.train(model, x, np.sin(3 * x), optimizer=optimizer, epochs=20).best_loss < 0.01


def test_values_whose_squares_underflow_are_refused():
    with pytest.raises(InputError, match="Rescale y"):
        nn.train(nn.XNet(1, 3).double(), [0, 1], [1e-200, 2e-200])
