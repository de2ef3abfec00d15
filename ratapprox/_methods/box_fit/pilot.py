"""A quick fit without a pole, which shows about how small a type's best error is."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..._base.extrema import cells, highest_by_label
from ..._base.progress import History
from ..._base.terms import Terms
from ..._base.types import ROUNDING, TINY, Array, Ranges
from ..._forms.chebyshev import ChebyshevRatio
from ..._forms.coefficients import evaluate_series
from ..._samples import Samples
from ..squares.chebyshev_family import ChebyshevFamily
from ..squares.damped import damped_step
from ..squares.variable_projection import Projection

# Samples for each coefficient that are spread evenly. At most one more joins for its error.
FITTED = 2
MAX_STEPS = 12
# The cells in each of which the worst sample may join.
CELLS = 2000
# Operations that count as one entry of work.
FLOPS = 5000


@dataclass(frozen=True, eq=False)
class Pilot:
    """A fit with its largest error, its max q / min q, and the indices of its hardest samples."""

    form: ChebyshevRatio
    error: float
    spread: float
    hard: Array


@dataclass(frozen=True, eq=False)
class Pilots:
    """Makes fits whose max q / min q is at most about `bound`. The samples start evenly spread."""

    samples: Samples
    box: Ranges
    bound: float
    history: History

    @cached_property
    def _cells(self) -> Array:
        return cells(self.samples.points, CELLS)

    def fit(self, terms: tuple[Terms, Terms], start: Pilot | None, enough: float = 0.0) -> Pilot:
        """Take Sanathanan-Koerner steps on some samples, and let the worst others join after each.

        An error that is small `enough` ends them.
        """
        samples, size = self.samples, terms[0].size + terms[1].size
        even = np.flatnonzero(samples.all_weights)[: FITTED * size + 20]
        last = start or self.constant
        hard, denominator = last.hard, last.form.q if terms[1].size > 1 else self.constant.form.q
        q0 = np.abs(evaluate_series(denominator, samples.points, self.box))
        degree, caps = (terms[0].degree, terms[1].degree), max(terms[0].caps, terms[1].caps)
        best, stalls = self.constant, 0
        for step in range(MAX_STEPS):
            rows = np.union1d(even, np.append(hard, [q0.argmin(), q0.argmax()]))
            rows = rows[samples.all_weights[rows] > 0]
            operations = (2 * len(rows) + 5 * size) * size**2 + 30 * len(samples) * (size + 100)
            self.history.spend(operations / FLOPS)
            family = ChebyshevFamily(samples[rows], degree, self.box, caps)
            form = damped_step(Projection(family, denominator), self.bound).form
            p, q = evaluate_series(form.stacked, samples.points, self.box).T
            misses = np.abs(samples.weighted(samples.values - p / q))
            error, seen, spread = misses.max(), misses[rows].max(), q.max() / q.min()
            hard = hard[np.argsort(-misses[hard])[:size]]
            hard = np.union1d(hard, self._worst(misses, seen, size // 3))
            if not 0 < spread <= 2 * self.bound:
                hard = np.union1d(hard, self._worst(q0 / np.maximum(q, TINY), 0, size // 10 + 3))
                continue
            stalls = 0 if error < 0.7 * best.error else stalls + 1
            settled, q0, denominator = (
                np.ptp(np.log(q / q0)) < np.log(10),
                q / q.min(),
                form.q / q.min(),
            )
            if error < best.error:
                best = Pilot(form.over(q.min()), float(error), float(spread), hard)
            if error <= max(enough, ROUNDING * samples.scale) or (stalls > 1 and step > 2):
                break
            if error < 1.3 * seen and (settled or stalls):
                break

        return best

    @cached_property
    def constant(self) -> Pilot:
        forms = (ChebyshevRatio.constant(c, self.box) for c in (self.samples.midrange, 0))
        form = min(forms, key=self.samples.error)
        return Pilot(form, self.samples.error(form), 1.0, np.empty(0, np.intp))

    def _worst(self, heights: Array, least: float, count: int) -> Array:
        """Return up to `count` samples above `least`, each the highest in its cell."""
        high = np.flatnonzero(heights > least)
        high = high[np.argsort(-heights[high])[: 20 * count]]
        return high[highest_by_label(self._cells[high], heights[high])[:count]]
