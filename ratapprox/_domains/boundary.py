"""What the domains share whose boundary is a chain of smooth pieces."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from .._base.types import Array, NamedDomain, Range, Ranges
from .interval import Interval
from .protocol import Piece


class Boundary(NamedDomain):
    """One parameter runs along all `pieces`, and leaps where one ends away from the next.

    It is zero where the boundary is nearest to 0, so that points there keep their relative
    accuracy. A subclass gives the pieces, and says which points it `holds`.
    """

    has_inside: ClassVar[bool] = False

    @cached_property
    def pieces(self) -> tuple[Piece, ...]:
        raise NotImplementedError

    def holds(self, points: Array) -> Array:
        raise NotImplementedError

    @property
    def ranges(self) -> Ranges | None:
        return None

    @property
    def ends(self) -> Any:
        return self

    @property
    def parts(self) -> tuple[Any, ...]:
        return (self,)

    @cached_property
    def spans(self) -> Ranges:
        own, pieces = np.array([piece.span for piece in self.pieces]), self.pieces
        if self.ranges is None:
            lengths = own[:, 1] - own[:, 0]
            leaps = lengths * [
                p.b != q.a for p, q in zip(pieces, pieces[1:] + pieces, strict=False)
            ]
            steps = np.cumsum(np.column_stack([lengths, leaps / 4]))
            k = int(np.argmin([abs(piece.point(np.zeros(1))[0]) for piece in pieces]))
            marks = np.append(0, steps[:-1])
            before, after = marks[: 2 * k + 1] - marks[2 * k], marks[2 * k + 1 :] - marks[2 * k + 1]
            own = np.append(before + own[k, 0], after + own[k, 1]).reshape(-1, 2)
        return tuple((low, high) for low, high in own.tolist())

    @property
    def span(self) -> Range:
        return self.spans[0][0], self.spans[-1][1]

    def _shift(self, k: int) -> float:
        """Return what the parameter is ahead of a piece's own."""
        (low, high), (own_low, own_high) = self.spans[k], self.pieces[k].span
        return 0.0 if high == own_high else low - own_low

    def point(self, parameter: Array) -> Array:
        index = np.searchsorted([low for low, _ in self.spans[1:]], parameter, "right")
        points = np.empty(len(parameter), complex if self.ranges is None else float)
        for k in np.flatnonzero(np.bincount(index)).tolist():
            (low, high), piece, t = self.spans[k], self.pieces[k], parameter[own := index == k]
            z = piece.point(t - self._shift(k))
            z[t <= low], z[t >= high] = piece.a, piece.b
            points[own] = z
        return points

    def parameter(self, points: Array) -> Array:
        found = np.full(len(points), complex(0, np.inf))
        for k, piece in enumerate(self.pieces):
            t = piece.parameter(points).real.clip(*piece.span)
            distance = np.abs(points - piece.point(t))
            found = np.where(distance < found.imag, t + self._shift(k) + 1j * distance, found)
        return found

    def nearest(self, points: Array) -> Array:
        feet = self.point(self.parameter(points).real)
        return feet if self.ranges else np.where(self.holds(points), points, feet)

    def grid(self, count: int) -> Array:
        each = count // len(self.spans) + 2
        return self.point(np.concatenate([Interval(*span).grid(each) for span in self.spans]))


def closed(pieces: Sequence[Piece]) -> tuple[Piece, ...]:
    """Start a closed curve furthest from 0, so that the parameter passes through zero unbroken."""
    k = int(np.argmax([abs(piece.a) for piece in pieces]))
    return (*pieces[k:], *pieces[:k])
