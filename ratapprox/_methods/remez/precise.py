"""The best fit on an interval, with more digits than a double.

Double precision solves the highest type whose error it can still level. From there the type rises
in steps, each of which starts from the alternation points of the last, spread over more points.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Any, cast

import numpy as np

from ..._base.extrema import alternating, subdivide
from ..._base.progress import hurried
from ..._base.types import NOISE, Array, Degree, lower
from ..._certify.alternation import Alternation
from ..._certify.candidate import Candidate
from ..._certify.continuum import between_doubles
from ..._domains.precise_function import PreciseContinuum
from ..._forms.barycentric import Barycentric
from ..._forms.precise import PreciseRatio, PreciseReduction
from ..._forms.reduction import Reduction
from ..._problem import Problem
from ..._samples import PreciseSamples, Samples
from ..bracket import Bracket
from ..loewner import aaa_iterates
from .continuation import STRIDE, Continuation
from .exchange import exchange_iterates
from .on_interval import IntervalRemez
from .precise_level import precise_level, precise_levelled_error
from .references import References

# The samples that are put into each gap of a reference, and how often they follow it as it moves.
BETWEEN, ROUNDS = 6, 30
# From those samples, Newton's method mostly needs three steps to level the error to ten digits.
NEWTON_STEPS = 8


@dataclass(frozen=True, eq=False)
class Rung:
    """A fit, and as many points where its error alternates as its own type needs."""

    fit: Candidate
    degree: Degree
    reference: Array

    @classmethod
    def of(cls, fit: Candidate, degree: Degree, gap: float = 0.5) -> "Rung | None":
        """Return the rung, if the error is level there to within the gap."""
        found = alternating(fit.residual, sum(degree) + 2)
        if found is None or fit.misses[found].min() < (1 - gap) * fit.error:
            return None
        return cls(fit, degree, fit.samples.points[found])

    def below(self, degree: Degree) -> int:
        """Return the number of steps up to a type, which is negative if it is not above."""
        steps = degree[0] - self.degree[0], degree[1] - self.degree[1]
        return max(steps) if min(steps) >= 0 else -1


@dataclass(frozen=True, eq=False)
class PreciseRemez(IntervalRemez):
    """Finds best fits of any type to a function of mpmath's numbers."""

    function: PreciseContinuum
    _rungs: list[Rung] = field(default_factory=list)
    # An exchange that does not settle still proves a lower bound.
    _proofs: list[Alternation] = field(default_factory=list)
    _failed: set[tuple[Degree, Degree]] = field(default_factory=set)

    @cached_property
    def reduction(self) -> Reduction:
        plain = super().reduction
        return PreciseReduction(plain.parity, plain.zeros, self.function.roots(plain.zeros))

    def best(self, degree: Degree) -> Bracket:
        bracket = super().best(degree)
        return replace(bracket, fit=between_doubles(bracket.fit, self.function))

    def _on_grid(self, problem: Problem, last: Bracket | None, gap: float) -> Bracket:
        """Go on from the types that are solved, or else from what double precision reaches."""
        degree, samples = problem.degree, cast(PreciseSamples, problem.samples)
        fits = [] if last is None else [last.fit]
        solved = [rung for rung in self._rungs if rung.below(degree) >= 0]
        if solved:
            fits += self._climb(problem, min(solved[::-1], key=lambda rung: rung.below(degree)))
            if _is_done(bracket := self._best_of(fits, problem), gap):
                return bracket
        doubles = self._continuation(replace(problem, samples=samples.rounded), gap)
        doubles = replace(doubles, history=replace(self.history, work=0.0))
        if degree[0] >= 0 and not len(self.function.jumps):
            with hurried(0.1 if last else 0.02):
                footing = _footing(doubles)
            fits += self._climb(problem, footing)
        if fits and _is_done(bracket := self._best_of(fits, problem), gap):
            return bracket
        with hurried(0.2):
            plain = doubles.best(degree)
        converted = PreciseRatio.like(plain.fit.form, samples.points, samples.bits)
        bracket = self._best_of([Candidate.of(converted, problem), *fits], problem)
        return (
            bracket.with_certificate(plain.certificate)
            if plain.fit.error > NOISE * samples.scale
            else bracket
        )

    def _best_of(self, fits: list[Candidate], problem: Problem) -> Bracket:
        """Compare fits on all their samples together."""
        if len(fits) > 1:
            problem = self._with(problem, np.concatenate([fit.samples.points for fit in fits]))
            fits = [Candidate.of(fit.form, problem) for fit in fits]
        fit = min(fits, key=lambda fit: fit.error)
        proofs = [proof for proof in self._proofs if proof.degree == problem.degree]
        proof = max([Alternation.of(fit, problem.degree), *proofs], key=lambda each: each.bound)
        return Bracket(fit, proof)

    def _climb(self, problem: Problem, rung: Rung) -> list[Candidate]:
        """Return the fit of the highest type that is reached, if any. Halve a step that fails."""
        if _is_enough(rung.fit) and isinstance(rung.fit.form, PreciseRatio):
            return [rung.fit]
        degree, fits = problem.degree, list[Candidate]()
        step = left = rung.below(degree)
        while not self.history.is_spent:
            # A new pair of poles takes two steps, so a type that fails may be passed over.
            sizes = [step] if step > 1 else range(1, min(STRIDE, left) + 1)
            sizes = [*sizes, 0] if step <= 1 and not fits else sizes
            steps = (self._step(problem.of_type(lower(degree, left - k)), rung) for k in sizes)
            if higher := next(filter(None, steps), None):
                left = higher.below(degree)
                rung = higher if left or _is_exact(higher.fit) else self._sharpened(problem, higher)
                self._rungs.append(rung)
                fits = [rung.fit]
                if not left or _is_enough(rung.fit):
                    break
                step = min(2 * step, left)
            elif not (step := step // 2):
                break
        return fits

    def _step(self, problem: Problem, rung: Rung) -> Rung | None:
        """Solve the problem's type. A short step tries several ways to place the new points."""
        degree, size = problem.degree, rung.below(problem.degree)
        if (rung.degree, degree) in self._failed:
            return None
        t = self._with(problem, _between(rung.reference)).samples
        references = References(t, 0, self.history, (), self._charged(precise_levelled_error))
        starts = (t.points[start] for start in references.stretched(rung.reference, degree))
        for start in islice(starts, None if size <= STRIDE else 1) if size else [rung.reference]:
            found = self._settled(problem, start)
            # Past the type that is exact, the spare poles and zeros are anywhere.
            if found and (size <= 1 or len(found.reference)):
                return found
        self._failed.add((rung.degree, degree))
        return None

    def _settled(self, problem: Problem, start: Array) -> Rung | None:
        """Run the exchange on samples that follow the reference, until it stays where it is."""
        degree, before = problem.degree, 0.0
        for _ in range(ROUNDS):
            fit = self._exchange(self._with(problem, _between(start)), start)
            if fit is None:
                return None
            if _is_exact(fit):
                return Rung(fit, degree, start[:0]) if (fit := _trimmed(fit)).is_proved else None
            if (rung := Rung.of(fit, degree)) is None:
                self._proofs.append(Alternation.of(fit, degree))
                return None
            room = np.diff(fit.samples.points.searchsorted(rung.reference)).min()
            if room >= BETWEEN / 2 or abs(fit.error - before) <= fit.error / 100:
                break
            start, before = rung.reference, fit.error
        return rung if rung and rung.fit.is_proved else None

    def _sharpened(self, problem: Problem, rung: Rung) -> Rung:
        """Move the reference to the peaks by Newton's method, which spares searches for them."""
        fit, t = rung.fit, rung.reference
        for _ in range(NEWTON_STEPS):
            gaps = np.diff(t)
            h = np.minimum(np.append(gaps, np.inf), np.append(np.inf, gaps)) / 1000
            near = Candidate.of(fit.form, self._at(np.concatenate([t - h, t, t + h]), rung.degree))
            left, middle, right = (
                np.interp(s, near.samples.points, near.misses) for s in (t - h, t, t + h)
            )
            moves = np.nan_to_num((right - left) / (2 * middle - left - right) / 2).clip(-300, 300)
            both = self._at(np.append(t, t + h * moves), rung.degree)
            before = Candidate.of(fit.form, both)
            t = (Rung.of(before, rung.degree) or rung).reference
            fit = self._exchange(self._at(t, rung.degree), t) or fit
            if fit.error >= (1 - 1e-5) * before.error:  # and the step has squared that
                break
        fit = Candidate.of(fit.form, self._with(problem, t))
        return Rung(fit, rung.degree, t) if fit.is_proved else rung

    def _exchange(self, problem: Problem, start: Array) -> Candidate | None:
        """Return the last fit of the exchange, which ends once its error is level to 1%."""
        reference, fit = problem.samples.points.searchsorted(start), None
        level = self._charged(precise_level)
        for fit in exchange_iterates(problem, reference, problem.degree, self.history, level):
            if _is_exact(fit) or Rung.of(fit, problem.degree, 0.01):
                break
        return fit

    def _at(self, t: Array, degree: Degree) -> Problem:
        return self._problem(self._places(np.unique(t)), degree)

    def _with(self, problem: Problem, t: Array) -> Problem:
        """Return the problem with samples at these points too."""
        return self._at(np.append(problem.samples.points, t), problem.degree)

    def _places(self, t: Array) -> Array:
        return self.reduction.mirrored(
            self.reduction.inverse(t, (-np.inf, np.inf)), self._grid[[0, -1]]
        )

    def _searched(self, x: Array, part: Bracket) -> Array:
        reference = Alternation.of(part.fit, part.fit.form.degree).reference.points
        return np.union1d(x, self._places(reference))

    def _charged(self, level: Callable[..., Any]) -> Callable[..., Any]:
        """Return a step as the exchange calls it, with its work counted. q has no flips here."""

        def charged(reference: Samples, degree: Any, flips: Any) -> Any:
            self.history.spend(2e4 + 30 * len(reference) ** 2)
            return level(reference, degree)

        return charged


def _footing(doubles: Continuation) -> Rung:
    """Return a high type whose error double precision can level. AAA shows where those end."""
    samples, degree = doubles.problem.samples.merged(), doubles.problem.degree
    level, top = 100 * NOISE * np.abs(samples.values).max(), sum(degree) // 2
    iterates = aaa_iterates(Samples(samples.points, samples.values), top)
    degree = lower(
        degree, top - next((k for k, it in enumerate(iterates) if it.error <= level), top)
    )
    while True:
        fit = doubles.best(degree).fit
        degree = cast(Barycentric, fit.form).stated_degree
        if fit.error > NOISE * samples.scale and (rung := Rung.of(fit, degree)):
            return rung
        if not any(degree):
            return Rung(fit, degree, samples.points[[0, -1]])
        degree = lower(degree, 1 + max(degree) // 10)


def _between(t: Array) -> Array:
    """Return samples in the gaps of a reference. Where it crowds, it may have to go far deeper."""
    gaps = np.diff(t)
    beside = np.fmin(np.append(gaps[1:], np.nan), np.append(np.nan, gaps[:-1]))
    steps = np.outer(2.0 ** -np.arange(3, 14), gaps[k := np.flatnonzero(beside > 4 * gaps)])
    return np.union1d(subdivide(t, BETWEEN), [t[k] + steps, t[k + 1] - steps])


def _is_exact(fit: Candidate) -> bool:
    """Say whether the error is too small to be levelled."""
    return fit.error <= NOISE / 100 * fit.samples.rounding_scale


def _is_enough(fit: Candidate) -> bool:
    """Say whether the error is at rounding level, with room for peaks between the samples."""
    return fit.error <= NOISE / 2 * fit.samples.rounding_scale


def _is_done(bracket: Bracket, gap: float) -> bool:
    return bracket.is_closed(gap) or _is_enough(bracket.fit)


def _trimmed(fit: Candidate) -> Candidate:
    """Drop the highest powers for as long as an exact fit stays so."""

    def shorter(form: Any) -> Iterator[Candidate]:
        for name in "qp":
            if len(series := getattr(form, name)) > 1:
                yield replace(fit, form=replace(form, **{name: series[:-1]}))

    while lower_type := next(filter(_is_exact, shorter(fit.form)), None):
        fit = lower_type
    return fit
