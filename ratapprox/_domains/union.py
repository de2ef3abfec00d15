"""Several domains in one variable, with gaps between them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from .._base.errors import InputError
from .._base.types import Array, Range, Ranges
from .boundary import Boundary
from .interval import Interval
from .protocol import Piece
from .segment import Segment, read_ends

MAX_PARTS = 100


@dataclass(frozen=True, init=False, repr=False)
class Union(Boundary):
    """Several parts: intervals or segments (a, b), discs, circles and polygons.

    A fit has no pole in any part, but may have poles in the gaps, where f is never called.
    Real intervals that overlap are joined.

    Examples
    --------
    >>> import ratapprox
    >>> r = ratapprox.minimax(np.sign, ratapprox.Union((-1.5, -0.5), (0.5, 1.5)), deg=12)
    >>> print(f"{r.error:.2e}")
    1.35e-10
    """

    members: tuple[Any, ...]

    RECORD: ClassVar[tuple[str, ...]] = ("union", "members")

    def __init__(self, *parts: Any, members: tuple[Any, ...] = ()) -> None:
        """`members` is the same parts as one tuple, which is how a fit stores them."""
        found = [
            each
            for part in (*parts, *members)
            for each in (part.parts if isinstance(part, Boundary) else [_read_part(part)])
        ]
        if not 0 < len(found) <= MAX_PARTS:
            raise InputError(f"A Union needs 1 to {MAX_PARTS} parts, not {len(found)}.")
        intervals = _joined([part.span for part in found if isinstance(part, Interval)])
        others = [part for part in dict.fromkeys(found) if not isinstance(part, Interval)]
        if others and np.isinf(intervals).any():
            raise InputError("A Union with an infinite interval can hold only intervals.")
        stated = (part if isinstance(part, Boundary) else (part.a, part.b) for part in others)
        self.__dict__["members"] = (*intervals, *stated)

    @cached_property
    def parts(self) -> tuple[Any, ...]:
        return tuple(p if isinstance(p, Boundary) else _read_part(p) for p in self.members)

    @cached_property
    def ranges(self) -> Ranges | None:
        real = all(part.ranges for part in self.parts)
        return ((self.parts[0].a, self.parts[-1].b),) if real else None

    @cached_property
    def pieces(self) -> tuple[Piece, ...]:
        if self.ranges:
            return self.parts
        chains = (p.pieces if isinstance(p, Boundary) else [Segment(p.a, p.b)] for p in self.parts)
        return tuple(piece for chain in chains for piece in chain)

    def holds(self, points: Array) -> Array:
        return np.asarray(np.any([part.holds(points) for part in self.parts], axis=0))

    def __str__(self) -> str:
        many = f"the union of {len(self.parts)} parts"
        return " and ".join(map(str, self.parts)) if len(self.parts) <= 4 else many

    def __repr__(self) -> str:
        return f"Union({', '.join(map(repr, self.members))})"


def _read_part(given: Any) -> Interval | Segment:
    if np.shape(np.array(given, object)) != (2,):
        raise InputError(
            "Each part of a Union is a pair (a, b), a Disc, a Circle or a Polygon, as in "
            f"Union((-2, -1), (1, 2)). This one is {given!r}."
        )
    return read_ends(given, "A part of a Union")


def _joined(intervals: list[Range]) -> list[Range]:
    joined: list[Range] = []
    for a, b in sorted(intervals):
        if joined and a <= joined[-1][1]:
            a, b = joined[-1][0], max(joined.pop()[1], b)
        joined.append((a, b))
    return joined
