"""A program in the variables that suit a solver with absolute tolerances."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import null_space

from .._base.linalg import independent_columns
from .._base.types import EPS, Array
from .program import Program

# A column whose part outside the span of the others is below this is rounding.
RANK = 8 * EPS


@dataclass(frozen=True, eq=False)
class Orthonormal:
    """Minimise z[-1] subject to A z <= h. The program's solution is x = back @ z.

    The program's own columns are nearly dependent, the more so the smaller the error: f q - p
    cancels. These are orthogonal, and have entries of size one. Directions that change no row
    beyond rounding are left at zero.

    The rows that are `on_q` bound q alone. They are held in `narrow`, without the first columns,
    which stand for p, and the last. The other rows are in `wide`.
    """

    wide: Array
    narrow: Array
    on_q: Array
    h: Array
    back: Array

    @classmethod
    def of(cls, program: Program) -> "Orthonormal":
        split, change = program.basis.sizes[0], np.eye(program.size - 1)
        on_q = (program.a == 0) & (program.s == 0) & (not len(program.equalities))
        wide, narrow = program.dense(~on_q)[:, :-1], program.dense(on_q)[:, split:-1]
        if len(program.equalities):
            change = null_space(program.equalities[:, :-1], RANK)
            wide, split = wide @ change, 0
            narrow = wide[:0]
        back, first = independent_columns(wide, RANK, narrow)
        back *= np.sqrt(len(on_q))
        whole = np.zeros((program.size, back.shape[1] + 1))
        whole[:-1, :-1], whole[-1, -1] = change @ back, 1
        wide = np.column_stack([wide @ back, -program.s[~on_q]])
        return cls(wide, narrow @ back[split:, first:], on_q, program.h, whole)

    @property
    def equalities(self) -> Array:
        return self.wide[:0]

    @cached_property
    def _q(self) -> slice:
        return slice(self.wide.shape[1] - 1 - self.narrow.shape[1], -1)

    @cached_property
    def matrix(self) -> Array:
        matrix = np.zeros((len(self.h), self.wide.shape[1]))
        matrix[~self.on_q], matrix[self.on_q, self._q] = self.wide, self.narrow
        return matrix

    @cached_property
    def squared_norms(self) -> Array:
        norms: Array = np.einsum("ij,ij->i", self.matrix, self.matrix)
        return norms

    def coordinates(self, values: Array) -> Array:
        """Return the z, without delta, that gives the rows these values."""
        z = np.zeros(self.wide.shape[1])
        for _ in range(3):  # as the columns are not quite orthogonal
            z[:-1] += self.adjoint(values - self.times(z))[:-1] / len(values)
        return z[:-1]

    def dense(self, rows: Array) -> Array:
        return self.matrix[rows]

    def times(self, x: Array) -> Array:
        product = np.empty(len(self.h))
        product[~self.on_q], product[self.on_q] = self.wide @ x, self.narrow @ x[self._q]
        return product

    def adjoint(self, y: Array) -> Array:
        product: Array = y[~self.on_q] @ self.wide
        product[self._q] += y[self.on_q] @ self.narrow
        return product

    def gram(self, d: Array) -> Array:
        root = np.sqrt(d)[:, None]
        wide, narrow = self.wide * root[~self.on_q], self.narrow * root[self.on_q]
        gram: Array = wide.T @ wide
        gram[self._q, self._q] += narrow.T @ narrow
        return gram
