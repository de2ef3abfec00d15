"""Telling the poles that the samples show from those that a fit made up."""

from dataclasses import dataclass

import numpy as np

from ..._forms import Form
from ..._samples import Samples
from ..._types import NOISE, Array
from .evidence import SHOWN_IN_A_CROWD, is_shown, spikes, window_around

# Distances are in units of the gap between the two samples beside the pole.
# Rounding splits a double real pole into a conjugate pair closer to the axis than this.
ON_AXIS = 1e-3
# A pole this close to a sample lets r meet the sample and miss it just beside.
AT_SAMPLE = 1e-6
# A pole further off than this cannot raise a spike that both samples miss.
NEAR_AXIS = 0.5
# Up to this degree, with this many samples for each coefficient, only a rational f is met exactly.
LOW_DEGREE, SAMPLES_PER_COEFFICIENT = 8, 4
# Even then, a pole this close to a sample may be there for that sample alone.
BESIDE_SAMPLE = 0.02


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
    to_sample = np.minimum(np.abs(place), np.abs(place - 1))
    inside = between & (np.abs(place.imag) < ON_AXIS)
    doubtful, asked = to_sample < AT_SAMPLE, (poles.imag >= 0) | (not samples.is_real)
    if real_poles != "allow":
        doubtful |= between & (np.abs(place.imag) < reach)
        for k in np.flatnonzero(asked & between & ~doubtful & (np.abs(place.imag) < NEAR_AXIS)):
            foot = z[left[k]] + place[k].real * (z[right[k]] - z[left[k]])
            doubtful[k] = spikes(form, window_around(samples, left[k], foot), foot, error)
    if not doubtful.any():
        return Verdict(poles[:0], bool(inside.any()))
    if samples.is_real:
        doubtful = _with_conjugates(poles, doubtful)
    spurious = inside.copy() if real_poles == "forbid" else np.zeros(len(poles), bool)
    strength = np.abs(form.residues()).reshape(len(poles), -1).max(axis=1)
    if _is_rational(len(poles), samples, error):
        felt = strength > SHOWN_IN_A_CROWD * NOISE * samples.scale * np.abs(z[right] - z[left])
        asked &= ~felt | (to_sample < BESIDE_SAMPLE)
    # Of a real fit's conjugate pair, one pole speaks for both.
    for k in np.flatnonzero(doubtful & ~spurious & asked):
        window = window_around(samples, left[k], poles[k])
        others = poles[doubtful & (np.arange(len(poles)) != k)]
        spurious[k] = not is_shown(window, poles[k], strength[k], others)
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
