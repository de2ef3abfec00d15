"""How a fit ended, and the steps that led there."""

from dataclasses import dataclass
from enum import Enum
from typing import Any, ClassVar


class Status(Enum):
    """Why a fit stopped. `str(status)` says what to try next."""

    TOLERANCE_REACHED = "The error is within the tolerance."
    DEGREE_REACHED = "The fit used the degree asked for. Raise deg for a smaller error."
    DEGREE_LOWERED = (
        "The fit has a lower degree than was asked for, as the higher ones were no closer or had "
        "spurious poles. Raise deg, or use minimax."
    )
    OPTIMAL = "The lower bound proves the fit optimal. Raise deg for a smaller error."
    ROUNDING_LEVEL = "The error is at rounding level. A higher degree gains nothing."
    LEAST_SQUARES = "The sum of squares is at its least. Compare rms with the noise in the data."
    ROBUST = "The robust loss is at its least. error and rms include any outliers."
    LOCALLY_BEST = (
        "No monotone fit near this one is better. The best error of all lies between lower_bound "
        "and error."
    )
    CONVERTED = (
        "The function was converted or combined, not fitted. validate measures it against f."
    )
    SERIES = "The function agrees with the Taylor series. Measure its error with validate."
    BELOW_ROUNDING = (
        "The tolerance is below what double precision reaches here, or the digits if you gave any. "
        "Loosen it, or fit on an interval by minimax with more digits, as in digits=30."
    )
    DEGREE_LIMIT = (
        "The tolerance was not reached at the highest degree tried. "
        "Loosen it. If f has no noise of that size, a higher deg may reach it."
    )
    NOISY = (
        "The error stopped falling at the level of the noise in the samples. "
        "Use least_squares for noisy data."
    )
    POLES_IN_THE_WAY = (
        "Every closer fit had a pole that the samples do not confirm, or that you forbade. Add "
        "samples where f varies fast, loosen rtol, or change real_poles. On a whole domain, use "
        "minimax."
    )
    POLES_INSIDE = (
        "f seems to have a pole or a branch cut inside the domain, where the fit may have no "
        "pole. Use a smaller domain, or a Circle, which lets poles lie inside."
    )
    NO_GAIN = "The Lawson steps did not lower the error. Take more of them, or use minimax."
    PASSED_OVER = (
        "A closer fit was passed over, as it has a pole or a spike that the samples do not "
        "confirm. Add samples or lower deg. If f has poles, use aaa."
    )
    TOO_FEW_SAMPLES = (
        "The samples are too few for the degree: between them the fit swings in a way that they "
        "do not confirm. Add samples, or lower deg."
    )
    STILL_DESCENDING = "The sum of squares was still falling slowly at the last step. Lower deg."
    JUMP = (
        "f has a jump, or differs at the two ends of a period or of the whole line. No fit without "
        "a pole has an error below half of that. Fit each side on its own, and stop just short of "
        "the jump. Or check the period, or turn a branch cut away from the domain."
    )
    UNRESOLVED = (
        "f varies too fast, or is too noisy, to be resolved on the domain, so the error may be "
        "larger than measured. Narrow the domain, or fit noisy samples by least_squares."
    )
    NOT_CERTIFIED = (
        "The fit could not be proved optimal: the best error lies between lower_bound and error. "
        "Lower deg, or keep the domain to where f varies."
    )

    def __str__(self) -> str:
        return self.value

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return getattr, (type(self), self.name)

    @classmethod
    def _missing_(cls, value: object) -> "Status | None":
        """Pickles of the first release hold a status by its text, whose first words have stayed."""
        first = str(value).split()[:3]
        return next((status for status in cls if status.value.split()[:3] == first), None)

    @property
    def converged(self) -> bool:
        """Whether the fit did what was asked."""
        return self in (
            Status.TOLERANCE_REACHED,
            Status.DEGREE_REACHED,
            Status.DEGREE_LOWERED,
            Status.OPTIMAL,
            Status.ROUNDING_LEVEL,
            Status.LEAST_SQUARES,
            Status.ROBUST,
            Status.LOCALLY_BEST,
            Status.CONVERTED,
            Status.SERIES,
        )


@dataclass(frozen=True)
class Step:
    """One step of a fit: which `kind` of step ran, and the `error` after it."""

    kind: str
    error: float

    RECORD: ClassVar[tuple[str, ...]] = ("step", "kind", "error")
