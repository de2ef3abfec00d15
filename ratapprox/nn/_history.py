"""The record of a training run, which also keeps its best parameters."""

import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import torch
from torch import nn

from .._base.errors import ConvergenceWarning, InputError, warn
from .._base.progress import progress

# A run that ends this far above its first loss has diverged, though the loss be finite.
BLOWN_UP = 100


@dataclass(frozen=True)
class History:
    """What a training run did.

    Attributes
    ----------
    losses, times : tuple of float
        The loss after each epoch, and the seconds until then.
    best_loss : float
        The loss of the model that you get back, in evaluation mode and without autocast. Its
        parameters are the best that were seen, the start included.
    seconds : float
        The whole run, less the time spent in a callback.
    optimizer : str
        The optimiser that ran.
    diverged : bool
        Whether the loss blew up. A `ConvergenceWarning` says so too.
    validation_losses : tuple of float
        The loss on the validation samples after each epoch, if there are any. The model then keeps
        the parameters that were best on those.
    """

    losses: tuple[float, ...]
    times: tuple[float, ...]
    best_loss: float
    seconds: float
    optimizer: str
    diverged: bool
    validation_losses: tuple[float, ...] = ()


def keep_best(
    model: nn.Module,
    measure: Callable[[], float],
    losses: Iterable[float],
    optimizer: str,
    callback: Callable[[int, float], object] | None,
    validate: Callable[[], float] | None = None,
    patience: int | None = None,
    first_stop: int = 0,
) -> History:
    """Run the epochs that yield `losses`, and leave the model at the best, even if interrupted.

    `measure` gives the model's loss as it stands, and takes nothing over from the epochs. With
    `validate`, its loss says which is best. The run ends after `patience` epochs without a gain,
    but not before the epoch `first_stop`.
    """
    if not math.isfinite(first := measure()):
        raise InputError(
            "The loss is NaN or infinite before training. Check the model's parameters, and that "
            "its dtype can hold the data."
        )
    state = [*model.parameters(), *model.buffers()]
    best, saved = validate() if validate else first, [tensor.detach().clone() for tensor in state]
    seen, scores, times, last_gain, start = [], [], [], -1, time.perf_counter()
    try:
        for epoch, loss in enumerate(progress(losses, optimizer)):
            seen.append(loss)
            times.append(time.perf_counter() - start)
            if not math.isfinite(loss):
                break
            scores.append(validate() if validate else loss)
            if scores[-1] < best:
                best, last_gain, saved = scores[-1], epoch, [t.detach().clone() for t in state]
            if callback is not None:
                callback(epoch, loss)
                start = time.perf_counter() - times[-1]
            if patience is not None and epoch - last_gain >= patience and epoch >= first_stop:
                break
    finally:
        with torch.no_grad():
            for tensor, value in zip(state, saved, strict=True):
                tensor.copy_(value)
        model.zero_grad()
    best, diverged = measure(), bool(seen) and not seen[-1] <= BLOWN_UP * first
    if diverged:
        warn(
            f"Training diverged, to a loss of {seen[-1]:.3g} after {len(seen)} epochs. The model "
            f"keeps its best parameters, with a loss of {best:.3g}. Pass a lower lr, or use 'lm'.",
            ConvergenceWarning,
        )
    seconds = time.perf_counter() - start
    validated = tuple(scores) if validate else ()
    return History(tuple(seen), tuple(times), best, seconds, optimizer, diverged, validated)
