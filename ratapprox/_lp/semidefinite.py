"""The semidefinite relaxation of |a c| <= |b c| in every row, for a complex vector c.

A primal-dual interior point method, with the direction of Helmberg, Rendl, Vanderbei and
Wolkowicz, "An interior-point method for semidefinite programming" (1996).
"""

import numpy as np
from scipy.linalg import LinAlgError, eigvalsh

from .._base.types import NOISE, Array

MAX_STEPS = 40
# The share of the way to the cone's boundary that a step goes.
SHARE = 0.95


def least_relaxed_excess(a: Array, b: Array) -> tuple[Array, Array]:
    """Minimise the largest |a c|**2 - |b c|**2, with any matrix X >= 0 in the place of c c'.

    The mean of |b c|**2 is one. The columns of a over b are orthogonal, with squares that sum to
    the number of rows. Return X, and the rows' multipliers, which sum to one. The least value is
    found to a twentieth of itself, or until the multipliers prove it positive.
    """
    (count, size), rows = a.shape, np.vstack([a, b])

    def signed(y: Array) -> Array:
        """Spread the multipliers of the rows, and last that of the mean, over a and b."""
        return np.concatenate([y[:-1], y[-1] / count - y[:-1]])

    def gathered(v: Array) -> Array:
        """Apply the transpose of `signed`."""
        return np.concatenate([v[:count] - v[count:], v[count:].mean(axis=0, keepdims=True)])

    def matrix(y: Array) -> Array:
        return np.asarray((rows.conj().T * signed(y)) @ rows)

    def measured(x: Array) -> Array:
        return gathered((rows @ x * rows.conj()).real.sum(axis=1))

    def step(x: Array, y: Array, slack: Array, mu: float) -> tuple[Array, float, Array]:
        """Return the changes in X, the excess and the multipliers, with Mehrotra's corrector."""
        w, dual = y[:-1], matrix(y)
        inverse = np.linalg.inv(dual)
        left, right = (rows @ m @ rows.conj().T for m in (x, inverse))
        system = np.pad(gathered(gathered((left * right.conj()).real).T), (0, 1))
        system[range(count), range(count)] += slack / w
        system[-1, :count] = system[:count, -1] = 1
        aim, aims = -x, -slack
        for _ in range(2):
            target = np.append(measured(aim) + np.append(aims, 0), 0)
            dy, (rise,) = np.split(np.linalg.solve(system, target), [count + 1])
            dx = aim - x @ (change := matrix(dy)) @ inverse
            dx = (dx + dx.conj().T) / 2
            ds = rise - measured(dx)[:-1]
            primal, length = _length(x, dx, ds / slack), _length(dual, change, dy[:-1] / w)
            centre = mu * max((1 - min(primal, length)) ** 2, 0.01)
            aim = (centre * np.eye(size) - dx @ change) @ inverse - x
            aims = (centre - ds * dy[:-1]) / w - slack
        return primal * dx, primal * rise, length * dy

    x, y = np.eye(size) / measured(np.eye(size))[-1], np.append(np.full(count, 1 / count), 2)
    excess = measured(x)[:-1].max() + 1
    for _ in range(MAX_STEPS):
        if y[-1] < 0 or not (gap := excess + y[-1]) > max(NOISE, abs(excess) / 20):
            break
        try:
            dx, rise, dy = step(x, y, excess - measured(x)[:-1], gap / (count + size))
        except (LinAlgError, ValueError):
            break
        x, excess, y = x + dx, excess + rise, y + dy
    return x, y[:-1]


def _length(matrix: Array, step: Array, shares: Array) -> float:
    """Return how far a step keeps the matrix definite, and each 1 + length * share positive."""
    return float(SHARE / max(-eigvalsh(step, matrix)[0], -shares.min(), SHARE))
