"""A proof, by subdivision, that a Chebyshev series is positive on its box."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.polynomial import chebyshev

from .._types import EPS, Array

# Coefficients held at once, over all open boxes: 160 MB.
MAX_ENTRIES = 20_000_000
# Halvings of each axis, after which a box is as small as rounding allows.
MAX_DEPTH = 40


@dataclass(frozen=True, eq=False)
class Proof:
    """Whether the series was proved positive, and if not, points in [-1, 1]^d where it is low."""

    positive: bool
    low_points: Array


def prove_positive(series: Array, low: float) -> Proof:
    """Prove series > 0 on [-1, 1]^d, or find points where it is below `low` > 0.

    As |T_k| <= 1, a series is at least its constant term less the moduli of the others. Boxes on
    which that is not positive are halved, and the series is expanded anew on each half. Rounding
    and the terms that are dropped on the way are charged to `slack`.
    """
    variables = series.ndim
    boxes, centres, radius = series[None], np.zeros((1, variables)), np.ones(variables)
    rounding = 4 * EPS * max(series.shape) * np.abs(series).sum()
    slack, found = rounding, np.empty((0, variables))
    for step in range(MAX_DEPTH * variables):
        flat = boxes.reshape(len(boxes), -1)
        unproved = flat[:, 0] - np.abs(flat[:, 1:]).sum(axis=1) <= slack + low / 10
        boxes, centres = boxes[unproved], centres[unproved]
        if not len(boxes):
            return Proof(not len(found), found)
        value, corner = _lowest_point(boxes)
        dips = value < low
        if dips.any():
            order = np.argsort(value[dips])
            found = np.vstack([found, (centres + radius * corner)[dips][order]])
            boxes, centres = boxes[~dips], centres[~dips]
        if not len(boxes) or 2 * boxes.size > MAX_ENTRIES:
            break
        axis = step % variables
        boxes, dropped = _halve(boxes, axis, low / (10 * MAX_DEPTH * variables))
        slack += dropped + rounding
        radius[axis] /= 2
        shift = radius * (np.arange(variables) == axis)
        centres = np.vstack([centres - shift, centres + shift])
    return Proof(False, found)


def _lowest_point(boxes: Array) -> tuple[Array, Array]:
    """Return each box's least value on its grid of three points an axis, and where that is."""
    nodes, values = np.array([-1.0, 0.0, 1.0]), boxes
    for size in boxes.shape[1:]:
        values = np.tensordot(values, chebyshev.chebvander(nodes, size - 1), (1, 1))
    flat = values.reshape(len(boxes), -1)
    where = np.unravel_index(flat.argmin(axis=1), values.shape[1:])
    return flat.min(axis=1), nodes[np.column_stack(where)]


def _halve(boxes: Array, axis: int, negligible: float) -> tuple[Array, float]:
    """Return the left halves and then the right ones, and the size of the terms left off."""
    size = boxes.shape[axis + 1]
    moved = np.moveaxis(boxes, axis + 1, -1)
    halves = (moved.reshape(-1, size) @ _to_halves(size)).reshape(2 * len(boxes), -1, size)
    tails = np.cumsum(np.abs(halves).sum(axis=1).max(axis=0)[::-1])[::-1]
    keep = max(int(np.count_nonzero(tails > negligible)), 1)
    halves = halves[..., :keep].reshape(len(halves), *moved.shape[1:-1], keep)
    return np.moveaxis(halves, -1, axis + 1), float(tails[keep]) if keep < size else 0.0


@lru_cache
def _to_halves(size: int) -> Array:
    """Return the two matrices that take a row of coefficients to those on each half of [-1, 1]."""
    nodes = chebyshev.chebpts1(size)
    inverse = np.linalg.inv(chebyshev.chebvander(nodes, size - 1))
    halves = [inverse @ chebyshev.chebvander((nodes + side) / 2, size - 1) for side in (-1, 1)]
    return np.triu(halves).transpose(0, 2, 1).copy()
