"""Taking the rounding out of a barycentric fit that should pass through known values.

Weights come from sums of logarithms, which cost them two or three digits where the points are
graded. One Gauss-Newton step wins those back.
"""

from dataclasses import replace

import numpy as np

from .._base.types import NOISE, Array
from .._samples import Samples
from .barycentric import Barycentric

# Errors below this, relative to f, are small enough for that rounding to matter.
DELICATE = 1e-7


def polished(
    form: Barycentric, samples: Samples, signs: Array, height: float
) -> tuple[Barycentric, float]:
    """Return the fit whose weighted error is signs * height, and the corrected height."""
    # Near rounding level, evaluate shifted.
    # That is accurate beside the largest value, which a weight may not allow.
    uniform = samples.all_weights.max() * np.abs(form.values).max() < 100 * samples.scale
    if uniform and 0 < abs(height) < 10 * NOISE * samples.scale:
        form = replace(form, shifted=True)
    miss, scale = samples.residual(form) - signs * height, samples.scale
    basis = samples.weighted(form.cardinal_basis(samples.points))
    by_weight = basis * (form.values - form(samples.points)[:, None]) / scale
    units = 1 / np.abs(basis).max(axis=0).clip(1e-300)
    jacobian = np.column_stack([basis * units, by_weight, signs])
    if not (np.isfinite(jacobian).all() and np.isfinite(miss).all()):
        return form, height
    # Where m and n differ, a long step would undo the cancellation that lowers one degree.
    m, n = form.stated_degree
    values, weights, (shift,) = np.split(
        np.linalg.lstsq(jacobian, miss, rcond=1e-14 if m == n else 1e-3)[0],
        [len(units), 2 * len(units)],
    )
    if not np.abs(weights).max() < scale / 2:
        return form, height
    better = replace(
        form, values=form.values + units * values, weights=form.weights * (1 + weights / scale)
    )
    left = samples.residual(better) - signs * (height + shift)
    return (better, height + shift) if np.abs(left).max() < np.abs(miss).max() else (form, height)
