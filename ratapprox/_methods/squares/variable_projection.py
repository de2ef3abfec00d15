"""Least squares over denominators, with the numerator eliminated.

For a given q the best p is a linear fit, so the sum of squares is a function of q alone (Golub and
Pereyra, "The differentiation of pseudo-inverses and nonlinear least squares problems whose
variables separate", 1973). Both kinds of step work in bases that are orthonormal under the weight
over the latest q.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..._base.linalg import null_vector, triangular_factor
from ..._base.types import EPS, Array
from ..._samples import Samples


@dataclass(frozen=True, eq=False)
class Bases:
    """Orthonormal bases for weight p / q0 and weight q / q0, and what turns the second into a q."""

    p: Array
    q: Array
    key: Any


@dataclass(frozen=True, eq=False)
class Projection:
    """A denominator, in a `PoleFamily` or a `ChebyshevFamily`, with its best numerator."""

    family: Any
    denominator: Array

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
    def fitted(self) -> Array:
        """weight * r."""
        fitted: Array = self.bases.p @ (self.flat(self.bases.p).conj().T @ self.flat(self.data))
        return fitted

    @cached_property
    def sum_of_squares(self) -> float:
        total = float(np.sum(np.abs(self.data - self.fitted) ** 2))
        return total if np.isfinite(total) else np.inf

    @cached_property
    def is_exact(self) -> bool:
        return self.sum_of_squares <= (100 * EPS) ** 2 * float(np.sum(np.abs(self.data) ** 2))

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
        return Projection(self.family.of_type(self.family.degree, samples), self.denominator)

    def moved(self, coefficients: Array) -> "Projection":
        return Projection(self.family, self.family.denominator(self.bases, coefficients))


def sanathanan_koerner(fit: Projection, steps: int) -> Projection:
    """Return the best of some iterates that each minimise |f q - p| / |q0|, for the last one's q0.

    They need no good start, and come near the optimum without reaching it. Sanathanan and Koerner,
    "Transfer function synthesis as a ratio of two complex polynomials" (1963).
    """
    best = fit
    for _ in range(steps):
        if fit.is_final:
            break
        fit = fit.moved(null_vector(fit.factor(fit.data)[:-1, :-1])[0])
        best = fit if fit.sum_of_squares < best.sum_of_squares else best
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
        if (most := np.vdot(pull, pull).real / fit.sum_of_squares) < tolerance / 10:
            return fit, float(most)
        same = fit.flat(fit.bases.q).conj().T @ fit.flat(fit.weights)
        # The damping is relative to the residual: near an exact fit, weak directions count.
        unit = min(values[0] ** 2, 1e4 * fit.sum_of_squares / len(fit.weights) + 1e-300)
        while True:
            step = right.conj().T @ (values * pull / (values**2 + damping * unit))
            trial = fit.moved(same - step)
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
