"""A user's training data, and the scale that it sets for a model's output."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from .._base.errors import InputError
from .._input.arguments import read_numbers
from .._input.samples import drop_missing
from .._samples import Samples
from ._cauchy_net import CauchyNet
from ._closed_forms import has_closed_forms
from ._mlp import MLP
from ._objectives import DataFit, Objective, evaluating, residuals_now

# In spreads of y, the mean beyond which a CauchyNet gets an offset.
FAR_FROM_ZERO = 2
# The share of its range by which rounding may move an input.
COARSEST = 0.02


def read_data(model: nn.Module, x: Any, y: Any) -> tuple[Tensor, Tensor]:
    """Return x and y as (N, inputs) and (N, outputs) in double precision, on the model's device."""
    points, values = _columns("x", x), _columns("y", y)
    if len(points) != len(values) or not points.size:
        raise InputError(
            f"x has {len(points)} rows and y has {len(values)}: "
            "their lengths must be the same, and at least one."
        )
    if np.iscomplexobj(points) or not np.isfinite(points).all():
        raise InputError("x has NaN, infinite or complex points. Leave those out.")
    samples, parameter = drop_missing(Samples(points, values), "y"), next(model.parameters())
    x, y = torch.from_numpy(samples.points), torch.from_numpy(samples.values)
    if parameter.device.type == "mps":  # which has no double precision
        x, y = x.float(), y.to(torch.complex64 if y.is_complex() else torch.float32)
    x, y = x.to(parameter.device), y.to(parameter.device)
    _check_resolution(x, parameter.dtype)
    try:
        with torch.no_grad(), evaluating(model):
            output = model(x[:2].to(parameter.dtype))
    except RuntimeError as error:
        raise InputError(f"The model cannot take x of shape {tuple(x.shape)}: {error}") from error
    if output[0].numel() != y.shape[1] or (y.is_complex() and not output.is_complex()):
        raise InputError(
            f"y has {y.shape[1]} column(s) of {y.dtype}, and the model gives {output[0].numel()} "
            f"of {output.dtype}. Make them agree."
        )
    return x, y + 0j if output.is_complex() else y


def split_data(
    model: nn.Module, x: Tensor, y: Tensor, validation: Any, seed: int
) -> tuple[tuple[Tensor, Tensor], tuple[Tensor, Tensor] | None]:
    """Return the samples to train on, and those to validate on."""
    if validation is None:
        return (x, y), None
    if isinstance(validation, tuple | list) and len(validation) == 2:
        return (x, y), read_data(model, *validation)
    is_share = isinstance(validation, float | np.floating) and 0 < validation < 1
    count = round(validation * len(x)) if is_share else 0
    if not 0 < count < len(x):
        raise InputError(
            f"validation must be a pair (x, y), or a share such as 0.2 that leaves some of the "
            f"{len(x)} samples on each side, not {validation!r}."
        )
    order = torch.from_numpy(np.random.default_rng(seed).permutation(len(x))).to(x.device)
    held, kept = order[:count], order[count:]
    return (x[kept], y[kept]), (x[held], y[held])


def _check_resolution(x: Tensor, dtype: torch.dtype) -> None:
    """Refuse points that the model's dtype cannot tell apart, such as Unix times in float32."""
    moved, width = (x.to(dtype) - x).abs().amax(dim=0), x.amax(dim=0) - x.amin(dim=0)
    if ((moved > COARSEST * width) & (width > 0)).any():
        raise InputError(
            f"Rounding to the model's {dtype} moves x by up to {moved.max():.3g}, which is much "
            "beside its range. Call model.double(), or subtract an offset from x."
        )


def check_range(y: Tensor, dtype: torch.dtype) -> None:
    """Refuse values whose squared errors the dtype of the training steps cannot hold."""
    size, limit = y.abs().max().item(), torch.finfo(dtype).max ** 0.45
    if size and not 1 / limit < size < limit:
        raise InputError(
            f"y reaches {size:.3g}, and training in {dtype} takes sizes from {1 / limit:.0e} to "
            f"{limit:.0e}. Rescale y."
        )


def _columns(name: str, given: Any) -> Any:
    if isinstance(given, Tensor):
        wide = torch.complex128 if given.is_complex() else torch.float64
        given = given.detach().cpu().to(wide).resolve_conj().numpy()
    array = read_numbers(name, given)
    if array.ndim not in (1, 2):
        raise InputError(f"{name} has shape {array.shape}. Pass shape (N,) or (N, columns).")
    return array[:, None] if array.ndim == 1 else array


def output_parameters(model: nn.Module) -> list[Tensor]:
    """Return the parameters in which one of our networks is linear, if they are trainable."""
    found: list[Tensor] = []
    if not has_closed_forms(model):
        return found
    if isinstance(model, MLP):
        found = [model.output.weight, model.output.bias]
    elif isinstance(model, CauchyNet):
        found = [model.coefficients]
    tied = len([*model.parameters()]) < len([*model.named_parameters(remove_duplicate=False)])
    return found if all(p.requires_grad for p in found) and not tied else []


class Start(NamedTuple):
    """The size of the outputs, and the model's RMS error over that of one that knows nothing."""

    unit: float
    miss: float

    @classmethod
    def on_data(cls, fit: DataFit, may_change: bool) -> "Start":
        unit = _rescale_output(fit, may_change)
        return cls(unit, _share(residuals_now(fit), fit.y - fit.y.mean(dim=0)))

    @classmethod
    @torch.no_grad()
    def on_residuals(cls, objective: Objective) -> "Start":
        """Compare the model with itself at an output of zero."""
        outputs, now = output_parameters(objective.model), residuals_now(objective)
        saved = [p.clone() for p in outputs]
        try:
            for p in outputs:
                p.zero_()
            return cls(1.0, _share(now, residuals_now(objective)))
        finally:
            for p, value in zip(outputs, saved, strict=True):
                p.copy_(value)


def _share(errors: Tensor, blank: Tensor) -> float:
    return float((errors.norm() / blank.norm()).nan_to_num(1.0))


def _rescale_output(fit: DataFit, may_change: bool) -> float:
    """Return the spread of y. Bring a network that is no better than a constant to that scale.

    Otherwise the first steps would spend the hidden units on making up for y's units.
    """
    scaled, mean = output_parameters(fit.model), fit.y.mean(dim=0)
    unit = (fit.y - mean).abs().max().item() or fit.y.abs().max().item() or 1.0
    if not (scaled and may_change):
        return unit
    with torch.no_grad():
        residuals = fit.residuals()
        if residuals.square().sum() < (fit.y - mean).abs().square().sum():
            return unit
        output = fit.model(fit.x[:: len(fit.x) // 1000 + 1])
        factor = unit / 4 / ((output - output.mean(dim=0)).abs().max().item() or unit)
        for parameter in scaled:
            parameter *= factor
        if isinstance(fit.model, MLP):
            fit.model.output.bias.add_(mean - factor * output.mean(dim=0))
        elif isinstance(fit.model, CauchyNet):
            # It has no bias, and would spend its poles on a large constant.
            fit.model.offset.copy_(
                torch.where(mean.real.abs() > FAR_FROM_ZERO * unit, mean.real, 0)
            )
    return unit
