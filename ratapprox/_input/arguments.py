"""Checks of the arguments that are not samples."""

import math
import numbers
from collections.abc import Collection
from typing import Any

import numpy as np

from .._base.errors import InputError
from .._base.terms import Caps
from .._base.types import Array, Degree, Ranges


def read_numbers(name: str, given: Any, *, copy: bool = True) -> Array:
    """Return `given` as float64 or complex128, with NaN where it is masked or missing."""
    if type(given) is np.ndarray and given.dtype == float:
        return given.astype(float, copy=copy)
    try:
        given = _with_masks(given)
        array = np.asarray(given)
        if array.dtype.kind in "USMmV" or (
            array.dtype == object and any(isinstance(v, str | bytes) for v in array.flat)
        ):
            raise TypeError("it holds text" if array.dtype.kind in "USO" else f"{array.dtype}")
        if array.dtype == object:
            array = _from_objects(array)
        array = array.astype(complex if array.dtype.kind == "c" else float, copy=copy)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(
            f"{name} must be an array of numbers ({error}). Convert it to numbers first."
        ) from error
    if isinstance(given, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(given), np.nan, array)
    return array


def _with_masks(given: Any) -> Any:
    """Keep the masks of arrays that are nested in lists, which NumPy's conversion would drop."""
    if not isinstance(given, list | tuple):
        return given
    kinds = set(map(type, given))
    if kinds & {list, tuple}:
        given = [*map(_with_masks, given)]
        kinds = set(map(type, given))
    return np.ma.stack(given) if any(issubclass(k, np.ma.MaskedArray) for k in kinds) else given


def _from_objects(array: Array) -> Array:
    array = array.astype(complex)
    return array if np.any(array.imag[np.isfinite(array)]) else array.real


def read_count(name: str, given: Any, least: int = 0, most: float = math.inf) -> int:
    """Return `given` as a whole number in [least, most]."""
    whole = isinstance(given, numbers.Real) and math.isfinite(given) and given % 1 == 0
    if not whole or isinstance(given, bool) or given < least:
        raise InputError(f"{name} must be a whole number, at least {least}, not {given!r}.")
    if given > most:
        raise InputError(f"{name}={given} is above the limit of {most}. Lower it.")
    return int(given)


def read_real(name: str, given: Any, least: float = 0.0) -> float:
    """Return `given` as a finite number that is at least `least`."""
    if not isinstance(given, numbers.Real) or not least <= float(given) < math.inf:
        raise InputError(f"{name} must be a finite number, at least {least:g}, not {given!r}.")
    return float(given)


def read_number(name: str, given: Any, *, infinite: bool = False) -> Any:
    """Return `given` as a float, or as a complex number if it is not real."""
    number = read_numbers(name, given)
    if number.ndim or not (np.isfinite(number) or (infinite and number in (-np.inf, np.inf))):
        raise InputError(f"{name} must be one {'finite ' * (not infinite)}number, not {given!r}.")
    return number.item() if number.imag else number.real.item()


def read_choice(name: str, given: Any, choices: Collection[str | None]) -> None:
    """Refuse a `given` that is none of `choices`."""
    if not isinstance(given, str | None) or given not in choices:
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {given!r}.")


def read_parity(parity: str | None, *, allowed: bool) -> str | None:
    """Refuse a parity where the problem cannot take one."""
    if parity and not allowed:
        raise InputError(
            "parity needs a real f on one interval, and no denominator_bound or constraints."
        )
    return parity


def read_degree(deg: Any, most: int) -> Degree:
    """Return `n` or `(m, n)` as the degrees of numerator and denominator."""
    pair = tuple(deg) if isinstance(deg, tuple | list) or np.ndim(deg) == 1 else (deg, deg)
    if len(pair) != 2:
        raise InputError(f"deg must be n or a pair (m, n), not {deg!r}.")
    return read_count("deg", pair[0], most=most), read_count("deg", pair[1], most=most)


def read_type(deg: Any, axis_deg: Any, variables: int, most: int) -> tuple[Degree, Caps]:
    """Return the total degrees and the degree in each variable. One argument may be None.

    `axis_deg` alone is the full tensor product. In one variable it is one more limit on `deg`.
    """
    if axis_deg is None:
        return read_degree(deg, most), ()
    if np.shape(np.array(axis_deg, object)) != (variables,):
        raise InputError(
            f"axis_deg must hold one degree for each of {variables} variable(s), not {axis_deg!r}."
        )
    caps = tuple(read_count("axis_deg", cap, most=most) for cap in axis_deg)
    m, n = (sum(caps),) * 2 if deg is None else read_degree(deg, most)
    return (min(m, sum(caps)), min(n, sum(caps))), caps if variables > 1 else ()


def read_box(
    domain: Any, variables: int, *, infinite: bool = False, name: str = "domain"
) -> Ranges:
    """Return `(a, b)`, or one such pair per variable, as a box."""
    ends = read_numbers(name, domain)
    if ends.shape == (2,):
        ends = np.tile(ends, (variables, 1))
    if ends.shape != (variables, 2) or np.iscomplexobj(ends):
        raise InputError(
            f"{name} must be a real pair (a, b) for each of {variables} variable(s), "
            f"not {domain!r}."
        )
    if not np.all(ends[:, 0] < ends[:, 1]):
        raise InputError(f"{name} must have a < b in each pair (a, b), not {domain!r}.")
    if not infinite and not np.all(np.isfinite(ends)):
        raise InputError(
            f"{name} must be finite, not {domain!r}. Only a callable without points can be "
            "fitted on an infinite interval, by minimax."
        )
    return tuple((float(a), float(b)) for a, b in ends)
