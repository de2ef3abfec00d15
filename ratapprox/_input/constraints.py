"""Constraints that a user can put on a fit."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._base.errors import InputError, warn
from .._base.types import Array
from .._samples import Samples
from .arguments import read_numbers
from .callables import call


@dataclass(frozen=True)
class Interpolate:
    """Require r(point) = value. In several variables, `point` has one number for each.

    Examples
    --------
    >>> import ratapprox
    >>> x, exact_at_zero = np.linspace(0, 1, 200), ratapprox.Interpolate(0, 1)
    >>> r = ratapprox.minimax(np.exp, x, deg=1, constraints=[exact_at_zero])
    >>> print(f"{r(0):.12f}")
    1.000000000000
    """

    point: ArrayLike
    value: float


@dataclass(frozen=True)
class Bounds:
    """Require lower <= r <= upper.

    Each bound is a number, a callable with one argument per variable, or None. It holds on the
    points and on a Chebyshev grid of the domain. A number also holds between them, to 1e-6 of
    max|f| in one variable and to 1e-3 in several.
    """

    lower: float | Callable[..., Any] | None = None
    upper: float | Callable[..., Any] | None = None


@dataclass(frozen=True)
class Monotone:
    """Require r never to fall on its domain, or with ``increasing=False`` never to rise.

    It is for one variable, and makes sure that `inverse` works.

    Examples
    --------
    >>> import ratapprox
    >>> x, y = np.arange(8.0), [0, 0.1, 0, 1, 2, 2.1, 1.9, 2]
    >>> r = ratapprox.least_squares(y, x, deg=3, constraints=[ratapprox.Monotone()])
    >>> bool(r.derivative(np.linspace(0, 7, 1000)).min() > -1e-6)
    True
    """

    increasing: bool = True

    def __post_init__(self) -> None:
        if not isinstance(self.increasing, bool | np.bool):
            raise InputError(f"Monotone takes increasing=True or False, not {self.increasing!r}.")


Constraint = Interpolate | Bounds | Monotone | Callable[[Any, Any], Any]


@dataclass(frozen=True, eq=False)
class Constraints:
    """A fit's constraints, checked and sorted by kind: the `stated`, and a relative weight's.

    The `direction` is 1 if r must not fall, -1 if it must not rise, and otherwise 0.
    """

    points: Array
    values: Array
    bounds: tuple[Bounds, ...]
    convex: tuple[Callable[[Any, Any], Any], ...]
    stated: bool
    direction: int = 0

    def __bool__(self) -> bool:
        return bool(len(self.points) or self.bounds or self.convex)

    def size(self, samples: Samples) -> float:
        """Return the largest value that r is drawn to, by f or by these constraints."""
        forced = (
            samples.values.clip(*self.limits(samples.points)) if self.bounds else samples.values
        )
        return float(
            max(np.abs(each).max(initial=0) for each in (samples.values, forced, self.values))
        )

    def constant_limits(self) -> list[tuple[float, int]]:
        """Return each finite bound that is a number, with -1 for a lower one and 1 for an upper."""
        pairs = [pair for b in self.bounds for pair in ((b.lower, -1), (b.upper, 1))]
        numbers = [(limit, side) for limit, side in pairs if not (limit is None or callable(limit))]
        return [(float(limit), side) for limit, side in numbers if np.isfinite(limit)]

    def limits(self, points: Array) -> tuple[Array, Array]:
        """Return the lowest and the highest value that r may take at each point."""
        lower, upper = np.full(len(points), -np.inf), np.full(len(points), np.inf)
        for bounds in self.bounds:
            lower = np.maximum(lower, _limit(bounds.lower, points, -np.inf))
            upper = np.minimum(upper, _limit(bounds.upper, points, np.inf))
        if not (lower <= upper).all():
            raise InputError(
                "The constraints cannot be met: Bounds has lower above upper, or NaN, at "
                f"{points[(lower <= upper).argmin()]}. Loosen it."
            )
        return lower, upper


def read_constraints(given: Iterable[Constraint] | Constraint, samples: Samples) -> Constraints:
    """Check the constraints. The samples at which a relative weight pins r join them."""
    items = list(given) if isinstance(given, Iterable) else [given]
    for item in items:
        if isinstance(item, type) or not (
            isinstance(item, Interpolate | Bounds | Monotone) or callable(item)
        ):
            raise InputError(
                "constraints must hold Interpolate, Bounds, Monotone, or functions of the cvxpy "
                f"variables (p, q), not {item!r}."
            )
    directions = {1 if item.increasing else -1 for item in items if isinstance(item, Monotone)}
    if len(directions) > 1 or (directions and samples.variables > 1):
        raise InputError("Monotone is for one variable, and one direction.")
    if directions and samples.is_real and sum(directions) * trend(samples) < -0.8:
        wanted, seen = ("rising", "fall") if 1 in directions else ("falling", "rise")
        warn(f"Monotone asks for a {wanted} fit, but the samples {seen}. Check its direction.")
    pinned = samples[samples.pinned if samples.pinned is not None else slice(0)]
    points, values = list(pinned.points), list(pinned.values)
    for item in (item for item in items if isinstance(item, Interpolate)):
        point = read_numbers("The point of Interpolate", item.point).ravel()
        value = read_numbers("The value of Interpolate", item.value).ravel()
        both = np.concatenate([point, value])
        sized = (len(point), len(value)) == (samples.variables, 1)
        if not (sized and both.dtype.kind == "f" and np.isfinite(both).all()):
            raise InputError(
                f"constraints has {item}, which needs a point of {samples.variables} finite real "
                "number(s) and one such value."
            )
        points.append(point.reshape(samples.points.shape[1:]))
        values.append(value[0])
    return Constraints(
        np.array(points, float).reshape(-1, *samples.points.shape[1:]),
        np.array(values, float),
        tuple(item for item in items if isinstance(item, Bounds)),
        tuple(item for item in items if callable(item)),
        bool(items),
        sum(directions),
    )


def unmet(more: str = "") -> InputError:
    return InputError(
        "The constraints cannot be met by any fit of this degree that the search could find. "
        f"Loosen them, or raise deg{more}."
    )


def trend(samples: Samples) -> float:
    """Return the correlation of the values' ranks with their order, in one variable."""
    values = samples.values.reshape(len(samples), -1)[:, 0]
    ranks, order = np.unique(values, return_inverse=True)[1], np.arange(len(values))
    return float(np.corrcoef(ranks, order)[0, 1]) if ranks.any() else 0.0


def _limit(given: Any, points: Array, default: float) -> Array:
    if given is None:
        return np.array(default)
    limit = call(given, points, "Bounds") if callable(given) else read_numbers("Bounds", given)
    if limit.ndim != callable(given) or limit.dtype.kind == "c":
        raise InputError(f"Each of Bounds must be a real number or a callable, not {given!r}.")
    return limit
