"""The choice among the ways to evaluate a fit."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import chain

import numpy as np

from ..._base.types import EPS
from ..._domains import Periodic
from .code import Code
from .kernels import Kernel, Kernels
from .machine import tuned
from .measure import Grid
from .schemes import SCHEMES, write

# A scheme is good enough with this many roundings, however small the error is.
ROUNDINGS = 10
# No arrangement of Horner's rule rounds this many times less than the plain one.
HOPELESS = 30
# The size of the grid on which they are compared.
FEW = 300


def fastest_code(grid: Grid) -> Code | None:
    """Return the cheapest code in double precision that agrees with the fit to rounding."""
    if grid.target.precise:
        return best_code(grid, "float64")

    def loss(code: Code) -> float:
        """Many roundings add up to about a tenth of their bound."""
        bound = float(grid.bounds(code, against_f=False).max())
        return bound - 0.9 * grid.rounding(code) if bound < np.inf else bound

    fit = grid.target.fit
    # The fit's own values are no better than its own rounding.
    own = 0 if fit.form.shape else fit.reference.weighted(fit.form.rounding(fit.reference.points))
    enough = 2 * ROUNDINGS * EPS * fit.samples.scale + float(np.nan_to_num(own, posinf=0).max())
    return _cheapest(_written(grid, "float64"), loss, enough)


def best_code(grid: Grid, compute: str) -> Code | None:
    """Return the cheapest code that adds little to the error, or else a tuned one."""
    target, fit = grid.target, grid.target.fit
    last_place = float(np.finfo(grid.dtype).eps) * fit.samples.scale * (compute != grid.dtype)
    slight = target.share * max(target.error, last_place)
    enough = slight + ROUNDINGS * float(np.finfo(compute).eps) * fit.samples.scale
    codes = _written(grid, compute)

    def loss(code: Code) -> float:
        return float(grid.bounds(code, against_f=target.follows_f).max())

    is_real = fit.reference.is_real and fit.samples.variables == 1 and not fit.form.shape
    if not is_real or isinstance(fit.domain, Periodic) or (first := next(codes, None)) is None:
        return _cheapest(codes, loss, enough)
    if loss(first) <= slight:
        return first
    kernel = _best_kernel(Grid(target, grid.dtype, FEW), compute, enough)
    kernel = kernel and tuned(kernel, target)
    code = _cheapest(chain(filter(None, [kernel, first]), codes), loss, enough)
    if code is None or code is kernel or loss(code) <= slight:
        return code
    return min(code, tuned(code, target), key=loss)


def _written(grid: Grid, dtype: str) -> Iterator[Code]:
    codes = (write(grid.target, dtype, scheme) for scheme in SCHEMES if len(grid.samples))
    return (code for code in codes if code.results and not code.overflows)


def _cheapest(codes: Iterator[Code], loss: Callable[[Code], float], enough: float) -> Code | None:
    """Return the first code that is good enough, or else the first of the most accurate."""
    tried = []
    for code in codes:
        tried.append((loss(code), code))
        if tried[-1][0] <= enough:
            return code
    least = min((bound for bound, _ in tried), default=np.inf)
    return next((code for bound, code in tried if bound <= 1.5 * least < np.inf), None)


def _best_kernel(grid: Grid, dtype: str, enough: float) -> Code | None:
    """Return the arrangement with the least product of its cost and its error."""
    target, kernels = grid.target, Kernels(grid.target, dtype)

    @cache
    def rounding(kernel: Kernel) -> float:
        return grid.rounding(kernel.code(target, dtype))

    def score(kernel: Kernel) -> float:
        return kernel.code(target, dtype).cost * (target.error + rounding(kernel))

    plain = [*kernels.plain()]
    if not plain or rounding(safest := min(plain, key=rounding)) > HOPELESS * enough:
        return None
    return min([*plain, *kernels.careful(safest)], key=score).code(target, dtype)
