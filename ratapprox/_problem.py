"""The best uniform fit to samples, as the user states it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ._base.errors import InputError
from ._base.extrema import sign_pattern
from ._base.terms import Caps, Terms
from ._base.types import Array, Degree, NamedDomain
from ._domains import Domain, Interval, Periodic, read_domain
from ._domains.union import Union
from ._forms.reduction import Reduction
from ._input.arguments import read_choice, read_parity, read_real, read_type
from ._input.constraints import Constraint, Constraints, read_constraints
from ._input.limits import DEFAULT_BOUND, MAX_DEGREE, SEARCH_DEGREE, check_size
from ._samples import Samples

SOLVERS = ("auto", "interior", "highs", "cvxpy")


@dataclass(frozen=True)
class Scope:
    """The fits that a lower bound covers. `str` says so in the summary."""

    degree: Degree
    parity: str | None = None
    bound: float | None = None
    constrained: bool = False
    caps: Caps = ()

    def __str__(self) -> str:
        k = f"{self.bound or 0:.4g}".replace("e+0", "e").replace("e+", "e")
        conditions = [f"1 <= q <= {k}"] * bool(self.bound) + ["the constraints"] * self.constrained
        fits = f"{self.parity} fits" if self.parity else "fits"
        among = f", among {fits}" if conditions or self.parity else ""
        kind = f"at type {self.degree}" + f" and axis_deg {self.caps}" * bool(self.caps)
        return f"{kind}{among}{' with ' * bool(conditions)}{' and '.join(conditions)}"


@dataclass(frozen=True, eq=False)
class Problem:
    """Minimise max |weight (f - p/q)| with q > 0 on the samples, and no pole where it is `barred`.

    With a `bound` K, 1 <= q <= K there. It is `liftable` if the user did not state it.
    On a union of intervals, q instead changes its sign at each of the `flips`, which are in gaps.
    """

    samples: Samples
    domain: Domain
    degree: Degree
    barred: tuple[Domain, ...]
    constraints: Constraints
    bound: float | None = None
    liftable: bool = False
    solver: str = "auto"
    parity: str | None = None
    flips: tuple[float, ...] = ()
    caps: Caps = ()

    @classmethod
    def free(cls, samples: Samples, domain: Domain, degree: Degree, *barred: Domain) -> "Problem":
        """Return the problem without bound or constraint."""
        return cls(
            samples, domain, degree, barred, read_constraints((), replace(samples, pinned=None))
        )

    def of_type(self, degree: Degree) -> "Problem":
        return replace(self, degree=(degree[0], 0) if self.bound == 1 else degree)

    @property
    def terms(self) -> tuple[Terms, Terms]:
        return Terms.pair(self.samples.variables, self.degree, self.caps)

    @property
    def scope(self) -> Scope:
        return Scope(self.degree, self.parity, self.bound, self.constraints.stated, self.caps)

    @property
    def is_adaptive(self) -> bool:
        """Whether the basis may follow q, as no bound or constraint refers to coefficients."""
        return self.samples.variables == 1 and self.bound is None and not self.constraints.convex

    @property
    def is_free(self) -> bool:
        """Whether alternation marks the optimum, once the `reduction` is made."""
        return self.is_adaptive and not self.constraints.stated

    @cached_property
    def reduction(self) -> Reduction:
        pinned = self.samples.pinned
        zeros = np.unique(self.samples.points[slice(0) if pinned is None else pinned])
        return Reduction.on(self.domain, self.samples, self.parity, zeros)

    @cached_property
    def reduced(self) -> "Problem":
        """The free problem in one variable, with the parity and the zeros of r factored out.

        Poles between the samples are left to the test that confirms them, and not barred.
        """
        reduction, barred = self.reduction, []
        samples = reduction.reduce(self.samples)
        wholes = (whole for whole in self.barred if not isinstance(whole, Periodic))
        for part in map(reduction.domain, wholes):
            ((a, b),), t = part.ends, samples.points[part.holds(samples.points)]
            barred += [Interval(a, t[0]), Interval(t[-1], b)] if len(t) else [Interval(a, b)]
        barred = [part for part in barred if part.a < part.b]
        domain = reduction.domain(_on_the_line(self.domain, self.samples))
        problem = Problem.free(samples, domain, reduction.degree(self.degree), *barred)
        return replace(problem, solver=self.solver)

    def sign(self, points: Array) -> Array:
        """Return the sign that q must have at these points."""
        return sign_pattern(points, self.flips)


def read_problem(
    samples: Samples,
    deg: Any,
    bound: Any,
    domain: Any,
    constraints: Iterable[Constraint],
    solver: str,
    parity: str | None = None,
    *,
    axis_deg: Any = None,
    search: bool = False,
    complex_values: bool = False,
) -> Problem:
    """Check the arguments that the best fits share. In a `search`, degrees are limits."""
    if deg is None and axis_deg is None and not search:
        raise InputError("A best fit needs deg, or in several variables axis_deg.")
    read_choice("solver", solver, SOLVERS)
    samples = _single(samples, complex_values=complex_values)
    if deg is None and axis_deg is None:
        deg = SEARCH_DEGREE if samples.variables > 1 else min(SEARCH_DEGREE, len(samples) - 1)
    degree, caps = read_type(deg, axis_deg, samples.variables, MAX_DEGREE)
    check_size((0, 0) if search else degree, samples.variables, caps)
    liftable = isinstance(bound, str) and samples.variables > 1
    if isinstance(bound, str):
        read_choice("denominator_bound", bound, ("auto",))
        bound = DEFAULT_BOUND if liftable else None
    bound = None if bound is None else read_real("denominator_bound", bound, least=1)
    if on_samples := isinstance(domain, str):
        read_choice("domain", domain, ("samples",))
    where = read_domain(None if on_samples else domain, samples)
    checked = read_constraints(constraints, samples)
    if checked.convex and solver not in ("auto", "cvxpy"):
        raise InputError(f"solver={solver!r} cannot take cvxpy constraints. Use 'auto' or 'cvxpy'.")
    if checked.convex and bound is None:
        bound = 1e15  # which states q >= 1. No Chebyshev series spans more.
    barred = () if on_samples else _on_the_line(where, samples).parts or (where,)
    problem = Problem(samples, where, degree, barred, checked, bound, liftable, solver, parity)
    named = isinstance(domain, NamedDomain)
    read_parity(parity, allowed=problem.is_free and samples.is_real and not named)
    takes_constraints = samples.is_real and where.ranges and not isinstance(where, Periodic)
    if not (problem.is_free or takes_constraints):
        raise InputError("A complex or periodic fit takes no constraints or denominator_bound.")
    if checked.direction and not (problem.is_adaptive and isinstance(where, Interval)):
        raise InputError(
            "Monotone needs one interval, and no denominator_bound or cvxpy constraints."
        )
    if named and not problem.is_adaptive:
        raise InputError("denominator_bound and cvxpy constraints need an interval or a box.")
    return replace(problem, caps=caps).of_type(degree)


def _on_the_line(domain: Domain, samples: Samples) -> Domain:
    """Return the stretches between real samples that a region holds. Other domains stay whole."""
    if domain.ranges or not samples.is_real:
        return domain
    x = samples.points
    runs = np.split(x, np.flatnonzero(~domain.holds(x[1:] / 2 + x[:-1] / 2)) + 1)
    return Union(*((run[0], np.nextafter(run[-1], np.inf)) for run in runs))


def _single(samples: Samples, *, complex_values: bool) -> Samples:
    if samples.points.dtype.kind == "f" and not samples.values.imag.any():
        samples = replace(samples, values=samples.values.real)
    if not (samples.is_real or (complex_values and samples.variables == 1)):
        raise InputError(
            "f and points must be real for this best uniform fit. "
            "For complex data use least_squares, or in one variable minimax."
        )
    if not samples.is_real and samples.pinned is not None:
        raise InputError(
            "f vanishes at a sample, and weight='relative' allows that only for a real f. "
            "Use the absolute error."
        )
    if samples.values.ndim > 1:
        raise InputError(
            f"f has values of shape {samples.values.shape[1:]} at each point, and this method "
            "fits one function. Use aaa or least_squares for several."
        )
    return samples
