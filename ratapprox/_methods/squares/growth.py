"""The degree of a stable fit, found in one pass that adds poles where the error is largest.

A wide-band response needs dozens of poles, which makes cross-validation slow. An information
criterion needs only one fit for each degree.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..._base.types import Array, Degree, lower
from ..._samples import Samples
from .cross_validation import is_smooth
from .pole_family import PoleFamily
from .variable_projection import Projection, descend, sanathanan_koerner

# No response is known to a smaller share of its size than this, unless a tolerance says so.
FLOOR = 5e-7
# Beside what noise could explain, each pole must lower the error by this share, and twice as many
# poles must lower it by this power of two.
PER_POLE, PER_DOUBLING = 0.03, 0.25
# An error that is smooth, and above this share of f, has resonances left in it.
UNEXPLAINED = 0.03


@dataclass(frozen=True, eq=False)
class Growth:
    """Finds quick stable fits of the types from `top` down."""

    base: PoleFamily
    top: Degree
    _fits: dict[int, Projection] = field(default_factory=dict)
    _errors: dict[int | None, Array] = field(default_factory=dict)
    rms: dict[int, float] = field(default_factory=dict)

    def smallest(self) -> int:
        """Return the number of poles with the best score."""
        n = 0
        while True:
            self.fit(n)
            best, rms = min(self.rms, key=self._score), self.rms[n]
            is_open = rms > UNEXPLAINED * self._size and is_smooth(self._errors[n])
            is_past = n >= best + 3 + best // 5 and not is_open
            if rms <= FLOOR * self._size or is_past or n == self.top[1]:
                break
            n = self._next(n)
        while True:
            tried = sorted(self.rms)
            k = tried.index(best := min(tried, key=self._score))
            gaps = [(best + other) // 2 for other in tried[max(k - 1, 0) : k + 2]]
            if not (between := [n for n in gaps if n not in self.rms]):
                return best
            self.fit(between[0])

    def lowest(self, goal: float) -> int:
        """Return the least number of poles that reaches this RMS error, or else the best one."""
        low = n = 0
        while self.fit(n) and self.rms[n] > goal:
            best = min(self.rms, key=lambda k: self._score(k, 0.0))
            is_open = is_smooth(self._errors[n]) and not self._fits[n].is_exact
            if n == self.top[1] or (n >= 2 * best + 12 and not is_open):
                return min(self.rms, key=self.rms.__getitem__)
            low, n = n + 1, self._next(n)
        reaches = lambda k: self.fit(k) is not None and self.rms[k] <= goal  # noqa: E731
        return low + bisect_left(range(low, n), True, key=reaches)

    def _next(self, n: int) -> int:
        return min(n + 2 * (1 + n // 7), self.top[1])

    def _score(self, n: int, floor: float = FLOOR) -> float:
        equations, unknowns = self._counts
        noise = unknowns * math.log(equations) / (2 * equations)
        error = math.hypot(self.rms[n], floor * self._size, 1e-300)
        return math.log(error) + (PER_POLE + noise) * n + PER_DOUBLING * math.log(n + 1)

    @property
    def _counts(self) -> tuple[int, float]:
        """For each function, the real equations, and the unknowns that a pole brings."""
        return 2 * len(self.base.samples), 1 + 1 / self.base.samples.values[0].size

    @cached_property
    def _size(self) -> float:
        return _rms(self.base.samples.weighted(self.base.samples.values))

    def fit(self, n: int) -> Projection:
        """Return the fit with n poles. It starts from the largest one below that is known."""
        if n not in self._fits:
            samples, below = self.base.samples, max((k for k in self.rms if k < n), default=None)
            family = self.base.of_type(lower(self.top, self.top[1] - n), samples)
            known = np.empty(0, complex) if below is None else self._fits[below].denominator
            start = family.with_poles_at(known, self._errors.get(below, samples.values))
            fit = sanathanan_koerner(Projection(family, start), 3, 0.2)
            if below is not None and fit.sum_of_squares > self._fits[below].sum_of_squares / 10:
                fit = descend(fit, 0.1, 2)[0]  # near the noise, those steps miss the minimum
            self._fits[n], self._errors[n] = fit, fit.data - fit.fitted
            self.rms[n] = _rms(self._errors[n])
        return self._fits[n]

    def held_out(self) -> dict[int, float]:
        """Estimate each fit's RMS error on new samples, by generalised cross-validation."""
        equations, unknowns = self._counts
        return {
            n: self.rms[n] / max(1 - (unknowns * n + 1) / equations, 0.01) for n in sorted(self.rms)
        }


def regularised(fit: Projection, strength: float = 1.0) -> Projection:
    """Return a stable fit after a descent that keeps it small where the samples leave it free.

    Light samples of the value 0 join outside the band. At full `strength`, a value of f's size
    there costs as much as a miss by the RMS error in the band. The poles there keep enough damping
    that no peak hides between those samples.
    """
    family, samples = fit.family, fit.family.samples
    if fit.is_final:
        return fit
    share, frequencies = _rms(fit.data - fit.fitted) / _rms(fit.data), family.frequencies
    low, high = frequencies.min(), frequencies.max()
    distances = (high - low) * 3.0 ** np.arange(-3, 8)
    beyond = np.concatenate(
        [[0.0], low - distances[distances < low], high + distances, [1e5 * high]]
    )
    weights = np.full(len(beyond), strength * share * _rms(fit.weights))
    zeros = np.zeros((len(beyond), *samples.values.shape[1:]))
    both = samples.joined(Samples(family.disc[1] * family.axis.points(beyond), zeros, weights))
    family = replace(
        family, samples=both, band=(low, high), damping=strength * min(0.3, 30 * share**0.5)
    )
    start = Projection(family, family.admissible(fit.denominator))
    return descend(sanathanan_koerner(start, 2, 0.2), 2e-2, 20)[0]


def _rms(values: Array) -> float:
    return math.sqrt(np.vdot(values, values).real / values.size)
