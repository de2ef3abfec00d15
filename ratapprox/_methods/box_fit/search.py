"""Best fits in several variables that choose their own type, bound on q or samples."""

import math
from dataclasses import dataclass, replace
from typing import Any, cast

from ..._base.errors import InputError
from ..._base.progress import BUDGET, History
from ..._base.types import EPS, NOISE, ROUNDING, TINY
from ..._certify.claims import BOX_GAP
from ..._domains.box_function import BoxFunction
from ..._input.limits import DEFAULT_BOUND, MAX_AUTO_BOUND
from ..._problem import Problem, Scope
from ..._status import Status
from ..bracket import Bracket
from ..differential_correction import correct
from ..uniform import UniformFit
from .on_box import best_on_box
from .pilot import Pilot
from .proposal import Proposer
from .type_search import BEGUN, Type

# On eleven test functions, a pilot fit's error was 1.6 to 7 times the best of its type.
PILOT_EXCESS = 1.6
# To be proved best, an error must be this many times the rounding that the spread of q brings.
PRECISION = 100
# A fit whose error is this many times below the tolerance may have too high a type.
SPARE = 4


@dataclass(frozen=True, eq=False)
class BoxFit:
    """A problem in several variables: on its samples, or with a `function` on the whole box."""

    problem: Problem
    function: BoxFunction | None
    history: History

    def fit(self, atol: float | None) -> Bracket:
        """Return the fit for a tolerance, or without one for the problem's own type."""
        jump = self.function.jump if self.function else 0.0
        # No fit has an error below half of a jump, so the search need not go on to its limits.
        bracket = self._best() if atol is None else self._smallest(max(atol, 0.55 * jump))
        limits = jump > bracket.fit.error > (atol or 0)
        return replace(bracket, stop=Status.JUMP) if limits else bracket

    def _best(self) -> Bracket:
        """Return the best fit of the problem's own type."""
        pilot = Proposer(self.problem, self.function, self.history).at_top()
        return self._solved(self.problem, self._bound(pilot), pilot.form, None)

    def _smallest(self, atol: float) -> Bracket:
        """Return the best fit of a small type that reaches `atol`, or else the closest fit found.

        Pilot fits propose the type. While its best fit falls short, the type is raised.
        """
        scale, found = self.problem.samples.scale, list[Bracket]()
        proposer = Proposer(self.problem, self.function, self.history)
        target = max(PILOT_EXCESS * atol, ROUNDING * scale)
        precise = self._precise(target) / 2 if self.problem.liftable else math.inf
        kind, pilot = proposer.for_error(target, precise)
        start: Any = pilot.form
        bound = self._bound(pilot)
        while kind.is_within(proposer.most) or not found:
            try:
                found.append(last := self._solved(self._of(kind), bound, start, atol))
            except InputError:  # the constraints need a higher type
                higher = Type.of(*(limit + 1 for limit in kind.limits)).scaled(1, proposer.top)
                if (
                    found
                    or not self.problem.constraints
                    or higher == kind
                    or not higher.is_within(proposer.most)
                    or self.history.is_spent
                ):
                    raise
                kind = higher
                continue
            if last.stop is Status.UNRESOLVED:
                return last
            if (error := last.fit.error) <= atol:
                return self._lowered(last, kind, proposer, atol)
            stalled = any(1.5 * error > before.fit.error for before in found[:-2])
            stalled &= error < BEGUN * scale
            needed = self._needed(error, atol)
            higher = kind.scaled(1 + max(min(needed, 0.5), 1 / max(*kind.limits, 1)), proposer.top)
            if stalled or higher == kind or self.history.is_spent or error <= NOISE / 100 * scale:
                break
            kind, start, bound = higher, last.fit.form, cast(Scope, last.scope).bound
        closest = min(found, key=lambda bracket: bracket.fit.error)
        exact = closest.fit.error <= max(NOISE * scale, closest.fit.rounding)
        return replace(closest, stop=Status.BELOW_ROUNDING if exact else Status.DEGREE_LIMIT)

    def _lowered(self, found: Bracket, kind: Type, proposer: Proposer, atol: float) -> Bracket:
        """Try lower types while the fit is far within the tolerance, and that is quick."""
        error, bound = found.fit.error, cast(Scope, found.scope).bound
        exact = error <= NOISE * self.problem.samples.scale
        if (
            exact
            or self.problem.constraints
            or SPARE * error > atol
            or self.history.work > BUDGET / 4
        ):
            return found
        if (lower := kind.scaled(1 + self._needed(error, atol), kind)) == kind:
            return found
        pilot = proposer.at(lower, bound)
        if pilot.error * error > atol * proposer.at(kind, bound).error:
            return found
        other = self._solved(self._of(lower), bound, pilot.form, atol)
        is_met = other.fit.error <= atol and other.stop is not Status.UNRESOLVED
        return self._lowered(other, lower, proposer, atol) if is_met else found

    def _needed(self, error: float, atol: float) -> float:
        """Return the share by which the degrees must change, if the error falls geometrically."""
        digits = math.log(max(self.problem.samples.scale / error, 2))
        return math.log(error / max(atol, TINY)) / digits

    def _of(self, kind: Type) -> Problem:
        caps = kind.caps if min(kind.caps) < max(kind.degree) else ()
        return replace(self.problem, degree=kind.degree, caps=caps)

    def _solved(
        self, problem: Problem, bound: float | None, start: Any, atol: float | None
    ) -> Bracket:
        """Return the best fit. A bound that "auto" chose is lifted if the fit presses on it."""
        stated = replace(problem, bound=bound, liftable=False)
        if self.function:
            bracket = best_on_box(self.function, self.history, stated, start, atol)
        else:
            bracket = UniformFit(stated, correct, self.history, start=start).best(problem.degree)
        fit = bracket.fit
        q, higher = fit.form.denominator(fit.samples.points), self._precise(fit.error)
        presses = problem.liftable and bound and 2 * q.max() / q.min() > bound < higher
        if not presses or fit.error <= (atol or 0) or self.history.is_spent:
            return bracket
        lifted = self._solved(problem, higher, fit.form, atol)
        return lifted if lifted.fit.error < (1 - BOX_GAP) * fit.error else bracket

    def _bound(self, pilot: Pilot) -> float | None:
        """Return the user's bound on q, or a power of ten that leaves the pilot's q some room."""
        if not self.problem.liftable:
            return self.problem.bound
        least = 10.0 ** math.ceil(math.log10(pilot.spread))
        return max(least, min(max(100 * least, DEFAULT_BOUND), self._precise(pilot.error)))

    def _precise(self, error: float) -> float:
        """Return the largest bound on q, a power of ten, whose rounding is far below this error."""
        room = error / (PRECISION * EPS * self.problem.samples.scale + TINY)
        return float(10 ** math.floor(math.log10(min(max(room, 1e3), MAX_AUTO_BOUND))))
