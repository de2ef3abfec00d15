"""Samples of f: checked and normalised once, here, for every method."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._base.errors import InputError, warn
from .._base.types import EPS, Array, Function, NamedDomain, Points
from .._samples import Samples
from .arguments import read_numbers
from .callables import call
from .points import check_count, flatten, is_domain, read_array, read_points

# A value this far below its neighbours is a zero of f that rounding moved, as sin(pi) is.
ROUNDED_ZERO = 1e-11


def read_samples(
    f: Function,
    points: Points,
    weight: Function | None = None,
    *,
    name: str = "points",
    sigma: Function | None = None,
) -> Samples:
    """Return the samples that a user's `f`, `points` and `weight` describe."""
    if isinstance(points, NamedDomain) or (callable(f) and is_domain(points)):
        raise InputError(
            f"{name}={points!r} is a whole domain, on which only minimax fits a callable, and in "
            "one variable aaa. "
            "Pass an array of points, or in several variables a tuple of axes. A domain for those "
            "goes in domain=."
        )
    if callable(points):
        raise InputError(f"{name} is a function. Pass the function first, and the points second.")
    given = None if callable(f) else read_array("f", f)
    x, layout = read_points(name, points, given)
    values = call(f, x) if callable(f) else flatten("f", np.asarray(given), layout)
    check_count(values.size)
    if values.size == 0:
        raise InputError(f"f has no values: its shape at each point is {values.shape[1:]}.")
    relative = isinstance(weight, str) and weight == "relative"
    weights = None if weight is None or relative else _read_weights(weight, x, layout)
    if sigma is not None:
        weights = _read_sigma(sigma, weight, x, layout, values)
    if x.dtype.kind == "c" and not x.imag.any():
        x = x.real.copy()
    samples = _sort(drop_missing(Samples(x, values, weights)))
    if samples.weights is not None:
        _check_weights(samples.weights)
    return _relative(samples) if relative else samples


def merge_repeats(samples: Samples) -> Samples:
    """Return sorted samples in one variable with each point once, as AAA needs them."""
    if len(samples.groups) == len(samples):
        return samples
    repeat = np.delete(np.arange(len(samples)), samples.groups)
    first, second = samples.values[repeat - 1], samples.values[repeat]
    differs = (np.abs(first - second) > 4 * EPS * np.abs(first)).reshape(len(repeat), -1)
    if differs.any():
        where = samples.points[repeat[differs.any(axis=1)][0]]
        raise InputError(
            f"z repeats the point {where} with different values of f, and AAA interpolates. "
            "Use least_squares for repeated measurements."
        )
    return samples[samples.groups]


def _read_sigma(sigma: Any, weight: Any, x: Array, layout: tuple[int, ...], values: Array) -> Array:
    if weight is not None:
        raise InputError("Pass sigma or weight, not both. A weight is 1/sigma.")
    deviations = _read_weights(sigma, x, layout, "sigma")
    is_used = np.isfinite(values).reshape(len(x), -1).all(axis=1)
    if (bad := is_used & ~(deviations > 0)).any():
        raise InputError(
            f"sigma must be positive, and is {deviations[bad][0]:g} at {x[bad][0]}. To make r pass "
            "through a point, use Interpolate."
        )
    return 1 / np.where(is_used, deviations, 1)


def _read_weights(weight: Any, x: Array, layout: tuple[int, ...], name: str = "weight") -> Array:
    if isinstance(weight, str):
        others = "values or 'relative'" if name == "weight" else "or values"
        raise InputError(f"{name} must be a callable, {others}, not {weight!r}.")
    if callable(weight):
        weights = call(weight, x, name)
    else:
        weights = read_numbers(name, weight)
        weights = flatten(name, weights if weights.ndim else np.full(layout, weights), layout)
    if weights.ndim != 1 or weights.dtype.kind == "c":
        raise InputError(f"{name} must be one real number for each point.")
    return weights


def _check_weights(weights: Array) -> None:
    bad = ~(np.isfinite(weights) & (weights >= 0))
    if bad.any():
        raise InputError(
            f"weight is negative, NaN or infinite at {bad.sum()} point(s). "
            "Make it finite and at least 0; for 1/|f| use weight='relative'."
        )
    if not weights.any():
        raise InputError("weight is zero at every point. Make it positive somewhere.")


def drop_missing(samples: Samples, name: str = "f") -> Samples:
    """Leave out the samples whose value is not finite, with one warning."""
    finite = np.isfinite(samples.values)
    if finite.all():
        return samples
    keep = finite.reshape(len(samples), -1).all(axis=1)
    if not keep.any():
        raise InputError(
            f"{name} is NaN, masked or infinite at every point: there is nothing to fit."
        )
    warn(
        f"Left out {np.count_nonzero(~keep)} of {len(samples)} samples, "
        f"where {name} is NaN, masked or infinite."
    )
    return samples[keep]


def _sort(samples: Samples) -> Samples:
    x = samples.points
    if x.ndim > 1 or (x.dtype.kind == "f" and (x[1:] >= x[:-1]).all()):
        return samples
    return samples[np.argsort(x, kind="stable")]


def _relative(samples: Samples) -> Samples:
    """Weight the samples by 1/|f|, and pin those where f vanishes."""
    size = np.abs(samples.values).reshape(len(samples), -1).max(axis=1)
    pinned = size <= 1 / np.finfo(float).max
    if samples.variables == 1 and len(samples) > 2:
        padded = np.pad(size, 1, mode="reflect")
        pinned |= size <= ROUNDED_ZERO * np.minimum(padded[:-2], padded[2:])
    weights = np.divide(1.0, size, out=np.zeros(len(size)), where=~pinned)
    return replace(samples, weights=weights, pinned=pinned if pinned.any() else None)
