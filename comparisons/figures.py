"""The figures that the studies share."""

import argparse
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from matplotlib.colors import TABLEAU_COLORS
from matplotlib.figure import Figure

from study import Array, Row

COLOURS = (*TABLEAU_COLORS, "black", "gold", "navy", "lime")


@contextmanager
def figure(args: argparse.Namespace, name: str, rows: int = 1, columns: int = 1) -> Iterator[Any]:
    """Yield a grid of axes, and save the figure with a legend for all that has a label."""
    canvas = Figure(figsize=(4.6 * columns + 2.4, 3.6 * rows), layout="constrained")
    axes = canvas.subplots(rows, columns, squeeze=False)
    yield axes
    pairs = (pair for ax in axes.flat for pair in zip(*ax.get_legend_handles_labels(), strict=True))
    if handles := {label: handle for handle, label in pairs}:
        canvas.legend(handles.values(), handles, loc="outside right center", fontsize="small")
        canvas.set_figheight(max(canvas.get_figheight(), 0.21 * len(handles) + 0.3))
    canvas.savefig(args.out / f"{name}.png", dpi=110)
    print(f"Wrote {args.out / name}.png")


def share_y(axes: Any) -> None:
    """Give panels that are compared the same vertical scale."""
    limits = np.array([ax.get_ylim() for ax in axes.flat])
    for ax in axes.flat:
        ax.set_ylim(limits.min(), limits.max())


def styles(rows: Iterable[Row]) -> dict[str, dict[str, Any]]:
    """Return a label, colour and line for each method. Variants of a model share its colour."""
    methods = list(dict.fromkeys(row["method"] for row in rows))
    models = list(dict.fromkeys(method.split(",")[0] for method in methods))
    found = {}
    for method in methods:
        model = method.split(",")[0]
        variant = [other for other in methods if other.split(",")[0] == model].index(method) % 4
        found[method] = {
            "label": method,
            "color": COLOURS[models.index(model) % len(COLOURS)],
            "linestyle": ("-", "--", ":", "-.")[variant],
            "marker": "os^v"[variant],
        }
    return found


def draw_by_method(ax: Any, rows: Sequence[Row], x: str, y: str, **labels: Any) -> None:
    """Draw one column against another, with a line for each method."""
    for method, style in styles(rows).items():
        ax.plot(*np.transpose(sorted((r[x], r[y]) for r in rows if r["method"] == method)), **style)
    ax.set(**{"xlabel": x, "ylabel": y.replace("_", " "), "yscale": "log"} | labels)
    ax.grid(alpha=0.3)


def draw_map(
    ax: Any, box: Sequence[Sequence[float]], values: Array, title: str, **look: Any
) -> None:
    """Draw values on a grid over the box, with the first variable across."""
    extent = (*box[0], *box[1])
    image = ax.imshow(values.T, origin="lower", extent=extent, aspect="auto", **look)
    ax.figure.colorbar(image, ax=ax)
    ax.set_title(title, fontsize="medium")
