"""Rows of cells as a table: which are data, and its columns by name or by number."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .._base.errors import InputError, warn
from .._base.types import Array
from .cells import MISSING, NUMBER, decimal_mark, to_numbers

# The rows that decide the delimiter, and where the data starts.
HEAD = 500
COMMENT = re.compile(r"#(?!N/A|n/a|[A-Z/0]+[!?]$)")  # but not a spreadsheet's #DIV/0!
# Below a header, such cells are failed readings or a row that is commented out, and no units.
READING = re.compile(r"(?i)$|[<>=~\u2264\u2265]|#\S|n\.?d\.?$|(about )?[-+]?[\d.,]+$")
TOTAL = re.compile(r"(?i)(grand |sub-?)?(totals?|sum|mean|average|median)\W*")


class Row(NamedTuple):
    """A row's `raw` cells, and the same without their spaces and without the empty last ones."""

    line: int
    raw: list[str]
    cells: list[str]
    is_comment: bool

    @classmethod
    def of(cls, line: int, raw: list[str]) -> "Row":
        cells = [*map(str.strip, raw)]
        while cells and not cells[-1]:
            cells.pop()
        cells = raw if cells == raw else cells  # one list a row, which a large table feels
        return cls(line, raw, cells, bool(cells and "#" in cells[0] and COMMENT.match(cells[0])))

    @property
    def numeric(self) -> frozenset[int]:
        """The places of the cells that are numbers."""
        cells = () if self.is_comment else self.cells
        return frozenset(k for k, cell in enumerate(cells) if NUMBER.fullmatch(cell))


@dataclass(frozen=True)
class Table:
    """`headers` may name the columns. The last row above the data has `named` cells."""

    path: Path
    headers: list[list[str]]
    rows: list[Row]
    width: int
    named: int
    decimal: str | None
    delimiter: str

    @classmethod
    def of(cls, path: Path, rows: list[Row], decimal: str | None, delimiter: str = "") -> "Table":
        """The data starts after the last heading that is above the first complete row."""
        filled = [row for row in rows if row.cells]
        if not (patterns := Counter(row.numeric for row in filled[:HEAD] if row.numeric)):
            raise InputError(f"{path} has no rows of numbers. See --delimiter and --skip.")
        usual, top = patterns.most_common(1)[0][0], list[Row]()
        for k, row in enumerate(filled):
            if _is_heading(row, usual, top):
                top = filled[: k + 1]
            elif row.numeric >= usual:
                break
        rows = [row for row in rows if (top[-1].line if top else 0) < row.line <= filled[-1].line]
        width = max(len(row.cells) for row in rows if not row.is_comment)
        names = [_names(row.cells, width) for row in top]
        headers = [row for row in names if len(row) > max(usual)][-2:]
        if unused := top[: len(top) - bool(headers)] + [row for row in rows if row.is_comment]:
            warn(f"Read {list_lines(unused)} as title or comment, not as data.")
        if headers and (top[-1].numeric or len(headers) > 1):
            warn(f"Read line {top[-1].line} as the header.")
        # An empty line is a row only where it is all that an empty cell leaves.
        rows = [r for r in rows if (r.cells or len(r.raw) > 1 or width == 1) and not r.is_comment]
        return cls(path, headers, rows, width, len(names[-1]) if names else 0, decimal, delimiter)

    @property
    def numeric(self) -> list[str | int]:
        """The columns that hold numbers, by their number from 1."""
        return [k + 1 for k in sorted({k for row in self.rows[:HEAD] for k in row.numeric})]

    def label(self, name: str | int) -> str:
        """Return a column's name in the header, or else its number."""
        k, names = self._index(name), self.headers[0] if self.headers else []
        return names[k] if k < len(names) and names[k] else str(k + 1)

    def heading(self, name: str | int) -> str:
        """Return all that stands above a column, such as its name and its unit."""
        k = self._index(name)
        return " ".join(names[k] for names in self.headers if k < len(names))

    def describe(self) -> str:
        labels = {str(k): self.label(k) for k in range(1, self.width + 1)}
        return ", ".join(k if name == k else f"{k} {name!r}" for k, name in labels.items())

    def _index(self, name: str | int) -> int:
        if isinstance(name, int):
            return name - 1
        for fold in (str, str.casefold):
            found = {k for row in self.headers for k, c in enumerate(row) if fold(c) == fold(name)}
            if len(found) == 1:
                return found.pop()
            if found:
                raise InputError(f"{self.path} has {name!r} twice. Choose from {self.describe()}.")
        if not (name.isdecimal() and 1 <= int(name) <= self.width):
            raise InputError(f"{self.path} has no column {name!r}. It has {self.describe()}.")
        return int(name) - 1

    def columns(self, names: Sequence[str | int]) -> list[Array]:
        """Return the columns, with an entry for each row, which is NaN for an empty cell."""
        cells = [
            [row.cells[k] if k < len(row.cells) else "" for row in self.rows]
            for k in map(self._index, names)
        ]
        decimal = self.decimal or decimal_mark(cells, self.delimiter, self.path)
        numbers = [to_numbers(column, decimal) for column in cells]
        for column, found in zip(cells, numbers, strict=True):
            if None in found:
                raise InputError(
                    f"{self.path}, line {self.rows[k := found.index(None)].line}: "
                    f"{column[k][:40]!r} is not a number with the decimal mark {decimal!r}. "
                    "Correct or delete it, or see --decimal, --delimiter and --skip."
                )
        return list(np.array(numbers, float))

    def samples(self, names: Sequence[str | int]) -> list[Array]:
        """Return the columns without the rows that are no samples. A warning lists those."""
        data = np.array(self.columns(names))
        kept = np.isfinite(data).all(axis=0)
        if empty := [self.rows[k] for k in np.flatnonzero(~kept) if self.rows[k].cells]:
            where = list_lines(empty)
            warn(f"Left out {len(empty)} row(s) with an empty or infinite cell, at {where}.")
        if not kept.any():
            raise InputError(f"{self.path} has no row with a number in each chosen column.")
        index = np.flatnonzero(kept)
        if totals := self._totals(data, index):
            warn(f"Left out {list_lines([self.rows[k] for k in totals])} as totals of other rows.")
        return list(data[:, index[~np.isin(index, totals)]])

    def _totals(self, data: Array, index: Array) -> list[int]:
        """Return those of these rows that are labelled as totals, or that sum all the others."""
        labels = {*filter(TOTAL.fullmatch, {c for r in self.rows for c in r.cells if c >= "A"})}
        totals = [k for k in index if labels.intersection(self.rows[k].cells)] if labels else []
        totals = totals if 3 * len(totals) <= len(index) else []  # or the word is a category
        above, last = data[:, index[:-1]], data[:, index[-1]]
        stands_out = (np.abs(last) > 2.1 * np.abs(above).max(axis=1, initial=0)).any()
        if stands_out and np.allclose(above.sum(axis=1), last, 1e-3, 0):
            totals = sorted({*totals, index[-1]})
        return totals


def _is_heading(row: Row, usual: frozenset[int], above: list[Row]) -> bool:
    """Say whether a row has words, and no number in the columns that usually hold one.

    Where no header is above it, it may also be one such as T,300,400, or pandas' ,0,1.
    """
    has_header = bool(above) and len(above[-1].cells) >= len(row.cells)
    if not row.numeric & usual:
        readings = (READING.match(cell) for k, cell in enumerate(row.cells) if k in usual)
        return not (has_header and all(readings)) and not {*map(str.lower, row.cells)} <= MISSING
    if has_header or 0 not in usual:
        return False
    first, *rest = row.cells
    word = first[:1].isalpha() and not any(map(NUMBER.fullmatch, first.split()))
    counted = not first and rest == [*map(str, range(len(rest)))]
    return counted or (word and first.lower() not in MISSING)


def _names(cells: list[str], width: int) -> list[str]:
    """Return a heading without its comment mark, which may be a cell of its own."""
    named = cells[1:] if cells[0] == "#" and len(cells) != width else cells
    return [cell.lstrip("# ") for cell in named]


def list_lines(rows: list[Row]) -> str:
    return "line " + ", ".join(str(row.line) for row in rows[:10]) + ", ..." * (len(rows) > 10)
