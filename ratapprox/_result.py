"""The result of every fit."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import read_choice, read_count, read_numbers
from ._errors import ConvergenceWarning, InputError, warn
from ._forms import Form
from ._forms.barycentric import Barycentric
from ._forms.coefficients import evaluate_ratio
from ._forms.kernels import Frozen
from ._forms.partial_fractions import PartialFractions
from ._forms.roots import on_interval
from ._samples import Samples
from ._status import Status, Step
from ._types import EPS, Array, Box, Degree

# A conversion has lost the fit's accuracy when its error is this many times the fit's.
LOSS = 10


@dataclass(frozen=True, eq=False, repr=False)
class Approximation(Frozen):
    """A rational function with the evidence for it. It is callable, immutable and picklable.

    Attributes
    ----------
    method : str
        The method that made the fit.
    domain : tuple of (a, b), or None
        One interval per variable, on which `pole_free` speaks. None for complex points.
    error, rms : float or None
        The maximum and the root mean square of ``abs(weight * (f - r))``, from evaluating this
        function on all that was fitted. None if nothing was.
    lower_bound : float or None
        No fit of the asked type, under the same constraints, has a smaller error.
    pole_free : bool
        True only where it is established that the whole domain has no pole.
    status : Status
        Why the fit stopped, and what to try next.
    history : tuple of Step
        The steps that ran, each with its `kind` and `error`.
    alternation_points : ndarray or None
        Where the error alternates in sign, at a size of at least `lower_bound`.
    """

    _form: Form
    method: str
    domain: Box | None
    status: Status
    error: float | None = None
    rms: float | None = None
    lower_bound: float | None = None
    pole_free: bool = False
    history: tuple[Step, ...] = ()
    alternation_points: Array | None = None
    _samples: Samples | None = None
    _scores: tuple[tuple[int, float], ...] = ()

    @property
    def scores(self) -> dict[int, float]:
        """Where cross-validation chose the degree: each degree's RMS error on held-out samples."""
        return dict(self._scores)

    @property
    def degree(self) -> Degree:
        """The degrees (m, n) of numerator and denominator; total degrees in several variables."""
        return self._form.degree

    @property
    def converged(self) -> bool:
        """False if the fit stopped short of what was asked. `status` says why."""
        return self.status.converged

    @property
    def variables(self) -> int:
        """The number of arguments that the function takes."""
        return 1 if self.domain is None else len(self.domain)

    def __call__(self, *x: ArrayLike) -> Any:
        """Evaluate, with one argument per variable and NumPy's broadcasting."""
        form = self._form
        if isinstance(form, Barycentric) and len(x) == 1 and isinstance(x[0], (float, complex)):
            value = form.at(x[0])
            if value is not None:
                return value
        return self._at(form, x)

    def derivative(self, x: ArrayLike, order: int = 1) -> Any:
        """Evaluate the derivative of the given order, in one variable."""
        form, order = self._univariate("derivative"), read_count("order", order, most=100)
        return self._at(lambda t: form.derivative(t, order) if order else form(t), (x,))

    def denominator(self, *x: ArrayLike) -> Any:
        """Evaluate q, which is scaled to 1 <= q <= K where a bound K applies."""
        return self._at(self._form.denominator, x)

    def poles(self) -> Array:
        """Return the poles, as complex numbers sorted by real part."""
        return self._univariate("poles").poles()

    def zeros(self) -> Array:
        """Return the zeros, as complex numbers sorted by real part."""
        form = self._univariate("zeros")
        if form.shape:
            raise InputError("zeros() needs a fit of one function, and this fit has several.")
        return form.zeros()

    def residues(self) -> Array:
        """Return the residues, in the order of `poles`. They assume that each pole is simple."""
        return self._univariate("residues").residues()

    def coefficients(self, basis: str = "monomial") -> tuple[Array, Array]:
        """Return the coefficients of p and q in r = p/q, lowest degree first.

        They have one axis per variable, as in `numpy.polynomial`. A warning says when they
        evaluate less accurately than the fit, as they do where poles cluster.

        Parameters
        ----------
        basis : {"monomial", "chebyshev"}
            Powers of x itself, or Chebyshev polynomials with `domain` mapped to [-1, 1].
        """
        read_choice("basis", basis, ("monomial", "chebyshev"))
        box = self.domain if basis == "chebyshev" else None
        if basis == "chebyshev" and (box is None or not np.isfinite(box).all()):
            raise InputError("basis='chebyshev' needs a finite real domain. Use 'monomial'.")
        with np.errstate(all="ignore"):
            p, q = self._form.coefficients(box)
            error = self._samples and self._samples.error(lambda x: evaluate_ratio(p, q, x, box))
        self._check_conversion(f"{basis} coefficients", error or None)
        return p, q

    def partial_fractions(self) -> "Approximation":
        """Return the fit as a polynomial plus terms residue / (x - pole), in one variable.

        The residues are refitted, since their formulas lose digits where poles cluster. The
        result has its own measured `error`, and a warning says when that is far above the fit's.
        Its parts are `poles`, `residues` and `polynomial_part`.
        """
        if isinstance(self._univariate("partial_fractions"), PartialFractions):
            return self
        self._check_conversion("partial fractions", self._in_partial_fractions.error)
        return self._in_partial_fractions

    @cached_property
    def _in_partial_fractions(self) -> "Approximation":
        assert self._samples is not None
        form = PartialFractions.of(self._form, self._samples.points, self._samples.weights)
        error, rms = measure(form, self._samples)
        return replace(self, _form=form, error=error, rms=rms)

    def polynomial_part(self) -> Array:
        """Return the polynomial in `partial_fractions`, by powers of x, lowest degree first."""
        form = self.partial_fractions()._form
        assert isinstance(form, PartialFractions)
        return form.polynomial_part()

    def _check_conversion(self, name: str, error: float | None) -> None:
        if self._samples is None or self.error is None or error is None:
            return
        if not error <= LOSS * max(self.error, 100 * EPS * self._samples.scale):
            warn(
                f"The {name} lose the fit's accuracy: their error is {error:.3g}, and the fit's "
                f"is {self.error:.3g}. Evaluate the fit itself, or lower deg."
            )

    def _univariate(self, member: str) -> Form:
        if self.variables > 1:
            raise InputError(
                f"{member}() needs a fit in one variable, and this one has {self.variables}. "
                "See denominator() and coefficients()."
            )
        return self._form

    def _at(self, evaluate: Callable[[Array], Array], x: tuple[ArrayLike, ...]) -> Any:
        if len(x) != self.variables:
            raise InputError(
                f"This fit takes {self.variables} argument(s), one per variable, not {len(x)}."
            )
        if len(x) == 1:
            points = read_numbers("x", x[0], copy=False)
            if points.ndim == 1:
                return evaluate(points)
            shape, points = points.shape, points.reshape(-1)
        else:
            axes = [read_numbers("x", axis, copy=False) for axis in x]
            try:
                mesh = np.stack(np.broadcast_arrays(*axes), axis=-1)
            except ValueError as error:
                raise InputError(f"The arguments' shapes do not broadcast: {error}") from error
            shape, points = mesh.shape[:-1], mesh.reshape(-1, len(axes))
        values = evaluate(points)
        return values.reshape(shape + values.shape[1:])[()]

    def __repr__(self) -> str:
        error = "" if self.error is None else f", error {self.error:.3e}"
        return f"<Approximation by {self.method}, degree {self.degree}{error}>"

    def __str__(self) -> str:
        lines = {
            "degree": str(self.degree),
            "error": "not measured" if self.error is None else f"{self.error:.6e}",
            "lower bound": "unknown" if self.lower_bound is None else f"{self.lower_bound:.6e}",
            "poles": self._describe_poles(),
            "status": str(self.status),
        }
        if self.status is Status.LEAST_SQUARES:
            del lines["lower bound"]
            lines = {"degree": "", "error": "", "rms": f"{self.rms:.6e}"} | lines
        if self._scores:
            lines["held-out rms"] = ", ".join(f"{n}: {score:.3g}" for n, score in self._scores)
        rows = (f"  {name:<12} {text}" for name, text in lines.items())
        return "\n".join([f"Rational approximation by {self.method}", *rows])

    def _describe_poles(self) -> str:
        box = " x ".join(f"[{a:g}, {b:g}]" for a, b in self.domain or ())
        verdict = f"none in {box}" if self.pole_free else f"not ruled out in {box}"
        if self.variables > 1:
            return verdict
        poles = self.poles()
        if self.domain is None:
            return str(len(poles))
        inside = on_interval(poles, self.domain[0])
        if len(inside):
            places = ", ".join(f"{pole:.6g}" for pole in inside[:5])
            verdict = f"{len(inside)} in {box}: {places}{', ...' * (len(inside) > 5)}"
        return f"{len(poles)}; {verdict}"


def measure(form: Form, samples: Samples) -> tuple[float, float]:
    """Return the maximum and the root mean square of the weighted error on the samples."""
    size = np.abs(samples.residual(form)).ravel()
    error = float(size.max())
    if not 0 < error < np.inf:
        return error, error
    size /= error
    return error, error * math.sqrt(size @ size / len(size))


def conclude(
    form: Form, samples: Samples, method: str, domain: Box | None, status: Status, **evidence: Any
) -> Approximation:
    """Measure a method's result on its samples, and warn if the method stopped short."""
    error, rms = measure(form, samples)
    if evidence.get("lower_bound") is not None:
        evidence["lower_bound"] = min(float(evidence["lower_bound"]), error)
    if not status.converged:
        warn(f"{method} stopped at an error of {error:.3g}. {status}", ConvergenceWarning)
    return Approximation(form, method, domain, status, error, rms, _samples=samples, **evidence)


def read_fit(r: Any) -> Approximation:
    """Return the argument r, if it is a fit."""
    if not isinstance(r, Approximation):
        raise InputError(f"r must be an Approximation, as a fit returns, not {type(r).__name__}.")
    return r
