"""Least-squares denominators in several variables, held as Chebyshev coefficients."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import qr, solve_triangular

from ..._forms import Form
from ..._forms.coefficients import to_unit
from ..._lp.moments import products
from ..._samples import Samples
from ..._types import Array, Box, Degree
from ..greedy.spurious import Verdict
from ..levels.limits import DEFAULT_BOUND, guard_grid
from ..levels.spaces import ChebyshevSpace
from .variable_projection import Bases, Projection

# A column whose part outside the span of the others is below this is not determined by the points.
RANK = 1e-11


@dataclass(frozen=True, eq=False)
class ChebyshevFamily:
    """Real denominators of total degree n. With `guards`, max q <= 1e4 min q there."""

    samples: Samples
    degree: Degree
    box: Box
    guards: Array | None = None
    real: bool = False

    @cached_property
    def _space(self) -> ChebyshevSpace:
        return ChebyshevSpace(self.degree, self.box)

    @cached_property
    def _basis(self) -> Array:
        return products(to_unit(self.samples.points, self.box), max(self.degree)).T

    def _orthonormal(self, denominator: Array, size: int) -> tuple[Array, Array]:
        """Return an orthonormal basis, and the map from its coefficients to Chebyshev's."""
        matrix = self.samples.weighted(
            self._basis[:, :size] / (self._basis[:, : len(denominator)] @ denominator)[:, None]
        )
        columns, triangle, order = qr(
            np.nan_to_num(matrix), mode="economic", pivoting=True, check_finite=False
        )
        rank = max(int(np.sum(np.abs(triangle.diagonal()) > RANK * abs(triangle[0, 0]))), 1)
        back = np.zeros((size, rank))
        back[order[:rank]] = solve_triangular(
            triangle[:rank, :rank], np.eye(rank), check_finite=False
        )
        return columns[:, :rank], back

    def bases(self, denominator: Array) -> Bases:
        m, n = self._space.sizes
        q, back = self._orthonormal(denominator, n)
        return Bases(q if m == n else self._orthonormal(denominator, m)[0], q, back)

    def denominator(self, bases: Bases, coefficients: Array) -> Array:
        return self.admissible(bases.key @ coefficients)

    def admissible(self, q: Array) -> Array:
        """Add the least constant that keeps q within its bound."""
        q = q / math.copysign(np.abs(q).max(), q[0])
        if self.guards is not None:
            form = self._space.form(np.zeros(self._space.sizes[0]), q)
            q[0] = form.within(DEFAULT_BOUND, self.guards).q.flat[0]
        return q

    def starts(self, lower: list[Projection]) -> Iterator[Array]:
        size = self._space.sizes[1]
        yield np.eye(size)[0]
        for fit in lower[-1:]:
            yield self.admissible(np.pad(fit.denominator, (0, size - len(fit.denominator))))

    def form(self, fit: Projection) -> Form:
        columns, back = self._orthonormal(fit.denominator, self._space.sizes[0])
        p = back @ (columns.T @ fit.data)
        return self._space.form(p.reshape(len(p), *self.samples.values.shape[1:]), fit.denominator)

    def judge(self, fit: Projection, rule: str) -> Verdict:
        """Return, as the spurious poles, points that q must be kept positive at."""
        form = self._space.form(np.zeros(self._space.sizes[0]), fit.denominator)
        dips = self._space.dips(form, np.abs(fit.denominator).max() / DEFAULT_BOUND)
        if dips is None or rule == "allow":
            return Verdict(np.empty(0), dips is not None)
        return Verdict(np.concatenate([dips[:100], self.samples.points[:1]]), True)

    def guarding(self, fit: Projection, spurious: Array) -> "ChebyshevFamily":
        known = self.guards
        if known is None:
            known = np.concatenate([self.samples.points, guard_grid(self.box, self.degree[1])])
        return replace(self, guards=np.concatenate([known, spurious]))
