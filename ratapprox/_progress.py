"""A progress bar for long work, on a terminal only."""

import importlib.util
import sys
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")

# Seconds before the bar appears, so that quick work shows none.
DELAY = 2.0


def progress(steps: Iterable[T], description: str) -> Iterable[T]:
    """Return the steps, behind a bar if stderr is a terminal and tqdm is installed."""
    if not (sys.stderr and sys.stderr.isatty() and importlib.util.find_spec("tqdm")):
        return steps
    from tqdm import tqdm

    bar: Iterable[T] = tqdm(steps, description, leave=False, delay=DELAY, unit="step")
    return bar
