"""A straight segment of the complex plane."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .._base.errors import InputError
from .._base.types import NOISE, Array, Range, Ranges
from .._input.arguments import read_box, read_numbers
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
    def parts(self) -> tuple["Segment"]:
        return (self,)

    @property
    def _direction(self) -> complex:
        return complex(self.b - self.a) / abs(self.b - self.a)

    @cached_property
    def _origin(self) -> complex:
        along = -(self.a / self._direction).real
        if along >= abs(self.b - self.a):
            return self.b
        return self.a + max(along, 0) * self._direction

    @cached_property
    def span(self) -> Range:
        low, high = self.parameter(np.array([self.a, self.b])).real
        return float(low), float(high)

    @property
    def spans(self) -> Ranges:
        return (self.span,)

    def point(self, parameter: Array) -> Array:
        # f is often singular at an end, which rounding must not move.
        (low, high), inner = self.span, self._origin + self._direction * parameter
        return np.where(parameter <= low, self.a, np.where(parameter >= high, self.b, inner))

    def parameter(self, points: Array) -> Array:
        return (points - self._origin) / self._direction

    def tangent(self, parameter: Array) -> Array:
        return np.full(len(parameter), self._direction)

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


def read_ends(given: Any, name: str) -> Interval | Segment:
    """Return `(a, b)` as an interval, which may be infinite, or with a complex end as a segment."""
    ends = read_numbers(name, given)
    if not ends.imag.any():
        return Interval(*read_box(ends.real.tolist(), 1, infinite=True, name=name)[0])
    if ends.size != 2 or not np.isfinite(ends).all() or ends.flat[0] == ends.flat[1]:
        raise InputError(f"{name} must be two different finite ends of a segment, not {given!r}.")
    return Segment(*ends.ravel().tolist())
