"""A lower bound for complex fits, from a weighted sum of squares.

Zhang, Yang, Yang and Zhang, "A convex dual problem for the rational minimax approximation and
Lawson's iteration" (2025).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._base.linalg import back_substitute, triangular_factor
from .._base.types import EPS, Array, Degree
from .._forms.barycentric import Barycentric
from .._forms.linearised import Linearised
from .._samples import Samples


@dataclass(frozen=True, eq=False)
class WeightedSquares:
    """An `emphasis` w >= 0 on each sample, relative to the denominator of a `witness`.

    A fit with error t has |f q - p| <= t |q| at every sample. So t**2 is at least
    sum(w |f q - p|**2) / sum(w |q|**2), whose least value over all p and q is the square of one
    singular value. That holds for any w, and wherever the poles lie.
    """

    witness: Barycentric
    samples: Samples
    degree: Degree
    emphasis: Array

    @cached_property
    def bound(self) -> float:
        samples, emphasis = self.samples, np.maximum(self.emphasis, 0)
        space = Linearised.around(self.witness, samples, self.degree, emphasis)
        norm = triangular_factor(space.bases[1] * np.sqrt(emphasis)[:, None])
        if (factors := space.factors(emphasis)) is None or not norm.diagonal().all():
            return 0.0
        q, f = back_substitute(norm, np.eye(len(norm))), np.abs(samples.values)
        # Rounding moves each singular value by no more than its share of the terms of f q - p.
        p_terms, q_terms = (
            np.abs(space.cardinal) @ (np.abs(basis) @ np.abs(coefficients))
            for basis, coefficients in zip(space.at_support, (factors[0][0] @ q, q), strict=True)
        )
        terms = samples.weighted((p_terms + f[:, None] * q_terms) / f.max())
        if not np.isfinite(terms).all():
            return 0.0
        least = np.linalg.norm(factors[1] @ q, -2)
        rounding = EPS * np.linalg.norm(np.sqrt(emphasis)[:, None] * terms, 2)
        return max(float((least - (2 + np.ptp(self.degree)) * rounding) * f.max()), 0.0)
