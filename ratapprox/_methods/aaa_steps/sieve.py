"""Which iterates of AAA are worth a test of their poles, or a clean-up. Either costs ten steps."""

from dataclasses import dataclass, field

import numpy as np

from ..._certify.candidate import Candidate
from ..._domains import Domain
from ..loewner import Iterate

# In the sweep, a refit makes up for a pole whose term is at most this many times the error.
REFIT = 100
# After this many iterates without a confirmed pole, f is taken to have none. One is too few: the
# first iterate within the tolerance can split a double pole too widely.
WITHOUT_POLES = 2


@dataclass
class Sieve:
    """Tests iterates under a rule for `real_poles`, and learns from those that fail.

    It only spares work: a fit that it passes has had the whole test.
    """

    domain: Domain
    real_poles: str
    _failed: set[int] = field(default_factory=set)
    # The iterates in a row that failed, and had no confirmed pole.
    _without_poles: int = 0
    # The size of the term of the last pole that failed.
    _term: float = 0.0

    def passed(self, iterate: Iterate, goal: float) -> Candidate | None:
        """Return the iterate's fit, if it is admissible and has at most this error."""
        may_have_poles = self._without_poles < WITHOUT_POLES
        if len(iterate.support) in self._failed or not (may_have_poles or _alternates(iterate)):
            return None
        fit = Candidate(iterate.form(), iterate.samples, self.domain)
        if not fit.error <= goal:
            return None
        if fit.is_admissible(self.real_poles):
            return fit
        near = fit.neighbourhood
        if may_have_poles and fit.samples.is_real and len(self.domain.parts) == 1:
            has_pole = self.real_poles == "auto" and near.has_confirmed_pole()
            self._without_poles = 0 if has_pole else self._without_poles + 1
        self._failed.add(len(iterate.support))
        place, self._term = next(near.unconfirmed(), None), 0.0
        if place is not None and len(near.poles):
            self._term = near.terms[np.abs(near.poles - place).argmin()]
        return None

    def is_worth_cleaning(self, goal: float) -> bool:
        """Say whether a fit could reach this error without a pole like the last that failed."""
        return not self._term > REFIT * goal


def _alternates(iterate: Iterate) -> bool:
    """Say whether the weights alternate in sign. If not, a pole lies between two support points.

    Schneider and Werner, "Some new aspects of rational interpolation" (1986).
    """
    weights = iterate.weights[iterate.support.argsort()]
    return not np.count_nonzero(weights[1:] * weights[:-1] > 0)
