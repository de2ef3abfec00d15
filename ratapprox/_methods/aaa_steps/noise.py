"""The level of noise in samples of a function of one variable."""

import numpy as np

from ..._base.extrema import around
from ..._base.types import Array
from ..._samples import Samples

# Divided differences of these two orders agree on noise. On a resolved function they fall.
LOW_ORDER, HIGH_ORDER = 8, 12


def noise_level(samples: Samples) -> float:
    """Return the standard deviation of the noise, or 0 where none can be told from the signal."""
    z = samples.points
    if len(z) < 2 * HIGH_ORDER:
        return 0.0
    windows = around(z, z[:: len(z) // 128 + 1], HIGH_ORDER + 1).T
    low, high = _difference(samples, windows[:, : LOW_ORDER + 1]), _difference(samples, windows)
    return high if high > 0.6 * low else 0.0


def _difference(samples: Samples, windows: Array) -> float:
    """Return the usual size of the divided difference on a window, scaled to unit gain on noise.

    Those near a singularity are large. A normal law's 80% quantile is 1.28 deviations. Among few
    samples a jump reaches that, but not the median.
    """
    z, size = samples.points[windows], windows.shape[1]
    gaps = z[:, :, None] - z[:, None, :]
    weights = 1 / (gaps / np.abs(gaps).max(axis=(1, 2), keepdims=True) + np.eye(size)).prod(axis=2)
    weights /= np.linalg.norm(weights, axis=1, keepdims=True)
    values = samples.values[windows].reshape(*windows.shape, -1)
    sizes = np.sort(np.abs(weights[:, None] @ values).max(axis=(1, 2)))
    return float(min(sizes[4 * len(sizes) // 5] / 1.28, 100 * sizes[len(sizes) // 2]))
