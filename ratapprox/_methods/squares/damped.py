"""Sanathanan-Koerner steps in several variables that keep q from vanishing.

There the linearised problem has many near solutions, which differ by a factor in both p and q. Most
of them have poles. Damping picks the one whose q is most like the last.
"""

from typing import NamedTuple

import numpy as np

from ..._base.terms import Terms
from ..._base.types import EPS, lower
from ..._forms.chebyshev import ChebyshevRatio, ratio_of
from .chebyshev_family import ChebyshevFamily
from .variable_projection import Projection

# More damping is preferred while it raises the error by less than this factor.
SLACK = 1.2
# The dampings, as multiples of the least singular value: a few far above it, and more near it.
FAR, NEAR = np.linspace(1, 0, 10, endpoint=False), 2.0 ** np.arange(9, -2, -1)
MAX_STEPS = 8
# After a step that changes q by less than this factor, another would gain little.
SETTLED = 5
# A fit that leaves less than this share of the data's spread needs no search among local minima.
CLOSE = 0.03


class Damped(NamedTuple):
    """A step's fit and how many solutions were exact.

    It `is_held_back` if poles would have halved its error, and `is_settled` if q changed little.
    """

    form: ChebyshevRatio
    is_held_back: bool
    is_settled: bool
    nullity: int


def damped_step(fit: Projection, bound: float) -> Damped:
    """Minimise |f q - p|^2 + damping^2 |q|^2, all over the last q0, for a given mean of q / q0.

    The error decides among the dampings that keep q positive, and max |q| / min |q| in the bound.
    """
    family, bases, weights = fit.family, fit.bases, fit.weights[:, None]
    _, values, vectors = np.linalg.svd(fit.factor(fit.data)[:-1, :-1])
    size = np.abs(fit.data / weights).max() or 1.0
    values, vectors = values / size, vectors.conj().T
    least = max(values[-1], EPS)
    dampings = least * np.append(2**10 * (0.1 / least) ** FAR, NEAR)
    mean = (weights.T @ bases.q @ vectors).conj().T
    steps = vectors @ (mean / (values[:, None] ** 2 + dampings**2))
    # The first choice is q = 1, which is always allowed.
    q0 = family.values(fit.denominator)[:, None]
    steps = np.column_stack([bases.q.conj().T @ (weights / q0), steps / np.abs(steps).max(axis=0)])
    change = bases.q @ steps / weights
    p = [bases.p.conj().T @ (column[:, None] * change) for column in fit.data.T]
    misses = [
        (f[:, None] - bases.p @ each / change) / size for f, each in zip(fit.data.T, p, strict=True)
    ]
    errors = np.nan_to_num(
        np.sqrt(sum((np.abs(each) ** 2).sum(axis=0) for each in misses)), nan=np.inf
    )
    q = change * q0
    q = q if np.isrealobj(q) else np.abs(q)
    allowed = (q.min(axis=0) > 0) & (q.max(axis=0) <= bound * q.min(axis=0))
    allowed[0] = True
    k = np.argmax(allowed & (errors <= SLACK * errors[allowed].min()))
    numerator = bases.key[0] @ np.column_stack([each[:, k] for each in p])
    numerator = numerator.reshape(-1, *family.samples.values.shape[1:])
    form = ratio_of(numerator, bases.key[1] @ steps[:, k], family.terms, family.box)
    rounding = 100 * EPS * np.linalg.norm(fit.data / size)
    held_back, moved = errors[k] > 2 * errors.min() + rounding, np.abs(change[:, k])
    settled = moved.max() < SETTLED * moved.min()
    return Damped(form, held_back, settled, int(np.sum(values < 10 * EPS)))


def damped_fit(family: ChebyshevFamily) -> tuple[Projection, Damped]:
    """Take steps from q = 1 while they halve the error. Return the last step too."""
    fit = Projection(family, family.constant)
    for _ in range(MAX_STEPS):
        step = damped_step(fit, 1 / EPS)
        before, fit = fit, Projection(family, family.admissible(step.form.q))
        if fit.is_exact or step.is_settled or not fit.sum_of_squares < before.sum_of_squares / 4:
            break
    return fit, step


def direct_fit(family: ChebyshevFamily) -> Projection | None:
    """Return the damped fit if it is so close that no search through lower types is needed.

    That is so for accurate values of a smooth f.
    """
    fit, step = damped_fit(family)
    mean = np.average(fit.data / fit.weights[:, None], 0, fit.weights**2)
    spread = np.linalg.norm(fit.data - fit.weights[:, None] * mean)
    if step.is_held_back or not fit.sum_of_squares <= (CLOSE * spread) ** 2:
        return None
    # If p and q can share any factor of some degree, a type that is lower by it is exact too.
    sizes = (Terms.of(len(family.box), k + 1, family.caps).size for k in range(min(family.degree)))
    if fit.is_exact and (spare := sum(size <= step.nullity for size in sizes)):
        found = direct_fit(family.of_type(lower(family.degree, spare), family.samples))
        return found if found and found.is_exact else fit
    return fit
