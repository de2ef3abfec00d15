"""The AAA algorithm, on samples and on a whole interval or segment."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .._base.errors import InputError
from .._base.extrema import subdivide
from .._base.progress import searching
from .._base.threads import one_thread
from .._base.types import Array, Function, Points
from .._certify.candidate import Candidate
from .._certify.continuum import measured
from .._domains import read_domain, read_path
from .._domains.continuum import MAX_POINTS, Continuum
from .._forms.barycentric import Barycentric
from .._input.arguments import read_choice, read_count, read_real
from .._input.limits import MAX_AAA_DEGREE, aaa_degree_limit
from .._input.points import is_domain
from .._input.samples import merge_repeats, read_samples
from .._result import Approximation, conclude
from .._samples import Samples
from .._status import Status
from .aaa_steps.clean_up import outside_wide_gaps
from .aaa_steps.search import Run
from .active_set import on_active_set


@one_thread
def aaa(
    f: Function,
    z: Points,
    *,
    deg: int | None = None,
    rtol: float = 1e-13,
    real_poles: str = "auto",
    lawson: int = 0,
    domain: Any = None,
) -> Approximation:
    """Find a near-best rational fit to real or complex samples, fast.

    Parameters
    ----------
    f : callable or array_like
        The function, or its values at `z`. Values of shape (N, ...) are several functions that
        share their poles. NaN, masked and infinite values are left out, with a warning.
    z : array_like of shape (N,), or (a, b)
        The sample points, in any order. Or, for a bounded callable, the ends of an interval or of
        a complex segment. That is sampled adaptively, and `error` is the maximum over all of it.
    deg : int, optional
        The largest degree of numerator and denominator. ``deg=20`` is type (20, 20), with 21
        support points. By default the degree grows until `rtol` is met, up to 150.
    rtol : float
        Stop at this error, relative to max|f|.
    real_poles : {"auto", "forbid", "allow"}
        Which poles may lie among the samples: those that the samples confirm, as for tan; none;
        or any, which is textbook AAA.
    lawson : int
        The number of Lawson steps that then move the fit towards the best one.
    domain : (a, b), optional
        For samples, the interval or segment on which `pole_free` speaks, by default the range of
        real points. Poles on it that the samples do not confirm are removed.

    Returns
    -------
    Approximation

    Warns
    -----
    ConvergenceWarning
        If the fit ends short of `rtol` and of `deg`, as it does on noisy values.

    See Also
    --------
    minimax : The best fit of a given degree, with a proof.
    least_squares : A fit to noisy values.

    Notes
    -----
    The fit is ``r(z) = sum(w f / (z - s)) / sum(w / (z - s))`` over support points s. Each step
    makes the sample with the largest error a support point. The weights w then minimise
    ``|L w| / |w|``, for the Loewner matrix ``L[i, j] = (f[i] - f[j]) / (z[i] - s[j])``. A pole or
    peak between two samples stays only if it comes back when either is left out. Otherwise the
    pole is removed and the numerator refitted, or another iterate is taken.

    References
    ----------
    Nakatsukasa, Sète and Trefethen, "The AAA algorithm for rational approximation" (2018).

    Examples
    --------
    >>> z = np.linspace(-1, 1, 1000)
    >>> r = aaa(lambda x: np.sqrt(abs(x - 0.25)), z, deg=20)
    >>> print(f"{r.error:.2e}", r.degree, r.pole_free)
    3.68e-06 (20, 20) True
    >>> aaa(np.sqrt, (0, 1), rtol=1e-8).error < 1e-8
    True
    """
    if isinstance(deg, tuple | list):
        raise InputError(f"deg must be one number for aaa, not {deg!r}. Use minimax for (m, n).")
    deg = None if deg is None else read_count("deg", deg, most=MAX_AAA_DEGREE)
    rtol, lawson = read_real("rtol", rtol), read_count("lawson", lawson)
    read_choice("real_poles", real_poles, ("auto", "forbid", "allow"))
    textbook = real_poles == "allow"
    with searching("AAA") as history:

        def start(samples: Samples, where: Any, rule: str) -> Run:
            top = aaa_degree_limit(samples, deg, textbook, lawson > 0)
            return Run(samples, where, history, top, deg, rtol * samples.usual_scale, rule, lawson)

        if callable(f) and is_domain(z) and np.asarray(z).size == 2:
            if domain is not None:
                raise InputError(f"z={z!r} is the domain already. Leave domain out.")
            function = Continuum(f, read_path(z, "z"), real=False)
            rule = "allow" if textbook else "forbid"
            fit, stop, run = _on_path(function, partial(start, where=function.domain, rule=rule))
        else:
            samples = read_samples(f, z, name="z")
            if samples.variables > 1:
                raise InputError("z has several variables, and aaa fits one. Use minimax.")
            run = start(merge_repeats(samples), read_domain(domain, samples), real_poles)
            fit, stop = run.propose()
            fit = fit if run.samples is samples else Candidate(fit.form, samples, fit.domain)
        # Of a gap far wider than the others, the samples say nothing.
        test = not textbook and (fit.whole or fit.is_confirmed or len(outside_wide_gaps(fit)) > 0)
        return conclude(fit, "AAA", stop, history, tolerance=run.tolerance, test=test)


def _on_path(function: Continuum, start: Callable[[Samples], Run]) -> tuple[Candidate, Status, Run]:
    """Fit on a grid that resolves f, and refine the grid until the fit holds between its points."""

    def solve(x: Array, _: Any) -> tuple[Candidate, Status, Run]:
        run = start(function.sample(x))
        return *run.propose(), run

    def check(x: Array, result: tuple[Candidate, Status, Run]) -> tuple[Candidate, Array]:
        (fit, stop, run), (whole, peaks) = result, measured(result[0].form, function, x)
        allowed = run.tolerance + (0 if stop is Status.TOLERANCE_REACHED else 2 * fit.error)
        # With too few samples for the degree, poles slip in between them.
        blocked = stop is Status.POLES_IN_THE_WAY or 30 * run.history.steps[-1].error < fit.error
        if len(function.jumps) or len(x) > MAX_POINTS or not (whole.error > allowed or blocked):
            return whole, x[:0]
        support = function.domain.parameter(Barycentric.of(fit.form, x).support).real
        finer = subdivide(np.union1d(support, x[[0, -1]]), 4), subdivide(x, 1 + 2 * blocked)
        return whole, np.concatenate([peaks, *finer])

    fit, (_, stop, run), _ = on_active_set(function.grid, solve, check, rounds=5)
    stop = Status.BELOW_ROUNDING if stop is Status.TOLERANCE_REACHED else stop
    return fit, function.obstacle(fit.error) or stop, run
