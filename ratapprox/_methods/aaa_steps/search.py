"""One run of AAA: when to stop the iteration, and which fit to propose."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np

from ..._base.progress import History
from ..._base.types import NOISE, Array
from ..._certify.candidate import Candidate
from ..._domains import Domain
from ..._forms import Form
from ..._forms.barycentric import Barycentric
from ..._forms.interpolants import blended_cubics, local_cubic, with_local_cubics
from ..._forms.linearised import Linearised
from ..._samples import Samples
from ..._status import Status
from ..lawson import lawson_iterates
from ..loewner import Iterate, aaa_iterates
from ..squares.pole_family import smoothed
from .clean_up import ROUNDS, WIDE, cleaned, doublets, has_pole_inside, outside_wide_gaps, refitted
from .noise import noise_level
from .sieve import Sieve

# Steps in which the error must halve, or the iteration has stalled.
PATIENCE = 8
# In deviations of the noise: AAA's iterates come within the first, and a good fit the second.
NEAR_NOISE, AT_NOISE = 100, 6
# Iterates that are worth a clean-up, which costs as much as ten steps.
CLEAN_UPS = 3


@dataclass(frozen=True, eq=False)
class Run:
    """AAA on distinct samples, up to `max_degree`. `deg` is the degree that the user asked for."""

    samples: Samples
    domain: Domain
    history: History
    max_degree: int
    deg: int | None
    tolerance: float
    real_poles: str
    lawson: int

    def propose(self) -> tuple[Candidate, Status]:
        """Return the closest admissible fit, and why the search for a closer one ended."""
        sieve = Sieve(self.domain, self.real_poles)
        iterates, best = self._iterate(sieve)
        if self.real_poles == "allow" and self.deg is not None:
            best = self._candidate(iterates[-1].form())
        elif not (best and best.error <= self.tolerance):
            best = self._fall_back(iterates, best, sieve)
        start = best
        if self.lawson and best.error > self.tolerance:
            # The last iterate may be poor, and yet only it has the full degree.
            lowered = len(iterates) - 1 == self.deg and max(best.form.degree) < len(iterates) - 1
            full = [iterates[-1].form()] * lowered
            for form in (best.form, *full):
                best = self._best(self._lawson(form, self.samples, self.lawson), best) or best
        stop = self._reason(best, iterates)
        in_vain = self.lawson and best.error > max(
            0.99 * start.error, self.tolerance, self._rounding
        )
        return best, Status.NO_GAIN if in_vain and stop.converged else stop

    def _iterate(self, sieve: Sieve) -> tuple[list[Iterate], Candidate | None]:
        """Iterate until an admissible fit is within the tolerance, or at the level of the noise."""
        iterates, lowest, best, within = [], list[float](), None, 0
        textbook = self.real_poles == "allow"
        rough = self.deg is None and not textbook
        for iterate in aaa_iterates(self.samples, self.max_degree, textbook=textbook, rough=rough):
            self.history.record("aaa", iterate.error)
            iterates.append(iterate)
            lowest.append(min([iterate.error, *lowest[-1:]]))
            enough = self.tolerance
            near = self.tolerance < iterate.error < NEAR_NOISE * self.tolerance
            if near and self.samples.has_few_values and not textbook:
                # Such iterates gain only at every other step, and Lawson steps even them out.
                fits = self._lawson(iterate.form(), self.samples[iterate.rows], ROUNDS)
                if (even := self._best(fits[:1], None)) and even.error <= self.tolerance:
                    return iterates, even
            if iterate.error <= self.tolerance:
                if fit := sieve.passed(iterate, self.tolerance):
                    return iterates, fit if textbook else self._without_doublets(fit, iterate.rows)
                # One more step often loses a spurious pole, and costs far less than a clean-up.
                if 1 < (within := within + 1) <= CLEAN_UPS and sieve.is_worth_cleaning(enough):
                    best = self._cleaned(self._candidate(iterate.form()), iterate.rows, best)
            elif not (textbook or within) and self._has_stalled(lowest):
                best = self._cleaned(*self._smoothed(iterate), best)
                # The longer nothing is gained, the further above the noise a fit will do.
                patience = sum(_stalled(lowest, k * PATIENCE) for k in (2, 3, 4))
                noise = AT_NOISE * self._noise * 2**patience
                enough = max(enough, noise, self._rounding * patience**4)
            given_up = within > 1 and lowest[-PATIENCE:][0] <= self.tolerance
            if given_up or (best and best.error <= enough):
                break
        return iterates, best

    def _has_stalled(self, lowest: list[float]) -> bool:
        """Say, at every few steps, whether rounding or noise may be what holds the error up."""
        if len(lowest) % 2 or not _stalled(lowest, PATIENCE // 2):
            return False
        if lowest[-1] <= NEAR_NOISE * self._rounding:
            return True
        # Spikes can keep AAA's error far above the noise, so look now and then regardless.
        noise = self._noise if _stalled(lowest, PATIENCE) else 0.0
        near = lowest[-1] <= NEAR_NOISE * noise and not _stalled(lowest, 5 * PATIENCE)
        return noise > 0 and (near or not len(lowest) % (2 * PATIENCE))

    def _fall_back(
        self, iterates: list[Iterate], best: Candidate | None, sieve: Sieve
    ) -> Candidate:
        """Look among all iterates. Between the samples, the last one is worth twice its error."""
        last = iterates[-1]
        if len(last.rows) < len(self.samples) and last.error > NEAR_NOISE * self.tolerance:
            # Two steps make up for having solved on an active set.
            best = self._best(self._lawson(last.form(), self.samples[last.rows], 2), best)
        ranked = sorted((it.error * (1 if it is last else 2), k) for k, it in enumerate(iterates))
        failed = []
        for error, k in ranked:
            if best and best.error <= error:
                break
            if fit := sieve.passed(iterates[k], best.error if best else math.inf):
                best = fit
            else:
                failed.append(iterates[k])
        assert best is not None  # a constant is admissible
        for iterate in failed[:CLEAN_UPS]:
            if iterate.error < best.error and sieve.is_worth_cleaning(best.error):
                best = self._cleaned(self._candidate(iterate.form()), iterate.rows, best) or best
        if best.error <= ranked[0][0] or best.error <= self._rounding or self._noise:
            return best
        return self._across_wide_gaps(iterates[ranked[0][1]]) or self._as_a_spline(best)

    def _across_wide_gaps(self, iterate: Iterate) -> Candidate | None:
        """Return an iterate at rounding level, if it needs unconfirmed poles in wide gaps only."""
        gaps = np.abs(np.diff(self.samples.points))
        if gaps.max() < WIDE * gaps.min():
            return None
        level, fit = max(self.tolerance, self._rounding), self._candidate(iterate.form())
        if self.real_poles != "auto" or iterate.error > level:
            return None
        if len(outside_wide_gaps(fit)) < len(fit.spurious_poles("auto")):
            fit = cleaned(fit, iterate.rows, outside_wide_gaps)
        return fit if fit.error <= level and not len(outside_wide_gaps(fit)) else None

    def _as_a_spline(self, best: Candidate) -> Candidate:
        """Follow local cubics through real points, if they are likely to be nearer to f.

        A short table is interpolated. If that fails, AAA is run on the cubics themselves.
        """
        z = self.samples.points
        if z.dtype.kind == "c" or len(z) > 10 * self.max_degree:
            return best
        uncertainty = local_cubic(self.samples, z[:-1]).smooth.max()
        if best.error > uncertainty and len(z) <= self.max_degree + 1:
            self.history.record("interpolation", 0.0)
            best = self._best([self._candidate(blended_cubics(self.samples))], best) or best
        if best.error > max(uncertainty, self.tolerance):
            cubics = with_local_cubics(self.samples, 1, self.domain)
            run = replace(self, samples=cubics, real_poles="forbid")
            run = replace(run, tolerance=uncertainty / 10, history=self.history.unrecorded())
            fit = self._candidate((run._iterate(Sieve(self.domain, "forbid"))[1] or best).form)
            self.history.record("local cubics", fit.error)
            best = self._best([fit], best) or best
        return best

    def _candidate(self, form: Form) -> Candidate:
        return Candidate(form, self.samples, self.domain)

    def _best(self, fits: Iterable[Candidate], best: Candidate | None) -> Candidate | None:
        """Return the first of these fits that is admissible and better, or else `best`."""
        better = (fit for fit in fits if best is None or fit.error < best.error)
        return next((fit for fit in better if fit.is_admissible(self.real_poles)), best)

    def _cleaned(self, fit: Candidate, rows: Array, best: Candidate | None) -> Candidate | None:
        """Return the fit without its spurious poles, if that is admissible and better."""
        beat = best.error if best else math.inf
        if fit.error < beat:
            fit = cleaned(fit, rows, lambda fit: fit.spurious_poles(self.real_poles), beat)
            self.history.record("clean-up", fit.error)
        return self._best([fit], best)

    def _without_doublets(self, fit: Candidate, rows: Array) -> Candidate:
        """Remove the pole-zero pairs at rounding level, if the tolerance can do without them."""
        if not len(weak := doublets(fit, NEAR_NOISE * NOISE * self.samples.usual_scale)):
            return fit
        trial = refitted(fit, rows, weak)
        self.history.record("clean-up", trial.error)
        if self.tolerance < trial.error < NEAR_NOISE * self.tolerance:
            trial = [*self._lawson(trial.form, self.samples[rows], PATIENCE), trial][0]
        passes = trial.error <= self.tolerance and trial.is_admissible(self.real_poles)
        return trial if passes else fit

    def _smoothed(self, iterate: Iterate) -> tuple[Candidate, Array]:
        """Return a least-squares fit from the iterate's poles, and the rows that it is on.

        Interpolation amplifies noise.
        """
        fit, rows, level = self._candidate(iterate.form()), iterate.rows, AT_NOISE * self._noise
        if level:
            strong = np.setdiff1d(fit.form.poles(), doublets(fit, level))
            fit = self._candidate(smoothed(self.samples, strong))
            rows = np.arange(0, len(self.samples), len(self.samples) // 4000 + 1)
        fit = refitted(fit, rows, doublets(fit, level))
        self.history.record("smoothing", fit.error)
        return fit, rows

    def _lawson(self, start: Form, rows: Samples, count: int) -> list[Candidate]:
        """Return the fits after each of `count` Lawson steps, the best first."""
        space = Linearised.of(Barycentric.of(start, rows.points), rows)
        steps = list(islice(lawson_iterates(space), count))
        for _, error in steps:
            self.history.record("lawson", error)
        return [self._candidate(form) for form, _ in sorted(steps, key=lambda step: step[1])]

    def _reason(self, best: Candidate, iterates: list[Iterate]) -> Status:
        if best.error <= self.tolerance:
            return Status.TOLERANCE_REACHED
        errors = [iterate.error for iterate in iterates]
        far_off = best.error > NEAR_NOISE * max(min(errors), self._rounding)
        if far_off and has_pole_inside(self._candidate(iterates[np.argmin(errors)].form())):
            return Status.POLES_INSIDE
        flat = min(errors[-3:]) > min(errors[:-3], default=np.inf) / 2
        if (flat or best.error < min(errors)) and best.error <= NEAR_NOISE / 3 * self._noise:
            return Status.NOISY
        if self.deg is not None and len(errors) > self.deg:
            used = max(best.form.degree) >= self.deg
            return Status.DEGREE_REACHED if used else Status.DEGREE_LOWERED
        if best.error <= self._rounding:
            return Status.BELOW_ROUNDING if self.deg is None else Status.ROUNDING_LEVEL
        blocked = min(errors) <= max(self.tolerance, self._rounding, best.error / NEAR_NOISE)
        return Status.POLES_IN_THE_WAY if blocked else Status.DEGREE_LIMIT

    @cached_property
    def _noise(self) -> float:
        noise = noise_level(self.samples)
        return noise if AT_NOISE * noise > self._rounding else 0.0

    @property
    def _rounding(self) -> float:
        return NOISE * self.samples.usual_scale


def _stalled(lowest: list[float], steps: int) -> bool:
    return len(lowest) > steps and lowest[-1] > lowest[-1 - steps] / 2
