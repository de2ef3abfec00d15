"""Random functions, points and values."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import special

Array = NDArray[Any]
Function = Callable[..., Any]

BOUNDED = ("smooth", "kinked", "peaked", "oscillating")
SPACINGS = ("even", "chebyshev", "logarithmic", "random", "gapped")


def function(rng: Generator, family: str) -> tuple[Function, Array]:
    """Return a function on [-1, 1], and its real poles."""
    c, k, power = rng.uniform(-0.9, 0.9), rng.uniform(2, 12), rng.choice([0.5, 1, 1.5])
    width, weak, whole = 10 ** rng.uniform(-2.3, -0.5), 10 ** rng.uniform(-6, -1), np.arange(-9, 10)
    if family == "meromorphic":
        a, negative = 1 + k / 4, whole[whole <= 0]
        with_poles: list[tuple[Function, Array]] = [
            (lambda x: np.tan(a * x + c), ((whole + 0.5) * np.pi - c) / a),
            (lambda x: 1 / np.cos(a * x + c), ((whole + 0.5) * np.pi - c) / a),
            (lambda x: special.gamma(a * x + c), (negative - c) / a),
            (lambda x: special.digamma(a * x + c), (negative - c) / a),
            (lambda x: np.exp(x) / (x - c), np.array([c])),
            (lambda x: np.sin(k * x / 2) + weak / (x - c), np.array([c])),
            (lambda x: np.cos(x) / (x - c) ** 2, np.array([c])),
        ]
        return with_poles[rng.integers(len(with_poles))]
    bounded: dict[str, list[Function]] = {
        "smooth": [
            lambda x: np.exp(k * x / 3),
            lambda x: np.log(1 + width + x),
            lambda x: np.arctan(k * (x - c)),
            lambda x: special.erf(k * (x - c)),
            lambda x: np.tanh(2 * k * (x - c)),
            lambda x: np.logaddexp(0, k * (x - c)),
        ],
        "kinked": [
            lambda x: np.abs(x - c) ** power,
            lambda x: np.maximum(x - c, 0) ** power + np.cos(x),
            lambda x: np.abs(np.sin(k * x / 3 + c)),
            lambda x: np.abs(1 + x) ** (power / 2),
            lambda x: np.exp(-k * np.abs(x - c)),
        ],
        "peaked": [
            lambda x: np.exp(-((k * (x - c)) ** 2)),
            lambda x: np.exp(x) / (1 + ((x - c) / width) ** 2),
            lambda x: special.voigt_profile(x - c, width, width / 2) * width,
            lambda x: 1 / np.cosh(2 * k * (x - c)),
        ],
        "oscillating": [
            lambda x: np.sin(k * x + c),
            lambda x: special.j0(k * (x + 1)),
            lambda x: np.exp(-2 * x) * np.cos(k * x + c),
            lambda x: np.sin(k * (x - c) ** 2 / 2),
        ],
    }
    return bounded[family][rng.integers(len(bounded[family]))], np.empty(0)


def points(rng: Generator, spacing: str, count: int) -> Array:
    even, half = np.linspace(-1, 1, count), count // 2
    layouts = {
        "even": even,
        "chebyshev": np.sin(even * np.pi / 2),
        "logarithmic": np.geomspace(10 ** rng.uniform(-5, -1), 2, count) - 1,
        "random": np.sort(rng.uniform(-1, 1, count)),
        "gapped": np.append(np.linspace(-1, -0.1, half), np.linspace(0.2, 1, count - half)),
    }
    return layouts[spacing]


@dataclass(frozen=True)
class Problem:
    """Values y at points x of f, which has these real poles among them."""

    f: Function
    x: Array
    y: Array
    poles: Array
    family: str
    spacing: str
    noise: float


def table(rng: Generator, most: int, exact: float) -> Problem:
    """Return a problem in one variable, whose values are exact with this chance."""
    family, spacing = rng.choice([*BOUNDED, "meromorphic"]), rng.choice(SPACINGS)
    low, high = [(6, 18), (18, 250), (250, most)][rng.choice(3, p=[0.1, 0.8, 0.1])]
    (unit_f, poles), count = function(rng, family), round(low * (high / low) ** rng.random())
    height, width = 10.0 ** (rng.uniform(-12, 12, 2) * (rng.random(2) < 0.3))
    centre, level = width * rng.choice([0, 0, 1, 1000]), rng.choice([0, 0, 0, 100])

    def f(x: Array) -> Any:
        return height * (level + unit_f((x - centre) / width))

    x, poles = centre + width * points(rng, spacing, count), centre + width * poles
    noise = 0.0 if rng.random() < exact else height * 10.0 ** -rng.integers(2, 9)
    y = f(x)
    if noise:
        y = np.round(y / noise) * noise if rng.random() < 0.5 else rng.normal(y, noise)
    return Problem(f, x, y, poles[(x[0] < poles) & (poles < x[-1])], family, spacing, noise)


def surface(rng: Generator) -> tuple[Function, tuple[Array, ...]]:
    """Return a bounded function of two or three variables, and the axes of a grid."""
    variables, (ridge, _) = rng.choice([2, 2, 2, 3]), function(rng, rng.choice(BOUNDED))
    mix, bend = rng.dirichlet(np.ones(variables)), rng.uniform(0, 1)

    def f(*x: Array) -> Any:
        return ridge(sum(a * t for a, t in zip(mix, x, strict=True))) * np.cos(bend * x[0])

    counts = rng.integers(6, 30 if variables == 2 else 11, variables)
    return f, tuple(points(rng, rng.choice(SPACINGS[:3]), count) for count in counts)
