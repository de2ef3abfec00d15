"""An interval of the real line."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from .._base.types import Array, Range, Ranges


@dataclass(frozen=True)
class Interval:
    """[a, b], where either end may be infinite. It is its own parameter."""

    a: float
    b: float

    @property
    def span(self) -> Range:
        return self.a, self.b

    @property
    def ranges(self) -> Ranges:
        return (self.span,)

    spans = ranges

    @property
    def ends(self) -> Any:
        return self.ranges

    @property
    def parts(self) -> tuple["Interval"]:
        return (self,)

    def point(self, parameter: Array) -> Array:
        return parameter

    parameter = point

    def tangent(self, parameter: Array) -> Array:
        return np.ones(len(parameter))

    def holds(self, points: Array) -> Array:
        held: Array = points == self.nearest(points)
        return held

    def nearest(self, points: Array) -> Array:
        nearest: Array = np.minimum(np.maximum(points.real, self.a), self.b)
        return nearest

    def grid(self, count: int) -> Array:
        return self.nearest(self.a / 2 + self.b / 2 + (self.b / 2 - self.a / 2) * _chebyshev(count))

    def __str__(self) -> str:
        shared = abs(self.a) / (self.b - self.a) if 0 < self.b - self.a < np.inf else 0
        digits = 6 + int(np.log10(max(shared, 1)))
        return f"[{self.a:.{digits}g}, {self.b:.{digits}g}]"


@lru_cache
def _chebyshev(count: int) -> Array:
    return np.sin((np.arange(count) / (count - 1) - 0.5) * np.pi)
