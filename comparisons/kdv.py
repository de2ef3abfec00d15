"""Rational functions and networks on a solution of the KdV equation."""

import argparse
import math
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.colors import SymLogNorm
from numpy.polynomial import chebyshev

import figures
import papers
import study
from study import OPTIMIZERS, Array, Row, Task

DATA = Path(__file__).resolve().parents[1] / "data" / "kdv.npz"
# Widths and depths: of the networks that the paper cites, and of the largest ones that have no more
# than the 462 coefficients of a fit of degree 20.
THEIRS, OURS = (50, 4), (13, 3)
ONE_LAYER = {"XNet": (65, 1), "CauchyNet": (77, 1)}
BOX = ((-20.0, 19.921875), (0.0, 40.0))


def solution() -> tuple[Array, Array, Array]:
    with np.load(DATA) as data:
        return data["x"], data["t"], data["u"]


def on_whole_grid(values: Array, points: Any, method: dict[str, Any]) -> tuple[Row, Any]:
    x, t, u = solution()
    row, model = study.compared(values, points, method, held_out=(u, (x, t)))
    row["whole_grid_error"] = row.pop("held_out_error")
    return row | {"points": values.size, "curves": {"surface": model(x[:, None], t)}}, model


def rational(
    part: str, degree: int, every: int, bound: float | None, method: str = "bisection"
) -> Row:
    x, t, u = solution()
    axes, values = (x[::every], t[::every]), u[::every, ::every]
    row, r = on_whole_grid(
        values, axes, {"method": method, "deg": degree, "denominator_bound": bound}
    )
    q = r.denominator(axes[0][:, None], axes[1])
    paper = papers.KDV.get((every, degree), (None, None)) if part == "paper" else (None, None)
    return row | {
        "part": part,
        "degree": degree,
        "every": every,
        "bound": bound,
        "lower_bound": r.lower_bound,
        "pole_free": r.pole_free,
        "q_range": float(q.max() / q.min()),
        "condition": condition(axes, values, q, degree, r.error) if part == "bound" else None,
        "status": r.status.name,
        "paper": paper[0],
        "paper_whole_grid": paper[1],
    }


def condition(axes: tuple[Array, Array], u: Array, q: Array, degree: int, level: float) -> float:
    """Return the condition number of the LP's rows (+-(f q - p) - level q) / q0 at the optimum."""
    unit = [(2 * axis - a - b) / (b - a) for axis, (a, b) in zip(axes, BOX, strict=True)]
    x, t = (axis.ravel() for axis in np.meshgrid(*unit, indexing="ij"))
    low = np.add.outer(*[np.arange(degree + 1)] * 2).ravel() <= degree
    basis = chebyshev.chebvander2d(x, t, [degree, degree])[:, low] / q.reshape(-1, 1)
    f = u.reshape(-1, 1)
    rows = np.block([[-basis, (f - level) * basis], [basis, (-f - level) * basis]])
    return float(np.linalg.cond(rows))


def network(
    name: str, shape: tuple[int, int], optimizer: str, epochs: int, samples: int, seed: int
) -> Row:
    """Train on random points of the grid, as the networks that the paper cites were."""
    x, t, u = solution()
    points = np.stack(np.meshgrid(x, t, indexing="ij"), axis=-1).reshape(-1, 2)
    chosen = np.random.default_rng(seed).choice(len(points), samples, replace=False)
    method = {
        "method": name,
        "label": f"{name}, {OPTIMIZERS[optimizer]}",
        "width": shape[0],
        "depth": shape[1],
        "loss": "uniform" if optimizer == "lm" else "mse",
        "optimizer": optimizer,
        "epochs": epochs,
        "seed": seed,
    }
    return on_whole_grid(u.ravel()[chosen], points[chosen], method)[0] | {"part": "network"}


def all_tasks(args: argparse.Namespace) -> list[Task]:
    quick, tasks = args.quick, []

    def fit(part: str, degree: int, every: int, bound: float | None, **more: Any) -> None:
        tasks.append(
            Task(rational, {"part": part, "degree": degree, "every": every, "bound": bound} | more)
        )

    def train(name: str, shape: tuple[int, int], optimizer: str, epochs: int) -> None:
        budget = {"epochs": 5, "samples": 1000} if quick else {"epochs": epochs, "samples": 10_000}
        tasks.extend(
            study.seeded(
                network, args.seed, 1, name=name, shape=shape, optimizer=optimizer, **budget
            )
        )

    for every, degree in papers.KDV:
        if degree <= 10 or not quick:
            fit("paper", degree, every, 1e4)
    for degree in (5, 10) if quick else (5, 10, 15, 20):
        fit("whole", degree, 1, 1e3)
    fit("whole", 10 if quick else 20, 1, 1e3, method="differential correction")
    fit("whole", 10 if quick else 20, 1, 1e4, method="differential correction")
    for bound in (None, 1e6, 1e4, 1e3, 1e2, 10.0):
        fit("bound", 5 if quick else 10, 10, bound)
    for shape in (THEIRS, OURS):
        for name in ("ReLU", "sine", "learnt cubic", "learnt rational"):
            train(name, shape, "lbfgs", 100)
    for name in ("learnt rational", "tanh", "XNet", "CauchyNet"):
        train(name, ONE_LAYER.get(name, OURS), "lm", 300)
    return tasks


def report(rows: list[Row]) -> None:
    def part(name: str) -> list[Row]:
        return [row for row in rows if row["part"] == name]

    errors = (
        "parameters",
        "error",
        "lower_bound",
        "whole_grid_error",
        "pole_free",
        "status",
        "seconds",
    )
    study.show(
        "The paper's fits, to every k-th point", part("paper"),
        "every", "degree", *errors, "paper", "paper_whole_grid",
    )  # fmt: skip
    study.show("Fits to the whole grid", part("whole"), "method", "degree", "bound", *errors)
    study.show("One fit", part("single"), "every", "degree", "bound", *errors)
    study.show(
        "The bound K on the denominator (blank: none)", part("bound"),
        "bound", "error", "whole_grid_error", "q_range", "condition", "status", "seconds",
    )  # fmt: skip
    study.show(
        "Networks on random points, largest errors", part("network"),
        "method", "parameters", "error", "whole_grid_error", "seconds",
    )  # fmt: skip


def draw(rows: list[Row], args: argparse.Namespace) -> None:
    u, shown = solution()[2], []
    for part in ("single", "paper", "whole", "network"):
        if candidates := [row for row in rows if row["part"] == part]:
            shown.append(min(candidates, key=lambda row: row["whole_grid_error"]))
    heights = {"vmin": u.min(), "vmax": u.max()}
    largest = max(row["whole_grid_error"] for row in shown)
    with figures.figure(args, "surfaces", 2, len(shown) + 1) as axes:
        figures.draw_map(axes[0, 0], BOX, u, "the solution u(x, t)", **heights)
        axes[1, 0].plot(solution()[0], u[:, ::50])
        axes[1, 0].set(title="u at t = 0, 10, ..., 40", xlabel="x")
        for row, (above, below) in zip(shown, axes.T[1:], strict=True):
            name = f"{row['method']}\n{row['parameters']} parameters, {row['points']:,} points"
            figures.draw_map(above, BOX, row["curves"]["surface"], name, **heights)
            figures.draw_map(
                below,
                BOX,
                row["curves"]["surface"] - u,
                "its error",
                cmap="RdBu",
                norm=SymLogNorm(largest / 30, vmin=-largest, vmax=largest),
            )
    if len(rows) > 1:
        compared = [
            row | {"method": f"{row['method']}, k = {row['every']}, K = {row['bound']:.0e}"}
            if "every" in row
            else row
            for row in rows
            if row["part"] != "bound"
        ]
        with figures.figure(args, "costs", 1, 2) as axes:
            for ax, cost in zip(axes[0], ("parameters", "seconds"), strict=True):
                figures.draw_by_method(ax, compared, cost, "whole_grid_error", xscale="log")
            figures.share_y(axes)


def bound_flag(text: str) -> float:
    return math.inf if text.lower() == "none" else float(text)


def main() -> None:
    parser = study.flags("kdv", __doc__)
    single = parser.add_argument_group("a single fit, by bisection")
    single.add_argument("--degree", type=study.at_least(0), help="default: 10")
    single.add_argument(
        "--every", type=study.at_least(1), help="use every k-th point (default: 10)"
    )
    single.add_argument("--bound", type=bound_flag, help="K in 1 <= q <= K, or none (default: 1e4)")
    args = parser.parse_args()
    defaults = {"degree": 10, "every": 10, "bound": 1e4}
    given = {name: getattr(args, name) for name in defaults if getattr(args, name) is not None}
    if given.get("bound") == math.inf:
        given["bound"] = None
    tasks = [Task(rational, {"part": "single"} | defaults | given)] if given else all_tasks(args)
    rows = study.run(tasks, args)
    report(rows)
    draw(rows, args)


if __name__ == "__main__":
    main()
