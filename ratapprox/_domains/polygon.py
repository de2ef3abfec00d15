"""A polygon of the complex plane."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from .._base.errors import InputError
from .._base.types import EPS, NOISE, Array
from .._input.arguments import read_numbers
from .boundary import Boundary, closed
from .protocol import Piece
from .segment import Segment

MAX_VERTICES = 500


@dataclass(frozen=True)
class Polygon(Boundary):
    """The closed region inside these vertices. f is sampled on its edges, and r has no pole in it.

    The vertices are complex numbers or pairs (x, y), in order along the boundary in either
    direction. The edges may not cross.

    Examples
    --------
    >>> import ratapprox
    >>> r = ratapprox.aaa(np.sqrt, ratapprox.Polygon([0, 1, 1 + 1j, 1j]), rtol=1e-8)
    >>> r.error < 2e-8, r.pole_free
    (True, True)
    """

    vertices: Any

    RECORD: ClassVar[tuple[str, ...]] = ("polygon", "vertices")
    has_inside = True

    def __post_init__(self) -> None:
        z = read_numbers("vertices", self.vertices)
        z = z @ [1, 1j] if z.shape[1:] == (2,) and z.dtype.kind == "f" else z + 0j
        if z.ndim != 1 or not np.isfinite(z).all():
            raise InputError("vertices must be a list of finite complex numbers, or pairs (x, y).")
        # A last vertex that closes the polygon may miss the first by rounding.
        z = z[np.abs(z - np.roll(z, -1)) > 8 * EPS * np.abs(z)]
        if not 3 <= len(z) <= MAX_VERTICES:
            raise InputError(
                f"A Polygon needs 3 to {MAX_VERTICES} distinct vertices, not {len(z)}."
            )
        edges = np.roll(z, -1) - z
        sides = np.sign(((z - z[:, None]) / edges[:, None]).imag.round(12))
        parted = sides * np.roll(sides, -1, axis=1) < 0
        if (parted & parted.T).any():
            raise InputError("The Polygon's edges cross. Give the vertices in order along it.")
        if abs(_area(z)) <= NOISE:
            raise InputError("The Polygon has no area. For a segment, pass its ends as (a, b).")
        self.__dict__["vertices"] = tuple(z.tolist())

    @cached_property
    def pieces(self) -> tuple[Piece, ...]:
        """The edges, anticlockwise."""
        z = self.vertices if _area(np.array(self.vertices)) > 0 else self.vertices[::-1]
        return closed([*map(Segment, z, z[1:] + z[:1])])

    def holds(self, points: Array) -> Array:
        angle, on_edge = np.zeros(len(points)), np.zeros(len(points), bool)
        for edge in self.pieces:
            a, b = edge.a - points, edge.b - points
            turn, rounding = b * a.conj(), 4 * EPS * np.abs(points) * abs(edge.b - edge.a)
            on_edge |= (turn.real <= 0) & (np.abs(turn.imag) <= rounding)
            angle += np.angle(turn)
        return on_edge | (np.abs(angle) > np.pi)

    def __str__(self) -> str:
        return f"the polygon of {len(self.vertices)} vertices"


def _area(z: Array) -> float:
    """Return the signed area, in units of the polygon's size squared."""
    z = (z - z[0]) / np.abs(z - z[0]).max()
    return float((z.conj() * np.roll(z, -1)).imag.sum() / 2)
