"""Least squares over denominators, with the numerator eliminated.

For a given q the best p is a linear fit, so the sum of squares is a function of q alone (Golub and
Pereyra, "The differentiation of pseudo-inverses and nonlinear least squares problems whose
variables separate", 1973). Both kinds of step work in bases that are orthonormal under the weight
over the latest q.

Under constraints, the best p is the nearest to the free one that meets their cuts, and a step in q
keeps to the same cuts, linearised.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..._base.linalg import null_vector, triangular_factor
from ..._base.types import EPS, Array
from ..._samples import Samples
from .cuts import NO_CUTS, SOFTNESS, Cuts, Limits, least_distance

# Rounds of cuts for one q, and the most cuts that are kept though they do not bind.
MAX_ROUNDS, SPARE_CUTS = 60, 100
# What cuts may be missed by, as a share of f. A descent can trade that much for a closer fit.
MISS = 1e-7


@dataclass(frozen=True, eq=False)
class Bases:
    """Orthonormal bases for weight p / q0 and weight q / q0, and what turns the second into a q."""

    p: Array
    q: Array
    key: Any


class Numerator(NamedTuple):
    """p's coefficients, a column per function; the cuts that shaped it; their misses' cost."""

    coefficients: Array
    cuts: Cuts
    penalty: float


@dataclass(frozen=True, eq=False)
class Projection:
    """A denominator, in a `PoleFamily` or a `ChebyshevFamily`, with its best numerator.

    That keeps to any `limits`. The `seeds` are cuts that a similar fit needed.
    """

    family: Any
    denominator: Array
    limits: Limits | None = None
    seeds: Cuts = NO_CUTS

    @cached_property
    def bases(self) -> Bases:
        bases: Bases = self.family.bases(self.denominator)
        return bases

    @cached_property
    def weights(self) -> Array:
        return np.asarray(self.family.samples.all_weights)

    @cached_property
    def data(self) -> Array:
        """weight * f, with one column per function."""
        values: Array = self.family.samples.values
        return values.reshape(len(values), -1) * self.weights[:, None]

    @cached_property
    def free(self) -> Array:
        """The best numerator without the limits."""
        return np.asarray(self.flat(self.bases.p).conj().T @ self.flat(self.data))

    @cached_property
    def same(self) -> Array:
        """The coefficients of q0 itself, from which a step starts."""
        return np.asarray(self.flat(self.bases.q).conj().T @ self.flat(self.weights))

    @cached_property
    def numerator(self) -> Numerator:
        c, cuts, penalty = self.free, NO_CUTS, 0.0
        if self.limits is None or not np.isfinite(c).all():
            return Numerator(c, cuts, penalty)
        violated, rows, new = (
            self.limits.watch(self),
            np.empty((0, c.size)),
            self.limits.fixed + self.seeds,
        )
        keep = np.empty(0, bool)
        for _ in range(MAX_ROUNDS):
            if len(new):
                cuts, rows = (
                    cuts[keep] + new,
                    np.vstack([rows[keep], new.rows(new.sample(self.p_at))]),
                )
                change, penalty, keep = least_distance(rows, cuts.bounds - rows @ self.free.ravel())
                c = self.free + change.reshape(c.shape)
                keep[np.argsort(cuts.bounds - rows @ c.ravel())[:SPARE_CUTS]] = True
                keep[: len(self.limits.fixed)] = True
            if penalty > (MISS / SOFTNESS) ** 2 or not len(new := violated(c)):
                break
        else:
            left = new.rows(new.sample(self.p_at)) @ c.ravel() - new.bounds
            penalty += float(
                self.limits.is_strict * (left.max() > MISS) * (left.max() / SOFTNESS) ** 2
            )
        return Numerator(c, cuts[keep][len(self.limits.fixed) :], penalty)

    def p_at(self, points: Array) -> Array:
        """Return the basis of p / q at any points."""
        return np.asarray(self.family.bases_at(self, points)[0])

    @cached_property
    def fitted(self) -> Array:
        """weight * r."""
        return np.asarray(self.bases.p @ self.numerator.coefficients)

    @cached_property
    def sum_of_squares(self) -> float:
        left = self.data - self.fitted
        total = float(np.vdot(left, left).real) + self.numerator.penalty
        return total if np.isfinite(total) else np.inf

    @cached_property
    def is_exact(self) -> bool:
        return self.sum_of_squares <= (100 * EPS) ** 2 * float(np.sum(np.abs(self.data) ** 2))

    @property
    def is_feasible(self) -> bool:
        return self.numerator.penalty <= (MISS / SOFTNESS) ** 2

    @property
    def is_final(self) -> bool:
        """Whether no step can help: the fit is exact, q is constant, or a pole is on a sample."""
        return self.is_exact or self.bases.q.shape[1] == 1 or self.sum_of_squares == np.inf

    def flat(self, array: Array) -> Array:
        """Stack real and imaginary parts where the coefficients must be real."""
        return np.concatenate([array.real, array.imag]) if self.family.real else array

    def factor(self, weighted: Array) -> Array:
        """Return the R of [g q/q0 for each column g, less its best p; the residual]."""
        p, residual = self.flat(self.bases.p), self.flat(self.data - self.fitted)
        rows, count = len(p), self.bases.q.shape[1]
        # Everything is stored by columns, as LAPACK needs it.
        matrix = np.empty((rows * weighted.shape[1], count + 1), np.result_type(p, residual), "F")
        for k, g in enumerate((weighted / self.weights[:, None]).T):
            block = self.flat(self.bases.q * g[:, None])
            part = matrix[k * rows : (k + 1) * rows]
            part[:, :-1], part[:, -1] = block - ((block.T @ p.conj()) @ p.T).T, residual[:, k]
        return np.triu(triangular_factor(matrix))

    def on(self, samples: Samples) -> "Projection":
        """Return the same denominator, with its best numerator for these samples."""
        if samples is self.family.samples:
            return self
        return self.like(self.family.of_type(self.family.degree, samples), self.denominator)

    def like(self, family: Any, denominator: Array) -> "Projection":
        """Return another fit under the same limits."""
        return replace(self, family=family, denominator=denominator, seeds=self.numerator.cuts)

    def within(self, limits: Limits | None) -> "Projection":
        return (
            self
            if limits is self.limits
            else replace(self.like(self.family, self.denominator), limits=limits)
        )

    def cut_slopes(self, cuts: Cuts) -> tuple[Array, Array]:
        """Return how the cuts' left sides change with p's coefficients, and as q falls."""

        def falls(points: Array) -> Array:
            p, q = self.family.bases_at(self, points)
            return np.asarray((p @ self.numerator.coefficients)[:, :, None] * q[:, None])

        by_q = np.einsum("kf,kfj->kj", cuts.coefficients, cuts.sample(falls)).real
        return cuts.rows(cuts.sample(self.p_at)), by_q

    def moved(self, coefficients: Array) -> "Projection":
        return self.like(self.family, self.family.denominator(self.bases, coefficients))


def sanathanan_koerner(fit: Projection, steps: int, tolerance: float = 0.0) -> Projection:
    """Return the best of some iterates that each minimise |f q - p| / |q0|, for the last one's q0.

    They need no good start, and come near the optimum without reaching it. Sanathanan and Koerner,
    "Transfer function synthesis as a ratio of two complex polynomials" (1963). They end
    early once the sum of squares changes by less than the `tolerance`.
    """
    best = fit
    for _ in range(steps):
        if fit.is_final:
            break
        before, fit = fit, fit.moved(null_vector(fit.factor(fit.data)[:-1, :-1])[0])
        best = fit if fit.sum_of_squares < best.sum_of_squares else best
        if abs(1 - fit.sum_of_squares / before.sum_of_squares) < tolerance:
            break
    return best


def descend(fit: Projection, tolerance: float, steps: int) -> tuple[Projection, float]:
    """Take damped Gauss-Newton steps until one gains under `tolerance`. Return its gain too."""
    damping, gain = 1e-6, 0.0
    for _ in range(steps):
        if fit.is_final:
            return fit, 0.0
        factor = fit.factor(fit.fitted)
        left, values, right = np.linalg.svd(factor[:-1, :-1])
        pull = left.conj().T @ factor[:-1, -1]
        # No step gains more than this, so there is no need to try one.
        cuts = fit.limits.fixed + fit.numerator.cuts if fit.limits else NO_CUTS
        most = np.vdot(pull, pull).real / fit.sum_of_squares
        if most < tolerance / 10 and not len(cuts):
            return fit, float(most)
        # The damping is relative to the residual: near an exact fit, weak directions count.
        unit = min(values[0] ** 2, 1e4 * fit.sum_of_squares / len(fit.weights) + 1e-300)
        kept = _keeping_to(cuts, fit) if len(cuts) else None
        while True:
            curvature = values**2 + damping * unit
            step = right.conj().T @ (values * pull / curvature)
            step = kept(step, right.T / np.sqrt(curvature)) if kept else step
            trial = fit.moved(fit.same - step)
            if trial.sum_of_squares < fit.sum_of_squares:
                break
            damping *= 10
            if damping > 1e3:
                return fit, 0.0
        gain, fit = 1 - trial.sum_of_squares / fit.sum_of_squares, trial
        damping = max(damping / 5, 1e-14)
        if gain < tolerance:
            break
    return fit, gain


def _keeping_to(cuts: Cuts, fit: Projection) -> Callable[[Array, Array], Array]:
    """Return a function that corrects a step, at the least cost, to keep to the linearised cuts.

    Its second argument holds the directions in which a unit step costs one.
    """
    by_p, by_q = fit.cut_slopes(cuts)
    # The free numerator follows q, and undoes what lies in its own span.
    p, r = fit.flat(fit.bases.p), fit.fitted / fit.weights[:, None]
    follows = np.stack([p.T @ fit.flat(fit.bases.q * g[:, None]) for g in r.T], axis=1)
    by_q = by_q - by_p @ follows.reshape(by_p.shape[1], -1)
    room = cuts.bounds - by_p @ fit.free.ravel()

    def corrected(step: Array, directions: Array) -> Array:
        change = least_distance(np.hstack([by_p, by_q @ directions]), room - by_q @ step)[0]
        return np.asarray(step + directions @ change[by_p.shape[1] :])

    return corrected
