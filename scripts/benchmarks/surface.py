"""Every public call, on a small input, a usual one and one ten times larger.

The functions here are not those that any constant was tuned on.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import baryrat
import numpy as np
import torch
from numpy.polynomial import polynomial
from scipy import linalg, optimize, special
from scipy.interpolate import AAA

import ratapprox
from ratapprox import nn

from .baselines import Array, textbook_correction
from .timing import Call, Row, against, race, row

SIZES = (50, 2000, 20_000)


def wave(x: Array) -> Any:
    return special.j0(6 * x + 4) + np.log(1.05 - x)


def kinked(x: Array) -> Any:
    return np.abs(x + 0.37) ** 0.75 * np.cos(2 * x)


def rectified(x: Array) -> Any:
    return np.abs(np.cos(7 * x)) / (1 + x)


def fits() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    for size in SIZES:
        x = np.linspace(-1, 1, size)
        y, kink, noisy = wave(x), kinked(x), wave(x) + rng.normal(0, 0.01, size)
        yield row(
            f"aaa, {size}", partial(ratapprox.aaa, y, x), "SciPy", partial(AAA, x, y, rtol=1e-13)
        )
        theirs = partial(baryrat.aaa, x, y, tol=1e-13)
        yield row(f"aaa, {size}", partial(ratapprox.aaa, y, x), "baryrat", theirs)
        theirs = partial(AAA, x, kink, rtol=1e-13)
        yield row(f"aaa, a kink, {size}", partial(ratapprox.aaa, kink, x), "SciPy", theirs)
        plain = partial(textbook_correction, kink, x, 4) if size < 10**4 else None
        for fit in (ratapprox.minimax, ratapprox.differential_correction, ratapprox.bisection):
            yield row(
                f"{fit.__name__}, {size}", partial(fit, kink, x, deg=4), "linprog loop", plain
            )
        ours = partial(ratapprox.least_squares, noisy, x, deg=5)
        yield row(
            f"least_squares, {size}", ours, "SciPy, from 10 starts", partial(_restarts, noisy, x, 5)
        )
        yield row(f"least_squares, deg=None, {size}", partial(ratapprox.least_squares, noisy, x))
    for deg in (2, 6, 20):
        brasil = partial(baryrat.brasil, wave, (-1, 1), deg) if deg == 6 else None
        yield row(
            f"minimax, degree {deg}",
            partial(ratapprox.minimax, wave if deg < 20 else kinked, (-1, 1), deg=deg),
            "brasil",
            brasil,
        )
        yield row(
            f"minimax, two kinks, degree {deg}",
            partial(ratapprox.minimax, rectified, (0, 1), deg=deg),
        )
    yield row("aaa, interval", partial(ratapprox.aaa, wave, (-1, 1)))


def _restarts(y: Array, x: Array, n: int) -> None:
    """What a SciPy user does for want of starting values."""

    def residual(c: Array) -> Any:
        p, q = c[: n + 1], np.append(1, c[n + 1 :])
        return polynomial.polyval(x, p) / polynomial.polyval(x, q) - y

    for start in np.random.default_rng(0).normal(0, 0.3, (10, 2 * n + 1)):
        optimize.least_squares(residual, start, method="lm", max_nfev=2000)


def surfaces() -> Iterator[Row]:
    shapes = {
        "front": lambda x, t: special.erf(9 * (t - np.sin(2 * x) / 2)),
        "ridge": lambda x, t: 1 / np.cosh(12 * (x + t / 3)),
        "corner": lambda x, t: np.cbrt((1 - x) ** 2 + (1 - t) ** 2),
    }
    for side in (12, 100, 316):
        axis = np.linspace(-1, 1, side)
        for name, f in shapes.items():
            fit = partial(ratapprox.bisection, f, (axis, axis), deg=4 if side < 50 else 10)
            yield row(f"bisection, {name}, {side} by {side}", fit)
    for size in (200, 5000, 50_000):
        points = np.random.default_rng(0).uniform(-1, 1, (size, 3))
        values, deg = np.arctan(5 * points.prod(axis=1) + points[:, 0]), 2 if size < 1000 else 6
        for method in (ratapprox.differential_correction, ratapprox.least_squares):
            yield row(
                f"{method.__name__}, 3 variables, {size}", partial(method, values, points, deg=deg)
            )


def _first_call(fit: Any, member: str) -> None:
    """Both sides keep their results, so drop those first."""
    if isinstance(fit, AAA):
        fit._poles = fit._residues = fit._roots = None
    else:
        for name in ("_poles", "_zeros", "_residues", "_agreement"):
            vars(fit).pop(name, None)
            vars(fit._form).pop(name, None)
    getattr(fit, member)()


def use() -> Iterator[Row]:
    z = np.linspace(-1, 1, 2000)
    y = kinked(z)
    for deg in (4, 20):
        r, peer = ratapprox.aaa(y, z, deg=deg), AAA(z, y, max_terms=deg + 1)
        other = baryrat.aaa(z, y, mmax=deg + 1)
        yield row(f"r(0.3), degree {deg}", partial(r, 0.3), "SciPy", partial(peer, 0.3))
        for size in (50, 10**4, 10**5):
            x = np.random.default_rng(0).uniform(-1, 1, size)
            yield row(f"r(x), degree {deg}, {size}", partial(r, x), "SciPy", partial(peer, x))
            yield row(
                f"derivative, degree {deg}, {size}",
                partial(r.derivative, x),
                "baryrat",
                partial(other.eval_deriv, x) if size < 10**5 else None,
            )
        for own, other_name in (("poles", "poles"), ("zeros", "roots"), ("residues", "residues")):
            first_calls = partial(_first_call, r, own), partial(_first_call, peer, other_name)
            yield row(f"{own}, degree {deg}", first_calls[0], "SciPy", first_calls[1])
        yield row(f"denominator, degree {deg}, 2000", partial(r.denominator, z))
        yield row(f"coefficients, degree {deg}", r.coefficients)
        yield row(f"partial_fractions, degree {deg}", partial(_first_call, r, "partial_fractions"))
        yield row(f"export, degree {deg}", partial(ratapprox.export, r))


def matrices() -> Iterator[Row]:
    r = ratapprox.minimax(np.exp, (-np.inf, 0), deg=14)
    for size in (50, 300, 1000):
        root = np.random.default_rng(0).normal(size=(size, size))
        for kind, skew in (("symmetric", 0), ("general", 0.1 / size)):
            matrix, v = -root @ root.T + skew * (root - root.T), root[0]
            ours = partial(ratapprox.apply, r, matrix, v)
            theirs = partial(lambda matrix, v: linalg.expm(matrix) @ v, matrix, v)
            yield row(f"apply, dense, {kind}, {size}", ours, "expm", theirs)


def files() -> Iterator[Row]:
    def command(*arguments: str | Path) -> Call:
        return partial(
            subprocess.run, [sys.executable, *arguments], check=True, capture_output=True
        )

    peer = command("-c", "import scipy.interpolate")
    yield against(
        "import ratapprox", command("-c", "import ratapprox"), "scipy.interpolate", peer, 5
    )
    yield against(
        "ratapprox --version", command("-m", "ratapprox", "--version"), "scipy.interpolate", peer, 5
    )
    with tempfile.TemporaryDirectory() as folder:
        for size in SIZES:
            x = np.linspace(-1, 1, size)
            saved, table = Path(folder, "r.json"), Path(folder, "t.csv")
            yield row(f"save, {size}", partial(ratapprox.save, ratapprox.aaa(wave, x), saved))
            yield row(f"load, {size}", partial(ratapprox.load, saved))
            np.savetxt(table, np.column_stack([x, wave(x)]), delimiter=",")
            seconds = race(command("-m", "ratapprox", "fit", table, "--tol", "1e-9"))[0]
            yield {"work": f"ratapprox fit, {size}", "seconds": seconds}


def training() -> Iterator[Row]:
    def train(x: Array, optimizer: str) -> None:
        torch.manual_seed(0)
        nn.train(nn.XNet(1, 12).double(), x, wave(x), optimizer=optimizer, epochs=30)

    train(np.linspace(-1, 1, 50), "adam")  # torch loads much on its first step
    for size in SIZES:
        x = np.linspace(-1, 1, size)
        for optimizer in ("lm", "adam", "lbfgs"):
            yield row(f"train, {optimizer}, 30 epochs, {size}", partial(train, x, optimizer))
        yield row(f"XNet.from_aaa, {size}", partial(nn.XNet.from_aaa, kinked, x, width=8))
        module = nn.to_module(ratapprox.aaa(wave, x))
        yield row(f"to_module's forward, {size}", partial(module, torch.tensor(x)[:, None]))
    for width in (4, 40, 400):
        yield row(f"to_rational, width {width}", partial(nn.to_rational, nn.XNet(1, width)))
