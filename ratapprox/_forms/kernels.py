"""Array kernels that several forms share."""

import math
from collections.abc import Callable, Sequence
from dataclasses import fields
from typing import Any

import numpy as np

from .._base.types import Array

# Entries of the largest temporary in a block: near the L2 cache, yet with long rows for NumPy.
BLOCK_ENTRIES = 100_000
# This many times beyond its extent, a function is its leading term, and its parts may underflow.
FAR_FIELD = 1e18
# NumPy copies rows that are shorter than its buffer, which pays only below this length.
SHORT_ROW = 512


class Frozen:
    """Makes the arrays of a frozen dataclass read-only, also after unpickling.

    A keyword-only field is neither pickled nor saved.
    """

    def __post_init__(self) -> None:
        for name, value in self.__dict__.items():
            if isinstance(value, np.ndarray):
                self.__dict__[name] = value = np.array(value, order="C")
                value.flags.writeable = False

    def __reduce__(self: Any) -> tuple[Any, ...]:
        return type(self), tuple(getattr(self, f.name) for f in fields(self) if not f.kw_only)


def in_blocks(evaluate: Callable[[Array], Array], points: Array, width: int) -> Array:
    """Return `evaluate(points)` block by block, for temporaries of `width` entries a point."""
    size = max(BLOCK_ENTRIES // width, 256)
    first = evaluate(points[:size])
    if len(points) <= size:
        return first
    result = np.empty((len(points), *first.shape[1:]), first.dtype)
    result[:size] = first
    for start in range(size, len(points), size):
        result[start : start + size] = evaluate(points[start : start + size])
    return result


def weighted_sums(rows: Array, matrix: Array) -> Array:
    """Return rows @ matrix, for a few rows and a wide matrix."""
    if rows.dtype.kind == "c" and matrix.dtype.kind == "f":
        return weighted_sums(rows.real, matrix) + 1j * weighted_sums(rows.imag, matrix)
    if len(rows) == 2 and matrix.size > 16_384:
        return (rows[:, None] @ matrix)[:, 0]  # a matrix product would spend its time packing
    sums: Array = rows.dot(matrix)
    return sums


def quotient_derivative(p: Sequence[Array], q: Sequence[Array]) -> Array:
    """Return the k-th derivative of p/q from the Taylor coefficients 0 to k of p and q."""
    r: list[Array] = []
    for k in range(len(p)):
        r.append((p[k] - sum(r[j] * q[k - j] for j in range(k))) / q[0])
    return r[-1] * float(math.factorial(len(p) - 1))


def limit_at_infinity(x: Array, leading: Array, excess: int, order: int = 0) -> Array:
    """Return a derivative of leading * x**excess at huge or infinite x, as (len(x), k)."""
    leading = leading * np.prod(np.arange(excess, excess - order, -1.0))
    with np.errstate(all="ignore"):
        if np.iscomplexobj(x) or np.iscomplexobj(leading):
            size = np.outer(np.abs(x) ** (excess - order), np.abs(leading))
            term = np.outer(x ** (excess - order), leading) if excess != order else leading
            term = np.where((size == 0) | np.isinf(size), size, term)
        else:
            term = np.outer(x ** (excess - order), leading)
    return np.where(leading == 0, 0, term)


def with_far_field(form: Any, x: Array, derivative: Array, order: int) -> Array:
    """Return a derivative of one function, with its leading term's in place where x is huge."""
    if np.count_nonzero(far := np.abs(x) > FAR_FIELD * form.extent):
        m, n = form.degree
        derivative[far] = limit_at_infinity(x[far], form.leading, m - n, order)[:, 0]
    return derivative


def power_of_two(size: float) -> float:
    """Return a scale that brings `size` near one without rounding anything."""
    return math.ldexp(0.5, math.frexp(size)[1])
