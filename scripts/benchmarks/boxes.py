"""Best fits on whole boxes, and the LP under a large bound on q."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy import special

import ratapprox

from .baselines import Array
from .timing import Row

WIDE, UNIT = (-1, 1), (0, 1)


def implied_volatility(k: Array, price: Array) -> Array:
    """Return sigma sqrt(T) for a call's log-moneyness and its price over the forward (Newton)."""
    s = np.full(np.broadcast(k, price).shape, 0.5)
    for _ in range(30):
        d = s / 2 - k / s
        miss = special.ndtr(d) - np.exp(k) * special.ndtr(d - s) - price
        s = s - miss * np.sqrt(2 * np.pi) * np.exp(d * d / 2)
    return s


# Each problem has f, a box and a tolerance.
PROBLEMS: dict[str, tuple[Any, Any, float]] = {
    "tanh 8(x - t²)": (lambda x, t: np.tanh(8 * (x - t**2)), (WIDE, UNIT), 1e-6),
    "implied volatility": (implied_volatility, ((0, 0.5), (0.02, 0.4)), 1e-10),
    "exp(xt) / ((x² - 1.44)(t² - 1.44))": (
        lambda x, t: np.exp(x * t) / ((x**2 - 1.44) * (t**2 - 1.44)),
        (WIDE, WIDE),
        2e-12,
    ),
    "a resonance": (
        lambda w, k, zeta: 1 / np.hypot(k - w**2, 2 * zeta * w),
        ((0.5, 1.5), (0.8, 1.2), (0.1, 0.5)),
        1e-6,
    ),
    "a curved ridge": (lambda x, t: np.exp(-60 * (t - np.sin(2 * x) / 2) ** 2), (WIDE, WIDE), 1e-6),
    "a corner singularity": (lambda x, t: np.cbrt(x**2 + 2 * t**2) * np.cos(t), (UNIT, UNIT), 2e-4),
    "five variables": (
        lambda a, b, c, d, e: np.sqrt(1 + a * b + c) * np.cos(d - e / 2) / (1 + a * e),
        (UNIT,) * 5,
        1e-5,
    ),
}


def boxes() -> Iterator[Row]:
    for name, (f, box, atol) in PROBLEMS.items():
        yield _on_box(name, f, box, atol)


def _on_box(name: str, f: Any, box: Any, atol: float) -> Row:
    calls = []

    def counted(*x: Array) -> Any:
        calls.append(len(x[0]))
        return f(*x)

    start = time.perf_counter()
    r = ratapprox.minimax(counted, box, atol=atol)
    seconds = time.perf_counter() - start
    low, high = np.transpose(box)
    x = np.random.default_rng(0).uniform(low, high, (10**6, len(box))).T
    size = sum(map(np.count_nonzero, r.coefficients("chebyshev")))
    note = (
        f"{size} coefficients, {sum(calls):,} values, error {r.error:.3g}, on a million fresh "
        f"points {np.abs(f(*x) - r(*x)).max():.3g}, bound {r.lower_bound:.3g}, {r.status.name}"
    )
    return {"work": f"{name} to {atol:g}", "seconds": seconds, "note": note}


def large_bounds() -> Iterator[Row]:
    with np.load(Path(__file__).resolve().parents[2] / "data" / "kdv.npz") as data:
        u, axes = data["u"], (data["x"], data["t"])
    for deg, bound in (20, 1e3), (20, 1e5), (20, 1e7), (30, 1e4):
        for method in (ratapprox.minimax, ratapprox.bisection):
            seconds = []
            for _ in range(2 if bound < 1e6 and deg < 30 else 1):
                start = time.perf_counter()
                r = method(u, axes, deg=deg, denominator_bound=bound)
                seconds.append(time.perf_counter() - start)
            yield {
                "work": f"{method.__name__}, KdV, degree {deg}, K = {bound:g}",
                "seconds": min(seconds),
                "note": f"error {r.error:.3g}, {r.status.name}",
            }
