"""Taking Froissart doublets and other spurious poles out of a barycentric fit."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..._base.extrema import around
from ..._base.types import NOISE, ROUNDING, Array
from ..._certify.candidate import Candidate
from ..._domains import is_infinite
from ..._forms.barycentric import Barycentric
from ..lawson import linear_minimax

# New values can raise a spike at a pole that was harmless, so a clean-up takes up to this many
# rounds. Each takes as many Lawson steps.
ROUNDS = 4
# A gap this many times wider than the ten around it parts the samples in two.
WIDE = 20


def cleaned(
    fit: Candidate, rows: Array, spurious: Callable[[Candidate], Array], beat: float = math.inf
) -> Candidate:
    """Remove the `spurious` poles, for as long as there are any and the error is below `beat`."""
    for _ in range(ROUNDS):
        if not len(poles := spurious(fit)):
            break
        if (fit := refitted(fit, rows, poles)).error >= beat:
            break
    return fit


def refitted(fit: Candidate, rows: Array, poles: Array) -> Candidate:
    """Remove these poles, keep the others, and refit the numerator on the given rows."""
    form, samples = Barycentric.of(fit.form, fit.samples.points).without(poles), fit.samples[rows]
    residual = np.nan_to_num(samples.residual(form), posinf=0).reshape(len(samples), -1)
    basis, enough = form.cardinal_basis(samples.points), 10 * ROUNDING * samples.scale
    change = linear_minimax(basis, residual, ROUNDS, enough).reshape(form.values.shape)
    return replace(fit, form=replace(form, values=form.values + change))


def doublets(fit: Candidate, level: float) -> Array:
    """Return the poles whose term stays below this level on all samples."""
    weak: Array = fit.neighbourhood.poles[fit.neighbourhood.terms < level]
    return weak


def has_pole_inside(fit: Candidate) -> bool:
    """Say whether a bounded domain holds a pole of the fit that f seems to have too.

    Such a pole is well away from the samples, and yet its term is far above the fit's error.
    """
    if is_infinite(fit.domain) or not fit.domain.holds(fit.form.poles()).any():
        return False
    near, weak = fit.neighbourhood, doublets(fit, 10 * fit.error + NOISE * fit.samples.scale)
    strong = near.poles[(np.abs(near.positions - 0.5) > 1) & ~np.isin(near.poles, weak)]
    return bool(fit.domain.holds(strong).any())


def outside_wide_gaps(fit: Candidate) -> Array:
    """Return the spurious poles, but for those in a gap that parts the samples in two."""
    z, poles = fit.neighbourhood.samples.points, fit.spurious_poles("auto")
    rows = around(z, poles, 12)
    gaps = np.sort(np.abs(np.diff(z[np.sort(rows, axis=0)], axis=0)), axis=0)
    outside: Array = poles[~(np.abs(z[rows[1]] - z[rows[0]]) > WIDE * gaps[:-1].mean(axis=0))]
    return outside
