"""The best fit to samples in one variable, where q has no bound and r no constraint.

The exchange is fast but needs a start near the optimum. Differential correction converges from
any start, but slowly while q is far from its final shape. So the exchange is tried from AAA's
fit, then from the best fits of the degrees below, and after each correction step from there.
"""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice

import numpy as np

from ..._forms.barycentric import Barycentric
from ..._forms.roots import on_interval
from ..._samples import Samples
from ..._status import Step
from ..._types import EPS, NOISE, Array, Box, Degree, Interval
from ..levels.bracket import GAP, ROUNDING, Fit, credible, is_settled
from ..levels.constraints import read_constraints
from ..levels.question import Levels
from ..levels.spaces import LagrangeSpace
from .alternation import alternating, alternations_needed
from .exchange import exchange_iterates
from .references import References

logger = logging.getLogger(__name__)

# Above this degree, only every so many lower degrees try a direct start, and none takes LP steps.
HIGH_DEGREE, FOOTHOLDS = 30, 4
# The neighbouring degrees whose alternation is stretched. A new pair of poles takes two degrees,
# so with several singularities the degrees between are hard, and can be passed over.
STRIDE = 4
# Correction steps at one degree. From the degree below, ten is usual.
MAX_CORRECTIONS = 60
# The terms of the barycentric sum are usually within this many times f.
CANCELLING = 100
# An LP's bound counts where alternation already proves this share of it.
CONFIRMED = 0.5


@dataclass(frozen=True, eq=False)
class Best:
    """A fit without poles, its residual, and what is proved about its type's optimum."""

    form: Barycentric
    residual: Array
    lower_bound: float = 0.0
    alternation: Array | None = None

    @cached_property
    def error(self) -> float:
        return float(np.abs(self.residual).max(initial=0))


@dataclass
class Continuation:
    """Finds best fits to samples with positive weights, degree by degree where it must.

    `top` is the highest (m + n + 1) // 2 that will be asked for. If the samples stand for a
    `continuum`, which may be infinite, r has no pole on all of it, and alternation
    alone proves a bound.
    """

    samples: Samples
    box: Box
    top: int
    solver: str = "auto"
    prove: bool = True
    gap: float = GAP
    continuum: Interval | None = None
    history: list[Step] = field(default_factory=list)
    _solved: dict[Degree, Array] = field(default_factory=dict)

    def best(self, degree: Degree, guess: Barycentric | None = None) -> Best:
        """Return the best fit of this type, or the nearest to it that was found.

        A `guess` is nearly best already. A negative m allows r = 0 alone.
        """
        if degree[0] < 0 or not len(self.samples):
            zero = self._constant(0.0)
            return replace(zero, lower_bound=zero.error)
        degree = min(degree[0], len(self._references.distinct) - 1), degree[1]
        fit = self._certify(self._simplest, degree)
        if guess is not None and guess.values.any():
            fit = self._resume(fit, guess, degree)
        fit = self._solve(fit, degree, asked=True)
        # Where f changes sign more often than p can, r = 0 proves a bound whatever the fit.
        zero = self._certify(self._constant(0.0), degree) if self._is_open(fit) else fit
        return _better(fit, zero)

    def _solve(self, fit: Best, degree: Degree, *, asked: bool) -> Best:
        """Try the direct starts, and then work up from the degree below.

        At high degrees on the way to the one that was `asked` for, the costly means are spared.
        """
        (m, n), spare = degree, not asked and degree[1] > HIGH_DEGREE
        if not self.is_done(fit) and min(m, n) > 0:
            fit = self._exact(fit, min(m, n))
        if not spare or n % FOOTHOLDS == 0:
            starts = islice(self._references.direct(degree), 1 if spare else None)
            fit = self._try(fit, starts, degree)
        exact = fit.error <= 8 * self.rounding and fit.form.limit == degree
        if n > 0 and (exact or not self.is_done(fit)):
            lower = max(m - 1, 0), n - 1
            below = self._solve(self._certify(self._simplest, lower), lower, asked=False)
            floor = self._blur if n > HIGH_DEGREE else 8 * self.rounding
            if below.error <= min(1.5 * fit.error + self.rounding, floor):
                return Best(below.form, below.residual)
            fit = _better(fit, self._certify(below, degree))
            fit = self._try(fit, self._references.alternation_of(below.residual, degree), degree)
            for known in self._footing(degree, STRIDE):
                fit = self._try(fit, self._references.stretched(known, degree), degree)
        if self._is_open(fit) and (asked or not (spare or self._footing(degree, STRIDE - 1))):
            fit = self._correct(fit, degree)
        if fit.alternation is not None and fit.lower_bound > CONFIRMED * fit.error:
            self._solved[degree] = fit.alternation
        return fit

    def _footing(self, degree: Degree, reach: int) -> list[Array]:
        """Return the alternation points of the solved types that are up to `reach` lower."""
        lower = ((max(degree[0] - k, 0), degree[1] - k) for k in range(1, reach + 1))
        return [self._solved[each] for each in lower if each in self._solved]

    def _is_open(self, fit: Best) -> bool:
        return not self.is_done(fit) and fit.error - fit.lower_bound > self._blur

    @cached_property
    def _blur(self) -> float:
        """A gap between error and bound that the rounding of a high degree can account for."""
        return NOISE / 4 * self.samples.scale

    def is_done(self, fit: Best) -> bool:
        blurred = fit.error - fit.lower_bound <= min(self._blur, fit.error / 4)
        negligible = fit.error <= self._blur and len(fit.form.support) > HIGH_DEGREE
        return (
            blurred
            or negligible
            or is_settled(fit.error, fit.lower_bound, self.samples.scale, self.gap)
        )

    @cached_property
    def rounding(self) -> float:
        return ROUNDING * self.samples.scale

    @cached_property
    def _references(self) -> References:
        return References(self.samples, self.top, self._record)

    @cached_property
    def _spread(self) -> float:
        """The error that repeated measurements force on every fit."""
        f, w = self.samples.values, self.samples.all_weights
        if len(self._references.distinct) == len(f):
            return 0.0
        level, group = 0.0, np.cumsum(np.diff(self.samples.points, prepend=-np.inf) > 0) - 1
        last = np.append(self._references.distinct[1:], len(f)) - 1
        # Newton's method on the level at which the intervals f +- level / w first all overlap.
        while True:
            i, j = (np.lexsort((key - level / w, group))[last] for key in (f, -f))
            higher = float(((f[i] - f[j]) / (1 / w[i] + 1 / w[j])).max())
            if higher <= level:
                return level
            level = higher

    @cached_property
    def _simplest(self) -> Best:
        """The better of zero and the middle of the values."""
        f = self.samples.values
        return _better(self._constant(0.0), self._constant(f.min() / 2 + f.max() / 2))

    def _constant(self, value: float) -> Best:
        residual = self.samples.weighted(self.samples.values - value)
        return Best(Barycentric.constant(self.box[0][0], value), residual)

    def _record(self, kind: str, error: float) -> None:
        logger.debug("%s step: error %.6e", kind, error)
        self.history.append(Step(kind, float(error)))

    def _certify(self, fit: Best, degree: Degree, known: float = 0.0) -> Best:
        """Attach the lower bound that the fit's alternation proves for this type."""
        form = fit.form
        used = form.stated_degree if form.values.any() else None
        found = alternating(fit.residual, alternations_needed(degree, used))
        bound = 0.0
        if found is not None:
            # Rounding in evaluating the fit can alternate too, and proves nothing.
            terms = self.samples[found].weighted(form.term_sizes(self.samples.points[found]))
            noise = 2 * EPS * terms
            if used is not None and used[0] != used[1]:
                # One degree is lowered by cancellation, which such terms spoil too.
                noise += 10 * NOISE * np.maximum(terms - CANCELLING * self.samples.scale, 0)
            bound = float((np.abs(fit.residual[found]) - noise).min())
        return Best(
            form, fit.residual, max(bound, credible(known, fit.error), self._spread, 0.0), found
        )

    def _has_pole(self, form: Barycentric) -> bool:
        return self.prove and (self._space.dips(form) is not None or self._has_far_pole(form))

    def _has_far_pole(self, form: Barycentric) -> bool:
        return self.continuum is not None and len(on_interval(form.poles(), self.continuum)) > 0

    @cached_property
    def _space(self) -> LagrangeSpace:
        return LagrangeSpace((0, 0), self.box, self.samples)

    def _exact(self, fit: Best, degree: int) -> Best:
        """Return AAA's fit if it is at rounding level within this degree: none can be better."""
        near = degree > HIGH_DEGREE
        floor = self._blur if near else self.rounding
        iterates = self._references.aaa[: int(0.9 * degree) if near else degree + 1]
        for iterate in sorted(iterates, key=lambda iterate: iterate.error)[: 1 + 5 * near]:
            if iterate.error <= floor / self.samples.scale * np.abs(self.samples.values).max():
                form = iterate.form()
                found = Best(form, self.samples.residual(form))
                if found.error <= floor and not self._has_pole(found.form):
                    self._record("aaa", found.error)
                    return found
        return fit

    def _resume(self, fit: Best, form: Barycentric, degree: Degree) -> Best:
        """Run the exchange at the type of a fit that is nearly best, which may be a lower one."""
        guess, own = Best(form, self.samples.residual(form)), form.stated_degree
        reference = alternating(guess.residual, sum(own) + 2)
        if reference is not None and guess.error > self.rounding:
            guess = self._exchange(guess, reference, own)
        return fit if self._has_pole(guess.form) else _better(fit, self._certify(guess, degree))

    def _try(self, fit: Best, references: Iterator[Array], degree: Degree) -> Best:
        """Run the exchange from each reference in turn, until the fit is settled."""
        while not self.is_done(fit) and (reference := next(references, None)) is not None:
            fit = self._exchange(fit, reference, degree)
        return fit

    def _exchange(self, fit: Best, reference: Array, degree: Degree) -> Best:
        """Run the exchange, and return the best fit without poles that is then known."""
        found = [Best(*step) for step in exchange_iterates(self.samples, reference, degree)]
        for step in found:
            self._record("exchange", step.error)
        if found:
            bound = max(self._certify(found[-1], degree).lower_bound, fit.lower_bound)
            fit = replace(fit, lower_bound=credible(bound, fit.error) or fit.lower_bound)
        for step in sorted(found, key=lambda step: step.error):
            if step.error < fit.error and not self._has_pole(step.form):
                return self._certify(step, degree, fit.lower_bound)
        return fit

    def _correct(self, fit: Best, degree: Degree) -> Best:
        """Take correction steps, and try to finish by exchange after each."""
        (a, b), count = self.box[0], sum(degree) + 2
        guards = np.linspace(a, b, degree[1] + 2) if self.prove else np.empty(0)
        space = LagrangeSpace(degree, self.box, self.samples)
        none = read_constraints((), self.samples)
        levels = Levels(self.samples, space, guards, None, none, self.solver, self.prove)
        for _ in range(MAX_CORRECTIONS):
            level = fit.error * (1 - self.gap / 2)
            answer = levels.ask(level, Fit(fit.form, fit.error))
            obstructed = len(levels.rows.points) > len(self.samples) + len(guards)
            trusted = answer.lower_bound and self._trusts_lp(fit, degree, obstructed)
            bound = max(fit.lower_bound, answer.lower_bound if trusted else 0)
            form = answer.fit and answer.fit.form
            if not isinstance(form, Barycentric) or self._has_far_pole(form):
                return replace(fit, lower_bound=bound)
            fit = self._certify(Best(form, self.samples.residual(form)), degree, bound)
            self._record("correction", fit.error)
            reference = alternating(fit.residual, count)
            if reference is not None:
                fit = self._exchange(fit, reference, degree)
            if self.is_done(fit):
                break
        return fit

    def _trusts_lp(self, fit: Best, degree: Degree, obstructed: bool) -> bool:
        """Say whether an LP that finds nothing better than this fit proves it best.

        Unless poles or repeats are in the way, alternation marks the optimum, and without it the
        LP has only failed to resolve the change in q.
        """
        if self._spread or self.continuum:
            return bool(self._spread)
        swings = alternating(fit.residual, 2 + degree[0] // 2) if obstructed else None
        least = 0.0 if swings is None else np.abs(fit.residual[swings]).min()
        return bool(max(fit.lower_bound, least) > CONFIRMED * fit.error)


def _better(fit: Best, other: Best) -> Best:
    """Return the better of two fits, with the better of their lower bounds."""
    winner = other if other.error < fit.error else fit
    return replace(
        winner, lower_bound=credible(max(fit.lower_bound, other.lower_bound), winner.error)
    )
