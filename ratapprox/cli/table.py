"""A text table's columns, by name or by number."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .._base.errors import InputError, warn
from .._base.types import Array
from .cells import NUMBER, decimal_mark, to_numbers

# The lines that decide the delimiter, and where the data starts.
HEAD = 500


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def numbers(self) -> int:
        return sum(bool(NUMBER.fullmatch(cell)) for cell in self.cells)

    @property
    def is_comment(self) -> bool:
        return self.cells[0].startswith("#")


@dataclass(frozen=True)
class Table:
    """A text table. `headers` are the rows above the data that may name its columns."""

    path: Path
    headers: list[list[str]]
    rows: list[Row]
    width: int
    decimal: str | None
    delimiter: str

    @property
    def numeric(self) -> list[int]:
        """The columns that hold numbers, by their number from 1."""
        found = {
            k
            for row in self.rows[:HEAD]
            for k, cell in enumerate(row.cells)
            if NUMBER.fullmatch(cell)
        }
        return [k + 1 for k in sorted(found)]

    def label(self, name: str | int) -> str:
        """Return a column's name in the header, or else its number."""
        k, names = self._index(name), self.headers[0] if self.headers else []
        return names[k] if k < len(names) and names[k] else str(k + 1)

    def describe(self) -> str:
        names = self.headers[0] if self.headers else []
        return ", ".join(
            f"{k + 1} {names[k]!r}" if k < len(names) else str(k + 1) for k in range(self.width)
        )

    def _index(self, name: str | int) -> int:
        if isinstance(name, int):
            return name - 1
        for fold in (str, str.casefold):
            found = {
                k for row in self.headers for k, cell in enumerate(row) if fold(cell) == fold(name)
            }
            if len(found) > 1:
                raise InputError(
                    f"{self.path} has {name!r} twice. Choose by number: {self.describe()}."
                )
            if found:
                return found.pop()
        if not (name.isdecimal() and 1 <= int(name) <= self.width):
            raise InputError(
                f"{self.path} has no column {name!r}. Its columns are {self.describe()}."
            )
        return int(name) - 1

    def columns(self, names: Sequence[str | int]) -> list[Array]:
        """Return the columns, without the rows in which one is empty. A warning lists those."""
        cells = [
            [row.cells[k] if k < len(row.cells) else "" for row in self.rows]
            for k in map(self._index, names)
        ]
        decimal = self.decimal or decimal_mark(cells, self.delimiter, self.path)
        data = np.array([self._numbers(column, decimal) for column in cells])
        complete = np.isfinite(data).all(axis=0)
        if not complete.any():
            raise InputError(f"{self.path} has no row with a number in each chosen column.")
        if not complete.all():
            lines = [self.rows[k].line for k in np.flatnonzero(~complete)]
            where = list_lines(lines)
            warn(f"Left out {len(lines)} row(s) with an empty or infinite cell, at {where}.")
        return list(data[:, complete])

    def _numbers(self, cells: list[str], decimal: str) -> list[float | None]:
        numbers = to_numbers(cells, decimal)
        if None in numbers:
            k = numbers.index(None)
            raise InputError(
                f"{self.path}, line {self.rows[k].line}: {cells[k][:40]!r} is not a number with "
                f"the decimal mark {decimal!r}. Correct or delete it, or see --decimal, "
                "--delimiter and --skip."
            )
        return numbers


def list_lines(lines: list[int]) -> str:
    return "line " + ", ".join(map(str, lines[:10])) + ", ..." * (len(lines) > 10)
