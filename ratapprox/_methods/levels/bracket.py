"""What is known of the best error while a method closes in on it."""

from dataclasses import dataclass

from ..._forms import Form
from ..._status import Status, Step
from ..._types import EPS, NOISE, Array

# A fit is optimal when its lower bound is this close: half of the 0.1% that is promised.
GAP = 5e-4
# Errors that differ by less than this, relative to f, differ by the rounding in evaluating r.
ROUNDING = 16 * EPS
# The level keeps above this share of the fit's error. Further ahead, it can reach rounding level
# before any candidate is admissible, and there the LPs' answers are noise.
LEAD = 1e-7


def is_settled(error: float, lower_bound: float, scale: float, gap: float = GAP) -> bool:
    """Say whether nothing that matters can be gained on this error."""
    return error - lower_bound <= max(gap * error, ROUNDING * scale)


def credible(lower_bound: float, error: float) -> float:
    """Return the bound, or zero if a fit with this error has shown it to be wrong."""
    return lower_bound if lower_bound <= error * (1 + 4 * GAP) else 0.0


def status_of(error: float, lower_bound: float, scale: float, gap: float = GAP) -> Status:
    """Return the status of a fit that aimed at this gap, and promises twice it."""
    if error - lower_bound <= 2 * gap * error and error:
        return Status.OPTIMAL
    return Status.ROUNDING_LEVEL if error - lower_bound <= NOISE * scale else Status.NOT_CERTIFIED


@dataclass(frozen=True, eq=False)
class Fit:
    """A fit that meets every constraint and has no pole."""

    form: Form
    error: float


@dataclass(frozen=True)
class Answer:
    """What one level taught: a better fit, a level out of reach, an error reached on the LP's rows.

    Where the solver failed, it has none of them.
    """

    fit: Fit | None = None
    lower_bound: float = 0.0
    estimate: float | None = None


@dataclass(frozen=True, eq=False)
class Bracket:
    """The best fit so far, the error that none can beat, and the steps that showed both.

    `estimate` is an error that was reached on the LP's rows. It runs ahead of the fit's error,
    and rows that join later can overturn it.
    """

    fit: Fit
    lower_bound: float = 0.0
    history: tuple[Step, ...] = ()
    alternation_points: Array | None = None
    estimate: float = float("inf")
    missed: bool = False

    @property
    def upper(self) -> float:
        """The level to work down from."""
        reached = min(self.fit.error, max(self.estimate, LEAD * self.fit.error))
        return max(reached, self.lower_bound * (1 + GAP / 2))

    def after(self, kind: str, answer: Answer) -> "Bracket":
        """Return the bracket that one more step leaves."""
        fit, missed = answer.fit or self.fit, answer.lower_bound > 0
        lower_bound = credible(max(self.lower_bound, answer.lower_bound), fit.error)
        estimate = self.estimate if answer.estimate is None else answer.estimate
        if missed and not self.missed and self.estimate > lower_bound * (1 + GAP):
            estimate = min(estimate, self.estimate)  # one miss does not yet discredit it
        history = (*self.history, Step(kind, fit.error))
        return Bracket(fit, lower_bound, history, None, estimate, missed)
