"""What methods and checks may ask of a domain."""

from typing import Any, Protocol

from .._base.types import Array, Range, Ranges


class Domain(Protocol):
    """A set of points. `str` gives it as a summary prints it."""

    @property
    def ends(self) -> Any:
        """What users see as `r.domain`."""

    @property
    def ranges(self) -> Ranges | None:
        """The range of each variable, or None if the points are complex."""

    @property
    def parts(self) -> tuple["Domain", ...]:
        """The domain, or those of a union."""

    def holds(self, points: Array) -> Array:
        """Say which points lie in the domain."""

    def nearest(self, points: Array) -> Array:
        """Return the nearest point of the domain to each."""

    def grid(self, count: int) -> Array:
        """Return Chebyshev points of a finite domain's boundary, `count` for each variable."""


class Path(Domain, Protocol):
    """A domain in one variable. A real parameter, the arc length, runs along its boundary."""

    @property
    def span(self) -> Range:
        """The range of the parameter."""

    @property
    def spans(self) -> Ranges:
        """The range on each smooth piece. Between two, the parameter stands for an end."""

    def point(self, parameter: Array) -> Array: ...

    def parameter(self, points: Array) -> Array:
        """Invert `point`. Off the path, the imaginary part is the distance from it."""


class Piece(Protocol):
    """A smooth curve from a to b, with the methods of a `Path`."""

    @property
    def a(self) -> complex: ...

    @property
    def b(self) -> complex: ...

    @property
    def span(self) -> Range: ...

    def point(self, parameter: Array) -> Array: ...

    def parameter(self, points: Array) -> Array: ...

    def tangent(self, parameter: Array) -> Array:
        """Return the derivative of `point`."""
