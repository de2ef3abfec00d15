"""An estimate of the error in r(A) v, from the solves that r(A) v takes anyway.

The error of a near-best fit is about its largest on the domain times M**2, where M has r's poles
and swings between -1 and 1 on the domain. M grows fast away from the domain. So M(A) v is much
longer than v if v excites an eigenvalue outside, or if A is far from normal.
"""

from typing import Any

import numpy as np

from ..._agreement import Agreement
from ..._base.errors import InputError, warn
from ..._base.extrema import alternating
from ..._base.threads import one_thread
from ..._base.types import NOISE, ROUNDING, TINY, Array
from ..._domains.boundary import Boundary
from ..._forms.lagrange import leja_nodes, log_product
from ..._forms.partial_fractions import PartialFractions

# An estimate of this many times the fit's error gets a warning. If it is also this share of the
# result, that is refused.
SUSPECT, WRONG = 100, 0.01
# After this many exchanges, the peaks of M differ by a few percent.
EXCHANGES = 3
# Shares of the way from the domain to an eigenvalue.
STEPS = np.geomspace(1e-16, 1, 100)
# A Ritz value stands for an eigenvalue once its residual is this share of its distance.
SETTLED = 0.01
# Towards a singularity of f the error outgrows M**2: for sqrt by this factor, and for exp by two.
NEAR_SINGULARITY = 30


@one_thread
def gauge(fit: Agreement) -> PartialFractions:
    """Return M. It is -1 and 1 in turn at Leja points for 1/q, or at complex ones has such phases.

    On an interval, a few exchanges then move those points to its peaks. Under a parity M is even,
    so that it does not vanish in the gap between the domain and its mirror image.
    """
    r, x, even = fit.fractions, fit.reference.points, bool(fit.reduction.parity)
    x = x[x >= 0] if even else x
    t, count = x * x if even else x, max(r.degree) // (1 + even) + 1
    poles, real = r.poles(), r.real and x.dtype.kind == "f"
    sign_q, log_q = log_product(x, poles)
    nodes: Array | None = np.sort(leja_nodes(t, -log_q, min(count, len(x))))
    for _ in range(EXCHANGES if real else 1):
        z, phases = x[nodes], log_product(t[nodes], t[nodes])[0] / sign_q[nodes]
        z, phases = (np.append(z, -z), np.tile(phases, 2)) if even else (z, phases)
        degree = (count - 1) * (1 + even)
        m = PartialFractions.fitted(poles, degree, z, phases, np.ones(len(z)), real=r.real)
        values = m(x)
        if not real or (nodes := alternating(values, count)) is None:
            break
    return m.scaled(1 / (np.abs(values).max() or 1.0))


def ritz_growth(m: PartialFractions, fit: Agreement, matrix: Any, span: Array) -> float:
    """Return the factor on the error from the eigenvalues off the domain that the solves reveal.

    `span` holds a vector and its solves. M(A) v alone can miss such an eigenvalue, since far from
    an infinite interval M is back to size one. So there M counts on the whole way to it.
    """
    basis, sizes, _ = np.linalg.svd(span / (np.abs(span).max(axis=0) + TINY), full_matrices=False)
    basis = basis[:, sizes > NOISE * sizes[0]]
    image = matrix @ basis
    places, vectors = np.linalg.eig(basis.conj().T @ image)
    feet = fit.domain.nearest(places)
    if fit.reduction.parity:
        mirrored = -fit.domain.nearest(-places)
        feet = np.where(np.abs(feet - places) < np.abs(mirrored - places), feet, mirrored)
    lengths, distance = np.linalg.norm(image, axis=0), np.abs(places - feet)
    if not (outside := distance > NOISE * lengths.max()).any():
        return 1.0
    # A normal matrix has an eigenvalue beyond each Ritz value, but in a gap that may be in the
    # domain again. So that case, and any other matrix, needs a small residual.
    is_normal = not hasattr(matrix, "matvec") and np.allclose(
        np.linalg.norm(matrix.conj().T @ basis, axis=0), lengths, 1e-9, 0
    )
    if fit.reduction.parity or isinstance(fit.domain, Boundary) or not is_normal:
        residuals = np.linalg.norm(image @ vectors - basis @ vectors * places, axis=0)
        outside &= residuals < SETTLED * distance
    parts = np.linalg.lstsq(vectors, basis.conj().T @ span[:, 0])[0] / np.linalg.norm(span[:, 0])
    way = feet + np.outer(STEPS if fit.is_infinite else 1, places - feet)
    squares = np.abs(m(way.ravel())).reshape(way.shape).max(axis=0) ** 2
    factors = np.minimum(np.abs(parts), 1) * squares * np.minimum(squares, NEAR_SINGULARITY)
    return float(factors[outside].sum())


def gains(fit: Agreement, poles: Array, residues: Array) -> Array:
    """Return what a residual of size one in each pole's solve costs, in units of the fit's error.

    That is the pole's residue over its distance from the eigenvalues.
    """
    clearance = np.abs(fit.reference.points - poles[:, None]).min(axis=1) + TINY
    allowed = max(fit.error, ROUNDING * fit.samples.scale) / fit.samples.all_weights.max()
    return np.asarray(np.abs(residues[:, :-1]).max(axis=1) / clearance / allowed)


def check_solves(matrix: Any, v: Array, shifts: Array, solves: Array, costs: Array) -> None:
    """Warn of the user's solves, or refuse them, if their residuals spoil the result."""
    probe = np.cos(np.arange(len(v)) ** 2.0)
    size = np.linalg.norm(matrix @ probe) / np.linalg.norm(probe) + np.abs(shifts)
    # The parts are multiplied apart, since a real operator need not take complex vectors.
    products = matrix @ solves.real + (1j * (matrix @ solves.imag) if solves.imag.any() else 0)
    residuals = np.linalg.norm(products - shifts * solves - v[:, None], axis=0)
    residuals -= 100 * ROUNDING * size * np.linalg.norm(solves, axis=0)
    worst = (residuals := residuals.clip(0) / (np.linalg.norm(v) + TINY)).max()
    cause = f"solve leaves a relative residual of {worst:.1g} in (A - shift I) x = v"
    if worst > WRONG:
        raise InputError(f"{cause}. Check that it solves that system.")
    if (factor := residuals @ costs) > SUSPECT:
        warn(f"{cause}, which may cost {factor:.0g} times the fit's error. Tighten its tolerance.")


def check(fit: Agreement, vectors: Array, total: Array, ritz: float) -> None:
    """Warn of r(A) v, or refuse it. `total` has r's functions and then M along its last axis."""
    unit = np.abs(vectors).max(axis=0) + TINY
    lengths = np.linalg.norm(total / unit[:, None], axis=0)
    lengths /= np.linalg.norm(vectors / unit, axis=0)[:, None] + TINY
    growth = np.fmin(np.maximum(lengths[:, -1] ** 2, ritz), np.inf)
    estimate = max(fit.error, ROUNDING * fit.samples.scale) * growth
    if not (suspect := estimate > SUSPECT * fit.accuracy).any():
        return
    size: Any = fit.samples.scale  # a weighted error stands for that share of any result
    if fit.samples.weights is None:
        size = np.fmin(size, lengths[:, :-1].max(axis=1))
    cause = (
        f"A has eigenvalues outside the fit's domain{f', {fit.domain}' * bool(fit.domain.ends)}, "
        "or is far from normal. Fit f on a domain that covers A, or scale A down."
    )
    if (suspect & (estimate > WRONG * size)).any():
        raise InputError(f"r(A) v would not be near f(A) v. {cause}")
    warn(
        f"The error in r(A) v may be {estimate.max():.1g}, though the fit's is {fit.error:.1g}. "
        f"{cause}"
    )
