"""Chebyshev products of bounded degree, whose Gram matrices come from moments."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import product

import numpy as np
from numpy.polynomial import chebyshev
from scipy.sparse import csr_array

from .._base.terms import Terms
from .._base.types import Array
from .program import Basis, DenseBasis

# Below this many coefficients, or above this many variables, dense products are faster.
DENSE_SIZE, MAX_VARIABLES = 30, 4


def chebyshev_basis(unit: Array, terms: tuple[Terms, Terms]) -> Basis:
    """Return the basis with these terms of p and of q, at points in [-1, 1]^d."""
    sizes = terms[0].size, terms[1].size
    top = terms[sizes.index(max(sizes))]
    if max(sizes) > DENSE_SIZE and 1 < unit.shape[1] <= MAX_VARIABLES:
        heads, row = _distinct_rows(unit[:, :-1])
        lasts, column = np.unique(unit[:, -1], return_inverse=True)
        order, last = np.argsort(row, kind="stable"), chebyshev.chebvander(lasts, 2 * top.caps[-1])
        starts = np.append(0, np.cumsum(np.bincount(row)))
        table = csr_array((np.ones(len(unit)), column[order], starts), (len(heads), len(lasts)))
        head = _head_terms(top).at(heads)
        at_points = np.ascontiguousarray(last[column, : top.shape[-1]])
        return MomentBasis(
            unit, top, sizes, head, np.ascontiguousarray(last), table, order, row, at_points
        )
    matrix = top.at(unit).T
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
    terms: Terms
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
        table = np.zeros((2, len(head), self.terms.shape[-1]))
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
        gather, size = _gather(self.terms), max(self.sizes)
        moments = [(self.head @ self._sums(w, self.last)).ravel() for w in (pp, pq, qq)]
        (pp, pq, qq), (m, n) = ((gather @ each).reshape(size, size) for each in moments), self.sizes
        return pp[:m, :m], pq[:m, :n], qq[:n, :n]

    def _sums(self, weights: Array, last: Array) -> Array:
        self.table.data[:] = weights[self.order]
        sums: Array = self.table @ last
        return sums

    @cached_property
    def _low(self) -> Array:
        return self.last[:, : self.terms.shape[-1]].copy()

    def matrices(self, points: Array) -> tuple[Array, Array]:
        matrix = self.terms.at(self.unit[points]).T
        return matrix[:, : self.sizes[0]], matrix[:, : self.sizes[1]]

    def _parts(self) -> tuple[tuple[Array, Array], Array]:
        row, column = _places(self.terms)
        return (row, column), self.head[: row.max() + 1]


def _distinct_rows(points: Array) -> tuple[Array, Array]:
    """Return the distinct rows, and for each row its index among them."""
    label = np.zeros(len(points), np.int64)
    for column in points.T:
        label = label * len(points) + np.unique(column, return_inverse=True)[1]
    _, first, index = np.unique(label, return_index=True, return_inverse=True)
    return points[first], index


def _head_terms(terms: Terms) -> Terms:
    """Return the terms of a product of two series, in all variables but the last."""
    caps = tuple(2 * cap for cap in terms.caps[:-1])
    return Terms.of(len(caps), 2 * terms.degree, caps)


def _head_rows(terms: Terms) -> Array:
    """Return the table that gives the row of `head` for exponents in all variables but the last."""
    head = _head_terms(terms)
    return head.array(np.arange(head.size))


@lru_cache(maxsize=4)
def _places(terms: Terms) -> tuple[Array, Array]:
    *head, last = terms.exponents.T
    return _head_rows(terms)[tuple(head)], last


@lru_cache(maxsize=2)
def _gather(terms: Terms) -> csr_array:
    """Return the matrix that takes the moments to the entries of the Gram matrix."""
    rows, width = _head_rows(terms), 2 * terms.caps[-1] + 1
    choices = [(k[:, None] + k, np.abs(k[:, None] - k)) for k in terms.exponents.T]
    columns = np.stack(
        [rows[tuple(head)] * width + last for *head, last in product(*choices)], axis=-1
    ).ravel()
    count = 2 ** len(terms.caps)
    starts = np.arange(0, len(columns) + 1, count)
    shape = len(starts) - 1, (rows.max() + 1) * width
    return csr_array((np.full(len(columns), 1 / count), columns, starts), shape)
