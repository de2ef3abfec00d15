"""The focusing Schrödinger equation i u_t + u_xx / 2 + |u|^2 u = 0, periodic, from 2 sech x."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor

import papers
import pde
import study
from pde import Model, Run
from ratapprox import nn
from study import Array

BOX = ((-5.0, 5.0), (0.0, math.pi / 2))


def reference(modes: int = 512, substeps: int = 25) -> tuple[Array, Array, Array]:
    """Return x, t and u on 256 by 201 points, by Fourier split steps of fourth order."""
    x, t = np.linspace(*BOX[0], modes, endpoint=False), np.linspace(*BOX[1], 201)
    k, outer = 2 * np.pi * np.fft.fftfreq(modes, x[1] - x[0]), 1 / (2 - 2 ** (1 / 3))
    steps = np.array([outer, 1 - 2 * outer, outer]) * (t[1] - t[0]) / substeps
    drifts = np.exp(-0.5j * np.outer(steps, k**2))
    frames = [u := 2 / np.cosh(x) + 0j]
    for _ in t[1:]:
        for step, drift in [*zip(steps, drifts, strict=True)] * substeps:
            u = u * np.exp(0.5j * step * np.abs(u) ** 2)
            u = np.fft.ifft(drift * np.fft.fft(u))
            u = u * np.exp(0.5j * step * np.abs(u) ** 2)
        frames.append(u)
    return x[:: modes // 256], t, np.column_stack(frames)[:: modes // 256]


REFERENCE = reference()


def as_complex(u: Tensor) -> Tensor:
    """A real network gives the real and the imaginary part as two outputs."""
    return u if u.is_complex() else torch.complex(u[..., :1], u[..., 1:])


def terms(points: int) -> list[nn.Pointwise]:
    def equation(_: Tensor, *derivatives: Tensor) -> Tensor:
        u, u_t, u_xx = map(as_complex, derivatives)
        return 1j * u_t + u_xx / 2 + (u * u.conj()) * u

    def start(x: Tensor, u: Tensor) -> Tensor:
        return as_complex(u) - 2 / torch.cosh(x[:, :1])

    def periodic(_: Tensor, u: Tensor, u_x: Tensor) -> tuple[Tensor, Tensor]:
        return u[:, 0] - u[:, 1], u_x[:, 0] - u_x[:, 1]

    def both_sides() -> Tensor:
        left = pde.sample(((-5, -5), BOX[1]), max(points // 30, 20))
        return torch.stack([left, left * torch.tensor([-1, 1])], dim=1)

    return [
        nn.Pointwise(
            lambda: pde.sample(BOX, points, edges=0.3), equation, [(0, 0), (0, 1), (2, 0)]
        ),
        nn.Pointwise(lambda: pde.sample((BOX[0], (0, 0)), points // 10), start, weight=3),
        nn.Pointwise(both_sides, periodic, [(0, 0), (1, 0)]),
    ]


def fields(model: Model) -> tuple[Array, Array]:
    x, t, true = REFERENCE
    u = as_complex(torch.from_numpy(study.predict(model, pde.grid(x, t).numpy())))
    return u.numpy().reshape(true.shape), true


def evaluate(model: Model) -> dict[str, float]:
    (u, true), (equation, _, periodic) = fields(model), terms(5000)
    errors = {"real": (u.real - true.real, true.real), "imag": (u.imag - true.imag, true.imag)}
    relative = {f"relative_{part}": study.rms(e) / study.rms(v) for part, (e, v) in errors.items()}
    return {
        "error": max(relative.values()),
        "residual": pde.term_rms(equation, model, pde.sample(BOX, 5000)),
        **{f"mse_{part}": study.rms(e) ** 2 for part, (e, _) in errors.items()},
        **relative,
        "boundary": pde.term_rms(periodic, model) ** 2,
    }


def cauchy_net(atoms: int) -> Model:
    return nn.CauchyNet(2, atoms, domain=BOX, complex_output=True, distance=(0.2, 0.4))


# The first two are the paper's. The others are of one size, at which an LM step takes a second.
MODELS: dict[str, Callable[[], Model]] = {
    "CauchyNet": partial(cauchy_net, 400),
    "tanh 4x100": lambda: nn.MLP([2, 100, 100, 100, 100, 2], "tanh", domain=BOX),
    "CauchyNet 200": partial(cauchy_net, 200),
    "tanh": lambda: nn.MLP([2, 23, 23, 23, 2], "tanh", domain=BOX),
}


def runs(full: bool) -> list[Run]:
    adam, theirs = (10_000, 20_000) if full else (800, 1000), ("CauchyNet", "tanh 4x100")
    return [
        *(Run(name, "lm", 200, 3000) for name in ("CauchyNet", "CauchyNet 200", "tanh")),
        *(Run(name, "adam", *adam) for name in theirs),
        *(Run(name, "adam", *adam, lr=pde.PAPERS_RATE) for name in theirs if full),
    ]


NLS = pde.Equation("nls", BOX, terms, MODELS, evaluate, fields, runs, papers.NLS)

if __name__ == "__main__":
    pde.main(NLS, __doc__)
