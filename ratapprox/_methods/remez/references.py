"""References from which the exchange may converge, the likeliest first."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement, islice
from typing import Any

import numpy as np

from ..._base.extrema import alternating, local_maxima, peaks
from ..._base.progress import History
from ..._base.types import ROUNDING, Array, Degree
from ..._forms.linearised import Linearised
from ..._samples import Samples
from ..lawson import lawson_iterates
from ..loewner import Iterate, aaa_iterates
from .exchange import levelled_error

# Lawson steps that bring AAA's error to alternate.
LAWSON_STEPS = 8
# The most places at which a reference is cut into parts, and the ways to share points out among
# them that are worth an exchange.
MAX_CUTS, STRETCHES = 8, 3


@dataclass(frozen=True, eq=False)
class References:
    """Makes references as indices of samples. `top` is the highest degree that AAA is asked for."""

    samples: Samples
    top: int
    history: History
    flips: tuple[float, ...]
    levelled_error: Callable[..., Any] = levelled_error

    @cached_property
    def aaa(self) -> list[Iterate]:
        """AAA's iterates, up to rounding level or to the degree that the highest type needs."""
        samples, iterates = self.samples[self.samples.groups], []
        for step in aaa_iterates(Samples(samples.points, samples.values), self.top):
            iterates.append(step)
            if step.error <= ROUNDING * np.abs(samples.values).max():
                break
        return iterates

    def direct(self, degree: Degree) -> Iterator[Array]:
        """Yield references that need no fit of lower degree."""
        (m, n), x, distinct = degree, self.samples.points, self.samples.groups
        count = m + n + 2
        if count > len(distinct):
            return
        if n > 0 and (m + n + 1) // 2 < len(self.aaa):
            iterate = self.aaa[(m + n + 1) // 2]
            rows = self.samples[distinct[np.sort(iterate.rows)]]
            steps = list(islice(lawson_iterates(Linearised.of(iterate.form(), rows)), LAWSON_STEPS))
            for form, error in steps[-1:]:
                self.history.record("lawson", error)
                residual = self.samples.residual(form)
                found = alternating(residual, count)
                yield _resample(peaks(residual), count, len(x)) if found is None else found
        unit = np.sin(np.linspace(0, np.pi / 2, count + 1)[:-1]) ** 2
        chebyshev = x[distinct].searchsorted(x[0] + (x[-1] - x[0]) * unit)
        yield distinct[_spread_out(chebyshev, len(distinct))]
        # On graded samples, spread by their numbers: over all, and where the weighted f is large.
        size = np.abs(self.samples.weighted(self.samples.values))[distinct]
        for share in (0, 1e-4, 1e-1):
            large = np.flatnonzero(size >= share * size.max())
            yield distinct[_spread_out(large[(unit * len(large)).astype(np.intp)], len(distinct))]

    def stretched(self, x: Array, degree: Degree) -> Iterator[Array]:
        """Yield references that are spread like x, the alternation points of a lower degree."""
        old, count, size = self.samples.points.searchsorted(x), sum(degree) + 2, len(self.samples)
        if not len(old) < count <= size:
            return
        yield _resample(old, count, size)
        # Where f has parts, each needs its own share of the new points. Highest level first.
        parts, heights = _parts(old, x), {}
        for lengths in _shared_out([len(part) for part in parts], count):
            reference = _spread_out(np.concatenate([*map(_places, parts, lengths)]), size)
            self.history.spend(1000 + count**2 / 5)
            if step := self.levelled_error(self.samples[reference], degree[1], self.flips):
                heights[tuple(reference)] = abs(step[0])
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
