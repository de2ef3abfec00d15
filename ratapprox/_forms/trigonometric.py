"""A ratio of trigonometric polynomials, which is periodic whatever the rounding."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from .._base.errors import InputError
from .._base.types import EPS, Array, Degree, Ranges
from .barycentric import Barycentric
from .kernels import Frozen


def _half_angle(x: Array, centre: float, period: float) -> Array:
    """Return pi (x - centre) / period, less whole turns."""
    with np.errstate(invalid="ignore"):
        return np.asarray((x - period * np.rint(x.real / period) - centre) * (np.pi / period))


def tangent(x: Array, centre: float, period: float) -> Array:
    """Return the t of these points."""
    return np.asarray(np.tan(_half_angle(x, centre, period)))


@dataclass(frozen=True, eq=False)
class Trigonometric(Frozen):
    """r(x) = rest(t), with t = tan(pi (x - centre) / period). Roots are listed from `start` on.

    A ratio of trigonometric polynomials with n harmonics is a function of type (2n, 2n) in t.
    """

    rest: Barycentric
    centre: float
    period: float
    start: float

    RECORD: ClassVar[tuple[str, ...]] = ("trigonometric", "rest", "centre", "period", "start")

    @property
    def shape(self) -> tuple[int, ...]:
        return self.rest.shape

    @property
    def degree(self) -> Degree:
        harmonics = (max(self.rest.degree) + 1) // 2
        return harmonics, harmonics

    def _tangent(self, x: Array) -> Array:
        return tangent(x, self.centre, self.period)

    def __call__(self, points: Array) -> Array:
        return self.rest(self._tangent(points))

    def at(self, x: complex) -> Any:
        return None

    def about(self, centre: float) -> "Trigonometric":
        """Return the same function with another centre: a Möbius map keeps the barycentric form."""
        angle, z = np.pi * (centre - self.centre) / self.period, self.rest.support
        below = math.cos(angle) + math.sin(angle) * z
        support = (math.cos(angle) * z - math.sin(angle)) / below
        rest = Barycentric(support, self.rest.values, self.rest.weights / below)
        return replace(self, rest=rest, centre=centre) if angle else self

    @cached_property
    def turned(self) -> "Trigonometric":
        """The function about a centre near the place where t is infinite, but off the support."""
        angles = np.sort(np.append(np.arctan(self.rest.support).clip(-0.3, 0.3), [-0.3, 0.3]))
        k = np.diff(angles).argmax()
        return self.about(self.centre + self.period * (0.5 + angles[k : k + 2].mean() / np.pi))

    def derivative(self, x: Array, order: int) -> Array:
        """Use the centre that is nearer, since the chain rule cancels where t is large."""
        far = np.abs(self._tangent(x)) > 1
        near = self._derivative(x[~far], order)
        result = np.empty((len(x), *self.shape), near.dtype)
        result[~far], result[far] = near, self.turned._derivative(x[far], order)
        return result

    def _derivative(self, x: Array, order: int) -> Array:
        """Put the Taylor series of the tangent, whose derivative is 1 + t**2, into that of rest."""
        t: list[Any] = [self._tangent(x)]
        for k in range(order):
            t.append((sum(t[j] * t[k - j] for j in range(k + 1)) + (k == 0)) / (k + 1))
        power: list[Any] = [1] + [0] * order
        total: Any = 0
        for j in range(1, order + 1):
            power = [sum(t[i] * power[k - i] for i in range(1, k + 1)) for k in range(order + 1)]
            total = total + (self.rest.derivative(t[0], j).T * power[-1]).T / math.factorial(j)
        return np.asarray(total * (math.factorial(order) * (np.pi / self.period) ** order))

    def denominator(self, points: Array) -> Array:
        cosine = np.cos(_half_angle(points, self.centre, self.period))
        return np.asarray(
            self.rest.denominator(self._tangent(points)) * cosine ** max(self.rest.degree)
        )

    def denominator_sign(self, points: Array) -> Array:
        return self.rest.denominator_sign(self._tangent(points))

    def rounding(self, points: Array) -> Array:
        slope = np.abs(self.derivative(points, 1))
        return np.asarray(self.rest.rounding(self._tangent(points)) + EPS * self.period * slope)

    def scaled(self, factor: float) -> "Trigonometric":
        return replace(self, rest=self.rest.scaled(factor))

    @np.errstate(all="ignore")
    def _places(self, t: Array, degree: int) -> Array:
        """Return the x of these roots of p or q, and of those that its degree leaves at t = inf."""
        angles = np.append(np.arctan(t), [np.pi / 2] * (max(self.rest.degree) - degree))
        x = self.centre + angles[np.isfinite(angles)] * (self.period / np.pi)
        # A root that rounding has moved to just before the period is listed at its start.
        return np.sort(x - self.period * np.floor((x.real - self.start) / self.period + 1e-9))

    def poles(self) -> Array:
        return self._places(self.rest.poles(), self.rest.degree[1])

    def zeros(self) -> Array:
        return self._places(self.rest.zeros(), self.rest.degree[0])

    @np.errstate(all="ignore")
    def residues(self) -> Array:
        m, n = self.rest.degree
        form = self.turned if m > n else self
        t, wanted = form.rest.poles(), form._tangent(self.poles())
        residues = (form.rest.residues().T / (1 + t * t)).T * (self.period / np.pi)
        return np.asarray(residues[np.abs(wanted[:, None] - t).argmin(axis=1) if len(t) else []])

    def coefficients(self, box: Ranges | None) -> tuple[Array, Array]:
        raise not_rational()


def not_rational() -> InputError:
    return InputError(
        "A periodic fit is no ratio of polynomials in x, so it has no such form. It has poles, "
        "zeros and residues, and export writes it as code."
    )
