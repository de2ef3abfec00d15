"""Best fits in several variables that choose their own type, bound on q or samples."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import numpy as np

from ..._base.progress import BUDGET, History
from ..._base.types import EPS, NOISE, ROUNDING, TINY, Array
from ..._certify.box_peaks import measured_in_box
from ..._certify.claims import BOX_GAP
from ..._domains.box_function import BoxFunction
from ..._input.limits import DEFAULT_BOUND, MAX_COEFFICIENTS
from ..._problem import Problem, Scope
from ..._samples import Samples
from ..._status import Status
from ..bracket import Bracket
from ..differential_correction import correct
from ..loewner import aaa_iterates
from ..uniform import UniformFit
from .on_box import best_on_box
from .pilot import Pilot, Pilots
from .type_search import Type, TypeSearch

# The error of a pilot fit is usually at least this many times that of the best fit of its type.
PILOT_EXCESS = 1.6
# Of a user's samples, the most that pilot fits see.
PILOT_SAMPLES = 40_000
# The largest bound on q that "auto" takes.
MAX_BOUND = 1e8
# To be proved best, an error must be this many times the rounding that the spread of q brings.
PRECISION = 100
# The times that pilot fits start again because the peaks of their error were a surprise.
SEARCHES = 4
# The lines along each axis on which f's waves are counted, and the samples of each in a box.
LINES, LINE_SAMPLES = 3, 200


@dataclass(frozen=True, eq=False)
class BoxFit:
    """A problem in several variables: on its samples, or with a `function` on the whole box."""

    problem: Problem
    function: BoxFunction | None
    history: History

    def best(self) -> Bracket:
        """Return the best fit of the problem's own type."""
        kind, pilot = Type.of(*self.problem.degree, *self._top.caps), None
        for share in (1 / 2, 3 / 4):
            pilot = self._pilots().fit(kind.scaled(share, kind).terms, pilot)
        for _ in range(SEARCHES):
            pilot = self._pilots().fit(kind.terms, pilot)
            if self._is_confirmed(pilot):
                break
        return self._solved(self.problem, self._bound(pilot), pilot.form, None)

    def smallest(self, atol: float) -> Bracket:
        """Return the best fit of a small type that reaches `atol`, or else the closest fit found.

        Pilot fits propose the type. If its best fit falls short, the type is raised.
        """
        scale = self.problem.samples.scale
        kind, pilot = self._proposed(max(PILOT_EXCESS * atol, ROUNDING * scale))
        form, bound, found = pilot.form, self._bound(pilot), list[Bracket]()
        while True:
            caps = kind.caps if min(kind.caps) < max(kind.degree) else ()
            found.append(
                self._solved(
                    replace(self.problem, degree=kind.degree, caps=caps), bound, form, atol
                )
            )
            *before, error = (bracket.fit.error for bracket in found)
            if error <= atol or found[-1].stop is Status.UNRESOLVED:
                return found[-1]
            stalled = (
                error > min(before[:-1], default=math.inf) / 1.5 or error <= NOISE / 100 * scale
            )
            # At best the error falls geometrically with the degree.
            needed = math.log(error / max(atol, TINY)) / math.log(max(scale / error, 2))
            higher = kind.scaled(1 + max(min(needed, 0.5), 1 / max(*kind.limits, 1)), self._top)
            if (
                stalled
                or higher == kind
                or not higher.is_within(self._most)
                or self.history.is_spent
            ):
                break
            kind, form, bound = higher, found[-1].fit.form, cast(Scope, found[-1].scope).bound
        closest = min(found, key=lambda bracket: bracket.fit.error)
        exact = closest.fit.error <= max(NOISE * scale, closest.fit.rounding)
        return replace(closest, stop=Status.BELOW_ROUNDING if exact else Status.DEGREE_LIMIT)

    def _proposed(self, target: float) -> tuple[Type, Pilot]:
        """Return a small type whose pilot fit meets the target, or is the closest, and that fit."""
        kind, pilot = self._first_type(target), None
        for _ in range(SEARCHES):
            search = self._search(self._pilots(), self._top, self._most)
            kind = search.reaching(target, kind, pilot)
            if self._is_confirmed(pilot := search.fit(kind), target) or search.is_spent():
                break
        if pilot.error > target:
            return kind, pilot
        kind = search.smallest(target, kind)
        # Two rivals get a chance. A q that spans less leaves room above rounding for a proof. And a
        # search that changes one degree at a time may have passed a polynomial by.
        precise = self._precise(target) / 2
        rivals = [(replace(search.pilots, bound=precise), self._top, 2.5)]
        rivals *= self.problem.liftable and search.fit(kind).spread > precise
        for pilots, top, share in [*rivals, (search.pilots, self._top.with_limit(1, 0), 1)]:
            rival = self._search(pilots, top, min(share * kind.size, self._most))
            other = rival.reaching(target, kind.scaled(1, top), None) if kind.degree[1] else None
            if other and rival.fit(other).error <= target:
                kind, search = rival.smallest(target, other), rival
        return kind, search.fit(kind)

    def _search(self, pilots: Pilots, top: Type, most: float) -> TypeSearch:
        return TypeSearch(pilots, top, most, lambda: self.history.work > BUDGET / 2)

    def _precise(self, error: float) -> float:
        """Return the largest bound on q, a power of ten, whose rounding is far below this error."""
        room = error / (PRECISION * EPS * self.problem.samples.scale + TINY)
        return float(10 ** math.floor(math.log10(min(max(room, 1e3), MAX_BOUND))))

    def _bound(self, pilot: Pilot) -> float | None:
        """Return the user's bound on q, or a power of ten that leaves the pilot's q room to move."""
        if not self.problem.liftable:
            return self.problem.bound
        least = 10.0 ** math.ceil(math.log10(pilot.spread))
        return max(least, min(max(100 * least, DEFAULT_BOUND), self._precise(pilot.error)))

    def _solved(
        self, problem: Problem, bound: float | None, start: Any, atol: float | None
    ) -> Bracket:
        """Return the best fit. A bound that "auto" chose is lifted if the fit presses against it."""
        stated = replace(problem, bound=bound, liftable=False)
        if self.function:
            bracket = best_on_box(self.function, self.history, stated, start, atol)
        else:
            bracket = UniformFit(stated, correct, self.history, start=start).best(problem.degree)
        fit = bracket.fit
        q, higher = fit.form.denominator(fit.samples.points), self._precise(fit.error)
        pressed = problem.liftable and bound and 2 * q.max() / q.min() > bound < higher
        if not pressed or fit.error <= (atol or 0) or self.history.is_spent:
            return bracket
        lifted = self._solved(problem, higher, fit.form, atol)
        return lifted if lifted.fit.error < (1 - BOX_GAP) * fit.error else bracket

    @property
    def _most(self) -> int:
        """The most coefficients that a type may have."""
        return (
            MAX_COEFFICIENTS if self.function else min(MAX_COEFFICIENTS, len(self.problem.samples))
        )

    @cached_property
    def _top(self) -> Type:
        """The user's limits. The distinct values of a variable among samples set another."""
        problem = self.problem
        caps = problem.caps or (max(problem.degree),) * problem.samples.variables
        distinct = (len(np.unique(column)) - 1 for column in problem.samples.points.T)
        return Type.of(*problem.degree, *map(min, caps, distinct))

    def _samples(self) -> Samples:
        """Return the samples for pilot fits, in an order that starts evenly spread."""
        if self.function:
            return self.function.samples
        samples = self.problem.samples
        rows = np.random.default_rng(0).permutation(np.flatnonzero(samples.all_weights))
        return samples[rows[:PILOT_SAMPLES]]

    def _pilots(self) -> Pilots:
        problem = self.problem
        bound = MAX_BOUND / 2 if problem.liftable else problem.bound or 1 / EPS
        return Pilots(self._samples(), problem.domain.ranges or (), bound, self.history)

    def _is_confirmed(self, pilot: Pilot, target: float = 0.0) -> bool:
        """Sample the peaks of the fit's error, and say whether they bring no news."""
        if not self.function:
            return True
        error = measured_in_box(pilot.form, self.function, 1.5 * pilot.error)[0].error
        return error <= max(2 * pilot.error, target, NOISE * self.problem.samples.scale)

    def _first_type(self, atol: float) -> Type:
        """Return a type that can follow f's waves: below it, errors do not show which degree lacks.

        AAA counts them on some lines along each axis, which a grid has among its samples.
        """
        through, degrees = self._samples().points[-LINES:], []
        for axis in range(self.problem.samples.variables):
            degrees.append(2)
            for point in through:
                line = self._line(point, axis)
                enough = max(atol, line.scale / 100)
                iterates = aaa_iterates(line, min(self._top.caps[axis], len(line) // 3))
                needed = (k for k, iterate in enumerate(iterates) if iterate.error <= enough)
                degrees[-1] = max(degrees[-1], next(needed, 0))
        limits = map(min, (max(degrees),) * 2 + tuple(degrees), self._top.limits)
        kind = Type.of(*limits)
        while kind.size > self._most / 2 and max(kind.limits):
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
