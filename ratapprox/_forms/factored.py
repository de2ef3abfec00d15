"""A barycentric function times exact zeros, which keeps its relative accuracy at a multiple one."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from .._base.types import Array, Degree, Ranges
from .barycentric import Barycentric
from .kernels import Frozen, limit_at_infinity

# This far beyond the support, r is its leading term, and `rest` alone may underflow.
FAR = 1e18


@dataclass(frozen=True, eq=False)
class Factored(Frozen):
    """r(x) = prod(x - roots) rest(x), for one real function. A multiple root repeats."""

    roots: Array
    rest: Barycentric

    RECORD: ClassVar[tuple[str, ...]] = ("factored", "roots", "rest")

    @property
    def shape(self) -> tuple[int, ...]:
        return ()

    @property
    def degree(self) -> Degree:
        m, n = self.rest.degree
        return m + len(self.roots), n

    def __call__(self, points: Array) -> Array:
        return self.derivative(points, 0)

    @np.errstate(all="ignore")
    def derivative(self, x: Array, order: int) -> Array:
        """Multiply the Taylor series of `rest` by each factor in turn."""
        higher = (self.rest.derivative(x, k) / math.factorial(k) for k in range(1, order + 1))
        series = [self.rest(x), *higher]
        for root in self.roots:
            series = [
                (x - root) * term + (series[k - 1] if k else 0) for k, term in enumerate(series)
            ]
        result: Array = series[-1] * float(math.factorial(order))
        m, n = self.degree
        far = np.abs(x) > FAR * np.abs(self.rest.support).max()
        result[far] = limit_at_infinity(x[far], self.rest.leading, m - n, order)[:, 0]
        return result

    def denominator(self, points: Array) -> Array:
        return self.rest.denominator(points)

    def denominator_sign(self, points: Array) -> Array:
        return self.rest.denominator_sign(points)

    def rounding(self, points: Array) -> Array:
        factor = np.abs(points[:, None] - self.roots).prod(axis=1)
        rounding: Array = factor * self.rest.rounding(points)
        return rounding

    def at(self, x: complex) -> None:
        return None

    def scaled(self, factor: float) -> "Factored":
        return Factored(self.roots, self.rest.scaled(factor))

    def poles(self) -> Array:
        return self.rest.poles()

    def zeros(self) -> Array:
        return np.sort(np.append(self.rest.zeros(), self.roots))

    def residues(self) -> Array:
        residues: Array = self.rest.residues() * (self.poles()[:, None] - self.roots).prod(axis=1)
        return residues

    def coefficients(self, box: Ranges | None) -> tuple[Array, Array]:
        x = Polynomial([0, 1]) if box is None else Chebyshev.identity(box[0])
        p, q = self.rest.coefficients(box)
        return math.prod((x - root for root in self.roots), start=type(x)(p, x.domain)).coef, q
