"""Networks against rational approximation in one variable, at matched sizes."""

import argparse
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import joblib
import numpy as np

import figures
import papers
import ratapprox
import study
from functions import FINE_GRID, FUNCTIONS, GRID
from papers import SPLIT
from ratapprox import nn
from ratapprox.cli import read_table
from study import Array, Row, Task

KINDS = ("first-order training", "Levenberg-Marquardt", "classical")
LAYOUT = ("encoding", "delimiter", "decimal", "sheet")
SEEDS = 3
Method = dict[str, Any]


@dataclass(frozen=True)
class Problem:
    """What is fitted. A function is tested on the fine grid, and a table on a fifth of its rows."""

    name: str
    values: Array
    points: Array
    loss: str
    seed: int
    fine: tuple[Array, Array] | None = None

    def __repr__(self) -> str:
        return str(joblib.hash([self.values, self.points, self.name, self.loss, self.seed]))

    @property
    def options(self) -> dict[str, Any]:
        return {"loss": self.loss, "seed": self.seed, "held_out": self.fine}


def size_of(hidden: int) -> int:
    return nn.count_parameters(nn.MLP([1, hidden, 1], "rational"))


def networks(hidden: int, loss: str, epochs: int) -> Iterator[Method]:
    size = size_of(hidden)
    widths = dict.fromkeys(("ReLU", "fixed rational", "learnt rational"), hidden) | {
        "XNet": nn.matching_width(lambda width: nn.XNet(1, width), size),
        "CauchyNet": nn.matching_width(lambda width: nn.CauchyNet(1, width), size),
    }
    adam = {"optimizer": "adamax" if loss == "uniform" else "adam", "epochs": epochs}
    for name, width in widths.items():
        yield {"method": name, "width": width} | adam
    yield {"method": "learnt rational", "label": SPLIT, "width": hidden, "split": True} | adam
    for name, width in widths.items():
        yield {"method": name, "label": f"{name}, LM", "width": width, "epochs": epochs}


@dataclass(frozen=True)
class OnTheInterval:
    """`minimax` of the function itself, which is not confined to the grid's values."""

    function: str

    def __call__(self, values: Array, x: Array, deg: Any) -> ratapprox.Approximation:
        return ratapprox.minimax(FUNCTIONS[self.function], (x[0], x[-1]), deg=deg)


def classical(problem: Problem, hidden: int) -> Iterator[Method]:
    """A table's fits get a network's parameters. The paper's get its type, (2h + 1, 2h)."""
    squares, n = ["least squares"] * (problem.loss == "mse"), 2 * hidden
    if problem.fine is None:
        yield from (
            {"method": name} for name in ["minimax", *squares, "AAA", "polynomial", "spline"]
        )
        return
    for name in ["differential correction", "bisection", *squares]:
        yield {"method": name, "deg": (n + 1, n)}
    yield {"method": "minimax", "label": "minimax on the grid", "deg": (n + 1, n)}
    yield {"method": "AAA", "deg": n}
    yield {"method": OnTheInterval(problem.name), "label": "minimax", "deg": (n + 1, n)}


def equal_degrees(n: int) -> Iterator[Method]:
    """The paper's other tables of direct fits."""
    yield from ({"method": "differential correction", "deg": k} for k in (n, n + 1))
    for k in (n - 1, n):
        yield {"method": "AAA", "label": "textbook AAA", "deg": k, "real_poles": "allow"}
    yield {"method": "AAA", "deg": n - 1}


def fit(problem: Problem, method: Method, hidden: int, extra: bool = False, **seed: int) -> Row:
    """Return `compare`'s row, with the paper's figures. An `extra` row is not drawn."""
    case, size = {"hidden": hidden, "extra": extra}, size_of(hidden)
    try:
        row, model = study.compared(
            problem.values, problem.points, method | seed, parameters=size, **problem.options
        )
    except ratapprox.InputError as error:
        failed = {
            "method": method.get("label", method["method"]),
            "note": str(error).removeprefix("No method ran. "),
        }
        return case | failed | {"parameters": size, "error": math.inf, "seconds": 0.0}
    name, is_cusp = row["method"], problem.name == "cusp"
    row |= case | {"curves": curves(problem, model)}
    if isinstance(model, ratapprox.Approximation):
        row |= {
            "type": str(model.degree),
            "pole_free": model.pole_free,
            "status": model.status.name,
        }
        if is_cusp and problem.loss == "uniform":
            row["paper"] = papers.CUSP_FITS.get((name, tuple(np.broadcast_to(method["deg"], 2))))
    elif model.module:
        row["curves"]["losses"] = losses = model.history.losses
        row["type"] = None if "ReLU" in name else str(nn.to_rational(model.module).degree)
        row["final_loss"], key = losses[-1], (name, problem.loss, hidden, method["epochs"])
        if is_cusp and key in papers.CUSP_NETWORKS:
            row["paper_final"], row["paper"] = papers.CUSP_NETWORKS[key]
    return row


def curves(problem: Problem, model: Any) -> dict[str, Any]:
    """Return the fit, and its largest error in each of up to 1,000 stretches, to lose no peak."""
    values, x = problem.fine or (problem.values, problem.points)
    order, dense = np.argsort(x), np.linspace(np.nanmin(x), np.nanmax(x), 4001)
    starts = np.arange(0, len(x), -(-len(x) // 1000))
    envelope = np.fmax.reduceat(np.abs(values - model(x))[order], starts)
    floor = np.nanmax(envelope) * 1e-6 + 1e-17  # or a zero would stretch the shared axis
    return {"fits": (dense, model(dense)), "errors": (x[order][starts], np.fmax(envelope, floor))}


def draw(rows: list[Row], problem: Problem, args: argparse.Namespace) -> None:
    rows = [row for row in rows if not row["extra"] and "curves" in row]
    style, low, high = figures.styles(rows), np.nanmin(problem.values), np.nanmax(problem.values)
    margin = (high - low) / 5 or 1
    # Between two dollar signs, matplotlib would read a column's name as a formula.
    x_name, y_name = (name.replace("$", r"\$") for name in (args.x or "x", args.y or "f"))
    for name in ("fits", "errors", "training"):
        with figures.figure(args, name, len(args.hidden), 2 if name == "training" else 3) as axes:
            for ax in axes.flat if name == "fits" else ():
                ax.plot(problem.points, problem.values, ".", color="0.8", zorder=0, label=y_name)
                ax.set_ylim(low - margin, high + margin)
            for row in rows:
                method, drawn = row["method"], row["curves"]
                column = int(method.endswith("LM")) if "losses" in drawn else 2
                if column >= axes.shape[1]:
                    continue
                ax = axes[args.hidden.index(row["hidden"]), column]
                look = style[method] | {"marker": "", "linewidth": 1}
                ax.set(title=f"{row['hidden']} nodes: {KINDS[column]}", xlabel=x_name)
                ax.locator_params(axis="x", nbins=5)
                if name == "fits":
                    ax.plot(*drawn["fits"], **look)
                elif name == "errors":
                    ax.semilogy(*drawn["errors"], **look)
                    ax.set_ylabel("|f - r|")
                else:
                    ax.semilogy(drawn["losses"], **look)
                    ax.set(xlabel="epoch", ylabel=f"{args.loss} loss")
            figures.share_y(axes)
    with figures.figure(args, "parameters", 1, 2) as axes:
        for ax, error in zip(axes[0], ("error", "held_out_error"), strict=True):
            figures.draw_by_method(ax, rows, "parameters", error)
        figures.share_y(axes)


def read_problem(args: argparse.Namespace) -> Problem:
    if not args.data:
        f = FUNCTIONS[args.function]
        return Problem(
            args.function, f(GRID), GRID, args.loss, args.seed, (f(FINE_GRID), FINE_GRID)
        )
    problem = Problem(
        f"the table {args.data}",
        *read_table(
            args.data,
            args.x,
            args.y,
            skip=args.skip,
            **{name: getattr(args, name) for name in LAYOUT},
        ),
        args.loss,
        args.seed,
    )
    # One cheap fit, so that what is wrong with the table as a whole is said once, and at once.
    size = size_of(max(args.hidden))
    ratapprox.compare(
        problem.values, problem.points, parameters=size, loss="mse", methods=["spline"]
    )
    return problem


def main() -> None:
    parser = study.flags("univariate", __doc__)
    add, source = parser.add_argument, parser.add_mutually_exclusive_group().add_argument
    add("--loss", choices=("uniform", "mse"), default="uniform")
    source("--function", choices=FUNCTIONS, default="cusp")
    source("--data", type=Path, metavar="FILE", help="your own table, in place of a function")
    add("-x", metavar="COLUMN", help="the table's points, by name or by number from 1")
    add("-y", metavar="COLUMN", help="its values. A table of two columns needs neither")
    for name in LAYOUT:
        add(f"--{name}", help="of the table, as for the command ratapprox")
    add("--skip", type=study.at_least(0), default=0, metavar="LINES", help="at the table's top")
    add("--hidden", type=study.at_least(1), nargs="+", default=[10, 2], help="nodes")
    add("--epochs", type=study.at_least(1), help="default: 200, or 20 with --quick")
    args = parser.parse_args()
    args.hidden = list(dict.fromkeys(args.hidden))
    epochs, seeds = args.epochs or (20 if args.quick else 200), 1 if args.quick else SEEDS
    try:
        problem = read_problem(args)
    except (ratapprox.InputError, OSError, LookupError) as error:
        raise SystemExit(f"error: {error}") from error
    tasks = []
    for hidden in args.hidden:
        case = {"problem": problem, "hidden": hidden}
        for method in networks(hidden, args.loss, epochs):
            tasks += study.seeded(fit, args.seed, seeds, method=method, **case)
        tasks += [Task(fit, case | {"method": method}) for method in classical(problem, hidden)]
        if problem.fine:
            tasks += [
                Task(fit, case | {"method": m, "extra": True}) for m in equal_degrees(2 * hidden)
            ]
    rows, tested = study.run(tasks, args), "the fine grid" if problem.fine else "a fifth"
    for hidden in args.hidden:
        own = [row for row in rows if row["hidden"] == hidden]
        if args.data:
            own.sort(key=lambda row: row.get("held_out_error", math.inf))
        study.show(
            f"{problem.name}, {args.loss} error: {hidden} nodes, {epochs} epochs; networks by the "
            f"median of {seeds} seed(s). Held out: {tested}",
            [row for row in own if not row["extra"]],
            *("method", "type", "parameters", "error", "best_error", "final_loss"),
            *(
                "held_out_error",
                "seconds",
                *(("paper", "paper_final") if problem.fine else ("note",)),
            ),
        )
        study.show(
            "Direct fits of equal degrees",
            [row for row in own if row["extra"]],
            *("method", "type", "error", "held_out_error", "pole_free", "seconds", "paper"),
        )
    draw(rows, problem, args)


if __name__ == "__main__":
    main()
