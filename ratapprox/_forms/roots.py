"""The zeros of a barycentric sum, to the accuracy of the support points beside them."""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import lapack

from .._base.types import EPS, Array
from .kernels import power_of_two

# A moment that cancels to this fraction of its terms is zero: the weights carry that much rounding.
VANISHING = 64 * EPS
# Aberth's iteration converges cubically, but crosses the scales of a graded support linearly.
MAX_SWEEPS = 300
# Coefficients that span more than this belong to a graded support.
GRADED = 1e8
# A Newton step this short, beside the distance to the support, leaves only rounding behind.
LAST_STEP = 1e-8
_EIGENVALUES = {"f": lapack.dgeev, "c": lapack.zgeev}


def centre_and_radius(support: Array) -> tuple[complex, float]:
    """Return a disc around the support points, for coordinates of size one."""
    low, high = float(support.real.min()), float(support.real.max())
    if support.dtype.kind != "c":
        return low / 2 + high / 2, high / 2 - low / 2 or 1.0
    centre = complex(low / 2 + high / 2, support.imag.min() / 2 + support.imag.max() / 2)
    return centre, float(np.abs(support - centre).max()) or 1.0


def moments(support: list[complex], coefficients: list[complex]) -> Iterator[float]:
    """Yield how far each moment of the coefficients c is from vanishing, relative to its terms.

    The degree of prod(x - support) * sum(c / (x - support)) falls by one for each leading moment
    that vanishes. They are taken in Newton's basis on Leja points, where the k-th is about the
    relative change in c that would lower the degree by k + 1. Powers would understate that.
    """
    for _ in support[1:]:
        sizes = [*map(abs, coefficients)]
        total = sum(sizes)
        yield abs(sum(coefficients)) / total if total else 0.0
        pivot, total = support[sizes.index(max(sizes))], total or 1.0
        coefficients = [c / total * (z - pivot) for c, z in zip(coefficients, support, strict=True)]


def sum_degree(support: list[complex], coefficients: list[complex]) -> int:
    """Return the degree of prod(x - support) * sum(coefficients / (x - support))."""
    for k, moment in enumerate(moments(support, coefficients)):
        if moment > VANISHING:
            return len(support) - 1 - k
    return 0


@np.errstate(all="ignore")
def barycentric_roots(support: Array, coefficients: Array, degree: int) -> Array:
    """Return the `degree` roots of prod(x - support) * sum(coefficients / (x - support)).

    For real data the roots are exactly real or exactly conjugate.
    """
    count = np.count_nonzero(coefficients)
    if not (degree and count):
        return np.empty(0, complex)
    if count < len(support):
        used = coefficients != 0
        exact = support[~used][:degree]
        others = barycentric_roots(support[used], coefficients[used], degree - len(exact))
        return np.sort(np.concatenate([exact, others]))
    unit = power_of_two(abs(support.item(0) - support.item(-1)))
    support = support / unit
    # A lower degree needs fewer points. Without those of the largest terms, the roots belong to one
    # polynomial of exactly that degree, which differs by no more than the vanishing moments.
    while len(support) > degree + 1:
        k = np.abs(coefficients).argmax()
        coefficients = np.delete(coefficients / coefficients[k] * (support - support[k]), k)
        support = np.delete(support, k)
    origin = _origin(support, coefficients)
    coefficients = coefficients / coefficients[origin]
    roots = _polish(support, coefficients, _eigenvalues(support, coefficients, origin))
    roots *= unit
    if support.dtype.kind == coefficients.dtype.kind == "f":
        roots = _pair_conjugates(roots)
    roots.sort()
    return roots


def _origin(support: Array, coefficients: Array) -> int:
    """Return a support point whose own term keeps the roots away, at a middling scale."""
    size = [*map(abs, coefficients.tolist())]
    if (largest := max(size)) < GRADED * min(size):
        return size.index(largest)
    distance = np.abs(support[:, None] - support)
    distance.flat[:: len(support) + 1] = np.inf
    gaps, share = distance.min(axis=1), np.divide(size, largest)
    clearance = share / ((1 / distance) @ share) / gaps
    clear = np.flatnonzero(~(clearance < min(clearance.max(), 1) / 10))
    return int(clear[gaps[clear].argsort()[len(clear) // 2]])


def _eigenvalues(support: Array, coefficients: Array, k: int) -> Array:
    """Return the roots to absolute accuracy, as eigenvalues in t = 1/(x - support[k]).

    That point's coefficient is one.
    """
    size, points = len(support), support.tolist()
    t = np.reciprocal(support - points[k])
    t[k] = 0
    matrix = (coefficients * t).repeat(size)
    matrix[:: size + 1] += t
    *parts, _, _, _ = _EIGENVALUES[matrix.dtype.kind](matrix.reshape(size, size), 0, 0)
    values = sorted(map(complex, *map(np.ndarray.tolist, parts)), key=abs)[1:]
    roots = [points[k] + 1 / (value or complex(EPS)) for value in values]
    # A root that rounded to a support point is stepped off it, by that point's own term.
    for point in set(points).intersection(roots):
        rest = support != point
        step = coefficients[~rest][0] / (coefficients[rest] / (point - support[rest])).sum()
        roots = [root - step if root == point else root for root in roots]
    return np.array(roots, complex)


def _polish(support: Array, coefficients: Array, roots: Array) -> Array:
    """Run Aberth's iteration until the sum vanishes at each root to rounding."""
    noise, active = np.abs(coefficients) * (2 * len(support) * EPS), np.arange(len(roots))
    support, coefficients = support.astype(complex), coefficients.astype(complex)
    for sweep in range(MAX_SWEEPS):
        cauchy = np.reciprocal(roots[active][:, None] - support)
        total = cauchy.dot(coefficients)
        excess = np.abs(total) - np.abs(cauchy).dot(noise)
        if not np.count_nonzero(excess > 0):
            break
        slope = np.square(cauchy).dot(coefficients)
        (rough,) = (excess > 2 * EPS * np.abs(roots[active] * slope)).nonzero()
        active, cauchy, newton = active[rough], cauchy.take(rough, 0), (total / slope)[rough]
        if np.count_nonzero(np.abs(cauchy.T * newton) < LAST_STEP) == cauchy.size:
            roots[active] += newton
            break
        others = roots[active, None] - roots
        others[np.arange(len(active)), active] = np.inf
        others[others == 0] = np.nan
        step = 1 / (cauchy.sum(axis=1) - 1 / newton - (1 / others).sum(axis=1))
        # A slight turn lets real guesses become a conjugate pair, and the reverse.
        turn = np.exp(0.1j * np.cos(active)) if sweep % 4 == 3 else 1
        # Guesses that coincide would stay together, so they are nudged apart.
        nudge = np.exp(1j * active) / np.abs(cauchy).max(axis=1) / 2
        roots[active] -= np.where(np.isfinite(step), step * turn, nudge)
    return roots


def _pair_conjugates(roots: Array) -> Array:
    """Average each root with the conjugate of its partner. A real root is its own."""
    if set(roots.tolist()) == set(roots.conj().tolist()):
        return roots
    index = np.arange(len(roots))
    partner = np.abs(roots[:, None] - roots.conj()).argmin(axis=1)
    partner = np.where(partner[partner] == index, partner, index)
    paired: Array = (roots + roots[partner].conj()) / 2
    return paired
