"""What training minimises: residuals, with their Jacobian in blocks of rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import torch
from torch import Tensor, nn

from .._errors import InputError
from ._cauchy_net import Orders
from ._derivatives import as_real, derivatives, pointwise_jacobian
from ._mlp import count_parameters

# Entries of one block of the Jacobian: 8 MB, so that its temporaries stay near the cache.
BLOCK_ENTRIES = 2**20
# Points evaluated at a time, which bounds the activations' memory.
BLOCK_POINTS = 2**14
# A first-order epoch has this many batches, and more where they would exceed the size.
BATCHES, MAX_BATCH = 10, 2048


class Objective(Protocol):
    def residuals(self) -> Tensor:
        """Return all residuals as one real vector."""

    def jacobian(self) -> Iterator[Tensor]:
        """Yield the Jacobian's rows, in the residuals' order."""

    def batches(self, focus: Tensor | None) -> Iterator[Tensor]:
        """Yield each batch's residuals, which include the largest of `focus`."""


@dataclass(frozen=True, eq=False)
class DataFit:
    """model(x) - y."""

    model: nn.Module
    x: Tensor
    y: Tensor
    batch_size: int | None = None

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
        size = max(BLOCK_ENTRIES // (count_parameters(self.model) * len(rows)), 64)
        for x in self.x.split(size):
            cotangents = rows[:, None].expand(len(x), -1, -1, -1)
            yield pointwise_jacobian(self.model, x, [(0,) * x.shape[1]], cotangents).flatten(0, 1)

    def batches(self, focus: Tensor | None) -> Iterator[Tensor]:
        count = len(self.x)
        size = self.batch_size or min(-(-count // BATCHES), MAX_BATCH)
        for batch in torch.randperm(count).to(self.x.device).split(size):
            if focus is not None:
                # The maximum over a random batch would seldom see the worst samples.
                worst = focus.view(count, -1).abs().amax(dim=1).topk(min(size, count)).indices
                batch = torch.cat([batch, worst])
            yield self._at(self.x[batch], self.y[batch])


@dataclass(frozen=True, eq=False)
class Pointwise:
    """Residuals that each depend on the model at one point, such as a differential equation's.

    Training builds their Jacobian block by block, from closed forms where the model has them.

    Parameters
    ----------
    points : Tensor, or a function that draws one
        Shape (N, inputs). Shape (N, G, inputs) ties G points to each residual, as a periodic
        boundary needs. First-order optimisers draw anew for each step, the others once.
    residual : callable
        ``residual(points, *derivatives)`` gives a tensor with N rows, or a tuple of such, real or
        complex. Each derivative has the points' shape, with outputs in place of inputs.
    orders : sequence of tuples, optional
        The derivatives to pass, as for `derivatives`. By default the value alone.
    weight : float
        A factor on these residuals.
    """

    points: Tensor | Callable[[], Tensor]
    residual: Callable[..., Tensor | Sequence[Tensor]]
    orders: Orders | None = None
    weight: float = 1.0

    def __call__(self, model: nn.Module, points: Tensor | None = None) -> Tensor:
        """Return the weighted residuals as a real (N, K) tensor, at its own points or at these."""
        points = self._draw() if points is None else points
        return self._combine(points, self._derivatives(model, points))

    def _draw(self) -> Tensor:
        return self.points() if callable(self.points) else self.points

    def _orders(self, points: Tensor) -> Orders:
        return self.orders or [(0,) * points.shape[-1]]

    def _derivatives(self, model: nn.Module, points: Tensor) -> list[Tensor]:
        values = derivatives(model, points.flatten(0, -2), self._orders(points))
        return [value.view(*points.shape[:-1], -1) for value in values]

    def _combine(self, points: Tensor, values: list[Tensor]) -> Tensor:
        result = self.residual(points, *values)
        parts = [result] if isinstance(result, Tensor) else result
        if any(part.shape[:1] != points.shape[:1] or _is_square(part) for part in parts):
            raise InputError(
                f"residual must give one row for each of {len(points)} points, and gave shapes "
                f"{[tuple(part.shape) for part in parts]}. Check that (N,) did not meet (N, 1)."
            )
        return self.weight * torch.cat([as_real(p).reshape(len(points), -1) for p in parts], dim=1)

    def _jacobian(self, model: nn.Module, points: Tensor) -> Tensor:
        """Chain the residuals' slopes in the derivatives with theirs in the parameters."""
        with torch.no_grad():
            values = [value.clone().requires_grad_() for value in self._derivatives(model, points)]
        with torch.enable_grad():
            totals = self._combine(points, values).sum(dim=0)
            slopes = [
                torch.autograd.grad(total, values, retain_graph=True, materialize_grads=True)
                for total in totals
            ]
        cotangents = torch.stack([torch.stack(row, dim=-2) for row in slopes], dim=-3).detach()
        flat, orders = points.flatten(0, -2), self._orders(points)
        jacobian = pointwise_jacobian(model, flat, orders, cotangents.flatten(0, -4))
        if points.ndim > 2:
            jacobian = jacobian.view(len(points), -1, *jacobian.shape[1:]).sum(dim=1)
        return jacobian.flatten(0, 1)


def _is_square(part: Tensor) -> bool:
    return part.ndim == 2 and part.shape[0] == part.shape[1] > 16


class PointwiseSet:
    """Several `Pointwise` terms, at points that are drawn once."""

    def __init__(self, model: nn.Module, terms: Sequence[Pointwise]) -> None:
        self.model, self.terms = model, [(term, term._draw()) for term in terms]

    def _blocks(self, size: int) -> Iterator[tuple[Pointwise, Tensor]]:
        return ((term, block) for term, points in self.terms for block in points.split(size))

    def residuals(self) -> Tensor:
        size = max(4 * BLOCK_ENTRIES // count_parameters(self.model), 1024)
        return torch.cat([term(self.model, x).flatten() for term, x in self._blocks(size)])

    def jacobian(self) -> Iterator[Tensor]:
        size = max(BLOCK_ENTRIES // count_parameters(self.model) // 2, 64)
        return (term._jacobian(self.model, x) for term, x in self._blocks(size))

    def batches(self, focus: Tensor | None) -> Iterator[Tensor]:
        yield torch.cat([term(self.model).flatten() for term, _ in self.terms])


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
