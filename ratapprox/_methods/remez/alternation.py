"""Points where the error alternates in sign, and the lower bound that they prove."""

import numpy as np

from ..._types import Array, Degree


def alternations_needed(asked: Degree, used: Degree | None) -> int:
    """Return the alternations that prove a fit of degree `used` best of the type `asked`.

    A better fit would cross this one between each two of them, more often than the degree of
    their difference allows (de la Vallée Poussin). `used` is None for r = 0.
    """
    (m, n), (mu, nu) = asked, used or (-1 - asked[1], 0)
    return max(mu + n, m + nu) + 2


def peaks(residual: Array) -> Array:
    """Return the index of the largest |residual| in each run of one sign."""
    index = np.flatnonzero(residual)
    if not len(index):
        return index
    size, positive = np.abs(residual[index]), residual[index] > 0
    new = np.concatenate([[True], positive[1:] != positive[:-1]])
    run = np.cumsum(new) - 1
    top = np.flatnonzero(size == np.maximum.reduceat(size, np.flatnonzero(new))[run])
    found: Array = index[top[np.concatenate([[True], np.diff(run[top]) > 0])]]
    return found


def alternating(residual: Array, count: int, *, spare: bool = False) -> Array | None:
    """Return the `count` alternating points whose least error is largest, or None if too few.

    They include the largest error. With `spare`, further points that are as good stay in.
    """
    found = peaks(residual)
    if len(found) < count:
        return None
    if len(found) > count:
        size, positive = np.abs(residual[found]), residual[found] > 0
        levels = np.sort(size)
        low, high = 0, len(levels) - count
        while low < high:
            middle = (low + high + 1) // 2
            signs = positive[size >= levels[middle]]
            enough = np.count_nonzero(signs[1:] != signs[:-1]) + 1 >= count
            low, high = (middle, high) if enough else (low, middle - 1)
        found = found[size >= levels[low]]
        found = found[peaks(residual[found])]
    first, last = 0, len(found) - 1
    while last - first >= count and not spare:
        if abs(residual[found[first]]) < abs(residual[found[last]]):
            first += 1
        else:
            last -= 1
    return found[first : last + 1]
