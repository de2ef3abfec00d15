"""The command's options."""

import argparse
import codecs
import re
import sys
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NoReturn

from .. import __version__
from .._base.errors import InputError
from .text import DECIMALS, DELIMITERS, UTF_8

METHODS = ("least-squares", "aaa", "minimax", "differential-correction", "bisection")

# Options whose value may be left out, and is then the first. argparse would take the file for it.
OPTIONAL = {
    "--monotone": ("auto", "increasing", "decreasing"),
    "--passive": ("scattering", "impedance"),
}


class Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self._negative_number_matcher = re.compile(r"-(\.?\d|inf)")  # -1e-3 is no option

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def degree(text: str) -> int | tuple[int, ...]:
    numbers = tuple(map(int, text.strip("()").split(",")))
    return numbers[0] if len(numbers) == 1 else numbers


def numbers(text: str) -> list[float]:
    return [*map(float, text.strip("()").split(","))]


def lines(text: str) -> int:
    if int(text) < 0:
        raise ValueError
    return int(text)


def encoding(text: str) -> str:
    try:
        b"".decode(codecs.lookup(text).name)
    except LookupError as error:
        raise ValueError from error
    return text


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = Parser(prog="ratapprox", description="Fit rational functions to tables.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)

    fit = commands.add_parser(
        "fit",
        help="fit a table",
        description="Fit a CSV, TSV, text, .xlsx or .npz table, or a Touchstone file.",
    )
    add = fit.add_argument
    add("table", type=Path)
    _table_options(fit)
    add(
        "-y",
        "--y",
        action="append",
        metavar="COLUMN",
        help="the values; repeat for several functions",
    )
    weights = fit.add_mutually_exclusive_group().add_argument
    weights(
        "--sigma", metavar="COLUMN", help="standard deviations: a row with a large one counts less"
    )
    weights(
        "--weight",
        metavar="COLUMN",
        help="factors on the errors: a row with a large one counts more. Or 'relative'",
    )
    add(
        "--method",
        choices=METHODS,
        type=lambda text: text.replace("_", "-"),
        help="default: least-squares, or aaa with --tol",
    )
    add("--deg", "--degree", type=degree, metavar="N|M,N", help="default: by cross-validation")
    add("--axis-deg", type=degree, metavar="K1,K2", help="the degree in each of several variables")
    add("--tol", "--rtol", type=float, help="for aaa: stop at this error, relative to max|y|")
    add(
        "--atol",
        type=float,
        help="find the lowest degree with this error: the RMS for least squares",
    )
    add("--loss", choices=("linear", "huber", "cauchy"), help="the last two resist outliers")
    add("--monotone", choices=OPTIONAL["--monotone"], help="alone, as the values run")
    add(
        "--through",
        type=numbers,
        action="append",
        metavar="X,Y",
        help="a point that the fit must pass through",
    )
    add("--domain", type=numbers, metavar="A,B", help="default: the range of x in the table")
    add("--lower", type=float, help="a value that the fit stays above")
    add("--upper", type=float, help="a value that the fit stays below")
    add(
        "--stable",
        action="store_true",
        help="fit frequency, real and imaginary parts, with stable poles",
    )
    add("--passive", choices=OPTIONAL["--passive"], help="the same, and passive. Alone, scattering")
    add("--save", type=Path, metavar="FILE", help="store the fit as JSON")
    add("--plot", type=Path, metavar="FILE", help="draw the fit: .png, .svg or .pdf")
    add(
        "--export",
        type=Path,
        metavar="FILE",
        help="as code in .c, .h or .py; as a formula in .txt, .tex or .xlsx",
    )
    add("--name", default="f", help="the exported function's name (default: f)")
    add("--dtype", choices=("float64", "float32"), default="float64", help="of the exported code")
    add("--compute", choices=("float64",), help="the type of its arithmetic (default: the dtype)")

    compare = commands.add_parser(
        "compare",
        help="find the method that suits a table",
        description="Fit a table by each method at the same size, and rank them on held-out rows.",
    )
    compare.set_defaults(save=None, export=None)
    add = compare.add_argument
    add("table", type=Path)
    _table_options(compare)
    add("-y", "--y", action="append", metavar="COLUMN", help="the values")
    add("--parameters", type=int, default=40, metavar="N", help="of each model (default: 40)")
    add("--loss", choices=("uniform", "mse"), default="uniform", help="use mse for noisy data")
    add("--method", action="append", help="repeat for several (default: all that suit the loss)")
    add("--seed", type=int, default=0, help="picks the held-out rows and the networks' starts")
    add("--plot", type=Path, metavar="FILE", help="draw fits and errors: .png, .svg or .pdf")

    evaluate = commands.add_parser(
        "eval", help="evaluate a saved fit", description="Print a saved fit's values."
    )
    evaluate.add_argument("fit", type=Path)
    evaluate.add_argument("points", nargs="*", help="each a number, or x,t in several variables")
    evaluate.add_argument("--table", type=Path, metavar="FILE", help="take the points from a table")
    extras = evaluate.add_mutually_exclusive_group().add_argument
    extras("--inverse", action="store_true", help="take the numbers as values, and print their x")
    extras(
        "--frequency",
        action="store_true",
        help="take the numbers as hertz, for a frequency response",
    )
    extras("--standard-error", action="store_true", help="print each value's beside it")
    _table_options(evaluate)
    words = [*(sys.argv[1:] if argv is None else argv), ""]
    args, rest = parser.parse_known_args(
        [
            f"{word}={OPTIONAL[word][0]}" if after not in OPTIONAL.get(word, [after]) else word
            for word, after in pairwise(words)
        ]
    )
    # argparse takes no more points once it has seen an option.
    if args.command == "eval" and not any(re.match(r"--|-[a-hj-z]", word) for word in rest):
        args.points += rest
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    return args


def _table_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "-x",
        "--x",
        action="append",
        metavar="COLUMN",
        help="by name, or by number from 1; repeat for several variables",
    )
    add("--delimiter", metavar="|".join(DELIMITERS))
    add("--decimal", metavar="|".join(DECIMALS))
    add("--sheet", metavar="NAME", help="of an .xlsx file (default: the first)")
    add("--skip", type=lines, default=0, metavar="LINES", help="lines to pass over at the top")
    add("--encoding", type=encoding, default=UTF_8, help="default: UTF-8")
    add("--json", action="store_true", help="print JSON")
