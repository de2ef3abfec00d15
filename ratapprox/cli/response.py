"""A frequency response in a file: Touchstone, or a table of frequency, real and imaginary parts."""

import re
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .._base.errors import InputError, require
from .._base.types import Array
from .._input.limits import MAX_MEGABYTES
from .archive import Archive
from .table import Table

TOUCHSTONE = re.compile(r"(?i)\.([syzgh]\d+p|ts)")
# What the names of a table's columns say, where they say anything.
PARTS = {
    "frequency": r"(?i)(f|.*freq.*|omega|w|\u03c9)\b.*|.*hz\W*",
    "real": r"(?i)(.*[\W_])?(re|real)([\W_].*)?|re[A-Z]\w*|[A-Z]\d*'(?!').*",
    "imaginary": r"(?i)(.*[\W_])?(im|imag|imaginary)([\W_].*)?|-?im[A-Z]\w*|-?[A-Z]\d*(''|\").*",
}
POLAR = re.compile(r"(?i)(?<![a-z])(db|mag(nitude)?|abs|phase|ang(le)?|deg(rees)?)(?![a-z])")
# Hertz in each unit that a name may hold. Without a unit, a frequency is in hertz.
UNITS = {"thz": 1e12, "ghz": 1e9, "mhz": 1e6, "khz": 1e3}
ANGULAR = re.compile(r"(?i)rad|omega|\u03c9|^w\b")


def read_touchstone(path: Path) -> tuple[Array, Array]:
    """Return the scattering matrices, and the points s = 2 pi i f."""
    skrf = require("skrf", "rf")
    if path.stat().st_size > (limit := MAX_MEGABYTES[0]) * 10**6:
        raise InputError(f"{path} is above the limit of {limit} MB.")
    # Not skrf.Network(path), which would first try to unpickle the file.
    try:
        frequencies, matrices = skrf.io.Touchstone(path).get_sparameter_arrays()
    except OSError:
        raise
    except Exception as error:  # its parser lets many kinds through
        raise InputError(f"{path} cannot be read as a Touchstone file: {error}") from error
    if not len(frequencies):
        raise InputError(f"{path} holds no frequencies.")
    return matrices[:, 0, 0] if matrices[0].size == 1 else matrices, 2j * np.pi * frequencies


def response_columns(
    table: Table | Archive, args: Namespace, weight: Sequence[str]
) -> Sequence[Any] | None:
    """Return the columns of frequency, real part and imaginary part, if the table is a response.

    It is one if the user asks for a stable or passive fit, or if its three columns are so named.
    """
    is_asked = args.stable or args.passive
    columns = [name for name in table.numeric if table.label(name) not in map(table.label, weight)]
    if args.x or args.y:
        columns = [*(args.x or ()), *(args.y or ())] if is_asked else []
    named = [
        [column for column in columns if re.fullmatch(pattern, table.label(column))]
        for pattern in PARTS.values()
    ]
    if len(columns) == 3 and all(len(found) == 1 for found in named[1:]):
        rest = [column for column in columns if [column] not in named[1:]]
        if len(rest) == 1 and (is_asked or rest == named[0]):
            return rest + named[1] + named[2]
    if not is_asked:
        return None
    if len(columns) != 3 or any(POLAR.search(table.label(column)) for column in columns[1:]):
        raise InputError(
            "A stable fit needs three columns: frequency, real part and imaginary part. Choose "
            f"them with -x FREQUENCY -y REAL -y IMAGINARY. {table.path} has {table.describe()}."
        )
    return columns


def read_response(
    table: Table | Archive, columns: Sequence[Any], more: Sequence[Any]
) -> list[Array]:
    """Return the values, the points s, and any further columns."""
    frequency, real, imaginary, *rest = table.samples([*columns, *more])
    name = re.sub(r"(?i)\b(\w) (?=hz)", r"\1", table.heading(columns[0]))
    # Impedance spectra are often saved with the imaginary part negated, and named so.
    imaginary = -imaginary if re.match(r"[-\u2212]", table.label(columns[2])) else imaginary
    unit = next((size for unit, size in UNITS.items() if unit in name.lower()), 1.0)
    unit = 1e-3 if "mHz" in name else unit
    return [
        real + 1j * imaginary,
        1j * frequency * (1 if ANGULAR.search(name) else 2 * np.pi * unit),
        *rest,
    ]
