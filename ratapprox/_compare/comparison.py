"""The result of a comparison: its table and its picture."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from .._base.errors import require
from .._base.extrema import subdivide
from .._base.types import EPS, Array
from .._samples import Samples

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# The most points of each kind that are drawn.
POINTS = 3000


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """How well each method fits the same data with the same number of parameters.

    Attributes
    ----------
    rows : list of dict
        One for each method, the least `held_out_error` first. The keys are `method`, `parameters`,
        `error`, `held_out_error`, `seconds` and `note`, which gives the model's shape. For a
        method that failed, the errors are infinite and `note` says why.
    models : dict
        The model of each method that ran. Each takes one argument per variable, and broadcasts.
        A rational one is an `Approximation`, and a network has its torch `module` and the
        `history` of its training.
    loss : str
    """

    rows: list[dict[str, Any]]
    models: dict[str, Callable[..., Any]]
    loss: str
    _fitted: Samples = field(kw_only=True)
    _held_out: Samples = field(kw_only=True)

    @property
    def best(self) -> Callable[..., Any]:
        """The model with the least held-out error."""
        return self.models[self.rows[0]["method"]]

    def __repr__(self) -> str:
        lines = [["method", "parameters", "held-out error", "error", "seconds", ""]]
        for row in self.rows:
            ran = row["method"] in self.models
            numbers = [f"{row[key]:.3g}" * ran for key in ("held_out_error", "error", "seconds")]
            lines.append([row["method"], str(row["parameters"] or "") * ran, *numbers, row["note"]])
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        measure = "Mean square" if self.loss == "mse" else "Largest"
        title = (
            f"{measure} errors, fitted on {len(self._fitted):,} points and tested on "
            f"{len(self._held_out):,} others"
        )
        table = ("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
        return "\n".join([title, *table])

    def plot(self) -> "Figure":
        """Return a figure with each model beside its error, on shared scales. It needs no display.

        In two variables these are maps. In more, they are drawn against the true value.
        """
        require("matplotlib", "plot")
        from matplotlib.figure import Figure

        rows = [row for row in self.rows if row["method"] in self.models]
        maps = self._fitted.variables == 2
        figure = Figure(
            figsize=(11, (2.4 if maps else 1.6) * len(rows) + 0.8), layout="constrained"
        )
        axes = figure.subplots(len(rows), 2, squeeze=False, sharex=True, sharey=maps or "col")
        parts = [part[:: len(part) // POINTS + 1] for part in (self._fitted, self._held_out)]
        errors = [[_errors(self.models[row["method"]], part) for part in parts] for row in rows]
        for row, pair, (left, right) in zip(rows, errors, axes, strict=True):
            model = self.models[row["method"]]
            left.set_title(row["method"], loc="left")
            measure = "mean square" if self.loss == "mse" else "largest error"
            right.set_title(f"held-out {measure} {row['held_out_error']:.3g}", loc="left")
            (_draw_maps if maps else _draw_curves)(left, right, model, parts, pair)
        _share_scales(figure, axes, parts, np.concatenate([e for pair in errors for e in pair]))
        return figure


def evaluated(model: Callable[..., Any], points: Array) -> Array:
    """Return a model's values at points of shape (N,) or (N, d)."""
    return np.asarray(model(*points.reshape(len(points), -1).T))


def misses(model: Callable[..., Any], samples: Samples) -> Array:
    """Return a model's absolute error at each sample."""
    errors: Array = np.abs(samples.residual(lambda x: evaluated(model, x)))
    return errors


def _errors(model: Callable[..., Any], part: Samples) -> Array:
    """Return errors that a logarithmic axis can show."""
    return misses(model, part) + EPS * (part.scale or 1)


def _draw_curves(left: Any, right: Any, model: Any, parts: list[Samples], errors: Any) -> None:
    fitted = parts[0]
    if fitted.variables == 1:
        x = np.concatenate([part.points for part in parts])
        left.plot(x, np.concatenate([p.values for p in parts]), ".", color="0.7", markersize=3)
        x = subdivide(np.sort(x), POINTS // len(x) + 2)
        left.plot(x, model(x), linewidth=1)
    else:
        left.plot(fitted.values, evaluated(model, fitted.points), ".", markersize=2)
    for part, size, label in zip(parts[::-1], errors[::-1], ("held out", "fitted"), strict=True):
        across = part.points if part.variables == 1 else part.values
        right.semilogy(across, size, ".", markersize=2, label=label, zorder=2 + 1 / len(part))


def _draw_maps(left: Any, right: Any, model: Any, parts: list[Samples], errors: Any) -> None:
    points = np.concatenate([part.points for part in parts])
    left.scatter(*points.T, 12, evaluated(model, points), marker="s")
    right.scatter(*points.T, 12, np.concatenate(errors), marker="s", cmap="magma", norm="log")


def _share_scales(figure: "Figure", axes: Any, parts: list[Samples], errors: Array) -> None:
    """Keep to the data's range, so that one model's spike does not flatten the others."""
    low, high = min(p.values.min() for p in parts), max(p.values.max() for p in parts)
    least, most = np.quantile(errors[np.isfinite(errors)], [0.05, 1])
    if parts[0].variables == 2:
        limits = (low, high), (least, most)
        for column, ends, label in zip(axes.T, limits, ("model", "|error|"), strict=True):
            for ax in column:
                ax.collections[0].set_clim(*ends)
            figure.colorbar(column[0].collections[0], ax=column, label=label, aspect=60)
        figure.supxlabel("first variable")
        figure.supylabel("second variable")
        return
    margin = (high - low) / 5 or 1.0
    axes[0, 0].set_ylim(low - margin, high + margin)
    axes[0, 1].set_ylim(least / 2, 2 * most)
    for ax in axes[-1]:
        ax.set_xlabel("x" if parts[0].variables == 1 else "true value")
    legend = axes[0, 1].get_legend_handles_labels()
    figure.legend(*legend, loc="outside upper right", ncols=2, markerscale=4, title="|error|")
