"""The bases in which an LP step looks for p and q."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from .._forms import Form
from .._forms.barycentric import Barycentric
from .._forms.chebyshev import ChebyshevRatio
from .._forms.coefficients import evaluate_series, from_unit, to_unit
from .._forms.kernels import in_blocks
from .._forms.lagrange import lagrange_basis, leja_nodes
from .._forms.positivity import prove_positive
from .._lp.moments import chebyshev_basis, exponents
from .._lp.program import Basis, DenseBasis
from .._samples import Samples
from .._types import NOISE, TINY, Array, Box, Degree, Interval

# Where q is at least one on all checked points, a value below this between them is too near a pole.
DIP = 0.1
# A pair of poles this near the axis, relative to its distance from the support, is a real one.
REAL = 1e-6
# How far r may leave the values' range between samples, in units of that range.
SPIKE = 2


@dataclass(frozen=True, eq=False)
class Frame:
    """A basis at some points, the latest q in its units, and the fit that coefficients give."""

    basis: Basis
    q: Array
    form: Callable[[Array, Array], Form | None]


class Space(Protocol):
    """The rational functions of one type, in some representation."""

    @property
    def sizes(self) -> tuple[int, int]: ...

    @property
    def corridor(self) -> Interval:
        """The values that r must keep between at the points that `dips` returns."""

    def constant(self, value: float) -> Form: ...

    def frame(self, points: Array, weights: Array, log_q: Array) -> Frame:
        """Return a basis that suits the latest fit. `weights` is zero at a point without data."""

    def log_denominator(self, form: Any, points: Array) -> tuple[Array, Array]: ...

    def dips(self, form: Any, least: float) -> Array | None:
        """Return points that q must stay above, or None if the domain has provably no pole.

        `least` is the least q at the points that are checked already.
        """


@dataclass(frozen=True)
class LagrangeSpace:
    """One variable, in Lagrange bases divided by the latest q, which hold any range of q.

    As q has no bound, the best fit to samples that it cannot resolve may tend to a double pole
    between two of them. So r must also keep to a wide corridor around the samples' values.
    """

    degree: Degree
    box: Box
    samples: Samples

    @property
    def sizes(self) -> tuple[int, int]:
        return self.degree[0] + 1, self.degree[1] + 1

    def constant(self, value: float) -> Form:
        return Barycentric.constant(self.box[0][0], value)

    def frame(self, points: Array, weights: Array, log_q: Array) -> Frame:
        matrices = []
        for size, preference in zip(self.sizes, (np.log(weights + TINY), 0), strict=True):
            nodes = leja_nodes(points, preference - log_q, size)
            matrices.append(lagrange_basis(points, -log_q, points[nodes], -log_q[nodes]))
        basis = DenseBasis(*matrices)

        def form(p: Array, q: Array) -> Form | None:
            p, q = basis.values(p, q)
            if not (q > 0).all():
                return None
            return Barycentric.through(points, p / q, log_q + np.log(q), self.degree)

        return Frame(basis, np.ones(len(points)), form)

    def log_denominator(self, form: Barycentric, points: Array) -> tuple[Array, Array]:
        both = in_blocks(lambda x: np.column_stack(form.log_denominator(x)), points, max(self.sizes))
        return both[:, 0], both[:, 1]

    @cached_property
    def corridor(self) -> Interval:
        low, high = self.samples.values.min(), self.samples.values.max()
        return low - SPIKE * (high - low), high + SPIKE * (high - low)

    def dips(self, form: Barycentric, least: float = 1.0) -> Array | None:
        poles, ((a, b),) = form.poles(), self.box
        poles = poles[(a <= poles.real) & (poles.real <= b) & (poles.imag >= 0)]
        gap = np.abs(poles.real[:, None] - form.support).min(axis=1)
        real = poles.real[poles.imag <= REAL * gap]
        if len(real):
            ends = np.concatenate([[a], real, [b]])
            return np.unique(np.concatenate([real, ends[1:] / 2 + ends[:-1] / 2]))
        # A pair of poles near the axis raises a spike, within its own distance of their real part.
        x, (low, high) = self.samples.points, self.corridor
        peaks = (poles.real + np.outer([-1, 0, 1], poles.imag)).ravel()
        peaks = peaks[(x[0] < peaks) & (peaks < x[-1])]
        peaks = peaks[np.abs(form(peaks) - (low + high) / 2) > high - low]
        # A fit at rounding level is f itself, and may have any peak between samples.
        exact = len(peaks) and self.samples.error(form) <= NOISE * self.samples.scale
        return peaks if len(peaks) and not exact else None


@dataclass(frozen=True)
class ChebyshevSpace:
    """Any number of variables, in Chebyshev products."""

    degree: Degree
    box: Box
    corridor: Interval = (-np.inf, np.inf)

    @property
    def sizes(self) -> tuple[int, int]:
        m, n = (len(exponents(len(self.box), degree)) for degree in self.degree)
        return m, n

    def constant(self, value: float) -> Form:
        one = np.ones((1,) * len(self.box))
        return ChebyshevRatio(value * one, one, self.box)

    def frame(self, points: Array, weights: Array, log_q: Array) -> Frame:
        basis = chebyshev_basis(to_unit(points, self.box), self.degree)
        return Frame(basis, np.exp(log_q), self.form)

    def form(self, p: Array, q: Array) -> ChebyshevRatio:
        m, n = self.degree
        return ChebyshevRatio(self._tensor(p, m), self._tensor(q, n), self.box)

    def _tensor(self, coefficients: Array, degree: int) -> Array:
        tensor = np.zeros((degree + 1,) * len(self.box) + coefficients.shape[1:], coefficients.dtype)
        tensor[tuple(exponents(len(self.box), degree).T)] = coefficients
        return tensor

    def log_denominator(self, form: ChebyshevRatio, points: Array) -> tuple[Array, Array]:
        q = evaluate_series(form.q, points, self.box)
        return np.sign(q), np.log(np.abs(q) + TINY)

    def dips(self, form: ChebyshevRatio, least: float) -> Array | None:
        proof = prove_positive(form.q, DIP * least)
        return None if proof.positive else from_unit(proof.low_points, self.box)
