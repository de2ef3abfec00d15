"""Least-squares denominators in one variable, held as their poles."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from ..._base.extrema import around, local_maxima
from ..._base.types import EPS, Array, Degree
from ..._certify.candidate import Candidate
from ..._domains import Domain
from ..._domains.unstated import Unstated
from ..._forms import Form
from ..._forms.barycentric import Barycentric
from ..._forms.lagrange import log_product
from ..._forms.partial_fractions import PartialFractions
from ..._forms.roots import centre_and_radius
from ..._samples import Samples
from ..loewner import aaa_iterates
from .thinning import thinned
from .variable_projection import Bases, Projection, sanathanan_koerner

# A new pole is tried at this many peaks of the error, even places, and distances from each.
TRIED = 5
# The distance of a spare pole, where the points have size one.
FAR = 30.0


@dataclass(frozen=True, eq=False)
class PoleFamily:
    """Denominators of degree n, as poles in a variable in which the points have size one.

    Poles keep a `clearance` of so many gaps between samples from the `domain`, but for the `kept`.
    A `real` family is for complex points, and has stable poles in conjugate pairs.
    """

    samples: Samples
    degree: Degree
    disc: tuple[complex, float]
    domain: Domain
    real: bool
    clearance: float = 0.0
    kept: Array = field(default_factory=lambda: np.empty(0))

    @classmethod
    def of(cls, samples: Samples, domain: Domain, stable: bool = False) -> "PoleFamily":
        centre, radius = centre_and_radius(samples.points)
        # A shift would round the points that cluster at zero.
        centre = 0.0 if stable or abs(centre) < 1.1 * radius else centre
        radius = float(np.abs(samples.points).max()) if stable else radius
        return cls(samples, (0, 0), (centre, radius), domain, stable)

    def of_type(self, degree: Degree, samples: Samples) -> "PoleFamily":
        return replace(self, degree=degree, samples=samples)

    @cached_property
    def _unit(self) -> Array:
        return self._to_unit(self.samples.points)

    def _to_unit(self, points: Array) -> Array:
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
        hessenberg = np.zeros((len(basis), len(basis)), parts.dtype)
        for k in range(len(basis)):
            basis[k] = basis[k - 1] * self._unit if k else vector
            for _ in range(2):
                overlap = (parts[:k] @ parts[k].conj()).conj()
                parts[k] -= overlap @ parts[:k]
                hessenberg[:k, k] += overlap
            hessenberg[k, k] = np.sqrt(np.vdot(parts[k], parts[k]).real)
            parts[k] /= hessenberg[k, k]
        return Bases(basis[: m + 1].T, basis[: n + 1].T, hessenberg[: n + 1, 1 : n + 1])

    def denominator(self, bases: Bases, coefficients: Array) -> Array:
        size = np.abs(coefficients).max()
        top = coefficients[-1] if abs(coefficients[-1]) > EPS * size else EPS * size
        matrix = bases.key[:-1].copy()
        matrix[:, -1:] -= (coefficients[:-1] * bases.key[-1, -1:] / top)[:, None]
        if not np.isfinite(matrix).all():
            return np.full(len(matrix), np.nan + 0j)
        return self.admissible(np.linalg.eigvals(matrix) + 0j)

    def admissible(self, poles: Array) -> Array:
        """Reflect unstable poles, which keeps |q| on the axis, or lift those near the domain."""
        if self.real:
            damping = np.maximum(np.abs(poles.real), 1e-12 * np.abs(poles) + 1e-300)
            return np.asarray(1j * poles.imag - damping)
        for part in self.domain.parts if self.clearance else ():
            span = self.domain.ranges and part.ends[0]
            poles = (
                self._lifted(poles, *self._to_unit(np.array(span)))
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
            feet = self._to_unit(part.point(part.parameter(centre + radius * poles).real))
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
        if self.real:  # lightly damped pairs across the band, as vector fitting starts
            band = np.quantile(np.abs(x[x != 0]), (np.arange(n // 2) + 0.5) / max(n // 2, 1))
            yield np.concatenate([band * (-0.02 + 1j), band * (-0.02 - 1j), [-1] * (n % 2)])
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
        gaps = np.abs(np.diff(distinct[around(distinct, places, 2)], axis=0))[0] + EPS**2
        heights = np.geomspace(gaps / 2, 1, TRIED)
        if self.real:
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

    def _padded(self, poles: Array) -> Array:
        """Return n poles, of which the new ones are so far off that they change little."""
        count = self.degree[1] - len(poles)
        upper = FAR * np.exp(1j * np.pi * (2 * np.arange(count // 2) + 1) / max(count, 1))
        return self.admissible(np.concatenate([poles, upper, upper.conj(), [-FAR] * (count % 2)]))

    def form(self, fit: Projection) -> Form:
        """Return the fit: as partial fractions where the poles must be exactly stable pairs."""
        x, poles, shape = self.samples.points, fit.denominator, self.samples.values.shape
        values = (fit.fitted / fit.weights[:, None]).reshape(shape)
        (sign, log), m = self._log_q(poles), self.degree[0]
        through = partial(Barycentric.through, x, values, log, self.degree, fit.weights, sign=sign)
        if not self.real:
            return through()
        poles, m = np.sort(poles) * self.disc[1], through().degree[0] if fit.is_exact else m
        return PartialFractions.fitted(poles, m, x, values, fit.weights, real=True)

    def guarding(self, fit: Projection, candidate: Candidate, rule: str) -> Projection:
        """At first keep all poles that are not to blame, and later only the confirmed real ones."""
        near, blamed = candidate.neighbourhood, candidate.spurious_poles(rule)
        kept = near.poles[~np.isin(near.poles, blamed) & (near.on_axis | (not self.clearance))]
        family = replace(self, clearance=3 * self.clearance or 1.0, kept=self._to_unit(kept))
        return Projection(family, family.admissible(fit.denominator))


def smoothed(samples: Samples, poles: Array) -> Form:
    """Return a fit with a small sum of squares, whose poles start from these."""
    family = PoleFamily.of(samples, Unstated()).of_type(
        (len(poles), len(poles)), thinned(samples, 4000)
    )
    return family.form(sanathanan_koerner(Projection(family, family._to_unit(poles)), 3))
