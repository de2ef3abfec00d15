"""The best fit on a whole interval: that on a grid, to which the peaks of its error are added."""

from dataclasses import dataclass

import numpy as np

from ..._base.errors import InputError
from ..._base.extrema import subdivide
from ..._base.progress import History
from ..._base.types import EPS, NOISE, Array, Degree
from ..._certify.alternation import Alternation
from ..._certify.candidate import Candidate
from ..._certify.claims import WHOLE_GAP
from ..._certify.continuum import measured
from ..._certify.duality import Repeats
from ..._domains.continuum import Continuum
from ..._forms.barycentric import Barycentric
from ..._input.constraints import read_constraints
from ..._samples import Samples
from ..active_set import on_active_set
from ..bracket import Bracket, alternation
from ..problem import Problem
from .continuation import Continuation
from .reduction import Reduction


@dataclass(frozen=True, eq=False)
class IntervalRemez:
    """Finds best fits of any type to a function on an interval."""

    function: Continuum
    reduction: Reduction
    history: History

    @classmethod
    def of(cls, function: Continuum, parity: str | None, history: History) -> "IntervalRemez":
        found, (a, b) = function.parities(), function.domain.span
        if parity is not None and a < 0 < b and parity not in found:
            raise InputError(
                f"parity={parity!r}, but f is not {parity}, or the weight is not even. "
                "Leave parity out, or use a domain on one side of zero."
            )
        if parity is None and a == -b and found and not len(function.jumps):
            parity = found[0]  # the best fit is unique, so it has f's parity
        relative = isinstance(function.weight, str)
        return cls(function, Reduction.of(parity, relative, function.zeros[0], (a, b)), history)

    def best(self, degree: Degree) -> Bracket:
        """Return the best fit of a type, by way of the types that can follow f to an infinite end."""
        function, even = self.function, self.reduction.parity is not None
        if any(degree) and function.has_two_limits:
            ends = Samples(np.zeros(2), function(function.far))
            return Bracket(self._on_grids((0, 0)).fit, Repeats(ends))
        (m, n), limit = function.usable(degree, even), function.limit
        if m >= n or limit is None:
            return self._on_grids((m, n))
        # Where q has the higher degree, r vanishes at infinity and misses f by its limit.
        square = self._on_grids(function.usable((m, m), even))
        at_infinity = Alternation(Barycentric.constant(0.0, 0.0), limit, (-1, n))
        square = Bracket(
            square.fit, min(square.certificate, at_infinity, key=lambda proof: proof.bound)
        )
        if square.fit.error <= limit.scale:
            return square
        return self._on_grids((m, n)).with_fit(square.fit).with_certificate(square.certificate)

    def _on_grids(self, degree: Degree) -> Bracket:
        """The best error on any grid is a lower bound for the interval."""
        function, reduction, degree = self.function, self.reduction, self.reduction.degree(degree)
        (a, b), grid = function.domain.span, function.grid
        whole = reduction.interval((a, b))
        if reduction.parity is not None:
            grid = grid[grid >= 0] if b >= -a else grid[grid <= 0]

        def solve(x: Array, last: Bracket | None) -> Bracket:
            samples = reduction.reduce(function.with_jumps_joined(x))
            problem = Problem(samples, whole, degree, (whole,), read_constraints((), samples))
            search = Continuation(problem, self.history, WHOLE_GAP / 4)
            if last is None:
                return search.best(degree)
            return search.best(degree, Barycentric.of(last.fit.form, x)).with_certificate(
                last.certificate
            )

        def check(x: Array, part: Bracket) -> tuple[Candidate, Array]:
            reference = reduction.inverse(alternation(part.fit, degree).reference.points, (a, b))
            form = reduction.restore(part.fit, reference, infinite=len(function.far) > 0)
            fit, peaks = measured(form, function, reduction.mirrored(x, function.grid[[0, -1]]))
            self.history.record("extrema", fit.error)
            # More samples cannot help where the grid is no longer what keeps the bracket open.
            # At first they still may, as a pole can be pressing on the finest gap.
            slack, scale = part.fit.error - part.certificate.bound, fit.samples.scale
            if len(x) == len(first) and slack > NOISE * scale:
                slack = min(slack, WHOLE_GAP / 2 * part.fit.error)
            stalled = fit.error - part.fit.error <= max(slack / 2 - EPS * scale, EPS * scale)
            if stalled or fit.error - part.certificate.bound <= WHOLE_GAP / 2 * fit.error:
                return fit, x[:0]
            sparse = np.flatnonzero(np.diff(x.searchsorted(reference)) < 8)
            new = np.append(peaks, np.linspace(reference[sparse], reference[sparse + 1], 6))
            return fit, new[(grid[0] <= new) & (new <= grid[-1])]

        first = subdivide(grid, 1 + 20 * max(sum(degree), 0) // len(grid))
        fit, _, last = on_active_set(first, solve, check, rounds=15)
        return Bracket(fit, last.certificate)
