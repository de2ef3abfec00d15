"""A function that a method proposes, and what holds of it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np

from .._base.types import Array
from .._domains import Domain, Periodic
from .._forms import Form
from .._forms.reduction import Reduction
from .._forms.trigonometric import Trigonometric
from .._problem import Problem
from .._samples import Samples
from . import surfaces
from .confirmation import Neighbourhood
from .positivity import has_no_pole


@dataclass(frozen=True, eq=False)
class Candidate:
    """A function with the samples that it should fit. Each fact is worked out when first asked for.

    If `whole`, the samples include the peaks of the error on the whole domain, so that nothing
    between them is in doubt.
    """

    form: Form
    samples: Samples
    domain: Domain
    whole: bool = False

    @classmethod
    def of(cls, form: Form, problem: Problem) -> "Candidate":
        return cls(form, problem.samples, problem.domain)

    @cached_property
    def residual(self) -> Array:
        return self.samples.residual(self.form)

    @cached_property
    def misses(self) -> Array:
        """The largest weighted error of any function, at each sample."""
        size = np.abs(self.residual)
        return size if size.ndim == 1 else size.reshape(len(size), -1).max(axis=1)

    @cached_property
    def error(self) -> float:
        return float(self.misses.max(initial=0))

    @cached_property
    def rms(self) -> float:
        if not 0 < self.error < math.inf:
            return self.error
        scaled = self.residual.ravel() / self.error
        return self.error * math.sqrt(np.vdot(scaled, scaled).real / len(scaled))

    @cached_property
    def rounding(self) -> float:
        """How much of one real function's error may be rounding, at most 1e-8 of f.

        A q that spans many decades brings more than usual. Beyond that share, the form is at fault.
        """
        high = self.samples[self.misses >= self.error / 2]
        high = high[:: len(high) // 200 + 1]
        return min(high.weighted(self.form.rounding(high.points)).max(), 1e-8 * self.samples.scale)

    @cached_property
    def _unrolled(self) -> list["Candidate"]:
        """A periodic fit as a rational function on the line, cut open at two places in turn."""
        if not isinstance(self.domain, Periodic):
            return []
        form = cast(Trigonometric, self.form)
        return [
            Candidate(core, reduction.reduce(self.samples), reduction.domain(self.domain))
            for reduction, core in map(Reduction.behind, (form, form.turned))
        ]

    @cached_property
    def neighbourhood(self) -> Neighbourhood:
        """In one variable, the samples beside the poles and peaks."""
        return Neighbourhood(self.form, self.samples, self.misses, self.domain)

    @cached_property
    def is_proved(self) -> bool:
        """Whether it is proved that the domain has no pole."""
        return has_no_pole(self.form, self.domain)

    @property
    def pole_free(self) -> bool:
        """The same, but a pair that rounding may have split off a double real pole is a pole."""
        if self.whole or self.samples.variables > 1:
            return self.is_proved
        on_axis = (fit.neighbourhood.on_axis.any() for fit in self._unrolled or [self])
        return not any(on_axis) and self.is_proved

    @cached_property
    def is_confirmed(self) -> bool:
        """Whether the samples confirm each pole in the domain and each peak between them."""
        if self.whole or (self.domain.ends is None and not self.form.degree[1]):
            return self.is_proved
        if self._unrolled:
            return all(fit.is_confirmed for fit in self._unrolled)
        if self.samples.variables > 1:
            return surfaces.is_confirmed(self.form, self.samples, self.misses, self.is_proved)
        near = self.neighbourhood
        if next(near.unconfirmed(), None) is not None or self._beyond.any():
            return False
        return self.is_proved or self.domain.ends is None or bool(near.on_axis.any())

    def spurious_poles(self, real_poles: str) -> Array:
        """Return the poles to blame for what is unconfirmed, or under "forbid" in the domain."""
        near = self.neighbourhood
        blamed = self._beyond | (near.on_axis & (real_poles == "forbid"))
        for place in near.unconfirmed() if len(blamed) else ():
            blamed[np.abs(near.poles - place).argmin()] = True
        if self.samples.is_real:
            blamed |= np.isin(near.poles, near.poles[blamed].conj())
        return np.asarray(near.poles[blamed])

    def is_admissible(self, real_poles: str) -> bool:
        """Say whether the fit's poles and peaks are those that this rule lets it have."""
        if real_poles == "forbid" and self.domain.ends is not None:
            return self.pole_free and self.is_confirmed
        return real_poles == "allow" or self.is_confirmed

    @property
    def _beyond(self) -> Array:
        """Which poles lie in the domain but outside the samples, which cannot confirm them."""
        near = self.neighbourhood
        beyond: Array = self.domain.holds(near.poles) & ~near.on_axis
        return beyond
