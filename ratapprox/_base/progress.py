"""The progress of long work: its history, its budget, and a bar on a terminal."""

import importlib.util
import logging
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import count
from typing import TypeVar

import numpy as np

from .._status import Step

T = TypeVar("T")

logger = logging.getLogger("ratapprox")

# Seconds before the bar appears, so that quick work shows none.
DELAY = 2.0
# The work after which a search for a start tries nothing new: about half a minute.
BUDGET = 1.5e8
_budget = ContextVar("budget", default=BUDGET)


def progress(steps: Iterable[T], description: str) -> Iterable[T]:
    """Return the steps, behind a bar if stderr is a terminal and tqdm is installed."""
    if not (sys.stderr and sys.stderr.isatty() and importlib.util.find_spec("tqdm")):
        return steps
    from tqdm import tqdm

    bar: Iterable[T] = tqdm(steps, description, leave=False, delay=DELAY, unit="step")
    return bar


@dataclass
class History:
    """The steps of one fit, and the `work` that its search has done, in matrix entries.

    Searches end on work and not on the clock, so that a result does not depend on the machine.
    """

    _ticks: Iterator[int]
    steps: list[Step] = field(default_factory=list)
    work: float = 0.0

    def record(self, kind: str, error: float) -> None:
        logger.debug("%s step: error %.6e", kind, error)
        self.steps.append(Step(kind, float(error)))
        next(self._ticks)

    def spend(self, entries: float) -> None:
        self.work += entries
        next(self._ticks)

    @property
    def is_spent(self) -> bool:
        return self.work > _budget.get()

    def unrecorded(self) -> "History":
        """Return a history for a part of the search whose steps are not the method's own."""
        return History(self._ticks)


@contextmanager
def hurried(share: float) -> Iterator[None]:
    """Give the searches in this block a share of the usual budget."""
    token = _budget.set(share * BUDGET)
    try:
        yield
    finally:
        _budget.reset(token)


@contextmanager
def searching(method: str) -> Iterator[History]:
    """Run a search. A pole on a sample is an infinite error like any other, and no warning."""
    with np.errstate(all="ignore"):
        history = History(iter(progress(count(), method)))
        try:
            yield history
        finally:
            history._ticks = count()  # which drops the bar, and so clears it
