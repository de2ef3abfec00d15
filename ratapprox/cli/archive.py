"""An .npz file as a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .._base.errors import InputError
from .._base.types import Array
from .._input.arguments import read_numbers


@dataclass(frozen=True)
class Archive:
    """The arrays of an .npz file, as columns, or as the axes and the values of a grid."""

    path: Path
    arrays: dict[str, Array]

    @classmethod
    def read(cls, path: Path) -> "Archive":
        with path.open("rb") as file:
            try:
                arrays = np.load(file, allow_pickle=False)
                return cls(path, {name: np.atleast_1d(arrays[name]) for name in arrays.files})
            except Exception as error:  # damage can show in zipfile, zlib or NumPy's parser
                raise InputError(
                    f"{path} is damaged, or is not an .npz file of plain arrays as numpy.savez "
                    "writes one."
                ) from error

    @property
    def numeric(self) -> list[str | int]:
        return list(self.arrays)

    def heading(self, name: str | int) -> str:
        return self.label(name)

    def label(self, name: str | int) -> str:
        numbered = {str(k + 1): own for k, own in enumerate(self.arrays)}
        return str(name) if name in self.arrays else numbered.get(str(name), str(name))

    def describe(self) -> str:
        return ", ".join(f"{k + 1} {name!r}" for k, name in enumerate(self.arrays))

    def columns(self, names: Sequence[str | int]) -> list[Array]:
        known = {str(k + 1): array for k, array in enumerate(self.arrays.values())} | self.arrays
        for name in map(str, names):
            if name not in known:
                raise InputError(f"{self.path} has no array {name!r}. It has {self.describe()}.")
        return [read_numbers(f"The array {name!r}", known[str(name)]) for name in names]

    samples = columns
