"""A text file as a table."""

import csv
import re
from collections import Counter
from pathlib import Path

from .._base.errors import InputError
from .cells import NUMBER
from .table import HEAD, Row, Table

UTF_8 = "utf-8-sig"
DECIMALS = {"point": ".", "comma": ","}
DELIMITERS = {"tab": "\t", "semicolon": ";", "comma": ",", "space": " ", "pipe": "|"}
# A comment after a row of numbers. A spreadsheet's #N/A is a cell.
REMARK = re.compile(
    r'(?mi)^([ \t]*[-+\u2212.\d](?:[^#"\n]|#n/a)*?(?:[\d.]|#n/a))(?: *#(?!n/a)|\t+# ).*'
)
STRAY = "{}, line {}: a quote takes in the cells after it. Remove it, or close it in its own cell."


def read_text(
    path: Path, encoding: str, delimiter: str | None, decimal: str | None, skip: int
) -> Table:
    text = path.read_text(encoding, errors="replace")
    if "\0" in text:
        raise InputError(
            f"{path} is not {encoding} text. Save it as CSV or .xlsx, or pass --encoding, such as "
            "utf-16."
        )
    lines = (REMARK.sub(r"\1", text) if "#" in text else text).split("\n")[skip:]

    def score(delimiter: str) -> tuple[int, int, int]:
        """Count the lines that split into two or more numbers, and then their other cells."""
        rows = [_split(path, [line], delimiter, skip + k)[0] for k, line in enumerate(lines[:HEAD])]
        full = [row for row in rows if len(row.numeric) > 1]
        others = sum(sum(map(bool, row.cells)) - len(row.numeric) for row in full)
        return len(full), -others, sum(bool(row.numeric) for row in rows)

    delimiter = delimiter or max(DELIMITERS.values(), key=score)
    table = Table.of(path, _split(path, lines, delimiter, skip), decimal, delimiter)
    _check_widths(table)
    return table


def _split(path: Path, lines: list[str], delimiter: str, skip: int) -> list[Row]:
    """A quoted cell may span lines, but not if it would take in numbers that are cells."""
    lines = [line.replace("\t", " ").strip() for line in lines] if delimiter == " " else lines
    ended = (line + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=delimiter != "\t")
    rows, done = list[Row](), 0
    try:
        for cells in reader:
            rows.append(row := Row.of(skip + done + 1, cells))
            if reader.line_num > done + 1:
                plain = Row.of(0, delimiter.join(lines[done : reader.line_num]).split(delimiter))
                if len(plain.numeric) > len(row.numeric):
                    raise csv.Error
            done = reader.line_num
    except csv.Error as error:
        raise InputError(STRAY.format(path, skip + done + 1)) from error
    return rows


def _check_widths(table: Table) -> None:
    """Refuse rows whose cells cannot be matched with the columns."""
    rows, mark, named = [row for row in table.rows if row.cells], table.delimiter, table.named
    (usual, size), _ = Counter((len(row.cells), len(row.raw)) for row in rows).most_common(1)[0]
    for row in rows:
        if len(row.raw) < size and any(mark in c and not NUMBER.fullmatch(c) for c in row.raw):
            raise InputError(STRAY.format(table.path, row.line))
        count = len(row.cells)
        commas = mark == "," and 1 < named < count and named < len(row.numeric)
        if commas or count > max(usual, named) or (mark == " " and 1 < count < usual):
            raise InputError(
                f"{table.path}, line {row.line}: {count} cells, where {named or usual} are "
                "expected. Correct the row, or see --delimiter and --skip. "
                "Decimal commas need quotes or semicolons."
            )
