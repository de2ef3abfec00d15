"""A function on a whole path: checked, and sampled until nothing hides between the samples."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from .._base.errors import InputError
from .._base.types import EPS, NOISE, ROUNDING, Array, Degree, NamedDomain
from .._input.arguments import read_choice, read_parity
from .._input.callables import call, call_weight
from .._samples import Samples
from .._status import Status
from . import Periodic, read_path, regions
from .protocol import Path
from .scan import FIRST_POINTS, JUMP, Scan
from .zeros import find_zeros, flat_zero

MAX_POINTS = 40_000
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
# What keeps this share of its size over the grid's last decade does not vanish at infinity.
SETTLED = 0.99


@dataclass
class Continuum:
    """f and a weight on a path, with a grid that follows f's singularities down to rounding.

    All methods take the path's parameter. A `single` f gives one number at each point, and on a
    real path it `is_real` unless its grid shows otherwise. `jumps` holds each discontinuity as the
    indices of the samples to its left. `unresolved` is how much of f may still hide between
    samples.
    """

    f: Callable[..., Any]
    domain: Path
    weight: Callable[..., Any] | str | None = None
    single: bool = False
    is_real: bool = field(init=False, default=False)
    grid: Array = field(init=False)
    jumps: Array = field(init=False)
    unresolved: float = 0.0

    def __post_init__(self) -> None:
        self._scan = Scan(self.f, self.domain)
        self.grid, values = self._resolve(self._scan.grid())
        self.is_real = self.single and bool(self.domain.ranges) and not values.imag.any()
        self.jumps = self._find_jumps(values)

    def __call__(self, x: Array) -> Array:
        """Return f, or say where it is unusable."""
        values = self._scan.unchecked(x.clip(*self._scan.constant_beyond))
        if self.single and values.ndim > 1:
            raise InputError("f must give one number at each point. Use aaa for several.")
        if self.is_real and values.dtype.kind == "c":
            if values.imag.any():
                raise self._unusable("complex", x[values.imag != 0])
            values = values.real
        if not np.isfinite(values).all():
            rows = values.reshape(len(x), -1)
            cause, test = ("NaN", np.isnan) if np.isnan(rows).any() else ("unbounded", np.isinf)
            raise self._unusable(cause, x[test(rows).any(axis=1)])
        return values

    def distinct(self, x: Array) -> Array:
        """Return the first of the sorted parameters that stand for each point."""
        if self.domain.ranges and len(self.domain.spans) == 1:
            return x
        return x[np.sort(np.unique(self.domain.point(x), return_index=True)[1])]

    @property
    def far(self) -> Array:
        """The ends of the grid that stand for infinity."""
        return self.grid[[0, -1]][np.isinf(self.domain.span)]

    @cached_property
    def has_two_limits(self) -> bool:
        """Whether f differs at the ends of the whole line or of a period, where r cannot."""
        if callable(self.weight) or not (len(self.far) == 2 or isinstance(self.domain, Periodic)):
            return False
        # At a cusp, the rounding of an end changes f by as much as the next few numbers do.
        ends = self.grid[[0, -1]]
        values = self(np.append(ends, ends + np.diff(ends) * [100 * EPS, -100 * EPS]))
        gap, cusp = np.abs(values[0] - values[1]).max(), np.abs(values[2:] - values[:2]).max()
        return bool(gap > JUMP * np.abs(self(self.grid)).max() + (0 if len(self.far) else cusp))

    @cached_property
    def resolution(self) -> float:
        """The most that f changes between points of a complex path that rounding makes neighbours.

        Unlike on the real line, other floating-point numbers lie between those. So a fit that
        claimed a smaller error could be wrong.
        """
        if self.domain.ranges or len(self.jumps):
            return 0.0
        x = self.grid
        (tight,) = np.nonzero(np.diff(x) <= self._spacing(x[:-1], x[1:]))
        if not len(tight):
            return 0.0
        left = self.sample(x[tight])
        return float(np.abs(left.weighted(self(x[tight + 1]) - left.values)).max())

    def obstacle(self, error: float) -> Status | None:
        """Return what keeps any fit from f, or keeps an error of this size from being sure."""
        beside = self.grid[np.add.outer(self.jumps, [0, 1]).ravel()]
        if (len(beside) and self.sample(beside).all_weights.any()) or self.has_two_limits:
            return Status.JUMP
        return Status.UNRESOLVED if self.unresolved > error else None

    @cached_property
    def zeros(self) -> tuple[Array, Array]:
        """The zeros that a relative error gives to r, and the radii within which nothing counts."""
        if not isinstance(self.weight, str):
            return np.empty(0), np.empty(0)
        zeros, radii = find_zeros(self, self.grid, self.domain.span)
        for part in () if len(zeros) else regions(self.domain):
            # By the argument principle, f winds around 0 once for each zero inside.
            angles = np.unwrap(np.angle(call(self.f, part.grid(10 * FIRST_POINTS))), axis=0)
            if (angles[-1] - angles[0] > np.pi).any():
                raise InputError(
                    f"f vanishes inside {part}, where no relative error is bounded. "
                    "Use the absolute error."
                )
        if len(zeros) and (isinstance(self.domain, Periodic) or (self.single and not self.is_real)):
            raise InputError(
                f"f vanishes at {self.domain.point(zeros)[0]:.6g}, and weight='relative' allows "
                "that only for a real f on intervals. Use the absolute error."
            )
        return zeros, radii

    @cached_property
    def limit(self) -> Samples | None:
        """The sample at infinity that an r which vanishes there would miss, if it counts."""
        if isinstance(self.weight, str) or not len(self.far):
            return None
        far = self.sample(self.far)
        settled = far.scale > SETTLED * self.sample(self.far / 10).scale
        if not (settled and far.scale > NOISE * self.sample(self.grid).rounding_scale):
            return None
        return far[[np.abs(far.weighted(far.values)).argmax()]]

    def usable(self, degree: Degree, even_q: bool) -> Degree:
        """Return the part of a type that can keep the error finite, with no real pole."""
        (m, n), far = degree, self.far
        if (len(far) == 2 and len(self.domain.spans) == 1) or even_q:
            n -= n % 2
        outer, inner = (self.sample(x).all_weights if len(x) else x for x in (far, far / 10))
        if (outer <= SETTLED * inner).all():
            return m, n  # the weight fades, and may hide r's growth
        if not isinstance(self.weight, str):
            return min(m, n), n
        # r must fall off just as f does.
        powers = np.log10(np.abs(self(far / 10) / self(far)))
        power = np.rint(powers[0])
        if not np.abs(powers - power).max() < 1e-3:
            raise flat_zero(far[0] * np.inf)
        return min(m, n - int(power)), min(n, m + int(power))

    def with_jumps_joined(self, x: Array) -> Samples:
        """Sample f, but give both values of a jump to one point: no continuous r can follow it."""
        samples = self.sample(x)
        for k in self.jumps[::-1]:
            points = np.where(samples.points == self.grid[k + 1], self.grid[k], samples.points)
            samples = replace(samples, points=points)
        return samples

    def parity(self, stated: str | None) -> str | None:
        """Return the best fit's parity: the stated one, or on a symmetric span f's own."""
        if isinstance(self.domain, NamedDomain):
            return read_parity(stated, allowed=False)
        found, (a, b) = self._parities(), self.domain.span
        if stated is not None and a < 0 < b and stated not in found:
            raise InputError(
                f"parity={stated!r}, but f is not {stated}, or the weight is not even. "
                "Leave parity out, or use a domain on one side of zero."
            )
        return stated or (found[0] if a == -b and found and not len(self.jumps) else None)

    def _parities(self) -> list[str]:
        """Return the parities that f has, to rounding, where the domain covers both x and -x."""
        x = self.grid[np.abs(self.grid) <= min(-self.grid[0], self.grid[-1])]
        if not len(x) or not np.allclose(self._weights(x), self._weights(-x), ROUNDING, 0):
            return []
        noise, signs = ROUNDING * np.abs(self(x)).max(), {"even": 1, "odd": -1}
        return [name for name, sign in signs.items() if self._asymmetry(x, sign) <= noise]

    def _asymmetry(self, x: Array, sign: int) -> float:
        return float(np.abs(self(x) - sign * self(-x)).max())

    def repeats(self, most: int) -> int:
        """Return how often f seems to repeat on its span, up to `most` times."""
        (a, b), shares = self.domain.span, np.linspace(0.0127, 0.9913, 50)
        for count in range(most, 1, -1):
            x = a + (b - a) / count * np.add.outer(range(count), shares)
            values = self(x.ravel()).reshape(x.shape)
            if np.ptp(values, axis=0).max() <= JUMP * np.abs(values).max():
                return count
        return 1

    def sample(self, x: Array) -> Samples:
        """Return weighted samples of f. Points too near one of the `zeros` move away from it."""
        low, high = self.grid[0], self.grid[-1]
        for zero, radius in zip(*self.zeros, strict=True):
            side = np.where((x > zero) & (zero + radius <= high) | (zero - radius < low), 1, -1)
            x = np.where(np.abs(x - zero) < radius, zero + side * radius, x)
        points, values = self.domain.point(x), self(x)
        if not isinstance(self.weight, str):
            return Samples(points, values, None if self.weight is None else self._weights(x))
        if not np.abs(values).min() > 1 / np.finfo(float).max:
            raise flat_zero(x[np.abs(values).argmin()])
        return Samples(points, values, 1 / np.abs(values))

    def _weights(self, x: Array) -> Array:
        if not callable(self.weight):
            return np.ones(len(x))
        return call_weight(self.weight, self.domain.point(x))

    def _resolve(self, x: Array) -> tuple[Array, Array]:
        """Cut every gap on which f is not yet like a cubic, and keep the points that needed."""
        scale, points, count = np.abs(self(x)).max(), [x], len(x)
        inside = ~np.isin(x[:-1], np.setdiff1d(*np.transpose(self.domain.spans)[::-1]))
        left, right = x[:-1][inside], x[1:][inside]
        while len(left):
            width, ulp = right - left, self._spacing(left, right)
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

    def _spacing(self, left: Array, right: Array) -> Array:
        """Return the least step of the parameter that is sure to move a point in each gap."""
        size = np.maximum(-left, right)
        if self.domain.ranges is None:
            size = np.maximum(size, np.abs(self.domain.point(left)))
        return np.asarray(np.spacing(size))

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
        least = np.maximum(self._spacing(x[:-1], x[1:]), self._least_gap(x))
        tight = np.where((gaps <= least) & (change > JUMP * scale), change, 0)
        jumps, unseen, gaps = [], tight.copy(), gaps if self.domain.ranges else least
        while unseen[k := unseen.argmax()]:
            unseen[np.abs(x[:-1] - x[k]) <= 1e8 * gaps[k]] = 0
            places = x[k] + gaps[k] * np.outer([-1, 1], [1e2, 1e5, 1e8])
            around = self(places.clip(x[0], x[-1]).ravel()).reshape(2, 3, -1)
            inner, outer = np.abs(np.diff(around, axis=1)).max(axis=(0, 2))
            if inner > 0.95 * outer and inner > change[k] / 1e30 + JUMP * scale:
                raise self._unusable("unbounded", x[k : k + 1])
            if change[k] > 100 * inner:
                jumps += [
                    j for j in (k - 1, k, k + 1) if 0 <= j < len(tight) and tight[j] > 100 * inner
                ]
        return np.unique(jumps).astype(np.intp)

    def _unusable(self, cause: str, x: Array) -> InputError:
        first, last = self.domain.point(np.array([x.min(), x.max()]))
        where = f"at x = {first:.16g}" if first == last else f"from x = {first:.6g} to {last:.6g}"
        return InputError(
            f"f is {cause} {where}. Narrow the domain, define f there, or pass samples to aaa."
        )


def read_continuum(f: Any, ends: Any, weight: Any) -> Continuum:
    """Check the arguments of a best fit on a whole domain."""
    if not callable(f):
        raise InputError("minimax needs a callable f with a domain, or f with its points.")
    if not callable(weight):
        read_choice("weight", weight, (None, "relative"))
    return Continuum(f, read_path(ends, "domain"), weight, single=True)
