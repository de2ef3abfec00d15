"""What the commands do. Each returns the text to print."""

import io
import json
import re
from argparse import Namespace
from collections.abc import Callable
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from .._base.errors import InputError, require, warn
from .._base.types import Array
from .._compare import compare
from .._methods.aaa import aaa
from .._methods.bisection import bisection
from .._methods.differential_correction import differential_correction
from .._methods.least_squares import least_squares
from .._methods.minimax import minimax
from .._result import Approximation
from .._use.export import export
from .._use.export.names import check_name
from .._use.files import write_files
from .._use.storage import load, to_json
from .reading import chosen, open_table, read_table
from .table import Table, list_lines

LANGUAGES = {".c": "c", ".h": "h", ".py": "numpy"}
BEST_FITS: dict[str, Callable[..., Approximation]] = {
    "minimax": minimax,
    "differential-correction": differential_correction,
    "bisection": bisection,
}
PICTURES = (".png", ".svg", ".pdf")
DEVIATIONS = re.compile(r"(?i)(s\.?d|std|stdev|sigma|\u03c3|err|error|unc|uncertainty)(?![a-z])")
# The members of a fit that --json prints as they are.
REPORTED = (
    *("method", "degree", "axis_degree", "error", "rms", "lower_bound", "denominator_bound"),
    *("pole_free", "converged", "domain", "scores"),
)


def fit(args: Namespace, notes: list[str]) -> str:
    method, options = _method(args)
    _check_outputs(args)
    table = open_table(args.table, **_layout(args))
    weight = [name for name in (args.sigma, args.weight) if name not in (None, "relative")]
    x, y = chosen(table, args.x, args.y, weight)
    columns = table.samples([*x, *y, *weight])
    points, values = columns[: len(x)], columns[len(x) : len(x) + len(y)]
    if len({column.shape for column in values}) > 1:
        raise InputError("The columns of -y differ in length.")
    if weight:
        options["weight"] = _weights(table.label(weight[0]), columns[-1], bool(args.sigma))
    elif args.weight:
        options["weight"] = "relative"
    r = method(
        values[0] if len(y) == 1 else np.stack(values, axis=-1),
        tuple(points) if len(x) > 1 else points[0],
        **options,
    )

    files, extra = {}, dict[str, Any]()
    if args.save:
        files[args.save] = to_json(r).encode()
    if args.export:
        options = {"name": args.name, "dtype": args.dtype, "compute": args.compute}
        code = export(r, LANGUAGES[args.export.suffix], **options)
        files[args.export], extra["exported_error"] = code.source.encode(), code.error
    if args.plot:
        from .. import plot

        files[args.plot] = _picture(plot.summary(r), args.plot)
    write_files(files)
    assert r._samples is not None
    extra["samples"] = len(r._samples)
    extra |= {"x": [*map(table.label, x)], "y": [*map(table.label, y)]}
    if args.json:
        return json.dumps(_summary(r) | extra | {"notes": notes}, indent=1)
    return "\n".join(
        [str(r), *(f"  {name.split('_')[0]:<12} {value}" for name, value in extra.items())]
    )


def compare_methods(args: Namespace, notes: list[str]) -> str:
    _check_outputs(args)
    if args.y and len(args.y) > 1:
        raise InputError("compare takes one column of values. Pass -y once.")
    values, points = read_table(args.table, args.x, args.y and args.y[0], **_layout(args))
    options = {"parameters": args.parameters, "loss": args.loss, "seed": args.seed}
    found = compare(values, points, methods=args.method, **options)
    if args.plot:
        write_files({args.plot: _picture(found.plot(), args.plot)})
    if not args.json:
        return str(found)
    rows = [{key: None if v == np.inf else v for key, v in row.items()} for row in found.rows]
    return json.dumps({"loss": args.loss, "rows": rows, "notes": notes}, indent=1)


def _layout(args: Namespace) -> dict[str, Any]:
    names = ("encoding", "delimiter", "decimal", "sheet", "skip")
    return {name: getattr(args, name) for name in names}


def _picture(figure: Any, path: Path) -> bytes:
    figure.savefig(picture := io.BytesIO(), format=path.suffix[1:].lower())
    return picture.getvalue()


def _weights(name: str, column: Array, is_sigma: bool) -> Array:
    if not is_sigma:
        if DEVIATIONS.match(name):
            warn(f"A row with a large {name!r} now counts more. For deviations, use --sigma.")
        return column
    if not (column > 0).all():
        raise InputError(f"--sigma must be positive, and {name!r} holds {column.min():g}.")
    return 1 / column


def evaluate(args: Namespace, notes: list[str]) -> str:
    r = load(args.fit)
    if bool(args.points) == bool(args.table):
        raise InputError("Give either points, such as 0.1 0.2, or --table FILE.")
    if table := args.table and open_table(args.table, **_layout(args)):
        if not args.x and len(table.numeric) != r.variables:
            raise InputError(
                f"Choose {r.variables} column(s) with -x. {args.table} has {table.describe()}."
            )
        x = table.columns(args.x or table.numeric)
    else:
        x = list(np.transpose([_point(text, r.variables) for text in args.points]))
    values = np.array(r(*x))
    if np.any(empty := np.isnan(np.broadcast_arrays(*x)).any(axis=0)):
        values[empty] = np.nan
        rows = [table.rows[k] for k in np.flatnonzero(empty)] if isinstance(table, Table) else []
        where = f", at {list_lines(rows)}" * bool(rows)
        warn(f"The value is nan for {np.count_nonzero(empty)} row(s) with an empty cell{where}.")
    points = np.column_stack(x).real if len(x) > 1 else np.real(x[0])
    if r._domain.ranges and (outside := ~r._domain.holds(points) & ~empty).any():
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


def _method(args: Namespace) -> tuple[Callable[..., Approximation], dict[str, Any]]:
    name = args.method or ("least-squares" if args.tol is None else "aaa")
    if name == "aaa":
        if args.weight or args.sigma:
            raise InputError("--method aaa takes no --weight or --sigma. Use least-squares.")
        if args.axis_deg is not None:
            raise InputError("--method aaa fits one variable, and takes no --axis-deg.")
        return aaa, {"deg": args.deg} | ({} if args.tol is None else {"rtol": args.tol})
    if args.tol is not None:
        raise InputError(f"--tol is for --method aaa. For {name}, use --deg.")
    degrees = {"deg": args.deg, "axis_deg": args.axis_deg}
    if name == "least-squares":
        return least_squares, degrees
    if args.deg is None and args.axis_deg is None:
        raise InputError(f"--method {name} needs --deg.")
    return BEST_FITS[name], degrees


def _check_outputs(args: Namespace) -> None:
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
