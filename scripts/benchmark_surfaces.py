"""Time least_squares in two variables beside polyrat and pyMOR's p-AAA.

polyrat needs NumPy 1, so run this in an environment of its own, with one BLAS thread:

    pip install "numpy<2" polyrat pymor tabulate .
"""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import polyrat
from pymor.core.logger import set_log_levels
from pymor.reductors.aaa import PAAAReductor
from tabulate import tabulate

import ratapprox
from benchmarks.timing import race

# Each surface on [-1, 1] x [-1, 1], with the total degree that polyrat and we get.
SURFACES: dict[str, tuple[Any, int]] = {
    "exp(xt) / ((x² - 1.44)(t² - 1.44))": (
        lambda x, t: np.exp(x * t) / ((x**2 - 1.44) * (t**2 - 1.44)),
        12,
    ),
    "tanh 8(x - ((t + 1) / 2)²)": (lambda x, t: np.tanh(8 * (x - (t + 1) ** 2 / 4)), 14),
    "arctan(3xt + x)": (lambda x, t: np.arctan(3 * x * t + x), 10),
    "sqrt(2.2 + x + t³)": (lambda x, t: np.sqrt(2.2 + x + t**3), 9),
    "cos(4x - t²) / (2 + t)": (lambda x, t: np.cos(4 * x - t**2) / (2 + t), 12),
    "(1 + xt) / (3 + x² - t)": (lambda x, t: (1 + x * t) / (3 + x**2 - t), 2),
}


def rows(f: Any, deg: int, side: int) -> Iterator[str]:
    """Yield each side's seconds and largest error on a finer grid."""
    axis, fine = np.linspace(-1, 1, side), np.linspace(-1, 1, 37)
    grid, check = (np.stack(np.meshgrid(a, a, indexing="ij")).reshape(2, -1) for a in (axis, fine))
    u, fits = f(*grid).reshape(side, side), dict[str, Any]()

    def ours() -> None:
        fits["ours"] = ratapprox.least_squares(u, (axis, axis), deg=deg)

    def by_polyrat() -> None:
        fits["polyrat"] = polyrat.StabilizedSKRationalApproximation(deg, deg, verbose=False)
        fits["polyrat"].fit(grid.T, u.ravel())

    def by_paaa() -> None:
        """It chooses its own degrees, and gets our error on the samples as its tolerance."""
        reductor = PAAAReductor([axis, axis], u, conjugate=False, post_process=False)
        tolerance = max(fits["ours"].error / np.abs(u).max(), 1e-13)
        fits["p-AAA"] = reductor.reduce(tolerance, max_itpl=[side // 2] * 2)

    seconds = race(ours, by_polyrat, by_paaa, rounds=2)
    values = (
        fits["ours"](*check),
        fits["polyrat"](check.T),
        [fits["p-AAA"].eval_tf(x, mu=t).item() for x, t in check.T],
    )
    for time, found in zip(seconds, values, strict=True):
        yield f"{time:.2g} s ({time / seconds[0]:.1f}x); {np.abs(f(*check) - found).max():.1e}"


if __name__ == "__main__":
    vars(np).update(int=int, float=float, complex=complex)  # aliases that polyrat still uses
    warnings.simplefilter("ignore")
    set_log_levels({"pymor": "ERROR"})
    table = [[name, side, *rows(*SURFACES[name], side)] for name in SURFACES for side in (30, 50)]
    print(tabulate(table, ("surface", "side", "least_squares", "polyrat", "p-AAA"), "github"))
