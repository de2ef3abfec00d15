"""A straight segment of the complex plane."""

from dataclasses import dataclass

import numpy as np

from .._base.types import NOISE, Array, Range
from .interval import Interval


@dataclass(frozen=True)
class Segment:
    """The points from a to b. The parameter is the distance along it from the point nearest 0.

    So points keep their relative accuracy on a segment that passes through 0.
    """

    a: complex
    b: complex
    ranges = None

    @property
    def ends(self) -> tuple[tuple[complex, complex]]:
        return ((self.a, self.b),)

    @property
    def _direction(self) -> complex:
        return (self.b - self.a) / abs(self.b - self.a)

    @property
    def _origin(self) -> complex:
        along = -(self.a / self._direction).real
        if along >= abs(self.b - self.a):
            return self.b
        return self.a + max(along, 0) * self._direction

    @property
    def span(self) -> Range:
        low, high = self.parameter(np.array([self.a, self.b])).real
        return float(low), float(high)

    def point(self, parameter: Array) -> Array:
        return self._origin + self._direction * parameter

    def parameter(self, points: Array) -> Array:
        return (points - self._origin) / self._direction

    def holds(self, points: Array) -> Array:
        # Rounding keeps the points of a slanted segment from lying exactly on it.
        held: Array = np.abs(points - self.nearest(points)) <= NOISE * np.abs(points)
        return held

    def nearest(self, points: Array) -> Array:
        return self.point(Interval(*self.span).nearest(self.parameter(points)))

    def grid(self, count: int) -> Array:
        return self.point(Interval(*self.span).grid(count))

    def __str__(self) -> str:
        return f"[{self.a:g}, {self.b:g}]"
