"""References from which the exchange may converge, the likeliest first."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement, islice

import numpy as np

from ..._samples import Samples
from ..._types import Array, Degree
from ..extrema import local_maxima
from ..greedy.iteration import Iterate, greedy_iterates
from ..greedy.lawson import lawson_iterates
from ..levels.bracket import ROUNDING
from .alternation import alternating, peaks
from .exchange import level

# Lawson steps that bring AAA's error to alternate.
LAWSON_STEPS = 8
# The stretched references that are worth an exchange.
STRETCHES = 3
# The most places at which a reference is cut into parts.
MAX_CUTS = 8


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
        unit = np.sin(np.linspace(0, np.pi / 2, count + 1)[:-1]) ** 2
        yield self._nearest(x[0] + (x[-1] - x[0]) * unit)
        # On graded samples, spread by their numbers: over all, and where the weighted f is large.
        size = np.abs(self.samples.weighted(self.samples.values))[self.distinct]
        for share in (0, 1e-4, 1e-1):
            large = np.flatnonzero(size >= share * size.max())
            yield self._nearest(x[self.distinct[large[(unit * len(large)).astype(np.intp)]]])

    def _nearest(self, x: Array) -> Array:
        """Return distinct samples at or just above these sorted places."""
        index = self.samples.points[self.distinct].searchsorted(x)
        return self.distinct[_spread_out(index, len(self.distinct))]

    def alternation_of(self, residual: Array, degree: Degree) -> Iterator[Array]:
        """Yield the reference in a residual, if it alternates often enough."""
        found = alternating(residual, sum(degree) + 2)
        if found is not None:
            yield found

    def stretched(self, old: Array, degree: Degree) -> Iterator[Array]:
        """Yield references that are spread like `old`, the alternation of a lower degree."""
        count, size = sum(degree) + 2, len(self.samples)
        if not len(old) < count <= size:
            return
        yield _resample(old, count, size)
        # Where f has parts, each needs its own share of the new points. Highest level first.
        parts, heights = _parts(old, self.samples.points[old]), {}
        for lengths in _shared_out([len(part) for part in parts], count):
            reference = _spread_out(np.concatenate([*map(_places, parts, lengths)]), size)
            if step := level(self.samples[reference], degree):
                heights[tuple(reference)] = step[1]
        yield from map(np.array, sorted(heights, key=heights.__getitem__)[: -STRETCHES - 1 : -1])


def _parts(reference: Array, x: Array) -> list[Array]:
    """Cut a reference between its clusters, and at their centres."""
    gaps = np.diff(x)
    cuts = np.union1d(local_maxima(gaps), local_maxima(-gaps))
    cuts = cuts[(cuts > 0) & (cuts < len(gaps) - 1)]
    return np.split(reference, np.sort(cuts[np.argsort(-gaps[cuts])[:MAX_CUTS]]) + 1)


def _shared_out(lengths: list[int], total: int) -> Iterator[Array]:
    """Yield the lengths raised to a total in every way: by ones, or if it is far by pairs."""
    extra = total - sum(lengths)
    unit = 1 if extra <= 2 else 2
    for takers in combinations_with_replacement(range(len(lengths)), extra // unit):
        shares = unit * np.bincount(np.array(takers, int), minlength=len(lengths))
        shares[-1] += extra - shares.sum()
        yield lengths + shares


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
