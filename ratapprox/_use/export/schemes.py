"""Ways to evaluate a fit. Each writes arithmetic in x, and returns one result per function."""

from collections.abc import Callable
from fractions import Fraction
from itertools import zip_longest

import numpy as np

from ..._base.types import Array, Ranges
from ..._forms import Form
from ..._forms.barycentric import Barycentric
from ..._forms.kernels import power_of_two
from ..._forms.partial_fractions import PartialFractions
from ..._forms.reduction import HalfAngle
from ..._formula import default_names
from ..._samples import Samples
from .code import GIVEN, Code, rounded
from .measure import Target

Sum = Callable[[Code, str, list[str]], str]


def horner(code: Code, x: list[str], form: Form, samples: Samples) -> list[str]:
    """Powers of x itself: the fewest operations, for low degrees on a domain near the origin."""
    p, q = form.coefficients(None)
    return _ratio(code, by_horner, x, p, q)


def clenshaw(code: Code, x: list[str], form: Form, samples: Samples) -> list[str]:
    """Chebyshev series, for higher degrees while q keeps to a modest range."""
    box = getattr(form, "box", samples.box)
    if box is None:
        return []
    return _ratio(code, _clenshaw, _to_unit(code, x, box), *form.coefficients(box))


def partial_fractions(code: Code, x: list[str], form: Form, samples: Samples) -> list[str]:
    """One division for each pole or pair, which suits poles that cluster."""
    if samples.variables > 1:
        return []
    form = PartialFractions.of(form, samples, 0.0)
    residues, series = form.columns
    unit = code.let(f"({x[0]} - {code.number(form.centre)}) / {code.number(form.radius)}")
    totals = [_clenshaw(code, unit, [*map(code.coefficient, column)]) for column in series.T]
    for pole, row in zip(form.poles(), residues, strict=True):
        if code.is_complex or not pole.imag:
            offset = code.let(f"{x[0]} - {code.number(pole)}")
            terms = [
                f"{code.coefficient(c if code.is_complex else c.real)} / {offset}" for c in row
            ]
        elif pole.imag > 0:
            # In units of the pole's height, so that the square stays in range.
            t = code.let(f"({x[0]} - {code.number(pole.real)}) * {code.number(1 / pole.imag)}")
            square = code.let(f"{t} * {t} + {code.number(1.0)}")
            terms = [
                f"({code.coefficient(c.real)} * {t} - {code.coefficient(c.imag)}) / {square}"
                for c in 2 * row / pole.imag
            ]
        else:
            continue
        totals = [code.let(f"{total} + {term}") for total, term in zip(totals, terms, strict=True)]
    return totals


def product(code: Code, x: list[str], form: Form, samples: Samples) -> list[str]:
    """Factors (x - zero) / (x - pole), which keep their relative accuracy."""
    if samples.variables > 1 or samples.values.ndim > 1 or code.is_complex:
        return []
    anchor = samples.points[np.abs(samples.values).argmax()]
    total = code.number(form(np.array([anchor]))[0])

    def factors(roots: Array) -> list[str]:
        """Return each real or quadratic factor, scaled to one at the anchor."""
        found = []
        for root in sorted(roots[roots.imag >= 0], key=lambda root: -abs(root - anchor)):
            size = abs(anchor - root) if root.imag else anchor - root.real
            t = code.let(f"({x[0]} - {code.number(root.real)}) * {code.number(1 / size)}")
            found.append(
                f"({t} * {t} + {code.number((root.imag / size) ** 2)})" if root.imag else t
            )
        return found

    for above, below in zip_longest(
        factors(form.zeros()), factors(form.poles()), fillvalue=code.number(1.0)
    ):
        total = code.let(f"{total} * ({above} / {below})")
    return [total]


def lagrange(code: Code, x: list[str], form: Form, samples: Samples) -> list[str]:
    """The barycentric formula times prod(x - z), which needs one division unless it overflows."""
    if (terms := _barycentric_terms(form, samples)) is None:
        return []
    support, weights, columns = terms
    scale = 4 / power_of_two(np.abs(support - support[0]).max())
    y = code.let(f"{x[0]} * {code.number(scale)}")

    def added(z: Array, rows: Array) -> tuple[list[str], str]:
        """Return the sums of rows / (y - z), as numerators over one denominator."""
        if len(z) == 1:
            return [*map(code.coefficient, rows[0])], code.let(f"{y} - {code.number(z[0])}")
        k = len(z) // 2
        (left, a), (right, b) = added(z[:k], rows[:k]), added(z[k:], rows[k:])
        sums = [code.let(f"{s} * {b} + {t} * {a}") for s, t in zip(left, right, strict=True)]
        return sums, code.let(f"{a} * {b}")

    order = np.argsort(support)
    *above, below = added(scale * support[order], (weights * columns.T).T[order])[0]
    return [f"{total} / {below}" for total in above]


def barycentric(code: Code, x: list[str], form: Form, samples: Samples) -> list[str]:
    """A division for each support point, which suits any fit in one variable."""
    if (terms := _barycentric_terms(form, samples)) is None:
        return []
    gaps = np.abs(terms[0][:, None] - terms[0])
    least = code.number(float(np.finfo(code.dtype).eps) ** 2 * gaps[gaps > 0].min())
    sums = [code.number(0.0)] * terms[2].shape[1]
    for z, w, row in zip(*terms, strict=True):
        offset = code.let(f"{x[0]} - {code.number(z)}")
        term = code.let(f"{code.number(w)} / {code.let(f'nonzero({offset}, {least})')}")
        sums = [
            code.let(f"{total} + {code.number(c)} * {term}")
            for total, c in zip(sums, row, strict=True)
        ]
    return [f"{total} / {sums[-1]}" for total in sums[:-1]]


def _barycentric_terms(form: Form, samples: Samples) -> tuple[Array, Array, Array] | None:
    """Return the support, the weights, and each function's values with a last column of ones."""
    if samples.variables > 1 or not 0 < max(form.degree) < len(samples.groups):
        return None
    form = Barycentric.of(form, np.unique(samples.points))
    count = len(form.support)
    columns = np.column_stack([form.values.reshape(count, -1), np.ones(count)])
    return form.support, form.weights / power_of_two(np.abs(form.weights).max()), columns


# From the cheapest to the dearest.
SCHEMES = {
    "Horner's rule": horner,
    "Clenshaw's rule": clenshaw,
    "Lagrange's formula": lagrange,
    "partial fractions": partial_fractions,
    "a product of factors": product,
    "the barycentric formula": barycentric,
}


def write(target: Target, dtype: str, scheme: str) -> Code:
    """Write the fit by a scheme, with its parity and its exact zeros as factors around that."""
    code, fit = new_code(target, dtype, scheme), target.fit
    # Powers of the tangent overflow beside its pole.
    if not isinstance(fit.reduction, HalfAngle) or SCHEMES[scheme] in (
        partial_fractions,
        barycentric,
    ):
        x = variables_of(code, target)
        results = SCHEMES[scheme](code, x, fit.core, fit.reduction.reduce(fit.reference))
        for factor in factors_of(code, target):
            results = [code.let(f"{factor} * ({result})") for result in results]
        code.finish(continued(code, target, results))
    return code


def continued(code: Code, target: Target, results: list[str]) -> list[str]:
    """Return the results, made to rise or fall beyond the clamp as the fit does."""
    if not target.fit.power:
        return results
    one = code.number(1.0)
    clamped, given = (code.let(f"nonzero({x}, {one})") for x in ("x", GIVEN))
    ratio = code.let(f"{given} / {clamped}" if target.fit.power > 0 else f"{clamped} / {given}")
    return [" * ".join([code.let(result), *[ratio] * abs(target.fit.power)]) for result in results]


def new_code(target: Target, dtype: str, scheme: str) -> Code:
    fit, limits = target.fit, np.finfo(dtype)
    arguments = default_names(fit.samples.variables)
    clamp = fit.clamp(float(limits.eps), target.share / 2)
    clamp = clamp and tuple(np.clip(clamp, limits.min, limits.max).astype(dtype).tolist())
    return Code(dtype, arguments, np.iscomplexobj(fit.reference.values), clamp, scheme)


def variables_of(code: Code, target: Target) -> list[str]:
    """Return the variables of the fit once its parity or its period is taken out."""
    reduction = target.fit.reduction
    if isinstance(reduction, HalfAngle):
        centre, slope = map(code.number, reduction.turn)
        return [code.let(f"tan((x - {centre}) * {slope})")]
    return [code.let("x * x")] if reduction.parity else code.arguments


def factors_of(code: Code, target: Target) -> list[str]:
    """Return x - zero for each exact zero.

    In two parts, a zero that the dtype cannot hold is still right for its neighbours.
    """
    factors = []
    for zero in target.zeros:
        high, factor = rounded(zero, code.dtype), "x"
        for part in filter(None, (high, np.isfinite(high) and zero - Fraction(high))):
            factor = f"({factor} - {code.number(part)})"
        factors.append(factor)
    return factors


def _to_unit(code: Code, variables: list[str], box: Ranges) -> list[str]:
    return [
        code.let(f"({x} - {code.number(a / 2 + b / 2)}) * {code.number(2 / (b - a or 2))}")
        for x, (a, b) in zip(variables, box, strict=True)
    ]


def _ratio(code: Code, rule: Sum, variables: list[str], p: Array, q: Array) -> list[str]:
    def nested(series: Array, axis: int) -> str:
        if axis == len(variables):
            return code.coefficient(series.item())
        count = max(np.flatnonzero(series.reshape(len(series), -1).any(axis=1)), default=0) + 1
        return rule(code, variables[axis], [nested(part, axis + 1) for part in series[:count]])

    scale = q.flat[np.abs(q).argmax()]
    numerators = np.moveaxis(p.reshape(*p.shape[: len(variables)], -1), -1, 0) / scale
    below = f" / {nested(q / scale, 0)}" if q.size > 1 else ""
    return [nested(numerator, 0) + below for numerator in numerators]


def by_horner(code: Code, x: str, terms: list[str]) -> str:
    total = terms[-1]
    for term in reversed(terms[:-1]):
        total = code.let(f"{total} * {x} + {term}")
    return total


def _clenshaw(code: Code, x: str, terms: list[str]) -> str:
    if len(terms) == 1:
        return terms[0]
    twice, near, far = code.let(f"{x} + {x}"), terms[-1], code.number(0.0)
    for term in reversed(terms[1:-1]):
        near, far = code.let(f"{twice} * {near} + ({term} - {far})"), near
    return code.let(f"{x} * {near} + ({terms[0]} - {far})")
