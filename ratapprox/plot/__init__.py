"""Pictures of a fit. Each function draws on the Axes that it is given, or on the current ones."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .._base.errors import InputError, require
from .._base.types import Array, Range
from .._domains import is_infinite
from .._input.arguments import read_box
from .._input.callables import call
from .._result import Approximation, read_fit
from .._samples import Samples
from ._bode import bode, gain_over_frequency, phase_over_frequency
from ._layout import POINTS, Track, scale, track, view

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

require("matplotlib", "plot")

__all__ = [
    "bode",
    "convergence",
    "error",
    "error_curve",
    "error_map",
    "fit",
    "gain_over_frequency",
    "phase",
    "phase_over_frequency",
    "poles",
    "summary",
]

# The pixels along each side of a phase portrait.
PIXELS = 500


def fit(r: Approximation, ax: "Axes | None" = None) -> "Axes":
    """Draw a fit in one variable over its samples, along the line or curve that they lie on.

    Complex values are drawn by their real and imaginary parts, and a frequency response by its
    modulus. The axis is logarithmic where the points span decades. A real fit by `least_squares`
    has a band of two standard errors on each side.
    """
    along, ax = track(r, _samples(r, 1)), _axes(ax)
    (x, z), values = along.finer(), along.samples.values
    parts: dict[str, Any] = {"r": np.real}
    if np.iscomplexobj(values):
        by_parts = {"real part": np.real, "imaginary part": np.imag}
        parts = {"|r|": np.abs} if along.label == "frequency" else by_parts
    dots: Any = {"color": "0.7", "markersize": 3} if len(values) > 100 else {"color": "0.3"}
    curve = r(z).reshape(len(z), -1)
    for name, part in parts.items():
        if r.error is not None:
            ax.plot(along.x, part(values).reshape(len(values), -1), ".", **dots)
        ax.plot(x, part(curve), linewidth=1.2)[0].set_label(name)
    has_band = r.method == "least squares" and along.samples.is_real and _band(ax, r, x)
    if len(parts) > 1 or has_band:
        ax.legend(fontsize="small")
    _labelled(ax, r, along, "r" if len(parts) > 1 else name, f"{r.method}, degree {r.degree}")
    size = np.concatenate([part(values).ravel() for part in parts.values()])
    if ax.get_xscale() == "log" and 0 < 100 * size.min() < size.max():
        ax.set_yscale("log")
    return ax


def _band(ax: "Axes", r: Approximation, x: Array) -> bool:
    """Draw two standard errors on each side, if the samples can tell the noise."""
    try:
        middle, width = r(x).reshape(len(x), -1), 2 * r.standard_error(x).reshape(len(x), -1)
    except InputError:
        return False
    limits = ax.get_ylim()
    for k, (y, half) in enumerate(zip(middle.T, width.T, strict=True)):
        label = None if k else "2 standard errors"
        ax.fill_between(x, y - half, y + half, color=f"C{k}", alpha=0.2, linewidth=0, label=label)
    room = (limits[1] - limits[0]) / 2
    ax.set_ylim(*np.clip(ax.get_ylim(), limits[0] - room, limits[1] + room))
    return True


def error(
    r: Approximation, ax: "Axes | None" = None, *, f: Callable[..., Any] | None = None
) -> "Axes":
    """Draw the weighted error on the samples, with the alternation points and the lower bound.

    A complex error is drawn by its modulus. Given the function `f`, draw f - r between real
    samples too. A fit with `digits` has enough samples, and does not use it.
    """
    along, ax = track(r, _measured(r)), _axes(ax)
    residual = along.samples.residual(r._form)
    signs, residual = (1,) if np.iscomplexobj(residual) else (1, -1), _columns(residual)
    ax.plot(along.broken(along.x), along.broken(residual), ".-", linewidth=0.6, markersize=2)
    if f is not None and r._domain.ranges is not None and not r.digits:
        x = along.finer()[0]
        between = np.full((len(x), residual.shape[1]), np.nan)
        drawn = ~np.isnan(x)
        between[drawn] = _columns(call(f, x[drawn]) - r(x[drawn]))
        ax.plot(x, between, color="0.5", linewidth=0.5, label="f - r")
    if r.alternation_points is not None:
        heights = np.interp(r.alternation_points, along.x, residual[:, 0])
        ax.plot(r.alternation_points, heights, "o", fillstyle="none", label="alternation points")
    for sign in signs if r.lower_bound else ():
        label = "lower bound" if sign > 0 else None
        ax.axhline(sign * (r.lower_bound or 0), color="k", linestyle=":", label=label)
    if ax.get_legend_handles_labels()[0]:
        ax.margins(y=0.25)
        ax.legend(fontsize="small", loc="lower center", ncols=3)
    if len(signs) == 1:
        ax.set_ylim(bottom=0, top=1.15 * (r.error or 1))
    name = "f - r" if along.samples.weights is None else "weight (f - r)"
    name = name if len(signs) > 1 else f"|{name}|"
    return _labelled(ax, r, along, name, f"error {r.error:.3g}")


def error_curve(r: Approximation, ax: "Axes | None" = None) -> "Axes":
    """Draw the weighted error in the complex plane. A best fit's often stays near a circle."""
    along, ax = track(r, _measured(r)), _axes(ax)
    residual = along.broken(along.samples.residual(r._form).reshape(len(along.x), -1))
    ax.plot(residual.real, residual.imag, linewidth=0.7)
    if r.lower_bound:
        circle = r.lower_bound * np.exp(2j * np.pi * np.linspace(0, 1, 200))
        ax.plot(circle.real, circle.imag, "k:", label="lower bound")
        ax.legend(fontsize="small", loc="center")
    side = 1.15 * (r.error or 1)
    return _plane(ax, ((-side, side), (-side, side)), "error curve")


def poles(r: Approximation, ax: "Axes | None" = None) -> "Axes":
    """Draw the poles and zeros in the complex plane, beside the samples. Far ones are counted."""
    ax = _axes(ax)
    return _plane(ax, _marked(r, ax, None, "0.7", ("C0", "C3")), "poles and zeros")


def phase(
    r: Approximation, ax: "Axes | None" = None, *, limits: tuple[Range, Range] | None = None
) -> "Axes":
    """Draw a phase portrait: the argument of r as a colour, with the poles, zeros and samples.

    All colours meet at each pole and zero. `limits` is the range of the real part, and that of the
    imaginary part.
    """
    if read_fit(r)._univariate("phase").shape:
        raise InputError("A phase portrait needs a fit of one function, and this fit has several.")
    ax, given = _axes(ax), limits and read_box(limits, 2, name="limits")
    shown = _marked(r, ax, given, "k", ("w", "k"))
    x, y = (np.linspace(low, high, PIXELS) for low, high in shown)
    form = r._agreement.barycentric if r.digits else r._form  # colours need no digits
    look: Any = {"cmap": "hsv", "vmin": 0, "vmax": 2 * np.pi, "interpolation": "nearest"}
    angles = np.mod(
        np.angle(form(np.ravel(x + 1j * y[:, None])).reshape(PIXELS, PIXELS)),
        2 * np.pi,
    )
    image = ax.imshow(angles, origin="lower", extent=(*shown[0], *shown[1]), **look)
    ax.figure.colorbar(image, ax=ax, label="argument of r")
    return _plane(ax, shown, "phase portrait")


def convergence(r: Approximation, ax: "Axes | None" = None) -> "Axes":
    """Draw the error after each step of `history`, by the kind of step."""
    history, ax = read_fit(r).history, _axes(ax)
    for kind in dict.fromkeys(step.kind for step in history):
        steps = [(k, step.error) for k, step in enumerate(history) if step.kind == kind]
        ax.plot(*np.transpose(steps), ".", label=kind)
    if r.lower_bound:
        ax.axhline(r.lower_bound, color="k", linestyle=":", label="lower bound")
    if any(0 < step.error < np.inf for step in history):
        ax.set_yscale("log")
        ax.legend(fontsize="small")
    ax.set(xlabel="step", ylabel="error", title="convergence")
    return ax


def error_map(r: Approximation, ax: "Axes | None" = None) -> "Axes":
    """Draw the weighted error of a fit in two variables. Of several functions, the largest."""
    samples, ax = _measured(r, 2, thinned=False), _axes(ax)
    residual = _columns(samples.residual(r._form))
    residual = residual[np.arange(len(residual)), np.abs(residual).argmax(axis=1)]
    look = {"cmap": "RdBu", "vmin": -(r.error or 1e-300), "vmax": r.error or 1e-300}
    across, labels = zip(*map(_coordinate, samples.points.T, ("first", "second")), strict=True)
    (x, i), (t, j) = (np.unique(axis, return_inverse=True) for axis in across)
    image: Any
    if len(x) * len(t) <= 2 * len(samples):
        grid = np.full((len(t), len(x)), np.nan)
        grid[j, i] = residual
        image = ax.pcolormesh(x, t, grid, **look)  # type: ignore[arg-type]
    else:
        image = ax.scatter(x[i], t[j], 8, residual, **look)  # type: ignore[arg-type]
    ax.figure.colorbar(image, ax=ax, label="weight (f - r)")
    ax.set(xlabel=labels[0], ylabel=labels[1], title=f"error {r.error:.3g}")
    return ax


def summary(r: Approximation, *, labels: Sequence[str] = ()) -> "Figure":
    """Return a new figure with every picture that suits the fit. It needs no display.

    `labels` are the names of the variables, and then of the values, for the axes.
    """
    from matplotlib.figure import Figure

    pictures: list[Any] = [fit] * (read_fit(r).variables == 1)
    pictures += [error_map] * (r.variables == 2 and r.error is not None)
    in_plane = r._domain.ranges is None or (r._samples is not None and not r._samples.is_real)
    if r.variables == 1:
        pictures += [error, error_curve][: (1 + in_plane) * (r.error is not None)]
        pictures += [poles, phase][: 1 + (in_plane and not r._form.shape)]
    if r._response:
        pictures = [gain_over_frequency, phase_over_frequency, error, poles]
    pictures += [convergence] * (not r._response) * bool(r.history or not pictures)
    rows, columns = -(-len(pictures) // 2), min(len(pictures), 2)
    figure = Figure(figsize=(5.5 * columns, 4 * rows), layout="constrained")
    for k, draw in enumerate(pictures):
        ax = draw(r, figure.add_subplot(rows, columns, k + 1))
        if r._response and draw is error and not r._response.axis.discrete:
            ax.set_xlabel("angular frequency (rad/s)")
        # A name is text, whatever dollar signs it holds.
        if labels and draw in (fit, error, error_map) and not in_plane:
            ax.set_xlabel(labels[0], parse_math=False)
            if draw is not error and len(labels) > 1:
                ax.set_ylabel(labels[1], parse_math=False)
    return figure


def _axes(ax: "Axes | None") -> "Axes":
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.gca()


def _coordinate(z: Array, which: str) -> tuple[Array, str]:
    """Return the real number that tells a variable's values apart, and its label."""
    if not z.imag.any():
        return z.real, f"{which} variable"
    if not np.ptp(z.real):
        return z.imag, f"{which} variable, imaginary part"
    return np.angle(z - z.mean()), f"{which} variable, angle about its mean"


def _samples(r: Approximation, variables: int, *, thinned: bool = True) -> Samples:
    samples = read_fit(r)._samples
    if samples is None or r.variables != variables:
        raise InputError(f"This picture needs a fit to samples in {variables} variable(s).")
    return samples[:: len(samples) // POINTS + 1] if thinned else samples


def _measured(r: Approximation, variables: int = 1, *, thinned: bool = True) -> Samples:
    if read_fit(r).error is None:
        raise InputError("This picture needs a fit to samples, whose error was measured.")
    return _samples(r, variables, thinned=thinned)


def _columns(values: Array) -> Array:
    return (np.abs(values) if np.iscomplexobj(values) else values).reshape(len(values), -1)


def _marked(r: Approximation, ax: "Axes", shown: Any, grey: str, colours: tuple[str, str]) -> Any:
    """Mark the samples, zeros and poles. Return the limits of the view, unless they are `shown`."""
    places, z = read_fit(r)._univariate("poles").poles(), r._agreement.samples.points
    zeros, z = places[:0] if r._form.shape else r._form.zeros(), z[:: len(z) // POINTS + 1]
    if is_infinite(r._domain):
        z = z[np.abs(z) <= max(2 * np.abs(places).max(initial=1), np.abs(z).min())]
    if r.error is not None:
        ax.plot(z.real, z.imag, ".", color=grey, markersize=2, label="samples")
    if not r._form.shape:
        ax.plot(zeros.real, zeros.imag, "o", color=colours[0], fillstyle="none", label="zeros")
    ax.plot(places.real, places.imag, "x", color=colours[1], label="poles")
    roots = np.append(places, zeros)
    (left, right), (low, high) = shown = shown or view(z, roots)
    hidden = np.count_nonzero(
        roots != roots.real.clip(left, right) + 1j * roots.imag.clip(low, high)
    )
    title = f"{hidden} out of view" if hidden else None
    ax.legend(fontsize="small", title=title, title_fontsize="small", facecolor="0.9")
    return shown


def _plane(ax: "Axes", shown: tuple[Range, Range], title: str) -> "Axes":
    ax.set(xlabel="real part", ylabel="imaginary part", title=title, aspect="equal")
    ax.set(xlim=shown[0], ylim=shown[1])
    ax.ticklabel_format(scilimits=(-2, 4))
    return ax


def _labelled(ax: "Axes", r: Approximation, along: Track, ylabel: str, title: str) -> "Axes":
    ax.set(xlabel=along.label, ylabel=ylabel, title=title)
    kind, options = scale(r, along)
    ax.set_xscale(kind, **options)
    if kind == "symlog":
        # Far beyond its poles, a fit on an infinite interval is constant.
        reach = 1e3 * np.abs([*r._form.poles(), np.abs(along.x).min(), 1]).max()
        ax.set_xlim(
            *along.x[[0, -1]].clip(-reach, reach) if is_infinite(r._domain) else along.x[[0, -1]]
        )
        ax.locator_params("x", numticks=7)
    return ax
