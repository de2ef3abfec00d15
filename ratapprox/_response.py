"""A fit as a linear system: its state space, and its largest gain over all frequencies."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ._base.errors import InputError
from ._base.extrema import climb, local_maxima
from ._base.threads import one_thread
from ._base.types import EPS, TINY, Array
from ._domains.axis import Axis, on_unit_circle
from ._forms import Form
from ._forms.partial_fractions import PartialFractions
from ._samples import Samples

StateSpace = tuple[Array, Array, Array, Array]

# The share by which a level lies above the highest peak found, when it is proved to be above all.
PROVED = 1e-8
# The Hamiltonian matrix has twice this many rows, and its eigenvalues take about a minute.
MAX_STATES = 2500


def gain(matrices: Array) -> Array:
    """Return each matrix's largest singular value."""
    if 1 in matrices.shape[1:]:
        return np.asarray(
            np.hypot.reduce(
                np.abs(matrices).reshape(len(matrices), max(matrices.shape[1:])), axis=1
            )
        )
    unit = np.abs(matrices).max(initial=TINY)
    scaled = matrices / unit
    return np.asarray(unit * np.linalg.eigvalsh(scaled.conj().mT @ scaled)[:, -1].clip(0) ** 0.5)


def activity(matrices: Array) -> Array:
    """Return how far each matrix's Hermitian part is from positive semidefinite."""
    return np.asarray(-np.linalg.eigvalsh(matrices + matrices.conj().mT)[:, 0] / 2)


Measure = Callable[[Array], Array]
# Each kind of passivity keeps a measure below a level.
PASSIVE: dict[str, tuple[Measure, float]] = {
    "scattering": (gain, 1.0),
    "impedance": (activity, 0.0),
}


def as_matrices(values: Array) -> Array:
    """Return values at points with one row for each output, and one column for each input."""
    if values.ndim > 3:
        raise InputError(f"A system has a matrix at each point, not shape {values.shape[1:]}.")
    return values.reshape(values.shape + (1,) * (3 - values.ndim))


@dataclass(frozen=True, eq=False)
class Response:
    """A real function whose numerator's degree is at most its denominator's."""

    form: PartialFractions
    axis: Axis
    # The size of the samples. An impedance may be far larger at a pole beyond them.
    size: float = 1.0

    @classmethod
    def of_stable(cls, form: Form, samples: Samples | None) -> "Response | None":
        """Return the response, if this is a stable fit that stays bounded."""
        if not (isinstance(form, PartialFractions) and form.real and len(form.series) <= 1):
            return None
        if samples is None or samples.points.dtype.kind != "c" or len(form.shape) > 2:
            return None
        axis = Axis(discrete=on_unit_circle(samples.points))
        return cls(form, axis) if (axis.s(form.poles()).real < 0).all() else None

    @property
    def states(self) -> int:
        return self.form.degree[1] * (self.form.shape[1] if len(self.form.shape) > 1 else 1)

    def at(self, frequencies: Array) -> Array:
        return as_matrices(self.form(self.axis.points(frequencies)))

    def state_space(self) -> StateSpace:
        return _realisation(*self._terms)

    @cached_property
    def _terms(self) -> tuple[Array, Array, Array]:
        """The poles, their residues and the constant, as matrices."""
        constant = self.form.columns[1][:1].reshape(1, *self.form.shape).real
        return self.form.poles(), as_matrices(self.form.residues()), as_matrices(constant)[0]

    def peaks(self, measure: Measure, more: Array | None = None) -> tuple[Array, Array]:
        """Return the frequencies and heights of the higher peaks, from a grid and `more` points."""
        grid = np.union1d(self.axis.grid(self.form.poles()), [] if more is None else more)
        heights = measure(self.at(grid))
        found, size = local_maxima(heights), heights.max() if measure is gain else self.size
        found = found[heights[found] >= heights.max() - size / 10]
        around = grid[(found + np.array([[-1], [0], [1]])).clip(0, len(grid) - 1)]
        return climb(lambda w: measure(self.at(w)), around, PROVED / 100 * size)

    @one_thread
    def highest(self, measure: Measure) -> float:
        """Return a level that the measure exceeds at no frequency, barely above the least such.

        The frequencies where it crosses a level are imaginary eigenvalues of a Hamiltonian matrix,
        so it can be higher only between those. Bruinsma and Steinbuch, "A fast algorithm to compute
        the H-infinity-norm of a transfer function matrix" (1990).
        """
        if self.states > MAX_STATES:
            raise InputError(
                f"The model has {self.states:,} states, and the limit for a proof over all "
                f"frequencies is {MAX_STATES:,}. Lower deg, or fit fewer ports."
            )
        top = self.peaks(measure)[1].max()
        size, rounding = (top, self._rounding(top)) if measure is gain else (self.size, 0.0)
        while True:
            level = float(top + PROVED * size + rounding)
            if not (self.states and size):
                return float(top)
            marks = self._crossings(measure, level, size)
            between = marks[1:] / 2 + marks[:-1] / 2
            if not len(between) or measure(self.at(between)).max() <= level:
                return level
            top = self.peaks(measure, between)[1].max()

    def _rounding(self, top: float) -> float:
        """Return how far rounding can lift the gain above its top, where the terms cancel."""
        (poles, residues, constant), grid = self._terms, self.axis.grid(self.form.poles())
        terms = gain(residues) / np.abs(self.axis.points(grid)[:, None] - poles)
        rounding = 2 * EPS * (terms.sum(axis=1) + np.abs(constant).sum())
        return float(max((gain(self.at(grid)) + rounding).max() - top, 0))

    def _crossings(self, measure: Measure, level: float, size: float) -> Array:
        """Return the imaginary parts of all eigenvalues, as rounding moves some off the axis."""
        poles, residues, constant = self._terms
        if self.axis.discrete:
            factor = 1 / (1 + poles)[:, None, None]
            constant, residues = (
                constant - (residues * factor).sum(0).real,
                2 * residues * factor**2,
            )
        poles = self.axis.s(poles)
        unit = np.exp(np.log(np.abs(poles)).mean())
        a, b, c, d = _realisation(poles / unit, residues / unit / size, constant / size)
        one = np.eye(d.shape[1])
        if measure is gain:
            q, s, r = c.T @ c, c.T @ d, d.T @ d - (level / size) ** 2 * one
        else:
            q, s, r = 0 * a, c.T, d + d.T + 2 * level / size * one
        from_s, from_b = np.split(np.linalg.solve(r, np.hstack([s.T, b.T])), 2, axis=1)
        closed = a - b @ from_s
        hamiltonian = np.block([[closed, -b @ from_b], [s @ from_s - q, -closed.T]])
        return np.unique(np.append(unit * np.abs(np.linalg.eigvals(hamiltonian).imag), 0))

    def made_passive(self, kind: str) -> PartialFractions:
        """Return the function scaled, or with a resistance added, just enough to be passive."""
        measure, limit = PASSIVE[kind]
        if (top := self.highest(measure)) <= limit:
            return self.form
        if measure is gain:
            return self.form.scaled(limit / top)
        resistance = (top * np.eye(len(self._terms[2]))).reshape(1, *self.form.shape)
        return replace(
            self.form,
            series=self._terms[2].reshape(resistance.shape) + resistance,
            degree_bound=None,
        )

    @cached_property
    def peak_gain(self) -> float:
        return self.highest(gain)


def _realisation(poles: Array, residues: Array, constant: Array) -> StateSpace:
    """Return a block for each real pole or pair, with a state for each input. B and C are alike."""
    inputs, count = constant.shape[1], len(poles)
    a, b, c, k = np.zeros((count, count)), np.zeros(count), np.zeros((count, *constant.shape)), 0
    for pole, residue in zip(poles[poles.imag >= 0], residues[poles.imag >= 0], strict=True):
        b[k] = np.sqrt(np.abs(residue).max()) or 1.0
        if pole.imag:
            a[k : k + 2, k : k + 2] = [[pole.real, pole.imag], [-pole.imag, pole.real]]
            c[k : k + 2] = 2 * residue.real / b[k], 2 * residue.imag / b[k]
        else:
            a[k, k], c[k] = pole.real, residue.real / b[k]
        k += 1 + bool(pole.imag)
    one, outputs = np.eye(inputs), c.swapaxes(0, 1).reshape(len(constant), count * inputs)
    return np.kron(a, one), np.kron(b[:, None], one), outputs, constant.copy()
