"""The zeros of a barycentric sum, to the accuracy of the support points beside them."""

import numpy as np
from scipy.linalg import lapack

from .._types import EPS, Array, Degree
from .kernels import power_of_two

# A moment that cancels to this fraction of its terms is zero: the weights carry that much rounding.
VANISHING = 64 * EPS
# Aberth's iteration converges cubically, but crosses the scales of a graded support linearly.
MAX_SWEEPS = 300
_EIGENVALUES = {"f": lapack.dgeev, "c": lapack.zgeev}


def centre_and_radius(support: Array) -> tuple[complex, float]:
    """Return a disc around the support points, for coordinates of size one."""
    low, high = float(support.real.min()), float(support.real.max())
    if support.dtype.kind != "c":
        return low / 2 + high / 2, high / 2 - low / 2 or 1.0
    centre = complex(low / 2 + high / 2, support.imag.min() / 2 + support.imag.max() / 2)
    return centre, float(np.abs(support - centre).max()) or 1.0


def degrees(support: Array, terms: Array) -> Degree:
    """Return the degrees of prod(x - support) * sum(c / (x - support)) for rows c of `terms`.

    The last row is the denominator. A degree falls by one for each leading moment
    sum(c * support**k) that vanishes. The support points lie in the unit disc.
    """
    m = n = 0
    for degree in range(len(support) - 1, 0, -1):
        *p, q = (abs(sum(row)) > VANISHING * sum(map(abs, row)) for row in terms.tolist())
        m, n = m or degree * any(p), n or degree * q
        if m and n:
            break
        terms = terms * support
    return m, n


def barycentric_roots(support: Array, coefficients: Array, degree: int) -> Array:
    """Return the `degree` roots of prod(x - support) * sum(coefficients / (x - support)).

    For real data the roots are exactly real or exactly conjugate.
    """
    used = coefficients != 0
    if degree == 0 or not np.count_nonzero(used):
        return np.empty(0, complex)
    if np.count_nonzero(used) < len(used):
        exact = support[~used][:degree]
        others = barycentric_roots(support[used], coefficients[used], degree - len(exact))
        return np.sort(np.concatenate([exact, others]))
    unit = power_of_two(abs(support[0] - support[-1]))
    support, coefficients = support / unit, coefficients / np.abs(coefficients).max()
    with np.errstate(all="ignore"):
        roots = _polish(support, coefficients, _eigenvalues(support, coefficients, degree)) * unit
    if support.dtype.kind == coefficients.dtype.kind == "f":
        roots = _pair_conjugates(roots)
    roots.sort()
    return roots


def _eigenvalues(support: Array, coefficients: Array, count: int) -> Array:
    """Return the roots to absolute accuracy, as eigenvalues in the variable t = 1/(x - origin).

    The origin is a support point whose own term keeps the roots away, at a middling scale.
    """
    distance = np.abs(support[:, None] - support)
    distance.flat[:: len(support) + 1] = np.inf
    size, gaps = np.abs(coefficients), distance.min(axis=1).tolist()
    clearance = (size / ((1 / distance) @ size) / gaps).tolist()
    enough = min(max(clearance), 1) / 10
    clear = sorted((gap, j) for j, gap in enumerate(gaps) if not clearance[j] < enough)
    k = clear[len(clear) // 2][1]
    others = np.array([*range(k), *range(k + 1, len(support))])
    t = 1 / (support[others] - support[k])
    matrix = (coefficients[others] * t / coefficients[k]).repeat(len(t)).reshape(len(t), -1)
    matrix.flat[:: len(t) + 1] += t
    *parts, _, _, _ = _EIGENVALUES[matrix.dtype.kind](matrix, compute_vl=0, compute_vr=0)
    t = parts[0] if len(parts) == 1 else parts[0] + 1j * parts[1]
    t = t[np.abs(t).argsort()[-count:]]
    roots: Array = support[k] + 1 / np.where(t == 0, EPS, t)
    # A root that rounded to a support point is stepped off it, by that point's own term.
    for i, j in zip(*(roots[:, None] == support).nonzero(), strict=True):
        rest = np.arange(len(support)) != j
        roots[i] -= coefficients[j] / (coefficients[rest] / (support[j] - support[rest])).sum()
    return roots


def _polish(support: Array, coefficients: Array, roots: Array) -> Array:
    """Run Aberth's iteration on each root until the sum vanishes there to rounding."""
    active, size = np.arange(len(roots)), np.abs(coefficients)
    for sweep in range(MAX_SWEEPS):
        cauchy = 1 / (roots[active, None] - support)
        total = cauchy @ coefficients
        noise = EPS * (np.abs(cauchy) @ size)
        slope = (cauchy * cauchy) @ coefficients
        rough = np.abs(total) > 2 * (len(support) * noise + EPS * np.abs(roots[active] * slope))
        if not np.count_nonzero(rough):
            break
        active, cauchy = active[rough], cauchy[rough]
        others = roots[active, None] - roots
        others[np.arange(len(active)), active] = np.inf
        others[others == 0] = np.nan
        step = 1 / (cauchy.sum(axis=1) - (slope / total)[rough] - (1 / others).sum(axis=1))
        # A slight turn lets real guesses become a conjugate pair, and the reverse.
        turn = np.exp(0.1j * np.cos(active)) if sweep % 4 == 3 else 1
        # Guesses that coincide would stay together, so they are nudged apart.
        nudge = np.exp(1j * active) / np.abs(cauchy).max(axis=1) / 2
        roots[active] -= np.where(np.isfinite(step), step * turn, nudge)
    return roots


def _pair_conjugates(roots: Array) -> Array:
    """Average each root with the conjugate of its partner. A real root is its own."""
    index = np.arange(len(roots))
    partner = np.abs(roots[:, None] - roots.conj()).argmin(axis=1)
    partner = np.where(partner[partner] == index, partner, index)
    paired: Array = (roots + roots[partner].conj()) / 2
    return paired
