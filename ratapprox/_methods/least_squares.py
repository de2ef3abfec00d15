"""The best fit to noisy data."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from .._arguments import read_choice, read_degree
from .._errors import InputError
from .._forms import Form
from .._forms.barycentric import Barycentric
from .._forms.chebyshev import ChebyshevRatio
from .._forms.kernels import power_of_two
from .._forms.partial_fractions import PartialFractions
from .._result import Approximation, conclude
from .._samples import Samples, read_domain, read_samples
from .._status import Status, Step
from .._threads import one_thread
from .._types import Box, Degree, Function, Points
from .levels.limits import MAX_DEGREE, check_size
from .squares.chebyshev_family import ChebyshevFamily
from .squares.cross_validation import cross_validate
from .squares.pole_family import PoleFamily
from .squares.search import AnyFamily, SquaresSearch

# Values times coefficients, the entries of the largest matrix: with its copies, about 3 GB.
MAX_ENTRIES = 60_000_000
# Cross-validation ends at this many coefficients.
MAX_COEFFICIENTS = 300
# The weight, beside the largest, that makes r vanish with f under a relative weight.
PINNED = 1e6


@one_thread
def least_squares(
    f: Function,
    points: Points,
    *,
    deg: int | Degree | None = None,
    weight: Function | None = None,
    domain: Any = None,
    real_poles: str = "auto",
    stable: bool = False,
) -> Approximation:
    """Fit noisy data with the least sum of squares, with no starting values.

    Parameters
    ----------
    f : callable or array_like
        Real or complex values. Shape (N, ...) is several functions that share their poles.
    points : array_like or tuple of array_like
        As for `differential_correction`. In one variable they may be complex, and may repeat.
    deg : int or (int, int), optional
        The largest degrees of numerator and denominator. By default five-fold cross-validation
        picks a type (n, n), and the result's `scores` shows why.
    weight : callable, array_like or "relative", optional
        The sum is of ``abs(weight * (f - r))**2``, so a weight is 1/sigma.
    domain : (a, b), or one such pair per variable, optional
        Where r must have no pole: by default the points' bounding box.
    real_poles : {"auto", "forbid", "allow"}
        Which poles may lie in the domain: those that the data shows, none, or any.
    stable : bool
        For samples at ``1j * omega``: poles in the open left half-plane, in conjugate pairs.

    Returns
    -------
    Approximation
        `rms` is the measure that was minimised.

    Examples
    --------
    >>> x = np.linspace(0, 5, 200)
    >>> y = x / (1 + x**2) + np.random.default_rng(0).normal(0, 0.01, 200)
    >>> r = least_squares(y, x)
    >>> r.degree, round(r.rms, 2), r.pole_free
    ((2, 2), 0.01, True)
    """
    read_choice("real_poles", real_poles, ("auto", "forbid", "allow"))
    samples = read_samples(f, points, weight)
    if stable and samples.box is not None:
        raise InputError("stable=True needs points such as 1j * omega, and these are real.")
    if isinstance(domain, str):
        read_choice("domain", domain, ("samples",))
        domain, real_poles = None, "allow"
    if samples.box is None and domain is not None:
        raise InputError("domain is for real points, and these are complex. Leave it out.")
    box = None if samples.box is None else read_domain(domain, samples)
    data, unit = _normalised(samples)
    search, scores = SquaresSearch(_family(data, box, bool(stable)), real_poles), dict[int, float]()
    with np.errstate(all="ignore"):
        if deg is None and len(np.unique(data.points, axis=0)) > 3:
            deg, scores = cross_validate(search, _ladder(data))
            scores = {n: unit * _weight_unit(samples) * score for n, score in scores.items()}
        solved = search.best(_determined(read_degree(1 if deg is None else deg, MAX_DEGREE), data))
        form = _restored(solved.family.form(solved.fit), unit, samples)
    status = Status.LEAST_SQUARES if solved.converged else Status.STILL_DESCENDING
    history = [Step("cross-validation", score) for score in scores.values()]
    return conclude(
        form, samples, "least squares", box, status,
        pole_free=not solved.poles_inside and (box is not None or not form.degree[1]),
        history=(*history, Step("least squares", samples.error(form))),
        _scores=tuple(scores.items()),
    )  # fmt: skip


def _weight_unit(samples: Samples) -> float:
    return 1.0 if samples.weights is None else float(samples.weights.max()) or 1.0


def _normalised(samples: Samples) -> tuple[Samples, float]:
    """Return the samples that carry weight, with values and weights of size one, and f's unit."""
    unit = power_of_two(np.abs(samples.values).max())
    weights = samples.all_weights / _weight_unit(samples)
    weights = weights if samples.pinned is None else np.where(samples.pinned, PINNED, weights)
    values = samples.values / unit
    if samples.variables > 1 and values.dtype.kind == "c":
        values = np.stack([values.real, values.imag], axis=-1)  # over one real q
    return Samples(samples.points, values, weights)[weights > 0], unit


def _restored(form: Form, unit: float, samples: Samples) -> Form:
    """Undo `_normalised` in a fit."""
    if isinstance(form, Barycentric):
        return replace(form, values=unit * form.values)
    if isinstance(form, PartialFractions):
        return replace(form, strengths=unit * form.strengths, series=unit * form.series)
    assert isinstance(form, ChebyshevRatio)
    return replace(form, p=unit * (form.p if samples.is_real else form.p @ [1, 1j]))


def _family(samples: Samples, box: Box | None, stable: bool) -> AnyFamily:
    if box is not None and len(box) > 1:
        return ChebyshevFamily(samples, (0, 0), box)
    return PoleFamily.of(samples, (0, 0), box[0] if box else None, stable)


def _size(degree: Degree, samples: Samples) -> int:
    """Return the unknowns that each function's samples must determine."""
    m, n = (math.comb(k + samples.variables, k) for k in degree)
    return max(m + -(-(n - 1) // samples.values[0].size), n)


def _determined(degree: Degree, samples: Samples) -> Degree:
    """Refuse a type that is too large, and lower one that the points cannot determine."""
    (m, n), count = degree, len(np.unique(samples.points, axis=0))
    if samples.variables > 1:
        check_size(degree, samples.variables)
    while _size((m, n), samples) > count:
        m, n = (m - 1, n) if m > n else (m, n - 1)
    entries = samples.values.size * math.comb(max(m, n) + samples.variables, samples.variables)
    if entries > MAX_ENTRIES:
        raise InputError(
            f"deg={degree} on {samples.values.size:,} values needs {entries:,} matrix entries, "
            f"and the limit is {MAX_ENTRIES:,}. Lower deg, or use fewer points."
        )
    return m, n


def _ladder(samples: Samples) -> Iterator[int]:
    """Yield the degrees to try, which four fifths of the points determine with some to spare."""
    n, count = 0, len(np.unique(samples.points, axis=0))
    while not n or _size((n, n), samples) <= min(0.7 * count, MAX_COEFFICIENTS):
        yield n
        n += 1 + n // 8
