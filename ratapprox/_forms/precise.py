"""A ratio of polynomials with more digits than a double."""

import math
import operator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, reduce
from typing import Any, ClassVar

import numpy as np
from numpy.polynomial.polynomial import polyval

from .._base.precision import balls, each, flint, fractions, working
from .._base.tracked import Tracked
from .._base.types import Array, Degree, Ranges
from .._samples import PreciseSamples, Samples
from .kernels import Frozen, in_blocks, limit_at_infinity, quotient_derivative
from .reduction import Reduction

# From this many points on, arrays of doubles are faster than balls.
MANY = 200
# Between this and its reciprocal, the rounding error of a double is a double too.
SAFE = 1e-250


@dataclass(frozen=True, eq=False)
class PreciseRatio(Frozen):
    """r(x) = prod(x - roots) p(t) / q(t), by powers of t = x**2 if `even`, and else of x.

    The arrays hold fractions. Powers cancel badly, and arithmetic with `bits` bits makes up for
    that. The members whose names start with `precise` give balls, and the others round those.
    """

    p: Array
    q: Array
    bits: int
    roots: Array
    even: bool

    RECORD: ClassVar[tuple[str, ...]] = ("precise ratio", "p", "q", "bits", "roots", "even")

    @classmethod
    def of(cls, p: Any, q: Any, bits: int) -> "PreciseRatio":
        """Return the ratio of two of flint's polynomials."""
        p, q = (fractions(part.coeffs() or [0]) for part in (p, q))
        return cls(p, q, bits, p[:0], even=False)

    @classmethod
    def like(cls, form: Any, x: Array, bits: int) -> "PreciseRatio":
        """Convert a real function in double precision, by its roots and its values at x."""
        values = form(x)
        k = np.abs(values).argmax()
        with working(bits):
            p, q = (
                flint().arb_poly([c.real for c in flint().acb_poly.from_roots(roots).coeffs()])
                for roots in (form.zeros().tolist(), form.poles().tolist())
            )
            return cls.of(p * (q(x[k]) / p(x[k]) * values[k] if values[k] else 0), q, bits)

    @property
    def shape(self) -> tuple[int, ...]:
        return ()

    @property
    def degree(self) -> Degree:
        m, n = ((len(part) - 1) * (1 + self.even) for part in (self.p, self.q))
        return m + len(self.roots), n

    @property
    def stated_degree(self) -> Degree:
        return self.degree

    @property
    def is_zero(self) -> bool:
        return not self.p.any()

    @property
    def leading(self) -> Array:
        with working(self.bits):
            return np.asarray((balls(self.p[-1:]) / balls(self.q[-1:])).astype(float))

    @property
    def extent(self) -> float:
        """No x is so large that a ball overflows."""
        return np.inf

    def scaled(self, factor: float) -> "PreciseRatio":
        return replace(self, p=self.p * Fraction(factor))

    @cached_property
    def _parts(self) -> tuple[Any, Any, Array]:
        p, q = (flint().arb_poly(balls(part).tolist()) for part in (self.p, self.q))
        return p, q, balls(self.roots)

    @cached_property
    def polynomials(self) -> tuple[Any, Any]:
        """Numerator and denominator by powers of x. They are exact."""
        polynomial, roots = flint().arb_poly, self._parts[2]
        parts = (np.insert(c, range(1, len(c)), 0) if self.even else c for c in (self.p, self.q))
        p, q, x = (polynomial(balls(part).tolist()) for part in (*parts, [0, 1]))
        with working(self.bits * (len(roots) + 2)):
            return math.prod((x - root for root in roots), start=p), q

    def precise_values(self, x: Array, order: int = 0) -> Array:
        """Return r, or a derivative, at finite points."""
        (p, q, roots), x = self._parts, balls(x)
        with working(self.bits):
            if order:
                return quotient_derivative(*(_taylor(part, x, order) for part in self.polynomials))
            t = x * x if self.even else x
            values: Array = each(p, t) / each(q, t)
            return math.prod((x - root for root in roots), start=values)

    def precise_denominator(self, x: Array) -> Array:
        with working(self.bits):
            return each(self.polynomials[1], balls(x))

    def __call__(self, points: Array) -> Array:
        """Twice the digits of a double settle most real values, many times faster than balls."""
        if len(points) < MANY or points.dtype.kind == "c":
            return self.derivative(points, 0)
        values = in_blocks(self._where_settled, points, 16)
        left = ~np.isfinite(values)
        values[left] = self.derivative(points[left], 0)
        return values

    @cached_property
    def _tracked(self) -> list[list[Tracked]]:
        """p, q and the roots as pairs of doubles. What those cannot hold is NaN."""

        def pair(c: Fraction) -> Tracked:
            if c and not SAFE < abs(c) < 1 / SAFE:
                return Tracked(np.nan)
            return Tracked(float(c), float(c - Fraction(float(c))))

        return [[*map(pair, part)] for part in (self.p, self.q, self.roots)]

    @np.errstate(all="ignore")
    def _where_settled(self, points: Array) -> Array:
        """Return r, with NaN where its terms cancel by more than the second double makes up for."""
        *series, roots = self._tracked
        x = Tracked(points)
        t = x * x if self.even else x
        parts = [(x - root, np.abs(points) + abs(root.value)) for root in roots]
        for terms in series:
            total = reduce(lambda total, term: total * t + term, terms[::-1])
            parts.append((total, polyval(np.abs(t.value), [abs(term.value) for term in terms])))
        r = reduce(operator.mul, [part for part, _ in parts[:-1]]) / parts[-1][0]
        unsettled = ~(np.abs(r.value) > SAFE)
        for part, size in parts:
            unsettled = unsettled | ~(np.abs(part.value) > size / 1e9 + SAFE)
        return np.where(unsettled, np.nan, r.value + r.rest)

    def at(self, x: complex) -> None:
        return None

    def derivative(self, x: Array, order: int) -> Array:
        (m, n), infinite = self.degree, np.isinf(x)
        result = self.precise_values(np.where(infinite, 0, x), order).astype(x.dtype)
        if infinite.any():
            result[infinite] = limit_at_infinity(x[infinite], self.leading, m - n, order)[:, 0]
        return result

    def denominator(self, points: Array) -> Array:
        return self.precise_denominator(points).astype(points.dtype)

    def denominator_sign(self, points: Array) -> Array:
        """A ball is only positive if all of it is."""
        q = self.precise_denominator(points)
        return np.asarray(1.0 * (q > 0) - (q < 0))

    def rounding(self, points: Array) -> Array:
        return each(flint().arb.rad, self.precise_values(points)).astype(float)

    @cached_property
    def precise_poles(self) -> Array:
        return _sorted(self._in_x(self._roots_of(self.q)))

    @cached_property
    def precise_zeros(self) -> Array:
        own = each(flint().acb, self._parts[2])
        return _sorted(np.append(self._in_x(self._roots_of(self.p)), own))

    def _roots_of(self, series: Array) -> Array:
        """Enclose all roots. One is given as real only where that is proved."""
        unit = max(c.denominator for c in series)
        with working(self.bits):
            found = flint().fmpz_poly([int(c * unit) for c in series]).complex_roots()
        return each(flint().acb.mid, [root for root, count in found for _ in range(count)])

    def _in_x(self, t: Array) -> Array:
        with working(self.bits):
            return np.append(x := np.sqrt(t), -x) if self.even else t

    @cached_property
    def precise_residues(self) -> Array:
        (p, q), poles = self.polynomials, self.precise_poles
        with working(self.bits):
            return np.asarray(each(p, poles) / each(q.derivative(), poles))

    def poles(self) -> Array:
        return self.precise_poles.astype(complex)

    def zeros(self) -> Array:
        return self.precise_zeros.astype(complex)

    def residues(self) -> Array:
        return self.precise_residues.astype(complex)

    def precise_polynomial_part(self) -> Array:
        p, q = self.polynomials
        with working(self.bits):
            return balls((p // q).coeffs() or [0])

    def precise_coefficients(self, box: Ranges | None) -> tuple[Array, Array]:
        with working(self.bits):
            parts = [balls(part.coeffs() or [0]) for part in self.polynomials]
            p, q = parts if box is None else (_chebyshev(part, *balls(box[0])) for part in parts)
        return p, q

    def coefficients(self, box: Ranges | None) -> tuple[Array, Array]:
        p, q = self.precise_coefficients(box)
        return p.astype(float), q.astype(float)

    def precise_weights(self, support: Array) -> Array:
        """Return the barycentric weights at these points. The largest has modulus one."""
        with working(self.bits):
            weights = self.precise_denominator(support) / differences(balls(support)).prod(axis=1)
            return np.asarray(weights / np.abs(weights).max())

    @cached_property
    def reduced(self) -> tuple[Reduction, "PreciseRatio"]:
        """The parity and the zeros in double precision, and p / q."""
        parity = ("odd" if len(self.roots) % 2 else "even") if self.even else None
        core = (
            replace(self, roots=self.roots[:0], even=False) if parity or len(self.roots) else self
        )
        return Reduction(parity, self.roots.astype(float)), core


@dataclass(frozen=True, eq=False)
class PreciseReduction(Reduction):
    """A reduction that rounds nothing. `roots` are the `zeros` with all their digits."""

    roots: Array

    def reduce(self, samples: Samples) -> Samples:
        assert isinstance(samples, PreciseSamples)
        if self.parity is None and not len(self.zeros):
            return super().reduce(samples)
        x, values = balls(samples.exact).T
        with working(samples.bits):
            for root in balls(self.roots):
                values = values / (x - root)
            exact = np.column_stack([self._variable(x), values])
        return super().reduce(replace(samples, exact=exact))

    def restore(self, core: Any) -> Any:
        if core.is_zero:
            return core
        return replace(core, roots=self.roots, even=self.parity is not None)


def differences(x: Array) -> Array:
    """Return the matrix of x_i - x_j, with ones on its diagonal."""
    matrix: Array = x[:, None] - x
    np.fill_diagonal(matrix, flint().arb(1))
    return matrix


def _taylor(polynomial: Any, x: Array, order: int) -> list[Array]:
    terms = []
    for k in range(order + 1):
        terms.append(each(polynomial, x) / math.factorial(k))
        polynomial = polynomial.derivative()
    return terms


def _chebyshev(powers: Array, a: Any, b: Any) -> Array:
    """Run Horner's rule on a Chebyshev series, with u T_k = (T_(k + 1) + T_|k - 1|) / 2."""
    series = powers[-1:]
    for coefficient in powers[-2::-1]:
        half = series * ((b - a) / 4)
        series = np.append(series * ((a + b) / 2), 0)
        series[1:] += half
        series[np.abs(np.arange(len(half)) - 1)[1:]] += half[1:]
        series[1] += half[0]
        series[0] += coefficient
    return series


def _sorted(roots: Array) -> Array:
    return roots[np.argsort(roots.astype(complex))]
