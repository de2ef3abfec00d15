"""The rows of the LP that are worth solving with."""

import numpy as np

from .._types import Array

# A row's kind: r under f, r over f, q too low, q too high, r under its bound, r over its bound.
UNDER, OVER, LOW, HIGH, FLOOR, CEILING = KINDS = range(6)


def cells(points: Array, count: int) -> Array:
    """Return a label for each point that divides them into about `count` compact cells."""
    columns = points.reshape(len(points), -1).T
    per_axis = max(round(count ** (1 / len(columns))), 2)
    label = np.zeros(len(points), np.int64)
    for column in columns:
        distinct, rank = np.unique(column, return_inverse=True)
        # Polynomials vary fastest near the ends, so the cells are smaller there.
        angle = np.arccos(1 - (2 * rank + 1) / len(distinct)) / np.pi
        label = label * per_axis + (angle * per_axis).astype(np.int64)
    return np.unique(label, return_inverse=True)[1]


def worst_of_each(cell: Array, score: Array, threshold: float) -> Array:
    """Return, for each cell that has a score above the threshold, the point with the highest."""
    found = np.flatnonzero(score > threshold)
    top = np.full(cell.max() + 1, -np.inf)
    np.maximum.at(top, cell[found], score[found])
    found = found[score[found] == top[cell[found]]]
    worst: Array = found[np.unique(cell[found], return_index=True)[1]]
    return worst
