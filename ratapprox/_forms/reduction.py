"""Parity and the zeros of a relative error, taken out of a problem.

The fit is r(x) = factor(x) R(t), with t = x**2 under a parity and t = x otherwise. R has a lower
type, and fits f / factor with the weight times |factor|.
"""

from dataclasses import dataclass, replace

import numpy as np

from .._base.errors import InputError
from .._base.types import Array, Degree, Range
from .._domains import Interval
from .._samples import Samples
from . import Form
from .barycentric import Barycentric
from .factored import Factored
from .polish import polished


@dataclass(frozen=True, eq=False)
class Reduction:
    """The factor is prod(x - zeros), in which a multiple zero repeats."""

    parity: str | None
    relative: bool
    zeros: Array

    @classmethod
    def of(cls, parity: str | None, relative: bool, zeros: Array, span: Range) -> "Reduction":
        """Add to f's zeros on the span those that the parity brings."""
        if parity is None:
            return cls(parity, relative, zeros)
        at_origin, side = int(np.count_nonzero(zeros == 0)), zeros[zeros * (sum(span) or 1) > 0]
        side = zeros[zeros > 0] if np.isinf(span).all() else side
        if at_origin and at_origin % 2 != (parity == "odd"):
            raise InputError(f"parity={parity!r} does not suit f's zero at x = 0. Leave it out.")
        origin = np.zeros(max(at_origin, int(parity == "odd")))
        return cls(parity, relative, np.concatenate([side, -side, origin]))

    def degree(self, degree: Degree) -> Degree:
        """Return R's type. Its numerator's is negative if only r = 0 has the zeros."""
        m, n = degree[0] - len(self.zeros), degree[1]
        return (m, n) if self.parity is None else (m // 2, n // 2)

    def interval(self, span: Range) -> Interval:
        """Return the values that t takes on a span of x."""
        t = self._variable(np.array([*span, np.clip(0, *span)]))
        return Interval(float(t.min()), float(t.max()))

    def mirrored(self, x: Array, span: Array | Range) -> Array:
        """Return the points, and under a parity their mirror images, within the span."""
        x = x if self.parity is None else np.union1d(x, -x)
        return x[(span[0] <= x) & (x <= span[1])]

    def inverse(self, t: Array, span: Range) -> Array:
        """Return the points of the span at which the variable has these values."""
        return t if self.parity is None else self.mirrored(np.sqrt(t), span)

    def reduce(self, samples: Samples) -> Samples:
        """Return the samples for R, sorted and with positive weights."""
        if self.parity is None and not len(self.zeros) and samples.all_weights.all():
            return samples
        factor = self._factor(samples.points)
        weights = samples.weighted(np.abs(factor))
        t, keep = self._variable(samples.points), np.flatnonzero(weights > 0)
        keep = keep[np.argsort(t[keep], kind="stable")]
        return Samples(t[keep], samples.values[keep] / factor[keep], weights[keep])

    def restore(self, form: Form, t: Array, reference: Array | None = None) -> Form:
        """Return r from R, with its support among the zeros and R's samples t.

        On an infinite interval those run too far out, and a `reference` in x takes their place.
        """
        reduced, reference = Barycentric.of(form, t), t[:0] if reference is None else reference
        if not reduced.values.any() or (self.parity is None and not len(self.zeros)):
            return reduced
        if len(reference) <= 2 * max(reduced.stated_degree) + len(self.zeros):
            t = np.append(
                t[:: len(t) // (4 * sum(reduced.stated_degree) + 20) + 1], reduced.support
            )
            reference = np.append(reference, self.inverse(t, (-np.inf, np.inf)))
        if len(np.unique(self.zeros)) < len(self.zeros):
            return Factored(
                self.zeros, replace(self, zeros=self.zeros[:0])._merged(reduced, reference)
            )
        return self._merged(reduced, reference)

    def _merged(self, reduced: Barycentric, x: Array) -> Barycentric:
        """Return r in one barycentric form, where a simple zero is a support point."""
        if self.parity is None and not len(self.zeros):
            return reduced
        (m, n), double = reduced.stated_degree, 1 if self.parity is None else 2
        degree, zeros = (double * m + len(self.zeros), double * n), np.unique(self.zeros)
        x = np.concatenate([zeros, np.setdiff1d(self.mirrored(x, (-np.inf, np.inf)), zeros)])
        t = self._variable(x)
        values = reduced(t) * self._factor(x)
        size = np.abs(values)
        weight = 1 / size.clip(size[len(zeros) :].min()) if self.relative else np.ones(len(x))
        sign, log_q = reduced.log_denominator(t)
        form = Barycentric.through(x, values, log_q, degree, weight, range(len(zeros)), sign)
        return polished(replace(form, shifted=reduced.shifted), Samples(x, values, weight))[0]

    def _variable(self, x: Array) -> Array:
        return x if self.parity is None else x * x

    def _factor(self, x: Array) -> Array:
        factor: Array = (x[:, None] - self.zeros).prod(axis=1)
        return factor
