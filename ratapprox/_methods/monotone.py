"""A monotone uniform fit, where the best fit of its type is not monotone.

r' >= 0 is not convex in p and q, so no linear program proves a global optimum. It is linear in p,
though. So the best p for each q is exact, and q moves by linearised steps within a trust region.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._base.progress import History
from .._base.types import ROUNDING, Array
from .._certify.candidate import Candidate
from .._certify.duality import Reversals
from .._forms.kernels import power_of_two
from .._input.constraints import unmet
from .._input.unknowns import Unknowns
from .._lp.program import DenseBasis, Program
from .._lp.solve import solve
from .._problem import Problem
from .._samples import Samples
from .._status import Status
from .active_set import worst_of_stretches
from .bracket import Bracket
from .squares.cuts import Cuts
from .squares.limits import Shape
from .squares.pole_family import PoleFamily
from .squares.search import Ladder
from .squares.subsampling import subsample
from .squares.variable_projection import Projection

# The steps in q, the gain that ends them, and for each q the rounds of adding violated rows.
MAX_STEPS, LEAST_GAIN, MAX_ROUNDS = 60, 1e-5, 30
# The samples of an LP, before the violated ones join.
ROWS = 100


def made_monotone(free: Bracket, problem: Problem, history: History) -> Bracket:
    """Return a locally best monotone fit. The bound of the `free` best fit holds for it too."""
    samples, direction = problem.samples, problem.constraints.direction
    unit, weights = power_of_two(problem.constraints.size(samples)), samples.all_weights
    data = Samples(samples.points, samples.values / unit, weights / weights.max())[weights > 0]
    shape = Shape(problem.constraints, problem.domain, data, unit)
    bracket = replace(free, scope=problem.scope).with_certificate(Reversals(samples, direction))
    fits = [free.fit] * (free.fit.pole_free and shape.is_monotone(free.fit.form))
    if fits and free.stop is not Status.PASSED_OVER:
        return bracket
    base, degree = (
        PoleFamily.of(data, problem.domain),
        Unknowns(data, False).determined(problem.degree),
    )
    ladder = Ladder(
        base.of_type((0, 0), subsample(data, 500)),
        problem.domain,
        "forbid",
        history.unrecorded(),
        shape,
    )
    starts = [ladder.rung(degree).projection.on(data)]
    if free.fit.pole_free and degree == problem.degree:
        family = base.of_type((problem.degree[0], free.fit.form.degree[1]), data)
        starts.append(Projection(family, family.to_unit(free.fit.form.poles()), shape))
    search = Search(data, replace(shape, exact=True), history, unit * weights.max())
    for found in filter(None, map(search.descend, starts)):
        fits.append(Candidate.of(found.family.form(found).scaled(unit), problem))
    if not fits:
        raise unmet()
    best = min(fits, key=lambda fit: (not fit.is_confirmed, fit.error))
    return replace(bracket, fit=best, stop=Status.LOCALLY_BEST)


@dataclass(frozen=True, eq=False)
class Search:
    """A fit is held as the projection of its own values, so that it keeps the LP's numerator."""

    data: Samples
    shape: Shape
    history: History
    error_unit: float

    def descend(self, start: Projection) -> Projection | None:
        fit, reach = self._best_numerator(start.within(self.shape)), 0.1
        for _ in range(MAX_STEPS):
            if fit is None or not fit.family.degree[1] or self._error(fit) <= ROUNDING:
                break
            step = self._solved(fit, self._rows(fit), fit.numerator.cuts, reach)
            if step is None or step[2] > -LEAST_GAIN:
                break
            trial = self._best_numerator(fit.moved(fit.same - step[1]))
            gain = 1 - self._error(trial) / self._error(fit) if trial else 0.0
            reach = min(
                reach * (2 if gain > -step[2] / 2 else 0.25 if gain < -step[2] / 10 else 1), 0.5
            )
            if trial and gain > 0:
                self.history.record("monotone", self.error_unit * self._error(fit := trial))
        return fit

    def _misses(self, fit: Projection) -> Array:
        return np.asarray(self.data.weighted(self.data.values) - fit.fitted[:, 0])

    def _error(self, fit: Projection) -> float:
        return float(np.abs(self._misses(fit)).max())

    def _rows(self, fit: Projection) -> Array:
        misses = np.abs(self._misses(fit))
        worst = worst_of_stretches(misses, min(ROWS, len(misses)))
        return np.union1d(worst, np.argsort(-misses)[: ROWS // 2])

    def _best_numerator(self, fit: Projection) -> Projection | None:
        """Return the best fit with this q, if it has no pole and the cuts can be met."""
        if self.shape.domain.holds(fit.family.poles(fit.denominator)).any() or not fit.is_feasible:
            return None
        rows, cuts, violated = self._rows(fit), fit.numerator.cuts, self.shape.watch(fit)
        values = fit.fitted[:, 0]
        for _ in range(MAX_ROUNDS * (self._error(fit) > ROUNDING)):
            if (step := self._solved(fit, rows, cuts, 0.0)) is None:
                break
            values, new = fit.bases.p @ step[0], violated(step[0])
            misses = np.abs(self.data.weighted(self.data.values) - values)
            worst = worst_of_stretches(misses, min(ROWS, len(misses)))
            worst = np.append(worst, misses.argmax())
            worst = worst[misses[worst] > misses[rows].max() * (1 + LEAST_GAIN / 10)]
            # What the LP's tolerance leaves of a violation, the projection below removes.
            left = new.rows(new.sample(fit.p_at)) @ step[0] - new.bounds
            if not len(worst) and left.max(initial=0) <= 10 * LEAST_GAIN * misses.max():
                break
            rows, cuts = np.union1d(rows, worst), cuts + new
        own = replace(self.data, values=values / fit.weights)
        family: Any = fit.family.of_type(fit.family.degree, own)
        found = Projection(family, fit.denominator, self.shape, cuts)
        is_usable = (
            found.is_feasible and Candidate(family.form(found), own, self.shape.domain).pole_free
        )
        return found if is_usable else None

    def _solved(
        self, fit: Projection, rows: Array, cuts: Cuts, reach: float
    ) -> tuple[Array, Array, float] | None:
        """Return the LP's numerator, its step in q, and the relative change in the error.

        The step changes q by at most the share `reach` at these samples.
        """
        cuts, level, c = self.shape.fixed + cuts, self._error(fit), fit.numerator.coefficients[:, 0]
        p, change, misses = (
            fit.bases.p[rows],
            fit.bases.q[rows] / fit.weights[rows, None],
            self._misses(fit)[rows] / level,
        )
        by_p, by_q = fit.cut_slopes(cuts) if len(cuts) else (p[:0], change[:0])
        norms, q = np.linalg.norm(by_p, axis=1)[:, None] + ROUNDING, fit.fitted[rows] * change
        # p changes in units of the error, and q in units of the reach.
        of_p = np.vstack([-p, p, by_p / norms, 0 * p, 0 * p])
        of_q = np.vstack([np.vstack([-q, q, by_q / norms]) * (reach / level), change, -change])
        room = np.maximum((cuts.bounds - by_p @ c) / norms[:, 0] / level, -1e3)
        h = np.concatenate([1 - misses, 1 + misses, room, np.ones(2 * len(rows))])
        order, one = np.arange(len(h)), np.ones(len(h))
        no_equalities = np.empty((0, of_p.shape[1] + of_q.shape[1] + 1))
        program = Program(
            DenseBasis(of_p, of_q), order, one, one, 1.0 * (order < 2 * len(rows)), h, no_equalities
        )
        if (x := solve(program, "highs").x) is None:
            return None
        dp, dq = program.split(x)
        return c + level * dp, reach * dq, float(x[-1])
