"""Points where the error alternates in sign, and the lower bound that they prove."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._base.extrema import alternating, sign_pattern
from .._base.types import EPS, Degree
from .._forms.barycentric import Barycentric
from .._forms.precise import PreciseRatio
from .._samples import Samples
from .candidate import Candidate

Witness = Barycentric | PreciseRatio


@dataclass(frozen=True, eq=False)
class Alternation:
    """A `witness` whose error alternates on the `reference`, once multiplied by its q.

    A fit of type `degree` with a smaller error at all those points would cross the witness between
    each two, more often than the degree of their difference allows (de la Vallée Poussin).
    That covers the fits whose q changes its sign at the `flips`, and nowhere else.
    """

    witness: Witness
    reference: Samples
    degree: Degree
    flips: tuple[float, ...] = ()

    @classmethod
    def of(cls, fit: Candidate, degree: Degree, flips: tuple[float, ...] = ()) -> "Alternation":
        """Return the certificate that a fit's own error gives for this type."""
        form, x, residual = fit.form, fit.samples.points, fit.residual
        witness = form if isinstance(form, Witness) else Barycentric.of(form, x)
        if len(fit.domain.parts) > 1:
            residual = residual * witness.denominator_sign(x) * sign_pattern(x, flips)
        found = alternating(residual, _needed(witness, degree))
        return cls(witness, fit.samples[slice(0) if found is None else found], degree, flips)

    @cached_property
    def bound(self) -> float:
        witness, reference, x = self.witness, self.reference, self.reference.points
        if len(x) < _needed(witness, self.degree):
            return 0.0
        sign = witness.denominator_sign(x) * sign_pattern(x, self.flips)
        residual = reference.residual(witness) * sign
        in_turn = (x[1:] >= x[:-1]) & ((residual[1:] > 0) != (residual[:-1] > 0))
        if not (in_turn.all() and sign.all()):
            return 0.0
        # The rounding in evaluating the witness can alternate too, and proves nothing.
        in_values = EPS * reference.rounding_share * np.abs(reference.values)
        rounding = reference.weighted(witness.rounding(x) + in_values)
        return max(float(np.nan_to_num(np.abs(residual) - rounding, posinf=0).min()), 0.0)


def _needed(witness: Witness, degree: Degree) -> int:
    """Return m + n + 2 less the witness's defect."""
    m, n = degree
    mu, nu = (-1 - n, 0) if witness.is_zero else witness.stated_degree
    return max(mu + n, m + nu, -1) + 2
