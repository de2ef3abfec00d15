"""Points where the error alternates in sign, and the lower bound that they prove."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._base.extrema import alternating
from .._base.types import EPS, Degree
from .._forms.barycentric import Barycentric
from .._samples import Samples
from .candidate import Candidate


@dataclass(frozen=True, eq=False)
class Alternation:
    """A `witness` whose error alternates on the `reference`, where its q has one sign.

    A fit of type `degree` with a smaller error at all those points would cross the witness between
    each two, more often than the degree of their difference allows (de la Vallée Poussin).
    """

    witness: Barycentric
    reference: Samples
    degree: Degree

    @classmethod
    def of(cls, fit: Candidate, degree: Degree) -> "Alternation":
        """Return the certificate that a fit's own error gives for this type."""
        witness = Barycentric.of(fit.form, fit.samples.points)
        found = alternating(fit.residual, _needed(witness, degree))
        return cls(witness, fit.samples[slice(0) if found is None else found], degree)

    @cached_property
    def bound(self) -> float:
        witness, reference, x = self.witness, self.reference, self.reference.points
        if len(x) < _needed(witness, self.degree):
            return 0.0
        residual, sign = reference.residual(witness), witness.denominator_sign(x)
        in_turn = (x[1:] >= x[:-1]) & ((residual[1:] > 0) != (residual[:-1] > 0))
        if not in_turn.all() or abs(sign.sum()) < len(x):
            return 0.0
        # The rounding in evaluating the witness can alternate too, and proves nothing.
        rounding = reference.weighted(witness.rounding(x) + EPS * np.abs(reference.values))
        return max(float(np.nan_to_num(np.abs(residual) - rounding, posinf=0).min()), 0.0)


def _needed(witness: Barycentric, degree: Degree) -> int:
    """Return m + n + 2 less the witness's defect."""
    m, n = degree
    mu, nu = witness.stated_degree if witness.values.any() else (-1 - n, 0)
    return max(mu + n, m + nu, -1) + 2
