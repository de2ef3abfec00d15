"""Burgers' equation from a step, whose shock moves at speed 1/2."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

import papers
import pde
import study
from pde import Model, Run
from ratapprox import nn
from study import Array

BOX = ((-1.0, 1.0), (0.0, 0.6))
# Only training has a viscosity. The errors are against the inviscid solution.
VISCOSITY = 1e-3
TIMES = (0.2, 0.4, 0.6)


def terms(points: int, fading: Callable[[], float] = lambda: 1.0) -> list[nn.Pointwise]:
    def equation(_: Tensor, u: Tensor, u_x: Tensor, u_t: Tensor, u_xx: Tensor) -> Tensor:
        return u_t + u * u_x - fading() * VISCOSITY * u_xx

    def step(x: Tensor, u: Tensor) -> Tensor:
        return u - 1.0 * (x[:, :1] < 0)

    # An even grid puts the step midway between two of its points.
    start = pde.grid(np.linspace(-1, 1, points // 10 * 2), np.zeros(1))
    sides = pde.grid(np.array(BOX[0]), np.linspace(*BOX[1], points // 100))
    return [
        nn.Pointwise(lambda: pde.sample(BOX, points), equation, [(0, 0), (1, 0), (0, 1), (2, 0)]),
        nn.Pointwise(torch.cat([start, sides]), step),
    ]


def evaluate(model: Model) -> dict[str, float]:
    x, shocks, slices = np.linspace(-1, 1, 20_000), {}, {}
    for t in TIMES:
        u, true = study.predict(model, pde.grid(x, np.array([t])).numpy()), 1.0 * (x < t / 2)
        # The shock is the steepest fall through 1/2. A model that has none misses by the domain.
        falls = np.flatnonzero((u[:-1] >= 0.5) & (u[1:] < 0.5))
        k = max(falls, key=lambda k: u[k] - u[k + 1], default=None)
        place = -1 if k is None else np.interp(0.5, u[[k + 1, k]], x[[k + 1, k]])
        shocks[f"shock_{t}"] = float(abs(place - t / 2))
        slices[f"L2_{t}"] = study.rms(u - true) / study.rms(true)
    return {"error": max(shocks.values())} | shocks | slices


def fields(model: Model) -> tuple[Array, Array]:
    x, t = np.linspace(-1, 1, 400), np.linspace(*BOX[1], 121)
    u = study.predict(model, pde.grid(x, t).numpy())
    return u.reshape(len(x), len(t)), 1.0 * (x[:, None] < t / 2)


MODELS = {
    "XNet": lambda: nn.XNet(2, 20, domain=BOX),
    "tanh": lambda: nn.MLP([2, 35, 1], "tanh", domain=BOX),
    "GELU": lambda: nn.MLP([2, 35, 1], "gelu", domain=BOX),
}


def runs(full: bool) -> list[Run]:
    """Without the weight, Adam settles on a smeared step, whose shock runs at the wrong speed."""
    adam = (8000 if full else 1500, 2000)
    return [
        *(Run(name, "adam", *adam, weight=10) for name in MODELS),
        *(Run(name, "adam", *adam, annealed=True, weight=10) for name in MODELS),
        *(Run(name, "lm", 200, 10_000) for name in MODELS),
    ]


BURGERS = pde.Equation(
    "burgers", BOX, terms, MODELS, evaluate, fields, runs, papers.BURGERS, seeds=5
)

if __name__ == "__main__":
    pde.main(BURGERS, __doc__)
