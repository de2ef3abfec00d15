"""A fit as source code, in the cheapest form that survives rounding."""

from dataclasses import dataclass
from decimal import ROUND_UP, Context
from typing import Any

import numpy as np

from ..._agreement import LOSS, Agreement
from ..._base.errors import InputError
from ..._base.threads import one_thread
from ..._domains import Interval, Periodic, domain_of
from ..._input.arguments import read_choice
from ..._result import Approximation, read_fit
from .code import Code
from .languages import LANGUAGES, Heading
from .measure import Grid
from .names import check_name
from .schemes import SCHEMES, write

# The sizes of the grids on which schemes are compared, and on which the chosen one is bounded.
COARSE, DENSE = 2000, 50_000
# A scheme is good enough when it adds this fraction to the error, or this many roundings.
SMALL_LOSS, ROUNDINGS = 0.02, 10
# Code that loses the fit's accuracy is refused if it is also off by these shares of max|f|: at half
# of the points, or at any one.
RUINED = 1e-3, 0.1


@dataclass(frozen=True)
class Exported:
    """Source code for a fit.

    Attributes
    ----------
    source : str
    error : float
        The fit's `error`, plus a bound on the code's difference from the fit, with the fit's
        weight. That counts the worst case of every rounding, the argument's too, on a dense grid
        of the domain. It holds with and without fused multiply-adds, but not with ``-ffast-math``.
    scheme : str
        How the code evaluates.
    """

    source: str
    error: float
    scheme: str


@one_thread
def export(
    r: Approximation, language: str = "c", *, name: str = "f", dtype: Any = "float64"
) -> Exported:
    """Write a fit as a function in C99 or in plain NumPy, which needs nothing of this package.

    The C function is ``T name(T x)``, with one argument per variable. For several functions it
    is ``void name(T x, T out[])``.

    Parameters
    ----------
    r : Approximation
    language : {"c", "h", "numpy"}
        "h" is C for a header, which several source files of one program may include.
    name : str
        An identifier. In C it may not be a name of the standard library, such as exp or y1.
    dtype : {"float64", "float32"}

    Raises
    ------
    InputError
        If rounding to the dtype ruins the fit, as float32 does on Unix times.

    Examples
    --------
    >>> from ratapprox import minimax
    >>> code = export(minimax(np.exp, (0, 1), deg=3), "c", name="fast_exp", dtype="float32")
    >>> "float fast_exp(float x)" in code.source, code.error < 1e-6
    (True, True)
    """
    read_choice("language", language, LANGUAGES)
    dtype = np.dtype(dtype).name if dtype in (np.float32, np.float64, float) else dtype
    read_choice("dtype", dtype, ("float64", "float32"))
    check_name(name, language)
    fit = read_fit(r)._agreement
    with np.errstate(all="ignore"):
        scheme, grid = _choose(Grid(fit, dtype, COARSE)), Grid(fit, dtype, DENSE)
        if scheme is None:
            raise _refusal(dtype, "it overflows")
        loss = grid.bounds(*_code(fit, scheme, "numpy", dtype)) + grid.argument_rounding
        levels = np.maximum(np.multiply(RUINED, fit.samples.scale), LOSS * fit.accuracy)
        if not (np.array([np.median(loss), loss.max()]) <= levels).all():
            culprit = "x alone" if grid.argument_rounding.max() > loss.max() / 4 else "its terms"
            raise _refusal(dtype, f"rounding {culprit} costs up to {loss.max():.3g}")
        code, results = _code(fit, scheme, language, dtype)
    error = fit.error + float(loss.max())
    shape, comment = fit.form.shape, _comment(fit, scheme, error)
    heading = Heading(name, comment, fit.domain.ranges is None, shape)
    return Exported(LANGUAGES[language](code, results, heading), error, scheme)


def _choose(grid: Grid) -> str | None:
    """Return the cheapest scheme that is good enough, or else one of the most accurate."""
    fit, bounds = grid.fit, {}
    enough = SMALL_LOSS * fit.error + ROUNDINGS * np.finfo(grid.dtype).eps * fit.samples.scale
    for scheme in SCHEMES if len(grid.samples) else ():
        code, results = _code(fit, scheme, "numpy", grid.dtype)
        if results and not code.overflows:
            bounds[scheme] = grid.bounds(code, results).max()
            if bounds[scheme] <= enough:
                return scheme
    least = min(bounds.values(), default=np.inf)
    return next((name for name, size in bounds.items() if size <= 1.5 * least < np.inf), None)


def _code(fit: Agreement, scheme: str, language: str, dtype: str) -> tuple[Code, list[str]]:
    variables = fit.samples.variables
    arguments = ["x"] if variables == 1 else [f"x{k}" for k in range(variables)]
    code = Code(language, dtype, arguments, np.iscomplexobj(fit.reference.values))
    if clamp := fit.clamp(float(np.finfo(dtype).eps)):
        code.clamp = tuple(np.clip(clamp, np.finfo(dtype).min, np.finfo(dtype).max))
    return code, write(code, scheme, fit)


def _comment(fit: Agreement, scheme: str, error: float) -> str:
    where: Any = domain_of(fit.samples.box) if fit.domain.ends is None else fit.domain
    where = "the fitted points" if where.ends is None else where
    where = f"the period {Interval(*where.span)}" if isinstance(where, Periodic) else where
    kind = "Error" if fit.samples.weights is None else "Weighted error"
    bound = float(Context(3, ROUND_UP).create_decimal(error))
    function = f"{fit.reduction.parity or ''} rational function".strip().capitalize()
    return (
        f"{function} of degree {fit.form.degree} on {where}, by {scheme}. {kind} bound {bound:g}."
    )


def _refusal(dtype: str, cause: str) -> InputError:
    return InputError(
        f"dtype={dtype!r} cannot hold this fit on its domain: {cause}. "
        f"{'Use float64' if dtype == 'float32' else 'Lower deg'}, or shift and scale x and f to "
        "sizes near one."
    )
