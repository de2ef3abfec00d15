"""r(A) v from products with a Hermitian A alone: conjugate gradients for all shifts at once.

Jegerlehner, "Krylov space solvers for shifted linear systems" (1996).
"""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
from scipy import sparse

from ..._base.errors import InputError
from ..._base.types import EPS, Array

# Lanczos vectors that are kept, so that one matrix product updates all shifts' directions.
BLOCK = 64
# How far from Hermitian A may be, as a share of its size. Single precision stays within this.
ASYMMETRY = 1e-5
# In floating point, CG can need many times the steps that end it in exact arithmetic.
STEPS_PER_ROW = 100
CURE = "Pass solve=, a function that takes (shift, v) and returns (A - shift I)^-1 v."


def multishift_cg(
    operator: Any, v: Array, shifts: Array, residues: Array, gains: Array
) -> tuple[Array, Any]:
    """Return the sums of residue (A - shift I)^-1 v, one row per column of `residues`, and T.

    T is A in the Lanczos basis. All shifts share that basis, and each has its own factors
    T - shift I = L D L'. The steps end once the residuals, relative to v and times their `gains`,
    add up to less than one.
    """
    dtype = np.result_type(operator.dtype, v, float)
    size, steps = np.linalg.norm(v), _lanczos(operator, v.astype(dtype))
    directions = np.zeros((len(shifts), len(v)), np.result_type(dtype, shifts))
    total = np.zeros((residues.shape[1], len(v)), np.result_type(directions, residues))
    basis, diagonal, beside = np.empty((BLOCK, len(v)), dtype), list[float](), [0.0]
    ratio, residual, pivot = 0 * shifts, np.ones(len(shifts)), np.zeros(len(shifts))
    while np.abs(residual) @ gains > 1:
        if len(diagonal) > STEPS_PER_ROW * len(v):
            raise InputError(f"Conjugate gradients did not converge on A. {CURE}")
        # Each shift's direction and solution, by the old direction and then the block's vectors.
        direction = np.zeros((len(shifts), BLOCK + 1), ratio.dtype)
        direction[:, 0], solution = 1, 0 * direction
        for k, (basis[k], alpha, beta) in enumerate(islice(steps, BLOCK)):
            before, pivot = pivot, alpha - shifts - beside[-1] * ratio
            if ((shifts.imag == 0) & (((before * pivot).real < 0) | (pivot == 0))).any():
                raise InputError(
                    "A has eigenvalues on both sides of a real pole of r, so conjugate gradients "
                    f"do not apply. Check that the fit's domain covers them all. {CURE}"
                )
            direction *= -ratio[:, None]
            direction[:, k + 1] = 1
            solution += (residual / pivot)[:, None] * direction
            ratio = beta / pivot
            residual = -ratio * residual
            diagonal.append(alpha)
            beside.append(beta)
            if not np.abs(residual) @ gains > 1:
                break
        used = slice(1, k + 2)
        total += (residues.T * solution[:, 0]) @ directions
        total += _times(residues.T @ solution[:, used], basis[: k + 1])
        directions *= direction[:, :1]
        directions += _times(direction[:, used], basis[: k + 1])
    bands = [beside[1:-1], diagonal, beside[1:-1]]
    return size * total, sparse.diags_array(bands, offsets=[-1, 0, 1], format="csc")


def _lanczos(operator: Any, v: Array) -> Iterator[tuple[Array, float, float]]:
    """Yield each Lanczos vector with its entries of T, on the diagonal and below it."""
    before, vector, beta, size = 0 * v, v / np.linalg.norm(v), 0.0, 0.0
    while True:
        product = np.ravel(operator.matvec(vector))
        above, alpha = np.vdot(before, product), np.vdot(vector, product)
        # The operator's result may be its own buffer, so the last vector's memory takes the next.
        before *= -beta
        before += product
        product = before
        product -= alpha.real * vector
        below = float(np.linalg.norm(product))
        if not np.isfinite(size := max(abs(alpha) + below, size)):
            raise InputError("A gives NaN or infinite values. Check it.")
        if abs(above - beta) + abs(alpha.imag) > ASYMMETRY * size:
            raise InputError(f"A is not Hermitian, so conjugate gradients do not apply. {CURE}")
        beta = below if below > EPS * size else 0.0
        yield vector, float(alpha.real), beta
        product *= 1 / below if beta else 0
        before, vector = vector, product


def _times(coefficients: Array, basis: Array) -> Array:
    """Multiply, without making a real basis complex."""
    if coefficients.dtype.kind == "c" and basis.dtype.kind == "f":
        return np.asarray(coefficients.real @ basis + 1j * (coefficients.imag @ basis))
    return np.asarray(coefficients @ basis)
