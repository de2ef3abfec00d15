"""The error of a fit on a whole domain."""

import numpy as np

from .._base.extrema import brackets, climb, distinct_maxima, subdivide
from .._base.types import EPS, Array
from .._domains.continuum import Continuum
from .._forms import Form
from .candidate import Candidate

# The peaks that are climbed: more than the error of the highest degree has.
MAX_PEAKS = 1000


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
    noise = 8 * EPS * dense.samples[heights >= top / 8].scale
    found = distinct_maxima(heights, noise)
    found = found[heights[found] >= top / 8]
    found = np.sort(found[np.argsort(-heights[found])[:MAX_PEAKS]])
    # A point that is lower by 1e-5 is surely on the slope, and the climb ends at nine digits.
    around = brackets(heights, found, 1e-5 * top + 10 * noise)
    peaks = climb(lambda t: at(t).misses, x[around], 1e-9 * top + noise)[0]
    return at(function.distinct(np.union1d(grid, peaks))), peaks
