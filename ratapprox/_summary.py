"""What `print(r)` shows."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ._formula import NOTATIONS, default_names, formula_of

if TYPE_CHECKING:
    from ._result import Approximation

# The summary shows a formula of up to this many characters, and the peak gain of a model with up to
# this many states, whose proof takes about a second.
SHORT_FORMULA, FEW_STATES = 100, 600


def short_formula(r: "Approximation", names: Sequence[str] = ()) -> str:
    """Return the fit as text, if that is short and accurate."""
    is_small = sum(r.degree) * r.variables <= 10 and not (r.digits or r._form.shape)
    if not is_small or (found := formula_of(r._agreement, r._typical_error)) is None:
        return ""
    own = ["sz"[r._response.axis.discrete]] if r._response else default_names(r.variables)
    is_short = len(found[0].written(NOTATIONS["text"], own)) <= SHORT_FORMULA
    return found[0].written(NOTATIONS["text"], names or own) if is_short else ""


def summary(r: "Approximation", formula: str) -> str:
    def claim(value: float | None, scope: str) -> str:
        return "" if value is None else f"{value:.6e} {scope}".rstrip()

    capped = min(r.axis_degree) < max(r.degree)
    lines = {
        "degree": str(r.degree) + f" in total, and {r.axis_degree} by variable" * capped,
        "digits": str(r.digits or ""),
        "formula": formula,
        "error": claim(r.error, r._error_scope) or "not measured",
        "rms": claim(r.rms, "") if r.method == "least squares" else "",
        "lower bound": claim(r.lower_bound, r._bound_scope),
        "poles": _poles(r),
        "peak gain": peak_gain(r),
        "passive": f"as {r._passive} parameters, at all frequencies" * bool(r._passive),
        "status": str(r.status),
        "held-out rms": ", ".join(f"{n}: {score:.3g}" for n, score in r._scores) * (not r._passive),
    }
    rows = (f"  {name:<12} {text}" for name, text in lines.items() if text)
    return "\n".join([f"Rational approximation by {r.method}", *rows])


def peak_gain(r: "Approximation") -> str:
    if r._response is None:
        return ""
    is_quick = r._response.states <= FEW_STATES
    return f"{r.peak_gain():.6g} over all frequencies" if is_quick else "see peak_gain()"


def _poles(r: "Approximation") -> str:
    verdict = f"{'none' if r.pole_free else 'not ruled out'} in {r._domain}"
    if r.variables > 1:
        return verdict if r.domain else "none" if r.pole_free else "not ruled out"
    poles = r._form.poles()
    if r.domain is None:
        return str(len(poles))
    if len(inside := r._domain.nearest(poles[r._domain.holds(poles)])):
        places = ", ".join(f"{pole:.6g}" for pole in inside[:5])
        verdict = f"{len(inside)} in {r._domain}: {places}{', ...' * (len(inside) > 5)}"
    return f"{len(poles)}; {verdict}"
