"""A classical fit as a module."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from .._base.types import Array
from .._forms.barycentric import Barycentric
from .._forms.chebyshev import ChebyshevRatio
from .._forms.factored import Factored
from .._forms.partial_fractions import PartialFractions
from .._result import Approximation, read_fit


def to_module(r: Approximation, *, trainable: bool = False) -> nn.Module:
    """Return a fit as a module from (N, variables) to (N, functions), to differentiate or embed.

    It computes in float64, or in the dtype that it is moved to, and returns its input's precision.
    With `trainable` its coefficients are parameters. Training them can create poles.
    """
    form = read_fit(r)._form
    modules: dict[type, Any] = {
        Barycentric: BarycentricModule,
        Factored: FactoredModule,
        ChebyshevRatio: ChebyshevModule,
        PartialFractions: PartialFractionsModule,
    }
    module: nn.Module = modules[type(form)](form, trainable)
    return module


class _FormModule(nn.Module):
    """Holds arrays as real tensors, complex ones as pairs, which `.to()` and `.double()` need."""

    def __init__(self, learnt: dict[str, Array], fixed: dict[str, Array], trainable: bool) -> None:
        super().__init__()
        self.complex = {name: np.iscomplexobj(array) for name, array in (learnt | fixed).items()}
        for name, array in (learnt | fixed).items():
            tensor = torch.tensor(array)
            tensor = torch.view_as_real(tensor).clone() if self.complex[name] else tensor
            if trainable and name in learnt:
                self.register_parameter(name, nn.Parameter(tensor))
            else:
                self.register_buffer(name, tensor)

    def forward(self, x: Tensor) -> Tensor:
        stored = {name: getattr(self, name) for name in self.complex}
        arrays = [torch.view_as_complex(t) if self.complex[n] else t for n, t in stored.items()]
        wide = x.to(torch.promote_types(x.dtype, next(iter(stored.values())).dtype))
        y = self.evaluate(wide, *arrays)
        return y.to(torch.promote_types(x.dtype, torch.complex64) if y.is_complex() else x.dtype)

    def evaluate(self, x: Tensor, *arrays: Tensor) -> Tensor:
        raise NotImplementedError


class BarycentricModule(_FormModule):
    def __init__(self, form: Barycentric, trainable: bool) -> None:
        learnt = {"values": form.values.reshape(len(form.support), -1), "weights": form.weights}
        super().__init__(learnt, {"support": form.support}, trainable)

    def evaluate(self, x: Tensor, *arrays: Tensor) -> Tensor:
        """Multiply through by the distance to the nearest support point, to be smooth there."""
        values, weights, support = arrays
        difference = x - support
        nearest = difference.abs().argmin(dim=-1, keepdim=True)
        own = nearest == torch.arange(len(support), device=x.device)
        ratio = difference.gather(-1, nearest) / torch.where(own, 1, difference)
        terms, base = weights * torch.where(own, 1, ratio), values[nearest[..., 0]]
        change = (terms[..., None] * (values - base[..., None, :])).sum(dim=-2)
        return base + change / terms.sum(dim=-1, keepdim=True)


class FactoredModule(BarycentricModule):
    roots: Tensor

    def __init__(self, form: Factored, trainable: bool) -> None:
        super().__init__(form.rest, trainable)
        self.register_buffer("roots", torch.tensor(form.roots))

    def evaluate(self, x: Tensor, *arrays: Tensor) -> Tensor:
        return math.prod(x - root for root in self.roots) * super().evaluate(x, *arrays)


def _chebyshev(x: Tensor, count: int) -> Tensor:
    terms = [torch.ones_like(x), x]
    while len(terms) < count:
        terms.append(2 * x * terms[-1] - terms[-2])
    return torch.stack(terms[:count], dim=-1)


class ChebyshevModule(_FormModule):
    def __init__(self, form: ChebyshevRatio, trainable: bool) -> None:
        low, high = np.array(form.box).T
        fixed = {"centre": (low + high) / 2, "radius": np.where(high > low, (high - low) / 2, 1)}
        super().__init__({"series": form.stacked}, fixed, trainable)

    def evaluate(self, x: Tensor, *arrays: Tensor) -> Tensor:
        series, centre, radius = arrays
        unit, total = ((x - centre) / radius).reshape(-1, len(centre)), series.reshape(1, -1)
        for axis, size in enumerate(series.shape[:-1]):
            basis = _chebyshev(unit[:, axis], size)
            total = (basis[:, :, None] * total.unflatten(1, (size, -1))).sum(dim=1)
        return (total[:, :-1] / total[:, -1:]).reshape(*x.shape[:-1], series.shape[-1] - 1)


class PartialFractionsModule(_FormModule):
    def __init__(self, form: PartialFractions, trainable: bool) -> None:
        residues, series = form.columns
        learnt = {"poles": form.poles(), "residues": residues, "series": series}
        super().__init__(learnt, {"disc": np.array([form.centre, form.radius])}, trainable)
        self.real = form.real

    def evaluate(self, x: Tensor, *arrays: Tensor) -> Tensor:
        poles, residues, series, (centre, radius) = arrays
        basis = _chebyshev((x[..., 0] - centre) / radius, len(series))
        total = (1 / (x - poles)) @ residues + (basis[..., None] * series).sum(dim=-2)
        return total.real if self.real and not x.is_complex() else total
