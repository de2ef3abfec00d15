"""Tables as people save them: which rows are data, and what the numbers in them are."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .._errors import InputError, warn
from .._types import Array

MAX_BYTES = 200_000_000
DELIMITERS = {"tab": "\t", "semicolon": ";", "comma": ",", "space": " ", "pipe": "|"}
# The lines that decide the delimiter, and where the data starts.
HEAD = 500
MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "--", "?", "."}
# What may be a number under either decimal mark.
NUMBER = re.compile(
    r"[+\-\u2212]?((\d[\d.,'\u00a0\u202f]*\d|\d)\.?|[.,]\d+)([eEdD][+\-\u2212]?\d+)?|[+-]?inf"
)
SPELLINGS = str.maketrans({"\u2212": "-", "d": "e", "D": "e"} | dict.fromkeys("'\u00a0\u202f"))


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def numbers(self) -> int:
        return sum(bool(NUMBER.fullmatch(cell)) for cell in self.cells)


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
    def numeric(self) -> list[str]:
        """The columns that hold numbers, by their number from 1."""
        found = {
            k
            for row in self.rows[:HEAD]
            for k, cell in enumerate(row.cells)
            if NUMBER.fullmatch(cell)
        }
        return [str(k + 1) for k in sorted(found)]

    def label(self, name: str) -> str:
        """Return a column's name in the header, or else its number."""
        k, names = self._index(name), self.headers[0] if self.headers else []
        return names[k] if k < len(names) and names[k] else str(k + 1)

    def describe(self) -> str:
        names = self.headers[0] if self.headers else []
        return ", ".join(
            f"{k + 1} {names[k]!r}" if k < len(names) else str(k + 1) for k in range(self.width)
        )

    def _index(self, name: str) -> int:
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

    def columns(self, names: Sequence[str]) -> list[Array]:
        """Return the columns, without the rows in which one is empty. A warning lists those."""
        cells = [
            [row.cells[k] if k < len(row.cells) else "" for row in self.rows]
            for k in map(self._index, names)
        ]
        decimal = self.decimal or self._decimal_mark(cells)
        data = np.array([self._numbers(column, decimal) for column in cells])
        complete = np.isfinite(data).all(axis=0)
        if not complete.any():
            raise InputError(f"{self.path} has no row with a number in each chosen column.")
        if not complete.all():
            lines = [self.rows[k].line for k in np.flatnonzero(~complete)]
            warn(
                f"Left out {len(lines)} row(s) with an empty or infinite cell, at {_lines(lines)}."
            )
        return list(data[:, complete])

    def _decimal_mark(self, columns: list[list[str]]) -> str:
        """Return the mark that some number proves to be the decimal one."""
        doubtful = None
        for cell in (cell for column in columns for cell in column):
            marks = re.findall("[.,]", cell) if NUMBER.fullmatch(cell) else []
            if len(set(marks)) == 2 or (marks and not _is_grouped(cell, marks[0])):
                return str(marks[-1])
            if len(marks) > 1:
                return "." if marks[0] == "," else ","
            if marks and (marks[0] == "," or self.delimiter == ";"):
                doubtful = cell
        if doubtful:
            raise InputError(
                f"{self.path}: {doubtful} may have a decimal mark or a thousands separator. "
                "Pass --decimal point or --decimal comma."
            )
        return "."

    def _numbers(self, cells: list[str], decimal: str) -> list[float]:
        group, numbers = "," if decimal == "." else ".", []
        for row, cell in zip(self.rows, cells, strict=True):
            try:
                if "_" in cell or (
                    group in cell and not _is_grouped(cell.partition(decimal)[0], group)
                ):
                    raise ValueError
                numbers.append(
                    float(cell.replace(group, "").replace(decimal, ".").translate(SPELLINGS))
                )
            except ValueError:
                if cell.lower() not in MISSING:
                    raise InputError(
                        f"{self.path}, line {row.line}: {cell[:40]!r} is not a number with "
                        f"the decimal mark {decimal!r}. Correct or delete it, or see --decimal, "
                        "--delimiter and --skip."
                    ) from None
                numbers.append(np.nan)
        return numbers


def _is_grouped(cell: str, mark: str) -> bool:
    return bool(re.fullmatch(rf"[+\-\u2212]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+", cell))


def _lines(lines: list[int]) -> str:
    return "line " + ", ".join(map(str, lines[:10])) + ", ..." * (len(lines) > 10)


def _split(text: str, delimiter: str, skip: int) -> list[Row]:
    """Return the rows that are not blank, without their empty last cells."""
    text = text.replace("\t", " ") if delimiter == " " else text
    lines = (line.strip() + "\n" if delimiter == " " else line for line in io.StringIO(text))
    reader, rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != "\t"), []
    for cells in reader:
        cells = [cell.strip() for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        if cells and reader.line_num > skip:
            rows.append(Row(reader.line_num, cells))
    return rows


def _find_delimiter(text: str, skip: int) -> str:
    """Return the first delimiter that splits the most rows into two or more numbers."""
    head = "\n".join(text.split("\n", HEAD + skip)[: HEAD + skip])

    def score(delimiter: str) -> tuple[int, int, int]:
        rows = [row for row in _split(head, delimiter, skip) if row.numbers]
        full = [row for row in rows if row.numbers > 1]
        return len(full), sum(row.numbers - len(row.cells) for row in full), len(rows)

    return max(DELIMITERS.values(), key=score)


def read_text(
    path: Path, encoding: str, delimiter: str | None, decimal: str | None, skip: int
) -> Table:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(
            f"{path} is above the limit of {MAX_BYTES // 10**6} MB for text. Use .npz."
        )
    text = path.read_text(encoding, errors="replace")
    if "\0" in text:
        raise InputError(
            f"{path} is not {encoding} text. Save it as CSV, or pass --encoding, such as utf-16."
        )
    try:
        delimiter = delimiter or _find_delimiter(text, skip)
        rows = _split(text, delimiter, skip)
    except csv.Error as error:
        raise InputError(f"{path} is not a table: {error}. Check its quotes.") from error
    counts = Counter(
        row.numbers for row in rows[:HEAD] if row.numbers and not row.cells[0].startswith("#")
    )
    if not counts:
        raise InputError(
            f"{path} has no rows of numbers. If it is a table, pass --delimiter or --skip."
        )
    usual = counts.most_common(1)[0][0]
    full = next(
        k for k, row in enumerate(rows) if row.numbers >= usual and not row.cells[0].startswith("#")
    )
    start = max((k + 1 for k, row in enumerate(rows[:full]) if _is_text(row)), default=0)
    data = [row for row in rows[start:] if not row.cells[0].startswith("#")]
    width = max(len(row.cells) for row in data)
    above = [_names(row) for row in rows[:start]]
    headers = [names for names in above if len(names) >= max(width, min(usual, 2))][-2:]
    unused = [
        row.line
        for row in rows[: start - bool(headers)] + rows[start:]
        if row.line < data[0].line or row.cells[0].startswith("#")
    ]
    if unused:
        warn(f"Read {_lines(unused)} as title or comment, not as data.")
    table = Table(path, headers, data, width, decimal, delimiter)
    _check_widths(table, len(above[-1]) if above else 0)
    return table


def _is_text(row: Row) -> bool:
    """Say whether a row above the data is a title or a header, and not data with a gap."""
    words = sum(cell.lower() not in MISSING for cell in row.cells) - row.numbers
    return row.cells[0].startswith("#") or words > row.numbers or (words > 0 and not row.numbers)


def _names(row: Row) -> list[str]:
    first, *rest = row.cells
    return rest if first == "#" else [first.lstrip("# "), *rest]


def _check_widths(table: Table, named: int) -> None:
    """Refuse rows whose cells cannot be matched with the columns."""
    usual = Counter(len(row.cells) for row in table.rows).most_common(1)[0][0]
    for row in table.rows:
        count = len(row.cells)
        longer = count > max(usual, named) or (table.delimiter == "," and 1 < named < row.numbers)
        if longer or (table.delimiter == " " and 1 < count < usual):
            raise InputError(
                f"{table.path}, line {row.line}: {count} cells, where {named or usual} are "
                "expected. Correct the row, or see --delimiter and --skip. "
                "Decimal commas need quotes or semicolons."
            )


@dataclass(frozen=True)
class Archive:
    """The arrays of an .npz file, as columns, or as the axes and the values of a grid."""

    path: Path
    arrays: dict[str, Array]

    @classmethod
    def read(cls, path: Path) -> "Archive":
        try:
            with path.open("rb") as file:
                return cls(path, dict(np.load(file, allow_pickle=False).items()))
        except (ValueError, EOFError, AttributeError, zipfile.BadZipFile) as error:
            raise InputError(
                f"{path} is not an .npz file of plain arrays. Write it with numpy.savez."
            ) from error

    @property
    def numeric(self) -> list[str]:
        return list(self.arrays)

    def label(self, name: str) -> str:
        return name

    def describe(self) -> str:
        return ", ".join(f"{k + 1} {name!r}" for k, name in enumerate(self.arrays))

    def columns(self, names: Sequence[str]) -> list[Array]:
        known = {str(k + 1): array for k, array in enumerate(self.arrays.values())} | self.arrays
        for name in names:
            if name not in known:
                raise InputError(f"{self.path} has no array {name!r}. It has {self.describe()}.")
        return [known[name] for name in names]
