"""Straight-line arithmetic, in expressions that C and NumPy both read."""

import math
import re
from dataclasses import dataclass, field

import numpy as np

VARIABLE = r"\b[tx]\d*\b"


@dataclass
class Code:
    """Assignments in order. Both languages do the same operations, so both round alike.

    x is first brought within `clamp`, beyond which the function is constant and powers overflow.
    """

    language: str
    dtype: str
    arguments: list[str]
    is_complex: bool
    lines: list[tuple[str, str]] = field(default_factory=list)
    overflows: bool = False
    clamp: tuple[float, float] | None = None

    def number(self, value: complex) -> str:
        """Return a literal, rounded to the dtype."""
        if value.imag:
            in_c = "I" if self.dtype == "float32" else "(double complex)I"
            unit = in_c if self.language != "numpy" else "1j"
            return f"({self.number(value.real)} + {self.number(value.imag)} * {unit})"
        with np.errstate(over="ignore"):
            rounded = np.dtype(self.dtype).type(value.real)
        if not math.isfinite(rounded):
            self.overflows, rounded = True, 0.0
        text = str(rounded) + "f" * (self.language != "numpy" and self.dtype == "float32")
        return f"({text})" if text[0] == "-" else text

    def let(self, expression: str) -> str:
        """Return the name of a new variable that holds the expression."""
        self.lines.append((f"t{len(self.lines)}", expression))
        return self.lines[-1][0]

    def tangent(self, angle: str) -> str:
        in_c = "tanf" if self.dtype == "float32" and not self.is_complex else "tan"
        return self.let(f"{'np.tan' if self.language == 'numpy' else in_c}({angle})")

    def nonzero(self, variable: str, least: float) -> str:
        template = (
            "{0} == 0 ? {1} : {0}" if self.language != "numpy" else "np.where({0} == 0, {1}, {0})"
        )
        return self.let(template.format(variable, self.number(least)))

    def needed(self, results: list[str]) -> list[tuple[str, str]]:
        """Return the assignments that these results depend on."""
        lines, names = list[tuple[str, str]](), set(re.findall(VARIABLE, " ".join(results)))
        for variable, expression in reversed(self.lines):
            if variable in names:
                lines.append((variable, expression))
                names.update(re.findall(VARIABLE, expression))
        return lines[::-1]
