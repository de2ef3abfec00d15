"""The papers' functions of one variable, on [-1, 1]."""

import numpy as np

from study import Array


def cusp(x: Array) -> Array:
    return np.sqrt(np.abs(x - 0.25))


def runge(x: Array) -> Array:
    return np.asarray(1 / (1 + 25 * x**2))


def sqrt_abs(x: Array) -> Array:
    return np.sqrt(np.abs(x))


FUNCTIONS = {"cusp": cusp, "runge": runge, "sqrt-abs": sqrt_abs}
# The grid on which textbook AAA gives the first paper's figures.
GRID = np.linspace(-1, 1, 1000)
# 100 times finer. It has the points where the functions are singular, which GRID misses.
FINE_GRID = np.linspace(-1, 1, 100_001)
