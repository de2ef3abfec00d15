"""The error of a fit on a whole box."""

from itertools import combinations
from typing import cast

import numpy as np

from .._base.extrema import highest_by_label
from .._base.types import TINY, Array
from .._domains.box_function import BoxFunction
from .._forms import Form
from .._forms.chebyshev import ChebyshevRatio
from .candidate import Candidate

# A climb ends where the peak can be no more than this share higher, after this many steps, or
# after this many in a row without gain, as on noise.
FLAT, MAX_STEPS, MAX_IDLE = 0.005, 40, 4
REACH = 3
# The most samples among which peaks are looked for.
MAX_HIGH = 20_000
# Samples below this share of the largest error start no climb.
LOW = 0.4
# The new samples around each peak, and the searches that they may lead to.
AROUND, MAX_SEARCHES = 3, 3


def measured_in_box(
    form: Form, function: BoxFunction, level: float = np.inf
) -> tuple[Candidate, Array]:
    """Return the fit with samples that include its error's peaks, and the indices of those.

    The peaks that are climbed to their tops are the highest, and all that may pass the `level`.
    """
    box, before = function.box, Candidate(form, function.samples, function.box)
    # A best fit has about one peak for each coefficient.
    most = 4 * np.count_nonzero(cast(ChebyshevRatio, form).stacked) + 200
    starts = _hills(before, function, LOW * min(before.error, level))[:most]
    peaks = _climb(form, function, starts, before.misses[starts], level)
    # Near a singularity, other peaks hide beside these at any distance. New samples at all scales
    # start the climbs of the next search.
    angles, rng = (
        box.angles(function.samples.points[peaks]),
        np.random.default_rng(len(before.misses)),
    )
    around = angles[rng.integers(len(angles), size=AROUND * len(angles) + 200)]
    radii = function.spacing * 2.0 ** (2 - rng.exponential(3, (len(around), 1)))
    function.rows(box.point(around + radii * rng.uniform(-1, 1, around.shape)))
    return Candidate(form, function.samples, box, whole=True), peaks


def finally_measured(form: Form, function: BoxFunction) -> tuple[Candidate, Array]:
    """Measure until a further search finds no higher peak."""
    fit, peaks = measured_in_box(form, function)
    for _ in range(MAX_SEARCHES):
        if not fit.error > (1 + FLAT) * fit.misses[peaks].max():
            break
        fit, peaks = measured_in_box(form, function)
    return fit, np.append(peaks, fit.misses.argmax())


def _hills(fit: Candidate, function: BoxFunction, least: float) -> Array:
    """Return the samples whose error is higher than that of their neighbours, highest first.

    Neighbours have errors of one sign, and a q of like size: beside a singularity, where q falls
    steeply, the peaks crowd together.
    """
    from scipy.spatial import KDTree  # slow to import, and one variable does not need it

    high = np.flatnonzero(fit.misses >= least)
    points, variables = fit.samples.points[high], fit.samples.variables
    side = np.sign(fit.residual.reshape(len(fit.misses), -1)[high, 0].real)
    size = np.log(np.abs(fit.form.denominator(points)) + TINY)
    places = np.column_stack([function.box.angles(points) / function.spacing, 4 * side, size])
    # Earlier climbs have left clusters, each of which counts as one sample.
    cells = np.floor(places) @ np.random.default_rng(0).random(variables + 2)
    kept = highest_by_label(cells, fit.misses[high])[:MAX_HIGH]
    places, high = places[kept], high[kept]
    near = KDTree(places).query(places, 2 * variables + 3, eps=0.3, distance_upper_bound=2.5)[1]
    heights = fit.misses[high]
    hills: Array = high[heights >= np.append(heights, 0)[near].max(axis=1)]
    return hills


def _climb(form: Form, function: BoxFunction, rows: Array, heights: Array, level: float) -> Array:
    """Move all these samples uphill at once, and return the samples where they end.

    Each step tries the neighbours that determine a quadratic, and the top of that. It works in
    Chebyshev's angles, in which the error's waves are of about one length.
    """
    box, variables = function.box, function.samples.variables

    def at(angles: Array) -> tuple[Array, Array]:
        found = function.rows(box.point(angles.reshape(-1, variables)))
        misses = Candidate(form, function.samples[found], box).misses
        return found.reshape(angles.shape[:-1]), misses.reshape(angles.shape[:-1])

    rows, heights, start = rows.copy(), heights.copy(), function.samples[rows]
    noise = 8 * start.weighted(form.rounding(start.points))
    live, idle = np.arange(len(rows)), np.zeros(len(rows))
    steps, axes = np.full((len(rows), variables), function.spacing / 2), np.eye(variables)
    stencil = np.vstack([-axes, axes, *(sum(pair) for pair in combinations(axes, 2))])
    for _ in range(MAX_STEPS):
        here = box.angles(function.samples.points[rows[live]])
        height, step = heights[live], steps[live]
        # The cosine mirrors an angle at each face.
        beside, sides = at(1 - np.abs(1 - np.abs(here[:, None] + step[:, None] * stencil)))
        falls = np.nan_to_num(1 - sides / (height[:, None] + TINY)).clip(-1e3, 1e3)
        shift = _to_top(falls, variables)
        aim = here + shift * step
        top, summit = at(np.where(np.minimum(aim, 1 - aim) < step / 10, np.rint(aim), aim))
        tried = np.column_stack([rows[live], beside, top])
        found = np.column_stack([height, sides, summit])
        rows[live], heights[live] = tried[range(len(live)), found.argmax(axis=1)], found.max(axis=1)
        gain = heights[live] - height
        fall = np.abs(falls[:, : 2 * variables]).reshape(-1, 2, variables).max(axis=1)
        factor = np.where(gain[:, None] > 0, np.abs(shift).clip(0.3, 2), 0.3)
        steps[live] = np.minimum(step * factor.clip(fall <= FLAT / variables), 0.25)
        # Between its neighbours, a kink can rise by half of the fall to the lower one.
        room = np.maximum(height * fall.sum(axis=1) / 2, 2 * gain)
        idle[live] = np.where(gain > FLAT * height / 2, 0, idle[live] + 1)
        matters = heights[live] + room > min(level, heights.max())
        live = live[matters & (room > FLAT * height + noise[live]) & (idle[live] < MAX_IDLE)]
        if not len(live):
            break
    return np.unique(rows)


def _to_top(falls: Array, variables: int) -> Array:
    """Return the steps to the top of the quadratic that falls by so much at the stencil's points.

    Along a ridge, where the quadratic is flat or has no top, they go up to REACH steps uphill.
    """
    left, right, across = np.split(falls, [variables, 2 * variables], axis=1)
    i, j = np.triu_indices(variables, 1)
    hessian = (left + right)[..., None] * np.eye(variables)
    hessian[:, j, i] = across - right[:, i] - right[:, j]
    curvatures, directions = np.linalg.eigh(hessian)
    slopes = np.einsum("nij,ni->nj", directions, (left - right) / 2)
    lengths = slopes / np.maximum(curvatures, np.abs(slopes) / REACH + TINY)
    shift: Array = np.einsum("nij,nj->ni", directions, lengths)
    return shift
