"""The result of every fit."""

import numbers
import operator
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, ClassVar, cast

import numpy as np
from numpy.typing import ArrayLike

from ._agreement import Agreement
from ._arithmetic import combined
from ._base.errors import InputError
from ._base.types import Array, Degree, Function, Points, Ranges
from ._certify.candidate import Candidate
from ._domains import Domain, Periodic, domain_of
from ._domains.axis import Axis
from ._forms import Form, variables_of
from ._forms.arithmetic import Operation
from ._forms.chebyshev import ChebyshevRatio
from ._forms.coefficients import evaluate_ratio, evaluate_series
from ._forms.kernels import Frozen
from ._input.arguments import read_choice, read_count, read_number
from ._input.points import at_arguments
from ._integral import integral
from ._level_sets import level_set, preimages
from ._response import Response, StateSpace
from ._samples import Samples
from ._status import Status, Step
from ._summary import short_formula, summary
from ._uncertainty import Linearisation, Noise
from ._validate import largest_error


@dataclass(frozen=True, eq=False, repr=False)
class Approximation(Frozen):
    """A rational function with the evidence for it. It is callable, immutable and picklable.

    ``r + s``, ``r - s``, ``r * s`` and ``r / s`` are fits again, with a number or a fit on either
    side.

    Attributes
    ----------
    method : str
        The method that made the fit.
    domain : tuple of (a, b), a named domain, or None
        Where `pole_free` speaks: one interval per variable, the ends of a complex segment, or the
        `Disc` or other named domain that was given. None for complex points without one.
    error, rms : float or None
        The maximum and the root mean square of ``abs(weight * (f - r))``, from evaluating this
        function on all that was fitted. None if nothing was.
    lower_bound : float or None
        No fit of the asked type, under the same constraints, has a smaller error.
    denominator_bound : float or None
        The K in 1 <= q <= K that was used, which is one of those constraints.
    pole_free : bool
        True only where it is proved that the whole domain has no pole.
    status : Status
        Why the fit stopped, and what to try next.
    history : tuple of Step
        The steps that ran, each with its `kind` and `error`.
    alternation_points : ndarray or None
        Where the error alternates in sign, at the size of `lower_bound`. A best fit in one
        variable has them if it is proved optimal with no bound or constraint.
    """

    _form: Form
    method: str
    domain: Any
    status: Status
    error: float | None = None
    rms: float | None = None
    lower_bound: float | None = None
    pole_free: bool = False
    history: tuple[Step, ...] = ()
    alternation_points: Array | None = None
    _samples: Samples | None = None
    _scores: tuple[tuple[int, float], ...] = ()
    denominator_bound: float | None = None
    # What `error` and `lower_bound` cover, in the summary's words.
    _error_scope: str = ""
    _bound_scope: str = ""
    _noise: Noise | None = None
    _passive: str | None = None
    _weight: Callable[..., Any] | None = field(default=None, kw_only=True)

    RECORD: ClassVar[tuple[str, ...]] = (
        *("approximation", "form", "method", "domain", "status", "error", "rms", "lower_bound"),
        *("pole_free", "history", "alternation_points", "samples", "scores"),
        *("denominator_bound", "error_scope", "bound_scope", "noise", "passive"),
    )

    @cached_property
    def _domain(self) -> Domain:
        return domain_of(self.domain)

    @cached_property
    def _agreement(self) -> Agreement:
        return Agreement(self._form, self._domain, self._samples, self.error or 0.0, self.pole_free)

    @property
    def scores(self) -> dict[int, float]:
        """Where the degree was chosen: each degree's RMS error on samples that the fit did not see.

        For a stable fit that is an estimate from the error on all samples.
        """
        return dict(self._scores)

    @property
    def degree(self) -> Degree:
        """The degrees (m, n) of numerator and denominator; total degrees in several variables."""
        return self._form.degree

    @property
    def axis_degree(self) -> tuple[int, ...]:
        """The highest degree of p and q in each variable."""
        return getattr(self._form, "axis_degree", (max(self.degree),))

    @property
    def digits(self) -> int | None:
        """The `digits` of a fit beyond double precision, and otherwise None."""
        return None

    @property
    def converged(self) -> bool:
        """False if the fit stopped short of what was asked. `status` says why."""
        return self.status.converged

    @property
    def variables(self) -> int:
        """The number of arguments that the function takes."""
        return variables_of(self._form)

    def __call__(self, *x: ArrayLike) -> Any:
        """Evaluate, with one argument per variable and NumPy's broadcasting."""
        form = self._form
        if len(x) == 1 and isinstance(x[0], (float, complex)):
            value = form.at(x[0])
            if value is not None:
                return value
        return at_arguments(form, x, self.variables)

    def derivative(self, x: ArrayLike, order: int = 1) -> Any:
        """Evaluate the derivative of the given order, in one variable."""
        form, order = self._univariate("derivative"), read_count("order", order, most=100)
        return at_arguments(
            lambda t: form.derivative(t, order) if order else form(t), (x,), self.variables
        )

    def gradient(self, *x: ArrayLike) -> Any:
        """Evaluate the partial derivatives, which add a last axis with one entry per variable.

        Examples
        --------
        >>> import ratapprox
        >>> axis = np.linspace(0, 1, 10)
        >>> r = ratapprox.least_squares(lambda x, t: x / (1 + t), (axis, axis), deg=1)
        >>> r.gradient(0.5, 1.0).round(10)
        array([ 0.5  , -0.125])
        """
        if self.variables == 1:
            return at_arguments(lambda t: self._form.derivative(t, 1)[..., None], x, 1)
        return at_arguments(cast(ChebyshevRatio, self._form).gradient, x, self.variables)

    def denominator(self, *x: ArrayLike) -> Any:
        """Evaluate q, which is scaled to 1 <= q <= K where a bound K applies."""
        return at_arguments(self._form.denominator, x, self.variables)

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
        """Return the residues, in the order of `poles`.

        With `polynomial_part`, the terms residue / (x - pole) add up to the fit. A warning says
        when that sum loses the fit's accuracy, as it does at a multiple pole.
        """
        form = self._univariate("residues")
        if isinstance(self._domain, Periodic):
            return form.residues()
        return self._agreement.judged_fractions().residues()

    def coefficients(self, basis: str = "monomial") -> tuple[Array, Array]:
        """Return the coefficients of p and q in r = p/q, lowest degree first.

        They have one axis per variable, as in `numpy.polynomial`. A warning says when they
        evaluate less accurately than the fit, as they do where poles cluster.

        Parameters
        ----------
        basis : {"monomial", "chebyshev"}
            Powers of x itself, or Chebyshev polynomials with `domain` mapped to [-1, 1].
        """
        box = self._box_of(basis)
        with np.errstate(all="ignore"):
            p, q = self._form.coefficients(box)
        self._agrees(lambda x: evaluate_ratio(p, q, x, box), f"{basis} coefficients")
        return p, q

    def _box_of(self, basis: str) -> Ranges | None:
        read_choice("basis", basis, ("monomial", "chebyshev"))
        box = self._domain.ranges if basis == "chebyshev" else None
        if basis == "chebyshev" and (box is None or not np.isfinite(box).all()):
            raise InputError("basis='chebyshev' needs a finite real domain. Use 'monomial'.")
        return box

    def partial_fractions(self) -> "Approximation":
        """Return the fit as a polynomial plus terms residue / (x - pole), in one variable.

        The result has its own measured `error`, and a warning says when it loses the fit's
        accuracy. Its parts are `poles`, `residues` and `polynomial_part`. It evaluates with a
        parity and exact zeros factored out of the sum, so that they stay exact.
        """
        self._univariate("partial_fractions")
        form = self._agreement.factored_fractions
        if self._samples is None or form is self._form:
            return self
        if self.error is None:
            self._agrees(form)
            return replace(self, _form=form)
        fit = Candidate(form, self._samples, self._domain)
        status = self.status if self._agrees(form) else Status.CONVERTED
        return replace(self, _form=form, error=fit.error, rms=fit.rms, status=status)

    def polynomial_part(self) -> Array:
        """Return the polynomial in `partial_fractions`, by powers of x, lowest degree first."""
        self._univariate("polynomial_part")
        fractions = self._agreement.fractions
        part, proper = fractions.polynomial_part(), replace(fractions, series=fractions.series[:0])
        self._agrees(lambda x: proper(x) + evaluate_series(part, x, None))
        return part

    def barycentric(self) -> tuple[Array, Array, Array]:
        """Return the support points z, the values f and the weights w, in one variable.

        Then r(x) = sum(w f / (x - z)) / sum(w / (x - z)). A fit that is stored in another form is
        converted, and a warning says when that loses its accuracy.
        """
        form = self._univariate("barycentric")
        if (converted := self._agreement.barycentric) is not form:
            self._agrees(converted, "barycentric sums")
        return converted.support.copy(), converted.values.copy(), converted.weights.copy()

    def validate(self, f: Function, points: Points | None = None) -> float:
        """Return the largest weighted error against f, on the whole domain or at other points.

        Parameters
        ----------
        f : callable or array_like
            The function, or its values at `points`.
        points : array_like or tuple of array_like, optional
            Points as the methods take them, or for a callable another interval, segment or box.
            By default f is sampled on the fit's own domain.

        Notes
        -----
        The weight is the fit's own. One that was given as values is interpolated between the
        samples, and so is a callable one once the fit has been saved or pickled.

        Examples
        --------
        >>> import ratapprox
        >>> r = ratapprox.minimax(np.abs, np.linspace(-1, 1, 21), deg=4)
        >>> print(f"{r.error:.1e} on the samples, {r.validate(np.abs):.1e} on the interval")
        5.5e-03 on the samples, 1.6e-02 on the interval
        """
        return largest_error(self._form, self._domain, self._samples, self._weight, f, points)

    def integral(self, a: complex | None = None, b: complex | None = None) -> Any:
        """Return the integral of r along the straight line from a to b, in one variable.

        By default it is over the domain: each interval of a `Union`, one period of a `Periodic`,
        or anticlockwise around a `Circle`, a `Disc` or a `Polygon`. On an interval, a limit that
        is left out is that end. A limit may be infinite if r falls off like 1/x**2.

        Raises
        ------
        InputError
            If a pole lies on the way, or the integral diverges at infinity.

        Examples
        --------
        >>> import ratapprox
        >>> r = ratapprox.aaa(np.exp, (0, 1))
        >>> print(f"{r.integral():.10f} {r.integral(0, 0.5):.10f}")
        1.7182818285 0.6487212707
        """
        self._univariate("integral")
        return integral(self._agreement, a, b)

    def solve(self, c: complex = 0) -> Array:
        """Return the points of the domain where r = c, sorted. Without a domain, return them all.

        A multiple root is listed once. A root that belongs to a pole-zero pair, whose term is lost
        in the fit's error, is left out.

        Examples
        --------
        >>> import ratapprox
        >>> ratapprox.aaa(np.cos, (0, 6)).solve(0.5).round(10)
        array([1.04719755, 5.23598776])
        """
        self._univariate("solve")
        return level_set(self._agreement, c)

    def inverse(self, y: ArrayLike) -> Any:
        """Return the x of the domain with r(x) = y, for each y. r must be real and monotone there.

        Raises
        ------
        InputError
            If r turns back, or does not take one of the values. A fit to accurate values is allowed
            its own error in both.

        Examples
        --------
        >>> import ratapprox
        >>> ratapprox.aaa(np.exp, (0, 1)).inverse([1.5, 2]).round(10)
        array([0.40546511, 0.69314718])
        """
        self._univariate("inverse")
        return at_arguments(partial(preimages, self._invertible), (y,), 1)

    @cached_property
    def _invertible(self) -> Agreement:
        """The error of a least-squares fit is noise, and no doubt about which values r takes."""
        fit = self._agreement
        is_noisy = self.method == "least squares" and fit.error > 1e-6 * fit.samples.scale
        return replace(fit, error=1e-6 * fit.reference.scale) if is_noisy else fit

    def standard_error(self, *x: ArrayLike) -> Any:
        """Return the standard deviation that the noise gives r(x), in a fit by `least_squares`.

        It is that of the fitted curve, and not of a new measurement. With `sigma`, the noise has
        that size. Otherwise its size comes from the residuals, and is robust if the loss was.

        Notes
        -----
        The fit is linearised in its coefficients, as in `scipy.optimize.curve_fit`. That takes the
        degree as right, and the errors as independent. `Interpolate` counts, and the inequalities
        `Bounds` and `Monotone` do not.

        Examples
        --------
        >>> import ratapprox
        >>> r = ratapprox.least_squares([1, 2, 3, 4], [0, 1, 2, 3], deg=(0, 0), sigma=0.5)
        >>> print(f"{r.standard_error(1.0):.3f}")
        0.250
        """
        if self.method != "least squares":
            raise InputError("standard_error() needs a fit by least_squares.")
        return at_arguments(self._linearisation.standard_error, x, self.variables)

    @cached_property
    def _linearisation(self) -> Linearisation:
        return Linearisation(self._form, cast(Samples, self._samples), self._noise or Noise())

    def state_space(self) -> StateSpace:
        """Return real matrices (A, B, C, D) with r(s) = C (s I - A)^-1 B + D.

        scipy.signal and python-control take them as they are. For samples on the unit circle they
        are a system in discrete time. Values of shape (p, m) have m inputs and p outputs, and A has
        a block for each pole and input. Any other values have one input.

        Raises
        ------
        InputError
            If r is complex for a real x, or grows at infinity.

        Examples
        --------
        >>> import ratapprox
        >>> s = 1j * np.linspace(0, 5, 20)
        >>> r = ratapprox.least_squares(4 / (s + 1), s, deg=1, stable=True)
        >>> [matrix.round(8).tolist() for matrix in r.state_space()]
        [[[-1.0]], [[2.0]], [[2.0]], [[0.0]]]
        """
        self._univariate("state_space")
        fractions = self._agreement.judged_fractions()
        if not fractions.real or self.degree[0] > self.degree[1]:
            raise InputError(
                "state_space() needs real coefficients, and a degree (m, n) with m <= n. For a "
                "frequency response, use least_squares with stable=True."
            )
        return Response(fractions, Axis(discrete=False)).state_space()

    def peak_gain(self) -> float:
        """Return the largest singular value of a stable fit, over all frequencies.

        It is proved by the eigenvalues of a Hamiltonian matrix, as a bound that is too high by
        1e-8 of itself, and by what rounding can add to r.
        """
        if self._response is None:
            raise InputError(
                "peak_gain() needs a fit by least_squares with stable=True or passive=, and a "
                "degree (m, n) with m <= n."
            )
        return min(self._response.peak_gain, 1.0 if self._passive == "scattering" else np.inf)

    @cached_property
    def _response(self) -> Response | None:
        return Response.of_stable(self._form, self._samples)

    @property
    def _typical_error(self) -> float:
        """What a formula must keep. For noisy data that is the noise, whatever the outliers are."""
        if self.method != "least squares":
            return self.error or 0.0
        return min(self.rms or 0.0, (self._noise and self._noise.size) or np.inf)

    # A NumPy number on the left then leaves the operation to this class.
    __array_ufunc__ = None

    def __add__(self, other: "Operand") -> "Approximation":
        return _combined(operator.add, self, other)

    def __radd__(self, other: "Operand") -> "Approximation":
        return _combined(operator.add, other, self)

    def __sub__(self, other: "Operand") -> "Approximation":
        return _combined(operator.sub, self, other)

    def __rsub__(self, other: "Operand") -> "Approximation":
        return _combined(operator.sub, other, self)

    def __mul__(self, other: "Operand") -> "Approximation":
        return _combined(operator.mul, self, other)

    def __rmul__(self, other: "Operand") -> "Approximation":
        return _combined(operator.mul, other, self)

    def __truediv__(self, other: "Operand") -> "Approximation":
        return _combined(operator.truediv, self, other)

    def __rtruediv__(self, other: "Operand") -> "Approximation":
        return _combined(operator.truediv, other, self)

    def __neg__(self) -> "Approximation":
        return self * -1

    def _agrees(self, conversion: Callable[[Array], Array], name: str | None = None) -> bool:
        """Judge a conversion on the whole domain. Without a name, it is partial fractions."""
        fit = self._agreement
        cause = str if name else fit.multiple_pole
        return fit.judge(name or "partial fractions", fit.difference(conversion), cause)

    def _univariate(self, member: str) -> Form:
        if self.variables > 1:
            raise InputError(
                f"{member}() needs a fit in one variable, and this one has {self.variables}. "
                "See gradient(), denominator() and coefficients()."
            )
        return self._form

    def __repr__(self) -> str:
        error = "" if self.error is None else f", error {self.error:.3e}"
        return f"<Approximation by {self.method}, degree {self.degree}{error}>"

    def __str__(self) -> str:
        return summary(self, short_formula(self))


Operand = Approximation | complex


def _combined(op: Operation, left: Any, right: Any) -> Approximation:
    """Return the result of arithmetic. It has an `error` only where f's own result is known."""
    if not all(isinstance(each, Approximation | numbers.Complex) for each in (left, right)):
        return cast(Approximation, NotImplemented)
    operands = [
        each._agreement if isinstance(each, Approximation) else read_number("The number", each)
        for each in (left, right)
    ]
    found = combined(op, *operands)
    fits = [each for each in (left, right) if isinstance(each, Approximation)]
    status = next((fit.status for fit in fits if not fit.converged), Status.CONVERTED)
    r = Approximation(
        found.form, "arithmetic", found.domain.ends, status, pole_free=found.pole_free
    )
    known = fits[0]._samples
    is_affine = len(fits) == 1 and (op, right) != (operator.truediv, fits[0])
    if not is_affine or fits[0].error is None or known is None or known.weights is not None:
        return replace(r, _samples=found.fitted)
    values = op(*(known.values if isinstance(each, Agreement) else each for each in operands))
    fit = Candidate(found.form, Samples(known.points, values), found.domain)
    scope = fits[0]._error_scope
    return replace(r, error=fit.error, rms=fit.rms, _samples=fit.samples, _error_scope=scope)


def read_fit(r: Any) -> Approximation:
    """Return the argument r, if it is a fit."""
    if not isinstance(r, Approximation):
        raise InputError(f"r must be an Approximation, as a fit returns, not {type(r).__name__}.")
    return r
