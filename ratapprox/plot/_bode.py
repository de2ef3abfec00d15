"""A stable fit's gain and phase against frequency."""

from typing import TYPE_CHECKING, Any

import numpy as np

from .._base.errors import InputError
from .._base.types import Array
from .._response import as_matrices, gain
from .._result import Approximation, read_fit
from .._summary import peak_gain
from ._layout import POINTS

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# The most entries of a matrix that are drawn. The others are like one of them, or weaker.
ENTRIES = 6


def bode(r: Approximation) -> "Figure":
    """Return a Bode plot of a stable fit and its samples, which goes on beyond their band.

    The frequency is in hertz, for points s = 2 pi i f. In discrete time it is in cycles a sample.
    A matrix shows its strongest entries, and its largest singular value.
    """
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 6), layout="constrained")
    upper, lower = figure.subplots(2, sharex=True)
    gain_over_frequency(r, upper).set(xlabel=None)
    phase_over_frequency(r, lower)
    return figure


def gain_over_frequency(r: Approximation, ax: "Axes") -> "Axes":
    """Draw the upper half of `bode`."""
    frequencies, curves, samples = _drawn(
        r, ax, lambda values: 20 * np.log10(np.abs(values) + 1e-300)
    )
    if curves[0].size > 1:
        ax.plot(
            frequencies, 20 * np.log10(gain(curves) + 1e-300), "k--", linewidth=0.8, label="gain"
        )
        ax.legend(fontsize="small", ncols=4)
    low, high = 20 * np.log10(
        [np.quantile(np.abs(samples), 0.01) + 1e-300, gain(curves).max() + 1e-300]
    )
    ax.set(
        ylabel="magnitude (dB)",
        ylim=(max(low, high - 150) - 5, high + 3),
        title=f"degree {r.degree}; peak gain {peak_gain(r)}",
    )
    return ax


def phase_over_frequency(r: Approximation, ax: "Axes") -> "Axes":
    """Draw the lower half of `bode`."""
    _drawn(r, ax, lambda values: np.degrees(np.angle(values)), leap=180)
    ax.set(ylabel="phase (degrees)", yticks=range(-180, 181, 90))
    return ax


def _drawn(
    r: Approximation, ax: "Axes", part: Any, leap: float = np.inf
) -> tuple[Array, Array, Array]:
    """Draw a part of the values, and break a line where it leaps. Return what it was taken of."""
    if (response := read_fit(r)._response) is None or r._samples is None:
        raise InputError("A Bode plot needs a fit by least_squares with stable=True or passive=.")
    samples, discrete = r._samples[:: len(r._samples) // POINTS + 1], response.axis.discrete
    own = (np.angle(samples.points) if discrete else samples.points.imag) / (2 * np.pi)
    values = as_matrices(samples.values)
    values, own = np.where(own[:, None, None] < 0, values.conj(), values), np.abs(own)
    low, high = own[own > 0].min(), own.max()
    # A narrow band stays wide enough to see.
    margin = min(max((high / low) ** 0.5, 1.01), 10)
    f = np.union1d(
        np.geomspace(low / margin, min(high * margin, 0.5 if discrete else np.inf), POINTS // 2),
        own[own > 0],
    )
    curves = as_matrices(r(np.exp(2j * np.pi * f) if discrete else 2j * np.pi * f))
    strongest = np.argsort(-np.abs(values).mean(axis=0), axis=None, kind="stable")[:ENTRIES]
    for k, (i, j) in enumerate(
        zip(*np.unravel_index(np.sort(strongest), values.shape[1:]), strict=True)
    ):
        ax.plot(own, part(values[:, i, j]), ".", color=f"C{k}", alpha=0.4, markersize=3)
        y = part(curves[:, i, j])
        y[np.abs(np.diff(y, prepend=y[0])) > leap] = np.nan
        ax.plot(f, y, color=f"C{k}", linewidth=0.9, label=f"{i + 1}, {j + 1}")
    ax.set(xscale="log" if high > 10 * low else "linear", xlim=f[[0, -1]])
    ax.set_xlabel("frequency (cycles a sample)" if discrete else "frequency (Hz)")
    return f, curves, values
