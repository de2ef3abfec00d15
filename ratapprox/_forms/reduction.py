"""A parity, a period, or the zeros of a relative error, taken out of a problem.

The fit is r(x) = factor(x) R(t), with t = x**2 under a parity and t = x otherwise. R has a lower
type, and fits f / factor with the weight times |factor|.
"""

from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from .._base.errors import InputError
from .._base.types import EPS, Array, Degree, Range
from .._domains import Domain, Interval, Periodic
from .._samples import Samples
from . import Form
from .barycentric import Barycentric
from .even import Even
from .factored import Factored
from .partial_fractions import PartialFractions
from .trigonometric import Trigonometric, tangent

NO_ZEROS = np.empty(0)


@dataclass(frozen=True, eq=False)
class Reduction:
    """The factor is prod(x - zeros), in which a multiple zero repeats."""

    parity: str | None
    zeros: Array

    @classmethod
    def on(
        cls, domain: Domain, samples: Samples, parity: str | None = None, zeros: Array = NO_ZEROS
    ) -> "Reduction":
        """Return the reduction for f's samples. A parity brings more zeros than f's own."""
        if isinstance(domain, Periodic):
            return HalfAngle.of(domain, samples)
        if parity is None:
            return cls(parity, zeros)
        span = domain.ends[0]
        at_origin, side = int(np.count_nonzero(zeros == 0)), zeros[zeros * (sum(span) or 1) > 0]
        side = zeros[zeros > 0] if np.isinf(span).all() else side
        if at_origin and at_origin % 2 != (parity == "odd"):
            raise InputError(f"parity={parity!r} does not suit f's zero at x = 0. Leave it out.")
        origin = np.zeros(max(at_origin, int(parity == "odd")))
        return cls(parity, np.concatenate([side, -side, origin]))

    @classmethod
    def behind(cls, form: Form) -> tuple["Reduction", Form]:
        """Return the reduction and the R that `restore` made this form from."""
        if isinstance(form, Trigonometric):
            return HalfAngle(None, NO_ZEROS, form.centre, form.period, form.start), form.rest
        if reduced := getattr(form, "reduced", None):
            return cast(tuple[Reduction, Form], reduced)
        zeros, rest = (form.roots, form.rest) if isinstance(form, Factored) else (np.empty(0), form)
        if isinstance(rest, Even):
            return cls("odd" if len(zeros) % 2 else "even", zeros), rest.rest
        return cls(None, zeros), rest

    def degree(self, degree: Degree) -> Degree:
        """Return R's type. Its numerator's is negative if only r = 0 has the zeros."""
        m, n = degree[0] - len(self.zeros), degree[1]
        return (m, n) if self.parity is None else (m // 2, n // 2)

    def domain(self, domain: Domain) -> Domain:
        """Return the values that t takes on a domain of x."""
        if self.parity is None:
            return domain
        span = domain.ends[0]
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
        is_counted = samples.weights is None or samples.weights.all()
        if self.parity is None and not len(self.zeros) and is_counted:
            return samples
        factor = self.factor(samples.points)
        weights = samples.weighted(np.abs(factor))
        t, keep = self._variable(samples.points), np.flatnonzero(weights > 0)
        keep = keep[np.argsort(t[keep], kind="stable")]
        kept = samples[keep]
        return replace(
            kept,
            points=t[keep],
            values=kept.values / factor[keep],
            weights=weights[keep],
            pinned=None,
        )

    def restore(self, core: Any) -> Form:
        """Return r from R."""
        if isinstance(core, Barycentric) and core.is_zero:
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


@dataclass(frozen=True, eq=False)
class HalfAngle(Reduction):
    """r(x) = R(t), with t = tan(pi (x - centre) / period). One period becomes the whole line."""

    centre: float
    period: float
    start: float

    @property
    def turn(self) -> tuple[float, float]:
        """The centre and the slope, for code that writes t as tan((x - centre) * slope)."""
        return self.centre, np.pi / self.period

    @classmethod
    def of(cls, domain: Periodic, samples: Samples) -> "HalfAngle":
        """Let t be infinite inside a wide gap between samples, at a place where f is calm."""
        if samples.pinned is not None:
            raise InputError(
                "f vanishes at a sample, and weight='relative' does not allow that on a Periodic "
                "domain. Use the absolute error."
            )
        period = domain.period
        x, first = np.unique(np.mod(samples.points, period), return_index=True)
        f, gaps = samples.values[first].reshape(len(x), -1), np.diff(x, append=x[0] + period)
        change = np.abs(np.roll(f, -1, axis=0) - f).max(axis=1)
        change = change + np.roll(change, 1) + np.roll(change, -1)
        k = np.where(gaps >= min(period / len(x), gaps.max()) / 2, change, np.inf).argmin()
        # Off the middle, so that no finer grid meets it.
        return cls(None, NO_ZEROS, float(x[k] + 0.4127 * gaps[k] - period / 2), period, domain.a)

    def degree(self, degree: Degree) -> Degree:
        if degree[0] != degree[1]:
            raise InputError(f"On a Periodic domain deg is one number of harmonics, not {degree}.")
        return 2 * degree[0], 2 * degree[1]

    def domain(self, domain: Domain) -> Domain:
        return Interval(-np.inf, np.inf)

    def inverse(self, t: Array, span: Range) -> Array:
        x = self.centre + np.arctan(t) * (self.period / np.pi)
        return np.sort(self.start + np.mod(x - self.start, self.period))

    def reduce(self, samples: Samples) -> Samples:
        """Points that are whole periods apart, but for their rounding, become one."""
        samples = samples[samples.all_weights > 0]
        t = tangent(samples.points, self.centre, self.period)
        order, rounding = np.argsort(t), 4 * EPS * (np.abs(samples.points).max() / self.period + 1)
        new = np.diff(np.arctan(t[order]), prepend=-np.inf) > rounding
        return replace(samples[order], points=t[order][new][np.cumsum(new) - 1])

    def restore(self, core: Any) -> Form:
        return Trigonometric(core, self.centre, self.period, self.start)
