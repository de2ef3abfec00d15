"""Linearised fits on fixed support points, reweighted towards a true optimum."""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import lstsq

from ..._forms.barycentric import Barycentric
from ..._linalg import back_substitute, null_vector, triangular_factor
from ..._samples import Samples
from ..._types import EPS, TINY, Array

# Lawson's weights grow by this power of the error. The full power overshoots near a singularity.
DAMPING = 0.5
# A column of size one that comes this near to the span of the others needs a solve by the SVD.
DEPENDENT = 1e-10


def cardinal_basis(form: Barycentric, z: Array) -> Array:
    """Return the functions (w_j / (z - z_j)) / sum(w / (z - z_j)), which interpolate."""
    basis = Barycentric(form.support, np.eye(len(form.support)), form.weights)(z)
    basis[~np.isfinite(basis)] = 0
    return basis


def lawson_iterates(form: Barycentric, samples: Samples) -> Iterator[tuple[Barycentric, float]]:
    """Yield fits that tend to the best uniform one, each with its error.

    Each step raises a sample's share of the linearised error where its true error is large.
    Nakatsukasa and Trefethen, "An algorithm for real and complex rational minimax
    approximation" (2020).
    """
    basis, emphasis = cardinal_basis(form, samples.points), np.ones(len(samples))
    while trial := _linearised_fit(form, samples, basis * np.sqrt(emphasis)[:, None]):
        error = np.abs(samples.residual(trial)).reshape(len(samples), -1).max(axis=1)
        if not 0 < error.max() < np.inf:
            return
        yield trial, float(error.max())
        emphasis *= (error / error.max()) ** DAMPING
        emphasis = np.maximum(emphasis / emphasis.max(), EPS**2)


def linear_minimax(basis: Array, values: Array, steps: int, enough: float = 0.0) -> Array:
    """Return the c, one column for each of `values`, with the least max |values - basis @ c| found.

    The first step is least squares, and the rest are Lawson's. An error of `enough` ends them.
    """
    size, norms = basis.shape[1], np.abs(basis).max(axis=0).clip(TINY)
    system, emphasis = np.hstack([basis / norms, values]), np.ones((len(basis), 1))
    best, least = np.zeros((size, values.shape[1]), system.dtype), np.inf
    for _ in range(steps):
        top = np.triu(triangular_factor(system * np.sqrt(emphasis))[:size])
        factor, right = top[:, :size], top[:, size:]
        sound = np.abs(factor.diagonal()).min() > DEPENDENT
        trial = back_substitute(factor, right) if sound else lstsq(factor, right, EPS)[0]
        trial /= norms[:, None]
        error = np.abs(values - basis @ trial).max(axis=1, keepdims=True)
        if error.max() < least:
            best, least = trial, error.max()
        if not enough < error.max() < np.inf:
            break
        emphasis = np.maximum(emphasis * error / (emphasis * error).max(), EPS)
    return best


def least_squares_iterates(form: Barycentric, samples: Samples) -> Iterator[Barycentric]:
    """Yield fits that tend to a small sum of squares, by dividing by the latest denominator.

    Sanathanan and Koerner, "Transfer function synthesis as a ratio of two complex
    polynomials" (1963).
    """
    while trial := _linearised_fit(form, samples, cardinal_basis(form, samples.points)):
        yield (form := trial)


def _linearised_fit(form: Barycentric, samples: Samples, basis: Array) -> Barycentric | None:
    """Minimise |weight (f q - p)| / |q| over p and q in the span of `basis`, if that is sound."""
    size, scale = len(form.support), float(np.abs(samples.values).max()) or 1.0
    weighted = samples.weighted(basis)
    # In the R of [P, f Q], the upper right block gives p from q, and the lower one what is left.
    factors = [
        np.triu(triangular_factor(np.hstack([weighted, weighted * f[:, None]])))
        for f in samples.values.reshape(len(samples), -1).T / scale
    ]
    own = factors[0][:size, :size]
    if not (np.isfinite(factors).all() and own.diagonal().all()):
        return None
    left = np.vstack([factor[size:, size:] for factor in factors])
    q = null_vector(triangular_factor(left))[0]
    q /= np.abs(q).max()
    if not np.abs(q).min() > EPS**2:
        return None
    p = np.column_stack([factor[:size, size:] @ q for factor in factors])
    values = back_substitute(own, p) / q[:, None] * scale
    weights = form.weights * q
    return Barycentric(
        form.support, values.reshape(form.values.shape), weights / abs(weights).max()
    )
