"""The active rows on a whole box, whose samples grow as the peaks of the error are found."""

from typing import Any, cast

import numpy as np

from .._base.extrema import highest_by_label
from .._base.linalg import independent_columns
from .._base.types import TINY, Array
from .._domains.box import Box
from .._forms.coefficients import evaluate_series, to_unit
from .._problem import Problem
from .orthonormal import RANK
from .rows import CELLS, HIGH, LOW, ActiveRows

# Rounds in which seeds join, and the random functions that estimate each sample's leverage.
ROUNDS, PROBES = 6, 8


class BoxRows(ActiveRows):
    """Rows for fits whose q is like that of a `start`, and whose error is about the `level`.

    The problem has no constraints, and its samples start evenly spread. Its LPs are dense, so few
    rows join at a time.
    """

    def __init__(self, problem: Problem, start: Any, level: float) -> None:
        super().__init__(problem)
        size, self._start = sum(self.space.sizes), start
        self._cells, self._most = self._cells_of(self.points), size // 2 + 10
        q0 = np.exp(self.space.log_reference(start, problem.samples.points))
        seeds = self._spanning(q0, level)
        self.active[:] = False
        self.active[: LOW + 1, seeds] = True
        self.active[HIGH, seeds[np.argsort(-q0[seeds])[:size]]] = True
        self._seeds = self.active.copy()

    @property
    def work(self) -> float:
        """What a step costs beyond its LP's entries: dense products, and a pass over all points."""
        size = sum(self.space.sizes)
        return np.count_nonzero(self.active) * size**2 / 400 + len(self.points) * (size + 200) / 25

    def extend(self, problem: Problem) -> None:
        """Take the problem with further samples after the present ones."""
        new = problem.samples.points[self.first_on_grid :]
        at = np.full(len(new), self.first_on_grid)
        self.problem, self.first_on_grid = problem, len(problem.samples)
        self.points = np.insert(self.points, at, new, axis=0)
        self.limits = np.array(problem.constraints.limits(self.points))
        self._cells = np.insert(self._cells, at, self._cells_of(new))
        self.active, self._seeds = (np.insert(a, at, False, 1) for a in (self.active, self._seeds))

    def _cells_of(self, points: Array) -> Array:
        """Return each point's cell. They are finer where the start's q is steep."""
        variables = points.shape[1]
        per_axis = max(round((CELLS * sum(self.space.sizes)) ** (1 / variables)), 2)
        places = (cast(Box, self.problem.domain).angles(points) * per_axis).astype(int)
        steps = np.log(np.abs(self._start.denominator(points)) + TINY).clip(0, 63).astype(int)
        return np.asarray(64 * places @ (per_axis + 1) ** np.arange(variables) + steps)

    def _spanning(self, q0: Array, level: float) -> Array:
        """Return a few samples that bound (f q - p) / (level q0) and q / q0 on all samples.

        An LP on evenly spread samples finds fits that are far off between them, above all where q0
        is small. A sample's leverage is the most that the squares of those two can reach there, if
        they sum to one on the chosen samples. Those with a leverage above one join.
        """
        samples, terms = self.problem.samples, self.problem.terms
        (m, n), box, rng = self.space.sizes, self._start.box, np.random.default_rng(0)
        chosen = np.arange(min(3 * (m + n) // 2 + 10, len(samples)))
        for _ in range(ROUNDS):
            some = samples[chosen]
            basis = terms[m < n].at(to_unit(some.points, box)).T / q0[chosen, None]
            errors = some.weighted(np.hstack([-basis[:, :m], some.values[:, None] * basis[:, :n]]))
            back = independent_columns(errors / level, RANK, basis[:, :n])[0]
            probes = np.split(back @ rng.normal(size=(back.shape[1], PROBES)), [m])
            p, q = (
                evaluate_series(each.array(probe), samples.points, box)
                for each, probe in zip(terms, probes, strict=True)
            )
            errors = samples.weighted(samples.values[:, None] * q - p) / level
            leverage = (errors**2 + q**2).mean(axis=1) / q0**2
            leverage[chosen] = 0
            high = np.flatnonzero(leverage > 1)
            high = high[highest_by_label(self._cells[high], leverage[high])]
            chosen = np.append(chosen, high[: (m + n) // 2])
            if leverage.max() < 5:
                break
        return chosen
