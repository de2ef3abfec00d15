"""The differential correction algorithm."""

from collections.abc import Iterable
from typing import Any

from .._base.threads import one_thread
from .._base.types import Degree, Function, Points
from .._input.constraints import Constraint
from .._result import Approximation
from .feasibility.descent import correct
from .uniform import fit_samples


@one_thread
def differential_correction(
    f: Function,
    points: Points,
    *,
    deg: int | Degree,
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
    options = weight, denominator_bound, domain, constraints, solver
    return fit_samples("differential correction", correct, f, points, deg, *options)
