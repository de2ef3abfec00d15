"""Linear conditions on r's values, and the least change that meets them."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Protocol

import numpy as np

from ..._base.types import Array

# A cut may be missed, at a cost of the miss over this, squared. So there is always a solution,
# and a descent can start from a q for which no p meets them all.
SOFTNESS = 1e-8


@dataclass(frozen=True, eq=False)
class Cuts:
    """For each row, Re(coefficients . v) <= bound.

    v holds all functions' values at a point. Where there is a step, it holds their differences
    across that step instead.
    """

    points: Array
    coefficients: Array
    bounds: Array
    steps: Array

    @classmethod
    def at(cls, points: Array, coefficients: Any, bounds: Any, steps: Any = 0.0) -> "Cuts":
        """Return cuts on one function, or with a row of coefficients for each point."""
        zeros = np.zeros(len(points))
        rows = coefficients if np.ndim(coefficients) == 2 else (zeros + coefficients)[:, None]
        return cls(points, rows, zeros + bounds, zeros + steps)

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, index: Any) -> "Cuts":
        return Cuts(*(getattr(self, field.name)[index] for field in fields(self)))

    def __add__(self, other: "Cuts") -> "Cuts":
        if not (len(self) and len(other)):
            return self if len(self) else other
        pairs = ((getattr(self, f.name), getattr(other, f.name)) for f in fields(self))
        return Cuts(*map(np.concatenate, pairs))

    def sample(self, evaluate: Callable[[Array], Array]) -> Array:
        """Return v for some functions."""
        if not self.steps.any():
            return evaluate(self.points)
        both = evaluate(np.append(self.points + self.steps, self.points))
        ahead, here = both[: len(self)], both[len(self) :]
        return np.asarray(ahead - (here.T * (self.steps != 0)).T)

    def rows(self, basis: Array) -> Array:
        """Return the matrix that takes a numerator, flattened, to the left sides."""
        rows = (basis[:, :, None] * self.coefficients[:, None]).real
        return np.asarray(rows.reshape(len(self), basis.shape[1] * rows.shape[2]))


NO_CUTS = Cuts.at(np.empty(0), 0.0, 0.0)


class Limits(Protocol):
    """Conditions that hold everywhere, and so are infinitely many cuts."""

    # Whether a cut that is still violated in the end makes a fit useless.
    is_strict: ClassVar[bool]

    @property
    def fixed(self) -> Cuts:
        """The cuts that are always there."""

    def watch(self, fit: Any) -> Callable[[Array], Cuts]:
        """Return a function from a numerator for this fit's q to the cuts that it violates."""


def least_distance(rows: Array, room: Array) -> tuple[Array, float, Array]:
    """Return the shortest w with rows @ w <= room, the cost of any misses, and which rows bind.

    Lawson and Hanson, "Solving least squares problems" (1974), chapter 23.
    """
    from scipy.optimize import nnls  # slow to import

    binding = np.zeros(len(room), bool)
    if not (np.isfinite(rows).all() and np.isfinite(room).all()):
        return np.zeros(rows.shape[1]), np.inf, binding
    if room.min(initial=0) >= 0:
        return np.zeros(rows.shape[1]), 0.0, binding
    norms = np.hypot(np.linalg.norm(rows, axis=1), SOFTNESS)
    matrix = np.vstack([rows.T, SOFTNESS * np.eye(len(room))]) / norms
    # Only the rows' products with each other count, and the triangle has the same.
    short = np.linalg.qr(matrix, "r") if len(matrix) > 3 * len(room) else matrix
    room, goal = room / norms, np.append(np.zeros(len(short)), 1)
    unit = -room.min()
    for _ in range(3):
        # The method is accurate if w comes out of size one.
        try:
            weights, left = nnls(np.vstack([short, -room / unit]), goal, maxiter=30 * len(room))
        except RuntimeError:
            return np.zeros(rows.shape[1]), np.inf, binding
        if left > 1e-2:
            break
        unit /= max(left, 1e-8)
    w = -matrix @ weights * (unit / max(left, 1e-8) ** 2)
    return w[: rows.shape[1]], float(np.sum(w[rows.shape[1] :] ** 2)), weights > 0
