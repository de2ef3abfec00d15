"""The domain of complex points, where the user names none."""

from dataclasses import dataclass

import numpy as np

from .._base.types import Array


@dataclass(frozen=True)
class Unstated:
    """It holds no point, so no pole is kept out of it. Nor is any pole ruled out."""

    ends = ranges = None
    parts = ()

    def holds(self, points: Array) -> Array:
        return np.zeros(len(points), bool)

    def nearest(self, points: Array) -> Array:
        return np.full(len(points), np.nan)

    def grid(self, count: int) -> Array:
        return np.empty(0)
