"""Samples of f, as every method takes them and every fit keeps them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from ._base.precision import balls, fractions, guarded_bits, working
from ._base.types import NOISE, Array, Ranges

# Values this many times larger than all the rest lie next to a pole.
OUTLIER = 1e4


@dataclass(frozen=True, eq=False)
class Samples:
    """Finite values of f at finite points. Points in one variable are sorted.

    `points` has shape (N,) in one variable and (N, d) in d. `values` has shape (N, ...).
    `weights` has shape (N,), or is None for all ones. Where `pinned` is true the weight is
    relative and f vanishes: r must take the sample's value there, and the weight is zero.
    """

    points: Array
    values: Array
    weights: Array | None = None
    pinned: Array | None = None

    RECORD: ClassVar[tuple[str, ...]] = ("samples", "points", "values", "weights", "pinned")

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, index: Any) -> "Samples":
        weights, pinned = (None if a is None else a[index] for a in (self.weights, self.pinned))
        return Samples(self.points[index], self.values[index], weights, pinned)

    def joined(self, other: "Samples") -> "Samples":
        """Return these samples and then the others, unsorted. None is pinned."""
        weights = None if self.weights is None else np.append(self.weights, other.all_weights)
        points = np.concatenate([self.points, other.points])
        return Samples(points, np.concatenate([self.values, other.values]), weights)

    @property
    def variables(self) -> int:
        return 1 if self.points.ndim == 1 else int(self.points.shape[1])

    @property
    def is_real(self) -> bool:
        return self.points.dtype.kind == self.values.dtype.kind == "f"

    @property
    def box(self) -> Ranges | None:
        """The points' bounding box, or None for complex points."""
        if self.points.dtype.kind == "c":
            return None
        if self.points.ndim == 1:
            return ((float(self.points[0]), float(self.points[-1])),)
        return tuple((float(column.min()), float(column.max())) for column in self.points.T)

    @cached_property
    def scale(self) -> float:
        """The largest weighted value, which is the error of r = 0."""
        return float(np.abs(self.weighted(self.values)).max())

    @property
    def rounding_share(self) -> float:
        """The rounding in the values, as a share of that in doubles."""
        return 1.0

    @property
    def rounding_scale(self) -> float:
        """What EPS, ROUNDING and NOISE are shares of."""
        return self.rounding_share * self.scale

    @cached_property
    def usual_scale(self) -> float:
        """The `scale` without the few samples that lie next to a pole."""
        size = np.abs(self.weighted(self.values)).ravel()
        if np.count_nonzero(size > self.scale / OUTLIER) > len(size) / 4:
            return self.scale
        size = np.sort(size)[-max(len(size) // 4, 2) :]
        drops = np.flatnonzero((size[1:] > OUTLIER * size[:-1]) & (size[:-1] > 0))
        return float(10 * size[drops[0]] if 0 < len(drops) <= 2 and drops[0] else size[-1])

    @cached_property
    def has_few_values(self) -> bool:
        """Whether nearly all values lie at a few levels, to six digits, as those of sign do."""
        some, count = self.values[:: len(self) // 64 + 1], self.values[0].size
        # A blend of the functions has few values only if all of them have.
        some = some.reshape(-1, count).dot(np.arange(1, count + 1) ** -0.5 / (2 * count))
        some = some - some[0]
        levels = np.rint(some / (np.abs(some).max() or 1.0) * 1e6)
        return 8 * len(set(levels.tolist())) <= len(some)

    @property
    def midrange(self) -> float:
        """The middle of the real values that carry weight."""
        values = self.values[self.all_weights > 0]
        return float(values.min() / 2 + values.max() / 2)

    @property
    def all_weights(self) -> Array:
        """The weights, also where they are all one."""
        return np.ones(len(self)) if self.weights is None else self.weights

    def weighted(self, values: Array) -> Array:
        """Return `values`, one per sample, times the weights."""
        return values if self.weights is None else (values.T * self.weights).T

    def residual(self, r: Callable[[Array], Array]) -> Array:
        """Return weight * (f - r) at every sample, with infinity where r is not finite."""
        with np.errstate(invalid="ignore", over="ignore"):
            residual = self.weighted(self.values - r(self.points))
        residual[np.isnan(residual)] = np.inf
        return residual

    def error(self, r: Callable[[Array], Array]) -> float:
        """Return the largest weighted error of r."""
        return float(np.abs(self.residual(r)).max())

    @cached_property
    def groups(self) -> Array:
        """In one variable, the index of the first sample at each point."""
        return np.concatenate([[True], self.points[1:] != self.points[:-1]]).nonzero()[0]

    def merged(self) -> "Samples":
        """Return samples in one variable with each point once, and its mean value."""
        if len(self.groups) == len(self):
            return self
        counts = np.diff(self.groups, append=len(self))
        means = (np.add.reduceat(self.values, self.groups).T / counts).T
        return replace(self[self.groups], values=means)


@dataclass(frozen=True, eq=False)
class PreciseSamples(Samples):
    """Real samples in one variable, whose points and values are the rounded columns of `exact`."""

    exact: Array = field(default_factory=lambda: np.empty((0, 2), object))
    digits: int = 16

    RECORD: ClassVar[tuple[str, ...]] = ("precise samples", *Samples.RECORD[1:], "exact", "digits")

    @classmethod
    def of(cls, samples: Samples, exact: Array, digits: int) -> Self:
        return cls(samples.points, samples.values, samples.weights, samples.pinned, exact, digits)

    def __getitem__(self, index: Any) -> "PreciseSamples":
        return self.of(super().__getitem__(index), self.exact[index], self.digits)

    @property
    def rounded(self) -> Samples:
        return Samples(self.points, self.values, self.weights, self.pinned)

    @property
    def stored(self) -> "PreciseSamples":
        """The same with fractions, which can be saved and pickled. What underflows is zero."""
        return replace(self, exact=fractions(np.where(self.exact.astype(float), self.exact, 0)))

    @property
    def bits(self) -> int:
        return guarded_bits(self.digits)

    @property
    def rounding_share(self) -> float:
        """An error counts as rounding four digits after the last, so that all can be proved."""
        return 10.0 ** -(self.digits + 4) / NOISE

    def residual(self, r: Any) -> Array:
        if not hasattr(r, "precise_values"):
            return super().residual(r)
        x, f = balls(self.exact).T
        with working(self.bits):
            residual = self.weighted((f - r.precise_values(x)).astype(float))
        return np.where(np.isnan(residual), np.inf, residual)
