"""Solves with A - shift I for one right-hand side and many shifts."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from ..._base.errors import InputError
from ..._base.types import Array
from ..._input.arguments import read_numbers

Solve = Callable[[Any, Array], Any]

# A Hessenberg form costs about as much as this many factorisations. Its solves take the vectors
# one by one, so it also needs this many rows for each of them.
REDUCTION, ROWS_PER_VECTOR = 3, 20
# Up to this many rows, no reduction pays.
SMALL = 16
# Nor is one safe where some rows or columns are this many times larger than others.
UNEVEN = 100
# Entries of the systems that are solved in one call.
BATCH_ENTRIES = 30_000
# Columns of workspace, which LAPACK's blocked reductions need.
BLOCK = 64
# On a symmetric pattern, this ordering halves the fill.
SYMMETRIC_ORDERING = {
    "permc_spec": "MMD_AT_PLUS_A",
    "diag_pivot_thresh": 0.1,
    "options": {"SymmetricMode": True},
}


class Shifted(NamedTuple):
    """`solve` takes up to `batch` shifts, and stacks their solutions along a first axis.

    It works in a basis of its own, and `restore` takes a sum of solutions out of that.
    """

    solve: Callable[[Array], Array]
    batch: int
    restore: Callable[[Array], Array] = np.asarray


def shifted_systems(matrix: Any, vectors: Array, shifts: Array, own: Solve | None) -> Shifted:
    """Prepare for these shifts and vectors of shape (n, k). A singular one is a LinAlgError."""
    if own is not None:
        return Shifted(partial(_users, own, vectors), 1)
    if sparse.issparse(matrix):
        return _sparse(matrix, vectors)
    if len(matrix) > SMALL and len(shifts) > 1 and _is_evenly_scaled(matrix, shifts):
        hermitian = not np.count_nonzero(matrix != matrix.conj().T)
        few_vectors = (vectors.shape[1] - 1) * ROWS_PER_VECTOR < len(matrix)
        if hermitian or (len(shifts) > REDUCTION and few_vectors):
            return _banded(matrix, vectors, hermitian)

    def solve(shifts: Array) -> Array:
        return np.linalg.solve(matrix - shifts[:, None, None] * np.eye(len(matrix)), vectors[None])

    return Shifted(solve, BATCH_ENTRIES // (matrix.size + vectors.size) + 1)


def _users(solve: Solve, vectors: Array, shifts: Array) -> Array:
    """Call the user's solver, with a copy of each vector that is complex if the shift is."""
    found = [solve(shifts.item(), v.astype(np.result_type(v, shifts))) for v in vectors.T]
    solutions = read_numbers("The result of solve", found)
    if solutions.size != vectors.size or not np.isfinite(solutions).all():
        raise InputError(
            f"solve must return one finite vector like v, and does not for the shift {shifts[0]:g}."
        )
    return solutions.reshape(vectors.T.shape).T[None]


def _is_evenly_scaled(matrix: Array, shifts: Array) -> bool:
    """A reduction spreads the rounding of the largest entry over all, unlike elimination."""
    size = np.abs(matrix)
    rows, columns = size.max(axis=1), size.max(axis=0)
    return bool(rows.max() <= UNEVEN * (min(rows.min(), columns.min()) + np.abs(shifts).min()))


def _banded(matrix: Array, vectors: Array, hermitian: bool) -> Shifted:
    """Reduce A once, to tridiagonal or Hessenberg form, on which each solve costs little."""
    size, real = len(matrix), matrix.dtype.kind == "f"
    above = 1 if hermitian else size - 1
    # LAPACK's band storage: a spare row, and then the diagonals from the highest down.
    band = np.zeros((above + 3, size), matrix.dtype, order="F")
    if hermitian:
        reduce = lapack.dsytrd if real else lapack.zhetrd
        reduced, band[2], beside, scales, _ = reduce(matrix, lower=True, lwork=BLOCK * size)
        band[1, 1:] = band[3, :-1] = beside
    else:
        reduce = lapack.dgehrd if real else lapack.zgehrd
        reduced, scales, _ = reduce(matrix, lwork=BLOCK * (size + BLOCK + 1))
        # Entry (i, j) goes to row size + i - j, so the columns are one shorter in this view.
        skewed = band.ravel(order="F")[size:].reshape(size, size + 1)[:, :size]
        skewed[:] = np.tril(reduced.T, 1)

    def rotate(columns: Array, inverse: bool) -> Array:
        """Multiply by the unitary Q in A = Q H Q', or by its inverse."""
        columns = np.array(columns, np.result_type(reduced, columns))
        flat, plain = columns.reshape(size, -1), columns.dtype.kind == "f"
        times, adjoint = (lapack.dormqr, "T") if plain else (lapack.zunmqr, "C")
        work = BLOCK * (flat.shape[1] + BLOCK + 1) if flat.shape[1] > 1 else 1
        flat[1:] = times(
            "L", adjoint if inverse else "N", reduced[1:, :-1], scales, flat[1:], work
        )[0]
        return flat.reshape(columns.shape)

    rotated = rotate(vectors, inverse=True)

    def solve(shifts: Array) -> Array:
        """The systems are the diagonal blocks of one banded system."""
        blocks = np.empty((len(shifts), *band.T.shape), np.result_type(rotated, shifts))
        blocks[:] = band.T
        blocks[..., -2] -= shifts[:, None]
        banded_solve = lapack.dgbsv if blocks.dtype.kind == "f" else lapack.zgbsv
        whole, right = blocks.reshape(-1, len(band)).T, np.concatenate([rotated] * len(shifts))
        solution: Array
        _, _, solution, singular = banded_solve(1, above, whole, right, overwrite_ab=True)
        if singular:
            raise np.linalg.LinAlgError
        return solution.reshape(len(shifts), size, -1)

    batch = BATCH_ENTRIES // (band.size + vectors.size) + 1
    return Shifted(solve, batch, lambda total: rotate(total, inverse=False))


def _sparse(matrix: Any, vectors: Array) -> Shifted:
    from scipy.sparse.linalg import splu  # slow to import

    settings = {} if ((matrix != 0) != (matrix.T != 0)).nnz else SYMMETRIC_ORDERING

    def solve(shifts: Array) -> Array:
        shifted = matrix - shifts[0] * sparse.eye_array(matrix.shape[0], format="csc")
        dtype = np.result_type(shifted.dtype, vectors)
        try:
            factor = splu(shifted.astype(dtype), **settings)
        except RuntimeError as error:
            raise np.linalg.LinAlgError from error
        solution: Array = factor.solve(vectors.astype(dtype))
        return solution[None]

    return Shifted(solve, 1)
