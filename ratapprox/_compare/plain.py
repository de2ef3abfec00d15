"""The plain alternatives to a rational function: a polynomial and a spline."""

import math
from collections.abc import Callable
from functools import partial, reduce
from itertools import count

import numpy as np

from .._base.terms import Terms
from .._base.threads import one_thread
from .._base.types import Array, Ranges
from .._forms.coefficients import to_unit
from .._forms.kernels import in_blocks
from .._methods.lawson import linear_minimax
from .task import TOLERANCE, Fitted, Model, Task

# After this many steps, Lawson's iteration is within about 1% of the least maximum error.
LAWSON_STEPS = 300

Basis = Callable[[Array], Array]


def polynomial(task: Task) -> Fitted:
    """Take the Chebyshev products of lowest total degree, and of the last degree as many as fit."""
    size, variables = task.parameters, len(task.box)
    degree = next(n for n in count() if math.comb(n + variables, n) >= size)
    whole = math.comb(degree + variables, degree) == size
    note = f"degree {degree}" + ", in part" * (not whole)
    return _fitted(task, partial(_products, task.box, degree, size), note)


def spline(task: Task) -> Fitted:
    """Take a tensor product of B-splines, or where that is too large, a sum of one for each axis.

    They are cubic where an axis has four or more, and their knots follow the points' density.
    """
    size, variables = task.parameters, len(task.box)
    least = round(size ** (1 / variables))
    grids = (
        [base + 1] * k + [base] * (variables - k)
        for base in range(max(least - 1, 2), least + 2)
        for k in range(variables)
    )
    counts = min(grids, key=lambda counts: abs(math.prod(counts) - size), default=[2] * variables)
    if tensor := abs(math.prod(counts) - size) <= TOLERANCE * size:
        note = " by ".join(map(str, counts)) + " B-splines"
    else:
        counts = [max(len(part), 1) + 1 for part in np.array_split(range(size - 1), variables)]
        note = "a sum of one spline for each variable"
        task.sized([counts], lambda counts: sum(counts) - variables + 1)
    axes = task.samples.points.reshape(len(task.samples), -1).T
    knots = [*map(_knots, axes, task.box, counts)]
    return _fitted(task, partial(_splines, knots, counts, tensor), note)


def _knots(x: Array, ends: tuple[float, float], size: int) -> Array:
    order, (a, b) = min(size, 4), ends
    inner = np.quantile(np.union1d(x, ends), np.linspace(0, 1, size - order + 2)[1:-1])
    return np.concatenate([[a] * order, inner, [b] * order])


def _products(box: Ranges, degree: int, size: int, points: Array) -> Array:
    return Terms.of(len(box), degree).at(to_unit(points, box))[:size].T


def _splines(knots: list[Array], counts: list[int], tensor: bool, points: Array) -> Array:
    from scipy.interpolate import BSpline  # slow to import

    axes = zip(knots, counts, points.reshape(len(points), len(knots)).T, strict=True)
    first, *others = (BSpline(t, np.eye(n), len(t) - n - 1)(x) for t, n, x in axes)
    if not tensor:
        return np.hstack([first, *(basis[:, 1:] for basis in others)])

    def times(left: Array, right: Array) -> Array:
        return (left[:, :, None] * right[:, None]).reshape(len(points), -1)

    return reduce(times, others, np.asarray(first))


@one_thread
def _fitted(task: Task, basis: Basis, note: str) -> Fitted:
    matrix = basis(task.samples.points)
    steps = 1 if task.loss == "mse" else task.steps(LAWSON_STEPS)
    coefficients = linear_minimax(matrix, task.samples.values[:, None], steps)[:, 0]
    model = Model(partial(_combination, basis, coefficients), len(task.box))
    return Fitted(model, len(coefficients), note)


def _combination(basis: Basis, coefficients: Array, points: Array) -> Array:
    return in_blocks(lambda x: basis(x) @ coefficients, points, len(coefficients))
