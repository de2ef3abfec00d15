"""The one test of poles and peaks between samples: leave a neighbour out.

The samples around a suspect are fitted anew, once without the sample on its left and once without
the one on its right. A true pole or peak comes back in both fits. One that a fit made up, to meet
a single sample or to mimic a kink, moves or goes. Distances are in gaps between samples.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from .._base.extrema import around, subdivide
from .._base.linalg import null_vector, triangular_factor
from .._base.types import EPS, NOISE, TINY, Array
from .._domains import Interval
from .._forms import Form
from .._forms.barycentric import Barycentric
from .._samples import Samples

# How far a true pole may move. Three times as much keeps thrice the made-up poles in the sweep.
# Rounding splits a double real pole by less, so a pole this near the axis counts as on it.
STEADY = 1e-3
# How much a true peak may change, and the most that a pole may move in the noisiest samples.
ROUGHLY = 0.1
# The samples that are fitted anew. With 16 the sweep loses twice the true poles; 32 gain nothing.
WINDOW = 20
# A peak is suspect where r leaves the local cubic by this many times its uncertainty and r's error.
PEAK = 3


def steadiness(error: float, size: float) -> float:
    """Return how far a true pole may move, where its term has this size and the fit this error.

    Such an error splits a double pole by about the square root of their ratio.
    """
    return min(max(STEADY, PEAK * (error / (size + TINY)) ** 0.5), ROUGHLY)


class LocalCubic(NamedTuple):
    """The cubic through the samples in `rows`, at some places, with one column per function.

    `tail` holds the next terms of Newton's series. From their size in the middle of the gap comes
    the uncertainty if f is `smooth`. If it is `kinked` they fall slowly, and understate it.
    """

    values: Array
    tail: Array
    smooth: Array
    kinked: Array
    rows: Array


def local_cubic(samples: Samples, places: Array) -> LocalCubic:
    rows = around(samples.points, places, 8)
    z = (samples.points[rows] - places)[..., None]
    z /= z[1:2] - z[:1]
    terms = samples.values[rows].reshape(*rows.shape, -1) + 0 * z
    step = np.abs(terms[1:4] - terms[0]).max(axis=0) + TINY
    for k in range(1, len(z)):
        terms[k:] = (terms[k:] - terms[k - 1]) / (z[k:] - z[k - 1])
    sizes = np.abs(terms[1:] * np.cumprod(z[:-1] - z[0] - 0.5, axis=0))[min(3, len(z) - 2) :]
    smooth = sizes[:2].sum(axis=0) + ROUGHLY * sizes[2:].sum(axis=0)
    # The tail of |x| is a fortieth of the step between samples, and the cubic misses by a third.
    kinked = smooth + step * np.minimum((20 * smooth / step) ** 2, 1 / PEAK)
    terms[1:] *= np.cumprod(-z[:-1], axis=0)
    return LocalCubic(terms[:4].sum(axis=0), terms[4:].sum(axis=0), smooth, kinked, rows)


def with_local_cubics(samples: Samples, share: float) -> Samples:
    """Return real samples with three more in each gap, which have this share of the weight."""
    merged = samples.merged()
    x = np.setdiff1d(subdivide(merged.points, 4), merged.points)
    cubic = local_cubic(merged, x)
    order = np.argsort(np.append(samples.points, x), kind="stable")
    return Samples(
        np.append(samples.points, x),
        np.concatenate([samples.values, cubic.values.reshape(-1, *samples.values.shape[1:])]),
        np.append(samples.all_weights, share * merged.all_weights[cubic.rows[:2]].min(axis=0)),
        None if samples.pinned is None else np.append(samples.pinned, np.zeros(len(x), bool)),
    )[order]


@dataclass(frozen=True, eq=False)
class Neighbourhood:
    """A fit in one variable beside distinct `samples`, and its unweighted error at each."""

    form: Form
    samples: Samples
    errors: Array
    poles: Array

    @classmethod
    def of(cls, form: Form, samples: Samples, misses: Array) -> "Neighbourhood":
        # Every error has rounding in it, and a sample without weight says nothing.
        errors = misses + NOISE * samples.usual_scale
        if samples.weights is not None:
            samples, errors = (
                samples[samples.weights > 0],
                (errors / samples.weights)[samples.weights > 0],
            )
        if len(samples.groups) < len(samples):
            samples, errors = samples.merged(), np.maximum.reduceat(errors, samples.groups)
        return cls(form, samples, errors, form.poles())

    @cached_property
    def _beside(self) -> Array:
        """The two samples beside each pole."""
        z = self.samples.points
        return z[around(z, self.poles, 2)][[0, -1]]

    @cached_property
    def _positions(self) -> Array:
        """Each pole's position, where those two are at 0 and 1."""
        left, right = self._beside
        positions: Array = (self.poles - left) / (right - left)
        return positions

    @cached_property
    def on_axis(self) -> Array:
        """Which poles lie between two samples, or so near one that r can miss it just beside."""
        t = self._positions
        along = np.abs(t.real - 0.5) - 0.5
        on_axis: Array = (along <= STEADY**2) & (np.abs(t.imag) < STEADY)
        return on_axis

    def unconfirmed(self) -> Iterator[complex]:
        """Yield the places of the poles and peaks that the samples do not confirm."""
        # Of a real fit's conjugate pair, one pole speaks for both.
        upper = (self.poles.imag >= 0) | (not self.samples.is_real)
        for k in np.flatnonzero(self.on_axis & upper):
            if not self._pole_returns(k):
                yield self.poles[k]
        for place, column, value, height in self._peaks():
            refits = (refit(np.zeros(1))[0] for refit, _ in self._refits(place, column))
            if not all(abs(new - value) <= ROUGHLY * height for new in refits):
                # Noise can lift a double pole off the axis, to any height.
                nearest = np.argsort(np.abs(self.poles - place))[:1]
                if not any(
                    abs(self._positions[k].imag) < ROUGHLY and self._pole_returns(k)
                    for k in nearest
                ):
                    yield place

    def _pole_returns(self, k: int) -> bool:
        pole, residues = self.poles[k], np.abs(self.form.residues()).reshape(len(self.poles), -1)
        window = around(self.samples.points, np.array([pole]), WINDOW)[:, 0]
        gap, column = abs(np.diff(self.samples.points[window[:2]])[0]), residues[k].argmax()
        values, errors = self.samples.values[window].reshape(len(window), -1), self.errors[window]
        sizes = np.minimum(residues[:, column] / gap, np.abs(values - values[0])[:, column].max())
        size, error = sizes[k], errors.max()
        if not size > PEAK * errors.min():
            return False  # its term is lost in the fit's error
        # In a row of poles, each must keep its own place. Those at one place are a multiple pole.
        allowed, others = steadiness(error, size), np.abs(self.poles - pole) / gap
        spacing = others[(others > allowed) & (sizes > STEADY * size)].min(initial=1)
        centre = pole if self.samples.points.dtype.kind == "c" else pole.real

        @cache
        def noise() -> float:
            """Return how far a new fit misses two samples that are away from the pole."""
            if len(window) < WINDOW // 2:
                return float(error)
            t, f = (self.samples.points[window] - centre) / gap, values[:, column]
            kept = np.setdiff1d(np.arange(len(t)), held := len(t) - np.array([3, 6]))
            kept = kept[np.argsort((t / (t[1] - t[0]))[kept].real)]
            return float(
                min(np.abs(_loewner_fit(t[kept], f[kept], 2)(t[held]) - f[held]).max(), error)
            )

        def returns(stride: int) -> bool:
            moves = []
            for refit, unit in self._refits(centre, column, stride):
                offsets = np.append(refit.poles() - (pole - centre) / unit, np.inf) / spacing
                move = offsets[np.abs(offsets).argmin()]
                if not abs(move) <= allowed:
                    return False
                moves.append(complex(move.real, abs(move.imag)))
            # The fit's own error may displace its pole, but only noise sets the new fits apart.
            apart = abs(moves[0] - moves[1])
            return apart <= STEADY or apart <= 2 * steadiness(noise(), size)

        if allowed < ROUGHLY:
            return returns(2)
        # Interpolation amplifies noise, so noisy samples are also tried with a cubic over a cubic.
        return noise() < ROUGHLY * size and (returns(2) or returns(WINDOW // 3))

    def _peaks(self) -> Iterator[tuple[complex, int, complex, float]]:
        """Yield the place, function, value and height of the highest suspect peak in each gap.

        A peak needs a pole near it, or a gap that is wider than between Chebyshev points.
        """
        z, near = self.samples.points, (np.abs(self._positions - 0.5) < PEAK) & ~self.on_axis
        t, (left, right) = self._positions[near], self._beside[:, near]
        offsets = (t.real + np.outer([-1, 0, 1], t.imag)).clip(ROUGHLY**2, 1 - ROUGHLY**2)
        places = np.ravel(left + (right - left) * offsets)
        if z.dtype.kind == "f":
            places = np.append(places, Interval(z[0], z[-1]).grid(2 * sum(self.form.degree) + 4))
        if len(z) < 3 or not len(places):
            return
        cubic, tail, smooth, kinked, rows = local_cubic(self.samples, places)
        values, error = self.form(places).reshape(cubic.shape), self.errors[rows].max(axis=0)
        heights, allowed = np.abs(values - cubic), 2 * smooth + PEAK * error[:, None]
        if (heights <= allowed).all():
            return
        # The pole that rounds off a kink is close, and does not lie flat to the axis as a spike's
        # does. From more than half a gap away, it must also bend r the way that the tail does.
        distance, to_sample = np.abs(t - t.real.clip(0, 1)), np.minimum(np.abs(t), np.abs(t - 1))
        close = np.abs(places[:, None] - self.poles[near]) < 2 * np.abs(right - left)
        close &= 2 * PEAK * distance > to_sample
        bent = ((values - cubic) * tail.conj()).real > 0
        at_kink = (close & (distance < 0.5)).any(axis=1)[:, None] | close.any(axis=1)[
            :, None
        ] & bent
        allowed += PEAK * kinked * at_kink
        excess = np.nan_to_num(heights / allowed, nan=np.inf)
        # A gap with a pole in it is judged by that pole.
        judged = set(self._beside[0, self.on_axis].tolist())
        for k in np.argsort(-excess.max(axis=1))[: np.count_nonzero(excess.max(axis=1) > 1)]:
            if z[rows[0, k]] not in judged:
                judged.add(z[rows[0, k]])
                yield places[k], (j := int(excess[k].argmax())), values[k, j], heights[k, j]

    def _refits(
        self, centre: complex, column: int, stride: int = 2
    ) -> Iterator[tuple[Barycentric, complex]]:
        """Yield the two new fits to one function, in the variable (x - centre) / gap, and the gap."""
        window = self.samples[around(self.samples.points, np.array([centre]), WINDOW)[:, 0]]
        gap, values = window.points[1] - window.points[0], window.values.reshape(len(window), -1)
        t = (window.points - centre) / gap
        order = np.argsort(t.real)
        for left_out in (0, 1):
            kept = order[order != left_out]
            yield _loewner_fit(t[kept], values[kept, column], stride), gap


def _loewner_fit(t: Array, f: Array, stride: int) -> Barycentric:
    """Return the fit whose support is every so many points. With every other, it interpolates."""
    size = np.abs(f)
    # A sample at a pole has no more say than the others.
    size = np.maximum(size, np.sort(size)[len(f) // 2]) + EPS**2 * size.max() + TINY
    support = np.arange(len(t)) % stride == (len(t) - 1) % stride
    cauchy = 1 / (t[~support, None] - t[support])
    loewner = (f[~support, None] - f[support]) * cauchy
    divisor = size[~support] * np.abs(cauchy).sum(axis=1)
    for _ in range(stride // 2):
        rows = loewner / divisor[:, None]
        norms = np.abs(rows).max(axis=0, initial=0) + EPS**2
        weights = null_vector(triangular_factor(rows / norms))[0] / norms
        divisor = (
            np.abs(cauchy @ weights) + EPS * np.abs(weights).max()
        )  # which turns the linearised error into the true one
    used = weights != 0
    return Barycentric(t[support][used], f[support][used], weights[used])
