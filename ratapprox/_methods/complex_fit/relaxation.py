"""The best lower bound that weights can prove, and starts for a search that has missed the optimum.

Where the optimum has a lower type than was asked for, as a symmetric f often brings about, the
multipliers of a correction step prove too little. The best weights solve a semidefinite program.
Its primal solution is a mixture of fits, and a single fit wherever the bound is sharp.
"""

from collections.abc import Iterator

import numpy as np

from ..._base.linalg import orthonormalising
from ..._base.types import TINY, Array
from ..._certify.squares import WeightedSquares
from ..._forms.barycentric import Barycentric
from ..._forms.linearised import Linearised
from ..._lp.semidefinite import least_relaxed_excess

# The samples that join the program at a time, for each coefficient.
JOINING = 3
# The fits that are drawn from a mixture, of which the closest is a start.
DRAWS = 40


def relaxations(
    space: Linearised, level: float, gap: float
) -> Iterator[tuple[WeightedSquares, Barycentric]]:
    """Yield better and better certificates, each with a fit from its mixture.

    The program asks for an error below a level, on an active set. The level starts a `gap` under
    a known error, and follows that of the mixtures down.
    """
    samples, (p, q), rng = space.samples, space.bases, np.random.default_rng(0)
    a = samples.weighted(np.hstack([-p, samples.values[:, None] * q])) / level
    b, size, share = np.hstack([0 * p, q]), p.shape[1] + q.shape[1], 1 - gap
    if (unit := _orthonormalising(a, b, np.ones(len(a)))) is None:
        return
    a, b = a @ unit, b @ unit
    misses, norms = np.abs(samples.residual(space.form)) / level, np.ones(len(a))
    leverage = (np.abs(a) ** 2 + np.abs(b) ** 2).sum(axis=1)
    seeds = _spread(leverage, JOINING * size)
    rows = np.union1d(seeds, _spread(leverage * misses**50, JOINING * size))
    while (basis := _orthonormalising(a[rows] / share, b[rows], norms[rows])) is not None:
        scaled = (part[rows] @ basis / norms[rows, None] for part in (a / share, b))
        mixture, weights = least_relaxed_excess(*scaled)
        values, vectors = np.linalg.eigh(mixture)
        fits = basis @ (vectors * np.sqrt(values.clip(0)))
        draws = rng.normal(size=(size, DRAWS, 2)) @ [1, 1j * np.iscomplexobj(a)]
        draws = np.column_stack([fits[:, -1], fits @ (draws if np.iscomplexobj(a) else draws.real)])
        best = np.nan_to_num(np.abs(a @ draws / (b @ draws)).max(axis=0), nan=np.inf).argmin()
        c = np.split(unit @ draws[:, best], [p.shape[1]])
        proof = WeightedSquares(space.form, samples[rows], space.degree, weights / norms[rows] ** 2)
        yield proof, space.fit(space.at_support[0] @ c[0], space.at_support[1] @ c[1])
        norms = np.linalg.norm(b @ fits, axis=1) + TINY
        misses = np.linalg.norm(a @ fits, axis=1) / norms
        share = min(misses[rows].max(), 1.0) * (1 - gap)
        if not misses.max() * level > proof.bound * (1 + 10 * gap):
            return  # no weights prove more
        kept, excess = rows[weights > 1e-3 / len(rows)], (misses - share).clip(0)
        rows = np.union1d(np.union1d(seeds, kept), _spread(excess**2, JOINING * size))


def _orthonormalising(a: Array, b: Array, norms: Array) -> Array | None:
    """Return the change of coefficients after which the rows over their norms are orthonormal."""
    return orthonormalising(np.vstack([a, b]) / np.tile(norms, 2)[:, None], np.sqrt(len(a)))


def _spread(density: Array, count: int) -> Array:
    """Return up to `count` indices that are spread as the density is, with that of its peak."""
    total = np.cumsum(density)
    marks = total[-1] * (np.arange(count) + 0.5) / count
    return np.append(total.searchsorted(marks).clip(max=len(total) - 1), density.argmax())
