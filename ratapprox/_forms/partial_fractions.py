"""A polynomial plus simple poles."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial, chebyshev
from scipy.linalg import lstsq

from .._threads import one_thread
from .._types import EPS, Array, Box, Degree
from . import Form
from .kernels import Frozen, in_blocks, limit_at_infinity
from .lagrange import log_product
from .roots import barycentric_roots, centre_and_radius

# The evenly spread samples on which residues are refitted, beside those nearest to each pole.
REFIT_POINTS = 4000


@dataclass(frozen=True, eq=False)
class PartialFractions(Frozen):
    """r(x) = series((x - centre) / radius) + sum(strengths / (x - places)).

    `series` holds Chebyshev coefficients, and may be empty. In a `real` function the poles are
    real or in conjugate pairs. Further axes of `series` and `strengths` are several functions.
    `limit` bounds the numerator's degree where the strengths were made to lower it.
    """

    places: Array
    strengths: Array
    series: Array
    centre: complex
    radius: float
    real: bool
    limit: int | None = None

    @classmethod
    @one_thread
    def of(cls, form: Form, points: Array, weights: Array | None) -> "PartialFractions":
        """Convert a form, by fitting its values at sorted points with its own poles."""
        poles, m = form.poles(), form.degree[0]
        near = points.real.searchsorted(poles.real)[:, None] + np.arange(-4, 4)
        rows = np.union1d(near.clip(0, len(points) - 1), _spread(len(points)))
        x, weights = points[rows], np.ones(len(rows)) if weights is None else weights[rows]
        values, weights = form(x), np.where(weights > 0, weights, weights.max() or 1)
        real = not np.iscomplexobj(values)
        return cls.fitted(poles, m, x, values, weights, real=real, residues=form.residues())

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
        residues: Array | None = None,
    ) -> "PartialFractions":
        """Fit the residues and the polynomial of a numerator of degree m, by least squares.

        A guess at the `residues` is corrected only in the directions that the points determine.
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
        norms = np.abs(basis).max(axis=0)
        if residues is not None:
            solution[: len(poles)] = np.nan_to_num(residues.reshape(len(poles), values.shape[1]))
        for _ in range(2):
            left = values - basis @ solution
            solution += lstsq(basis / norms, left, EPS, lapack_driver="gelsy")[0] / norms[:, None]
        strengths, series = np.split(solution.reshape(len(solution), *shape), [len(poles)])
        if real and len(poles):
            partner = np.abs(poles[:, None] - poles.conj()).argmin(axis=1)
            strengths = (strengths + strengths[partner].conj()) / 2
        if real:
            return cls(poles, strengths, series.real, centre.real, radius, real, m)
        return cls(poles, strengths, series, centre, radius, real, m)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.strengths.shape[1:]

    @cached_property
    def degree(self) -> Degree:
        m = max(len(self.places) + len(self.series) - 1, 0)
        return m if self.limit is None else min(m, self.limit), len(self.places)

    @cached_property
    def columns(self) -> tuple[Array, Array]:
        """The strengths and the series, with one column per function."""
        count = math.prod(self.shape)
        series = self.series.reshape(-1, count) if len(self.series) else np.zeros((1, count))
        return self.strengths.reshape(-1, count), series

    @cached_property
    def upper_half(self) -> tuple[Array, Array]:
        """The poles and columns of strengths whose sum has a real function's as its real part."""
        upper, paired = self.places.imag >= 0, self.places.imag[:, None] > 0
        return self.places[upper], (self.columns[0] * (1 + paired))[upper]

    def __call__(self, points: Array) -> Array:
        return self.derivative(points, 0)

    def derivative(self, x: Array, order: int) -> Array:
        real, series = self.real and x.dtype.kind == "f", self.columns[1]
        places, strengths = self.upper_half if real else (self.places, self.columns[0])
        strengths = strengths * ((-1.0) ** order * math.factorial(order))
        series = chebyshev.chebder(series, order) / self.radius**order if order else series

        def evaluate(block: Array) -> Array:
            cauchy = 1 / (block - places[:, None])
            total = strengths.T @ (cauchy ** (order + 1) if order else cauchy)
            total += chebyshev.chebval((block - self.centre) / self.radius, series)
            result: Array = (total.real if real else total).T
            return result

        with np.errstate(all="ignore"):
            result = in_blocks(evaluate, x, 2 * len(places) + len(series) + strengths.shape[1])
        infinite = np.isinf(x)
        if infinite.any():
            top = len(series) - 1
            leading = series[top] * 2.0 ** max(top - 1, 0) / self.radius**top
            result[infinite] = limit_at_infinity(x[infinite], leading, top)
        return result.reshape(len(x), *self.shape)

    def denominator(self, points: Array) -> Array:
        """Return prod((x - pole) / (centre - pole)), which is one at the centre."""
        scales = np.where(self.places == self.centre, 1, self.centre - self.places)
        q = in_blocks(
            lambda x: ((x[:, None] - self.places) / scales).prod(1), points, len(scales) + 1
        )
        return q.real if self.real and points.dtype.kind == "f" else q

    def poles(self) -> Array:
        return self.places.copy()

    def residues(self) -> Array:
        return self.strengths.copy()

    def zeros(self) -> Array:
        """r over a polynomial of higher degree is a barycentric sum, with the same zeros."""
        nodes = self.centre + self.radius * np.cos(np.arange(len(self.series)) + 0.5)
        support = np.concatenate([self.places, nodes])
        sign, log = log_product(support, nodes)
        coefficients = np.concatenate([self.strengths.ravel(), self(nodes).ravel()])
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

    def coefficients(self, box: Box | None) -> tuple[Array, Array]:
        x = Polynomial([0, 1]) if box is None else Chebyshev.identity(box[0])
        (strengths, series), size = self.columns, len(self.places) + len(self.columns[1])
        scales = np.where(self.places == self.centre, 1, self.centre - self.places)
        factors = [(x - pole) / scale for pole, scale in zip(self.places, scales, strict=True)]
        q = math.prod(factors, start=x**0)
        p = np.zeros((size, strengths.shape[1]), complex)
        for k, part in enumerate(self._expand(series, x).T):
            product = (q * type(x)(part, x.domain)).coef
            p[: len(product), k] = product
        for k, strength in enumerate(strengths):
            others = math.prod(factors[:k] + factors[k + 1 :], start=x**0).coef
            p[: len(others)] += np.outer(others.astype(complex), strength / scales[k])
        p = p[: self.degree[0] + 1].reshape(-1, *self.shape)
        return (p.real, q.coef.real) if self.real else (p, q.coef)


def _spread(count: int) -> Array:
    return np.linspace(0, count - 1, min(count, REFIT_POINTS)).astype(int)
