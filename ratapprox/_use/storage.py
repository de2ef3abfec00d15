"""Fits as versioned JSON. docs/files.md describes the format."""

import hashlib
import json
import math
import os
from dataclasses import fields, is_dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from .._base.errors import InputError
from .._domains.circle import Circle, Disc
from .._domains.periodic import Periodic
from .._domains.polygon import Polygon
from .._domains.union import Union
from .._forms.barycentric import Barycentric
from .._forms.chebyshev import ChebyshevRatio
from .._forms.even import Even
from .._forms.factored import Factored
from .._forms.partial_fractions import PartialFractions
from .._forms.powers import PowerRatio
from .._forms.precise import PreciseRatio
from .._forms.trigonometric import Trigonometric
from .._precise_result import PreciseApproximation
from .._result import Approximation, read_fit
from .._samples import PreciseSamples, Samples
from .._status import Status, Step
from .._uncertainty import Noise
from .files import write_files

VERSION = 1
# The records that a file may hold, by their type. Each names the keys of its own fields.
RECORDS: dict[str, Any] = {
    record.RECORD[0]: record
    for record in (
        *(Approximation, Noise, Samples, Step),
        *(PreciseApproximation, PreciseRatio, PreciseSamples),
        *(Circle, Disc, Periodic, Polygon, Union),
        *(Barycentric, ChebyshevRatio, Even, Factored, PartialFractions),
        *(PowerRatio, Trigonometric),
    )
}


def save(r: Approximation, path: str | os.PathLike[str]) -> None:
    """Store a fit, with its evidence and its samples. A failure leaves an existing file whole."""
    write_files({Path(path): to_json(read_fit(r)).encode()})


def load(path: str | os.PathLike[str]) -> Approximation:
    """Return the fit that `save` stored, bit for bit. Loading runs no code from the file."""
    text = Path(path).read_bytes()
    try:
        document = json.loads(text)
        if not isinstance(document, dict) or document.get("format") != "ratapprox":
            raise ValueError("it does not say that it is one")
        if document["version"] > VERSION:
            raise InputError(
                f"{path} has format version {document['version']}, which is newer than this "
                f"release reads ({VERSION}). Upgrade ratapprox."
            )
        if document["version"] != VERSION or document["sha256"] != _digest(_dump(document["fit"])):
            raise ValueError("its checksum does not match")
        return read_fit(_decode(document["fit"]))
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(f"{path} is damaged, or is not a saved fit: {error}.") from error


def to_json(r: Approximation) -> str:
    fit = _dump(_encode(r))
    head = f'"format": "ratapprox", "version": {VERSION}, "sha256": "{_digest(fit)}"'
    return f'{{{head},\n"fit": {fit}}}\n'


def _dump(value: Any) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"), allow_nan=False)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _encode(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, np.ndarray):
        flat = np.ascontiguousarray(value).ravel()
        flat = flat.view(float) if flat.dtype.kind == "c" else flat
        plain = flat.dtype != object and np.isfinite(flat).all()
        data = flat.tolist() if plain else [*map(_encode, flat)]
        return {"type": "array", "dtype": value.dtype.name, "shape": value.shape, "data": data}
    if isinstance(value, Fraction):
        return f"{value.numerator:#x}p-{value.denominator.bit_length() - 1}"
    if isinstance(value, complex):
        return {"type": "complex", "real": value.real, "imag": value.imag}
    if isinstance(value, float) and not math.isfinite(value):
        return {"type": "float", "text": repr(value)}
    if isinstance(value, Status):
        return {"type": "status", "name": value.name}
    if isinstance(value, tuple):
        return [*map(_encode, value)]
    if is_dataclass(value):
        name, *keys = value.RECORD  # type: ignore[union-attr]
        stored = zip(keys, fields(value), strict=False)
        return {"type": name} | {key: _encode(getattr(value, f.name)) for key, f in stored}
    return value


def _decode(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(_decode, value))
    if not isinstance(value, dict):
        return value
    match value["type"]:
        case "array" if value["dtype"] == "object":
            parts = (text.split("p-") for text in value["data"])
            numbers = [Fraction(int(digits, 16), 1 << int(shift)) for digits, shift in parts]
            return np.array(numbers, object).reshape(value["shape"])
        case "array":
            dtype = {"float64": float, "complex128": complex, "bool": bool}[value["dtype"]]
            data = [_decode(v) if isinstance(v, dict) else v for v in value["data"]]
            flat = np.array(data, bool if dtype is bool else float)
            return flat.view(dtype).reshape(value["shape"])
        case "complex":
            return complex(value["real"], value["imag"])
        case "float":
            return float(value["text"])
        case "status":
            return Status[value["name"]]
    record = RECORDS[value["type"]]
    # A field that a file lacks has its default.
    stored = zip(record.RECORD[1:], fields(record), strict=False)
    return record(**{f.name: _decode(value[key]) for key, f in stored if key in value})
