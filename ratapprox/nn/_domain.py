"""The map from a network's domain to [-1, 1] in each input."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from .._base.errors import InputError
from .._input.arguments import read_box


class ToUnitBox(nn.Module):
    """Maps `domain` to [-1, 1] in each input, so that training does not depend on its units."""

    centre: Tensor
    radius: Tensor
    # The two in double precision. Rounded to float32, a domain of Unix times moves by a minute.
    _exact: tuple[tuple[str, list[float]], ...] = ()

    def __init__(self, inputs: int, domain: Any) -> None:
        super().__init__()
        box = read_box((-1, 1) if domain is None else domain, inputs)
        centre, radius = [a / 2 + b / 2 for a, b in box], [b / 2 - a / 2 for a, b in box]
        self._exact = ("centre", centre), ("radius", radius)
        for name, values in self._exact:
            self.register_buffer(name, torch.tensor(values))

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> "ToUnitBox":
        """Give a new dtype the exact domain, unless another has been loaded in its place."""
        before = dict(self.named_buffers())
        super()._apply(fn, recurse)  # type: ignore[no-untyped-call]
        for name, values in self._exact:
            old, new = before[name], getattr(self, name)
            if new.dtype != old.dtype and not old.is_meta and old.equal(old.new_tensor(values)):
                setattr(self, name, new.new_tensor(values))
        return self

    def forward(self, x: Tensor) -> Tensor:
        if x.shape[-1:] != self.centre.shape:
            raise InputError(
                f"x has shape {tuple(x.shape)}, and this network takes (N, {len(self.centre)}). "
                "Give it one column per input, as in x[:, None]."
            )
        return (x - self.centre) / self.radius

    def probes(self, count: int) -> Tensor:
        """Return points that are scattered over the domain, the same at each call."""
        steps = torch.arange(count * len(self.centre), device=self.centre.device)
        unit = torch.cos(steps.square().view(count, -1).float())
        return self.centre + self.radius * unit.to(self.centre.dtype)

    def box(self) -> tuple[tuple[float, float], ...]:
        pairs = zip(self.centre.tolist(), self.radius.tolist(), strict=True)
        return tuple((centre - radius, centre + radius) for centre, radius in pairs)


def spread(count: int, inputs: int) -> Tensor:
    """Return random points in [-1, 1]^inputs, one in each of `count` slices of every axis."""
    slices = torch.rand(count, inputs).argsort(dim=0)
    return 2 * (slices + torch.rand(count, inputs)) / count - 1
