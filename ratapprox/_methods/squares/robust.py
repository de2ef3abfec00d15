"""Losses that grow more slowly than squares, minimised by reweighting the samples.

Holland and Welsch, "Robust regression using iteratively reweighted least-squares" (1977).
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..._base.extrema import nearest
from ..._base.types import NOISE, Array
from ..._samples import Samples

# A sample is an outlier beyond this many standard deviations.
OUTLYING = 5


@dataclass(frozen=True)
class Loss:
    """A loss by its `weight` psi(u) / u and its `slope` psi'(u), for an error u in units of `bend`.

    The bends, in standard deviations, cost 5% of the efficiency on normal noise.
    """

    bend: float
    weight: Callable[[Array], Array]
    slope: Callable[[Array], Array]

    def reweighted(self, samples: Samples, sizes: Array) -> Samples:
        """Return the samples with the weights for errors of these sizes, in standard deviations."""
        return replace(samples, weights=samples.weighted(np.sqrt(self.weight(sizes / self.bend))))

    def noise(self, sizes: Array, unknowns: float) -> float:
        """Return the noise under which least squares would vary as much, by Huber's formula."""
        u, count = sizes / self.bend, len(sizes)
        spread = np.sum((sizes * self.weight(u)) ** 2) / max(count - unknowns, 1)
        return float(np.sqrt(spread) / max(self.slope(u).mean(), 0.25))


LOSSES = {
    "huber": Loss(1.345, lambda u: 1 / np.maximum(u, 1), lambda u: 1.0 * (u <= 1)),
    "cauchy": Loss(2.385, lambda u: 1 / (1 + u * u), lambda u: (1 - u * u) / (1 + u * u) ** 2),
}


def standardised(errors: Array, samples: Samples, unknowns: float) -> tuple[Array, float]:
    """Return the size of each sample's weighted error in standard deviations, and that unit.

    It comes from their median, without the smallest ones, which the unknowns can bring to zero.
    """
    sizes = np.sqrt(np.mean(np.abs(errors.reshape(len(errors), -1)) ** 2, axis=1))
    parts = errors[0].size * (1 + np.iscomplexobj(errors))
    # Wilson and Hilferty's median of chi-square, which for one part is near 0.6745 squared.
    usual = (
        np.median(np.sort(sizes)[min(int(unknowns), len(sizes) - 1) :]) / (1 - 2 / 9 / parts) ** 1.5
    )
    scale = float(max(usual, NOISE * np.median(np.abs(samples.weighted(samples.values))), 1e-300))
    return (sizes / scale).clip(max=1e100), scale


def against_neighbours(samples: Samples) -> Array:
    """Return how far each value is from its neighbours' median, in usual steps between neighbours.

    No fit is needed for that, so a gross mistake has no chance to bend one.
    """
    x, count = samples.points, len(samples)
    if count < 5:
        return np.zeros(count)
    if x.ndim == 1 and not (x.real.any() and x.imag.any()):
        rows = sliding_window_view(np.pad(np.arange(count), 2, mode="reflect"), 5)
    else:
        x = np.column_stack([x.real, x.imag]) if np.iscomplexobj(x) else x
        rows = nearest(x, x, 7)[1]
    f = samples.values.reshape(count, -1)
    middle = np.median(f[rows].real, axis=1) + 1j * np.median(f[rows].imag, axis=1)
    sizes, steps = (
        samples.weighted(np.abs(f - near).max(axis=1)) for near in (middle, f[rows[:, 1]])
    )
    return np.asarray(sizes / (max(np.median(steps), np.median(sizes)) or sizes.mean() or 1.0))
