"""Between networks and classical fits."""

import numpy as np
import torch
from torch import Tensor, nn

from .._errors import InputError
from .._forms.barycentric import Barycentric
from .._forms.chebyshev import ChebyshevRatio
from .._forms.partial_fractions import PartialFractions
from .._result import Approximation, read_fit
from .._status import Status
from .._types import Array
from ._activations import CauchyActivation, RationalActivation
from ._cauchy_net import CauchyNet
from ._mlp import MLP


def to_rational(model: nn.Module) -> Approximation:
    """Return the rational function that a network of one input computes.

    Parameters
    ----------
    model : MLP, XNet or CauchyNet
        An `MLP` has one hidden layer, with a rational or a Cauchy activation.

    Examples
    --------
    >>> to_rational(MLP([1, 10, 1], "rational")).degree
    (21, 20)
    """
    with torch.no_grad():
        if isinstance(model, CauchyNet) and model.position.shape[1] == 1:
            real, parts = not model.complex_output, _cauchy_net_parts(model)
        elif isinstance(model, MLP) and len(model.sizes) == 3 and model.sizes[0] == 1:
            real, parts = True, _hidden_layer_parts(model)
        else:
            raise InputError("model must be a CauchyNet, or have one hidden layer, of one input.")
        poles, residues, series = (part.cpu().numpy() for part in parts)
    if real:
        poles = np.concatenate([poles, poles.conj()])
        residues = np.concatenate([residues, residues.conj()]) / 2
    order = np.argsort(poles)
    centre, radius = model.to_unit.centre.item(), model.to_unit.radius.item()
    series = series[: max(np.flatnonzero(series.any(axis=1)), default=-1) + 1]
    residues, series = (c[:, 0] if c.shape[1] == 1 else c for c in (residues[order], series))
    form = PartialFractions(
        centre + radius * poles[order], radius * residues, series, centre, radius, real
    )
    name = f"conversion of {type(model).__name__}"
    return Approximation(form, name, model.to_unit.box(), Status.CONVERTED, pole_free=True)


def _cauchy_net_parts(model: CauchyNet) -> tuple[Tensor, Tensor, Tensor]:
    residues = -torch.view_as_complex(model.coefficients.double()).T
    return model.unit_poles()[:, 0].to(torch.complex128), residues, residues.real[:0]


def _hidden_layer_parts(model: MLP) -> tuple[Tensor, Tensor, Tensor]:
    """Return poles, residues and a linear part on the unit interval, whose real part counts."""
    layer, activation = model.hidden[0], model.activations[0]
    assert isinstance(layer, nn.Linear)
    if not isinstance(activation, RationalActivation | CauchyActivation):
        raise InputError(
            f"model has the activation {type(activation).__name__}, which is not rational. "
            "Use 'rational', 'rational-relu' or 'cauchy'."
        )
    w, b = layer.weight[:, 0].double(), layer.bias.double()
    slope, offset, residue, pole = activation.fractions()
    mix, moving = model.output.weight.double().T, w != 0
    constant = slope * b + offset + torch.where(moving, 0, (residue / (b - pole)).real)
    series = torch.stack([constant @ mix + model.output.bias, (slope * w) @ mix])
    return ((pole - b) / w)[moving], ((residue / w)[:, None] * mix)[moving], series


def to_module(r: Approximation, *, trainable: bool = False) -> nn.Module:
    """Return a fit as a module from (N, variables) to (N, functions), to differentiate or embed.

    It computes in float64, or in the dtype that it is moved to, and returns its input's precision.
    With `trainable` its coefficients are parameters. Training them can create poles.
    """
    form = read_fit(r)._form
    if isinstance(form, Barycentric):
        return BarycentricModule(form, trainable)
    if isinstance(form, ChebyshevRatio):
        return ChebyshevModule(form, trainable)
    assert isinstance(form, PartialFractions)
    return PartialFractionsModule(form, trainable)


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
        learnt = {"poles": form.places, "residues": residues, "series": series}
        super().__init__(learnt, {"disc": np.array([form.centre, form.radius])}, trainable)
        self.real = form.real

    def evaluate(self, x: Tensor, *arrays: Tensor) -> Tensor:
        poles, residues, series, (centre, radius) = arrays
        basis = _chebyshev((x[..., 0] - centre) / radius, len(series))
        total = (1 / (x - poles)) @ residues + (basis[..., None] * series).sum(dim=-2)
        return total.real if self.real and not x.is_complex() else total
