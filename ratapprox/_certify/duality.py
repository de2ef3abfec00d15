"""Lower bounds from weights on the points, by the duality of linear programs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack, qr, solve_triangular

from .._base.terms import Terms
from .._base.types import EPS, ROUNDING, TINY, Array
from .._forms.coefficients import to_unit
from .._forms.lagrange import lagrange_basis, leja_nodes
from .._problem import Problem
from .._samples import Samples

# The share of its level that a certificate gives up, to pay for making its weights exact.
MARGIN = 1e-4


@dataclass(frozen=True, eq=False)
class DualWeights:
    """Weights u and v for which sum(u p + v q) / q0 vanishes on the `points`, whatever p and q.

    A fit with an error below `level` keeps p/q within an interval at each point. If the sum is
    negative for all values in those intervals, no such fit exists (Farkas's lemma). The check
    states the intervals and its basis anew, and first corrects the weights, so that it rests on
    neither the LP nor its solver. `index` counts the samples first, and then the constraints'
    points.
    """

    problem: Problem
    level: float
    points: Array
    index: Array
    log_q0: Array
    u: Array
    v: Array

    @cached_property
    def bound(self) -> float:
        level = self.level * (1 - MARGIN) - ROUNDING * self.problem.samples.scale
        ends = self._intervals(level)
        u, v = self._corrected(ends)
        # The largest value of each term, as a multiple of q.
        terms = (u * _reached(u, ends) + v) * np.exp(-self.log_q0)
        positive, negative = terms[terms > 0].sum(), -terms[terms < 0].sum()
        proved = not positive or positive * (self.problem.bound or np.inf) < negative
        return max(level, 0.0) if proved and negative > 0 and np.isfinite(terms).all() else 0.0

    def _intervals(self, level: float) -> Array:
        """Return the least and the greatest value that r may take at each point."""
        samples, constraints = self.problem.samples, self.problem.constraints
        ends = np.array(constraints.limits(self.points))
        values = np.append(samples.values, constraints.values)
        room = np.append(level / samples.all_weights, 0 * constraints.values)
        known = self.index < len(values)
        room, values = room[self.index[known]], values[self.index[known]]
        ends[0, known] = np.maximum(ends[0, known], values - room)
        ends[1, known] = np.minimum(ends[1, known], values + room)
        return ends

    def _corrected(self, ends: Array) -> tuple[Array, Array]:
        """Return the nearest weights for which the sum vanishes to rounding, or zeros."""
        u, v, end, width = self.u, self.v, _reached(self.u, ends), ends[1] - ends[0]
        usual = np.isfinite(width) & (width > 0)
        width = np.where(usual, width, width[usual].min(initial=self.level))
        # Each weight may change in proportion to the room that it has.
        du, dv = np.sqrt(np.abs(u)) / np.sqrt(width), np.sqrt(np.abs(u * end + v))
        p, q = map(self._basis, self.problem.terms, (du, du * width + dv))
        matrix = np.block([[du[:, None] * p, -(du * end)[:, None] * q], [0 * p, dv[:, None] * q]])
        norms = np.abs(matrix).max(axis=0) + TINY
        if not np.isfinite(norms).all():
            return 0 * u, 0 * v
        # Pivoting is slow, so it works on the small triangle. The tall Q is never formed.
        (tall, tau), triangle = qr(matrix / norms, mode="raw", check_finite=False)
        turn, factor, order = qr(triangle, mode="economic", pivoting=True)
        order = order[: np.count_nonzero(np.abs(factor.diagonal()) > ROUNDING)]
        factor, turn = factor[: len(order), : len(order)] * norms[order], turn[:, : len(order)]
        for _ in range(4):
            left, step = -np.append(u @ p, v @ q)[order], np.zeros((len(matrix), 1))
            step[: len(turn), 0] = turn @ solve_triangular(factor, left, "T", check_finite=False)
            change = lapack.dormqr("L", "N", tall[:, : len(tau)], tau, step, 1)[0].reshape(2, -1)
            u, v = u + du * change[0], v + dv * change[1] - end * du * change[0]
        for weights, basis in ((u, p), (v, q)):
            size = (np.abs(weights) @ np.abs(basis)).max() + EPS * np.abs(self.u * end).max()
            if not np.abs(weights @ basis).max() <= 4 * ROUNDING * size:
                return 0 * u, 0 * v
        return u, v

    def _basis(self, terms: Terms, emphasis: Array) -> Array:
        """Return polynomials over q0, in a basis that is well conditioned where weights count."""
        x, log = self.points, -self.log_q0
        if x.ndim == 1:
            nodes = leja_nodes(x, np.log(emphasis + TINY) + log, min(terms.size, len(np.unique(x))))
            return lagrange_basis(x, log, x[nodes], log[nodes]) * self.problem.sign(x)[:, None]
        used = x[emphasis >= EPS * emphasis.max()]
        box = tuple(zip(used.min(axis=0), used.max(axis=0), strict=True))
        basis: Array = (terms.at(to_unit(x, box)) * np.exp(log)).T
        return basis


def _reached(u: Array, ends: Array) -> Array:
    """Return the end of each interval at which u r is largest."""
    return np.where(u > 0, ends[1], np.where(u < 0, ends[0], 0))


@dataclass(frozen=True, eq=False)
class Repeats:
    """Different values at one point force an error. The samples are sorted, and all have weight."""

    samples: Samples

    @cached_property
    def bound(self) -> float:
        """The level at which the intervals f +- level / w first overlap, by Newton's method."""
        samples, f, w = self.samples, self.samples.values, self.samples.all_weights
        counts = np.diff(samples.groups, append=len(samples))
        level, group = 0.0, np.repeat(samples.groups, counts)
        while len(counts) < len(f):
            i, j = (np.lexsort((level / w - key, group))[samples.groups] for key in (f, -f))
            if (higher := float(((f[i] - f[j]) / (1 / w[i] + 1 / w[j])).max())) <= level:
                break
            level = higher
        return level * (1 - ROUNDING)


@dataclass(frozen=True, eq=False)
class Reversals:
    """Values that go against the `direction` force an error on any monotone function."""

    samples: Samples
    direction: int

    @cached_property
    def bound(self) -> float:
        """The level at which no interval f +- level / w lies wholly below an earlier one."""
        samples, level = self.samples[self.samples.all_weights > 0], 0.0
        f, w = self.direction * samples.values, samples.all_weights
        while True:
            low = f - level / w
            j = int(np.argmax(np.maximum.accumulate(low) - f - level / w))
            i = int(low[: j + 1].argmax())
            if (higher := float((f[i] - f[j]) / (1 / w[i] + 1 / w[j]))) <= level:
                # A fit counts as monotone if it falls by no more than this.
                return max(level - 2e-7 * samples.scale, 0.0)
            level = higher
