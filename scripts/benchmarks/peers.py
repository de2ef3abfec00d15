"""Each method against its fastest peer, on the work that the project set itself."""

import contextlib
import io
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import baryrat
import numpy as np
from scipy import sparse, special
from scipy.sparse.linalg import expm_multiply

import ratapprox

from .baselines import Array, one_highs_solve, plain_bisection, textbook_correction
from .timing import Row, against, keep, peak_megabytes, race

FUNCTIONS: dict[str, Callable[[Array], Any]] = {
    "cusp": lambda x: np.sqrt(np.abs(x - 0.25)),
    "relu": lambda x: np.maximum(x, 0),
    "exp": np.exp,
    "runge": lambda x: 1 / (1 + 25 * x**2),
    "front": lambda x: np.tanh(50 * x),
    "sine": lambda x: np.sin(20 * x),
    "root at an end": lambda x: np.sqrt(1 + x),
    "gaussian": lambda x: np.exp(-100 * x**2),
    "airy": lambda x: special.airy(10 * x)[0],
    "log": lambda x: np.log(1.01 + x),
}


def _summary(work: str, peer: str, rows: list[tuple[float, float]], **more: Any) -> Row:
    ours, theirs = (geometric_mean(side) for side in zip(*rows, strict=True))
    row = {"work": work, "seconds": ours, "peer": peer, "peer seconds": theirs}
    return row | {"speed-up": theirs / ours} | more


def correction() -> Iterator[Row]:
    x = np.linspace(-1, 1, 1000)
    y = FUNCTIONS["cusp"](x)
    plain = partial(textbook_correction, y, x, 5)
    for fit in (ratapprox.minimax, ratapprox.differential_correction, ratapprox.bisection):
        for deg in (5, 20):
            ours = partial(fit, y, x, deg=deg)
            work, note = (
                f"{fit.__name__} ({deg},{deg})",
                f"errors {ours().error:.5g} and {plain():.5g}",
            )
            yield against(work, ours, "linprog loop at (5,5)", plain, 3, note=note)


def bisection() -> Iterator[Row]:
    with np.load(Path(__file__).parents[2] / "data" / "kdv.npz") as data:
        x, t, u = data["x"], data["t"], data["u"]
    part, axes = u[::10, ::10], (x[::10], t[::10])
    ours = partial(ratapprox.bisection, part, axes, deg=10)
    plain = partial(plain_bisection, part, axes, 10, 1e4)
    yield against("bisection, KdV, k=10, degree 10", ours, "cvxpy and HiGHS", plain)
    one = partial(one_highs_solve, part, axes, 20, 1e3, 0.006)
    for fit in (ratapprox.bisection, ratapprox.differential_correction):
        whole = partial(fit, u, (x, t), deg=20, denominator_bound=1e3)
        work = f"{fit.__name__}, KdV, all points, degree 20"
        yield against(
            work, whole, "one highs-ipm LP of 1,092 points", one, MB=peak_megabytes(whole)
        )


def minimax() -> Iterator[Row]:
    """Only the cases on which brasil reaches the certified error count."""
    times, cases = [], [(f, deg) for f in FUNCTIONS.values() for deg in (3, 6, 10)]
    cases += [(lambda x, k=k: ((1 + x) / 2) ** k, deg) for k in (0.25, 0.75) for deg in (5, 10)]
    for f, deg in cases:
        ours = partial(ratapprox.minimax, f, (-1, 1), deg=deg)
        theirs = partial(baryrat.brasil, f, (-1, 1), deg, info=True)
        with (
            contextlib.redirect_stdout(io.StringIO()),
            contextlib.suppress(np.linalg.LinAlgError, ValueError),
        ):
            r, info = ours(), theirs()[1]
            if info.converged and abs(info.error / r.error - 1) < 0.01:
                seconds, peer_seconds = race(ours, theirs)
                times.append((seconds, peer_seconds))
    yield _summary("minimax", "brasil", times, note=f"brasil solves {len(times)} of {len(cases)}")


def exponential() -> Iterator[Row]:
    """Heat flow on a 317 by 317 grid, for a time in which it spreads over a fifth of the square."""
    n = 317
    line = sparse.diags_array([1.0, -2.0, 1.0], offsets=[-1, 0, 1], shape=(n, n))
    matrix = sparse.csr_array(0.02 * (n + 1) ** 2 * sparse.kronsum(line, line))
    v, results = np.random.default_rng(0).random(n * n), dict[int, Any]()

    def ours() -> Array:
        return ratapprox.apply(ratapprox.minimax(np.exp, (-np.inf, 0), deg=14), matrix, v)

    theirs = partial(keep, results, 1, partial(expm_multiply, matrix, v))
    row = against(
        "exp(A) v, 100,489 unknowns", partial(keep, results, 0, ours), "expm_multiply", theirs
    )
    yield row | {"note": f"they differ by {np.abs(results[0] - results[1]).max():.1e}"}
