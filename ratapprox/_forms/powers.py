"""A ratio of power series, which keeps a Padé approximant's own coefficients."""

import math
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial, polynomial

from .._base.types import EPS, Array, Degree, Ranges
from .kernels import Frozen, limit_at_infinity, quotient_derivative


@dataclass(frozen=True, eq=False)
class PowerRatio(Frozen):
    """r = p(t) / q(t), by powers of t = (x - about) / unit. Their last coefficients are not 0."""

    p: Array
    q: Array
    about: complex
    unit: float

    RECORD: ClassVar[tuple[str, ...]] = ("power ratio", "p", "q", "about", "unit")

    @property
    def shape(self) -> tuple[int, ...]:
        return ()

    @property
    def degree(self) -> Degree:
        return len(self.p) - 1, len(self.q) - 1

    def _at(self, series: Array, x: Array) -> Array:
        return np.asarray(polynomial.polyval((x - self.about) / self.unit, series))

    def __call__(self, points: Array) -> Array:
        return self.derivative(points, 0)

    def at(self, x: complex) -> None:
        return None

    @np.errstate(all="ignore")
    def derivative(self, x: Array, order: int) -> Array:
        def taylor(series: Array) -> list[Array]:
            terms = (polynomial.polyder(series, k, 1 / self.unit) for k in range(order + 1))
            return [self._at(term / math.factorial(k), x) for k, term in enumerate(terms)]

        (m, n), p, q = self.degree, taylor(self.p), taylor(self.q)
        result = quotient_derivative(p, q)
        if (far := ~np.isfinite(p[0] + q[0]) & ~np.isnan(x)).any():
            leading = self.p[-1:] / self.q[-1] * np.float64(self.unit) ** (n - m)
            result[far] = limit_at_infinity(x[far], leading, m - n, order)[:, 0]
        return result

    def denominator(self, points: Array) -> Array:
        return self._at(self.q, points)

    def _sizes(self, series: Array, x: Array) -> Array:
        return np.asarray(polynomial.polyval(np.abs(x - self.about) / self.unit, np.abs(series)))

    def denominator_sign(self, points: Array) -> Array:
        q = self.denominator(points)
        return np.asarray(
            np.sign(q) * (np.abs(q) > len(self.q) * EPS * self._sizes(self.q, points))
        )

    def rounding(self, points: Array) -> Array:
        terms = self._sizes(self.p, points) + np.abs(self(points)) * self._sizes(self.q, points)
        return np.asarray(EPS * terms / np.abs(self.denominator(points)))

    def scaled(self, factor: float) -> "PowerRatio":
        return replace(self, p=factor * self.p)

    def _roots(self, series: Array) -> Array:
        return np.sort(self.about + self.unit * polynomial.polyroots(series) + 0j)

    def poles(self) -> Array:
        return self._roots(self.q)

    def zeros(self) -> Array:
        return self._roots(self.p)

    @np.errstate(all="ignore")
    def residues(self) -> Array:
        poles, slope = self.poles(), polynomial.polyder(self.q, 1, 1 / self.unit)
        return np.asarray(self._at(self.p, poles) / self._at(slope, poles))

    def coefficients(self, box: Ranges | None) -> tuple[Array, Array]:
        x = Polynomial([0, 1]) if box is None else Chebyshev.identity(box[0])
        t = (x - self.about) / self.unit
        p, q = ((0 * x + polynomial.polyval(t, series)).coef for series in (self.p, self.q))
        return p, q
