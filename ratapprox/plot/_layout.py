"""Where a picture puts the samples of one variable, and which part of the plane it shows."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from .._base.extrema import subdivide
from .._base.types import Array, Range
from .._domains import is_infinite
from .._result import Approximation
from .._samples import Samples

# Points of a curve, and the most samples that are drawn.
POINTS = 4000
# A root is in view up to this many times the samples' radius, or the median root's distance.
REACH = 4


class Track(NamedTuple):
    """Samples in the order of the line or curve that they lie on, with a position `x` along it.

    A new piece of the curve starts at each index in `breaks`.
    """

    samples: Samples
    x: Array
    label: str
    breaks: Array

    def broken(self, values: Array) -> Array:
        """Return values at the samples, with NaN between the pieces so that no line joins them."""
        return np.insert(values, self.breaks, np.nan, axis=0)

    def finer(self) -> tuple[Array, Array]:
        """Return more positions, and the points at them, with NaN between the pieces."""
        index = subdivide(np.arange(len(self.x) + len(self.breaks)), POINTS // len(self.x) + 2)
        x, z = map(self.broken, (self.x, self.samples.points))
        return np.interp(index, np.arange(len(x)), x), np.interp(index, np.arange(len(z)), z)


def track(r: Approximation, samples: Samples) -> Track:
    """Order real points, frequencies, points of the domain's boundary, or those of any curve."""
    z, path, label = samples.points, r._domain, "distance along the curve"
    spans: Any = getattr(path, "spans", ())
    if z.dtype.kind == "f":
        x, label, spans = z, "x", spans if path.ranges else ()
    elif not z.real.any():
        x, label, spans = z.imag, "frequency", ()
    elif spans and np.abs((t := path.parameter(z)).imag).max() <= 1e-6 * np.abs(z).max():  # type: ignore[attr-defined]
        x = t.real
    else:
        return _chained(samples, label)
    order = np.argsort(x, kind="stable")
    starts = [b[0] / 2 + a[1] / 2 for a, b in pairwise(spans) if b[0] > a[1]]
    origin = spans[0][0] if spans and label != "x" else 0
    return Track(samples[order], x[order] - origin, label, x[order].searchsorted(starts))


def _chained(samples: Samples, label: str) -> Track:
    """Go from each point to the nearest one left. A first pass finds an end to start from."""
    order = [0]
    for _ in range(2):
        order, left = order[-1:], samples.points.copy()
        for _ in range(len(left) - 1):
            here, left[order[-1]] = left[order[-1]], np.inf
            order.append(int(np.abs(left - here).argmin()))
    steps = np.abs(np.diff(samples.points[order], prepend=samples.points[order[0]]))
    beside = np.maximum(np.roll(steps, 1), np.roll(steps, -1))
    breaks = np.flatnonzero((steps > 10 * beside) & (steps > steps.sum() / 100))
    return Track(samples[order], np.cumsum(steps), label, breaks)


def scale(r: Approximation, along: Track) -> tuple[str, dict[str, float]]:
    """Return the kind of x axis. It is logarithmic where the samples or poles crowd towards 0."""
    x, nearest = along.x, np.abs(r._form.poles()).min(initial=np.inf)
    size = np.abs(x[x != 0])
    if is_infinite(r._domain):
        return "symlog", {}
    if along.label not in ("x", "frequency") or x[0] < 0 < x[-1] or len(size) < 3:
        return "linear", {}
    if size.max() < 100 * size.min() or min(10 * np.median(size), 1e3 * nearest) > size.max():
        return "linear", {}
    least = max(size.min(), nearest / 100 if nearest < size.max() else 0)
    return ("log", {}) if x[0] > 0 else ("symlog", {"linthresh": 10 ** np.floor(np.log10(least))})


def view(points: Array, roots: Array) -> tuple[Range, Range]:
    """Return a square around the points, and around the roots but for those that are far off."""
    centre = complex(*(part.min() / 2 + part.max() / 2 for part in (points.real, points.imag)))
    radius, distance = np.abs(points - centre).max(), np.abs(roots - centre)
    typical = np.sort(distance)[(len(roots) - 1) // 2] if len(roots) else 0.0
    z = np.append(points, roots[distance <= REACH * max(radius, min(typical, 10 * radius))])
    half = 0.6 * max(np.ptp(z.real), np.ptp(z.imag)) or 1.0
    x, y = (float(part.min() / 2 + part.max() / 2) for part in (z.real, z.imag))
    return (x - half, x + half), (y - half, y + half)
