"""The feasibility LP: can a fit reach this error level?

For a level t and the latest denominator q0:

    minimise delta  subject to  |weight (f q - p)| - t q <= delta t q0  at the samples,
                                1 <= q <= K                             at all checked points.

If delta < 0 then p/q has an error below t. If delta > 0 then no fit has, and the multipliers prove
it. Without K, any positive q can be scaled to q >= q0, which takes the place of q >= 1.
"""

from typing import Any

import numpy as np

from .._base.types import Array
from .._forms import Form
from .program import Program, Solution
from .rows import OVER, ActiveRows


class Statement:
    """The LP on the active rows, each divided by q0 and by its natural size.

    q0 is like the denominator of `latest`, and q may be at most `growth` times that. The LP uses
    the `points`, which have this `index` among all checked ones.
    """

    def __init__(self, rows: ActiveRows, latest: Any, level: float, growth: float) -> None:
        problem, (used, kind, point), unit = rows.problem, rows.rows(), rows.unit
        samples, constraints, bound = problem.samples, problem.constraints, problem.bound
        self.index, self.points, self._unit = used, rows.points[used], unit
        self.log_q0 = rows.space.log_reference(latest, self.points)
        sample = np.minimum(used, len(samples) - 1)
        weights, f = samples.all_weights[sample] * (used == sample), samples.values[sample]
        self._frame = frame = rows.space.frame(self.points, weights, self.log_q0)

        gain, one, zero = weights / level, np.ones(len(used)), np.zeros(len(used))
        least = one if bound is None else np.exp(-self.log_q0)
        # Where K is 1, q is a constant, and any K does. The LP needs an interior.
        most = np.minimum((2 if bound == 1 else bound or np.inf) * least, growth)
        limits = np.nan_to_num(rows.limits[:, used] / unit, posinf=0, neginf=0)
        sides = np.array([[-1], [1]]) / np.maximum(np.abs(limits), 1)
        a = np.array([-gain * unit, gain * unit, zero, zero, *sides])[kind, point]
        b = np.array([gain * f - 1, -gain * f - 1, -one, one, *(-sides * limits)])[kind, point]
        h = np.array([zero, zero, -least, most, zero, zero])[kind, point]

        self._values = constraints.values
        self._fixed = used.searchsorted(len(samples) + np.arange(len(constraints.points)))
        p, q = frame.basis.matrices(self._fixed)
        equalities = np.hstack([p, -constraints.values[:, None] / unit * q, 0 * p[:, :1]])
        convex = tuple(_in_units(constraint, unit) for constraint in constraints.convex)
        terms = a / frame.q[point], b / frame.q[point], 1.0 * (kind <= OVER), h
        # Where q is held to a bound, a step needs delta only roughly.
        self.program = Program(
            frame.basis, point, *terms, equalities, convex, 0.1 if bound else 1e-6
        )

    def form(self, solution: Solution) -> Form | None:
        """Return the function that a solution stands for."""
        if solution.x is None:
            return None
        p, q = self.program.split(solution.x)
        return self._frame.form(self._unit * p, q)

    def dual_weights(self, y: Array) -> tuple[Array, Array]:
        """Return what these multipliers put on p / q0 and on q / q0 at each point."""
        program, count = self.program, len(self.points)
        u, v = (np.bincount(program.point, y * c, count) + 0.0 for c in (program.a, program.b))
        if len(self._fixed):
            pull = np.linalg.lstsq(program.equalities.T, -program.adjoint(y))[0]
            u[self._fixed] += pull
            v[self._fixed] -= pull * self._values / self._unit
        return u * self._frame.q / self._unit, v * self._frame.q


def _in_units(constraint: Any, unit: float) -> Any:
    return lambda p, q: constraint(unit * p, q)
