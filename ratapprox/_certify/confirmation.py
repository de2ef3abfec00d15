"""The one test of poles and peaks between samples: leave a neighbour out.

The samples around a suspect are fitted anew, once without the sample on its left and once without
the one on its right. A true pole or peak comes back in both fits. One that a fit made up, to meet
a single sample or to mimic a kink, moves or goes. Distances are in gaps between samples.
"""

from collections.abc import Iterator
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from .._base.extrema import around
from .._base.types import NOISE, TINY, Array
from .._domains import Domain, Interval
from .._forms import Form
from .._forms.barycentric import Barycentric
from .._forms.interpolants import local_cubic, loewner_fit
from .._samples import Samples

# How far a true pole may move. Three times as much keeps thrice the made-up poles in the sweep.
# Rounding splits a double real pole by less, so a pole this near the axis counts as on it.
STEADY = 1e-3
# How much a true peak may change, and the most that a pole may move in the noisiest samples.
ROUGHLY = 0.1
# The samples that are fitted anew. With 16 the sweep loses twice the true poles; 32 gain nothing.
WINDOW = 20
# A peak is suspect where r leaves the local cubic by this many times the error beside it.
PEAK = 3
# Where to look for a pole's peak: in its heights from its foot, and in gaps from the left sample.
ACROSS, NEXT_GAPS = np.array([[-1.0], [0], [1]]), np.array([[-0.5], [1.5]])

# The new fits depend on the samples alone, so all candidates for the same samples share them.
_refits: WeakKeyDictionary[Samples, dict[tuple[int, ...], Barycentric]] = WeakKeyDictionary()


def steadiness(error: float, size: float) -> float:
    """Return how far a true pole may move, where its term has this size and the fit this error.

    Such an error splits a double pole by about the square root of their ratio.
    """
    return min(max(STEADY, PEAK * (error / (size + TINY)) ** 0.5), ROUGHLY)


class Neighbourhood:
    """The poles of a fit in one variable, among the distinct samples that carry weight.

    A pole's position is 0 at the first of the two samples `beside` it, and 1 at the second. It is
    `on_axis` between them, or so near to one that r can meet it and miss it just beside.
    """

    def __init__(self, form: Form, samples: Samples, misses: Array, domain: Domain) -> None:
        errors = misses + NOISE * samples.usual_scale
        if samples.weights is not None and (counted := samples.weights > 0).any():
            errors = errors[counted] / samples.weights[counted]
            samples = samples if counted.all() else samples[counted]
        if len(samples.groups) < len(samples):
            samples, errors = samples.merged(), np.maximum.reduceat(errors, samples.groups)
        self.form, self.samples, self.errors, self.poles = form, samples, errors, form.poles()
        self.beside = samples.points[around(samples.points, self.poles, 2)][[0, -1]]
        self.positions = t = (self.poles - self.beside[0]) / (self.beside[1] - self.beside[0])
        if (z := samples.points).dtype.kind == "c" and (near := np.abs(t - 0.5) < PEAK).any():
            # Between two curves, a pole's nearest samples are no neighbours, and leave no gap.
            first, second = self.beside[:, near]
            spacing = np.abs(z[around(z, first, WINDOW // 2)[-1]] - first)
            t[near] += 2j * PEAK * (np.abs(second - first) > spacing) * np.copysign(1, t[near].imag)
        self.on_axis = (np.abs(t.real - 0.5) <= 0.5 + STEADY**2) & (np.abs(t.imag) < STEADY)
        self.domain = domain
        self.on_axis &= ~self.between_parts(self.poles)
        self._returns = dict[int | np.integer, bool]()

    def between_parts(self, places: Array) -> Array:
        """Say which places lie beside a gap of a union of intervals, where r is free."""
        if len(self.domain.parts) < 2 or self.samples.box is None:
            return np.zeros(len(places), bool)
        return ~self.domain.holds(places.real)

    def unconfirmed(self) -> Iterator[complex]:
        """Yield the places of the unconfirmed poles, the strongest first, and then the peaks'."""
        for k in sorted(self.on_axis.nonzero()[0], key=lambda k: -self._residues[k].max()):
            # Of a real fit's conjugate pair, one pole speaks for both.
            if not ((self.samples.is_real and self.poles[k].imag < 0) or self._pole_returns(k)):
                yield self.poles[k]
        for place, column, value, height in self._peaks:
            window, at = self._window(place), np.array([place])
            values = (self._refit(window, column, 2, k)(at)[0] for k in (0, 1))
            if not all(abs(new - value) <= ROUGHLY * height for new in values):
                # Noise can lift a double pole off the axis, to any height.
                flat = np.flatnonzero(np.abs(self.positions.imag) < ROUGHLY)
                in_gap = flat[self.beside[0, flat] == self.samples.points[window[0]]]
                if not any(map(self._pole_returns, in_gap)):
                    yield place

    def has_confirmed_pole(self) -> bool:
        return any(map(self._pole_returns, self.on_axis.nonzero()[0]))

    def _pole_returns(self, k: int | np.integer) -> bool:
        if k not in self._returns:
            self._returns[k] = self._test_pole(k)
        return self._returns[k]

    @cached_property
    def _residues(self) -> Array:
        """Their moduli, with a row for each pole and a column for each function."""
        shape = len(self.poles), self.samples.values[0].size
        return np.asarray(np.abs(self.form.residues()).reshape(shape))

    @cached_property
    def terms(self) -> Array:
        """The size of each pole's term, at the sample where it is largest."""
        return np.asarray(self._residues.max(axis=1) / np.abs(self.beside - self.poles).min(axis=0))

    def _test_pole(self, k: int | np.integer) -> bool:
        pole, residues = self.poles[k], self._residues
        window, column = self._window(pole), int(residues[k].argmax())
        gap, f = abs(self.beside[1, k] - self.beside[0, k]), self._values(window, column)
        sizes = np.minimum(residues[:, column] / gap, np.abs(f - f[0]).max())
        error = self.errors[window].max()
        if not sizes[k] > PEAK * self.errors[window].min():
            return False  # its term is lost in the fit's error
        # In a row of poles, each must keep its own place. Those at one place are a multiple pole.
        allowed, others = steadiness(error, sizes[k]), np.abs(self.poles - pole) / gap
        unit = gap * others[(others > allowed) & (sizes > STEADY * sizes[k])].min(initial=1)

        def noise() -> float:
            """Return how far a new fit misses two samples that are away from the pole."""
            if len(window) < WINDOW // 2:
                return float(error)
            held = [len(window) - 3, len(window) - 6]
            predicted = self._refit(window, column, 2, *held)(self.samples.points[window[held]])
            return float(min(np.abs(predicted - f[held]).max(), error))

        def returns(stride: int) -> bool:
            places = []
            for left_out in (0, 1):
                poles = np.append(self._refit(window, column, stride, left_out).poles(), np.inf)
                places.append(poles[np.abs(poles - pole).argmin()])
                if not abs(places[-1] - pole) <= allowed * unit:
                    return False
            # The fit's own error may displace its pole, but only noise sets the new fits apart.
            apart = min(abs(places[0] - places[1]), abs(places[0] - places[1].conjugate())) / unit
            return bool(apart <= STEADY or apart <= 2 * steadiness(noise(), sizes[k]))

        if allowed < ROUGHLY:
            return returns(2)
        # Interpolation amplifies noise, so noisy samples are also tried with a cubic over a cubic.
        level = noise()
        noisy = steadiness(level, sizes[k]) == ROUGHLY
        return level < ROUGHLY * sizes[k] and (returns(2) or (noisy and returns(WINDOW // 3)))

    @cached_property
    def _peaks(self) -> list[tuple[complex, int, complex, float]]:
        """The place, function, value and height of the highest suspect peak in each gap.

        A peak needs a pole near it, or a gap that is wider than between Chebyshev points.
        """
        z, near = self.samples.points, (np.abs(self.positions - 0.5) < PEAK) & ~self.on_axis
        t, parts = self.positions[near], [z[:0]]
        left, right = self.beside[:, near]
        if len(t):
            offsets = (t.real + ACROSS * t.imag).clip(ROUGHLY**2, 1 - ROUGHLY**2)
            parts.append((left + (right - left) * offsets).ravel())
        if z.dtype.kind == "f":
            if len(t):  # a swing, unlike a kink, goes on into the next gaps
                parts.append((left + (right - left) * NEXT_GAPS).ravel().clip(z[0], z[-1]))
            grid = Interval(z.item(0), z.item(-1)).grid(2 * sum(self.form.degree) + 4)
            gaps = z[1:-1].searchsorted(grid)
            parts.append(grid[1:-1][gaps[:-2] == gaps[2:]])
        places = np.concatenate(parts)
        places = places[~self.between_parts(places)]
        if len(z) < 3 or not len(places):
            return []
        cubic = local_cubic(self.samples, places)
        values, rows = self.form(places).reshape(cubic.values.shape), cubic.rows
        heights = np.abs(values - cubic.values)
        allowed = 2 * cubic.smooth + PEAK * self.errors[rows].max(axis=0)[:, None]
        if (heights <= allowed).all():
            return []
        # The pole that rounds off a kink is close, and does not lie flat to the axis as a spike's
        # does. From more than half a gap away, it must also bend r the way that the tail does.
        distance, to_sample = np.abs(t - t.real.clip(0, 1)), np.minimum(np.abs(t), np.abs(t - 1))
        close = np.abs(places[:, None] - self.poles[near]) < 2 * np.abs(right - left)
        close &= 2 * PEAK * distance > to_sample
        bent = ((values - cubic.values) * cubic.tail.conj()).real > 0
        at_kink = (close[:, None] & ((distance < 0.5) | bent[..., None])).any(axis=2)
        # A close fit to ReLU needs 1.25 times the cubic's uncertainty there.
        excess = np.fmin(heights / (allowed + 1.5 * cubic.kinked * at_kink), np.inf)
        # A gap with a pole on the axis is judged by that pole.
        worst, judged = excess.max(axis=1), set(self.beside[0, self.on_axis].tolist())
        found = []
        for k in sorted((worst > 1).nonzero()[0], key=worst.__getitem__, reverse=True):
            if z[rows[0, k]] not in judged:
                judged.add(z[rows[0, k]])
                found.append((places[k], j := int(excess[k].argmax()), values[k, j], heights[k, j]))
        return found

    def _window(self, place: complex) -> Array:
        return around(self.samples.points, np.array([place]), WINDOW)[:, 0]

    def _values(self, window: Array, column: int) -> Array:
        return self.samples.values[window].reshape(len(window), -1)[:, column]

    def _refit(self, window: Array, column: int, stride: int, *left_out: int) -> Barycentric:
        """Return a new fit to one function, on the window less these entries."""
        known, key = _refits.setdefault(self.samples, {}), (*window[:2], column, stride, *left_out)
        if key not in known:
            z, kept = self.samples.points, np.delete(window, left_out)
            kept = kept[np.argsort((z[kept] / (z[window[1]] - z[window[0]])).real)]
            known[key] = loewner_fit(z[kept], self._values(kept, column), stride)
        return known[key]
