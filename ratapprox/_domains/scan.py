"""The first look at a function on a path: a grid, with the places where a fine scan finds more."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._base.errors import InputError
from .._base.extrema import distinct_maxima
from .._base.types import EPS, NOISE, Array, Range
from .._input.callables import call, takes_arrays
from .protocol import Path

FIRST_POINTS, LADDER = 500, 50
# The points of the scan for narrow features, where f takes arrays and where it does not. A fit
# keeps only the roughest place in each stretch of the scan.
SCAN, SCALAR_SCAN, STRETCH = 100 * 2**10, 2**13, 2**8
# Towards infinity: the largest power of ten at which f is tried, and how many more r needs.
LAST_DECADE, SETTLING_DECADES = 100, 16
# Of the turning points that f has on the way, this many join the grid.
TURNS = 50
# A discontinuity of more than this, relative to f, is a jump and not rounding.
JUMP = 1e-9


@dataclass
class Scan:
    """Finds the first grid, in the path's parameter. It also sees where f has reached a limit."""

    f: Callable[..., Any]
    domain: Path
    constant_beyond: Range = (-np.inf, np.inf)

    def grid(self) -> Array:
        return np.unique(np.concatenate([*map(self._of_piece, self.domain.spans)]))

    def unchecked(self, x: Array) -> Array:
        return call(self.f, self.domain.point(x))

    def _of_piece(self, span: Range) -> Array:
        """Return the first points of a smooth piece. The pieces share the points out evenly."""
        (a, b), pieces = span, len(self.domain.spans)
        origin = a if np.isfinite(a) else b if np.isfinite(b) else 0.0
        trial = self.domain.point(np.full(2, origin))
        count = SCAN if takes_arrays(self.f, trial) else SCALAR_SCAN
        count = -(-count // STRETCH // pieces) * STRETCH
        if not np.isfinite(b - a):
            size = max(abs(origin), 1.0)
            ends = [side for side, end in ((-1, a), (1, b)) if np.isinf(end)]
            sides = [self._towards(origin, side * size, count) for side in ends]
            return np.unique(np.concatenate([[origin] * (2 - len(sides)), *sides]))
        unit = np.sin(np.linspace(0, np.pi / 2, max(FIRST_POINTS // pieces, 4))) ** 2
        # On a long interval f often varies only near an end, or near zero.
        ladder = np.geomspace(min(1e-6 * (b - a), 1e-2), 2e-2 * (b - a), LADDER // pieces)
        near = np.concatenate([a + ladder, b - ladder, ladder, -ladder])
        x = np.concatenate([a + (b - a) * unit[:-1], [b], near[(a < near) & (near < b)]])
        return np.union1d(x, self._rough_places(np.linspace(a, b, count + 4)))

    def _rough_places(self, x: Array) -> Array:
        """Return the points around the largest fourth difference in each stretch where it counts.

        A value that is not finite is passed over: the scan may hit a removable singularity.
        """
        places, sizes, usual = [], [], 0.0
        for start in range(0, len(x) - 4, SCALAR_SCAN):  # in parts that stay in the cache
            values = self.unchecked(x[start : start + SCALAR_SCAN + 4])
            values = values if values.ndim == 1 else values.reshape(len(values), -1).sum(axis=1)
            rough = np.abs(np.correlate(values, [1, -4, 6, -4, 1])).reshape(-1, STRETCH)
            places.append(rough.argmax(axis=1))
            sizes.append(rough[np.arange(len(rough)), places[-1]])
            usual = np.abs(values[::STRETCH]).max(
                initial=usual, where=np.isfinite(values[::STRETCH])
            )
        worst, heights = np.concatenate(places), np.concatenate(sizes)
        # What varies alike in neighbouring stretches is wide enough for the first grid.
        beside = np.fmin(np.roll(heights, 2), np.roll(heights, -2))
        (found,) = np.nonzero((heights > NOISE * usual + 4 * beside) & np.isfinite(heights))
        return np.ravel(x[np.add.outer(found * STRETCH + worst[found], range(5))])

    def _towards(self, origin: float, step: float, count: int) -> Array:
        """Return points out to where f, and then any r, has reached its limit at infinity."""
        decades = LAST_DECADE * np.sinh(np.linspace(-5, 5, count)) / np.sinh(5)
        x = origin + step * 10**decades
        values = self.unchecked(x).reshape(len(x), -1)
        # An expression may overflow long before f starts to vary, or long after it has settled.
        finite = np.asarray(np.isfinite(values).all(axis=1))
        first = int(finite.argmax())
        end = first + int(np.append(finite[first:], False).argmin())
        x, decades, values = x[first:], decades[first:end], values[first:end]
        size = np.abs(values - values[-1:]).max(axis=1)
        moving = decades[size > 4 * EPS * np.abs(values).max(initial=0)]
        if not len(decades) or (len(moving) and moving[-1] >= decades[max(-4, -len(decades))]):
            raise InputError(
                f"f is unbounded, NaN or has no limit towards x = {step * np.inf}: it has not "
                f"settled at x = {x[min(len(decades), len(x) - 1)]:.3g}. Use a finite domain."
            )
        (low, high), last = self.constant_beyond, x[len(decades) - 1]
        self.constant_beyond = (low, last) if step > 0 else (last, high)
        reach = moving[-1] if len(moving) else 0.0
        # The grid starts well inside the scale on which f comes half way to its limit.
        start = min(decades[size >= size.max() / 2][-1], 0) - 6
        near = np.logspace(start, reach + 2, int(25 * (reach + 2 - start)))
        far = np.logspace(reach + 2, reach + SETTLING_DECADES, 3 * SETTLING_DECADES)[1:]
        inside = decades.searchsorted(start)
        turns = inside + distinct_maxima(size[inside:], JUMP * size.max())
        turns = turns[np.argsort(-size[turns])[:TURNS]]
        return np.append(origin + step * np.concatenate([near, far]), x[turns])
