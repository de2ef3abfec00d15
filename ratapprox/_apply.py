"""A rational function of a matrix, applied to vectors."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg, sparse

from ._arguments import read_numbers
from ._errors import InputError
from ._forms.partial_fractions import PartialFractions
from ._result import Approximation, read_fit
from ._types import Array


def apply(r: Approximation, A: Any, v: ArrayLike) -> Array:
    """Return r(A) v, by one linear solve for each pole, or for each conjugate pair if all is real.

    It approximates f(A) v where A's eigenvalues lie in the fit's domain and A is nearly normal.

    Parameters
    ----------
    r : Approximation
        A fit in one variable. Several functions share the solves, and add axes to the result.
    A : array_like or sparse array, shape (n, n)
    v : array_like, shape (n,) or (n, k)

    Examples
    --------
    >>> from ratapprox import minimax
    >>> r = minimax(np.exp, (-np.inf, 0), deg=12)
    >>> apply(r, [[-2.0, 1.0], [1.0, -2.0]], [1.0, 1.0]).round(8)
    array([0.36787944, 0.36787944])
    """
    form = read_fit(r).partial_fractions()._form
    assert isinstance(form, PartialFractions)
    matrix = sparse.csc_array(A) if sparse.issparse(A) else read_numbers("A", A, copy=False)
    vectors = read_numbers("v", v)
    if vectors.ndim not in (1, 2) or matrix.shape != (len(vectors),) * 2:
        raise InputError(
            f"A must be square and match v. Their shapes are {matrix.shape} and {vectors.shape}."
        )
    if not (
        np.isfinite(matrix.data if sparse.issparse(A) else matrix).all()
        and np.isfinite(vectors).all()
    ):
        raise InputError("A or v has NaN or infinite entries. Remove them.")
    real = form.real and not (np.iscomplexobj(matrix) or np.iscomplexobj(vectors))
    residues, series = form.columns
    before, term = vectors, vectors
    total = np.multiply.outer(vectors, series[0])
    for k, coefficient in enumerate(series[1:]):
        product = (matrix @ term - form.centre * term) / form.radius
        before, term = term, 2 * product - before if k else product
        total = total + np.multiply.outer(term, coefficient)
    solve = _sparse_solver(matrix) if sparse.issparse(A) else _dense_solver(matrix)
    for pole, residue in zip(form.places, residues, strict=True):
        if real and pole.imag < 0:
            continue
        try:
            part = np.multiply.outer(solve(pole if pole.imag else pole.real, vectors), residue)
        except (linalg.LinAlgError, RuntimeError) as error:
            raise InputError(
                f"A has an eigenvalue at r's pole {pole:.6g}: r(A) is infinite."
            ) from error
        total = total + ((2 if pole.imag else 1) * part.real if real else part)
    return np.reshape(total, vectors.shape + form.shape)


def _dense_solver(matrix: Array) -> Callable[[complex, Array], Array]:
    return lambda shift, vectors: np.linalg.solve(matrix - shift * np.eye(len(matrix)), vectors)


def _sparse_solver(matrix: Any) -> Callable[[complex, Array], Array]:
    from scipy.sparse.linalg import splu  # slow to import

    # On a symmetric pattern, this ordering halves the fill.
    symmetric = ((matrix != 0) != (matrix.T != 0)).nnz == 0
    settings = {
        "permc_spec": "MMD_AT_PLUS_A",
        "diag_pivot_thresh": 0.1,
        "options": {"SymmetricMode": True},
    }

    def solve(shift: complex, vectors: Array) -> Array:
        shifted = matrix - shift * sparse.eye_array(matrix.shape[0], format="csc")
        dtype = np.result_type(shifted.dtype, vectors)
        solution: Array = splu(shifted.astype(dtype), **settings if symmetric else {}).solve(
            vectors.astype(dtype)
        )
        return solution

    return solve
