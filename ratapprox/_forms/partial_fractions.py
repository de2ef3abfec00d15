"""A polynomial plus simple poles."""

import cmath
import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial, chebyshev
from scipy.linalg import lstsq

from .._base.types import EPS, TINY, Array, Degree, Ranges
from .._samples import Samples
from . import Form
from .kernels import SHORT_ROW, Frozen, in_blocks, limit_at_infinity, weighted_sums
from .lagrange import log_product
from .roots import barycentric_roots, centre_and_radius

# Numbers between this and its reciprocal can be squared.
SQUARABLE = 1e150


@dataclass(frozen=True, eq=False)
class PartialFractions(Frozen):
    """r(x) = series((x - centre) / radius) + sum(residues / (x - poles)).

    `series` holds Chebyshev coefficients, and may be empty. In a `real` function the poles are
    real or in conjugate pairs. Further axes of `series` and the residues are several functions.
    `degree_bound` bounds the numerator's degree where the residues were made to lower it.
    """

    _poles: Array
    _residues: Array
    series: Array
    centre: complex
    radius: float
    real: bool
    degree_bound: int | None = None

    RECORD: ClassVar[tuple[str, ...]] = (
        *("partial fractions", "places", "strengths", "series"),
        *("centre", "radius", "real", "limit"),
    )

    @classmethod
    def of(cls, form: Form, reference: Samples, enough: float) -> "PartialFractions":
        """Convert a form, whose values the `reference` holds.

        The residues' formulas lose digits where poles cluster. If that costs more than `enough`,
        they are refitted with the polynomial.
        """
        if isinstance(form, PartialFractions):
            return form
        poles, (m, n) = form.poles(), form.degree
        x, weights = reference.points, reference.all_weights
        with np.errstate(all="ignore"):
            residues = np.nan_to_num(form.residues(), nan=0, posinf=0, neginf=0)
            real = not np.iscomplexobj(reference.values)
            own = cls(poles, residues, np.empty((0, *form.shape)), 0.0, 1.0, real)
            part = cls.fitted(poles[:0], m - n, x, reference.values - own(x), weights, real=real)
            own = replace(part, _poles=poles, _residues=residues, degree_bound=m)
            if (difference := reference.error(own)) <= enough:
                return own
            refitted = cls.fitted(poles, m, x, reference.values, weights, real=real, guess=residues)
            return refitted if reference.error(refitted) < difference / 2 else own

    @classmethod
    def fitted(
        cls,
        poles: Array,
        m: int,
        x: Array,
        values: Array,
        weights: Array,
        *,
        real: bool,
        guess: Array | None = None,
    ) -> "PartialFractions":
        """Fit the residues and the polynomial of a numerator of degree m, by least squares.

        A `guess` at the residues is corrected only in the directions that the points determine.
        """
        if real and x.dtype.kind == "c":  # a real function takes conjugate values at conjugates
            x, values, weights = (np.concatenate([a, a.conj()]) for a in (x, values, weights))
        (centre, radius), shape = centre_and_radius(x), values.shape[1:]
        terms = max(m - len(poles) + 1, 0)
        series = chebyshev.chebvander((x - centre) / radius, terms)[:, :terms]
        basis, values = np.hstack([1 / (x[:, None] - poles), series]), values.reshape(len(x), -1)
        usable = np.isfinite(basis).all(axis=1) & np.isfinite(values).all(axis=1)
        basis, values = (a[usable] * weights[usable, None] for a in (basis, values))
        solution = np.zeros((basis.shape[1], values.shape[1]), complex)
        norms = np.abs(basis).max(axis=0, initial=TINY)
        if guess is not None:
            solution[: len(poles)] = guess.reshape(len(poles), values.shape[1])
        for _ in range(2 if basis.size else 0):
            left = values - basis @ solution
            step = lstsq(basis / norms, left, EPS, check_finite=False, lapack_driver="gelsy")[0]
            solution += step / norms[:, None]
        residues, series = np.split(solution.reshape(len(solution), *shape), [len(poles)])
        if real and len(poles):
            partner = np.abs(poles[:, None] - poles.conj()).argmin(axis=1)
            residues = (residues + residues[partner].conj()) / 2
        if real:
            return cls(poles, residues, series.real, centre.real, radius, real, m)
        return cls(poles, residues, series, centre, radius, real, m)

    @property
    def shape(self) -> tuple[int, ...]:
        return self._residues.shape[1:]

    @cached_property
    def degree(self) -> Degree:
        m = max(len(self._poles) + len(self.series) - 1, 0)
        return m if self.degree_bound is None else min(m, self.degree_bound), len(self._poles)

    @cached_property
    def columns(self) -> tuple[Array, Array]:
        """The residues and the series, with one column per function."""
        count = math.prod(self.shape)
        series = self.series.reshape(-1, count) if len(self.series) else np.zeros((1, count))
        return self._residues.reshape(-1, count), series

    @cached_property
    def upper_half(self) -> tuple[Array, Array]:
        """The poles and columns of residues whose sum has a real function's as its real part."""
        upper, paired = self._poles.imag >= 0, self._poles.imag[:, None] > 0
        return self._poles[upper], (self.columns[0] * (1 + paired))[upper]

    @cached_property
    def _real_terms(self) -> tuple[Array, Array, Array]:
        """The poles' real parts, the squared heights of those off the axis, and the coefficients.

        Those poles come last. At x = a + d, a pole a + ib adds (c d + i b c) / (d**2 + b**2).
        """
        poles, residues = self.upper_half if self.real else (self._poles, self.columns[0])
        order, count = np.argsort(np.abs(poles.imag)), np.count_nonzero(poles.imag)
        off_axis = order[len(order) - count :]
        heights = poles.imag[off_axis, None]
        rows = np.vstack([residues[order], 1j * heights * residues[off_axis]]).T
        parts = rows.real.copy() if self.real else np.vstack([rows.real, rows.imag])
        return poles.real[order, None], heights**2, parts

    @cached_property
    def _can_square(self) -> bool:
        sizes = np.abs(self._poles.imag[self._poles.imag != 0])
        return bool((sizes > 1 / SQUARABLE).all() and (np.abs(self._poles) < SQUARABLE).all())

    @np.errstate(all="ignore")
    def __call__(self, points: Array) -> Array:
        if len(points) > SHORT_ROW:
            np.setbufsize(SHORT_ROW)  # until errstate ends
        evaluate = self._on_real_axis if points.dtype.kind == "f" else self._in_plane
        result = in_blocks(evaluate, points, len(self._poles) + self.columns[1].size + 1)
        return result.reshape(len(points), *self.shape)

    def _on_real_axis(self, x: Array) -> Array:
        if not (self._can_square and x.dot(x) < SQUARABLE**2):
            return self.derivative(x, 0).reshape(len(x), -1)
        centres, squares, rows = self._real_terms
        terms, single = np.empty((rows.shape[1], len(x))), len(centres) - len(squares)
        offsets = np.subtract(x, centres, terms[: len(centres)])
        if single:
            np.reciprocal(offsets[:single], offsets[:single])
        if len(squares):
            pairs = np.square(offsets[single:], terms[len(centres) :])
            pairs += squares
            offsets[single:] *= np.reciprocal(pairs, pairs)
        total, series = weighted_sums(rows, terms), self.columns[1]
        if self.real:
            return self._with_series(total, x, series.real)
        return self._with_series(
            total[: len(total) // 2] + 1j * total[len(total) // 2 :], x, series
        )

    def _in_plane(self, x: Array) -> Array:
        if not abs(x.dot(x.conj())) < math.inf:
            return self.derivative(x, 0).reshape(len(x), -1)
        cauchy = x - self._poles[:, None]
        return self._with_series(
            self.columns[0].T.dot(np.reciprocal(cauchy, cauchy)), x, self.columns[1]
        )

    def _with_series(self, total: Array, x: Array, series: Array) -> Array:
        if len(series) > 1:
            return np.asarray(total + chebyshev.chebval((x - self.centre) / self.radius, series)).T
        return np.asarray(total.T + series)

    def derivative(self, x: Array, order: int) -> Array:
        real, series = self.real and x.dtype.kind == "f", self.columns[1]
        poles, residues = self.upper_half if real else (self._poles, self.columns[0])
        residues = residues * ((-1.0) ** order * math.factorial(order))
        series = chebyshev.chebder(series, order) / self.radius**order if order else series

        def evaluate(block: Array) -> Array:
            cauchy = 1 / (block - poles[:, None])
            total = residues.T @ (cauchy ** (order + 1) if order else cauchy)
            total += chebyshev.chebval((block - self.centre) / self.radius, series)
            result: Array = (total.real if real else total).T
            return result

        with np.errstate(all="ignore"):
            result = in_blocks(evaluate, x, 2 * len(poles) + len(series) + residues.shape[1])
        infinite = np.isinf(x)
        if infinite.any():
            m, n = self.degree
            result[infinite] = limit_at_infinity(x[infinite], self.leading, m - n, order)
        return result.reshape(len(x), *self.shape)

    @property
    def leading(self) -> Array:
        (m, n), (residues, series) = self.degree, self.columns
        if m >= n:
            leading: Array = series[m - n] * 2.0 ** max(m - n - 1, 0) / self.radius ** (m - n)
        else:
            leading = self._poles ** (n - m - 1) @ residues
        return leading.real if self.real else leading

    @property
    def extent(self) -> float:
        return abs(self.centre) + self.radius

    def beside(self, other: "PartialFractions") -> "PartialFractions":
        """Return these functions and then the other's, which has the same poles, as columns."""
        unit = Chebyshev([other.centre, other.radius])
        series = self._expand(self.columns[1], unit), other.columns[1]
        size = max(map(len, series))
        both = np.hstack([np.pad(part, ((0, size - len(part)), (0, 0))) for part in series])
        residues = np.hstack([self.columns[0], other.columns[0]])
        return replace(other, _residues=residues, series=both, degree_bound=None)

    def symmetrized(self, sign: int) -> "PartialFractions":
        """Return (r(x) + sign r(-x)) / 2, where the poles and the disc are symmetric about 0."""
        series = self.series * ((-1) ** np.arange(len(self.series)) == sign)
        residues = (self._residues - sign * self._residues[::-1]) / 2
        return replace(self, _residues=residues, series=series)

    def denominator(self, points: Array) -> Array:
        """Return prod((x - pole) / (centre - pole)), which is one at the centre."""
        scales = np.where(self._poles == self.centre, 1, self.centre - self._poles)
        q = in_blocks(
            lambda x: ((x[:, None] - self._poles) / scales).prod(1), points, len(scales) + 1
        )
        return q.real if self.real and points.dtype.kind == "f" else q

    def denominator_sign(self, points: Array) -> Array:
        """Multiply the factors' phases alone, since q itself can overflow."""
        phase = log_product(points, self._poles)[0] * ~np.isin(points, self._poles)
        sign: Array = np.sign(phase.real) if self.real and points.dtype.kind == "f" else phase
        return sign

    def rounding(self, points: Array) -> Array:
        terms = np.abs(self._residues / (points[:, None] - self._poles)).sum(axis=1)
        rounding: Array = EPS * (terms + np.abs(self(points)))
        return rounding

    @np.errstate(all="ignore")
    def at(self, x: complex) -> Any:
        """Return r at a number, as quadratures and solvers ask. None where it takes more care."""
        if self.shape or len(self.series) > 1 or not cmath.isfinite(x):
            return None
        value = self._residues.dot(np.reciprocal(x - self._poles)) + self.columns[1].item(0)
        return value.real if self.real and isinstance(x, float) else value

    def scaled(self, factor: float) -> "PartialFractions":
        return replace(self, _residues=factor * self._residues, series=factor * self.series)

    def poles(self) -> Array:
        return self._poles.copy()

    def residues(self) -> Array:
        return self._residues.copy()

    def zeros(self) -> Array:
        """r over a polynomial of higher degree is a barycentric sum, with the same zeros."""
        nodes = self.centre + self.radius * np.cos(np.arange(len(self.series)) + 0.5)
        support = np.concatenate([self._poles, nodes])
        sign, log = log_product(support, nodes)
        coefficients = np.concatenate([self._residues.ravel(), self(nodes).ravel()])
        return barycentric_roots(
            support, coefficients / sign * np.exp(log.min() - log), self.degree[0]
        )

    def polynomial_part(self) -> Array:
        part = self._expand(self.columns[1], Polynomial([0, 1]))
        return (part.real if self.real else part).reshape(-1, *self.shape)

    def _expand(self, series: Array, x: Polynomial | Chebyshev) -> Array:
        """Return the coefficients of each column of `series` in the basis that x is written in."""
        unit = (x - self.centre) / self.radius
        columns = [(0 * x + chebyshev.chebval(unit, column, False)).coef for column in series.T]
        return np.column_stack([np.pad(c, (0, len(series) - len(c))) for c in columns])

    def coefficients(self, box: Ranges | None) -> tuple[Array, Array]:
        x = Polynomial([0, 1]) if box is None else Chebyshev.identity(box[0])
        (residues, series), size = self.columns, len(self._poles) + len(self.columns[1])
        scales = np.where(self._poles == self.centre, 1, self.centre - self._poles)
        factors = [(x - pole) / scale for pole, scale in zip(self._poles, scales, strict=True)]
        q = math.prod(factors, start=x**0)
        p = np.zeros((size, residues.shape[1]), complex)
        for k, part in enumerate(self._expand(series, x).T):
            product = (q * type(x)(part, x.domain)).coef
            p[: len(product), k] = product
        for k, residue in enumerate(residues):
            others = math.prod(factors[:k] + factors[k + 1 :], start=x**0).coef
            p[: len(others)] += np.outer(others.astype(complex), residue / scales[k])
        p = p[: self.degree[0] + 1].reshape(-1, *self.shape)
        return (p.real, q.coef.real) if self.real else (p, q.coef)
