"""The one test of poles and peaks between samples: leave a neighbour out.

The samples around a suspect are fitted anew, once without the sample on its left and once without
the one on its right. A true pole or peak comes back in both fits. One that a fit made up, to meet
a single sample or to mimic a kink, moves or goes. Distances are in gaps between samples.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._base.extrema import around
from .._base.linalg import null_vector, triangular_factor
from .._base.types import EPS, NOISE, TINY, Array
from .._domains import Interval
from .._forms import Form
from .._forms.barycentric import Barycentric
from .._samples import Samples
from .noise import noise_level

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

    The square root is how far that error splits a double pole.
    """
    return min(max(STEADY, (error / (size + TINY)) ** 0.5), ROUGHLY)


def local_cubic(samples: Samples, places: Array) -> tuple[Array, Array, Array]:
    """Return the cubic through the samples around each place, its uncertainty, and those samples.

    The uncertainty is the size of the next two terms of Newton's series in the middle of the gap.
    Where they are not far below the steps between the samples, as at a kink, the series
    converges slowly, and up to a whole step is uncertain.
    """
    rows = around(samples.points, places, 6)
    z = (samples.points[rows] - places)[..., None]
    z /= z[1:2] - z[:1]
    terms = samples.values[rows].reshape(*rows.shape, -1) + 0 * z
    step = np.abs(terms[1:4] - terms[0]).max(axis=0) + TINY
    for k in range(1, len(z)):
        terms[k:] = (terms[k:] - terms[k - 1]) / (z[k:] - z[k - 1])
    middle = np.abs(terms[1:] * np.cumprod(z[:-1] - z[0] - 0.5, axis=0))
    rest = middle[min(3, len(z) - 2) :].sum(axis=0)
    cubic = terms[0] + (terms[1:4] * np.cumprod(-z[: min(3, len(z) - 1)], axis=0)).sum(axis=0)
    return cubic, rest + step * np.minimum((20 * rest / step) ** 2, 1 / PEAK), rows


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
    def _positions(self) -> Array:
        """Each pole's position, where the two samples beside it are at 0 and 1."""
        if len(self.samples) < 2:
            return self.poles + np.inf
        left, right = self.samples.points[around(self.samples.points, self.poles, 2)]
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
        for place, column, height in self._peaks():
            value = self.form(np.array([place])).ravel()[column]
            refits = self._refits(place, column)
            if not all(abs(r(np.zeros(1))[0] - value) <= ROUGHLY * height for r, _ in refits):
                yield place

    def _pole_returns(self, k: int) -> bool:
        pole, residues = self.poles[k], np.abs(self.form.residues()[k]).ravel()
        window, column = (
            around(self.samples.points, np.array([pole]), WINDOW)[:, 0],
            residues.argmax(),
        )
        gap = abs(np.diff(self.samples.points[window[:2]])[0])
        values = self.samples.values[window].reshape(len(window), -1)[:, column]
        size, error = (
            min(residues[column] / gap, np.abs(values - values[0]).max()),
            self.errors[window],
        )
        if not size > error.min():
            return False  # its term is lost in the fit's error
        # In a row of poles, each must keep its own place. Those at one place are a multiple pole.
        allowed, others = steadiness(error.max(), size), np.abs(self.poles - pole) / gap
        spacing, moves = others[others > allowed].min(initial=1), []
        centre = pole if self.samples.points.dtype.kind == "c" else pole.real
        for refit, unit in self._refits(centre, column):
            offsets = np.append(refit.poles() - (pole - centre) / unit, np.inf) / spacing
            moves.append(offsets[np.abs(offsets).argmin()])
            if not abs(moves[-1]) <= allowed:
                return False
        # The fit's own error may displace its pole, but only noise sets the new fits apart.
        apart = abs(complex(moves[0].real - moves[1].real, abs(moves[0].imag) - abs(moves[1].imag)))
        return apart <= STEADY or apart <= 2 * steadiness(self._noise, size)

    @cached_property
    def _noise(self) -> float:
        """The largest deviation that noise makes likely. In a short table, it may be anything."""
        return 3 * noise_level(self.samples) if len(self.samples) > 2 * WINDOW else np.inf

    def _peaks(self) -> Iterator[tuple[complex, int, float]]:
        """Yield the place, function and height of each suspect peak, the highest of its gap.

        A peak needs a pole near it, or a gap that is wider than between Chebyshev points.
        """
        z, t = self.samples.points, self._positions
        if len(z) < 3:
            return
        near = (np.abs(t - 0.5) < PEAK) & ~self.on_axis
        left, right = z[around(z, self.poles[near], 2)]
        offsets = (t[near].real + np.outer([-1, 0, 1], t[near].imag)).clip(
            ROUGHLY**2, 1 - ROUGHLY**2
        )
        places = np.ravel(left + (right - left) * offsets)
        if z.dtype.kind == "f":
            places = np.append(places, Interval(z[0], z[-1]).grid(2 * sum(self.form.degree) + 4))
        if not len(places):
            return
        cubic, uncertainty, rows = local_cubic(self.samples, places)
        heights = np.abs(self.form(places).reshape(cubic.shape) - cubic)
        excess = heights / (PEAK * (uncertainty + self.errors[rows].max(axis=0)[:, None]))
        (suspects,) = np.nonzero(~(excess.max(axis=1) <= 1))
        # A gap with a pole in it is judged by that pole.
        judged = set(around(z, self.poles[self.on_axis], 1)[0].tolist()) if len(suspects) else set()
        for k in suspects[np.argsort(-excess[suspects].max(axis=1))]:
            if rows[0, k] not in judged:
                judged.add(rows[0, k])
                yield places[k], int(excess[k].argmax()), heights[k, excess[k].argmax()]

    def _refits(self, centre: complex, column: int) -> Iterator[tuple[Barycentric, complex]]:
        """Yield the two new fits to one function, in the variable (x - centre) / gap, and the gap."""
        window = self.samples[around(self.samples.points, np.array([centre]), WINDOW)[:, 0]]
        gap, values = window.points[1] - window.points[0], window.values.reshape(len(window), -1)
        t = (window.points - centre) / gap
        order = np.argsort(t.real)
        for left_out in (0, 1):
            kept = order[order != left_out]
            yield _interpolant(t[kept], values[kept, column]), gap


def _interpolant(t: Array, f: Array) -> Barycentric:
    """Return the rational interpolant whose support is every other point."""
    size = np.abs(f)
    size = np.maximum(size, np.sort(size)[len(f) // 2]) + TINY  # a sample at a pole has no more say
    support, rows = slice(1 - len(t) % 2, None, 2), slice(len(t) % 2, None, 2)
    cauchy = 1 / (t[rows, None] - t[support])
    loewner = (f[rows, None] - f[support]) * cauchy / (size[rows] * np.abs(cauchy).sum(1))[:, None]
    norms = np.abs(loewner).max(axis=0, initial=EPS**2)
    weights = null_vector(triangular_factor(loewner / norms))[0] / norms
    used = weights != 0
    return Barycentric(t[support][used], f[support][used], weights[used])
