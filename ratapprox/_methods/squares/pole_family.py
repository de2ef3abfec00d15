"""Least-squares denominators in one variable, held as their poles."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from ..._forms import Form
from ..._forms.barycentric import Barycentric
from ..._forms.kernels import in_blocks
from ..._forms.lagrange import barycentric_weights, leja_nodes, log_product
from ..._forms.partial_fractions import PartialFractions
from ..._forms.roots import centre_and_radius
from ..._samples import Samples
from ..._types import EPS, Array, Degree, Interval
from ..greedy.iteration import greedy_iterates
from ..greedy.spurious import Verdict, judge_poles
from .variable_projection import Bases, Projection

# Places along the samples at which a new pair of poles is tried.
PLACES = 5
# The samples in a stretch over which the errors are summed.
STRETCH = 7
# The distance of a spare pole.
FAR = 30.0
# AAA's poles are a start where its error is below this, relative to f.
LITTLE_NOISE = 1e-2


@dataclass(frozen=True, eq=False)
class PoleFamily:
    """Denominators of degree n, as poles in a variable in which the points have size one.

    With `guarded`, poles keep a gap between samples away from the domain, but for the `shown` ones.
    """

    samples: Samples
    degree: Degree
    disc: tuple[complex, float]
    domain: Interval | None
    stable: bool
    guarded: bool = False
    shown: Array = field(default_factory=lambda: np.empty(0))

    @classmethod
    def of(
        cls, samples: Samples, degree: Degree, domain: Interval | None, stable: bool
    ) -> "PoleFamily":
        x = samples.points
        if stable:
            return cls(samples, degree, (0.0, float(np.abs(x).max())), domain, stable)
        centre, radius = centre_and_radius(x[[0, -1]] if domain else x)
        # A shift would round the points that cluster at zero.
        centre = 0.0 if abs(centre) < 1.1 * radius else centre
        return cls(samples, degree, (centre, radius), domain, stable)

    @property
    def real(self) -> bool:
        return self.stable

    @cached_property
    def _unit(self) -> Array:
        return (self.samples.points - self.disc[0]) / self.disc[1]

    def _log_q(self, poles: Array) -> tuple[Array, Array]:
        both = in_blocks(
            lambda x: np.column_stack(log_product(x, poles)), self._unit, len(poles) + 1
        )
        return both[:, 0].real if self.samples.is_real else both[:, 0], both[:, 1].real

    def bases(self, denominator: Array) -> Bases:
        """Run Arnoldi's process from weight / q. Its Hessenberg matrix is the key to the poles."""
        (m, n), (sign, log) = self.degree, self._log_q(denominator)
        vector = self.samples.weighted(np.exp(log.min() - log) / sign)
        dtype = float if self.samples.is_real else complex
        basis = np.empty((max(m, n) + 1, len(vector)), dtype)
        # Real coefficients come from the real inner product, on the parts side by side.
        parts = basis.view(float) if self.stable else basis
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
        if self.stable:
            damping = np.maximum(np.abs(poles.real), 1e-12 * np.abs(poles) + 1e-300)
            return np.asarray(1j * poles.imag - damping)
        if not self.guarded or self.domain is None:
            return poles
        x, (a, b) = self._distinct, (np.array(self.domain) - self.disc[0]) / self.disc[1]
        right = x[1:-1].searchsorted(poles.real) + 1
        gap = np.maximum(x[right] - x[right - 1], (x[-1] - x[0]) / len(x) / 10)
        near = (
            (np.abs(poles.imag) < gap) & (a - gap / 10 < poles.real) & (poles.real < b + gap / 10)
        )
        for pole in self.shown:
            near[np.abs(poles - pole).argmin()] = False
        real = np.flatnonzero(near & (poles.imag == 0) & self.samples.is_real)
        real = real[np.argsort(poles.real[real])]
        poles = np.where(near, poles.real + 1j * np.copysign(gap, poles.imag), poles)
        if len(real) % 2:  # one has no partner, and leaves by the nearer end
            k = 0 if poles.real[real[0]] - a < b - poles.real[real[-1]] else -1
            poles[real[k]], real = (
                (a - gap[real[k]], real[1:]) if k == 0 else (b + gap[real[k]], real[:-1])
            )
        poles[real[::2]] = (poles[real[::2]] + poles[real[1::2]]) / 2
        poles[real[1::2]] = poles[real[::2]].conj()
        return poles

    @cached_property
    def _distinct(self) -> Array:
        return np.unique(self._unit)

    def starts(self, lower: list[Projection]) -> Iterator[Array]:
        """Yield denominators: with far poles, with AAA's, and those of lower degrees with more."""
        n, x = self.degree[1], self._unit
        if self.stable:  # lightly damped pairs across the band, as vector fitting starts
            band = np.quantile(np.abs(x[x != 0]), (np.arange(n // 2) + 0.5) / max(n // 2, 1))
            yield np.concatenate([band * (-0.02 + 1j), band * (-0.02 - 1j), [-1] * (n % 2)])
        else:
            yield np.full(n, 1e3 + 0j)
        if lower and not self.stable:
            yield from self._from_aaa()
        for fit in lower:
            poles = fit.denominator
            if len(poles) < n - 2:
                yield self._padded(poles)
            elif len(poles) == n - 1:
                ends = (-1.2, 1.2) if self.domain is None else (x[0] - 0.2, x[-1] + 0.2)
                yield from (self.admissible(np.append(poles, p)) for p in (*ends, -FAR, FAR))
            elif len(poles) == n - 2:
                worst = np.abs(fit.data - fit.fitted).sum(axis=1).argmax()
                narrow = (fit.family.samples.points[worst] - self.disc[0]) / self.disc[1]
                spread = x[np.linspace(0, len(x) - 1, PLACES).astype(int)]
                for place, height in [(narrow, 0.03), *((p, 0.3) for p in spread)]:
                    pole = place - height * abs(place) if self.stable else place + 1j * height
                    yield self.admissible(np.append(poles, [pole, np.conj(pole)]))

    def swaps(self, fit: Projection) -> Iterator[Array]:
        """Yield the poles with two moved to the worst stretch, where a peak may be missed."""
        poles, x = fit.denominator, self._unit
        if not self.samples.is_real or len(x) < 10 * STRETCH:
            return
        squares = np.square(fit.data - fit.fitted).sum(axis=1)
        first = np.convolve(squares, np.ones(STRETCH), "valid").argmax()
        new = x[first + STRETCH // 2] + (x[first + STRETCH - 1] - x[first]) * np.array([1j, -1j])
        upper, real = np.flatnonzero(poles.imag > 0), np.flatnonzero(poles.imag == 0)
        pairs = [(k, np.abs(poles - poles[k].conj()).argmin()) for k in upper]
        for pair in [*pairs, *pairwise(real[np.argsort(poles.real[real])])]:
            yield self.admissible(np.append(np.delete(poles, pair), new))

    def _from_aaa(self) -> Iterator[Array]:
        """Yield the poles of AAA's best fit, which cluster well on data with little noise."""
        first = np.unique(self.samples.points, return_index=True)[1]
        distinct = Samples(self._unit[first], self.samples.values[first])
        best = min(greedy_iterates(distinct, self.degree[1]), key=lambda iterate: iterate.error)
        if best.error < LITTLE_NOISE * distinct.scale:
            yield self._padded(best.form().poles())

    def _padded(self, poles: Array) -> Array:
        """Return n poles, of which the new ones are so far off that they change little."""
        count = self.degree[1] - len(poles)
        upper = FAR * np.exp(1j * np.pi * (2 * np.arange(count // 2) + 1) / max(count, 1))
        return self.admissible(np.concatenate([poles, upper, upper.conj(), [-FAR] * (count % 2)]))

    def form(self, fit: Projection) -> Form:
        """Return the fit: as partial fractions where the poles must be exactly stable pairs."""
        x, poles, shape = self.samples.points, fit.denominator, self.samples.values.shape
        values = (fit.fitted / fit.weights[:, None]).reshape(shape)
        if self.stable:
            return PartialFractions.fitted(
                np.sort(poles) * self.disc[1], self.degree[0], x, values, fit.weights, real=True
            )
        sign, log = self._log_q(poles)
        nodes = np.sort(leja_nodes(x, np.log(fit.weights) / 2 - log, max(self.degree) + 1))
        weights = barycentric_weights(x[nodes], sign[nodes], log[nodes])
        return Barycentric(x[nodes], values[nodes], weights, self.degree)

    def judge(self, fit: Projection, rule: str) -> Verdict:
        """Judge the poles by the mean value at each point, and in the rest of the domain."""
        x, first, counts = np.unique(self.samples.points, return_index=True, return_counts=True)
        means = (np.add.reduceat(self.samples.values, first).T / counts).T
        form, poles = self.form(fit), np.empty(0, complex)
        noise = np.sqrt(np.mean(np.abs((fit.data - fit.fitted) / fit.weights[:, None]) ** 2))
        verdict = judge_poles(form, Samples(x, means), noise, rule)
        if self.domain is not None:
            poles, (a, b) = form.poles(), self.domain
            beyond = np.maximum(x[0] - poles.real, poles.real - x[-1])
            poles = poles[
                (a <= poles.real) & (poles.real <= b) & (np.abs(poles.imag) < 1e-3 * beyond)
            ]
        spurious = verdict.spurious if rule == "allow" else np.append(verdict.spurious, poles)
        return Verdict(spurious, verdict.any_inside or bool(len(poles)))

    def guarding(self, fit: Projection, spurious: Array) -> "PoleFamily":
        """Return the family that keeps clear of the domain, but for this fit's true poles."""
        guarded, poles = replace(self, guarded=True), fit.denominator
        false = [np.abs(poles - (pole - self.disc[0]) / self.disc[1]).argmin() for pole in spurious]
        true = (guarded.admissible(poles) != poles) & (
            np.abs(poles.imag) < 1e-3 / len(self._distinct)
        )
        true[false] = False
        return replace(guarded, shown=poles[true])
