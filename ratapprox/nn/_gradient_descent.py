"""Training by torch's own optimisers."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor

from ._objectives import Objective, residuals_now

ADAMS = {"adam": torch.optim.Adam, "adamax": torch.optim.Adamax, "adamw": torch.optim.AdamW}
# The share of the epochs over which the rate rises at the start, and where its cosine ends.
WARM_UP, FINAL_RATE = 0.03, 0.003
# L-BFGS iterations in an epoch, and the pairs that it remembers.
ITERATIONS, MEMORY = 10, 50
# The p-norm of this power is within a few percent of the maximum.
LAST_POWER = 128

Loss = Callable[[Tensor], Tensor]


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
    cosine = FINAL_RATE + (1 - FINAL_RATE) * (1 + math.cos(math.pi * done)) / 2
    return min(done / WARM_UP, 1) * cosine


def lbfgs_epochs(
    objective: Objective, groups: Sequence[Sequence[Tensor]], epochs: int, *, uniform: bool
) -> Iterator[Tensor]:
    """Yield the residuals after each epoch of L-BFGS on each group in turn.

    A line search stalls at the kinks of a maximum, so the uniform loss is a p-norm with rising p.
    """
    options: dict[str, Any] = {"tolerance_grad": 0, "tolerance_change": 0, "history_size": MEMORY}
    optimizers = [
        torch.optim.LBFGS(
            group, 1, ITERATIONS, 5 * ITERATIONS, line_search_fn="strong_wolfe", **options
        )
        for group in groups
    ]
    for epoch in range(epochs):
        power = 2 * (LAST_POWER / 2) ** ((epoch + 1) / epochs * uniform)
        for group, optimizer in zip(groups, optimizers, strict=True):

            def closure(group: Sequence[Tensor] = group, p: float = power) -> Tensor:
                # The logarithm keeps the curvature pairs above torch's absolute threshold.
                residuals = objective.residuals()
                top = residuals.detach().abs().max().clamp(min=torch.finfo(residuals.dtype).tiny)
                value = top.log() + torch.log((residuals / top).abs().pow(p).sum() + 1e-30) / p
                _set_gradients(value, group)
                return value.detach()

            optimizer.step(closure)
        yield residuals_now(objective)
