"""A fit to many points, or to a whole domain, found on the few points that decide it."""

from collections.abc import Callable
from functools import lru_cache
from typing import TypeVar

import numpy as np

from .._base.types import Array
from .._certify.candidate import Candidate

T = TypeVar("T")


def on_active_set(
    active: Array,
    solve: Callable[[Array, T | None], T],
    check: Callable[[Array, T], tuple[Candidate, Array]],
    rounds: int,
) -> tuple[Candidate, T, T]:
    """Solve on the active points, add those that the result violates, and repeat.

    `solve` also gets the last result. `check` measures a result on all points, and returns those
    that must join. Return the best fit, the result that gave it, and the last result.
    """
    found, result = [], None
    for _ in range(rounds):
        result = solve(active, result)
        fit, violated = check(active, result)
        found.append((fit, result))
        before, active = active, np.union1d(active, violated)
        if len(active) == len(before):
            break
    return *min(found, key=lambda pair: pair[0].error), found[-1][1]


def worst_of_stretches(size: Array, count: int) -> Array:
    """Return the index of the largest entry in each of `count` equal stretches."""
    length = len(size) // count
    worst: Array = size[: length * count].reshape(count, length).argmax(axis=1)
    return worst + length * np.arange(count)


@lru_cache
def ladder(reach: float) -> Array:
    """Return offsets that grow by half each, to both sides: f is likely to be hard near a peak."""
    steps = np.rint(1.5 ** np.arange(np.log(reach) / np.log(1.5))).astype(np.intp)
    return np.concatenate([-steps, [0], steps])
