"""The least bound on the moduli of complex linear forms, as a second-order cone program.

A primal-dual interior point method, with Mehrotra's corrector and the scaling of Nesterov and
Todd. Vandenberghe, "The CVXOPT linear and quadratic cone program solvers" (2010).
"""

import numpy as np
from scipy.linalg import LinAlgError, cho_factor, cho_solve

from .._base.types import Array

MAX_STEPS = 40
# The share of the way to the cone's boundary that a step goes.
SHARE = 0.98
REFLECT = np.array([[1.0], [-1.0], [-1.0]])


def least_excess(
    offsets: Array, forms: Array, room: Array, accuracy: float
) -> tuple[Array, float, Array]:
    """Minimise d over complex c, where |offsets + forms c| <= 1 + Re(room c) + d in every row.

    Return c, d, and the rows' multipliers, which sum to one. The offsets have size one at most.
    d is found to a tenth of itself, or to the `accuracy`.
    """
    count, size = forms.shape
    # Each row's slack h + G x lies in the cone s0 >= |(s1, s2)|, with x = (Re c, Im c, d).
    matrix = np.zeros((3, count, 2 * size + 1))
    for rows, part in zip(matrix, (room, forms, -1j * forms), strict=True):
        rows[:, :size], rows[:, size:-1] = part.real, -part.imag
    matrix[0, :, -1] = 1
    x, dual = np.zeros(2 * size + 1), np.zeros((3, count))
    x[-1], dual[0] = 0.5, 1 / count
    slack = np.array([np.full(count, 1.5), offsets.real, offsets.imag])
    for _ in range(MAX_STEPS):
        if not (gap := float(np.vdot(slack, dual))) > max(accuracy, -x[-1] / 10):
            break
        try:
            dx, ds, dz = _step(matrix, slack, dual, gap / count)
        except LinAlgError:
            break
        if not np.isfinite(dx).all():
            break
        x, slack, dual = x + dx, slack + ds, dual + dz
    return x[:size] + 1j * x[size:-1], float(x[-1]), dual[0]


def _step(matrix: Array, slack: Array, dual: Array, mu: float) -> tuple[Array, Array, Array]:
    """Return the changes in x, the slack and the multipliers that one step makes."""
    size_s, size_z = np.sqrt(_det(slack)), np.sqrt(_det(dual))
    s, z, beta = slack / size_s, dual / size_z, np.sqrt(size_s / size_z)
    v = (s + REFLECT * z) / np.sqrt(2 + 2 * (s * z).sum(axis=0))
    v[0] += 1
    v /= np.sqrt(2 * v[0])
    # W = beta (2 v v' - J) takes the multipliers, and its inverse the slack, to the same point.
    u = REFLECT * v
    inverse = (2 * u[:, None] * u - np.diagflat(REFLECT)[..., None]) / beta
    scaled = np.empty_like(matrix)
    np.matmul(inverse.transpose(2, 0, 1), matrix.swapaxes(0, 1), out=scaled.swapaxes(0, 1))
    scaled, point = scaled.reshape(slack.size, -1), (inverse * slack).sum(axis=1)
    normal = scaled.T @ scaled
    normal.flat[:: len(normal) + 1] *= 1 + 1e-14
    factor, residual = cho_factor(normal, check_finite=False), scaled.T @ point.ravel()
    residual[-1] -= 1

    def direction(total: Array) -> tuple[Array, Array, Array, float]:
        dx = cho_solve(factor, scaled.T @ total.ravel() + residual, check_finite=False)
        ds = (scaled @ dx).reshape(total.shape)
        return dx, ds, total - ds, min(_reach(point, ds), _reach(point, total - ds))

    _, ds, dz, reach = direction(-point)
    target = -_product(ds, dz)
    target[0] += (1 - min(reach, 1)) ** 3 * mu
    dx, ds, dz, reach = direction(_quotient(target, point) - point)
    length = min(SHARE * reach, 1)
    return length * dx, matrix @ (length * dx), length * (inverse * dz).sum(axis=1)


def _det(u: Array) -> Array:
    return np.asarray(u[0] ** 2 - u[1] ** 2 - u[2] ** 2)


def _product(u: Array, v: Array) -> Array:
    """Return the cone's Jordan product."""
    product: Array = u[0] * v + v[0] * u
    product[0] = (u * v).sum(axis=0)
    return product


def _quotient(v: Array, u: Array) -> Array:
    """Return the x whose `_product` with u is v."""
    first = (REFLECT * u * v).sum(axis=0) / _det(u)
    quotient: Array = (v - first * u) / u[0]
    quotient[0] = first
    return quotient


def _reach(u: Array, step: Array) -> float:
    """Return the largest multiple of the step that keeps u in the cone."""
    a, b, c = _det(step), (REFLECT * u * step).sum(axis=0), _det(u)
    return float(1 / ((np.sqrt(np.abs(b * b - a * c)) - b) / c).max(initial=1e-9))
