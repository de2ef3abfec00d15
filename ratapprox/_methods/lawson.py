"""Lawson's iteration: least squares, reweighted towards the least maximum error."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import TypeVar

import numpy as np
from scipy.linalg import lstsq

from .._base.linalg import back_substitute, null_vector, triangular_factor
from .._base.types import EPS, NOISE, TINY, Array
from .._forms.barycentric import Barycentric
from .._samples import Samples

T = TypeVar("T")


def _lawson(
    solve: Callable[[Array], tuple[T, Array] | None], count: int, power: float
) -> Iterator[tuple[T, float]]:
    """Yield each solution with its error, and multiply each row's weight by a power of its own."""
    emphasis = np.ones((count, 1))
    while step := solve(np.sqrt(emphasis)):
        misses = np.abs(step[1]).reshape(count, -1).max(axis=1, keepdims=True)
        yield step[0], float(misses.max())
        if not 0 < misses.max() < np.inf:
            return
        emphasis *= (misses / misses.max()) ** power
        emphasis = np.maximum(emphasis / emphasis.max(), EPS ** (1 / power))


def linear_minimax(basis: Array, values: Array, steps: int, enough: float = 0.0) -> Array:
    """Return the c, one column for each of `values`, with the least max |values - basis @ c| found.

    The first step is least squares. An error of `enough` ends the steps.
    """
    size, norms = basis.shape[1], np.abs(basis).max(axis=0).clip(TINY)
    system = np.hstack([basis / norms, values])

    def solve(emphasis: Array) -> tuple[Array, Array]:
        top = np.triu(triangular_factor(system * emphasis)[:size])
        factor, right = top[:, :size], top[:, size:]
        independent = np.abs(factor.diagonal()).min() > 100 * NOISE
        c = back_substitute(factor, right) if independent else lstsq(factor, right, EPS)[0]
        return c / norms[:, None], values - system[:, :size] @ c

    best, least = np.zeros((size, values.shape[1]), system.dtype), np.inf
    for trial, error in islice(_lawson(solve, len(basis), 1), steps):
        best, least = (trial, error) if error < least else (best, least)
        if error <= enough:
            break
    return best


def lawson_iterates(form: Barycentric, samples: Samples) -> Iterator[tuple[Barycentric, float]]:
    """Yield fits on the same support points that tend to the best uniform one, with their errors.

    Each minimises the weighted |f q - p| / |q0|. Nakatsukasa and Trefethen, "An algorithm for real
    and complex rational minimax approximation" (2020).
    """
    size, scale = len(form.support), float(np.abs(samples.values).max()) or 1.0
    basis = samples.weighted(cardinal := form.cardinal_basis(samples.points))
    columns = samples.values.reshape(len(samples), -1, 1).swapaxes(0, 1) / scale

    def solve(emphasis: Array) -> tuple[Barycentric, Array] | None:
        # In the R of [P, f Q], the upper right block gives p from q, and the lower one the rest.
        rows = basis * emphasis
        factors = [np.triu(triangular_factor(np.hstack([rows, rows * f]))) for f in columns]
        own = factors[0][:size, :size]
        if not (np.isfinite(factors).all() and own.diagonal().all()):
            return None
        q = null_vector(triangular_factor(np.vstack([r[size:, size:] for r in factors])))[0]
        q /= np.abs(q).max()
        if not np.abs(q).min() > EPS**2:
            return None
        p = back_substitute(own, np.column_stack([r[:size, size:] @ q for r in factors]))
        values, weights = (p / q[:, None] * scale).reshape(form.values.shape), form.weights * q
        residual = (columns[..., 0].T - cardinal @ p / (cardinal @ q)[:, None]) * scale
        trial = Barycentric(form.support, values, weights / np.abs(weights).max())
        return trial, np.nan_to_num(samples.weighted(residual), nan=np.inf)

    # The full power overshoots near a singularity.
    return _lawson(solve, len(samples), 0.5)
