"""Searches along sorted points: neighbours, peaks, and points where a sign alternates."""

from collections.abc import Callable, Sequence

import numpy as np

from .types import Array

# Each round looks at this many points across a bracket, which shrinks it eightfold.
POINTS = 17
MAX_ROUNDS = 40
# How many points from a peak the ends of its bracket are looked for.
REACHES = (1, 2, 4, 8, 16)


def subdivide(x: Array, parts: int) -> Array:
    """Return the sorted points with each gap cut into equal parts."""
    inner = x[:-1, None] + np.diff(x)[:, None] * (np.arange(parts) / parts)
    return np.unique(np.append(inner, x[-1:]))


def local_maxima(values: Array) -> Array:
    """Return the indices of the values that no neighbour exceeds, one for each plateau."""
    padded = np.concatenate([[-np.inf], values, [-np.inf]])
    return np.flatnonzero((values > padded[:-2]) & (values >= padded[2:]))


def distinct_maxima(values: Array, drop: float) -> Array:
    """Return the highest of each run of local maxima that no valley as deep as `drop` divides.

    On a plateau, rounding makes a local maximum of every other point.
    """
    found = local_maxima(values)
    if len(found) < 2:
        return found
    tops, valleys = values[found], np.minimum.reduceat(values, found)[:-1]
    run = np.append(0, np.cumsum(valleys < np.minimum(tops[:-1], tops[1:]) - drop))
    order = np.lexsort((-tops, run))
    highest: Array = found[order[np.unique(run, return_index=True)[1]]]
    return highest


def brackets(values: Array, found: Array, drop: Array | float) -> Array:
    """Return rows of indices: to the left of each peak, the peak, and to its right.

    Each side is lower by `drop`, if such a point is near. A neighbour that is all but the same
    point may be lower by rounding alone, with the true peak beyond it.
    """
    around = (found + np.multiply.outer([-1, 1], REACHES)[..., None]).clip(0, len(values) - 1)
    lower = values[around] < values[found] - drop
    lower[:, -1] = True
    left, right = np.take_along_axis(around, lower.argmax(axis=1)[:, None], axis=1)[:, 0]
    return np.array([left, found, right])


def climb(height: Callable[[Array], Array], x: Array, flat: float) -> tuple[Array, Array]:
    """Return the places and heights of the maxima in brackets, the columns (left, top, right) of x.

    A bracket shrinks until its ends are within `flat` of its top, or no number lies between.
    It needs no derivative, so a cusp is found as surely as a smooth peak.
    """
    left, places, right = x.copy()
    tops, active = np.full(len(places), -np.inf), np.arange(len(places))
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


def around(z: Array, places: Array, count: int) -> Array:
    """Return rows of indices of the samples around each place, with the two beside it first."""
    count = min(count, len(z))
    if z.dtype.kind == "c":
        nearest = [np.argpartition(np.abs(z - place), range(count))[:count] for place in places]
        return np.array(nearest, np.intp).reshape(len(places), count).T
    left = z[1:-1].searchsorted(places.real)
    if count == 2:
        return np.array([left, left + 1])
    steps = np.arange(count)[:, None]
    # The first k + 1 samples are a run, which grows on the other side once it meets an end.
    starts: Array = np.minimum(np.maximum(left - steps // 2, 0), len(z) - 1 - steps)
    starts[1:] += steps[1:] * (starts[1:] == starts[:-1])
    return starts


def nearest(points: Array, places: Array, count: int) -> tuple[Array, Array]:
    """Return the distances and indices of the real points that are nearest to each place.

    A coordinate counts the points' distinct values below it, so that any grid has square cells.
    """
    from scipy.spatial import KDTree  # slow to import, and one variable seldom needs it

    axes = [np.unique(column) for column in points.reshape(len(points), -1).T]

    def ranks(x: Array) -> Array:
        pairs = zip(x.reshape(len(x), -1).T, axes, strict=True)
        return np.column_stack([np.interp(t, axis, np.arange(len(axis))) for t, axis in pairs])

    wanted = [*range(1, min(count, len(points)) + 1)]
    distances, indices = KDTree(ranks(points), balanced_tree=False).query(ranks(places), wanted)
    return distances, indices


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


def highest_by_label(labels: Array, heights: Array) -> Array:
    """Return the index of the greatest height for each label, highest first."""
    order = np.argsort(-heights, kind="stable")
    highest: Array = order[np.sort(np.unique(labels[order], return_index=True)[1])]
    return highest


def sign_pattern(x: Array, flips: Sequence[float]) -> Array:
    """Return the signs that start at 1 on the left, and change at each of the sorted flips."""
    return np.asarray(1.0 - 2 * (np.searchsorted(flips, x) % 2)) if flips else np.ones(len(x))


def peaks(residual: Array) -> Array:
    """Return the index of the largest |residual| in each run of one sign."""
    index = np.flatnonzero(residual)
    if not len(index):
        return index
    size, positive = np.abs(residual[index]), residual[index] > 0
    new = np.concatenate([[True], positive[1:] != positive[:-1]])
    run = np.cumsum(new) - 1
    top = np.flatnonzero(size == np.maximum.reduceat(size, np.flatnonzero(new))[run])
    found: Array = index[top[np.concatenate([[True], np.diff(run[top]) > 0])]]
    return found


def alternating(residual: Array, count: int) -> Array | None:
    """Return the `count` alternating points whose least error is largest, or None if too few."""
    found = peaks(residual)
    if len(found) < count:
        return None
    if len(found) > count:
        size, positive = np.abs(residual[found]), residual[found] > 0
        levels = np.sort(size)
        low, high = 0, len(levels) - count
        while low < high:
            middle = (low + high + 1) // 2
            signs = positive[size >= levels[middle]]
            enough = np.count_nonzero(signs[1:] != signs[:-1]) + 1 >= count
            low, high = (middle, high) if enough else (low, middle - 1)
        found = found[size >= levels[low]]
        found = found[peaks(residual[found])]
    first, last = 0, len(found) - 1
    while last - first >= count:
        if abs(residual[found[first]]) < abs(residual[found[last]]):
            first += 1
        else:
            last -= 1
    return found[first : last + 1]
