"""The map from a network's domain to [-1, 1] in each input."""

from typing import Any

import torch
from torch import Tensor, nn

from .._base.errors import InputError
from .._input.arguments import read_box


class ToUnitBox(nn.Module):
    """Maps `domain` to [-1, 1] in each input, so that training does not depend on its units."""

    centre: Tensor
    radius: Tensor

    def __init__(self, inputs: int, domain: Any) -> None:
        super().__init__()
        box = read_box((-1, 1) if domain is None else domain, inputs)
        self.register_buffer("centre", torch.tensor([a / 2 + b / 2 for a, b in box]))
        self.register_buffer("radius", torch.tensor([b / 2 - a / 2 for a, b in box]))

    def forward(self, x: Tensor) -> Tensor:
        if x.shape[-1:] != self.centre.shape:
            raise InputError(
                f"x has shape {tuple(x.shape)}, and this network takes (N, {len(self.centre)}). "
                "Give it one column per input, as in x[:, None]."
            )
        return (x - self.centre) / self.radius

    def box(self) -> tuple[tuple[float, float], ...]:
        pairs = zip(self.centre.tolist(), self.radius.tolist(), strict=True)
        return tuple((centre - radius, centre + radius) for centre, radius in pairs)


def spread(count: int, inputs: int) -> Tensor:
    """Return random points in [-1, 1]^inputs, one in each of `count` slices of every axis."""
    slices = torch.rand(count, inputs).argsort(dim=0)
    return 2 * (slices + torch.rand(count, inputs)) / count - 1
