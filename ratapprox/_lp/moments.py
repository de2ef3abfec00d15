"""Chebyshev products of bounded total degree, whose Gram matrices come from moments."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import product

import numpy as np
from numpy.polynomial import chebyshev
from scipy.sparse import csr_array

from .._base.types import Array, Degree
from .._forms.chebyshev import exponents, products
from .program import Basis, DenseBasis

# Below this many coefficients, or above this many variables, dense products are faster.
DENSE_SIZE, MAX_VARIABLES = 30, 4


def chebyshev_basis(unit: Array, degree: Degree) -> Basis:
    """Return the basis of type (m, n) at points in [-1, 1]^d."""
    variables = unit.shape[1]
    sizes = len(exponents(variables, degree[0])), len(exponents(variables, degree[1]))
    if max(sizes) > DENSE_SIZE and 1 < variables <= MAX_VARIABLES:
        top = max(degree)
        heads, row = _distinct_rows(unit[:, :-1])
        lasts, column = np.unique(unit[:, -1], return_inverse=True)
        order, last = np.argsort(row, kind="stable"), chebyshev.chebvander(lasts, 2 * top)
        starts = np.append(0, np.cumsum(np.bincount(row)))
        table = csr_array((np.ones(len(unit)), column[order], starts), (len(heads), len(lasts)))
        head = products(heads, 2 * top)
        at_points = np.ascontiguousarray(last[column, : top + 1])
        return MomentBasis(
            unit, top, sizes, head, np.ascontiguousarray(last), table, order, row, at_points
        )
    matrix = products(unit, max(degree)).T
    return DenseBasis(matrix[:, : sizes[0]], matrix[:, : sizes[1]])


@dataclass(frozen=True, eq=False)
class MomentBasis:
    """A basis that is never formed.

    As T_i T_j = (T_{i+j} + T_{|i-j|}) / 2, a Gram matrix is gathered from the weights' moments up
    to twice the degree. Those are head @ table @ last, where `head` is the basis at the distinct
    values of all variables but the last, and `last` holds the last one's polynomials. The sparse
    `table` takes the weights, in this `order`. On a grid it has far fewer rows than entries.
    `row` is each point's, and `last_at_points` repeats `last` for each.
    """

    unit: Array
    degree: int
    sizes: tuple[int, int]
    head: Array
    last: Array
    table: csr_array
    order: Array
    row: Array
    last_at_points: Array

    @property
    def count(self) -> int:
        return len(self.unit)

    def values(self, p: Array, q: Array) -> tuple[Array, Array]:
        (row, column), head = self._parts()
        table = np.zeros((2, len(head), self.degree + 1))
        table[0, row[: len(p)], column[: len(p)]] = p
        table[1, row[: len(q)], column[: len(q)]] = q
        partial = head.T @ table
        p_values, q_values = (
            np.einsum("nj,nj->n", part.take(self.row, axis=0), self.last_at_points)
            for part in partial
        )
        return p_values, q_values

    def adjoint(self, u: Array, v: Array) -> tuple[Array, Array]:
        (row, column), head = self._parts()
        p, q = ((head @ self._sums(w, self._low))[row, column] for w in (u, v))
        return p[: self.sizes[0]], q[: self.sizes[1]]

    def grams(self, pp: Array, pq: Array, qq: Array) -> tuple[Array, Array, Array]:
        gather, size = _gather(self.unit.shape[1], self.degree), max(self.sizes)
        moments = [(self.head @ self._sums(w, self.last)).ravel() for w in (pp, pq, qq)]
        (pp, pq, qq), (m, n) = ((gather @ each).reshape(size, size) for each in moments), self.sizes
        return pp[:m, :m], pq[:m, :n], qq[:n, :n]

    def _sums(self, weights: Array, last: Array) -> Array:
        self.table.data[:] = weights[self.order]
        sums: Array = self.table @ last
        return sums

    @cached_property
    def _low(self) -> Array:
        return self.last[:, : self.degree + 1].copy()

    def matrices(self, points: Array) -> tuple[Array, Array]:
        matrix = products(self.unit[points], self.degree).T
        return matrix[:, : self.sizes[0]], matrix[:, : self.sizes[1]]

    def _parts(self) -> tuple[tuple[Array, Array], Array]:
        variables = self.unit.shape[1]
        return _places(variables, self.degree), self.head[
            : len(exponents(variables - 1, self.degree))
        ]


def _distinct_rows(points: Array) -> tuple[Array, Array]:
    """Return the distinct rows, and for each row its index among them."""
    label = np.zeros(len(points), np.int64)
    for column in points.T:
        label = label * len(points) + np.unique(column, return_inverse=True)[1]
    _, first, index = np.unique(label, return_index=True, return_inverse=True)
    return points[first], index


def _head_rows(variables: int, degree: int) -> Array:
    """Return the table that gives the row of `head` for exponents in all variables but the last."""
    known = exponents(variables - 1, 2 * degree)
    table = np.zeros((2 * degree + 1,) * (variables - 1), np.intp)
    table[tuple(known.T)] = np.arange(len(known))
    return table


@lru_cache(maxsize=4)
def _places(variables: int, degree: int) -> tuple[Array, Array]:
    *head, last = exponents(variables, degree).T
    return _head_rows(variables, degree)[tuple(head)], last


@lru_cache(maxsize=2)
def _gather(variables: int, degree: int) -> csr_array:
    """Return the matrix that takes the moments to the entries of the Gram matrix."""
    powers, rows = exponents(variables, degree).T, _head_rows(variables, degree)
    choices = [(k[:, None] + k, np.abs(k[:, None] - k)) for k in powers]
    columns = np.stack(
        [rows[tuple(head)] * (2 * degree + 1) + last for *head, last in product(*choices)], axis=-1
    ).ravel()
    terms = 2**variables
    starts = np.arange(0, len(columns) + 1, terms)
    shape = len(starts) - 1, (rows.max() + 1) * (2 * degree + 1)
    return csr_array((np.full(len(columns), 1 / terms), columns, starts), shape)
