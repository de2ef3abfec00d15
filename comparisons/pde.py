"""What the PDE studies share: sampling, training on residuals, and the report.

A study states its `Equation` and calls `main`. See docs/equations.md.
"""

import argparse
import copy
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np
import torch
from matplotlib.colors import LogNorm, Normalize
from scipy.stats import qmc
from torch import Tensor

import figures
import study
from ratapprox import nn
from study import OPTIMIZERS, Array, Row

Box = Sequence[tuple[float, float]]
Model = torch.nn.Module
# The errors along a run that are recorded, for the figure of error against seconds.
CHECKS = 12
# The constant rate of the paper's Adam, and the last share of the steps over which it anneals.
PAPERS_RATE, ANNEALED = 1e-3, 0.3


def sample(box: Box, count: int, *, edges: float = 0.0) -> Tensor:
    """Return evenly spread random points in a box. A side of no length gives a boundary.

    `edges`, from 0 to 1, moves them towards Chebyshev's density, which is higher near the edges.
    """
    # Halton's points, shifted cyclically at random, so that each is uniformly distributed.
    free = [axis for axis, (a, b) in enumerate(box) if a < b]
    unit = torch.zeros(count, len(box), dtype=torch.float64)
    unit[:, free] = (_halton(len(free), count) + torch.rand(len(free), dtype=unit.dtype)) % 1
    unit = (1 - edges) * unit + edges * torch.sin(math.pi / 2 * unit) ** 2
    low, high = unit.new_tensor(box).T
    return torch.lerp(low, high, unit)


@cache
def _halton(variables: int, count: int) -> Tensor:
    return torch.from_numpy(qmc.Halton(variables, seed=0).random(count))


def grid(*axes: Array) -> Tensor:
    """Return the points of a grid, as rows."""
    return torch.cartesian_prod(*map(torch.as_tensor, axes)).reshape(-1, len(axes))


def term_rms(term: nn.Pointwise, model: Model, points: Tensor | None = None) -> float:
    """Return the RMS of a term's residuals, without its weight, on these points or on new ones."""
    with torch.no_grad():
        return study.rms(term(model, points).cpu().numpy()) / term.weight


@dataclass(frozen=True)
class Run:
    """One model under one optimiser. `points` is the number of interior points.

    Adam draws new points at each step. `lr` is a constant rate for it, in place of the default
    schedule. An `annealed` run passes `terms` a function whose value falls from 1 to 0 at the end.
    `weight` is a factor on all terms but the first: on the initial and boundary data.
    """

    model: str
    optimizer: str
    epochs: int
    points: int
    lr: float | None = None
    annealed: bool = False
    weight: float = 1.0

    @property
    def label(self) -> str:
        rate = f" at {self.lr:g}" if self.lr else ""
        return f"{self.model}, {OPTIMIZERS[self.optimizer]}{rate}" + ", annealed" * self.annealed


@dataclass(frozen=True)
class Equation:
    """A study.

    `terms(points)` gives the residuals to train on, and `models` builds each network by name.
    `evaluate(model)` gives the metrics, with "error" among them, and `fields(model)` the model's
    and the true solution on a grid over `box`. `runs(full)` lists the rows.
    """

    name: str
    box: Box
    terms: Callable[..., list[nn.Pointwise]]
    models: Mapping[str, Callable[[], Model]]
    evaluate: Callable[[Model], dict[str, float]]
    fields: Callable[[Model], tuple[Array, Array]]
    runs: Callable[[bool], list[Run]]
    paper: dict[str, dict[str, float]] = field(default_factory=dict)
    seeds: int = 1

    def __repr__(self) -> str:
        return self.name


def solve(equation: Equation, run: Run, device: str, seed: int) -> Row:
    model = equation.models[run.model]().double().to(device)
    errors, last, done = {}, {}, 0.0

    def fading() -> float:
        return (1 - math.cos(math.pi * min((1 - done) / ANNEALED, 1))) / 2

    def check(epoch: int, loss: float) -> None:
        nonlocal done, last
        done = (epoch + 1) / run.epochs
        if epoch % max(run.epochs // CHECKS, 1) == 0:
            with torch.random.fork_rng(devices=[]):
                errors[epoch] = equation.evaluate(model)["error"]
        if run.annealed and done == 1:
            last = copy.deepcopy(model.state_dict())

    law, *data = equation.terms(run.points, fading) if run.annealed else equation.terms(run.points)
    terms = [law, *(replace(term, weight=run.weight * term.weight) for term in data)]
    options: dict[str, Any] = {"optimizer": run.optimizer, "epochs": run.epochs, "lr": run.lr}
    history = nn.train_residuals(model, terms, seed=seed, callback=check, **options)
    if last:  # Training keeps the least loss, which may be that of an earlier equation.
        model.load_state_dict(last)
    metrics = equation.evaluate(model)
    trace = [(history.times[epoch], error) for epoch, error in errors.items()]
    return metrics | {
        "method": run.label,
        "parameters": nn.count_parameters(model),
        "budget": f"{run.epochs:,} steps on {run.points:,} points"
        + f", data weighted {run.weight:g}" * (run.weight != 1),
        "seconds": history.seconds,
        "device": device,
        "paper": equation.paper.get(run.model, {}).get("error"),
        "curves": {
            "metrics": list(metrics),
            "fields": equation.fields(model),
            "trace": [*trace, (history.seconds, metrics["error"])],
        },
    }


def main(equation: Equation, description: str | None) -> None:
    parser = study.flags(equation.name, description)
    parser.add_argument("--full", action="store_true", help="give Adam a long budget")
    parser.add_argument("--device", type=_device, default="cpu", help="for torch, such as cuda")
    parser.add_argument("--model", nargs="+", choices=equation.models, help="default: all")
    args = parser.parse_args()
    runs = [run for run in equation.runs(args.full) if run.model in (args.model or equation.models)]
    seeds = 1 if args.quick else equation.seeds
    if args.quick:
        runs = [replace(run, epochs=min(run.epochs, 2), points=300) for run in runs]
    case = {"equation": equation, "device": args.device}
    tasks = [t for run in runs for t in study.seeded(solve, args.seed, seeds, run=run, **case)]
    rows = study.run(tasks, args)
    quoted: list[Any] = [
        metrics | {"method": f"{name}, in the paper"} for name, metrics in equation.paper.items()
    ]
    study.show(
        f"{equation.name}: on points that no model trained on; the median of {seeds} seed(s)",
        rows + quoted,
        *("method", "parameters", "budget", *rows[0]["curves"]["metrics"], "seconds"),
    )
    draw(equation, rows, args)


def _device(name: str) -> str:
    try:
        torch.zeros(1, dtype=torch.float64, device=name)
    except (RuntimeError, AssertionError, TypeError) as error:
        raise argparse.ArgumentTypeError(f"torch has no float64 on {name!r} here") from error
    return name


def draw(equation: Equation, rows: list[Row], args: argparse.Namespace) -> None:
    """Draw the first model's best row and the best of the others, and the progress of all."""
    ranked, first = sorted(rows, key=lambda row: row["error"]), next(iter(equation.models))
    own = [row for row in ranked if row["method"].startswith(f"{first},")]
    shown = own[:1] + [row for row in ranked if row["method"].split(",")[0] != first][:1]
    found, true = np.array([row["curves"]["fields"] for row in shown]).swapaxes(0, 1)
    values, misses = abs(found) if np.iscomplexobj(found) else found, abs(found - true) + 1e-17
    heights = Normalize(values.min(), values.max())
    sizes = LogNorm(*np.quantile(misses, [0.01, 1]))
    with figures.figure(args, "solution", len(shown), 2) as axes:
        for row, value, miss, (left, right) in zip(shown, values, misses, axes, strict=True):
            figures.draw_map(left, equation.box, value, row["method"], norm=heights)
            figures.draw_map(right, equation.box, miss, "its error", norm=sizes)
    with figures.figure(args, "progress") as axes:
        for row, style in zip(rows, figures.styles(rows).values(), strict=True):
            axes[0, 0].loglog(*np.transpose(row["curves"]["trace"]), markersize=3, **style)
        axes[0, 0].set(xlabel="seconds", ylabel="error")
