"""What is known of the best error while a method closes in on it."""

from dataclasses import dataclass, field, replace

from .._base.types import ROUNDING, Degree
from .._certify.alternation import Alternation
from .._certify.candidate import Candidate
from .._certify.claims import Certificate, Unchecked, is_closed
from .._forms.barycentric import Barycentric


@dataclass(frozen=True, eq=False)
class Bracket:
    """The best fit so far, the certificate of the highest lower bound, and the K that both obey."""

    fit: Candidate
    certificate: Certificate = field(default_factory=Unchecked)
    denominator_bound: float | None = None

    def with_fit(self, fit: Candidate | None) -> "Bracket":
        """Take the fit if it is better. At rounding level, none is."""
        exact = self.fit.error <= ROUNDING * self.fit.samples.scale
        return replace(self, fit=fit) if fit and fit.error < self.fit.error and not exact else self

    def with_certificate(self, other: Certificate) -> "Bracket":
        return replace(self, certificate=other) if other.bound > self.certificate.bound else self

    def is_closed(self, gap: float, lower_bound: float = 0.0) -> bool:
        """Say whether nothing that matters can be gained, given this bound or the certificate's."""
        left = self.fit.error - max(lower_bound, self.certificate.bound)
        return left <= max(gap * self.fit.error, ROUNDING * self.fit.samples.scale)

    def is_optimal(self, gap: float) -> bool:
        """The same, but with the allowance for rounding that a high degree needs."""
        fit = self.fit
        return self.is_closed(gap) or is_closed(
            fit.error, self.certificate.bound, fit.samples.scale, gap
        )


def alternation(fit: Candidate, degree: Degree) -> Alternation:
    """Return the certificate that a fit's own error gives for this type."""
    return Alternation.of(
        Barycentric.of(fit.form, fit.samples.points), fit.samples, fit.residual, degree
    )
