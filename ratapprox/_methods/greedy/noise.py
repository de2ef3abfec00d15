"""The level of noise in samples of a function of one variable."""

import numpy as np

from ..._samples import Samples
from ..._types import Array

# Divided differences of these two orders agree on noise. On a resolved function they fall.
LOW_ORDER, HIGH_ORDER = 8, 12
AGREEMENT = 0.6
# The places at which differences are taken, and those of a first glance.
PLACES, GLANCE = 128, 12
# This quantile ignores the few places near a singularity, and is 1.28 deviations of a normal law.
QUANTILE, DEVIATIONS = 0.8, 1.28
# Among few samples a jump reaches that quantile, but leaves the median over this far below.
UNEVEN = 100


def noise_level(samples: Samples) -> float:
    """Return the standard deviation of the noise, or 0 where none can be told from the signal."""
    return _level(samples, GLANCE, AGREEMENT / 3) and _level(samples, PLACES, AGREEMENT)


def _quantile(values: Array, share: float) -> float:
    """np.quantile's overhead would show in a small fit."""
    k = int(share * len(values))
    return float(np.partition(values, k)[k])


def _level(samples: Samples, places: int, agreement: float) -> float:
    z = samples.points
    if len(z) < 2 * HIGH_ORDER:
        return 0.0
    if z.dtype.kind == "f":
        starts = np.unique(np.linspace(0, len(z) - HIGH_ORDER - 1, places).astype(int))
        offsets = np.argsort(np.abs(np.arange(HIGH_ORDER + 1) - HIGH_ORDER // 2), kind="stable")
        windows = starts[:, None] + offsets
    else:
        from scipy.spatial import KDTree  # slow to import, and seldom needed

        plane = np.column_stack([z.real, z.imag])
        windows = KDTree(plane).query(plane[:: max(len(z) // places, 1)], HIGH_ORDER + 1)[1]
    low, high = _difference(samples, windows[:, : LOW_ORDER + 1]), _difference(samples, windows)
    return high / DEVIATIONS if high > agreement * low else 0.0


def rounding_level(samples: Samples) -> float:
    """Return the usual change in f from one unit in the last place of a point."""
    z, f = samples.points, samples.values.reshape(len(samples), -1)
    slopes = np.abs(np.diff(f, axis=0)).max(axis=1) * (np.spacing(abs(z[1:])) / abs(np.diff(z)))
    return _quantile(slopes, QUANTILE) if len(slopes) else 0.0


def _difference(samples: Samples, windows: Array) -> float:
    """Return the usual size of the divided difference on a window, scaled to unit gain on noise."""
    z, size = samples.points[windows], windows.shape[1]
    gaps = z[:, :, None] - z[:, None, :]
    gaps /= np.abs(gaps).max(axis=(1, 2), keepdims=True)
    with np.errstate(all="ignore"):
        weights = 1 / (gaps + np.eye(size)).prod(axis=2)
        weights /= np.linalg.norm(weights, axis=1, keepdims=True)
    values = samples.values[windows].reshape(*windows.shape, -1)
    differences = np.abs(weights[:, None] @ values).max(axis=(1, 2))
    return min(_quantile(differences, QUANTILE), UNEVEN * _quantile(differences, 0.5))
