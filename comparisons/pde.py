"""What the PDE studies share: sampling, training on residuals, and the report.

A study states its `Equation` and calls `main`. See docs/equations.md.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from matplotlib.colors import LogNorm
from scipy.stats import qmc
from torch import Tensor

import figures
import study
from networks import OPTIMIZERS
from ratapprox import nn
from study import Array, Row

Box = Sequence[tuple[float, float]]
Model = torch.nn.Module
# The errors along a run that are recorded, for the figure of error against seconds.
CHECKS = 12


def sample(box: Box, count: int, *, edges: float = 0.0) -> Tensor:
    """Return evenly spread random points in a box. A side of no length gives a boundary.

    `edges`, from 0 to 1, moves them towards Chebyshev's density, which is higher near the edges.
    """
    seed = int(torch.randint(2**31, ()))
    free = [axis for axis, (a, b) in enumerate(box) if a < b]
    unit = np.zeros((count, len(box)))
    unit[:, free] = qmc.Halton(len(free), seed=seed).random(count)
    unit = (1 - edges) * unit + edges * np.sin(np.pi / 2 * unit) ** 2
    low, high = np.transpose(box)
    return torch.from_numpy(low + unit * (high - low))


def grid(*axes: Array) -> Tensor:
    """Return the points of a grid, as rows."""
    return torch.cartesian_prod(*map(torch.as_tensor, axes)).reshape(-1, len(axes))


def term_rms(term: nn.Pointwise, model: Model, points: Tensor | None = None) -> float:
    """Return the RMS of a term's residuals, without its weight, on these points or on new ones."""
    with torch.no_grad():
        return study.rms(term(model, points).numpy()) / term.weight


@dataclass(frozen=True)
class Run:
    """One model under one optimiser. `points` is the number of interior points."""

    model: str
    optimizer: str
    epochs: int
    points: int


@dataclass(frozen=True)
class Equation:
    """A study.

    `terms(points)` gives the residuals to train on, and `models` builds each network by name.
    `evaluate(model)` gives the metrics, with "error" among them, and `fields(model)` the model's
    and the true solution on a grid over `box`. `runs(full)` lists the rows.
    """

    name: str
    box: Box
    terms: Callable[[int], list[nn.Pointwise]]
    models: Mapping[str, Callable[[], Model]]
    evaluate: Callable[[Model], dict[str, float]]
    fields: Callable[[Model], tuple[Array, Array]]
    runs: Callable[[bool], list[Run]]
    paper: dict[str, dict[str, float]] = field(default_factory=dict)
    seeds: int = 1

    def __repr__(self) -> str:
        return self.name


def solve(equation: Equation, run: Run, seed: int) -> Row:
    model, errors = equation.models[run.model]().double(), {}

    def check(epoch: int, loss: float) -> None:
        if epoch % max(run.epochs // CHECKS, 1) == 0:
            with torch.random.fork_rng(devices=[]):
                errors[epoch] = equation.evaluate(model)["error"]

    history = nn.train_residuals(
        model, equation.terms(run.points), optimizer=run.optimizer, epochs=run.epochs,
        lr=1e-3 if run.optimizer == "adam" else None, seed=seed, callback=check,
    )  # fmt: skip
    metrics = equation.evaluate(model)
    trace = [(history.times[epoch], error) for epoch, error in errors.items()]
    return metrics | {
        "method": f"{run.model}, {OPTIMIZERS[run.optimizer]}",
        "parameters": nn.count_parameters(model),
        "budget": f"{run.epochs:,} steps on {run.points:,} points",
        "seconds": history.seconds,
        "paper": equation.paper.get(run.model, {}).get("error"),
        "curves": {
            "metrics": list(metrics),
            "fields": equation.fields(model),
            "trace": [*trace, (history.seconds, metrics["error"])],
        },
    }


def main(equation: Equation, description: str | None) -> None:
    parser = study.flags(equation.name, description)
    parser.add_argument("--full", action="store_true", help="give Adam the paper's whole budget")
    args = parser.parse_args()
    runs, seeds = equation.runs(args.full), 1 if args.quick else equation.seeds
    if args.quick:
        runs = [
            Run(run.model, run.optimizer, min(run.epochs, 8), min(run.points, 300)) for run in runs
        ]
    tasks = [
        t for run in runs for t in study.seeded(solve, args.seed, seeds, equation=equation, run=run)
    ]
    rows = study.run(tasks, args)
    quoted: list[Any] = [
        metrics | {"method": f"{name}, in the paper"} for name, metrics in equation.paper.items()
    ]
    study.show(
        f"{equation.name}: on points that no model trained on; the median of {seeds} seed(s)",
        rows + quoted,
        *("method", "parameters", "budget", *rows[0]["curves"]["metrics"], "seconds"),
    )
    # The first model's best row, and the best of the other models.
    ranked, first = sorted(rows, key=lambda row: row["error"]), next(iter(equation.models))
    own = [row for row in ranked if row["method"].startswith(f"{first},")]
    shown = own[:1] + [row for row in ranked if row["method"].split(",")[0] != first][:1]
    with figures.figure(args, "solution", len(shown), 2) as axes:
        for row, (left, right) in zip(shown, axes, strict=True):
            found, true = row["curves"]["fields"]
            figures.draw_map(
                left, equation.box, abs(found) if np.iscomplexobj(found) else found, row["method"]
            )
            figures.draw_map(
                right, equation.box, abs(found - true) + 1e-17, "its error", norm=LogNorm()
            )
    with figures.figure(args, "progress") as axes:
        for row, style in zip(rows, figures.styles(rows).values(), strict=True):
            axes[0, 0].loglog(*np.transpose(row["curves"]["trace"]), markersize=3, **style)
        axes[0, 0].set(xlabel="seconds", ylabel="error")
