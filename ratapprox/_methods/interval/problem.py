"""A problem on an interval: its symmetry, and the zeros that a relative error gives to r."""

from dataclasses import dataclass

import numpy as np

from ..._errors import InputError
from ..._samples import ROUNDED_ZERO, Samples
from ..._types import EPS, NOISE, Array, Degree, Interval
from ..extrema import brackets, climb, local_maxima
from ..remez.reduction import Reduction
from .function import IntervalFunction

# Relative to f's scale there, how near to a zero of f its relative error is measured: where f is
# exactly zero, and where rounding has moved the zero, at an end and inside.
NEAR_EXACT, NEAR_END, NEAR_INSIDE = 1e-7, 1e-6, 1e-4
# Near enough to a zero, doubling the distance multiplies f by a whole power of two, within this.
LIKE_A_POWER = 2e-3
# What keeps this share of its size over the grid's last decade does not vanish at infinity.
SETTLED = 0.99


@dataclass(frozen=True, eq=False)
class IntervalProblem:
    """Within `radii` of the reduction's zeros, nothing is sampled."""

    function: IntervalFunction
    reduction: Reduction
    radii: Array

    @classmethod
    def of(
        cls, function: IntervalFunction, parity: str | None, relative: bool
    ) -> "IntervalProblem":
        found = _symmetry(function)
        a, b = function.interval
        if parity is not None and a < 0 < b and parity not in found:
            raise InputError(
                f"parity={parity!r}, but f is not {parity}, or the weight is not even. "
                "Leave parity out, or use a domain on one side of zero."
            )
        if parity is None and a == -b and found and not len(function.jumps):
            parity = found[0]
        zeros, radii = _zeros(function) if relative else (np.empty(0), np.empty(0))
        if parity is not None:
            at_origin = int(np.count_nonzero(zeros == 0))
            if relative and a <= 0 <= b and at_origin % 2 != (parity == "odd"):
                raise InputError(
                    f"parity={parity!r} does not suit f's zero at x = 0. Leave it out."
                )
            side = zeros[zeros * (1 if b >= -a else -1) > 0]
            count = max(at_origin, int(parity == "odd"))
            radius = radii[zeros == 0].max(initial=0)
            radii = np.concatenate([np.tile(radii[np.isin(zeros, side)], 2), [radius] * count])
            zeros = np.concatenate([side, -side, np.zeros(count)])
        return cls(function, Reduction(parity, relative, zeros), radii)

    @property
    def grid(self) -> Array:
        """The function's grid, or under a parity its longer side."""
        x, (a, b) = self.function.grid, self.function.interval
        return x if self.reduction.parity is None else x[x >= 0] if b >= -a else x[x <= 0]

    def interval(self, *, finite: bool) -> Interval:
        """Return where R must have no pole, or the `finite` part of it that the grid spans."""
        ends, whole = self.grid[[0, -1]], self.function.interval
        if not finite:
            ends = np.where(ends == self.function.grid[[0, -1]], whole, ends)
        low, high = np.sort(self.reduction.variable(ends))
        return float(low), float(high)

    @property
    def _far(self) -> Array:
        """The ends of the grid that stand for infinity."""
        return self.function.grid[[0, -1]][np.isinf(self.function.interval)]

    @property
    def limit(self) -> float:
        """The weighted error at infinity of an r that vanishes there. Zero if it is negligible."""
        far = self._far
        if self.reduction.relative or not len(far):
            return 0.0
        limit = self.function.sample(far).scale
        settled = limit > SETTLED * self.function.sample(far / 10).scale
        return limit if settled and limit > NOISE * self.function.sample(self.grid).scale else 0.0

    def usable(self, degree: Degree) -> Degree:
        """Return the part of a type that can keep the error finite, with no real pole."""
        (m, n), far = degree, self._far
        if len(far) == 2 or self.reduction.parity:
            n -= n % 2  # q has no real root, or is even
        if not len(far):
            return m, n
        outer, inner = (self.function.sample(x).all_weights for x in (far, far / 10))
        if (outer <= SETTLED * inner).all():
            return m, n  # the weight fades, and may hide r's growth
        if not self.reduction.relative:
            return min(m, n), n
        # r must fall off just as f does.
        powers = np.log10(np.abs(self.function(far / 10) / self.function(far)))
        power = np.rint(powers[0])
        if not np.abs(powers - power).max() < 1e-3:
            raise _flat_zero(far[0] * np.inf)
        return min(m, n - int(power)), min(n, m + int(power))

    def sample(self, x: Array) -> Samples:
        """Return weighted samples of f. Points too near a zero move to a safe distance."""
        if not self.reduction.relative:
            return self.function.sample(x)
        low, high = self.function.grid[[0, -1]]
        for zero, radius in zip(self.reduction.zeros, self.radii, strict=True):
            side = np.where((x > zero) & (zero + radius <= high) | (zero - radius < low), 1, -1)
            x = np.where(np.abs(x - zero) < radius, zero + side * radius, x)
        values = self.function(x)
        if not np.abs(values).min() > 1 / np.finfo(float).max:
            raise _flat_zero(x[np.abs(values).argmin()])
        return Samples(x, values, 1 / np.abs(values))


def _symmetry(function: IntervalFunction) -> list[str]:
    """Return the parities that f has, to rounding, where the domain covers both x and -x."""
    x = function.grid
    x = x[np.abs(x) <= min(-x[0], x[-1])]
    if not len(x):
        return []
    here, there = function.sample(x), function.sample(-x)
    if not np.allclose(here.all_weights, there.all_weights, rtol=16 * EPS, atol=0):
        return []
    noise = 16 * EPS * np.abs(here.values).max()
    signs = {"even": 1, "odd": -1}
    return [
        name for name, s in signs.items() if np.abs(here.values - s * there.values).max() <= noise
    ]


def _zeros(function: IntervalFunction) -> tuple[Array, Array]:
    """Return f's zeros, each as often as its multiplicity, and how near them f can be trusted."""
    x = function.grid
    size = np.abs(function(x))
    found = local_maxima(-size)
    found = np.setdiff1d(found, np.array([0, len(x) - 1])[np.isinf(function.interval)])
    around = brackets(-size, found, size[found])
    beside = size[around].max(axis=0)
    around, beside = (a[..., size[found] <= beside / 2] for a in (around, beside))
    places, depths = climb(lambda t: -np.abs(function(t)), x[around], 0.0)
    vanishing = -depths <= ROUNDED_ZERO * np.maximum(beside, 1e-4 * np.median(size))
    places, first = np.unique(places[vanishing], return_index=True)
    width = min(x[-1] - x[0], max(np.abs(places).max(initial=0), 1e3))
    zeros, radii = list[float](), list[float]()
    for zero, depth in zip(places, depths[vanishing][first], strict=True):
        zero = 0.0 if abs(zero) < 1e-7 * width and size[x == 0].tolist() == [0] else zero
        if zeros and zero - zeros[-1] <= radii[-1]:
            continue
        order, scale = _order(function, zero, width if zero < x[-1] - 2e-3 * width else -width)
        radius = NEAR_EXACT if not depth else NEAR_END if zero in x[[0, -1]] else NEAR_INSIDE
        if order > 1 and not _is_clean(function, zero, order, scale * radius):
            radius = NEAR_INSIDE
        zeros += [zero] * order
        radii += [abs(scale) * radius] * order
    return np.array(zeros), np.array(radii)


def _order(function: IntervalFunction, zero: float, inwards: float) -> tuple[int, float]:
    """Return a zero's multiplicity, and the step inwards within which f is like that power."""
    scales = inwards * np.logspace(0, -6, 7)
    near, far = np.abs(function(zero + np.outer([1e-4, 2e-4], scales).ravel())).reshape(2, -1)
    orders = np.nan_to_num(np.log2(far / near), posinf=0, neginf=0)
    misses = np.where((orders > 0.9) & (orders < 20), np.abs(orders - np.rint(orders)), 1)
    k = np.maximum(misses, LIKE_A_POWER).argmin()
    if misses[k] > 0.1:
        raise _flat_zero(zero)
    return round(orders[k]), float(scales[k])


def _is_clean(function: IntervalFunction, zero: float, order: int, step: float) -> bool:
    """Say whether f has all its digits this near a multiple zero. 1 - cos(x) has not."""
    x = zero + step * np.linspace(1, 2, 5)
    reduced = function(x) / (x - zero) ** order
    return bool(np.abs(np.diff(reduced, 3)).max() < 1000 * EPS * np.abs(reduced).min())


def _flat_zero(x: float) -> InputError:
    return InputError(
        f"weight='relative' cannot be met: f vanishes at x = {x:.16g} in a way that no rational "
        "function does. Narrow the domain, or use the absolute error."
    )
