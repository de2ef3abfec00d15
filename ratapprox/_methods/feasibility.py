"""Solving the feasibility LP at an error level, until its solution is admissible."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .._base.errors import InputError
from .._base.progress import History
from .._certify.candidate import Candidate
from .._certify.claims import Certificate, Unchecked
from .._certify.duality import DualWeights
from .._certify.positivity import violated_points
from .._lp.program import Outcome, Solution
from .._lp.rows import ActiveRows
from .._lp.solve import solve
from .._lp.statement import Statement
from .._problem import Problem

# Without a bound of up to its square, one step may raise q by this factor. Up to that square is
# tried where it decides a level.
GROWTH = 1e4
# LPs for one level, each with the rows that the last one violated.
MAX_ROUNDS = 20


class Feasibility(NamedTuple):
    """What one level taught. Where the solver failed, it is nothing."""

    fit: Candidate | None = None
    certificate: Certificate | None = None  # that the level is out of reach
    estimate: float | None = None  # an error that was reached on the active rows


@dataclass
class FeasibilityLP:
    """Solves the LP of one problem at any level, and learns which rows matter as it goes."""

    problem: Problem
    history: History
    _latest: Any = None

    @cached_property
    def rows(self) -> ActiveRows:
        return ActiveRows(self.problem)

    def first_fit(self) -> Candidate:
        """Return a fit that meets the constraints."""
        samples, self._latest = self.problem.samples, self.rows.space.constant()
        fit = Candidate.of(self._latest, self.problem)
        if not self.problem.constraints:
            return fit
        # Bounds may hold r far from f.
        forced = samples.error(lambda _: samples.values.clip(*self.rows.limits[:, : len(samples)]))
        if found := self.at(max(fit.error, forced, samples.scale / 1000) or 1.0, None).fit:
            return found
        raise InputError(
            "The constraints cannot be met by any fit of this degree that the solver could find. "
            "Loosen them, or raise deg or denominator_bound."
        )

    def at(self, level: float, start: Candidate | None, beat: float = np.inf) -> Feasibility:
        """Look for a fit with an error below `level`, or prove that there is none.

        With a bound on q, one LP is enough: whatever it finds is a sound q0 for the next level.
        Without one, q0 must be admissible, so the level is kept until a fit is. Only a fit with
        an error below `beat` counts. Without a `start`, any that meets the constraints will do.
        """
        bound, found = self.problem.bound, None
        growth = GROWTH**2 if bound and bound <= GROWTH**2 else GROWTH
        if start and not (bound and self._latest):
            self._latest = start.form
        for _ in range(MAX_ROUNDS):
            statement = Statement(self.rows, self._latest, level, growth)
            solution = solve(statement.program, self.problem.solver)
            self.history.spend(len(statement.program.h) * statement.program.size + 10_000)
            form = statement.form(solution)
            proof = self._certificate(statement, solution, level) if start else None
            held = growth < min(GROWTH**2, bound or np.inf)
            if held and (solution.outcome is Outcome.INFEASIBLE or (proof and not proof.bound)):
                growth *= 100
                continue
            if form is None or (proof and not bound):
                return Feasibility(found, proof)
            fit, estimate, grew = self._inspect(form, level)
            if fit and fit.error < beat:
                found, beat = fit, fit.error
            if start and bound:
                self._latest = form
                return Feasibility(found, proof, estimate if grew or found or proof else None)
            if not grew or (found and (beat <= level or not start)):
                break
        return Feasibility(found)

    def reach(self, level: float, start: Candidate) -> Candidate | None:
        """Return a fit whose error is at most this level, if the LPs find one."""
        steps = (self.at(level, start, beat=level) for _ in range(MAX_ROUNDS))
        return next((s.fit for s in steps if s.fit or s.certificate or s.estimate is None), None)

    def _certificate(self, lp: Statement, solution: Solution, level: float) -> Certificate | None:
        if solution.y is None or not solution.is_positive:
            return None
        if self.problem.constraints.convex:
            return Unchecked(level)  # the multipliers of a cone are not ours to check
        weights = lp.dual_weights(solution.y)
        return DualWeights(self.problem, level, lp.points, lp.index, lp.log_q0, *weights)

    def _inspect(
        self, form: Any, level: float, again: bool = True
    ) -> tuple[Candidate | None, float, bool]:
        """Return the fit if it is admissible, its error on the active rows, and if any joined."""
        problem, fit = self.problem, Candidate.of(form, self.problem)
        sound, estimate, grew = self.rows.update(form, fit.residual, self._latest, level)
        if again and problem.bound and not (sound or grew or problem.constraints):
            # No row is missing, so q has passed its bound by the solver's inaccuracy.
            return self._inspect(form.within(problem.bound, self.rows.points), level, again=False)
        points = violated_points(form, problem, self.rows.points, self.rows.unit) if sound else None
        if points is not None:
            grew |= self.rows.add(points)
        return fit if sound and points is None else None, estimate, grew
