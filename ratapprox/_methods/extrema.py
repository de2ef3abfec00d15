"""The peaks of a function on an interval, found from a grid that separates them."""

from collections.abc import Callable

import numpy as np

from .._types import Array

# Each round looks at this many points across a bracket, which shrinks it eightfold.
POINTS = 17
MAX_ROUNDS = 40


def subdivide(x: Array, parts: int) -> Array:
    """Return the sorted points with each gap cut into equal parts."""
    inner = x[:-1, None] + np.diff(x)[:, None] * (np.arange(parts) / parts)
    return np.unique(np.append(inner, x[-1]))


def local_maxima(values: Array) -> Array:
    """Return the indices of the values that no neighbour exceeds, one for each plateau."""
    padded = np.concatenate([[-np.inf], values, [-np.inf]])
    return np.flatnonzero((values > padded[:-2]) & (values >= padded[2:]))


def climb(
    height: Callable[[Array], Array], x: Array, found: Array, flat: float
) -> tuple[Array, Array]:
    """Return the places and heights of the maxima between the neighbours of x[found].

    A bracket shrinks until its ends are within `flat` of its top, or no number lies between.
    It needs no derivative, so a cusp is found as surely as a smooth peak.
    """
    left, right = x[np.maximum(found - 1, 0)], x[np.minimum(found + 1, len(x) - 1)]
    places, tops, active = x[found], np.full(len(found), -np.inf), np.arange(len(found))
    half = np.linspace(0, 1, POINTS // 2 + 1)
    for _ in range(MAX_ROUNDS):
        if not len(active):
            break
        middle = places[active, None]
        below, above = middle - left[:, None], right[:, None] - middle
        grid = np.hstack([middle - below * half[:0:-1], middle + above * half])
        grid = grid.clip(left[:, None], right[:, None])
        values, rows = height(grid.ravel()).reshape(grid.shape), np.arange(len(grid))
        k = values.argmax(axis=1)
        places[active], tops[active] = grid[rows, k], values[rows, k]
        before = np.maximum((grid < grid[rows, k, None]).sum(axis=1) - 1, 0)
        after = np.minimum((grid <= grid[rows, k, None]).sum(axis=1), POINTS - 1)
        steep = values[rows, k] - np.minimum(values[rows, before], values[rows, after]) > flat
        going = steep & (grid[rows, after] - grid[rows, before] < right - left)
        active, left, right = active[going], grid[rows, before][going], grid[rows, after][going]
    return places, tops
