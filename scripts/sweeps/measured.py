"""Passive models and calibration curves from noisy samples, judged on dense grids."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import ratapprox

from . import problems
from .judges import Finding
from .problems import Array


def _device(rng: np.random.Generator, s: Array, ports: int) -> Array:
    """Return the impedance of a network of resonators, which is passive by construction."""
    total = np.multiply.outer(1 + 0 * s, rng.uniform(0, 0.3) * np.eye(ports))
    for _ in range(rng.integers(1, 9)):
        omega, quality, coupling = (
            10 ** rng.uniform(-1, 1),
            10 ** rng.uniform(0, 2),
            rng.normal(size=ports),
        )
        term = s * omega / quality / (s * s + s * omega / quality + omega**2)
        total = total + np.multiply.outer(term, np.outer(coupling, coupling))
    return np.asarray(total)


def passive(seed: int) -> Iterator[Finding]:
    rng = np.random.default_rng([12, seed])
    low, ports, kind = (
        10 ** rng.uniform(-1.5, 0),
        int(rng.integers(1, 4)),
        rng.choice(["scattering", "impedance"]),
    )
    spacing: Any = (np.linspace, np.geomspace)[rng.integers(2)]
    s = 1j * spacing(low, low * 10 ** rng.uniform(0.2, 2), rng.integers(60, 400))
    exact, one, noise = _device(rng, s, ports), np.eye(ports), 10 ** rng.uniform(-6, -2)
    exact = np.linalg.solve(exact + one, exact - one) if kind == "scattering" else exact
    values = exact + rng.normal(0, noise, (*exact.shape, 2)) @ [1, 1j] / 2**0.5
    deg, unit = rng.choice([0, int(rng.integers(2, 21))]) or None, 10.0 ** rng.choice([0, 9])
    stable = ratapprox.least_squares(values, unit * s, deg=deg, stable=True)
    r = ratapprox.least_squares(values, unit * s, deg=deg, passive=kind)
    for fit in (stable, r):
        poles = fit.poles()
        beside = np.abs(poles.imag + np.outer(np.linspace(-5, 5, 101), poles.real))
        matrices = fit(1j * np.append(beside, unit * np.geomspace(1e-6, 1e9, 5000)))
        gain = np.linalg.norm(matrices, 2, axis=(1, 2)).max()
        yield (
            "false peak gain",
            gain > fit.peak_gain() * (1 + 1e-9) or bool((poles.real >= 0).any()),
        )
    resistance = np.linalg.eigvalsh(matrices + matrices.conj().mT).min()
    yield "false passivity", gain > 1 if kind == "scattering" else resistance < 0
    yield "passivity costs over 25%", (r.rms or 0) > 1.25 * (stable.rms or 0)
    if deg is None:
        yield "the chosen degree leaves twice the noise", (stable.rms or 0) > 2 * noise
        yield (
            "the chosen model has ten times the samples' gain",
            stable.peak_gain() > 10 * np.abs(values).max(),
        )


def calibration(seed: int) -> Iterator[Finding]:
    rng = np.random.default_rng([13, seed])
    c, k, count = rng.uniform(-0.6, 0.6), rng.uniform(1, 8), int(rng.integers(12, 80))
    curves: list[Any] = [
        lambda x: np.tanh(k * (x - c)),
        lambda x: (x + 1) / (x + 1 + 1 / k),
        lambda x: np.exp(k * x / 4 - 1),
    ]
    f, height = curves[rng.integers(3)], 10.0 ** rng.integers(-6, 7) * rng.choice([-1, 1])
    x, fine = problems.points(rng, rng.choice(["even", "random"]), count), np.linspace(0, 1, 20_001)
    noise, fine = abs(height) * 10 ** rng.uniform(-3, -1.3), x[0] + (x[-1] - x[0]) * fine
    y, deg = rng.normal(height * f(x), noise), rng.choice([0, 0, 2, 3]) or None
    method: Any = ratapprox.minimax if deg and rng.random() < 0.5 else ratapprox.least_squares
    r = method(y, x, deg=deg, constraints=[ratapprox.Monotone(bool(height > 0))])
    rising = r(fine) / height
    yield "false monotonicity", (np.maximum.accumulate(rising) - rising).max() > 1e-7
    yield "false lower bound", (r.lower_bound or 0) > r.error
    clean = ratapprox.least_squares(y, x, deg=deg)
    y[rng.integers(1, count - 1)] += height * rng.choice([-1, 1]) * 10 ** rng.uniform(0, 3)
    robust = ratapprox.least_squares(y, x, deg=deg, loss=rng.choice(["huber", "cauchy"]))
    own, before = (np.sqrt(np.mean((fit(x) - height * f(x)) ** 2)) for fit in (robust, clean))
    yield "a mistyped value moves a robust fit", own > 2 * max(before, noise)
