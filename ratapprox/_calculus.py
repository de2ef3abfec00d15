"""The integral of a fit in one variable, the points where it takes a value, and its inverse."""

from functools import cache
from typing import Any

import numpy as np
from numpy.polynomial.legendre import leggauss

from ._agreement import Agreement
from ._arithmetic import minus
from ._base.errors import InputError
from ._base.extrema import around
from ._base.types import EPS, NOISE, ROUNDING, Array
from ._domains import Interval, Periodic
from ._domains.boundary import Boundary
from ._domains.protocol import Piece
from ._domains.segment import Segment
from ._forms import Form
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
    if isinstance(domain, Periodic) and (turns := (b - a).real // (domain.b - domain.a)):
        total, a = turns * _along(fit, Interval(*domain.span)), a + turns * (domain.b - domain.a)
    return sign * (total + _along(fit, Interval(a, b)) if a.real < b.real else total)


def _along(fit: Agreement, piece: Piece) -> Any:
    form, (low, high), poles = fit.form, piece.span, fit.form.poles()
    doubtful = fit.real_poles if fit.domain.ranges or isinstance(fit.domain, Segment) else poles[:0]
    doubtful = np.append(poles, fit.domain.nearest(doubtful))
    if isinstance(fit.domain, Periodic):
        period, first = fit.domain.b - fit.domain.a, min(piece.a.real, piece.b.real)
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


@np.errstate(all="ignore")
def level_set(fit: Agreement, c: Any) -> Array:
    """Return the zeros of r - c that lie in the domain, to rounding, and belong to no doublet."""
    form, domain, c = fit.form, fit.domain, read_number("c", c)
    if form.shape:
        raise InputError("solve() needs a fit of one function, and this fit has several.")
    rounding = NOISE * np.median(np.abs(fit.reference.values)) + EPS * np.abs(c)
    if (np.abs(fit.reference.values - c) <= rounding).all():
        raise InputError(f"r is {c:g} everywhere, so solve() has no points to list.")
    roots = _without_doublets(fit, minus(fit, c).zeros())
    for _ in range(2):
        moved = roots - (form(roots) - c) / form.derivative(roots, 1)
        roots = np.where(np.abs(form(moved) - c) < np.abs(form(roots) - c) / 2, moved, roots)
    if domain.ends is not None:
        # Rounding moves a root at an end, and splits one at which r only touches c.
        feet = domain.nearest(roots)
        held = np.abs(roots - feet) <= ROUNDING * np.abs(roots)
        roots = feet[held | (np.abs(form(feet) - c) <= rounding)]
    if isinstance(domain, Periodic):
        slack = 1e-6 * (domain.b - domain.a)
        roots = np.where(
            (roots > domain.b - slack) & (abs(form(np.array([domain.a])) - c) <= rounding),
            domain.a,
            roots,
        )
    return _merged(form, np.sort(roots), c, rounding)


def _without_doublets(fit: Agreement, roots: Array) -> Array:
    """Drop the root beside each pole whose term is lost in the fit's error at the samples."""
    poles, z = fit.form.poles(), fit.samples.points
    if isinstance(fit.domain, Periodic):
        z = np.unique(fit.domain.a + np.mod(z - fit.domain.a, fit.domain.b - fit.domain.a))
    rows = around(z, poles, 2)
    reach, weights = np.abs(z[rows] - poles).max(axis=0), fit.samples.all_weights[rows].max(axis=0)
    level = 10 * max(fit.error, 10 * NOISE * fit.samples.usual_scale) / weights
    weak = np.abs(fit.form.residues()) < level * reach
    if fit.domain.ends is not None:
        weak &= np.isin(poles, fit.real_poles)
    for pole, distance in zip(poles[weak], reach[weak], strict=True):
        if np.abs(roots - pole).min(initial=np.inf) < distance:
            roots = np.delete(roots, np.abs(roots - pole).argmin())
    return roots


def _merged(form: Form, roots: Array, c: complex, rounding: float) -> Array:
    """Return the mean of each group of roots between which r stays at c."""
    groups: list[list[complex]] = []
    for root in roots.tolist():
        firsts = np.array([group[0] for group in groups], roots.dtype)
        between = np.ravel(root + np.outer([0.4127, 0.7933], firsts - root))
        same = (np.abs(form(between) - c) <= rounding).reshape(2, -1).all(axis=0) | (firsts == root)
        if same.any():
            groups[same.argmax()].append(root)
        else:
            groups.append([root])
    return np.array([np.mean(group) for group in groups], roots.dtype)


@np.errstate(all="ignore")
def preimages(fit: Agreement, y: Array) -> Array:
    """Bracket each value in a table of r, and find its x there by Chandrupatla's method."""
    from scipy.optimize.elementwise import find_root  # slow to import

    table, form = fit.reference, fit.form
    if not (table.is_real and fit.domain.ranges and table.values.ndim == 1 and y.dtype.kind == "f"):
        raise InputError("inverse() needs one real function on a real domain, and real values.")
    if len(fit.real_poles):
        raise InputError("r has a pole in its domain, so it is not monotone. Use solve().")
    table = table[fit.domain.holds(table.points)]
    x, sign = table.points, np.sign(table.values[-1] - table.values[0])
    slack = 2 * fit.accuracy / table.all_weights
    rising = np.maximum.accumulate(sign * table.values)
    if (rising - sign * table.values > slack).any() or not sign:
        raise InputError("r is not monotone on its domain. Use solve(), or fit on a part of it.")
    # A value that the fit misses at an end by its own error belongs to that end.
    target, known = sign * y, ~np.isnan(y)
    missed = (target < rising[0] - slack[0]) | (target > rising[-1] + slack[-1])
    right = rising.searchsorted(target := target.clip(rising[0], rising[-1])).clip(1, len(x) - 1)
    ends = x[right - 1], x[right]
    nearer = np.where(np.abs(form(ends[0]) - y) < np.abs(form(ends[1]) - y), *ends)
    in_gap = ~fit.domain.holds(ends[0] / 2 + ends[1] / 2)
    if (missed := missed | (in_gap & (np.abs(form(nearer) - y) > slack[right]))).any():
        low, high = sorted(table.values[[0, -1]])
        raise InputError(
            f"r does not take the value {y[missed][0]:.6g} on {fit.domain}, where it runs from "
            f"{low:.6g} to {high:.6g}."
        )
    found = find_root(lambda t, goal: sign * form(t) - goal, ends, args=(target,))
    return np.where(known, np.where(found.success & ~in_gap, found.x, nearer), np.nan)
