"""Solving the feasibility LP at an error level, until its solution is admissible."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .._base.progress import History
from .._certify.candidate import Candidate
from .._certify.claims import Certificate, Unchecked
from .._certify.duality import DualWeights
from .._certify.positivity import violated_points
from .._input.constraints import unmet
from .._lp.program import Outcome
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

    def first_fit(self, start: Any = None) -> Candidate:
        """Return a fit that meets the constraints. Without any, it may be a given `start`."""
        samples, self._latest = self.problem.samples, self.rows.space.constant()
        fit = Candidate.of(self._latest, self.problem)
        if not self.problem.constraints:
            if start is None:
                return fit
            self._latest = start.within(self.problem.bound or 1e15, self.rows.points)
            return self._inspect(self._latest, samples.error(start) / 2 or 1.0)[0] or fit
        # Bounds may hold r far from f.
        forced = samples.error(lambda _: samples.values.clip(*self.rows.limits[:, : len(samples)]))
        if found := self.at(max(fit.error, forced, samples.scale / 1000) or 1.0, None).fit:
            return found
        raise unmet(" or denominator_bound")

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
            form, outcome, proof = solved(self.rows, self._latest, level, growth, self.history)
            proof = proof if start else None
            held = growth < min(GROWTH**2, bound or np.inf)
            if held and (outcome is Outcome.INFEASIBLE or (proof and not proof.bound)):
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


def solved(
    rows: ActiveRows, latest: Any, level: float, growth: float, history: History
) -> tuple[Any, Outcome, Certificate | None]:
    """Solve one LP. Return its fit, how it ended, and any proof that the level is out of reach."""
    lp, problem = Statement(rows, latest, level, growth), rows.problem
    solution = solve(lp.program, problem.solver)
    history.spend(len(lp.program.h) * lp.program.size + 10_000)
    proof: Certificate | None
    if solution.y is None or not solution.is_positive:
        proof = None
    elif problem.constraints.convex:
        proof = Unchecked(level)  # the multipliers of a cone are not ours to check
    else:
        weights = lp.dual_weights(solution.y)
        proof = DualWeights(problem, level, lp.points, lp.index, lp.log_q0, *weights)
    return lp.form(solution), solution.outcome, proof
