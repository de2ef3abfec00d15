"""Calling a user's function, which may take arrays or only scalars."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ._arguments import read_numbers
from ._errors import InputError
from ._types import Array


def call(f: Callable[..., Any], points: Array, name: str = "f") -> Array:
    """Return a callable's values at the points, whether it is vectorised or takes scalars only."""
    columns = [points] if points.ndim == 1 else list(points.T)
    with np.errstate(all="ignore"):
        try:
            values = f(*(column.copy() for column in columns))
            vectorised = np.shape(values)[:1] == (len(points),)
            if vectorised and len(points) in np.shape(values)[1:]:
                vectorised = False  # square: the points could run along either axis
        except (TypeError, ValueError, ArithmeticError, AttributeError):
            vectorised = False
        if not vectorised:
            values = _call_at_each(f, columns, name)
    return read_numbers(f"The result of {name}", values)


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
