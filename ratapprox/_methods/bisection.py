"""Bisection on the level of the error."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from .._base.progress import searching
from .._base.threads import one_thread
from .._base.types import Degree, Function, Points
from .._certify.claims import GAP
from .._input.constraints import Constraint
from .._input.samples import read_samples
from .._problem import read_problem
from .._result import Approximation
from .bracket import Bracket
from .descent import MAX_STEPS, Descent
from .feasibility import Feasibility, FeasibilityLP
from .uniform import UniformFit


@one_thread
def bisection(
    f: Function,
    points: Points,
    *,
    deg: int | Degree | None = None,
    axis_deg: Sequence[int] | None = None,
    weight: Function | None = None,
    denominator_bound: float | str | None = "auto",
    domain: Any = None,
    constraints: Iterable[Constraint] = (),
    solver: str = "auto",
) -> Approximation:
    """Find the best uniform fit on the points by bisection on the error level.

    The arguments are those of `minimax` on samples, which reaches the same optimum sooner.

    Returns
    -------
    Approximation
        Its `lower_bound` is within 0.1% of its `error`, above rounding level.

    Warns
    -----
    ConvergenceWarning
        If the fit is not proved best, or the samples do not confirm the best one.

    See Also
    --------
    minimax : The arguments, and the fastest route to this fit.
    differential_correction : The same LP, at levels just under the latest error.

    Notes
    -----
    The error is quasiconvex in the coefficients: for a level t, the fits with
    ``abs(weight * (f * q - p)) <= t * q`` at the samples form a polyhedron. Each step asks a linear
    program whether that is empty for the middle of the bracket, until the bracket is closed.

    References
    ----------
    Peiris, Díaz Millán, Sukhorukova and Ugon, "A comparison of rational and neural network
    based approximations".

    Examples
    --------
    >>> x = t = np.linspace(-1, 1, 30)
    >>> r = bisection(lambda x, t: np.tanh(5 * (x - t)), (x, t), deg=4)
    >>> r.error < 0.01, r.error <= 1.001 * r.lower_bound, r.pole_free
    (True, True, True)
    """
    options = denominator_bound, domain, constraints, solver
    problem = read_problem(read_samples(f, points, weight), deg, *options, axis_deg=axis_deg)
    with searching("bisection") as history:
        bracket = UniformFit(problem, bisect, history).best(problem.degree)
        return bracket.conclude("bisection", history, weight=weight, test=bool(problem.barred))


def bisect(lp: FeasibilityLP, bracket: Bracket) -> Bracket:
    """Halve the bracket until it is closed."""
    now = Descent(bracket)
    for _ in range(MAX_STEPS):
        level = sum(now.ends) / 2
        now, step = now.after(lp, "bisection", level)
        if step == Feasibility():
            now = replace(now, lower=level)  # undecided, and a higher level is easier
        if now.is_over(GAP / 2):
            break
    return now.proved()
