"""Telling the poles that the samples show from those that a fit made up."""

from dataclasses import dataclass

import numpy as np

from ..._forms import Form
from ..._linalg import orthonormal_columns
from ..._samples import Samples
from ..._types import EPS, NOISE, Array

# Distances are in units of the gap between the two samples beside the pole.
# Rounding splits a double real pole into a conjugate pair closer to the axis than this.
ON_AXIS = 1e-3
# A pole this close to a sample lets r meet the sample and miss it just beside.
AT_SAMPLE = 1e-6
# A pole further off than this cannot raise a spike that both samples miss.
NEAR_AXIS = 0.5
# The samples around a pole that are asked whether they show it.
WINDOW = 13
# A pole is shown where its term explains the samples this much better than a polynomial alone.
# A jump or a cusp gains less than 10.
SHOWN = 30
# A row of poles, about one to a sample, can mimic any steep tail. So a pole needs far more if
# another is within this many times the distance to its third nearest sample.
CROWDED, SHOWN_IN_A_CROWD = 1.3, 1e6
# Up to this degree, with this many samples for each coefficient, only a rational f is met exactly.
LOW_DEGREE, SAMPLES_PER_COEFFICIENT = 8, 4
# Even then, a pole this close to a sample may be there for that sample alone.
BESIDE_SAMPLE = 0.02
# A spike stands this far above the samples' own roughness and the fit's error.
SPIKE = 10


@dataclass(frozen=True)
class Verdict:
    """The poles that must go, and whether any pole at all lies among the samples."""

    spurious: Array
    any_inside: bool


def judge_poles(
    form: Form,
    samples: Samples,
    error: float,
    real_poles: str,
    *,
    reach: float = ON_AXIS,
    all_of_them: bool = True,
) -> Verdict:
    """Sort out the poles of a fit to distinct points, under the rule `real_poles`.

    A pole is in doubt if it lies within `reach` gaps of the line through the samples, hugs a
    sample, or raises a spike between two. One in doubt stays only if the samples show it,
    or if f is plainly rational. Without `all_of_them`, the search ends at the first spurious pole.
    """
    z, poles = samples.points, form.poles()
    if not len(poles):
        return Verdict(poles, False)
    left, right = _neighbours(z, poles)
    place = (poles - z[left]) / (z[right] - z[left])
    if np.abs(place - 0.5).min() > 1 + reach:
        return Verdict(poles[:0], False)
    between = (place.real >= 0) & (place.real <= 1)
    hugs = np.minimum(np.abs(place), np.abs(place - 1)) < AT_SAMPLE
    inside = between & (np.abs(place.imag) < ON_AXIS)
    doubtful, asked = hugs.copy(), (poles.imag >= 0) | (not samples.is_real)
    if real_poles != "allow":
        doubtful |= between & (np.abs(place.imag) < reach)
        for k in np.flatnonzero(asked & between & ~doubtful & (np.abs(place.imag) < NEAR_AXIS)):
            foot = z[left[k]] + place[k].real * (z[right[k]] - z[left[k]])
            doubtful[k] = _spikes(form, _window(samples, left[k], foot), foot, error)
    if samples.is_real and doubtful.any():
        doubtful = _with_conjugates(poles, doubtful)
    spurious = inside.copy() if real_poles == "forbid" else np.zeros(len(poles), bool)
    index = np.arange(len(poles))
    if doubtful.any() and _is_rational(len(poles), samples, error):
        strength = np.abs(form.residues()).reshape(len(poles), -1).max(axis=1)
        felt = strength > SHOWN_IN_A_CROWD * NOISE * samples.scale * np.abs(z[right] - z[left])
        asked &= ~felt | (np.minimum(np.abs(place), np.abs(place - 1)) < BESIDE_SAMPLE)
    # Of a real fit's conjugate pair, one pole speaks for both.
    for k in np.flatnonzero(doubtful & ~spurious & asked):
        window = _window(samples, left[k], poles[k])
        spurious[k] = not _is_shown(window, poles[k], poles[doubtful & (index != k)])
        if spurious[k] and not all_of_them:
            break
    if samples.is_real and spurious.any():
        spurious = _with_conjugates(poles, spurious)
    return Verdict(poles[spurious], bool(inside.any()))


def _is_rational(degree: int, samples: Samples, error: float) -> bool:
    """Say whether a fit is exact on so many samples that it must be f itself."""
    spare = degree <= LOW_DEGREE and len(samples) >= SAMPLES_PER_COEFFICIENT * (2 * degree + 1)
    return spare and error <= NOISE * samples.scale


def _with_conjugates(poles: Array, chosen: Array) -> Array:
    both: Array = chosen | (poles[:, None] == poles[chosen].conj()).any(axis=1)
    return both


def _neighbours(z: Array, poles: Array) -> tuple[Array, Array]:
    """Return the two samples beside each pole."""
    if z.dtype.kind == "f":
        left = z[1:-1].searchsorted(poles.real)
        return left, left + 1
    nearest = []
    for pole in poles:
        distance = np.abs(z - pole)
        first = distance.argmin()
        distance[first] = np.inf
        nearest.append((first, distance.argmin()))
    left, right = np.array(nearest).T
    return left, right


def _window(samples: Samples, index: int, centre: complex) -> Samples:
    """Return the samples nearest to `centre`, nearest first."""
    if samples.points.dtype.kind == "f":
        samples = samples[max(index - WINDOW, 0) : index + WINDOW + 1]
    return samples[np.argsort(np.abs(samples.points - centre))[:WINDOW]]


def _polynomials(z: Array, centre: complex, count: int) -> Array:
    offset = z - centre
    return np.vander(offset / np.abs(offset).max(), count, increasing=True)


def _spikes(form: Form, window: Samples, foot: complex, error: float) -> bool:
    """Say whether r at `foot` is far from what the samples around it suggest."""
    basis = _polynomials(window.points, foot, min(6, (len(window) + 1) // 2))
    values = window.values.reshape(len(window), -1)
    coefficients = np.linalg.lstsq(basis, values)[0]
    roughness = np.abs(values - basis @ coefficients).max()
    deviation = np.abs(form(np.array([foot])).ravel() - coefficients[0]).max()
    return not deviation <= SPIKE * (roughness + error)


def _is_shown(window: Samples, pole: complex, others: Array) -> bool:
    """Say whether the samples around a pole need it.

    The nearest sample has no say, as a pole can always explain a single outlier. The other
    poles in doubt join the background, and those at the same place form a multiple pole.
    """
    window = window[1:]
    z, distance = window.points, np.abs(others - pole)
    same = distance < np.abs(z[0] - pole) / 2
    reach = np.abs(z[-1] - pole)
    multiple = np.cumprod(1 / (z[:, None] - np.append(others[same], pole)), axis=1)
    terms = np.hstack([1 / (z[:, None] - others[~same & (distance < 2 * reach)]), multiple])
    # Two samples beyond the unknowns keep a close fit from being chance.
    spare = len(z) - terms.shape[1] - 2
    crowded = (~same & (distance < CROWDED * np.abs(z[:2] - pole).max())).any()
    short = len(z) < WINDOW - 1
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
    return bool(without > needed * max(with_pole, 1e3 * EPS * np.abs(values).max()))
