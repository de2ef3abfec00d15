"""Kovasznay's steady flow: the Navier-Stokes equations, with the velocity given on the boundary."""

import math

import numpy as np
import torch
from torch import Tensor

import papers
import pde
import study
from pde import Model, Run
from ratapprox import nn
from study import Array

BOX = ((-0.5, 1.0), (-0.5, 1.5))
VISCOSITY = 0.025
DECAY = 1 / (2 * VISCOSITY) - math.sqrt(1 / (4 * VISCOSITY**2) + 4 * math.pi**2)


def velocity(points: Tensor) -> Tensor:
    size, angle = torch.exp(DECAY * points[:, 0]), 2 * math.pi * points[:, 1]
    return torch.stack([1 - size * angle.cos(), DECAY / (2 * math.pi) * size * angle.sin()], dim=1)


def terms(points: int) -> list[nn.Pointwise]:
    def equations(
        _: Tensor, w: Tensor, w_x: Tensor, w_y: Tensor, w_xx: Tensor, w_yy: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The outputs w are the two velocities and the pressure."""
        transport = w[:, :1] * w_x + w[:, 1:2] * w_y - VISCOSITY * (w_xx + w_yy)
        pressure = torch.stack([w_x[:, 2], w_y[:, 2]], dim=1)
        return transport[:, :2] + pressure, w_x[:, 0] + w_y[:, 1]

    def boundary() -> Tensor:
        sides = [((x, x), BOX[1]) for x in BOX[0]] + [(BOX[0], (y, y)) for y in BOX[1]]
        return torch.cat([pde.sample(side, points // 15, edges=1) for side in sides])

    orders = [(0, 0), (1, 0), (0, 1), (2, 0), (0, 2)]
    return [
        nn.Pointwise(lambda: pde.sample(BOX, points, edges=0.5), equations, orders),
        nn.Pointwise(boundary, lambda x, w: w[:, :2] - velocity(x), weight=3),
    ]


def velocities(model: Model) -> tuple[Array, Array]:
    points = pde.grid(*(np.linspace(a, b, 101) for a, b in BOX))
    return study.predict(model, points.numpy())[:, :2], velocity(points).numpy()


def fields(model: Model) -> tuple[Array, Array]:
    found, true = (u[:, 0].reshape(101, 101) for u in velocities(model))
    return found, true


def evaluate(model: Model) -> dict[str, float]:
    (u, true), (equations, boundary) = velocities(model), terms(3000)
    errors = {f"u{k + 1}": (study.rms(u[:, k] - true[:, k]), study.rms(true[:, k])) for k in (0, 1)}
    return {
        "error": max(error**2 for error, _ in errors.values()),
        "residual": pde.term_rms(equations, model, pde.sample(BOX, 3000)),
        **{f"mse_{name}": error**2 for name, (error, _) in errors.items()},
        **{f"relative_{name}": error / size for name, (error, size) in errors.items()},
        "boundary": pde.term_rms(boundary, model) ** 2,
    }


# The poles start far off along x, in which the flow is smooth, and near along y.
MODELS = {
    "CauchyNet": lambda: nn.CauchyNet(2, 60, 3, domain=BOX, distance=(1.2, 0.3)),
    "tanh": lambda: nn.MLP([2, 15, 15, 15, 3], "tanh", domain=BOX),
    "tanh 4x100": lambda: nn.MLP([2, 100, 100, 100, 100, 3], "tanh", domain=BOX),
}


def runs(full: bool) -> list[Run]:
    """The paper's budget is 1,000 steps."""
    return [
        *(Run(name, "lm", 300, 1500) for name in ("CauchyNet", "tanh")),
        *(Run(name, "adam", 10_000 if full else 1000, 1000) for name in MODELS),
        *(Run(name, "adam", 1000, 1000, lr=pde.PAPERS_RATE) for name in MODELS),
    ]


KOVASZNAY = pde.Equation("kovasznay", BOX, terms, MODELS, evaluate, fields, runs, papers.KOVASZNAY)

if __name__ == "__main__":
    pde.main(KOVASZNAY, __doc__)
