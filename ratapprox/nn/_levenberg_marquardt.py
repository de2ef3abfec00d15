"""Levenberg-Marquardt with geodesic acceleration.

Transtrum and Sethna, "Improvements to the Levenberg-Marquardt algorithm for nonlinear
least-squares minimization" (2012).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle

import torch
from torch import Tensor

from ._objectives import Objective

# The damping at the start, its factors after a success and a failure, and its range.
DAMPING, EASE, STIFFEN, LEAST, MOST = 10.0, 1 / 3, 2.0, 1e-16, 1e10
# The least scale of a parameter, relative to the mean: one that does little must not run away.
FLOOR = 1e-6
# Lawson's weights leave many parameters doing little, so there it is this many lower quartiles.
UNIFORM_FLOOR = 3
# The fraction of a step at which the residuals' curvature is probed.
PROBE = 0.1
# The acceleration may be this large beside the step.
BEND = 0.75
# Entries of the Jacobian that are kept for the acceleration: 200 MB. Beyond that there is none.
KEPT_ENTRIES = 25_000_000
# For the uniform loss: the share of the steps that minimise plain squares, the power of the error
# in Lawson's reweighting, and the least weight beside the mean.
PLAIN, POWER, LEAST_WEIGHT = 0.15, 0.6, 1e-3


@dataclass(frozen=True, eq=False)
class NormalEquations:
    """J' W J and J' W r in float64, with the blocks of sqrt(W) J if they are few enough."""

    matrix: Tensor
    gradient: Tensor
    blocks: list[Tensor]

    @classmethod
    def of(cls, objective: Objective, residuals: Tensor, roots: Tensor | None) -> "NormalEquations":
        matrix = gradient = residuals.new_zeros(())
        blocks, start = [], 0
        for block in objective.jacobian():
            rows, start = slice(start, start + len(block)), start + len(block)
            block = block.to(residuals.dtype)
            block = block if roots is None else block * roots[rows, None]
            matrix, gradient = matrix + _gram(block), gradient + residuals[rows] @ block
            if len(residuals) * block.shape[1] <= KEPT_ENTRIES:
                blocks.append(block)
        return cls(matrix, gradient, blocks)

    def pull_back(self, vector: Tensor) -> Tensor:
        parts = vector.split([len(block) for block in self.blocks])
        return torch.stack([v @ block for v, block in zip(parts, self.blocks, strict=True)]).sum(0)


def _gram(block: Tensor) -> Tensor:
    """Return block' block. torch has no symmetric product, so halves save the repeated corner."""
    half = block.shape[1] // 2
    if half < 96:
        return block.T @ block
    left, right = block[:, :half], block[:, half:]
    corner = left.T @ right
    return torch.cat([torch.cat([_gram(left), corner], 1), torch.cat([corner.T, _gram(right)], 1)])


class LevenbergMarquardt:
    """Minimises a weighted sum of squares over the parameters, or over each group in turn.

    `units` is the natural size of each parameter.
    """

    def __init__(
        self,
        objective: Objective,
        parameters: Sequence[Tensor],
        groups: Sequence[Sequence[Tensor]],
        units: Sequence[float],
    ) -> None:
        self.objective, self.parameters = objective, parameters
        self.theta = torch.cat([p.detach().flatten() for p in parameters])
        self.dtype = torch.float32 if self.theta.device.type == "mps" else torch.float64
        self.theta = self.theta.to(self.dtype)
        masks = [
            torch.cat([torch.full((p.numel(),), any(p is q for q in group)) for p in parameters])
            for group in groups
        ]
        self.groups = [mask.nonzero()[:, 0].to(self.theta.device) for mask in masks]
        self.damping = [DAMPING] * len(groups)
        sizes = torch.tensor([p.numel() for p in parameters])
        self.units = torch.tensor(units, dtype=self.dtype).repeat_interleave(sizes).to(self.theta)

    def steps(self, epochs: int, uniform: bool) -> Iterator[Tensor]:
        """Yield the residuals after each step, until none lowers the sum of squares."""
        residuals, roots, stuck = self._residuals(self.theta), None, 0
        for epoch, k in zip(range(epochs), cycle(range(len(self.groups)))):
            if uniform and (roots is not None or stuck or epoch >= PLAIN * epochs):
                # The power fades, as at full strength the error keeps swinging.
                roots = _reweighted(roots, residuals, POWER * (1 - epoch / epochs))
            moved = self._step(k, residuals, roots, uniform)
            residuals, stuck = (residuals, stuck + 1) if moved is None else (moved, 0)
            yield residuals
            if stuck >= len(self.groups) + 3 * uniform:
                return

    def _residuals(self, theta: Tensor) -> Tensor:
        with torch.no_grad():
            for p, part in zip(
                self.parameters, theta.split([p.numel() for p in self.parameters]), strict=True
            ):
                p.copy_(part.view_as(p))
            return self.objective.residuals().to(self.dtype)

    def _step(
        self, k: int, residuals: Tensor, roots: Tensor | None, uniform: bool
    ) -> Tensor | None:
        """Raise the damping until a step lowers the sum of squares, and take it."""
        group, weights = self.groups[k], 1.0 if roots is None else roots
        weighted = weights * residuals
        normal = NormalEquations.of(self.objective, weighted, roots)
        matrix = normal.matrix if len(self.groups) == 1 else normal.matrix[group][:, group]
        scale = _scale(matrix.diagonal(), self.units[group], uniform)
        before = weighted @ weighted
        while self.damping[k] < MOST:
            factor, failed = torch.linalg.cholesky_ex(matrix + torch.diag(self.damping[k] * scale))

            def solve(gradient: Tensor, factor: Tensor = factor) -> Tensor:
                part = torch.cholesky_solve(-gradient[group, None], factor)[:, 0]
                return torch.zeros_like(gradient).index_copy_(0, group, part)

            step = solve(normal.gradient)
            if normal.blocks and not failed:
                change = weights * self._residuals(self.theta + PROBE * step) - weighted
                bend = solve((normal.pull_back(change) / PROBE - normal.matrix @ step) / PROBE)
                failed = scale @ bend[group] ** 2 > (BEND / 2) ** 2 * (scale @ step[group] ** 2)
                step = step + bend
            if not failed:
                trial = self._residuals(self.theta + step)
                if (weights * trial).square().sum() < before:
                    self.theta = self.theta + step
                    self.damping[k] = max(self.damping[k] * EASE, LEAST)
                    return trial
            self.damping[k] *= STIFFEN
        self.damping[k] = DAMPING
        self._residuals(self.theta)
        return None


def _scale(diagonal: Tensor, units: Tensor, uniform: bool) -> Tensor:
    """Return Marquardt's scale for the damping of each parameter, with a floor."""
    natural = diagonal * units**2
    floor = FLOOR * natural.mean()
    if uniform and natural.any():
        floor = UNIFORM_FLOOR * natural[natural > 0].quantile(0.25)
    return diagonal + floor / units**2


def _reweighted(roots: Tensor | None, residuals: Tensor, power: float) -> Tensor:
    """Return the roots of Lawson's next weights, which grow where the error is large."""
    weights = (residuals.abs() / residuals.abs().max()) ** power
    weights = weights if roots is None else weights * roots**2
    return (weights / weights.mean()).clamp(min=LEAST_WEIGHT).sqrt()
