"""A function of mpmath's numbers, on an interval.

It is sampled where its values rounded to doubles would be. Only the differences between f and a
fit need more digits, so each sample keeps the exact value beside the rounded one.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, cast

import numpy as np

from .._base.errors import InputError
from .._base.precision import GUARD_DIGITS, balls, each, fractions, guarded_bits, mpmath, working
from .._base.types import EPS, Array
from .._input.arguments import read_choice, read_count
from .._input.limits import MAX_DIGITS
from .._samples import PreciseSamples, Samples
from . import Interval, read_path
from .continuum import Continuum

# The order of the differences that show rounding in f. On steps of 1e-5 of the distance over which
# f changes, they are about 1e-40 of f without it.
ORDER = 8
HINT = "Write f with mpmath's functions, as in lambda x: mpmath.exp(-x), or leave digits out."


@dataclass(frozen=True, eq=False)
class PreciseFunction:
    """f as a function of one float to a float. It remembers each value with all its digits."""

    f: Callable[..., Any]
    digits: int
    _known: dict[float, Any] = field(default_factory=dict)

    def working(self) -> Any:
        """Return the context in which to call it."""
        return working(guarded_bits(self.digits))

    def exactly(self, x: Any) -> Any:
        mp = mpmath()
        value = self.f(mp.mpc(x) if type(x) is complex else mp.mpf(x))
        return value if type(value) is mp.mpf else mp.mpmathify(np.asarray(value, object)[()])

    def _value(self, x: float) -> Any:
        if (value := self._known.get(x)) is None:
            value = self._known[x] = self.exactly(x)
        return value

    def __call__(self, x: float) -> complex:
        value = self._value(x)
        return complex(value) if hasattr(value, "_mpc_") else float(value)

    def with_digits(self, samples: Samples) -> Samples:
        """Return its own samples with their exact values, if they are real."""
        if not samples.is_real:
            return samples
        values = balls(each(lambda x: self._value(x).real, samples.points))
        return PreciseSamples.of(
            samples, np.column_stack([balls(samples.points), values]), self.digits
        )

    def beside(self, samples: PreciseSamples, steps: Array) -> PreciseSamples:
        """Return the samples with their exact points moved by steps too small for a double."""
        x = each(mpmath().mpf, samples.points) + steps
        values = balls(each(lambda t: self.exactly(t).real, x))
        return PreciseSamples.of(samples, np.column_stack([balls(x), values]), self.digits)

    def root(self, zero: float, step: float, order: int, noise: float) -> Any:
        """Return the zero of this order that lies within a step of a rounded one."""
        mp = mpmath()
        root = mp.mpf(zero)
        if abs(self.exactly(root)) > 10.0**-self.digits * abs(self.exactly(root + step)):
            slope = mp.diffun(self.exactly, order - 1)
            root = mp.findroot(slope, (root, root + step), verify=False).real
        if not abs(self.exactly(root)) <= noise:
            raise InputError(
                f"f is nearly zero at x = {zero:.16g}, but not with all its digits, so "
                "weight='relative' cannot follow it. Narrow the domain, or use the absolute error."
            )
        return root

    def flaw(self, x: Array, reach: Array) -> str | None:
        """Say why f cannot give the digits, judged within `reach` to the right of each x."""
        signs = [(-1) ** k * math.comb(ORDER, k) for k in range(ORDER + 1)]
        mp, noisy = mpmath(), 0
        for start, step in zip(x.tolist(), (1.234567e-5 * reach).tolist(), strict=True):
            try:
                values = [self.exactly(start + k * mp.mpf(step)) for k in range(ORDER + 1)]
            except (TypeError, AttributeError) as error:
                return f"f does not take one of mpmath's numbers and return one ({error})"
            except (ValueError, ArithmeticError):
                continue  # the sampling reports where f fails
            noisy += abs(mp.fdot(signs, values)) > EPS / 1e6 * abs(values[0])
        if noisy > len(x) / 4:
            return "f returns only floats, or computes with them, so it has about 16 digits"
        return None

    def flaw_on(self, a: float, b: float) -> str | None:
        """The same on an interval, on a scale that no f is likely to change on."""
        low = a if np.isfinite(a) else min(b, 0.0) - max(abs(b), 2.0) if np.isfinite(b) else -2.0
        high = b if np.isfinite(b) else max(low, 0.0) + max(abs(low), 2.0)
        x = low + (high - low) * np.linspace(0.0127, 0.9713, 12)
        return self.flaw(x, np.full(len(x), min(high - low, np.abs(x).max()) / 100))


@dataclass
class PreciseContinuum(Continuum):
    """A `PreciseFunction` on an interval."""

    f: PreciseFunction

    def sample(self, x: Array) -> Samples:
        return self.f.with_digits(super().sample(x))

    @cached_property
    def zeros(self) -> tuple[Array, Array]:
        """Rounding in f hides nothing beside a simple zero, so the error is measured nearer."""
        zeros, radii = super().zeros
        simple = (zeros[:, None] == zeros).sum(axis=1) == 1
        return zeros, np.maximum(np.where(simple, radii / 1000, radii), 100 * np.spacing(zeros))

    def roots(self, zeros: Array) -> Array:
        """Return f's zeros and their mirror images with all their digits, and others unchanged."""
        exact, (places, radii) = dict[float, Any](), self.zeros
        noise = 10.0 ** -(self.f.digits + 4) * np.abs(self(self.grid)).max()
        for zero, k, order in zip(
            *np.unique(places, return_index=True, return_counts=True), strict=True
        ):
            step = radii[k] * (1 if zero < self.grid[-1] else -1)
            root = self.f.root(zero, step, int(order), noise)
            exact = {-zero: -root} | exact | {zero: root}
        return fractions([exact.get(zero, zero) for zero in zeros.tolist()])

    def _asymmetry(self, x: Array, sign: int) -> float:
        here, there = (cast(PreciseSamples, self.f.with_digits(Samples(t, t))) for t in (x, -x))
        difference = (here.exact[:, 1] - sign * there.exact[:, 1]).astype(float)
        return float(np.abs(difference).max() / here.rounding_share)


def read_precise_function(f: Any, digits: Any) -> PreciseFunction:
    return PreciseFunction(f, read_count("digits", digits, least=16, most=MAX_DIGITS))


def read_precise_continuum(f: PreciseFunction, ends: Any, weight: Any) -> PreciseContinuum:
    """Check the arguments of a best fit with `digits`."""
    if not callable(weight):
        read_choice("weight", weight, (None, "relative"))
    if not isinstance(domain := read_path(ends, "domain"), Interval):
        raise InputError(
            f"digits needs one real interval, and the domain is {domain}. For two that mirror "
            "each other, pass one of them and a parity."
        )
    if flaw := f.flaw_on(*domain.span):
        raise InputError(f"digits={f.digits} cannot be reached: {flaw}. {HINT}")
    function = PreciseContinuum(f, domain, weight, single=True)
    if not function.is_real:
        raise InputError(f"digits needs a real f, and f is complex in part of {domain}.")
    if 0 < function.sample(function.grid).scale < 10.0 ** (f.digits + GUARD_DIGITS - 300):
        raise InputError(
            f"f is so small that an error of {f.digits} digits less would underflow as a float. "
            "Scale f up, or lower digits."
        )
    return function
