"""Opening a user's table, and choosing its columns."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .._base.errors import InputError
from .._base.types import Array
from .archive import Archive
from .table import Table
from .text import read_text
from .workbook import read_workbook

# The largest text table, and the largest workbook.
MAX_MEGABYTES = 200, 20


def read_table(
    path: str | os.PathLike[str],
    x: str | int | Sequence[str | int] | None = None,
    y: str | int | None = None,
    **layout: Any,
) -> tuple[Array, Any]:
    """Read a table as the command does, and return `(values, points)` as the fits take them.

    Parameters
    ----------
    path : str or path
        A CSV, TSV, text, .xlsx or .npz file.
    x, y : str or int, optional
        The columns, by name or by number from 1. `x` may list several. A table with two columns
        of numbers needs neither.
    **layout
        `encoding`, `delimiter`, `decimal`, `sheet` and `skip`, as for the command. `delimiter` and
        `decimal` are the characters themselves.
    """
    table = open_table(Path(path), **layout)
    given = [] if x is None else [x] if isinstance(x, str | int) else x
    xs, ys = chosen(table, [*map(str, given)], [] if y is None else [str(y)], [])
    *points, values = table.samples([*xs, *ys])
    return values, tuple(points) if len(points) > 1 else points[0]


def open_table(
    path: Path,
    encoding: str = "utf-8-sig",
    delimiter: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    skip: int = 0,
) -> Table | Archive:
    suffix = path.suffix.lower()
    if suffix == ".npz":
        return Archive.read(path)
    if re.fullmatch(r"\.([syzgh]\d+p|ts)", suffix):
        raise InputError(
            f"{path} is a Touchstone file, which the command does not read. Load it with "
            "scikit-rf, and call ratapprox.least_squares(..., stable=True)."
        )
    if path.stat().st_size > (limit := MAX_MEGABYTES[suffix == ".xlsx"]) * 10**6:
        raise InputError(f"{path} is above the limit of {limit} MB. Use .npz.")
    if suffix == ".xlsx":
        return read_workbook(path, sheet, decimal, skip)
    return read_text(path, encoding, delimiter, decimal, skip)


def chosen(
    table: Table | Archive, x: list[str] | None, y: list[str] | None, weight: list[str]
) -> tuple[Sequence[Any], Sequence[Any]]:
    """Return the columns of the points and of the values."""
    if x and y:
        return x, y
    free = [name for name in table.numeric if table.label(name) not in map(table.label, weight)]
    if x or y or len(free) != 2:
        raise InputError(f"Choose columns with -x and -y. {table.path} has {table.describe()}.")
    is_reversed = [table.label(name).lower() for name in free] == ["y", "x"]
    return (free[1:], free[:1]) if is_reversed else (free[:1], free[1:])
