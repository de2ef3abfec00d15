"""The question that differential correction and bisection ask: can a fit reach this error?

For a level t and the latest denominator q0, one LP answers it:

    minimise delta  subject to  |weight (f q - p)| - t q <= delta t q0  at the samples,
                                1 <= q <= K                             at all checked points.

If delta < 0 then p/q has an error below t. If delta > 0 then no fit has. Without K, any positive
q can be scaled to q >= q0, which takes the place of q >= 1.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..._errors import InputError
from ..._forms import Form
from ..._forms.chebyshev import ChebyshevRatio
from ..._lp.program import Outcome, Program, Solution
from ..._lp.solve import solve
from ..._samples import Samples
from ..._types import EPS, TINY, Array
from .bracket import GAP, Answer, Fit
from .constraints import Constraints
from .spaces import Space
from .working_set import FLOOR, HIGH, LOW, OVER, UNDER, WorkingSet

logger = logging.getLogger(__name__)

# One step may raise q by the first factor. The others are tried only where that decides a level.
GROWTHS = (1e4, 1e6, 1e8)
# A step that must be shorter than this to avoid a pole is not worth taking.
LEAST_GROWTH = 5
# The least q0 between samples, relative to that at the samples beside.
DEEPEST = 1e-2
# How far, relatively, a solver's q and r may pass their bounds.
TOLERANCE = 1e-7
# A step needs delta only roughly. To see what holds q back, it needs the default precision.
PRECISION = 0.1
# LPs for one level, each with the rows that the last one violated.
MAX_ROUNDS = 40
# Rows are dropped when the error has fallen by this factor. More often, they would come back.
PRUNE = 0.8
# Relative to f, the rounding in a series that is part of the LP's tolerance.
BLUR = 1e-9


class Stated(NamedTuple):
    """An LP, which of its rows only limit q's growth, and the fit that a solution stands for."""

    program: Program
    growth_rows: Array
    form: Callable[[Array], Form | None]


class Inspection(NamedTuple):
    """A candidate if it is admissible, its error on the active rows, and whether rows joined."""

    fit: Fit | None
    estimate: float
    grew: bool


@dataclass
class Levels:
    """Answers the question for one problem, and learns which rows matter as it goes."""

    samples: Samples
    space: Space
    guards: Array
    bound: float | None
    constraints: Constraints
    solver: str
    prove: bool = True
    _latest: Form | None = None
    _pruned_at: float = np.inf

    @cached_property
    def rows(self) -> WorkingSet:
        points = np.concatenate([self.samples.points, self.constraints.points, self.guards])
        limits, size = np.array(self.constraints.limits(points)), sum(self.space.sizes)
        return WorkingSet(points, limits, np.flatnonzero(self._weights), self._fixed, size)

    @cached_property
    def _weights(self) -> Array:
        return self.samples.all_weights

    @cached_property
    def _fixed(self) -> Array:
        return len(self.samples) + np.arange(len(self.constraints.points))

    @cached_property
    def _size(self) -> float:
        """The unit in which the LP counts r, which keeps the columns of p and q alike."""
        return float(np.abs(self.samples.values).max()) or 1.0

    def first_fit(self, guess: Form | None = None) -> Fit:
        """Return a fit that meets the constraints. `guess` may violate them, but has no pole."""
        values = self.samples.values[self._weights > 0]
        form = guess or self.space.constant(values.min() / 2 + values.max() / 2)
        error = self.samples.error(form)
        if not self.constraints:
            return Fit(form, error)
        answer = self.ask(max(error, self.samples.scale / 1000) or 1.0, Fit(form, np.inf))
        if answer.fit is None:
            raise InputError(
                "The constraints cannot be met by any fit of this degree"
                + ("" if answer.lower_bound else " that the solver could find")
                + ". Loosen them, or raise deg or denominator_bound."
            )
        return answer.fit

    def ask(self, level: float, best: Fit) -> Answer:
        """Look for a fit with an error below `level`, or prove that there is none.

        With a bound on q, one LP is enough: whatever it finds is a sound q0 for the next level.
        Without one, q0 must be admissible, so the level is kept until a fit is.
        """
        starting, growths, found = best.error == np.inf, list(GROWTHS), None
        patient = starting or self.bound is None
        if patient or self._latest is None:
            self._latest = best.form
        for _ in range(MAX_ROUNDS):
            stated = self._state(level, growths[0])
            solution = solve(stated.program, self.solver)
            logger.debug("level %.6e: %s, delta >= %.2e", level, solution.outcome, solution.floor)
            missed = solution.outcome is Outcome.INFEASIBLE if starting else solution.floor > 0
            proved = missed and not self._is_held_back(stated, solution, starting)
            if missed and not proved and len(growths) > 1:
                del growths[0]
                continue
            form = None if solution.x is None else stated.form(solution.x)
            proved = proved and not self._is_blurred(level)
            if form is None or (proved and patient):
                return Answer(found, level * proved)
            fit, estimate, grew = self._inspect(form, level)
            if fit is None and not (grew or self.constraints) and self.bound is not None:
                # No row is missing, so q has passed its bound by the solver's inaccuracy.
                assert isinstance(form, ChebyshevRatio)
                fit, _, grew = self._inspect(form.within(self.bound, self.rows.points), level)
            found = fit if fit is not None and fit.error < (found or best).error else found
            if not patient:
                self._latest = form
                return Answer(found, level * proved, estimate if grew or found or proved else None)
            if found is not None and (starting or found.error <= level):
                break
            if not grew:
                if fit is not None or growths[0] < LEAST_GROWTH:
                    break
                growths = [np.sqrt(growths[0])]  # no row stops this pole, so step shorter
        return Answer(found)

    def _is_blurred(self, level: float) -> bool:
        """Say whether the fits at this level may be too close to rounding for an LP to see them."""
        return self.noise > max(2 * GAP * level / self.samples.scale, BLUR)

    @cached_property
    def noise(self) -> float:
        """The rounding in an admissible fit at worst, relative to f.

        In several variables, fits do not come near a bound on q so large that it would count.
        """
        stated = self.bound is not None and not self.constraints.convex
        span = self.bound if stated and self.samples.variables == 1 else None
        return EPS * max(self.space.amplification(self.samples), span or 1.0)

    def _is_held_back(self, stated: Stated, solution: Solution, starting: bool) -> bool:
        """Say whether the limit on q's growth may be why the level was missed."""
        program, limited = stated.program, stated.growth_rows
        if not limited.any():
            return False
        if solution.x is not None and (program.times(solution.x) < 0.9 * program.h)[limited].all():
            return False
        # Solve again with delta >= -1 in the place of those rows.
        b, s = np.where(limited, 0, program.b), np.where(limited, 1, program.s)
        again = solve(replace(program, b=b, s=s, h=np.where(limited, 1, program.h)), self.solver)
        return not (again.outcome is Outcome.INFEASIBLE if starting else again.floor > 0)

    def _reference(self, points: Array) -> tuple[Array, Array]:
        """Return the sign and the log of q0."""
        sign, log = self.space.log_denominator(self._latest, points)
        return sign, log + self.space.log_padding(self._latest, points)

    def _log_latest(self, points: Array) -> Array:
        """Return log q0, scaled so that its least value at these points is zero."""
        sign, log = self._reference(points)
        if self.bound is not None:
            # q0 may be a candidate that breaks the bound.
            log = np.maximum(np.where(sign > 0, log, -np.inf), log.max() - np.log(self.bound))
        elif points.ndim == 1:
            # Where q0 all but vanishes between samples, its rows would hide the others in rounding.
            at = np.interp(points, self.samples.points, np.arange(len(self.samples)))
            beside = self.samples.points[np.concatenate([np.floor(at), np.ceil(at)]).astype(int)]
            usual = self._reference(beside)[1].reshape(2, -1).min(axis=0)
            log = np.maximum(log, usual + np.log(DEEPEST))
        shifted: Array = log - log.min()
        return shifted

    def _state(self, level: float, growth: float) -> Stated:
        """State the LP on the active rows, each divided by q0 and by its natural size."""
        used, kind, point = self.rows.rows()
        sample, size = np.minimum(used, len(self.samples) - 1), self._size
        weights, f = self._weights[sample] * (used == sample), self.samples.values[sample]
        log_q = self._log_latest(self.rows.points[used])
        frame = self.space.frame(self.rows.points[used], weights, log_q)
        gain, one, zero = weights / level, np.ones(len(used)), np.zeros(len(used))
        least = one if self.bound is None else np.exp(-log_q)
        most = (self.bound or np.inf) * least
        floor, ceiling = np.nan_to_num(self.rows.limits[:, used] / size, posinf=0, neginf=0)
        a = np.array([-gain * size, gain * size, zero, zero, -one, one]) / frame.q
        b = np.array([gain * f - 1, -gain * f - 1, -one, one, floor, -ceiling]) / frame.q
        h = np.array([zero, zero, -least, np.minimum(most, growth), zero, zero])
        p, q = frame.basis.matrices(used.searchsorted(self._fixed))
        equalities = np.hstack([p, -self.constraints.values[:, None] / size * q, 0 * p[:, :1]])
        convex = tuple(_in_units(constraint, size) for constraint in self.constraints.convex)
        rows = a[kind, point], b[kind, point], 1.0 * (kind <= OVER), h[kind, point]
        program = Program(frame.basis, point, *rows, equalities, convex)
        growth_rows = (kind == HIGH) & (most > growth)[point]
        if not growth_rows.any():
            program = replace(program, precision=PRECISION)
        split = program.basis.sizes[0]
        return Stated(program, growth_rows, lambda x: frame.form(size * x[:split], x[split:-1]))

    def _inspect(self, form: Form, level: float) -> Inspection:
        """Activate the rows that a candidate violates, and see whether it is admissible."""
        rows, count = self.rows, len(self.samples)
        residual = self.samples.residual(form)
        excess = np.full(rows.active.shape, -np.inf)
        excess[UNDER, :count], excess[OVER, :count] = residual, -residual
        estimate = float(excess[: OVER + 1][rows.active[: OVER + 1]].max())
        excess[: OVER + 1] = excess[: OVER + 1] / (min(estimate, level) or level) - 1
        if np.isfinite(rows.limits).any():
            r = form(rows.points)
            excess[FLOOR:] = np.array([rows.limits[0] - r, r - rows.limits[1]]) / self._size
        excess[LOW], excess[HIGH], least = self._excess_of_q(form)
        sound = least > 0 and not (excess[FLOOR:] > TOLERANCE)[~rows.active[FLOOR:]].any()
        if estimate < PRUNE * self._pruned_at and (sound or self.bound is not None):
            self._pruned_at = estimate
            rows.keep(excess > np.array([-0.5, -0.5, -3, -0.4, -0.1, -0.1])[:, None])
        grew = rows.activate(excess)
        dips = self.space.dips(form, least) if sound and self.prove else None
        if sound and self.prove and dips is None:
            dips = self._crossings(form)
        if dips is not None:
            dips = dips[: sum(self.space.sizes)]
            (lower, upper), (low, high) = self.constraints.limits(dips), self.space.corridor(dips)
            grew |= rows.add(dips, np.array([np.maximum(lower, low), np.minimum(upper, high)]))
        admissible = sound and dips is None
        fit = Fit(form, float(np.abs(residual).max())) if admissible else None
        return Inspection(fit, estimate, grew)

    def _crossings(self, form: Form) -> Array | None:
        """Return points where r breaks a constant bound between the checked points."""
        found = [
            self.space.crossings(form, limit, side, self._size)
            for limit, side in self.constraints.constant_limits()
        ]
        return np.concatenate(found) if any(map(len, found)) else None

    def _excess_of_q(self, form: Form) -> tuple[Array, Array | float, float]:
        """Return how far q is too low and too high, and its least value, or 0 if it is unsound."""
        sign, log = self.space.log_denominator(form, self.rows.points)
        active = self.rows.active[LOW]
        if self.bound is None:
            change = log - self._reference(self.rows.points)[1]
            ratio = sign * sign[active][0] * np.exp(change - change[active].min())
            return 0.5 - ratio, -np.inf, float(np.exp(log.min())) + TINY if ratio.min() > 0 else 0.0
        q = sign * np.exp(log)
        # The bound is on max q / min q, so q may pass one end as far as it keeps from the other.
        low, high = q[active].min(), q[self.rows.active[HIGH]].max()
        spare = np.sqrt(max(self.bound * low / high, 1))
        sound = 0 < q.max() <= q.min() * self.bound * (1 + TOLERANCE)
        return 1 - q * spare / low, q / spare / high - 1, float(q.min()) if sound else 0.0


def _in_units(constraint: Any, size: float) -> Any:
    return lambda p, q: constraint(size * p, q)
