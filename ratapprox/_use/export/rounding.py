"""The rounding in straight-line code: a bound on it, and what it really is.

Each operation may be off by half a unit in its last place. Differentiating the code backwards says
how much that moves the result, and the bound is the sum of those sizes. Linnainmaa, "Taylor
expansion of the accumulated rounding error" (1976).
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._base.tracked import Tracked
from ..._base.types import Array
from ..._forms.kernels import in_blocks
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
