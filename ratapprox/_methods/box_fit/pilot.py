"""A quick fit without a pole, which shows about how small a type's best error is."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..._base.extrema import cells, highest_by_label
from ..._base.linalg import back_substitute, triangular_factor
from ..._base.progress import History
from ..._base.terms import Terms
from ..._base.types import EPS, ROUNDING, TINY, Array, Ranges
from ..._forms.chebyshev import ChebyshevRatio, ratio_of
from ..._forms.coefficients import evaluate_series, to_unit
from ..._samples import Samples

# Samples for each coefficient that are spread evenly. At most one more joins for its error.
FITTED = 2
MAX_STEPS = 12
# More damping is preferred while it raises the error by less than this factor: it keeps q tame.
SLACK = 1.2
# The cells in each of which the worst sample may join.
CELLS = 2000
# Operations that count as one entry of work.
FLOPS = 5000


@dataclass(frozen=True, eq=False)
class Pilot:
    """A fit with its largest error, its max q / min q, and the indices of its hardest samples."""

    form: ChebyshevRatio
    error: float
    spread: float
    hard: Array


@dataclass(frozen=True, eq=False)
class Pilots:
    """Makes fits with max q / min q within a `bound`, to samples that start evenly spread."""

    samples: Samples
    box: Ranges
    bound: float
    history: History

    @cached_property
    def _cells(self) -> Array:
        return cells(self.samples.points, CELLS)

    def fit(self, terms: tuple[Terms, Terms], start: Pilot | None, enough: float = 0.0) -> Pilot:
        """Take Sanathanan-Koerner steps on some samples, and let the worst others join after each.

        An error that is small `enough` ends them.
        """
        samples, size = self.samples, terms[0].size + terms[1].size
        even = np.arange(min(FITTED * size + 20, len(samples)))
        hard, q0 = even[:0] if start is None else start.hard, np.ones(len(samples))
        if start and terms[1].size > 1:
            q0 = start.form.denominator(samples.points)
            q0 = np.maximum(q0 / q0.max(), 1 / start.spread)
        best, stalls = self.constant, 0
        for step in range(MAX_STEPS):
            rows = np.union1d(even, np.append(hard, [q0.argmin(), q0.argmax()]))
            operations = (2 * len(rows) + 5 * size) * size**2 + 30 * len(samples) * (size + 100)
            self.history.spend(operations / FLOPS)
            form = self._step(terms, samples[rows], q0[rows])
            p, q = evaluate_series(form.stacked, samples.points, self.box).T
            misses = np.abs(samples.weighted(samples.values - p / q))
            error, seen, spread = misses.max(), misses[rows].max(), q.max() / q.min()
            hard = hard[np.argsort(-misses[hard])[:size]]
            hard = np.union1d(hard, self._worst(misses, seen, size // 3))
            if not 0 < spread <= 2 * self.bound:
                hard = np.union1d(hard, self._worst(q0 / np.maximum(q, TINY), 0, size // 10 + 3))
                continue
            stalls = 0 if error < 0.7 * best.error else stalls + 1
            settled, q0 = np.ptp(np.log(q / q0)) < np.log(10), q
            if error < best.error:
                best = Pilot(form.over(q.min()), float(error), float(spread), hard)
            if error <= max(enough, ROUNDING * samples.scale) or (stalls > 1 and step > 2):
                break
            if error < 1.3 * seen and (settled or stalls):
                break

        return best

    @cached_property
    def constant(self) -> Pilot:
        one = np.ones((1,) * len(self.box))
        form = ChebyshevRatio(self.samples.midrange * one, one, self.box)
        error = np.abs(self.samples.weighted(self.samples.values - self.samples.midrange)).max()
        return Pilot(form, float(error), 1.0, np.empty(0, np.intp))

    def _worst(self, heights: Array, least: float, count: int) -> Array:
        """Return up to `count` samples above `least`, each the highest in its cell."""
        high = np.flatnonzero(heights > least)
        high = high[np.argsort(-heights[high])[: 20 * count]]
        return high[highest_by_label(self._cells[high], heights[high])[:count]]

    def _step(self, terms: tuple[Terms, Terms], samples: Samples, q0: Array) -> ChebyshevRatio:
        """Minimise |f q - p|^2 + damping^2 |q|^2, all over q0, for a given mean of q / q0.

        Of many dampings, the error decides among those that keep q positive and within its bound.
        """
        (m, n), unit = (each.size for each in terms), np.abs(samples.values).max() or 1.0
        weights = (samples.all_weights / samples.all_weights.max())[:, None]
        basis = terms[m < n].at(to_unit(samples.points, self.box)).T / q0[:, None]
        f, weighted = samples.values[:, None] / unit, weights * basis
        factor = _regular(triangular_factor(np.hstack([weighted[:, :m], f * weighted[:, :n]])))
        shared = samples.weights is None and m >= n
        own = factor[:n, :n] if shared else _regular(triangular_factor(basis[:, :n]))
        to_q = back_substitute(own, np.eye(n))
        _, values, vectors = np.linalg.svd(factor[m:, m:] @ to_q)
        to_q, least = to_q @ vectors.T, max(values[-1], EPS)
        dampings = np.append(
            np.geomspace(100, least * 2**10, 12), least * 2.0 ** np.arange(9, -2, -1)
        )
        mean = basis[:, :n].mean(axis=0) @ to_q
        q = to_q @ (mean[:, None] / (values[:, None] ** 2 + dampings**2))
        q = np.column_stack([np.eye(n)[0], q])
        p, change = back_substitute(factor[:m, :m], factor[:m, m:] @ q), basis[:, :n] @ q
        errors = np.linalg.norm(weights * f - weighted[:, :m] @ p / change, axis=0)
        at = change * q0[:, None]
        allowed = (at.min(axis=0) > 0) & (at.max(axis=0) <= self.bound * at.min(axis=0))
        errors[1:][~allowed[1:] | np.isnan(errors[1:])] = np.inf
        k = np.argmax(errors <= SLACK * errors.min())
        return ratio_of(unit * p[:, k], q[:, k], terms, self.box)


def _regular(factor: Array) -> Array:
    """Return the triangle, with no diagonal entry below its column's rounding."""
    factor = np.triu(factor)
    least, diagonal = EPS * np.abs(factor).max(axis=0) + TINY**0.25, factor.diagonal()
    np.fill_diagonal(factor, np.where(np.abs(diagonal) < least, least, diagonal))
    return factor
