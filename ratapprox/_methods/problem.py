"""The best uniform fit to samples, as a problem that several algorithms solve."""

from dataclasses import dataclass

from .._base.types import Degree
from .._certify.candidate import Candidate
from .._certify.positivity import has_no_pole
from .._domains import Domain
from .._forms import Form
from .._input.constraints import Constraints
from .._samples import Samples


@dataclass(frozen=True, eq=False)
class Problem:
    """Minimise max |weight (f - p/q)| with q > 0 on the samples, and no pole where it is `barred`.

    With a `bound` K, 1 <= q <= K there. It is `liftable` if the user did not state it.
    """

    samples: Samples
    domain: Domain
    degree: Degree
    barred: tuple[Domain, ...]
    constraints: Constraints
    bound: float | None = None
    solver: str = "auto"
    liftable: bool = False

    @property
    def is_adaptive(self) -> bool:
        """Whether the basis may follow q, as no bound or constraint refers to coefficients."""
        return self.samples.variables == 1 and self.bound is None and not self.constraints.convex

    @property
    def is_free(self) -> bool:
        """Whether alternation marks the optimum."""
        return self.is_adaptive and not self.constraints

    def candidate(self, form: Form) -> Candidate:
        return Candidate(form, self.samples, self.domain)

    def is_clear(self, form: Form) -> bool:
        return all(has_no_pole(form, part, self.samples.variables) for part in self.barred)


def lower(degree: Degree, steps: int = 1) -> Degree:
    """Return the type with both degrees lower, as far as they go."""
    return max(degree[0] - steps, 0), max(degree[1] - steps, 0)
