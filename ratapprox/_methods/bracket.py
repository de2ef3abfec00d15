"""What is known of the best error while a method closes in on it."""

from dataclasses import dataclass, field, replace
from typing import Any

from .._base.progress import History
from .._base.types import ROUNDING, Degree
from .._certify.alternation import Alternation
from .._certify.candidate import Candidate
from .._certify.claims import Certificate, Unchecked
from .._problem import Problem, Scope
from .._result import Approximation
from .._status import Status
from .conclusion import conclude


@dataclass(frozen=True, eq=False)
class Bracket:
    """The best fit so far, the certificate of the highest lower bound, and the fits it covers.

    `stop` says why the two are apart, if they turn out to be.
    """

    fit: Candidate
    certificate: Certificate = field(default_factory=Unchecked)
    scope: Scope | None = None
    stop: Status = Status.NOT_CERTIFIED

    def with_fit(self, fit: Candidate | None) -> "Bracket":
        """Take the fit if it is better. At rounding level, none is."""
        exact = self.fit.error <= ROUNDING * self.fit.samples.rounding_scale
        return replace(self, fit=fit) if fit and fit.error < self.fit.error and not exact else self

    def with_certificate(self, other: Certificate) -> "Bracket":
        return replace(self, certificate=other) if other.bound > self.certificate.bound else self

    def with_alternation(self, fit: Candidate, degree: Degree, problem: Problem) -> "Bracket":
        return self.with_certificate(Alternation.of(fit, degree, problem.flips))

    def is_closed(self, gap: float, lower_bound: float = 0.0) -> bool:
        """Say whether nothing that matters can be gained, given this bound or the certificate's."""
        left = self.fit.error - max(lower_bound, self.certificate.bound)
        return left <= max(gap * self.fit.error, ROUNDING * self.fit.samples.rounding_scale)

    def conclude(self, method: str, history: History, **more: Any) -> Approximation:
        more |= {"certificate": self.certificate, "scope": self.scope}
        return conclude(self.fit, method, self.stop, history, **more)
