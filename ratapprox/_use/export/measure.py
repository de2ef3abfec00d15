"""How far exported code is from its fit, and from f."""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from ..._agreement import Agreement
from ..._base.types import Array
from ..._forms.kernels import in_blocks
from ..._forms.precise import PreciseRatio
from ..._result import Approximation
from ..._samples import PreciseSamples, Samples
from ..._status import Status
from .code import Code
from .rounding import binade, bounded_evaluation, computed

# The most samples at which f is looked up.
MAX_KNOWN = 20_000
# The fit's own rounding is part of its difference from the code. Between the grid's points that can
# be this many times larger.
OWN_ROUNDING = 1.25
# The search for the largest error in ulps: its rounds, and in each the worst points so far and the
# operations that are spent on new points beside them.
ROUNDS, WORST, OPERATIONS = 4, 1000, 15_000_000
# An error of more ulps than this comes from the fit, and the grid is enough to find it.
MANY_ULPS = 1000


@dataclass(frozen=True, eq=False)
class Target:
    """The fit that code should compute, and what is known of f.

    Code is good enough if it adds this `share` to the fit's error.
    """

    r: Approximation
    share: float = 0.02

    @property
    def fit(self) -> Agreement:
        return self.r._agreement

    @property
    def error(self) -> float:
        return self.r.error or 0.0

    @property
    def precise(self) -> PreciseRatio | None:
        form = self.r._form
        return form if isinstance(form, PreciseRatio) and not form.is_zero else None

    @property
    def zeros(self) -> list[Any]:
        """The exact zeros, with all their digits."""
        return [*(self.precise.roots if self.precise else map(Fraction, self.fit.reduction.zeros))]

    @cached_property
    def known(self) -> tuple[Samples, Array]:
        """The samples of f, and what rounding has taken from their values."""
        samples = self.r._samples
        if not isinstance(samples, PreciseSamples):
            samples = self.fit.samples
            if (stride := len(samples) // MAX_KNOWN) > 0:
                misses = np.abs(samples.residual(self.fit.form)).reshape(len(samples), -1)
                worst = np.argpartition(-misses.max(axis=1), WORST)[:WORST]
                samples = samples[np.union1d(np.arange(0, len(samples), stride + 1), worst)]
            return samples, np.zeros(1)
        # Very near a zero, no two floats hold its place well enough for f / (x - zero).
        zeros, x = self.fit.reduction.zeros, samples.points
        clear = (np.abs(x[:, None] - zeros) >= 1e-6 * np.abs(zeros)).all(axis=1)
        samples = samples[clear & (samples.all_weights > 0) & (samples.exact[:, 0] == x)]
        tails = samples.exact[:, 1] - [*map(Fraction, samples.values)]
        return samples.rounded, tails.astype(float)

    @property
    def follows_f(self) -> bool:
        """Whether the code may be fitted to f itself, as r is the best fit to dense samples."""
        r = self.r
        is_best = r.alternation_points is not None or r.status is Status.ROUNDING_LEVEL
        dense = r.variables == 1 and len(self.known[0]) >= 10 * (sum(r.degree) + 1)
        return bool(self.precise) or (is_best and dense)

    def misses(self, code: Code) -> Array:
        """Return f less the code in exact arithmetic, at the known samples."""
        (samples, tails), (values, rest) = self.known, computed(code, self.known[0].points)
        misses: Array = (samples.values.reshape(len(samples), -1) - values) + (
            tails[:, None] - rest
        )
        return misses

    def misses_between(self, code: Code) -> Any:
        """Return a function that interpolates them, with the exact zeros kept."""
        samples, factor = self.known[0], self.fit.reduction.factor
        usable = factor(samples.points) != 0
        reduced = (self.misses(code) / factor(samples.points)[:, None])[usable]
        fit = replace(self.fit, fitted=samples[usable])
        return lambda x: (
            np.column_stack([fit.between(c, x) for c in reduced.T]) * factor(x)[:, None]
        )


@dataclass(frozen=True, eq=False)
class Grid:
    """A few times `count` numbers of a dtype that cover a fit's domain."""

    target: Target
    dtype: str
    count: int

    @cached_property
    def samples(self) -> Samples:
        """The fit and its weight there. The numbers beside each exact zero are among them."""
        fit = self.target.fit
        zeros, x = fit.reduction.zeros, fit.points(self.count)
        if len(zeros):
            eps = np.finfo(self.dtype).eps
            x = np.union1d(x, np.outer(zeros, 1 + np.outer([-eps, eps], 2.0 ** np.arange(-2, 20))))
            x = x[(x == 0) | (np.abs(x) > eps * fit.blur.min())]  # the rest may underflow
        x = self._narrowed(x[fit.domain.holds(x)] if fit.domain.ranges else x)
        return fit.at(x[np.isfinite(x).reshape(len(x), -1).all(axis=1)])

    def _narrowed(self, x: Array) -> Array:
        narrow = np.result_type(self.dtype, np.complex64 if np.iscomplexobj(x) else self.dtype)
        return x.astype(narrow).astype(x.dtype)

    def _evaluated(self, code: Code) -> tuple[Array, Array]:
        evaluate, width = bounded_evaluation(code), min(len(code.lines) // 50 + 8, 50)
        both = in_blocks(lambda x: np.stack(evaluate(x), axis=1), self.samples.points, width)
        return both[:, 0], both[:, 1].real

    def _largest(self, sizes: Array) -> Array:
        largest: Array = np.where(np.isnan(sizes), np.inf, self.samples.weighted(sizes)).max(axis=1)
        return largest

    def rounding(self, code: Code) -> float:
        """Bound the weighted difference between the code and the same in exact arithmetic."""
        return np.inf if code.overflows else float(self._largest(self._evaluated(code)[1]).max())

    def bounds(self, code: Code, *, against_f: bool) -> Array:
        """Bound what the code adds to the fit's error at each point, however operations round.

        That is its difference from the fit, or else the excess of its own error against f.
        """
        (values, rounding), grid, target = self._evaluated(code), self.samples, self.target
        if not against_f:
            misses = np.abs(values - grid.values.reshape(len(grid), -1))
            return self._largest(OWN_ROUNDING * misses + rounding)
        misses = np.abs(target.misses_between(code)(grid.points))
        return np.maximum(self._largest(misses + rounding) - target.error, 0)

    def result_rounding(self, code: Code) -> Array:
        """What it costs to round a result that was computed in a wider dtype."""
        size, narrow = (
            np.abs(self.samples.values).reshape(len(self.samples), -1),
            np.finfo(self.dtype),
        )
        half = float(narrow.eps) / 2 * binade(size, float(narrow.tiny)) * (1 + code.is_complex)
        return self._largest(np.where(size < narrow.max, half, np.inf) * (code.dtype != self.dtype))

    def ulps(self, code: Code) -> float:
        """Measure the largest error against f, on the grid and then around its worst points."""
        misses, narrow = self.target.misses_between(code), np.finfo(self.dtype)

        def at(x: Array) -> Array:
            values, rest = computed(code, x)
            rest = rest + misses(x)
            exponent = np.frexp(np.maximum(np.abs(values + rest), narrow.tiny))[1]
            errors = np.abs((values - self._narrowed(values)) + rest)
            ulps = np.ldexp(errors, narrow.nmant + 1 - exponent).max(axis=1)
            return np.asarray(np.nan_to_num(ulps, posinf=np.inf))

        # Following the rounding of doubles takes many times the operations.
        operations = (code.cost + 10) * (1 if code.dtype == "float32" else 3)
        count, rng = max(OPERATIONS // operations, 2 * WORST), np.random.default_rng(0)
        grid, fit = self.samples.points, self.target.fit
        known = self._narrowed(self.target.known[0].points)
        errors = at(x := np.concatenate([grid[:: 4 * len(grid) // count + 1], known]))
        on_line = x.ndim == 1 and fit.domain.ranges and fit.pole_free
        for _ in range(ROUNDS if on_line and errors.max() < MANY_ULPS else 0):
            worst = rng.choice(x[np.argpartition(-errors, min(WORST, len(x) - 1))[:WORST]], count)
            spread = np.geomspace(len(grid) / 3000 + 1, len(grid) / 30, count)
            places = np.sort(grid.searchsorted(worst) + spread * rng.uniform(-1, 1, count))
            new = self._narrowed(np.interp(places, np.arange(len(grid)), grid))
            new = new[fit.domain.holds(new)]
            x, errors = np.append(x, new), np.append(errors, at(new))
        return float(errors.max())

    @cached_property
    def argument_rounding(self) -> Array:
        """How much the weighted fit varies among the doubles that round to each number.

        Beside a zero other than 0, that changes r by any share of itself, whatever the code. So
        the factors of such zeros count as exact.
        """
        grid, fit = self.samples, self.target.fit
        if self.dtype == "float64":
            return np.zeros(len(grid))
        x, total, reduction, domain = (
            grid.points,
            np.zeros(grid.values.shape),
            fit.reduction,
            fit.domain,
        )
        zeros = reduction.zeros
        rest = replace(reduction, zeros=zeros[zeros == 0]).restore(fit.core)
        here = rest(x)
        for axis in np.eye(x.shape[1]) if x.ndim > 1 else (1, 1j)[: 1 + np.iscomplexobj(x)]:
            step = axis * np.spacing(np.abs(x).astype(self.dtype)).astype(float) / 2
            ends = (domain.nearest(end) if domain.ranges else end for end in (x - step, x + step))
            total += np.maximum(*(np.abs(rest(end) - here) for end in ends))
        factor = replace(reduction, zeros=zeros[zeros != 0]).factor(x)
        return grid.weighted(total.reshape(len(x), -1).max(axis=1) * np.abs(factor))
