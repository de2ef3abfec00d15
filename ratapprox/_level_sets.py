"""The points where a fit in one variable takes given values."""

from typing import Any

import numpy as np

from ._agreement import Agreement
from ._arithmetic import minus
from ._base.errors import InputError
from ._base.extrema import around
from ._base.types import EPS, NOISE, ROUNDING, Array
from ._domains import Periodic
from ._forms import Form
from ._input.arguments import read_number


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
        at_start = abs(form(np.array([domain.a])) - c) <= rounding
        roots = np.where(at_start & (roots > domain.b - 1e-6 * domain.period), domain.a, roots)
    return _merged(form, np.sort(roots), c, rounding)


def _without_doublets(fit: Agreement, roots: Array) -> Array:
    """Drop the root beside each pole whose term is lost in the fit's error at the samples."""
    poles, z = fit.form.poles(), fit.samples.points
    if isinstance(fit.domain, Periodic):
        z = np.unique(fit.domain.a + np.mod(z - fit.domain.a, fit.domain.period))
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
        raise InputError("r is not monotone on its domain. Use solve(), or fit with Monotone.")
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
            f"{low:.6g} to {high:.6g}. To go beyond the samples, fit with a wider domain."
        )
    found = find_root(lambda t, goal: sign * form(t) - goal, ends, args=(target,))
    return np.where(known, np.where(found.success & ~in_gap, found.x, nearer), np.nan)
