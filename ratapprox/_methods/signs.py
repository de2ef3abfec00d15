"""Best real fits on a union of intervals, where q may change its sign in any gap.

Each pattern of signs is a problem of its own, with one optimum. The best fit is the best of
those, and a lower bound must hold for them all.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, combinations, pairwise

import numpy as np

from .._base.progress import History
from .._base.types import ROUNDING
from .._certify.claims import Certificate, Unchecked
from .._forms import Form
from .._problem import Problem
from .bracket import Bracket

Flips = tuple[float, ...]


@dataclass(frozen=True, eq=False)
class EachPattern:
    """A certificate for each pattern of signs. Unless they are `complete`, they prove nothing."""

    certificates: dict[Flips, Certificate]
    complete: bool

    @property
    def bound(self) -> float:
        return min(proof.bound for proof in self.certificates.values()) * self.complete


def over_sign_patterns(
    problem: Problem,
    solve: Callable[[Flips, Bracket | None, bool], Bracket],
    history: History,
    last: Bracket | None = None,
    guess: Callable[[], Form] | None = None,
) -> Bracket:
    """Solve for each pattern, first that of a `guess`. The later ones need only be shown worse.

    `last` is the result on fewer samples. `solve` also gets the best fit so far, and is told
    whether that is a rival from another pattern.
    """
    if len(problem.domain.parts) < 2:
        return solve((), last, False)
    known = (
        last.certificate.certificates if last and isinstance(last.certificate, EachPattern) else {}
    )
    proofs, best = dict[Flips, Certificate](), None
    for flips in _patterns(problem, last.fit.form if last else guess and guess()):
        if flips in proofs:
            continue
        if best and (history.is_spent or best.fit.error <= ROUNDING * best.fit.samples.scale):
            return replace(best, certificate=EachPattern(proofs, complete=False))
        start = best or last
        found = solve(
            flips, start and Bracket(start.fit, known.get(flips, Unchecked())), best is not None
        )
        proofs[flips], best = found.certificate, best.with_fit(found.fit) if best else found
    assert best is not None
    return replace(best, certificate=EachPattern(proofs, complete=True))


def _patterns(problem: Problem, guess: Form | None) -> Iterator[Flips]:
    parts, n = problem.domain.parts, problem.degree[1]
    gaps = [left.ends[0][1] / 2 + right.ends[0][0] / 2 for left, right in pairwise(parts)]
    if guess is not None:
        signs = guess.denominator_sign(np.concatenate([p.nearest(np.zeros(1)) for p in parts]))
        yield tuple(
            gap for gap, flip in zip(gaps, signs[1:] * signs[:-1] < 0, strict=True) if flip
        )[:n]
    yield from chain.from_iterable(combinations(gaps, k) for k in range(n + 1))
