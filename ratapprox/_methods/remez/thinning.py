"""The best fit to many samples in one variable, found on a few of them."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..._forms.barycentric import Barycentric
from ..._samples import Samples
from ..._status import Step
from ..._types import Array, Degree
from .alternation import peaks
from .continuation import Best, Continuation

# Up to twice this many samples are fitted as they are. Of more, this many are the first subset.
SUBSET = 2000
# The roughest places in the data, around which the first subset is denser.
ROUGH_PLACES = 6
MAX_ROUNDS = 30


def best_on_subsets(
    samples: Samples,
    degree: Degree,
    search_on: Callable[[Samples], Continuation],
    guess: Barycentric | None,
) -> tuple[Best, list[Step]]:
    """Fit a subset, add the samples at the peaks of the error, and repeat.

    The best error on a subset is a lower bound for all samples.
    """
    count = len(samples)
    if count <= 2 * SUBSET:
        search = search_on(samples)
        return search.best(degree, guess), search.history
    spread = np.sin(np.linspace(0, np.pi / 2, SUBSET)) ** 2 * (count - 1)
    rows = np.union1d(np.rint(spread).astype(np.intp), _around(_roughest(samples), count))
    history: list[Step] = []
    for _ in range(MAX_ROUNDS):
        search = search_on(samples[rows])
        fit = search.best(degree, guess)
        guess = fit.form
        alternation = None if fit.alternation is None else rows[fit.alternation]
        whole = replace(fit, residual=samples.residual(fit.form), alternation=alternation)
        history += [*search.history, Step("all samples", whole.error)]
        found = peaks(whole.residual)
        found = found[np.abs(whole.residual[found]) > fit.error * (1 + 1e-9) + search.rounding]
        if not len(found):
            break
        found = found[np.argsort(-np.abs(whole.residual[found]))[: 2 * sum(degree) + 10]]
        rows = np.union1d(rows, np.append(found, _around(found[:2], count)))
    return whole, history


def _roughest(samples: Samples) -> Array:
    """Return the sample with the largest fourth difference in each of the roughest stretches."""
    rough = np.abs(np.diff(samples.weighted(samples.values), 4))
    length = len(rough) // 100
    worst = rough[: 100 * length].reshape(100, length).argmax(axis=1) + length * np.arange(100)
    return np.asarray(worst[np.argsort(-rough[worst])[:ROUGH_PLACES]] + 2)


def _around(centres: Array, count: int) -> Array:
    """Return the indices at growing distances from each centre."""
    steps = np.unique(np.geomspace(1, 10 * count / SUBSET, 40).astype(np.intp))
    offsets = np.concatenate([-steps, [0], steps])
    return np.ravel(np.add.outer(centres, offsets).clip(0, count - 1))
