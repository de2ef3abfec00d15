"""The layouts in which users give points and values: arrays, grids and columns."""

import math
import numbers
from collections.abc import Callable, Sized
from typing import Any

import numpy as np

from .._base.errors import InputError
from .._base.types import Array, NamedDomain
from .arguments import read_numbers
from .limits import MAX_BOX_VARIABLES

# Points times functions. Ten million of them, and the copies a fit makes, take about 1 GB.
MAX_SAMPLES = 10_000_000


def is_domain(points: Any, *, arrays: bool = False) -> bool:
    """Say whether `points` is a named domain, a pair of numbers, or pairs, for a callable.

    Pairs may be an array or a list only with `arrays`, as that is also the way to give samples.
    """
    if isinstance(points, NamedDomain):
        return True
    if arrays and not isinstance(points, tuple):
        shape = np.shape(np.array(points, object) if isinstance(points, list) else points)
        if shape in ((2,), *((k, 2) for k in range(1, MAX_BOX_VARIABLES + 1))):
            return True

    def is_pair(ends: Any) -> bool:
        pair = isinstance(ends, tuple | list) and len(ends) == 2
        return pair and all(isinstance(end, numbers.Complex) for end in ends)

    return is_pair(points) or (
        isinstance(points, tuple) and len(points) > 0 and all(map(is_pair, points))
    )


def is_box(domain: Any) -> bool:
    """Say whether a whole domain has a pair of ends for each of several variables."""
    if isinstance(domain, NamedDomain | str):
        return False
    ends = read_numbers("domain", domain)
    return ends.ndim == 2 and len(ends) > 1


def check_count(count: int) -> None:
    if count > MAX_SAMPLES:
        raise InputError(
            f"{count:,} samples are above the limit of {MAX_SAMPLES:,}. Use fewer points."
        )


def read_array(name: str, given: Any) -> Array:
    """Read numbers, refusing an array that is too large before it is copied."""
    if isinstance(given, np.ndarray):
        # Points have a row of coordinates for each sample.
        check_count(given.size if name == "f" or given.ndim != 2 else len(given))
    elif isinstance(given, Sized) and getattr(given, "ndim", None) != 0:
        check_count(len(given))
    return read_numbers(name, given)


def read_points(name: str, points: Any, values: Array | None) -> tuple[Array, tuple[int, ...]]:
    """Return the points as (N,) or (N, d), and the shape in which values come for them."""
    if isinstance(points, tuple) and points and all(np.ndim(axis) > 0 for axis in points):
        x, layout = _from_tuple(name, [read_array(name, axis) for axis in points], values)
    else:
        x = read_array(name, points)
        layout = x.shape[:1]
    if x.ndim not in (1, 2):
        raise InputError(
            f"{name} has shape {x.shape}. Pass shape (N,), shape (N, d), or a tuple of axes."
        )
    if x.size == 0:
        raise InputError(f"{name} is empty: there are no points. Pass at least one.")
    if not np.isfinite(x).all():
        bad = ~np.isfinite(x.reshape(len(x), -1)).all(axis=1)
        raise InputError(
            f"{name} has {bad.sum()} NaN or infinite point(s), the first at index "
            f"{bad.argmax()}. Points must be finite: leave those out."
        )
    if x.ndim == 2 and x.shape[1] == 1:
        x = x[:, 0]
    return x, layout


def _from_tuple(
    name: str, axes: list[Array], values: Array | None
) -> tuple[Array, tuple[int, ...]]:
    """Read a tuple as the axes of a grid, or as columns where the values' shape says so."""
    shapes = {axis.shape for axis in axes}
    if all(axis.ndim == 1 for axis in axes):
        grid = tuple(len(axis) for axis in axes)
        if values is None or values.shape[: len(grid)] == grid or len(shapes) > 1:
            check_count(math.prod(grid))
            mesh = np.meshgrid(*axes, indexing="ij")
            return np.stack([axis.ravel() for axis in mesh], axis=1), grid
    elif len(shapes) > 1:
        raise InputError(
            f"{name} is a tuple of arrays of shapes {sorted(shapes)}. "
            "Pass one-dimensional axes, or coordinate arrays of one shape."
        )
    return np.stack([axis.ravel() for axis in axes], axis=1), axes[0].shape


def flatten(name: str, values: Array, layout: tuple[int, ...]) -> Array:
    if values.shape[: len(layout)] != layout:
        transposed = len(layout) > 1 and values.shape == layout[::-1]
        cure = "Transpose it." if transposed else "Give one value for each point."
        raise InputError(
            f"{name} has shape {values.shape} and the points need {layout}: "
            f"their lengths differ. {cure}"
        )
    return values.reshape(math.prod(layout), *values.shape[len(layout) :])


def at_arguments(evaluate: Callable[[Array], Array], x: tuple[Any, ...], variables: int) -> Any:
    """Evaluate at one argument for each variable, with NumPy's broadcasting."""
    if len(x) != variables:
        raise InputError(f"This fit takes {variables} argument(s), one per variable, not {len(x)}.")
    if len(x) == 1:
        points = read_numbers("x", x[0], copy=False)
        if points.ndim == 1:
            return evaluate(points)
        shape, points = points.shape, points.reshape(-1)
    else:
        axes = [read_numbers("x", axis, copy=False) for axis in x]
        try:
            mesh = np.stack(np.broadcast_arrays(*axes), axis=-1)
        except ValueError as error:
            raise InputError(f"The arguments' shapes do not broadcast: {error}") from error
        shape, points = mesh.shape[:-1], mesh.reshape(-1, len(axes))
    values = evaluate(points)
    return values.reshape(shape + values.shape[1:])[()]
