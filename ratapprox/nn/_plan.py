"""The options of a training run, their defaults, and the optimiser that they choose."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from torch import Tensor, nn

from .._base.errors import InputError
from .._input.arguments import read_choice, read_count, read_real
from ._data import Start, output_parameters
from ._gradient_descent import ADAMS, adam_epochs, lbfgs_epochs, scaled_adam
from ._levenberg_marquardt import LevenbergMarquardt
from ._mlp import count_parameters
from ._objectives import Objective, residuals_now

# "auto" is Levenberg-Marquardt up to the first number of parameters. The second is its limit.
SMALL, MAX_LM_PARAMETERS = 2500, 10_000
# Levenberg-Marquardt's epochs by default: as many as this many operations allow, within limits.
LM_WORK, LM_EPOCHS = 2e12, (30, 700)


@dataclass(frozen=True)
class Plan:
    """The checked options of a run."""

    uniform: bool
    optimizer: str
    epochs: int | None
    split: bool
    lr: float | None

    @classmethod
    def read(
        cls, model: Any, loss: str, optimizer: str, epochs: Any, split: bool, lr: Any
    ) -> "Plan":
        read_choice("loss", loss, ("mse", "uniform"))
        read_choice("optimizer", optimizer, ("auto", "lm", *ADAMS, "lbfgs"))
        count = count_parameters(model) if isinstance(model, nn.Module) else 0
        if not count:
            raise InputError("model must be a torch.nn.Module with trainable parameters.")
        if optimizer == "auto":
            adam = "adamax" if loss == "uniform" else "adam"
            optimizer = "lm" if count <= SMALL and lr is None else adam
        if optimizer == "lm" and count > MAX_LM_PARAMETERS:
            raise InputError(
                f"optimizer='lm' takes up to {MAX_LM_PARAMETERS:,} parameters, and this model has "
                f"{count:,}. Use 'adam' or 'lbfgs'."
            )
        epochs = None if epochs is None else read_count("epochs", epochs)
        lr = None if lr is None else read_real("lr", lr)
        return cls(loss == "uniform", optimizer, epochs, bool(split), lr)

    def first_stop(self, usual: int) -> int:
        """Return the epoch before which patience does not run out. A high rate hides the gains."""
        is_scheduled = self.optimizer in ADAMS and self.lr is None
        return (self.epochs or usual) * 3 // 4 if is_scheduled else 0

    def loss(self, residuals: Tensor) -> Tensor:
        return residuals.abs().max() if self.uniform else residuals.square().mean()

    def measure(self, residuals: Tensor) -> float:
        return self.loss(residuals).item()

    def run(
        self, model: nn.Module, objective: Objective, usual: int, start: Start
    ) -> Iterator[Tensor]:
        """Yield the residuals after each epoch."""
        parameters = [p for p in model.parameters() if p.requires_grad]
        groups, count = _groups(model) if self.split else [parameters], count_parameters(model)
        scaled, unit = output_parameters(model), start.unit
        if self.optimizer == "lm" and self.epochs is None:
            work = len(residuals_now(objective)) * count * (count + 1000)
            usual = int(min(max(LM_WORK / work, LM_EPOCHS[0]), LM_EPOCHS[1]))
        epochs = usual if self.epochs is None else self.epochs

        def loss(residuals: Tensor) -> Tensor:
            return self.loss(residuals / unit)

        def size(parameter: Tensor) -> float:
            return unit if any(parameter is p for p in scaled) else 1.0

        if self.optimizer == "lm":
            method = LevenbergMarquardt(objective, parameters, groups, [*map(size, parameters)])
            return method.steps(epochs, self.uniform)
        if self.optimizer == "lbfgs":
            return lbfgs_epochs(objective, groups, size, epochs, uniform=self.uniform)
        if self.lr is None:
            optimizers = [
                scaled_adam(self.optimizer, group, model, start, uniform=self.uniform)
                for group in groups
            ]
        else:
            optimizers = [ADAMS[self.optimizer](group, self.lr, foreach=True) for group in groups]
        return adam_epochs(
            objective, optimizers, loss, epochs, focus=self.uniform, anneal=self.lr is None
        )


def _groups(model: nn.Module) -> list[list[nn.Parameter]]:
    """Return the trainable parameters of each linear layer, and then all the others."""
    layers = [[*m.parameters()] for m in model.modules() if isinstance(m, nn.Linear)]
    linear = {id(p) for layer in layers for p in layer}
    rest = [p for p in model.parameters() if id(p) not in linear]
    groups = [*layers, rest] if layers else [[p] for p in rest]
    return [kept for group in groups if (kept := [p for p in group if p.requires_grad])]
