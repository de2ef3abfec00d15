"""The bases in which an LP step looks for p and q."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from ..._forms import Form
from ..._forms.barycentric import Barycentric
from ..._forms.chebyshev import ChebyshevRatio
from ..._forms.coefficients import evaluate_series, from_unit, to_unit
from ..._forms.kernels import in_blocks
from ..._forms.lagrange import lagrange_basis, leja_nodes
from ..._forms.positivity import prove_positive
from ..._forms.roots import on_interval
from ..._lp.moments import chebyshev_basis, exponents
from ..._lp.program import Basis, DenseBasis
from ..._samples import Samples
from ..._types import NOISE, TINY, Array, Box, Degree, Interval
from ..greedy.spurious import AT_SAMPLE

# Where q is at least one on all checked points, a value below this between them is too near a pole.
DIP = 0.1
# Beyond the samples, a pole must keep this fraction of its distance to them from the domain.
BEYOND = 1e-4
# How far r may leave the values' range between samples, in units of that range.
SPIKE = 4
# Padding is all but constant within this many widths of where f varies.
NEAR = 3
ANYWHERE = np.array([[-np.inf], [np.inf]])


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

    def corridor(self, points: Array) -> Array:
        """Return the least and the greatest value that r may take at points from `dips`."""

    def constant(self, value: float) -> Form: ...

    def amplification(self, samples: Samples) -> float:
        """Return how far p's coefficients can exceed its values among the samples."""

    def frame(self, points: Array, weights: Array, log_q: Array) -> Frame:
        """Return a basis that suits the latest fit. `weights` is zero at a point without data."""

    def log_denominator(self, form: Any, points: Array) -> tuple[Array, Array]: ...

    def log_padding(self, form: Any, points: Array) -> Array | float:
        """Return the log of a positive factor that gives this fit's q the space's full degree."""

    def dips(self, form: Any, least: float) -> Array | None:
        """Return points that q must stay above, or None if the domain has provably no pole.

        `least` is the least q at the points that are checked already.
        """

    def crossings(self, form: Any, limit: float, side: int, size: float) -> Array:
        """Return points where r passes `limit` upwards (side 1) or downwards (-1).

        It may pass by 1e-6 times `size` in one variable, and by 1e-3 times in several.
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

    def amplification(self, samples: Samples) -> float:
        return 1.0

    def constant(self, value: float) -> Form:
        return Barycentric.constant(self.box[0][0], value)

    def frame(self, points: Array, weights: Array, log_q: Array) -> Frame:
        matrices = []
        for size, preference in zip(self.sizes, (np.log(weights + TINY), 0), strict=True):
            nodes = leja_nodes(points, preference - log_q, size)
            matrices.append(lagrange_basis(points, -log_q, points[nodes], -log_q[nodes]))
        basis, emphasis = DenseBasis(*matrices), np.maximum(weights, weights[weights > 0].min())

        def form(p: Array, q: Array) -> Form | None:
            p, q = basis.values(p, q)
            if not (q > 0).all():
                return None
            return Barycentric.through(points, p / q, log_q + np.log(q), self.degree, emphasis)

        return Frame(basis, np.ones(len(points)), form)

    def log_denominator(self, form: Barycentric, points: Array) -> tuple[Array, Array]:
        both = in_blocks(
            lambda x: np.column_stack(form.log_denominator(x)), points, max(self.sizes)
        )
        return both[:, 0], both[:, 1]

    def log_padding(self, form: Barycentric, points: Array) -> Array | float:
        """On a long interval, a q of higher degree is far from every multiple of this one."""
        missing, (centre, width) = self.degree[1] - form.stated_degree[1], self._where_f_varies
        return missing * np.log1p(np.abs(points - centre) / (NEAR * width)) if missing else 0.0

    @cached_property
    def _where_f_varies(self) -> tuple[float, float]:
        """The middle and the width of the stretch that holds most of f's variation."""
        x, f = self.samples.points, self.samples.values
        variation = np.cumsum(np.abs(np.diff(f, prepend=f[0])))
        first, middle, last = variation.searchsorted(variation[-1] * np.array([0.1, 0.5, 0.9]))
        return x[middle], (x[last] - x[max(first - 1, 0)]) or 1.0

    def corridor(self, points: Array) -> Array:
        among = (self._distinct[0] <= points) & (points <= self._distinct[-1])
        return np.where(among, np.array(self._corridor)[:, None], ANYWHERE)

    @cached_property
    def _corridor(self) -> Interval:
        low, high = self.samples.values.min(), self.samples.values.max()
        return low - SPIKE * (high - low), high + SPIKE * (high - low)

    def dips(self, form: Barycentric, least: float = 1.0) -> Array | None:
        x, ((a, b),), poles = self._distinct, self.box, form.poles()
        poles = poles[poles.imag >= 0]
        nearest = poles.real.clip(a, b)
        right = x[1:-1].searchsorted(nearest) + min(len(x) - 1, 1)
        beyond = np.maximum(x[0] - nearest, nearest - x[-1])
        allowed = np.maximum(AT_SAMPLE * (x[right] - x[right - 1]), BEYOND * beyond)
        touching = nearest[np.abs(poles - nearest) <= allowed]
        if len(touching):
            return _with_midpoints(touching, a, b)
        # A pair of poles near the axis raises a spike, about as wide as their distance from it.
        peaks = poles.real[:, None] + np.outer(poles.imag, np.tan(np.linspace(-1.5, 1.5, 101)))
        peaks, (low, high) = peaks[(x[0] < poles.real) & (poles.real < x[-1])], self._corridor
        peaks = peaks.clip(x[0], x[-1])
        height = np.abs(form(peaks.ravel()) - (low + high) / 2).reshape(peaks.shape)
        spikes = np.flatnonzero(height.max(axis=1) > 1.01 * (high - low) / 2)
        # A fit at rounding level is f itself, and may have any peak between samples.
        if not len(spikes) or self.samples.error(form) <= NOISE * self.samples.scale:
            return None
        return np.array(peaks[spikes, height[spikes].argmax(axis=1)])

    @cached_property
    def _distinct(self) -> Array:
        return np.unique(self.samples.points)

    def crossings(self, form: Barycentric, limit: float, side: int, size: float) -> Array:
        ((a, b),), shifted = self.box, form.values - (limit + side * 1e-6 * size)
        zeros = Barycentric(form.support, shifted, form.weights).zeros()
        points = _with_midpoints(on_interval(zeros, (a, b)), a, b)
        return np.array(points[side * (form(points) - limit) > 2e-6 * size])


def _with_midpoints(points: Array, a: float, b: float) -> Array:
    ends = np.concatenate([[a], np.sort(points), [b]])
    return np.unique(np.concatenate([points, ends[1:] / 2 + ends[:-1] / 2]))


@dataclass(frozen=True)
class ChebyshevSpace:
    """Any number of variables, in Chebyshev products."""

    degree: Degree
    box: Box

    @property
    def sizes(self) -> tuple[int, int]:
        m, n = (len(exponents(len(self.box), degree)) for degree in self.degree)
        return m, n

    def amplification(self, samples: Samples) -> float:
        """That is the growth of a Chebyshev polynomial from the samples' box out to the domain."""
        assert samples.box is not None
        reach = np.abs(to_unit(np.transpose(self.box), samples.box)).max()
        return float(np.cosh(self.degree[0] * np.arccosh(max(reach, 1))))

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
        tensor = np.zeros(
            (degree + 1,) * len(self.box) + coefficients.shape[1:], coefficients.dtype
        )
        tensor[tuple(exponents(len(self.box), degree).T)] = coefficients
        return tensor

    def log_denominator(self, form: ChebyshevRatio, points: Array) -> tuple[Array, Array]:
        q = evaluate_series(form.q, points, self.box)
        return np.sign(q), np.log(np.abs(q) + TINY)

    def log_padding(self, form: ChebyshevRatio, points: Array) -> float:
        return 0.0

    def corridor(self, points: Array) -> Array:
        return ANYWHERE

    def dips(self, form: ChebyshevRatio, least: float) -> Array | None:
        proof = prove_positive(form.q, DIP * least)
        return None if proof.positive else from_unit(proof.low_points, self.box)

    def crossings(self, form: ChebyshevRatio, limit: float, side: int, size: float) -> Array:
        slack = size * (1e-6 if len(self.box) == 1 else 1e-3)
        p, q = np.moveaxis(form.stacked, -1, 0)
        room = ((limit + side * slack) * q - p) * side / slack
        return from_unit(prove_positive(room, DIP).low_points, self.box)
