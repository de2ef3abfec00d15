"""What the commands do. Each returns the text to print."""

import io
import json
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any
from warnings import WarningMessage

import numpy as np

from .._base.errors import InputError, require, warn
from .._methods.aaa import aaa
from .._methods.bisection import bisection
from .._methods.differential_correction import differential_correction
from .._methods.least_squares import least_squares
from .._methods.minimax import minimax
from .._result import Approximation
from .._use.export import export
from .._use.export.languages import check_name
from .._use.storage import load, to_json, write_files
from .archive import Archive
from .layout import read_text
from .table import Table

LANGUAGES = {".c": "c", ".h": "c", ".py": "numpy"}
BEST_FITS: dict[str, Callable[..., Approximation]] = {
    "minimax": minimax,
    "differential-correction": differential_correction,
    "bisection": bisection,
}
PICTURES = (".png", ".svg", ".pdf")
# The members of a fit that --json prints as they are.
REPORTED = (
    *("method", "degree", "error", "rms", "lower_bound", "denominator_bound"),
    *("pole_free", "converged", "domain", "scores"),
)


def fit(args: Namespace, notes: list[WarningMessage]) -> str:
    method, options = _method(args)
    _check_outputs(args)
    table = _read(args.table, args)
    weight = [] if args.weight in (None, "relative") else [args.weight]
    x, y = args.x, args.y
    if not (x and y):
        if x or y or len(table.numeric) != 2:
            raise InputError(f"Choose columns with -x and -y. {args.table} has {table.describe()}.")
        x, y = table.numeric[:1], table.numeric[1:]
        if [table.label(name).lower() for name in x + y] == ["y", "x"]:
            x, y = y, x
    columns = table.columns([*x, *y, *weight])
    points, values = columns[: len(x)], columns[len(x) : len(x) + len(y)]
    if len({column.shape for column in values}) > 1:
        raise InputError("The columns of -y differ in length.")
    if args.weight:
        options["weight"] = columns[-1] if weight else "relative"
    r = method(
        values[0] if len(y) == 1 else np.stack(values, axis=-1),
        tuple(points) if len(x) > 1 else points[0],
        **options,
    )

    files, extra = {}, dict[str, Any]()
    if args.save:
        files[args.save] = to_json(r).encode()
    if args.export:
        code = export(r, LANGUAGES[args.export.suffix], name=args.name, dtype=args.dtype)
        files[args.export], extra["exported_error"] = code.source.encode(), code.error
    if args.plot:
        from .. import plot

        plot.summary(r).savefig(picture := io.BytesIO(), format=args.plot.suffix[1:].lower())
        files[args.plot] = picture.getvalue()
    write_files(files)
    assert r._samples is not None
    extra["samples"] = len(r._samples)
    extra |= {"x": [*map(table.label, x)], "y": [*map(table.label, y)]}
    if args.json:
        return json.dumps(
            _summary(r) | extra | {"notes": [str(note.message) for note in notes]}, indent=1
        )
    return "\n".join(
        [str(r), *(f"  {name.split('_')[0]:<12} {value}" for name, value in extra.items())]
    )


def evaluate(args: Namespace, notes: list[WarningMessage]) -> str:
    r = load(args.fit)
    if bool(args.points) == bool(args.table):
        raise InputError("Give either points, such as 0.1 0.2, or --table FILE.")
    if args.table:
        table = _read(args.table, args)
        if not args.x and len(table.numeric) != r.variables:
            raise InputError(
                f"Choose {r.variables} column(s) with -x. {args.table} has {table.describe()}."
            )
        x = table.columns(args.x or table.numeric)
    else:
        x = list(np.transpose([_point(text, r.variables) for text in args.points]))
    values = r(*x)
    outside = sum(
        (axis.real < a) | (axis.real > b)
        for axis, (a, b) in zip(x, r._domain.ranges or (), strict=False)
    )
    if np.any(outside):
        warn(f"{np.count_nonzero(outside)} point(s) lie outside the fit's domain.")
    if args.json:
        return json.dumps(_plain(values))
    return "\n".join(" ".join(map(str, row)) for row in values.reshape(len(values), -1).tolist())


def _point(text: str, variables: int) -> list[complex]:
    try:
        point = [complex(part) if "j" in part else float(part) for part in text.split(",")]
    except ValueError:
        point = []
    if len(point) != variables:
        raise InputError(f"The point {text!r} must be {variables} number(s), such as 0.5 or 0.5,2.")
    return point


def _read(path: Path, args: Namespace) -> Table | Archive:
    if path.suffix.lower() == ".npz":
        return Archive.read(path)
    return read_text(path, args.encoding, args.delimiter, args.decimal, args.skip)


def _method(args: Namespace) -> tuple[Callable[..., Approximation], dict[str, Any]]:
    name = args.method or ("least-squares" if args.tol is None else "aaa")
    if name == "aaa":
        if args.weight:
            raise InputError("--method aaa takes no --weight. Use least-squares.")
        return aaa, {"deg": args.deg} | ({} if args.tol is None else {"rtol": args.tol})
    if args.tol is not None:
        raise InputError(f"--tol is for --method aaa. For {name}, use --deg.")
    if name == "least-squares":
        return least_squares, {"deg": args.deg}
    if args.deg is None:
        raise InputError(f"--method {name} needs --deg.")
    return BEST_FITS[name], {"deg": args.deg}


def _check_outputs(args: Namespace) -> None:
    """Refuse what would fail after the fit, or overwrite the data."""
    paths = [path.resolve() for path in (args.table, args.save, args.plot, args.export) if path]
    if len(set(paths)) < len(paths):
        raise InputError("The table, --save, --plot and --export must all be different files.")
    if args.export:
        if args.export.suffix not in LANGUAGES:
            raise InputError(
                f"--export must end in {', '.join(LANGUAGES)}, not {args.export.name!r}."
            )
        check_name(args.name, LANGUAGES[args.export.suffix])
    if args.plot:
        if args.plot.suffix.lower() not in PICTURES:
            raise InputError(f"--plot must end in {', '.join(PICTURES)}, not {args.plot.name!r}.")
        require("matplotlib", "cli")


def _summary(r: Approximation) -> dict[str, Any]:
    poles = {"poles": _plain(r.poles())} if r.variables == 1 else {}
    return {name: getattr(r, name) for name in REPORTED} | {"status": str(r.status)} | poles


def _plain(values: Any) -> Any:
    """Return lists for JSON: a complex number as [real, imaginary], and null if not finite."""
    if np.iscomplexobj(values):
        values = np.stack([values.real, values.imag], axis=-1)
    return np.ma.masked_invalid(values).tolist()
