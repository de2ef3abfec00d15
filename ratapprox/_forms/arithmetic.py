"""Sums, products and quotients of forms, as forms again."""

import operator
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.polynomial import polynomial

from .._base.types import ROUNDING, Array, Degree
from .barycentric import Barycentric
from .chebyshev import ChebyshevRatio
from .lagrange import log_product
from .powers import PowerRatio

Operation = Callable[[Any, Any], Any]

# Roots cancel if they agree to this share of their distance from the points.
SAME = 1e-13


def of_barycentric(op: Operation, left: Barycentric, right: Barycentric, x: Array) -> Barycentric:
    """Return the result, with its support among these points and without factors that cancel."""
    (m, n), (mu, nu), dividing = left.degree, right.degree, op is operator.truediv
    mu, nu = (nu, mu) if dividing else (mu, nu)
    adding = op in (operator.add, operator.sub)
    degree: Degree = max(m + nu, mu + n) if adding else m + mu, n + nu
    if len(left.support) == 1 or len(right.support) == 1:
        # With a constant, the other's own support serves, and nothing is rounded anew.
        form = max(left, right, key=lambda form: len(form.support))
        weights = form.weights * (right.values if dividing else 1)
        if weights.all() and (values := columnwise(op, left.values, right.values)).any():
            return replace(form, values=values, weights=weights, degree_bound=degree)
    values = columnwise(op, left(x), other := right(x))
    if not values.any():
        return Barycentric(x[:1], values[:1], np.ones(1))
    (sign, log), (other_sign, other_log) = left.log_denominator(x), right.log_denominator(x)
    sign, log = sign * other_sign, log + other_log
    if dividing:
        sign, log = sign * np.sign(other), log + np.log(np.abs(other))
    own = right.zeros() if dividing else right.poles()
    if adding:
        common = _shared(left.poles(), own, x)
    else:
        above = [
            roots() if not form.shape else x[:0]
            for form, roots in (
                (left, left.zeros),
                (right, right.poles if dividing else right.zeros),
            )
        ]
        common = np.append(_shared(left.poles(), above[1], x), _shared(own, above[0], x))
    common_sign, common_log = log_product(x, common)
    sign, log = sign / common_sign, log - common_log
    usable = np.isfinite(log) & np.isfinite(values).reshape(len(x), -1).all(axis=1)
    sign = sign if np.iscomplexobj(values) else sign.real
    degree = degree[0] - len(common), degree[1] - len(common)
    return Barycentric.through(x[usable], values[usable], log[usable], degree, sign=sign[usable])


def of_powers(op: Operation, left: PowerRatio, right: PowerRatio) -> PowerRatio:
    """Return the result of two forms about the same point."""
    p, q = (c * (left.unit / right.unit) ** np.arange(len(c)) for c in (right.p, right.q))
    p, q = _of_ratios(op, (left.p, left.q), (p, q), polynomial.polymul)
    return replace(left, p=polynomial.polytrim(p), q=polynomial.polytrim(q))


def of_chebyshev(op: Operation, left: ChebyshevRatio, right: ChebyshevRatio) -> ChebyshevRatio:
    """Return the result of two single functions, on the first one's box."""
    p, q = _of_ratios(op, (left.p, left.q), right.coefficients(left.box), _chebyshev_product)
    return ChebyshevRatio(p, q, left.box).over(np.sign(q.flat[0]) or 1.0)


def columnwise(op: Operation, left: Array, right: Array) -> Array:
    """Apply an operation to values at the same points, of which one may be a single function."""
    return np.asarray(op(left.T, right.T).T)


def _shared(first: Array, second: Array, x: Array) -> Array:
    """Return the roots that both lists have, each as often as both have it."""
    found = []
    for root in first:
        misses = np.abs(second - root)
        if misses.min(initial=np.inf) <= SAME * np.abs(x - root).min() + ROUNDING / 4 * abs(root):
            found.append(root)
            second = np.delete(second, misses.argmin())
    return np.array(found, complex)


def _of_ratios(
    op: Operation, left: tuple[Array, Array], right: tuple[Array, Array], times: Operation
) -> tuple[Array, Array]:
    (p, q), (u, v) = left, right[:: -1 if op is operator.truediv else 1]
    one = np.ones((1,) * p.ndim)
    if op in (operator.mul, operator.truediv):
        (p, v), (u, q) = (
            (one, one) if np.array_equal(*pair) else pair for pair in ((p, v), (u, q))
        )
        p, q = times(p, u), times(q, v)
    else:
        a, b, q = (p, u, q) if np.array_equal(q, v) else (times(p, v), times(u, q), times(q, v))
        shape = np.maximum(a.shape, b.shape)
        p = op(*(np.pad(c, [(0, more) for more in shape - c.shape]) for c in (a, b)))
    return (p, q) if p.any() else (0 * one, one)


def _chebyshev_product(a: Array, b: Array) -> Array:
    """Multiply as Laurent series in each variable, in which T_k is (z**k + z**-k) / 2."""
    from scipy.signal import convolve  # slow to import

    def laurent(c: Array) -> Array:
        for axis, size in enumerate(c.shape):
            powers = np.abs(np.arange(1 - size, size))
            c = np.moveaxis(np.moveaxis(c, axis, -1)[..., powers] / (1 + (powers > 0)), -1, axis)
        return c

    if a.size == 1 or b.size == 1:
        return np.asarray(a * b)
    c: Array = convolve(laurent(a), laurent(b), method="direct")
    for axis, size in enumerate(c.shape):
        half = np.moveaxis(c, axis, -1)[..., size // 2 :]
        c = np.moveaxis(half * (1 + (np.arange(half.shape[-1]) > 0)), -1, axis)
    return c
