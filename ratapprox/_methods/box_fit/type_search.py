"""The search for a small type that reaches a tolerance, by pilot fits."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..._base.terms import Caps, Terms
from ..._base.types import TINY, Degree
from ..._input.limits import is_within_limits
from .pilot import Pilot, Pilots

# Each step up raises the degrees by this share, and by at least two, as f may be even or odd.
GROWTH = 0.25
# Above this share of f, an error that does not fall may only mean a type too low to follow f.
BEGUN = 1 / 15
# If the target is out of reach, a smaller type within this factor leaves more work for best fits.
NEAR = 2.5


class Type(NamedTuple):
    """The total degrees of p and q, and the highest degree in each variable."""

    degree: Degree
    caps: Caps

    @classmethod
    def of(cls, m: int, n: int, *caps: int) -> "Type":
        """Return the type with every limit as low as the others make it."""
        p, q = Terms.pair(len(caps), (m, n), caps)
        return cls((p.degree, q.degree), max(p.caps, q.caps))

    @property
    def limits(self) -> tuple[int, ...]:
        return self.degree + self.caps

    @property
    def terms(self) -> tuple[Terms, Terms]:
        return Terms.pair(len(self.caps), self.degree, self.caps)

    @property
    def size(self) -> int:
        return sum(terms.size for terms in self.terms)

    def scaled(self, factor: float, top: "Type") -> "Type":
        """Return the type with all limits times this factor, up to those of `top`."""
        return Type.of(*map(min, (round(factor * limit) for limit in self.limits), top.limits))

    def is_within(self, most: float) -> bool:
        return self.size <= most and is_within_limits(self.degree, len(self.caps), self.caps)

    def with_limit(self, place: int, limit: int) -> "Type":
        return Type.of(*self.limits[:place], limit, *self.limits[place + 1 :])


@dataclass(frozen=True, eq=False)
class TypeSearch:
    """Searches the types up to `top` that have at most `most` coefficients, until it `is_spent`."""

    pilots: Pilots
    top: Type
    most: float
    is_spent: Callable[[], bool]
    _fits: dict[Type, Pilot] = field(default_factory=dict)

    def fit(self, kind: Type, start: Pilot | None = None, enough: float = 0.0) -> Pilot:
        if kind not in self._fits:
            self._fits[kind] = self.pilots.fit(kind.terms, start, enough)
        return self._fits[kind]

    def reaching(self, target: float, kind: Type, start: Pilot | None) -> Type:
        """Go up from this type until the target is met, or else return the closest type."""
        self.fit(kind, start)
        stalls = 0
        while (error := self.fit(kind).error) > target and stalls < 2 and not self.is_spent():
            if (higher := self._grown(kind, target)) == kind:
                break
            kind = higher
            begun = error < BEGUN * self.pilots.constant.error
            stalls = stalls + 1 if begun and self.fit(kind).error > 0.8 * error else 0
        least = min(fit.error for fit in self._fits.values())
        enough = target if least <= target else NEAR * least
        return min(self._fits, key=lambda each: (self.fit(each).error > enough, each.size))

    def smallest(self, target: float, kind: Type) -> Type:
        """Go down from this type for as long as the target is met."""
        while (lower := self._shrunk(kind, target)) != (kind := self._traded(lower, target)):
            pass
        return kind

    def _grown(self, kind: Type, target: float) -> Type:
        """Raise all limits, and take back each rise that does less than its share of the gain."""
        error = self.fit(kind).error
        # If the error goes on falling geometrically, this share more of the degrees is enough.
        needed = math.log(error / target) / math.log(max(self.pilots.samples.scale / error, 1.1))
        for share in (1, 1 / 2, 0):
            least = 1 if share < 1 or needed * max(kind.limits) < 1 else 2
            rises = [max(math.ceil(share * min(needed, GROWTH) * k), least) for k in kind.limits]
            higher = Type.of(*map(min, map(operator.add, kind.limits, rises), self.top.limits))
            if higher.is_within(min(self.most, 3 * kind.size + 100) if share else self.most):
                break
        else:
            return kind
        if higher == kind or self.fit(higher, self.fit(kind)).error <= target:
            return higher
        usual = self._worth(kind, higher)
        for place in np.argsort(kind.limits).tolist() if usual > 1 else ():
            lower = higher.with_limit(place, kind.limits[place])
            if place and kind.size < lower.size < 0.9 * higher.size and not self.is_spent():
                self.fit(lower, self.fit(higher))
                higher = lower if self._worth(lower, higher) < usual / 2 else higher
        return higher

    def _shrunk(self, kind: Type, target: float) -> Type:
        """Lower one limit at a time while the target is met, and first the one that is worth least.

        A limit that is worth nothing falls in growing strides.
        """
        places = sorted(range(len(kind.limits)), key=lambda place: kind.limits[place])
        worth, strides = dict.fromkeys(places, -math.inf), dict.fromkeys(places, 1)
        while worth and not self.is_spent():
            place = min(worth, key=worth.__getitem__)
            lower = kind.with_limit(place, max(kind.limits[place] - strides[place], 0))
            fit = self.fit(kind)
            if lower != kind and self.fit(lower, fit, min(target, 2 * fit.error)).error <= target:
                worth[place] = self._worth(lower, kind)
                if worth[place] <= max(min(worth.values()), 1):
                    kind, strides[place] = lower, 2 * strides[place] if worth[place] <= 1 else 1
            elif strides[place] > 1:
                strides[place] = 1
            else:
                del worth[place]
        return kind

    def _traded(self, kind: Type, target: float) -> Type:
        """Try the largest full tensor product that is smaller, which suits a product of factors."""
        tops = [limit * bool(k) for limit, k in zip(self.top.degree, kind.degree, strict=True)]
        tensors = (
            Type.of(*tops, *(min(cap, most) for cap in kind.caps))
            for most in reversed(range(max(kind.caps)))
        )
        other = next((tensor for tensor in tensors if tensor.size < kind.size), kind)
        return kind if self.is_spent() or self.fit(other, self.fit(kind)).error > target else other

    def _worth(self, lower: Type, higher: Type) -> float:
        """Return the power of the number of coefficients by which the error falls."""
        gain = (self.fit(lower).error + TINY) / (self.fit(higher).error + TINY)
        return math.log(gain or TINY) / math.log(higher.size / lower.size)
