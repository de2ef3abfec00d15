"""The best uniform fit to samples, as the user states it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ._base.errors import InputError
from ._base.types import Degree, Function, Points
from ._domains import Domain, Interval, read_domain
from ._forms.reduction import Reduction
from ._input.arguments import read_choice, read_degree, read_real
from ._input.constraints import Constraint, Constraints, read_constraints
from ._input.limits import DEFAULT_BOUND, MAX_DEGREE, check_size, highest_degree
from ._input.samples import read_samples
from ._samples import Samples

SOLVERS = ("auto", "interior", "highs", "cvxpy")


@dataclass(frozen=True)
class Scope:
    """The fits that a lower bound covers. `str` says so in the summary."""

    degree: Degree
    parity: str | None = None
    bound: float | None = None
    constrained: bool = False

    def __str__(self) -> str:
        k = f"{self.bound or 0:.4g}".replace("e+0", "e").replace("e+", "e")
        conditions = [f"1 <= q <= {k}"] * bool(self.bound) + ["the constraints"] * self.constrained
        fits = f"{self.parity} fits" if self.parity else "fits"
        among = f", among {fits}" if conditions or self.parity else ""
        return (
            f"at type {self.degree}{among}{' with ' * bool(conditions)}{' and '.join(conditions)}"
        )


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
    liftable: bool = False
    solver: str = "auto"
    parity: str | None = None

    @classmethod
    def free(cls, samples: Samples, domain: Domain, degree: Degree, *barred: Domain) -> "Problem":
        """Return the problem without bound or constraint."""
        return cls(
            samples, domain, degree, barred, read_constraints((), replace(samples, pinned=None))
        )

    def of_type(self, degree: Degree) -> "Problem":
        return replace(self, degree=(degree[0], 0) if self.bound == 1 else degree)

    @property
    def scope(self) -> Scope:
        return Scope(self.degree, self.parity, self.bound, self.constraints.stated)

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
        return Reduction.of(self.parity, zeros, self.domain.ends[0])

    @cached_property
    def reduced(self) -> "Problem":
        """The free problem in one variable, with the parity and the zeros of r factored out.

        Poles between the samples are left to the test that confirms them, and not barred.
        """
        samples, whole = (
            self.reduction.reduce(self.samples),
            self.reduction.interval(self.domain.ends[0]),
        )
        t = samples.points if len(samples) else [whole.a]
        parts = (Interval(whole.a, t[0]), Interval(t[-1], whole.b)) if self.barred else ()
        barred = (part for part in parts if part.a < part.b)
        problem = Problem.free(samples, whole, self.reduction.degree(self.degree), *barred)
        return replace(problem, solver=self.solver)


def read_problem(
    f: Function,
    points: Points,
    deg: Any,
    weight: Function | None,
    bound: Any,
    domain: Any,
    constraints: Iterable[Constraint],
    solver: str,
    parity: str | None = None,
) -> Problem:
    """Check the arguments that the best fits to samples share. `deg` is `...` for the highest."""
    degree = (0, 0) if deg is ... else read_degree(deg, MAX_DEGREE)
    read_choice("solver", solver, SOLVERS)
    samples = _real(read_samples(f, points, weight))
    check_size(degree, samples.variables)
    degree = (highest_degree(samples),) * 2 if deg is ... else degree
    liftable = isinstance(bound, str) and samples.variables > 1
    if isinstance(bound, str):
        read_choice("denominator_bound", bound, ("auto",))
        bound = DEFAULT_BOUND if liftable else None
    bound = None if bound is None else read_real("denominator_bound", bound, least=1)
    if on_samples := isinstance(domain, str):
        read_choice("domain", domain, ("samples",))
    where, checked = (
        read_domain(None if on_samples else domain, samples),
        read_constraints(constraints, samples),
    )
    if checked.convex and solver not in ("auto", "cvxpy"):
        raise InputError(f"solver={solver!r} cannot take cvxpy constraints. Use 'auto' or 'cvxpy'.")
    if checked.convex and bound is None:
        bound = 1e15  # which states q >= 1. No Chebyshev series spans more.
    barred = () if on_samples else (where,)
    problem = Problem(samples, where, degree, barred, checked, bound, liftable, solver, parity)
    if parity and not problem.is_free:
        raise InputError("parity needs one variable, and no denominator_bound or constraints.")
    return problem.of_type(degree)


def _real(samples: Samples) -> Samples:
    if not samples.is_real:
        raise InputError(
            "f and points must be real for a best uniform fit. "
            "For complex data use aaa with lawson steps, or least_squares."
        )
    if samples.values.ndim > 1:
        raise InputError(
            f"f has values of shape {samples.values.shape[1:]} at each point, and this method "
            "fits one function. Use aaa or least_squares for several."
        )
    return samples
