"""The real line, for a function that repeats."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from .._base.types import Array, NamedDomain
from .._input.arguments import read_box
from .interval import Interval


@dataclass(frozen=True)
class Periodic(Interval, NamedDomain):
    """The real line, with period b - a. f is sampled on [a, b].

    The fit is a ratio of trigonometric polynomials, and ``deg=n`` means n harmonics in each.

    Examples
    --------
    >>> import ratapprox
    >>> r = ratapprox.aaa(lambda x: np.exp(np.sin(x)), ratapprox.Periodic(0, 2 * np.pi))
    >>> print(f"{r(100.0):.12f}", f"{np.exp(np.sin(100.0)):.12f}")
    0.602681965909 0.602681965909
    """

    RECORD: ClassVar[tuple[str, ...]] = ("periodic", "a", "b")

    def __post_init__(self) -> None:
        ((a, b),) = read_box((self.a, self.b), 1, name="Periodic(a, b)")
        self.__dict__.update(a=a, b=b)

    @property
    def period(self) -> float:
        """The length b - a."""
        return self.b - self.a

    @property
    def ends(self) -> Any:
        return self

    def nearest(self, points: Array) -> Array:
        return np.asarray(points.real)

    def __str__(self) -> str:
        return f"the real line, with period {self.period:g}"
