"""What differential correction and bisection share: the state between two levels of the LP."""

import math
from dataclasses import dataclass

import numpy as np

from .._base.extrema import nearest
from .._base.types import NOISE, ROUNDING
from .._certify.candidate import Candidate
from .._certify.claims import GAP, Certificate
from .bracket import Bracket
from .feasibility import Feasibility, FeasibilityLP

# Differential correction usually takes 20 steps, and bisection gains a binary digit with each.
MAX_STEPS = 150
# Where alternation marks the optimum, the last corrections converge quadratically, to this gap.
FINE_GAP = 1e-7
# Steps at rounding level that find no admissible fit, after which easier levels are asked for.
PATIENCE = 5
# For breaking ties: margins around the neighbouring values, as fractions of the range of all.
MARGINS = (0.05, 0.3, 2.0)


@dataclass(frozen=True, eq=False)
class Descent:
    """A bracket, and what the LPs have said beyond it.

    `lower` is the highest level that they missed. Their `certificates` are checked at the end.
    `estimate` is an error that was reached on the active rows. It runs ahead of the fit's error,
    and rows that join later can overturn it.
    """

    bracket: Bracket
    lower: float = 0.0
    certificates: tuple[Certificate, ...] = ()
    estimate: float = math.inf
    missed: bool = False
    stalls: int = 0

    @property
    def ends(self) -> tuple[float, float]:
        """The levels between which the next one lies.

        An estimate far ahead of every admissible fit would lead to levels where LPs answer noise.
        """
        fit, lower = self.bracket.fit, max(self.lower, self.bracket.certificate.bound)
        astray = self.estimate <= 10 * NOISE * fit.samples.scale and self.stalls > PATIENCE
        reached = min(fit.error, max(self.estimate, (1e-2 if astray else 1e-7) * fit.error))
        least = ROUNDING * fit.samples.scale or 1.0
        return lower, max(reached, min(lower * (1 + GAP / 4), fit.error), least)

    def is_over(self, gap: float) -> bool:
        noise = NOISE * self.bracket.fit.samples.scale
        astray = self.estimate <= 10 * noise and self.stalls > 4 * PATIENCE
        return (
            astray
            or (self.bracket.fit.error <= noise and self.stalls > 1)
            or self.bracket.is_closed(gap, self.lower)
        )

    def after(self, lp: FeasibilityLP, kind: str, level: float) -> tuple["Descent", Feasibility]:
        """Solve the LP at this level, and return what is then known."""
        step = lp.at(level, self.bracket.fit, beat=self.bracket.fit.error)
        # A degenerate optimum is kept: a fit with more poles can beat it by rounding alone.
        bracket = self.bracket.with_fit(None if self.bracket.is_closed(FINE_GAP) else step.fit)
        missed = step.certificate is not None
        if step.fit and lp.problem.is_free:
            bracket = bracket.with_alternation(step.fit, lp.problem.degree, lp.problem)
        lp.history.record(kind, bracket.fit.error)
        lower = max(self.lower if self.lower < bracket.fit.error else 0.0, level * missed)
        estimate = self.estimate if step.estimate is None else step.estimate
        if missed and not self.missed and self.estimate > lower * (1 + GAP / 2):
            estimate = min(estimate, self.estimate)  # one miss does not yet discredit it
        certificates = self.certificates + ((step.certificate,) if step.certificate else ())
        stalls = 0 if bracket.fit.error < 0.95 * self.bracket.fit.error else self.stalls + 1
        return Descent(bracket, lower, certificates, estimate, missed, stalls), step

    def proved(self) -> Bracket:
        """Return the bracket, with the latest certificate that passes its check."""
        if self.bracket.is_closed(GAP / 2):
            return self.bracket
        passed = next((proof for proof in self.certificates[::-1] if proof.bound), None)
        return self.bracket.with_certificate(passed) if passed else self.bracket


def break_tie(lp: FeasibilityLP, bracket: Bracket) -> Candidate:
    """Return a fit within the promised gap that keeps to the narrowest margin that allows one.

    In several variables the optimum is far from unique, and with few samples for the degree most
    optimal fits swing widely between them.
    """
    samples, rows, fit = lp.problem.samples, lp.rows, bracket.fit
    level = bracket.certificate.bound * (1 + 0.99 * GAP)
    if not max(fit.error, 1e3 * NOISE * samples.scale) < level:
        return fit
    grid, count = slice(rows.first_on_grid, len(rows.points)), min(2**samples.variables + 2, 18)
    around = samples.values[nearest(samples.points, rows.points[grid], count)[1]]
    low, high, r = around.min(axis=1), around.max(axis=1), fit.form(rows.points[grid])
    swing, (floor, ceiling) = np.maximum(low - r, r - high).max(), rows.limits[:, grid].copy()
    allowance = np.abs(samples.values - fit.form(samples.points)).max()
    for margin in np.multiply(MARGINS, np.ptp(samples.values)) + allowance:
        if swing <= 3 * margin:
            break
        rows.limits[0, grid] = np.maximum(floor, np.minimum(low - margin, ceiling - margin))
        rows.limits[1, grid] = np.minimum(ceiling, np.maximum(high + margin, floor + margin))
        if found := lp.reach(level, fit):
            lp.history.record("tie-breaking", found.error)
            return found
    return fit
