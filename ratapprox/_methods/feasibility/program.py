"""The feasibility LP: can a fit reach this error level?

For a level t and the latest denominator q0:

    minimise delta  subject to  |weight (f q - p)| - t q <= delta t q0  at the samples,
                                1 <= q <= K                             at all checked points.

If delta < 0 then p/q has an error below t. If delta > 0 then no fit has, and the multipliers prove
it. Without K, any positive q can be scaled to q >= q0, which takes the place of q >= 1.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np

from ..._base.errors import InputError
from ..._base.progress import History
from ..._base.types import Array
from ..._certify.candidate import Candidate
from ..._certify.claims import Certificate, Unchecked
from ..._certify.duality import DualWeights
from ..._forms import Form
from ..._forms.chebyshev import ChebyshevRatio
from ..._lp.program import Outcome, Program, Solution
from ..._lp.solve import solve
from ..problem import Problem
from .rows import FLOOR, HIGH, LOW, OVER, UNDER, ActiveRows
from .spaces import Space, space_of

# One step may raise q by this factor. A hundred times more is tried where that decides a level.
GROWTH = 1e4
# How far, relatively, a solver's q and r may pass their bounds.
TOLERANCE = 1e-7
# LPs for one level, each with the rows that the last one violated.
MAX_ROUNDS = 20


class Feasibility(NamedTuple):
    """What one level taught: a better fit, a proof that it is out of reach, and an error that was
    reached on the active rows. Where the solver failed, it has none of them.
    """

    fit: Candidate | None = None
    certificate: Certificate | None = None
    estimate: float | None = None


@dataclass
class FeasibilityLP:
    """Solves the LP of one problem at any level, and learns which rows matter as it goes."""

    problem: Problem
    history: History
    _latest: Form | None = None

    @cached_property
    def space(self) -> Space:
        return space_of(self.problem)

    @cached_property
    def rows(self) -> ActiveRows:
        return ActiveRows(self.problem, sum(self.space.sizes))

    def first_fit(self, guess: Form | None = None) -> Candidate:
        """Return a fit that meets the constraints, which `guess` need not."""
        samples = self.problem.samples
        values = samples.values[samples.all_weights > 0]
        fit = self.problem.candidate(
            guess or self.space.constant(values.min() / 2 + values.max() / 2)
        )
        if not self.problem.constraints:
            return fit
        self._latest = fit.form
        # Bounds may hold r far from f.
        lower, upper = self.rows.limits[:, : len(samples)]
        forced = samples.error(lambda _: samples.values.clip(lower, upper))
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
        patient, growth, found = not (start and self.problem.bound), GROWTH, None
        if start and (patient or self._latest is None):
            self._latest = start.form
        for _ in range(MAX_ROUNDS):
            program, read = self._state(level, growth)
            solution = solve(program, self.problem.solver)
            self.history.spend(len(program.h) * program.size + GROWTH)
            form, certificate = read(solution)
            held = GROWTH <= growth < min(GROWTH**2, self.problem.bound or np.inf)
            if held and (
                certificate and not certificate.bound
                if start
                else solution.outcome is Outcome.INFEASIBLE
            ):
                growth *= 100
                continue
            if form is None or (start and certificate and patient):
                return Feasibility(found, certificate)
            fit, estimate, grew = self._inspect(form, level)
            if not (fit or grew or self.problem.constraints) and self.problem.bound:
                # No row is missing, so q has passed its bound by the solver's inaccuracy.
                fit, _, grew = self._inspect(
                    cast(ChebyshevRatio, form).within(self.problem.bound, self.rows.points), level
                )
            if fit and fit.error < beat:
                found, beat = fit, fit.error
            if not patient:
                self._latest = form
                return Feasibility(
                    found, certificate, estimate if grew or found or certificate else None
                )
            if (found and (start is None or found.error <= level)) or (
                not grew and (fit or growth < 5)
            ):
                break
            if not grew:
                growth **= 0.5  # no row stops this pole, so step shorter
        return Feasibility(found)

    def _state(
        self, level: float, growth: float
    ) -> tuple[Program, Callable[[Solution], tuple[Form | None, Certificate | None]]]:
        """State the LP on the active rows, each divided by q0 and by its natural size.

        Also return the function that reads the fit and the certificate from a solution.
        """
        problem, (used, kind, point), unit = self.problem, self.rows.rows(), self.rows.unit
        samples, constraints, x = problem.samples, problem.constraints, self.rows.points[used]
        sample = np.minimum(used, len(samples) - 1)
        weights, f = samples.all_weights[sample] * (used == sample), samples.values[sample]
        log_q = self.space.log_reference(self._latest, x)
        frame = self.space.frame(x, weights, log_q)
        gain, one, zero = weights / level, np.ones(len(used)), np.zeros(len(used))
        least = one if problem.bound is None else np.exp(-log_q)
        most = np.minimum((problem.bound or np.inf) * least, growth)
        limits = np.nan_to_num(self.rows.limits[:, used] / unit, posinf=0, neginf=0)
        sides = np.array([[-1], [1]]) / np.maximum(np.abs(limits), 1)
        a = np.array([-gain * unit, gain * unit, zero, zero, *sides])[kind, point]
        b = np.array([gain * f - 1, -gain * f - 1, -one, one, *(-sides * limits)])[kind, point]
        h = np.array([zero, zero, -least, most, zero, zero])[kind, point]
        fixed = used.searchsorted(len(samples) + np.arange(len(constraints.points)))
        p, q = frame.basis.matrices(fixed)
        equalities = np.hstack([p, -constraints.values[:, None] / unit * q, 0 * p[:, :1]])
        convex = tuple(_in_units(constraint, unit) for constraint in constraints.convex)
        rows = a / frame.q[point], b / frame.q[point], 1.0 * (kind <= OVER), h
        # Where q is held to a bound, a step needs delta only roughly.
        program = Program(
            frame.basis, point, *rows, equalities, convex, 1e-6 if problem.bound is None else 0.1
        )

        def read(solution: Solution) -> tuple[Form | None, Certificate | None]:
            if solution.x is None:
                return None, None
            p, q = program.split(solution.x)
            form, y = frame.form(unit * p, q), solution.y
            if y is None or solution.x[-1] <= 0 or -np.inf < solution.dual_bound <= 0:
                return form, None
            if convex:
                return form, Unchecked(level)  # the multipliers of a cone are not ours to check
            u, v = (np.bincount(point, y * c, len(used)) for c in (a / unit, b))
            if len(fixed):
                pull = -np.linalg.lstsq(equalities.T, program.adjoint(y))[0] * frame.q[fixed] / unit
                u[fixed], v[fixed] = u[fixed] + pull, v[fixed] - pull * constraints.values
            return form, DualWeights(
                samples, constraints, problem.degree, problem.bound, level, x, used, log_q, u, v
            )

        return program, read

    def _inspect(self, form: Form, level: float) -> tuple[Candidate | None, float, bool]:
        """Activate the rows that a function violates.

        Return it if it is admissible, its error on the active rows, and whether any row joined.
        """
        rows, fit, count = self.rows, self.problem.candidate(form), len(self.problem.samples)
        excess = np.full(rows.active.shape, -np.inf)
        excess[UNDER, :count], excess[OVER, :count] = fit.residual, -fit.residual
        estimate = float(excess[: OVER + 1][rows.active[: OVER + 1]].max())
        excess[: OVER + 1] = excess[: OVER + 1] / (min(estimate, level) or level) - 1
        if np.isfinite(rows.limits).any():
            excess[FLOOR:] = [[-1], [1]] * (form(rows.points) - rows.limits) / rows.unit
        excess[LOW], excess[HIGH], sound = self._excess_of_q(form)
        sound = sound and not (excess[FLOOR:] > TOLERANCE)[~rows.active[FLOOR:]].any()
        if sound or self.problem.bound:
            rows.prune(excess, estimate)
        grew = rows.activate(excess)
        violated = self.space.violated_points(form, rows) if sound and self.problem.barred else None
        if violated is not None:
            grew |= rows.add(violated[: sum(self.space.sizes)], self.problem.constraints)
        return fit if sound and violated is None else None, estimate, grew

    def _excess_of_q(self, form: Form) -> tuple[Array, Array | float, bool]:
        """Return how far q is too low and too high at each point, and whether it is admissible."""
        points, active, bound = self.rows.points, self.rows.active[LOW], self.problem.bound
        sign, log = self.space.log_denominator(form, points)
        if bound is None:
            change = log - self.space.log_reference(self._latest, points)
            ratio = sign * sign[active][0] * np.exp(change - change[active].min())
            return 0.5 - ratio, -np.inf, bool(ratio.min() > 0)
        q = sign * np.exp(log)
        # The bound is on max q / min q, so q may pass one end as far as it keeps from the other.
        low, high = q[active].min(), q[self.rows.active[HIGH]].max()
        spare = np.sqrt(max(bound * low / high, 1))
        sound = 0 < q.max() <= q.min() * bound * (1 + TOLERANCE)
        return 1 - q * spare / low, q / spare / high - 1, bool(sound)


def _in_units(constraint: Any, unit: float) -> Any:
    return lambda p, q: constraint(unit * p, q)
