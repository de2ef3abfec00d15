"""From a method's candidate to the result, with the claims that hold of it."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._base.errors import ConvergenceWarning, warn
from .._base.progress import History
from .._base.types import NOISE
from .._certify.candidate import Candidate
from .._certify.claims import Certificate, alternation_points, proved_bound, status_of
from .._domains import Periodic, regions
from .._forms.barycentric import Barycentric
from .._precise_result import PreciseApproximation
from .._problem import Scope
from .._result import Approximation
from .._samples import PreciseSamples
from .._status import Status

# How far rounding can move the q of a polynomial's fit from a constant. On random polynomials up to
# degree 10, 1e-6 leaves six times as many with poles, and more gains little.
FLAT = 1e-2


def conclude(
    fit: Candidate,
    method: str,
    stop: Status,
    history: History,
    *,
    certificate: Certificate | None = None,
    scope: Scope | None = None,
    tolerance: float | None = None,
    test: bool = True,
    weight: Any = None,
    **facts: Any,
) -> Approximation:
    """Return a method's candidate with the claims that hold of it, and warn if it stopped short.

    `stop`, `tolerance` and `test` are those of `status_of`.
    """
    fit = _without_far_poles(fit, tolerance) if test else fit
    bound = None if certificate is None else proved_bound(fit, certificate)
    status, count = status_of(fit, stop, bound, tolerance, test), len(fit.samples)
    if scope is not None:
        facts |= {"denominator_bound": scope.bound, "_bound_scope": str(scope)}
        if bound and status is Status.OPTIMAL and not (scope.bound or scope.constrained):
            needed = sum(scope.degree) * (1 + isinstance(fit.domain, Periodic)) + 2
            facts["alternation_points"] = alternation_points(fit, bound, needed)
    if fit.whole:
        where = f"on {'the boundary of ' * bool(regions(fit.domain))}{fit.domain}"
    else:
        where = f"on {count:,} sample{'s' * (count > 1)}"
    if not status.converged:
        reached = f"{method} stopped at a maximum error of {fit.error:.3g}"
        warn(f"{reached}. {status}", ConvergenceWarning)
    result: type[Approximation] = Approximation
    samples = fit.samples
    if isinstance(samples, PreciseSamples):
        result, samples = PreciseApproximation, samples.stored
    return result(
        fit.form, method, fit.domain.ends, status, fit.error, fit.rms, bound, fit.pole_free,
        tuple(history.steps), _samples=samples, _weight=weight if callable(weight) else None,
        _error_scope=where, **facts,
    )  # fmt: skip


def _without_far_poles(fit: Candidate, tolerance: float | None) -> Candidate:
    """Return an exact fit without the far poles whose factors together are all but constant.

    A polynomial part of f has its poles at infinity, and rounding scatters those on a wide circle.
    """
    form, rounding = fit.form, NOISE * fit.samples.rounding_scale
    if not (isinstance(form, Barycentric) and fit.error <= rounding):
        return fit
    z, poles = form.support[:, None], form.poles()
    poles = poles[np.abs(poles - z[0]).argsort()[::-1]]
    with np.errstate(all="ignore"):
        factors = (1 + (z - z[0]) / (z[0] - poles)).cumprod(axis=1)
    (flat,) = (np.abs(factors - 1).max(axis=0) < FLAT).nonzero()
    if not len(flat):
        return fit
    weights = form.weights / factors[:, flat[-1]]
    weights = weights if form.weights.dtype.kind == "c" else weights.real
    degree = form.degree[0], len(poles) - int(flat[-1]) - 1
    trial = replace(fit, form=replace(form, weights=weights, degree_bound=degree))
    allowed = max(fit.error, min(rounding / 10, np.inf if tolerance is None else tolerance))
    return trial if trial.error <= allowed and trial.is_confirmed else fit
