"""Opening a user's table, and choosing its columns."""

import os
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .._base.errors import InputError
from .._base.types import Array
from .._input.arguments import read_choice, read_count
from .._input.limits import MAX_MEGABYTES
from .archive import Archive
from .response import TOUCHSTONE
from .table import Table
from .text import DECIMALS, DELIMITERS, UTF_8, read_text
from .workbook import read_workbook


def read_table(
    path: str | os.PathLike[str],
    x: str | int | Sequence[str | int] | None = None,
    y: str | int | None = None,
    *,
    encoding: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    skip: int = 0,
) -> tuple[Array, Any]:
    """Read a table as the command does, and return `(values, points)` as the fits take them.

    Parameters
    ----------
    path : str or path
        A CSV, TSV, text, .xlsx or .npz file.
    x, y : str or int, optional
        The columns, by name or by number from 1. `x` may list several. A table with two columns
        of numbers needs neither.
    encoding, delimiter, decimal, sheet, skip : optional
        The command's options of these names, such as ``decimal="comma"``. An error's message
        names them, and `x` and `y`, as the command spells them.
    """
    skip = read_count("skip", skip)
    table = open_table(Path(path), encoding or UTF_8, delimiter, decimal, sheet, skip)
    given = [] if x is None else [x] if isinstance(x, str | int) else x
    xs, ys = chosen(table, [*map(str, given)], [] if y is None else [str(y)], [])
    *points, values = table.samples([*xs, *ys])
    return values, tuple(points) if len(points) > 1 else points[0]


def _mark(name: str, given: str | None, marks: dict[str, str]) -> str | None:
    """Return a character that was given as itself or by its name."""
    if given is None or given in marks.values():
        return given
    read_choice(name, given, marks)
    return marks[given]


def layout(args: Namespace) -> dict[str, Any]:
    """Return the options that say how a table is written."""
    names = ("encoding", "delimiter", "decimal", "sheet", "skip")
    return {name: getattr(args, name) for name in names}


def open_table(
    path: Path,
    encoding: str,
    delimiter: str | None,
    decimal: str | None,
    sheet: str | None,
    skip: int,
) -> Table | Archive:
    delimiter, decimal = (
        _mark("delimiter", delimiter, DELIMITERS),
        _mark("decimal", decimal, DECIMALS),
    )
    suffix = path.suffix.lower()
    if suffix == ".npz":
        return Archive.read(path)
    if TOUCHSTONE.fullmatch(suffix):
        raise InputError(f"{path} is a Touchstone file, which only ratapprox fit reads.")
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
