"""Draw the pictures of the README and the manual."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.interpolate import AAA

import ratapprox
from ratapprox import plot


def cusp() -> Figure:
    grid, x = np.linspace(-1, 1, 1000), np.linspace(-1, 1, 400_001)
    values, truth = np.sqrt(np.abs(grid - 0.25)), np.sqrt(np.abs(x - 0.25))
    fits = {
        "SciPy's AAA: a hidden pole at 0.205": AAA(grid, values, max_terms=20),
        "aaa: no pole": ratapprox.aaa(values, grid, deg=19),
        "minimax: best on the interval": ratapprox.minimax(
            lambda x: abs(x - 0.25) ** 0.5, (-1, 1), deg=19
        ),
    }
    figure = Figure(figsize=(10, 3), layout="constrained")
    for ax, (title, r) in zip(figure.subplots(1, 3, sharey=True), fits.items(), strict=True):
        ax.semilogy(
            x[100::200], np.abs(truth - r(x))[1:].reshape(-1, 200).max(axis=1), linewidth=0.7
        )
        ax.set(title=title, xlabel="x", ylim=(1e-7, 1))
    figure.supylabel("error at degree 19", fontsize="medium")
    return figure


def plane() -> Figure:
    r = ratapprox.minimax(np.sqrt, ratapprox.Polygon([0, 1, 1 + 1j, 1j]), deg=8)
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    plot.phase(r, figure.add_subplot(1, 2, 1))
    plot.error_curve(r, figure.add_subplot(1, 2, 2))
    return figure


def box() -> Figure:
    r = ratapprox.minimax(lambda x, t: np.tanh(8 * (x - t**2)), ((-1, 1), (0, 1)), atol=1e-6)
    x, t = np.meshgrid(np.linspace(-1, 1, 600), np.linspace(0, 1, 300))
    error = np.tanh(8 * (x - t**2)) - r(x, t)
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    panels = ("the fit", r(x, t), 1), ("its error, on fresh points", error, r.error or 0)
    for ax, (title, values, size) in zip(figure.subplots(1, 2), panels, strict=True):
        figure.colorbar(ax.pcolormesh(x, t, values, cmap="RdBu", vmin=-size, vmax=size))
        ax.set(title=title, xlabel="x", ylabel="t")
    return figure


if __name__ == "__main__":
    for draw in (cusp, plane, box):
        draw().savefig(
            Path(__file__).resolve().parents[1] / "docs" / f"{draw.__name__}.png", dpi=90
        )
