"""The trial of `minimax` on a whole box."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

import ratapprox

from . import problems
from .judges import Finding, beaten
from .problems import Array, Function

FRESH = 500_000


def unit_function(rng: Generator, variables: int) -> Function:
    """Return a function on [-1, 1]^d: of a bent ridge, or of the distance from a place."""
    profile = problems.function(rng, rng.choice(problems.BOUNDED if variables < 4 else ["smooth"]))[
        0
    ]
    mix, bend = rng.dirichlet(np.ones(variables)), rng.uniform(0, 1)
    centre = rng.choice([-1, 1, rng.uniform(-1, 1)], variables)
    power = rng.choice([0.25, 0.5, 0.75])

    def ridge(x: Array) -> Any:
        return profile(mix @ x * (1 - bend / 3 * x[-1] ** 2)) * np.cos(bend * x[0])

    def point(x: Array) -> Any:
        return (mix @ (x - centre[:, None]) ** 2) ** power * np.exp(bend * x[0])

    return point if rng.random() < 0.25 else ridge


def box(seed: int) -> Iterator[Finding]:
    rng = np.random.default_rng([9, seed])
    variables = int(rng.choice([2, 3, 4, 5], p=[0.65, 0.2, 0.1, 0.05]))
    shape, called = unit_function(rng, variables), list[Array]()
    height, width = 10.0 ** (rng.uniform(-9, 9, 2) * (rng.random(2) < 0.3))
    ends = width * (np.array([-1, 1]) + rng.choice([0, 1, 100], (variables, 1)))

    def f(*x: Array) -> Any:
        called.append(np.column_stack(x))
        return height * shape(
            (np.array(x) - ends.mean(axis=1)[:, None]).clip(-width, width) / width
        )

    top = {2: 13, 3: 7, 4: 5, 5: 4}[variables]
    n, atol = int(rng.integers(1, top)), height * 10 ** -rng.uniform(1.5, top / 2)
    caps = tuple(rng.integers(1, top, variables).tolist())
    choices: list[dict[str, Any]] = [{"deg": n}, {"deg": n, "axis_deg": caps}, {"atol": atol}]
    asked = choices[seed % 3]
    r = ratapprox.minimax(f, tuple(map(tuple, ends)), **asked)
    points = np.vstack(called)
    yield "f is called twice at a point", len(np.unique(points, axis=0)) < len(points)

    # Half of the fresh points are even, and half crowd towards the faces and lie on them.
    unit = rng.random((2, FRESH, variables))
    unit[1] = np.sin(np.pi / 2 * (1.1 * unit[1] - 0.05).clip(0, 1)) ** 2
    x = (ends[:, 0] + np.ptp(ends, axis=1) * unit.reshape(-1, variables)).T
    y, error = f(*x), r.error or 0
    scale, fresh, q = np.abs(y).max(), np.abs(y - r(*x)).max(), r.denominator(*x)
    yield "false error", fresh > 1.05 * error + 1e-13 * scale
    yield "error over 1% too low", fresh > 1.01 * error + 1e-13 * scale
    yield "false pole_free", r.pole_free and q.min() <= 0
    yield "a bounded f gets a pole", not r.pole_free
    yield f"stops short with {' and '.join(asked)}", not r.converged
    if "deg" in asked:
        rival = ratapprox.least_squares(y[-3000:], x.T[-3000:], real_poles="forbid", **asked)
        q = rival.denominator(*x)
        if 0 < q.max() <= (r.denominator_bound or np.inf) * q.min():
            yield beaten(r, [np.abs(y - rival(*x)).max()], scale)
