"""The commands compare and eval. Each returns the text to print."""

import json
from argparse import Namespace

import numpy as np

from .._base.errors import InputError, warn
from .._compare import compare
from .._use.files import write_files
from .._use.storage import load
from .outputs import check_outputs, picture, plain
from .reading import layout, open_table, read_table
from .table import Table, list_lines


def compare_methods(args: Namespace, notes: list[str]) -> str:
    check_outputs(args)
    if args.y and len(args.y) > 1:
        raise InputError("compare takes one column of values. Pass -y once.")
    values, points = read_table(args.table, args.x, args.y and args.y[0], **layout(args))
    options = {"parameters": args.parameters, "loss": args.loss, "seed": args.seed}
    found = compare(values, points, methods=args.method, **options)
    if args.plot:
        write_files({args.plot: picture(found.plot(), args.plot)})
    if not args.json:
        return str(found)
    rows = [{key: None if v == np.inf else v for key, v in row.items()} for row in found.rows]
    return json.dumps({"loss": args.loss, "rows": rows, "notes": notes}, indent=1)


def evaluate(args: Namespace, notes: list[str]) -> str:
    r = load(args.fit)
    if bool(args.points) == bool(args.table):
        raise InputError("Give either points, such as 0.1 0.2, or --table FILE.")
    if table := args.table and open_table(args.table, **layout(args)):
        if not args.x and len(table.numeric) != r.variables:
            raise InputError(
                f"Choose {r.variables} column(s) with -x. {args.table} has {table.describe()}."
            )
        x = table.columns(args.x or table.numeric)
    else:
        x = list(np.transpose([_point(text, r.variables) for text in args.points]))
    if args.frequency:
        if r._response is None or r._response.axis.discrete:
            raise InputError("--frequency needs a stable fit to points s = 2 pi i f.")
        x = [2j * np.pi * np.asarray(x[0])]
    elif r._response and not np.iscomplexobj(x[0]):
        warn("The numbers were taken as points s. For frequencies in hertz, pass --frequency.")
    values = np.array(r.inverse(x[0]) if args.inverse else r(*x))
    if args.standard_error:
        values = np.stack([values, r.standard_error(*x)], axis=-1)
    if np.any(empty := np.isnan(np.broadcast_arrays(*x)).any(axis=0)):
        values[empty] = np.nan
        rows = [table.rows[k] for k in np.flatnonzero(empty)] if isinstance(table, Table) else []
        where = f", at {list_lines(rows)}" * bool(rows)
        warn(f"The value is nan for {np.count_nonzero(empty)} row(s) with an empty cell{where}.")
    points = np.column_stack(x).real if len(x) > 1 else np.real(x[0])
    if (
        r._domain.ranges
        and not args.inverse
        and (outside := ~r._domain.holds(points) & ~empty).any()
    ):
        warn(f"{np.count_nonzero(outside)} point(s) lie outside the fit's domain.")
    if args.json:
        return json.dumps(plain(values))
    return "\n".join(" ".join(map(str, row)) for row in values.reshape(len(values), -1).tolist())


def _point(text: str, variables: int) -> list[complex]:
    try:
        point = [complex(part) if "j" in part else float(part) for part in text.split(",")]
    except ValueError:
        point = []
    if len(point) != variables:
        raise InputError(f"The point {text!r} must be {variables} number(s), such as 0.5 or 0.5,2.")
    return point
