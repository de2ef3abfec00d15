"""A fit as source code, in the cheapest form that survives rounding."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import ROUND_UP, Context
from typing import Any

import numpy as np

from ..._agreement import LOSS
from ..._base.errors import InputError
from ..._base.threads import one_thread
from ..._domains import Interval, Periodic, domain_of
from ..._formula import NOTATIONS
from ..._input.arguments import read_choice
from ..._result import Approximation, read_fit
from .choice import best_code
from .formulas import formula_source
from .languages import LANGUAGES, Heading
from .measure import Grid, Target
from .names import check_name

# The sizes of the grids on which schemes are compared, and on which the chosen one is bounded.
COARSE, DENSE = 2000, 50_000
# Code that loses the fit's accuracy is refused if it is also off by these shares of max|f|: at half
# of the points, or at any one.
RUINED = 1e-3, 0.1
# Between the samples of a fit with digits, the error against f is interpolated to this factor.
INTERPOLATED = 1.02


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
    ulps : float
        The largest error that was found against f, in units of the last place of the dtype. It is
        measured without fused multiply-adds, and includes the fit's own error.
    """

    source: str
    error: float
    scheme: str
    ulps: float


@one_thread
def export(
    r: Approximation,
    language: str = "c",
    *,
    name: str | None = None,
    variables: Sequence[str] | None = None,
    dtype: Any = "float64",
    compute: Any = None,
) -> Exported:
    """Write a fit as a function in C99 or in plain NumPy, or as a formula.

    The C function is ``T name(T x)``, with one argument per variable. For several functions it
    is ``void name(T x, T out[])``.

    Parameters
    ----------
    r : Approximation
    language : {"c", "h", "numpy", "text", "latex", "excel"}
        "h" is C for a header, which several source files of one program may include. The last three
        are formulas, with enough digits to keep the fit's error. "text" is also valid Python.
        Excel's reads cell A1, and in several variables B1 and so on.
    name : str, optional
        For code, an identifier, which by default is f. In C it may not be a name of the standard
        library, such as exp or y1. For text and LaTeX, any text to put on the left of the formula.
    variables : sequence of str, optional
        For text and LaTeX, what to call the variables. For Excel, the cells to read.
    dtype : {"float64", "float32"}
        The type of the arguments and of the result.
    compute : {"float64", "float32"}, optional
        The type of the arithmetic, which is `dtype` by default. With "float64", a float32 function
        rounds only once.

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
    read_choice("language", language, (*LANGUAGES, *NOTATIONS))
    if language in NOTATIONS:
        return Exported(*formula_source(read_fit(r), language, name, variables))
    name = "f" if name is None else name
    dtype = _read_dtype("dtype", dtype)
    compute = dtype if compute is None else _read_dtype("compute", compute)
    if (dtype, compute) == ("float64", "float32"):
        raise InputError("compute='float32' is narrower than dtype='float64'. Set dtype instead.")
    check_name(name, language)
    target = Target(read_fit(r))
    fit, grid = target.fit, Grid(target, dtype, DENSE)
    with np.errstate(all="ignore"):
        if (code := best_code(Grid(target, dtype, COARSE), compute)) is None:
            raise _refusal(dtype, "it overflows")
        loss = (
            grid.bounds(code, against_f=bool(target.precise))
            + grid.argument_rounding
            + grid.result_rounding(code)
        )
        levels = np.maximum(np.multiply(RUINED, fit.samples.scale), LOSS * fit.accuracy)
        if not (np.array([np.median(loss), loss.max()]) <= levels).all():
            culprit = "x alone" if grid.argument_rounding.max() > loss.max() / 4 else "its terms"
            raise _refusal(dtype, f"rounding {culprit} costs up to {loss.max():.3g}")
        error = (target.error + float(loss.max())) * (INTERPOLATED if target.precise else 1)
        ulps = grid.ulps(code)
    comment = _comment(target, code.scheme, error, ulps)
    heading = Heading(name, comment, dtype, fit.domain.ranges is None, fit.form.shape)
    return Exported(LANGUAGES[language](code, heading), error, code.scheme, ulps)


def _read_dtype(name: str, given: Any) -> str:
    dtype: str = np.dtype(given).name if given in (np.float32, np.float64, float) else given
    read_choice(name, dtype, ("float64", "float32"))
    return dtype


def _comment(target: Target, scheme: str, error: float, ulps: float) -> str:
    fit = target.fit
    where: Any = domain_of(fit.samples.box) if fit.domain.ends is None else fit.domain
    where = "the fitted points" if where.ends is None else where
    where = f"the period {Interval(*where.span)}" if isinstance(where, Periodic) else where
    kind = "Error" if fit.samples.weights is None else "Weighted error"
    error, ulps = (float(Context(3, ROUND_UP).create_decimal(each)) for each in (error, ulps))
    function = f"{fit.reduction.parity or ''} rational function".strip().capitalize()
    return (
        f"{function} of degree {target.r.degree} on {where}, by {scheme}. "
        f"{kind} bound {error:g}. Largest measured error {ulps:g} ulps."
    )


def _refusal(dtype: str, cause: str) -> InputError:
    return InputError(
        f"dtype={dtype!r} cannot hold this fit on its domain: {cause}. "
        f"{'Use float64' if dtype == 'float32' else 'Lower deg'}, or shift and scale x and f to "
        "sizes near one."
    )
