"""The bases in which an LP step looks for p and q."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .._base.types import TINY, Array, Ranges
from .._forms import Form
from .._forms.barycentric import Barycentric
from .._forms.chebyshev import ChebyshevRatio, ratio_of
from .._forms.coefficients import to_unit
from .._forms.kernels import in_blocks
from .._forms.lagrange import lagrange_basis, leja_nodes
from .._problem import Problem
from .moments import chebyshev_basis
from .program import Basis, DenseBasis


class Frame(NamedTuple):
    """A basis at some points, the latest q in its units, and the fit that coefficients give."""

    basis: Basis
    q: Array
    form: Callable[[Array, Array], Form | None]


@dataclass(frozen=True)
class LagrangeSpace:
    """One variable, in Lagrange bases divided by the latest q, which hold any range of q."""

    problem: Problem

    @cached_property
    def sizes(self) -> tuple[int, int]:
        """The coefficients of p and q, but no more than the points determine."""
        (m, n), samples = self.problem.degree, self.problem.samples
        x = np.append(samples.points[samples.all_weights > 0], self.problem.constraints.points)
        count = len(np.unique(x))
        return min(m + 1, count), n + 1 if self.problem.barred else min(n + 1, count)

    def constant(self) -> Form:
        return Barycentric.constant(self.problem.samples.points[0], self.problem.samples.midrange)

    def frame(self, points: Array, weights: Array, log_q: Array) -> Frame:
        """Return a basis that suits the latest fit. `weights` is zero at a point without data."""
        matrices, degree = [], (self.sizes[0] - 1, self.sizes[1] - 1)
        sign = self.problem.sign(points)
        for size, preference in zip(self.sizes, (np.log(weights + TINY), 0), strict=True):
            nodes = leja_nodes(points, preference - log_q, size)
            matrix = lagrange_basis(points, -log_q, points[nodes], -log_q[nodes])
            matrices.append(matrix * np.outer(sign, sign[nodes]))
        basis, emphasis = DenseBasis(*matrices), np.maximum(weights, weights[weights > 0].min())

        def form(p: Array, q: Array) -> Form | None:
            p, q = basis.values(p, q)
            if not (q > 0).all():
                return None
            return Barycentric.through(points, p / q, log_q + np.log(q), degree, emphasis, (), sign)

        return Frame(basis, np.ones(len(points)), form)

    def log_denominator(self, form: Any, points: Array) -> tuple[Array, Array]:
        both = in_blocks(
            lambda x: np.column_stack(form.log_denominator(x)), points, max(self.sizes)
        )
        return both[:, 0] * self.problem.sign(points), both[:, 1]

    def log_reference(self, form: Any, points: Array) -> Array:
        """Return the log of a q0 that is like this fit's q, and whose least value is one."""
        x, log = self.problem.samples.points, self.log_denominator(form, points)[1]
        right = x.searchsorted(points).clip(max=len(x) - 1)
        if len(between := np.flatnonzero(x[right] != points)):
            # Where q all but vanishes between samples, its rows would hide the others in rounding.
            beside = x[np.concatenate([right[between], (right[between] - 1).clip(0)])]
            usual = self.log_denominator(form, beside)[1].reshape(2, -1).min(axis=0)
            log[between] = np.maximum(log[between], usual + np.log(1e-2))
        # On a long interval, a q of higher degree is far from every multiple of this one.
        if missing := self.sizes[1] - 1 - form.stated_degree[1]:
            variation = np.cumsum(np.abs(np.gradient(self.problem.samples.values)))
            low, middle, high = x[variation.searchsorted(variation[-1] * np.array([0.1, 0.5, 0.9]))]
            log += missing * np.log1p(np.abs(points - middle) / (3 * (high - low) or x[-1] - x[0]))
        return np.asarray(log - log.min())


@dataclass(frozen=True)
class ChebyshevSpace:
    """Any number of variables, in Chebyshev products. The methods are those of `LagrangeSpace`."""

    problem: Problem
    box: Ranges

    @property
    def sizes(self) -> tuple[int, int]:
        return self.problem.terms[0].size, self.problem.terms[1].size

    def constant(self) -> Form:
        return ChebyshevRatio.constant(self.problem.samples.midrange, self.box)

    def frame(self, points: Array, weights: Array, log_q: Array) -> Frame:
        terms = self.problem.terms
        basis = chebyshev_basis(to_unit(points, self.box), terms)
        return Frame(basis, np.exp(log_q), lambda p, q: ratio_of(p, q, terms, self.box))

    def log_denominator(self, form: Any, points: Array) -> tuple[Array, Array]:
        q = form.denominator(points)
        return np.sign(q), np.log(np.abs(q) + TINY)

    def log_reference(self, form: Any, points: Array) -> Array:
        sign, log = self.log_denominator(form, points)
        if self.problem.bound is not None:  # which this fit may break
            log = np.maximum(
                np.where(sign > 0, log, -np.inf), log.max() - np.log(self.problem.bound)
            )
        return np.asarray(log - log.min())


Space = LagrangeSpace | ChebyshevSpace


def space_of(problem: Problem) -> Space:
    box = problem.domain.ranges or ()
    return LagrangeSpace(problem) if problem.is_adaptive else ChebyshevSpace(problem, box)
