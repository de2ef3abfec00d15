"""The forms in which a rational function is stored: each evaluates and converts itself."""

from typing import Any, ClassVar, Protocol, Self

from .._base.types import Array, Degree, Ranges


class Form(Protocol):
    """What a fit needs of a form. Points have shape (N,), or (N, d) in d variables."""

    # In a saved file: the record's type, and then the key of each field.
    RECORD: ClassVar[tuple[str, ...]]

    @property
    def degree(self) -> Degree: ...

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the value at one point."""

    def __call__(self, points: Array) -> Array: ...

    def at(self, x: complex) -> Any:
        """Return r at a number where the form has a quick way, and otherwise None."""

    def derivative(self, x: Array, order: int) -> Array: ...

    def denominator(self, points: Array) -> Array: ...

    def denominator_sign(self, points: Array) -> Array:
        """Return the sign or phase of q, up to one for all, or 0 where rounding decides it."""

    def rounding(self, points: Array) -> Array:
        """Return how far one function's values may be from those of exact arithmetic."""

    def poles(self) -> Array: ...

    def zeros(self) -> Array: ...

    def residues(self) -> Array: ...

    def coefficients(self, box: Ranges | None) -> tuple[Array, Array]:
        """Return p and q in Chebyshev polynomials on `box`, or in monomials if it is None."""

    def scaled(self, factor: float) -> Self:
        """Return the function times a number."""


def variables_of(form: Form) -> int:
    """Return the number of variables. Only a form that is stated on a box can have several."""
    return len(getattr(form, "box", [0]))


class Core(Form, Protocol):
    """A form in one variable that exact zeros or a parity can be put around."""

    @property
    def leading(self) -> Array:
        """The limit of r(x) / x**(m - n), with one entry per function."""

    @property
    def extent(self) -> float:
        """The size of the points that the form is stated on."""
