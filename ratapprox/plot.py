"""Pictures of a fit. Each function draws on the Axes that it is given, or on the current ones."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from ._base.errors import InputError, require
from ._base.extrema import subdivide
from ._base.types import Array
from ._input.callables import call
from ._result import Approximation, read_fit
from ._samples import Samples

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

require("matplotlib", "plot")

__all__ = ["convergence", "error", "error_map", "fit", "poles", "summary"]

# Points of a curve, and the most samples that are drawn.
POINTS = 4000


def fit(r: Approximation, ax: "Axes | None" = None) -> "Axes":
    """Draw a fit in one variable over its samples. Complex values are drawn by their modulus."""
    samples, ax = _samples(r, 1), _axes(ax)
    x = samples.points if r._domain.ranges is None else _curve(samples)
    ax.plot(_abscissa(samples.points), _columns(samples.values), ".", color="0.7", markersize=3)
    ax.plot(_abscissa(x), _columns(r(x)), linewidth=1.2)
    return _labelled(ax, r, "r", f"{r.method}, degree {r.degree}")


def error(
    r: Approximation, ax: "Axes | None" = None, *, f: Callable[..., Any] | None = None
) -> "Axes":
    """Draw the weighted error on the samples, with the alternation points and the lower bound.

    Given the function `f`, draw f - r between the samples too.
    """
    samples, ax = _samples(r, 1), _axes(ax)
    residual = _columns(samples.residual(r._form))
    ax.plot(_abscissa(samples.points), residual, ".-", linewidth=0.6, markersize=2)
    if f is not None and r._domain.ranges is not None:
        x = _curve(samples)
        ax.plot(x, _columns(call(f, x) - r(x)), color="0.5", linewidth=0.5, label="f - r")
    if r.alternation_points is not None:
        heights = np.interp(r.alternation_points, samples.points, residual[:, 0])
        ax.plot(r.alternation_points, heights, "o", fillstyle="none", label="alternation points")
    if r.lower_bound:
        ax.axhline(r.lower_bound, color="k", linestyle=":", label="lower bound")
        ax.axhline(-r.lower_bound, color="k", linestyle=":")
    if ax.get_legend_handles_labels()[0]:
        ax.margins(y=0.25)
        ax.legend(fontsize="small", loc="lower center", ncols=3)
    return _labelled(ax, r, "weight (f - r)", f"error {r.error:.3g}")


def poles(r: Approximation, ax: "Axes | None" = None) -> "Axes":
    """Draw the poles and zeros in the complex plane, beside the samples."""
    places, ax = read_fit(r).poles(), _axes(ax)
    if r._samples is not None:
        x = _samples(r, 1).points
        x = x[np.abs(x) <= 10 * np.abs(places).max(initial=1)] if _is_infinite(r) else x
        ax.plot(x.real, x.imag, ".", color="0.7", markersize=2, label="samples")
    if not r._form.shape:
        ax.plot(r.zeros().real, r.zeros().imag, "o", fillstyle="none", label="zeros")
    ax.plot(places.real, places.imag, "x", color="C3", label="poles")
    ax.set(xlabel="real part", ylabel="imaginary part", title="poles and zeros")
    ax.legend(fontsize="small")
    return ax


def convergence(r: Approximation, ax: "Axes | None" = None) -> "Axes":
    """Draw the error after each step of `history`, by the kind of step."""
    history, ax = read_fit(r).history, _axes(ax)
    for kind in dict.fromkeys(step.kind for step in history):
        steps = [(k, step.error) for k, step in enumerate(history) if step.kind == kind]
        ax.plot(*np.transpose(steps), ".", label=kind)
    if r.lower_bound:
        ax.axhline(r.lower_bound, color="k", linestyle=":", label="lower bound")
    if any(0 < step.error < np.inf for step in history):
        ax.set_yscale("log")
        ax.legend(fontsize="small")
    ax.set(xlabel="step", ylabel="error", title="convergence")
    return ax


def error_map(r: Approximation, ax: "Axes | None" = None) -> "Axes":
    """Draw the weighted error of a fit in two variables. Of several functions, the largest."""
    samples, ax = _samples(r, 2, thinned=False), _axes(ax)
    residual = _columns(samples.residual(r._form))
    residual = residual[np.arange(len(residual)), np.abs(residual).argmax(axis=1)]
    look = {"cmap": "RdBu", "vmin": -(r.error or 1e-300), "vmax": r.error or 1e-300}
    (x, i), (t, j) = (np.unique(axis, return_inverse=True) for axis in samples.points.T)
    image: Any
    if len(x) * len(t) <= 2 * len(samples):
        grid = np.full((len(t), len(x)), np.nan)
        grid[j, i] = residual
        image = ax.pcolormesh(x, t, grid, **look)  # type: ignore[arg-type]
    else:
        image = ax.scatter(x[i], t[j], 8, residual, **look)  # type: ignore[arg-type]
    ax.figure.colorbar(image, ax=ax, label="weight (f - r)")
    ax.set(xlabel="first variable", ylabel="second variable", title=f"error {r.error:.3g}")
    return ax


def summary(r: Approximation) -> "Figure":
    """Return a new figure with every picture that suits the fit. It needs no display."""
    from matplotlib.figure import Figure

    by_variables = {1: [fit, error, poles], 2: [error_map]}
    pictures: list[Any] = [*by_variables.get(read_fit(r).variables, []), convergence]
    rows, columns = -(-len(pictures) // 2), min(len(pictures), 2)
    figure = Figure(figsize=(5.5 * columns, 4 * rows), layout="constrained")
    for draw, ax in zip(pictures, figure.subplots(rows, columns, squeeze=False).flat, strict=True):
        draw(r, ax)
    return figure


def _axes(ax: "Axes | None") -> "Axes":
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.gca()


def _samples(r: Approximation, variables: int, *, thinned: bool = True) -> Samples:
    samples = read_fit(r)._samples
    if samples is None or r.variables != variables:
        raise InputError(f"This picture needs a fit to samples in {variables} variable(s).")
    return samples[:: len(samples) // POINTS + 1] if thinned else samples


def _curve(samples: Samples) -> Array:
    return subdivide(samples.points, POINTS // len(samples) + 2)


def _columns(values: Array) -> Array:
    return (np.abs(values) if np.iscomplexobj(values) else values).reshape(len(values), -1)


def _abscissa(points: Array) -> Array:
    """Return real points, the frequencies of imaginary ones, or else their numbers."""
    if not np.iscomplexobj(points):
        return points
    return np.arange(len(points)) if points.real.any() else points.imag


def _is_infinite(r: Approximation) -> bool:
    return r._domain.ranges is not None and bool(np.isinf(r._domain.ranges).any())


def _labelled(ax: "Axes", r: Approximation, ylabel: str, title: str) -> "Axes":
    ax.set(xlabel="x" if r._domain.ranges else "frequency or sample", ylabel=ylabel, title=title)
    if _is_infinite(r):
        ax.set_xscale("symlog")
    return ax
