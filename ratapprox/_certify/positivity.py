"""Proofs that a denominator has no zero in a domain."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev

from .._base.extrema import subdivide
from .._base.types import EPS, Array
from .._domains import Domain, is_infinite
from .._forms import Form, variables_of
from .._forms.chebyshev import ChebyshevRatio
from .._forms.coefficients import from_unit
from .._problem import Problem

# Coefficients that one proof may compute, over all its boxes: about half a second. The proof for
# a finished fit gets three times as many, so that it does not fail where a search's just passed.
MAX_ENTRIES = 30_000_000
# Halvings of each axis, after which a box is as small as rounding allows.
MAX_DEPTH = 40


def has_no_pole(form: Form, domain: Domain) -> bool:
    """Prove that the function that `form` evaluates has no pole in the domain.

    In one variable, no computed pole may lie there. And q must keep its sign by more than its own
    rounding, both where it is least, which is nearest to each pole, and across the domain. In a
    region those are on its boundary, and then rounding cannot hide a pole inside (Rouché).
    """
    if variables_of(form) > 1:
        return zeros_in_box(form, domain).positive if domain.ranges else not form.degree[1]
    poles = form.poles()
    if domain.ends is None or np.count_nonzero(domain.holds(poles)):
        return not len(poles)
    if len(domain.parts) > 1:
        return all(has_no_pole(form, part) for part in domain.parts)
    across = poles.real[:0] if is_infinite(domain) else domain.grid(4 * max(form.degree) + 4)
    signs = form.denominator_sign(np.concatenate([domain.nearest(poles), across]))
    return bool(signs.all() if signs.dtype.kind == "c" else abs(signs.sum()) == len(signs))


def zeros_in_box(form: Form, box: Domain) -> "Proof":
    """Prove that q has no zero in a box, or else try to find points where it all but vanishes."""
    q = form.coefficients(box.ranges)[1]
    low = 1e-11 * np.abs(q).sum()
    if np.iscomplexobj(q) and len(zeros := _complex_zeros(q, low)):
        return Proof(False, zeros)
    return prove_positive(q, low, 3 * MAX_ENTRIES)


def _complex_zeros(series: Array, low: float) -> Array:
    """Return points of [-1, 1]^d where the modulus is below `low`, by Gauss-Newton steps.

    With no change of sign to show a zero, halving would have to close in on the whole zero set.
    """
    q = ChebyshevRatio(series, np.ones((1,) * series.ndim), ((-1.0, 1.0),) * series.ndim)
    x = np.random.default_rng(0).uniform(-1, 1, (500, series.ndim))
    x = x[np.argsort(np.abs(q(x)))[:20]]
    for _ in range(8):
        values, slopes = (np.stack([z.real, z.imag], axis=1) for z in (q(x), q.gradient(x)))
        x = (x - (np.linalg.pinv(slopes, 1e-9) @ values[..., None])[..., 0]).clip(-1, 1)
    zeros: Array = x[np.abs(q(x)) < low]
    return zeros


def violated_points(form: Any, problem: Problem, checked: Array, unit: float) -> Array | None:
    """Return where q must rise or r passes a constant bound, beyond the points that are `checked`.

    None says that there is no such place. r may pass a bound by a small share of its `unit`.
    """
    if not problem.barred:
        return None
    limits, slack = (
        problem.constraints.constant_limits(),
        unit * (1e-6 if checked.ndim == 1 else 1e-3),
    )
    if problem.is_adaptive:
        if not all(has_no_pole(form, part) for part in problem.barred):
            poles = np.tile(form.poles(), (len(problem.barred), 1))
            feet = np.array([part.nearest(poles[0]) for part in problem.barred])
            return subdivide(
                np.unique(feet[np.abs(feet - poles) == np.abs(feet - poles).min(initial=np.inf)]), 2
            )
        found, ends = checked[:0], [part.ends for part in problem.barred]
        for limit, side in limits:
            zeros = replace(
                form, values=form.values - limit - side * slack, degree_bound=None
            ).zeros()
            x = subdivide(np.unique(np.append(zeros[problem.domain.holds(zeros)].real, ends)), 2)
            x = x[problem.domain.holds(x)]
            found = np.append(found, x[side * (form(x) - limit) > 2 * slack])
        return found if len(found) else None
    # A q below a tenth of its least checked value is too near a pole.
    proof, (p, q) = (
        prove_positive(form.q, form.denominator(checked).min() / 10),
        np.moveaxis(form.stacked, -1, 0),
    )
    rooms = (
        ((limit + side * slack) * q - p) * side / slack for limit, side in limits if proof.positive
    )
    found = np.vstack([proof.low_points, *(prove_positive(room, 0.1).low_points for room in rooms)])
    return from_unit(found, form.box) if len(found) or not proof.positive else None


@dataclass(frozen=True, eq=False)
class Proof:
    """Whether the series was proved positive, and if not, points in [-1, 1]^d where it is low."""

    positive: bool
    low_points: Array


def prove_positive(series: Array, low: float, most: int = MAX_ENTRIES) -> Proof:
    """Prove series > 0 on [-1, 1]^d, or find points where it is below `low` > 0.

    Of a complex series, the modulus takes its place.

    As |T_k| <= 1, a series is at least its constant term less the moduli of the others. Boxes on
    which that is not positive are halved, and the series is expanded anew on each half. Rounding
    and the terms that are dropped on the way are charged to `slack`.
    """
    variables = series.ndim
    boxes, centres, radius = series[None], np.zeros((1, variables)), np.ones(variables)
    rounding = 4 * EPS * max(series.shape) * np.abs(series).sum()
    slack, found, work = rounding, np.empty((0, variables)), 0
    for step in range(MAX_DEPTH * variables):
        flat = boxes.reshape(len(boxes), -1)
        unproved = _height(flat[:, 0]) - np.abs(flat[:, 1:]).sum(axis=1) <= slack + low / 10
        boxes, centres = boxes[unproved], centres[unproved]
        if not len(boxes):
            return Proof(not len(found), found)
        value, corner = _lowest_point(boxes)
        violated = value < low
        if violated.any():
            order = np.argsort(value[violated])
            found = np.vstack([found, (centres + radius * corner)[violated][order]])
            boxes, centres = boxes[~violated], centres[~violated]
        # Little is gained until every axis has been halved.
        work += 2 * boxes.size + 3**variables * len(boxes)
        if not len(boxes) or max(work, series.size * 2**variables) > most:
            break
        axis = step % variables
        boxes, dropped = _halve(boxes, axis, low / (10 * MAX_DEPTH * variables))
        slack += dropped + rounding
        radius[axis] /= 2
        shift = radius * (np.arange(variables) == axis)
        centres = np.vstack([centres - shift, centres + shift])
    return Proof(False, found)


def _height(values: Array) -> Array:
    return values if np.isrealobj(values) else np.abs(values)


def _lowest_point(boxes: Array) -> tuple[Array, Array]:
    """Return each box's least value on its grid of three points an axis, and where that is."""
    nodes, values = np.array([-1.0, 0.0, 1.0]), boxes
    for size in boxes.shape[1:]:
        values = np.tensordot(values, chebyshev.chebvander(nodes, size - 1), (1, 1))
    flat = _height(values.reshape(len(boxes), -1))
    where = np.unravel_index(flat.argmin(axis=1), values.shape[1:])
    return flat.min(axis=1), nodes[np.column_stack(where)]


def _halve(boxes: Array, axis: int, negligible: float) -> tuple[Array, float]:
    """Return the left halves and then the right ones, and the size of the terms left off."""
    size = boxes.shape[axis + 1]
    moved = np.moveaxis(boxes, axis + 1, -1)
    halves = (moved.reshape(-1, size) @ _to_halves(size)).reshape(2 * len(boxes), -1, size)
    tails = np.cumsum(np.abs(halves).sum(axis=1).max(axis=0)[::-1])[::-1]
    keep = max(int(np.count_nonzero(tails > negligible)), 1)
    halves = halves[..., :keep].reshape(len(halves), *moved.shape[1:-1], keep)
    return np.moveaxis(halves, -1, axis + 1), float(tails[keep]) if keep < size else 0.0


@lru_cache
def _to_halves(size: int) -> Array:
    """Return the two matrices that take a row of coefficients to those on each half of [-1, 1]."""
    nodes = chebyshev.chebpts1(size)
    inverse = np.linalg.inv(chebyshev.chebvander(nodes, size - 1))
    halves = [inverse @ chebyshev.chebvander((nodes + side) / 2, size - 1) for side in (-1, 1)]
    return np.triu(halves).transpose(0, 2, 1).copy()
