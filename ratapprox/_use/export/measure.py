"""How far exported code can be from its fit."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..._agreement import Agreement
from ..._base.types import Array
from ..._forms.kernels import in_blocks
from ..._samples import Samples
from .code import Code
from .rounding import bounded_evaluation


@dataclass(frozen=True, eq=False)
class Grid:
    """A few times `count` numbers of a dtype that cover a fit's domain."""

    fit: Agreement
    dtype: str
    count: int

    @cached_property
    def samples(self) -> Samples:
        """The fit and its weight there. The numbers beside each exact zero are among them."""
        fit, zeros, x = self.fit, self.fit.reduction.zeros, self.fit.points(self.count)
        if len(zeros):
            eps = np.finfo(self.dtype).eps
            x = np.union1d(x, np.outer(zeros, 1 + np.outer([-eps, eps], 2.0 ** np.arange(-2, 20))))
            x = x[(x == 0) | (np.abs(x) > eps * fit.blur.min())]  # the rest may underflow
        x = x[fit.domain.holds(x)] if fit.domain.ranges else x
        narrow = np.result_type(self.dtype, np.complex64 if np.iscomplexobj(x) else self.dtype)
        x = x.astype(narrow).astype(x.dtype)
        return fit.at(x[np.isfinite(x).reshape(len(x), -1).all(axis=1)])

    def bounds(self, code: Code, results: list[str]) -> Array:
        """Bound the weighted difference from the fit at each point, however operations round."""
        evaluate, grid = bounded_evaluation(code, results), self.samples
        width = min(len(code.lines) // 50 + 8, 50)
        both = in_blocks(lambda x: np.stack(evaluate(x), axis=1), grid.points, width)
        miss = np.abs(both[:, 0] - grid.values.reshape(len(grid), -1)) + both[:, 1].real
        bounds: Array = np.where(np.isnan(miss), np.inf, grid.weighted(miss)).max(axis=1)
        return bounds

    @cached_property
    def argument_rounding(self) -> Array:
        """How much the weighted fit varies among the doubles that round to each number.

        Beside a zero other than 0, that changes r by any share of itself, whatever the code. So
        the factors of such zeros count as exact.
        """
        grid, domain = self.samples, self.fit.domain
        if self.dtype == "float64":
            return np.zeros(len(grid))
        x, total, reduction = grid.points, np.zeros(grid.values.shape), self.fit.reduction
        zeros = reduction.zeros
        rest = replace(reduction, zeros=zeros[zeros == 0]).restore(self.fit.core)
        here = rest(x)
        for axis in np.eye(x.shape[1]) if x.ndim > 1 else (1, 1j)[: 1 + np.iscomplexobj(x)]:
            step = axis * np.spacing(np.abs(x).astype(self.dtype)) / 2
            ends = (domain.nearest(end) if domain.ranges else end for end in (x - step, x + step))
            total += np.maximum(*(np.abs(rest(end) - here) for end in ends))
        factor = replace(reduction, zeros=zeros[zeros != 0]).factor(x)
        return grid.weighted(total.reshape(len(x), -1).max(axis=1) * np.abs(factor))
