"""Differential correction and bisection: two rules for the next level of the feasibility LP."""

import math
from dataclasses import dataclass, replace

from ..._base.types import NOISE, ROUNDING
from ..._certify.candidate import Candidate
from ..._certify.claims import GAP, Certificate
from ..bracket import Bracket, alternation
from .program import MAX_ROUNDS, Feasibility, FeasibilityLP

# Differential correction usually takes 20 steps, and bisection gains a binary digit with each.
MAX_STEPS = 150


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
        reached = min(fit.error, max(self.estimate, 1e-7 * fit.error))
        least = ROUNDING * fit.samples.scale or 1.0
        return lower, max(reached, min(lower * (1 + GAP / 4), fit.error), least)

    def is_over(self, gap: float) -> bool:
        rounding = (
            self.stalls > 1 and self.bracket.fit.error <= NOISE * self.bracket.fit.samples.scale
        )
        return rounding or self.bracket.is_closed(gap, self.lower)

    def after(self, lp: FeasibilityLP, kind: str, level: float) -> tuple["Descent", Feasibility]:
        """Solve the LP at this level, and return what is then known."""
        step = lp.at(level, self.bracket.fit, beat=self.bracket.fit.error)
        bracket, missed = self.bracket.with_fit(step.fit), step.certificate is not None
        if step.fit and lp.problem.is_free:
            bracket = bracket.with_certificate(alternation(step.fit, lp.problem.degree))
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


def correct(lp: FeasibilityLP, bracket: Bracket) -> Bracket:
    """Ask for a level just under the latest error, until that is proved out of reach.

    Far from the optimum a step gains only a few percent, so the level anticipates the last gain.
    Where alternation marks the optimum, the last steps converge quadratically, and aim at 1e-7.
    """
    now, gain, gap = Descent(bracket), 0.0, 1e-7 if lp.problem.is_free else GAP / 2
    for _ in range(MAX_STEPS):
        lower, upper = now.ends
        now, step = now.after(
            lp, "correction", max(upper * (1 - gap / 2) - gain, (lower + upper) / 2)
        )
        if step == Feasibility() and not gain:
            if gap == GAP / 2 and now.estimate >= now.bracket.fit.error:
                break
            now, gap = replace(now, estimate=math.inf), GAP / 2  # undecided, so ask for less
        if now.is_over(gap):
            break
        gain = 0.0 if step.certificate else max(upper - now.ends[1], 0)
    return now.proved()


def bisect(lp: FeasibilityLP, bracket: Bracket) -> Bracket:
    """Halve the bracket until it is closed."""
    now = Descent(bracket)
    for _ in range(MAX_STEPS):
        level = sum(now.ends) / 2
        now, step = now.after(lp, "bisection", level)
        if step == Feasibility():
            now = replace(now, lower=level)  # undecided, and a higher level is easier
        if now.is_over(GAP / 2):
            break
    return now.proved()


def reach(lp: FeasibilityLP, level: float, start: Candidate) -> Candidate | None:
    """Return a fit whose error is at most this level, if the LPs find one."""
    for _ in range(MAX_ROUNDS):
        step = lp.at(level, start, beat=level)
        if step.fit or step.certificate or step.estimate is None:
            return step.fit
    return None
