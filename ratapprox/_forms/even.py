"""A function of x**2, which is even whatever the rounding."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from .._base.types import Array, Degree, Ranges
from . import Core
from .kernels import Frozen, with_far_field


@dataclass(frozen=True, eq=False)
class Even(Frozen):
    """r(x) = rest(x**2), for one real function."""

    rest: Core

    RECORD: ClassVar[tuple[str, ...]] = ("even", "rest")

    @property
    def shape(self) -> tuple[int, ...]:
        return ()

    @property
    def degree(self) -> Degree:
        m, n = self.rest.degree
        return 2 * m, 2 * n

    @property
    def leading(self) -> Array:
        return self.rest.leading

    @property
    def extent(self) -> float:
        return math.sqrt(self.rest.extent)

    @np.errstate(all="ignore")
    def __call__(self, points: Array) -> Array:
        return with_far_field(self, points, self.rest(points * points), 0)

    def at(self, x: complex) -> Any:
        return self.rest.at(x * x)

    @np.errstate(all="ignore")
    def derivative(self, x: Array, order: int) -> Array:
        """Collect the power h**order in the Taylor series of rest(x**2 + 2 x h + h**2)."""
        total: Any = 0
        for k in range((order + 1) // 2, order + 1):
            ways = float(math.comb(k, order - k) * math.perm(order, order - k))
            total = total + ways * (2 * x) ** (2 * k - order) * self.rest.derivative(x * x, k)
        return with_far_field(self, x, total, order)

    def denominator(self, points: Array) -> Array:
        return self.rest.denominator(points * points)

    def denominator_sign(self, points: Array) -> Array:
        return self.rest.denominator_sign(points * points)

    def rounding(self, points: Array) -> Array:
        return self.rest.rounding(points * points)

    def scaled(self, factor: float) -> "Even":
        return Even(self.rest.scaled(factor))

    def poles(self) -> Array:
        return np.sort(_square_roots(self.rest.poles()))

    def zeros(self) -> Array:
        return np.sort(_square_roots(self.rest.zeros()))

    @np.errstate(all="ignore")
    def residues(self) -> Array:
        poles = _square_roots(self.rest.poles())
        residues: Array = np.tile(self.rest.residues(), 2) / (2 * poles)
        return residues[np.argsort(poles)]

    def coefficients(self, box: Ranges | None) -> tuple[Array, Array]:
        x, squares = Polynomial([0, 1]) if box is None else Chebyshev.identity(box[0]), None
        if box is not None:
            ends = np.square([*box[0], np.clip(0, *box[0])])
            squares = ((ends.min(), ends.max()),)
        p, q = (
            (0 * x + type(x)(series, squares and squares[0])(x * x)).coef
            for series in self.rest.coefficients(squares)
        )
        return p, q


def _square_roots(t: Array) -> Array:
    return np.concatenate([np.sqrt(t), 0 - np.sqrt(t)])
