"""The degree of a least-squares fit, chosen by its error on samples that it has not seen."""

from collections.abc import Iterable

import numpy as np

from ..._base.types import NOISE, Array
from .search import Ladder

FOLDS = 5
# The search ends after this many degrees without a gain.
PATIENCE = 3


def cross_validate(ladder: Ladder, degrees: Iterable[int]) -> tuple[int, dict[int, float]]:
    """Return the lowest degree within one standard error of the best, and each one's RMS error.

    Each fold is fitted from nothing: a start from the fit to all samples would favour high degrees.
    """
    samples = ladder.base.samples
    fold = np.arange(len(samples)) % FOLDS
    if samples.variables > 1:
        fold = np.random.default_rng(0).permutation(fold)
    else:
        fold[[0, -1]] = -1  # leaving out an end would test extrapolation
    folds = []
    for k in np.unique(fold[fold >= 0]):
        family = ladder.base.of_type((0, 0), samples[fold != k])
        part = Ladder(
            family,
            ladder.domain,
            ladder.rule,
            ladder.history.unrecorded(),
            ladder.limits,
            rough=True,
        )
        folds.append((part, samples[fold == k]))
    scores, margins, patience = dict[int, float](), dict[int, float](), PATIENCE
    for n in degrees:
        fits = [(part.rung((n, n)), held_out) for part, held_out in folds]
        errors = np.concatenate([held_out.residual(s.fit.form) for s, held_out in fits])
        squares = np.mean(np.abs(errors.reshape(len(errors), -1)) ** 2, axis=1)
        scores[n] = float(np.sqrt(squares.mean()))
        margins[n] = float(squares.std() / np.sqrt(len(squares)) / (2 * scores[n] or 1))
        best = min(scores, key=scores.__getitem__)
        # A fit that explains little, or leaves no noise, may be on its way through an oscillation.
        if best == n:
            smooth = samples.variables == 1 and is_smooth(errors)
            patience = PATIENCE * (4 if smooth or scores[n] > scores[min(scores)] / 2 else 1)
        exact = scores[n] <= NOISE * scores[min(scores)] or all(
            s.projection.is_exact for s, _ in fits
        )
        if exact or sum(k > best for k in scores) >= patience:
            break
    margin = min(margins[best], scores[best] / 4)
    return min(n for n in scores if n == best or scores[n] <= scores[best] + margin), scores


def is_smooth(errors: Array) -> bool:
    """Say whether neighbouring errors are alike. Those of noise differ by twice their variance."""
    return len(errors) > 1 and bool(
        np.mean(np.abs(np.diff(errors, axis=0)) ** 2) < np.mean(np.abs(errors) ** 2)
    )
