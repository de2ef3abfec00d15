"""The types that samples determine in a least-squares fit, and that fit in memory."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._base.errors import InputError
from .._base.terms import Caps, Terms
from .._base.types import Degree
from .._samples import Samples
from .limits import MAX_SQUARES_ENTRIES, check_size, is_within_limits

# Cross-validation ends at this many unknowns, and needs memory for at least this many columns.
MAX_UNKNOWNS, LEAST_COLUMNS = 300, 11


@dataclass(frozen=True, eq=False)
class Unknowns:
    """Counts the unknowns of a type against the equations of these samples."""

    samples: Samples
    stable: bool
    caps: Caps = ()

    @cached_property
    def equations(self) -> int:
        """A stable fit has real coefficients, so a sample also gives the value at its conjugate."""
        x = self.samples.points
        if not self.stable:
            return len(self.samples.groups if x.ndim == 1 else set(map(bytes, x + 0.0)))
        return len(np.union1d(x, x.conj()))

    def count(self, degree: Degree) -> int:
        """Return the unknowns that each function's samples must determine."""
        m, n = (self._columns(k) for k in degree)
        return max(m + -(-(n - 1) // self.samples.values[0].size), n)

    def fits_in_memory(self, n: int) -> bool:
        return self.samples.values.size * self._columns(n) <= MAX_SQUARES_ENTRIES

    def determined(self, degree: Degree) -> Degree:
        """Refuse a type that is too large, and lower one that the samples cannot determine.

        A stable fit that is bounded stays so.
        """
        (m, n), size = degree, self.samples.values.size
        check_size(degree, self.samples.variables, self.caps)
        while self.count((m, n)) > self.equations:
            m, n = (m - 1, n) if m > n or (self.stable and m == n) else (m, n - 1)
        if not self.fits_in_memory(max(m, n)):
            raise InputError(
                f"deg={degree} on {size:,} values needs {size * self._columns(max(m, n)):,} "
                f"matrix entries, and the limit is {MAX_SQUARES_ENTRIES:,}. "
                "Lower deg, or use fewer points."
            )
        return m, n

    def degrees_to_try(self) -> list[int]:
        """Return the degrees within the limits that four fifths of the samples determine well."""
        size, most = self.samples.values.size, MAX_SQUARES_ENTRIES // LEAST_COLUMNS
        if size > most:
            raise InputError(
                f"{size:,} values are above the limit of {most:,} for choosing the degree. "
                "Pass a low deg, or use fewer points."
            )
        check_size((0, 0), self.samples.variables)
        # Few samples cannot keep q from vanishing in the many corners of a box of many variables.
        share = min(0.7, 3 / self.samples.variables)
        degrees, n, room = [0], 1, min(share * self.equations, MAX_UNKNOWNS)
        while (
            self.count((n, n)) <= room
            and self.fits_in_memory(n)
            and is_within_limits((n, n), self.samples.variables)
        ):
            degrees.append(n)
            n += 1 + n // 8
        return degrees

    def _columns(self, n: int) -> int:
        return Terms.of(self.samples.variables, n, self.caps).size
