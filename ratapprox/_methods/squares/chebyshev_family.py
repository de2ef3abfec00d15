"""Least-squares denominators in several variables, held as Chebyshev coefficients."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import qr, solve_triangular

from ..._base.terms import Caps, Terms
from ..._base.types import NOISE, Array, Degree, Ranges
from ..._certify.candidate import Candidate
from ..._certify.positivity import prove_positive
from ..._domains import positivity_grid
from ..._forms.chebyshev import ChebyshevRatio, ratio_of
from ..._forms.coefficients import from_unit, to_unit
from ..._input.limits import DEFAULT_BOUND
from ..._samples import Samples
from .variable_projection import Bases, Projection


@dataclass(frozen=True, eq=False)
class ChebyshevFamily:
    """Real denominators of total degree n. With `guards`, max q <= 1e4 min q there."""

    samples: Samples
    degree: Degree
    box: Ranges
    caps: Caps = ()
    guards: Array | None = None
    real: bool = False

    def of_type(self, degree: Degree, samples: Samples) -> "ChebyshevFamily":
        return replace(self, degree=degree, samples=samples)

    @property
    def _terms(self) -> tuple[Terms, Terms]:
        return Terms.pair(len(self.box), self.degree, self.caps)

    @cached_property
    def _sizes(self) -> list[int]:
        return [terms.size for terms in self._terms]

    @cached_property
    def _basis(self) -> Array:
        return (
            Terms.of(len(self.box), max(self.degree), self.caps)
            .at(to_unit(self.samples.points, self.box))
            .T
        )

    def _orthonormal(self, denominator: Array, size: int) -> tuple[Array, Array]:
        """Return an orthonormal basis, and the map from its coefficients to Chebyshev's."""
        q = self._basis[:, : len(denominator)] @ denominator
        matrix = np.nan_to_num(self.samples.weighted(self._basis[:, :size] / q[:, None]))
        columns, triangle, order = qr(matrix, mode="economic", pivoting=True, check_finite=False)
        rank = max(int(np.sum(np.abs(triangle.diagonal()) > 10 * NOISE * abs(triangle[0, 0]))), 1)
        back, triangle = np.zeros((size, rank)), triangle[:rank, :rank]
        back[order[:rank]] = solve_triangular(triangle, np.eye(rank), check_finite=False)
        return columns[:, :rank], back

    def bases(self, denominator: Array) -> Bases:
        m, n = self._sizes
        q, back = self._orthonormal(denominator, n)
        return Bases(q if m == n else self._orthonormal(denominator, m)[0], q, back)

    def denominator(self, bases: Bases, coefficients: Array) -> Array:
        return self.admissible(bases.key @ coefficients)

    def admissible(self, q: Array) -> Array:
        """Add the least constant that keeps q within its bound."""
        q = q / math.copysign(np.abs(q).max(), q[0])
        if self.guards is not None:
            q[0] = self._reciprocal(q).within(DEFAULT_BOUND, self.guards).q.flat[0]
        return q

    def starts(self, lower: list[Projection]) -> Iterator[Array]:
        size = self._sizes[1]
        yield np.eye(size)[0]
        for fit in lower[-1:]:
            yield self.admissible(np.pad(fit.denominator, (0, size - len(fit.denominator))))

    def form(self, fit: Projection) -> ChebyshevRatio:
        columns, back = self._orthonormal(fit.denominator, self._sizes[0])
        p = (back @ (columns.T @ fit.data)).reshape(-1, *self.samples.values.shape[1:])
        return ratio_of(p, fit.denominator, self._terms, self.box)

    def _reciprocal(self, q: Array) -> ChebyshevRatio:
        return ratio_of(np.ones(1), q, (Terms.of(len(self.box), 0), self._terms[1]), self.box)

    def guarding(self, fit: Projection, candidate: Candidate, rule: str) -> Projection:
        """Guard the samples and a grid first, and then also the points where q was too low."""
        if self.guards is None:
            guards = [self.samples.points, positivity_grid(candidate.domain, self.degree[1])]
        else:
            proof = prove_positive(self._reciprocal(fit.denominator).q, 1 / DEFAULT_BOUND**2)
            guards = [self.guards, from_unit(proof.low_points[:100], self.box)]
        family = replace(self, guards=np.concatenate(guards))
        return Projection(family, family.admissible(fit.denominator))
