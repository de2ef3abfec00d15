"""Draw the pictures of the README and the manual: all of them, or those that are named."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import mpmath as mp
import numpy as np
import skrf
import torch
from matplotlib.figure import Figure
from scipy.interpolate import AAA

import ratapprox
from ratapprox import nn, plot

FOLDER = Path(__file__).resolve().parents[1] / "docs" / "figures"
PICTURES: dict[str, Callable[[], Figure]] = {}


def picture(draw: Callable[[], Figure]) -> Callable[[], Figure]:
    PICTURES[draw.__name__] = draw
    return draw


def panels(count: int = 2, **shared: Any) -> tuple[Figure, Any]:
    figure = Figure(figsize=(10 if count > 1 else 7, 3.3), layout="constrained")
    return figure, figure.subplots(1, count, **shared)


def side_by_side(r: ratapprox.Approximation, *pictures: Callable[..., Any]) -> Figure:
    figure, axes = panels(len(pictures))
    for draw, ax in zip(pictures, axes, strict=True):
        draw(r, ax)
    return figure


def maps(x: Any, t: Any, *fields: tuple[str, Any]) -> Figure:
    """Draw each named field over the plane of x and t, with white for zero."""
    figure, axes = panels(len(fields))
    for ax, (title, values) in zip(axes, fields, strict=True):
        size = np.abs(values).max()
        figure.colorbar(ax.pcolormesh(x, t, values, cmap="RdBu", vmin=-size, vmax=size))
        ax.set(title=title, xlabel="x", ylabel="t")
    return figure


@picture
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
    figure, axes = panels(3, sharey=True)
    for ax, (title, r) in zip(axes, fits.items(), strict=True):
        ax.semilogy(
            x[100::200], np.abs(truth - r(x))[1:].reshape(-1, 200).max(axis=1), linewidth=0.7
        )
        ax.set(title=title, xlabel="x", ylim=(1e-7, 1))
    figure.supylabel("error at degree 19", fontsize="medium")
    return figure


@picture
def plane() -> Figure:
    r = ratapprox.minimax(np.sqrt, ratapprox.Polygon([0, 1, 1 + 1j, 1j]), deg=8)
    return side_by_side(r, plot.phase, plot.error_curve)


@picture
def box() -> Figure:
    r = ratapprox.minimax(lambda x, t: np.tanh(8 * (x - t**2)), ((-1, 1), (0, 1)), atol=1e-6)
    x, t = np.meshgrid(np.linspace(-1, 1, 600), np.linspace(0, 1, 300))
    error = np.tanh(8 * (x - t**2)) - r(x, t)
    return maps(x, t, ("the fit", r(x, t)), ("its error, on fresh points", error))


@picture
def digits() -> Figure:
    options: dict[str, Any] = {"deg": 30, "weight": "relative"}
    fits = {
        "double precision": ratapprox.minimax(lambda x: x**-0.5, (1e-4, 50), **options),
        "digits=40": ratapprox.minimax(lambda x: x**-0.5, (1e-4, 50), digits=40, **options),
    }
    x, (figure, axes) = np.geomspace(1e-4, 50, 3000), panels()
    for ax, (title, r) in zip(axes, fits.items(), strict=True):
        with mp.workdps(40):
            error = [float(1 - r(t) * mp.sqrt(t)) for t in map(mp.mpf, x)]
        ax.semilogx(x, error, linewidth=0.7)
        ax.set(title=f"{title}: degree {r.degree[0]}", xlabel="x", ylabel="relative error")
    return figure


@picture
def kernels() -> Figure:
    r = ratapprox.minimax(mp.exp, (-0.3466, 0.3466), deg=(11, 0), weight="relative", digits=30)
    exec(ratapprox.export(r, "numpy").source, names := dict[str, Any]())
    x = np.random.default_rng(0).uniform(-0.3466, 0.3466, 30_000)
    codes = {
        "rounded ideal coefficients": np.polyval(r.coefficients()[0][::-1].astype(float), x),
        "export": names["f"](x),
    }
    figure, axes = panels(sharey=True)
    for ax, (title, y) in zip(axes, codes.items(), strict=True):
        with mp.workdps(30):
            ulps = np.array([value - mp.exp(t) for t, value in zip(x, y, strict=True)], float)
        ulps /= np.spacing(np.exp(x))
        ax.plot(x, ulps, ",")
        ax.set(title=f"{title}: {np.abs(ulps).max():.2f} ulps", xlabel="t")
    figure.supylabel("error in ulps", fontsize="medium")
    return figure


@picture
def passive() -> Figure:
    network, (figure, (left, right)) = skrf.data.ring_slot, panels()
    s = 2j * np.pi * network.f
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


@picture
def calibration() -> Figure:
    x = np.repeat([0.02, 0.06, 0.11, 0.22, 0.56, 1.10], 2)
    y = np.array([76, 47, 97, 107, 123, 139, 159, 152, 191, 201, 207, 200])
    options: dict[str, Any] = {"deg": 1, "constraints": [ratapprox.Interpolate(0, 0)]}
    (figure, (left, right)), t = panels(), np.linspace(0, 1.1, 300)
    plot.fit(ratapprox.least_squares(y, x, **options), left)
    for loss in ("linear", "cauchy"):
        r = ratapprox.least_squares(np.where(y == 139, 1390, y), x, loss=loss, **options)
        right.plot(t, r(t), label=f'loss="{loss}"')
    right.plot(x[y != 139], y[y != 139], ".", color="0.3")
    (wrong,) = x[y == 139]
    right.annotate("1390", (wrong, 290), (wrong, 200), ha="center", arrowprops={"arrowstyle": "->"})
    right.set(title="with 139 mistyped as 1390")
    right.legend()
    for ax in (left, right):
        ax.set(xlabel="concentration", ylabel="rate")
    return figure


@picture
def first() -> Figure:
    r = ratapprox.minimax(np.exp, (-1, 1), deg=2)
    return side_by_side(r, plot.fit, plot.error)


@picture
def best() -> Figure:
    r = ratapprox.minimax(np.log1p, np.linspace(0, 6, 400), deg=(3, 2))
    return side_by_side(r, plot.fit, plot.error)


@picture
def interval() -> Figure:
    r = ratapprox.minimax(np.abs, (-1, 1), deg=20)
    return side_by_side(r, plot.fit, plot.error)


@picture
def claims() -> Figure:
    z, x, (figure, ax) = np.linspace(-1, 1, 21), np.linspace(-1, 1, 2001), panels(1)
    r = ratapprox.minimax(np.abs, z, deg=4)
    ax.axhspan(-(r.error or 0), r.error or 0, color="0.9", label="within r.error")
    ax.plot(x, np.abs(x) - r(x), label="between the samples")
    ax.plot(z, np.abs(z) - r(z), "o", label="on the samples")
    ax.set(xlabel="x", ylabel="f - r")
    ax.legend()
    return figure


@picture
def samples() -> Figure:
    r, x = ratapprox.aaa(np.tan, np.linspace(-2, 2, 500)), np.linspace(-7, 7, 3000)
    figure, (left, right) = panels()
    left.axvspan(-2, 2, color="0.9", label="samples")
    for label, y, style in (("tan", np.tan(x), "-"), ("the fit", r(x), "--")):
        left.plot(x, np.where(abs(y) < 20, y, np.nan), style, label=label)
    left.set(xlabel="x", ylim=(-6, 6))
    left.legend(loc="lower right")
    plot.poles(r, right)
    return figure


@picture
def unions() -> Figure:
    figure, (left, right) = panels()
    r = ratapprox.minimax(np.sign, ratapprox.Union((-1.5, -0.5), (0.5, 1.5)), deg=12)
    left.axvspan(-0.5, 0.5, color="0.9")
    left.plot(x := np.linspace(-1.5, 1.5, 600), r(x))
    left.set(title="the fit to sign, which is free in the grey gap", xlabel="x")
    r = ratapprox.minimax(lambda x: np.exp(np.sin(x)), ratapprox.Periodic(0, 2 * np.pi), deg=3)
    right.plot(x := np.linspace(100, 115, 1000), np.exp(np.sin(x)) - r(x))
    right.set(title="the error of a fit on the period from 0 to 2π", xlabel="x")
    return figure


@picture
def series() -> Figure:
    c, x = [0] + [(-1) ** (k + 1) / k for k in range(1, 13)], np.linspace(0.2, 5, 400)
    figure, ax = panels(1)
    fits = {"the series": np.polyval(c[::-1], x), "pade": ratapprox.pade(c, deg=6)(x)}
    for label, y in fits.items():
        ax.semilogy(x, np.abs(y - np.log1p(x)), label=label)
    ax.set(title="from the same 13 coefficients", xlabel="x", ylabel="error", ylim=(1e-16, 1e4))
    ax.legend()
    return figure


@picture
def variables() -> Figure:
    x, t = np.linspace(-1, 1, 60), np.linspace(0, 1, 40)
    u = np.tanh(8 * (x[:, None] - t**2))
    error = u - ratapprox.minimax(u, (x, t), deg=8)(x[:, None], t)
    return maps(x, t, ("the samples", u.T), ("the error at degree 8", error.T))


@picture
def noisy() -> Figure:
    x, (figure, (left, right)) = np.linspace(-1, 1, 200), panels()
    y = np.random.default_rng(0).normal(1 / (1 + 25 * x**2), 0.03)
    plot.fit(r := ratapprox.least_squares(y, x), left)
    right.semilogy(*zip(*(r.scores or {}).items(), strict=True), "o-")
    right.set(title="error on left-out samples", xlabel="degree", xticks=[*(r.scores or {})])
    return figure


@picture
def using() -> Figure:
    r, x, (figure, ax) = ratapprox.aaa(np.sin, (0, 3)), np.linspace(0, 3, 300), panels(1)
    ax.plot(x, r(x), label="sine(x)")
    ax.plot(x, r.derivative(x), label="sine.derivative(x)")
    ax.fill_between(x, r(x), where=x <= np.pi / 2, color="0.9", label="sine.integral(0, π/2)")
    ax.plot(r.solve(0.5), [0.5, 0.5], "o", label="sine.solve(0.5)")
    ax.legend()
    return figure


@picture
def comparing() -> Figure:
    x = np.linspace(-1, 1, 500)
    return ratapprox.compare(np.tanh(30 * x), x, parameters=21, methods=["AAA", "spline"]).plot()


@picture
def summary() -> Figure:
    return plot.summary(ratapprox.minimax(np.exp, ratapprox.Disc(), deg=3))


@picture
def command() -> Figure:
    time = np.linspace(0, 6, 61)
    signal = np.random.default_rng(0).normal(2 / (1 + time / 2 + time**2 / 4), 0.02).round(2)
    return plot.summary(ratapprox.least_squares(signal, time), labels=["time", "signal"])


@picture
def networks() -> Figure:
    x, (figure, ax) = np.linspace(0, 10, 300), panels(1)
    for activation in ("rational", "relu"):
        torch.manual_seed(0)
        model = nn.MLP([1, 10, 1], activation=activation, domain=(0, 10)).double()
        history = nn.train(model, x, np.sin(x), loss="uniform", epochs=200)
        ax.semilogy(history.losses, label=f'activation="{activation}"')
    ax.set(xlabel="epoch", ylabel="largest error")
    ax.legend()
    return figure


@picture
def equations() -> Figure:
    torch.manual_seed(0)
    inside = torch.rand(400, 2).double() * torch.tensor([1, 0.2])
    start = inside[:50] * torch.tensor([1, 0])
    ends = torch.cartesian_prod(torch.tensor([0.0, 1.0]), torch.linspace(0, 0.2, 25)).double()
    terms = [
        nn.Pointwise(inside, lambda _, u_t, u_xx: u_t - u_xx, [(0, 1), (2, 0)]),
        nn.Pointwise(start, lambda x, u: u - torch.sin(torch.pi * x[:, :1]), weight=10),
        nn.Pointwise(ends, lambda _, u: u, weight=10),
    ]
    model = nn.CauchyNet(2, 20, domain=[(0, 1), (0, 0.2)], distance=1.5).double()
    nn.train_residuals(model, terms, epochs=100)
    x, t = np.meshgrid(np.linspace(0, 1, 120), np.linspace(0, 0.2, 80))
    u = model(torch.tensor(np.stack([x.ravel(), t.ravel()], 1))).detach().numpy().reshape(x.shape)
    error = u - np.exp(-(np.pi**2) * t) * np.sin(np.pi * x)
    return maps(x, t, ("the solution", u), ("its error", error))


if __name__ == "__main__":
    for name in sys.argv[1:] or PICTURES:
        PICTURES[name]().savefig(FOLDER / f"{name}.png", dpi=80)
