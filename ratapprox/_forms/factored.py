"""A function times exact zeros, which keeps its relative accuracy beside them."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from .._base.types import Array, Degree, Ranges
from . import Core
from .even import Even
from .kernels import Frozen, with_far_field


@dataclass(frozen=True, eq=False)
class Factored(Frozen):
    """r(x) = prod(x - roots) rest(x), for one real function. A multiple root repeats."""

    roots: Array
    rest: Core

    RECORD: ClassVar[tuple[str, ...]] = ("factored", "roots", "rest")

    @property
    def shape(self) -> tuple[int, ...]:
        return ()

    @property
    def degree(self) -> Degree:
        m, n = self.rest.degree
        return m + len(self.roots), n

    @property
    def leading(self) -> Array:
        return self.rest.leading

    @cached_property
    def extent(self) -> float:
        return max(self.rest.extent, float(np.abs(self.roots).max()))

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
        return with_far_field(self, x, series[-1] * float(math.factorial(order)), order)

    def denominator(self, points: Array) -> Array:
        return self.rest.denominator(points)

    def denominator_sign(self, points: Array) -> Array:
        return self.rest.denominator_sign(points)

    def rounding(self, points: Array) -> Array:
        factor = np.abs(points[:, None] - self.roots).prod(axis=1)
        rounding: Array = factor * self.rest.rounding(points)
        return rounding

    def at(self, x: complex) -> Any:
        value = self.rest.at(x)
        return value and math.prod((x - root for root in self.roots.tolist()), start=value)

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
        p = math.prod((x - root for root in self.roots), start=type(x)(p, x.domain)).coef
        if isinstance(self.rest, Even) and (box is None or not sum(box[0])):
            p[1 - len(self.roots) % 2 :: 2] = 0  # the roots come in pairs, so these are rounding
        return p, q
