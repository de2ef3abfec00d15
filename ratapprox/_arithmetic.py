"""Arithmetic on fits: the domain and the form that a result has."""

import math
import operator
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, cast

import numpy as np

from ._agreement import Agreement
from ._base.errors import InputError
from ._base.threads import one_thread
from ._base.types import ROUNDING, Array
from ._certify.positivity import has_no_pole
from ._domains import Domain, Periodic, domain_of, is_infinite
from ._forms import Form
from ._forms.arithmetic import Operation, columnwise, of_barycentric, of_chebyshev, of_powers
from ._forms.barycentric import Barycentric
from ._forms.chebyshev import ChebyshevRatio
from ._forms.powers import PowerRatio
from ._forms.trigonometric import Trigonometric, tangent
from ._input.limits import MAX_AAA_DEGREE, check_size
from ._samples import Samples

Operand = Agreement | complex


@one_thread
@np.errstate(all="ignore")
def combined(op: Operation, left: Operand, right: Operand) -> Agreement:
    """Return the result with its own values as samples, and warn if it loses the fits' accuracy."""
    fits = [each for each in (left, right) if isinstance(each, Agreement)]
    domain, shapes = _common_domain(fits[0], fits[-1]), {fit.form.shape for fit in fits} - {()}
    if len(shapes) > 1 or (op is operator.truediv and fits[-1] is right and right.form.shape):
        raise InputError(
            "Fits of several functions must have values of one shape, and cannot be a divisor."
        )
    x = _points(fits, domain)
    if op is operator.truediv and not _values(right, x).any():
        raise ZeroDivisionError("The divisor is zero everywhere.")

    def exact(t: Array, shifts: tuple[float, float] = (0, 0)) -> Array:
        return columnwise(op, _values(left, t) + shifts[0], _values(right, t) + shifts[1])

    samples = Samples(x, exact(x))
    finite = np.isfinite(samples.values).reshape(len(x), -1).all(axis=1)
    if np.count_nonzero(~finite) > 2 * sum(max(fit.form.degree) for fit in fits):  # not just poles
        raise InputError("The result overflows double precision. Scale the operands down.")
    form, samples = _form(op, left, right, x), samples[finite]
    # The result need be no nearer to exact arithmetic than the fits' own errors leave it.
    a, b = (e.accuracy if isinstance(e, Agreement) else 0.0 for e in (left, right))
    result = Agreement(form, domain, samples, 0.0, has_no_pole(form, domain))
    moved = (result.difference(partial(exact, shifts=shifts)) for shifts in ((a, 0), (0, b)))
    replace(result, error=sum(moved)).judge("sums and products", result.difference(exact))
    return result


def minus(fit: Agreement, c: complex) -> Form:
    """Return r - c as a form alone, unjudged."""
    return _form(operator.sub, fit, c, fit.reference.points) if c else fit.form


def _values(operand: Operand, x: Array) -> Array:
    return operand.form(x) if isinstance(operand, Agreement) else np.full(len(x), operand)


def _common_domain(first: Agreement, second: Agreement) -> Domain:
    """Return the domain that both fits speak of. Intervals and boxes may overlap in part."""
    a, b = first.domain, second.domain
    if isinstance(a, Periodic) or isinstance(b, Periodic):
        periods = [each.period for each in (a, b) if isinstance(each, Periodic)]
        if len(periods) == 2 and math.isclose(*periods, rel_tol=ROUNDING):
            return a
    elif first.samples.variables != second.samples.variables:
        raise InputError("The two fits must have the same number of variables.")
    elif a == b or b.ends is None:
        return a
    elif a.ends is None:
        return b
    elif a.ranges == a.ends and b.ranges == b.ends:
        box = tuple((max(s[0], t[0]), min(s[1], t[1])) for s, t in zip(a.ends, b.ends, strict=True))
        if all(low < high for low, high in box):
            return domain_of(box)
    raise InputError(
        f"One fit is on {a}, and the other on {b}. They need the same domain or period, or "
        "intervals that overlap."
    )


def _points(fits: list[Agreement], domain: Domain) -> Array:
    """Return points of the domain that follow both fits, and outnumber the result's degree."""
    degree = sum(max(fit.form.degree) for fit in fits)
    if (variables := fits[0].samples.variables) > 1:
        check_size((degree * (len(fits) > 1),) * 2, variables)
        count = max(int(2000 ** (1 / variables)), 2)
        return domain.grid(count) if domain.ranges else fits[0].points(2000)
    if degree > MAX_AAA_DEGREE:
        raise InputError(f"The result's degree {degree} is above the limit of {MAX_AAA_DEGREE}.")
    stated = [fit for fit in fits if fit.domain.ends is not None] or fits
    x = np.concatenate([fit.points(4 * degree + 100) for fit in stated])
    if domain.ranges and not isinstance(domain, Periodic):
        across = domain.grid(4 * degree + 50) if not is_infinite(domain) else x[:0]
        x = np.append(x[domain.holds(x)], across)
    return np.unique(x)


def _form(op: Operation, left: Operand, right: Operand, x: Array) -> Form:
    """Bring both operands to one kind of form, and combine them in that."""
    given: list[Any] = [e.form if isinstance(e, Agreement) else e for e in (left, right)]
    forms = [each for each in given if callable(each)]

    def both(convert: Callable[[Any], Any], constant: Callable[[Any], Any]) -> list[Any]:
        return [convert(each) if callable(each) else constant(each) for each in given]

    first, number = forms[0], next((each for each in given if not callable(each)), 0j)
    if isinstance(number, float) and number and op is operator.mul:
        return cast(Form, first.scaled(number))
    if isinstance(number, float) and op is operator.truediv and first is given[0]:
        return cast(Form, first.scaled(1 / number))
    if x.ndim > 1:
        if any(form.shape for form in forms):
            raise InputError("In several variables, arithmetic needs fits of one function each.")
        return of_chebyshev(op, *both(lambda f: f, lambda c: ChebyshevRatio.constant(c, first.box)))
    if all(isinstance(form, PowerRatio) and form.about == first.about for form in forms):
        return of_powers(
            op, *both(lambda f: f, lambda c: replace(first, p=np.array([c]), q=np.ones(1)))
        )
    if isinstance(first, Trigonometric):
        t = np.unique(tangent(x, first.centre, first.period))
        rests = both(lambda f: f.about(first.centre).rest, partial(Barycentric.constant, t[0]))
        return replace(first, rest=of_barycentric(op, rests[0], rests[1], t))
    pair = both(lambda form: Barycentric.of(form, x), partial(Barycentric.constant, x[0]))
    return of_barycentric(op, pair[0], pair[1], x)
