"""Which products of one polynomial per variable make up p, or q."""

from dataclasses import dataclass
from functools import cached_property, lru_cache, reduce

import numpy as np
from numpy.polynomial import chebyshev

from .types import Array, Degree

# The highest degree in each variable. It is empty where only the total degree is limited.
Caps = tuple[int, ...]


@dataclass(frozen=True)
class Terms:
    """The products up to a total `degree` that keep to the `caps`. Lower degrees come first."""

    degree: int
    caps: Caps

    @classmethod
    def of(cls, variables: int, degree: int, caps: Caps = ()) -> "Terms":
        caps = tuple(min(cap, degree) for cap in caps) or (degree,) * variables
        return cls(min(degree, sum(caps)), caps)

    @classmethod
    def pair(cls, variables: int, degree: Degree, caps: Caps = ()) -> tuple["Terms", "Terms"]:
        """Return the terms of p and of q. The shorter list is the start of the longer."""
        return cls.of(variables, degree[0], caps), cls.of(variables, degree[1], caps)

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the array that holds their coefficients, with one axis per variable."""
        return tuple(cap + 1 for cap in self.caps)

    @cached_property
    def size(self) -> int:
        """Their number, found without listing them."""
        by_degree = reduce(np.convolve, map(np.ones, self.shape))
        return int(by_degree[: self.degree + 1].sum())

    @property
    def exponents(self) -> Array:
        """One row for each term, with its degree in each variable."""
        return _exponents(self)

    def at(self, unit: Array) -> Array:
        """Return the products of Chebyshev polynomials at points, one row per product."""
        result = np.ones((1, len(unit)))
        for x, cap, powers in zip(unit.T, self.caps, self.exponents.T, strict=True):
            result = result * chebyshev.chebvander(x, cap).T[powers]
        return result

    def array(self, coefficients: Array) -> Array:
        """Return the coefficients of these terms with one axis per variable."""
        array = np.zeros(self.shape + coefficients.shape[1:], coefficients.dtype)
        array[tuple(self.exponents.T)] = coefficients
        return array


@lru_cache(maxsize=64)
def _exponents(terms: Terms) -> Array:
    found = np.zeros((1, 0), np.intp)
    for cap in terms.caps:
        room = np.minimum(terms.degree - found.sum(axis=1), cap) + 1
        last = np.arange(room.sum()) - np.repeat(np.cumsum(room) - room, room)
        found = np.column_stack([np.repeat(found, room, axis=0), last])
    return found[np.argsort(found.sum(axis=1), kind="stable")]
