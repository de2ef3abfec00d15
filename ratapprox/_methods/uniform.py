"""The best uniform fit to samples, as differential correction and bisection pose it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .._arguments import read_choice, read_degree, read_real
from .._errors import InputError
from .._forms import Form
from .._forms.barycentric import Barycentric
from .._forms.chebyshev import ChebyshevRatio
from .._lp.solve import SOLVERS
from .._result import Approximation, conclude
from .._samples import Samples, read_domain, read_samples
from .._types import NOISE, Array, Box, Degree, Function, Points
from .levels.bracket import GAP, Bracket, Fit, is_settled, status_of
from .levels.constraints import Constraint, Constraints, read_constraints
from .levels.limits import DEFAULT_BOUND, MAX_DEGREE, check_size, guard_grid
from .levels.question import BLUR, Levels
from .levels.spaces import ChebyshevSpace, LagrangeSpace, Space
from .levels.taming import tamed
from .remez.continuation import Continuation
from .remez.reduction import Reduction
from .remez.thinning import best_on_subsets

# Constraints on coefficients need q >= 1 as stated. No Chebyshev series spans more than this.
NO_BOUND = 1e15
# Steps in which an error at rounding level must halve.
PATIENCE = 2


@dataclass(frozen=True, eq=False)
class UniformProblem:
    """Minimise max |weight (f - p/q)| on the samples, with no pole in `box` if `prove`."""

    samples: Samples
    degree: Degree
    box: Box
    prove: bool
    bound: float | None
    constraints: Constraints
    solver: str

    @property
    def is_adaptive(self) -> bool:
        """Whether the basis may follow q, as no bound or constraint refers to coefficients."""
        return len(self.box) == 1 and self.bound is None and not self.constraints.convex

    @property
    def is_free(self) -> bool:
        """Whether alternation characterises the optimum. Zeros that r must have factor out."""
        pinned = 0 if self.samples.pinned is None else self.samples.pinned.sum()
        return (
            self.is_adaptive
            and not self.constraints.bounds
            and len(self.constraints.points) == pinned
        )

    @cached_property
    def space(self) -> Space:
        if not self.is_adaptive:
            return ChebyshevSpace(self.degree, self.box)
        data = np.append(self.samples.points[self._weighted], self.constraints.points)
        count, (m, n) = len(np.unique(data)), self.degree
        return LagrangeSpace(
            (min(m, count - 1), n if self.prove else min(n, count - 1)), self.box, self.samples
        )

    @cached_property
    def levels(self) -> Levels:
        guards = guard_grid(self.box, max(self.degree)) if self.prove else self.samples.points[:0]
        return Levels(
            self.samples, self.space, guards, self.bound, self.constraints, self.solver, self.prove
        )

    @property
    def _weighted(self) -> Array:
        return np.flatnonzero(self.samples.all_weights)

    def is_settled(self, bracket: Bracket, gap: float = GAP) -> bool:
        error, scale, history = bracket.fit.error, self.samples.scale, bracket.history
        stuck = len(history) > PATIENCE and history[-1 - PATIENCE].error < 2 * error
        rounding = stuck and error <= NOISE * scale
        return rounding or is_settled(error, bracket.lower_bound, scale, gap)

    def by_alternation(self, degree: Degree, guess: Form | None = None) -> Bracket:
        """Return the best fit of a type in one variable, with no constraints but r's zeros.

        A `guess` is a fit that is nearly best already.
        """
        pinned, x = self.samples.pinned, self.samples.points
        reduction = Reduction(
            None, pinned is not None, x[:0] if pinned is None else np.unique(x[pinned])
        )
        (m, n), (samples, places) = reduction.degree(degree), reduction.reduce(self.samples)
        top = (m + n + 1) // 2
        best, history = best_on_subsets(
            samples,
            (m, n),
            lambda part: Continuation(part, self.box, top, self.solver, self.prove),
            guess if isinstance(guess, Barycentric) and pinned is None else None,
        )
        form = reduction.restore(best.form, np.append(places, best.form.support))
        points = None if best.alternation is None else places[best.alternation]
        return Bracket(Fit(form, best.error), best.lower_bound, tuple(history), points)

    def start(self) -> Bracket:
        """Return a fit that meets the constraints, from which the LP steps set out."""
        if not self.is_adaptive:
            # Where the LPs may prove nothing, the optimum with no bound on q still is a bound.
            unproved = len(self.box) == 1 and self.levels.noise > BLUR
            bound = self.by_alternation(self.degree).lower_bound if unproved else 0.0
            return Bracket(self.levels.first_fit(), bound)
        m, n = self.degree
        if self.is_free:
            return Bracket(self.by_alternation((max(m - 1, 0), max(n - 1, 0))).fit)
        free = self.by_alternation(self.degree)
        return Bracket(self.levels.first_fit(free.fit.form), free.lower_bound)

    def conclude(self, bracket: Bracket, method: str) -> Approximation:
        if self.prove and not self.is_adaptive:
            with np.errstate(all="ignore"):
                bracket = tamed(self.levels, bracket, self.box)
        form = self._normalised(bracket.fit.form)
        error = bracket.fit.error if form is bracket.fit.form else self.samples.error(form)
        status = status_of(error, bracket.lower_bound, self.samples.scale)
        return conclude(
            form,
            self.samples,
            method,
            self.box,
            status,
            lower_bound=bracket.lower_bound,
            pole_free=self.prove or self.space.dips(form, 1e-6) is None,
            history=bracket.history,
            alternation_points=bracket.alternation_points,
        )

    def _normalised(self, form: Form) -> Form:
        """Scale q to a least value of one, unless a user's constraint has fixed its scale."""
        if not isinstance(form, ChebyshevRatio) or self.constraints.convex:
            return form
        least = form.denominator(self.levels.rows.points).min()
        return replace(form, p=form.p / least, q=form.q / least)


def read_problem(
    f: Function,
    points: Points,
    deg: Any,
    weight: Function | None,
    denominator_bound: Any,
    domain: Any,
    constraints: Iterable[Constraint],
    solver: str,
) -> UniformProblem:
    """Check the arguments that differential correction and bisection share."""
    degree = read_degree(deg, MAX_DEGREE)
    read_choice("solver", solver, SOLVERS)
    samples = read_samples(f, points, weight)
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
    check_size(degree, samples.variables)
    if isinstance(denominator_bound, str):
        read_choice("denominator_bound", denominator_bound, ("auto",))
        denominator_bound = DEFAULT_BOUND if samples.variables > 1 else None
    if denominator_bound is not None:
        denominator_bound = read_real("denominator_bound", denominator_bound, least=1)
    if denominator_bound == 1:
        degree, denominator_bound = (degree[0], 0), 2.0  # q is constant: leave the LP an interior
    if isinstance(domain, str):
        read_choice("domain", domain, ("samples",))
    prove = not isinstance(domain, str)
    box = read_domain(domain if prove else None, samples)
    checked = read_constraints(constraints, samples)
    if checked.convex and solver not in ("auto", "cvxpy"):
        raise InputError(f"solver={solver!r} cannot take cvxpy constraints. Use 'auto' or 'cvxpy'.")
    if checked.convex and denominator_bound is None:
        denominator_bound = NO_BOUND
    return UniformProblem(samples, degree, box, prove, denominator_bound, checked, solver)
