"""The best fit to noisy data."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._base.progress import searching
from .._base.terms import Caps
from .._base.threads import one_thread
from .._base.types import Degree, Function, Points
from .._certify.candidate import Candidate
from .._domains import Domain, read_domain
from .._forms.coefficients import foci
from .._forms.kernels import power_of_two
from .._forms.reduction import Reduction
from .._input.arguments import read_choice, read_type
from .._input.limits import MAX_DEGREE
from .._input.samples import read_samples
from .._input.unknowns import Unknowns
from .._result import Approximation
from .._samples import Samples
from .._status import Status
from .conclusion import conclude
from .squares.chebyshev_family import ChebyshevFamily
from .squares.cross_validation import cross_validate
from .squares.damped import direct_fit
from .squares.pole_family import PoleFamily
from .squares.search import LARGE, Ladder
from .squares.thinning import thinned
from .squares.variable_projection import Projection, descend

# The search compares fits on about this many samples, and only the best goes on to all of them.
SEARCH_POINTS = 1500


@one_thread
def least_squares(
    f: Function,
    points: Points,
    *,
    deg: int | Degree | None = None,
    axis_deg: Sequence[int] | None = None,
    weight: Function | None = None,
    domain: Any = None,
    real_poles: str = "auto",
    stable: bool = False,
) -> Approximation:
    """Fit noisy data with the least sum of squares, with no starting values.

    Parameters
    ----------
    f : callable or array_like
        Real or complex values. Shape (N, ...) is several functions that share their poles.
    points : array_like or tuple of array_like
        As for `minimax`. They may be complex, as the axis of a frequency is, and may repeat.
    deg : int or (int, int), optional
        The largest degrees of numerator and denominator. By default five-fold cross-validation
        picks a type (n, n), and the result's `scores` shows why.
    axis_deg : sequence of int, optional
        In several variables, the largest degree in each. Without `deg`, p and q have all the
        products up to those degrees.
    weight : callable, array_like or "relative", optional
        The sum is of ``abs(weight * (f - r))**2``, so a weight is 1/sigma.
    domain : (a, b), one such pair per variable, or a named domain, optional
        Where r must have no pole: by default the points' bounding box.
    real_poles : {"auto", "forbid", "allow"}
        Which poles may lie in the domain: those that the samples confirm, none, or any.
    stable : bool
        For samples at ``1j * omega``: poles in the open left half-plane, in conjugate pairs.

    Returns
    -------
    Approximation
        `rms` is the measure that was minimised.

    Warns
    -----
    ConvergenceWarning
        If the descent had not settled, or a much closer fit had to be passed over.

    See Also
    --------
    aaa : A faster fit to accurate values.
    minimax : The least maximum error.

    Notes
    -----
    For a given q the best p is a linear fit, so ``sum(abs(weight * (f - p/q))**2)`` is minimised
    over q alone, by damped Gauss-Newton steps. They start from the Sanathanan-Koerner fit, from
    AAA's poles, and from the fits of lower types with a pole added. That is no proof of a global
    minimum, so `lower_bound` is None.

    References
    ----------
    Golub and Pereyra, "The differentiation of pseudo-inverses and nonlinear least squares problems
    whose variables separate" (1973).

    Examples
    --------
    >>> x = np.linspace(0, 5, 200)
    >>> y = x / (1 + x**2) + np.random.default_rng(0).normal(0, 0.01, 200)
    >>> r = least_squares(y, x)
    >>> r.degree, round(r.rms, 2), r.pole_free
    ((2, 2), 0.01, True)
    """
    read_choice("real_poles", real_poles, ("auto", "forbid", "allow"))
    samples, stable = read_samples(f, points, weight), bool(stable)
    if isinstance(domain, str):
        read_choice("domain", domain, ("samples",))
        domain, real_poles = None, "allow"
    where = read_domain(domain, samples)
    rule = real_poles if where.ends and not stable else "allow"
    reduction = Reduction.on(where, samples)
    (data, unit), inner = _normalised(samples, reduction), reduction.domain(where)
    choose = deg is None and axis_deg is None
    degree, caps = read_type(1 if choose else deg, axis_deg, samples.variables, MAX_DEGREE)
    unknowns, scores = Unknowns(data, stable, caps), dict[int, float]()
    step = reduction.degree((1, 1))[1]
    degrees = [n for n in unknowns.degrees_to_try() if not n % step] if choose else []
    degree = unknowns.determined(reduction.degree(degree))

    def restored(projection: Projection) -> Candidate:
        form = projection.family.form(projection).scaled(unit)
        return Candidate(reduction.restore(form), samples, where)

    with searching("least squares") as history:
        part = thinned(data, max(SEARCH_POINTS, 10 * unknowns.count(degree)))
        family = _family(part, inner, stable, caps)
        ladder = Ladder(family, inner, rule, history.unrecorded())
        if len(degrees) > 1:
            n, scores = cross_validate(ladder, degrees)
            degree, size = (n, n), unit * (samples.all_weights.max() or 1.0)
            scores = {k // step: float(size * score) for k, score in scores.items()}
        fit, passed_over = None, False
        if isinstance(family, ChebyshevFamily) and not choose:
            start = direct_fit(family.of_type(degree, part))
            if start is not None:
                projection, gain = descend(start.on(data), *LARGE)
                fit = restored(projection)
        if fit is None or not fit.is_admissible(rule):
            projection, _, gain, _ = ladder.finished(degree, data)
            fit = restored(projection)
            passed_over = not choose and rule == "auto" and ladder.passes_over(degree)
        stop = Status.LEAST_SQUARES
        if gain > LARGE[0] and not projection.is_exact:
            stop = Status.STILL_DESCENDING
        elif passed_over:
            stop = Status.PASSED_OVER
        elif choose and not unknowns.fits_in_memory(degree[1] + 1):
            stop = Status.DEGREE_LIMIT
        for score in scores.values():
            history.record("cross-validation", score)
        history.record("least squares", fit.error)
        facts: Any = {"test": rule != "allow", "weight": weight, "_scores": tuple(scores.items())}
        return conclude(fit, "least squares", stop, history, **facts)


def _normalised(samples: Samples, reduction: Reduction) -> tuple[Samples, float]:
    """Return the samples that carry weight, with values and weights of size one, and f's unit."""
    unit = power_of_two(np.abs(samples.values).max())
    weights = samples.all_weights / (samples.all_weights.max() or 1.0)
    if samples.pinned is not None:
        weights = np.where(samples.pinned, 1e6, weights)  # which makes r vanish with f
    data = Samples(samples.points, samples.values / unit, weights)
    return reduction.reduce(data[weights > 0]), unit


def _family(
    samples: Samples, domain: Domain, stable: bool, caps: Caps
) -> PoleFamily | ChebyshevFamily:
    if samples.variables > 1:
        return ChebyshevFamily(samples, (0, 0), domain.ranges or foci(samples.points), caps)
    return PoleFamily.of(samples, domain, stable)
