"""The exchange algorithm of Remez, in barycentric form.

Filip, Nakatsukasa, Trefethen and Beckermann, "Rational minimax approximation via adaptive
barycentric representations" (2018).
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from scipy.linalg import lapack

from ..._base.extrema import alternating, sign_pattern
from ..._base.linalg import orthonormal_columns
from ..._base.progress import History
from ..._base.types import EPS, Array, Degree
from ..._certify.candidate import Candidate
from ..._forms.barycentric import Barycentric
from ..._forms.lagrange import lagrange_basis, leja_nodes, log_product
from ..._forms.polish import DELICATE, polished
from ..._problem import Problem
from ..._samples import Samples

# From a reference that works at all, the exchange needs about ten steps. A tenth of these may be
# steps whose rise is lost in rounding, which can still lower the error.
MAX_EXCHANGES = 40


def exchange_iterates(
    problem: Problem,
    reference: Array,
    degree: Degree,
    history: History,
    solve: Callable[..., Any] | None = None,
) -> Iterator[Candidate]:
    """Yield fits whose error on the reference is levelled and rises.

    Each step moves the reference to the error's peaks. Only fits whose denominator has the right
    signs on the samples are yielded. The iteration ends early at a reference without such a fit.
    `solve` takes the place of `level`.
    """
    solve = solve or level
    samples, wanted, level_steps = problem.samples, problem.sign(problem.samples.points), 0
    step, noise = solve(samples[reference], degree, problem.flips), EPS * samples.rounding_scale
    for _ in range(MAX_EXCHANGES):
        history.spend(4000 + len(samples) * len(reference) / 50)
        if step is None or level_steps > MAX_EXCHANGES // 10:
            return
        fit, height = Candidate.of(step[0], problem), step[1]
        residual, sign = fit.residual, fit.form.denominator_sign(samples.points) * wanted
        wrong = sign != sign[reference[0]]
        if not wrong.any():
            history.record("exchange", fit.error)
            yield fit
            if fit.error <= height * (1 + 1e-10) + noise:
                return
        else:
            # Where q < 0, it is f q - p whose sign counts, and the constraint is always violated.
            residual = np.where(wrong, -residual - np.copysign(2 * height, residual), residual)
        moved = alternating(residual, len(reference))
        if moved is None or np.array_equal(moved, reference):
            return
        step = solve(samples[moved], degree, problem.flips)
        if step is None or step[1] <= height - noise:
            return
        reference, level_steps = moved, level_steps + (step[1] <= height)


def level(
    reference: Samples, degree: Degree, flips: Sequence[float]
) -> tuple[Barycentric, float] | None:
    """Return the fit whose error is +h, -h, ... on m + n + 2 points, and |h|, if there is one."""
    if (found := levelled_error(reference, degree[1], flips)) is None:
        return None
    (height, log_q), weights = found, reference.all_weights
    signs = 1.0 - 2 * (np.arange(len(reference)) % 2)
    values = reference.values - signs * height / weights
    sign_q = sign_pattern(reference.points, flips)
    form = Barycentric.through(reference.points, values, log_q, degree, weights, sign=sign_q)
    if abs(height) < DELICATE * reference.scale:
        form, height = polished(form, reference, signs, height)
    return form, abs(height)


def levelled_error(
    reference: Samples, n: int, flips: Sequence[float]
) -> tuple[float, Array] | None:
    """Return that h, and log |q| at the points, for a q of degree n.

    p is eliminated by a divided difference, which leaves a symmetric eigenproblem for h and q.
    At most one eigenvector has a q that changes sign just at the flips. Without one, return None.
    """
    x, f = reference.points, reference.values
    if not (x[1:] > x[:-1]).all():
        return None
    weights = reference.all_weights
    signs = 1.0 - 2 * (np.arange(len(x)) % 2)
    log_root = -(log_product(x, x)[1] + np.log(weights)) / 2
    nodes = leja_nodes(x, log_root, n + 1)
    basis = lagrange_basis(x, log_root, x[nodes], log_root[nodes])
    columns = orthonormal_columns(basis)
    heights, vectors, _ = lapack.dsyevd((columns.T * (signs * weights * f)) @ columns)
    q = columns @ vectors * sign_pattern(x, flips)[:, None]
    if (k := one_signed(q)) is None:
        return None
    return heights[k], np.log(np.abs(q[:, k])) - log_root


def one_signed(columns: Array) -> int | None:
    """Return the index of the first column whose entries all have one sign."""
    found = np.flatnonzero((columns > 0).all(axis=0) | (columns < 0).all(axis=0))
    return int(found[0]) if len(found) else None
