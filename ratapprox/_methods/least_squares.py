"""The best fit to noisy data."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from .._base.errors import InputError
from .._base.progress import searching
from .._base.threads import one_thread
from .._base.types import Degree, Function, Points
from .._certify.candidate import Candidate
from .._domains import Domain, read_domain
from .._forms.kernels import power_of_two
from .._input.arguments import read_choice, read_degree
from .._input.limits import MAX_DEGREE, MAX_SQUARES_ENTRIES, check_size, is_within_limits
from .._input.samples import read_samples
from .._result import Approximation, conclude
from .._samples import Samples
from .._status import Status
from .squares.chebyshev_family import ChebyshevFamily
from .squares.cross_validation import cross_validate
from .squares.pole_family import PoleFamily
from .squares.search import LARGE, Ladder
from .squares.thinning import thinned
from .squares.variable_projection import Family

# The search compares fits on about this many samples, and only the best goes on to all of them.
SEARCH_POINTS = 1500
# Cross-validation ends at this many coefficients.
MAX_COEFFICIENTS = 300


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
        As for `minimax`. In one variable they may be complex, and may repeat.
    deg : int or (int, int), optional
        The largest degrees of numerator and denominator. By default five-fold cross-validation
        picks a type (n, n), and the result's `scores` shows why.
    weight : callable, array_like or "relative", optional
        The sum is of ``abs(weight * (f - r))**2``, so a weight is 1/sigma.
    domain : (a, b), or one such pair per variable, optional
        Where r must have no pole: by default the points' bounding box.
    real_poles : {"auto", "forbid", "allow"}
        Which poles may lie in the domain: those that the samples confirm, none, or any.
    stable : bool
        For samples at ``1j * omega``: poles in the open left half-plane, in conjugate pairs.

    Returns
    -------
    Approximation
        `rms` is the measure that was minimised.

    Warns
    -----
    ConvergenceWarning
        If the descent had not settled, or a much closer fit had to be passed over.

    See Also
    --------
    aaa : A faster fit to accurate values.
    minimax : The least maximum error.

    Notes
    -----
    For a given q the best p is a linear fit, so ``sum(abs(weight * (f - p/q))**2)`` is minimised
    over q alone, by damped Gauss-Newton steps. They start from the Sanathanan-Koerner fit, from
    AAA's poles, and from the fits of lower types with a pole added. That is no proof of a global
    minimum, so `lower_bound` is None.

    References
    ----------
    Golub and Pereyra, "The differentiation of pseudo-inverses and nonlinear least squares problems
    whose variables separate" (1973).

    Examples
    --------
    >>> x = np.linspace(0, 5, 200)
    >>> y = x / (1 + x**2) + np.random.default_rng(0).normal(0, 0.01, 200)
    >>> r = least_squares(y, x)
    >>> r.degree, round(r.rms, 2), r.pole_free
    ((2, 2), 0.01, True)
    """
    read_choice("real_poles", real_poles, ("auto", "forbid", "allow"))
    samples, stable = read_samples(f, points, weight), bool(stable)
    if isinstance(domain, str):
        read_choice("domain", domain, ("samples",))
        domain, real_poles = None, "allow"
    where = read_domain(domain, samples)
    rule = real_poles if where.ends and not stable else "allow"
    data, unit = _normalised(samples)
    equations = _equations(data, stable)
    degree = _determined(read_degree(0 if deg is None else deg, MAX_DEGREE), data, equations)
    if deg is None and data.values.size * 11 > MAX_SQUARES_ENTRIES:
        raise InputError(
            f"{data.values.size:,} values are above the limit of {MAX_SQUARES_ENTRIES // 11:,} for "
            "choosing the degree. Pass a low deg, or use fewer points."
        )
    with searching("least squares") as history:
        part = thinned(data, max(SEARCH_POINTS, 10 * _unknowns(degree, data)))
        ladder, scores = Ladder(_family(part, where, stable), where, rule, history.unrecorded()), {}
        if deg is None:
            degrees = list(_degrees(data, equations))
            n, scores = cross_validate(ladder, degrees) if len(degrees) > 1 else (1, {})
            degree = _determined((n, n), data, equations)
        rung = ladder.finished(degree, data)
        form: Any = rung.fit.form.scaled(unit)
        if samples.values.shape[1:] != data.values.shape[1:]:
            form = replace(form, p=form.p @ [1, 1j])
        fit, stop = Candidate(form, samples, where), Status.LEAST_SQUARES
        if rung.gain > LARGE[0] and not rung.projection.is_exact:
            stop = Status.STILL_DESCENDING
        elif deg is not None and real_poles == "auto" and ladder.passes_over(degree):
            stop = Status.PASSED_OVER
        elif deg is None and _entries((degree[0] + 1,) * 2, data) > MAX_SQUARES_ENTRIES:
            stop = Status.DEGREE_LIMIT
        size = unit * (samples.all_weights.max() or 1.0)
        for score in scores.values():
            history.record("cross-validation", size * score)
        history.record("least squares", fit.error)
        scaled = tuple((n, float(size * score)) for n, score in scores.items())
        return conclude(
            fit, "least squares", stop, history, test=rule != "allow", weight=weight, _scores=scaled
        )


def _normalised(samples: Samples) -> tuple[Samples, float]:
    """Return the samples that carry weight, with values and weights of size one, and f's unit."""
    unit = power_of_two(np.abs(samples.values).max())
    weights = samples.all_weights / (samples.all_weights.max() or 1.0)
    if samples.pinned is not None:
        weights = np.where(samples.pinned, 1e6, weights)  # which makes r vanish with f
    values = samples.values / unit
    if samples.variables > 1 and values.dtype.kind == "c":
        values = np.stack([values.real, values.imag], axis=-1)  # over one real q
    return Samples(samples.points, values, weights)[weights > 0], unit


def _family(samples: Samples, domain: Domain, stable: bool) -> Family:
    box = domain.ranges or ()
    if samples.variables > 1:
        return ChebyshevFamily(samples, (0, 0), box)
    return PoleFamily.of(samples, box[0] if box else None, stable)


def _equations(samples: Samples, stable: bool) -> int:
    """Return how many unknowns each function's samples determine.

    A stable fit has real coefficients, so a sample also gives the value at its conjugate.
    """
    x = samples.points
    if not stable:
        return len(samples.groups if x.ndim == 1 else np.unique(x, axis=0))
    on_circle = np.allclose(np.abs(x), 1) and np.abs(x.real).max() > 1e-6
    if samples.box is not None or on_circle or (x.real < -1e-6 * np.abs(x)).any():
        found = (
            "real" if samples.box else "on the unit circle" if on_circle else "to the left of them"
        )
        raise InputError(f"stable=True needs points such as 1j * omega, and these are {found}.")
    return len(np.union1d(x, x.conj()))


def _unknowns(degree: Degree, samples: Samples) -> int:
    """Return the unknowns that each function's samples must determine."""
    m, n = (math.comb(k + samples.variables, k) for k in degree)
    return max(m + -(-(n - 1) // samples.values[0].size), n)


def _entries(degree: Degree, samples: Samples) -> int:
    return samples.values.size * math.comb(max(degree) + samples.variables, samples.variables)


def _determined(degree: Degree, samples: Samples, equations: int) -> Degree:
    """Refuse a type that is too large, and lower one that the samples cannot determine."""
    m, n = degree
    check_size(degree, samples.variables)
    while _unknowns((m, n), samples) > equations:
        m, n = (m - 1, n) if m > n else (m, n - 1)
    if (entries := _entries((m, n), samples)) > MAX_SQUARES_ENTRIES:
        raise InputError(
            f"deg={degree} on {samples.values.size:,} values needs {entries:,} matrix entries, "
            f"and the limit is {MAX_SQUARES_ENTRIES:,}. Lower deg, or use fewer points."
        )
    return m, n


def _degrees(samples: Samples, equations: int) -> Iterator[int]:
    """Yield the degrees within the limits that four fifths of the samples determine, and more."""
    n = 0
    while not n or (
        _unknowns((n, n), samples) <= min(0.7 * equations, MAX_COEFFICIENTS)
        and _entries((n, n), samples) <= MAX_SQUARES_ENTRIES
        and is_within_limits((n, n), samples.variables)
    ):
        yield n
        n += 1 + n // 8
