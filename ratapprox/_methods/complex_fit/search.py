"""The best complex fit to some samples: correction steps, from one start after another."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np

from ..._base.progress import History
from ..._base.types import NOISE, ROUNDING, Degree, lower
from ..._certify.candidate import Candidate
from ..._certify.claims import GAP, Unchecked
from ..._certify.squares import WeightedSquares
from ..._domains import Domain
from ..._forms import Form
from ..._forms.barycentric import Barycentric
from ..._forms.linearised import Linearised
from ..._samples import Samples
from ..._status import Status
from ..aaa_steps.clean_up import has_pole_inside
from ..bracket import Bracket
from ..lawson import lawson_iterates
from ..loewner import aaa_iterates
from .correction import corrections
from .relaxation import relaxations

# The Lawson steps that make a start of AAA's fit, and the semidefinite programs if that fails.
LAWSON_STEPS, RELAXATIONS = 10, 12
# Correction steps from one start. Beside a branch point they gain a digit in about five.
MAX_STEPS = 40


@dataclass(frozen=True, eq=False)
class Search:
    """Finds best fits to within `gap`. If `whole`, the samples stand for all of the boundary.

    `any_poles` admits every fit. Without `proving`, no work goes into the lower bound alone.
    """

    samples: Samples
    domain: Domain
    history: History
    gap: float = GAP / 4
    whole: bool = False
    any_poles: bool = False
    proving: bool = True

    def best(self, degree: Degree, last: Bracket | None = None) -> Bracket:
        """Return the optimum, or if its poles are not admissible, a close fit whose poles are.

        `last` is the result on fewer samples.
        """
        count = len(np.unique(self.samples.points))
        degree = min(degree[0], count - 1), min(degree[1], count - 1)
        optimum = self._optimum(degree, last)
        if self._admits(optimum.fit):
            return optimum
        found = replace(optimum, fit=self._constant)
        if has_pole_inside(optimum.fit):
            found = self._descend(found, self._constant, degree, self._admits)
            return replace(found, stop=Status.POLES_INSIDE)
        if degree[1]:
            fallback = replace(self, proving=False, gap=0.01)
            found = self._descend(
                found, fallback.best(lower(degree, 1 + degree[1] // 4)).fit, degree, self._admits
            )
        return found if self.whole else replace(found, stop=Status.PASSED_OVER)

    def _optimum(self, degree: Degree, last: Bracket | None) -> Bracket:
        """Return the closest fit that is found, wherever its poles lie."""
        bracket = Bracket(self._constant, last.certificate if last else Unchecked())
        start = last.fit.form if last else self._start(degree)
        bracket = self._descend(bracket, self._candidate(start), degree)
        # A first grid misses the peaks, so its proof would have to be made again.
        rough = (self.whole and last is None) or bracket.fit.error <= NOISE * self.samples.scale
        if rough or not self.proving or self._is_done(bracket, 3):
            return bracket
        best, starts = Barycentric.of(bracket.fit.form, self.samples.points), []
        space = Linearised.around(best, self.samples, degree)
        for proof, form in islice(relaxations(space, bracket.fit.error, GAP / 5), RELAXATIONS):
            self.history.spend(10 * self._cost(degree))
            starts.append(self._candidate(form))
            self.history.record("relaxation", starts[-1].error)
            bracket = bracket.with_certificate(proof)
            if self._is_done(bracket, 3) or self.history.is_spent:
                return bracket
        for fit in sorted(starts, key=lambda fit: fit.error)[:2]:
            bracket = self._descend(bracket, fit, degree)
        return bracket

    def _start(self, degree: Degree) -> Form:
        """Return the best of some Lawson steps from AAA's poles, unless its fit is exact."""
        samples, rounding = self.samples.merged(), 4 * ROUNDING * np.abs(self.samples.values).max()
        for iterate in aaa_iterates(Samples(samples.points, samples.values), degree[1]):
            if iterate.error <= rounding:
                break
        if iterate.error <= rounding and len(iterate.support) <= degree[0] + 1:
            return iterate.form()
        space = Linearised.around(iterate.form(), self.samples, degree)
        steps = islice(lawson_iterates(space), LAWSON_STEPS)
        form, error = min(steps, key=lambda step: step[1], default=(self._constant.form, np.inf))
        self.history.record("lawson", error)
        return form

    def _descend(
        self,
        bracket: Bracket,
        fit: Candidate,
        degree: Degree,
        admits: Callable[[Candidate], bool] = bool,
    ) -> Bracket:
        """Take correction steps while they gain, and the bound that each one's multipliers give."""
        if not admits(fit) or self._is_done(bracket := bracket.with_fit(fit)):
            return bracket
        start = Barycentric.of(fit.form, self.samples.points)
        steps = corrections(start, self.samples, degree, self.gap / 20)
        for form, multipliers in islice(steps, MAX_STEPS):
            self.history.spend(self._cost(degree))
            before, fit = fit, self._candidate(form)
            self.history.record("correction", fit.error)
            proof, start = WeightedSquares(start, self.samples, degree, multipliers), form
            bracket = bracket.with_certificate(proof)
            if not (fit.error < before.error and admits(fit)):
                break
            if self._is_done(bracket := bracket.with_fit(fit)) or self.history.is_spent:
                break
        return bracket

    def _is_done(self, bracket: Bracket, gaps: int = 1) -> bool:
        fit, scale = bracket.fit, self.samples.scale
        left = fit.error - bracket.certificate.bound
        return left <= max(gaps * self.gap * fit.error, 4 * ROUNDING * scale)

    def _admits(self, fit: Candidate) -> bool:
        return self.any_poles or (fit.is_proved if self.whole else fit.is_admissible("forbid"))

    @cached_property
    def _constant(self) -> Candidate:
        f = self.samples.values
        middle = (f.real.min() / 2 + f.real.max() / 2) + 1j * (f.imag.min() / 2 + f.imag.max() / 2)
        value = middle if np.iscomplexobj(f) else middle.real
        return self._candidate(Barycentric.constant(self.samples.points[0], value))

    def _candidate(self, form: Form) -> Candidate:
        return Candidate(form, self.samples, self.domain)

    def _cost(self, degree: Degree) -> float:
        return len(self.samples) * (sum(degree) + 20) ** 2 / 20
