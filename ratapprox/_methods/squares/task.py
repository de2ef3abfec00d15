"""A least-squares fit from its options to its result: the degree, the loss and the limits."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import dropwhile
from typing import Any, cast

import numpy as np

from ..._base.progress import History
from ..._base.terms import Caps
from ..._base.types import NOISE, Degree, lower
from ..._certify.candidate import Candidate
from ..._domains import Domain
from ..._domains.axis import Axis
from ..._forms.coefficients import foci
from ..._forms.kernels import power_of_two
from ..._forms.reduction import Reduction
from ..._input.constraints import Constraints, unmet
from ..._input.unknowns import Unknowns
from ..._response import PASSIVE, Response
from ..._samples import Samples
from ..._status import Status
from .chebyshev_family import ChebyshevFamily
from .cross_validation import cross_validate, is_smooth
from .damped import direct_fit
from .growth import Growth, regularised
from .limits import Passivity, Shape
from .pole_family import PoleFamily
from .robust import LOSSES, OUTLYING, Loss, against_neighbours, standardised
from .search import FINE, LARGE, Ladder
from .subsampling import subsample
from .variable_projection import Projection, descend

# The search compares fits on about this many samples, and only the best goes on to all of them.
SEARCH_POINTS = 1500
# For a robust loss: the searches, each without the outliers of the last, and the steps after each.
SEARCHES, REWEIGHTINGS = 4, 100
# The factor on the error that a small gain outside the band may cost. In a large fit, passivity
# that costs no more needs no other poles.
CHEAP = 1.25


@dataclass(frozen=True, eq=False)
class Solution:
    """A fit as the search holds it and as the user gets it, with what the search can say of it."""

    projection: Projection
    fit: Candidate
    stop: Status = Status.LEAST_SQUARES
    scores: dict[int, float] = field(default_factory=dict)
    noise: float | None = None


@dataclass(frozen=True, eq=False)
class Task:
    """The checked arguments. Without a `degree` it is chosen, and with `atol` it is a limit."""

    samples: Samples
    domain: Domain
    rule: str
    degree: Degree | None
    caps: Caps
    atol: float | None
    axis: Axis | None
    passive: str | None
    constraints: Constraints
    history: History
    # Whether each step searches for violated constraints between the points of their grid.
    is_exact: bool = False

    def solve(self, loss: str) -> Solution:
        found = self._robust(LOSSES[loss]) if loss in LOSSES else self._search(self._data)
        if self._shape is None:
            return found
        exact = found.projection.within(
            self._shape if self.is_exact else replace(self._shape, exact=True)
        )
        # Where q leaves p little room, a tiny violation can be all that a fit rests on.
        if (
            not self.is_exact
            and exact.sum_of_squares > 1.01 * found.projection.sum_of_squares + NOISE**2
        ):
            return replace(self, is_exact=True).solve(loss)
        if not exact.is_feasible:
            raise unmet()
        return replace(found, projection=exact, fit=self._restored(exact))

    @cached_property
    def _reduction(self) -> Reduction:
        return Reduction.on(self.domain, self.samples)

    @cached_property
    def _unit(self) -> float:
        return power_of_two(self.constraints.size(self.samples))

    @cached_property
    def _data(self) -> Samples:
        """The samples that carry weight, with values and weights of size one."""
        samples = self.samples
        weights = samples.all_weights / (samples.all_weights.max() or 1.0)
        if samples.pinned is not None:
            weights = np.where(samples.pinned, 1e6, weights)  # which makes r vanish with f
        data = Samples(samples.points, samples.values / self._unit, weights)
        return self._reduction.reduce(data[weights > 0])

    @property
    def _error_unit(self) -> float:
        """What turns a weighted error on `_data` into the user's."""
        return float(self._unit * (self.samples.all_weights.max() or 1.0))

    @cached_property
    def _unknowns(self) -> Unknowns:
        return Unknowns(self._data, bool(self.axis), self.caps)

    @cached_property
    def _shape(self) -> Shape | None:
        stated = self.constraints.stated
        return (
            Shape(self.constraints, self.domain, self._data, self._unit, self.is_exact)
            if stated
            else None
        )

    def _restored(self, projection: Projection) -> Candidate:
        form = projection.family.form(projection).scaled(self._unit)
        return Candidate(self._reduction.restore(form), self.samples, self.domain)

    def _ladder(self, data: Samples, degree: Degree) -> Ladder:
        part = subsample(data, max(SEARCH_POINTS, 10 * self._unknowns.count(degree)))
        domain, family = self._reduction.domain(self.domain), cast(Any, None)
        if part.variables > 1:
            family = ChebyshevFamily(part, (0, 0), domain.ranges or foci(part.points), self.caps)
        family = family or PoleFamily.of(part, domain, self.axis)
        return Ladder(family, domain, self.rule, self.history.unrecorded(), self._shape)

    def _search(self, data: Samples) -> Solution:
        if self.atol is not None:
            return self._lowest(data, self.atol)
        if self.degree is not None:
            degree = self._unknowns.determined(self._reduction.degree(self.degree))
            return self._of_type(self._ladder(data, degree), degree, data, asked=True)
        step, unknowns = self._reduction.degree((1, 1))[1], self._unknowns
        degrees, ladder = (
            [n for n in unknowns.degrees_to_try() if not n % step],
            self._ladder(data, (1, 1)),
        )
        if self.axis and not self._shape:
            growth = Growth(cast(PoleFamily, ladder.base), (degrees[-1],) * 2)
            found = self._grown(growth, n := growth.smallest(), data)
            scores = growth.held_out()
        else:
            usable = [*dropwhile(lambda k: not ladder.is_feasible((k, k)), degrees)]
            n, scores = (
                cross_validate(ladder, usable) if len(usable) > 1 else ((usable or [step])[0], {})
            )
            n = step if len(degrees) == 1 else n
            found = self._of_type(ladder, unknowns.determined((n, n)), data, asked=False)
        is_cut_off = found.stop is Status.LEAST_SQUARES and not unknowns.fits_in_memory(n + 1)
        scores = {k // step: self._error_unit * score for k, score in scores.items()}
        return replace(found, scores=scores, stop=Status.DEGREE_LIMIT if is_cut_off else found.stop)

    def _of_type(self, ladder: Ladder, degree: Degree, data: Samples, *, asked: bool) -> Solution:
        family, fit, stop = ladder.base, None, Status.LEAST_SQUARES
        if isinstance(family, ChebyshevFamily) and asked:
            start = direct_fit(family.of_type(degree, family.samples))
            if start is not None:
                projection, gain = descend(start.on(data).within(ladder.limits), *LARGE)
                fit = self._restored(projection)
        if fit is None or not fit.is_admissible(self.rule):
            projection, _, gain, _ = ladder.finished(degree, data)
            fit = self._restored(projection)
            if asked and self.rule == "auto" and ladder.passes_over(degree):
                stop = Status.PASSED_OVER
        if gain > LARGE[0] and not projection.is_exact and projection.is_feasible:
            stop = Status.STILL_DESCENDING
        return self._made_passive(Solution(projection, fit, stop), data)

    def _grown(self, growth: Growth, n: int, data: Samples) -> Solution:
        free = growth.fit(n).on(data)
        # Where the device itself is large outside the band, as a capacitor is, r must be too.
        trials = (regularised(free, strength) for strength in (1, 1e-3))
        cheap = (fit for fit in trials if _squares_on(fit, data) <= CHEAP**2 * free.sum_of_squares)
        projection = next(cheap, None) or descend(free, *LARGE)[0]
        return self._made_passive(Solution(projection, self._restored(projection)), data)

    def _lowest(self, data: Samples, atol: float) -> Solution:
        """Go up through the types until one reaches the tolerance, or they stop gaining."""
        fits = list[Solution]()
        for found in self._ascending(data, atol):
            # A robust fit is judged without its outliers, which the data leave out.
            own = _squares_on(found.projection, data) / data.values.size
            rms = found.fit.rms if data is self._data else self._error_unit * math.sqrt(own)
            if found.projection.is_feasible and rms <= atol:
                return replace(found, stop=Status.TOLERANCE_REACHED)
            if found.projection.is_exact:
                return replace(found, stop=Status.BELOW_ROUNDING)
            fits.append(found)
            earlier = min((each.fit.rms for each in fits[: len(fits) // 2]), default=math.inf)
            is_open = data.variables == 1 and is_smooth(found.fit.residual) and not self.axis
            if len(fits) >= 6 * (1 + 3 * is_open) and found.fit.rms > earlier / 1.25:
                break
        best = min(fits, key=lambda each: (not each.projection.is_feasible, each.fit.rms))
        return replace(best, stop=Status.DEGREE_LIMIT)

    def _ascending(self, data: Samples, atol: float) -> Iterator[Solution]:
        step, most = self._reduction.degree((1, 1))[1], self._unknowns.degrees_to_try()[-1]
        top = self._unknowns.determined(
            self._reduction.degree(self.degree) if self.degree else (most, most)
        )
        ladder = self._ladder(data, (1, 1))
        if self.axis and not self._shape:
            growth = Growth(cast(PoleFamily, ladder.base), top)
            # A descent can gain this much over the quick fits.
            first = growth.lowest(1.2 * atol / self._error_unit)
            return (self._grown(growth, n, data) for n in range(first, top[1] + 1))
        types = (lower(top, k) for k in range(max(top), -1, -1))
        return (
            self._of_type(ladder, each, data, asked=True) for each in types if not each[1] % step
        )

    def _made_passive(self, found: Solution, data: Samples) -> Solution:
        """Find the nearest passive numerator, and where that costs much, move the poles too."""
        if self.passive is None or self.axis is None:
            return found
        (measure, limit), fit, form = (
            PASSIVE[self.passive],
            found.projection,
            cast(Any, found.fit.form),
        )
        if Response(form, self.axis, self._unit).peaks(measure)[1].max() > limit:
            limits, free = Passivity(self.passive, self._unit), fit.on(data)
            fit = free.within(limits)
            is_small = self._ladder(data, (1, 1)).is_dense(fit.family.degree)
            if is_small or fit.sum_of_squares > CHEAP**2 * free.sum_of_squares:
                fit = min(
                    fit,
                    regularised(free).on(data).within(limits),
                    key=lambda each: each.sum_of_squares,
                )
                fit = descend(fit, *LARGE)[0]
            fit = fit.within(replace(limits, exact=True))
            form = self._restored(fit).form
            self.history.record("passivity", self.samples.error(form))
        passive = replace(
            found.fit, form=Response(form, self.axis, self._unit).made_passive(self.passive)
        )
        return replace(found, projection=fit, fit=passive, stop=Status.LEAST_SQUARES)

    def _robust(self, loss: Loss) -> Solution:
        """Search without the outliers, let Cauchy's loss say which those are, and repeat."""
        data, cauchy, stable = self._data, LOSSES["cauchy"], replace(self, passive=None)
        sizes = against_neighbours(data)
        for _ in range(SEARCHES):
            found = stable._search(data[sizes <= OUTLYING])
            before, (fit, sizes, scale) = sizes, self._reweighted(found.projection, cauchy)
            if np.array_equal(before > OUTLYING, sizes > OUTLYING):
                break
        if loss is not cauchy:
            fit, sizes, scale = self._reweighted(fit, loss)
        noise = (
            self._error_unit * scale * loss.noise(sizes, self._unknowns.count(fit.family.degree))
        )
        stop = Status.ROBUST if found.stop.converged else found.stop
        found = replace(found, projection=fit, fit=self._restored(fit), noise=noise)
        return replace(self._made_passive(found, fit.family.samples), stop=stop)

    def _reweighted(self, fit: Projection, loss: Loss) -> tuple[Projection, Any, float]:
        """Return the fit once its weights have settled, with its errors in their unit."""
        data, unknowns = (
            self._data,
            self._unknowns.count(fit.family.degree) - len(self.constraints.points),
        )
        ladder, weights = self._ladder(data, fit.family.degree), np.zeros(len(data))
        for _ in range(REWEIGHTINGS):
            sizes, scale = standardised(data.residual(fit.family.form(fit)), data, unknowns)
            weighted = loss.reweighted(data, sizes)
            if np.allclose(weights, weights := weighted.all_weights, 1e-4, 0):
                break
            if (rung := ladder.admissible(fit.on(weighted), (FINE[0], 3))) is None:
                break
            fit = rung.projection
        return fit, sizes, scale


def _squares_on(fit: Projection, data: Samples) -> float:
    """Return the sum of squares on the samples that come first in a fit's own."""
    return float(np.linalg.norm((fit.data - fit.fitted)[: len(data)]) ** 2)
