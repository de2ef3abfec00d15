"""The best fit to samples in one variable by the exchange, which sees only some of many."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..._base.extrema import peaks
from ..._base.progress import History
from ..._base.types import ROUNDING, Array, Degree
from ..._certify.candidate import Candidate
from ..._certify.claims import GAP
from ..._problem import Problem
from ..active_set import ladder, on_active_set, worst_of_stretches
from ..bracket import Bracket
from .continuation import Continuation

# Up to twice this many samples are fitted as they are. Of more, this many are active at first.
FIRST_POINTS = 2000


@dataclass(frozen=True, eq=False)
class Remez:
    """Finds best fits of a free problem's type and below."""

    problem: Problem
    history: History

    def best(self, degree: Degree) -> Bracket:
        """Return the best fit of a type. The best error on a subset is a lower bound for all."""
        samples = self.problem.samples
        if len(samples) <= 2 * FIRST_POINTS:
            return self._first.best(degree)

        def solve(rows: Array, last: Bracket | None) -> Bracket:
            return (self._first if last is None else self._on(rows)).best(degree, last)

        def check(_: Array, part: Bracket) -> tuple[Candidate, Array]:
            fit = Candidate.of(part.fit.form, self.problem)
            found, level = peaks(fit.residual), part.fit.error * (1 + 1e-9)
            found = found[fit.misses[found] > level + ROUNDING * samples.scale]
            found = found[np.argsort(-fit.misses[found])[: 2 * sum(degree) + 10]]
            return fit, np.append(found, self._around(found[:2]))

        fit, _, last = on_active_set(self._first_rows, solve, check, rounds=30)
        return Bracket(fit, last.certificate)

    def _on(self, rows: Array) -> Continuation:
        part = replace(self.problem, samples=self.problem.samples[rows])
        return Continuation(part, self.history, GAP / 2)

    @cached_property
    def _first(self) -> Continuation:
        if len(self.problem.samples) > 2 * FIRST_POINTS:
            return self._on(self._first_rows)
        return Continuation(self.problem, self.history, GAP / 2)

    @cached_property
    def _first_rows(self) -> Array:
        """Samples that are spread like Chebyshev points, and more around the roughest places."""
        samples = self.problem.samples
        rough = np.abs(np.diff(samples.weighted(samples.values), 4))
        worst = worst_of_stretches(rough, 100)
        spread = np.sin(np.linspace(0, np.pi / 2, FIRST_POINTS)) ** 2 * (len(samples) - 1)
        roughest = worst[np.argsort(-rough[worst])[:6]] + 2
        return np.union1d(np.rint(spread).astype(np.intp), self._around(roughest))

    def _around(self, centres: Array) -> Array:
        count = len(self.problem.samples)
        return np.ravel(np.add.outer(centres, ladder(10 * count / FIRST_POINTS)).clip(0, count - 1))
