"""The standard error of a least-squares fit, by linearisation."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from ._base.errors import InputError
from ._base.linalg import triangular_factor
from ._base.terms import Terms
from ._base.threads import one_thread
from ._base.types import Array
from ._forms.coefficients import to_unit
from ._forms.kernels import in_blocks
from ._forms.lagrange import lagrange_basis, leja_nodes, log_product
from ._forms.reduction import HalfAngle, Reduction
from ._forms.trigonometric import tangent
from ._samples import Samples

# The weight of a point that r must pass through, beside those of the samples.
HELD = 1e9


@dataclass(frozen=True, eq=False)
class Noise:
    """What a least-squares fit knows beside its samples.

    `size` is the standard deviation of a weighted value, unless the residuals must tell. r was made
    to pass through the `fixed` points.
    """

    size: float | None = None
    fixed: Array | None = None

    RECORD: ClassVar[tuple[str, ...]] = ("noise", "size", "fixed")


@dataclass(frozen=True, eq=False)
class Linearisation:
    """A small change in p and q changes r by (dp - r dq) / q, which is a linear model.

    Its variance at a point is the noise's times the squared length of the model's basis there, if
    that basis is orthonormal on the weighted samples.
    """

    fit: Any
    fitted: Samples
    noise: Noise

    @cached_property
    def _form(self) -> Any:
        return Reduction.behind(self.fit)[1]

    def _variable(self, x: Array) -> Array:
        turn = Reduction.behind(self.fit)[0]
        return tangent(x, turn.centre, turn.period) if isinstance(turn, HalfAngle) else x

    @cached_property
    def _rows(self) -> tuple[Array, Array]:
        """The points and weights. Heavy rows come first, where Householder's method needs them."""
        samples, x = self.fitted, self.fitted.points
        held = [x[slice(0) if samples.pinned is None else samples.pinned], self.noise.fixed]
        fixed = np.concatenate([part for part in held if part is not None])
        weights, used = samples.all_weights, samples.all_weights > 0
        heavy = np.full(len(fixed), HELD * weights.max())
        return self._variable(np.concatenate([fixed, x[used]])), np.append(heavy, weights[used])

    @cached_property
    def _is_paired(self) -> bool:
        """Whether the coefficients are real, and the values are not."""
        return getattr(self._form, "real", False) is True and not self.fitted.is_real

    def _flat(self, array: Array) -> Array:
        """Give the real and the imaginary part a row each, where they are separate equations."""
        if not self._is_paired:
            return array
        return np.stack([array.real, array.imag], axis=1).reshape(-1, *array.shape[1:])

    def _values(self, x: Array) -> Array:
        """Return r at size one, with a row for each function."""
        return np.asarray(
            self._form(x).reshape(len(x), -1).T / (np.abs(self.fitted.values).max() or 1.0)
        )

    def _bases(self, x: Array) -> list[Array]:
        """Return bases of dp / q and of dq / q."""
        form = self._form
        if x.ndim > 1:
            terms = (Terms.of(x.shape[1], k, form.axis_degree) for k in form.degree)
            return [(each.at(to_unit(x, form.box)) / form.denominator(x)).T for each in terms]
        sign, log = log_product(x, form.poles())
        sign = sign.real if self.fitted.is_real and x.dtype.kind == "f" else sign
        bases = [lagrange_basis(x, -log, *nodes) / sign[:, None] for nodes in self._nodes]
        return [*map(_real_span, bases, self._nodes)] if self._is_paired else bases

    @cached_property
    def _nodes(self) -> list[tuple[Array, Array]]:
        x = self._rows[0]
        log, found = -log_product(x, self._form.poles())[1], []
        for degree in self._form.degree:
            count = (degree + 1) // 2 if self._is_paired else degree + 1
            usable = x.imag != 0 if self._is_paired else np.ones(len(x), bool)
            t = x[usable] ** 2 if self._is_paired else x
            z = x[usable][leja_nodes(t, log[usable], count)]
            if self._is_paired:
                z = np.concatenate([z, z.conj(), [0.0] * (1 - degree % 2)])
            found.append((z, -log_product(z, self._form.poles())[1]))
        return found

    @cached_property
    @one_thread
    def _maps(self) -> tuple[Array, Array, Array, float]:
        """The maps to orthonormal bases of dp and of dq, the overlap of those, and the noise."""
        (x, weights), samples = self._rows, self.fitted
        p, q = (basis * weights[:, None] for basis in self._bases(x))
        columns, triangle = np.linalg.qr(self._flat(p))
        blocks = [self._flat(q * r[:, None]) for r in self._values(x)]
        overlap = np.array([columns.conj().T @ block for block in blocks])
        rest = np.vstack(
            [
                np.triu(triangular_factor(b - columns @ o))
                for b, o in zip(blocks, overlap, strict=True)
            ]
        )
        # Scaling p and q alike changes nothing, so one direction of dq is left out.
        same = np.linalg.lstsq(
            self._flat(q / weights[:, None]), self._flat(np.ones(len(x), q.dtype))
        )[0]
        free = np.delete(np.eye(len(same)), np.abs(same).argmax(), axis=1)
        to_q = free @ np.linalg.pinv(np.linalg.qr(rest @ free, "r"), 1e-15)
        unknowns = (
            len(triangle) * len(blocks)
            + len(same)
            - 1
            - len(x)
            + np.count_nonzero(samples.all_weights)
        )
        parts = 1 + self._is_paired
        left = parts * np.count_nonzero(samples.all_weights) * len(blocks) - unknowns
        if self.noise.size is not None:
            size = self.noise.size / np.sqrt(parts)
        elif left > 0:
            size = np.hypot.reduce(np.abs(samples.residual(self.fit)).ravel()) / np.sqrt(left)
        else:
            raise InputError(
                "The fit has as many unknowns as samples, so these say nothing of the noise. "
                "Lower deg, or pass sigma."
            )
        return np.linalg.pinv(triangle, 1e-15), to_q, overlap @ to_q, float(size)

    @np.errstate(all="ignore")
    def standard_error(self, points: Array) -> Array:
        to_p, to_q, overlap, size = self._maps

        def block(x: Array) -> Array:
            p, q = (basis @ to for basis, to in zip(self._bases(x), (to_p, to_q), strict=True))
            by_q = self._values(x)[:, :, None] * q - p @ overlap
            return np.asarray(np.hypot(np.linalg.norm(p, axis=1), np.linalg.norm(by_q, axis=2)).T)

        errors = in_blocks(block, self._variable(points), overlap[:, 0].size + len(to_p))
        return np.asarray(size * errors.reshape(len(points), *self.fit.shape))


def _real_span(basis: Array, nodes: tuple[Array, Array]) -> Array:
    """Combine the Lagrange polynomials of conjugate nodes into ones with real coefficients."""
    k = len(nodes[0]) // 2
    upper, lower = basis[:, :k], basis[:, k : 2 * k]
    return np.hstack([upper + lower, 1j * (upper - lower), basis[:, 2 * k :]])
