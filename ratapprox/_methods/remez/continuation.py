"""The best fit to samples in one variable, where q has no bound and r no constraint.

The exchange is fast but needs a start near the optimum. Differential correction converges from
any start, but slowly while q is far from its final shape. So the exchange is tried from AAA's
fit, then from the best fits of the degrees below, and after each correction step from there.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice

import numpy as np

from ..._base.extrema import alternating
from ..._base.progress import History
from ..._base.types import NOISE, ROUNDING, Array, Degree, lower
from ..._certify.alternation import Alternation
from ..._certify.candidate import Candidate
from ..._certify.claims import GAP, Unchecked, is_closed
from ..._certify.duality import Repeats
from ..._certify.positivity import has_no_pole
from ..._forms.barycentric import Barycentric
from ..._problem import Problem
from ..bracket import Bracket
from ..descent import MAX_STEPS
from ..feasibility import FeasibilityLP
from ..signs import Flips, over_sign_patterns
from .exchange import exchange_iterates
from .references import References

# Intermediate degrees only supply a starting reference. Above this one, or once the budget is
# spent, they try just one start of their own, and skip the LP fallback.
HIGH_DEGREE = 30
# The lower degrees whose alternation is stretched. A new pair of poles takes two degrees, so with
# several singularities the degrees between are hard, and can be passed over.
STRIDE = 4


@dataclass(frozen=True, eq=False)
class Continuation:
    """Finds best fits of the problem's type and below, to within `gap`. Weights are positive.

    If `bounded`, the error counts out to infinity, so that r may not grow there.
    """

    problem: Problem
    history: History
    gap: float
    bounded: bool = False
    _solved: dict[Degree, Bracket] = field(default_factory=dict)
    _others: dict[Flips, "Continuation"] = field(default_factory=dict)

    def best(self, degree: Degree, last: Bracket | None = None) -> Bracket:
        """Return the best fit of this type, or the nearest to it that was found.

        `last` is the result on fewer samples. A negative m allows r = 0 alone.
        """

        def solve(flips: Flips, start: Bracket | None, is_rival: bool) -> Bracket:
            if flips and flips not in self._others:
                problem = replace(self.problem, flips=flips)
                self._others[flips] = Continuation(problem, self.history, self.gap, self.bounded)
            return self._others.get(flips, self)._best(degree, start, is_rival)

        def guess() -> Barycentric:
            return self._references.aaa[: degree[1] + 1][-1].form()

        return over_sign_patterns(self.problem.of_type(degree), solve, self.history, last, guess)

    def _best(self, degree: Degree, last: Bracket | None, is_rival: bool) -> Bracket:
        """Return the best fit with the problem's signs of q, or a proof that a rival beats it."""
        samples, (m, n) = self.problem.samples, degree
        domain, spare = self.problem.domain, (n - len(self.problem.flips)) % 2
        if spare and len(domain.parts) > 1 and np.isinf(domain.ranges or ()).all():
            # With no pole towards either infinity, the real poles all lie in the gaps.
            degree = min(m, n - 1) if self.bounded else m, n - 1
        zero = self._constant(0.0)
        if degree[0] < 0 or not samples.values.any():
            return Bracket(zero, Alternation.of(zero, degree, self.problem.flips))
        degree = min(degree[0], len(samples.groups) - 1), degree[1]
        bracket = self._simplest.with_alternation(self._simplest.fit, degree, self.problem)
        if last is not None:
            guess = Barycentric.of(last.fit.form, samples.points)
            fit, own = Candidate.of(guess, self.problem), guess.stated_degree
            bracket = self._resume(bracket.with_certificate(last.certificate), fit, degree, own)
        if is_rival and not self._is_done(bracket):
            lp, fit = FeasibilityLP(self.problem.of_type(degree), self.history), bracket.fit
            proof = lp.at(fit.error * (1 + GAP), fit, beat=fit.error).certificate
            if self._is_done(bracket := bracket.with_certificate(proof or Unchecked())):
                return bracket
        bracket = self._solve(bracket, degree, asked=True)
        # Where f changes sign more often than p can, r = 0 proves a bound whatever the fit.
        return bracket if self._is_done(bracket) else self._offer(bracket, [zero], degree)

    def _solve(self, bracket: Bracket, degree: Degree, *, asked: bool) -> Bracket:
        """Try the direct starts, and then work up from the degree below."""
        (m, n), brief = degree, not asked and (degree[1] > HIGH_DEGREE or self.history.is_spent)
        if not self._is_done(bracket) and min(m, n) > 0:
            bracket = self._offer(bracket, self._exact(min(m, n)), degree)
        starts = islice(self._references.direct(degree), int(n % STRIDE == 0) if brief else None)
        bracket = self._exchange(bracket, starts, degree)
        # An exact fit of the full type may have pole-zero pairs to spare.
        spare = bracket.fit.error <= self._floor(n) and max(bracket.fit.form.degree) >= max(degree)
        if n > 0 and (spare or not self._is_done(bracket)):
            below = self._below(lower(degree)).fit
            if below.error <= min(1.5 * bracket.fit.error + self._floor(0), self._floor(n)):
                return Bracket(below)
            bracket = self._resume(bracket, below, degree, degree)
            for known in self._footing(degree, STRIDE):
                bracket = self._exchange(bracket, self._references.stretched(known, degree), degree)
        if asked or not (brief or self._footing(degree, STRIDE - 1)):
            bracket = self._correct(bracket, degree)
        self._solved[degree] = bracket
        return bracket

    def _below(self, degree: Degree) -> Bracket:
        return self._solved.get(degree) or self._solve(self._simplest, degree, asked=False)

    def _footing(self, degree: Degree, reach: int) -> list[Array]:
        """Return the alternation points of the solved types that are up to `reach` lower."""
        types = (lower(degree, k) for k in range(1, min(reach, degree[1]) + 1))
        solved = ((self._solved[each], each) for each in types if each in self._solved)
        closed = ((known.fit, each) for known, each in solved if known.is_closed(0.5))
        found = (Alternation.of(fit, each, self.problem.flips) for fit, each in closed)
        return [proof.reference.points for proof in found if len(proof.reference)]

    def _floor(self, n: int) -> float:
        """Return the error that the rounding of this degree can account for."""
        return min(ROUNDING * (1 + n / 2), NOISE / 4) * self.problem.samples.scale

    def _is_done(self, bracket: Bracket) -> bool:
        fit, n = bracket.fit, bracket.fit.form.degree[1]
        bound, scale = bracket.certificate.bound, fit.samples.scale
        floor, left = self._floor(n * (n > HIGH_DEGREE)), fit.error - bound
        if is_closed(fit.error, bound, scale, self.gap) or fit.error <= floor:
            return True
        # No search closes a gap that is the fit's own rounding.
        return NOISE * scale < left <= 1e-8 * scale and left <= 2 * fit.rounding

    @cached_property
    def _references(self) -> References:
        problem, top = self.problem, (sum(self.problem.degree) + 1) // 2
        return References(problem.samples, top, self.history, problem.flips)

    @cached_property
    def _simplest(self) -> Bracket:
        middle = self._constant(self.problem.samples.midrange)
        return Bracket(middle, Repeats(self.problem.samples)).with_fit(self._constant(0.0))

    def _constant(self, value: float) -> Candidate:
        return Candidate.of(Barycentric.constant(0.0, value), self.problem)

    def _exact(self, degree: int) -> list[Candidate]:
        """Return AAA's fits within this degree that are at rounding level: none can be better."""
        samples, floor = self.problem.samples, self._floor(degree)
        level = floor / samples.scale * np.abs(samples.values).max()
        exact = (step for step in self._references.aaa[: degree + 1] if step.error <= level)
        fits = (Candidate.of(step.form(), self.problem) for step in islice(exact, STRIDE))
        return [fit for fit in fits if fit.error <= floor and fit.pole_free]

    def _offer(self, bracket: Bracket, fits: list[Candidate], degree: Degree) -> Bracket:
        """Take the best of these fits that has no barred pole, and the bound that it proves."""
        for fit in sorted(fits, key=lambda fit: fit.error):
            clear = (has_no_pole(fit.form, part) for part in self.problem.barred)
            if fit.error > bracket.fit.error or all(clear):
                return bracket.with_fit(fit).with_alternation(fit, degree, self.problem)
        return bracket

    def _resume(self, bracket: Bracket, fit: Candidate, degree: Degree, own: Degree) -> Bracket:
        """Run the exchange at the type `own` from the peaks of a fit's error, and offer the fit."""
        found = alternating(fit.residual, sum(own) + 2)
        bracket = self._exchange(bracket, [] if found is None else [found], degree, own)
        return self._offer(bracket, [fit], degree)

    def _exchange(
        self, bracket: Bracket, starts: Iterable[Array], degree: Degree, own: Degree | None = None
    ) -> Bracket:
        """Run the exchange from each reference in turn, until one is enough."""
        for start in () if self._is_done(bracket) else starts:
            if fits := list(exchange_iterates(self.problem, start, own or degree, self.history)):
                bracket = self._offer(bracket, fits, degree)
                if bracket.fit is not fits[-1]:  # whose level is the highest, even if it has a pole
                    bracket = bracket.with_alternation(fits[-1], degree, self.problem)
            if self._is_done(bracket) or self.history.is_spent:
                break
        return bracket

    def _correct(self, bracket: Bracket, degree: Degree) -> Bracket:
        """Take correction steps, and try to finish by exchange after each."""
        lp = FeasibilityLP(self.problem.of_type(degree), self.history)
        for _ in range(MAX_STEPS):
            fit, blur = bracket.fit, NOISE / 4 * self.problem.samples.scale
            blurred = fit.error - bracket.certificate.bound <= blur
            if blurred or self._is_done(bracket) or self.history.is_spent:
                break
            step = lp.at(fit.error * (1 - self.gap / 2), fit, beat=fit.error)
            if step.fit is None:
                return bracket.with_certificate(step.certificate) if step.certificate else bracket
            self.history.record("correction", step.fit.error)
            bracket = self._resume(bracket, step.fit, degree, degree)
        return bracket
