"""The type and the start that pilot fits propose for a best fit in several variables."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..._base.progress import BUDGET, History
from ..._base.types import EPS, NOISE, Array
from ..._certify.box_peaks import measured_in_box
from ..._domains.box_function import BoxFunction
from ..._input.limits import MAX_AUTO_BOUND, MAX_COEFFICIENTS
from ..._problem import Problem
from ..._samples import Samples
from ..loewner import aaa_iterates
from .pilot import Pilot, Pilots
from .type_search import Type, TypeSearch

# Of a user's samples, the most that pilot fits see.
PILOT_SAMPLES = 40_000
# The times that pilot fits start again because the peaks of their error were a surprise.
ROUNDS = 4
# The lines along each axis on which f's waves are counted, and the samples of each in a box.
LINES, LINE_SAMPLES = 3, 200
# How many times the coefficients a fit may take for a q that brings less rounding.
PRECISE_COST = 2.5


@dataclass(frozen=True, eq=False)
class Proposer:
    """Makes pilot fits for a problem: on its samples, or with a `function` on the whole box."""

    problem: Problem
    function: BoxFunction | None
    history: History

    @cached_property
    def top(self) -> Type:
        """The user's limits. The distinct values of a variable among the samples set another."""
        problem = self.problem
        caps = problem.caps or (max(problem.degree),) * problem.samples.variables
        distinct = (len(np.unique(column)) - 1 for column in problem.samples.points.T)
        return Type.of(*problem.degree, *map(min, caps, distinct))

    @property
    def most(self) -> int:
        """The most coefficients that a type may have."""
        return min(MAX_COEFFICIENTS, 2 * len(self.problem.samples))

    def at_top(self) -> Pilot:
        """Return a pilot fit of the problem's own type. Lower types supply its first q."""
        pilot = self._pilots().constant
        for share in (1 / 2, 3 / 4, *[1] * ROUNDS):
            pilot = self._pilots().fit(self.top.scaled(share, self.top).terms, pilot)
            if share == 1 and self._is_confirmed(pilot, 0.0):
                break
        return pilot

    def at(self, kind: Type, bound: float | None) -> Pilot:
        """Return a pilot fit of this type, within this bound on q."""
        return replace(self._pilots(), bound=(bound or np.inf) / 2).fit(kind.terms, None)

    def for_error(self, target: float, precise: float) -> tuple[Type, Pilot]:
        """Return a small type whose pilot fit meets the target, or is the closest, and that fit.

        A q that spans less than the factor `precise` is preferred.
        """
        kind, pilot = self._first_type(target), self._pilots().constant
        for _ in range(ROUNDS):
            search = self._search(self._pilots(), self.top, self.most)
            kind = search.reaching(target, kind, pilot)
            if self._is_confirmed(pilot := search.fit(kind), target) or search.is_spent():
                break
        if pilot.error > target:
            return kind, pilot
        kind = search.smallest(target, kind)
        # A search that changes one degree at a time may have passed a polynomial by.
        rivals = [(search.pilots, self.top.with_limit(1, 0), 1.0)]
        if search.fit(kind).spread > precise:
            rivals.insert(0, (replace(search.pilots, bound=precise), self.top, PRECISE_COST))
        for pilots, top, cost in rivals if kind.degree[1] else ():
            rival = self._search(pilots, top, min(cost * kind.size, self.most))
            other = rival.reaching(target, kind.scaled(1, top), None)
            if rival.fit(other).error <= target:
                kind, search = rival.smallest(target, other), rival
        return kind, search.fit(kind)

    def _search(self, pilots: Pilots, top: Type, most: float) -> TypeSearch:
        return TypeSearch(pilots, top, most, lambda: self.history.work > BUDGET / 2)

    def _samples(self) -> Samples:
        """Return the samples for pilot fits, in an order that starts evenly spread."""
        if self.function:
            return self.function.samples
        samples = self.problem.samples
        rows = np.random.default_rng(0).permutation(np.flatnonzero(samples.all_weights))
        return samples[rows[:PILOT_SAMPLES]]

    def _pilots(self) -> Pilots:
        problem = self.problem
        bound = MAX_AUTO_BOUND / 2 if problem.liftable else problem.bound or 1 / EPS
        return Pilots(self._samples(), problem.domain.ranges or (), bound, self.history)

    def _is_confirmed(self, pilot: Pilot, target: float) -> bool:
        """Sample the peaks of the fit's error, and say whether they are about as expected."""
        if not self.function:
            return True
        error = measured_in_box(pilot.form, self.function, 1.5 * pilot.error)[0].error
        return error <= max(2 * pilot.error, target, NOISE * self.problem.samples.scale)

    def _first_type(self, target: float) -> Type:
        """Return a type that can follow f's waves. Below it, no error shows which degree lacks.

        AAA counts them on some lines along each axis, which a grid has among its samples.
        """
        degrees, through = [2] * len(self.top.caps), self._samples().points[-LINES:]
        for axis, cap in enumerate(self.top.caps):
            for line in (self._line(point, axis) for point in through):
                enough = max(target, line.scale / 100)
                iterates = enumerate(aaa_iterates(line, min(cap, len(line) // 3)))
                needed = next((k for k, iterate in iterates if iterate.error <= enough), 0)
                degrees[axis] = max(degrees[axis], needed)
        kind = Type.of(max(degrees), max(degrees), *degrees).scaled(1, self.top)
        while not kind.is_within(self.most / 2) and max(kind.limits):
            kind = Type.of(*(3 * limit // 4 for limit in kind.limits))
        return kind

    def _line(self, point: Array, axis: int) -> Samples:
        """Return the samples on the line along an axis through a point."""
        if self.function:
            points = np.tile(point, (LINE_SAMPLES, 1))
            angles = np.linspace(0, np.ones(len(point)), LINE_SAMPLES)
            points[:, axis] = self.function.box.point(angles)[:, axis]
            self.function.rows(points)
        samples = self.function.samples if self.function else self.problem.samples
        line = samples[np.delete(samples.points == point, axis, axis=1).all(axis=1)]
        x, first = np.unique(line.points[:, axis], return_index=True)
        return Samples(x, line.values[first])
