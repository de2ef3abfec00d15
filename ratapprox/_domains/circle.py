"""A circle, and the disc inside it."""

import cmath
import numbers
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from .._base.errors import InputError
from .._base.types import EPS, NOISE, TINY, Array, Range
from .boundary import Boundary, closed
from .protocol import Piece

TURNS = 1 + 0j, 1j, -1 + 0j, -1j


@dataclass(frozen=True)
class Quarter:
    """A quarter turn from centre + spoke. The parameter is zero at the end that is nearer 0."""

    centre: complex
    spoke: complex

    @property
    def a(self) -> complex:
        return self.centre + self.spoke

    @property
    def b(self) -> complex:
        return self.centre + 1j * self.spoke

    @cached_property
    def span(self) -> Range:
        length = abs(self.spoke) * np.pi / 2
        return (-length, 0.0) if abs(self.b) < abs(self.a) else (0.0, length)

    @property
    def _spoke(self) -> complex:
        return 1j * self.spoke if self.span[0] else self.spoke

    def point(self, parameter: Array) -> Array:
        t = np.tan(parameter / (2 * abs(self.spoke)))
        step = (1j - t) * (2 * t / (1 + t * t))  # exp(i angle) - 1, without cancellation
        return np.asarray(self.centre + self._spoke + self._spoke * step)

    def parameter(self, points: Array) -> Array:
        turn = (points - self.centre) / self._spoke + 0j
        return np.asarray(abs(self.spoke) * (np.angle(turn) + 1j * (1 - np.abs(turn))))

    def tangent(self, parameter: Array) -> Array:
        return 1j * (self.point(parameter) - self.centre) / abs(self.spoke)


@dataclass(frozen=True)
class Circle(Boundary):
    """The curve |z - centre| = radius. A fit on it may have poles inside, and so finds those of f.

    Examples
    --------
    >>> import ratapprox
    >>> poles = ratapprox.aaa(np.tan, ratapprox.Circle(0, 2)).poles()
    >>> poles[abs(poles) < 2].real.round(10)
    array([-1.57079633,  1.57079633])
    """

    centre: complex = 0
    radius: float = 1

    RECORD: ClassVar[tuple[str, ...]] = ("circle", "centre", "radius")

    def __post_init__(self) -> None:
        centre, radius = self.centre, self.radius
        if not (isinstance(centre, numbers.Complex) and cmath.isfinite(centre)):
            raise InputError(f"centre must be one finite number, such as 1 + 2j, not {centre!r}.")
        if not (isinstance(radius, numbers.Real) and NOISE * abs(centre) < radius < np.inf):
            raise InputError(
                f"radius must be finite, positive and not lost beside the centre, not {radius!r}."
            )
        centre = complex(centre) if centre.imag else float(centre.real)  # a float prints shorter
        self.__dict__.update(centre=centre, radius=float(radius))

    @cached_property
    def pieces(self) -> tuple[Piece, ...]:
        return closed([Quarter(self.centre, self.radius * u) for u in TURNS])

    def _excess(self, points: Array) -> Array:
        """Return how far outside each point is, in units of the rounding of that."""
        # Measured from the end of a quarter, this keeps its relative accuracy beside 0.
        spoke = min((self.radius * u for u in TURNS), key=lambda spoke: abs(self.centre + spoke))
        step = (points - (self.centre + spoke)) / spoke
        rounding = 2 * EPS * (np.abs(points) / self.radius + np.abs(step)) + TINY
        return np.asarray((step.real + np.abs(step) ** 2 / 2) / rounding)

    def holds(self, points: Array) -> Array:
        return np.abs(self._excess(points)) <= 1

    def __str__(self) -> str:
        return f"the {self.RECORD[0]} of radius {self.radius:g} about {self.centre:g}"


@dataclass(frozen=True)
class Disc(Circle):
    """The region |z - centre| <= radius. f is sampled on its boundary, and r has no pole in it.

    Examples
    --------
    >>> import ratapprox
    >>> r = ratapprox.minimax(np.exp, ratapprox.Disc(), deg=3)
    >>> print(f"{r.error:.2e}", r.pole_free)
    9.93e-06 True
    """

    RECORD: ClassVar[tuple[str, ...]] = ("disc", "centre", "radius")
    has_inside = True

    def holds(self, points: Array) -> Array:
        return self._excess(points) <= 1
