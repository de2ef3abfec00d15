"""The sets on which a fit's claims speak. Each kind has a file, and methods see only `Domain`."""

import math
from typing import Any, cast

import numpy as np

from .._base.errors import InputError
from .._base.types import EPS, Array, NamedDomain
from .._input.arguments import read_box, read_numbers
from .._samples import Samples
from .boundary import Boundary
from .box import Box
from .interval import Interval
from .periodic import Periodic
from .protocol import Domain, Path
from .segment import Segment, read_ends
from .unstated import Unstated

__all__ = ["Domain", "Interval", "Path", "Periodic"]

# Samples may lie off a domain by this share of their size, as those in single precision do.
OFF = 1e-6


def domain_of(ends: Any) -> Domain:
    """Return the domain that a fit's `domain` attribute describes."""
    if ends is None:
        return Unstated()
    if isinstance(ends, NamedDomain):
        return cast(Domain, ends)
    if len(ends) > 1:
        return Box(ends)
    return (
        Segment(*ends[0])
        if any(isinstance(end, complex) for end in ends[0])
        else Interval(*ends[0])
    )


def is_infinite(domain: Domain) -> bool:
    return any(math.isinf(end) for ends in domain.ranges or () for end in ends)


def regions(domain: Domain) -> list[Boundary]:
    """Return the parts of a domain that have an inside."""
    return [part for part in domain.parts if isinstance(part, Boundary) and part.has_inside]


def read_path(given: Any, name: str) -> Path:
    """Return the domain in one variable that a user names, or gives by its ends."""
    if isinstance(given, NamedDomain):
        return cast(Path, given)
    if (ends := read_numbers(name, given)).ndim == 2 and len(ends) > 1:
        raise InputError(
            f"{name}={given!r} is a box in several variables, which minimax can fit. "
            "For several intervals of one variable, use Union."
        )
    return read_ends(given, name)


def read_domain(given: Any, samples: Samples) -> Domain:
    """Return the domain in which a fit to samples must have no pole: by default their own box."""
    own = samples.box
    if given is None:
        return domain_of(own)
    if own is None or isinstance(given, NamedDomain):
        if samples.variables > 1 and own is None:
            raise InputError("Complex points in several variables take no domain. Leave it out.")
        if samples.variables > 1:
            raise InputError(f"domain={given!r} is for one variable, and the points have several.")
        path, z = read_path(given, "domain"), samples.points
        outside = z[~path.holds(z)]
        distance = np.abs(outside - path.nearest(outside))
        allowed = OFF * np.minimum(np.abs(outside), np.abs(z - z[0]).max())
        if (distance > allowed * (own is not None or path.ranges is None)).any():
            raise InputError(
                f"domain {path} leaves out points, such as {outside[distance.argmax()]:g}. "
                "Pass a domain that holds them all, or leave those points out."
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
    variables = len(domain.ranges or ())
    wanted = max(16 * degree, 512) if variables == 1 else max(5 * degree, 40)
    count = max(min(wanted + 1, int(50_000 ** (1 / variables))), 2)
    return np.empty(0) if is_infinite(domain) else domain.grid(count)
