"""The best complex fit on all samples or on a whole boundary, from those on an active set."""

from dataclasses import replace

import numpy as np

from ..._base.extrema import subdivide
from ..._base.progress import History
from ..._base.types import NOISE, ROUNDING, TINY, Array, Degree
from ..._certify.candidate import Candidate
from ..._certify.claims import GAP
from ..._certify.continuum import measured
from ..._domains.continuum import Continuum
from ..._forms.reduction import Reduction
from ..._problem import Problem, Scope
from ..._samples import Samples
from ..._status import Status
from ..active_set import on_active_set, worst_of_stretches
from ..bracket import Bracket
from ..loewner import aaa_iterates
from .search import Search

# Of more than twice this many samples, this many are active at first.
FIRST_POINTS = 1000


def best_on_samples(problem: Problem, history: History, degree: Degree) -> Bracket:
    """Return the best fit of a type. The best error on a subset is a lower bound for all."""
    reduction = problem.reduction
    samples, domain = reduction.reduce(problem.samples), reduction.domain(problem.domain)
    search = Search(samples, domain, history, any_poles=not problem.barred)

    def solve(rows: Array, last: Bracket | None) -> Bracket:
        return replace(search, samples=samples[rows]).best(reduction.degree(degree), last)

    def check(rows: Array, part: Bracket) -> tuple[Candidate, Array]:
        fit = Candidate(part.fit.form, samples, domain)
        level = part.fit.error * (1 + GAP / 4) + ROUNDING * samples.scale
        worst = worst_of_stretches(fit.misses, min(FIRST_POINTS // 4, len(samples)))
        worst = np.append(worst, np.argsort(-fit.misses)[: 2 * sum(degree) + 10])
        return fit, worst[fit.misses[worst] > level]

    rows = np.arange(0, len(samples), max(len(samples) // FIRST_POINTS, 1))
    fit, part, last = on_active_set(rows, solve, check, rounds=20)
    fit = Candidate.of(reduction.restore(fit.form), problem)
    return Bracket(fit, last.certificate, Scope(degree), part.stop)


def best_on_boundary(function: Continuum, history: History, degree: Degree) -> Bracket:
    """Return the best fit of a type: that on a grid, to which the peaks of its error are added."""
    reduction = Reduction.on(function.domain, function.sample(function.grid))
    m, n = reduction.degree(degree)
    m = min(m, n) if len(function.far) and function.weight is None else m

    def solve(x: Array, last: Bracket | None) -> Bracket:
        samples = reduction.reduce(function.sample(function.distinct(x)))
        # The first grid misses the peaks by more than the final gap.
        gap = GAP / 4 if last else 0.01
        search = Search(samples, reduction.domain(function.domain), history, gap, whole=True)
        return search.best((m, n), last)

    def check(x: Array, part: Bracket) -> tuple[Candidate, Array]:
        fit, peaks = measured(reduction.restore(part.fit.form), function, np.union1d(x, grid))
        history.record("extrema", fit.error)
        slack, noise = part.fit.error - part.certificate.bound, ROUNDING * fit.samples.scale
        stalled = x is not start and fit.error - part.fit.error <= max(slack / 2, noise)
        hopeless = part.stop is Status.POLES_INSIDE or len(function.jumps) or history.is_spent
        if (
            stalled
            or hopeless
            or fit.error - part.certificate.bound <= 0.9 * GAP * fit.error + noise
        ):
            return fit, x[:0]
        # Between a peak and its neighbours, the next fit's error would peak again.
        k = x.searchsorted(peaks).clip(1, len(x) - 1)
        return fit, np.concatenate([peaks, x[k - 1] / 2 + peaks / 2, x[k] / 2 + peaks / 2])

    grid = subdivide(function.grid, 1 + 20 * (m + n) // len(function.grid))
    start = _thinned(function, grid, (m + n) // 2 + 1)
    fit, part, last = on_active_set(start, solve, check, rounds=15)
    stop = function.obstacle(GAP / 2 * fit.error + NOISE * fit.samples.scale) or part.stop
    stop = Status.UNRESOLVED if fit.error < function.resolution / 2 else stop
    return Bracket(fit, last.certificate, Scope(degree), stop)


def _thinned(function: Continuum, x: Array, degree: int) -> Array:
    """Leave out the points so near a singularity that no fit of this degree tells them apart."""
    x = function.distinct(x)
    samples, (a, b) = function.sample(x), x[[0, -1]]
    errors = (step.error for step in aaa_iterates(Samples(samples.points, samples.values), degree))
    variation = np.cumsum(np.abs(np.diff(samples.values, prepend=0))) / (min(errors) / 10 + TINY)
    cells = np.floor([variation, 1e4 * (x - a) / (b - a)])
    return np.asarray(x[np.diff(cells, prepend=-1).any(axis=0)])
