"""A rational function of a matrix, applied to vectors."""

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from ..._agreement import Agreement
from ..._base.errors import InputError
from ..._base.types import TINY, Array
from ..._forms.partial_fractions import PartialFractions
from ..._input.arguments import read_numbers
from ..._result import Approximation, read_fit
from .growth import check, check_solves, gains, gauge, ritz_growth
from .lanczos import multishift_cg
from .shifted import Solve, shifted_systems

_known: WeakKeyDictionary[Agreement, tuple[PartialFractions, PartialFractions]] = (
    WeakKeyDictionary()
)


def apply(r: Approximation, A: Any, v: ArrayLike, solve: Solve | None = None) -> Array:
    """Return r(A) v, by one linear solve for each pole, or for each conjugate pair if all is real.

    It approximates f(A) v where A's eigenvalues lie in the fit's domain and A is nearly normal.
    The same solves give an estimate of its error, which shows when that does not hold. An evenly
    scaled dense A is first reduced to tridiagonal or Hessenberg form, so many poles cost little
    more than one. For a Hermitian `LinearOperator`, one run of conjugate gradients serves them all.

    Parameters
    ----------
    r : Approximation
        A fit in one variable. Several functions share the solves, and add axes to the result.
    A : array_like, sparse array or scipy.sparse.linalg.LinearOperator, shape (n, n)
    v : array_like, shape (n,) or (n, k)
    solve : callable, optional
        ``solve(shift, v)`` returns (A - shift I)^-1 v for one vector. The shift may be complex. If
        it is given, it does all the solves. An operator needs it unless it is Hermitian, with no
        real pole of r among its eigenvalues.

    Raises
    ------
    InputError
        If the estimated error is 100 times the fit's, and 1% of the result, or if an operator needs
        `solve`.

    Warns
    -----
    UserWarning
        If it is 100 times the fit's.

    Examples
    --------
    >>> from ratapprox import minimax
    >>> r = minimax(np.exp, (-np.inf, 0), deg=12)
    >>> apply(r, [[-2.0, 1.0], [1.0, -2.0]], [1.0, 1.0]).round(8)
    array([0.36787944, 0.36787944])
    """
    read_fit(r)._univariate("apply")
    matrix, vectors, is_operator = _read_matrix(A), read_numbers("v", v), hasattr(A, "matvec")
    if vectors.ndim not in (1, 2) or matrix.shape != (len(vectors),) * 2:
        raise InputError(
            f"A must be square and match v. Their shapes are {matrix.shape} and {vectors.shape}."
        )
    entries = () if is_operator else matrix.data if sparse.issparse(A) else matrix
    if not (np.isfinite(entries).all() and np.isfinite(vectors).all()):
        raise InputError("A or v has NaN or infinite entries. Remove them.")
    if not (solve is None or callable(solve)):
        raise InputError(f"solve must be a function of (shift, v), not {solve!r}.")
    columns = vectors if vectors.ndim == 2 else vectors[:, None]
    with np.errstate(all="ignore"):
        if is_operator and solve is None and vectors.size:
            total = np.stack([_by_products(r, matrix, column) for column in columns.T], axis=1)
        else:
            total = _by_solves(r, matrix, columns, solve)
    return np.array(total[..., :-1]).reshape(vectors.shape + r._form.shape)


def _read_matrix(A: Any) -> Any:
    if hasattr(A, "matvec"):
        from scipy.sparse.linalg import aslinearoperator  # slow to import

        return aslinearoperator(A)
    # SciPy sorts a sparse array's indices in place.
    return (
        sparse.csc_array(A, copy=True) if sparse.issparse(A) else read_numbers("A", A, copy=False)
    )


def _by_solves(r: Approximation, matrix: Any, columns: Array, solve: Solve | None = None) -> Array:
    """Return r(A) v and M(A) v along a last axis, once the estimate of the error has passed."""
    fit = r._agreement
    form, m = _with_gauge(fit)
    # One mixture of the vectors stands for all in the search for eigenvalues.
    sizes = np.abs(columns).max(axis=0, initial=TINY)
    mixture = np.cos(np.arange(len(sizes)) ** 2) / sizes
    total, span = _polynomial_part(form, matrix, columns), (columns @ mixture)[:, None]
    if form.degree[1] and columns.size:
        fractions, solves = _fractions(fit, form, matrix, columns, mixture, solve)
        total, span = total + fractions, np.hstack([span, solves])
    if r.error is not None and columns.any():
        sound = fit.domain.ends is not None and span[:, 0].any() and np.isfinite(span).all()
        check(fit, columns, total, ritz_growth(m, fit, matrix, span) if sound else 1.0)
    return total


def _by_products(r: Approximation, operator: Any, v: Array) -> Array:
    """The same for one vector, by conjugate gradients. The Lanczos matrix gives the estimate."""
    fit = r._agreement
    form, unit = _with_gauge(fit)[0], np.abs(v).max()
    if not (form.degree[1] and unit):
        return np.asarray(_by_solves(r, operator, v[:, None], lambda _, zero: zero)[:, 0])
    real, poles, residues = _terms(form, operator, v)
    costs = gains(fit, poles, residues) + 2  # so that at least one step is taken
    if form.real and not poles.imag.any():
        poles, residues = poles.real, residues.real
    fractions, lanczos = multishift_cg(operator, v / unit, poles, residues, costs)
    _by_solves(r, lanczos, np.eye(lanczos.shape[0], 1))
    total = _polynomial_part(form, operator, v[:, None])[:, 0]
    return np.asarray(total + unit * (fractions.real if real else fractions).T)


def _terms(form: PartialFractions, matrix: Any, vectors: Array) -> tuple[bool, Array, Array]:
    """Say whether the result is the real part of a sum, and return its poles and residues."""
    real = form.real and not (np.iscomplexobj(matrix) or np.iscomplexobj(vectors))
    return real, *(form.upper_half if real else (form.poles(), form.columns[0]))


def _with_gauge(fit: Agreement) -> tuple[PartialFractions, PartialFractions]:
    """Return r's partial fractions with M as a last column, and M alone."""
    fractions = fit.judged_fractions()
    if fit not in _known:
        m = gauge(fit)
        _known[fit] = fractions.beside(m), m
    return _known[fit]


def _polynomial_part(form: PartialFractions, matrix: Any, vectors: Array) -> Array:
    """Sum the Chebyshev series by its recurrence."""
    series, before, term = form.columns[1], vectors, vectors
    total = vectors[..., None] * series[0]
    for k, coefficient in enumerate(series[1:]):
        product = (matrix @ term - form.centre * term) / form.radius
        before, term = term, 2 * product - before if k else product
        total = total + term[..., None] * coefficient
    return np.asarray(total)


def _fractions(
    fit: Agreement,
    form: PartialFractions,
    matrix: Any,
    vectors: Array,
    mixture: Array,
    solve: Solve | None,
) -> tuple[Array, Array]:
    """Sum the terms residue (A - pole I)^-1 v. Also return the solves for a mixture of the v."""
    real, poles, residues = _terms(form, matrix, vectors)
    systems = shifted_systems(matrix, vectors, poles, solve)
    total, mixed = np.zeros((vectors.size, residues.shape[1]), complex), []
    for start in range(0, len(poles), systems.batch):
        part = slice(start, start + systems.batch)
        shifts = poles[part] if np.count_nonzero(poles[part].imag) else poles[part].real
        try:
            solutions = systems.solve(shifts)
        except np.linalg.LinAlgError as error:
            raise InputError("A has an eigenvalue at a pole of r: r(A) is infinite.") from error
        total += solutions.reshape(len(shifts), -1).T.dot(residues[part])
        mixed.append(solutions @ mixture)
    total, solves = total.reshape(len(vectors), -1), np.vstack(mixed).T
    if solve is not None:
        check_solves(matrix, vectors @ mixture, poles, solves, gains(fit, poles, residues))
    parts = [total.real, solves.real, solves.imag[:, poles.imag > 0]] if real else [total, solves]
    total, solves = np.hsplit(systems.restore(np.hstack(parts)), [total.shape[1]])
    return total.reshape(*vectors.shape, -1), solves
