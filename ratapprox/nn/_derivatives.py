"""Derivatives of a network in its inputs, and their gradients in its parameters point by point."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any

import torch
from torch import Tensor, func, nn

from .._base.errors import InputError
from .._input.arguments import read_count
from ._cauchy_net import CauchyNet, Orders, raised
from ._closed_forms import has_closed_forms
from ._taylor import TaylorPass


def derivatives(model: nn.Module, x: Tensor, orders: Orders) -> list[Tensor]:
    """Return partial derivatives of a model in its inputs, each of shape (N, outputs).

    Our networks supply them in closed form, if that agrees with calling them. Any other module,
    or one with hooks, is differentiated automatically. Gradients flow back to the parameters
    either way.

    Parameters
    ----------
    model : torch.nn.Module
    x : Tensor, shape (N, inputs)
    orders : sequence of tuples
        One order for each input. For inputs (x, t), (0, 0) is u, (0, 1) is u_t and (2, 0) is u_xx.

    Examples
    --------
    >>> from ratapprox.nn import XNet
    >>> u, u_xx = derivatives(XNet(2, 8), torch.rand(5, 2), [(0, 0), (2, 0)])
    >>> u_xx.shape
    torch.Size([5, 1])
    """
    return Differentiator.of(model).derivatives(x, read_orders(orders, x.shape[-1]))


@dataclass(frozen=True, eq=False)
class Differentiator:
    """Differentiates a model: in closed form if `closed`, and otherwise by calling it."""

    model: Any
    closed: bool

    @classmethod
    def of(cls, model: nn.Module) -> "Differentiator":
        return cls(model, has_closed_forms(model))

    def derivatives(self, x: Tensor, orders: Orders) -> list[Tensor]:
        if self.closed and isinstance(self.model, CauchyNet):
            return self.model.derivatives(x, orders)
        if self.closed:
            return TaylorPass(self.model, x, orders).results
        known: dict[tuple[int, ...], Tensor] = {}
        for order in sorted(orders, key=sum, reverse=True):
            if order not in known:
                known |= _with_lower_orders(self.model, order)(x)
        return [known[order] for order in orders]

    def jacobian(self, x: Tensor, orders: Orders, cotangents: Tensor) -> Tensor:
        """Return the gradients of Re sum(conj(cotangents) * derivatives) in what is trainable.

        `cotangents` has shape (N, K, orders, outputs), and the result (N, K, parameters).
        """
        model, shape, own = self.model, (*cotangents.shape[:2], -1), {}
        if self.closed and isinstance(model, CauchyNet):
            with torch.no_grad():
                own = model.jacobian(x, orders, cotangents)
        elif self.closed:
            with torch.enable_grad():
                own = TaylorPass(model, x, orders, per_point=True).jacobian(cotangents)
        # A tied parameter has several names, and its gradient is the sum of theirs.
        names: dict[Tensor, list[str]] = {}
        for name, p in model.named_parameters(remove_duplicate=False):
            if p.requires_grad:
                names.setdefault(p, []).append(name)
        if all(name in own for tied in names.values() for name in tied):
            parts = [reduce(torch.add, (own[n].reshape(shape) for n in t)) for t in names.values()]
        else:
            parts = [part.reshape(shape) for part in self._by_autograd(x, orders, cotangents)]
        return torch.cat(parts, dim=2)

    @torch.no_grad()
    def _by_autograd(self, x: Tensor, orders: Orders, cotangents: Tensor) -> list[Tensor]:
        contracted = _Contracted(self, orders)
        named = {name: p.detach() for name, p in contracted.named_parameters() if p.requires_grad}

        def at_point(parameters: dict[str, Tensor], *arguments: Tensor) -> Tensor:
            rows: Tensor = func.functional_call(contracted, parameters, arguments)
            return rows.squeeze(0)

        gradient = func.grad if cotangents.shape[1] == 1 else func.jacrev
        parts = func.vmap(gradient(at_point), (None, 0, 0))(named, x, as_real(cotangents))
        # Hooks such as prune's have left weights in the model that belong to the transform.
        self.model(x[:1])
        return [*parts.values()]


def as_real(tensor: Tensor) -> Tensor:
    """Return a complex tensor with its two parts along a last axis, and a real one as it is."""
    return torch.view_as_real(tensor.resolve_conj()) if tensor.is_complex() else tensor


def read_orders(orders: Any, inputs: int) -> list[tuple[int, ...]]:
    if not all(isinstance(order, tuple | list) and len(order) == inputs for order in orders):
        raise InputError(f"orders must hold tuples of {inputs} orders, one per input: {orders!r}.")
    return [tuple(read_count("Each order", k) for k in order) for order in orders]


def _with_lower_orders(
    model: nn.Module, order: tuple[int, ...]
) -> Callable[[Tensor], dict[tuple[int, ...], Tensor]]:
    """Return a function that gives this derivative and all below it, by nested forward mode."""
    if not any(order):
        return lambda x: {order: model(x)}
    axis = next(j for j, k in enumerate(order) if k)

    def evaluate(x: Tensor) -> dict[tuple[int, ...], Tensor]:
        direction = torch.eye(len(order), dtype=x.dtype, device=x.device)[axis].expand_as(x)
        lower = _with_lower_orders(model, raised(order, axis, -1))
        values, slopes = func.jvp(lower, (x,), (direction,))[:2]
        return {raised(key, axis): slope for key, slope in slopes.items()} | dict(values)

    return evaluate


class _Contracted(nn.Module):
    """Re sum(conj(cotangents) * derivatives) at one point, as a module for `functional_call`."""

    def __init__(self, differentiator: Differentiator, orders: Orders) -> None:
        super().__init__()
        self.model, self.orders = differentiator.model, orders
        self.derive = differentiator.derivatives

    def forward(self, point: Tensor, cotangents: Tensor) -> Tensor:
        values = torch.cat(self.derive(point[None], self.orders))
        return cotangents.flatten(1) @ as_real(values).flatten()
