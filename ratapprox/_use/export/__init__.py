"""A fit as source code, in the cheapest form that survives rounding."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..._base.errors import InputError
from ..._base.extrema import subdivide
from ..._base.threads import one_thread
from ..._base.types import Array
from ..._forms.kernels import in_blocks
from ..._input.arguments import read_choice
from ..._result import Approximation, read_fit
from ..._samples import Samples
from .code import Code
from .languages import Heading, c_source, check_name, numpy_source
from .rounding import bounded_evaluation
from .schemes import SCHEMES

# Points of the dense grid. Schemes are compared on every tenth.
GRID_POINTS = 200_000
# A scheme is good enough when it adds this fraction to the error, or this many roundings.
SMALL_LOSS, ROUNDINGS = 0.02, 4


@dataclass(frozen=True)
class Exported:
    """Source code for a fit.

    Attributes
    ----------
    source : str
    error : float
        The fit's `error`, plus a bound on the code's difference from the fit. That counts the
        worst case of every rounding, on a dense grid of the domain. It assumes IEEE arithmetic in
        the order written, so no ``-ffast-math``.
    scheme : str
        How the code evaluates.
    """

    source: str
    error: float
    scheme: str


@one_thread
def export(
    r: Approximation, language: str = "c", *, name: str = "f", dtype: Any = "float64"
) -> Exported:
    """Write a fit as a function in C99 or in plain NumPy, which needs nothing of this package.

    The C function is ``T name(T x)``, with one argument per variable. For several functions it
    is ``void name(T x, T out[])``.

    Parameters
    ----------
    r : Approximation
    language : {"c", "numpy"}
    name : str
        An identifier.
    dtype : {"float64", "float32"}

    Examples
    --------
    >>> from ratapprox import minimax
    >>> code = export(minimax(np.exp, (0, 1), deg=3), "c", name="fast_exp", dtype="float32")
    >>> "float fast_exp(float x)" in code.source, code.error < 1e-6
    (True, True)
    """
    read_choice("language", language, ("c", "numpy"))
    dtype = np.dtype(dtype).name if dtype in (np.float32, np.float64, float) else dtype
    read_choice("dtype", dtype, ("float64", "float32"))
    check_name(name, language)
    with np.errstate(all="ignore"):
        exporter = Exporter(read_fit(r), dtype)
        scheme = exporter.choose()
        error = (r.error or 0.0) + exporter.bound(scheme)
        if not np.isfinite(error):
            raise InputError(
                f"dtype={dtype!r} cannot hold this fit on its domain. Use float64, or rescale."
            )
        comment = f"Rational function of degree {r.degree}, by {scheme}. Error bound {error:.3g}."
        return Exported(exporter.source(scheme, language, name, comment), error, scheme)


class Exporter:
    """Writes a fit in each scheme, and measures a scheme by running its NumPy source."""

    def __init__(self, r: Approximation, dtype: str) -> None:
        self.r, self.dtype, self.ranges, points = r, dtype, r._domain.ranges, _dense_grid(r)
        self.narrow = np.result_type(dtype, np.complex64 if np.iscomplexobj(points) else dtype)
        points = points.astype(self.narrow).astype(points.dtype)
        points = points[np.isfinite(points).reshape(len(points), -1).all(axis=1)]
        self.grid = Samples(points, r._form(points))
        self.samples = r._samples or self.grid[::10]

    def choose(self) -> str:
        grid, differences = self.grid[::10], {}
        enough = (
            SMALL_LOSS * (self.r.error or 0)
            + ROUNDINGS * np.finfo(self.dtype).eps * self.samples.scale
        )
        for scheme in SCHEMES:
            differences[scheme] = self.difference(scheme, grid)
            if differences[scheme] <= enough:
                return scheme
        return next(
            name for name, size in differences.items() if size <= 1.5 * min(differences.values())
        )

    def _code(self, scheme: str, language: str) -> tuple[Code, list[str]]:
        arguments = ["x"] if self.r.variables == 1 else [f"x{k}" for k in range(self.r.variables)]
        code = Code(language, self.dtype, arguments, np.iscomplexobj(self.grid.values))
        if self.ranges and np.isinf(self.ranges).any():
            largest = np.finfo(self.dtype).max * np.array([-1, 1])
            code.clamp = tuple(
                np.where(np.isinf(self.ranges[0]), self.grid.points[[0, -1]], largest)
            )
        return code, SCHEMES[scheme](code, self.r._form, self.samples)

    def source(self, scheme: str, language: str, name: str, comment: str = "") -> str:
        """Return the source, or nothing where the scheme does not apply or overflows."""
        code, results = self._code(scheme, language)
        if not results or code.overflows:
            return ""
        heading = Heading(name, comment, self.ranges is None, self.grid.values.shape[1:])
        return (c_source if language == "c" else numpy_source)(code, results, heading)

    def difference(self, scheme: str, grid: Samples) -> float:
        """Return the largest difference from r on the grid and, with its weight, on the samples."""
        source, namespace = self.source(scheme, "numpy", "f"), dict[str, Callable[..., Array]]()
        if not source:
            return np.inf
        exec(source, namespace)  # our own arithmetic: none of the user's text is in it

        def run(points: Array) -> Array:
            return in_blocks(lambda x: namespace["f"](*x.reshape(len(x), -1).T), points, 8)

        if self.samples.weights is None:
            return grid.error(run)
        return max(grid.error(run), self._weighted.error(run))

    def bound(self, scheme: str) -> float:
        """Return a bound on `difference` that holds however each operation happens to round."""
        if not np.isfinite(self.difference(scheme, self.grid[::10])):
            return np.inf
        evaluate = bounded_evaluation(*self._code(scheme, "numpy"))

        def worst(grid: Samples) -> float:
            both = in_blocks(lambda x: np.stack(evaluate(x), axis=1), grid.points, 16)
            miss = np.abs(both[:, 0] - grid.values.reshape(len(grid), -1)) + both[:, 1].real
            return float(grid.weighted(miss).max())

        return max(worst(self.grid), 0 if self.samples.weights is None else worst(self._weighted))

    @cached_property
    def _weighted(self) -> Samples:
        """r where the error has a weight: on the samples, and in one real variable between them."""
        points, weights = self.samples.points, self.samples.all_weights
        if points.ndim == 1 and points.dtype.kind == "f":
            between = subdivide(points, GRID_POINTS // 2 // len(points) + 1)
            right = points.searchsorted(between)
            left = np.where(points[right] == between, right, right - 1)
            points, weights = between, np.minimum(weights[left], weights[right])
        points = points.astype(self.narrow).astype(points.dtype)
        return Samples(points, self.r._form(points), weights)


def _dense_grid(r: Approximation) -> Array:
    """Return points that cover the domain, and are denser where the samples are."""
    own = None if r._samples is None else r._samples.points[:: len(r._samples) // GRID_POINTS + 1]
    if r._domain.ranges is None:
        assert own is not None
        return np.append(own, r._domain.grid(GRID_POINTS))
    if r.variables > 1:
        count = max(int(GRID_POINTS ** (1 / r.variables)), 2)
        axes = (np.linspace(a, b, count) for a, b in r._domain.ranges)
        mesh = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, r.variables)
        return mesh if own is None else np.concatenate([mesh, own])
    ends = np.unique(np.concatenate([r._domain.ranges[0], () if own is None else own]))
    ends = ends[np.isfinite(ends)]
    even = np.linspace(ends[0], ends[-1], GRID_POINTS // 2)
    return np.union1d(even, subdivide(ends, GRID_POINTS // 2 // len(ends) + 1))
