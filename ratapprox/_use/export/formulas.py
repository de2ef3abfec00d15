"""A fit as a formula in text, LaTeX or Excel."""

import re
from collections.abc import Sequence

import numpy as np

from ..._base.errors import InputError
from ..._formula import NOTATIONS, default_names, formula_of
from ..._result import Approximation

# The longest formula that a cell of Excel holds.
EXCEL_LENGTH = 8192


def formula_source(
    r: Approximation, language: str, name: str | None, variables: Sequence[str] | None
) -> tuple[str, float, str, float]:
    """Return the formula, its error, how it evaluates, and its error on the samples in ulps."""
    fit, notation = r._agreement, NOTATIONS[language]
    names = [variables] if isinstance(variables, str) else variables or default_names(r.variables)
    if len(names) != r.variables or not all(isinstance(n, str) for n in (*names, name or "")):
        raise InputError(f"name must be text, and variables a list of {r.variables} such names.")
    if r._form.shape:
        raise InputError("A formula needs a fit of one function, and this fit has several.")
    if (found := formula_of(fit, r._typical_error, notation.digits)) is None:
        raise InputError(
            "No formula with real coefficients keeps this fit's accuracy. Lower deg, or export it "
            "as 'c' or 'numpy'."
        )
    formula, difference = found
    if language == "excel":
        cells = names if variables else [f"{chr(65 + k)}1" for k in range(r.variables)]
        if not all(re.fullmatch(r"\$?[A-Z]{1,3}\$?[1-9]\d*", cell) for cell in cells):
            raise InputError(f"For Excel, variables must be cells such as B2, not {variables!r}.")
        source = "=" + formula.written(notation, cells)
        if len(source := source.replace(" ", "")) > EXCEL_LENGTH:
            raise InputError(
                f"The formula has {len(source):,} characters, and Excel takes {EXCEL_LENGTH:,}. "
                "Lower deg."
            )
    else:
        source = (f"{notation.name(name)} = " if name else "") + formula.written(notation, names)
    values = fit.samples.values
    with np.errstate(all="ignore"):
        ulps = np.nanmax(np.abs(values - formula(fit.samples.points)) / np.spacing(np.abs(values)))
    scheme = "powers" if len(formula.ratios) == 1 else "partial fractions"
    return source, fit.error + difference, scheme, float(ulps)
