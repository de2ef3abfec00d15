"""The user's constraints, and passivity, as sources of cuts."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np

from ..._base.extrema import cells, climb, distinct_maxima, highest_by_label, local_maxima
from ..._base.types import Array
from ..._domains import Domain, positivity_grid
from ..._forms import Form
from ..._input.constraints import Constraints
from ..._response import PASSIVE, Response, as_matrices, gain
from ..._samples import Samples
from .cuts import NO_CUTS, Cuts

# As a share of f's size: what a constraint may be missed by, in a search and in the end.
ROUGH, EXACT = 1e-6, 1e-10
# The excess over passivity that is left to the last scaling, as a share of the RMS error.
EXCESS = 0.2
# The step over which a slope is taken, as a share of the distance to the nearest pole.
SLOPE_STEP = 1e-4


@dataclass(frozen=True, eq=False)
class Shape:
    """`Interpolate`, `Bounds` and `Monotone`, for r in this `unit`.

    They are checked on a grid. If `exact`, one variable is also searched between its points.
    """

    constraints: Constraints
    domain: Domain
    samples: Samples
    unit: float
    exact: bool = False

    is_strict: ClassVar[bool] = True

    @cached_property
    def fixed(self) -> Cuts:
        points, values = self.constraints.points, self.constraints.values / self.unit
        return Cuts.at(points, 1.0, values) + Cuts.at(points, -1.0, -values)

    @cached_property
    def _grid(self) -> Array:
        x = self.samples.points[:: len(self.samples) // 500 + 1]
        grid = positivity_grid(self.domain, 0)
        return np.union1d(x, grid) if x.ndim == 1 else np.concatenate([x, grid])

    def _grid_beside(self, poles: Array) -> Array:
        near = (poles.real + np.outer(np.linspace(-3, 3, 13), poles.imag)).ravel()
        return np.union1d(self._grid, near[self.domain.holds(near)])

    def is_monotone(self, form: Form) -> bool:
        """Say whether a function in the user's own unit keeps to the direction."""
        x = self._grid_beside(form.poles())

        def excess(t: Array) -> Array:
            cuts = self._slope(t, form.poles())
            return np.asarray(cuts.coefficients[:, 0] * cuts.sample(form) / self.unit)

        return len(x) == 1 or not len(replace(self, exact=True)._peaks(x, excess(x), excess))

    def watch(self, fit: Any) -> Callable[[Array], Cuts]:
        if not (self.constraints.bounds or self.constraints.direction):
            return lambda _: NO_CUTS
        poles = fit.family.poles(fit.denominator) if self._grid.ndim == 1 else None
        x = self._grid if poles is None else self._grid_beside(poles)
        kinds = [(make, make(x, poles)) for make in self._kinds]
        on_grid = [cuts.rows(cuts.sample(fit.p_at)) for _, cuts in kinds]

        def violated(numerator: Array) -> Cuts:
            found, c = NO_CUTS, numerator.ravel()
            for (make, cuts), rows in zip(kinds, on_grid, strict=True):

                def excess(t: Array, make: Any = make) -> Array:
                    at = make(t, poles)
                    return np.asarray(at.rows(at.sample(fit.p_at)) @ c - at.bounds)

                found += make(self._peaks(x, rows @ c - cuts.bounds, excess), poles)
            return found

        return violated

    def _peaks(self, x: Array, heights: Array, excess: Callable[[Array], Array]) -> Array:
        """Return the points at which a condition is violated most."""
        if x.ndim > 1:
            found = np.flatnonzero(heights > (EXACT if self.exact else ROUGH))
            found = found[highest_by_label(cells(x, 100)[found], heights[found])]
            return np.asarray(x[found[:30]])
        found = distinct_maxima(heights, EXACT / 10)
        if not self.exact or heights.max() > ROUGH:
            return np.asarray(x[found[heights[found] > ROUGH]])
        # Between two points, a peak rises by less than the heights around it differ.
        rise = np.ptp(heights.take(found + np.arange(-2, 3)[:, None], mode="clip"), axis=0)
        found = found[heights[found] + rise > EXACT / 10]
        around = x.take(found + np.arange(-1, 2)[:, None], mode="clip")
        places, tops = climb(excess, around, EXACT / 10)
        return np.asarray(places[tops > EXACT])

    @cached_property
    def _kinds(self) -> list[Callable[[Array, Any], Cuts]]:
        """Functions that give one kind of cut at any points, given the poles."""
        sides = [np.isfinite(side).any() for side in self.constraints.limits(self._grid)]
        kinds: list[Any] = [partial(self._bound, k) for k in (0, 1) if sides[k]]
        return kinds + [self._slope] * bool(self.constraints.direction and len(self._grid) > 1)

    def _bound(self, side: int, x: Array, _: Any) -> Cuts:
        sign = 2 * side - 1
        return Cuts.at(
            x, sign, np.minimum(sign * self.constraints.limits(x)[side] / self.unit, 1e9)
        )

    def _slope(self, x: Array, poles: Array) -> Cuts:
        """The slope counts as the change that it would make on the way to the nearest pole."""
        a, b = self._grid[[0, -1]]
        reach = np.abs(x[:, None] - poles).min(axis=1, initial=b - a).clip(1e-9 * np.abs(x))
        steps = SLOPE_STEP * reach
        left = np.minimum(x - steps / 2, b - steps).clip(a)
        return Cuts.at(left, -self.constraints.direction / SLOPE_STEP, 0.0, steps)


@dataclass(frozen=True, eq=False)
class Passivity:
    """One kind of passivity for r in this `unit`. A last scaling removes what excess is left.

    It is checked on a grid. If `exact`, the peaks between its points are searched for.
    """

    kind: str
    unit: float
    exact: bool = False
    fixed: Cuts = NO_CUTS

    is_strict: ClassVar[bool] = False

    def watch(self, fit: Any) -> Callable[[Array], Cuts]:
        family, (measure, limit) = fit.family, PASSIVE[self.kind]
        axis, shape = family.axis, family.samples.values.shape[1:]
        own = axis.frequencies(family.samples.points[:: len(family.samples) // 100 + 1])
        grid = np.union1d(axis.grid(family.poles(fit.denominator)), own)
        basis = fit.p_at(axis.points(grid))
        least = np.linalg.norm(fit.data - fit.bases.p @ fit.free) ** 2

        def violated(numerator: Array) -> Cuts:
            values = as_matrices((basis @ numerator).reshape(len(grid), *shape))
            if not np.isfinite(values).all():
                return NO_CUTS
            squares = least + np.sum((numerator - fit.free) ** 2)
            tolerance = EXCESS * np.sqrt(squares / np.sum(fit.weights**2) / numerator.shape[1])
            heights, level = measure(values), limit / self.unit + tolerance + 10 * EXACT
            found = local_maxima(heights)
            places, values = grid[found], values[found][heights[found] > level]
            places = places[heights[found] > level]
            if self.exact and not len(places):
                response = Response(
                    family.fractions(fit, numerator), axis, np.abs(family.samples.values).max()
                )
                places, heights = response.peaks(measure, own)
                places = places[heights > level]
                values = response.at(places)
            return self._cuts(axis.points(places), values, limit / self.unit)

        return violated

    def _cuts(self, points: Array, values: Array, limit: float) -> Cuts:
        """Return a cut for each singular value, or each eigenvalue, that is beyond the limit."""
        if PASSIVE[self.kind][0] is gain:
            left, sizes, right = np.linalg.svd(values, full_matrices=False)
        else:
            sizes, left = np.linalg.eigh(-(values + values.conj().mT) / 2)
            right = -left.conj().mT
        k, j = np.nonzero(sizes > limit)
        products = (left[k, :, j, None] * right[k, j][:, None]).conj()
        return Cuts.at(points[k], products.reshape(len(k), values[:1].size or 1), limit)
