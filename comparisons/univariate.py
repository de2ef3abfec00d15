"""Networks against rational approximation in one variable, at matched sizes."""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import figures
import papers
import ratapprox
import study
from functions import FINE_GRID, FUNCTIONS, GRID
from networks import build, build_matched
from papers import SPLIT
from ratapprox import nn
from study import Array, Row, Task

NETWORKS = ("ReLU", "fixed rational", "learnt rational", "XNet", "CauchyNet")
CLASSICAL: dict[str, Callable[..., ratapprox.Approximation]] = {
    "differential correction": ratapprox.differential_correction,
    "bisection": ratapprox.bisection,
    "minimax on the grid": ratapprox.minimax,
    "AAA": lambda f, x, deg: ratapprox.aaa(f, x, deg=deg[0]),
    "textbook AAA": lambda f, x, deg: ratapprox.aaa(f, x, deg=deg[0], real_poles="allow"),
    "minimax": lambda f, x, deg: ratapprox.minimax(f, (x[0], x[-1]), deg=deg),
    "least squares": ratapprox.least_squares,
}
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
    known = papers.CUSP_NETWORKS if function == "cusp" else {}
    final, least = known.get((method, loss, hidden, epochs), (None, None))
    return row | {
        "type": str(nn.to_rational(model).degree) if name != "ReLU" else None,
        "parameters": nn.count_parameters(model),
        "final_loss": history.losses[-1],
        "seconds": history.seconds,
        "paper": least,
        "paper_final": final,
    }


def classical(
    method: str, degree: tuple[int, int], function: str, loss: str, hidden: int, extra: bool = False
) -> Row:
    """An `extra` row is for the paper's tables of other degrees, and is not drawn."""
    r, seconds = study.timed_fit(CLASSICAL[method], FUNCTIONS[function], GRID, deg=degree)
    in_paper = (function, loss) == ("cusp", "uniform")
    return measure(method, r, function, loss, hidden) | {
        "type": str(r.degree),
        "parameters": sum(r.degree) + 1,
        "pole_free": r.pole_free,
        "status": r.status.name,
        "seconds": seconds,
        "paper": papers.CUSP_FITS.get((method, degree)) if in_paper else None,
        "extra": extra,
    }


def classical_tasks(case: dict[str, Any]) -> Iterator[Task]:
    """A rational network of h nodes has type (2h + 1, 2h). AAA needs equal degrees."""
    n = 2 * case["hidden"]
    for method in CLASSICAL:
        if method != "textbook AAA" and (method != "least squares" or case["loss"] == "mse"):
            yield Task(classical, {"method": method, "degree": (n + (method != "AAA"), n), **case})
    others = {"differential correction": (n, n + 1), "textbook AAA": (n - 1, n), "AAA": (n - 1,)}
    for method, degrees in others.items():
        for k in degrees:
            yield Task(classical, {"method": method, "degree": (k, k), "extra": True, **case})


def measure(method: str, r: Callable[[Array], Array], function: str, loss: str, hidden: int) -> Row:
    def size(errors: Array) -> float:
        return float(np.abs(errors).max() if loss == "uniform" else np.mean(errors**2))

    f, fine = FUNCTIONS[function], r(FINE_GRID)
    # The largest error in each stretch of the fine grid, so that no peak is lost in the picture.
    envelope = np.abs(f(FINE_GRID) - fine)[1:].reshape(-1, 100).max(axis=1)
    return {
        "method": method,
        "hidden": hidden,
        "error": size(f(GRID) - r(GRID)),
        "fine_error": size(f(FINE_GRID) - fine),
        "curves": {"fit": fine[::25], "envelope": envelope},
    }


def draw(rows: list[Row], args: argparse.Namespace) -> None:
    rows = [row for row in rows if not row.get("extra")]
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
            figures.share_y(axes)
    with figures.figure(args, "parameters", 1, 2) as axes:
        left, right = axes[0]
        figures.draw_by_method(left, rows, "parameters", "error", title="on the grid")
        figures.draw_by_method(right, rows, "parameters", "fine_error", title="on the fine grid")
        figures.share_y(axes)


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
        tasks += classical_tasks(case)
    rows = study.run(tasks, args)
    for hidden in args.hidden:
        own = [row for row in rows if row["hidden"] == hidden]
        study.show(
            f"{args.function}, {args.loss} error: {hidden} nodes, {epochs} epochs; "
            f"networks by the median of {seeds} seed(s)",
            [row for row in own if not row.get("extra")],
            *("method", "type", "parameters", "error", "best_error", "final_loss", "fine_error"),
            *("seconds", "paper", "paper_final"),
        )
        study.show(
            "Direct fits of equal degrees",
            [row for row in own if row.get("extra")],
            *("method", "type", "error", "fine_error", "pole_free", "seconds", "paper"),
        )
    draw(rows, args)


if __name__ == "__main__":
    main()
