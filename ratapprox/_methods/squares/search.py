"""The search for the least sum of squares of one type, which has local minima."""

from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple

from ..._samples import Samples
from ..._types import Array, Degree
from .chebyshev_family import ChebyshevFamily
from .pole_family import PoleFamily
from .thinning import thinned
from .variable_projection import Projection, descend, linearised_steps

AnyFamily = PoleFamily | ChebyshevFamily
# Starts are compared on about this many samples, and only the best goes on to all of them.
SCREENING_POINTS = 1500
# Up to this degree, the fits of the two degrees below give further starts. Above it, the fit
# of half the degree does, but for stable fits, whose first start is good.
CHAIN_DEGREE = 10
LINEARISED_STEPS = 6
# The relative gain in the sum of squares that ends a descent, and its most steps: for a rough
# fit, for comparing starts, for the best start, and above the chain, where minima are near alike.
ROUGH, SCREEN, FINE, LARGE = (1e-2, 6), (1e-3, 15), (1e-10, 200), (3e-3, 40)
# A descent whose last step gained less than this has converged.
CONVERGED = 1e-5
# The relative gain for which poles move. Less can be had by fitting the noise.
WORTH_MOVING = 0.03
# Rounds of guarding against poles that a fit brings into the domain.
MAX_GUARDS = 5
# In several variables the data shows a pole where allowing one lowers the sum this many times.
SHOWN = 100


class Solved(NamedTuple):
    family: AnyFamily
    fit: Projection
    converged: bool
    poles_inside: bool


@dataclass
class SquaresSearch:
    """Finds fits of any type to one family's samples, and keeps the rough ones for later starts."""

    base: AnyFamily
    rule: str
    _rough: dict[Degree, Solved] = field(default_factory=dict)
    _thinned: dict[int, Samples] = field(default_factory=dict)

    def rough(self, degree: Degree) -> Solved:
        """Return a good fit to a part of the samples, quickly."""
        if degree not in self._rough:
            self._rough[degree] = self._solve(degree, thorough=False)
        return self._rough[degree]

    def best(self, degree: Degree) -> Solved:
        """Return the best fit that any start leads to. An exact one has the lowest degree."""
        solved, (m, n) = self._solve(degree, thorough=True), degree
        while solved.fit.is_exact and n > 0:
            m, n = max(m - 1, 0), n - 1
            lower = self._solve((m, n), thorough=True)
            if not lower.fit.is_exact:
                break
            solved = lower
        return solved

    def _solve(self, degree: Degree, thorough: bool) -> Solved:
        (m, n), samples = degree, self.base.samples
        steps = [2, 1]
        if n > CHAIN_DEGREE:
            steps = [] if self.base.real else [n - max(CHAIN_DEGREE, n // 2)]
        below = [self.rough((max(m - k, 0), n - k)) for k in steps if k <= n]
        whole: AnyFamily = replace(self.base, degree=degree)
        wanted = max(SCREENING_POINTS, 10 * len(next(whole.starts([]))))
        if wanted not in self._thinned:
            self._thinned[wanted] = thinned(samples, wanted)
        part: AnyFamily = replace(whole, samples=self._thinned[wanted])
        family, free, guesses = whole if thorough else part, None, list[Array]()
        for _ in range(MAX_GUARDS):
            screen: AnyFamily = replace(family, samples=part.samples)
            starts = [*screen.starts([solved.fit for solved in below]), *guesses]
            fit = _screened([Projection(screen, start) for start in starts], thorough)
            if thorough and isinstance(screen, PoleFamily):
                fit = _relocated(screen, fit)
            if family.samples is not part.samples:
                fit = Projection(family, fit.denominator)
            gain = 0.0
            if thorough:
                fit, gain = descend(fit, *(FINE if n <= CHAIN_DEGREE else LARGE))
            verdict, free = family.judge(fit, self.rule), free or fit
            if not len(verdict.spurious) or samples.box is None:
                break
            family = family.guarding(fit, verdict.spurious)
            guesses = [family.admissible(fit.denominator)]
        else:
            return self._solve((m, n - 1), thorough)
        shown = (
            samples.variables > 1 and self.rule == "auto" and SHOWN * _squares(free) < _squares(fit)
        )
        converged = gain < (CONVERGED if n <= CHAIN_DEGREE else LARGE[0]) or fit.is_exact
        return Solved(family, free if shown else fit, converged, shown or verdict.any_inside)


def _screened(fits: list[Projection], thorough: bool) -> Projection:
    """Descend from the linearised fit and from the other starts, or the best of those alone."""
    first, *others = fits
    if first.bases.q.shape[1] == 1:
        return first
    linearised = min([first, *islice(linearised_steps(first), LINEARISED_STEPS)], key=_squares)
    if linearised.is_exact or (thorough and not others):
        return linearised
    if not thorough:
        return descend(min([linearised, *others], key=_squares), *ROUGH)[0]
    return min((descend(fit, *SCREEN)[0] for fit in [linearised, *others]), key=_squares)


def _relocated(family: PoleFamily, fit: Projection) -> Projection:
    """Move the least useful poles to where the fit is worst, for as long as that pays."""
    for _ in range(family.degree[1] // 2):
        swapped = [] if fit.is_exact else [Projection(family, p) for p in family.swaps(fit)]
        if not swapped:
            break
        trial = descend(min(swapped, key=_squares), *SCREEN)[0]
        if not _squares(trial) < (1 - WORTH_MOVING) * _squares(fit):
            break
        fit = trial
    return fit


def _squares(fit: Projection) -> float:
    return fit.sum_of_squares
