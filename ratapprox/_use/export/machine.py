"""Coefficients that are good as machine numbers.

Rounding each ideal coefficient on its own can cost many times the fit's error. Instead the one
whose last place matters most is rounded first, the others are fitted again to make up for that,
and so on. This is Babai's nearest plane method in the maximum norm. Brisebarre and Chevillard,
"Efficient polynomial L-infinity approximations" (2007).
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..._base.types import Array
from ..._methods.lawson import linear_minimax
from ..._samples import Samples
from .code import Code, rounded
from .measure import Target
from .rounding import computed

MAX_COEFFICIENTS, ROWS_PER_COEFFICIENT, LAWSON_STEPS = 40, 20, 40
# A rounding that changes the error by less than this share needs no new fit.
NEGLIGIBLE = 0.01


def tuned(code: Code, target: Target) -> Code:
    """Return the code with the best coefficients that are found."""
    if not 0 < len(code.coefficients) <= MAX_COEFFICIENTS:
        return code
    samples, misses = _goal(target)

    def error(trial: Code) -> float:
        return float(np.nan_to_num(np.abs(samples.weighted(misses(trial))).max(), nan=np.inf))

    stride = len(samples) // (ROWS_PER_COEFFICIENT * len(code.coefficients) + 100) + 1
    rows = np.append(np.arange(0, len(samples) - 1, stride), -1)
    slopes, residual = _slopes(code, samples[rows]), samples.weighted(misses(code))[rows]
    if not (np.isfinite(slopes).all() and 0 < error(code) < np.inf):
        return code
    # Long steps gain most, but only short ones are sure to leave a denominator's effect linear.
    for reach in (0.01, 0.1 * np.finfo(code.dtype).eps ** 0.5):
        trial, expected = _rounded_in_turn(code, slopes, residual, reach * samples.scale)
        if error(trial) <= min(1.2 * expected, error(code)):
            return trial
    return min(code, trial, key=error)


def _goal(target: Target) -> tuple[Samples, Callable[[Code], Array]]:
    """Return the samples to fit, and the code's misses there."""
    if target.follows_f:
        return target.known[0], lambda code: target.misses(code)[:, 0]
    own = target.fit.reference

    def misses(code: Code) -> Array:
        values, rest = computed(code, own.points)
        return np.asarray((own.values - values[:, 0]) - rest[:, 0])

    return own, misses


def _slopes(code: Code, samples: Samples) -> Array:
    """Return the weighted derivative by each coefficient, from a tiny imaginary step in it."""
    names = code.coefficients
    values = np.array([code.constants[name] for name in names])
    steps = 1e-30 * np.where(values, np.abs(values), 1)
    moved = (values + 1j * np.diag(steps)).T[:, :, None]
    (result,) = code.compiled()(samples.points, np.asarray, dict(zip(names, moved, strict=True)))
    return samples.weighted(np.broadcast_to(np.imag(result), (len(names), len(samples))).T / steps)


def _rounded_in_turn(
    code: Code, slopes: Array, residual: Array, reach: float
) -> tuple[Code, float]:
    """Return the code, and its error by linearisation. No change moves r by more than `reach`."""
    values, sizes = (
        np.array([code.constants[name] for name in code.coefficients]),
        np.abs(slopes).max(axis=0),
    )
    effects = sizes * np.spacing(np.abs(values).astype(code.dtype))
    level, order = np.abs(residual).max(), np.argsort(-effects)
    system = np.vstack([slopes, np.diag(sizes * (level / reach / 100))])[:, order]
    left, changes, stale = np.append(residual, 0 * values), np.zeros(len(values)), np.inf
    for k, j in enumerate(order):
        if not np.isfinite(left).all():
            return code, np.inf
        if stale > NEGLIGIBLE * level:
            changes[k:] = linear_minimax(system[:, k:], left[:, None], LAWSON_STEPS)[:, 0]
            level, stale = np.abs(left - system[:, k:] @ changes[k:]).max(), 0.0
        change = rounded(values[j] + changes[k], code.dtype) - values[j]
        stale += abs(change - changes[k]) * sizes[j]
        values[j], left = values[j] + change, left - change * system[:, k]
    constants = code.constants | dict(zip(code.coefficients, values.tolist(), strict=True))
    return replace(code, constants=constants), float(np.abs(left).max())
