"""A box in several real variables."""

from dataclasses import dataclass

import numpy as np

from .._base.types import Array, Ranges
from .interval import Interval


@dataclass(frozen=True)
class Box:
    """The product of one finite interval for each variable."""

    ranges: Ranges

    @property
    def ends(self) -> Ranges:
        return self.ranges

    @property
    def parts(self) -> tuple["Box"]:
        return (self,)

    def holds(self, points: Array) -> Array:
        held: Array = (points == self.nearest(points)).all(axis=1)
        return held

    def nearest(self, points: Array) -> Array:
        nearest: Array = points.real.clip(*np.transpose(self.ranges))
        return nearest

    def grid(self, count: int) -> Array:
        mesh = np.meshgrid(*(Interval(*ends).grid(count) for ends in self.ranges), indexing="ij")
        return np.column_stack([axis.ravel() for axis in mesh])

    def point(self, angles: Array) -> Array:
        """Return the points whose coordinates are -cos(pi * angles), with [-1, 1] as each range."""
        (low, high), angles = np.transpose(self.ranges), angles.clip(0, 1)
        # Measured from the nearer end, a point can come as close to it as rounding allows.
        offset = np.sin(np.pi / 2 * np.minimum(angles, 1 - angles)) ** 2 * (high - low)
        points: Array = np.where(angles < 0.5, low + offset, high - offset)
        return points

    def angles(self, points: Array) -> Array:
        """Invert `point`."""
        low, high = np.transpose(self.ranges)
        angles: Array = np.arctan2(np.sqrt(points - low), np.sqrt(high - points)) / (np.pi / 2)
        return angles

    def __str__(self) -> str:
        return " x ".join(str(Interval(*ends)) for ends in self.ranges)
