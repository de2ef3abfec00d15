"""How large a problem may be, and the bound on q with the grid where it holds."""

import math

import numpy as np
from numpy.polynomial import chebyshev

from ..._errors import InputError
from ..._forms.coefficients import from_unit
from ..._types import Array, Box, Degree

# The bound on q in several variables, unless the user names one.
DEFAULT_BOUND = 1e4
# Size limits: the degree, the coefficients of p and q together, and the array that holds either.
MAX_DEGREE, MAX_COEFFICIENTS, MAX_TENSOR = 200, 2000, 1_000_000
# The most points in the grid on which q is bounded.
MAX_GUARDS = 50_000


def check_size(degree: Degree, variables: int) -> None:
    """Refuse a degree whose coefficients would not fit in memory or time."""
    count = sum(math.comb(k + variables, variables) for k in degree)
    tensor = max(max(degree) + 1, 2) ** variables
    if count > MAX_COEFFICIENTS or tensor > MAX_TENSOR:
        raise InputError(
            f"deg={degree} in {variables} variables is too large: it has {count:,} coefficients "
            f"in arrays of {tensor:,} entries, and the limits are {MAX_COEFFICIENTS:,} and "
            f"{MAX_TENSOR:,}. Lower deg. If points has shape (d, N), transpose it."
        )


def guard_grid(box: Box, degree: int) -> Array:
    """Return the Chebyshev grid on which q is bounded, which is the same for every method."""
    variables = len(box)
    wanted = max(16 * degree, 512) if variables == 1 else max(5 * degree, 40)
    nodes = chebyshev.chebpts2(max(min(wanted + 1, int(MAX_GUARDS ** (1 / variables))), 2))
    mesh = np.meshgrid(*[nodes] * variables, indexing="ij")
    return from_unit(np.column_stack([axis.ravel() for axis in mesh]), box)
