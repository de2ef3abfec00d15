"""Chebyshev products of bounded total degree, whose Gram matrices come from moments."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import product

import numpy as np
from numpy.polynomial import chebyshev
from scipy.sparse import csr_array

from .._base.types import Array, Degree, Ranges
from .._forms.chebyshev import ChebyshevRatio
from .program import Basis, DenseBasis

# Below this many coefficients, or above this many variables, dense products are faster.
DENSE_SIZE, MAX_VARIABLES = 30, 4


@lru_cache(maxsize=32)
def exponents(variables: int, degree: int) -> Array:
    """Return the exponents of total degree at most `degree`. Lower degrees come first."""
    found = np.zeros((1, 0), np.intp)
    for _ in range(variables):
        room = degree + 1 - found.sum(axis=1)
        last = np.arange(room.sum()) - np.repeat(np.cumsum(room) - room, room)
        found = np.column_stack([np.repeat(found, room, axis=0), last])
    return found[np.argsort(found.sum(axis=1), kind="stable")]


def products(unit: Array, degree: int) -> Array:
    """Return the products of Chebyshev polynomials at points in [-1, 1]^d, one row per product."""
    result = np.ones((1, len(unit)))
    for x, powers in zip(unit.T, exponents(unit.shape[1], degree).T, strict=True):
        result = result * chebyshev.chebvander(x, degree).T[powers]
    return result


def ratio_of(p: Array, q: Array, degree: Degree, box: Ranges) -> ChebyshevRatio:
    """Return the function whose p and q have these coefficients in the `products`."""
    tensors = []
    for coefficients, k in zip((p, q), degree, strict=True):
        tensors.append(np.zeros((k + 1,) * len(box) + coefficients.shape[1:], coefficients.dtype))
        tensors[-1][tuple(exponents(len(box), k).T)] = coefficients
    return ChebyshevRatio(tensors[0], tensors[1], box)


def chebyshev_basis(unit: Array, degree: Degree) -> Basis:
    """Return the basis of type (m, n) at points in [-1, 1]^d."""
    variables = unit.shape[1]
    sizes = len(exponents(variables, degree[0])), len(exponents(variables, degree[1]))
    if max(sizes) > DENSE_SIZE and 1 < variables <= MAX_VARIABLES:
        top = max(degree)
        last = chebyshev.chebvander(unit[:, -1], 2 * top).T
        return MomentBasis(unit, top, sizes, products(unit[:, :-1], 2 * top), last)
    matrix = products(unit, max(degree)).T
    return DenseBasis(matrix[:, : sizes[0]], matrix[:, : sizes[1]])


@dataclass(frozen=True, eq=False)
class MomentBasis:
    """A basis that is never formed.

    As T_i T_j = (T_{i+j} + T_{|i-j|}) / 2, a Gram matrix is gathered from the weights' moments up
    to twice the degree. Those are one product of the `head`, the basis in all variables but the
    last, with the `last` one's polynomials.
    """

    unit: Array
    degree: int
    sizes: tuple[int, int]
    head: Array
    last: Array

    @property
    def count(self) -> int:
        return len(self.unit)

    def values(self, p: Array, q: Array) -> tuple[Array, Array]:
        (row, column), head, last = self._parts()
        table = np.zeros((2, len(last), len(head)))
        table[0, column[: len(p)], row[: len(p)]] = p
        table[1, column[: len(q)], row[: len(q)]] = q
        partial = (table.reshape(-1, len(head)) @ head).reshape(2, len(last), -1)
        p_values, q_values = np.einsum("kjn,jn->kn", partial, last)
        return p_values, q_values

    def adjoint(self, u: Array, v: Array) -> tuple[Array, Array]:
        (row, column), head, last = self._parts()
        p, q = ((head @ (last * w).T)[row, column] for w in (u, v))
        return p[: self.sizes[0]], q[: self.sizes[1]]

    def grams(self, pp: Array, pq: Array, qq: Array) -> tuple[Array, Array, Array]:
        gather, size = _gather(self.unit.shape[1], self.degree), max(self.sizes)
        moments = np.column_stack([(self.head @ (self.last * w).T).ravel() for w in (pp, pq, qq)])
        grams, (m, n) = (gather @ moments).reshape(size, size, 3), self.sizes
        return grams[:m, :m, 0], grams[:m, :n, 1], grams[:n, :n, 2]

    def matrices(self, points: Array) -> tuple[Array, Array]:
        matrix = products(self.unit[points], self.degree).T
        return matrix[:, : self.sizes[0]], matrix[:, : self.sizes[1]]

    def _parts(self) -> tuple[tuple[Array, Array], Array, Array]:
        variables = self.unit.shape[1]
        head = self.head[: len(exponents(variables - 1, self.degree))]
        return _places(variables, self.degree), head, self.last[: self.degree + 1]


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
