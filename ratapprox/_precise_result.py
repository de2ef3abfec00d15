"""The result of a fit with `digits`."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from ._agreement import LOSS, Agreement
from ._base.errors import warn
from ._base.precision import Numbers, each, has_mpmath_numbers, mpmath, to_mpmath, working
from ._base.types import Array, Function, Points
from ._domains.precise_function import PreciseFunction
from ._forms.barycentric import Barycentric
from ._forms.precise import PreciseRatio
from ._input.arguments import read_count, read_numbers
from ._result import Approximation
from ._samples import PreciseSamples


class PreciseApproximation(Approximation):
    """Gives mpmath's numbers for mpmath's numbers, and as its poles and coefficients.

    What is not overridden here works with the fit's values rounded to double precision.
    """

    _form: PreciseRatio
    _samples: PreciseSamples

    RECORD: ClassVar[tuple[str, ...]] = ("precise approximation", *Approximation.RECORD[1:])

    @property
    def digits(self) -> int:
        return self._samples.digits

    @cached_property
    def _agreement(self) -> Agreement:
        samples, error = self._samples.rounded, self.error or 0.0
        return Agreement(self._form, self._domain, samples, error, self.pole_free)

    def __call__(self, *x: ArrayLike) -> Any:
        rounded = super().__call__
        return self._at(x[0], PreciseRatio.precise_values, rounded) if len(x) == 1 else rounded(*x)

    def derivative(self, x: ArrayLike, order: int = 1) -> Any:
        precise = partial(PreciseRatio.precise_values, order=read_count("order", order, most=100))
        return self._at(x, precise, partial(super().derivative, order=order))

    def gradient(self, *x: ArrayLike) -> Any:
        return np.asarray(self.derivative(x[0]))[..., None] if len(x) == 1 else super().gradient(*x)

    def denominator(self, *x: ArrayLike) -> Any:
        rounded = super().denominator
        return (
            self._at(x[0], PreciseRatio.precise_denominator, rounded)
            if len(x) == 1
            else rounded(*x)
        )

    def poles(self) -> Array:
        return to_mpmath(self._form.precise_poles)

    def zeros(self) -> Array:
        return to_mpmath(self._form.precise_zeros)

    def residues(self) -> Array:
        form, samples = self._form, self._samples
        with np.errstate(all="ignore"):
            terms = np.abs(form.residues() / (samples.points[:, None] - form.poles())).sum(axis=1)
        if not samples.weighted(terms).max() <= LOSS * max(self._reach, 100 * samples.scale):
            warn(
                f"The partial fractions lose the fit's accuracy if they are summed with "
                f"{self.digits} digits, since their terms cancel, as they do at a multiple pole. "
                "Evaluate the fit itself, or sum them with more digits."
            )
        return to_mpmath(form.precise_residues)

    @property
    def _reach(self) -> float:
        """The size of a term whose rounding to the digits is as large as the error."""
        return (self.error or 0.0) * 10.0**self.digits

    def polynomial_part(self) -> Array:
        return to_mpmath(self._form.precise_polynomial_part())

    def partial_fractions(self) -> Approximation:
        """With the digits to spare, the sum is the same function."""
        self.residues()
        return self

    def coefficients(self, basis: str = "monomial") -> tuple[Array, Array]:
        p, q = map(to_mpmath, self._form.precise_coefficients(self._box_of(basis)))
        return p, q

    def barycentric(self) -> tuple[Array, Array, Array]:
        form, samples = self._form, self._samples
        z = Barycentric.of(form, samples.points, samples.all_weights.clip(1e-300)).support
        return to_mpmath(z), to_mpmath(form.precise_values(z)), to_mpmath(form.precise_weights(z))

    def validate(self, f: Function, points: Points | None = None) -> float:
        if callable(f):
            with (precise := PreciseFunction(f, self.digits)).working():
                if not precise.flaw_on(*self.domain[0]):
                    return super().validate(precise, points)
        return super().validate(f, points)

    def _at(self, x: Any, precise: Callable[..., Array], rounded: Callable[[Any], Any]) -> Any:
        """Give floats for floats. Otherwise give the fit's digits, or mpmath's if it has more."""
        if not has_mpmath_numbers(x):
            return rounded(x)
        read_numbers("x", points := np.asarray(x, object))
        mp, form, values = mpmath(), self._form, np.empty(points.shape, object)
        bits = max(mp.mp.prec, mp.libmp.dps_to_prec(self.digits))
        if (more := bits - self._samples.bits) > 0:
            form = replace(form, bits=form.bits + more + 16)
        with working(form.bits):
            points = each(mp.mpmathify, points)
        finite = each(mp.isfinite, points).astype(bool)
        with working(bits):
            values[finite] = +to_mpmath(precise(form, points[finite]))
        values[~finite] = [*map(mp.mpmathify, rounded(points[~finite]))]
        return values.view(Numbers)[()]
