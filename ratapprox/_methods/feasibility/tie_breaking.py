"""Choosing, among the fits that are all optimal, one that stays near the data between samples.

In several variables the optimum is far from unique, and with few samples for the degree most
optimal fits swing widely between them.
"""

import numpy as np

from ..._base.types import NOISE
from ..._certify.claims import GAP
from ..._certify.surfaces import nearest
from ..bracket import Bracket
from .descent import reach
from .program import FeasibilityLP

# Margins around the neighbouring samples' values, as fractions of the range of all values.
MARGINS = (0.05, 0.3, 2.0)


def break_tie(lp: FeasibilityLP, bracket: Bracket) -> Bracket:
    """Return a fit within the promised gap that keeps to the narrowest margin that allows one."""
    samples, rows, fit = lp.problem.samples, lp.rows, bracket.fit
    level, first = bracket.certificate.bound * (1 + 0.99 * GAP), rows.first_guard
    if not max(fit.error, 1e3 * NOISE * samples.scale) < level:
        return bracket
    guards, count = rows.points[first:], min(2**samples.variables + 2, 18)
    around = samples.values[nearest(samples, samples.points, guards, count)[1]]
    low, high, r = around.min(axis=1), around.max(axis=1), fit.form(guards)
    swing, (floor, ceiling) = np.maximum(low - r, r - high).max(), rows.limits[:, first:].copy()
    allowance = np.abs(samples.values - fit.form(samples.points)).max()
    for margin in np.multiply(MARGINS, np.ptp(samples.values)) + allowance:
        if swing <= 3 * margin:
            break
        limits = rows.limits[:, first : first + len(guards)]
        limits[0] = np.maximum(floor, np.minimum(low - margin, ceiling - margin))
        limits[1] = np.minimum(ceiling, np.maximum(high + margin, floor + margin))
        if found := reach(lp, level, fit):
            lp.history.record("tie-breaking", found.error)
            return Bracket(found, bracket.certificate)
    return bracket
