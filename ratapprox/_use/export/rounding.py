"""A bound on the rounding in straight-line code, by running error analysis.

Higham, "Accuracy and Stability of Numerical Algorithms", section 3.3.
"""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

from ..._base.types import Array
from .code import Code

NUMBER = r"\d[\d.]*(?:e[-+]?\d+)?"
SIGNED = rf"(?:{NUMBER}|\(-{NUMBER}\))"
LITERAL = rf"(\({SIGNED} \+ {SIGNED} \* 1j\)|(?<![\w.]){NUMBER})"


@dataclass(frozen=True, eq=False)
class Rounded:
    """A value, and how far from it code can be that rounds each operation to this `dtype`."""

    value: Any
    bound: Any
    dtype: np.finfo[Any]

    def _result(self, value: Array, inherited: Array) -> "Rounded":
        # A complex product or quotient errs by up to four roundings.
        unit = float(self.dtype.eps) / 2 * (4 if np.iscomplexobj(value) else 1)
        size = np.abs(value) + inherited
        own = np.where(size < self.dtype.max, unit * size + self.dtype.smallest_subnormal, np.inf)
        return Rounded(value, inherited + own * (size != 0), self.dtype)

    def _sum(self, other: "Rounded", operation: Callable[[Any, Any], Any]) -> "Rounded":
        return self._result(operation(self.value, other.value), self.bound + other.bound)

    def __add__(self, other: "Rounded") -> "Rounded":
        return self._sum(other, operator.add)

    def __sub__(self, other: "Rounded") -> "Rounded":
        return self._sum(other, operator.sub)

    def __neg__(self) -> "Rounded":
        return Rounded(-self.value, self.bound, self.dtype)

    def __mul__(self, other: "Rounded") -> "Rounded":
        inherited = self.bound * np.abs(other.value) + other.bound * np.abs(self.value)
        return self._result(self.value * other.value, inherited + self.bound * other.bound)

    def __truediv__(self, other: "Rounded") -> "Rounded":
        value, least = self.value / other.value, np.maximum(np.abs(other.value) - other.bound, 0)
        return self._result(value, (self.bound + other.bound * np.abs(value)) / least)

    def __eq__(self, other: Any) -> Any:
        return self.value == other.value

    def where(self, condition: Array, other: "Rounded") -> "Rounded":
        value = np.where(condition, self.value, other.value)
        return Rounded(value, np.where(condition, self.bound, other.bound), self.dtype)


def bounded_evaluation(code: Code, results: list[str]) -> Callable[[Array], tuple[Array, Array]]:
    """Return a function from points to the results in double precision, and their rounding bounds.

    Each has one column per result. A fused multiply-add only leaves a rounding out.
    """
    real, dtype = np.dtype(code.dtype).type, np.finfo(code.dtype)
    lines = [f"{name} = {expression}" for name, expression in code.needed(results)]
    text = "\n".join([*lines, f"results = [{', '.join(results)}]"])
    program = compile(re.sub(LITERAL, r"exact(\1)", text), "<exported code>", "exec")

    def exact(number: complex) -> Rounded:
        value, imag = np.float64(real(number.real)), float(real(number.imag))
        return Rounded(value + 1j * imag if imag else value, 0.0, dtype)

    def evaluate(points: Array) -> tuple[Array, Array]:
        columns = (points.clip(*code.clamp) if code.clamp else points).reshape(len(points), -1).T
        names: dict[str, Any] = {
            name: Rounded(x, 0.0, dtype) for name, x in zip(code.arguments, columns, strict=True)
        }
        names |= {"exact": exact, "np": SimpleNamespace(where=lambda c, a, b: a.where(c, b))}
        exec(program, names)  # our own arithmetic: none of the user's text is in it
        zeros = np.zeros(len(points))
        values = np.column_stack([zeros + result.value for result in names["results"]])
        return values, np.column_stack([zeros + result.bound for result in names["results"]])

    return evaluate
