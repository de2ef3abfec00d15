"""The forms in which a rational function is stored: each evaluates and converts itself."""

from typing import Protocol

from .._types import Array, Box, Degree


class Form(Protocol):
    """What `Approximation` needs of a form. Points have shape (N,), or (N, d) in d variables."""

    @property
    def degree(self) -> Degree: ...

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the value at one point."""

    def __call__(self, points: Array) -> Array: ...

    def derivative(self, x: Array, order: int) -> Array: ...

    def denominator(self, points: Array) -> Array: ...

    def poles(self) -> Array: ...

    def zeros(self) -> Array: ...

    def residues(self) -> Array: ...

    def coefficients(self, box: Box | None) -> tuple[Array, Array]:
        """Return p and q in Chebyshev polynomials on `box`, or in monomials if it is None."""
