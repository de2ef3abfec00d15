"""The best fit of one type on a whole box."""

import math
from dataclasses import replace
from typing import Any, cast

import numpy as np

from ..._base.progress import BUDGET, History
from ..._base.types import NOISE
from ..._certify.box_peaks import finally_measured, measured_in_box
from ..._certify.candidate import Candidate
from ..._certify.claims import BOX_GAP, Certificate
from ..._certify.positivity import violated_points
from ..._domains.box_function import BoxFunction
from ..._forms.chebyshev import ChebyshevRatio
from ..._forms.coefficients import evaluate_series
from ..._lp.box_rows import BoxRows
from ..._problem import Problem
from ..._status import Status
from ..bracket import Bracket
from ..descent import Descent
from ..feasibility import GROWTH, solved

# The most steps, and the most in a row that narrow the bracket by under a tenth.
MAX_STEPS, PATIENCE = 60, 8
# The work after which no further step is taken.
WORK = 3 * BUDGET
# The shares of a new fit that are tried in a blend with the best one.
SHARES = (1, 0.99, 0.95, 0.85, 0.7, 0.5, 0.3, 0.15, 0.05, 0.01)
# A fit's peaks are worth new values of f only if its error is within this factor of the level.
NEAR = 1.5
# The samples of the scan that a fit keeps, beside the peaks of its error.
KEPT = 2000


def best_on_box(
    function: BoxFunction, history: History, problem: Problem, start: Any, atol: float | None
) -> Bracket:
    """Run differential correction, while the peaks of the error join the samples.

    The LPs see only samples, so their certificates are lower bounds for the whole box too.
    """
    problem, began = replace(problem, samples=function.samples), history.work
    level, exact = problem.samples.error(start), NOISE * problem.samples.scale
    rows = BoxRows(problem, start, max(level, exact) or 1.0)
    latest, certificates = start.within(problem.bound or 1e15, rows.points), list[Certificate]()
    fit = _better(Candidate.of(rows.space.constant(), problem), latest, rows, function, level / 2)
    lower, estimate, gain, widths = 0.0, fit.error, 0.6, [math.inf]

    def is_enough(fit: Candidate) -> bool:
        """Once a tolerance is met or out of reach, the gap that will do widens with the work."""
        met = atol is not None and fit.error <= atol
        if fit.error <= exact and (met or atol is None):
            return True
        decided = met or (atol is not None and lower > atol)
        gap = max(0.95 * BOX_GAP, decided * (history.work - began) / BUDGET / 4)
        return bool(lower and fit.error - lower <= max(gap * fit.error, fit.rounding))

    while True:
        stalled = widths[-1] > 0.9 * min(widths[:-PATIENCE], default=math.inf)
        spent = stalled or len(widths) > MAX_STEPS or history.work + rows.work > WORK
        if spent or is_enough(fit):
            form = cast(ChebyshevRatio, fit.form)
            fit, peaks = finally_measured(form.over(form.denominator(rows.points).min()), function)
            rows.extend(replace(problem, samples=fit.samples))
            if spent or is_enough(fit):
                break
        history.spend(rows.work)
        upper = min(estimate, fit.error)
        level = max(gain * upper, (lower + upper) / 2, lower * (1 + BOX_GAP / 3))
        form, _, proof = solved(rows, latest, level, GROWTH**2, history)
        if proof:
            lower, certificates = level, [*certificates, proof]
        if form is None:
            estimate, gain, latest = fit.error, math.sqrt(gain), fit.form
        else:
            estimate = rows.update(form, rows.problem.samples.residual(form), latest, level)[1]
            gain = 0.0 if lower else min(max(estimate / upper, 0.5), 0.9)
            fit = _better(fit, _blend(fit.form, form, rows), rows, function, level)
            latest = form if form.denominator(rows.points).min() > 0 else fit.form
        history.record("correction", fit.error)
        widths.append(fit.error - lower)
    function.refuse_poles()
    kept = fit.samples[np.union1d(np.arange(min(KEPT, function.scanned)), peaks)]
    bracket = Bracket(replace(fit, samples=kept), scope=problem.scope)
    # Between the samples, noise can be several times its usual size.
    noise = 4 * function.noise(peaks, fit.form)
    if noise > max(fit.error / 10, exact, 4 * fit.rounding) and fit.error + noise > (atol or 0):
        bracket = replace(bracket, stop=Status.UNRESOLVED)
    return Descent(bracket, certificates=tuple(certificates)).proved()


def _blend(best: Any, new: ChebyshevRatio, rows: BoxRows) -> Any:
    """Return the mix of two fits' coefficients that has the least error, if that is a gain.

    An LP's fit is close on its active rows, and may be far off or break the bound elsewhere. The
    fits within any error and bound are a convex set, so a mix has the faults of neither in full.
    """
    samples, bound = rows.problem.samples, rows.problem.bound or np.inf
    ends = [evaluate_series(form.stacked, rows.points, form.box).T for form in (best, new)]

    def error(share: float) -> float:
        p, q = (1 - share) * ends[0] + share * ends[1]
        if share and not 0 < q.max() <= bound * q.min():
            return math.inf
        return float(np.abs(samples.weighted(samples.values - (p / q)[: len(samples)])).max())

    errors = [*map(error, SHARES)]
    gains = min(errors) < (1 - BOX_GAP / 10) * error(0)
    return best.mixed(new, SHARES[np.argmin(errors)]) if gains else None


def _better(
    fit: Candidate, form: Any, rows: BoxRows, function: BoxFunction, level: float
) -> Candidate:
    """Return the fit, or the form if that is proved to have no pole and its peaks are lower."""
    if form is None:
        return fit
    if (low := violated_points(form, rows.problem, rows.points, rows.unit)) is not None:
        rows.add(low)
        return fit
    new = Candidate.of(form, rows.problem)
    if new.error < NEAR * level:
        new = measured_in_box(form, function, level)[0]
    rows.extend(replace(rows.problem, samples=new.samples))
    rows.update(form, new.residual, form, level or 1.0)
    return min(Candidate.of(fit.form, rows.problem), new, key=lambda each: each.error)
