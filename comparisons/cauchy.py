"""XNet against other networks and classical fits of its size, on Runge's function and |x|^0.5."""

import argparse
from functools import partial
from typing import Any

import numpy as np

import figures
import papers
import study
from functions import FUNCTIONS, GRID
from ratapprox import nn
from study import OPTIMIZERS, Array, Row, Task

WIDTHS, SEEDS = (16, 32, 64, 128), 3
EPOCHS, FULL_EPOCHS = {"adamw": 200, "lm": 150}, {"adamw": 1000, "lm": 150}
MODELS = ("XNet", "tanh", "GELU", "PAU", "CauchyNet")
DIRECT = ("XNet.from_aaa", "AAA", "minimax")
# Beyond this degree, minimax on the graded samples takes minutes.
MAX_DEGREE = 96
NEAR_ZERO = np.logspace(-16, 0, 500)
SAMPLES = {"uniform": GRID, "graded": np.concatenate([-NEAR_ZERO, [0], NEAR_ZERO])}
# No method sees these. The first give the RMS, and both the largest error.
FRESH = np.random.default_rng(1).uniform(-1, 1, 20_000)
FRESH_NEAR_ZERO = np.outer([-1, 1], np.logspace(-18, 0, 5003)[:-1]).ravel()


def size_of(width: int) -> int:
    return nn.count_parameters(nn.XNet(1, width))


def network(name: str, optimizer: str, function: str, width: int, epochs: int, seed: int) -> Row:
    label = f"{name}, {OPTIMIZERS[optimizer]}"
    method = {
        "method": name,
        "label": label,
        "optimizer": optimizer,
        "epochs": epochs,
        "seed": seed,
    }
    paper = papers.TABLE_1.get((function, width), {}).get(name) if optimizer == "adamw" else None
    return measure(method, function, width, "uniform") | {"paper": paper}


def direct(name: str, function: str, width: int, samples: str) -> Row:
    """Fit with at most XNet's parameters. A fit that reaches rounding level stops with fewer."""
    degree = (size_of(width) - 1) // 2
    method: dict[str, Any] = {
        "method": name,
        "deg": degree if name == "AAA" else min(degree, MAX_DEGREE),
    }
    if name == "XNet.from_aaa":
        method = {"method": from_aaa, "width": width}
    method["label"] = name + ", graded samples" * (samples == "graded")
    return measure(method, function, width, samples)


def from_aaa(values: Array, points: Array, width: int) -> Any:
    return partial(study.predict, nn.XNet.from_aaa(values, points, width=width))


def measure(method: dict[str, Any], function: str, width: int, samples: str) -> Row:
    f, everywhere = FUNCTIONS[function], np.concatenate([FRESH, FRESH_NEAR_ZERO])
    row, r = study.compared(
        f, SAMPLES[samples], method, parameters=size_of(width), loss="mse", held_out=(f, FRESH)
    )
    fresh_rms = row.pop("held_out_error") ** 0.5
    return row | {
        "parameters": sum(r.degree) + 1 if "deg" in method else row["parameters"] or size_of(width),
        "function": function,
        "width": width,
        "error": row["error"] ** 0.5,
        "fresh_rms": fresh_rms,
        "fresh_max": float(np.abs(f(everywhere) - r(everywhere)).max()),
    }


def draw(rows: list[Row], args: argparse.Namespace) -> None:
    rows = [row | {"M": row["width"], "sqrt(M)": row["width"] ** 0.5} for row in rows]
    with figures.figure(args, "rates", 2, 2) as axes:
        for pair, function, x in zip(axes, ("runge", "sqrt-abs"), ("M", "sqrt(M)"), strict=True):
            own = [row for row in rows if row["function"] == function]
            for ax, error in zip(pair, ("fresh_rms", "fresh_max"), strict=True):
                figures.draw_by_method(ax, own, x, error, title=function)
            figures.share_y(pair)


def main() -> None:
    parser = study.flags("cauchy", __doc__)
    parser.add_argument("--full", action="store_true", help="give AdamW 1,000 epochs, not 200")
    parser.add_argument("--width", type=int, nargs="+", choices=WIDTHS, help="default: all")
    args = parser.parse_args()
    widths = dict.fromkeys(args.width or ((4, 16) if args.quick else WIDTHS))
    seeds = 1 if args.quick else SEEDS
    tasks = []
    for function in ("runge", "sqrt-abs"):
        for width in widths:
            case = {"function": function, "width": width}
            for optimizer, epochs in (FULL_EPOCHS if args.full else EPOCHS).items():
                budget = {"optimizer": optimizer, "epochs": epochs // 10 if args.quick else epochs}
                for name in MODELS:
                    tasks += study.seeded(network, args.seed, seeds, name=name, **budget, **case)
            for samples in ("uniform",) if function == "runge" else SAMPLES:
                tasks += [
                    Task(direct, {"name": name, "samples": samples, **case}) for name in DIRECT
                ]
    rows = study.run(tasks, args)
    for function in ("runge", "sqrt-abs"):
        study.show(
            f"{function}: error is the RMS on the samples; the median of {seeds} seed(s)",
            [row for row in rows if row["function"] == function],
            *(
                "width",
                "method",
                "parameters",
                "error",
                "fresh_rms",
                "fresh_max",
                "seconds",
                "paper",
            ),
        )
    draw(rows, args)


if __name__ == "__main__":
    main()
