"""Fully connected networks."""

import inspect
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn

from .._base.errors import InputError
from .._input.arguments import read_choice, read_count
from ._activations import PAU, CauchyActivation, PolynomialActivation, Sine, papers_rational
from ._domain import ToUnitBox, spread
from ._generators import borrowed_generators

ACTIVATIONS: dict[str, Callable[[int], nn.Module]] = {
    "relu": lambda _: nn.ReLU(),
    "rational-relu": lambda _: papers_rational(trainable=False),
    "rational": lambda _: papers_rational(trainable=True),
    "tanh": lambda _: nn.Tanh(),
    "gelu": lambda _: nn.GELU(),
    "silu": lambda _: nn.SiLU(),
    "pau": lambda _: PAU(),
    "sine": lambda _: Sine(),
    "polynomial": lambda _: PolynomialActivation(),
    "cauchy": CauchyActivation,
}
# The first layer's slopes on the unit box: each unit then turns within a part of the domain.
SLOPES = (2.0, 6.0)
# Where more units than this share each axis, their slopes grow with them, up to twice.
DENSE = 5


class MLP(nn.Module):
    """A fully connected network from (N, inputs) to (N, outputs).

    Parameters
    ----------
    sizes : sequence of int
        The numbers of inputs, of units in each hidden layer, and of outputs.
    activation : str or callable
        "relu", "rational-relu" (fixed), "rational" (learnt), "tanh", "gelu", "silu", "pau",
        "sine", "polynomial" or "cauchy". The rational ones start as the best fit to ReLU on
        [-1, 1]. Or a factory of modules, which gets the layer's width if it needs an argument.
        Each hidden layer has its own module.
    domain : (a, b), or one such pair per input, optional
        The first layer's units are spread over it. By default [-1, 1] in each input.

    Examples
    --------
    >>> model = MLP([1, 10, 1], activation="rational")
    >>> model(torch.zeros(5, 1)).shape
    torch.Size([5, 1])
    """

    def __init__(
        self,
        sizes: Sequence[int],
        activation: str | Callable[..., nn.Module] = "rational",
        *,
        domain: Any = None,
    ) -> None:
        super().__init__()
        if not isinstance(sizes, Sequence) or len(sizes) < 2:
            raise InputError(f"sizes must list inputs, hidden widths and outputs, not {sizes!r}.")
        self.sizes = tuple(read_count("Each of sizes", size, least=1) for size in sizes)
        make = _factory(activation)
        self.to_unit = ToUnitBox(self.sizes[0], domain)
        self.hidden = nn.ModuleList(nn.Linear(*pair) for pair in pairwise(self.sizes[:-1]))
        self.activations = nn.ModuleList(make(width) for width in self.sizes[1:-1])
        self.output = nn.Linear(self.sizes[-2], self.sizes[-1])
        with torch.no_grad():
            for depth, layer in enumerate(self.hidden):
                assert isinstance(layer, nn.Linear)
                if depth:
                    nn.init.xavier_normal_(layer.weight)
                else:
                    _spread_units(
                        layer, bounded=isinstance(self.activations[0], PolynomialActivation)
                    )

    def forward(self, x: Tensor) -> Tensor:
        x = self.to_unit(x)
        for layer, activation in zip(self.hidden, self.activations, strict=True):
            x = activation(layer(x))
        result: Tensor = self.output(x)
        return result


def _spread_units(layer: nn.Linear, *, bounded: bool) -> None:
    """Centre each unit somewhere in the unit box. `bounded` keeps its input within [-1, 1]."""
    width, inputs = layer.weight.shape
    direction = nn.functional.normalize(torch.randn(width, inputs), dim=1)
    steepness = min(max(width ** (1 / inputs) / DENSE, 1), 2)
    slope = torch.empty(width, 1).uniform_(*SLOPES)
    slope *= 1 / (2 * SLOPES[1] * inputs**0.5) if bounded else steepness
    layer.weight.copy_(slope * direction)
    layer.bias.copy_(-(layer.weight * spread(width, inputs)).sum(dim=1))


def _factory(activation: Any) -> Callable[[int], nn.Module]:
    if isinstance(activation, nn.Module):
        raise InputError(
            "activation must make a new module for each layer. "
            f"Pass {type(activation).__name__} itself, or a lambda, not an instance."
        )
    if not callable(activation):
        read_choice("activation", activation, ACTIVATIONS)
        return ACTIVATIONS[activation]
    return activation if needs_argument(activation) else lambda _: activation()


def needs_argument(function: Callable[..., Any]) -> bool:
    """Say whether a user's function cannot be called with no arguments."""
    try:
        inspect.signature(function).bind()
    except TypeError:
        return True
    return False


def count_parameters(model: nn.Module) -> int:
    """Return the number of trainable real numbers in a model."""
    return sum(p.numel() for p in model.parameters() if p.requires_grad)


def matching_width(build: Callable[[int], nn.Module], parameters: int) -> int:
    """Return the width at which `build(width)` comes nearest to a number of parameters.

    Examples
    --------
    >>> matching_width(lambda width: MLP([2, width, 1], "tanh"), 141)
    35
    """
    parameters = read_count("parameters", parameters, least=1)

    def excess(width: int) -> int:
        with borrowed_generators():
            return count_parameters(build(width)) - parameters

    low, high = 1, 2
    while excess(high) < 0 and high < parameters:
        low, high = high, 2 * high
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if excess(middle) < 0 else (low, middle)
    return min(low, high, key=lambda width: abs(excess(width)))
