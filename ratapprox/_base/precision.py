"""Numbers with more digits than a double.

Users give and get mpmath's numbers. python-flint's balls do the arithmetic, which is a hundred
times faster on matrices. A finished fit keeps fractions, which are exact and need neither library.
"""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import cache
from operator import attrgetter
from typing import Any

import numpy as np

from .errors import require
from .types import Array

# The digits that f is computed with, beyond those asked for. They absorb its own cancellation.
GUARD_DIGITS = 20

# Both libraries keep one precision for the whole process.
_lock = threading.RLock()


@cache
def flint() -> Any:
    return require("flint", "digits")


@cache
def mpmath() -> Any:
    return require("mpmath", "digits")


def guarded_bits(digits: int) -> int:
    return math.ceil((digits + GUARD_DIGITS) * math.log2(10))


@contextmanager
def working(bits: int) -> Iterator[None]:
    """Let both libraries round to this many bits, and restore their precision afterwards."""
    with _lock, flint().ctx.workprec(bits), mpmath().workprec(bits):
        yield


def each(function: Callable[[Any], Any], numbers: Any) -> Array:
    """Return an array of objects with the function's value at each number."""
    numbers = np.asarray(numbers)
    flat = np.fromiter(map(function, numbers.ravel().tolist()), object, numbers.size)
    return flat.reshape(numbers.shape)


def balls(numbers: Any) -> Array:
    """Return floats, binary fractions or mpmath's numbers as balls, without rounding."""
    arb, acb = flint().arb, flint().acb

    def ball(x: Any) -> Any:
        if type(x) is arb or type(x) is acb:
            return x
        if type(x) is Fraction:
            return arb((x.numerator, 1 - x.denominator.bit_length()))
        return acb(x) if isinstance(x, complex) or hasattr(x, "_mpc_") else arb(x)

    return each(ball, numbers)


def fractions(numbers: Any) -> Array:
    """Return real numbers as fractions. Of a ball, that is its centre."""

    def fraction(x: Any) -> Fraction:
        mantissa, exponent = map(int, x.mid().man_exp())
        return Fraction(mantissa << max(exponent, 0), 1 << max(-exponent, 0))

    return each(fraction, balls(numbers))


class Numbers(np.ndarray[Any, Any]):
    """An array of mpmath's numbers. NumPy alone would say that all their imaginary parts are 0."""

    def _part(self, name: str) -> Any:
        array = np.asarray(self)
        return each(attrgetter(name), array) if array.dtype == object else getattr(array, name)

    real = property(lambda self: self._part("real"))
    imag = property(lambda self: self._part("imag"))

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        array = np.asarray(array)
        return array.view(Numbers) if array.ndim and array.dtype == object else array[()]


def to_mpmath(numbers: Any) -> Array:
    """Return numbers as mpmath's, with all their digits whatever its precision is."""
    mp, libmp = mpmath().mp, mpmath().libmp

    def parts(x: Any) -> Any:
        return libmp.from_man_exp(*map(int, x.mid().man_exp())) if x.is_finite() else libmp.fnan

    def number(x: Any) -> Any:
        if type(x) is flint().acb:
            return mp.make_mpc((parts(x.real), parts(x.imag)))
        return mp.make_mpf(parts(x))

    return each(number, balls(numbers)).view(Numbers)


def has_mpmath_numbers(x: Any) -> bool:
    """Say whether an argument is one of mpmath's numbers, or a sequence with some."""
    given = np.asarray(x)
    numbers = given.flat if given.dtype == object else ()
    return any(hasattr(number, "_mpf_") or hasattr(number, "_mpc_") for number in numbers)
