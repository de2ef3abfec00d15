"""Numbers as people write them, under either decimal mark."""

import math
import re
from contextlib import suppress
from pathlib import Path

from .._base.errors import InputError

MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "--", "?", "."}
# What may be a number under either decimal mark.
NUMBER = re.compile(
    r"[+\-\u2212]?((\d[\d.,'\u00a0\u202f]*\d|\d)\.?|[.,]\d+)([eEdD][+\-\u2212]?\d+)?|[+-]?inf"
)
SPELLINGS = str.maketrans({"\u2212": "-", "d": "e", "D": "e"} | dict.fromkeys("'\u00a0\u202f"))


def decimal_mark(columns: list[list[str]], delimiter: str, source: Path) -> str:
    """Return the mark that some number proves to be the decimal one."""
    doubtful = None
    for cell in (cell for column in columns for cell in column if "." in cell or "," in cell):
        marks = re.findall("[.,]", cell) if NUMBER.fullmatch(cell) else []
        if len(set(marks)) == 2 or (marks and not _is_grouped(cell, marks[0])):
            return str(marks[-1])
        if len(marks) > 1:
            return "." if marks[0] == "," else ","
        if marks and (marks[0] == "," or delimiter == ";"):
            doubtful = cell
    if doubtful:
        raise InputError(
            f"{source}: {doubtful} may have a decimal mark or a thousands separator. "
            "Pass --decimal point or --decimal comma."
        )
    return "."


def to_numbers(cells: list[str], decimal: str) -> list[float | None]:
    """Return each cell's number, NaN where it stands for a missing one, and None otherwise."""
    if decimal == "." and "_" not in "".join(cells):
        with suppress(ValueError):  # most columns are plain numbers
            return [*map(float, cells)]
    return [_to_number(cell, decimal) for cell in cells]


def _to_number(cell: str, decimal: str) -> float | None:
    group = "," if decimal == "." else "."
    if "_" in cell or (group in cell and not _is_grouped(cell.partition(decimal)[0], group)):
        return math.nan if cell in MISSING else None
    plain = cell.replace(group, "").replace(decimal, ".")
    try:
        return float(plain.translate(SPELLINGS))
    except ValueError:
        return math.nan if cell.lower() in MISSING else None


def _is_grouped(cell: str, mark: str) -> bool:
    return bool(re.fullmatch(rf"[+\-\u2212]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+", cell))
