"""Padé approximation, without the pole-zero pairs that rounding and degenerate types bring."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import toeplitz

from .._base.errors import InputError
from .._base.threads import one_thread
from .._base.types import EPS, Array, Degree, lower
from .._forms.powers import PowerRatio
from .._input.arguments import read_degree, read_number, read_numbers, read_real
from .._input.limits import MAX_DEGREE
from .._result import Approximation
from .._samples import Samples
from .._status import Status

# In bits: how far a unit may raise a coefficient above the first, and how far it may be from one.
HUMP, MAX_EXPONENT = 20, 500


@one_thread
def pade(
    coefficients: ArrayLike, *, deg: int | Degree, about: complex = 0, rtol: float = 1e-14
) -> Approximation:
    """Find the rational function whose Taylor series agrees with a given one as far as it can.

    Parameters
    ----------
    coefficients : array_like
        The real or complex c[k] in ``f(x) = sum(c[k] * (x - about)**k)``, lowest first. Type (m, n)
        uses the first m + n + 1.
    deg : int or (int, int)
        The largest degrees of numerator and denominator.
    about : number
        The point about which f is expanded.
    rtol : float
        The accuracy of the coefficients, relative to the largest. Raise it if they are noisy.

    Returns
    -------
    Approximation
        Its `degree` is lower than `deg` where the coefficients, to within `rtol`, do not determine
        a higher one. A series has no domain, so `domain` and `error` are None. Use `validate`.

    Notes
    -----
    The coefficients of q are a null vector of a Toeplitz matrix of the c[k]. While that matrix is
    singular to within `rtol`, both degrees are lowered by its defect. x is first scaled so that the
    series neither grows nor decays, and so the result does not depend on the unit of x. If that
    raises the noise in small coefficients into pole-zero pairs, x is left as it is.

    References
    ----------
    Gonnet, Güttel and Trefethen, "Robust Padé approximation via SVD" (2013).

    Examples
    --------
    >>> p, q = pade([1, 1, 1 / 2, 1 / 6, 1 / 24], deg=2).coefficients()
    >>> (12 * p).round(12), (12 * q).round(12)
    (array([12.,  6.,  1.]), array([12., -6.,  1.]))
    >>> pade(np.ones(21), deg=10).degree
    (0, 1)
    """
    (m, n), rtol = read_degree(deg, MAX_DEGREE), read_real("rtol", rtol)
    c, about = read_numbers("coefficients", coefficients), read_number("about", about)
    if c.ndim != 1 or len(c) <= m + n:
        raise InputError(
            f"deg={deg} needs a list of {m + n + 1} coefficients, and these have shape {c.shape}. "
            "Lower deg, or give more."
        )
    if not np.isfinite(c := c[: m + n + 1]).all():
        raise InputError(f"coefficients must be finite, and c[{np.isfinite(c).argmin()}] is not.")
    form, degree = _balanced(c, (m, n), about, rtol), (m, n)
    # No one unit suits all of a long divergent series, so fewer terms may determine more.
    while min(degree) and sum(degree := lower(degree, 1 + min(degree) // 8)) > sum(form.degree):
        shorter = _balanced(c[: sum(degree) + 1], degree, about, rtol)
        form = shorter if shorter.degree == degree else form
    # Conversions are judged, and pictures drawn, well inside the disc of convergence.
    reach = np.abs(form.poles() - about).min(initial=form.unit) / 2
    x = about + reach * np.sin(np.linspace(-np.pi / 2, np.pi / 2, 2 * (m + n) + 101))
    samples, pole_free = Samples(x, form(x)), not form.degree[1]
    return Approximation(form, "Padé", None, Status.SERIES, pole_free=pole_free, _samples=samples)


def _balanced(c: Array, degree: Degree, about: complex, rtol: float) -> PowerRatio:
    form = _in_unit(c, _balancing(c), degree, about, rtol)
    raises_noise = form.unit > 1 and _has_doublets(form, rtol)
    return _in_unit(c, 0, degree, about, rtol) if raises_noise else form


def _balancing(c: Array) -> int:
    """Return the power of two for a unit of x in which the series neither grows nor decays."""
    (k,) = np.nonzero(size := np.abs(c))
    if len(k) < 2:
        return 0
    # The largest of each third stands for it, since noise may be left where a coefficient vanishes.
    first, last = (part[size[part].argmax()] for part in (k[: -(-len(k) // 3)], k[-len(k) // 3 :]))
    later, logs = k[k > first], np.log2(size, where=size > 0, out=np.zeros(len(c)))
    rates = (logs[first] - logs[later] + HUMP * (later != last)) / (later - first)
    return round(float(rates.min().clip(-MAX_EXPONENT, MAX_EXPONENT)))


def _in_unit(c: Array, exponent: int, degree: Degree, about: complex, rtol: float) -> PowerRatio:
    real, imaginary = np.ldexp([c.real, c.imag], exponent * np.arange(len(c)))
    p, q = _solved(real + 1j * imaginary if imaginary.any() else real, *degree, rtol)
    return PowerRatio(p, q, about, 2.0**exponent)


def _has_doublets(form: PowerRatio, rtol: float) -> bool:
    """Say whether a pole and a zero are as near to each other as noise of this size puts them."""
    poles = form.poles()
    distance = np.abs(poles[:, None] - form.zeros()).min(axis=1, initial=np.inf)
    return bool((distance < rtol**0.5 * np.abs(poles - form.about)).any())


def _solved(c: Array, m: int, n: int, rtol: float) -> tuple[Array, Array]:
    """Return p and q of the lowest type that agrees with the series, with q[0] = 1."""
    noise = rtol * np.abs(c).max() * np.linalg.norm(c / (np.abs(c).max() or 1.0))
    c = np.where(np.abs(c) > noise, c, 0)
    c = c if (np.abs(c.imag) > noise).any() else c.real
    while True:
        if m < 0 or not c[: m + 1].any():
            return np.zeros(1, c.dtype), np.ones(1)
        matrix = toeplitz(c[: m + n + 1], np.zeros(n + 1))
        _, values, vectors = np.linalg.svd(matrix[m + 1 :]) if n else (0, c[:0], np.ones((1, 1)))
        if not (defect := n - int(np.count_nonzero(values > noise))):
            break
        m, n = m - defect, n - defect
    q = vectors[-1].conj()
    if n:  # once more with scaled columns, which keeps the zeros of q exact
        sizes = np.abs(q) + EPS**0.5
        q = sizes * np.linalg.qr((matrix[m + 1 :] * sizes).conj().T, "complete")[0][:, -1]
        q /= np.linalg.norm(q)
    p, (used,) = matrix[: m + 1] @ q, np.nonzero(np.abs(q) > rtol)
    # A power of t that both share is cancelled.
    p = p[used[0] : max(np.flatnonzero(np.abs(p) > noise), default=0) + 1]
    return p / q[used[0]] if len(p) else np.zeros(1), q[used[0] : used[-1] + 1] / q[used[0]]
