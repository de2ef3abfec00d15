"""Best real fits on a union of intervals, where q may change its sign in any gap.

Each pattern of signs is a problem of its own, with one optimum. The best fit is the best of
those, and a lower bound must hold for them all.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, combinations
from typing import cast

import numpy as np

from .._base.errors import InputError
from .._base.progress import History
from .._base.types import ROUNDING
from .._certify.claims import WHOLE_GAP, Certificate, Unchecked
from .._forms import Form
from .._problem import Problem
from .bracket import Bracket

Flips = tuple[float, ...]
# A fit with a pole in a gap must be better by this share. For sign, r and 1 / r are equally good.
TIE = WHOLE_GAP / 4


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
    proofs, best, lead, failure = dict[Flips, Certificate](), None, np.inf, None
    for flips in _patterns(problem, last.fit.form if last else guess and guess()):
        if flips in proofs:
            continue
        if best and (history.is_spent or best.fit.error <= ROUNDING * best.fit.samples.scale):
            return replace(best, certificate=EachPattern(proofs, complete=False))
        start, proofs[flips] = best or last, known.get(flips, Unchecked())
        start = start if flips or not best else None  # so that a tie shows
        try:
            found = solve(flips, start and Bracket(start.fit, proofs[flips]), bool(best and flips))
        except InputError as error:  # no fit with these signs was found to meet the constraints
            failure = error
            continue
        handicap, proofs[flips] = 1 + TIE * bool(flips), found.certificate
        if not best or handicap * found.fit.error < lead:
            best, lead = replace(best or found, fit=found.fit), handicap * found.fit.error
    if best is None:
        raise cast(InputError, failure)
    return replace(best, certificate=EachPattern(proofs, complete=True))


def _patterns(problem: Problem, guess: Form | None) -> Iterator[Flips]:
    """Yield the guess's flips, and then all. A constraint's point in a gap parts that in two."""
    domain, n = problem.domain, problem.degree[1]
    marks = np.union1d([part.ends for part in domain.parts], problem.constraints.points)
    marks = marks[np.isfinite(marks)]
    middles = marks[1:] / 2 + marks[:-1] / 2
    in_gap = ~domain.holds(middles)
    if guess is not None:
        signs = guess.denominator_sign(marks)
        yield tuple(middles[in_gap & (signs[1:] * signs[:-1] < 0)].tolist())[:n]
    yield from chain.from_iterable(combinations(middles[in_gap].tolist(), k) for k in range(n + 1))
