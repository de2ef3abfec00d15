"""A fit as machine code, by numba."""

from typing import Any

import numpy as np

from .._base.errors import InputError, require
from .._base.threads import one_thread
from .._result import Approximation, read_fit
from .export import COARSE
from .export.choice import fastest_code
from .export.languages import Heading, scalar_source
from .export.measure import Grid, Target

# Compiling this many lines takes about a minute.
MAX_LINES = 5000
# A ufunc gives one number at each point, so several functions need a loop of their own.
SEVERAL = """
def several({x}):
    arrays = np.broadcast_arrays({arrays})
    rows = [at(*point) for point in zip({flat})]
    return np.array(rows).reshape(arrays[0].shape + {shape})
"""


@one_thread
def jit(r: Approximation) -> Any:
    """Compile a fit with numba, which comes with the extra ``ratapprox[jit]``.

    The result takes numbers and arrays as r does, and can be called from other numba code. It is
    the code of `export` in double precision, by the cheapest scheme that agrees with r to rounding
    on its domain. The first call with each type of argument compiles it.

    Examples
    --------
    >>> from ratapprox import minimax
    >>> fast = jit(minimax(np.exp, (0, 1), deg=4))
    >>> fast(np.array([0.0, 1.0])).round(8)
    array([1.        , 2.71828183])
    """
    numba, target = require("numba", "jit"), Target(read_fit(r))
    shape = target.fit.form.shape
    if (size := np.prod(shape) * sum(r.degree)) > MAX_LINES:
        raise InputError(
            f"The fit has {size:,} coefficients, and jit compiles up to {MAX_LINES:,}. "
            "Call the fit itself, which is fast on many functions."
        )
    with np.errstate(all="ignore"):
        code = fastest_code(Grid(target, "float64", COARSE))
    if code is None:
        raise InputError("The fit overflows on its domain. Scale x and f to sizes near one.")
    source = scalar_source(code, Heading("at", "", "float64", False, shape))
    if shape:
        arrays = ", ".join(f"np.asarray({x})" for x in code.arguments)
        flat = ", ".join(f"arrays[{k}].flatten()" for k in range(r.variables))
        source += SEVERAL.format(x=", ".join(code.arguments), arrays=arrays, flat=flat, shape=shape)
    exec(source, names := dict[str, Any](np=np))  # our own arithmetic, with no text of the user's
    if not shape:
        return numba.vectorize(fastmath={"contract"})(names["at"])
    names["at"] = numba.njit(error_model="numpy", fastmath={"contract"})(names["at"])
    return numba.njit(names["several"])
