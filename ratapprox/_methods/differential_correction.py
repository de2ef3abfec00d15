"""The differential correction algorithm."""

import math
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
from .descent import FINE_GAP, MAX_STEPS, Descent
from .feasibility import Feasibility, FeasibilityLP
from .uniform import UniformFit


@one_thread
def differential_correction(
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
    """Find the best uniform fit on the points by LP correction steps, and prove it best.

    The arguments are those of `minimax` on samples, which reaches the same optimum sooner in one
    variable.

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
    bisection : The same LP, at levels that halve a bracket.

    Notes
    -----
    From a fit p0/q0 with error t, each step solves the linear program: minimise d subject to
    ``abs(weight * (f * q - p)) - t * q <= d * q0`` at the samples. Its solution p/q has a smaller
    error, until the optimum is reached. In one variable without a bound or constraints, the steps
    start from the best fit of the type below.

    References
    ----------
    Barrodale, Powell and Roberts, "The differential correction algorithm for rational
    l-infinity approximation" (1972).

    Examples
    --------
    >>> x = np.linspace(-1, 1, 1000)
    >>> r = differential_correction(lambda x: np.sqrt(abs(x - 0.25)), x, deg=20)
    >>> print(f"{r.lower_bound:.4e} <= best <= {r.error:.4e}")
    5.2203e-07 <= best <= 5.2203e-07
    """
    options = denominator_bound, domain, constraints, solver
    problem = read_problem(read_samples(f, points, weight), deg, *options, axis_deg=axis_deg)
    with searching("differential correction") as history:
        bracket, test = UniformFit(problem, correct, history).best(problem.degree), problem.barred
        return bracket.conclude("differential correction", history, weight=weight, test=bool(test))


def correct(lp: FeasibilityLP, bracket: Bracket) -> Bracket:
    """Ask for a level just under the latest error, until that is proved out of reach.

    Far from the optimum a step gains only a few percent, so the level anticipates the last gain.
    """
    now, gain, gap = Descent(bracket), 0.0, FINE_GAP if lp.problem.is_free else GAP / 2
    for _ in range(MAX_STEPS):
        lower, upper = now.ends
        level = max(upper * (1 - gap / 2) - gain, (lower + upper) / 2)
        now, step = now.after(lp, "correction", level)
        if step == Feasibility() and not gain:
            if gap == GAP / 2 and now.estimate >= now.bracket.fit.error:
                break
            now, gap = replace(now, estimate=math.inf), GAP / 2  # undecided, so ask for less
        if now.is_over(gap):
            break
        gain = 0.0 if step.certificate else max(upper - now.ends[1], 0)
    return now.proved()
