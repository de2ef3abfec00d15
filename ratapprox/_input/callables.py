"""Calling a user's function, which may take arrays or only scalars."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._base.errors import InputError
from .._base.types import Array
from .arguments import read_numbers


def call(f: Callable[..., Any], points: Array, name: str = "f") -> Array:
    """Return a callable's values at the points, whether it is vectorised or takes scalars only."""
    columns = _columns(points)
    with np.errstate(all="ignore"):
        values = _call_at_all(f, columns)
        if values is None:
            values = _call_at_each(f, columns, name)
    return read_numbers(f"The result of {name}", values)


def takes_arrays(f: Callable[..., Any], x: Array) -> bool:
    """Say whether f computes its values at these points in one go."""
    with np.errstate(all="ignore"):
        return not isinstance(f, np.vectorize) and _call_at_all(f, _columns(x)) is not None


def _columns(points: Array) -> list[Array]:
    return [points] if points.ndim == 1 else list(points.T)


def _call_at_all(f: Callable[..., Any], columns: list[Array]) -> Any:
    """Return f's values from one call, or None if that gives no value for each point."""
    try:
        values = f(*(column.copy() for column in columns))
        shape, count = np.shape(values), len(columns[0])
    except (TypeError, ValueError, ArithmeticError, AttributeError):
        return None
    # In a square result, the points could run along either axis.
    return values if shape[:1] == (count,) and count not in shape[1:] else None


def _call_at_each(f: Callable[..., Any], columns: list[Array], name: str) -> list[Any]:
    """Call f point by point. Where it raises, as math.log(0) does, its value is NaN."""
    values, failure = [], None
    for point in zip(*(column.tolist() for column in columns), strict=True):
        try:
            values.append(f(*point))
        except (ValueError, ArithmeticError) as error:
            values.append(None)
            failure = error
        except TypeError as error:
            raise InputError(
                f"{name} cannot be called with {len(point)} number(s), one per variable: {error}"
            ) from error
    example = next((value for value in values if value is not None), None)
    if example is None:
        cause = "returns None" if failure is None else f"raises {failure!r}"
        raise InputError(f"{name} {cause} at every point. Check it.") from failure
    missing = np.full(np.shape(example), np.nan)
    return [missing if value is None else value for value in values]


def call_weight(weight: Callable[..., Any], points: Array) -> Array:
    """Return a callable weight at points of a whole domain, where each value must be usable."""
    weights = call(weight, points, "weight")
    bad = ~(np.isfinite(weights) & (weights.real >= 0) & (weights.imag == 0))
    if weights.ndim > 1 or bad.any():
        place = np.atleast_1d(points[bad.reshape(len(points), -1).any(axis=1).argmax()])
        raise InputError(
            "weight must be one finite number of at least 0, and is not at x = "
            f"{', '.join(f'{x:.16g}' for x in place)}. For 1/|f| use weight='relative'."
        )
    return weights.real
