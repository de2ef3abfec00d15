"""The error of a finished fit against a function or values that it has not seen."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np

from ._base.errors import InputError
from ._base.types import NOISE, Array, Function, Points
from ._certify.box_peaks import finally_measured
from ._certify.candidate import Candidate
from ._certify.continuum import measured
from ._domains import Domain, Path, domain_of, read_path
from ._domains.box import Box
from ._domains.box_function import BoxFunction
from ._domains.continuum import Continuum
from ._domains.precise_function import PreciseContinuum, PreciseFunction
from ._forms import Form, variables_of
from ._forms.coefficients import to_unit
from ._input.arguments import read_box
from ._input.points import is_domain
from ._input.samples import read_samples
from ._samples import Samples


@np.errstate(all="ignore")
def largest_error(
    form: Form,
    domain: Domain,
    fitted: Samples | None,
    weight: Callable[..., Any] | str | None,
    f: Function,
    points: Points | None,
) -> float:
    """Return the largest weighted error of a fit to the samples `fitted`."""
    variables = variables_of(form)
    if weight is None and fitted is not None and fitted.weights is not None:
        weight = _weight_of(fitted)

    def at(samples: Samples) -> Candidate:
        if (samples.variables, samples.values.shape[1:]) != (variables, form.shape):
            raise InputError(
                f"The fit has {variables} variable(s) and values of shape {form.shape}, but f has "
                f"{samples.variables} and values of shape {samples.values.shape[1:]}."
            )
        return Candidate(form, samples, domain)

    is_box = isinstance(points, list) and len(points) == variables > 1
    if callable(f) and points is not None and is_domain(points, arrays=is_box):
        box = None if variables == 1 else domain_of(read_box(points, variables, name="points"))
        domain = box or read_path(points, "points")
    elif points is not None:
        samples = read_samples(f, points, weight)
        return at(f.with_digits(samples) if isinstance(f, PreciseFunction) else samples).error
    if not callable(f):
        raise InputError("f holds values, so validate needs their points too.")
    if domain.ends is None or any(a == b for a, b in domain.ranges or ()):
        raise InputError("This fit has no domain. Pass validate one, or some points.")
    if variables > 1:
        on_box = BoxFunction(f, cast(Box, domain), weight)
        at(on_box.samples)
        if fitted is not None:
            on_box.rows(domain.nearest(fitted.points[:: len(fitted) // 10**4 + 1]))
        return finally_measured(form, on_box)[0].error
    if domain.holds(form.poles()).any():
        return np.inf
    kind = PreciseContinuum if isinstance(f, PreciseFunction) else Continuum
    function = kind(cast(Any, f), cast(Path, domain), weight)
    at(function.sample(function.grid[:1]))
    own = np.empty(0) if fitted is None else function.domain.parameter(fitted.points).real
    own = own[(function.grid[0] < own) & (own < function.grid[-1])][:: len(own) // 10**4 + 1]
    return measured(form, function, np.union1d(function.grid, own))[0].error


def _weight_of(samples: Samples) -> Callable[..., Any] | str:
    """Return "relative" if the samples' weights are that, and otherwise interpolate them."""
    x, weights = samples.points, samples.all_weights
    size = np.abs(samples.values).reshape(len(x), -1).max(axis=1)
    counted = (weights > 0) | (size > NOISE * size.max())
    if np.allclose((weights * size)[counted], 1, rtol=1e-14, atol=0):
        return "relative"
    if x.ndim == 1 and x.dtype.kind == "f":
        return lambda t: np.interp(t, x, weights)
    from scipy.spatial import KDTree  # slow to import, and seldom needed

    def plane(t: Array) -> Array:
        return np.column_stack([t.real, t.imag]) if samples.box is None else to_unit(t, samples.box)

    tree = KDTree(plane(x))
    return lambda *t: weights[tree.query(plane(np.column_stack(t)))[1]]
