"""The coefficients with which a rational activation starts as a given function."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import torch

from .._base.errors import InputError, collected_warnings
from .._base.types import Array, Degree
from .._input.arguments import read_choice, read_numbers
from .._methods.lawson import linear_minimax
from .._methods.minimax import minimax

NAMED: dict[str, Callable[..., torch.Tensor]] = {
    "relu": torch.relu,
    "gelu": torch.nn.functional.gelu,
    "silu": torch.nn.functional.silu,
    "tanh": torch.tanh,
}
# The error is least out to REACH. From there to ten times as far it may grow as x**4.
REACH = 10.0
_SIDE = np.append(np.geomspace(1e-4, 10 * REACH, 400), np.linspace(0, REACH, 401))
GRID = np.union1d(-_SIDE, _SIDE)
WEIGHTS = np.maximum(np.abs(GRID) / REACH, 1) ** -4.0
LAWSON_STEPS = 200
# A coefficient serves every unit of a layer, so a change of one in it does this little.
STEP = 0.1


def least_curvature(pairs: int) -> float:
    """Return the least leading coefficient of each quadratic. More pairs need further poles."""
    return 1e-3 / pairs**3


@cache
def best_relu(degree: Degree) -> tuple[Array, Array]:
    """Return the coefficients of the best fit to ReLU on [-1, 1], with q(0) = 1."""
    x = np.sinh(np.linspace(-3, 3, 2001)) / math.sinh(3)
    p, q = minimax(np.maximum(x, 0), x, deg=degree).coefficients()
    p, q = (np.pad(c, (0, k + 1 - len(c))) / q[0] for c, k in zip((p, q), degree, strict=True))
    return p, q


def relu_on_unit_interval() -> list[float]:
    """Return (a, b, c, d, u, v) for that fit of type (3, 2), with which the papers start."""
    p, q = best_relu((3, 2))
    a = p[3] / q[2]
    b = (p[2] - a * q[1]) / q[2]
    c, d, u = p[1] - a - b * q[1], p[0] - b, q[1] / 2
    return [*map(float, (a, b, c, d, u, math.sqrt(q[2] - u**2 - least_curvature(1))))]


def start(init: Any, degree: Degree) -> tuple[float, ...]:
    """Return the polynomial from its highest power down, and then (c, d, u, v) for each pair."""
    if not callable(init):
        read_choice("init", init, NAMED)
    function = init if callable(init) else NAMED[init]
    with torch.no_grad():
        x = GRID if isinstance(function, np.ufunc) else torch.tensor(GRID, device="cpu")
        values = read_numbers("init's values", torch.as_tensor(function(x)).cpu().numpy())
    if values.shape != GRID.shape or values.dtype.kind == "c" or not np.isfinite(values).all():
        raise InputError("init must give one finite real value for each entry of a tensor.")
    return _fitted(tuple(values.tolist()), degree)


@cache
def _fitted(values: tuple[float, ...], degree: Degree) -> tuple[float, ...]:
    """Take the best fit's poles, move those that the form cannot hold, and refit the rest."""
    (m, n), x, y = degree, GRID[:, None], np.array(values)
    with collected_warnings():  # the poles are all we need
        poles = minimax(y, GRID, deg=degree, weight=WEIGHTS).poles()
    spare = 3 * REACH * np.exp(1j * np.linspace(0, np.pi, n // 2 + 2)[1:-1])
    inverse = -1 / np.append(poles[poles.imag > 0], spare)[: n // 2]
    floor = least_curvature(n // 2)
    u, v = inverse.real, np.sqrt(np.maximum(inverse.imag**2 - floor, floor / 100))
    q = _quadratics(x, u, v)
    basis = np.hstack([x ** np.arange(m - n, -1, -1), x / q, 1 / q]) * WEIGHTS[:, None]
    linear = linear_minimax(basis, (y * WEIGHTS)[:, None], LAWSON_STEPS)[:, 0]
    polynomial, c, d = np.split(linear, [m - n + 1, m - n + 1 + n // 2])
    return tuple(np.append(polynomial, np.column_stack([c, d, u, v])).tolist())


def _quadratics(x: Array, u: Array, v: Array) -> Array:
    """Return each pair's denominator at a column of points."""
    q: Array = (1 + u * x) ** 2 + (v * v + least_curvature(len(u))) * x * x
    return q


def units(coefficients: list[float], degree: Degree) -> list[float]:
    """Return for each coefficient the change that moves the function by `STEP` out to `REACH`."""
    (m, n), x = degree, GRID[np.abs(GRID) <= REACH, None]
    c, d, u, v = np.reshape(coefficients[m - n + 1 :], (-1, 4)).T
    q = _quadratics(x, u, v)
    pull = 2 * (c * x + d) * x / q**2
    slopes = np.abs([x / q, 1 / q, pull * (1 + u * x), pull * v * x]).max(axis=1).T
    # A fraction that starts at zero has no slope in u or v, which then may change by a tenth.
    slopes[:, 2:] = np.maximum(slopes[:, 2:], 10 * STEP / np.hypot(u, v)[:, None])
    found: list[float] = (STEP / np.append(REACH ** np.arange(m - n, -1, -1.0), slopes)).tolist()
    return found
