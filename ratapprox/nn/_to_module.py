"""A classical fit as a module."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from .._base.errors import InputError
from .._base.types import Array, Range
from .._forms.barycentric import FAR, Barycentric
from .._forms.chebyshev import ChebyshevRatio
from .._forms.kernels import in_blocks
from .._forms.partial_fractions import PartialFractions
from .._forms.reduction import HalfAngle
from .._forms.roots import centre_and_radius
from .._result import Approximation, read_fit


def to_module(r: Approximation, *, trainable: bool = False) -> nn.Module:
    """Return a fit as a module from (N, variables) to (N, functions), to differentiate or embed.

    A fit of one variable also acts on each entry of a tensor of any other shape. Several functions
    then add a last axis.

    It computes in float64, or in the dtype that it is moved to, and returns its input's precision.
    With `trainable` its coefficients are parameters. Training them can create poles, but keeps a
    parity and exact zeros.

    Warns
    -----
    UserWarning
        If the module loses the fit's accuracy somewhere on the domain.
    """
    fit = read_fit(r)._agreement
    reduction, core = fit.reduction, fit.core
    modules: dict[type, Any] = {
        Barycentric: BarycentricModule,
        ChebyshevRatio: ChebyshevModule,
        PartialFractions: PartialFractionsModule,
    }
    if type(core) not in modules:
        points = reduction.reduce(fit.reference).merged()
        core = Barycentric.of(core, points.points, points.all_weights)
    module: _FormModule = modules[type(core)](core, trainable)
    module.variables, module.several = r.variables, bool(core.shape)
    module.squared, module.clamp, module.power = bool(reduction.parity), fit.clamp(0), fit.power
    if isinstance(reduction, HalfAngle):
        module.turn = reduction.turn
    if len(reduction.zeros):
        module.register_buffer("roots", torch.tensor(reduction.zeros))

    def evaluate(x: Array) -> Array:
        with torch.no_grad():
            y = module(torch.tensor(x, device=next(module.buffers()).device).reshape(len(x), -1))
        return np.asarray(y.cpu()).reshape(len(x), *core.shape)

    r._agrees(lambda x: in_blocks(evaluate, x, fit.reference.values[0].size), "module's values")
    return module


class _FormModule(nn.Module):
    """Holds arrays as real tensors, complex ones as pairs, which `.to()` and `.double()` need.

    `evaluate` gives the part of the fit that is left when its `roots` and its parity are taken out.
    """

    variables, several, squared = 1, False, False
    # Beyond the clamp, the fit is a multiple of this power of x.
    clamp: Range | None = None
    power = 0
    # A periodic fit is evaluated at tan((x - turn[0]) * turn[1]).
    turn: tuple[float, float] | None = None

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
        if not (x.is_floating_point() or x.is_complex()):
            x = x.to(next(self.buffers()).dtype)
        if x.shape[-1:] == (self.variables,):
            return self._at_rows(x)
        if self.variables > 1:
            raise InputError(f"x has shape {tuple(x.shape)}, and needs (N, {self.variables}).")
        y = self._at_rows(x[..., None])
        return y if self.several else y[..., 0]

    def _at_rows(self, x: Tensor) -> Tensor:
        stored = {name: getattr(self, name) for name in self.complex}
        arrays = [torch.view_as_complex(t) if self.complex[n] else t for n, t in stored.items()]
        t = given = x.to(torch.promote_types(x.dtype, next(iter(stored.values())).dtype))
        if self.clamp and not t.is_complex():
            largest = torch.finfo(t.dtype).max ** (0.5 if self.squared else 1) / 2
            t = t.clamp(max(self.clamp[0], -largest), min(self.clamp[1], largest))
        t = torch.tan((t - self.turn[0]) * self.turn[1]) if self.turn else t
        y = self.evaluate(t * t if self.squared else t, *arrays)
        y = math.prod((t - root for root in getattr(self, "roots", ())), start=y)
        if self.power and self.clamp:
            beyond = t != given
            y = y * (torch.where(beyond, given, 1) / torch.where(beyond, t, 1)) ** self.power
        return y.to(torch.promote_types(x.dtype, torch.complex64) if y.is_complex() else x.dtype)

    def evaluate(self, x: Tensor, *arrays: Tensor) -> Tensor:
        raise NotImplementedError


class BarycentricModule(_FormModule):
    def __init__(self, form: Barycentric, trainable: bool) -> None:
        learnt = {"values": form.values.reshape(len(form.support), -1), "weights": form.weights}
        super().__init__(learnt, {"support": form.support}, trainable)
        # The moments of numerator and denominator that vanish, which training would undo.
        self.vanishing = [0 if trainable else len(form.support) - 1 - k for k in form.degree]
        self.disc, self.shifted = centre_and_radius(form.support), form.shifted

    def evaluate(self, x: Tensor, *arrays: Tensor) -> Tensor:
        """Multiply through by the distance to the nearest support point, to be smooth there."""
        values, weights, support = arrays
        difference = x - support
        nearest = difference.abs().argmin(dim=-1, keepdim=True)
        own = nearest == torch.arange(len(support), device=x.device)
        ratio = difference.gather(-1, nearest) / torch.where(own, 1, difference)
        terms = weights * torch.where(own, 1, ratio)
        base = (own & self.shifted).to(values.dtype) @ values
        change = (terms[..., None] * (values - base[..., None, :])).sum(dim=-2)
        near = base + change / terms.sum(dim=-1, keepdim=True)
        return self._far(x, near, *arrays) if self.clamp and any(self.vanishing) else near

    def _far(self, x: Tensor, near: Tensor, *arrays: Tensor) -> Tensor:
        """Leave those moments out far from the support, as the fit itself does."""
        (values, weights, support), (centre, radius), (k, j) = arrays, self.disc, self.vanishing
        t, z = (x - centre) / radius, (support - centre) / radius
        t = torch.where(far := t.abs() > FAR, t, FAR)
        terms = weights / (1 - z / t)
        p, q = ((terms * z**k)[..., None] * values).sum(dim=-2), (terms * z**j).sum(-1, True)
        return torch.where(far, p / q * t ** (j - k), near)


def _chebyshev(x: Tensor, count: int) -> Tensor:
    terms = [torch.ones_like(x), x]
    while len(terms) < count:
        terms.append(2 * x * terms[-1] - terms[-2])
    return torch.stack(terms[:count], dim=-1)


class ChebyshevModule(_FormModule):
    def __init__(self, form: ChebyshevRatio, trainable: bool) -> None:
        low, high = np.array(form.box).T
        fixed = {"centre": (low + high) / 2, "radius": np.where(high != low, (high - low) / 2, 1)}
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
