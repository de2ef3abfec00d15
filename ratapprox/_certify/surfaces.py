"""The test of `confirmation`, in several variables."""

from collections.abc import Iterator
from typing import cast

import numpy as np

from .._base.extrema import nearest
from .._base.terms import Terms
from .._base.types import NOISE, Array
from .._domains import positivity_grid
from .._domains.box import Box
from .._forms import Form
from .._forms.chebyshev import ChebyshevRatio
from .._forms.coefficients import from_unit
from .._forms.interpolants import linearised_fit, local_polynomial
from .._samples import Samples
from .confirmation import PEAK, ROUGHLY, steadiness
from .positivity import zeros_in_box

# The most places at which peaks are looked for, and the poles or peaks that are then tested.
PLACES, TESTED = 1000, 3


def is_confirmed(form: Form, samples: Samples, misses: Array, pole_free: bool) -> bool:
    """Say whether the samples confirm the fit's poles, or if it has none, its highest peaks."""
    samples, misses = samples[samples.all_weights > 0], misses[samples.all_weights > 0]
    assert samples.box is not None
    distinct = [len(np.unique(column)) for column in samples.points.T]
    if any(
        1 < count <= k
        for count, k in zip(distinct, cast(ChebyshevRatio, form).axis_degree, strict=True)
    ):
        return False  # the samples cannot see some of the terms
    if form.degree in ((0, 0), (1, 0)):
        return True  # a plane has no peak
    fine = positivity_grid(Box(samples.box), max(form.degree))
    # Swings are wide, and spikes stand where q is least.
    count = min(int(np.count_nonzero(cast(ChebyshevRatio, form).stacked)) + 50, PLACES)
    spread = np.random.default_rng(0).permutation(len(fine))[:count]
    places = fine[np.append(spread, np.argsort(np.abs(form.denominator(fine)))[: count // 5])]
    errors = (misses + NOISE * samples.scale) / samples.all_weights
    if pole_free:
        return all(_peaks_return(form, samples, errors, places))
    crossings = _crossings(form, samples, places)
    for ends in crossings:
        size = min(np.abs(np.diff(form(ends), axis=0)).max(), np.abs(samples.values).max())
        allowed = steadiness(np.sqrt(np.mean(errors**2)), size) / PEAK
        own = form.denominator(ends)
        for _, q in _refits(samples, ends, form):
            if not abs(q[0] / (q[0] - q[1]) - own[0] / (own[0] - own[1])) <= allowed:
                return False
    return bool(crossings)


def _crossings(form: Form, samples: Samples, places: Array) -> list[Array]:
    """Return a few pairs of near points that have a zero of q between them, or at the first."""
    q = form.denominator(points := np.concatenate([samples.points, places]))
    if np.iscomplexobj(q):
        box = samples.box or ()
        zeros = from_unit(zeros_in_box(form, Box(box)).low_points, box)
        sides = samples.points, zeros[:: len(zeros) // TESTED + 1]
    else:
        sides = points[q > 0], points[q < 0]
    if not (len(sides[0]) and len(sides[1])):
        return []
    distance, index = nearest(sides[0], sides[1], 1)
    closest = np.argsort(distance[:, 0])[: max(len(distance) // 4, TESTED)]
    return [
        np.array([sides[1][k], sides[0][index[k, 0]]])
        for k in closest[:: len(closest) // (TESTED + 1) + 1]
    ]


def _peaks_return(form: Form, samples: Samples, errors: Array, places: Array) -> Iterator[bool]:
    """Compare r with local cubics, and yield whether each of the highest peaks is confirmed."""
    cubic, uncertainty, rows = local_polynomial(samples, places)
    r = form(places).reshape(cubic.shape)
    heights = np.abs(r - cubic).max(axis=1)
    error = (errors * samples.all_weights).max() / samples.all_weights[rows].min(axis=1)
    excess = heights / (2 * uncertainty + PEAK * error)
    for k in np.argsort(-excess)[:TESTED]:
        refits = _refits(samples, places[k : k + 1], form) if excess[k] > 1 else ()
        yield all(np.abs(p / q[:, None] - r[k]).max() <= ROUGHLY * heights[k] for p, q in refits)


def _refits(samples: Samples, places: Array, form: Form) -> Iterator[tuple[Array, Array]]:
    """Yield p and q at the places, for fits of one degree more that leave a neighbour out."""
    caps = tuple(k + 1 for k in cast(ChebyshevRatio, form).axis_degree)
    terms = Terms.of(samples.variables, max(form.degree) + 1, caps)
    window = nearest(samples.points, places.mean(axis=0)[None], 6 * terms.size)[1][0]
    for left_out in (0, 1):
        yield linearised_fit(samples[np.delete(window, left_out)], terms, places)
