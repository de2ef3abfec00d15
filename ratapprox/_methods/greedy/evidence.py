"""What the samples around a pole say of it."""

import numpy as np

from ..._forms import Form
from ..._linalg import orthonormal_columns
from ..._samples import Samples
from ..._types import EPS, Array

# The samples around a pole that are asked whether they show it.
WINDOW, NARROW_WINDOW = 13, 8
# A pole is shown where its term explains the samples this much better than a polynomial alone.
# A jump or a cusp gains less than 10.
SHOWN = 30
# A row of poles, about one to a sample, can mimic any steep tail. So a pole needs far more if
# another is within this many times the distance to its third nearest sample.
CROWDED, SHOWN_IN_A_CROWD = 1.3, 1e6
# Relative to the values, the least residual that counts.
FLOOR = 1e3 * EPS
# A spike stands this far above the samples' own roughness and the fit's error.
SPIKE = 10


def window_around(samples: Samples, index: int, centre: complex) -> Samples:
    """Return the samples nearest to `centre`, nearest first."""
    if samples.points.dtype.kind == "f":
        samples = samples[max(index - WINDOW, 0) : index + WINDOW + 1]
    return samples[np.argsort(np.abs(samples.points - centre))[:WINDOW]]


def _polynomials(z: Array, centre: complex, count: int) -> Array:
    offset = z - centre
    return np.vander(offset / np.abs(offset).max(), count, increasing=True)


def spikes(form: Form, window: Samples, foot: complex, error: float) -> bool:
    """Say whether r at `foot` is far from what the samples around it suggest."""
    basis = _polynomials(window.points, foot, min(6, (len(window) + 1) // 2))
    values = window.values.reshape(len(window), -1)
    coefficients = np.linalg.lstsq(basis, values)[0]
    roughness = np.abs(values - basis @ coefficients).max()
    deviation = np.abs(form(np.array([foot])).ravel() - coefficients[0]).max()
    return not deviation <= SPIKE * (roughness + error)


def is_shown(window: Samples, pole: complex, strength: float, others: Array) -> bool:
    """Say whether the samples around a pole, whose residue has this `strength`, need it.

    The nearest sample has no say, as a pole can always explain a single outlier. The pole is tried
    with the `others` that are in doubt. As those may be spurious it is also tried alone, and as
    coarse samples may be far from a polynomial, on fewer of them.
    """
    distance = np.abs(window.points - pole)
    if strength < SHOWN * FLOOR * np.abs(window.values[1:]).max() * distance[1] / len(window):
        return False  # its term is lost in rounding
    others = others[np.abs(others - pole) < 2 * distance[-1]]
    if _gains(window[1:], pole, others, short=len(window) < WINDOW):
        return True
    sizes = [WINDOW] * bool(len(others)) + [NARROW_WINDOW] * (len(window) > NARROW_WINDOW)
    return any(_gains(window[1:size], pole, others[:0], short=False) for size in sizes)


def _gains(window: Samples, pole: complex, others: Array, *, short: bool) -> bool:
    """Say whether the pole's term fits the samples far better than the background does.

    That is a polynomial and the other poles. Those at the same place form a multiple pole. In a
    `short` table, the fit had few samples beyond these to place its poles by.
    """
    z, distance = window.points, np.abs(others - pole)
    same = distance < np.abs(z[0] - pole) / 2
    multiple = np.cumprod(1 / (z[:, None] - np.append(others[same], pole)), axis=1)
    terms = np.hstack([1 / (z[:, None] - others[~same]), multiple])
    # Two samples beyond the unknowns keep a close fit from being chance.
    spare = len(z) - terms.shape[1] - 2
    crowded = (~same & (distance < CROWDED * np.abs(z[:2] - pole).max())).any()
    if crowded or short:
        spare -= terms.shape[1] - 1  # the other poles' places were fitted to these samples too
    if spare < 1 or not np.isfinite(terms).all():
        return False
    basis = np.hstack([_polynomials(z, pole, min(5, spare)), terms / np.abs(terms).max(axis=0)])
    columns, values = orthonormal_columns(basis), window.values.reshape(len(z), -1)
    parts = columns.conj().T @ values
    left = values - columns @ parts
    without, with_pole = np.abs(left + columns[:, -1:] * parts[-1]).max(), np.abs(left).max()
    # Seen from one side alone, a branch point is much like a pole.
    before = np.count_nonzero(z.real < pole.real)
    at_an_end = z.dtype.kind == "f" and min(before, len(z) - before) < 2
    weak = (short and same.any()) or (at_an_end and not short)
    needed = SHOWN_IN_A_CROWD if crowded else SHOWN**2 if weak else SHOWN
    return bool(without > needed * max(with_pole, FLOOR * np.abs(values).max()))
