"""The command fit."""

import json
import re
from argparse import Namespace
from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np

from .._base.errors import InputError, warn
from .._base.types import Array
from .._formula import NOTATIONS, default_names
from .._input.constraints import Bounds, Constraint, Interpolate, Monotone, trend
from .._input.samples import read_samples
from .._methods.aaa import aaa
from .._methods.bisection import bisection
from .._methods.differential_correction import differential_correction
from .._methods.least_squares import least_squares
from .._methods.minimax import minimax
from .._response import Response, as_matrices, gain
from .._result import Approximation
from .._summary import FEW_STATES, short_formula, summary
from .._use.files import write_files
from .._use.storage import to_json
from .outputs import check_outputs, exported, picture, plain
from .reading import chosen, layout, open_table
from .response import TOUCHSTONE, read_response, read_touchstone, response_columns

BEST = {"deg", "axis_deg", "weight", "constraints", "domain"}
# Each method, with the options that it takes.
METHODS: dict[str, tuple[Callable[..., Approximation], set[str]]] = {
    "least-squares": (least_squares, BEST | {"atol", "sigma", "loss", "stable", "passive"}),
    "aaa": (aaa, {"deg", "rtol", "domain"}),
    "minimax": (minimax, BEST | {"atol"}),
    "differential-correction": (differential_correction, BEST),
    "bisection": (bisection, BEST),
}
FLAGS = {"rtol": "--tol", "constraints": "--monotone, --through, --lower or --upper"}
FLAGS["weight"] = FLAGS["sigma"] = "--weight or --sigma"
DEVIATIONS = re.compile(r"(?i)(s\.?d|std|stdev|sigma|\u03c3|err|error|unc|uncertainty)(?![a-z])")
# The members of a fit that --json prints as they are.
REPORTED = (
    *("method", "degree", "axis_degree", "error", "rms", "lower_bound", "denominator_bound"),
    *("pole_free", "converged", "domain", "scores"),
)


class Data(NamedTuple):
    """What a file holds, with its columns' names, and the column of --sigma or --weight."""

    values: Array
    points: Any
    x: list[str]
    y: list[str]
    weights: Array | None = None
    is_response: bool = False


def fit(args: Namespace, notes: list[str]) -> str:
    """Fit a file, write the outputs, and return the text to print."""
    name, options = _method(args)
    check_outputs(args)
    data = _read(args)
    r = METHODS[name][0](data.values, data.points, **_with_data(options, name, args, data))
    if r._response and not r._passive and TOUCHSTONE.fullmatch(args.table.suffix):
        _note_gain(r, data.values)

    names = _names(data, r.variables)
    files, extra = {}, dict[str, Any]()
    if args.save:
        files[args.save] = to_json(r).encode()
    if args.export:
        files[args.export], extra["exported_error"] = exported(r, args, names)
    if args.plot:
        from .. import plot

        files[args.plot] = picture(plot.summary(r, labels=names), args.plot)
    write_files(files)
    assert r._samples is not None
    extra |= {"samples": len(r._samples), "x": data.x, "y": data.y}
    if args.json:
        return json.dumps(_reported(r) | extra | {"notes": notes}, indent=1)
    formula = short_formula(r, names[:-1])
    text = summary(r, formula and f"{NOTATIONS['text'].name(names[-1])} = {formula}")
    lines = {"samples": extra["samples"], "x": ", ".join(data.x), "y": ", ".join(data.y)}
    if args.export:
        lines["exported"] = f"{args.export}, with an error of {extra['exported_error']:.3g}"
    return "\n".join([text, *(f"  {key:<12} {value}" for key, value in lines.items())])


def _method(args: Namespace) -> tuple[str, dict[str, Any]]:
    """Return the method's name, and the options that were given."""
    name = args.method or ("least-squares" if args.tol is None else "aaa")
    constraints: list[Constraint] = [
        Interpolate(each[:-1], each[-1]) for each in args.through or ()
    ]
    constraints += [Monotone(args.monotone != "decreasing")] * bool(args.monotone)
    constraints += [Bounds(args.lower, args.upper)] * ((args.lower, args.upper) != (None, None))
    given = {
        key: getattr(args, key) for key in ("deg", "axis_deg", "atol", "loss", "passive", "domain")
    }
    given |= {"rtol": args.tol, "weight": args.sigma or args.weight, "stable": args.stable or None}
    given["constraints"] = constraints or None
    options = {key: value for key, value in given.items() if value is not None}
    for key in sorted(options.keys() - METHODS[name][1]):
        takers = " or ".join(other for other, (_, keys) in METHODS.items() if key in keys)
        flag = FLAGS.get(key, f"--{key.replace('_', '-')}")
        raise InputError(f"--method {name} takes no {flag}, which is for --method {takers}.")
    if name not in ("least-squares", "aaa") and not options.keys() & {"deg", "axis_deg", "atol"}:
        raise InputError(f"--method {name} needs --deg.")
    return name, options


def _with_data(given: dict[str, Any], name: str, args: Namespace, data: Data) -> dict[str, Any]:
    """Return the options with what the file decides: weights, a direction, and stability."""
    options = dict(given)
    if data.weights is not None:
        if args.sigma and name == "least-squares":
            options |= {"weight": None, "sigma": data.weights}
        else:
            options["weight"] = 1 / data.weights if args.sigma else data.weights
    is_open = args.monotone == "auto" and len(data.x) == 1
    if is_open and trend(read_samples(data.values, data.points)) < 0:
        options["constraints"] = [
            Monotone(False) if isinstance(c, Monotone) else c for c in options["constraints"]
        ]
    if data.is_response and name == "least-squares":
        options["stable"] = True
    return options


def _names(data: Data, variables: int) -> list[str]:
    """Return the names of the variables and the value. A column without one has its number."""
    if data.is_response:
        return ["s", "y"]
    own, usual = [*data.x, ", ".join(data.y)], [*default_names(variables), "y"]
    return [
        default if re.fullmatch(r"(column )?\d+", name) else name
        for name, default in zip(own, usual, strict=True)
    ]


def _read(args: Namespace) -> Data:
    weight = [name for name in (args.sigma, args.weight) if name not in (None, "relative")]
    if TOUCHSTONE.fullmatch(args.table.suffix):
        if args.x or args.y or weight or args.passive == "impedance":
            raise InputError(
                "A Touchstone file is fitted as a whole, as scattering parameters. It takes no -x, "
                "-y, column of weights, or --passive impedance."
            )
        return Data(*read_touchstone(args.table), ["frequency"], ["S"], is_response=True)
    table = open_table(args.table, **layout(args))
    points: Any
    if response := response_columns(table, args, weight):
        x, y = response[:1], response[1:]
        values, points, *rest = read_response(table, response, weight)
    else:
        x, y = chosen(table, args.x, args.y, weight)
        columns = table.samples([*x, *y, *weight])
        given, rest = columns[len(x) : len(x) + len(y)], columns[len(x) + len(y) :]
        if len({column.shape for column in given}) > 1:
            raise InputError("The columns of -y differ in length.")
        values = given[0] if len(y) == 1 else np.stack(given, axis=-1)
        points = tuple(columns[: len(x)]) if len(x) > 1 else columns[0]
    weights = _checked(table.label(weight[0]), rest[0], bool(args.sigma)) if weight else None
    return Data(
        values, points, [*map(table.label, x)], [*map(table.label, y)], weights, bool(response)
    )


def _checked(name: str, column: Array, is_sigma: bool) -> Array:
    if not is_sigma:
        if DEVIATIONS.match(name):
            warn(f"A row with a large {name!r} now counts more. For deviations, use --sigma.")
        return column
    if not (column > 0).all():
        raise InputError(f"--sigma must be positive, and {name!r} holds {column.min():g}.")
    return column


def _note_gain(r: Approximation, values: Array) -> None:
    highest = cast(Response, r._response).peaks(gain)[1].max()
    if gain(as_matrices(values)).max() <= 1 + (r.error or 0) and highest > 1 + 1e-9:
        warn(
            "The samples are passive, but the model has a gain above one, which can make a "
            "simulation blow up. Pass --passive."
        )


def _reported(r: Approximation) -> dict[str, Any]:
    found = {name: getattr(r, name) for name in REPORTED}
    found |= {"status": str(r.status), "formula": short_formula(r) or None}
    found |= {"poles": plain(r.poles())} if r.variables == 1 else {}
    if r._response:
        peak = r.peak_gain() if r._response.states <= FEW_STATES else None
        found |= {"peak_gain": peak, "passive": r._passive}
    return found
