"""The zeros of f, which a fit with a relative error must share."""

from collections.abc import Callable

import numpy as np

from .._base.errors import InputError
from .._base.extrema import brackets, climb, local_maxima
from .._base.types import EPS, Array, Range
from .._input.samples import ROUNDED_ZERO

Evaluate = Callable[[Array], Array]

# Relative to f's scale there, how near to a zero of f its relative error is measured: where f is
# exactly zero, and where rounding has moved the zero, at an end and inside.
NEAR_EXACT, NEAR_END, NEAR_INSIDE = 1e-7, 1e-6, 1e-4
# Near enough to a zero, doubling the distance multiplies f by a whole power of two, within this.
LIKE_A_POWER = 2e-3


def find_zeros(function: Evaluate, x: Array, span: Range) -> tuple[Array, Array]:
    """Return f's zeros, each as often as its multiplicity, and how near them f can be trusted.

    x is a grid that resolves f on the `span`.
    """
    size = np.abs(function(x))
    found = local_maxima(-size)
    found = np.setdiff1d(found, np.array([0, len(x) - 1])[np.isinf(span)])
    around = brackets(-size, found, size[found])
    beside = size[around].max(axis=0)
    around, beside = (a[..., size[found] <= beside / 2] for a in (around, beside))
    places, depths = climb(lambda t: -np.abs(function(t)), x[around], 0.0)
    vanishing = -depths <= ROUNDED_ZERO * np.maximum(beside, 1e-4 * np.median(size))
    places, first = np.unique(places[vanishing], return_index=True)
    width = min(x[-1] - x[0], max(np.abs(places).max(initial=0), 1e3))
    zeros, radii = list[float](), list[float]()
    for zero, depth in zip(places, depths[vanishing][first], strict=True):
        zero = 0.0 if abs(zero) < 1e-7 * width and size[x == 0].tolist() == [0] else zero
        if zeros and zero - zeros[-1] <= radii[-1]:
            continue
        order, scale = _order(function, zero, width if zero < x[-1] - 2e-3 * width else -width)
        radius = NEAR_EXACT if not depth else NEAR_END if zero in x[[0, -1]] else NEAR_INSIDE
        if order > 1 and not _is_clean(function, zero, order, scale * radius):
            radius = NEAR_INSIDE
        zeros += [zero] * order
        radii += [abs(scale) * radius] * order
    return np.array(zeros), np.array(radii)


def _order(function: Evaluate, zero: float, inwards: float) -> tuple[int, float]:
    """Return a zero's multiplicity, and the step inwards within which f is like that power."""
    scales = inwards * np.logspace(0, -6, 7)
    near, far = np.abs(function(zero + np.outer([1e-4, 2e-4], scales).ravel())).reshape(2, -1)
    orders = np.nan_to_num(np.log2(far / near), posinf=0, neginf=0)
    misses = np.where((orders > 0.9) & (orders < 20), np.abs(orders - np.rint(orders)), 1)
    k = np.maximum(misses, LIKE_A_POWER).argmin()
    if misses[k] > 0.1:
        raise flat_zero(zero)
    return round(orders[k]), float(scales[k])


def _is_clean(function: Evaluate, zero: float, order: int, step: float) -> bool:
    """Say whether f has all its digits this near a multiple zero. 1 - cos(x) has not."""
    x = zero + step * np.linspace(1, 2, 5)
    reduced = function(x) / (x - zero) ** order
    return bool(np.abs(np.diff(reduced, 3)).max() < 1000 * EPS * np.abs(reduced).min())


def flat_zero(x: float) -> InputError:
    return InputError(
        f"weight='relative' cannot be met: f vanishes at x = {x:.16g} in a way that no rational "
        "function does. Narrow the domain, or use the absolute error."
    )
