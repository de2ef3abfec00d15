"""Rational functions, networks, a polynomial and a spline, side by side on the user's data."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from .._base.errors import InputError, collected_warnings, warn
from .._base.progress import progress
from .._base.types import NOISE, Array, Function, NamedDomain, Points
from .._input.arguments import read_box, read_choice, read_count
from .._input.points import is_domain
from .._input.samples import read_samples
from .._samples import Samples
from .comparison import Comparison, evaluated, misses
from .contenders import Entry, read_methods
from .task import Fitted, Task

MAX_PARAMETERS, LEAST_SAMPLES = 2000, 10
# The points that stand for a domain, and the fresh ones at which a callable is tested.
DOMAIN_POINTS, FRESH_POINTS = 1000, 20_000


def compare(
    f: Function,
    points: Points,
    *,
    parameters: int = 40,
    loss: str = "uniform",
    methods: Sequence[str | Mapping[str, Any] | Callable[..., Any]] | None = None,
    seed: int = 0,
    held_out: tuple[Function, Points] | None = None,
) -> Comparison:
    """Find out which method suits your data, by fitting it with each at the same size.

    Parameters
    ----------
    f : callable or array_like
        One real function, or its values at `points`.
    points : array_like or tuple of array_like
        Real points, as for `minimax`. With a callable, an interval or a box stands for an even
        grid of about 1,000 points.
    parameters : int
        Each method gets this many, within 10%.
    loss : {"uniform", "mse"}
        What each method minimises, and the errors measure: the maximum, or the mean square.
    methods : sequence of str, dict or callable, optional
        By default those that suit the loss among "minimax", "least squares", "AAA", "polynomial",
        "spline", "ReLU", "tanh", "learnt rational", "XNet" and "CauchyNet". There are also
        "differential correction", "bisection", "fixed rational", "GELU", "PAU", "sine" and
        "learnt cubic". A function ``fit(values, points)`` of your own gets points of shape (N,) or
        (N, variables), and returns an `Approximation` or a function of such points.
        A dict has any of these as its "method", perhaps a "label" for the row, and the options of
        the fit or of `nn.train`. "deg", or a network's "width", takes the place of `parameters`,
        and "depth" is the number of hidden layers.
    seed : int
        Picks the held-out points, and the networks' starts.
    held_out : (f, points), optional
        Further samples, to test on. The methods are then fitted on all of `points`.

    Returns
    -------
    Comparison
        It prints as a table, ranked by the error on points that no method has seen.

    Notes
    -----
    A callable is fitted on all the points, and tested on 20,000 fresh ones. Of data, a fifth is
    held out, and the models are those of the other four fifths. `error` is on all of `points`.

    Examples
    --------
    >>> x = np.linspace(-1, 1, 300)
    >>> found = compare(np.abs, x, parameters=21, methods=["minimax", "polynomial"])
    >>> [row["method"] for row in found.rows], round(float(found.best(0.5)), 3)
    (['minimax', 'polynomial'], 0.5)
    """
    parameters = read_count("parameters", parameters, 2, MAX_PARAMETERS)
    seed = read_count("seed", seed)
    read_choice("loss", loss, ("uniform", "mse"))
    samples, rng = _read(f, points, LEAST_SAMPLES), np.random.default_rng(seed)
    entries = read_methods(methods, loss, samples.variables)
    fitted, tested = _parts(f, samples, held_out, rng)
    everywhere = np.concatenate([samples.points, tested.points]).reshape(-1, samples.variables)
    box = tuple(zip(everywhere.min(axis=0).tolist(), everywhere.max(axis=0).tolist(), strict=True))
    task, rows, models = Task(fitted, box, parameters, loss, seed), [], {}
    between = _among(samples, np.random.default_rng(0))
    for entry in progress(entries, "compare"):
        row: dict[str, Any] = {"method": entry.label, "parameters": parameters, "error": math.inf}
        row |= {"held_out_error": math.inf, "seconds": 0.0}
        try:
            (model, size, note), seconds = _timed(entry, task)
            errors = {"error": _error(model, loss, samples)}
            errors["held_out_error"] = _error(model, loss, tested)
            note += _swing(model, samples, between)
        except Exception as error:  # one method's failure must not cost the others' rows
            rows.append(row | {"note": f"failed: {str(error) or type(error).__name__}"})
        else:
            models[entry.label] = model
            rows.append(row | errors | {"parameters": size, "seconds": seconds, "note": note})
    if not models:
        raise InputError("No method ran. " + " ".join(f"{r['method']} {r['note']}" for r in rows))
    largest = max(int(row["parameters"] or 0) for row in rows if row["method"] in models)
    if 3 * largest > 2 * (distinct := len(np.unique(fitted.points, axis=0))):
        warn(
            f"{largest} parameters are too many for {distinct} fitted points, so the ranking shows "
            f"only which method overfits least. Try about {max(distinct // 3, 2)}."
        )
    rows.sort(key=lambda row: (row["method"] not in models, row["held_out_error"]))
    return Comparison(rows, models, loss, _fitted=fitted, _held_out=tested)


def _read(f: Function, points: Any, least: int = 0) -> Samples:
    if isinstance(points, NamedDomain):
        raise InputError(f"compare takes real points, an interval or a box, and not {points!r}.")
    if callable(f) and is_domain(points):
        ranges = read_box(points, len(np.atleast_2d(points)), name="points")
        count = max(round(DOMAIN_POINTS ** (1 / len(ranges))), 2)
        points = tuple(np.linspace(a, b, count) for a, b in ranges)
    samples = read_samples(f, points)
    if samples.box is None or not samples.is_real or samples.values.size > len(samples):
        raise InputError("compare needs one real value of f at each real point.")
    if len(samples) < least:
        raise InputError(f"compare needs {least} samples or more, and has {len(samples)}.")
    if least and any(a == b for a, b in samples.box):
        raise InputError("compare needs each variable to vary, and one has a single value.")
    return replace(samples, values=samples.values.ravel())


def _parts(
    f: Function, samples: Samples, held_out: Any, rng: np.random.Generator
) -> tuple[Samples, Samples]:
    """Return the samples to fit, and those to test on."""
    if held_out is None:
        return (samples, _read(f, _among(samples, rng))) if callable(f) else _split(samples, rng)
    if not (isinstance(held_out, tuple | list) and len(held_out) == 2):
        raise InputError("held_out must be a pair (f, points), in the order of the first two.")
    if (tested := _read(*held_out)).variables != samples.variables:
        raise InputError(
            f"held_out has {tested.variables} variable(s), and points has {samples.variables}."
        )
    return samples, tested


def _among(samples: Samples, rng: np.random.Generator) -> Array:
    """Return random points, which along each axis are as dense as the samples."""
    axes = (np.unique(axis) for axis in samples.points.reshape(len(samples), -1).T)
    return np.column_stack(
        [np.interp(rng.random(FRESH_POINTS), np.linspace(0, 1, len(x)), x) for x in axes]
    )


def _split(samples: Samples, rng: np.random.Generator) -> tuple[Samples, Samples]:
    """Hold out a fifth. In one variable that is one of every five neighbours, and never an end."""
    count = len(samples)
    if samples.variables > 1:
        held = rng.permutation(count)[: count // 5]
    else:
        held = (5 * np.arange(count // 5) + rng.integers(0, 5, count // 5)).clip(1, count - 2)
    is_held = np.isin(np.arange(count), held)
    return samples[~is_held], samples[is_held]


def _timed(entry: Entry, task: Task) -> tuple[Fitted, float]:
    """Fit a tiny problem first, so that the time leaves out imports and first calls."""
    x = task.samples.points[:: len(task.samples) // 30 + 1]
    tiny = Samples(x, np.cos(np.linspace(0, 1, len(x))))
    loaded = {name: value for name, value in entry.options.items() if name == "optimizer"}
    with collected_warnings():  # the row's note gives the status
        if entry.warms_up:
            with suppress(InputError):
                entry.contender(Task(tiny, task.box, 3, task.loss, 0, loaded, warm_up=True))
        start = time.perf_counter()
        return entry.contender(replace(task, options=entry.options)), time.perf_counter() - start


def _swing(model: Callable[..., Any], samples: Samples, between: Array) -> str:
    """Tell of a model that leaves the values' range by more than its width, between the points."""
    low, high, values = samples.values.min(), samples.values.max(), evaluated(model, between)
    if np.isnan(values).any():
        return "; is NaN between the points"
    excess = np.maximum(values - high, low - values)
    if not excess.max() > high - low + NOISE * samples.scale:
        return ""
    return f"; swings to {values[excess.argmax()]:.3g} between the points"


def _error(model: Callable[..., Any], loss: str, samples: Samples) -> float:
    errors = misses(model, samples)
    with np.errstate(over="ignore"):
        return float(np.mean(errors**2) if loss == "mse" else errors.max())
