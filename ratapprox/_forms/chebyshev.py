"""A ratio of Chebyshev series, in any number of variables."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial, chebyshev

from .._base.terms import Caps, Terms
from .._base.types import EPS, Array, Degree, Ranges
from .coefficients import evaluate_series, to_unit
from .kernels import Frozen, limit_at_infinity, quotient_derivative


@dataclass(frozen=True, eq=False)
class ChebyshevRatio(Frozen):
    """r = p/q, where p and q have one axis of coefficients per variable of `box`.

    Further axes of p are several functions.
    """

    p: Array
    q: Array
    box: Ranges

    RECORD: ClassVar[tuple[str, ...]] = ("chebyshev ratio", "p", "q", "box")

    @classmethod
    def constant(cls, value: complex, box: Ranges) -> "ChebyshevRatio":
        one = np.ones((1,) * len(box))
        return cls(value * one, one, box)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.p.shape[len(self.box) :]

    @cached_property
    def _exponents(self) -> list[Array]:
        """For p and for q, the terms that are above rounding: one row for each."""
        sizes = (np.abs(c).reshape(*c.shape[: len(self.box)], -1) for c in (self.p, self.q))
        return [np.argwhere((size > 4 * EPS * size.max()).any(axis=-1)) for size in sizes]

    @cached_property
    def degree(self) -> Degree:
        m, n = (int(rows.sum(axis=1).max(initial=0)) for rows in self._exponents)
        return m, n

    @property
    def axis_degree(self) -> Caps:
        return tuple(np.vstack(self._exponents).max(axis=0, initial=0).tolist())

    @cached_property
    def stacked(self) -> Array:
        """The numerators and then q, along one last axis, so that one pass evaluates all."""
        p = self.p.reshape(*self.p.shape[: len(self.box)], -1)
        sizes = np.maximum(p.shape[:-1], self.q.shape)
        stacked = np.zeros((*sizes, p.shape[-1] + 1), np.result_type(p, self.q))
        stacked[tuple(map(slice, p.shape))] = p
        stacked[..., -1][tuple(map(slice, self.q.shape))] = self.q
        return stacked

    def __call__(self, points: Array) -> Array:
        with np.errstate(all="ignore"):
            result = evaluate_series(
                self.stacked, points, self.box, lambda v: v[:, :-1] / v[:, -1:]
            )
        return self._finish(result, points, 0)

    def derivative(self, x: Array, order: int) -> Array:
        ((a, b),) = self.box
        series, terms = self.stacked, []
        with np.errstate(all="ignore"):
            for k in range(order + 1):
                terms.append(evaluate_series(series, x, self.box))
                series = chebyshev.chebder(series, scl=2 / (b - a or 2) / (k + 1))
            result = quotient_derivative([t[:, :-1] for t in terms], [t[:, -1:] for t in terms])
        return self._finish(result, x, order)

    @np.errstate(all="ignore")
    def gradient(self, points: Array) -> Array:
        """Return the partial derivatives, along a last axis."""
        values, slopes = evaluate_series(self.stacked, points, self.box), []
        for axis, (a, b) in enumerate(self.box):
            series = chebyshev.chebder(self.stacked, scl=2 / (b - a or 2), axis=axis)
            terms = values, evaluate_series(series, points, self.box)
            slopes.append(
                quotient_derivative([t[:, :-1] for t in terms], [t[:, -1:] for t in terms])
            )
        return np.stack(slopes, axis=-1).reshape(len(points), *self.shape, len(self.box))

    def _finish(self, result: Array, points: Array, order: int) -> Array:
        """Give the values their shape, and in one variable use the leading term on overflow."""
        if len(self.box) == 1 and not np.isfinite(result).all():
            (m, n), (a, b) = self.degree, self.box[0]
            far = np.abs(to_unit(points, self.box)[:, 0]) > 1 / EPS
            leading = self.p[m].ravel() / self.q[n] * 2.0 ** (max(m, 1) - max(n, 1))
            leading = leading * (2 / (b - a or 2)) ** (m - n)
            result[far] = limit_at_infinity(points[far], leading, m - n, order)
        return result.reshape(len(points), *self.shape)

    def denominator(self, points: Array) -> Array:
        return evaluate_series(self.q, points, self.box)

    def denominator_sign(self, points: Array) -> Array:
        q = self.denominator(points)
        sign: Array = np.sign(q) * (np.abs(q) > max(self.q.shape) * EPS * np.abs(self.q).sum())
        return sign

    def rounding(self, points: Array) -> Array:
        size = np.abs(self(points)).reshape(len(points), -1).max(axis=1)
        terms = np.abs(self.p).sum() + size * np.abs(self.q).sum()
        rounding: Array = EPS * terms / np.abs(self.denominator(points))
        return rounding

    def at(self, x: complex) -> None:
        return None

    def scaled(self, factor: float) -> "ChebyshevRatio":
        return replace(self, p=factor * self.p)

    def over(self, divisor: float) -> "ChebyshevRatio":
        """Return the same function, with p and q both divided by a number."""
        return replace(self, p=self.p / divisor, q=self.q / divisor)

    def mixed(self, other: "ChebyshevRatio", share: float) -> "ChebyshevRatio":
        """Move p and q this share of the way to those of a function with no fewer terms."""
        p, q = share * other.p, share * other.q
        for total, own in ((p, self.p), (q, self.q)):
            total[tuple(map(slice, own.shape))] += (1 - share) * own
        return ChebyshevRatio(p, q, self.box)

    def within(self, bound: float, points: Array) -> "ChebyshevRatio":
        """Add to q the least constant that brings max q / min q on the points down to the bound."""
        values, q = self.denominator(points), self.q.copy()
        q.flat[0] += max(values.max() - bound * values.min(), 0) / (bound - 1 or 1)
        return ChebyshevRatio(self.p, q, self.box)

    def poles(self) -> Array:
        return self._roots(self.q[: self.degree[1] + 1])

    def zeros(self) -> Array:
        return self._roots(self.p[: self.degree[0] + 1])

    def _roots(self, series: Array) -> Array:
        ((a, b),) = self.box
        return np.sort(a / 2 + b / 2 + (b / 2 - a / 2) * chebyshev.chebroots(series) + 0j)

    def residues(self) -> Array:
        ((a, b),), poles = self.box, self.poles()
        slope = evaluate_series(chebyshev.chebder(self.q, scl=2 / (b - a or 2)), poles, self.box)
        residues: Array = (evaluate_series(self.p, poles, self.box).T / slope).T
        return residues

    def coefficients(self, box: Ranges | None) -> tuple[Array, Array]:
        m, n = self.degree
        p, q = (c[(slice(k + 1),) * len(self.box)].copy() for c, k in ((self.p, m), (self.q, n)))
        return (p, q) if box == self.box else (self._convert(p, box), self._convert(q, box))

    def _convert(self, series: Array, box: Ranges | None) -> Array:
        for axis, (a, b) in enumerate(self.box):
            size = series.shape[axis]
            matrix = np.zeros((size, size), np.result_type(a, np.array(box or 0.0)))
            for k in range(size):
                term = Chebyshev.basis(k, (a, b) if a != b else (a - 1, a + 1))
                new = term.convert(kind=Polynomial) if box is None else term.convert(box[axis])
                matrix[: len(new.coef), k] = new.coef
            series = np.moveaxis(np.tensordot(matrix, series, (1, axis)), 0, axis)
        return series


def ratio_of(p: Array, q: Array, terms: tuple[Terms, Terms], box: Ranges) -> ChebyshevRatio:
    """Return the function whose p and q have these coefficients of their terms."""
    return ChebyshevRatio(terms[0].array(p), terms[1].array(q), box)
