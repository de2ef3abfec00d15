"""The best fit to noisy data."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .._base.errors import InputError, warn
from .._base.progress import searching
from .._base.threads import one_thread
from .._base.types import Degree, Function, Points
from .._certify.candidate import Candidate
from .._domains import Domain, Interval, read_domain
from .._domains.axis import Axis
from .._domains.box import Box
from .._input.arguments import read_choice, read_real, read_type
from .._input.constraints import Constraint, Constraints, read_constraints
from .._input.limits import MAX_DEGREE
from .._input.samples import read_samples
from .._response import PASSIVE, as_matrices
from .._result import Approximation
from .._samples import Samples
from .._uncertainty import Noise
from .conclusion import conclude
from .squares.cross_validation import is_smooth
from .squares.robust import LOSSES
from .squares.task import Task


@one_thread
def least_squares(
    f: Function,
    points: Points,
    *,
    deg: int | Degree | None = None,
    axis_deg: Sequence[int] | None = None,
    atol: float | None = None,
    weight: Function | None = None,
    sigma: Function | None = None,
    loss: str = "linear",
    constraints: Iterable[Constraint] = (),
    domain: Any = None,
    real_poles: str = "auto",
    stable: bool = False,
    passive: str | None = None,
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
        picks a type (n, n), and the result's `scores` shows why. For a stable fit, an information
        criterion picks it, and r is also kept small outside the band.
    axis_deg : sequence of int, optional
        In several variables, the largest degree in each. Without `deg`, p and q have all the
        products up to those degrees.
    atol : float, optional
        Find the lowest degree whose `rms` is at most this: among the types (n, n), or with `deg`
        among the types (m - k, n - k). Under a robust loss, outliers do not count.
    weight : callable, array_like or "relative", optional
        The sum is of ``abs(weight * (f - r))**2``, so only the weights' ratios matter.
    sigma : callable or array_like, optional
        The values' standard deviations, instead of `weight`. The weight is then 1/sigma, and
        `standard_error` takes their size as known.
    loss : {"linear", "huber", "cauchy"}
        "linear" is the sum of squares. "huber" limits the pull of an outlier, and under "cauchy" a
        far one has none. Both find the size of the noise from the data.
    constraints : sequence
        For one real function: each is an `Interpolate`, a `Bounds` or a `Monotone`.
    domain : (a, b), one such pair per variable, or a named domain, optional
        Where r must have no pole: by default the points' bounding box.
    real_poles : {"auto", "forbid", "allow"}
        Which poles may lie in the domain: those that the samples confirm, none, or any.
    stable : bool
        For samples at ``1j * omega``: poles in the open left half-plane, in conjugate pairs. For
        samples on the unit circle: poles inside it, in conjugate pairs.
    passive : {"scattering", "impedance"}, optional
        Stable, and proved at all frequencies to have no singular value above one; or to have a
        positive semidefinite Hermitian part, as an impedance or an admittance must.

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

    Constraints and passivity are linear in p at each point. The points where they are violated
    join as cuts, until there is none. A robust loss reweights the samples between the steps.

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
    read_choice("loss", loss, ("linear", *LOSSES))
    read_choice("passive", passive, (None, *PASSIVE))
    samples = read_samples(f, points, weight, sigma=sigma)
    if isinstance(domain, str):
        read_choice("domain", domain, ("samples",))
        domain, real_poles = None, "allow"
    where, axis = (
        read_domain(domain, samples),
        Axis.of(samples.points) if stable or passive else None,
    )
    checked = _read_constraints(constraints, samples, where)
    rule = "forbid" if checked.bounds or checked.direction else real_poles
    rule = rule if where.ends and not axis else "allow"
    is_open = deg is None and axis_deg is None
    degree, caps = (
        (None, ()) if is_open else read_type(deg, axis_deg, samples.variables, MAX_DEGREE)
    )
    atol = None if atol is None else read_real("atol", atol)
    if passive:
        _check_passive(passive, samples, degree)
    with searching("least squares") as history:
        task = Task(samples, where, rule, degree, caps, atol, axis, passive, checked, history)
        found = task.solve(loss)
        for score in found.scores.values():
            history.record("cross-validation", score)
        history.record("least squares", found.fit.error)
        if passive:
            _warn_if_active(passive, samples)
        if axis and degree is None:
            _warn_if_unexplained(found.fit)
        size = found.noise if sigma is None else 1.0
        weight = (lambda *x: 1 / np.asarray(sigma(*x))) if callable(sigma) else weight
        facts: Any = {"test": rule != "allow", "weight": weight, "_passive": passive}
        facts |= {"_scores": tuple(found.scores.items()), "_noise": Noise(size, checked.points)}
        return conclude(found.fit, "least squares", found.stop, history, **facts)


def _read_constraints(given: Any, samples: Samples, domain: Domain) -> Constraints:
    checked = read_constraints(given, replace(samples, pinned=None))
    if checked.convex:
        raise InputError("least_squares takes no functions of (p, q) as constraints. Use minimax.")
    is_plain = samples.is_real and samples.values.ndim == 1 and isinstance(domain, Interval | Box)
    if checked.stated and not is_plain:
        raise InputError("constraints need one real function, on an interval or a box.")
    return checked


def _check_passive(kind: str, samples: Samples, degree: Degree | None) -> None:
    rows, columns = as_matrices(samples.values).shape[1:]
    if kind == "impedance" and rows != columns:
        raise InputError(f"An impedance is a square matrix, and f has {rows} by {columns} values.")
    if degree and degree[0] > degree[1]:
        raise InputError(f"A passive fit must stay bounded, so deg={degree} needs m <= n.")
    if degree and kind == "impedance" and degree[0] < degree[1] - 1:
        raise InputError(
            f"No impedance falls off faster than 1/s, so deg={degree} needs m >= n - 1."
        )


def _warn_if_active(kind: str, samples: Samples) -> None:
    """Noise lifts a few samples of a passive device over the limit, but not a tenth of them far."""
    (measure, limit), matrices = PASSIVE[kind], as_matrices(samples.values)
    heights = measure(matrices)
    if np.quantile(heights, 0.9) > limit + np.abs(matrices).max() / 20:
        what = "gain" if limit else "negative resistance"
        warn(
            f"The samples are not passive: their {what} reaches {heights.max():.3g}, so no passive "
            "fit comes near them. Check that they are of the kind that passive names. For an "
            "active device, use stable=True."
        )


def _warn_if_unexplained(fit: Candidate) -> None:
    values = fit.samples.values
    spread = np.linalg.norm(fit.samples.weighted(values - values.real.mean(axis=0)))
    if np.linalg.norm(fit.residual) > 0.5 * spread > 0 and is_smooth(fit.residual):
        warn(
            "No stable model follows these samples. Either the system is unstable, or their sign "
            "convention is exp(-i omega t), and then you need their complex conjugates."
        )
