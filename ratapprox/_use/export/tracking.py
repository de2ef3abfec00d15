"""The rounding errors that straight-line code really makes.

The error of a sum or a product of doubles is itself a double, and can be computed exactly. Dekker,
"A floating-point technique for extending the available precision" (1971).
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._base.types import Array
from ..._forms.kernels import in_blocks
from .code import Code, columns


@dataclass(frozen=True, eq=False)
class Tracked:
    """A `value` as the code computes it, and the `rest` that exact arithmetic would add."""

    value: Any
    rest: Any = 0.0

    def __add__(self, other: "Tracked") -> "Tracked":
        total = self.value + other.value
        part = total - self.value
        lost = (self.value - (total - part)) + (other.value - part)
        return Tracked(total, lost + (self.rest + other.rest))

    def __sub__(self, other: "Tracked") -> "Tracked":
        return self + Tracked(-other.value, -other.rest)

    def __mul__(self, other: "Tracked") -> "Tracked":
        product, lost = _product(self.value, other.value)
        return Tracked(
            product, lost + (self.rest * (other.value + other.rest) + self.value * other.rest)
        )

    def __truediv__(self, other: "Tracked") -> "Tracked":
        quotient = self.value / other.value
        product, lost = _product(quotient, other.value)
        remainder = (self.value - product) - lost + (self.rest - quotient * other.rest)
        return Tracked(quotient, remainder / (other.value + other.rest))

    def nonzero_or(self, least: "Tracked") -> "Tracked":
        is_zero = self.value == 0
        return Tracked(np.where(is_zero, least.value, self.value), self.rest * ~is_zero)

    def tan(self) -> "Tracked":
        """The maths library's own error is not known, and is left out."""
        value = np.tan(self.value)
        return Tracked(value, self.rest * (1 + value**2))


def _product(a: Any, b: Any) -> tuple[Any, Any]:
    (a_high, a_low), (b_high, b_low), product = _halves(a), _halves(b), a * b
    return product, ((a_high * b_high - product) + a_high * b_low + a_low * b_high) + a_low * b_low


def _halves(a: Any) -> tuple[Any, Any]:
    scaled = (2**27 + 1) * a
    high = scaled - (scaled - a)
    return high, a - high


def computed(code: Code, points: Array) -> tuple[Array, Array]:
    """Return the code's results in its own dtype, and what exact arithmetic would add to them.

    Both have one column per function. The rounding of complex doubles is not followed.
    """
    run, narrow = code.compiled(), code.dtype == "float32"

    def single(value: Any) -> Array:
        return np.asarray(value, np.complex64 if np.iscomplexobj(value) else np.float32)

    def block(x: Array) -> Array:
        if narrow or code.is_complex:
            exact = columns(run(x, np.asarray), len(x))
            values = columns(run(x, single), len(x)) if narrow else exact
            return np.stack([values, exact - values])
        results = run(x, lambda value: Tracked(np.asarray(value)))
        parts = [result.value for result in results], [result.rest for result in results]
        return np.stack([columns(part, len(x)) for part in parts])

    both = in_blocks(lambda x: block(x).swapaxes(0, 1), points, min(len(code.lines) // 50 + 20, 50))
    return both[:, 0], np.nan_to_num(both[:, 1], posinf=0, neginf=0)
