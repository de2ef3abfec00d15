"""The fits of one type near a given fit, in which the error times q is linear."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._base.linalg import back_substitute, triangular_factor
from .._base.types import TINY, Array, Degree
from .._samples import Samples
from .barycentric import Barycentric
from .lagrange import lagrange_basis, leja_nodes, log_product


@dataclass(frozen=True, eq=False)
class Linearised:
    """Bases for p / q0 and q / q0 at the samples, where q0 is the denominator of `form`.

    The form has max(degree) + 1 support points. Dividing by its q0 keeps the bases well
    conditioned however the poles cluster.
    """

    form: Barycentric
    samples: Samples
    degree: Degree

    @classmethod
    def around(
        cls, form: Barycentric, samples: Samples, degree: Degree, emphasis: Array | float = 1.0
    ) -> "Linearised":
        """Choose support points among the samples that suit this fit, and this emphasis on each."""
        x, (sign, log) = samples.points, form.log_denominator(samples.points)
        top, weight = (max(degree),) * 2, samples.all_weights * emphasis + TINY
        return cls(Barycentric.through(x, form(x), log, top, weight, sign=sign), samples, degree)

    @cached_property
    def cardinal(self) -> Array:
        return self.form.cardinal_basis(self.samples.points)

    @cached_property
    def at_support(self) -> tuple[Array, Array]:
        """The bases' values at the support points. A lower degree takes fewer Lagrange nodes."""
        z, (sign, log) = self.form.support, log_product(self.form.support, self.form.support)
        sign, log = sign * np.sign(self.form.weights), -log - np.log(np.abs(self.form.weights))

        def basis(degree: int) -> Array:
            if degree + 1 >= len(z):
                return np.eye(len(z))
            nodes = leja_nodes(z, log, degree + 1)
            return np.asarray(lagrange_basis(z, log, z[nodes], log[nodes]) / sign[:, None])

        return basis(self.degree[0]), basis(self.degree[1])

    @cached_property
    def bases(self) -> tuple[Array, Array]:
        p, q = (
            self.cardinal if len(basis.T) == len(basis) else self.cardinal @ basis
            for basis in self.at_support
        )
        return p, q

    def fit(self, p: Array, q: Array) -> Barycentric:
        """Return the fit whose p / q0 and q / q0 have these values at the support points."""
        weights, values = self.form.weights * q, (p.T / q).T.reshape(self.form.values.shape)
        return Barycentric(self.form.support, values, weights / np.abs(weights).max(), self.degree)

    @classmethod
    def of(cls, form: Barycentric, samples: Samples) -> "Linearised":
        """Return the space of all fits on the form's own support points."""
        return cls(form, samples, (len(form.support) - 1,) * 2)

    def factors(self, emphasis: Array) -> tuple[Array, Array] | None:
        """Factor the sum of |weight (f q - p)|**2, with this emphasis on each sample.

        Return the matrices that take q's coefficients to those of each function's best p, and a
        triangular one that takes them to a vector as long as what is then left, over max|f|. None
        says that the basis for p is not independent.
        """
        samples, root = self.samples, np.sqrt(emphasis)[:, None]
        p, q = (samples.weighted(basis * root) for basis in self.bases)
        size, scale = p.shape[1], float(np.abs(samples.values).max()) or 1.0
        columns = samples.values.reshape(len(samples), -1, 1).swapaxes(0, 1) / scale
        # In the R of [P, f Q], the upper right block gives p from q, and the lower one the rest.
        factors = np.triu([triangular_factor(np.hstack([p, q * f])) for f in columns])
        own, rest = factors[0, :size, :size], factors[:, size:, size:].reshape(-1, q.shape[1])
        if not (np.isfinite(factors).all() and own.diagonal().all()):
            return None
        to_p = np.array([back_substitute(own, r[:size, size:]) for r in factors]) * scale
        return to_p, rest if len(factors) == 1 else np.triu(triangular_factor(rest))
