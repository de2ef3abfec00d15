"""Factorisations of tall matrices, straight from LAPACK, for steps that run many times over."""

import math
from functools import cache

import numpy as np
from scipy.linalg import blas, lapack, qr

from .types import EPS, TINY, Array

# Rows factored at a time, so that a tall matrix is never copied whole and stays in cache.
BLOCK_ROWS = 4096
# Inverse iteration ends once its growth changes by this share, or after so many double steps.
SETTLED, INVERSE_ROUNDS = 1e-13, 20

# By the kind of dtype. On small matrices, SciPy's wrappers cost more than the routines.
_QR = {"f": lapack.dgeqrf, "c": lapack.zgeqrf}
_FORM_Q = {"f": lapack.dorgqr, "c": lapack.zungqr}
_SOLVE = {"f": lapack.dtrtrs, "c": lapack.ztrtrs}
_INVERSE_ITERATION = {
    "f": (lapack.dpotrs, blas.dnrm2, blas.dscal),
    "c": (lapack.zpotrs, blas.dznrm2, blas.zscal),
}
_GRAM_SCHMIDT = {
    "f": (blas.dgemv, blas.dnrm2, blas.dscal),
    "c": (blas.zgemv, blas.dznrm2, blas.zscal),
}
_CHOLESKY = {"f": lapack.dpotrf, "c": lapack.zpotrf}
_DIVIDE = {"f": blas.dtrsm, "c": blas.ztrsm}


def triangular_factor(matrix: Array) -> Array:
    """Return a square array whose upper triangle is the R of matrix = QR."""
    rows, columns = matrix.shape
    if rows > BLOCK_ROWS and rows > 2 * (block := max(BLOCK_ROWS, 2 * columns)):
        parts = [np.triu(triangular_factor(part)) for part in np.array_split(matrix, rows // block)]
        return triangular_factor(np.vstack(parts))
    if rows < columns:
        matrix = np.vstack([matrix, np.zeros((columns - rows, columns))])
    factor: Array = _QR[matrix.dtype.kind](matrix, 32 * columns)[0][:columns]
    return factor


def triangular_system(matrix: Array, right: Array) -> tuple[Array, Array]:
    """Return R and Q^H right, for matrix = QR. They have the same least-squares solution."""
    size = matrix.shape[1]
    if right.shape[1] > size and len(matrix) >= size:
        columns, factor = orthonormal_factors(matrix)
        return factor, columns.conj().T @ right
    top = np.triu(triangular_factor(np.hstack([matrix, right]))[:size])
    return top[:, :size], top[:, size:]


def orthonormalise(columns: Array, k: int) -> tuple[Array | float, float]:
    """Make column k orthonormal to those before it, in place, by Gram-Schmidt done twice.

    Return what it had of each, and the length of the rest. The array is stored by columns.
    """
    times, norm, scale = _GRAM_SCHMIDT[columns.dtype.kind]
    before, column, overlap = columns[:, :k], columns[:, k], 0.0
    for _ in range(2 * (k > 0)):
        # The wrappers are slow to read keywords: the last two arguments are trans and overwrite.
        part = times(1, before, column, 0, None, 0, 1, 0, 1, 2)
        times(-1, before, part, 1, column, 0, 1, 0, 1, 0, True)
        overlap = part + overlap
    length = norm(column)
    scale(1 / length if length > TINY else math.nan, column)
    return overlap, length


def orthonormal_columns(matrix: Array) -> Array:
    """Return the Q of matrix = QR, in the shape of a small, tall matrix."""
    kind, work = matrix.dtype.kind, 32 * matrix.shape[1]
    columns: Array = _FORM_Q[kind](*_QR[kind](matrix, work)[:2], work)[0]
    return columns


def orthonormal_factors(matrix: Array) -> tuple[Array, Array]:
    """Return Q and R of a tall matrix = QR.

    Two rounds of Cholesky's factorisation take a third of the time of Householder's reflections,
    and are as accurate if the first leaves the columns near orthonormal.
    """
    columns, factor = matrix, np.eye(matrix.shape[1])
    for last in (False, True):
        gram = columns.conj().T @ columns
        upper, failed = _CHOLESKY[gram.dtype.kind](gram)
        if failed or (last and not np.abs(gram - np.eye(len(gram))).max() < 1e-3):
            both: tuple[Array, Array] = qr(matrix, mode="economic", check_finite=False)
            return both
        columns, factor = _DIVIDE[gram.dtype.kind](1, upper, columns, side=1), upper @ factor
    return columns, factor


def back_substitute(factor: Array, right: Array) -> Array:
    """Return x with R x = right, for a `triangular_factor` with no zero on its diagonal."""
    solution: Array = _SOLVE[np.result_type(factor, right).kind](factor, right)[0]
    return solution


def orthonormalising(matrix: Array, length: float) -> Array | None:
    """Return the X that gives matrix @ X orthogonal columns of this length, if there is one."""
    factor = triangular_factor(matrix)
    if not (np.isfinite(factor).all() and factor.diagonal().all()):
        return None
    return back_substitute(factor, length * np.eye(len(factor)))


def independent_columns(
    matrix: Array, least: float, below: Array | None = None
) -> tuple[Array, int]:
    """Return the X that gives matrix @ X orthonormal columns, and drops the dependent ones.

    A column is dependent if under this share of it lies outside the span of the others. The
    rest are orthonormal to their condition number times rounding. `below` holds further rows, in
    the last columns alone. The count that is returned says how many of X's columns leave those out.
    """
    if not matrix.shape[1]:
        return np.empty((0, 0)), 0
    first = 0 if below is None else matrix.shape[1] - below.shape[1]
    if below is not None:
        matrix = np.vstack(
            [matrix, np.pad(np.triu(triangular_factor(below)), ((0, 0), (first, 0)))]
        )
    factor = np.triu(triangular_factor(matrix))
    norms = np.linalg.norm(factor, axis=0)
    norms[norms == 0] = 1
    factor, kept, counts = factor / norms, np.empty(0, np.intp), []
    for block in np.split(np.arange(len(factor)), [first]):
        rest = factor[len(kept) :]
        turn, triangle, order = qr(rest[:, block], pivoting=True, check_finite=False)
        rest[:] = turn.conj().T @ rest
        counts.append(int(np.count_nonzero(np.abs(triangle.diagonal()) > least)))
        kept = np.append(kept, block[order[: counts[-1]]])
    back = np.zeros((len(factor), len(kept)), factor.dtype)
    if len(kept):
        back[kept] = (
            back_substitute(factor[: len(kept), kept], np.eye(len(kept))) / norms[kept, None]
        )
    return back, counts[0]


def spanning_rows(matrix: Array, least: float) -> Array:
    """Return few rows of which the others are small combinations, to this share of the largest.

    Pivoted QR picks them from a random sketch, which grows until it is wider than their number.
    """
    random, width = np.random.default_rng(0), 64
    while True:
        is_whole = 2 * width > min(matrix.shape)
        sketch = matrix if is_whole else matrix @ random.standard_normal((matrix.shape[1], width))
        factor, order = qr(sketch.T, mode="r", pivoting=True, check_finite=False)
        sizes = np.abs(factor.diagonal())
        rank = max(int(np.count_nonzero(sizes > least * sizes[0])), 1)
        if is_whole or rank < 0.8 * width:
            return np.sort(order[:rank])
        width *= 3


def null_vector(factor: Array, settled: float = SETTLED) -> tuple[Array, float]:
    """Return the v that minimises |R v| / |v|, and that minimum, for a `triangular_factor`.

    Inverse iteration takes a fraction of the time of an SVD, and keeps the relative accuracy of
    entries whose columns are far larger than the rest. It is slow to settle only where the two
    least singular values nearly tie, and then the SVD gives it a new start.
    """
    step, norm, scale = _INVERSE_ITERATION[factor.dtype.kind]
    factor, vector, growth = np.asfortranarray(factor), generic_vector(len(factor)), 0.0
    for left in range(INVERSE_ROUNDS, -1, -1):
        vector = step(factor, step(factor, vector if left else _by_svd(factor))[0])[0]
        before, growth = growth, norm(vector)
        if not TINY < growth < math.inf:
            return _by_svd(factor), 0.0
        vector = scale(1 / growth, vector)
        if abs(growth - before) < settled * growth:
            break
    return vector, growth**-0.25


def _by_svd(factor: Array) -> Array:
    vector: Array = np.linalg.svd(np.triu(factor))[2][-1].conj()
    return vector


@cache
def generic_vector(size: int) -> Array:
    """Return a vector with no symmetry that a matrix could share."""
    return np.cos(np.arange(1.0, size + 1) ** 2)


def blended_null_vector(factor: Array) -> Array:
    """Return the sum of the right singular vectors of R, each over its singular value squared.

    Where f takes few values the Loewner matrix falls into blocks, and one singular vector would
    ignore all but one. Trefethen and Wilber, "Computation of Zolotarev rational functions" (2025).
    """
    _, values, vectors = np.linalg.svd(np.triu(factor))
    values = np.maximum(values, EPS**2 * values[0]) if values[0] else np.ones(len(values))
    blend: Array = (values[-1] / values) ** 2 @ vectors.conj()
    return blend
