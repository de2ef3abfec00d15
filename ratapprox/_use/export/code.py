"""Straight-line arithmetic, apart from any language."""

import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..._base.types import Array, Range

VARIABLE, CONSTANT = r"\b[tx]\d*\b", r"\bc\d+\b"
# The one argument as it was given, before the clamp.
GIVEN = "x0"
# What a division takes, in sums or products.
DIVISION = 4


@dataclass
class Code:
    """Assignments in order, and one result for each function. All languages round them alike.

    An expression holds arguments, earlier variables t0, t1, ... and constants c0, c1, ... It may be
    a call of ``tan(t)``, or of ``nonzero(t, c)``, which is c where t is 0. The `coefficients` are
    those constants that may be tuned. x is first brought within `clamp`, beyond which the function
    is its leading term and powers overflow.
    """

    dtype: str
    arguments: list[str]
    is_complex: bool
    clamp: Range | None = None
    scheme: str = ""
    lines: list[tuple[str, str]] = field(default_factory=list)
    results: list[str] = field(default_factory=list)
    constants: dict[str, complex] = field(default_factory=dict)
    coefficients: list[str] = field(default_factory=list)

    def number(self, value: Any) -> str:
        """Return the name of a new constant."""
        self.constants[name := f"c{len(self.constants)}"] = rounded(value, self.dtype)
        return name

    def coefficient(self, value: Any) -> str:
        """Return the name of a new constant that may be tuned."""
        self.coefficients.append(self.number(value))
        return self.coefficients[-1]

    def let(self, expression: str) -> str:
        """Return the name of a new variable that holds the expression."""
        self.lines.append((f"t{len(self.lines)}", expression))
        return self.lines[-1][0]

    def finish(self, results: list[str]) -> None:
        """Set the results, and drop the assignments that they do not depend on."""
        lines, names = list[tuple[str, str]](), set(re.findall(VARIABLE, " ".join(results)))
        for variable, expression in reversed(self.lines):
            if variable in names:
                lines.append((variable, expression))
                names.update(re.findall(VARIABLE, expression))
        self.lines, self.results = lines[::-1], results

    @property
    def text(self) -> str:
        """All expressions."""
        return " ".join([*(expression for _, expression in self.lines), *self.results])

    @property
    def needs_given(self) -> bool:
        return bool(self.clamp) and GIVEN in self.text

    @property
    def cost(self) -> int:
        return 1 + sum(map(self.text.count, "+-*")) + DIVISION * self.text.count("/")

    @property
    def overflows(self) -> bool:
        return not np.isfinite([*self.constants.values()]).all()

    def compiled(self) -> Callable[..., list[Any]]:
        """Return a function that runs the code on points, in any kind of number.

        Its second argument makes such a number of an array or a constant. A third may replace
        constants by name.
        """
        lines = [f"{name} = {expression}" for name, expression in self.lines]
        text = "\n".join([*lines, f"results = [{', '.join(self.results)}]"])
        program = compile(text, "<exported code>", "exec")

        def run(points: Array, make: Callable[[Any], Any], changed: Any = None) -> list[Any]:
            columns = (
                (points.clip(*self.clamp) if self.clamp else points).reshape(len(points), -1).T
            )
            given = (
                {GIVEN: points} | dict(zip(self.arguments, columns, strict=True)) | self.constants
            )
            names = {name: make(value) for name, value in given.items()} | (changed or {})
            names |= {"tan": _method("tan", np.tan), "nonzero": _method("nonzero_or", _nonzero_or)}
            exec(program, names)  # our own arithmetic: none of the user's text is in it
            results: list[Any] = names["results"]
            return results

        return run


def rounded(value: Any, dtype: str) -> Any:
    """Return the nearest number of the dtype, which is infinite if it overflows."""
    if abs(value) > sys.float_info.max:
        return np.inf
    real, imag = (float(np.dtype(dtype).type(part)) for part in (value.real, value.imag))
    return complex(real, imag) if imag else real


def _nonzero_or(t: Array, least: Any) -> Array:
    return np.where(t == 0, least, t)


def _method(name: str, on_arrays: Callable[..., Array]) -> Callable[..., Any]:
    return lambda t, *more: getattr(type(t), name, on_arrays)(t, *more)


def columns(results: Sequence[Any], count: int) -> Array:
    """Return one column for each result, also for a constant one."""
    return np.column_stack([np.broadcast_to(result, count) for result in results])
