"""The integral of a fit in one variable."""

from functools import cache
from typing import Any

import numpy as np
from numpy.polynomial.legendre import leggauss

from ._agreement import Agreement
from ._base.errors import InputError
from ._base.types import EPS, NOISE, Array
from ._domains import Interval, Periodic
from ._domains.boundary import Boundary
from ._domains.protocol import Piece
from ._domains.segment import Segment
from ._input.arguments import read_number

# Gauss nodes for a panel that is no longer than its distance from the poles: 5.8**-32 is 1e-24.
NODES = 16
# Relative to the samples' extent, the most that a pole's place counts as unsure.
UNSURE = 1e-6
_gauss = cache(leggauss)


@np.errstate(all="ignore")
def integral(fit: Agreement, a: Any, b: Any) -> Any:
    """Integrate by Gauss's rule, on panels that shrink towards the poles.

    Unlike a sum over the residues, that loses nothing where poles are multiple or far away.
    """
    domain = fit.domain
    if a is None and b is None and isinstance(domain, Boundary):
        return sum(_along(fit, piece) for piece in domain.pieces)
    if (a is None or b is None) and (domain.ends is None or isinstance(domain, Boundary)):
        raise InputError("This fit's domain has no two ends, so integral needs both a and b.")
    a, b = (
        read_number(name, getattr(domain, name) if end is None else end, infinite=True)
        for name, end in (("a", a), ("b", b))
    )
    if np.isinf([a, b]).any() and (isinstance(domain, Periodic) or np.iscomplexobj([a, b])):
        raise InputError("An infinite limit needs a real interval, and a fit that is not periodic.")
    if np.iscomplexobj([a, b]) and a != b:
        return _along(fit, Segment(a, b))
    sign, (a, b) = (-1, (b, a)) if a.real > b.real else (1, (a, b))
    total = 0 * fit.samples.values[0]
    if isinstance(domain, Periodic) and (turns := (b - a).real // domain.period):
        total, a = turns * _along(fit, Interval(*domain.span)), a + turns * domain.period
    return sign * (total + _along(fit, Interval(a, b)) if a.real < b.real else total)


def _along(fit: Agreement, piece: Piece) -> Any:
    form, (low, high), poles = fit.form, piece.span, fit.form.poles()
    doubtful = fit.real_poles if fit.domain.ranges or isinstance(fit.domain, Segment) else poles[:0]
    doubtful = np.append(poles, fit.domain.nearest(doubtful))
    if isinstance(fit.domain, Periodic):
        period, first = fit.domain.period, min(piece.a.real, piece.b.real)
        turns = (first - fit.domain.a) // period + np.arange(-1, 3 + (high - low) // period)
        poles, doubtful = (np.add.outer(turns * period, z).ravel() for z in (poles, doubtful))
    feet = piece.point(piece.parameter(doubtful).real.clip(low, high))
    # Off the domain, the fit's error moves a pole: a double one by the square root of its share.
    share = min((fit.accuracy / (fit.samples.scale or 1.0)) ** 0.5, UNSURE)
    unsure = 10 * share * np.median(np.abs(fit.samples.points - np.median(fit.samples.points)))
    off = ~(np.abs(feet - fit.domain.nearest(feet)) <= NOISE * np.abs(feet))
    blocked = np.abs(feet - doubtful) <= 4 * EPS * np.abs(doubtful) + unsure * off
    if (blocked := blocked | (form.denominator_sign(feet) == 0)).any():
        raise InputError(f"r has a pole at {feet[blocked][0]:.6g}, on the way of the integral.")
    nodes, weights = _gauss(NODES + max(form.degree) * (1 + isinstance(fit.domain, Periodic)))
    total: Any = 0
    if np.isinf([low, high]).any():
        # Beyond all poles, x = reach / u makes the rest a smooth integral over 0 < u < 1.
        ends, u = [end for end in (low, high) if np.isfinite(end)], (nodes + 1) / 2
        reach, (m, n) = 4 * np.abs([*poles, *ends]).max(initial=EPS), form.degree
        for side in np.sign([low, high])[np.isinf([low, high])]:
            # Leading coefficients that should vanish may have been left at rounding level.
            far = np.abs(form(side * reach * np.array([1e7, 1e14]))).max()
            if m > n - 2 and far > 100 * EPS * np.abs(fit.samples.values).max():
                raise InputError(
                    f"The integral to infinity diverges, as r has degree {(m, n)} and does not "
                    "fall off like 1/x**2. Pass finite limits, or fit a type (n - 2, n)."
                )
            total = total + form(side * reach / u).T @ (weights / 2 * reach / u**2)
        low, high = max(low, -reach), min(high, reach)
    left, right = _panels(piece, low, high, poles)
    t = np.ravel((left / 2 + right / 2) + np.outer(nodes, right / 2 - left / 2))
    steps = np.outer(weights, right / 2 - left / 2).ravel() * piece.tangent(t)
    return (total + form(piece.point(t)).T @ steps).T


def _panels(piece: Piece, low: float, high: float, poles: Array) -> Array:
    """Halve the range until each part is shorter than the way from its middle to any pole."""
    left, right, done = np.array([low]), np.array([high]), []
    while len(left):
        middle = left / 2 + right / 2
        clearance = np.abs(piece.point(middle)[:, None] - poles).min(axis=1, initial=np.inf)
        long = (right - left > clearance) & (left < middle) & (middle < right)
        done.append([left[~long], right[~long]])
        left, right = np.append(left[long], middle[long]), np.append(middle[long], right[long])
    return np.hstack(done)
