"""Training by torch's own optimisers."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import torch
from torch import Tensor, nn

from ._cauchy_net import CauchyNet
from ._data import Start, output_parameters
from ._mlp import MLP, count_parameters
from ._objectives import Objective, residuals_now

ADAMS = {"adam": torch.optim.Adam, "adamax": torch.optim.Adamax, "adamw": torch.optim.AdamW}
# Adam's rate by default is this over the root of the number of parameters, up to the top one.
RATE, TOP_RATE = 0.6, 0.1
# A model that is already close would be thrown off by that rate. It is cut to this times the share
# of the error that is left.
NEAR = 2
# The share of the epochs over which the rate rises at the start.
WARM_UP = 0.03
# With torch's 0.999, the large gradients of the start stay in Adam's divisor for thousands of
# steps, so the steps shrink with the error. The gradient of the uniform loss does not shrink.
SQUARES_BETAS, UNIFORM_BETAS = (0.95, 0.95), (0.9, 0.999)
# L-BFGS iterations in an epoch, and the pairs that it remembers.
ITERATIONS, MEMORY = 10, 50
# The p-norm of this power is within a few percent of the maximum.
LAST_POWER = 128

Loss = Callable[[Tensor], Tensor]


def scaled_adam(
    name: str, parameters: Sequence[Tensor], model: nn.Module, start: Start, *, uniform: bool
) -> torch.optim.Optimizer:
    """Return an optimiser that treats each parameter as it would treat it over its size."""
    outputs = set(output_parameters(model))
    sizes = _step_sizes(model, outputs, start.unit)
    groups: dict[tuple[float, bool], list[Tensor]] = {}
    for p in parameters:
        # The output's bias holds the mean of y, which must not decay.
        groups.setdefault((sizes.get(p, 1.0), p.ndim > 1 or p not in outputs), []).append(p)
    optimizer: torch.optim.Optimizer = ADAMS[name](
        [{"params": group} for group in groups.values()],
        lr=min(RATE / count_parameters(model) ** 0.5, TOP_RATE) * min(NEAR * start.miss, 1),
        betas=UNIFORM_BETAS if uniform else SQUARES_BETAS,
        foreach=True,
    )
    for group, (size, decays) in zip(optimizer.param_groups, groups, strict=True):
        group["lr"] *= size
        group["eps"] /= size
        group["weight_decay"] *= decays / size
    return optimizer


def _step_sizes(model: nn.Module, outputs: set[Tensor], unit: float) -> dict[Tensor, float]:
    """Return the scale of those of our networks' parameters whose scale is not 1.

    Adam moves each parameter by about the rate, whatever its gradient. A pole at height h must move
    by a share of h, and its coefficient by a share of the product of its heights, since the atom
    peaks at one over that. A first layer moves by a share of its slopes.
    """
    if not outputs:
        return {}
    if isinstance(model, CauchyNet):
        heights = model.unit_poles().detach().imag.abs().log().mean(dim=0)
        return {
            model.position: 1.5 * heights.mean().exp().item(),
            model.raw_height: 2.0,
            model.coefficients: 0.7 * unit * heights.sum().exp().item(),
        }
    sizes = dict.fromkeys(outputs, unit / 2)
    if isinstance(model, MLP) and model.hidden:
        weight, bias = model.hidden[0].parameters()
        sizes[weight] = sizes[bias] = weight.detach().norm(dim=1).median().item() / 2 or 1.0
    return sizes


def adam_epochs(
    objective: Objective,
    optimizers: Sequence[torch.optim.Optimizer],
    loss: Loss,
    epochs: int,
    *,
    focus: bool,
    anneal: bool,
) -> Iterator[Tensor]:
    """Yield the residuals after each epoch, in which each optimiser makes one pass in turn."""
    groups = [(group, group["lr"]) for each in optimizers for group in each.param_groups]
    turns = [(o, [p for group in o.param_groups for p in group["params"]]) for o in optimizers]
    residuals = residuals_now(objective) if focus else None
    for epoch in range(epochs):
        for group, rate in groups:
            group["lr"] = rate * (_schedule((epoch + 0.5) / epochs) if anneal else 1)
        for optimizer, parameters in turns:
            for batch in objective.batches(residuals if focus else None):
                _set_gradients(loss(batch), parameters)
                optimizer.step()
        residuals = residuals_now(objective)
        yield residuals


def _set_gradients(loss: Tensor, parameters: Sequence[Tensor]) -> None:
    gradients = torch.autograd.grad(loss, parameters, materialize_grads=True)
    for parameter, gradient in zip(parameters, gradients, strict=True):
        parameter.grad = gradient.contiguous()


def _schedule(done: float) -> float:
    return min(done / WARM_UP, 1) * (1 + math.cos(math.pi * done)) / 2


def lbfgs_epochs(
    objective: Objective,
    groups: Sequence[Sequence[Tensor]],
    size: Callable[[Tensor], float],
    epochs: int,
    *,
    uniform: bool,
) -> Iterator[Tensor]:
    """Yield the residuals after each epoch of L-BFGS on each group in turn.

    A line search stalls at the kinks of a maximum, so the uniform loss is a p-norm with rising p.
    """
    searches = [ScaledLBFGS(objective, group, [*map(size, group)]) for group in groups]
    for epoch in range(epochs):
        for search in searches:
            search.step(2 * (LAST_POWER / 2) ** ((epoch + 1) / epochs * uniform))
        yield residuals_now(objective)


class ScaledLBFGS:
    """L-BFGS on the parameters over their natural `sizes`, since its steps have one length."""

    def __init__(self, objective: Objective, group: Sequence[Tensor], sizes: list[float]) -> None:
        self.objective, self.group, self.sizes = objective, group, sizes
        self.scaled = [p.detach() / size for p, size in zip(group, sizes, strict=True)]
        self.optimizer = torch.optim.LBFGS(
            self.scaled,
            max_iter=ITERATIONS,
            max_eval=5 * ITERATIONS,
            tolerance_grad=0,
            tolerance_change=0,
            history_size=MEMORY,
            line_search_fn="strong_wolfe",
        )

    def step(self, power: float) -> None:
        self.optimizer.step(partial(self._log_norm, power))
        self._store()

    @torch.no_grad()
    def _store(self) -> None:
        for parameter, scaled, size in zip(self.group, self.scaled, self.sizes, strict=True):
            torch.mul(scaled, size, out=parameter)

    def _log_norm(self, power: float) -> Tensor:
        """The logarithm keeps the curvature pairs above torch's absolute threshold."""
        self._store()
        residuals = self.objective.residuals()
        top = residuals.detach().abs().max().clamp(min=torch.finfo(residuals.dtype).tiny)
        value = top.log() + torch.log((residuals / top).abs().pow(power).sum() + 1e-30) / power
        gradients = torch.autograd.grad(value, self.group, materialize_grads=True)
        for scaled, gradient, size in zip(self.scaled, gradients, self.sizes, strict=True):
            scaled.grad = (size * gradient).contiguous()
        return value.detach()
