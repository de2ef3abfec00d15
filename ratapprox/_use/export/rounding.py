"""A bound on the rounding in straight-line code.

Each operation may be off by half a unit in its last place. Differentiating the code backwards says
how much that moves the result, and the bound is the sum of those sizes. Linnainmaa, "Taylor
expansion of the accumulated rounding error" (1976).
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._base.types import Array
from .code import Code, columns

# Room for the products of two roundings, which the derivatives leave out.
SECOND_ORDER = 1.05


@dataclass(frozen=True, eq=False)
class Term:
    """A value in the code, and its slope in each operand. Operations join the `tape` in order."""

    value: Any
    tape: list["Term"]
    operands: tuple[tuple["Term", Any], ...] = ()

    def _result(self, value: Any, *operands: tuple["Term", Any]) -> "Term":
        self.tape.append(Term(value, self.tape, operands))
        return self.tape[-1]

    def __add__(self, other: "Term") -> "Term":
        return self._result(self.value + other.value, (self, 1), (other, 1))

    def __sub__(self, other: "Term") -> "Term":
        return self._result(self.value - other.value, (self, 1), (other, -1))

    def __mul__(self, other: "Term") -> "Term":
        return self._result(self.value * other.value, (self, other.value), (other, self.value))

    def __truediv__(self, other: "Term") -> "Term":
        value = self.value / other.value
        return self._result(value, (self, 1 / other.value), (other, -value / other.value))

    def nonzero_or(self, least: "Term") -> "Term":
        is_zero = self.value == 0
        return self._result(np.where(is_zero, least.value, self.value), (self, ~is_zero))

    def tan(self) -> "Term":
        """A maths library may be off by a few units, so the result is rounded several times."""
        value = np.tan(self.value)
        result = self._result(value, (self, 1 + value**2))
        for _ in range(8):
            result = self._result(value, (result, 1))
        return result

    def bound(self, dtype: "np.finfo[Any]") -> Any:
        """Return how far code that rounds each operation to the dtype can be from this value."""
        slopes: dict[Term, Any] = {self: 1.0}
        total: Any = 0.0
        for term in reversed(self.tape):
            if term not in slopes:
                continue
            slope, size = slopes.pop(term), np.abs(term.value)
            if size.max() >= dtype.max:
                return np.inf
            # A complex product or quotient errs by up to four roundings of its modulus.
            unit = float(dtype.eps) / 2 * (8 if np.iscomplexobj(term.value) else 1)
            total = total + np.abs(slope) * unit * binade(size, float(dtype.tiny))
            for operand, factor in term.operands:
                if operand.operands:
                    slopes[operand] = slopes.get(operand, 0) + slope * factor
        return SECOND_ORDER * total


def binade(size: Array, least: float) -> Array:
    """Return the power of two below each size, or the next if the size is about to reach it."""
    power: Array = np.ldexp(0.5 * (size > 0), np.frexp(np.maximum(1.01 * size, least))[1])
    return power


def bounded_evaluation(code: Code) -> Callable[[Array], tuple[Array, Array]]:
    """Return a function from points to the results in double precision, and their rounding bounds.

    Each has one column per result. A fused multiply-add only leaves a rounding out.
    """
    run, dtype = code.compiled(), np.finfo(code.dtype)

    def evaluate(points: Array) -> tuple[Array, Array]:
        tape = list[Term]()
        results = run(points, lambda value: Term(np.array(value), tape))
        values = columns([result.value for result in results], len(points))
        bounds = columns([result.bound(dtype) for result in results], len(points))
        tape.clear()  # it and its terms hold each other
        return values, bounds

    return evaluate
