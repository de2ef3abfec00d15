"""An estimate of the error in r(A) v, from the solves that r(A) v takes anyway.

The error of a near-best fit is about its largest on the domain times M**2, where M has r's poles
and swings between -1 and 1 on the domain. M grows fast away from the domain. So M(A) v is much
longer than v if v excites an eigenvalue outside, or if A is far from normal.
"""

from typing import Any

import numpy as np
from scipy import sparse

from ..._agreement import Agreement
from ..._base.errors import InputError, warn
from ..._base.extrema import alternating
from ..._base.types import NOISE, ROUNDING, TINY, Array
from ..._forms.lagrange import leja_nodes, log_product
from ..._forms.partial_fractions import PartialFractions

# An estimate of this many times the fit's error gets a warning. If it is also this share of the
# result, that is refused.
SUSPECT, WRONG = 100, 0.01
# After this many exchanges, the peaks of M differ by a few percent.
EXCHANGES = 3
# Shares of the way from the domain to an eigenvalue.
STEPS = np.geomspace(1e-16, 1, 100)


def gauge(fit: Agreement) -> PartialFractions:
    """Return M. It is -1 and 1 in turn at Leja points for 1/q, or at complex ones has such phases.

    On an interval, a few exchanges then move those points to its peaks.
    """
    r, x = fit.fractions, fit.reference.points
    poles, degree, real = r.poles(), max(r.degree), r.real and x.dtype.kind == "f"
    sign_q, log_q = log_product(x, poles)
    nodes: Array | None = np.sort(leja_nodes(x, -log_q, min(degree + 1, len(x))))
    for _ in range(EXCHANGES if real else 1):
        z = x[nodes]
        phases = log_product(z, z)[0] / sign_q[nodes]
        m = PartialFractions.fitted(poles, degree, z, phases, np.ones(len(z)), real=r.real)
        values = m(x)
        if not real or (nodes := alternating(values, len(z))) is None:
            break
    return m.scaled(1 / (np.abs(values).max() or 1.0))


def unseen_growth(m: PartialFractions, fit: Agreement, matrix: Any) -> float:
    """Return the largest |M| on the way to eigenvalues that must lie off an infinite interval.

    There M is back to size one, though f need not be. But a Hermitian matrix has eigenvalues beyond
    each diagonal entry, and any matrix has some as far out as their mean and variance show.
    """
    if fit.clamp is None:
        return 1.0
    diagonal, is_sparse = matrix.diagonal(), sparse.issparse(matrix)
    if not (matrix != matrix.conj().T).sum():
        places = np.array([diagonal.real.min(), diagonal.real.max()])
    else:
        square = (matrix.multiply(matrix.T) if is_sparse else matrix * matrix.T).sum().real
        mean, mean_square = diagonal.mean(), square / len(diagonal)
        spread = np.sqrt(max(mean.real**2 - mean_square - NOISE * abs(mean_square), 0))
        places = np.array([mean, mean.real + 1j * spread])
    if fit.reduction.parity:
        places = np.copysign(places.real, fit.samples.points.mean()) + 1j * places.imag
    if (feet := fit.domain.nearest(places)).tolist() == places.tolist():
        return 1.0
    return float(np.abs(m(np.ravel(feet + np.outer(STEPS, places - feet)))).max())


def check(fit: Agreement, vectors: Array, total: Array, unseen: float) -> None:
    """Warn of r(A) v, or refuse it. `total` has r's functions and then M along its last axis."""
    unit = np.abs(vectors).max(axis=0) + TINY
    lengths = np.linalg.norm(total / unit[:, None], axis=0)
    lengths /= np.linalg.norm(vectors / unit, axis=0)[:, None] + TINY
    growth = np.fmin(np.maximum(lengths[:, -1], unseen), np.inf)
    estimate = max(fit.error, ROUNDING * fit.samples.scale) * growth**2
    if not (suspect := estimate > SUSPECT * fit.accuracy).any():
        return
    size: Any = fit.samples.scale  # a weighted error stands for that share of any result
    if fit.samples.weights is None:
        size = np.fmin(size, lengths[:, :-1].max(axis=1))
    cause = (
        f"A has eigenvalues outside the fit's domain{f' {fit.domain}' * bool(fit.domain.ends)}, or "
        "is far from normal. Fit f on a domain that covers A, or scale A down."
    )
    if (suspect & (estimate > WRONG * size)).any():
        raise InputError(f"r(A) v would not be near f(A) v. {cause}")
    warn(
        f"The error in r(A) v may be {estimate.max():.1g}, though the fit's is {fit.error:.1g}. "
        f"{cause}"
    )
