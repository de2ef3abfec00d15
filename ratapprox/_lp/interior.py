"""A primal-dual interior point method for the program, which is dense and tall.

Mehrotra, "On the implementation of a primal-dual interior point method" (1992), with the
correctors of Gondzio, "Multiple centrality corrections in a primal-dual method for linear
programming" (1996). With slacks s and multipliers y, each step solves with the normal matrix
A' diag(y/s) A, which the program forms from its structure.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .._base.types import Array
from .normal import NormalMatrix, Rows
from .orthonormal import Orthonormal
from .program import Outcome, Program, Solution

MAX_STEPS = 80
# Up to this many variables, dense products cost less than the structure's bookkeeping.
DENSE = 64
# Rows per variable that enter the normal matrix by QR, in turn, as it loses accuracy. About one per
# variable is active at the optimum.
HEAVY: tuple[float, ...] = (0, 1.5, 4)
# The fraction of the way to the boundary that a step goes.
STEP = 0.95
# Corrections that lengthen a step by pulling the products s y towards their mean.
CORRECTORS = 2
# Rounds of iterative refinement, which undo the shift and the rounding of the normal matrix.
MAX_REFINEMENTS = 4
# How far a row may be violated, and the gap in delta below which none is needed. Rows are O(1).
TOLERANCE = 1e-8
# A delta this small means a level that is the optimum, to far better than anyone asks.
SMALL = 1e-6
# Steps that are inaccurate despite all care, or very short, after which the method has failed.
PATIENCE, SHORT = 4, 0.02


def solve_interior(program: Program) -> Solution:
    """Solve with the cheapest normal matrix that is accurate.

    The program's own squares the conditioning of its columns. Where that is too much, the steps
    go on in orthonormal columns, which take a QR factorisation and dense products.
    """
    # -delta is at most the least limit on q / q0. A start for the greatest is slower, but surer.
    limits = np.maximum(program.h[program.h > 0], 1) if program.h.max() > 0 else np.ones(1)
    starts = [_start(program, size) for size in np.unique([limits.min(), limits.max()])]
    if program.size > DENSE:
        solution, reached = _solve(program, starts[0], program.precision, last=False)
        if solution.outcome is Outcome.SOLVED:
            return solution
        starts = [reached, starts[-1]] if reached else starts[-1:]
    rows = Orthonormal.of(program)
    for start in starts:
        z = np.append(rows.coordinates(program.times(np.append(start.x[:-1], 0))), start.x[-1])
        solution = _solve(
            rows, Iterate.at(rows, z, start.s, start.y), program.precision, last=True
        )[0]
        if solution.x is not None:
            return replace(solution, x=rows.back @ solution.x)
    return solution


class Direction(NamedTuple):
    x: Array
    s: Array
    y: Array


@dataclass(frozen=True, eq=False)
class Iterate:
    """x, s > 0 and y > 0, with the residuals of A x + s = h and of A' y + objective = 0."""

    x: Array
    s: Array
    y: Array
    primal: Array
    dual: Array

    @classmethod
    def at(cls, rows: Rows, x: Array, s: Array, y: Array) -> "Iterate":
        return cls(x, s, y, rows.times(x) + s - rows.h, _dual_residual(rows, y))

    def reach(self, direction: Direction) -> tuple[float, float]:
        """Return the longest steps, up to one, that keep s and y well positive."""
        forward, backward = (direction.s / self.s).min(), (direction.y / self.y).min()
        return 1 / max(-forward / STEP, 1), 1 / max(-backward / STEP, 1)

    def products(self, direction: Direction, forward: float, backward: float) -> Array:
        products: Array = (self.s + forward * direction.s) * (self.y + backward * direction.y)
        return products


def _start(program: Program, size: float) -> Iterate:
    """Return a start on the central path for a delta of this size. From less, steps are short."""
    s = np.maximum(program.h, 2 * size)
    return Iterate.at(program, np.zeros(program.size), s, 100 * size / (len(s) * s))


def _solve(
    rows: Rows, now: Iterate, precision: float, *, last: bool
) -> tuple[Solution, Iterate | None]:
    """Step to the optimum.

    Unless this is the `last` resort, stop where the matrix is inaccurate, and return the iterate.
    """
    feasible, shares, setbacks, hidden = None, HEAVY, 0, np.inf
    for _ in range(MAX_STEPS):
        gap, delta = now.s @ now.y, now.x[-1]
        wanted = max(precision * max(abs(delta), SMALL), TOLERANCE)
        if (now.primal - now.s).max() <= TOLERANCE:
            feasible, dual_bound = now.x, -rows.h @ now.y - hidden
            if delta - dual_bound <= wanted:
                return Solution(Outcome.SOLVED, now.x, dual_bound, now.y), None
        if setbacks >= PATIENCE or not gap > 1e-4 * wanted:
            break
        try:
            normal = NormalMatrix.of(rows, now.y / now.s, shares[0])
        except np.linalg.LinAlgError:
            break
        allowed, may_give_way = max(gap / 30, wanted / 10), shares[1:] or not last
        # Eigenvalues that sink into rounding step by step show in the effect. Lost ones do not.
        direction, missed, effect = _refine(normal, now, _direction(normal, now), allowed)
        accurate = effect <= allowed and (hidden < np.inf or normal.is_accurate)
        if may_give_way and not accurate:
            if not (shares := shares[1:]):
                return Solution(Outcome.FAILED), now
            continue
        forward, backward = now.reach(direction)
        setbacks += not effect <= allowed or max(forward, backward) < SHORT
        x, s = now.x + forward * direction.x, now.s + forward * direction.s
        dual = now.dual + backward * (missed - now.dual)
        now = Iterate(x, s, now.y + backward * direction.y, (1 - forward) * now.primal, dual)
        hidden = _effect(dual, normal.solve(dual), gap)
    return Solution(Outcome.FAILED, feasible, y=now.y), None


def _direction(normal: NormalMatrix, now: Iterate) -> Direction:
    """Predict how far s y can fall, aim for that, and correct while the step grows."""
    rows, mean = normal.rows, now.s @ now.y / len(now.s)

    def newton(target: Array | float) -> Direction:
        """Return the step that makes the residuals zero, and s y `target` to first order."""
        pull = target / now.s + normal.d * now.primal - now.y
        x = normal.solve(-now.dual - rows.adjoint(pull))
        change = rows.times(x)
        return Direction(x, -now.primal - change, pull + normal.d * change)

    direction = newton(0.0)
    aim = mean * (now.products(direction, *now.reach(direction)).mean() / mean) ** 3
    target = aim - direction.s * direction.y
    direction = newton(target)
    reach = now.reach(direction)
    for _ in range(CORRECTORS):
        if min(reach) > 0.7:
            break
        products = now.products(direction, *(min(1.5 * length + 0.2, 1) for length in reach))
        shift = np.maximum(products.clip(0.1 * aim, 10 * aim) - products, -10 * aim)
        corrected = newton(target + shift)
        if sum(longer := now.reach(corrected)) < 1.01 * sum(reach):
            break
        target, direction, reach = target + shift, corrected, longer
    return direction


def _refine(
    normal: NormalMatrix, now: Iterate, direction: Direction, allowed: float
) -> tuple[Direction, Array, float]:
    """Correct a direction until the dual residual that a full step leaves has an `allowed` effect.

    Return that residual and its effect too.
    """
    rows, found = normal.rows, list[tuple[Direction, Array, float]]()
    while True:
        missed = _dual_residual(rows, now.y + direction.y)
        x = normal.solve(missed)
        found.append((direction, missed, _effect(missed, x, now.s @ now.y)))
        if found[-1][2] <= allowed or len(found) > MAX_REFINEMENTS:
            return min(found, key=lambda each: each[2])
        change = rows.times(x)
        direction = Direction(
            direction.x - x, direction.s + change, direction.y - normal.d * change
        )


def _dual_residual(rows: Rows, y: Array) -> Array:
    """Return A' y + objective, less what the equalities' multipliers can take up."""
    residual = rows.adjoint(y)
    residual[-1] += 1
    if len(rows.equalities):
        residual -= rows.equalities.T @ np.linalg.lstsq(rows.equalities.T, residual)[0]
    return residual


def _effect(dual: Array, solved: Array, gap: Array | float) -> float:
    """Return what a dual residual can hide of delta, given its solve with the normal matrix.

    The least change of y that removes it costs at most sqrt(dual' solved gap), by the inequality
    of Cauchy and Schwarz. The factor allows for the next step's other matrix.
    """
    return float(5 * np.sqrt(abs(dual @ solved) * gap))
