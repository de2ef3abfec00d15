"""XNet against other networks and classical fits of its size, on Runge's function and |x|^0.5."""

import argparse
from collections.abc import Callable
from functools import partial

import numpy as np

import figures
import papers
import ratapprox
import study
from functions import FUNCTIONS, GRID
from networks import OPTIMIZERS, build, build_matched
from ratapprox import nn
from study import Array, Row, Task

WIDTHS, SEEDS = (16, 32, 64, 128), 3
EPOCHS = {"adamw": 200, "lm": 150}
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
    return nn.count_parameters(build("XNet", width))


def network(name: str, optimizer: str, function: str, width: int, epochs: int, seed: int) -> Row:
    model = build_matched(name, size_of(width))
    values = FUNCTIONS[function](GRID)
    history = nn.train(model, GRID, values, optimizer=optimizer, epochs=epochs, seed=seed)
    return measure(partial(study.predict, model), function, width, "uniform") | {
        "method": f"{name}, {OPTIMIZERS[optimizer]}",
        "parameters": nn.count_parameters(model),
        "seconds": history.seconds,
        "paper": papers.TABLE_1.get((function, width), {}).get(name)
        if optimizer == "adamw"
        else None,
    }


def direct(name: str, function: str, width: int, samples: str) -> Row:
    """Fit with at most XNet's parameters. A fit that reaches rounding level stops with fewer."""
    f, z, degree = FUNCTIONS[function], SAMPLES[samples], (size_of(width) - 1) // 2
    if name == "XNet.from_aaa":
        model, seconds = study.timed_fit(nn.XNet.from_aaa, f, z, width=width)
        r, parameters = partial(study.predict, model), nn.count_parameters(model)
    else:
        fit = ratapprox.aaa if name == "AAA" else ratapprox.minimax
        r, seconds = study.timed_fit(
            fit, f, z, deg=degree if name == "AAA" else min(degree, MAX_DEGREE)
        )
        parameters = sum(r.degree) + 1
    method = name + ", graded samples" * (samples == "graded")
    return measure(r, function, width, samples) | {
        "method": method,
        "parameters": parameters,
        "seconds": seconds,
    }


def measure(r: Callable[[Array], Array], function: str, width: int, samples: str) -> Row:
    f = FUNCTIONS[function]
    fresh, near_zero = f(FRESH) - r(FRESH), f(FRESH_NEAR_ZERO) - r(FRESH_NEAR_ZERO)
    return {
        "function": function,
        "width": width,
        "error": study.rms(f(SAMPLES[samples]) - r(SAMPLES[samples])),
        "fresh_rms": study.rms(fresh),
        "fresh_max": float(max(np.abs(fresh).max(), np.abs(near_zero).max())),
    }


def draw(rows: list[Row], args: argparse.Namespace) -> None:
    rows = [row | {"M": row["width"], "sqrt(M)": row["width"] ** 0.5} for row in rows]
    with figures.figure(args, "rates", 2, 2) as axes:
        for pair, function, x in zip(axes, ("runge", "sqrt-abs"), ("M", "sqrt(M)"), strict=True):
            own = [row for row in rows if row["function"] == function]
            for ax, error in zip(pair, ("fresh_rms", "fresh_max"), strict=True):
                figures.draw_by_method(ax, own, x, error, title=function)


def main() -> None:
    args = study.flags("cauchy", __doc__).parse_args()
    widths, seeds = ((4, 16), 1) if args.quick else (WIDTHS, SEEDS)
    tasks = []
    for function in ("runge", "sqrt-abs"):
        for width in widths:
            case = {"function": function, "width": width}
            for optimizer, epochs in EPOCHS.items():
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
