"""The files that a command writes, and its JSON."""

import io
from argparse import Namespace
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from .._base.errors import InputError, require
from .._formula import NOTATIONS
from .._result import Approximation
from .._use.export import export
from .._use.export.names import check_name

LANGUAGES = {
    ".c": "c",
    ".h": "h",
    ".py": "numpy",
    ".txt": "text",
    ".tex": "latex",
    ".xlsx": "excel",
}
PICTURES = (".png", ".svg", ".pdf")


def check_outputs(args: Namespace) -> None:
    """Refuse what would fail after the fit, or overwrite the data."""
    paths = [path.resolve() for path in (args.table, args.save, args.plot, args.export) if path]
    linked = (a.samefile(b) for a, b in combinations(filter(Path.is_file, paths), 2))
    if len(set(paths)) < len(paths) or any(linked):
        raise InputError("The table, --save, --plot and --export must all be different files.")
    if args.export:
        if args.export.suffix not in LANGUAGES:
            raise InputError(
                f"--export must end in {', '.join(LANGUAGES)}, not {args.export.name!r}."
            )
        if (language := LANGUAGES[args.export.suffix]) not in NOTATIONS:
            check_name(args.name, language)
        if language == "excel":
            require("openpyxl", "cli")
    if args.plot:
        if args.plot.suffix.lower() not in PICTURES:
            raise InputError(f"--plot must end in {', '.join(PICTURES)}, not {args.plot.name!r}.")
        require("matplotlib", "cli")


def exported(r: Approximation, args: Namespace, names: Sequence[str]) -> tuple[bytes, float]:
    """Return the file for --export, and its error. `names` are the variables', and the value's."""
    language = LANGUAGES[args.export.suffix]
    if language not in NOTATIONS:
        code = export(r, language, name=args.name, dtype=args.dtype, compute=args.compute)
        return code.source.encode(), code.error
    variables = None if language == "excel" else names[: r.variables]
    code = export(r, language, name=names[-1], variables=variables)
    if language != "excel":
        return f"{code.source}\n".encode(), code.error
    return _workbook(r, code.source, names), code.error


def _workbook(r: Approximation, formula: str, names: Sequence[str]) -> bytes:
    """The first row has a point and the formula. The second names them."""
    openpyxl = require("openpyxl", "cli")
    book, points = openpyxl.Workbook(), r._agreement.samples.points
    book.active.append([*np.ravel(points[len(points) // 2].real).tolist(), formula])
    for column, name in enumerate([*names[: r.variables], names[-1]], 1):
        cell = book.active.cell(2, column, "".join(filter(str.isprintable, name)))
        cell.data_type = "s"  # also if it starts with an equals sign
    book.save(file := io.BytesIO())
    return file.getvalue()


def picture(figure: Any, path: Path) -> bytes:
    figure.savefig(file := io.BytesIO(), format=path.suffix[1:].lower())
    return file.getvalue()


def plain(values: Any) -> Any:
    """Return lists for JSON: a complex number as [real, imaginary], and null if not finite."""
    if np.iscomplexobj(values):
        values = np.stack([values.real, values.imag], axis=-1)
    return np.ma.masked_invalid(values).tolist()
