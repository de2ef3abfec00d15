"""Solves with the normal matrix A' diag(d) A of an interior point method."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.linalg import cho_solve, lapack

from .._base.types import Array

# Added to the unit diagonal of the normal matrix, in turn, until it factors.
SHIFTS = (1e-15, 1e-13, 1e-11, 1e-9)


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
    """A' diag(d) A as U' U after scaling by `unit`, on the x that meet the equalities.

    `shift` was added to the diagonal to let it factor.
    """

    rows: Rows
    d: Array
    unit: Array
    factor: Array
    shift: float
    projector: Array | None

    @classmethod
    def of(cls, rows: Rows, d: Array, share: float) -> "NormalMatrix":
        """Factor the matrix. The heaviest rows, this `share` for each variable, enter by QR, since
        their rounding in A' diag(d) A swamps the other rows near the optimum.
        """
        light, heavy = d, np.empty(0, np.intp)
        if share:
            count = min(int(share * rows.equalities.shape[1]), len(d) // 2)
            light, heavy = d.copy(), np.argpartition(-d * rows.squared_norms, count)[:count]
            light[heavy] *= 1e-8
        gram = rows.gram(light)
        unit = 1 / np.sqrt(np.maximum(gram.diagonal(), 1e-16 * gram.diagonal().max()))
        gram *= unit
        gram *= unit[:, None]
        equalities = rows.equalities * unit
        if len(equalities):
            gram += np.linalg.pinv(equalities) @ equalities
        factor, shift = _cholesky(gram)
        if len(heavy):
            below = rows.dense(heavy) * unit * np.sqrt(d[heavy] - light[heavy])[:, None]
            factor = lapack.dtpqrt(0, min(32, len(factor)), factor, below)[0]
        projector = None
        if len(equalities):
            solved = cho_solve((factor, False), equalities.T, check_finite=False)
            projector = solved @ np.linalg.pinv(equalities @ solved)
        return cls(rows, d, unit, factor, shift, projector)

    @property
    def is_accurate(self) -> bool:
        """Whether the least eigenvalue, found by inverse iteration, stands clear of the shift."""
        v = np.ones(len(self.factor))
        for _ in range(2):
            v = lapack.dpotrs(self.factor, v / np.linalg.norm(v))[0]
        return bool(np.linalg.norm(v) * self.shift < 1 / 4)

    def solve(self, rhs: Array) -> Array:
        x: Array = lapack.dpotrs(self.factor, self.unit * rhs)[0]
        if self.projector is not None:
            for _ in range(2):
                x -= self.projector @ (self.rows.equalities @ (self.unit * x))
        scaled: Array = self.unit * x
        return scaled


def _cholesky(gram: Array) -> tuple[Array, float]:
    for shift in SHIFTS:
        gram.flat[:: len(gram) + 1] += shift
        factor: Array
        factor, failed = lapack.dpotrf(gram.T, clean=False)
        if not failed:
            return factor, shift
    raise np.linalg.LinAlgError
