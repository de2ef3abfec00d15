"""A function on an interval: checked, and sampled until nothing hides between the samples."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..._callables import call
from ..._errors import InputError
from ..._forms import Form
from ..._samples import Samples
from ..._types import EPS, Array, Interval
from ..extrema import brackets, climb, distinct_maxima, subdivide

FIRST_POINTS, LADDER, MAX_POINTS = 500, 50, 40_000
# Where a gap is cut: unevenly, so that a kink at a round number never falls on a cut and hides.
CUTS = np.array([0, 0.1913, 0.4127, 0.5879, 0.7933, 1])
# Two rows that give zero on a cubic's values at the cuts.
FOURTH_DIFFERENCES = np.linalg.svd(np.vander(CUTS, 4))[0][:, 4:].T / 2
# A gap is resolved where those are below this fraction of the spread of f on it.
RESOLVED = 1e-4
# A gap of fewer floating-point numbers than this is sampled at all of them.
LAST_CUT = 256
# Relative to the interval, the least gap between samples. Only near zero can gaps be so small.
LEAST_GAP = 1e-80
# Towards infinity: the last power of ten at which f is tried, and how many more r needs.
LAST_DECADE, SETTLING_DECADES = 100, 16
# The distances at which it is tried: 0.5% apart at first, to meet a narrow feature far out.
PROBES = np.append(np.logspace(-3, 5, 4000), np.logspace(5.25, LAST_DECADE, 380))
# Of f's turning points among those, this many join the grid.
TURNS = 50
# A peak of the error is found when its neighbours are this close to it, relatively.
FLAT = 1e-9
# A point this much lower than a peak, relatively, is surely on its slope.
SLOPING = 1e-5
# The peaks that are climbed: more than the error of the highest degree has.
MAX_PEAKS = 1000
# A discontinuity of more than this, relative to f, is a jump and not rounding.
JUMP = 1e-9


@dataclass
class IntervalFunction:
    """f and a weight on [a, b], with a grid that follows f's singularities down to rounding.

    `jumps` holds each discontinuity as the indices of the samples to its left. `unresolved` is how
    much of f may still hide between samples.
    """

    f: Callable[..., Any]
    interval: Interval
    weight: Callable[..., Any] | None = None
    real: bool = True
    grid: Array = field(init=False)
    jumps: Array = field(init=False)
    unresolved: float = 0.0
    _constant_beyond: Interval = (-np.inf, np.inf)

    def __post_init__(self) -> None:
        self.grid, values = self._resolve(self._first_grid())
        self.jumps = self._find_jumps(values)

    def __call__(self, x: Array) -> Array:
        """Return f, or say where it is unusable."""
        values = call(self.f, x.clip(*self._constant_beyond))
        rows = values.reshape(len(x), -1)
        if self.real and values.ndim > 1:
            raise InputError("f must give one number at each point. Use aaa for several.")
        checks = {"NaN": np.isnan(rows), "unbounded": np.isinf(rows)}
        if self.real and values.dtype.kind == "c":
            checks["complex"], values = rows.imag != 0, values.real
        for cause, bad in checks.items():
            if np.count_nonzero(bad):
                raise _unusable(cause, x[bad.any(axis=1)])
        return values

    @property
    def gap_at_infinity(self) -> float:
        """The jump between f's limits on the whole line, where a bounded r has only one."""
        if self.weight is not None or not np.isinf(self.interval).all():
            return 0.0
        limits = self(self.grid[[0, -1]])
        gap = float(np.abs(limits[0] - limits[1]).max())
        return gap if gap > JUMP * np.abs(self(self.grid)).max() else 0.0

    def weights(self, x: Array) -> Array | None:
        if self.weight is None:
            return None
        weights = call(self.weight, x, "weight")
        bad = ~(np.isfinite(weights) & (weights.real >= 0) & (weights.imag == 0))
        if weights.shape != x.shape or bad.any():
            raise InputError(
                f"weight must be one finite number of at least 0, and is not at x = "
                f"{x[bad.argmax()]:.16g}. For 1/|f| use weight='relative'."
            )
        return weights.real

    def sample(self, x: Array) -> Samples:
        return Samples(x, self(x), self.weights(x))

    def _first_grid(self) -> Array:
        a, b = self.interval
        unit = np.sin(np.linspace(0, np.pi / 2, FIRST_POINTS)) ** 2
        if np.isfinite(b - a):
            # On a long interval f often varies only near an end, or near zero.
            ladder = np.geomspace(min(1e-6 * (b - a), 1e-2), 2e-2 * (b - a), LADDER)
            near = np.concatenate([a + ladder, b - ladder, ladder, -ladder])
            x = np.concatenate([a + (b - a) * unit[:-1], [b], near[(a < near) & (near < b)]])
        else:
            origin = a if np.isfinite(a) else b if np.isfinite(b) else 0.0
            size = max(abs(origin), 1.0)
            sides = [
                self._towards(origin, side * size)
                for side, end in ((-1, a), (1, b))
                if np.isinf(end)
            ]
            x = np.concatenate([[origin] * (2 - len(sides)), *sides])
        return np.unique(x)

    def _towards(self, origin: float, step: float) -> Array:
        """Return points out to where f, and then any r, has reached its limit at infinity."""
        x = origin + step * PROBES
        values = call(self.f, x).reshape(len(x), -1)
        # An expression may overflow long after its value has settled.
        finite = int(np.append(np.isfinite(values).all(axis=1), False).argmin())
        change = np.abs(np.diff(values[:finite], axis=0)).max(axis=1)
        moving = np.flatnonzero(change > 4 * EPS * np.abs(values[:finite]).max(initial=0))
        last = int(moving[-1]) + 2 if len(moving) else 0
        if last >= finite - 1:
            raise InputError(
                f"f is unbounded, NaN or has no limit towards x = {step * np.inf}: it has not "
                f"settled at x = {x[min(finite, len(x) - 1)]:.3g}. Use a finite domain."
            )
        low, high = self._constant_beyond
        self._constant_beyond = (low, x[finite - 1]) if step > 0 else (x[finite - 1], high)
        reach = np.log10(abs((x[last] - origin) / step))
        near = np.logspace(-6, reach + 2, int(25 * (reach + 8)))
        far = np.logspace(reach + 2, reach + SETTLING_DECADES, 3 * SETTLING_DECADES)[1:]
        size = np.abs(values[:last] - values[last]).max(axis=1)
        turns = distinct_maxima(size, JUMP * size.max(initial=0))
        turns = turns[np.argsort(-size[turns])[:TURNS]]
        return np.append(origin + step * np.concatenate([near, far]), x[turns])

    def _resolve(self, x: Array) -> tuple[Array, Array]:
        """Cut every gap on which f is not yet like a cubic, and keep the points that needed."""
        scale, points, count = np.abs(self(x)).max(), [x], len(x)
        left, right = x[:-1], x[1:]
        while len(left):
            width, ulp = right - left, np.spacing(np.maximum(-left, right))
            grid = np.column_stack([left[:, None] + width[:, None] * CUTS[:-1], right])
            values = self(grid.ravel()).reshape(len(left), len(CUTS), -1)
            rough = np.abs(FOURTH_DIFFERENCES @ values).max(axis=(1, 2))
            spread = np.abs(values - values[:, :1]).max(axis=(1, 2))
            split = rough > (RESOLVED + ulp / width) * spread + 2 * EPS * scale
            count += (len(CUTS) - 2) * int(np.count_nonzero(split))
            if count > MAX_POINTS:
                self.unresolved = float(spread[split].max())
                break
            last = split & (width < LAST_CUT * np.maximum(ulp, self._least_gap(x)))
            points += [
                grid[split].ravel(),
                np.linspace(left[last], right[last], 2 * LAST_CUT).ravel(),
            ]
            left, right = grid[split & ~last, :-1].ravel(), grid[split & ~last, 1:].ravel()
        x = np.unique(np.concatenate([*points, [0.0] * bool(x[0] < 0 < x[-1])]))
        return x, self(x).reshape(len(x), -1)

    @staticmethod
    def _least_gap(x: Array) -> float:
        return float(LEAST_GAP * min(x[-1] - x[0], 1.0))

    def _find_jumps(self, values: Array) -> Array:
        """Examine the gaps that cannot shrink and across which f still changes.

        Towards a cusp or a jump, f changes less over each nearer range of distances. Towards a
        pole or a logarithm it does not.
        """
        x, change = self.grid, np.abs(np.diff(values, axis=0)).max(axis=1)
        gaps, scale = np.diff(x), np.median(np.abs(values)) + np.abs(values[[0, -1]]).min()
        least = np.maximum(np.spacing(np.maximum(-x[:-1], x[1:])), self._least_gap(x))
        tight = np.where((gaps <= least) & (change > JUMP * scale), change, 0)
        jumps, unseen = [], tight.copy()
        while unseen[k := unseen.argmax()]:
            unseen[np.abs(x[:-1] - x[k]) <= 1e8 * gaps[k]] = 0
            places = x[k] + gaps[k] * np.outer([-1, 1], [1e2, 1e5, 1e8])
            around = self(places.clip(x[0], x[-1]).ravel()).reshape(2, 3, -1)
            inner, outer = np.abs(np.diff(around, axis=1)).max(axis=(0, 2))
            if inner > 0.95 * outer and inner > change[k] / 1e30 + JUMP * scale:
                raise _unusable("unbounded", x[k : k + 1])
            if change[k] > 100 * inner:
                jumps += [
                    j for j in (k - 1, k, k + 1) if 0 <= j < len(tight) and tight[j] > 100 * inner
                ]
        return np.unique(jumps).astype(np.intp)


def _unusable(cause: str, x: Array) -> InputError:
    where = f"at x = {x[0]:.16g}" if len(x) == 1 else f"from x = {x.min():.6g} to {x.max():.6g}"
    return InputError(
        f"f is {cause} {where}. Narrow the domain, define f there, or pass samples to aaa."
    )


def error_peaks(
    sample: Callable[[Array], Samples], form: Form, grid: Array, parts: int = 3
) -> tuple[Samples, Array]:
    """Return samples at the peaks of the error on the grid's whole interval, and their heights.

    The search starts from the grid, cut finer, and from the places beside the poles.
    """

    def height(samples: Samples) -> Array:
        size: Array = np.abs(samples.residual(form)).reshape(len(samples), -1).max(axis=1)
        return size

    poles = form.poles()
    beside = (poles.real + np.outer([-2, -1, 0, 1, 2], poles.imag)).ravel()
    x = np.union1d(subdivide(grid, parts), beside[(grid[0] < beside) & (beside < grid[-1])])
    with np.errstate(all="ignore"):
        heights = height(samples := sample(x))
        top = heights.max()
        noise = 8 * EPS * samples[heights >= top / 8].scale
        found = distinct_maxima(heights, noise)
        found = found[heights[found] >= top / 8]
        found = np.sort(found[np.argsort(-heights[found])[:MAX_PEAKS]])
        around = brackets(heights, found, SLOPING * top + 10 * noise)
        places, tops = climb(lambda t: height(sample(t)), x[around], FLAT * top + noise)
    places, first = np.unique(places, return_index=True)
    return sample(places), tops[first]
