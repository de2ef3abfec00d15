"""The rows of the LP that are worth solving with, so that its size does not follow the samples'."""

from typing import Any

import numpy as np

from .._base.extrema import cells, highest_by_label
from .._base.types import Array
from .._domains import positivity_grid
from .._problem import Problem
from .spaces import space_of

# A row's kind: r under f, r over f, q too low, q too high, r under its bound, r over its bound.
UNDER, OVER, LOW, HIGH, FLOOR, CEILING = KINDS = range(6)
# Cells per coefficient: for the rows that are always there, and for picking violated ones.
SEED_CELLS, CELLS = 2, 6
# How far, relatively, a solver's q and r may pass their bounds.
TOLERANCE = 1e-7


class ActiveRows:
    """The checked points, the limits on r there, and which rows of each kind are active.

    The points are the samples, those of the constraints, and from `first_on_grid` on those that
    keep q positive. The LP counts r in a `unit` that keeps the columns of p and q alike.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem, self.space = problem, space_of(problem)
        size = sum(self.space.sizes)
        samples, fixed = problem.samples, problem.constraints.points
        grids = [positivity_grid(part, max(problem.degree)) for part in problem.barred]
        self.points = points = np.concatenate([samples.points, fixed, *grids])
        self.limits = np.array(problem.constraints.limits(points))
        self.first_on_grid = len(samples) + len(fixed)
        values = np.append(
            samples.values.clip(*self.limits[:, : len(samples)]), problem.constraints.values
        )
        self.unit = float(np.abs(values).max()) or 1.0
        self._cells, self._most, self._pruned_at = cells(points, CELLS * size), len(points), np.inf
        self.active = np.zeros((len(KINDS), len(points)), bool)
        data = np.flatnonzero(samples.all_weights)
        if len(data) > 2 * SEED_CELLS * size:
            data = data[_one_of_each(points[data], SEED_CELLS * size)]
        self.active[: HIGH + 1, data] = True
        self.active[LOW:, _one_of_each(points, SEED_CELLS * size)] = True
        self.active[LOW:, len(samples) : self.first_on_grid] = True
        self._seeds = self.active.copy()

    def rows(self) -> tuple[Array, Array, Array]:
        """Return the points in use, and for each active row its kind and its place among them."""
        self.active[FLOOR:] &= np.isfinite(self.limits)
        self.active[LOW] = self.active.any(axis=0)
        used = np.flatnonzero(self.active[LOW])
        kind, place = np.nonzero(self.active[:, used])
        return used, kind, place

    def update(
        self, form: Any, residual: Array, latest: Any, level: float
    ) -> tuple[bool, float, bool]:
        """Activate the rows that a solution violates. `latest` gave the LP its q0.

        Return whether q and r keep their bounds, the error on the active rows, and if any joined.
        """
        excess, count = np.full(self.active.shape, -np.inf), len(residual)
        excess[UNDER, :count], excess[OVER, :count] = residual, -residual
        estimate = float(excess[: OVER + 1][self.active[: OVER + 1]].max())
        excess[: OVER + 1] = excess[: OVER + 1] / (min(estimate, level) or level) - 1
        if np.isfinite(self.limits).any():
            excess[FLOOR:] = np.array([[-1], [1]]) * (form(self.points) - self.limits) / self.unit
        excess[LOW], excess[HIGH], sound = self._excess_of_q(form, latest)
        sound = sound and not (excess[FLOOR:] > TOLERANCE)[~self.active[FLOOR:]].any()
        if sound or self.problem.bound:
            self._prune(excess, estimate)
        return sound, estimate, self._activate(excess)

    def _excess_of_q(self, form: Any, latest: Any) -> tuple[Array, Array | float, bool]:
        """Return how far q is too low and too high at each point, and whether it is admissible."""
        active, bound = self.active[LOW], self.problem.bound
        sign, log = self.space.log_denominator(form, self.points)
        if bound is None:
            change = log - self.space.log_reference(latest, self.points)
            ratio = sign * sign[active][0] * np.exp(change - change[active].min())
            return 0.5 - ratio, -np.inf, bool(ratio.min() > 0)
        q = sign * np.exp(log)
        # The bound is on max q / min q, so q may pass one end as far as it keeps from the other.
        low, high = q[active].min(), q[self.active[HIGH]].max()
        spare = np.sqrt(max(bound * low / high, 1))
        sound = 0 < q.max() <= q.min() * bound * (1 + TOLERANCE)
        return 1 - q * spare / low, q / spare / high - 1, bool(sound)

    def _activate(self, excess: Array) -> bool:
        """Activate the most violated row of each kind in each cell. Say if any was violated."""
        before = np.count_nonzero(self.active)
        for kind in KINDS:
            found = np.flatnonzero((excess[kind] > 0) & ~self.active[kind])
            found = found[highest_by_label(self._cells[found], excess[kind, found])]
            self.active[kind, found[: self._most]] = True
        return bool(np.count_nonzero(self.active) > before)

    def _prune(self, excess: Array, error: float) -> None:
        """Drop the rows that are far from active, once the error has fallen by a fifth.

        Dropped more often, they would come back.
        """
        if error < 0.8 * self._pruned_at:
            self._pruned_at = error
            self.active &= self._seeds | (
                excess > np.array([-0.5, -0.5, -3, -0.4, -0.1, -0.1])[:, None]
            )

    def add(self, points: Array) -> bool:
        """Check these points too, in every LP from now on. Say if any is new."""
        points = points[: sum(self.space.sizes)]
        known = {point.tobytes() for point in self.points[self._seeds[LOW] & ~self._seeds[HIGH]]}
        new = np.array([point.tobytes() not in known for point in points], bool)
        rows = np.zeros((len(KINDS), np.count_nonzero(new)), bool)
        rows[[LOW, FLOOR, CEILING]] = True
        self.points = np.concatenate([self.points, points[new]])
        self.limits = np.hstack(
            [self.limits, np.array(self.problem.constraints.limits(points[new]))]
        )
        self._cells = np.append(self._cells, np.full(rows.shape[1], -1))
        self.active, self._seeds = np.hstack([self.active, rows]), np.hstack([self._seeds, rows])
        return bool(new.any())


def _one_of_each(points: Array, count: int) -> Array:
    """Return the indices of about `count` points that spread over all."""
    cell = cells(points, count)
    order, sizes = np.argsort(cell, kind="stable"), np.bincount(cell)
    middle: Array = order[np.cumsum(sizes) - (sizes + 1) // 2]
    return middle
