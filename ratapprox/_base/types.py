"""Type aliases and floating-point constants that every layer shares."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[Any]
Degree: TypeAlias = tuple[int, int]
Range: TypeAlias = tuple[float, float]
Ranges: TypeAlias = tuple[Range, ...]
Function: TypeAlias = Callable[..., Any] | ArrayLike


class NamedDomain:
    """A domain that users make by name, such as a `Disc`."""


Points: TypeAlias = ArrayLike | tuple[ArrayLike, ...] | NamedDomain

EPS = float(np.finfo(float).eps)
TINY = float(np.finfo(float).tiny)
# Relative to f, the rounding in one evaluation of a well-conditioned fit.
ROUNDING = 16 * EPS
# Relative to f, what the rounding in f, in a fit and in evaluating it can add up to.
NOISE = 1e-12


def lower(degree: Degree, steps: int = 1) -> Degree:
    """Return the type with both degrees lower, as far as they go."""
    return max(degree[0] - steps, 0), max(degree[1] - steps, 0)
