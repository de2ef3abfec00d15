"""How large a problem may be."""

import math

import numpy as np

from .._base.errors import InputError
from .._base.terms import Caps, Terms
from .._base.types import Degree
from .._samples import Samples

# The degree that a user may name: in aaa, and in the other methods.
MAX_AAA_DEGREE, MAX_DEGREE = 1000, 200
# The degree at which a search gives up if the user names none: in aaa, and in minimax.
AAA_SEARCH_DEGREE, SEARCH_DEGREE = 150, 100
# Entries of the largest matrix: in aaa, 2 GB; in least squares, about 3 GB with its copies.
MAX_AAA_ENTRIES, MAX_SQUARES_ENTRIES = 250_000_000, 60_000_000
# In several variables: the bound on q, unless the user names one, and the largest that is chosen
# for a whole box or a tolerance. Beyond that, few LPs could be solved.
DEFAULT_BOUND, MAX_AUTO_BOUND = 1e4, 1e8
# In several variables: the coefficients of p and q together, and the array that holds either.
MAX_COEFFICIENTS, MAX_TENSOR = 2000, 1_000_000
# The digits of a best fit. Its error is a float, and must not underflow.
MAX_DIGITS = 250
# The variables of a whole box. In more, no scan of it is dense enough to find the peaks.
MAX_BOX_VARIABLES = 5
# For the command: the largest text file, and the largest workbook.
MAX_MEGABYTES = 200, 20


def is_within_limits(degree: Degree, variables: int, caps: Caps = ()) -> bool:
    entries = math.prod(max(size, 2) for size in Terms.of(variables, max(degree), caps).shape)
    terms = Terms.pair(variables, degree, caps)
    return entries <= MAX_TENSOR and sum(each.size for each in terms) <= MAX_COEFFICIENTS


def check_size(degree: Degree, variables: int, caps: Caps = ()) -> None:
    """Refuse a degree whose coefficients would not fit in memory or time."""
    if variables > math.log2(MAX_TENSOR):
        raise InputError(
            f"points has {variables} variables, which is too large: the limit is "
            f"{int(math.log2(MAX_TENSOR))}. If points has shape (d, N), transpose it."
        )
    if not is_within_limits(degree, variables, caps):
        asked = f"deg={degree}" + f" with axis_deg={caps}" * bool(caps)
        raise InputError(
            f"{asked} in {variables} variables is too large. The limits are "
            f"{MAX_COEFFICIENTS:,} coefficients in p and q, and {MAX_TENSOR:,} for the product of "
            "(degree + 1) over the variables. Lower deg or axis_deg. If points has shape (d, N), "
            "transpose it."
        )


def aaa_degree_limit(samples: Samples, deg: int | None, textbook: bool, lawson: bool) -> int:
    """Return the degree for AAA to go up to, or refuse one whose matrices would be too large."""
    values, width = samples.values, 2 if np.iscomplexobj(samples.points) else 1
    if textbook or lawson:
        width += (6 if lawson else 1) * values[0].size * values.itemsize // 8
    fits = MAX_AAA_ENTRIES // (len(values) * width) - 1
    if min(deg or 1, len(values)) > fits:
        asked = (
            f"{len(values):,} points are"
            if deg is None
            else f"deg={deg} on {len(values):,} points is"
        )
        raise InputError(
            f"{asked} above the memory limit, which allows deg={max(fits, 0)} here. "
            "Lower deg, or use fewer points."
        )
    return min(AAA_SEARCH_DEGREE, fits) if deg is None else deg
