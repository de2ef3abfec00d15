"""Residuals that each depend on the model at one point, and their Jacobian."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import torch
from torch import Tensor, nn

from .._base.errors import InputError
from ._cauchy_net import Orders
from ._derivatives import Differentiator, as_real, read_orders
from ._objectives import block_rows


@dataclass(frozen=True, eq=False)
class Pointwise:
    """Residuals that each depend on the model at one point, such as a differential equation's.

    Training builds their Jacobian block by block, from closed forms where the model has them.

    Parameters
    ----------
    points : Tensor, or a function that draws one
        Shape (N, inputs). Shape (N, G, inputs) ties G points to each residual, as a periodic
        boundary needs. First-order optimisers draw anew for each step, the others once. They are
        moved to the model's device.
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
        term = self if points is None else replace(self, points=points)
        return self._residuals(Differentiator.of(model), term._draw(model))

    def _residuals(self, model: Differentiator, points: Tensor) -> Tensor:
        return self._combine(points, self._derivatives(model, points))

    def _draw(self, model: nn.Module) -> Tensor:
        points = self.points() if callable(self.points) else self.points
        return points.to(next(model.parameters(), points).device)

    def _orders(self, points: Tensor) -> Orders:
        return read_orders(self.orders or [(0,) * points.shape[-1]], points.shape[-1])

    def _derivatives(self, model: Differentiator, points: Tensor) -> list[Tensor]:
        values = model.derivatives(points.flatten(0, -2), self._orders(points))
        return [value.reshape(*points.shape[:-1], -1) for value in values]

    def _combine(self, points: Tensor, values: list[Tensor]) -> Tensor:
        result = self.residual(points, *values)
        parts = [result] if isinstance(result, Tensor) else result
        if any(part.shape[:1] != points.shape[:1] or _is_square(part) for part in parts):
            raise InputError(
                f"residual must give one row for each of {len(points)} points, and gave shapes "
                f"{[tuple(part.shape) for part in parts]}. Check that (N,) did not meet (N, 1)."
            )
        return self.weight * torch.cat([as_real(p).reshape(len(points), -1) for p in parts], dim=1)

    def _jacobian(self, model: Differentiator, points: Tensor) -> Tensor:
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
        jacobian = model.jacobian(flat, orders, cotangents.flatten(0, -4))
        if points.ndim > 2:
            jacobian = jacobian.view(len(points), -1, *jacobian.shape[1:]).sum(dim=1)
        return jacobian.flatten(0, 1)


def _is_square(part: Tensor) -> bool:
    return part.ndim == 2 and part.shape[0] == part.shape[1] > 16


@dataclass(frozen=True, eq=False)
class PointwiseSet:
    """Several `Pointwise` terms, each with points that were drawn once."""

    model: nn.Module
    terms: Sequence[tuple[Pointwise, Tensor]]

    @cached_property
    def _differentiator(self) -> Differentiator:
        return Differentiator.of(self.model)

    def _joined(self, terms: Iterable[tuple[Pointwise, Tensor]]) -> Tensor:
        blocks = _blocks(terms, max(4 * block_rows(self.model), 1024))
        return torch.cat([term._residuals(self._differentiator, x).flatten() for term, x in blocks])

    def residuals(self) -> Tensor:
        return self._joined(self.terms)

    def jacobian(self) -> Iterator[Tensor]:
        size = max(block_rows(self.model) // 2, 64)
        return (term._jacobian(self._differentiator, x) for term, x in _blocks(self.terms, size))

    def batches(self, focus: Tensor | None) -> Iterator[Tensor]:
        yield self._joined((term, term._draw(self.model)) for term, _ in self.terms)


def _blocks(
    terms: Iterable[tuple[Pointwise, Tensor]], size: int
) -> Iterator[tuple[Pointwise, Tensor]]:
    return ((term, block) for term, points in terms for block in points.split(size))
