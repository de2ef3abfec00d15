"""Choosing, among the fits that are all optimal, one that stays near the data between samples.

In several variables the optimum is far from unique, and with few samples for the degree most
optimal fits swing widely between them.
"""

import numpy as np

from ..._forms.coefficients import to_unit
from ..._samples import Samples
from ..._types import NOISE, Array, Box
from .bracket import GAP, Answer, Bracket, Fit
from .question import Levels

# Margins around the neighbouring samples' values, as fractions of the range of all values.
MARGINS = (0.05, 0.3, 2.0)
# LPs for one margin.
MAX_STEPS = 25


def tamed(levels: Levels, bracket: Bracket, box: Box) -> Bracket:
    """Return a fit within the promised gap that keeps to the narrowest margin that allows one."""
    samples, rows, fit = levels.samples, levels.rows, bracket.fit
    level = bracket.lower_bound * (1 + 1.9 * GAP)
    if not max(fit.error, 1e3 * NOISE * samples.scale) < level:
        return bracket
    guards = np.arange(len(samples) + len(levels.constraints.points), len(rows.points))
    low, high = _envelope(samples, rows.points[guards], box)
    r, limits = fit.form(rows.points[guards]), rows.limits[:, guards]
    swing = np.maximum(low - r, r - high).max()
    allowance = np.abs(samples.values - fit.form(samples.points)).max()
    for fraction in MARGINS:
        margin = fraction * np.ptp(samples.values) + allowance
        if swing <= 3 * margin:
            break
        rows.limits[0, guards] = np.maximum(limits[0], np.minimum(low - margin, limits[1] - margin))
        rows.limits[1, guards] = np.minimum(
            limits[1], np.maximum(high + margin, limits[0] + margin)
        )
        for _ in range(MAX_STEPS):
            answer = levels.ask(level, Fit(fit.form, level))
            if answer.fit is not None:
                return bracket.after("taming", Answer(answer.fit))
            if answer.lower_bound or answer.estimate is None:
                break
    return bracket


def _envelope(samples: Samples, points: Array, box: Box) -> tuple[Array, Array]:
    """Return the least and the greatest value among the samples around each point."""
    from scipy.spatial import KDTree  # slow to import, and one variable seldom needs it

    tree = KDTree(to_unit(samples.points, box), balanced_tree=False)
    count = min(2 ** len(box) + 2, 18, len(samples))
    around = samples.values[tree.query(to_unit(points, box), list(range(1, count + 1)))[1]]
    return around.min(axis=1), around.max(axis=1)
