"""Training a module on data, or on any residuals."""

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

import torch
from torch import nn

from .._base.errors import InputError
from .._input.arguments import read_count
from ._data import Start, check_range, read_data, split_data
from ._generators import borrowed_generators
from ._gradient_descent import ADAMS
from ._history import History, keep_best
from ._mlp import needs_argument
from ._objectives import AnyResiduals, DataFit, Objective, evaluating, residuals_now
from ._plan import Plan
from ._pointwise import Pointwise, PointwiseSet

# The other optimisers' epochs by default: passes over data, and steps on residuals.
DATA_EPOCHS, RESIDUAL_EPOCHS = 200, 2000


def train(
    model: nn.Module,
    x: Any,
    y: Any,
    *,
    loss: str = "mse",
    optimizer: str = "auto",
    epochs: int | None = None,
    split: bool = False,
    seed: int = 0,
    lr: float | None = None,
    batch_size: int | None = None,
    validation: float | tuple[Any, Any] | None = None,
    patience: int | None = None,
    callback: Callable[[int, float], object] | None = None,
) -> History:
    """Fit a module to data, from its present parameters, and leave the best ones in it.

    Parameters
    ----------
    model : torch.nn.Module
        Any module from (N, inputs) to (N, outputs).
    x, y : array_like or Tensor
        Shapes (N, inputs) and (N, outputs), or (N,). Samples at which y is NaN, masked or
        infinite are left out, with a warning.
    loss : {"mse", "uniform"}
        The mean square, or the maximum, of the errors.
    optimizer : {"auto", "lm", "adam", "adamax", "adamw", "lbfgs"}
        "auto" is Levenberg-Marquardt up to 2,500 parameters. Above, it is Adam for "mse" and
        Adamax for "uniform". Levenberg-Marquardt works in float64 whatever the model's dtype.
    epochs : int, optional
        An epoch is one Levenberg-Marquardt step, ten L-BFGS iterations, or one pass over the data
        in batches. By default up to 700 steps, or 200 of the others.
    split : bool
        Whether to update each linear layer, and then the activations' coefficients, in turn.
    seed : int
        Seeds the batches. torch's generators are left as they were.
    lr : float, optional
        A constant learning rate for the Adam family, with torch's other defaults. Without it, the
        rate suits each parameter's scale and the model's error, and falls along a cosine.
    batch_size : int, optional
        For the Adam family. By default a tenth of the samples, and at most 2,048.
    validation : float or (x, y), optional
        A share of the samples that is picked at random and not trained on, or other samples. The
        model keeps the parameters that are best on them. Use it for noisy data.
    patience : int, optional
        Stop after this many epochs without a new least loss, on the validation samples if any.
        Adam's default schedule first runs three quarters of its epochs, for its rate to fall.
    callback : callable, optional
        Called as ``callback(epoch, loss)`` after each epoch.

    Returns
    -------
    History

    Examples
    --------
    >>> from ratapprox.nn import XNet
    >>> _ = torch.manual_seed(0)
    >>> model, x = XNet(1, 4).double(), torch.linspace(-1, 1, 200)
    >>> train(model, x, torch.exp(x), epochs=100).best_loss < 1e-10
    True
    """
    plan = Plan.read(model, loss, optimizer, epochs, split, lr)
    seed = read_count("seed", seed)
    patience = None if patience is None else read_count("patience", patience, least=1)
    size = None if batch_size is None else read_count("batch_size", batch_size, least=1)
    with _training(model, seed, plan):
        (x, y), held_out = split_data(model, *read_data(model, x, y), validation, seed)
        # A small model can be as accurate as float32 allows only if the steps are in float64.
        # Other optimisers' squares and quotients need at least float32.
        dtype = next(model.parameters()).dtype
        wide = x.dtype if plan.optimizer == "lm" else torch.promote_types(dtype, torch.float32)
        check_range(y, wide)
        fit = own = DataFit(model, x.to(dtype), y, size, torch.Generator().manual_seed(seed))
        if (worker := model if wide == dtype else copy.deepcopy(model).to(wide)) is not model:
            worker.load_state_dict(model.state_dict())  # with the domain as the model rounds it
            fit = replace(own, model=worker, x=x.to(wide))

        def losses() -> Iterator[float]:
            start = Start.on_data(fit, plan.epochs != 0)
            for residuals in plan.run(worker, fit, DATA_EPOCHS, start):
                if worker is not model:
                    model.load_state_dict(worker.state_dict())
                yield plan.measure(residuals if worker is model else residuals_now(own))

        measure, validate = partial(_loss, plan, own), None
        if held_out is not None:
            validate = partial(_loss, plan, replace(own, x=held_out[0].to(dtype), y=held_out[1]))
        stopping = validate, patience, plan.first_stop(DATA_EPOCHS)
        return keep_best(model, measure, losses(), plan.optimizer, callback, *stopping)


def train_residuals(
    model: nn.Module,
    residuals: Callable[..., Any] | Sequence[Pointwise],
    *,
    loss: str = "mse",
    optimizer: str = "auto",
    epochs: int | None = None,
    split: bool = False,
    seed: int = 0,
    lr: float | None = None,
    callback: Callable[[int, float], object] | None = None,
) -> History:
    """Make any residuals small, such as those of a differential equation.

    The options are those of `train`. The model works in its own dtype, so make it float64. For
    the Adam family an epoch is one step on all residuals, and there are 2,000 by default.

    Parameters
    ----------
    model : torch.nn.Module
    residuals : callable, or a sequence of `Pointwise`
        ``residuals(model)`` returns a tensor, or several. It may use `torch.autograd.grad`.
        `Pointwise` terms are far faster, and their memory does not grow with the points.

    Examples
    --------
    Solve u' = u with u(0) = 1.

    >>> from ratapprox.nn import XNet
    >>> _ = torch.manual_seed(0)
    >>> model, x = XNet(1, 4).double(), torch.linspace(-1, 1, 50).double()[:, None]
    >>> equation = Pointwise(x, lambda x, u, u_x: u_x - u, orders=[(0,), (1,)])
    >>> start = Pointwise(0 * x[:1], lambda x, u: u - 1)
    >>> _ = train_residuals(model, [equation, start], epochs=60)
    >>> round(model(x[-1:]).item(), 4)
    2.7183
    """
    plan = Plan.read(model, loss, optimizer, epochs, split, lr)
    with _training(model, read_count("seed", seed), plan):
        objective = _objective(model, residuals)
        start = Start.on_residuals(objective) if plan.optimizer in ADAMS else Start(1.0, 1.0)
        losses = map(plan.measure, plan.run(model, objective, RESIDUAL_EPOCHS, start))
        return keep_best(model, partial(_loss, plan, objective), losses, plan.optimizer, callback)


def _loss(plan: Plan, objective: Any) -> float:
    """Measure by a new objective, which checks anew that closed forms agree with the model."""
    return plan.measure(residuals_now(replace(objective)))


def _objective(model: nn.Module, residuals: Any) -> Objective:
    terms = [residuals] if isinstance(residuals, Pointwise) else residuals
    if callable(terms):
        return AnyResiduals(model, partial(terms, model) if needs_argument(terms) else terms)
    if not (isinstance(terms, Sequence) and terms and all(isinstance(t, Pointwise) for t in terms)):
        raise InputError("residuals must be a function of the model, or a list of Pointwise.")
    return PointwiseSet(model, [(term, term._draw(model)) for term in terms])


@contextmanager
def _training(model: nn.Module, seed: int, plan: Plan) -> Iterator[None]:
    """Seed a run, and shield it from the caller's autocast, which would keep stale weights.

    Line searches need the same loss twice, so they run without dropout or batch statistics.
    """
    device = next(model.parameters()).device
    with (
        borrowed_generators(seed, device),
        torch.enable_grad(),
        torch.autocast(device.type, enabled=False),
        nullcontext() if plan.optimizer in ADAMS else evaluating(model),
    ):
        try:
            yield
        finally:
            torch.clear_autocast_cache()
