"""From a method's candidate to the result, with the claims that hold of it."""

from typing import Any

from .._base.errors import ConvergenceWarning, warn
from .._base.progress import History
from .._certify.candidate import Candidate
from .._certify.claims import Certificate, alternation_points, proved_bound, status_of
from .._domains import Periodic, regions
from .._precise_result import PreciseApproximation
from .._problem import Scope
from .._result import Approximation
from .._samples import PreciseSamples
from .._status import Status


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
