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
from ..._base.types import NOISE, ROUNDING, TINY, Array
from ..._domains import Domain
from ..._forms.lagrange import leja_nodes, log_product
from ..._forms.partial_fractions import PartialFractions

# An estimate of this many times the fit's error gets a warning. If it is also this share of the
# result, that is refused.
SUSPECT, WRONG = 100, 0.01
# Shares of the way from the domain to an eigenvalue.
STEPS = np.geomspace(1e-16, 1, 100)


def gauge(fit: Agreement) -> PartialFractions:
    """Return M. Its zeros are Leja points for 1/q."""
    x, poles = fit.reference.points, fit.fractions.poles()
    if fit.fractions.real and x.dtype.kind == "c":
        x = np.union1d(x, x.conj())
    (sign_q, log_q), degree = log_product(x, poles), max(fit.fractions.degree)
    nodes = leja_nodes(x, -log_q, min(degree + 1, len(x)))[1:]
    sign, log = log_product(x, x[nodes])
    log[nodes] = -np.inf
    values = sign / sign_q * np.exp(log - log_q - (log - log_q).max())
    real = fit.fractions.real
    return PartialFractions.fitted(poles, degree, x, values, np.ones(len(x)), real=real)


def unseen_growth(m: PartialFractions, domain: Domain, matrix: Any) -> float:
    """Return the largest |M| on the way to eigenvalues that must lie off an infinite interval.

    There M is back to size one, though f need not be. But a Hermitian matrix has eigenvalues beyond
    each diagonal entry, and any matrix has some as far out as their mean and variance show.
    """
    if domain.ends is None or np.isfinite(domain.ends).all():
        return 1.0
    diagonal, is_sparse = matrix.diagonal(), sparse.issparse(matrix)
    if not (matrix != matrix.conj().T).sum():
        places = np.array([diagonal.real.min(), diagonal.real.max()])
    else:
        square = (matrix.multiply(matrix.T) if is_sparse else matrix * matrix.T).sum().real
        mean, mean_square = diagonal.mean(), square / len(diagonal)
        spread = np.sqrt(max(mean.real**2 - mean_square - NOISE * abs(mean_square), 0))
        places = np.array([mean, mean.real + 1j * spread])
    if (feet := domain.nearest(places)).tolist() == places.tolist():
        return 1.0
    return float(np.abs(m(np.ravel(feet + np.outer(STEPS, places - feet)))).max())


def check(fit: Agreement, growth: Array, vectors: Array, result: Array) -> None:
    """Warn of a result, or refuse it, where M has grown by these factors on the vectors."""
    estimate = max(fit.error, ROUNDING * fit.samples.scale) * np.nan_to_num(growth, nan=np.inf) ** 2
    if not (suspect := estimate > SUSPECT * fit.accuracy).any():
        return
    size: Any = fit.samples.scale  # a weighted error stands for that share of any result
    if fit.samples.weights is None:
        size = np.minimum(size, np.abs(result).max(axis=(0, 2)) / (np.abs(vectors).max(0) + TINY))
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
