"""The iteration of AAA.

Nakatsukasa, Sète and Trefethen, "The AAA algorithm for rational approximation" (2018).
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._base.linalg import (
    SETTLED,
    blended_null_vector,
    null_vector,
    spanning_rows,
    triangular_factor,
)
from .._base.types import EPS, ROUNDING, Array
from .._base.updated_qr import UpdatedQR
from .._forms.barycentric import Barycentric
from .._forms.kernels import power_of_two, weighted_sums
from .._samples import Samples
from .active_set import ladder, worst_of_stretches

# Up to this many points a subset saves little, and all of them give the textbook's iterates.
ALL_POINTS = 2500
# The rows that a larger problem starts with, evenly spread.
FIRST_ROWS = 200
# Samples join those rows when the largest error is this many times that on them.
MISSED = 1.2
# From this many rows times columns squared, updating a factorisation is faster than a new one.
WORTH_UPDATING = 250_000
# Up to this many functions, a search for those that span the rest costs more than it saves.
FEW_FUNCTIONS = 16
# For `rough` iterates: inverse iteration takes half the steps, and an error moves by about 0.1%.
ROUGHLY_SETTLED = 1e-3


class Iterate(NamedTuple):
    """A fit whose support points are samples, its error, and the rows it was solved on."""

    samples: Samples
    support: Array
    weights: Array
    error: float
    rows: Array

    def form(self) -> Barycentric:
        z, f, (used,) = self.samples.points, self.samples.values, self.weights.nonzero()
        return Barycentric(z[support := self.support[used]], f[support], self.weights[used])


def aaa_iterates(
    samples: Samples, max_degree: int, *, textbook: bool = False, rough: bool = False
) -> Iterator[Iterate]:
    """Yield the AAA fits of degree 0, 1, 2 and so on.

    Each step makes the worst sample a support point, and minimises the linearised error. With
    many samples that minimum is over an active set, which the worst samples keep joining. The
    error is always measured on all samples, by one product with the Cauchy matrix. Of many
    functions, those that span the rest stand for all. The caller silences floating-point warnings:
    a pole on a sample is an infinite error like any other.
    """
    count, size = len(samples), power_of_two(samples.scale)
    z = samples.points / power_of_two(abs(samples.points.item(-1) - samples.points.item(0)))
    f = samples.values.reshape(count, -1).T / size
    columns = min(max_degree, count * len(f) // (len(f) + 1)) + 1
    f = f[spanning_rows(f, ROUNDING)] if len(f) > FEW_FUNCTIONS and not textbook else f
    is_large = count > ALL_POINTS and not textbook
    loewner = (OnActiveSet if is_large else OnAllSamples)(z, f, columns)
    few_values = not textbook and samples.has_few_values
    solve = WeightSolver(is_large and not rough, ROUGHLY_SETTLED if rough else SETTLED, few_values)
    error, chosen = _largest(f - f.sum(axis=1, keepdims=True) / count), np.empty(columns, np.intp)
    j = int(error.argmax())
    for k in range(1, columns + 1):
        chosen[k - 1] = j
        factor = loewner.factor(support := chosen[:k], error)
        if (count - k) * len(f) < k - 1:
            # The samples leave one weight free. Spend it on a denominator of lower degree.
            factor = triangular_factor(np.vstack([np.triu(factor), [factor[0, 0] or 1.0] * k]))
        weights = solve(factor) if k > 1 else np.ones(1)
        error = loewner.errors(weights)
        error[support] = -1
        largest = max(error.item(j := int(error.argmax())), 0.0) * size
        iterate = Iterate(samples, support, weights, largest, loewner.rows)
        # A support point whose weight is zero is not interpolated.
        if math.isnan(largest) or np.count_nonzero(weights) < k:
            iterate = iterate._replace(error=samples.error(iterate.form()))
        yield iterate


class OnAllSamples:
    """The Loewner matrix (f_i - f_j) / (z_i - z_j), for all samples i and the support j.

    `f` has one row per function, and each function adds a row for each sample. Each column is
    stored with that of the Cauchy matrix 1 / (z_i - z_j) behind it. The rows of support points are
    zero, as those of a point at infinity are.
    """

    def __init__(self, z: Array, f: Array, columns: int) -> None:
        self.rows, self._z, self._size = np.arange(len(z)), z.copy(), f.size
        self._f = f[0] if len(f) == 1 else f  # NumPy is twice as quick if it need not broadcast
        self._store = np.empty((columns, f.size + len(z)), np.result_type(z, f))
        self._qr: UpdatedQR | None = None

    def factor(self, support: Array, _: Array) -> Array:
        """Return the triangular factor, with a column for the last support point."""
        k, j, z, f, size = len(support), support.item(-1), self._z, self._f, self._size
        point, z[j], column = z.item(j), np.inf, self._store[k - 1]
        cauchy = np.reciprocal(z - point, column[size:])
        matrix = self._store[:k, :size].T
        if f.ndim > 1:
            column[:size], matrix[j :: len(z)] = ((f - f[:, j, None]) * cauchy).ravel(), 0
            return triangular_factor(matrix)
        np.multiply(f - f.item(j), cauchy, column[:size])
        matrix[j] = 0
        if k * k * size < WORTH_UPDATING:
            return triangular_factor(matrix)
        if self._qr and (factor := self._qr.exchange(j, column[:size])) is not None:
            return factor
        self._qr = UpdatedQR(matrix, len(self._store))
        return self._qr.first_factor

    def errors(self, weights: Array) -> Array:
        """Return the largest |f - r| at each sample: the linearised error over the denominator."""
        sums, size = weights.dot(self._store[: len(weights)]), self._size
        linearised = sums[:size] if self._f.ndim == 1 else sums[:size].reshape(self._f.shape)
        return _largest(linearised / sums[size:])


class OnActiveSet:
    """The same for some samples, each weighted by the number that it stands for."""

    def __init__(self, z: Array, f: Array, columns: int) -> None:
        self._z, self._f, self._offsets = z, f, ladder(4 * len(z) / FIRST_ROWS)
        self._cauchy = np.empty((columns, len(z)), z.dtype)
        self._terms = np.ones((len(f) + 1, columns), f.dtype)
        self._is_active = np.zeros(len(z), bool)
        self._join(np.arange(FIRST_ROWS) * (len(z) - 1) // (FIRST_ROWS - 1))

    def _join(self, rows: Array) -> None:
        self._is_active.put(rows, True, mode="clip")
        (self.rows,) = self._is_active.nonzero()
        edges = np.concatenate([[-1], self.rows, [len(self._z)]])
        self._shares = np.sqrt(edges[2:] - edges[:-2])
        self._points, self._values = self._z[self.rows], self._f[:, self.rows]

    def factor(self, support: Array, error: Array) -> Array:
        """Return the triangular factor. Samples join first, if the set misses the last error."""
        k, j, z = len(support), support.item(-1), self._z
        column, self._terms[:-1, k - 1] = self._cauchy[k - 1], self._f[:, j]
        np.reciprocal(np.subtract(z, z.item(j), column), column)[j] = 0
        if k > 1 and not error.item(j) <= MISSED * error.take(self.rows).max():
            worst = worst_of_stretches(error, 32)
            self._join(np.concatenate([j + self._offsets, worst[error[worst] > error[j] / 4]]))
            self._points[error.take(self.rows) < 0] = np.inf
        self._points[self._points == z.item(j)] = np.inf
        rises = self._values - self._terms[:-1, :k].T[..., None]
        rises = rises * (self._shares / (self._points - z[support, None]))[:, None]
        return triangular_factor(rises.reshape(k, -1).T)

    def errors(self, weights: Array) -> Array:
        k = len(weights)
        sums = weighted_sums(self._terms[:, :k] * weights, self._cauchy[:k])
        errors = sums[:-1]
        errors /= sums[-1]
        errors -= self._f
        return _largest(errors)


@dataclass
class WeightSolver:
    """Finds the weights. Once rounding makes it scale the columns, they stay `balanced`."""

    balanced: bool
    settled: float
    few_values: bool

    def __call__(self, factor: Array) -> Array:
        if not self.balanced:
            weights, least = self._solve(factor)
            self.balanced = least < 3 * EPS * max(map(abs, factor.diagonal().tolist()))
            if not self.balanced:
                return weights
        norms = np.sqrt(np.cumsum(np.abs(factor) ** 2, axis=0).diagonal())
        norms[norms == 0] = 1
        balanced: Array = self._solve(factor / norms)[0] / norms
        return balanced

    def _solve(self, factor: Array) -> tuple[Array, float]:
        weights, least = null_vector(factor, self.settled)
        return blended_null_vector(factor) if self.few_values else weights, least


def _largest(errors: Array) -> Array:
    """Return the largest modulus of any function, at each sample."""
    sizes: Array = np.abs(errors)
    return sizes.ravel() if sizes.size == sizes.shape[-1] else sizes.max(axis=0)
