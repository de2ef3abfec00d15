"""The error of a fit on a whole box."""

from itertools import combinations
from typing import cast

import numpy as np

from .._base.extrema import highest_by_label, nearest
from .._base.types import TINY, Array
from .._domains.box import Box
from .._domains.box_function import BoxFunction
from .._forms import Form
from .._forms.chebyshev import ChebyshevRatio
from .candidate import Candidate

# A climb ends where the peak can be no more than this share higher, after this many steps, or after
# this many that neither gain nor find the error any flatter, as on noise.
FLAT, MAX_STEPS, MAX_IDLE = 0.005, 60, 4
# How many of its steps a climb may go at once.
REACH = 3
# The top of -|x|**0.25 is up to this many times the fall over one step above a point beside it.
CUSP = 5
# A peak is sharp if its climb ends with steps this much shorter than it began with.
SHARP = 1e-3
# The climbs along creases, for the square of the number of variables, and the share of the box by
# which they go on beyond a known peak.
CREASE, ONWARD = 25, 0.05
# The most samples among which peaks are looked for.
MAX_HIGH = 20_000
# Samples below this share of the largest error start no climb.
LOW = 0.4
# The new samples beside singular points, for the square of the number of variables, and the most
# searches for a finished fit.
BESIDE, MAX_SEARCHES = 150, 4


def measured_in_box(
    form: Form, function: BoxFunction, level: float = np.inf
) -> tuple[Candidate, Array]:
    """Return the fit with samples that include its error's peaks, and the indices of those.

    The peaks that are climbed to their tops are the highest, and all that may pass the `level`.
    """
    box, before = function.box, Candidate(form, function.samples, function.box)
    rng, step = np.random.default_rng(len(function.samples)), function.spacing / 2
    # A best fit has about one peak for each coefficient.
    most = 4 * int(np.count_nonzero(cast(ChebyshevRatio, form).stacked)) + 200
    hills = _hills(before, function, LOW * min(before.error, level))[:most]
    peaks, steps = _climb(form, function, hills, hills, step, level)
    if len(sharp := np.unique(peaks[steps < SHARP * step])) > 1:
        points, parents = _along_crease(function.samples.points[sharp], box, rng)
        more = _climb(form, function, function.rows(points), sharp[parents], step / 5, level)
        peaks = np.append(peaks, more[0])
    function.rows(_around(form, function, peaks, rng))
    return Candidate(form, function.samples, box, whole=True), np.unique(peaks)


def _around(form: Form, function: BoxFunction, peaks: Array, rng: np.random.Generator) -> Array:
    """Return points around the peaks, from which the next search can start.

    Beside a singular point, where q is least, other peaks hide at any distance. Some of the
    coordinates are kept, so that many of the points lie on the same faces and edges.
    """
    points, variables = function.samples.points[peaks], function.samples.variables
    chance = 1 / (np.abs(form.denominator(points)) + TINY)
    singular = rng.choice(len(points), BESIDE * variables**2, p=chance / chance.sum())
    angles = function.box.angles(np.vstack([points, points[singular]]))
    radii = function.spacing * 2.0 ** (2 - rng.exponential(4, (len(angles), 1)))
    offsets = rng.uniform(-1, 1, angles.shape) * (rng.random(angles.shape) < 0.6)
    return function.box.point(angles + radii * offsets)


def _along_crease(sharp: Array, box: Box, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return points on the lines through neighbouring sharp peaks, as far as the box's faces.

    Along a crease of f the error has a crest that is too narrow for the scan to see. The
    index of the peak that each point comes from is returned too.
    """
    variables = sharp.shape[1]
    count, near = CREASE * variables**2, nearest(sharp, sharp, 8 * variables)[1]
    first = rng.integers(len(sharp), size=count)
    ends = sharp[near[first, rng.integers(1, near.shape[1], size=count)]]
    way = ends - sharp[first]
    lengths = np.linalg.norm(way / np.ptp(box.ranges, axis=1), axis=1, keepdims=True) + TINY
    way *= rng.uniform(-1, 1, (count, 1)) * np.maximum(ONWARD / lengths, 1)
    inside = np.abs(box.nearest(sharp[first] + way) - sharp[first]) + TINY
    share = (inside / (np.abs(way) + TINY)).min(axis=1, keepdims=True)
    return box.nearest(sharp[first] + share * way), first


def finally_measured(form: Form, function: BoxFunction) -> tuple[Candidate, Array]:
    """Measure until a further search finds no higher peak."""
    error = 0.0
    for _ in range(MAX_SEARCHES):
        fit, peaks = measured_in_box(form, function)
        if not fit.error > (1 + FLAT) * error:
            break
        error = fit.error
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


def _climb(
    form: Form, function: BoxFunction, rows: Array, like: Array, first: float, level: float
) -> tuple[Array, Array]:
    """Move these samples uphill at once. Return the samples where they end, and their last steps.

    Uphill is the direction of the error at the samples that they are to be `like`. Each step tries
    the neighbours that determine a quadratic, and the top of that. It works in Chebyshev's angles,
    in which the error's waves are of about one length.
    """
    box, variables = function.box, function.samples.variables

    model = Candidate(form, function.samples[like], box)
    size, rows, start = model.misses + TINY, rows.copy(), function.samples[rows]
    uphill = model.residual.reshape(len(rows), -1).conj() / size[:, None]
    uphill /= np.linalg.norm(uphill, axis=1, keepdims=True) + TINY

    def heights_of(found: Array) -> Array:
        residual = function.samples[found.ravel()].residual(form).reshape(*found.shape, -1)
        found = np.einsum("nkj,nj->nk", residual, uphill[live])
        return np.asarray(np.nan_to_num(found.real))

    def at(angles: Array) -> tuple[Array, Array]:
        found = function.rows(box.point(angles.reshape(-1, variables))).reshape(len(live), -1)
        return found, heights_of(found)

    noise = 8 * start.weighted(form.rounding(start.points))
    live, idle, last = np.arange(len(rows)), np.zeros(len(rows)), np.zeros(len(rows))
    heights = heights_of(rows[:, None])[:, 0]
    steps, axes = np.full((len(rows), variables), first), np.eye(variables)
    stencil = np.vstack([-axes, axes, *(sum(pair) for pair in combinations(axes, 2))])
    for _ in range(MAX_STEPS):
        here = box.angles(function.samples.points[rows[live]])
        height, step = heights[live], steps[live]
        # The cosine mirrors an angle at each face.
        beside, sides = at(1 - np.abs(1 - np.abs(here[:, None] + step[:, None] * stencil)))
        falls = np.nan_to_num((height[:, None] - sides) / size[live, None]).clip(-1e3, 1e3)
        shift = _to_top(falls, variables)
        aim = here + shift * step
        top, summit = at(np.where(np.minimum(aim, 1 - aim) < step / 10, np.rint(aim), aim))
        tried = np.column_stack([rows[live], beside, top])
        found = np.column_stack([height, sides, summit])
        rows[live], heights[live] = tried[range(len(live)), found.argmax(axis=1)], found.max(axis=1)
        gain, flat = heights[live] - height, FLAT * size[live]
        fall = np.abs(falls[:, : 2 * variables]).reshape(-1, 2, variables).max(axis=1)
        factor = np.where(gain[:, None] > 0, np.abs(shift).clip(0.3, 2), 0.3)
        steps[live] = np.minimum(step * factor.clip(fall <= FLAT / variables), 0.25)
        # Between its neighbours, a kink can rise by half of the fall to the lower one. A cusp, on
        # which that fall shrinks slowly with the step, can rise by several times as much.
        total, before = fall.sum(axis=1), last[live]
        room = np.maximum(size[live] * total * np.where(total > before / 4, CUSP, 1 / 2), 2 * gain)
        stuck = (gain <= flat / 2) & (total > 0.9 * before)
        idle[live], last[live] = np.where(gain > flat / 2, 0, idle[live] + stuck), total
        matters = heights[live] + room > min(level, heights.max())
        live = live[matters & (room > flat + noise[live]) & (idle[live] < MAX_IDLE)]
        if not len(live):
            break
    return rows, steps.min(axis=1)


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
