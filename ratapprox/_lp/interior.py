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
from .program import Outcome, Program, Solution

MAX_STEPS = 80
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


def solve_structured(program: Program) -> Solution:
    """Solve with the program's own normal matrix: fast, but it squares the conditioning."""
    return _solve(program, program.precision)


def solve_orthonormal(program: Program) -> Solution:
    """Solve with orthonormal columns, which takes a QR factorisation and dense products."""
    problem = program.orthonormal
    solution = _solve(problem, program.precision)
    if solution.x is None:
        return solution
    return replace(solution, x=problem.back @ solution.x)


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

    def reach(self, direction: Direction) -> tuple[float, float]:
        """Return the longest steps, up to one, that keep s and y well positive."""
        forward, backward = (direction.s / self.s).min(), (direction.y / self.y).min()
        return 1 / max(-forward / STEP, 1), 1 / max(-backward / STEP, 1)

    def products(self, direction: Direction, forward: float, backward: float) -> Array:
        products: Array = (self.s + forward * direction.s) * (self.y + backward * direction.y)
        return products


def _solve(rows: Rows, precision: float) -> Solution:
    # Slacks as large as any solution's. From smaller ones the steps are short.
    x, s = np.zeros(rows.equalities.shape[1]), np.full(len(rows.h), max(rows.h.max(), 1.0))
    y = np.full(len(s), 30 / len(s))
    now, split = Iterate(x, s, y, s - rows.h, _dual_residual(rows, y)), False
    feasible, setbacks = None, 0
    for _ in range(MAX_STEPS):
        gap, delta = now.s @ now.y, now.x[-1]
        wanted = max(precision * max(abs(delta), SMALL), TOLERANCE)
        if (now.primal - now.s).max() <= TOLERANCE:
            feasible = now.x
            dual_bound = -rows.h @ now.y - _residual_effect(now.dual, now.x)
            if delta - dual_bound <= wanted:
                return Solution(Outcome.SOLVED, now.x, dual_bound, now.y)
        if setbacks >= PATIENCE or not gap > 1e-4 * wanted:
            break
        try:
            normal = NormalMatrix.of(rows, now.y / now.s, split)
        except np.linalg.LinAlgError:
            break
        allowed = max(gap / 30, wanted / 10)
        direction, missed = _refine(normal, now, _direction(normal, now), allowed)
        inaccurate = not _residual_effect(missed, now.x) <= allowed
        if inaccurate and not split:
            split = True
            continue
        forward, backward = now.reach(direction)
        setbacks += inaccurate or max(forward, backward) < SHORT
        x, s = now.x + forward * direction.x, now.s + forward * direction.s
        dual = now.dual + backward * (missed - now.dual)
        now = Iterate(x, s, now.y + backward * direction.y, (1 - forward) * now.primal, dual)
    return Solution(Outcome.FAILED, feasible, y=now.y)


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
) -> tuple[Direction, Array]:
    """Correct a direction until the dual residual that a full step leaves is `allowed`."""
    rows = normal.rows
    missed = _dual_residual(rows, now.y + direction.y)
    for _ in range(MAX_REFINEMENTS):
        effect = _residual_effect(missed, now.x)
        if effect <= allowed:
            break
        x = normal.solve(-missed)
        change = rows.times(x)
        refined = Direction(direction.x + x, direction.s - change, direction.y + normal.d * change)
        left = _dual_residual(rows, now.y + refined.y)
        if not _residual_effect(left, now.x) < effect:
            break
        direction, missed = refined, left
    return direction, missed


def _dual_residual(rows: Rows, y: Array) -> Array:
    """Return A' y + objective, less what the equalities' multipliers can take up."""
    residual = rows.adjoint(y)
    residual[-1] += 1
    if len(rows.equalities):
        residual -= rows.equalities.T @ np.linalg.lstsq(rows.equalities.T, residual)[0]
    return residual


def _residual_effect(dual: Array, x: Array) -> float:
    """Return what a dual residual can hide of delta, at a solution three times the size of x."""
    return float(3 * np.sqrt((dual[:-1] @ dual[:-1]) * (x @ x)) + 3 * abs(dual[-1] * x[-1]))
