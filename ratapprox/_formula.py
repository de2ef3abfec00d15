"""A fit as a formula that people read: in text, in LaTeX, or for a spreadsheet."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial import chebyshev, polynomial

from ._agreement import Agreement
from ._base.types import EPS, Array
from ._forms.coefficients import evaluate_ratio
from ._forms.partial_fractions import PartialFractions
from ._forms.reduction import HalfAngle, Reduction
from ._forms.trigonometric import tangent

# A formula may add this share to the fit's error. Fewer digits than the least would look rough.
LOSS, LEAST_DIGITS = 0.01, 4


class Notation(NamedTuple):
    """How a language writes each part of a formula, and the most digits that it keeps."""

    times: str
    power: str
    brackets: str
    ratio: Callable[[str, str], str]
    number: Callable[[str], str]
    tan: str
    name: Callable[[str], str]
    digits: int = 17


def _slash(above: str, below: str) -> str:
    return "/".join(
        part if re.fullmatch(r"-?[\w.]+", part) else f"({part})" for part in (above, below)
    )


def _quoted(name: str) -> str:
    return name if name.isidentifier() else repr(name)


def _latex_number(text: str) -> str:
    return re.sub(r"e\+?(-?)0*(\d+)", r" \\times 10^{\1\2}", text)


def _latex_name(name: str) -> str:
    """A single letter is a symbol. Any other name is text, with LaTeX's own characters escaped."""
    if found := re.fullmatch(r"([A-Za-z])(\d*)", name):
        return f"{found[1]}_{{{found[2]}}}" if found[2] else name
    spelt = {
        "\\": "backslash",
        "~": "asciitilde",
        "^": "asciicircum",
        "<": "less",
        ">": "greater",
        "|": "bar",
    }

    def escaped(mark: re.Match[str]) -> str:
        return f"\\text{spelt[mark[0]]}{{}}" if mark[0] in spelt else f"\\{mark[0]}"

    text = re.sub(r"[\\~^<>|#$%&_{}]", escaped, " ".join(name.split()))
    return f"\\textrm{{{text}}}"


NOTATIONS = {
    "text": Notation("*", "{}**{}", "({})", _slash, str, "tan", _quoted),
    "excel": Notation("*", "{}^{}", "({})", _slash, str.upper, "TAN", str, 15),
    "latex": Notation(
        "\\,",
        "{}^{{{}}}",
        "\\left({}\\right)",
        "\\frac{{{}}}{{{}}}".format,
        _latex_number,
        "\\tan",
        _latex_name,
    ),
}


def default_names(variables: int) -> list[str]:
    return ["x"] if variables == 1 else [f"x{k}" for k in range(variables)]


@dataclass(frozen=True, eq=False)
class Formula:
    """A sum of `ratios` of polynomials, by powers of each variable less its centre.

    For a periodic fit, the variable is the tangent of a `turn`: (x - centre) times a slope. Exact
    `zeros` are factors in front, which keep a relative error beside them.
    """

    ratios: list[tuple[Array, Array]]
    centres: Array
    turn: tuple[float, float] | None = None
    zeros: tuple[float, ...] = ()

    def __call__(self, x: Array) -> Array:
        factor = math.prod(x - zero for zero in self.zeros)
        x = tangent(x, self.turn[0], np.pi / self.turn[1]) if self.turn else x
        return np.asarray(
            factor * sum(evaluate_ratio(p, q, x - self.centres, None) for p, q in self.ratios)
        )

    def rounded(self, digits: int) -> "Formula":
        near = np.vectorize(lambda c: float(f"{c:.{digits}g}"))
        return replace(self, ratios=[(near(p), near(q)) for p, q in self.ratios])

    def without(self, index: Any) -> "Formula":
        """Return the one ratio without this term of its numerator."""
        ((p, q),) = self.ratios
        (p := p.copy())[index] = 0
        return replace(self, ratios=[(p, q)])

    def written(self, notation: Notation, names: Sequence[str]) -> str:
        def number(c: float) -> str:
            return notation.number(repr(float(c)).removesuffix(".0"))

        def shifted(name: str, centre: float) -> str:
            sign = "-" if centre > 0 else "+"
            return (
                notation.brackets.format(f"{name} {sign} {number(abs(centre))}") if centre else name
            )

        def series(c: Array) -> str:
            terms = []
            for powers in sorted(np.argwhere(c).tolist(), key=sum):
                used = [(x, k) for x, k in zip(variables, powers, strict=True) if k]
                powers_of = [notation.power.format(x, k) if k > 1 else x for x, k in used]
                # A spreadsheet reads -A1^2 as a square, so a negative term keeps its number.
                value = float(c[tuple(powers)])
                terms.append(
                    notation.times.join([number(value)] * (value != 1 or not used) + powers_of)
                )
            # Only a term's own sign is looked at, since a name may hold any characters.
            signed = (f" - {term[1:]}" if term[0] == "-" else f" + {term}" for term in terms[1:])
            return "".join([*terms[:1], *signed]) or "0"

        variables = [*map(notation.name, names)]
        factors = [shifted(variables[0], zero) for zero in self.zeros]
        if self.turn:
            angle = f"{number(self.turn[1])}{notation.times}{shifted(variables[0], self.turn[0])}"
            variables = [notation.tan + notation.brackets.format(angle)]
        variables = [*map(shifted, variables, self.centres)]
        pairs = [(series(p), series(q)) for p, q in self.ratios if p.any()]
        parts = [above if below == "1" else notation.ratio(above, below) for above, below in pairs]
        total = " + ".join(parts) or "0"
        return notation.times.join(
            [*factors, notation.brackets.format(total) if factors else total]
        )


@np.errstate(all="ignore")
def formula_of(fit: Agreement, error: float, digits: int = 17) -> tuple[Formula, float] | None:
    """Return the simplest formula that keeps an error of this size, and its difference from r."""
    allowed = LOSS * error + 100 * EPS * fit.samples.scale
    tried = [(fit.difference(each.rounded(digits)), each) for each in _until(fit, allowed, digits)]
    difference, best = min(tried, key=lambda pair: pair[0], default=(np.inf, None))
    if best is None or not difference <= allowed + fit.accuracy:
        return None
    allowed = max(allowed, difference)
    shorter = (best.rounded(count) for count in range(LEAST_DIGITS, digits + 1))
    best = next(each for each in shorter if fit.difference(each) <= allowed)
    difference = fit.difference(best)
    if len(best.ratios) == 1:
        # Terms that only rounding has left, such as the constant of a curve through the origin.
        for index in map(tuple, np.argwhere(best.ratios[0][0])[:50]):
            harmless = min(allowed, 1.001 * difference + 1e-9 * fit.samples.scale)
            if (new := fit.difference(trial := best.without(index))) <= harmless:
                best, difference = trial, new
    return best, difference


def _until(fit: Agreement, allowed: float, digits: int) -> Iterator[Formula]:
    for formula in _candidates(fit):
        if all(np.isfinite(part).all() for ratio in formula.ratios for part in ratio):
            yield formula
            if fit.difference(formula.rounded(digits)) <= allowed:
                return


def _candidates(fit: Agreement) -> Iterator[Formula]:
    """Yield one ratio about 0, one about the domain's middle, and partial fractions."""
    reduction, variables = fit.reduction, fit.samples.variables
    turn = reduction.turn if isinstance(reduction, HalfAngle) else None
    zeros, origin = reduction.zeros[reduction.zeros != 0], np.zeros(variables)
    form = fit.core if turn else fit.form
    if len(zeros):
        form = replace(reduction, zeros=reduction.zeros[reduction.zeros == 0]).restore(fit.core)
    if form.shape or np.iscomplexobj((ratio := form.coefficients(None))[0]):
        return
    yield Formula([_monic(*ratio)], origin, turn, tuple(zeros))
    if (box := fit.samples.box) and not (turn or fit.is_infinite):
        (low, high), unit = np.transpose(box), np.ptp(box, axis=1).clip(1e-300) / 2
        step = 10 ** np.floor(np.log10(unit / 2))
        centres = np.array(
            [float(f"{c:.15g}") for c in step * np.rint((low / 2 + high / 2) / step)]
        )
        parts = form.coefficients(tuple(zip(centres - unit, centres + unit, strict=True)))
        yield Formula(
            [_monic(*(_powers(part, unit) for part in parts))], centres, None, tuple(zeros)
        )
    if variables == 1:
        reference = (reduction if turn else Reduction(None, zeros)).reduce(fit.reference)
        fractions = PartialFractions.of(form, reference, 0.0)
        yield _in_fractions(fractions, 0.0, turn, tuple(zeros))
        if len(poles := fractions.poles()[fractions.poles().imag > 0]) and not turn:
            # A pair close to the axis keeps its digits only in powers of the distance from it.
            yield _in_fractions(fractions, poles.real[poles.imag.argmin()], None, tuple(zeros))


def _in_fractions(
    fractions: PartialFractions, centre: float, turn: Any, zeros: tuple[float, ...]
) -> Formula:
    moved = replace(fractions, _poles=fractions.poles() - centre, centre=fractions.centre - centre)
    ratios = [(moved.polynomial_part(), np.ones(1))]
    for pole, (residue,) in zip(*moved.upper_half, strict=True):
        z = [pole, pole.conjugate()][: 1 + bool(pole.imag)]
        p, q = residue * polynomial.polyfromroots(z[1:]), polynomial.polyfromroots(z)
        ratios.append((p.real, q.real))
    return Formula(ratios, np.array([centre]), turn, zeros)


def _monic(p: Array, q: Array) -> tuple[Array, Array]:
    """In one variable, q's highest power gets the coefficient 1. In several, its constant does."""
    used = q[q != 0]
    scale = used[-1 if q.ndim == 1 else 0] if len(used) else np.nan
    return p / scale, q / scale


def _powers(series: Array, units: Array) -> Array:
    """Turn Chebyshev coefficients in u / unit into those of the powers of u."""
    for axis, unit in enumerate(units):
        size = series.shape[axis]
        matrix = [
            np.pad(chebyshev.cheb2poly(row), (0, size - k - 1))
            for k, row in enumerate(np.eye(size))
        ]
        series = np.moveaxis(
            np.tensordot(series, matrix / unit ** np.arange(size), (axis, 0)), -1, axis
        )
    return series
