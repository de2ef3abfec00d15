"""Parity and the zeros of a relative error, taken out of a problem.

The fit is r(x) = factor(x) R(t), with t = x**2 under a parity and t = x otherwise. R has a lower
type, and fits f / factor with the weight times |factor|.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..._forms import Form
from ..._forms.barycentric import Barycentric
from ..._forms.factored import Factored
from ..._samples import Samples
from ..._types import Array, Degree
from .polish import polished


@dataclass(frozen=True, eq=False)
class Reduction:
    """The factor is prod(x - zeros), in which a multiple zero repeats."""

    parity: str | None
    relative: bool
    zeros: Array

    def variable(self, x: Array) -> Array:
        return x if self.parity is None else x * x

    def degree(self, degree: Degree) -> Degree:
        """Return R's type. Its numerator's is negative if only r = 0 has the zeros."""
        m, n = degree[0] - len(self.zeros), degree[1]
        return (m, n) if self.parity is None else (m // 2, n // 2)

    def reduce(self, samples: Samples) -> tuple[Samples, Array]:
        """Return the samples for R, sorted, and the x of each."""
        factor = self._factor(samples.points)
        weights = samples.weighted(np.abs(factor))
        t, keep = self.variable(samples.points), np.flatnonzero(weights > 0)
        keep = keep[np.argsort(t[keep], kind="stable")]
        reduced = Samples(t[keep], samples.values[keep] / factor[keep], weights[keep])
        return reduced, samples.points[keep]

    def restore(self, reduced: Barycentric, x: Array) -> Form:
        """Return r from R, with its support among the zeros and these points."""
        if not reduced.values.any():
            return Barycentric.constant(x[0], 0.0)
        if len(np.unique(self.zeros)) < len(self.zeros):
            rest = replace(self, zeros=self.zeros[:0])._merged(reduced, x)
            return Factored(self.zeros, rest)
        return self._merged(reduced, x)

    def _merged(self, reduced: Barycentric, x: Array) -> Barycentric:
        """Return r in one barycentric form, where a simple zero is a support point."""
        if self.parity is None and not len(self.zeros):
            return reduced
        (m, n), double = reduced.stated_degree, 1 if self.parity is None else 2
        degree, zeros = (double * m + len(self.zeros), double * n), np.unique(self.zeros)
        x = np.concatenate([zeros, np.setdiff1d(x if double == 1 else np.append(-x, x), zeros)])
        t = self.variable(x)
        values = reduced(t) * self._factor(x)
        size = np.abs(values)
        weight = 1 / size.clip(size[len(zeros) :].min()) if self.relative else np.ones(len(x))
        log_q = reduced.log_denominator(t)[1]
        form = Barycentric.through(x, values, log_q, degree, weight, range(len(zeros)))
        return polished(replace(form, careful=reduced.careful), Samples(x, values, weight))[0]

    def _factor(self, x: Array) -> Array:
        factor: Array = (x[:, None] - self.zeros).prod(axis=1)
        return factor
