"""RealNVP on a ring of 8 Gaussians, with Cauchy layers against usual activations."""

import argparse
import math
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from matplotlib.colors import CenteredNorm
from torch import Tensor, distributions

import figures
import study
from ratapprox import nn
from study import Row

RADIUS, DEVIATION = 1.0, 0.035
# Adam's highest rate is this over the root of a network's last width. A step then changes the
# output of a narrow and of a wide network alike.
RATE = 0.012
# The batches start blurred by this much, fading over this share of the steps. A flow that meets
# the sharp modes at once keeps long bridges between them.
BLUR, BLURRED = 0.3, 0.55
# A coupling scales by at most e to this power.
SCALE_LIMIT = 2.0
# Couplings, hidden layers, width and atoms: of the paper's Cauchy models, and of a deep one.
CAUCHY = ((6, 2, 128, 64), (8, 1, 96, 96), (8, 1, 128, 96))
DEEP = (40, 1, 4, 16)
BASELINES = {"SiLU": "silu", "tanh": "tanh", "ReLU": "relu"}
# The deep baselines do best with first layers this much steeper, about as sharp as the Cauchy
# atoms. The unbounded activations then need this share of the rate.
STEEPER, RATE_SHARES = 3, {"SiLU": 0.1, "ReLU": 0.1}
# Where a coupling's input lies, between the ring and a standard normal.
DOMAIN = (-2.0, 2.0)

Shape = tuple[int, int, int, int]


class Budget(NamedTuple):
    """Adam's steps, the points in each, and the seeds of a row."""

    steps: int
    batch: int
    seeds: int


def mixture() -> distributions.Distribution:
    angles = torch.arange(8) * (math.pi / 4)
    centres = RADIUS * torch.stack([angles.cos(), angles.sin()], dim=1)
    modes = distributions.Independent(distributions.Normal(centres, DEVIATION), 1)
    return distributions.MixtureSameFamily(distributions.Categorical(torch.ones(8)), modes)


def _last_layer(model: torch.nn.Module) -> torch.nn.Linear:
    return [module for module in model.modules() if isinstance(module, torch.nn.Linear)][-1]


class Flow(torch.nn.Module):
    """Affine couplings. Each scales and shifts one coordinate by a network of the other."""

    def __init__(self, blocks: int, network: Callable[[], torch.nn.Module]) -> None:
        super().__init__()
        self.networks = torch.nn.ModuleList(network() for _ in range(blocks))
        for each in self.networks:
            for parameter in _last_layer(each).parameters():
                torch.nn.init.zeros_(parameter)  # so that the flow starts as the identity

    def _coupling(self, network: torch.nn.Module, kept: Tensor) -> tuple[Tensor, Tensor]:
        scale, shift = network(kept[:, None]).unbind(1)
        return SCALE_LIMIT * torch.tanh(scale / SCALE_LIMIT), shift

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """Return the latent points, and the log of the density at x."""
        (kept, moved), volume = x.unbind(1), x.new_zeros(len(x))
        for network in self.networks:
            scale, shift = self._coupling(network, kept)
            kept, moved, volume = (moved - shift) * scale.exp(), kept, volume + scale
        z = torch.stack([kept, moved], dim=1)
        return z, volume - z.square().sum(dim=1) / 2 - math.log(2 * math.pi)

    def inverse(self, z: Tensor) -> Tensor:
        moved, kept = z.unbind(1)
        for network in reversed(self.networks):
            scale, shift = self._coupling(network, kept)
            moved, kept = kept, moved / scale.exp() + shift
        return torch.stack([moved, kept], dim=1)


def cauchy_flow(blocks: int, layers: int, width: int, atoms: int) -> Flow:
    """The paper's Cauchy layer is a CauchyNet: atoms, combined linearly into each channel."""
    # Poles as near as the deep flow's make the training of the wide ones unstable.
    distance = 0.09 if blocks == DEEP[0] else 0.15

    def network() -> torch.nn.Module:
        hidden = [
            [torch.nn.Linear(width, width), nn.CauchyActivation(width)] for _ in range(layers - 1)
        ]
        first = nn.CauchyNet(1, atoms, width, domain=DOMAIN, distance=distance, margin=0.05)
        return torch.nn.Sequential(
            first, *(part for layer in hidden for part in layer), torch.nn.Linear(width, 2)
        )

    return Flow(blocks, network)


def baseline_flow(activation: str, shape: Shape) -> Flow:
    """Return a flow with the couplings, hidden layers and parameters of that Cauchy flow."""

    def build(width: int) -> Flow:
        sizes = [1, *[width] * shape[1], 2]
        return Flow(shape[0], lambda: nn.MLP(sizes, activation, domain=DOMAIN))

    return build(nn.matching_width(build, nn.count_parameters(cauchy_flow(*shape))))


def train(name: str, shape: Shape, budget: Budget, seed: int) -> Row:
    flow = cauchy_flow(*shape) if name == "Cauchy" else baseline_flow(BASELINES[name], shape)
    steps, size, _ = budget
    rate = RATE / _last_layer(flow).in_features ** 0.5
    if shape == DEEP and name in BASELINES:
        rate *= RATE_SHARES.get(name, 1)
        for label, parameter in flow.named_parameters():
            parameter.data *= STEEPER if ".hidden.0." in label else 1
    target = mixture()
    torch.manual_seed(seed)  # the same points for every model
    validation, held_out = target.sample((5000,)), target.sample((50_000,))
    optimizer = torch.optim.Adam(flow.parameters(), rate, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, rate, steps, pct_start=0.15, cycle_momentum=False
    )

    def excess(x: Tensor) -> float:
        """The NLL minus the entropy, both on the same points, so that their noise cancels."""
        with torch.no_grad():
            return float((target.log_prob(x) - flow(x)[1]).mean())

    trace, start = [], time.perf_counter()
    for step in range(steps):
        optimizer.zero_grad()
        blur = BLUR * max(1 - step / steps / BLURRED, 0) ** 2
        batch = target.sample((size,)) + blur * torch.randn(size, 2)
        (-flow(batch)[1].mean()).backward()
        torch.nn.utils.clip_grad_norm_(flow.parameters(), 1.0, foreach=True)
        optimizer.step()
        schedule.step()
        if (step + 1) % max(steps // 20, 1) == 0:
            trace.append((time.perf_counter() - start, excess(validation)))
    seconds, error = time.perf_counter() - start, excess(held_out)
    axis = torch.linspace(-1.4, 1.4, 200)
    points = torch.cartesian_prod(axis, axis)
    with torch.no_grad():
        samples = flow.inverse(torch.randn(4000, 2)).numpy()
        miss = (flow(points)[1].exp() - target.log_prob(points).exp()).view(200, 200).numpy()
    return {
        "method": f"{name}, K={shape[0]}, L={shape[1]}"
        + f", width {shape[2]}" * (shape in CAUCHY[1:]),
        "parameters": nn.count_parameters(flow),
        "budget": f"{steps:,} steps on {size} points",
        "error": error,
        "nll": error - float(target.log_prob(held_out).mean()),
        "seconds": seconds,
        "curves": {"trace": trace, "samples": samples, "miss": miss},
    }


def draw(rows: list[Row], args: argparse.Namespace) -> None:
    with figures.figure(args, "samples", 3, 4) as axes:
        for ax, row in zip(axes.flat, rows, strict=False):
            ax.plot(*row["curves"]["samples"].T, ".", markersize=1)
            title = f"{row['method']}\n{row['error']:.3g} nats"
            ax.set(title=title, xlim=(-1.4, 1.4), ylim=(-1.4, 1.4), aspect="equal")
        for ax in axes.flat[len(rows) :]:
            ax.remove()
    with figures.figure(args, "progress", 1, 2) as axes:
        best = min(rows, key=lambda row: row["error"])
        title, miss = f"error of the density\n{best['method']}", best["curves"]["miss"]
        figures.draw_map(
            axes[0, 0], [(-1.4, 1.4)] * 2, miss, title, cmap="RdBu", norm=CenteredNorm()
        )
        for row, style in zip(rows, figures.styles(rows).values(), strict=True):
            axes[0, 1].semilogy(*np.transpose(row["curves"]["trace"]), markersize=3, **style)
        axes[0, 1].set(xlabel="seconds", ylabel="NLL minus entropy")


def main() -> None:
    parser = study.flags("flow", __doc__)
    parser.add_argument("--full", action="store_true", help="the paper's 10,000 steps")
    args, tasks = parser.parse_args(), []
    models = [(name, shape) for shape in (DEEP, CAUCHY[0]) for name in ("Cauchy", *BASELINES)]
    for name, shape in models + [("Cauchy", shape) for shape in CAUCHY[1:]]:
        budget = Budget(5000, 1024, 3) if shape == DEEP else Budget(8000, 256, 1)
        if args.quick:
            budget = budget._replace(steps=2, seeds=1)
        elif args.full:
            budget = budget._replace(steps=10_000)
        tasks += study.seeded(train, args.seed, budget.seeds, name=name, shape=shape, budget=budget)
    rows = study.run(tasks, args)
    study.show(
        "flow: error is the held-out NLL minus the mixture's entropy, in nats; the seeds' median",
        rows, "method", "parameters", "budget", "seeds", "error", "best_error", "nll", "seconds",
    )  # fmt: skip
    draw(rows, args)


if __name__ == "__main__":
    main()
