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

    def holds(self, points: Array) -> Array:
        """Say which points lie in the domain."""

    def nearest(self, points: Array) -> Array:
        """Return the nearest point of the domain to each."""

    def grid(self, count: int) -> Array:
        """Return Chebyshev points of a finite domain, `count` for each variable."""


class Path(Domain, Protocol):
    """A domain in one variable, along which a real parameter runs."""

    @property
    def span(self) -> Range:
        """The range of the parameter."""

    def point(self, parameter: Array) -> Array: ...

    def parameter(self, points: Array) -> Array:
        """Invert `point`. Off the path, the imaginary part is the distance from it."""
