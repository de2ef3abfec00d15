"""Interpolants that say what the samples suggest between them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._base.extrema import around, nearest, subdivide
from .._base.linalg import null_vector, triangular_factor
from .._base.terms import Terms
from .._base.types import EPS, NOISE, TINY, Array
from .._domains import Domain
from .._samples import Samples
from .barycentric import Barycentric
from .coefficients import to_unit


class LocalCubic(NamedTuple):
    """The cubic through the samples in `rows`, at some places, with one column per function.

    `terms` are those of Newton's series, which go on past the cubic. From the size of those in the
    middle of the gap comes the uncertainty if f is `smooth`.
    """

    values: Array
    terms: Array
    smooth: Array
    rows: Array
    rises: Array

    @property
    def tail(self) -> Array:
        return np.asarray(self.terms[4:].sum(axis=0))

    @property
    def kinked(self) -> Array:
        """The uncertainty at a kink, where the terms fall slowly and `smooth` understates it.

        The tail of |x| is a fortieth of the step between samples, and the cubic misses by a third.
        """
        step = np.abs(self.rises[1:4]).max(axis=0) + TINY
        return np.asarray(self.smooth + step * np.minimum((20 * self.smooth / step) ** 2, 1 / 3))


def local_cubic(samples: Samples, places: Array) -> LocalCubic:
    """Interpolate the distinct samples around each place."""
    rows = around(samples.points, places, 8)
    z = (samples.points[rows] - places)[..., None]
    z /= z[1:2] - z[:1]
    f = samples.values[rows].reshape(*rows.shape, -1)
    rises = f - f[0]
    terms = np.concatenate([f[:1], rises[1:] / (z[1:] - z[0])])
    for k in range(2, len(z)):
        terms[k:] = (terms[k:] - terms[k - 1]) / (z[k:] - z[k - 1])
    sizes = np.abs(terms[1:] * (z[:-1] - (z[0] + 0.5)).cumprod(axis=0))[min(3, len(z) - 2) :]
    sizes[2:] /= 10  # the later terms count a little: they see a jump a few samples away
    terms[1:] *= (-z[:-1]).cumprod(axis=0)
    return LocalCubic(terms[:4].sum(axis=0), terms, sizes.sum(axis=0), rows, rises)


def with_local_cubics(samples: Samples, share: float, domain: Domain) -> Samples:
    """Return real samples with three more between each two, which have this share of weight."""
    merged = samples.merged()
    x = np.setdiff1d(subdivide(merged.points, 4), merged.points)
    x = x[domain.holds(x)]
    cubic = local_cubic(merged, x)
    both = Samples(
        np.append(samples.points, x),
        np.concatenate([samples.values, cubic.values.reshape(-1, *samples.values.shape[1:])]),
        np.append(samples.all_weights, share * merged.all_weights[cubic.rows[:2]].min(axis=0)),
        None if samples.pinned is None else np.append(samples.pinned, np.zeros(len(x), bool)),
    )[np.argsort(np.append(samples.points, x), kind="stable")]
    return replace(both, weights=None) if share == 1 and samples.weights is None else both


def blended_cubics(samples: Samples) -> Barycentric:
    """Interpolate real points by a blend of local cubics, which has no real pole but for rounding.

    Floater and Hormann, "Barycentric rational interpolation with no poles and high rates of
    approximation" (2007).
    """
    z, size = samples.points, min(4, len(samples))
    weights, rows = np.zeros(len(z)), np.arange(len(z) - size + 1)[:, None] + np.arange(size)
    differences = (z[rows][..., None] - z[rows][:, None]) / ((z[-1] - z[0]) or 1) + np.eye(size)
    np.add.at(weights, rows, (-1.0) ** rows[:, :1] / differences.prod(axis=2))
    return Barycentric(z, samples.values, weights)


def loewner_fit(z: Array, f: Array, stride: int) -> Barycentric:
    """Return the fit whose support is every so many of the points, which are in order.

    With every other point, it interpolates them all. With fewer, it is a least-squares fit.
    """
    # A sample at a pole has no more say than the others.
    size = np.maximum(np.abs(f), np.sort(np.abs(f))[len(f) // 2]) + EPS**2 * np.abs(f).max() + TINY
    support = np.arange(len(z)) % stride == (len(z) - 1) % stride
    cauchy = (z[-1] - z[0]) / (z[~support, None] - z[support])
    loewner = (f[~support, None] - f[support]) * cauchy
    divisor = size[~support] * np.abs(cauchy).sum(axis=1)
    for _ in range(stride // 2):
        rows = loewner / divisor[:, None]
        norms = np.abs(rows).max(axis=0, initial=0) + EPS**2
        weights = null_vector(triangular_factor(rows / norms))[0] / norms
        # Dividing by the denominator turns the linearised error into the true one.
        divisor = size.max() * (np.abs(cauchy @ weights) + EPS * np.abs(weights).max())
    used = weights != 0
    return Barycentric(z[support][used], f[support][used], weights[used])


def local_polynomial(samples: Samples, places: Array) -> tuple[Array, Array, Array]:
    """Fit a cubic to the samples around each place, in several variables. In many, a lower degree.

    Return its values there, their uncertainty, and the rows of samples that were used.
    """
    variables = samples.variables
    degree = max(k for k in (1, 2, 3) if k == 1 or Terms.of(variables, k).size <= 40)
    terms = Terms.of(variables, degree)
    rows = nearest(samples.points, places, 5 * terms.size // 2)[1]
    offsets = samples.points[rows] - places[:, None]
    offsets /= np.abs(offsets).max(axis=1, keepdims=True).clip(TINY)
    basis = terms.at(offsets.reshape(-1, variables)).T.reshape(*rows.shape, -1)
    values, transposed = samples.values[rows].reshape(*rows.shape, -1), basis.transpose(0, 2, 1)
    gram = transposed @ basis + NOISE * np.eye(basis.shape[2])
    centre = np.broadcast_to(terms.at(np.zeros((1, variables))), (*gram.shape[:2], 1))
    solved = np.linalg.solve(gram, np.concatenate([transposed @ values, centre], axis=2))
    found, residual = (centre * solved).sum(axis=1), np.abs(values - basis @ solved[..., :-1]).max()
    # The leverage is large where the fit extrapolates, as in the corners around scattered points.
    return found[:, :-1], residual * np.maximum(found[:, -1].real, 1), rows


def linearised_fit(samples: Samples, terms: Terms, places: Array) -> tuple[Array, Array]:
    """Return p and q at the places, for the fit in several variables with the least |f q - p|."""
    points = np.concatenate([samples.points, places])
    box = tuple(zip(points.min(axis=0), points.max(axis=0), strict=True))
    basis, at_places = np.split(terms.at(to_unit(points, box)).T, [len(samples)])
    f, size = samples.values.reshape(len(samples), -1), basis.shape[1]
    factor = triangular_factor(np.hstack([basis, basis * f[:, :1] / (np.abs(f).max() or 1.0)]))
    q = np.linalg.svd(np.triu(factor[size:, size:]))[2][-1].conj()  # one of many, if f is rational
    return at_places @ np.linalg.lstsq(basis, f * (basis @ q)[:, None])[0], at_places @ q
