"""The iteration of AAA.

Nakatsukasa, Sète and Trefethen, "The AAA algorithm for rational approximation" (2018).
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._base.linalg import blended_null_vector, null_vector, triangular_factor
from .._base.types import EPS, ROUNDING, Array
from .._forms.barycentric import Barycentric
from .._forms.kernels import power_of_two, weighted_sums
from .._samples import Samples
from .active_set import ladder, worst_of_stretches

# Up to this many points a subset saves little, and all of them give the textbook's iterates.
ALL_POINTS = 2500
# The rows that a larger problem starts with, evenly spread.
FIRST_ROWS = 400


class Iterate(NamedTuple):
    """A fit whose support points are samples, its error, and the rows it was solved on."""

    samples: Samples
    support: Array
    weights: Array
    error: float
    rows: Array

    def form(self) -> Barycentric:
        used = self.support[self.weights != 0]
        z, f = self.samples.points, self.samples.values
        return Barycentric(z[used], f[used], self.weights[self.weights != 0])


class Loewner:
    """The matrix (f_i - f_j) / (z_i - z_j), for an active set of samples i and the support j.

    `f` has one row per function, and each function adds a row for each sample of the set.
    """

    def __init__(self, z: Array, f: Array, rows: Array, columns: int) -> None:
        self.z, self.f, self.rows = z, f, rows
        self._z_rows, self._f_rows = z.take(rows), f.take(rows, axis=1).T
        self._position = np.full(len(z), -1)
        self._position[rows] = np.arange(len(rows))
        self._support, self._count = np.empty(columns, np.intp), 0
        self._store = np.empty((columns, len(rows), len(f)), np.result_type(z, f))

    @property
    def support(self) -> Array:
        return self._support[: self._count]

    @property
    def matrix(self) -> Array:
        """The matrix, with each row weighted by the number of samples that it stands for."""
        entries = self._store[: self._count, : len(self.rows)]
        if len(self.rows) < len(self.z):
            ordered = np.sort(self.rows)
            edges = np.concatenate([[-1], ordered, [len(self.z)]])
            share = np.empty((len(ordered), 1))
            share[self._position[ordered], 0] = np.sqrt(edges[2:] - edges[:-2])
            entries = entries * share
        return entries.reshape(self._count, -1).T

    def add_rows(self, rows: Array) -> None:
        rows = np.array(sorted(set(rows[self._position[rows] < 0].tolist())), np.intp)
        old, new, k = len(self.rows), len(self.rows) + len(rows), self._count
        if new > self._store.shape[1]:
            store = np.empty((len(self._store), 2 * new, len(self.f)), self._store.dtype)
            store[:k, :old] = self._store[:k, :old]
            self._store = store
        z, f, support = self.z[rows], self.f[:, rows].T, self.support[:, None]
        self._store[:k, old:new] = (f - self.f.T[support]) / (z - self.z[support])[..., None]
        self._position[rows] = np.arange(old, new)
        self.rows = np.concatenate([self.rows, rows])
        self._z_rows = np.concatenate([self._z_rows, z])
        self._f_rows = np.concatenate([self._f_rows, f])

    def add_support(self, j: int) -> None:
        """Add the column of sample j, which is in the set, and turn its rows to zero."""
        k, row = self._count, self._position[j]
        self._support[k], self._count = j, k + 1
        self._store[:k, row] = 0
        self._z_rows[row] = np.inf
        column = self._store[k, : len(self.rows)]
        np.subtract(self._f_rows, self.f[:, j], out=column)
        column /= (self._z_rows - self.z[j])[:, None]


def aaa_iterates(samples: Samples, max_degree: int, *, textbook: bool = False) -> Iterator[Iterate]:
    """Yield the AAA fits of degree 0, 1, 2 and so on.

    Each step makes the worst sample a support point, and minimises the linearised error. With
    many samples that minimum is over an active set, which the worst samples keep joining. The
    error is always measured on all samples, by one product with the Cauchy matrix. The caller
    silences floating-point warnings: a pole on a sample is an infinite error like any other.
    """
    count, size = len(samples), power_of_two(samples.scale)
    z = samples.points / power_of_two(abs(samples.points[-1] - samples.points[0]))
    f = samples.values.reshape(count, -1).T / size
    columns = min(max_degree, count * len(f) // (len(f) + 1)) + 1
    subset = count > ALL_POINTS and not textbook
    rows = np.linspace(0, count - 1, FIRST_ROWS).astype(int) if subset else np.arange(count)
    loewner = Loewner(z, f, rows, columns)
    solve = WeightSolver(subset, textbook, not textbook and samples.has_few_values)
    cauchy, terms = np.empty((columns, count), z.dtype), np.ones((len(f) + 1, columns), f.dtype)
    error = _largest(f - f.sum(axis=1, keepdims=True) / count)
    j, offsets = int(error.argmax()), ladder(4 * count / FIRST_ROWS) if subset else 0
    for k in range(1, columns + 1):
        if subset:
            worst = worst_of_stretches(error, 32)
            worst = worst[error[worst] > error[worst].max() / 4]
            loewner.add_rows(np.concatenate([j + offsets, worst]).clip(0, count - 1))
        loewner.add_support(j)
        support, weights = loewner.support, solve(loewner)
        np.divide(1.0, z - z[j], out=cauchy[k - 1])
        cauchy[k - 1, j], terms[:-1, k - 1] = 0, f[:, j]
        error = _errors(f, terms[:, :k] * weights, cauchy[:k])
        # A support point whose weight is zero is not interpolated.
        missed = 0.0 if np.count_nonzero(weights) == k else error[support[weights == 0]].max()
        error.put(support, -1)
        j = int(error.argmax())
        largest = math.inf if math.isnan((top := error.item(j)) + missed) else max(top, missed)
        yield Iterate(samples, support, weights, largest * size, loewner.rows)


@dataclass
class WeightSolver:
    """Finds the weights. Once rounding makes it scale the columns, they stay `balanced`."""

    balanced: bool
    textbook: bool
    few_values: bool

    def __call__(self, loewner: Loewner) -> Array:
        matrix = loewner.matrix
        columns = matrix.shape[1]
        if columns == 1:
            return np.ones(1)
        if (len(loewner.z) - columns) * len(loewner.f) < columns - 1:
            # The samples leave one weight free. Spend it on a denominator of lower degree.
            matrix = np.vstack([matrix, np.full(columns, np.abs(matrix).max() or 1.0)])
        factor = triangular_factor(matrix)
        if not self.balanced:
            weights, least = self._solve(factor, loewner)
            self.balanced = least < 3 * EPS * max(map(abs, factor.diagonal().tolist()))
            if not self.balanced:
                return weights
        norms = np.sqrt(np.cumsum(np.abs(factor) ** 2, axis=0).diagonal())
        norms[norms == 0] = 1
        balanced: Array = self._solve(factor / norms, loewner)[0] / norms
        return balanced

    def _solve(self, factor: Array, loewner: Loewner) -> tuple[Array, float]:
        weights, least = null_vector(factor)
        if self.few_values:
            return blended_null_vector(factor), least
        if not self.textbook and len(factor) > 3 and min(map(abs, weights.tolist())) < 3 * ROUNDING:
            values = loewner.f[0, loewner.support].tolist()
            if len(set(values)) < len(values):  # only repeated values make blocks
                weights = blended_null_vector(factor)
        return weights, least


def _errors(f: Array, terms: Array, cauchy: Array) -> Array:
    """Return the largest |f - r| at each sample, from the rows w f and w of `terms`."""
    sums = weighted_sums(terms, cauchy)
    r = sums[:-1]
    r /= sums[-1]
    r -= f
    return _largest(r)


def _largest(rows: Array) -> Array:
    largest: Array = np.abs(rows[0]) if len(rows) == 1 else np.abs(rows).max(axis=0)
    return largest
