"""The linear program, stated once for every solver."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from .._base.types import Array


class Basis(Protocol):
    """The bases of p and of q at the points of a program."""

    @property
    def count(self) -> int:
        """The number of points."""

    @property
    def sizes(self) -> tuple[int, int]:
        """The numbers of coefficients of p and of q."""

    def values(self, p: Array, q: Array) -> tuple[Array, Array]:
        """Return P p and Q q."""

    def adjoint(self, u: Array, v: Array) -> tuple[Array, Array]:
        """Return P' u and Q' v."""

    def grams(self, pp: Array, pq: Array, qq: Array) -> tuple[Array, Array, Array]:
        """Return P' diag(pp) P, P' diag(pq) Q and Q' diag(qq) Q, where pp, qq >= 0."""

    def matrices(self, points: Array) -> tuple[Array, Array]:
        """Return these rows of P and Q."""


@dataclass(frozen=True, eq=False)
class DenseBasis:
    """Any basis, by its matrices."""

    p: Array
    q: Array

    @property
    def count(self) -> int:
        return len(self.p)

    @property
    def sizes(self) -> tuple[int, int]:
        return self.p.shape[1], self.q.shape[1]

    def values(self, p: Array, q: Array) -> tuple[Array, Array]:
        return self.p @ p, self.q @ q

    def adjoint(self, u: Array, v: Array) -> tuple[Array, Array]:
        return u @ self.p, v @ self.q

    def grams(self, pp: Array, pq: Array, qq: Array) -> tuple[Array, Array, Array]:
        p, q = self.p * np.sqrt(pp)[:, None], self.q * np.sqrt(qq)[:, None]
        return p.T @ p, (self.p.T * pq) @ self.q, q.T @ q

    def matrices(self, points: Array) -> tuple[Array, Array]:
        return self.p[points], self.q[points]


@dataclass(frozen=True, eq=False)
class Program:
    """Minimise delta over x = (coefficients of p, coefficients of q, delta), subject to

        a[i] p(point[i]) + b[i] q(point[i]) - s[i] delta <= h[i]    for each row i,
        equalities @ x = 0,

    and to the constraints that each of `convex` makes from cvxpy expressions for p and q.
    The rows are scaled so that their terms sum to about one. A solver may stop once it knows
    delta to the relative `precision`.
    """

    basis: Basis
    point: Array
    a: Array
    b: Array
    s: Array
    h: Array
    equalities: Array
    convex: tuple[Callable[[Any, Any], Any], ...] = ()
    precision: float = 1e-6

    @property
    def size(self) -> int:
        return sum(self.basis.sizes) + 1

    def split(self, x: Any) -> tuple[Any, Any]:
        """Return the coefficients of p and of q."""
        return x[: self.basis.sizes[0]], x[self.basis.sizes[0] : -1]

    def times(self, x: Array) -> Array:
        """Return A x, for the matrix A of the rows."""
        p, q = self.basis.values(*self.split(x))
        product: Array = self.a * p[self.point] + self.b * q[self.point] - self.s * x[-1]
        return product

    def adjoint(self, y: Array) -> Array:
        """Return A' y."""
        p, q = self.basis.adjoint(self._by_point(self.a * y), self._by_point(self.b * y))
        return np.concatenate([p, q, [-self.s @ y]])

    def gram(self, d: Array) -> Array:
        """Return A' diag(d) A, without forming A."""
        da, db, split = d * self.a, d * self.b, self.basis.sizes[0]
        weights = (self._by_point(w) for w in (da * self.a, da * self.b, db * self.b))
        pp, pq, qq = self.basis.grams(*weights)
        gram = np.empty((self.size, self.size))
        gram[:split, :split], gram[split:-1, split:-1] = pp, qq
        gram[:split, split:-1], gram[split:-1, :split] = pq, pq.T
        gram[-1] = gram[:, -1] = -self.adjoint(d * self.s)
        return gram

    def _by_point(self, weights: Array) -> Array:
        return np.bincount(self.point, weights, self.basis.count)

    def dense(self, rows: Array | slice = slice(None)) -> Array:
        """Return these rows of A."""
        p, q = self.basis.matrices(self.point[rows])
        return np.hstack([self.a[rows, None] * p, self.b[rows, None] * q, -self.s[rows, None]])

    @cached_property
    def squared_norms(self) -> Array:
        return np.asarray(self.a**2 + self.b**2)


class Outcome(Enum):
    """How a solve ended. FAILED says nothing about the program."""

    SOLVED = auto()
    INFEASIBLE = auto()
    FAILED = auto()


@dataclass(frozen=True, eq=False)
class Solution:
    """A solver's answer: a feasible x, a bound that no feasible delta is below, and its proof y.

    y holds a multiplier for each row.
    """

    outcome: Outcome
    x: Array | None = None
    dual_bound: float = -np.inf
    y: Array | None = None

    @property
    def is_positive(self) -> bool:
        """Whether delta is above zero, as far as the solver got."""
        return self.x is not None and self.x[-1] > 0 and not -np.inf < self.dual_bound <= 0
