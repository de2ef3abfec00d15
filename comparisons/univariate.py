"""Networks against rational approximation in one variable, at matched sizes."""

import argparse
from collections.abc import Callable
from functools import partial

import numpy as np

import figures
import papers
import ratapprox
import study
from functions import FINE_GRID, FUNCTIONS, GRID
from networks import build, build_matched
from ratapprox import nn
from study import Array, Row, Task

SPLIT = "rational, split training"
NETWORKS = ("ReLU", "fixed rational", "learnt rational", "XNet", "CauchyNet")
ON_SAMPLES: dict[str, Callable[..., ratapprox.Approximation]] = {
    "differential correction": ratapprox.differential_correction,
    "bisection": ratapprox.bisection,
    "minimax on the grid": ratapprox.minimax,
}
CLASSICAL = (*ON_SAMPLES, "AAA", "minimax")
SEEDS = 3


def network(method: str, function: str, loss: str, hidden: int, epochs: int, seed: int) -> Row:
    name = "learnt rational" if method == SPLIT else method.removesuffix(", LM")
    if name in ("XNet", "CauchyNet"):
        model = build_matched(name, nn.count_parameters(build("learnt rational", hidden)))
    else:
        model = build(name, hidden)
    optimizer = "lm" if method.endswith("LM") else "adamax" if loss == "uniform" else "adam"
    history = nn.train(
        model, GRID, FUNCTIONS[function](GRID),
        loss=loss, optimizer=optimizer, epochs=epochs, split=method == SPLIT, seed=seed,
    )  # fmt: skip
    row = measure(method, partial(study.predict, model), function, loss, hidden)
    row["curves"]["losses"] = history.losses
    return row | {"parameters": nn.count_parameters(model), "seconds": history.seconds}


def classical(method: str, function: str, loss: str, hidden: int) -> Row:
    """A rational network of h nodes has type (2h + 1, 2h). AAA needs equal degrees."""
    f, n = FUNCTIONS[function], 2 * hidden
    if method == "AAA":
        r, seconds = study.timed(ratapprox.aaa, f, GRID, deg=n)
    elif method == "minimax":
        r, seconds = study.timed(ratapprox.minimax, f, (-1, 1), deg=(n + 1, n))
    else:
        r, seconds = study.timed(ON_SAMPLES[method], f, GRID, deg=(n + 1, n))
    parameters = 2 * n + 1 + (method != "AAA")
    return measure(method, r, function, loss, hidden) | {
        "parameters": parameters,
        "seconds": seconds,
    }


def measure(method: str, r: Callable[[Array], Array], function: str, loss: str, hidden: int) -> Row:
    def size(errors: Array) -> float:
        return float(np.abs(errors).max() if loss == "uniform" else np.mean(errors**2))

    f, fine = FUNCTIONS[function], r(FINE_GRID)
    paper = papers.CUSP.get((loss, hidden), {}).get(method) if function == "cusp" else None
    # The largest error in each stretch of the fine grid, so that no peak is lost in the picture.
    envelope = np.abs(f(FINE_GRID) - fine)[1:].reshape(-1, 100).max(axis=1)
    return {
        "method": method,
        "hidden": hidden,
        "error": size(f(GRID) - r(GRID)),
        "fine_error": size(f(FINE_GRID) - fine),
        "paper": paper,
        "curves": {"fit": fine[::25], "envelope": envelope},
    }


def draw(rows: list[Row], args: argparse.Namespace) -> None:
    style, x = figures.styles(rows), FINE_GRID[::25]
    for name in ("fits", "errors", "training"):
        with figures.figure(args, name, len(args.hidden), 2 if name == "training" else 3) as axes:
            for row in rows:
                method, curves = row["method"], row["curves"]
                column = 2 if method in CLASSICAL else int(method.endswith("LM"))
                if column >= axes.shape[1]:
                    continue
                ax = axes[args.hidden.index(row["hidden"]), column]
                look = style[method] | {"marker": ""}
                kind = ("first-order training", "Levenberg-Marquardt", "classical")[column]
                ax.set(title=f"{row['hidden']} nodes: {kind}", xlabel="x")
                if name == "fits":
                    ax.plot(x, curves["fit"], linewidth=1, **look)
                    ax.plot(x, FUNCTIONS[args.function](x), "k", linewidth=0.4, label="f")
                elif name == "errors":
                    ax.semilogy(
                        FINE_GRID[50::100], curves["envelope"] + 1e-17, linewidth=0.8, **look
                    )
                    ax.set_ylabel("|f - r| on the fine grid")
                else:
                    ax.semilogy(curves["losses"], linewidth=1, **look)
                    ax.set(xlabel="epoch", ylabel=f"{args.loss} loss")
    with figures.figure(args, "parameters", 1, 2) as axes:
        left, right = axes[0]
        figures.draw_by_method(left, rows, "parameters", "error", title="on the grid")
        figures.draw_by_method(right, rows, "parameters", "fine_error", title="on the fine grid")


def main() -> None:
    parser = study.flags("univariate", __doc__)
    parser.add_argument("--loss", choices=("uniform", "mse"), default="uniform")
    parser.add_argument("--function", choices=FUNCTIONS, default="cusp")
    parser.add_argument(
        "--hidden", type=study.at_least(1), nargs="+", default=[10, 2], help="nodes"
    )
    parser.add_argument("--epochs", type=study.at_least(1), help="default: 200, or 20 with --quick")
    args = parser.parse_args()
    args.hidden = list(dict.fromkeys(args.hidden))
    epochs, seeds = args.epochs or (20 if args.quick else 200), 1 if args.quick else SEEDS
    methods = [*NETWORKS[:3], SPLIT, *NETWORKS[3:], *(f"{name}, LM" for name in NETWORKS)]
    tasks = []
    for hidden in args.hidden:
        case = {"function": args.function, "loss": args.loss, "hidden": hidden}
        for method in methods:
            tasks += study.seeded(network, args.seed, seeds, method=method, epochs=epochs, **case)
        tasks += [Task(classical, {"method": method, **case}) for method in CLASSICAL]
    rows = study.run(tasks, args)
    for hidden in args.hidden:
        study.show(
            f"{args.function}, {args.loss} error: {hidden} nodes against type "
            f"({2 * hidden + 1},{2 * hidden}); networks by the median of {seeds} seed(s)",
            [row for row in rows if row["hidden"] == hidden],
            *("method", "parameters", "error", "best_error", "fine_error", "seconds", "paper"),
        )
    draw(rows, args)


if __name__ == "__main__":
    main()
