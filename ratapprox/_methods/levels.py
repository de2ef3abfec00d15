"""The question that differential correction and bisection ask: can a fit reach this error?

For a level t and the latest denominator q0, one LP answers it:

    minimise delta  subject to  |weight (f q - p)| - t q <= delta t q0  at the samples,
                                1 <= q <= K                             at all checked points.

If delta < 0 then p/q has an error below t. If delta > 0 then no fit has. Without K, any positive
q can be scaled to q >= q0, which takes the place of q >= 1.
"""

import logging
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .._errors import InputError
from .._forms import Form
from .._lp.program import Outcome, Program, Solution
from .._lp.solve import solve
from .._samples import Samples
from .._types import EPS, Array
from .constraints import Constraints
from .spaces import Frame, Space
from .working_set import CEILING, FLOOR, HIGH, KINDS, LOW, OVER, UNDER, cells, worst_of_each

logger = logging.getLogger(__name__)

# A fit is optimal when its lower bound is this close: half of the 0.1% that is promised.
GAP = 5e-4
# Errors that differ by less than this, relative to f, differ by the rounding in evaluating r.
ROUNDING = 100 * EPS
# One step may raise q by this factor. A larger one is tried only where that decides a level.
GROWTH, MAX_GROWTH = 1e4, 1e8
# How far, relatively, a solver's q and r may pass their bounds.
TOLERANCE = 1e-7
# A step needs delta only roughly. To see what holds q back, it needs the default precision.
PRECISION = 0.05
# LPs for one level, each with the rows that the last one violated.
MAX_ROUNDS = 40
# Cells per coefficient: for the rows that are always there, and for picking violated ones.
SEED_CELLS, CELLS = 2, 4


def is_settled(error: float, lower_bound: float, rounding: float) -> bool:
    """Say whether nothing that matters can be gained on this error."""
    return error - lower_bound <= max(GAP * error, rounding)


@dataclass(frozen=True, eq=False)
class Fit:
    """A fit that meets every constraint and has no pole."""

    form: Form
    error: float


@dataclass(frozen=True)
class Answer:
    """A better fit if one was found, and the level if it is proved out of reach.

    Where the solver failed there is neither.
    """

    fit: Fit | None = None
    lower_bound: float = 0.0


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
    points: Array = field(init=False)

    def __post_init__(self) -> None:
        fixed, count = self.constraints.points, len(self.samples)
        self.points = np.concatenate([self.samples.points, fixed, self.guards])
        self._fixed = count + np.arange(len(fixed))
        self._weights = self.samples.weighted(np.ones(count))
        self._limits = np.array(self.constraints.limits(self.points))
        size = sum(self.space.sizes)
        self._cells = cells(self.points, CELLS * size)
        self._active = np.zeros((len(KINDS), len(self.points)), bool)
        weighted = np.flatnonzero(self._weights)
        few = len(weighted) <= 2 * SEED_CELLS * size
        seeds = weighted if few else weighted[_one_of_each(self.points[weighted], SEED_CELLS * size)]
        self._active[UNDER : OVER + 1, seeds] = True
        everywhere = np.append(_one_of_each(self.points, SEED_CELLS * size), self._fixed)
        self._active[LOW:, everywhere] = self._active[LOW : HIGH + 1, seeds] = True
        self._seeds = self._active.copy()

    def first_fit(self, guess: Form | None = None) -> Fit:
        """Return a fit that meets the constraints. `guess` may violate them, but has no pole."""
        values = self.samples.values[self._weights > 0]
        form = guess or self.space.constant(values.min() / 2 + values.max() / 2)
        start = Fit(form, self.samples.error(form))
        if not self.constraints:
            return start
        level = max(start.error, self.samples.scale / 1000) or 1.0
        answer = self.ask(level, replace(start, error=np.inf))
        if answer.fit is None:
            raise InputError(
                "The constraints cannot be met by any fit of this degree"
                + ("" if answer.lower_bound else " that the solver could find")
                + ". Loosen them, or raise deg or denominator_bound."
            )
        return answer.fit

    def correct(self, latest: Fit) -> Answer:
        """Take a step of differential correction: ask for a level just under the latest error."""
        return self.ask(latest.error * (1 - GAP / 2), latest)

    def ask(self, level: float, latest: Fit) -> Answer:
        """Look for a fit with an error below `level`, or prove that there is none."""
        growth, best, starting = GROWTH, None, latest.error == np.inf
        log_q = self._log_q(latest.form)
        if not starting:
            self._refresh(latest, log_q, level)
        for _ in range(MAX_ROUNDS):
            program, frame, growth_rows = self._program(level, log_q, growth)
            solution = solve(program, self.solver)
            logger.debug("level %.6e, %d rows: %s", level, len(program.h), solution.outcome.name)
            held_back = _held_back(program, solution, growth_rows)
            if solution.outcome is Outcome.INFEASIBLE or (solution.floor > 0 and not starting):
                if not held_back or (growth == GROWTH and self._is_out_of_reach(program, growth_rows)):
                    return Answer(best, level * (starting or solution.outcome is Outcome.SOLVED))
                if growth < MAX_GROWTH:
                    growth *= 100
                    continue
            form = None if solution.x is None else frame.form(*program.split(solution.x))
            if form is None:
                return Answer(best, level * (starting and solution.outcome is Outcome.INFEASIBLE))
            rows = self._active.sum()
            fit = self._inspect(form, log_q, level)
            log_q = log_q if len(log_q) == len(self.points) else self._log_q(latest.form)
            if fit is not None and fit.error < (best or latest).error:
                best = fit
                if starting or fit.error <= level:
                    break
            if self._active.sum() == rows:
                break
        return Answer(best)

    def _is_out_of_reach(self, program: Program, growth_rows: Array) -> bool:
        """Say whether delta > 0 with no limit on q's growth. Those rows say delta >= -1 instead."""
        b, s = np.where(growth_rows, 0, program.b), np.where(growth_rows, 1, program.s)
        unlimited = replace(program, b=b, s=s, h=np.where(growth_rows, 1, program.h))
        return solve(unlimited, self.solver).floor > 0

    def _log_q(self, form: Form) -> Array:
        """Return log q at the checked points, where its least value is zero."""
        log_q = self.space.log_denominator(form, self.points)[1]
        shifted: Array = log_q - log_q.min()
        return shifted

    def _program(self, level: float, log_q: Array, growth: float) -> tuple[Program, Frame, Array]:
        """State the LP on the active rows, each divided by its natural size."""
        self._active[FLOOR:] &= np.isfinite(self._limits)
        self._active[LOW] = self._active.any(axis=0)
        used = np.flatnonzero(self._active[LOW])
        kind, point = np.nonzero(self._active[:, used])
        sample = np.minimum(used, len(self.samples) - 1)
        weights, f = self._weights[sample] * (used == sample), self.samples.values[sample]
        frame = self.space.frame(self.points[used], weights, log_q[used])
        # r is counted in units of `size`, which keeps the columns of p and q alike.
        size = float(np.abs(self.samples.values).max()) or 1.0
        gain, one, zero = weights / level, np.ones(len(used)), np.zeros(len(used))
        least = one if self.bound is None else np.exp(-log_q[used])
        most = np.minimum(growth, (self.bound or np.inf) * least)
        floor, ceiling = np.nan_to_num(self._limits[:, used] / size, posinf=0, neginf=0)
        a = np.array([-gain * size, gain * size, zero, zero, -one, one])
        b = np.array([gain * f - 1, -gain * f - 1, -one, one, floor, -ceiling])
        h = np.array([zero, zero, -least, most, zero, zero])
        a, b, h = (a / frame.q)[kind, point], (b / frame.q)[kind, point], h[kind, point]
        fixed = Program(
            frame.basis, used.searchsorted(self._fixed), np.ones(len(self._fixed)),
            -self.constraints.values / size, *np.zeros((3, len(self._fixed))),
        )  # fmt: skip
        equalities = fixed.matrix() if len(self._fixed) else np.empty((0, fixed.size))
        convex = tuple(_in_units(constraint, size) for constraint in self.constraints.convex)
        growth_rows, s = (kind == HIGH) & (h == growth) & (growth < (self.bound or np.inf)), 1.0 * (kind <= OVER)
        program = Program(frame.basis, point, a, b, s, h, equalities, convex)
        if not growth_rows.any():
            program = replace(program, precision=PRECISION)
        scaled = replace(frame, form=lambda p, q: frame.form(size * p, q))
        return program, scaled, growth_rows

    def _excess(self, form: Form, level: float) -> tuple[Array, Array, Array]:
        """Return how far each row of r is violated, relatively, and the sign and log of q."""
        count, excess = len(self.samples), np.full(self._active.shape, -np.inf)
        excess[UNDER, :count] = self.samples.residual(form) / level
        excess[OVER, :count] = -excess[UNDER, :count]
        excess[: OVER + 1] -= 1
        if self.constraints.bounds:
            r, size = form(self.points), float(np.abs(self.samples.values).max()) or 1.0
            excess[FLOOR], excess[CEILING] = (self._limits[0] - r) / size, (r - self._limits[1]) / size
        return excess, *self.space.log_denominator(form, self.points)

    def _refresh(self, latest: Fit, log_q: Array, level: float) -> None:
        """Drop the rows that the latest fit is far from, and add its peaks."""
        excess = self._excess(latest.form, latest.error)[0]
        near = excess > -0.5
        near[LOW] = True if self.bound is None else log_q < np.log(3)
        near[HIGH] = True if self.bound is None else log_q > log_q.max() - np.log(1.5)
        self._active &= near | self._seeds
        for kind in (UNDER, OVER):
            self._active[kind, worst_of_each(self._cells, excess[kind], -0.2)] = True

    def _inspect(self, form: Form, log_latest: Array, level: float) -> Fit | None:
        """Activate the rows that a candidate violates. Return it if it is admissible."""
        excess, sign, log_q = self._excess(form, level)
        anchor = np.flatnonzero(self._active[LOW])
        positive = sign == sign[anchor[0]]
        if self.bound is None:
            ratio = np.exp(log_q - log_latest - (log_q - log_latest)[anchor].min())
            excess[LOW] = 0.5 - np.where(positive, ratio, -ratio)
            sound = positive.all()
        else:
            q = sign * np.exp(log_q)
            low, high = q[anchor].min(), q[self._active[HIGH]].max()
            excess[LOW] = 1 - q / min(low, max(high / self.bound, 1))
            excess[HIGH] = q / max(high, min(low, 1) * self.bound) - 1
            sound = 0 < q.max() <= q.min() * self.bound * (1 + TOLERANCE)
        sound &= not (excess[FLOOR:] > TOLERANCE).any()
        for kind in KINDS:
            score = np.where(self._active[kind], -np.inf, excess[kind])
            self._active[kind, worst_of_each(self._cells, score, 0)] = True
        if not sound:
            return None
        dips = self.space.dips(form, np.exp(log_q.min())) if self.prove else None
        if dips is not None:
            self._add_guards(dips[: sum(self.space.sizes)])
            return None
        return Fit(form, self.samples.error(form))

    def _add_guards(self, points: Array) -> None:
        known = self.points.reshape(len(self.points), -1)[self._active[LOW]]
        new = np.unique(points, axis=0)
        new = new[[not (known == point).all(axis=1).any() for point in new]] if len(new) else new
        rows = np.zeros((len(KINDS), len(new)), bool)
        rows[[LOW, FLOOR, CEILING]] = True
        (lower, upper), (low, high) = self.constraints.limits(new), self.space.corridor
        self.points = np.concatenate([self.points, new])
        self._limits = np.hstack([self._limits, [np.maximum(lower, low), np.minimum(upper, high)]])
        self._cells = np.append(self._cells, self._cells.max() + 1 + np.arange(len(new)))
        self._active, self._seeds = np.hstack([self._active, rows]), np.hstack([self._seeds, rows])


def _one_of_each(points: Array, count: int) -> Array:
    """Return the indices of about `count` points that spread over all."""
    cell = cells(points, count)
    order, sizes = np.argsort(cell, kind="stable"), np.bincount(cell)
    middle: Array = order[np.cumsum(sizes) - (sizes + 1) // 2]
    return middle


def _held_back(program: Program, solution: Solution, growth_rows: Array) -> bool:
    """Say whether the limit on q's growth may be what decided the solution."""
    if solution.x is None or not growth_rows.any():
        return bool(growth_rows.any())
    return bool((program.times(solution.x)[growth_rows] > 0.9 * program.h[growth_rows]).any())


def _in_units(constraint: Any, size: float) -> Any:
    return lambda p, q: constraint(size * p, q)
