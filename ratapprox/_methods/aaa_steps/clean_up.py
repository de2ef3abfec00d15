"""Taking Froissart doublets and other spurious poles out of a barycentric fit."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..._base.extrema import around
from ..._base.types import ROUNDING, Array
from ..._certify.candidate import Candidate
from ..._forms.barycentric import Barycentric
from ..._forms.lagrange import log_product
from ..._samples import Samples
from ..lawson import linear_minimax

# New values can raise a spike at a pole that was harmless, so a clean-up takes up to this many
# rounds. Each takes as many Lawson steps.
ROUNDS = 4
# A gap this many times wider than the ten around it parts the samples in two.
WIDE = 20


def cleaned(
    fit: Candidate, rows: Array, spurious: Callable[[Candidate], Array], *, always: bool = False
) -> Candidate:
    """Remove the `spurious` poles, keep the others, and refit the numerator on the given rows."""
    form, samples = Barycentric.of(fit.form, fit.samples.points), fit.samples[rows]
    for turn in range(ROUNDS):
        if not len(poles := spurious(fit)) and (turn or not always):
            break
        form = _without(form, poles)
        residual = np.nan_to_num(samples.residual(form), posinf=0).reshape(len(samples), -1)
        basis = form.cardinal_basis(samples.points)
        change = linear_minimax(basis, residual, ROUNDS, 10 * ROUNDING * samples.scale)
        form = replace(form, values=form.values + change.reshape(form.values.shape))
        fit = replace(fit, form=form)
    return fit


def doublets(fit: Candidate, level: float) -> Array:
    """Return the poles whose term stays below this level on all samples."""
    z, poles = fit.samples.points, fit.neighbourhood.poles
    distance = np.abs(z[around(z, poles, 2)] - poles).min(axis=0)
    residues = np.abs(fit.form.residues()).reshape(len(poles), fit.samples.values[0].size)
    weak: Array = poles[residues.max(axis=1) < level * distance]
    return weak


def outside_wide_gaps(fit: Candidate) -> Array:
    """Return the spurious poles, but for those in a gap that parts the samples in two."""
    z, poles = fit.neighbourhood.samples.points, fit.spurious_poles("auto")
    rows = around(z, poles, 12)
    gaps = np.sort(np.abs(np.diff(z[np.sort(rows, axis=0)], axis=0)), axis=0)
    outside: Array = poles[~(np.abs(z[rows[1]] - z[rows[0]]) > WIDE * gaps[:-1].mean(axis=0))]
    return outside


def _without(form: Barycentric, poles: Array) -> Barycentric:
    """Divide the denominator by these poles' factors, and drop a support point for each."""
    keep = np.ones(len(form.support), bool)
    for pole in poles:
        keep[np.where(keep, np.abs(form.support - pole), np.inf).argmin()] = False
    support = form.support[keep]
    rise_sign, rise = log_product(support, form.support[~keep])
    fall_sign, fall = log_product(support, poles)
    factor = rise_sign / fall_sign * np.exp(rise - fall - (rise - fall).max())
    weights = form.weights[keep] * (factor if np.iscomplexobj(form.weights) else factor.real)
    return Barycentric(support, form.values[keep], weights)


def blended_cubics(samples: Samples) -> Barycentric:
    """Interpolate real points by a blend of local cubics, which has no real pole but for rounding.

    Floater and Hormann, "Barycentric rational interpolation with no poles and high rates of
    approximation" (2007).
    """
    z, size = samples.points, min(4, len(samples))
    weights, rows = np.zeros(len(z)), np.arange(len(z) - size + 1)[:, None] + np.arange(size)
    differences = (z[rows][..., None] - z[rows][:, None]) / ((z[-1] - z[0]) or 1) + np.eye(size)
    np.add.at(weights, rows, (-1.0) ** rows[:, :1] / differences.prod(axis=2))
    return Barycentric(z, samples.values, weights)
