"""How far a conversion is from its fit, on the whole domain."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np

from ._base.errors import warn
from ._base.extrema import around, nearest, subdivide
from ._base.threads import one_thread
from ._base.types import EPS, ROUNDING, TINY, Array, Range
from ._domains import Domain, Path, Periodic, is_infinite
from ._forms import Form
from ._forms.barycentric import Barycentric
from ._forms.partial_fractions import PartialFractions
from ._forms.reduction import Reduction
from ._forms.trigonometric import not_rational
from ._samples import Samples

# A conversion has lost the fit's accuracy where it is this many times the fit's error from it.
LOSS = 9
# The share of the samples that counts as beside a real pole.
BESIDE = 0.02


@dataclass(frozen=True, eq=False)
class Agreement:
    """A fit's own values and weights between its samples, to make and to judge conversions by."""

    form: Form
    domain: Domain
    fitted: Samples | None
    error: float
    pole_free: bool

    @cached_property
    def reduction(self) -> Reduction:
        return Reduction.behind(self.form)[0]

    @cached_property
    def core(self) -> Form:
        """The fit without its parity and its exact zeros."""
        return Reduction.behind(self.form)[1]

    @cached_property
    def samples(self) -> Samples:
        """What was fitted and carries weight. A function that was not fitted has a grid instead."""
        if self.fitted is None:
            x = self.domain.grid(max(self.form.degree) + 100)
            return Samples(x, self.form(x))
        weights = self.fitted.weights
        return self.fitted if weights is None or not weights.any() else self.fitted[weights > 0]

    @cached_property
    def accuracy(self) -> float:
        """The fit's error, or the rounding that any way to evaluate it may have."""
        return max(self.error, 100 * EPS * self.samples.scale)

    @cached_property
    def reference(self) -> Samples:
        """The fit at enough points to see each swing of a function of its degree."""
        variables, degree = self.samples.variables, sum(self.form.degree)
        return self.at(self.points(10 * degree + 200 if variables == 1 else 10_000), blurred=True)

    @cached_property
    def is_infinite(self) -> bool:
        return is_infinite(self.domain)

    @property
    def power(self) -> int:
        """The power of x that code must follow towards infinity, where a weight makes it count."""
        m, n = self.form.degree
        return m - n if self.is_infinite and self.samples.weights is not None else 0

    @np.errstate(all="ignore")
    def clamp(self, eps: float, share: float = 0.01) -> Range | None:
        """On an infinite interval, the x beyond which r is constant, and formulas overflow.

        Constant means a multiple of that `power` of x, to within `eps` and this share of its error.
        """
        if not self.is_infinite:
            return None
        grid, ends = self.reference, []
        infinite = np.isinf(self.domain.ranges or ())[0] | bool(self.reduction.parity)
        for side, is_open in zip((1, -1), infinite, strict=True):
            x, values = grid.points[::side], grid.values[::side]
            change = (
                np.abs(values.T - np.multiply.outer(values[0].T, (x / x[0]) ** self.power))
                .T.reshape(len(x), -1)
                .max(axis=1)
            )
            varies = ~(change * grid.all_weights[::side] <= self.error * share + eps * grid.scale)
            ends.append(float(x[max(varies.argmax() - 1, 0)]) if is_open else -side * np.inf)
        return ends[0], ends[1]

    def points(self, count: int) -> Array:
        """Return a few times `count` points of the domain: dense where samples or poles are.

        A parity adds their mirror images. Beside a real pole, where its rounding decides r, there
        are none.
        """
        z, domain = self.samples.points, self.domain
        x = z[np.linspace(0, len(z) - 1, min(len(z), count)).astype(np.intp)]
        if z.ndim > 1:
            grid = domain.grid(max(int(count ** (1 / z.shape[1])), 2))
            return np.concatenate([x, grid.reshape(-1, z.shape[1])])
        poles = self.form.poles()
        x = np.append(x, z[around(z, poles, 8)])
        if domain.ends is None:
            return np.unique(x)
        path, feet = cast(Path, domain), domain.nearest(poles)
        steps = np.multiply.outer([-2, -1, -0.5, 0, 0.5, 1, 2], np.abs(poles - feet))
        t = np.union1d(path.parameter(x).real, path.parameter(feet).real + steps)
        x = np.union1d(x, domain.nearest(path.point(subdivide(t, max(count // len(t), 3)))))
        x = np.union1d(x, [] if self.is_infinite else domain.grid(count // 2))
        for pole, reach in zip(self.real_poles, self._reach(self.real_poles), strict=True):
            x = x[np.abs(x - pole) >= reach]
        return self.reduction.mirrored(x, (-np.inf, np.inf)) if self.reduction.parity else x

    @cached_property
    def real_poles(self) -> Array:
        """The poles in the domain, with those that rounding may have moved off it."""
        poles = self.form.poles()[: 0 if self.pole_free or self.domain.ends is None else None]
        feet = self.domain.nearest(poles)
        poles = poles[np.abs(poles - feet) < self._reach(feet) / 1000]
        if isinstance(self.domain, Periodic):
            return np.append(poles, poles + self.domain.period)
        return np.asarray(poles)

    def at(self, points: Array, *, blurred: bool = False) -> Samples:
        """Return the fit at these points, with its weight.

        A relative weight is infinite at an exact zero, and no sum of terms is accurate there in
        that sense. If `blurred`, the weight stops growing beside each.
        """
        samples, weights = self.samples, None
        if samples.weights is not None:
            own = samples.weights * np.abs(self.reduction.factor(samples.points))
            size = np.abs(self.reduction.factor(points, 1j * blurred * self.blur))
            points = points[size > TINY / EPS]
            weights = np.exp(self.between(np.log(own + TINY), points)) / size[size > TINY / EPS]
        found = Samples(points, self.form(points), weights)
        return found[np.isfinite(found.values).reshape(len(points), -1).all(axis=1)]

    @cached_property
    def blur(self) -> Array:
        """For each exact zero, a tenth of the distance over which the rest of r can change."""
        if not len(zeros := self.reduction.zeros):
            return zeros
        distances = np.abs(zeros[:, None] - self.form.poles())
        blur: Array = distances.min(axis=1, initial=np.ptp(self.samples.points)) / 10
        return blur

    def between(self, values: Array, points: Array) -> Array:
        """Interpolate what is known at the samples."""
        z = self.samples.points
        if z.ndim == 1 and z.dtype.kind == "f":
            z, points = (np.abs(x) if self.reduction.parity else x for x in (z, points))
            order = np.argsort(z)
            return np.asarray(np.interp(points, z[order], values[order]))
        if np.iscomplexobj(z):
            z, points = (np.column_stack([x.real, x.imag]) for x in (z, points))
        return np.asarray(values[nearest(z, points, 1)[1][:, 0]])

    def _reach(self, places: Array) -> Array:
        """Return the distance within which a point is beside each of these places."""
        if not len(places):
            return np.empty(0)
        z = self.samples.points
        count = min(int(BESIDE * len(z) / len(places)), 10_000) + 2
        reach: Array = np.abs(z[around(z, places, count)] - places).max(axis=0) / 2
        return reach

    @np.errstate(all="ignore")
    def difference(self, evaluate: Callable[[Array], Array]) -> float:
        """Return the largest weighted difference between a conversion and the fit."""
        return self.reference.error(evaluate)

    def judge(self, name: str, difference: float, cause: Callable[[], str] = str) -> bool:
        """Say whether a conversion keeps the fit's accuracy. If not, warn by how much it misses."""
        if not (kept := difference <= LOSS * self.accuracy):
            warn(
                f"The {name} lose the fit's accuracy: they differ from it by up to "
                f"{difference:.3g}, and its error is {self.error:.3g}. {cause()}"
                "Evaluate the fit itself, or lower deg."
            )
        return kept

    @cached_property
    def fractions(self) -> PartialFractions:
        """The fit as one sum, over its own poles."""
        self._require_rational()
        return self.reduction.symmetrized(self._fitted_fractions(self.form, self.reference))

    @cached_property
    def factored_fractions(self) -> Form:
        """The same, but with the parity and the exact zeros outside the sum, which keeps them."""
        self._require_rational()
        if self.core is self.form:
            return self.fractions
        reduced = self.reduction.reduce(self.reference)
        return self.reduction.restore(self._fitted_fractions(self.core, reduced))

    def judged_fractions(self) -> PartialFractions:
        """Return `fractions`, with a warning at each call if they lose the fit's accuracy."""
        self.judge("partial fractions", self._fractions_difference, self.multiple_pole)
        return self.fractions

    @cached_property
    def _fractions_difference(self) -> float:
        return self.difference(self.fractions)

    def _require_rational(self) -> None:
        if isinstance(self.domain, Periodic):
            raise not_rational()

    @one_thread
    def _fitted_fractions(self, form: Form, reference: Samples) -> PartialFractions:
        enough = self.error / 100 + ROUNDING * self.samples.scale
        return PartialFractions.of(form, reference, enough)

    def multiple_pole(self) -> str:
        """Name the multiple pole, if the largest term of the partial fractions belongs to one."""
        poles, sizes = self.fractions.poles(), np.abs(self.fractions.columns[0]).max(axis=1)
        if len(poles) < 2:
            return ""
        clearance = np.abs(self.reference.points - poles[:, None]).min(axis=1) + TINY
        k = (sizes / clearance).argmax()
        if np.sort(np.abs(poles - poles[k]))[1] > clearance[k] / 100:
            return ""
        return f"The poles near {poles[k]:.4g} act as one multiple pole, so their terms cancel. "

    @cached_property
    def barycentric(self) -> Barycentric:
        """The fit in barycentric form, in which its exact zeros are support points."""
        if isinstance(self.form, Barycentric):
            return self.form
        self._require_rational()
        zeros = np.unique(self.reduction.zeros)
        x = np.append(zeros, np.setdiff1d(self.reference.points, zeros))
        weights = self.at(x, blurred=True).all_weights
        return Barycentric.of(self.form, x, weights, range(len(zeros)))
