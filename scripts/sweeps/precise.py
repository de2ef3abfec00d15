"""Best fits with `digits`, judged by mpmath from their coefficients."""

from collections.abc import Callable, Iterator
from typing import Any

import mpmath as mp
import numpy as np
from numpy.random import Generator

import ratapprox

from .judges import Finding

Problem = tuple[Callable[[Any], Any], tuple[float, float]]


def problem(rng: Generator) -> Problem:
    """Return a function of mpmath's numbers, and its interval."""
    c, k = float(rng.uniform(-0.9, 0.9)), float(rng.uniform(1, 8))
    near, power = float(10 ** rng.uniform(-5, -0.5)), float(rng.choice([-0.5, 0.25, 1.5, -1.3]))
    choices: list[Problem] = [
        (lambda x: mp.exp(k * x), (-1, 1)),
        (lambda x: x**power, (near, 10 * k)),
        (lambda x: x ** (2 + abs(power)), (0, k)),
        (lambda x: mp.log(1 + near + x), (-1, 1)),
        (lambda x: mp.atan(k * (x - c)), (-1, 1)),
        (lambda x: mp.erf(k * (x - c) / 2), (-1, 1)),
        (lambda x: mp.tanh(k * x), (-1, 1)),
        (lambda x: mp.sin(k * x + c), (-1, 1)),
        (lambda x: mp.exp(-2 * x) * mp.cos(k * x + c), (-1, 1)),
        (lambda x: mp.gamma(x), (near, k)),
        (lambda x: mp.log1p(mp.exp(k * (x - c))), (-1, 1)),
        (lambda x: mp.sqrt(x + near) + mp.log(1.1 - x), (0, 1)),
        (lambda x: mp.exp(x) / (1 + (k * (x - c)) ** 2), (-1, 1)),
        (lambda x: mp.asin(x), (c - 0.09, 0.995)),
        (lambda x: mp.exp(-k * x) + c, (0, np.inf)),
        (lambda x: mp.sqrt((x + near) / (x + k)), (0, np.inf)),
    ]
    return choices[rng.integers(len(choices))]


def digits(seed: int) -> Iterator[Finding]:
    rng = np.random.default_rng([11, seed])
    (f, (a, b)), n, wanted = problem(rng), int(rng.integers(4, 25)), int(rng.choice([20, 30, 60]))
    deg = [(n, n), (n, n), (n, n), (n - 1, n), (n + 3, n), (2 * n, 0)][rng.integers(6)]
    deg = deg if np.isfinite(b) else (n, n)
    relative = rng.random() < 0.4 and np.isfinite(b) and f(mp.mpf(a)) != 0
    r = ratapprox.minimax(
        f, (a, b), deg=deg, weight="relative" if relative else None, digits=wanted
    )
    yield "not certified", not r.converged
    peaks = np.array([]) if r.alternation_points is None else r.alternation_points
    x = np.geomspace(1e-12, 1e12, 500) if np.isinf(b) else a + (b - a) * rng.beta(0.3, 0.3, 500)
    x = np.concatenate([peaks, x.clip(a, b), peaks[:-1] + np.diff(peaks) / 100])
    with mp.workdps(400):
        p, q = (part[::-1].tolist() for part in r.coefficients())
        values = [(f(t), mp.polyval(p, t) / mp.polyval(q, t)) for t in map(mp.mpf, x)]
        misses = np.array([float((y - z) / (y if relative else 1)) for y, z in values])
        size = 1.0 if relative else float(max(abs(y) for y, _ in values))
    yield "false error", np.abs(misses).max() > 1.0001 * (r.error or 0) + 10.0**-wanted * size / 1e4
    if len(peaks) and not relative:
        at_peaks = misses[: len(peaks)]
        defect = min(asked - own for asked, own in zip(deg, r.degree, strict=True))
        proved = len(peaks) >= sum(deg) + 2 - defect and (at_peaks[1:] * at_peaks[:-1] < 0).all()
        yield (
            "false bound",
            not (proved and np.abs(at_peaks).min() >= 0.9999 * (r.lower_bound or 0)),
        )
