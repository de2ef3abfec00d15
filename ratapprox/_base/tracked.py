"""Doubles that carry their own rounding errors, and so have about 32 digits.

The error of a sum or a product of doubles is itself a double, and can be computed exactly. Dekker,
"A floating-point technique for extending the available precision" (1971).
"""

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class Tracked:
    """A `value` as doubles compute it, and the `rest` that exact arithmetic would add."""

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
