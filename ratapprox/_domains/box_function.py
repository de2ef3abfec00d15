"""A function on a whole box, which is called once at each point that anyone asks for."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from .._base.errors import InputError
from .._base.extrema import nearest
from .._base.types import NOISE, Array
from .._input.arguments import read_box, read_choice
from .._input.callables import call, call_weight, takes_arrays
from .._input.limits import MAX_BOX_VARIABLES
from .._samples import Samples
from .box import Box

# The points of the first scan in two variables, if f takes arrays and if it does not. Each further
# variable doubles them, up to four.
SCAN, SCALAR_SCAN = 2**14, 2**12
# The share of each angle's range that the scan moves to either end, where errors are largest.
# Every fourth point has more for each variable beyond two, or hardly any would lie on an edge.
ON_FACE, ON_EDGE = 0.03, 0.15
# The places that are searched for a jump, and the halvings, which stay well above rounding.
JUMPS, HALVINGS = 8, 30
# An angle over which any f that can be fitted is all but linear, yet single precision is not.
CLOSE = 1e-5


@dataclass(eq=False)
class BoxFunction:
    """f and a weight on a box, with all the `samples` that have been taken so far.

    They start with a scan. Any number of its first points are spread over the whole box.
    """

    f: Callable[..., Any]
    box: Box
    weight: Callable[..., Any] | str | None = None
    samples: Samples = field(init=False)
    scanned: int = field(init=False)
    _rows: dict[bytes, int] = field(init=False, default_factory=dict)

    def __post_init__(self) -> None:
        variables = len(self.box.ranges)
        trial = self.box.point(np.full((2, variables), [[0.4], [0.6]]))
        count = (SCAN if takes_arrays(self.f, trial) else SCALAR_SCAN) << min(variables - 2, 2)
        share = ON_FACE + ON_EDGE * (variables - 2) * (np.arange(count)[:, None] % 4 == 3)
        angles = _spread(count, variables) * (1 + 2 * share) - share
        self.rows(np.vstack([self.box.grid(2)[:count], self.box.point(angles)]))
        self.scanned = len(self.samples)
        if not self.samples.all_weights.any():
            raise InputError("weight is zero on the whole box. Make it positive somewhere.")

    @property
    def spacing(self) -> float:
        """The usual distance between the scan's points, in the box's angles."""
        return float(self.scanned ** (-1 / len(self.box.ranges)))

    def rows(self, points: Array) -> Array:
        """Return the points' indices among the samples, and sample those that are new."""
        known, count = self._rows, len(self._rows)
        keys = np.ascontiguousarray(points + 0.0).view(f"V{8 * points.shape[1]}").ravel().tolist()
        rows = np.array([known.setdefault(key, len(known)) for key in keys], np.intp)
        if len(known) > count:
            distinct, first = np.unique(rows, return_index=True)
            new = self._sample(points[first[distinct >= count]])
            self.samples = self.samples.joined(new) if count else new
        return rows

    @cached_property
    def jump(self) -> float:
        """The largest weighted jump that halving finds between the most unlike neighbours."""
        scan = self.samples[: min(self.scanned, SCALAR_SCAN)]
        pairs = nearest(scan.points, scan.points, 2)[1]
        steps = np.abs(np.diff(scan.values[pairs], axis=1))[:, 0]
        pairs, sizes = pairs[np.argsort(-steps)[:JUMPS]], []
        for _ in range(HALVINGS):
            middle = self.rows(self.box.nearest(self.samples.points[pairs].mean(axis=1)))
            halves = np.abs(self.samples.values[pairs] - self.samples.values[middle, None])
            pairs = np.column_stack([pairs[range(len(pairs)), halves.argmax(axis=1)], middle])
            sizes.append(halves.max(axis=1) * self.samples.all_weights[middle])
        # A cusp's step goes on falling, and noise is found everywhere.
        least = (
            20 * self.noise(np.arange(len(scan)), lambda x: 0 * x[:, 0])
            + NOISE * self.samples.scale
        )
        steady = (sizes[-1] > 0.9 * sizes[-10]) & (sizes[-1] > least)
        return float(sizes[-1][steady].max(initial=0))

    def noise(self, rows: Array, r: Callable[[Array], Array]) -> float:
        """Return how far f - r usually is from a cubic through values close to these samples."""
        angles = self.box.angles(self.samples.points[rows[:: len(rows) // 30 + 1]]).clip(0.01, 0.99)
        near = np.array([self.rows(self.box.point(angles + CLOSE * k)) for k in range(1, 6)])
        fourth = np.diff(self.samples[near.ravel()].residual(r).reshape(near.shape), 4, axis=0)
        return float(np.median(np.abs(fourth)) / 7)

    def refuse_poles(self) -> None:
        """Refuse an f whose largest value has fallen far at a very small distance all around."""
        top = self.samples[[np.abs(self.samples.values).argmax()]]
        axes = np.eye(self.samples.variables)
        around = self.rows(
            self.box.point(self.box.angles(top.points) + CLOSE * np.vstack([axes, -axes]))
        )
        falls = np.abs(self.samples.values[around]) < 0.7 * np.abs(top.values)
        self._refuse(
            "f seems to be unbounded",
            top.points,
            falls.reshape(2, -1).all(axis=0).any(keepdims=True),
        )

    def _sample(self, points: Array) -> Samples:
        values = call(self.f, points)
        rows = values.reshape(len(points), -1)
        self._refuse("f is NaN", points, np.isnan(rows).any(axis=1))
        self._refuse("f is unbounded", points, np.isinf(rows).any(axis=1))
        if self.weight is None:
            return Samples(points, values)
        if callable(self.weight):
            return Samples(points, values, call_weight(self.weight, points))
        size = np.abs(rows).max(axis=1)
        first = (self.samples.values if hasattr(self, "samples") else values)[0]
        crossed = (
            values * np.sign(first) < 0 if values.ndim == 1 and np.isrealobj(values) else False
        )
        vanishes = crossed | (size <= 1 / np.finfo(float).max)
        self._refuse(
            "weight='relative' needs an f without zeros, but f reaches or passes 0",
            points,
            vanishes,
        )
        return Samples(points, values, 1 / size)

    def _refuse(self, cause: str, points: Array, bad: Any) -> None:
        if bad.any():
            place = ", ".join(f"{x:.16g}" for x in points[bad.argmax()])
            raise InputError(f"{cause} at ({place}). Mend it there, or narrow the box {self.box}.")


def read_box_function(f: Any, ends: Any, weight: Any) -> BoxFunction:
    """Check the arguments of a best fit on a whole box."""
    if not callable(f):
        raise InputError("minimax needs a callable f with a box, or f with its points.")
    if not callable(weight):
        read_choice("weight", weight, (None, "relative"))
    if len(ends) > MAX_BOX_VARIABLES:
        raise InputError(
            f"The box has {len(ends)} variables, and the limit for a whole box is "
            f"{MAX_BOX_VARIABLES}. Pass an array of sample points, of shape (N, d)."
        )
    box = read_box(ends, len(ends), infinite=True, name="box")
    if not np.isfinite(box).all():
        raise InputError(
            f"A box must be finite, not {ends!r}. Map each variable to a finite range."
        )
    return BoxFunction(f, Box(box), weight)


def _spread(count: int, variables: int) -> Array:
    """Return the multiples of one vector, modulo one, which fill the unit cube evenly (Kronecker).

    Its entries are powers of the root of x**(d + 1) = x + 1, which for d = 1 is the golden ratio.
    """
    root = np.roots([1, *[0] * (variables - 1), -1, -1]).real.max()
    step = (root ** -np.arange(1.0, variables + 1)).round(12)
    spread: Array = (0.5 + np.outer(np.arange(count), step)) % 1
    return spread
