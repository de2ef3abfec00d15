"""The iteration of AAA.

Nakatsukasa, Sète and Trefethen, "The AAA algorithm for rational approximation" (2018).
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

import numpy as np

from .._base.linalg import SETTLED, blended_null_vector, null_vector, spanning_rows, triangular_factor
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
WORTH_UPDATING = 150_000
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


def aaa_iterates(samples: Samples, max_degree: int, *, textbook: bool = False, rough: bool = False) -> Iterator[Iterate]:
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
    f = f[0] if len(f) == 1 else f  # NumPy is twice as quick where it need not broadcast
    is_large = count > ALL_POINTS and not textbook
    loewner = OnActiveSet(z, f) if is_large else OnAllSamples(f, z.dtype, columns)
    solve = WeightSolver(is_large, ROUGHLY_SETTLED if rough else SETTLED, not textbook and samples.has_few_values)
    cauchy, chosen = np.empty((columns, count), z.dtype), np.empty(columns, np.intp)
    terms, free = np.ones((columns, f.size // count + 1), f.dtype), z.copy()
    error = _largest(f - f.sum(axis=-1, keepdims=True) / count)
    j = int(error.argmax())
    for k in range(1, columns + 1):
        chosen[k - 1], terms[k - 1, :-1], free[j] = j, f.T[j], np.inf
        support, column = chosen[:k], np.reciprocal(free - z[j], cauchy[k - 1])
        factor = loewner.factor(support, column, error)
        if (count - k) * f.size < (k - 1) * count:
            # The samples leave one weight free. Spend it on a denominator of lower degree.
            factor = triangular_factor(np.vstack([np.triu(factor), [factor[0, 0] or 1.0] * k]))
        weights = solve(factor) if k > 1 else np.ones(1)
        sums = weighted_sums(terms[:k].T * weights, cauchy[:k])
        error = _largest((sums[:-1] if f.ndim > 1 else sums[0]) / sums[-1] - f)
        error[support] = -1
        j = int(error.argmax())
        iterate = Iterate(samples, support, weights, max(error.item(j), 0.0) * size, loewner.rows)
        # A support point whose weight is zero is not interpolated.
        if math.isnan(iterate.error) or np.count_nonzero(weights) < k:
            iterate = iterate._replace(error=samples.error(iterate.form()))
        yield iterate


class OnAllSamples:
    """The Loewner matrix (f_i - f_j) / (z_i - z_j), for all samples i and the support j.

    The samples run along the last axis of `f`, and each function adds a row for each of them.
    """

    def __init__(self, f: Array, points_type: Any, columns: int) -> None:
        self.rows, self._f = np.arange(f.shape[-1]), f
        self._store = np.empty((columns, *f.shape), np.result_type(points_type, f))
        self._matrix, self._qr = self._store.reshape(columns, -1).T, cast(UpdatedQR | None, None)

    def factor(self, support: Array, cauchy: Array, _: Array) -> Array:
        """Return the triangular factor, once the last support point has a column and no rows."""
        k, j, f = len(support), support.item(-1), self._f
        np.multiply((f.T - f.T[j]).T, cauchy, self._store[k - 1])
        self._store[:k, ..., j], matrix = 0, self._matrix[:, :k]
        if f.ndim > 1 or k * matrix.size < WORTH_UPDATING:
            return triangular_factor(matrix)
        if self._qr and self._qr.remove_row(j):
            self._qr.add_column(matrix[:, -1])
        else:
            self._qr = UpdatedQR(matrix, len(self._store))
        return self._qr.triangular_factor()


class OnActiveSet:
    """The same for some samples, each weighted by the number that it stands for."""

    def __init__(self, z: Array, f: Array) -> None:
        self._z, self._f, self._offsets = z, np.atleast_2d(f), ladder(4 * len(z) / FIRST_ROWS)
        self._use(np.arange(FIRST_ROWS) * (len(z) - 1) // (FIRST_ROWS - 1))

    def _use(self, rows: Array) -> None:
        edges = np.concatenate([[-1], rows, [len(self._z)]])
        self.rows, self._shares = rows, np.sqrt(edges[2:] - edges[:-2])

    def factor(self, support: Array, _: Array, error: Array) -> Array:
        """Return the triangular factor. Samples join first, if the set misses the last error."""
        j, z, f = support[-1], self._z, self._f
        if not error[j] <= MISSED * error[self.rows].max():
            worst = worst_of_stretches(error, 32)
            new = [self.rows, j + self._offsets, worst[error[worst] > error[j] / 4]]
            self._use(np.unique(np.concatenate(new).clip(0, len(z) - 1)))
        gaps = z[self.rows] - z[support, None]
        gaps[:, ~gaps.all(axis=0)] = np.inf
        rises = f.take(self.rows, axis=1) - f.T[support, :, None]
        return triangular_factor((rises * (self._shares / gaps)[:, None]).reshape(len(gaps), -1).T)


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
    largest: Array = np.abs(errors) if errors.ndim == 1 else np.abs(errors).max(axis=0)
    return largest
