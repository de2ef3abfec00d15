"""One run of AAA: when to stop the greedy iteration, and which fit to keep."""

import logging
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

import numpy as np

from ..._errors import InputError
from ..._forms.barycentric import Barycentric
from ..._samples import Samples
from ..._status import Status, Step
from ..._types import NOISE
from .iteration import Iterate, greedy_iterates
from .lawson import lawson_iterates, least_squares_iterates
from .noise import noise_level, rounding_level
from .repair import Vetted, pole_free_interpolant, repair
from .spurious import ON_AXIS, judge_poles

logger = logging.getLogger(__name__)

# The degree at which to give up when the user names none, and the most that a user may name.
DEFAULT_DEGREE, MAX_DEGREE = 150, 1000
# Entries of the largest matrix: 2 GB in float64.
MAX_ENTRIES = 250_000_000
# Steps in which the error must halve, or the iteration has stalled.
PATIENCE = 8
# In deviations of the noise: AAA's iterates come within the first, and a good fit the second.
NEAR_NOISE, AT_NOISE = 100, 6
# In gaps between samples: a pole closer than this to noisy samples fits the noise.
NOISE_REACH = 3.0
# Least-squares steps that move the poles of a fit to noisy samples.
SMOOTHING_STEPS = 3
# Evenly spread samples that those steps use.
SMOOTHING_ROWS = 4000
# Lawson steps that make up for solving on a working set, when the degree ends the fit.
FINISHING_STEPS = 2
# Fits with spurious poles that are worth a repair, which costs as much as ten steps.
MAX_REPAIRS = 4
# An earlier iterate replaces the last one only if it is this much better on the samples, since
# between them the higher degree usually does better.
CLEARLY_BETTER = 2.0
# Values this far above all the rest are samples next to a pole, and do not set the scale of f.
OUTLIER = 1e4


@dataclass
class Search:
    """One run of AAA, which keeps the best fit that has no spurious pole."""

    samples: Samples
    deg: int | None
    rtol: float
    real_poles: str
    lawson: int = 0
    history: list[Step] = field(default_factory=list)
    _best: Vetted | None = None
    _repairs: int = 0

    def run(self) -> tuple[Vetted, Status]:
        iterates, untried, lowest = [], list[Iterate](), list[float]()
        textbook = self.real_poles == "allow"
        for iterate in greedy_iterates(self.samples, self._max_degree(), textbook=textbook):
            self._record("aaa", iterate.error)
            iterates.append(iterate)
            lowest.append(min([iterate.error, *lowest[-1:]]))
            if iterate.error <= self.tolerance:
                # One more step often loses a spurious pole, and costs far less than a repair.
                first = len(lowest) < 2 or lowest[-2] > self.tolerance
                self._consider(iterate, repair_it=not first)
                untried += [iterate] * first
                if (
                    self._error <= self.tolerance
                    or sum(e <= self.tolerance for e in lowest) > 2 * PATIENCE
                ):
                    break
                continue
            untried.append(iterate)
            if not textbook and self._is_at_floor(iterate, lowest):
                break
        if len(iterate.rows) < len(self.samples) and lowest[-1] > NEAR_NOISE * self.tolerance:
            self._run_lawson(iterate.form(), self.samples[iterate.rows], FINISHING_STEPS)
        if self._error > self.tolerance:
            self._fall_back(untried, iterates)
        assert self._best is not None
        if self.lawson and self._error > self.tolerance:
            self._run_lawson(self._best.form, self.samples, self.lawson)
        return self._best, self._status(iterates)

    @cached_property
    def scale(self) -> float:
        """max|f|, less the few samples that lie next to a pole."""
        size = np.abs(self.samples.values).ravel()
        if np.count_nonzero(size > size.max() / OUTLIER) > len(size) / 4:
            return float(size.max())
        size = np.sort(size)[-max(len(size) // 4, 2) :]
        drops = np.flatnonzero((size[1:] > OUTLIER * size[:-1]) & (size[:-1] > 0))
        return float(10 * size[drops[0]] if 0 < len(drops) <= 2 and drops[0] else size[-1])

    @cached_property
    def tolerance(self) -> float:
        return self.rtol * self.scale

    @cached_property
    def _noise(self) -> float:
        noise = noise_level(self.samples)
        return noise if AT_NOISE * noise > self._rounding else 0.0

    @cached_property
    def _rounding(self) -> float:
        return max(NOISE * self.scale, AT_NOISE * rounding_level(self.samples))

    @property
    def _error(self) -> float:
        return np.inf if self._best is None else self._best.error

    def _max_degree(self) -> int:
        """Return the degree to go up to, or refuse one whose matrices would be too large."""
        values = self.samples.values
        width = 2 if np.iscomplexobj(self.samples.points) else 1
        if self.real_poles == "allow" or self.lawson:
            width += (6 if self.lawson else 1) * values[0].size * values.itemsize // 8
        fits = MAX_ENTRIES // (len(values) * width) - 1
        if min(self.deg or 1, len(values)) > fits:
            raise InputError(
                f"deg={self.deg} on {len(values):,} points is above the memory limit, which "
                f"allows deg={max(fits, 0)} here. Lower deg, or use fewer points."
            )
        return min(DEFAULT_DEGREE, fits) if self.deg is None else self.deg

    def _record(self, kind: str, error: float) -> None:
        logger.debug("%s step: error %.3e", kind, error)
        self.history.append(Step(kind, float(error)))

    def _offer(self, fit: Vetted | None, margin: float = 1.0) -> None:
        if fit is not None and (self._best is None or fit.error * margin < self._best.error):
            self._best = fit

    def _consider(self, iterate: Iterate, margin: float = 1.0, *, repair_it: bool = True) -> None:
        """Offer an iterate, repaired if it has spurious poles."""
        form, may_repair = iterate.form(), repair_it and self._repairs < MAX_REPAIRS
        verdict = judge_poles(
            form, self.samples, iterate.error, self.real_poles, all_of_them=may_repair
        )
        if not len(verdict.spurious):
            self._offer(Vetted(form, iterate.error, verdict.any_inside), margin)
        elif may_repair:
            self._repairs += 1
            fit = repair(form, verdict.spurious, self.samples, iterate.rows, self.real_poles)
            if fit is not None:
                self._record("repair", fit.error)
                self._offer(fit)

    def _is_at_floor(self, iterate: Iterate, lowest: list[float]) -> bool:
        """Say whether the iteration has stalled on rounding or noise, and can do no better.

        Interpolation amplifies both, so a least-squares fit on the same support is tried.
        """
        if len(lowest) % 2 or not _stalled(lowest, PATIENCE // 2):
            return False
        if lowest[-1] <= NEAR_NOISE * self._rounding:
            self._smooth(iterate, ON_AXIS)
        elif _stalled(lowest, PATIENCE) and self._noise:
            # Spikes can keep AAA's error far above the noise, so look now and then regardless.
            if lowest[-1] > NEAR_NOISE * self._noise and len(lowest) % (2 * PATIENCE):
                return False
            self._smooth(iterate, NOISE_REACH)
        else:
            return False
        near = self._error <= max(self._rounding, 2 * AT_NOISE * self._noise)
        reached = self._error <= max(self.tolerance, AT_NOISE * self._noise)
        return reached or (near and _stalled(lowest, 2 * PATIENCE))

    def _smooth(self, iterate: Iterate, reach: float) -> None:
        """Offer a least-squares fit, less the poles that come within `reach` of the samples."""
        form, samples, rule = iterate.form(), self.samples, self.real_poles
        rows = iterate.rows
        if reach > ON_AXIS:
            rows = np.arange(0, len(samples), len(samples) // SMOOTHING_ROWS + 1)
            *_, form = form, *islice(least_squares_iterates(form, samples[rows]), SMOOTHING_STEPS)
        spurious = judge_poles(form, samples, iterate.error, rule, reach=reach).spurious
        fit = repair(form, spurious, samples, rows, rule, reach=reach)
        if fit is not None:
            self._record("smoothing", fit.error)
            self._offer(fit)

    def _fall_back(self, untried: list[Iterate], iterates: list[Iterate]) -> None:
        """Look among the iterates that missed the tolerance, the last one first."""
        if untried and untried[-1] is iterates[-1] and iterates[-1].error <= self._error:
            self._consider(untried.pop())
            if self.real_poles == "allow" and self.deg is not None and not self._repairs:
                return
        margin = 1.0 if self._repairs else CLEARLY_BETTER
        for iterate in sorted(untried, key=lambda iterate: iterate.error):
            if iterate.error * margin >= self._error:
                break
            self._consider(iterate, margin)
        few = len(self.samples) <= (DEFAULT_DEGREE if self.deg is None else self.deg) + 1
        if few and self.samples.box and self._error > self._rounding and not self._noise:
            self._interpolate()

    def _interpolate(self) -> None:
        """Offer an interpolant without poles, unless it strays from the best fit so far."""
        assert self._best is not None
        form, z = pole_free_interpolant(self.samples), self.samples.points
        middle = z[:-1] / 2 + z[1:] / 2
        if np.abs(form(middle) - self._best.form(middle)).max() <= NEAR_NOISE * self._error:
            self._record("interpolation", 0.0)
            self._offer(Vetted(form, 0.0, False))

    def _run_lawson(self, start: Barycentric, rows: Samples, count: int) -> None:
        """Offer the best of `count` Lawson steps on `rows` that has no spurious pole."""
        steps = list(islice(lawson_iterates(start, rows), count))
        for _, error in steps:
            self._record("lawson", error)
        for form, error in sorted(steps, key=lambda step: step[1]):
            if error >= self._error:
                return
            verdict = judge_poles(form, self.samples, error, self.real_poles, all_of_them=False)
            if not len(verdict.spurious):
                return self._offer(Vetted(form, self.samples.error(form), verdict.any_inside))

    def _status(self, iterates: list[Iterate]) -> Status:
        errors = [iterate.error for iterate in iterates]
        if self._error <= self.tolerance:
            return Status.TOLERANCE_REACHED
        flat = min(errors[-3:]) > min(errors[:-3], default=np.inf) / 2
        smoothed = any(step.kind == "smoothing" for step in self.history)
        if (flat or smoothed) and self._error <= NEAR_NOISE / 3 * self._noise:
            return Status.NOISY
        if self.deg is not None and len(iterates) > self.deg:
            return Status.DEGREE_REACHED
        if self._error <= self._rounding:
            return Status.BELOW_ROUNDING if self.deg is None else Status.ROUNDING_LEVEL
        if min(errors) <= max(self.tolerance, self._rounding):
            return Status.POLES_IN_THE_WAY
        return Status.DEGREE_LIMIT


def _stalled(lowest: list[float], steps: int) -> bool:
    return len(lowest) > steps and lowest[-1] > lowest[-1 - steps] / 2
