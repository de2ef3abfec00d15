"""Least-squares denominators in one variable, held as their poles."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, cast

import numpy as np

from ..._base.extrema import around, local_maxima
from ..._base.linalg import generic_vector, orthonormalise
from ..._base.types import EPS, Array, Degree, Range
from ..._certify.candidate import Candidate
from ..._domains import Domain
from ..._domains.axis import Axis
from ..._domains.unstated import Unstated
from ..._forms import Form
from ..._forms.barycentric import Barycentric
from ..._forms.lagrange import log_product
from ..._forms.partial_fractions import PartialFractions
from ..._forms.roots import centre_and_radius
from ..._samples import Samples
from ..loewner import aaa_iterates
from .subsampling import subsample
from .variable_projection import Bases, Projection, sanathanan_koerner

# A new pole is tried at this many peaks of the error, even places, and distances from each.
TRIED = 5
# The distance of a spare pole, where the points have size one.
FAR = 30.0
# A relative change of d in q costs an error of d, and leaves one of up to EPS / d from rounding.
SPLITS = (1e-10, 1e-8, 1e-6)


@dataclass(frozen=True, eq=False)
class PoleFamily:
    """Denominators of degree n, as poles in a variable in which the points have size one.

    Poles keep a `clearance` of so many gaps between samples from the `domain`, but for the `kept`.
    A family with an `axis` is for complex points, and has stable poles in conjugate pairs. Outside
    a `band` of frequencies, their `damping` is at least this share of their distance from it.
    """

    samples: Samples
    degree: Degree
    disc: tuple[complex, float]
    domain: Domain
    axis: Axis | None
    clearance: float = 0.0
    kept: Array = field(default_factory=lambda: np.empty(0))
    band: Range = (0.0, np.inf)
    damping: float = 0.0

    @classmethod
    def of(cls, samples: Samples, domain: Domain, axis: Axis | None = None) -> "PoleFamily":
        centre, radius = centre_and_radius(samples.points)
        # A shift would round the points that cluster at zero.
        centre = 0.0 if axis or abs(centre) < 1.1 * radius else centre
        if axis:
            radius = 1.0 if axis.discrete else float(np.abs(samples.points).max()) or 1.0
        return cls(samples, (0, 0), (centre, radius), domain, axis)

    @property
    def real(self) -> bool:
        """Whether the coefficients must be real although the points are not."""
        return self.axis is not None

    @cached_property
    def frequencies(self) -> Array:
        """Those of the samples. In discrete time, the highest is infinite and is left out."""
        found = cast(Axis, self.axis).frequencies(self._unit)
        return np.asarray(found[found < 1e6])

    @cached_property
    def _lowest(self) -> float:
        return float(self.frequencies.min(where=self.frequencies > 0, initial=1))

    def poles(self, denominator: Array) -> Array:
        return np.asarray(self.disc[0] + self.disc[1] * denominator)

    def of_type(self, degree: Degree, samples: Samples) -> "PoleFamily":
        return replace(self, degree=degree, samples=samples)

    @cached_property
    def _unit(self) -> Array:
        return self.to_unit(self.samples.points)

    def to_unit(self, points: Array) -> Array:
        return (points - self.disc[0]) / self.disc[1]

    def _log_q(self, poles: Array) -> tuple[Array, Array]:
        sign, log = log_product(self._unit, poles)
        return sign.real if self.samples.is_real else sign, log

    def bases(self, denominator: Array) -> Bases:
        """Run Arnoldi's process from weight / q. Its Hessenberg matrix is the key to the poles."""
        (m, n), (sign, log) = self.degree, self._log_q(denominator)
        vector = self.samples.weighted(np.exp(log.min() - log) / sign)
        dtype = float if self.samples.is_real else complex
        basis = np.empty((max(m, n) + 1, len(vector)), dtype)
        # Real coefficients come from the real inner product, on the parts side by side.
        parts = basis.view(float) if self.real else basis
        hessenberg, columns = np.zeros((len(basis), len(basis)), parts.dtype), parts.T
        basis[0], x = vector, self._unit
        for k in range(len(basis)):
            if k:
                np.multiply(basis[k - 1], x, basis[k])
            hessenberg[:k, k], hessenberg[k, k] = orthonormalise(columns, k)
        return Bases(basis[: m + 1].T, basis[: n + 1].T, (hessenberg, log.min()))

    def bases_at(self, fit: Projection, points: Array) -> tuple[Array, Array]:
        """Return both bases at any points, without the weight, by the same recurrence."""
        (m, n), (hessenberg, least), x = self.degree, fit.bases.key, self.to_unit(points)
        sign, log = log_product(x, fit.denominator)
        sign = sign.real if self.samples.is_real else sign
        basis, log = np.empty((len(hessenberg), len(x)), np.result_type(x, sign)), least - log
        basis[0] = 1 / (sign * hessenberg[0, 0])
        for k in range(1, len(basis)):
            basis[k] = (x * basis[k - 1] - hessenberg[:k, k] @ basis[:k]) / hessenberg[k, k]
            if not k % 8:  # far from the samples, polynomials overflow
                size = np.abs(basis[k]).clip(1)
                basis[: k + 1] /= size
                log += np.log(size)
        basis *= np.exp(log)
        return basis[: m + 1].T, basis[: n + 1].T

    def denominator(self, bases: Bases, coefficients: Array) -> Array:
        size = np.abs(coefficients).max()
        top = coefficients[-1] if abs(coefficients[-1]) > EPS * size else EPS * size
        hessenberg = bases.key[0][: len(coefficients), 1 : len(coefficients)]
        matrix = hessenberg[:-1].copy()
        matrix[:, -1:] -= (coefficients[:-1] * hessenberg[-1, -1:] / top)[:, None]
        if not np.isfinite(matrix).all():
            return np.full(len(matrix), np.nan + 0j)
        return self.admissible(np.linalg.eigvals(matrix) + 0j)

    def admissible(self, poles: Array) -> Array:
        """Make the poles stable, or lift those near the domain."""
        if self.axis:
            poles = self.axis.stable(poles, self._lowest)
            if not self.damping:
                return poles
            s = self.axis.s(poles)
            least = self.damping * np.abs(np.abs(s.imag) - np.abs(s.imag).clip(*self.band))
            return np.where(-s.real < least, self.axis.z(1j * s.imag - least), poles)
        for part in self.domain.parts if self.clearance else ():
            span = self.domain.ranges and part.ends[0]
            poles = (
                self._lifted(poles, *self.to_unit(np.array(span)))
                if span
                else self._expelled(poles, part)
            )
        return poles

    def _expelled(self, poles: Array, part: Any) -> Array:
        """Mirror the poles that a region holds in its boundary. What still lies in it goes far."""
        centre, radius = self.disc

        def inside(poles: Array) -> Array:
            z = centre + radius * poles
            return np.asarray(part.holds(z) | part.holds(z.conj()) & self.samples.is_real)

        if not self.samples.is_real and part.ranges is None:
            feet = self.to_unit(part.point(part.parameter(centre + radius * poles).real))
            poles = np.where(inside(poles), 2 * feet - poles, poles)
        for _ in range(60):
            poles = np.where(held := inside(poles), 2 * poles + EPS, poles)
            if not held.any():
                break
        return poles

    def _lifted(self, poles: Array, a: float, b: float) -> Array:
        """Lift the poles beside an interval off the axis, in pairs."""
        x = self._unit[self.samples.groups]
        right = x[1:-1].searchsorted(poles.real) + 1
        gap = self.clearance * np.maximum(x[right] - x[right - 1], (x[-1] - x[0]) / len(x) / 10)
        near = np.abs(poles.real - poles.real.clip(a, b)) < gap / 10
        near &= np.abs(poles.imag) < gap
        for pole in self.kept:
            near[np.abs(poles - pole).argmin()] = False
        real = np.flatnonzero(near & (poles.imag == 0) & self.samples.is_real)
        real = real[np.argsort(poles.real[real])]
        poles = np.where(near, poles.real + 1j * np.copysign(gap, poles.imag), poles)
        if len(real) % 2:  # one has no partner, and leaves by the nearer end
            k = 0 if poles.real[real[0]] - a < b - poles.real[real[-1]] else -1
            poles[real[k]] = b + gap[real[k]] if k else a - gap[real[k]]
            real = np.delete(real, k)
        poles[real[::2]] = (poles[real[::2]] + poles[real[1::2]]) / 2
        poles[real[1::2]] = poles[real[::2]].conj()
        return poles

    def starts(self, lower: list[Projection]) -> Iterator[Array]:
        """Yield far poles, those of the lower fits with more, and those of AAA."""
        n, x = self.degree[1], self._unit
        if self.axis:  # lightly damped pairs across the band, as vector fitting starts
            w = self.frequencies
            band = np.quantile(
                w[w > 0] if w.any() else 1, (np.arange(n // 2) + 0.5) / max(n // 2, 1)
            )
            pairs = np.outer([-0.02 + 1j, -0.02 - 1j], band)
            yield self.axis.z(np.append(pairs, [-1] * (n % 2)))
        else:
            yield np.full(n, FAR**2 + 0j)
        for fit in lower:
            few = 0 < n - len(fit.denominator) <= 2
            yield self._extended(fit) if few else self._padded(fit.denominator)
        if n > 1 and not self.real:  # AAA's poles cluster well on data with little noise
            order = np.argsort(x, kind="stable")  # the shift to x may join points
            distinct = Samples(x[order], self.samples.values[order]).merged()
            best = min(aaa_iterates(distinct, n), key=lambda iterate: iterate.error)
            if best.error < distinct.scale / FAR:
                yield self._padded(best.form().poles())

    def _extended(self, fit: Projection) -> Array:
        """Return a fit's poles with the new pole, or pair, that explains most of its error."""
        x, left = self._unit, fit.data - fit.fitted
        size, pair = np.abs(left).sum(axis=1), self.degree[1] - len(fit.denominator) == 2
        peaks = local_maxima(size)
        spread = np.linspace(0, len(x) - 1, TRIED).astype(int)
        places = x[np.append(peaks[np.argsort(-size[peaks])[:TRIED]], spread)]
        distinct = x[self.samples.groups]
        gaps = np.abs(np.subtract(*distinct[around(distinct, places, 2)[[0, -1]]])) + EPS**2
        heights = np.geomspace(gaps / 2, 1, TRIED)
        if self.axis and self.axis.discrete:
            tried = places * np.exp(-heights) if pair else np.tanh(np.linspace(-3, 3, 4 * TRIED))
        elif self.real:
            tried = places - heights if pair else -np.geomspace(np.abs(places) + gaps, FAR, TRIED)
        elif pair and self.samples.is_real:
            tried = places + 1j * heights
        elif self.samples.is_real:  # beside a peak, or beyond an end
            beyond = np.geomspace(gaps[[-TRIED, -1]] / 2, FAR, 2 * TRIED) * [-1, 1] + x[[0, -1]]
            tried = np.append(places + np.outer([-0.4, 0.4], gaps), beyond)
        else:
            turn = 1j if x.dtype.kind == "f" else 1 + 1j
            tried = places + np.multiply.outer([turn, -turn], heights)
        terms = fit.weights[:, None] / (x[:, None] - tried.ravel())
        terms -= 0 if self.real else fit.bases.p @ (fit.bases.p.conj().T @ terms)
        gain = np.linalg.norm(left.conj().T @ terms, axis=0) / np.linalg.norm(terms, axis=0)
        pole = tried.flat[np.nan_to_num(gain).argmax()]
        return self.admissible(np.append(fit.denominator, [pole + 0j, np.conj(pole)][: 1 + pair]))

    def with_poles_at(self, poles: Array, errors: Array) -> Array:
        """Return n stable poles: these, and pairs beside the highest peaks of an error."""
        axis, count = cast(Axis, self.axis), self.degree[1] - len(poles)
        w, size = (
            axis.frequencies(self._unit).clip(max=1e3),
            np.abs(errors.reshape(len(errors), -1)).sum(axis=1),
        )
        for _ in range(count // 2):
            # The peak reaches as far as the error stays above half of its height.
            k = size.argmax()
            width = np.abs(w - w[k])[size < size[k] / 2].min(initial=np.ptp(w)) + 1e-6 * w.max()
            size = size * (1 - 1 / (1 + ((w - w[k]) / (2 * width)) ** 2))
            poles = np.append(poles, axis.z(-width + np.array([1j, -1j]) * (w[k] + width / 10)))
        return self.admissible(np.append(poles, axis.z(-np.median(w) * np.ones(count % 2) + 0j)))

    def _padded(self, poles: Array) -> Array:
        """Return n poles, of which the new ones are so far off that they change little."""
        count = self.degree[1] - len(poles)
        upper = FAR * np.exp(1j * np.pi * (2 * np.arange(count // 2) + 1) / max(count, 1))
        return self.admissible(np.concatenate([poles, upper, upper.conj(), [-FAR] * (count % 2)]))

    def form(self, fit: Projection) -> Form:
        """Return the fit: as partial fractions where the poles must be exactly stable pairs."""
        if not self.real:
            return self._through(fit)
        m = self._through(fit).degree[0] if fit.is_exact else self.degree[0]
        form = self.fractions(fit, fit.numerator.coefficients, m)
        reached = 2 * np.abs(fit.data - fit.fitted).max() + SPLITS[0] * np.abs(fit.data).max()
        if not self.samples.error(form) > reached:
            return form
        # Partial fractions cannot hold a multiple pole, and a small change in q splits it.
        change = np.linalg.norm(fit.same) * generic_vector(len(fit.same))
        split = (fit.moved(fit.same + size * change) for size in SPLITS)
        forms = (self.fractions(each, each.numerator.coefficients, m) for each in split)
        return min(form, *forms, key=self.samples.error)

    def _through(self, fit: Projection) -> Barycentric:
        values = (fit.fitted / fit.weights[:, None]).reshape(self.samples.values.shape)
        x, (sign, log) = self.samples.points, self._log_q(fit.denominator)
        return Barycentric.through(x, values, log, self.degree, fit.weights, sign=sign)

    def fractions(
        self, fit: Projection, numerator: Array, m: int | None = None
    ) -> PartialFractions:
        """Under limits, r must also be right far from the samples, which alone do not fix it."""
        x, weights, basis = self.samples.points, fit.weights, fit.bases.p / fit.weights[:, None]
        poles, axis = self.poles(np.sort(fit.denominator)), cast(Axis, self.axis)
        if fit.limits:
            far = axis.points(axis.grid(poles)[::3])
            x, basis = np.append(x, far), np.vstack([basis, fit.p_at(far)])
            weights = np.append(weights, np.full(len(far), 1e-3 * weights.max()))
        values = (basis @ numerator).reshape(len(x), *self.samples.values.shape[1:])
        m = self.degree[0] if m is None else m
        return PartialFractions.fitted(poles, m, x, values, weights, real=True)

    def restricted(self, fit: Projection, candidate: Candidate, rule: str) -> Projection:
        """At first keep all poles that are not to blame, and later only the confirmed real ones."""
        near, blamed = candidate.neighbourhood, candidate.spurious_poles(rule)
        kept = near.poles[~np.isin(near.poles, blamed) & (near.on_axis | (not self.clearance))]
        family = replace(self, clearance=3 * self.clearance or 1.0, kept=self.to_unit(kept))
        return fit.like(family, family.admissible(fit.denominator))


def smoothed(samples: Samples, poles: Array) -> Form:
    """Return a fit with a small sum of squares, whose poles start from these."""
    family = PoleFamily.of(samples, Unstated()).of_type(
        (len(poles), len(poles)), subsample(samples, 4000)
    )
    return family.form(sanathanan_koerner(Projection(family, family.to_unit(poles)), 3))
