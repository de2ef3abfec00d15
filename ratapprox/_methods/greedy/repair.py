"""Taking spurious poles out of a barycentric fit."""

from dataclasses import dataclass

import numpy as np

from ..._forms.barycentric import Barycentric
from ..._forms.lagrange import log_product
from ..._samples import Samples
from ..._types import EPS, Array
from .lawson import cardinal_basis, linear_minimax
from .spurious import ON_AXIS, judge_poles

# New values can raise a spike at a pole that was harmless, so a repair may take a few rounds.
MAX_ROUNDS = 4
# Reweighted solves after the first, which trade mean error for maximum error.
REWEIGHTINGS = 3
# Below this relative error, reweighting would only chase rounding.
SETTLED = 200 * EPS


@dataclass(frozen=True)
class Vetted:
    """A fit with no spurious pole."""

    form: Barycentric
    error: float
    poles_inside: bool


def repair(
    form: Barycentric,
    spurious: Array,
    samples: Samples,
    rows: Array,
    real_poles: str,
    *,
    reach: float = ON_AXIS,
) -> Vetted | None:
    """Remove the spurious poles, keep the others, and refit the numerator on the given rows."""
    for _ in range(MAX_ROUNDS):
        form = _refit_values(_without(form, spurious), samples[rows])
        error = samples.error(form)
        verdict = judge_poles(form, samples, error, real_poles, reach=reach)
        spurious = verdict.spurious
        if not len(spurious):
            return Vetted(form, error, verdict.any_inside)
    return None


def _without(form: Barycentric, spurious: Array) -> Barycentric:
    """Divide the denominator by the spurious poles' factors, and drop a support point for each."""
    if not len(spurious):
        return form
    keep = np.ones(len(form.support), bool)
    for pole in spurious:
        keep[np.where(keep, np.abs(form.support - pole), np.inf).argmin()] = False
    support = form.support[keep]
    rise_sign, rise = log_product(support, form.support[~keep])
    fall_sign, fall = log_product(support, spurious)
    factor = rise_sign / fall_sign * np.exp(rise - fall - (rise - fall).max())
    weights = form.weights[keep] * (factor if np.iscomplexobj(form.weights) else factor.real)
    return Barycentric(support, form.values[keep], weights)


def _refit_values(form: Barycentric, samples: Samples) -> Barycentric:
    """Return the fit with this denominator whose values at the support points fit best."""
    basis = cardinal_basis(form, samples.points)
    residual = np.nan_to_num(samples.residual(form), posinf=0).reshape(len(samples), -1)
    change = linear_minimax(basis, residual, 1 + REWEIGHTINGS, SETTLED * samples.scale)
    return Barycentric(form.support, form.values + change.reshape(form.values.shape), form.weights)


def pole_free_interpolant(samples: Samples) -> Barycentric:
    """Interpolate real points without a real pole, by blending local cubics.

    Floater and Hormann, "Barycentric rational interpolation with no poles and high rates of
    approximation" (2007).
    """
    z, order = samples.points, min(3, len(samples) - 1)
    weights, unit = np.zeros(len(z)), (z[-1] - z[0]) or 1.0
    for start in range(len(z) - order):
        local = z[start : start + order + 1]
        sign, log = log_product((local - z[0]) / unit, (local - z[0]) / unit)
        weights[start : start + order + 1] += (-1) ** start * sign * np.exp(-log)
    return Barycentric(z, samples.values, weights)
