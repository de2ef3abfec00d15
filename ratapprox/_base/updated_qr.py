"""A QR factorisation that follows a matrix as it gains columns and loses rows."""

import numpy as np
from scipy.linalg import blas, qr

from .linalg import orthonormalise, triangular_factor
from .types import Array

_BLAS = {"f": (blas.dger, blas.dnrm2), "c": (blas.zgeru, blas.dznrm2)}
# How far from orthonormal Q may be. Gram-Schmidt, done twice, leaves the square of that.
DRIFT = 1e-9


class UpdatedQR:
    """matrix = QR, with room for this many columns. R is square, but does not stay triangular.

    Each change costs a few passes over Q, where a new factorisation costs one for each column.
    """

    def __init__(self, matrix: Array, room: int) -> None:
        rows, k = matrix.shape
        self._q = np.zeros((rows, room), matrix.dtype, "F")
        self._r = np.zeros((room, room), matrix.dtype, "F")
        self._q[:, :k], self._r[:k, :k] = qr(matrix, mode="economic", check_finite=False)
        self._count, self._blas = k, _BLAS[matrix.dtype.kind]
        self.first_factor = self._r[:k, :k].copy()

    def exchange(self, j: int, column: Array) -> Array | None:
        """Turn row j to zero, add a column, and return the `triangular_factor`.

        Without its row u, Q^H Q = I - u^H u. So Q has shrunk along u alone. It is stretched back
        there, and R shrinks to make up for that. None says that this would lose accuracy.
        """
        (add_outer, norm), k = self._blas, self._count
        q, r = self._q[:, :k], self._r[:, :k]
        padded, q[j] = self._q[j].copy(), 0
        u = padded[:k]
        along = q.dot(u.conj())
        lost, kept = norm(u) ** 2, norm(along) ** 2
        if not abs(kept - lost * (1 - lost)) + 1e-15 * lost < DRIFT * kept:
            return None
        length = (kept / lost) ** 0.5
        # The wrappers are slow to read keywords. These are strides of one, and "in place".
        add_outer((1 / length - 1) / lost, along, u, 1, 1, q, 1, 1, 1)
        add_outer((length - 1) / lost, padded.conj(), padded.dot(r), 1, 1, r, 1, 1, 1)
        self._q[:, k], self._count = column, k + 1
        self._r[:k, k], self._r[k, k] = orthonormalise(self._q, k)
        return triangular_factor(self._r[: k + 1, : k + 1])
