"""Solves with the normal matrix A' diag(d) A of an interior point method."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.linalg import cho_solve, lapack

from .._base.types import Array

# Added to the unit diagonal of the normal matrix, in turn, until it factors.
SHIFTS = (1e-15, 1e-13, 1e-11, 1e-9)
# Rows per variable that count as heavy. About one per variable is active at the optimum.
HEAVY = 1.5


class Rows(Protocol):
    """Minimise x[-1] subject to A x <= h and equalities @ x = 0."""

    @property
    def h(self) -> Array: ...

    @property
    def equalities(self) -> Array: ...

    @property
    def squared_norms(self) -> Array:
        """The rows' squared norms, roughly."""

    def times(self, x: Array) -> Array: ...

    def adjoint(self, y: Array) -> Array: ...

    def gram(self, d: Array) -> Array: ...

    def dense(self, rows: Array) -> Array:
        """Return these rows of A."""


@dataclass(frozen=True, eq=False)
class NormalMatrix:
    """A' diag(d) A as U' U after scaling by `unit`, on the x that meet the equalities."""

    rows: Rows
    d: Array
    unit: Array
    factor: Array
    projector: Array | None

    @classmethod
    def of(cls, rows: Rows, d: Array, split: bool) -> "NormalMatrix":
        """Factor the matrix. With `split` the heaviest rows enter by QR, since their rounding in
        A' diag(d) A swamps the other rows near the optimum.
        """
        light, heavy = d, np.empty(0, np.intp)
        if split:
            count = min(int(HEAVY * rows.equalities.shape[1]), len(d) // 2)
            light, heavy = d.copy(), np.argpartition(-d * rows.squared_norms, count)[:count]
            light[heavy] *= 1e-8
        gram = rows.gram(light)
        unit = 1 / np.sqrt(np.maximum(gram.diagonal(), 1e-16 * gram.diagonal().max()))
        gram *= unit
        gram *= unit[:, None]
        equalities = rows.equalities * unit
        if len(equalities):
            gram += np.linalg.pinv(equalities) @ equalities
        factor = _cholesky(gram)
        if len(heavy):
            below = rows.dense(heavy) * unit * np.sqrt(d[heavy] - light[heavy])[:, None]
            factor = lapack.dtpqrt(0, min(32, len(factor)), factor, below)[0]
        projector = None
        if len(equalities):
            solved = cho_solve((factor, False), equalities.T, check_finite=False)
            projector = solved @ np.linalg.pinv(equalities @ solved)
        return cls(rows, d, unit, factor, projector)

    def solve(self, rhs: Array) -> Array:
        x: Array = lapack.dpotrs(self.factor, self.unit * rhs)[0]
        if self.projector is not None:
            for _ in range(2):
                x -= self.projector @ (self.rows.equalities @ (self.unit * x))
        scaled: Array = self.unit * x
        return scaled


def _cholesky(gram: Array) -> Array:
    for shift in SHIFTS:
        gram.flat[:: len(gram) + 1] += shift
        factor: Array
        factor, failed = lapack.dpotrf(gram.T, clean=False)
        if not failed:
            return factor
    raise np.linalg.LinAlgError
