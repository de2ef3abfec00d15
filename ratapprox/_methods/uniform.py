"""From a user's samples to the best uniform fit, whichever algorithm finds the optimum."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import numpy as np

from .._base.errors import InputError
from .._base.progress import History, searching
from .._base.types import NOISE, Array, Degree, Function, Points
from .._certify.alternation import Alternation
from .._certify.candidate import Candidate
from .._certify.claims import GAP
from .._certify.confirmation import PEAK, with_local_cubics
from .._certify.duality import Repeats
from .._domains import Interval, read_domain
from .._forms.chebyshev import ChebyshevRatio
from .._input.arguments import read_choice, read_degree, read_real
from .._input.constraints import Constraint, read_constraints
from .._input.limits import DEFAULT_BOUND, MAX_DEGREE, check_size
from .._input.samples import read_samples
from .._lp.solve import SOLVERS
from .._result import Approximation, conclude
from .._status import Status
from .bracket import Bracket, alternation
from .feasibility.descent import reach
from .feasibility.program import FeasibilityLP
from .feasibility.tie_breaking import break_tie
from .problem import Problem, lower
from .remez.continuation import BUDGET
from .remez.on_samples import Remez
from .remez.reduction import Reduction

Algorithm = Callable[[FeasibilityLP, Bracket], Bracket]

# "auto" lifts its bound on q where a fit without it has an error this many times smaller.
COSTLY = 30


@dataclass(frozen=True, eq=False)
class UniformFit:
    """A user's problem, to be solved by an algorithm on the feasibility LP.

    With `exchange`, a problem without bound or constraint is left to the exchange instead.
    """

    problem: Problem
    algorithm: Algorithm
    history: History
    exchange: bool = False
    parity: str | None = None

    def best(self, degree: Degree) -> tuple[Bracket, Status]:
        """Return the optimum, or if the samples do not confirm it, the closest fit that they do.

        That is the optimum of a lower type, unless a fit that also follows local cubics between
        the samples is twice as close.
        """
        optimum = self._optimum(degree, self.exchange)
        if not (self.problem.is_adaptive and self.problem.barred) or optimum.fit.is_admissible(
            "forbid"
        ):
            return optimum, Status.NOT_CERTIFIED
        fit, best = optimum.fit, self._following_cubics(degree)
        while any(degree) and not (best and 2 * best.error < fit.error):
            degree = lower(degree, 1 + max(max(degree) - max(fit.form.degree), 0))
            try:
                fit = self._optimum(degree, exchange=True).fit
            except InputError:  # the constraints need the higher degree
                break
            if fit.is_admissible("forbid"):
                best = best if best and 2 * best.error < fit.error else fit
                break
        return (
            (replace(optimum, fit=best), Status.PASSED_OVER)
            if best
            else (optimum, Status.NOT_CERTIFIED)
        )

    def _following_cubics(self, degree: Degree) -> Candidate | None:
        """Return the best fit to the samples and, with less weight, to local cubics between them."""
        samples = self.problem.samples
        if len(samples.groups) < 3 or self.history.work > BUDGET:
            return None
        dense = replace(self.problem, samples=with_local_cubics(samples, 1 / PEAK))
        form = replace(self, problem=dense)._optimum(degree, exchange=True).fit.form
        return fit if (fit := self.problem.candidate(form)).is_admissible("forbid") else None

    def _optimum(self, degree: Degree, exchange: bool) -> Bracket:
        problem = replace(
            self.problem, degree=degree if self.problem.bound != 1 else (degree[0], 0)
        )
        if problem.bound == 1:
            problem = replace(problem, bound=2.0)  # q is constant: leave the LP an interior
        if not self._is_free:
            return self._by_lp(problem)
        reduced = replace(self._remez.problem, degree=self._reduction.degree(degree))
        if exchange or reduced.degree[0] < 0 or not len(reduced.samples):
            bracket = self._remez.best(reduced.degree)
        else:
            start = replace(self._remez, history=self.history.unrecorded()).best(
                lower(reduced.degree)
            )
            self.history.record("warm start", start.fit.error)
            start = Bracket(start.fit, Repeats(reduced.samples))
            start = start.with_certificate(alternation(start.fit, reduced.degree))
            bracket = self.algorithm(FeasibilityLP(reduced, self.history), start)
        form = self._reduction.restore(bracket.fit, np.empty(0))
        same = form is bracket.fit.form and bracket.fit.samples is problem.samples
        return bracket if same else replace(bracket, fit=problem.candidate(form))

    def _by_lp(self, problem: Problem) -> Bracket:
        """Run the algorithm under a bound or constraints, and lift a bound that costs too much."""
        lp = FeasibilityLP(problem, self.history)
        bracket = self.algorithm(lp, Bracket(lp.first_fit()))
        if problem.samples.variables == 1 and not bracket.is_closed(GAP):
            # The optimum without bound or constraint is a lower bound too.
            free = replace(self._remez, history=self.history.unrecorded())
            bracket = bracket.with_certificate(
                free.best(self._reduction.degree(problem.degree)).certificate
            )
        if not problem.is_adaptive and problem.barred:
            bracket = break_tie(lp, bracket)
        fit = bracket.fit
        if not problem.is_adaptive and not problem.constraints.convex:
            q = fit.form.denominator(lp.rows.points)
            fit = problem.candidate(cast(ChebyshevRatio, fit.form).over(q.min()))
            pressing = problem.liftable and problem.bound and q.max() > problem.bound / 2 * q.min()
            if pressing and fit.error > NOISE * fit.samples.scale and fit.is_confirmed:
                lifted = replace(problem, bound=problem.bound * DEFAULT_BOUND)
                if reach(FeasibilityLP(lifted, self.history), fit.error / COSTLY, fit):
                    better = self._by_lp(lifted)
                    if better.fit.is_confirmed:
                        return better
        return Bracket(fit, bracket.certificate, problem.bound)

    @cached_property
    def _is_free(self) -> bool:
        """Whether no constraint is left once the zeros of a relative error are factored out."""
        return self.problem.is_adaptive and not self.problem.constraints.stated

    @cached_property
    def _reduction(self) -> Reduction:
        samples = self.problem.samples
        zeros = np.unique(samples.points[slice(0) if samples.pinned is None else samples.pinned])
        return Reduction.of(self.parity, len(zeros) > 0, zeros, self.problem.domain.ends[0])

    @cached_property
    def _remez(self) -> Remez:
        """Between samples, poles are left to the test that confirms them. Beyond, they are barred."""
        problem, reduction = self.problem, self._reduction
        samples, whole = (
            reduction.reduce(problem.samples),
            reduction.interval(problem.domain.ends[0]),
        )
        t = samples.points if len(samples) else [whole.a]
        parts = Interval(whole.a, t[0]), Interval(t[-1], whole.b)
        barred = tuple(part for part in parts if part.a < part.b and problem.barred)
        none, degree = (
            read_constraints((), replace(samples, pinned=None)),
            reduction.degree(problem.degree),
        )
        return Remez(
            Problem(samples, whole, degree, barred, none, None, problem.solver), self.history
        )

    def conclude(
        self, bracket: Bracket, stop: Status, degree: Degree, method: str, **more: Any
    ) -> Approximation:
        """Return the result, and say which fits its lower bound covers."""
        problem = self.problem
        bound = 1.0 if problem.bound == 1 else bracket.denominator_bound
        return conclude_best(
            bracket, stop, degree, method, self.history, self.parity, self.parity, bound,
            ["the constraints"] * problem.constraints.stated, test=bool(problem.barred), **more,
        )  # fmt: skip


def fit_samples(
    method: str, algorithm: Algorithm, f: Function, points: Points, deg: Any, *options: Any
) -> Approximation:
    """Run an algorithm on the problem that the arguments of `read_problem` pose."""
    problem = read_problem(f, points, read_degree(deg, MAX_DEGREE), *options)
    with searching(method) as history:
        search = UniformFit(problem, algorithm, history)
        return search.conclude(
            *search.best(problem.degree), problem.degree, method, weight=options[0]
        )


def conclude_best(
    bracket: Bracket,
    stop: Status,
    degree: Degree,
    method: str,
    history: History,
    parity: str | None,
    stated_parity: str | None,
    bound: float | None = None,
    conditions: Iterable[str] = (),
    **more: Any,
) -> Approximation:
    if bound is not None:
        conditions = [f"1 <= q <= {bound:.4g}".replace("e+0", "e").replace("e+", "e"), *conditions]
    scope = f"among {stated_parity + ' ' if stated_parity else ''}fits"
    scope += "".join(f" {'and' if k else 'with'} {text}" for k, text in enumerate(conditions))
    return conclude(
        bracket.fit, method, stop, history, certificate=bracket.certificate,
        alternation_points=_alternation_points(bracket, parity), denominator_bound=bound,
        _bound_scope=f"at type {degree}" + f", {scope}" * (scope != "among fits"), **more,
    )  # fmt: skip


def _alternation_points(bracket: Bracket, parity: str | None) -> Array | None:
    proof = bracket.certificate
    if not (isinstance(proof, Alternation) and proof.bound and bracket.is_optimal(GAP)):
        return None
    return Reduction(parity, False, np.empty(0)).inverse(
        proof.reference.points, bracket.fit.domain.ends[0]
    )


def read_problem(
    f: Function,
    points: Points,
    degree: Degree,
    weight: Function | None,
    bound: Any,
    domain: Any,
    constraints: Iterable[Constraint],
    solver: str,
) -> Problem:
    """Check the arguments that the best fits to samples share."""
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
    liftable = isinstance(bound, str) and samples.variables > 1
    if isinstance(bound, str):
        read_choice("denominator_bound", bound, ("auto",))
        bound = DEFAULT_BOUND if samples.variables > 1 else None
    bound = None if bound is None else read_real("denominator_bound", bound, least=1)
    if isinstance(domain, str):
        read_choice("domain", domain, ("samples",))
    where = read_domain(None if isinstance(domain, str) else domain, samples)
    checked = read_constraints(constraints, samples)
    if checked.convex and solver not in ("auto", "cvxpy"):
        raise InputError(f"solver={solver!r} cannot take cvxpy constraints. Use 'auto' or 'cvxpy'.")
    if checked.convex and bound is None:
        bound = 1e15  # which states q >= 1. No Chebyshev series spans more.
    return Problem(
        samples,
        where,
        degree,
        () if isinstance(domain, str) else (where,),
        checked,
        bound,
        solver,
        liftable,
    )
