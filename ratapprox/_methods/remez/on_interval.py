"""The best fit on a whole interval: that on a grid, to which the peaks of its error are added."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..._base.extrema import subdivide
from ..._base.progress import History
from ..._base.types import EPS, NOISE, Array, Degree
from ..._certify.alternation import Alternation
from ..._certify.candidate import Candidate
from ..._certify.claims import WHOLE_GAP
from ..._certify.continuum import measured
from ..._certify.duality import Repeats
from ..._domains import Periodic
from ..._domains.continuum import Continuum
from ..._forms.barycentric import Barycentric
from ..._forms.reduction import Reduction
from ..._problem import Problem, Scope
from ..._samples import Samples
from ..active_set import on_active_set
from ..bracket import Bracket
from .continuation import Continuation


@dataclass(frozen=True, eq=False)
class IntervalRemez:
    """Finds best fits of any type to a function on an interval."""

    function: Continuum
    parity: str | None
    history: History

    @cached_property
    def reduction(self) -> Reduction:
        function = self.function
        parity, samples = function.parity(self.parity), function.sample(function.grid)
        return Reduction.on(function.domain, samples, parity, function.zeros[0])

    def best(self, degree: Degree) -> Bracket:
        bracket = self._by_usable_types(degree)
        blur = WHOLE_GAP / 2 * bracket.fit.error + NOISE * bracket.fit.samples.rounding_scale
        stop = self.function.obstacle(blur) or bracket.stop
        return replace(bracket, scope=Scope(degree, self.parity), stop=stop)

    def _by_usable_types(self, degree: Degree) -> Bracket:
        """Return the best fit, by way of the types that can follow f to an infinite end."""
        function, even = self.function, self.reduction.parity is not None
        if any(degree) and function.has_two_limits:
            ends = Samples(np.zeros(2), function(function.grid[[0, -1]]))
            return Bracket(self._on_grids((0, 0)).fit, Repeats(ends))
        (m, n), limit = function.usable(degree, even), function.limit
        if m >= n or limit is None:
            return self._on_grids((m, n))
        # Where q has the higher degree, r vanishes at infinity and misses f by its limit.
        square = self._on_grids(function.usable((m, m), even))
        at_infinity = Alternation(Barycentric.constant(0.0, 0.0), limit, (-1, n))
        proof = min(square.certificate, at_infinity, key=lambda proof: proof.bound)
        square = Bracket(square.fit, proof)
        if square.fit.error <= limit.scale:
            return square
        return self._on_grids((m, n)).with_fit(square.fit).with_certificate(square.certificate)

    def _on_grids(self, degree: Degree) -> Bracket:
        """The best error on any grid is a lower bound for the interval."""
        function, reduction, degree = self.function, self.reduction, self.reduction.degree(degree)
        grid, ends = self._grid, function.grid[[0, -1]]

        def solve(x: Array, last: Bracket | None) -> Bracket:
            problem = self._problem(x, degree)
            # The first grid misses the peaks by more than the final gap.
            gap = WHOLE_GAP / 4 if last else 0.01
            if last is None and repeated is not None:
                last = Bracket(Candidate.of(repeated[0], problem))
            return self._on_grid(problem, last, gap)

        def check(x: Array, part: Bracket) -> tuple[Candidate, Array]:
            reference = reduction.inverse(
                Alternation.of(part.fit, degree).reference.points, function.domain.span
            )
            form = reduction.restore(part.fit.form)
            fit, peaks = measured(form, function, reduction.mirrored(self._searched(x, part), ends))
            self.history.record("extrema", fit.error)
            # After the first, a finer grid cannot help where it is not what keeps the bracket open.
            slack, noise = part.fit.error - part.certificate.bound, EPS * fit.samples.rounding_scale
            first = x is start and slack > NOISE * fit.samples.rounding_scale
            stalled = not first and fit.error - part.fit.error <= max(slack / 2 - noise, noise)
            if stalled or fit.error - part.certificate.bound <= WHOLE_GAP / 2 * fit.error:
                return fit, x[:0]
            sparse = np.flatnonzero(np.diff(x.searchsorted(reference)) < 8)
            new = np.append(peaks, np.linspace(reference[sparse], reference[sparse + 1], 6))
            return fit, new[(grid[0] <= new) & (new <= grid[-1])]

        start = subdivide(grid, 1 + 20 * max(sum(degree), 0) // len(grid))
        if (repeated := self._repeated(degree[1] // 2)) is not None:
            start = np.union1d(start, repeated[1])
        fit, _, last = on_active_set(start, solve, check, rounds=15)
        return Bracket(fit, last.certificate)

    @cached_property
    def _grid(self) -> Array:
        """The function's grid. Under a parity, its longer side is enough."""
        (a, b), grid = self.function.domain.span, self.function.grid
        if self.reduction.parity is None:
            return grid
        return grid[grid >= 0] if b >= -a else grid[grid <= 0]

    def _problem(self, x: Array, degree: Degree) -> Problem:
        function, whole = self.function, self.reduction.domain(self.function.domain)
        samples = self.reduction.reduce(function.with_jumps_joined(function.distinct(x)))
        return Problem.free(samples, whole, degree, *whole.parts)

    def _continuation(self, problem: Problem, gap: float) -> Continuation:
        bounded = len(self.function.far) > 0 and self.function.weight is None
        return Continuation(problem, self.history, gap, bounded)

    def _on_grid(self, problem: Problem, last: Bracket | None, gap: float) -> Bracket:
        return self._continuation(problem, gap).best(problem.degree, last)

    def _searched(self, x: Array, part: Bracket) -> Array:
        """Return the points from which the peaks of a fit on the grid x are searched for."""
        return x

    def _repeated(self, harmonics: int) -> tuple[Barycentric, Array] | None:
        """If f repeats within its period, return the best fit to one repeat, and its samples.

        That is only a start, as a function of the whole period's t. Without it, most of the types
        on the way would be degenerate.
        """
        function, domain = self.function, self.function.domain
        if not isinstance(domain, Periodic) or (count := function.repeats(harmonics)) == 1:
            return None
        step, n = domain.period / count, harmonics // count
        part = replace(function, domain=Periodic(domain.a, domain.a + step))
        fit = IntervalRemez(part, None, self.history).best((n, n)).fit
        x = np.add.outer(step * np.arange(count), fit.samples.points).ravel().clip(*domain.span)
        repeats = Samples(x, np.column_stack([fit.form(x), fit.form.denominator(x)]))
        whole, n = self.reduction.reduce(repeats).merged(), count * max(fit.form.degree)
        t, (values, q) = whole.points, whole.values.T
        log_q = np.log(np.abs(q)) + n * np.log1p(t * t)
        return Barycentric.through(t, values, log_q, (2 * n, 2 * n)), x
