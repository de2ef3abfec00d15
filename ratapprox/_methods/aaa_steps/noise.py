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
    windows = around(z, z[:: len(z) // 128 + 1], HIGH_ORDER + 1)
    x, values = z[windows], samples.values[windows].reshape(*windows.shape, -1)
    x = (x - x[0]) / np.abs(x[-1] - x[0])
    gaps = x - x[:, None] + np.eye(len(x))[..., None]
    first = gaps[: LOW_ORDER + 1].prod(axis=0)
    low = _difference(1 / first[: LOW_ORDER + 1], values[: LOW_ORDER + 1])
    high = _difference(1 / (first * gaps[LOW_ORDER + 1 :].prod(axis=0)), values)
    return high if high > 0.6 * low else 0.0


def _difference(weights: Array, values: Array) -> float:
    """Return the usual size of the divided difference on a window, scaled to unit gain on noise.

    Those near a singularity are large. A normal law's 80% quantile is 1.28 deviations. Among few
    samples a jump reaches that, but not the median.
    """
    sizes = np.abs(np.einsum("jw,jwf->wf", weights, values)).max(axis=1)
    sizes = np.sort(sizes / np.hypot.reduce(np.abs(weights)))
    return float(min(sizes[4 * len(sizes) // 5] / 1.28, 100 * sizes[len(sizes) // 2]))
