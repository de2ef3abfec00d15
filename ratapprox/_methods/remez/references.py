"""References from which the exchange may converge, the likeliest first."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from ..._samples import Samples
from ..._types import Array, Degree
from ..greedy.iteration import Iterate, greedy_iterates
from ..greedy.lawson import lawson_iterates
from ..levels.bracket import ROUNDING
from .alternation import alternating, peaks
from .exchange import level

# Lawson steps that bring AAA's error to alternate.
LAWSON_STEPS = 8
# The stretched references that are worth an exchange.
STRETCHES = 3
# A reference of more points than this is cut in a dozen places, not at each point.
ALL_CUTS = 62


@dataclass
class References:
    """Makes references as indices of samples. `top` is the highest degree that AAA is asked for."""

    samples: Samples
    top: int
    record: Callable[[str, float], None]

    @cached_property
    def distinct(self) -> Array:
        """The index of the first sample at each point."""
        return np.flatnonzero(np.diff(self.samples.points, prepend=-np.inf))

    @cached_property
    def aaa(self) -> list[Iterate]:
        """AAA's iterates, up to rounding level or to the degree that the highest type needs."""
        samples, iterates = self.samples[self.distinct], []
        for step in greedy_iterates(Samples(samples.points, samples.values), self.top):
            iterates.append(step)
            if step.error <= ROUNDING * np.abs(samples.values).max():
                break
        return iterates

    def direct(self, degree: Degree) -> Iterator[Array]:
        """Yield references that need no fit of lower degree."""
        (m, n), x = degree, self.samples.points
        count = m + n + 2
        if count > len(self.distinct):
            return
        if n > 0 and (m + n + 1) // 2 < len(self.aaa):
            iterate = self.aaa[(m + n + 1) // 2]
            rows = self.samples[self.distinct[np.sort(iterate.rows)]]
            steps = list(islice(lawson_iterates(iterate.form(), rows), LAWSON_STEPS))
            for form, error in steps[-1:]:
                self.record("lawson", error)
                residual = self.samples.residual(form)
                found = alternating(residual, count)
                yield _resample(peaks(residual), count, len(x)) if found is None else found
        unit, distinct = np.sin(np.linspace(0, np.pi / 2, count + 1)[:-1]) ** 2, x[self.distinct]
        yield self.distinct[
            _spread_out(distinct.searchsorted(x[0] + (x[-1] - x[0]) * unit), len(distinct))
        ]
        # On graded samples, spread by their numbers: over all, and where the weighted f is large.
        size = np.abs(self.samples.weighted(self.samples.values))[self.distinct]
        for share in (0, 1e-4, 1e-1):
            large = np.flatnonzero(size >= share * size.max())
            yield self.distinct[
                _spread_out(large[(unit * len(large)).astype(np.intp)], len(distinct))
            ]

    def stretched(self, residual: Array, old: Array | None, degree: Degree) -> Iterator[Array]:
        """Yield references that are spread like `old`, the alternation of a lower degree."""
        count, size = sum(degree) + 2, len(self.samples)
        found = alternating(residual, count)
        if found is not None:
            yield found
        if old is None or count > size:
            return
        yield _resample(old, count, size)
        # Where f has parts, each needs its own share of the new points. Highest level first.
        extra, heights = count - len(old), {}
        for cut in range(2, len(old) - 1, 1 if len(old) <= ALL_CUTS else len(old) // 12):
            for left in range(extra + 1):
                parts = _places(old[:cut], cut + left), _places(old[cut:], count - cut - left)
                reference = _spread_out(np.concatenate(parts), size)
                if step := level(self.samples[reference], degree):
                    heights[tuple(reference)] = step[1]
        yield from map(np.array, sorted(heights, key=heights.__getitem__)[: -STRETCHES - 1 : -1])


def _places(index: Array, count: int) -> Array:
    places = np.interp(np.linspace(0, len(index) - 1, count), np.arange(len(index)), index)
    return np.rint(places).astype(np.intp)


def _resample(index: Array, count: int, size: int) -> Array:
    return _spread_out(_places(index if len(index) > 1 else np.array([0, size - 1]), count), size)


def _spread_out(index: Array, size: int) -> Array:
    """Move sorted indices apart until they are distinct and below `size`."""
    steps = np.arange(len(index))
    spread: Array = np.minimum(np.maximum.accumulate(index - steps), size - len(index)) + steps
    return spread
