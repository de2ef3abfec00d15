"""Derivatives of a network in its inputs, and their gradients in its parameters point by point."""

from collections.abc import Callable
from typing import Any, TypeGuard

import torch
from torch import Tensor, func, nn

from .._base.errors import InputError
from .._input.arguments import read_count
from ._cauchy_net import CauchyNet, Orders
from ._taylor import TaylorPass, is_plain


def derivatives(model: nn.Module, x: Tensor, orders: Orders) -> list[Tensor]:
    """Return partial derivatives of a model in its inputs, each of shape (N, outputs).

    Our networks supply them in closed form. Any other module is differentiated
    automatically. Gradients flow back to the parameters either way.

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
    orders = read_orders(orders, x.shape[-1])
    if _is_cauchy_net(model):
        return model.derivatives(x, orders)
    if is_plain(model):
        return TaylorPass(model, x, orders).results
    known: dict[tuple[int, ...], Tensor] = {}
    for order in sorted(orders, key=sum, reverse=True):
        if order not in known:
            known |= _with_lower_orders(model, order)(x)
    return [known[order] for order in orders]


def _is_cauchy_net(model: nn.Module) -> TypeGuard[CauchyNet]:
    return isinstance(model, CauchyNet) and type(model).forward is CauchyNet.forward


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

    def moved(key: tuple[int, ...], step: int) -> tuple[int, ...]:
        return tuple(k + step * (j == axis) for j, k in enumerate(key))

    def evaluate(x: Tensor) -> dict[tuple[int, ...], Tensor]:
        direction = torch.eye(len(order), dtype=x.dtype, device=x.device)[axis].expand_as(x)
        lower = _with_lower_orders(model, moved(order, -1))
        values, slopes = func.jvp(lower, (x,), (direction,))[:2]
        return {moved(key, 1): slope for key, slope in slopes.items()} | dict(values)

    return evaluate


class _Contracted(nn.Module):
    """Re sum(conj(cotangents) * derivatives) at one point, as a module for `functional_call`."""

    def __init__(self, model: nn.Module, orders: Orders) -> None:
        super().__init__()
        self.model, self.orders = model, orders

    def forward(self, point: Tensor, cotangents: Tensor) -> Tensor:
        values = torch.cat(derivatives(self.model, point[None], self.orders))
        return cotangents.flatten(1) @ as_real(values).flatten()


def pointwise_jacobian(model: nn.Module, x: Tensor, orders: Orders, cotangents: Tensor) -> Tensor:
    """Return the gradients of Re sum(conj(cotangents) * derivatives) in the trainable parameters.

    `cotangents` has shape (N, K, orders, outputs), and the result (N, K, parameters).
    """
    trainable = {name: p.detach() for name, p in model.named_parameters() if p.requires_grad}
    own = {}
    if _is_cauchy_net(model):
        with torch.no_grad():
            own = model.jacobian(x, orders, cotangents)
    elif is_plain(model):
        with torch.enable_grad():
            own = TaylorPass(model, x, orders, per_point=True).jacobian(cotangents)
    if own.keys() >= trainable.keys():
        parts = [own[name] for name in trainable]
    else:
        contracted = _Contracted(model, orders)
        named = {f"model.{name}": p for name, p in trainable.items()}

        def at_point(parameters: dict[str, Tensor], *arguments: Tensor) -> Tensor:
            rows: Tensor = func.functional_call(contracted, parameters, arguments)
            return rows.squeeze(0)

        gradient = func.grad if cotangents.shape[1] == 1 else func.jacrev
        with torch.no_grad():
            parts = [
                *func.vmap(gradient(at_point), (None, 0, 0))(named, x, as_real(cotangents)).values()
            ]
    return torch.cat([part.reshape(*cotangents.shape[:2], -1) for part in parts], dim=2)
