"""The test of `confirmation`, in several variables."""

import math
from collections.abc import Iterator

import numpy as np

from .._base.linalg import null_vector, triangular_factor
from .._base.types import NOISE, Array
from .._domains import positivity_grid
from .._domains.box import Box
from .._forms import Form
from .._forms.coefficients import to_unit
from .._lp.moments import products
from .._samples import Samples
from .confirmation import PEAK, ROUGHLY, steadiness

# The places at which peaks are looked for, and the poles or peaks that are then put to the test.
PLACES, TESTED = 1000, 3


def is_confirmed(form: Form, samples: Samples, misses: Array, pole_free: bool) -> bool:
    """Say whether the samples confirm the fit's poles, or if it has none, its highest peaks."""
    samples, misses = samples[samples.all_weights > 0], misses[samples.all_weights > 0]
    assert samples.box is not None
    fine = positivity_grid(Box(samples.box), max(form.degree))
    # Swings are wide, and spikes stand where q is least.
    spread = np.random.default_rng(0).permutation(len(fine))[:PLACES]
    places = fine[np.append(spread, np.argsort(np.abs(form.denominator(fine)))[: PLACES // 10])]
    errors = (misses + NOISE * samples.scale) / samples.all_weights
    if pole_free:
        return all(_peaks_return(form, samples, errors, places))
    q = form.denominator(points := np.concatenate([samples.points, places]))
    sides = points[q > 0], points[q < 0]
    if not (len(sides[0]) and len(sides[1])):
        return False
    # A pole is where q changes sign on the short way from one side to the other.
    distance, index = nearest(samples, sides[0], sides[1], 1)
    closest = np.argsort(distance[:, 0])[: len(distance) // 4 + 1]
    for k in closest[:: len(closest) // TESTED + 1]:
        ends = np.array([sides[0][index[k, 0]], sides[1][k]])
        size = min(np.abs(np.diff(form(ends), axis=0)).max(), np.abs(samples.values).max())
        allowed = steadiness(np.sqrt(np.mean(errors**2)), size) / PEAK
        own = form.denominator(ends)
        for _, q in _refits(samples, ends, form):
            if not abs(q[0] / (q[0] - q[1]) - own[0] / (own[0] - own[1])) <= allowed:
                return False
    return True


def _peaks_return(form: Form, samples: Samples, errors: Array, places: Array) -> Iterator[bool]:
    """Compare r with local cubics, and yield whether each of the highest peaks is confirmed."""
    variables = samples.variables
    degree = max(k for k in (1, 2, 3) if k == 1 or math.comb(k + variables, k) <= 2 * 20)
    rows = nearest(samples, samples.points, places, 5 * math.comb(degree + variables, degree) // 2)[
        1
    ]
    offsets = samples.points[rows] - places[:, None]
    offsets /= np.abs(offsets).max(axis=1, keepdims=True).clip(1e-300)
    basis = products(offsets.reshape(-1, variables), degree).T.reshape(*rows.shape, -1)
    values, transposed = samples.values[rows].reshape(*rows.shape, -1), basis.transpose(0, 2, 1)
    gram = transposed @ basis + NOISE * np.eye(basis.shape[2])
    centre = np.broadcast_to(products(np.zeros((1, variables)), degree), (*gram.shape[:2], 1))
    solved = np.linalg.solve(gram, np.concatenate([transposed @ values, centre], axis=2))
    *cubic, leverage = (centre * solved).sum(axis=1).T
    r = form(places).reshape(len(places), -1)
    heights = np.abs(r - np.transpose(cubic)).max(axis=1)
    # The leverage is large where the cubic extrapolates, as in the corners around scattered points.
    uncertainty = np.abs(values - basis @ solved[..., :-1]).max() * np.maximum(leverage.real, 1)
    error = (errors * samples.all_weights).max() / samples.all_weights[rows].min(axis=1)
    excess = heights / (2 * uncertainty + PEAK * error)
    for k in np.argsort(-excess)[:TESTED]:
        refits = _refits(samples, places[k : k + 1], form) if excess[k] > 1 else ()
        yield all(np.abs(p / q[:, None] - r[k]).max() <= ROUGHLY * heights[k] for p, q in refits)


def _refits(samples: Samples, places: Array, form: Form) -> Iterator[tuple[Array, Array]]:
    """Yield p and q at the places, for fits of one degree more that leave a neighbour out."""
    degree = max(form.degree) + 1
    size = math.comb(degree + samples.variables, degree)
    window = samples[nearest(samples, samples.points, places.mean(axis=0)[None], 6 * size)[1][0]]
    points = np.concatenate([window.points, places])
    box = tuple(zip(points.min(axis=0), points.max(axis=0), strict=True))
    basis, at_places = np.split(products(to_unit(points, box), degree).T, [len(window)])
    values = window.values.reshape(len(window), -1)
    for left_out in (0, 1):
        rows, f = np.delete(basis, left_out, axis=0), np.delete(values, left_out, axis=0)
        unit = np.abs(f).max() or 1.0
        factor = np.triu(triangular_factor(np.hstack([rows, rows * f[:, :1] / unit])))
        q = null_vector(factor[size:, size:])[0]
        yield at_places @ np.linalg.lstsq(rows, f * (rows @ q)[:, None])[0], (at_places @ q).real


def nearest(samples: Samples, points: Array, places: Array, count: int) -> tuple[Array, Array]:
    """Return the distances and indices of the points nearest to each place.

    A coordinate counts the samples' distinct values below it, so that any grid has square cells.
    """
    from scipy.spatial import KDTree  # slow to import, and one variable does not need it

    axes = [np.unique(column) for column in samples.points.reshape(len(samples), -1).T]
    known, asked = (
        np.column_stack(
            [
                np.interp(c, a, np.arange(len(a)))
                for c, a in zip(x.reshape(len(x), -1).T, axes, strict=True)
            ]
        )
        for x in (points, places)
    )
    wanted = range(1, min(count, len(points)) + 1)
    found: tuple[Array, Array] = KDTree(known, balanced_tree=False).query(asked, list(wanted))
    return found
