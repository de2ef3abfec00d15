"""A QR factorisation that follows a matrix as it gains columns and loses rows."""

import numpy as np
from scipy.linalg import blas, qr

from .linalg import triangular_factor
from .types import Array

_RANK_ONE = {"f": blas.dger, "c": blas.zgeru}
# How far from orthonormal Q may be. Gram-Schmidt, done twice, leaves the square of that.
DRIFT = 1e-9


class UpdatedQR:
    """matrix = QR, with room for this many columns. R is square, but does not stay triangular.

    Each change costs a few passes over Q, where a new factorisation costs one for each column.
    """

    def __init__(self, matrix: Array, room: int) -> None:
        rows, self._count = matrix.shape
        self._adjoint = np.empty((room, rows), matrix.dtype)
        self._r = np.zeros((room, room), matrix.dtype)
        q, r = qr(matrix, mode="economic", check_finite=False)
        self._adjoint[: self._count], self._r[: self._count, : self._count] = q.conj().T, r

    def remove_row(self, j: int) -> bool:
        """Turn a row to zero. False says that this lost accuracy, and a new start is needed.

        Without its row q, Q^H Q = I - q^H q. So Q has shrunk along q alone. It is stretched back
        there, and R shrinks to make up for that.
        """
        adjoint, r = self._adjoint[: self._count], self._r[: self._count]
        row, adjoint[:, j] = adjoint[:, j].copy(), 0
        along = row.conj().dot(adjoint)
        lost, kept = np.vdot(row, row).real, np.vdot(along, along).real
        if not abs(kept - lost * (1 - lost)) + 1e-15 * lost < DRIFT * kept:
            return False
        length, add = (kept / lost) ** 0.5, _RANK_ONE[r.dtype.kind]
        add((1 / length - 1) / lost, along, row, a=adjoint.T, overwrite_a=True)
        add((length - 1) / lost, row.conj().dot(r), row, a=r.T, overwrite_a=True)
        return True

    def add_column(self, column: Array) -> None:
        k = self._count
        adjoint, rest = self._adjoint[:k], column.conj()
        first = adjoint.dot(column)
        rest = rest - first.conj().dot(adjoint)
        second = adjoint.dot(rest.conj())
        rest -= second.conj().dot(adjoint)
        length = np.vdot(rest, rest).real ** 0.5
        self._r[:k, k], self._r[k, k], self._count = first + second, length, k + 1
        np.divide(rest, length, self._adjoint[k])

    def triangular_factor(self) -> Array:
        return triangular_factor(self._r[: self._count, : self._count])
