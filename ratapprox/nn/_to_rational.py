"""The rational function that a network of one input computes."""

import numpy as np
import torch
from torch import Tensor, nn

from .._base.errors import InputError
from .._certify.positivity import has_no_pole
from .._domains import domain_of
from .._forms.partial_fractions import PartialFractions
from .._result import Approximation
from .._status import Status
from ._activations import CauchyActivation, RationalActivation
from ._cauchy_net import CauchyNet
from ._mlp import MLP

# The points at which the result is compared with the model, and the roundings that may part them.
PROBES, ROUNDINGS = 500, 100


def to_rational(model: nn.Module) -> Approximation:
    """Return the rational function that a network of one input computes.

    Parameters
    ----------
    model : MLP, XNet or CauchyNet
        An `MLP` has one hidden layer, with a rational or a Cauchy activation.

    Raises
    ------
    InputError
        If calling the model gives another function, as a forward hook can make it do.

    Examples
    --------
    >>> to_rational(MLP([1, 10, 1], "rational")).degree
    (21, 20)
    """
    with torch.no_grad():
        if isinstance(model, CauchyNet | MLP):
            # The call also brings the weights that prune and weight_norm compute up to date.
            called = model(x := model.to_unit.probes(PROBES))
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
    _check(form, x, called)
    name = f"conversion of {type(model).__name__}"
    box = model.to_unit.box()
    pole_free = has_no_pole(form, domain_of(box))
    return Approximation(form, name, box, Status.CONVERTED, pole_free=pole_free)


def _check(form: PartialFractions, x: Tensor, called: Tensor) -> None:
    """Refuse a closed form that is further from the model's outputs than its rounding explains."""
    points, eps = x[:, 0].double().cpu().numpy(), torch.finfo(x.dtype).eps
    outputs = called.cpu().to(torch.complex128).numpy().reshape(len(points), -1)
    closed, (residues, series) = form(points).reshape(len(points), -1), form.columns
    nearness = 1 / np.abs(points[:, None] - form.poles())
    terms = (nearness + form.extent * nearness**2) @ np.abs(residues) + np.abs(series).sum(axis=0)
    allowed = min(ROUNDINGS * eps, 0.05) * (terms + np.abs(closed).max())
    if closed.shape != outputs.shape or not (np.abs(closed - outputs) <= allowed).all():
        raise InputError(
            "Calling this model gives other values than its layers' weights describe, as a hook "
            "or a forward of its own does. Fit its outputs instead, with ratapprox.aaa."
        )


def _cauchy_net_parts(model: CauchyNet) -> tuple[Tensor, Tensor, Tensor]:
    residues = -torch.view_as_complex(model.coefficients.double()).T
    return model.unit_poles()[:, 0].to(torch.complex128), residues, model.offset[None].double()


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
