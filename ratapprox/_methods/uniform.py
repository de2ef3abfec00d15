"""From a problem on samples to the best uniform fit, whichever algorithm finds the optimum."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .._base.errors import InputError
from .._base.progress import History
from .._base.types import NOISE, Degree, lower
from .._certify.candidate import Candidate
from .._certify.claims import GAP
from .._certify.confirmation import PEAK
from .._certify.duality import Repeats
from .._forms.interpolants import with_local_cubics
from .._input.limits import DEFAULT_BOUND
from .._problem import Problem
from .._status import Status
from .aaa_steps.clean_up import has_pole_inside
from .bracket import Bracket
from .descent import break_tie
from .feasibility import FeasibilityLP
from .monotone import made_monotone
from .remez.on_samples import Remez
from .signs import Flips, over_sign_patterns

# "auto" lifts its bound on q where a fit without it has an error this many times smaller. At 10,
# the sweep's lifted fits swung more between the samples, and could not be proved best.
COSTLY = 30


@dataclass(frozen=True, eq=False)
class UniformFit:
    """Solves a problem at any type, by an `algorithm` on the feasibility LP.

    With `exchange`, a problem without bound or constraint is left to Remez's exchange instead.
    In several variables, a fit may be given to `start` from.
    """

    problem: Problem
    algorithm: Callable[[FeasibilityLP, Bracket], Bracket]
    history: History
    exchange: bool = False
    start: Any = None

    def best(self, degree: Degree) -> Bracket:
        """Return the optimum, or if the samples do not confirm it, a close fit that they do.

        That is the optimum of a lower type, unless a fit that also follows local cubics between
        the samples is twice as close.
        """
        if self.problem.constraints.direction:
            return made_monotone(
                self._free.best(degree), self.problem.of_type(degree), self.history
            )
        problem, optimum = self.problem, self._optimum(degree, self.exchange)
        if not (problem.is_adaptive and problem.barred) or optimum.fit.is_admissible("forbid"):
            return optimum
        fit, best, inside = optimum.fit, None, has_pole_inside(optimum.fit)
        with suppress(InputError):  # raised where the constraints need the higher degree
            best = self._following_cubics(degree)
            while any(degree) and not (best and 2 * best.error < fit.error):
                if fit.is_admissible("forbid"):
                    break
                steps = 1 + max(max(degree) - max(fit.form.degree), 0)
                # A region may leave no room for poles, and then p keeps its degree.
                degree = (
                    (degree[0], degree[1] - 1) if inside and degree[1] else lower(degree, steps)
                )
                fit = self._optimum(degree, exchange=True).fit
        if fit.is_admissible("forbid") and not (best and 2 * best.error < fit.error):
            best = fit
        stop = Status.POLES_INSIDE if inside else Status.PASSED_OVER
        return replace(optimum, fit=best, stop=stop) if best else optimum

    @cached_property
    def _free(self) -> "UniformFit":
        """The same without `Monotone`."""
        given = self.problem.constraints
        others = replace(given, direction=0, stated=bool(given))
        return replace(self, problem=replace(self.problem, constraints=others))

    def _following_cubics(self, degree: Degree) -> Candidate | None:
        if len(self.problem.samples.groups) < 3 or self.history.is_spent:
            return None
        cubics = with_local_cubics(self.problem.samples, 1 / PEAK, self.problem.domain)
        dense = replace(self.problem, samples=cubics)
        form = replace(self, problem=dense)._optimum(degree, exchange=True).fit.form
        return fit if (fit := Candidate.of(form, self.problem)).is_admissible("forbid") else None

    def _optimum(self, degree: Degree, exchange: bool) -> Bracket:
        problem = self.problem.of_type(degree)
        if not problem.is_free:
            return over_sign_patterns(
                problem,
                lambda flips, *_: self._constrained(replace(problem, flips=flips)),
                self.history,
            )
        reduced = self._remez.problem.of_type(self.problem.reduction.degree(degree))
        if exchange or reduced.degree[0] < 0 or not len(reduced.samples):
            bracket = self._remez.best(reduced.degree)
        else:
            start = self._quietly(lower(reduced.degree)).fit
            self.history.record("warm start", start.error)

            def solve(flips: Flips, best: Bracket | None, _: bool) -> Bracket:
                signed = replace(reduced, flips=flips)
                warm = Bracket(start, Repeats(reduced.samples)).with_fit(best.fit if best else None)
                warm = warm.with_alternation(start, signed.degree, signed)
                return self._solved(FeasibilityLP(signed, self.history), warm, problem)

            bracket = over_sign_patterns(reduced, solve, self.history)
        fit = bracket.fit
        if fit.samples is not problem.samples or fit.domain != problem.domain:
            fit = Candidate.of(self.problem.reduction.restore(fit.form), problem)
        return replace(bracket, fit=fit, scope=problem.scope)

    def _constrained(self, problem: Problem) -> Bracket:
        """Run the algorithm under a bound or constraints, and lift a bound that costs too much."""
        lp = FeasibilityLP(problem, self.history)
        bracket = self._solved(lp, Bracket(lp.first_fit(self.start), scope=problem.scope), problem)
        if problem.is_adaptive:
            return bracket
        form: Any = (break_tie(lp, bracket) if problem.barred else bracket.fit).form
        q = form.denominator(lp.rows.points)
        fit = Candidate.of(form if problem.constraints.convex else form.over(q.min()), problem)
        pressing = problem.liftable and q.max() > (problem.bound or np.inf) / 2 * q.min()
        if pressing and fit.error > NOISE * fit.samples.scale and fit.is_confirmed:
            lifted = replace(problem, bound=(problem.bound or 1) * DEFAULT_BOUND)
            gains = FeasibilityLP(lifted, self.history).reach(fit.error / COSTLY, fit)
            if gains and (better := self._constrained(lifted)).fit.is_confirmed:
                return better
        return replace(bracket, fit=fit)

    def _solved(self, lp: FeasibilityLP, start: Bracket, problem: Problem) -> Bracket:
        """Run the algorithm. In one variable, the free optimum's bound backs up the LPs' own."""
        bracket = self.algorithm(lp, start)
        if problem.samples.variables > 1 or bracket.is_closed(GAP):
            return bracket
        return bracket.with_certificate(self._quietly(problem.reduced.degree).certificate)

    @cached_property
    def _remez(self) -> Remez:
        return Remez(self.problem.reduced, self.history)

    def _quietly(self, degree: Degree) -> Bracket:
        """Return the exchange's optimum, whose steps are not the algorithm's own."""
        return Remez(self.problem.reduced, self.history.unrecorded()).best(degree)
