"""Arrangements of Horner's rule that keep rounding small, for one real function of one variable.

Each writes the fit, without its exact zeros, as

    lead + (head(s) + s**len(head) * p(u) / q(u))

where s and u are the variable less a centre. If the lead is most of the value, only the last sum
rounds at full size.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev, polynomial

from ..._base.types import Array
from ..._forms.barycentric import Barycentric
from ..._samples import Samples
from .code import Code, rounded
from .measure import Target
from .schemes import by_horner, continued, factors_of, new_code, variables_of

Ratio = tuple[Array, Array]

# The most terms that are taken out of a fraction.
MAX_HEAD = 3
PLAIN = "Horner's rule"


@dataclass(frozen=True, eq=False)
class Kernel:
    """The parts of the formula above. A term 0 of the head is left out, and q is monic."""

    scheme: str
    u_centre: float
    ratio: Ratio
    s_centre: float = 0.0
    lead: float = 0.0
    head: list[float] = field(default_factory=list)

    def code(self, target: Target, dtype: str) -> Code:
        code = new_code(target, dtype, self.scheme)
        (t,) = variables_of(code, target)
        less = cache(lambda centre: code.let(f"{t} - {code.number(centre)}") if centre else t)
        rest = _fraction(code, less(self.u_centre), *self.ratio)
        s, head = less(self.s_centre), [*self.head]
        while head:
            term = head.pop()
            if len(head) == 1 and term == 1 and rest:
                # In s (1 + s rest) = s + s (s rest), the larger term is exact.
                rest, term = code.let(f"{s} + {s} * ({s} * {rest})"), head.pop()
            else:
                rest = rest and code.let(f"{rest} * {s}")
            rest = _sum(code, rest, term and code.coefficient(term))
        factor, lead = " * ".join(factors_of(code, target)), self.lead and code.number(self.lead)
        if factor and rest and abs(np.frexp(self.lead)[0]) == 0.5:
            factor = factor if factor == "x" else code.let(factor)
            result = f"{factor if self.lead == 1 else f'{lead} * {factor}'} + {factor} * {rest}"
        else:
            result = " * ".join(filter(None, [factor, _sum(code, lead, rest)]))
        code.finish(continued(code, target, [result]))
        return code


def _sum(code: Code, *terms: Any) -> str:
    """Return the name of the sum of those terms that are there, or nothing."""
    names = [term for term in terms if term]
    return code.let(" + ".join(names)) if len(names) > 1 else "".join(names)


def _fraction(code: Code, u: str, p: Array, q: Array) -> str:
    if not p.any():
        return ""
    above = by_horner(code, u, [*map(code.coefficient, p)])
    if len(q) == 1:
        return above
    first = code.let(f"{u} + {code.coefficient(q[-2])}")
    return code.let(f"{above} / {by_horner(code, u, [*map(code.coefficient, q[:-2]), first])}")


@dataclass(frozen=True, eq=False)
class Kernels:
    """Finds the arrangements of a fit. Its algebra is in fractions, and so exact."""

    target: Target
    dtype: str

    @cached_property
    def _reference(self) -> Samples:
        return self.target.fit.reduction.reduce(self.target.fit.reference)

    @cached_property
    def _centres(self) -> list[float]:
        """0, round numbers near the middle and the ends of the domain, and the first zeros."""
        fit, (a, b) = self.target.fit, self._reference.points[[0, -1]]
        if fit.is_infinite or not a < b:
            return [0.0]
        step = 2.0 ** np.floor(np.log2((b - a) / 8))
        places = step * np.rint(np.array([0, a / 2 + b / 2, a, b]) / step)
        zeros = fit.reduction.zeros[: 0 if fit.reduction.parity else 2]
        centres = np.append(places, zeros).astype(self.dtype)
        return [*dict.fromkeys(centres[np.isfinite(centres)].tolist())]

    @cached_property
    def _ratio(self) -> Ratio | None:
        """p and q by powers of the variable, with q monic."""
        fit, (a, b) = self.target.fit, map(Fraction, self._reference.points[[0, -1]])
        if precise := self.target.precise:
            return precise.p / precise.q[-1], precise.q / precise.q[-1]
        core, is_polynomial = fit.core, not fit.core.degree[1]
        # Rounded powers suit poles that cluster at 0, and Chebyshev coefficients suit the rest.
        is_away = is_polynomial or 3 * (b - a) < 2 * abs(a + b)
        box = ((float(a), float(b)),) if is_away and a < b and not fit.is_infinite else None
        if is_polynomial and isinstance(core, Barycentric):
            # Terms that `degree` counts as rounding can still be worth many ulps.
            parts = core.coefficients(box, core.stated_degree[0])
        else:
            parts = core.coefficients(box)
        if not (np.isfinite(np.concatenate(parts)).all() and parts[1][-1]):
            return None
        p, q = (np.array([*map(Fraction, part)]) for part in parts)
        if box:
            p, q = (
                _composed(chebyshev.cheb2poly(c), (a + b) / (a - b), 2 / (b - a)) for c in (p, q)
            )
        return p / q[-1], q / q[-1]

    def _about(self, centre: float) -> Ratio:
        return _shifted(self._ratio or (), centre)

    def plain(self) -> Iterator[Kernel]:
        """Yield one fraction about each centre."""
        for centre in self._centres if self._ratio and self._ratio[0].any() else ():
            p, q = self._about(centre)
            if max(map(abs, np.append(p, q))) < float(np.finfo(self.dtype).max):
                yield Kernel(PLAIN, centre, (p, q))

    def careful(self, plain: Kernel) -> Iterator[Kernel]:
        """Yield the other arrangements, given the plain one whose terms cancel least."""
        for centre in self._centres:
            for kernel in self._led(centre):
                yield kernel
                if centre != plain.u_centre and len(plain.ratio[1]) > 1:
                    shift = Fraction(plain.u_centre) - Fraction(centre)
                    yield replace(
                        kernel, u_centre=plain.u_centre, ratio=_shifted(kernel.ratio, shift)
                    )

    def _led(self, centre: float) -> Iterator[Kernel]:
        """Yield a lead and ever more terms of the Taylor series at the centre, and what is left."""
        (p, q), target = self._about(centre), self.target
        if not (q[0] and 0 < abs(value := rounded(p[0] / q[0], self.dtype)) < np.inf):
            return
        # Times an exact zero's factor, a power of two does not round.
        leads = [
            value,
            *[np.copysign(2.0 ** np.rint(np.log2(abs(value))), value)] * bool(target.zeros),
        ]
        # A first term that is small beside the fit's error can be tuned away.
        ulp, error = (
            np.spacing(abs(value), dtype=self.dtype),
            target.error / target.fit.samples.scale,
        )
        negligible = np.clip(1.1 * abs(value) * error, ulp / 32, ulp / 2)
        scheme = f"{PLAIN}, as a leading term and a correction"
        for lead in dict.fromkeys(map(float, leads)):
            head, rest = list[float](), polynomial.polysub(p, Fraction(lead) * q)
            for k in range(MAX_HEAD + 1):
                yield Kernel(scheme, centre, (rest, q), centre, lead, head)
                if not rest.any() or (k == 2 and len(q) == 1):
                    break
                term = rest[0] / q[0]
                head = [
                    *head,
                    rounded(term, self.dtype) if k or abs(term) > float(negligible) else 0.0,
                ]
                rest = polynomial.polysub(rest, term * q)[1:]


def _shifted(ratio: Any, shift: Any) -> Ratio:
    p, q = (_composed(part, Fraction(shift), Fraction(1)) if shift else part for part in ratio)
    return p, q


def _composed(series: Array, offset: Fraction, slope: Fraction) -> Array:
    """Return the power series at offset + slope t."""
    total = series[-1:]
    for term in series[-2::-1]:
        total = np.append(total * offset, 0) + np.append(term, total * slope)
    return total
