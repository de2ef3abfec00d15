"""The AAA algorithm, on samples and on a whole domain."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._base.errors import InputError
from .._base.extrema import subdivide
from .._base.progress import searching
from .._base.threads import one_thread
from .._base.types import Array, Function, Points
from .._certify.candidate import Candidate
from .._certify.continuum import measured
from .._domains import Domain, read_domain, read_path
from .._domains.continuum import MAX_POINTS, Continuum
from .._domains.scan import JUMP
from .._forms.barycentric import Barycentric
from .._forms.reduction import Reduction
from .._input.arguments import read_choice, read_count, read_real
from .._input.limits import MAX_AAA_DEGREE, aaa_degree_limit
from .._input.points import is_domain
from .._input.samples import merge_repeats, read_samples
from .._result import Approximation
from .._samples import Samples
from .._status import Status
from .aaa_steps.clean_up import outside_wide_gaps
from .aaa_steps.search import Run
from .active_set import on_active_set
from .conclusion import conclude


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
    z : array_like of shape (N,), (a, b), or a named domain
        The sample points, in any order. Or, for a bounded callable, the ends of an interval or of
        a complex segment, or a `Disc`, `Circle`, `Polygon`, `Union` or `Periodic`. That is sampled
        adaptively, and `error` is the maximum over all of it, or of a region's boundary.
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
    domain : (a, b) or a named domain, optional
        For samples, where `pole_free` speaks: by default the range of real points. Poles in it
        that the samples do not confirm are removed.

    Returns
    -------
    Approximation

    Warns
    -----
    ConvergenceWarning
        If the fit ends short of `rtol` and of `deg`, as it does on noisy values, or if the Lawson
        steps gain nothing.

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

        def propose(samples: Samples, where: Domain, rule: str, floor: float = 0.0) -> Proposal:
            reduction = Reduction.on(where, samples)
            rows = reduction.reduce(samples).merged()
            asked = deg and reduction.degree((deg, deg))[0]
            top = aaa_degree_limit(rows, asked, textbook, lawson > 0)
            inner, tolerance = reduction.domain(where), max(rtol * rows.usual_scale, floor)
            run = Run(rows, inner, history, top, asked, tolerance, rule, lawson)
            return Proposal(where, reduction, run, *run.propose())

        if callable(f) and is_domain(z) and np.asarray(z).size <= 2:
            if domain is not None:
                raise InputError(f"z={z!r} is the domain already. Leave domain out.")
            function, rule = Continuum(f, read_path(z, "z")), "allow" if textbook else "forbid"
            path, floor = function.domain, function.resolution
            fit, found = _on_path(function, partial(propose, where=path, rule=rule, floor=floor))
            stop, test = function.obstacle(fit.error) or found.stop, not textbook
        else:
            samples = read_samples(f, z, name="z")
            if samples.variables > 1:
                raise InputError(
                    "z has several variables, and aaa fits one. Use minimax or least_squares."
                )
            found = propose(merge_repeats(samples), read_domain(domain, samples), real_poles)
            fit, stop, inner = found.on(samples), found.stop, found.rational
            if len(inner.samples) < len(samples.groups):
                _check_periods(fit, inner)
            # Of a gap far wider than the others, the samples say nothing.
            test = not textbook and (inner.is_confirmed or len(outside_wide_gaps(inner)) > 0)
        # If the tolerance is missed after all, that is at points which rounding joins or hides.
        stop = Status.BELOW_ROUNDING if stop is Status.TOLERANCE_REACHED else stop
        tolerance = rtol * found.run.samples.usual_scale
        return conclude(fit, "AAA", stop, history, tolerance=tolerance, test=test)


class Proposal(NamedTuple):
    """What a run proposes: a fit in the variable in which the one on the `domain` is `rational`."""

    domain: Domain
    reduction: Reduction
    run: Run
    rational: Candidate
    stop: Status

    def on(self, samples: Samples) -> Candidate:
        if samples is self.rational.samples:
            return self.rational
        return Candidate(self.reduction.restore(self.rational.form), samples, self.domain)


def _check_periods(fit: Candidate, mean: Candidate) -> None:
    """Refuse periodic samples that differ from their `mean` over the periods, beyond rounding."""
    if fit.error > mean.error + JUMP * fit.samples.scale:
        raise InputError(
            f"f at {fit.samples.points[fit.misses.argmax()]:g} differs from its value a whole "
            "number of periods away, and AAA interpolates. Check the period, or use least_squares."
        )


def _on_path(
    function: Continuum, propose: Callable[[Samples], Proposal]
) -> tuple[Candidate, Proposal]:
    """Fit on a grid that resolves f, and refine the grid until the fit holds between its points."""

    def solve(x: Array, _: Any) -> Proposal:
        return propose(function.sample(function.distinct(x)))

    def check(x: Array, found: Proposal) -> tuple[Candidate, Array]:
        path, run, fit, stop = function.domain, found.run, found.rational, found.stop
        whole, peaks = measured(found.reduction.restore(fit.form), function, x)
        allowed = run.tolerance + (0 if stop is Status.TOLERANCE_REACHED else 2 * fit.error)
        # With too few samples for the degree, poles slip in between them.
        blocked = stop is Status.POLES_IN_THE_WAY or 30 * run.history.steps[-1].error < fit.error
        hopeless = len(function.jumps) or len(x) > MAX_POINTS or stop is Status.POLES_INSIDE
        if hopeless or not (whole.error > allowed or blocked):
            return whole, x[:0]
        support = Barycentric.of(fit.form, fit.samples.points).support
        support = path.parameter(found.reduction.inverse(support, path.span)).real
        finer = subdivide(np.union1d(support, np.clip(path.spans, x[0], x[-1])), 4)
        return whole, np.concatenate([peaks, finer, subdivide(x, 1 + 2 * blocked)])

    return on_active_set(function.grid, solve, check, rounds=5)[:2]
