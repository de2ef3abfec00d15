"""The error of a fit on a whole domain."""

from dataclasses import replace
from functools import partial
from typing import Any, cast

import numpy as np

from .._base.extrema import brackets, climb, distinct_maxima, local_maxima, subdivide
from .._base.types import EPS, Array
from .._domains.continuum import Continuum
from .._domains.precise_function import PreciseContinuum
from .._forms import Form
from .._samples import PreciseSamples
from .candidate import Candidate

# The peaks that are climbed: more than the error of the highest degree has.
MAX_PEAKS = 1000
# Of those, the most that are searched between doubles.
MAX_STEEP = 50


def measured(form: Form, function: Continuum, grid: Array) -> tuple[Candidate, Array]:
    """Return the fit with samples at the grid and at its error's peaks, and those peaks.

    The search starts from the grid, cut finer, and from the places beside the poles.
    """

    def at(x: Array) -> Candidate:
        return Candidate(form, function.sample(x), function.domain, whole=True)

    poles = function.domain.parameter(form.poles())
    beside = (poles.real + np.outer([-2, -1, 0, 1, 2], poles.imag)).ravel()
    x = np.union1d(subdivide(grid, 3), beside[(grid[0] < beside) & (beside < grid[-1])])
    dense = at(x)
    heights, top = dense.misses, dense.error
    noise = 8 * EPS * dense.samples[heights >= top / 8].rounding_scale
    found = distinct_maxima(heights, noise)
    found = found[heights[found] >= top / 8]
    found = np.sort(found[np.argsort(-heights[found])[:MAX_PEAKS]])
    # A point that is lower by 1e-5 is surely on the slope, and the climb ends at nine digits.
    around = brackets(heights, found, 1e-5 * top + 10 * noise)
    peaks = climb(lambda t: at(t).misses, x[around], 1e-9 * top + noise)[0]
    return at(function.distinct(np.union1d(grid, peaks))), peaks


def between_doubles(fit: Candidate, function: PreciseContinuum) -> Candidate:
    """Move each sample at a peak to the worst place between the doubles on either side of it.

    Beside a singularity of f the error can be higher there, and a fit with digits can tell.
    """
    samples, (a, b) = cast(PreciseSamples, fit.samples), function.grid[[0, -1]]
    found = local_maxima(fit.misses)
    found = found[fit.misses[found] >= fit.error / 8]
    x, noise = samples.points[found], EPS * samples.rounding_scale

    def moved(k: Any, share: Any) -> PreciseSamples:
        k = np.broadcast_to(k, np.broadcast_shapes(np.shape(k), np.shape(share)))
        steps = (share * np.spacing(np.abs(x[k]))).clip(a - x[k], b - x[k])
        return function.f.beside(samples[found[k]], steps)

    def heights(k: Any, share: Any) -> Array:
        return np.asarray(np.abs(moved(k, share).residual(fit.form)))

    rows, exact, around = np.arange(len(x)), samples.exact.copy(), np.array([[-4.0], [0], [4]])
    change = np.maximum(*(np.abs(heights(rows, s) - fit.misses[found]) for s in (-1.0, 1.0)))
    for k in rows[change > 1e-6 * fit.error + noise][:MAX_STEEP]:
        exact[found[k]] = moved(k, climb(partial(heights, k), around, 1e-7 * fit.error)[0]).exact
    return replace(fit, samples=replace(samples, exact=exact))
