"""A primal-dual interior point method for the program, which is dense and tall.

Mehrotra, "On the implementation of a primal-dual interior point method" (1992). With slacks s
and multipliers y, each step solves with the normal matrix A' diag(y/s) A, which the program forms
from its structure.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.linalg import cho_solve, lapack

from .._types import Array
from .program import Outcome, Program, Solution

MAX_STEPS = 80
# The fraction of the way to the boundary that a step goes.
STEP = 0.99
# How far a row may be violated, and the gap in delta below which none is needed. Rows are O(1).
TOLERANCE = 1e-9
# Added to the unit diagonal of the normal matrix, in turn, until it factors.
SHIFTS = (1e-14, 1e-12, 1e-10, 1e-8)
# Conjugate gradient steps that undo the shift and the rounding of the normal matrix.
MAX_REFINEMENTS = 12
# A solve is good enough when a refinement would change it by this much, in the matrix's norm.
SOLVED = 1e-3
# Steps in a row without progress, after which the method has failed.
PATIENCE = 6


class Rows(Protocol):
    """Minimise x[-1] subject to A x <= h and equalities @ x = 0."""

    @property
    def h(self) -> Array: ...

    @property
    def equalities(self) -> Array: ...

    def times(self, x: Array) -> Array: ...

    def adjoint(self, y: Array) -> Array: ...

    def gram(self, d: Array) -> Array: ...


def solve_structured(program: Program) -> Solution:
    """Solve with the program's own normal matrix: fast, but it squares the conditioning."""
    return _solve(program, program.precision)


def solve_orthonormal(program: Program) -> Solution:
    """Solve with orthonormal columns, which takes a QR factorisation and dense products."""
    problem = program.orthonormal
    solution = _solve(problem, program.precision)
    if solution.x is None:
        return solution
    return Solution(solution.outcome, problem.back @ solution.x, solution.floor)


def _solve(rows: Rows, precision: float) -> Solution:
    try:
        with np.errstate(all="ignore"):
            return _iterate(rows, precision)
    except np.linalg.LinAlgError:
        return Solution(Outcome.FAILED)


def _iterate(rows: Rows, precision: float) -> Solution:
    x, s, y = _start(rows)
    feasible, merits = None, []
    for _ in range(MAX_STEPS):
        violation = rows.times(x) - rows.h
        primal, dual = violation + s, _dual_residual(rows, y)
        normal, gap = NormalMatrix.of(rows, y / s), s @ y
        wanted = max(precision * abs(x[-1]), TOLERANCE)
        if violation.max() <= TOLERANCE:
            feasible = x
            if gap <= wanted and x[-1] - (floor := _floor(normal, x, y, dual)) <= 2 * wanted:
                return Solution(Outcome.SOLVED, x, floor)
        merits.append(gap + np.abs(primal).max())
        if not min(merits[-PATIENCE:]) < 0.9 * min(merits[:-PATIENCE], default=np.inf):
            break
        if gap < 1e-4 * wanted:
            break

        def direction(target: Array, refine: bool) -> tuple[Array, Array, Array]:
            """Return the Newton step that makes the residuals zero and s y equal to `target`."""
            pull = (target + y * primal) / s - y  # noqa: B023
            dx = normal.solve(-dual - rows.adjoint(pull), refine)  # noqa: B023
            change = rows.times(dx)
            return dx, -primal - change, pull + normal.d * change  # noqa: B023

        _, ds, dy = direction(np.zeros(len(s)), False)
        predicted = (s + _reach(s, ds) * ds) @ (y + _reach(y, dy) * dy)
        dx, ds, dy = direction((predicted / gap) ** 3 * gap / len(s) - ds * dy, True)
        forward, backward = _reach(s, STEP**-1 * ds), _reach(y, STEP**-1 * dy)
        x, s, y = x + forward * dx, s + forward * ds, y + backward * dy
    return Solution(Outcome.FAILED, feasible)


def _start(rows: Rows) -> tuple[Array, Array, Array]:
    """Return Mehrotra's start: the least-squares solutions, moved into the interior."""
    normal = NormalMatrix.of(rows, 1 / (1 + rows.h**2))
    x = normal.solve(rows.adjoint(normal.d * rows.h), False)
    unit = np.zeros(len(x))
    unit[-1] = 1
    s, y = rows.h - rows.times(x), -normal.d * rows.times(normal.solve(unit, False))
    s = np.maximum(s, 0) + max(-1.5 * s.min(), 1)
    return x, s, np.full(len(s), np.abs(y).mean() * s.min()) / s


def _dual_residual(rows: Rows, y: Array) -> Array:
    residual = rows.adjoint(y)
    residual[-1] += 1
    return residual


def _reach(v: Array, dv: Array) -> float:
    """Return the longest step, up to one, that keeps v + step dv non-negative."""
    return 1 / max(-float((dv / v).min()), 1.0)


def _floor(normal: "NormalMatrix", x: Array, y: Array, dual: Array) -> float:
    """Return the bound on delta that the multipliers prove, once they are made dual feasible.

    What is left of their residual is charged against a solution ten times the size of x.
    """
    rows = normal.rows
    y = np.maximum(y - normal.d * rows.times(normal.solve(dual, True)), 0)
    left = _dual_residual(rows, y)
    if len(rows.equalities):
        left -= rows.equalities.T @ np.linalg.lstsq(rows.equalities.T, left)[0]
    return float(-rows.h @ y - 10 * np.linalg.norm(left) * np.linalg.norm(x))


@dataclass(frozen=True, eq=False)
class NormalMatrix:
    """A' diag(d) A, factored with a unit diagonal, on the x that meet the equalities."""

    rows: Rows
    d: Array
    unit: Array
    factor: Array
    projector: Array | None

    @classmethod
    def of(cls, rows: Rows, d: Array) -> "NormalMatrix":
        gram = rows.gram(d)
        unit = 1 / np.sqrt(np.maximum(gram.diagonal(), 1e-16 * gram.diagonal().max()))
        gram *= unit
        gram *= unit[:, None]
        equalities = rows.equalities * unit
        if len(equalities):
            gram += np.linalg.pinv(equalities) @ equalities
        for shift in SHIFTS:
            gram.flat[:: len(gram) + 1] += shift
            factor, failed = lapack.dpotrf(gram.T, lower=True, clean=False)
            if not failed:
                break
        else:
            raise np.linalg.LinAlgError
        projector = None
        if len(equalities):
            solved = cho_solve((factor, True), equalities.T, check_finite=False)
            projector = solved @ np.linalg.pinv(equalities @ solved)
        return cls(rows, d, unit, factor, projector)

    def _approximate(self, rhs: Array) -> Array:
        x: Array = lapack.dpotrs(self.factor, self.unit * rhs, lower=True)[0]
        if self.projector is not None:
            x -= self.projector @ (self.rows.equalities @ (self.unit * x))
        scaled: Array = self.unit * x
        return scaled

    def solve(self, rhs: Array, refine: bool) -> Array:
        """Solve by the factors, or by conjugate gradients that they precondition."""
        search = self._approximate(rhs)
        if not refine:
            return search
        x, residual = np.zeros(len(rhs)), rhs
        first = size = rhs @ search
        for _ in range(MAX_REFINEMENTS):
            if not size > SOLVED**4 * first:
                break
            image = self.rows.adjoint(self.d * self.rows.times(search))
            step = size / (search @ image)
            x, residual = x + step * search, residual - step * image
            improved = self._approximate(residual)
            size, before = residual @ improved, size
            search = improved + size / before * search
        return x
