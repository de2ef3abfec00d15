"""Polynomials as arrays of coefficients, with one axis per variable."""

import math
from collections.abc import Callable
from functools import reduce
from typing import cast

import numpy as np
from numpy.polynomial import chebyshev, polynomial

from .._base.types import Array, Ranges
from .kernels import in_blocks


def to_unit(points: Array, box: Ranges) -> Array:
    """Map points in the box to [-1, 1] in each variable, as shape (N, d)."""
    low, high = np.array(box).T
    half = np.where(high != low, high / 2 - low / 2, 1.0)
    unit: Array = (points.reshape(len(points), len(box)) - (low / 2 + high / 2)) / half
    return unit


def foci(points: Array) -> Ranges:
    """Return for each complex variable a segment on which Chebyshev polynomials suit its values.

    That is the values' own segment if they lie on one, and else between the foci of an ellipse
    around them. It is kept long, so that the polynomials stay of like size.
    """
    ends = []
    for z in points.T:
        turn = np.sqrt(np.sign(np.sum((z - z.mean()) ** 2)) or 1)
        x, y = (z / turn).real, (z / turn).imag
        centre = turn * complex(x.min() + x.max(), y.min() + y.max()) / 2
        half = turn * max(np.ptp(x) ** 2 - np.ptp(y) ** 2, np.ptp(y) ** 2 / 2) ** 0.5 / 2
        ends.append((complex(centre - half), complex(centre + half)))
    return cast(Ranges, tuple(ends))


def from_unit(unit: Array, box: Ranges) -> Array:
    """Invert `to_unit`, with shape (N,) in one variable."""
    low, high = np.array(box).T
    points: Array = np.clip(low / 2 + high / 2 + unit * (high / 2 - low / 2), low, high)
    return points[:, 0] if len(box) == 1 else points


def evaluate_series(
    coefficients: Array,
    points: Array,
    box: Ranges | None,
    then: Callable[[Array], Array] = np.asarray,
) -> Array:
    """Evaluate a Chebyshev series on `box`, or a power series if that is None.

    Axes beyond those of the variables are several polynomials. `then` is applied block by block.
    """
    vander = polynomial.polyvander if box is None else chebyshev.chebvander
    variables = 1 if points.ndim == 1 else points.shape[1]
    sizes = coefficients.shape[:variables]
    if variables > 2:
        # Most entries lie beyond the total degree. The others form a matrix, with a row for each
        # product in the first half of the variables, and a column for each in the second.
        half = variables // 2
        matrix = coefficients.reshape(math.prod(sizes[:half]), math.prod(sizes[half:]), -1)
        rows, columns = (np.union1d(used, [0]) for used in np.nonzero(matrix.any(axis=2)))
        matrix = matrix[rows][:, columns].transpose(2, 0, 1)
        powers = np.unravel_index(rows, sizes[:half]) + np.unravel_index(columns, sizes[half:])

        def by_halves(block: Array) -> Array:
            x = block if box is None else to_unit(block, box)
            values = vander(x.T, max(sizes) - 1)
            factors = [each.T[k] for each, k in zip(values, powers, strict=True)]
            left, right = reduce(np.multiply, factors[:half]), reduce(np.multiply, factors[half:])
            total = np.einsum("kjn,jn->nk", matrix @ right, left)
            return then(total.reshape(len(x), *coefficients.shape[variables:]))

        return in_blocks(by_halves, points, len(columns))

    def evaluate(block: Array) -> Array:
        x = block.reshape(len(block), variables) if box is None else to_unit(block, box)
        # The points run along the last axis, which keeps every loop long.
        total = coefficients.reshape(sizes[0], -1).T @ vander(x[:, 0], sizes[0] - 1).T
        for axis, size in enumerate(sizes[1:], 1):
            total = total.reshape(size, len(total) // size, len(x))
            total = np.einsum("kjn,kn->jn", total, vander(x[:, axis], size - 1).T)
        return then(total.T.reshape(len(x), *coefficients.shape[variables:]))

    return in_blocks(evaluate, points, max(coefficients.size // sizes[0] // 4, 4))


def evaluate_ratio(p: Array, q: Array, points: Array, box: Ranges | None) -> Array:
    """Evaluate p/q, as `evaluate_series` does each."""
    ratio: Array = (evaluate_series(p, points, box).T / evaluate_series(q, points, box)).T
    return ratio
