"""The barycentric form, which stays accurate however the poles cluster."""

import cmath
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any, ClassVar

import numpy as np
from numpy.polynomial import chebyshev, polynomial

from .._base.types import EPS, TINY, Array, Degree, Ranges
from . import Form
from .kernels import (
    SHORT_ROW,
    Frozen,
    in_blocks,
    limit_at_infinity,
    power_of_two,
    quotient_derivative,
    weighted_sums,
)
from .lagrange import barycentric_weights, leja_nodes, log_product, outliers
from .roots import barycentric_roots, centre_and_radius, moments, sum_degree

# Beyond this many radii of the support, the sums cancel where a degree is lowered.
FAR = 4


@dataclass(frozen=True, eq=False)
class Barycentric(Frozen):
    """r(x) = sum(w f / (x - z)) / sum(w / (x - z)), over support points z with values f.

    No weight w is zero. `degree_bound` holds where the weights were made to lower a degree.
    A `shifted` form takes the nearest support value out of its sums. It evaluates to about one
    unit in the last place, not five, and takes longer.
    """

    support: Array
    values: Array
    weights: Array
    degree_bound: Degree | None = None
    shifted: bool = False

    RECORD: ClassVar[tuple[str, ...]] = (
        *("barycentric", "support", "values", "weights", "limit", "careful"),
    )

    @classmethod
    def constant(cls, point: complex, value: Array | float) -> "Barycentric":
        return cls(np.array([point]), np.array([value]), np.ones(1))

    @classmethod
    def through(
        cls,
        x: Array,
        values: Array,
        log_q: Array,
        degree: Degree,
        weight: Array | float = 1.0,
        first: Sequence[int] = (),
        sign: Array | None = None,
    ) -> "Barycentric":
        """Return the function of this degree with the given values, log |q| and sign of q at x.

        x has at least max(degree) + 1 distinct points. Those in `first` become support points.
        The rest suit both q and p, whose size is that of q over the error's `weight`.
        """
        preference, count = np.log(weight) / 2 - log_q, max(degree) + 1
        if abs(degree[0] - degree[1]) > 1:
            # Within the support, the lower degree would come from cancellation.
            preference = np.where(outliers(x, count), -np.inf, preference)
        nodes = np.sort(leja_nodes(x, preference, count, first))
        signs = np.ones(count) if sign is None else sign[nodes]
        return cls(
            x[nodes], values[nodes], barycentric_weights(x[nodes], signs, log_q[nodes]), degree
        )

    @classmethod
    def of(
        cls, form: Form, x: Array, weight: Array | float = 1.0, first: Sequence[int] = ()
    ) -> "Barycentric":
        """Convert a form in one variable, with its support among these points, as `through`."""
        if isinstance(form, Barycentric):
            return form
        values, (sign, log) = form(x), log_product(x, form.poles())
        sign = sign if np.iscomplexobj(values) else sign.real
        found = cls.through(x, values, log, form.degree, weight, first, sign)
        # The logarithms cost the weights two or three digits, which a precise form can make up for.
        precise = getattr(form, "precise_weights", None)
        return replace(found, weights=precise(found.support).astype(x.dtype)) if precise else found

    def scaled(self, factor: float) -> "Barycentric":
        return replace(self, values=factor * self.values)

    def without(self, poles: Array) -> "Barycentric":
        """Divide the denominator by these poles' factors, and drop a support point for each."""
        keep = np.ones(len(self.support), bool)
        for pole in poles:
            keep[np.where(keep, np.abs(self.support - pole), np.inf).argmin()] = False
        support = self.support[keep]
        rise_sign, rise = log_product(support, self.support[~keep])
        fall_sign, fall = log_product(support, poles)
        factor = rise_sign / fall_sign * np.exp(rise - fall - (rise - fall).max())
        weights = self.weights[keep] * (factor if np.iscomplexobj(self.weights) else factor.real)
        return Barycentric(support, self.values[keep], weights)

    def cardinal_basis(self, x: Array) -> Array:
        """Return the functions (w_j / (x - z_j)) / sum(w / (x - z)), which interpolate."""
        basis = Barycentric(self.support, np.eye(len(self.support)), self.weights)(x)
        basis[~np.isfinite(basis)] = 0
        return basis

    @cached_property
    def _terms(self) -> Array:
        """Rows w f, one per function, and last the row w, whose moduli sum to below one."""
        weights = self.weights / (2 * power_of_two(np.abs(self.weights).sum()))
        return np.concatenate([self._columns.T * weights, weights[None]])

    @property
    def _columns(self) -> Array:
        return self.values.reshape(len(self.support), -1)

    @cached_property
    def _disc(self) -> tuple[complex, float]:
        return centre_and_radius(self.support)

    @cached_property
    def _unit_support(self) -> Array:
        return (self.support - self._disc[0]) / self._disc[1]

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape[1:]

    @property
    def stated_degree(self) -> Degree:
        """The degrees by construction. `degree` also counts what cancels to rounding."""
        return self.degree_bound or (len(self.support) - 1, len(self.support) - 1)

    @property
    def is_zero(self) -> bool:
        return not self.values.any()

    @cached_property
    def degree(self) -> Degree:
        z = self._unit_support.tolist()
        m, (most_m, most_n) = 0, self.stated_degree
        for row in self._terms[:-1]:
            if (m := max(m, sum_degree(z, row.tolist()))) >= most_m:
                break
        return min(m, most_m), min(sum_degree(z, self._terms[-1].tolist()), most_n)

    @np.errstate(all="ignore")
    def __call__(self, points: Array) -> Array:
        if len(points) > SHORT_ROW:
            np.setbufsize(SHORT_ROW)  # until errstate ends
        result = in_blocks(self._evaluate, points, len(self._terms) + len(self.support))
        return result.reshape(len(points), *self.shape)

    @np.errstate(all="ignore")
    def at(self, x: complex) -> Any:
        """Return r at a number, as quadratures and solvers ask. None where it takes more care."""
        centre, radius = self._disc
        if self.shifted or self.shape or not abs(x - centre) <= FAR * radius:
            return None
        sums = weighted_sums(self._terms, np.reciprocal(x - self.support))
        value = sums[0] / sums[1]
        return value if cmath.isfinite(value) else None

    def _evaluate(self, x: Array) -> Array:
        result = self._derivative(x, 0) if self.shifted else self._evaluate_fast(x)
        centre, radius = self._disc
        far = np.abs(x - centre) > FAR * radius
        if np.count_nonzero(far):
            result[far] = self._evaluate_far(x[far])
        return result

    def _evaluate_fast(self, x: Array) -> Array:
        cauchy = x - self.support[:, None]
        sums = weighted_sums(self._terms, np.divide(1.0, cauchy, out=cauchy))
        result: Array = (sums[:-1] / sums[-1]).T
        if np.count_nonzero(finite := np.isfinite(result.T)) < result.size:
            near = np.nonzero(~finite.all(axis=0))[0]
            k = np.abs(x[near, None] - self.support).argmin(axis=1)
            result[near] = self._columns[k]
            near = near[x[near] != self.support[k]]
            if len(near):
                result[near] = self._derivative(x[near], 0)
        return result

    def _evaluate_far(self, x: Array) -> Array:
        """Evaluate without the moments that vanish, whose rounding would swamp the rest.

        If k moments of c vanish, sum(c / (x - z)) = x**-k sum(c z**k / (x - z)).
        """
        (m, n), (centre, radius), (z, p, q) = self.degree, self._disc, self._far_terms
        infinite = np.isinf(x)
        t = (np.where(infinite, centre + FAR * radius, x) - centre) / radius
        cauchy = 1 / (1 - z[:, None] / t)
        result: Array = (p @ cauchy / (q @ cauchy) * t ** (m - n)).T
        result[infinite] = limit_at_infinity(x[infinite], self.leading, m - n)
        return result

    @np.errstate(all="ignore")
    def rounding(self, points: Array) -> Array:
        """Return how far one function's r(x) may be from an exact function of the stated degree.

        That is the rounding in each sum, and the change in its terms that would make the moments
        vanish exactly.
        """
        x, z, top = points, self._unit_support.tolist(), len(self.support) - 1
        changes = [
            EPS + max(islice(moments(z, row), top - degree), default=0.0)
            for row, degree in zip(self._terms.tolist(), self.stated_degree, strict=True)
        ]
        sums, sizes = self._sums(x)
        cancellation = np.nan_to_num(sizes / np.abs(sums), nan=1.0, posinf=1 / EPS)
        rounding: Array = np.abs(self(x)) * (changes @ cancellation)
        return rounding

    def _sums(self, x: Array, rows: slice = slice(None)) -> tuple[Array, Array]:
        """Return these rows' sums as evaluation forms them, and the sums of their terms' moduli."""
        (centre, radius), terms = self._disc, self._terms[rows]
        difference = (x - self.support[:, None]) / radius
        difference[difference == 0] = TINY**0.5
        cauchy = np.divide(1.0, difference, out=difference)
        sums, sizes = terms.dot(cauchy), np.abs(terms).dot(np.abs(cauchy))
        far = np.abs(x - centre) > FAR * radius
        if np.count_nonzero(far):
            (z, p, q), t = self._far_terms, (x[far] - centre) / radius
            terms, cauchy = np.vstack([p, q])[rows], 1 / (1 - z[:, None] / t)
            sums[:, far] = terms.dot(cauchy) * np.sign(t) ** (len(z) - self.degree[1])
            sizes[:, far] = np.abs(terms).dot(np.abs(cauchy))
        return sums, sizes

    def derivative(self, x: Array, order: int) -> Array:
        with np.errstate(all="ignore"):
            result = in_blocks(
                lambda block: self._derivative(block, order), x, 4 * self._terms.size
            )
        (m, n), infinite = self.degree, np.isinf(x)
        if infinite.any():
            result[infinite] = limit_at_infinity(x[infinite], self.leading, m - n, order)
        return result.reshape(len(x), *self.shape)

    @property
    def leading(self) -> Array:
        """The limit of r(x) / x**(m - n)."""
        (m, n), (_, p, q) = self.degree, self._far_terms
        leading: Array = p.sum(axis=1) / q.sum() * np.float64(self._disc[1]) ** (n - m)
        return leading

    @cached_property
    def extent(self) -> float:
        return float(np.abs(self.support).max()) or 1.0

    @cached_property
    def _far_terms(self) -> tuple[Array, Array, Array]:
        (m, n), z, top = self.degree, self._unit_support, len(self.support) - 1
        return z, self._terms[:-1] * z ** (top - m), self._terms[-1] * z ** (top - n)

    def _derivative(self, x: Array, order: int) -> Array:
        """Differentiate with the nearest support point k taken out, so that nothing cancels.

        With h = x - z_k, r - f_k = h sum(w (f - f_k) / (x - z)) / (w_k + h sum(w / (x - z))).
        """
        weights, values, radius = self._terms[-1], self._columns, self._disc[1]
        difference = (x[:, None] - self.support) / radius
        rows, k = np.arange(len(x)), np.abs(difference).argmin(axis=1)
        h = difference[rows, k][:, None]
        difference[rows, k] = 1
        terms = weights / difference
        terms[rows, k] = 0
        shifted = values - values[k][:, None]
        p, q = [], []
        p_before, q_before = np.zeros(1), weights[k][:, None]
        for _ in range(order + 1):
            p_sum, q_sum = (terms[:, None] @ shifted)[:, 0], terms.sum(axis=1, keepdims=True)
            p.append(h * p_sum + p_before)
            q.append(h * q_sum + q_before)
            p_before, q_before, terms = p_sum, q_sum, -terms / difference
        result = quotient_derivative(p, q)
        return result / np.float64(radius) ** order if order else result + values[k]

    def log_denominator(self, x: Array) -> tuple[Array, Array]:
        """Return the sign, or phase, of q(x) and the log of its modulus."""
        difference = x[:, None] - self.support
        k = np.abs(difference).argmin(axis=1)
        h = difference[np.arange(len(x)), k]
        difference[np.arange(len(x)), k] = 1
        ratio = h[:, None] / difference
        ratio[np.arange(len(x)), k] = 1
        total = ratio @ self.weights
        size, distance = np.maximum(np.abs(total), TINY), np.abs(difference)
        sign = total / size * (difference / distance).prod(axis=1)
        return sign / self._q_phase, np.log(size) + np.log(distance).sum(axis=1) - self._q_log

    @np.errstate(all="ignore")
    def denominator_sign(self, points: Array) -> Array:
        def evaluate(x: Array) -> Array:
            (total,), (size,) = self._sums(x, slice(-1, None))
            sure = np.abs(total) > len(ordered) * EPS * size
            sign: Array = np.sign(total) * sure * (1 - 2 * (ordered.searchsorted(x, "right") % 2))
            return sign

        ordered = np.sort(self.support)
        return in_blocks(evaluate, points, len(ordered))

    @cached_property
    def _q_phase(self) -> Array:
        """q is positive at the first support point."""
        phase: Array = np.sign(self.weights[0]) * log_product(self.support[:1], self.support)[0]
        return phase

    @cached_property
    def _q_log(self) -> float:
        """The least |q| at a support point is one."""
        return float((log_product(self.support, self.support)[1] + np.log(abs(self.weights))).min())

    def denominator(self, points: Array) -> Array:
        def evaluate(x: Array) -> Array:
            sign, log = self.log_denominator(x)
            q: Array = sign * np.exp(log)
            return q

        with np.errstate(all="ignore"):
            return in_blocks(evaluate, points, len(self.support))

    @cached_property
    def _poles(self) -> Array:
        return barycentric_roots(self.support, self.weights, self.degree[1])

    def poles(self) -> Array:
        return self._poles.copy()

    def zeros(self) -> Array:
        return self._zeros.copy()

    @cached_property
    def _zeros(self) -> Array:
        return barycentric_roots(self.support, self._terms[0], self.degree[0])

    def residues(self) -> Array:
        return self._residues.copy()

    @cached_property
    def _residues(self) -> Array:
        """Return N(pole) / D'(pole), with the nearest support point's term taken out.

        At a pole, w_k / h = -sum(w / (x - z)) over the other points, which needs no h: a pole
        can lie closer to a support point than x can resolve.
        """
        terms, radius = self._terms, self._disc[1]
        difference = self._poles[:, None] - self.support
        k = np.abs(difference).argmin(axis=1)
        difference[np.arange(len(k)), k] = np.inf
        cauchy = np.divide(radius, difference, out=difference).T
        sums, nearest = terms.dot(cauchy), terms.take(k, axis=1)
        pull = sums[-1] / nearest[-1]
        slope = terms[-1].dot(np.square(cauchy)) + pull * sums[-1]
        residues: Array = (pull * nearest[:-1] - sums[:-1]) * (radius / slope)
        return residues.T.reshape(len(k), *self.shape)

    def coefficients(self, box: Ranges | None, m: int | None = None) -> tuple[Array, Array]:
        """Expand sum(c_j prod(x - z_i, i != j)) for c = w f and c = w. p has degree m if given."""
        expand, z, unit = polynomial.polyfromroots, self.support, 1.0
        if box is not None:
            ((a, b),) = box
            unit = (b - a) / 2 or 1.0
            expand, z = chebyshev.chebfromroots, (z - (a / 2 + b / 2)) / unit

        log_q = log_product(z, z)[1] + np.log(np.abs(self.weights))

        def expanded(c: Array, degree: int) -> Array:
            """A lower degree interpolates at fewer points. Cutting powers off would lose more."""
            kept = np.sort(leja_nodes(z, -log_q, degree + 1))
            c = c[kept] * (z[kept, None] - np.delete(z, kept)).prod(axis=1, keepdims=True)
            basis = np.array([expand(z[np.delete(kept, j)]) for j in range(len(kept))])
            return np.asarray(basis.T @ c)

        scale = np.exp((len(z) - 1) * np.log(unit) - self._q_log) / self._q_phase
        p = expanded(self._columns * self.weights[:, None], self.degree[0] if m is None else m)
        q = expanded(self.weights[:, None], self.degree[1])
        return scale * p.reshape(-1, *self.shape), scale * q[:, 0]
