"""The sets on which a fit's claims speak. Each kind has a file, and methods see only `Domain`."""

from typing import Any

import numpy as np

from .._base.errors import InputError
from .._base.types import EPS, Array
from .._input.arguments import read_box, read_numbers
from .._samples import Samples
from .box import Box
from .interval import Interval
from .protocol import Domain, Path
from .segment import Segment
from .unstated import Unstated

__all__ = ["Domain", "Interval", "Path", "domain_of", "positivity_grid", "read_domain", "read_path"]


def domain_of(ends: Any) -> Domain:
    """Return the domain that a fit's `domain` attribute describes."""
    if ends is None:
        return Unstated()
    if len(ends) > 1:
        return Box(ends)
    return Segment(*ends[0]) if np.iscomplexobj(ends) else Interval(*ends[0])


def read_path(given: Any, name: str) -> Path:
    """Return `(a, b)` as an interval, which may be infinite, or with a complex end as a segment."""
    ends = read_numbers(name, given)
    if ends.ndim == 2 and len(ends) > 1:
        raise InputError(
            f"{name}={given!r} is a box, and only one variable is fitted on a whole domain. "
            "Pass minimax a tuple of axes, such as (np.linspace(0, 1, 50), np.linspace(0, 2, 50))."
        )
    if not ends.imag.any():
        return Interval(*read_box(ends.real.tolist(), 1, infinite=True, name=name)[0])
    if ends.size != 2 or not np.isfinite(ends).all() or ends.flat[0] == ends.flat[1]:
        raise InputError(f"{name} must be two different finite ends of a segment, not {given!r}.")
    return Segment(*ends.ravel().tolist())


def read_domain(given: Any, samples: Samples) -> Domain:
    """Return the domain in which a fit to samples must have no pole: by default their own box."""
    own = samples.box
    if given is None:
        return domain_of(own)
    if own is None:
        path = read_path(given, "domain")
        if not path.holds(samples.points).all():
            raise InputError(
                f"domain {path} leaves out points. For complex points, give the ends of the "
                "segment that they lie on, or leave domain out."
            )
        return path
    box = read_box(given, samples.variables)
    for (a, b), (low, high) in zip(box, own, strict=True):
        if low < a - 4 * EPS * abs(a) or high > b + 4 * EPS * abs(b):
            raise InputError(
                f"domain ({a:g}, {b:g}) leaves out points, which run from {low:g} to {high:g}. "
                "Widen the domain, or leave those points out."
            )
    pairs = zip(box, own, strict=True)
    return domain_of(tuple((min(a, low), max(b, high)) for (a, b), (low, high) in pairs))


def positivity_grid(domain: Domain, degree: int) -> Array:
    """Return the Chebyshev grid on which q is bounded. An infinite domain has none."""
    variables = len(domain.ends)
    wanted = max(16 * degree, 512) if variables == 1 else max(5 * degree, 40)
    count = max(min(wanted + 1, int(50_000 ** (1 / variables))), 2)
    return domain.grid(count) if np.isfinite(domain.ends).all() else np.empty(0)
