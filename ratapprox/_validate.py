"""The error of a finished fit against a function or values that it has not seen."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np

from ._base.errors import InputError
from ._base.types import Array, Function, Points
from ._certify.candidate import Candidate
from ._certify.continuum import largest_in_box, measured
from ._domains import Domain, Path
from ._domains.continuum import Continuum
from ._forms import Form
from ._forms.coefficients import to_unit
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
    variables = len(domain.ends or [0])
    if weight is None and fitted is not None and fitted.weights is not None:
        weight = _weight_of(fitted)

    def at(samples: Samples) -> Candidate:
        if (samples.variables, samples.values.shape[1:]) != (variables, form.shape):
            raise InputError(
                f"The fit has {variables} variable(s) and values of shape {form.shape}, but f has "
                f"{samples.variables} and values of shape {samples.values.shape[1:]}."
            )
        return Candidate(form, samples, domain)

    if points is not None:
        return at(read_samples(f, points, weight)).error
    if not callable(f):
        raise InputError("f holds values, so validate needs their points too.")
    if domain.ends is None:
        raise InputError("This fit to complex points has no domain. Pass validate some points.")
    if variables > 1:
        return largest_in_box(lambda x: at(read_samples(f, x, weight)), domain, variables)
    function = Continuum(f, cast(Path, domain), weight, real=False)
    at(function.sample(function.grid[:1]))
    if domain.holds(form.poles()).any():
        return np.inf
    own = np.empty(0) if fitted is None else function.domain.parameter(fitted.points).real
    return measured(form, function, np.union1d(function.grid, own[:: len(own) // 10**4 + 1]))[
        0
    ].error


def _weight_of(samples: Samples) -> Callable[..., Any] | str:
    """Return "relative" if the samples' weights are that, and otherwise interpolate them."""
    x, weights = samples.points, samples.all_weights
    size = np.abs(samples.values).reshape(len(x), -1).max(axis=1)
    if np.allclose((weights * size)[weights > 0], 1, rtol=1e-14, atol=0):
        return "relative"
    if x.ndim == 1 and x.dtype.kind == "f":
        return lambda t: np.interp(t, x, weights)
    from scipy.spatial import KDTree  # slow to import, and seldom needed

    def plane(t: Array) -> Array:
        return np.column_stack([t.real, t.imag]) if samples.box is None else to_unit(t, samples.box)

    tree = KDTree(plane(x))
    return lambda *t: weights[tree.query(plane(np.column_stack(t)))[1]]
