"""What training minimises: residuals, with their Jacobian in blocks of rows."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import torch
from torch import Tensor, nn

from .._base.errors import InputError
from ._derivatives import Differentiator, as_real
from ._mlp import count_parameters

# Entries of one block of the Jacobian: 8 MB, so that its temporaries stay near the cache.
BLOCK_ENTRIES = 2**20
# Points evaluated at a time, which bounds the activations' memory.
BLOCK_POINTS = 2**14
# A first-order epoch has this many batches, and more where they would exceed the size.
BATCHES, MAX_BATCH = 10, 2048


class Objective(Protocol):
    @property
    def model(self) -> nn.Module: ...

    def residuals(self) -> Tensor:
        """Return all residuals as one real vector."""

    def jacobian(self) -> Iterator[Tensor]:
        """Yield the Jacobian's rows, in the residuals' order."""

    def batches(self, focus: Tensor | None) -> Iterator[Tensor]:
        """Yield each batch's residuals, which include the largest of `focus`."""


def residuals_now(objective: Objective) -> Tensor:
    """Return the residuals without a graph, and without dropout or batch statistics."""
    with torch.no_grad(), evaluating(objective.model):
        return objective.residuals()


def block_rows(model: nn.Module) -> int:
    """Return the rows of one block of the Jacobian. A GPU needs far larger blocks to be busy."""
    on_cpu = next(model.parameters()).device.type == "cpu"
    return BLOCK_ENTRIES * (1 if on_cpu else 64) // count_parameters(model)


@contextmanager
def evaluating(model: nn.Module) -> Iterator[None]:
    """Put the model in evaluation mode, and then give each of its modules its own mode back."""
    training = [module for module in model.modules() if module.training]
    for module in training:
        module.training = False
    try:
        yield
    finally:
        for module in training:
            module.training = True


@dataclass(frozen=True, eq=False)
class DataFit:
    """model(x) - y."""

    model: nn.Module
    x: Tensor
    y: Tensor
    batch_size: int | None
    shuffler: torch.Generator

    @cached_property
    def _differentiator(self) -> Differentiator:
        return Differentiator.of(self.model)

    def _at(self, x: Tensor, y: Tensor) -> Tensor:
        return as_real(self.model(x).reshape(y.shape) - y).flatten()

    def residuals(self) -> Tensor:
        if len(self.x) <= BLOCK_POINTS:
            return self._at(self.x, self.y)
        return torch.cat([*map(self._at, self.x.split(BLOCK_POINTS), self.y.split(BLOCK_POINTS))])

    def jacobian(self) -> Iterator[Tensor]:
        rows = torch.eye(self.y.shape[1], dtype=self.y.dtype, device=self.y.device)
        if rows.is_complex():
            rows = torch.stack([rows, 1j * rows], dim=1).flatten(0, 1)
        size = max(block_rows(self.model) // len(rows), 64)
        for x in self.x.split(size):
            cotangents = rows[:, None].expand(len(x), -1, -1, -1)
            yield self._differentiator.jacobian(x, [(0,) * x.shape[1]], cotangents).flatten(0, 1)

    def batches(self, focus: Tensor | None) -> Iterator[Tensor]:
        count = len(self.x)
        size = self.batch_size or min(-(-count // BATCHES), MAX_BATCH)
        order = torch.randperm(count, generator=self.shuffler, device="cpu")
        for batch in order.to(self.x.device).split(size):
            if focus is not None:
                # The maximum over a random batch would seldom see the worst samples.
                worst = focus.view(count, -1).abs().amax(dim=1).topk(min(size, count)).indices
                batch = torch.cat([batch, worst])
            yield self._at(self.x[batch], self.y[batch])


@dataclass(frozen=True, eq=False)
class AnyResiduals:
    """Whatever a user's function returns. It may use `torch.autograd.grad` itself."""

    model: nn.Module
    function: Callable[[], Any]

    def residuals(self) -> Tensor:
        keep_graph = torch.is_grad_enabled()
        with torch.enable_grad():
            result = self.function()
            parts = result if isinstance(result, tuple | list) else [result]
            if not parts or not all(isinstance(part, Tensor) for part in parts):
                raise InputError(f"residuals must return a tensor or several, not {result!r}.")
            flat = torch.cat([as_real(part).flatten() for part in parts])
        if not flat.requires_grad:
            raise InputError("residuals must depend on the model's trainable parameters.")
        return flat if keep_graph else flat.detach()

    def jacobian(self) -> Iterator[Tensor]:
        """J' v is linear in v, so differentiating it in v gives J, a few columns at a time."""
        parameters = [p for p in self.model.parameters() if p.requires_grad]
        with torch.enable_grad():
            residuals = self.residuals()
            v = torch.zeros_like(residuals, requires_grad=True)
            parts = torch.autograd.grad(
                residuals, parameters, v, create_graph=True, materialize_grads=True
            )
            pulled = torch.cat([part.flatten() for part in parts])
        units = torch.eye(len(pulled), dtype=pulled.dtype, device=pulled.device)
        columns = [
            torch.autograd.grad(pulled, v, block, retain_graph=True, is_grads_batched=True)[0]
            for block in units.split(max(BLOCK_ENTRIES // (64 * len(v)), 1))
        ]
        yield torch.cat(columns).T

    def batches(self, focus: Tensor | None) -> Iterator[Tensor]:
        yield self.residuals()
