"""The search for the least sum of squares, which has local minima.

It climbs a ladder of types. Each starts from the fits below it and keeps the best of them if it
finds nothing better, so that a higher type never fits worse.
"""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from ..._base.progress import History
from ..._base.terms import Terms
from ..._base.types import Degree, lower
from ..._certify.candidate import Candidate
from ..._domains import Domain
from ..._samples import Samples
from .chebyshev_family import ChebyshevFamily
from .cuts import Limits
from .damped import damped_fit
from .pole_family import PoleFamily
from .variable_projection import Projection, descend, sanathanan_koerner

# The ladder has a rung for every type while its degree times its unknowns is at most this.
DENSE_RUNGS = 2500
# The relative gain in the sum of squares that ends a descent, and its most steps: for comparing
# starts, for a rung, for the final fit, and beyond the dense rungs, where minima are near alike.
SCREEN, RUNG, FINE, LARGE = (1e-2, 4), (3e-4, 40), (1e-10, 30), (3e-3, 40)
# Rounds that restrict q, to keep out the poles and peaks that a fit may not have.
RESTRICTIONS = 4


class Rung(NamedTuple):
    """An admissible fit, its last step's gain, and the closest fit whatever its poles."""

    projection: Projection
    fit: Candidate
    gain: float
    closest: Projection

    @property
    def loss(self) -> float:
        """The RMS error, with the cost of any limits that are missed."""
        penalty = self.projection.numerator.penalty / self.fit.samples.values.size
        return math.hypot(self.fit.rms, math.sqrt(penalty))


@dataclass(frozen=True, eq=False)
class Ladder:
    """Finds fits of any type to one family's samples. A `rough` one follows only its best start."""

    base: PoleFamily | ChebyshevFamily
    domain: Domain
    rule: str
    history: History
    limits: Limits | None = None
    rough: bool = False
    _rungs: dict[Degree, Rung] = field(default_factory=dict)

    def finished(self, degree: Degree, samples: Samples) -> Rung:
        """Return a rung's fit, brought to its minimum on these samples."""
        rung = self.rung(degree)
        family, same = rung.projection.family, samples is self.base.samples
        if same and not self.is_dense(family.degree):
            return rung
        effort = FINE if self.is_dense(family.degree) else LARGE
        final = self.admissible(rung.projection.on(samples), effort)
        if same:
            return final if final and final.loss <= rung.loss else rung
        return final or self.finished(lower(family.degree), samples)

    def is_feasible(self, degree: Degree) -> bool:
        return self.limits is None or self.rung(degree).projection.is_feasible

    def passes_over(self, degree: Degree) -> bool:
        """Say whether a fit with under half the error was not admissible."""
        fit, _, _, closest = self.rung(degree)
        return not fit.is_exact and 4 * _squares(closest) < _squares(fit)

    def rung(self, degree: Degree) -> Rung:
        if degree not in self._rungs:
            self._rungs[degree] = self._climb(degree)
        return self._rungs[degree]

    def _climb(self, degree: Degree) -> Rung:
        below = [self.rung(each) for each in self._below(degree)]
        best = min(below, key=lambda rung: rung.loss, default=None)
        if best and best.projection.is_exact:
            return best
        family = self.base.of_type(degree, self.base.samples)
        known = {id(fit): fit for rung in below for fit in (rung.projection, rung.closest)}
        known = {} if family.real and not self.is_dense(degree) else known
        first, *others = (Projection(family, start) for start in family.starts([*known.values()]))
        # With the free fit's q only a constant may keep to the limits, and no step leaves it.
        others += [first] * bool(self.limits)
        starts = [
            start.within(self.limits) for start in (sanathanan_koerner(first, 6, RUNG[0]), *others)
        ]
        starts.sort(key=_squares)
        if len(others) > 1 and not self.rough:
            starts = sorted((descend(start, *SCREEN)[0] for start in starts), key=_squares)
        effort = SCREEN if self.rough else RUNG if self.is_dense(degree) else LARGE
        runs, closest = [(start, effort) for start in starts[: 1 if self.rough else 2]], starts[0]
        sure = starts[:1]
        if isinstance(family, ChebyshevFamily) and not self.rough:
            # This is the direct route's start. At a high type, the others must beat its result.
            runs.insert(0, (damped_fit(family)[0].within(self.limits), LARGE))
            sure = [runs[0][0], *sure * self.is_dense(degree)]
        for start, effort in runs:
            if (
                best
                and best.projection.sum_of_squares <= start.sum_of_squares
                and start not in sure
            ):
                continue
            found = self.admissible(start, effort)
            if start is starts[0]:
                closest = found.closest if found else start
            if found and (best is None or found.loss < best.loss):
                best = found
        if not best or (not self.is_dense(degree) and best in below):
            best = self.rung(lower(degree)) if any(degree) else self._last_resort(starts[0])
        self.history.record("least squares", best.fit.error)
        return best._replace(closest=closest)

    def _last_resort(self, constant: Projection) -> Rung:
        """Return the fit of type (0, 0), which is the last resort also if it is not admissible."""
        family = constant.family
        return Rung(
            constant, Candidate(family.form(constant), family.samples, self.domain), 0, constant
        )

    def _below(self, degree: Degree) -> list[Degree]:
        """Return the types to start from. Stable poles have a good start of their own."""
        m, n = degree
        if not self.is_dense(degree):
            return [(0, 0)] if self.base.real else [lower(degree, (n + 1) // 2)] * (n > 0)
        beside = [(m - 1, n)] * (m > 0) + [(m, n - 1)] if m * n <= 20 else [(min(degree),) * 2]
        # In a box of many variables, any q of degree one may come too near 0 in some corner.
        plane = [(1, 0)] * (degree == (1, 1) and self.base.samples.variables > 1)
        return [lower(degree, k) for k in (1, 2) if k <= n] + plane + beside * (0 < n != m)

    def is_dense(self, degree: Degree) -> bool:
        samples = self.base.samples
        size = Terms.of(samples.variables, max(degree), getattr(self.base, "caps", ())).size
        return degree[1] * size * (1 + samples.values[0].size) <= DENSE_RUNGS or degree[1] < 3

    def admissible(self, fit: Projection, effort: tuple[float, int]) -> Rung | None:
        """Descend, and descend again with q more restricted for as long as the rule is broken."""
        closest = None
        for _ in range(RESTRICTIONS):
            fit, gain = descend(fit, *effort)
            if fit.sum_of_squares == math.inf:
                break
            closest = closest or fit
            candidate = Candidate(fit.family.form(fit), fit.family.samples, self.domain)
            if candidate.is_admissible(self.rule):
                return Rung(fit, candidate, gain, closest)
            fit = fit.family.restricted(fit, candidate, self.rule)
        return None


def _squares(fit: Projection) -> float:
    return fit.sum_of_squares
