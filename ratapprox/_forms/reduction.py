"""Parity and the zeros of a relative error, taken out of a problem.

The fit is r(x) = factor(x) R(t), with t = x**2 under a parity and t = x otherwise. R has a lower
type, and fits f / factor with the weight times |factor|.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._base.errors import InputError
from .._base.types import Array, Degree, Range
from .._domains import Interval
from .._samples import Samples
from . import Form
from .barycentric import Barycentric
from .even import Even
from .factored import Factored
from .partial_fractions import PartialFractions


@dataclass(frozen=True, eq=False)
class Reduction:
    """The factor is prod(x - zeros), in which a multiple zero repeats."""

    parity: str | None
    zeros: Array

    @classmethod
    def of(cls, parity: str | None, zeros: Array, span: Range) -> "Reduction":
        """Add to f's zeros on the span those that the parity brings."""
        if parity is None:
            return cls(parity, zeros)
        at_origin, side = int(np.count_nonzero(zeros == 0)), zeros[zeros * (sum(span) or 1) > 0]
        side = zeros[zeros > 0] if np.isinf(span).all() else side
        if at_origin and at_origin % 2 != (parity == "odd"):
            raise InputError(f"parity={parity!r} does not suit f's zero at x = 0. Leave it out.")
        origin = np.zeros(max(at_origin, int(parity == "odd")))
        return cls(parity, np.concatenate([side, -side, origin]))

    @classmethod
    def behind(cls, form: Form) -> tuple["Reduction", Form]:
        """Return the reduction and the R that `restore` made this form from."""
        zeros, rest = (form.roots, form.rest) if isinstance(form, Factored) else (np.empty(0), form)
        if isinstance(rest, Even):
            return cls("odd" if len(zeros) % 2 else "even", zeros), rest.rest
        return cls(None, zeros), rest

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
        factor = self.factor(samples.points)
        weights = samples.weighted(np.abs(factor))
        t, keep = self._variable(samples.points), np.flatnonzero(weights > 0)
        keep = keep[np.argsort(t[keep], kind="stable")]
        return Samples(t[keep], samples.values[keep] / factor[keep], weights[keep])

    def restore(self, core: Any) -> Form:
        """Return r from R."""
        if isinstance(core, Barycentric) and not core.values.any():
            return core
        rest = core if self.parity is None else Even(core)
        return Factored(self.zeros, rest) if len(self.zeros) else rest

    def symmetrized(self, fractions: PartialFractions) -> PartialFractions:
        """Return r's partial fractions, with its parity made exact."""
        return fractions.symmetrized((-1) ** len(self.zeros)) if self.parity else fractions

    def _variable(self, x: Array) -> Array:
        return x if self.parity is None else x * x

    def factor(self, x: Array, shifts: Array | complex = 0) -> Array:
        """Return the factor at x, with each zero moved by its shift."""
        if not len(self.zeros):
            return np.ones(len(x))
        factor: Array = (x[:, None] - self.zeros - shifts).prod(axis=1)
        return factor
