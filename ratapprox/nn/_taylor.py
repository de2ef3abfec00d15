"""Derivatives of an MLP in its inputs, carried through its layers by the chain rule."""

import math
from collections.abc import Callable
from functools import cache
from itertools import product

import torch
from numpy.polynomial import Polynomial
from torch import Tensor, func, nn

from ._activations import CauchyActivation
from ._cauchy_net import Orders
from ._mlp import MLP

Order = tuple[int, ...]


class TaylorPass:
    """One pass through an MLP with the value and all derivatives up to `orders`, stacked.

    With `per_point`, each point gets its own view of the activations' coefficients, so that one
    backward pass gives the gradient at every point.
    """

    def __init__(self, model: MLP, x: Tensor, orders: Orders, *, per_point: bool = False) -> None:
        self.streams = sorted({lower for order in orders for lower in _up_to(order)})
        self.inputs: dict[str, Tensor] = {}
        self.leaves: dict[str, Tensor] = {}
        slopes = torch.tensor([[k * (sum(s) == 1) for k in s] for s in self.streams]).to(x)
        slopes = (slopes / model.to_unit.radius)[1:, None].expand(-1, len(x), -1)
        stack = torch.cat([model.to_unit(x)[None], slopes])
        stack = stack.detach().requires_grad_() if per_point else stack
        for k, (layer, activation) in enumerate(zip(model.hidden, model.activations, strict=True)):
            z = self._linear(f"hidden.{k}", layer, stack)
            jet, views = _Jet(activation, max(map(sum, orders))), {}
            for name, p in activation.named_parameters() if per_point else ():
                shape = (len(x),) if isinstance(activation, CauchyActivation) else (len(x), 1)
                view = p.detach().expand(*shape, -1).requires_grad_()
                views[f"activation.{name}"] = self.leaves[f"activations.{k}.{name}"] = view
            outer = func.functional_call(jet, views, z[0]) if views else jet(z[0])
            inner = {s: v for s, v in zip(self.streams, z, strict=True) if k or sum(s) == 1}
            stack = torch.stack([_compose(outer, inner)(0, order) for order in self.streams])
        outputs = self._linear("output", model.output, stack)
        self.results = [outputs[self.streams.index(order)] for order in orders]

    def _linear(self, name: str, layer: nn.Module, stack: Tensor) -> list[Tensor]:
        assert isinstance(layer, nn.Linear)
        self.inputs[name], self.leaves[name] = stack, stack @ layer.weight.T
        value, *slopes = self.leaves[name].unbind()
        return [value + layer.bias, *slopes]

    def jacobian(self, cotangents: Tensor) -> dict[str, Tensor]:
        """Return what `CauchyNet.jacobian` does. A layer's part is output gradient times input."""
        rows = [
            torch.autograd.grad(self.results, [*self.leaves.values()], row.unbind(1), True)
            for row in cotangents.unbind(1)
        ]
        parts = {}
        for name, *gradients in zip(self.leaves, *rows, strict=True):
            if name not in self.inputs:
                parts[name] = torch.stack(gradients, dim=1)
                continue
            after = torch.cat(gradients, dim=2).permute(1, 2, 0)
            before = self.inputs[name].detach().transpose(0, 1)
            parts[f"{name}.bias"] = after[..., 0]
            parts[f"{name}.weight"] = after * before if len(self.streams) == 1 else after @ before
        return parts


def _up_to(order: Order) -> list[Order]:
    return list(product(*(range(k + 1) for k in order)))


def _compose(outer: list[Tensor], inner: dict[Order, Tensor]) -> Callable[[int, Order], Tensor]:
    """Return a function for a derivative of outer[k](z), from those of z that are not zero."""

    def derivative(k: int, order: Order) -> Tensor:
        if not any(order):
            return outer[k]
        # Differentiate once by the chain rule, and then by Leibniz's rule.
        axis = next(j for j, count in enumerate(order) if count)
        rest, terms = tuple(count - (j == axis) for j, count in enumerate(order)), []
        for part in _up_to(rest):
            other = tuple(a - b for a, b in zip(order, part, strict=True))
            if other in inner:
                term = derivative(k + 1, part) * inner[other]
                ways = math.prod(map(math.comb, rest, part))
                terms.append(term if ways == 1 else ways * term)
        return sum(terms[1:], terms[0])

    return derivative


class _Jet(nn.Module):
    """An elementwise activation and its derivatives up to an order."""

    def __init__(self, activation: nn.Module, order: int) -> None:
        super().__init__()
        self.activation, self.order = activation, order

    def forward(self, t: Tensor) -> list[Tensor]:
        if isinstance(self.activation, CauchyActivation):
            return self.activation.derivatives(t, self.order)
        if isinstance(self.activation, nn.Tanh):
            s = torch.tanh(t)
            slope = 1 - s * s
            return [s, *(slope * _tanh_factor(k)(s) for k in range(self.order))]
        if isinstance(self.activation, nn.GELU) and self.activation.approximate == "none":
            below, bell = torch.special.ndtr(t), torch.exp(t * t / -2) / math.sqrt(2 * math.pi)
            higher = (bell * _gelu_factor(k)(t) for k in range(1, self.order))
            return [t * below, below + t * bell, *higher] if self.order else [t * below]
        return self._by_forward_mode(self.order, t)

    def _by_forward_mode(self, order: int, t: Tensor) -> list[Tensor]:
        if not order:
            return [self.activation(t)]
        values, slopes = func.jvp(
            lambda v: self._by_forward_mode(order - 1, v), (t,), (torch.ones_like(t),)
        )[:2]
        return [*values, slopes[-1]]


def _evaluator(polynomial: Polynomial) -> Callable[[Tensor], Tensor | float]:
    terms = [(float(c), k) for k, c in enumerate(polynomial.coef) if c]
    return lambda t: sum(c * t**k if k else c for c, k in terms)


@cache
def _tanh_factor(k: int) -> Callable[[Tensor], Tensor | float]:
    """Return the polynomial P in s = tanh(t) for which derivative k + 1 is (1 - s**2) P(s)."""
    factor = Polynomial([1])
    for _ in range(k):
        factor = (Polynomial([1, 0, -1]) * factor).deriv()
    return _evaluator(factor)


@cache
def _gelu_factor(k: int) -> Callable[[Tensor], Tensor | float]:
    """Return the polynomial P for which derivative k + 1 of GELU is P times the normal density."""
    factor = Polynomial([2, 0, -1])
    for _ in range(k - 1):
        factor = factor.deriv() - Polynomial([0, 1]) * factor
    return _evaluator(factor)
