"""Points where the error alternates in sign, and the lower bound that they prove."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._base.types import EPS, Array, Degree
from .._forms.barycentric import Barycentric
from .._samples import Samples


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
    def of(
        cls, form: Barycentric, samples: Samples, residual: Array, degree: Degree
    ) -> "Alternation":
        found = alternating(residual, _needed(form, degree))
        return cls(form, samples[slice(0) if found is None else found], degree)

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


def peaks(residual: Array) -> Array:
    """Return the index of the largest |residual| in each run of one sign."""
    index = np.flatnonzero(residual)
    if not len(index):
        return index
    size, positive = np.abs(residual[index]), residual[index] > 0
    new = np.concatenate([[True], positive[1:] != positive[:-1]])
    run = np.cumsum(new) - 1
    top = np.flatnonzero(size == np.maximum.reduceat(size, np.flatnonzero(new))[run])
    found: Array = index[top[np.concatenate([[True], np.diff(run[top]) > 0])]]
    return found


def alternating(residual: Array, count: int) -> Array | None:
    """Return the `count` alternating points whose least error is largest, or None if too few."""
    found = peaks(residual)
    if len(found) < count:
        return None
    if len(found) > count:
        size, positive = np.abs(residual[found]), residual[found] > 0
        levels = np.sort(size)
        low, high = 0, len(levels) - count
        while low < high:
            middle = (low + high + 1) // 2
            signs = positive[size >= levels[middle]]
            enough = np.count_nonzero(signs[1:] != signs[:-1]) + 1 >= count
            low, high = (middle, high) if enough else (low, middle - 1)
        found = found[size >= levels[low]]
        found = found[peaks(residual[found])]
    first, last = 0, len(found) - 1
    while last - first >= count:
        if abs(residual[found[first]]) < abs(residual[found[last]]):
            first += 1
        else:
            last -= 1
    return found[first : last + 1]
