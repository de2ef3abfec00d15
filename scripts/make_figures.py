"""Draw the pictures of the README and the manual."""

from pathlib import Path
from typing import Any

import mpmath as mp
import numpy as np
import skrf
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


def digits() -> Figure:
    options: dict[str, Any] = {"deg": 30, "weight": "relative"}
    fits = {
        "double precision": ratapprox.minimax(lambda x: x**-0.5, (1e-4, 50), **options),
        "digits=40": ratapprox.minimax(lambda x: x**-0.5, (1e-4, 50), digits=40, **options),
    }
    x, figure = np.geomspace(1e-4, 50, 3000), Figure(figsize=(9, 3), layout="constrained")
    for ax, (title, r) in zip(figure.subplots(1, 2), fits.items(), strict=True):
        with mp.workdps(40):
            error = [float(1 - r(t) * mp.sqrt(t)) for t in map(mp.mpf, x)]
        ax.semilogx(x, error, linewidth=0.7)
        ax.set(title=f"{title}: degree {r.degree[0]}", xlabel="x", ylabel="relative error")
    return figure


def kernels() -> Figure:
    r = ratapprox.minimax(mp.exp, (-0.3466, 0.3466), deg=(11, 0), weight="relative", digits=30)
    exec(ratapprox.export(r, "numpy").source, names := dict[str, Any]())
    x = np.random.default_rng(0).uniform(-0.3466, 0.3466, 30_000)
    codes = {
        "rounded ideal coefficients": np.polyval(r.coefficients()[0][::-1].astype(float), x),
        "export": names["f"](x),
    }
    figure = Figure(figsize=(9, 3), layout="constrained")
    for ax, (title, y) in zip(figure.subplots(1, 2, sharey=True), codes.items(), strict=True):
        with mp.workdps(30):
            ulps = np.array([value - mp.exp(t) for t, value in zip(x, y, strict=True)], float)
        ulps /= np.spacing(np.exp(x))
        ax.plot(x, ulps, ",")
        ax.set(title=f"{title}: {np.abs(ulps).max():.2f} ulps", xlabel="t")
    figure.supylabel("error in ulps", fontsize="medium")
    return figure


def passive() -> Figure:
    network, figure = skrf.data.ring_slot, Figure(figsize=(10, 3.4), layout="constrained")
    s, (left, right) = 2j * np.pi * network.f, figure.subplots(1, 2)
    fits = {
        "stable": ratapprox.least_squares(network.s, s, deg=7, stable=True),
        "passive": ratapprox.least_squares(network.s, s, deg=7, passive="scattering"),
    }
    plot.gain_over_frequency(fits["passive"], left)
    f = np.union1d(
        np.geomspace(1e10, 1e12, 2000), np.abs(fits["stable"].poles().imag[1:]) / 2 / np.pi
    )
    f = f[f >= 1e10]
    for name, r in fits.items():
        right.loglog(f, np.linalg.norm(r(2j * np.pi * f), 2, axis=(1, 2)), label=name)
    right.axvspan(network.f[0], network.f[-1], color="0.9", label="samples")
    right.set(xlabel="frequency (Hz)", ylabel="gain", title="outside the band")
    right.legend()
    return figure


def calibration() -> Figure:
    x = np.repeat([0.02, 0.06, 0.11, 0.22, 0.56, 1.10], 2)
    y = np.array([76, 47, 97, 107, 123, 139, 159, 152, 191, 201, 207, 200])
    options: dict[str, Any] = {"deg": 1, "constraints": [ratapprox.Interpolate(0, 0)]}
    figure, t = Figure(figsize=(10, 3.4), layout="constrained"), np.linspace(0, 1.1, 300)
    left, right = figure.subplots(1, 2)
    plot.fit(ratapprox.least_squares(y, x, **options), left)
    for loss in ("linear", "cauchy"):
        r = ratapprox.least_squares(np.where(y == 139, 1390, y), x, loss=loss, **options)
        right.plot(t, r(t), label=f'loss="{loss}"')
    right.plot(x[y != 139], y[y != 139], ".", color="0.3")
    right.set(title="with 139 mistyped as 1390")
    right.legend()
    for ax in (left, right):
        ax.set(xlabel="concentration", ylabel="rate")
    return figure


if __name__ == "__main__":
    for draw in (cusp, plane, box, digits, kernels, passive, calibration):
        draw().savefig(
            Path(__file__).resolve().parents[1] / "docs" / f"{draw.__name__}.png", dpi=90
        )
