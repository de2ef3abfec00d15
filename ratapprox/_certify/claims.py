"""The lower bound and the status that a fit may claim."""

import logging
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from .._base.extrema import alternating, peaks
from .._base.types import NOISE, ROUNDING, Array
from .._status import Status
from .candidate import Candidate

logger = logging.getLogger(__name__)

# The gap between error and bound that OPTIMAL promises: as a rule, for a real f on a whole domain
# in one variable, and on a whole box.
GAP, WHOLE_GAP, BOX_GAP = 1e-3, 1e-4, 3e-2


class Certificate(Protocol):
    """Evidence for a lower bound."""

    @property
    def bound(self) -> float:
        """The bound that a check of the evidence proves, which is 0 if the check fails."""


@dataclass(frozen=True)
class Unchecked:
    """A bound that needs no check, as 0 does, or that only its solver can make."""

    bound: float = 0.0


def is_closed(error: float, lower_bound: float, scale: float, gap: float) -> bool:
    """Say whether the bound is within the gap of the error, or most of it and within rounding."""
    return error - lower_bound <= max(gap * error, min(NOISE / 4 * scale, error / 4))


def proved_bound(fit: Candidate, certificate: Certificate) -> float:
    """Return the certificate's bound, unless the fit itself shows it to be wrong."""
    bound = certificate.bound
    if bound > fit.error and fit.is_proved:
        bound -= ROUNDING * fit.samples.rounding_scale  # by which the measured error may fall short
        if bound > fit.error:
            logger.info("Dropped a lower bound of %.6e: a fit has %.6e.", bound, fit.error)
            return 0.0
    return max(bound, 0.0)


def alternation_points(fit: Candidate, lower_bound: float, count: int) -> Array | None:
    """Return up to `count` points where the error alternates, at about the bound's size."""
    if fit.samples.variables > 1 or not fit.samples.is_real:
        return None
    high = fit.residual * (
        fit.misses >= 2 * lower_bound - fit.error - ROUNDING * fit.samples.rounding_scale
    )
    return np.asarray(fit.samples.points[alternating(high, min(count, len(peaks(high))))])


def status_of(
    fit: Candidate, stop: Status, lower_bound: float | None, tolerance: float | None, test: bool
) -> Status:
    """Return what the fit has achieved, or else `stop`, the reason why its method gave up.

    With `test`, a pole or a peak that the samples do not confirm puts it in doubt.
    """
    if stop in (Status.JUMP, Status.UNRESOLVED):
        return stop
    status, scale = stop, fit.samples.rounding_scale
    gap = WHOLE_GAP if fit.whole and fit.samples.is_real else GAP
    gap = BOX_GAP if fit.whole and fit.samples.variables > 1 else gap
    reached = tolerance is not None and fit.error <= tolerance
    if reached:
        status = Status.TOLERANCE_REACHED
    if lower_bound is not None and (reached or tolerance is None):
        if lower_bound and is_closed(fit.error, lower_bound, scale, gap):
            status = Status.OPTIMAL
        elif not reached and (fit.error <= NOISE * scale or fit.error <= fit.rounding):
            status = Status.ROUNDING_LEVEL
    if test and (status.converged or status is Status.NOT_CERTIFIED) and not fit.is_confirmed:
        return Status.NOT_CERTIFIED if fit.whole else Status.TOO_FEW_SAMPLES
    return status
