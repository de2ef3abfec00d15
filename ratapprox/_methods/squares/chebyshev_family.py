"""Least-squares denominators in several variables, held as Chebyshev coefficients."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import qr

from ..._base.linalg import back_substitute, orthonormal_factors
from ..._base.terms import Caps, Terms
from ..._base.types import NOISE, Array, Degree, Ranges
from ..._certify.candidate import Candidate
from ..._certify.positivity import prove_positive
from ..._domains import positivity_grid
from ..._forms.chebyshev import ChebyshevRatio
from ..._forms.coefficients import evaluate_series, from_unit, to_unit
from ..._input.limits import DEFAULT_BOUND
from ..._samples import Samples
from .variable_projection import Bases, Projection

# A column with less than this share outside the span of the others depends on them.
RANK = 10 * NOISE


@dataclass(frozen=True, eq=False)
class ChebyshevFamily:
    """Denominators as arrays with one axis per variable. They are complex if the samples are.

    With a positivity `grid`, the real part of q spans at most a factor of 1e4 there.
    """

    samples: Samples
    degree: Degree
    box: Ranges
    caps: Caps = ()
    grid: Array | None = None
    real: bool = False

    def of_type(self, degree: Degree, samples: Samples) -> "ChebyshevFamily":
        return replace(self, degree=degree, samples=samples)

    @cached_property
    def terms(self) -> tuple[Terms, Terms]:
        return Terms.pair(len(self.box), self.degree, self.caps)

    @property
    def constant(self) -> Array:
        return np.ones((1,) * len(self.box), float if self.samples.is_real else complex)

    @cached_property
    def _basis(self) -> Array:
        terms = Terms.of(len(self.box), max(self.degree), self.caps)
        return self.samples.weighted(terms.at(to_unit(self.samples.points, self.box)).T)

    def values(self, denominator: Array) -> Array:
        return evaluate_series(denominator, self.samples.points, self.box)

    def bases(self, denominator: Array) -> Bases:
        """Return the bases. The key holds the maps from their coefficients to Chebyshev's."""
        matrix = self._basis / self.values(denominator)[:, None]
        matrix[~np.isfinite(matrix)] = 0
        sizes = [terms.size for terms in self.terms]
        columns, triangle = orthonormal_factors(matrix)
        if len(triangle) == max(sizes) and triangle.diagonal().all():
            back = back_substitute(triangle, np.eye(len(triangle)))
            if RANK * np.abs(back).max() * np.abs(triangle).max() < 1:
                (m, n) = sizes
                return Bases(columns[:, :m], columns[:, :n], (back[:m, :m], back[:n, :n]))
        (p, to_p), (q, to_q) = (_independent(columns, triangle[:, :size]) for size in sizes)
        return Bases(p, q, (to_p, to_q))

    def bases_at(self, fit: Projection, points: Array) -> tuple[Array, Array]:
        """Return both bases at any points, without the weight."""
        unit, q = to_unit(points, self.box), evaluate_series(fit.denominator, points, self.box)
        p_basis, q_basis = (
            (terms.at(unit) / q).T @ key
            for terms, key in zip(self.terms, fit.bases.key, strict=True)
        )
        return p_basis, q_basis

    def denominator(self, bases: Bases, coefficients: Array) -> Array:
        return self.admissible(self.terms[1].array(bases.key[1] @ coefficients))

    def admissible(self, q: Array) -> Array:
        """Scale q to a positive mean, and add the least constant that keeps it within its bound."""
        q = np.array(q / (np.abs(q).max() * (np.sign(q.flat[0]) or 1)))
        if self.grid is not None:
            real = ChebyshevRatio(q.real, q.real, self.box)
            q.flat[0] = real.within(DEFAULT_BOUND, self.grid).q.flat[0]
        return q

    def starts(self, lower: list[Projection]) -> Iterator[Array]:
        yield self.constant
        for fit in lower[-1:]:
            yield self.admissible(fit.denominator)

    def form(self, fit: Projection) -> ChebyshevRatio:
        p = fit.bases.key[0] @ fit.numerator.coefficients
        p = self.terms[0].array(p.reshape(-1, *self.samples.values.shape[1:]))
        return ChebyshevRatio(p, fit.denominator, self.box)

    def restricted(self, fit: Projection, candidate: Candidate, rule: str) -> Projection:
        """Bound q on the samples and a grid first, and then also where q was too low."""
        if self.grid is None:
            grid = [self.samples.points, positivity_grid(candidate.domain, self.degree[1])]
        else:
            proof = prove_positive(fit.denominator.real, 1 / DEFAULT_BOUND**2)
            grid = [self.grid, from_unit(proof.low_points[:100], self.box)]
        family = replace(self, grid=np.concatenate(grid))
        return fit.like(family, family.admissible(fit.denominator))


def _independent(columns: Array, triangle: Array) -> tuple[Array, Array]:
    """Return an orthonormal basis for columns @ triangle, and the map to those coefficients."""
    # Of columns that are alike on the samples, the one of lowest degree is taken.
    preference = 1 - 1e-9 * np.arange(triangle.shape[1])
    turn, factor, order = qr(triangle * preference, mode="economic", pivoting=True)
    rank = max(int(np.sum(np.abs(factor.diagonal()) > RANK * abs(factor[0, 0]))), 1)
    back = np.zeros((triangle.shape[1], rank), factor.dtype)
    back[order[:rank]] = back_substitute(factor[:rank, :rank], np.eye(rank))
    return columns @ turn[:, :rank], preference[:, None] * back
