"""An .npz file as a table."""

import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .._base.errors import InputError
from .._base.types import Array


@dataclass(frozen=True)
class Archive:
    """The arrays of an .npz file, as columns, or as the axes and the values of a grid."""

    path: Path
    arrays: dict[str, Array]

    @classmethod
    def read(cls, path: Path) -> "Archive":
        try:
            with path.open("rb") as file:
                return cls(path, dict(np.load(file, allow_pickle=False).items()))
        except (ValueError, EOFError, AttributeError, zipfile.BadZipFile) as error:
            raise InputError(
                f"{path} is not an .npz file of plain arrays. Write it with numpy.savez."
            ) from error

    @property
    def numeric(self) -> list[str]:
        return list(self.arrays)

    def label(self, name: str | int) -> str:
        return str(name)

    def describe(self) -> str:
        return ", ".join(f"{k + 1} {name!r}" for k, name in enumerate(self.arrays))

    def columns(self, names: Sequence[str | int]) -> list[Array]:
        known = {str(k + 1): array for k, array in enumerate(self.arrays.values())} | self.arrays
        for name in map(str, names):
            if name not in known:
                raise InputError(f"{self.path} has no array {name!r}. It has {self.describe()}.")
        return [known[str(name)] for name in names]
