"""`aaa` on samples, beside SciPy and baryrat. Nothing was tuned on the functions here."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import geometric_mean
from typing import Any

import baryrat
import numpy as np
from scipy import special
from scipy.interpolate import AAA

import ratapprox

from .baselines import Array
from .timing import Row, against, keep, peak_megabytes, race, row

KINKED: dict[str, Callable[[Array], Any]] = {
    "cube root": lambda x: np.cbrt(x - 0.13),
    "hinge": lambda x: np.minimum(np.tan(x + 0.2), 0.9),
    "x log x": lambda x: special.xlogy(1 + x, 1 + x),
    "semicircle": lambda x: np.sqrt(1 - x**2),
    "fold": lambda x: np.abs(np.log(1.3 + x)),
}
SMOOTH: dict[str, Callable[[Array], Any]] = {
    "Dawson": lambda x: special.dawsn(7 * x + 1),
    "Fresnel": lambda x: special.fresnel(2 * x + 2)[0],
    "sinc": lambda x: np.sinc(5 * x - 0.4),
    "logistic": lambda x: special.expit(40 * x - 9),
    "Bessel K": lambda x: special.k0(2.05 + 2 * x),
    "elliptic": lambda x: special.ellipk(0.999 * x),
    "Planck": lambda x: (6 * x + 6.1) ** 3 / np.expm1(6 * x + 6.1),
    "wave packet": lambda x: np.cos(14 * x + 1) * np.exp(-5 * x**2),
    "exp of a sine": lambda x: np.exp(np.sin(5 * x + 0.3)),
    "two peaks": lambda x: np.exp(-60 * (x - 0.3) ** 2) + 1 / (1 + 200 * (x + 0.5) ** 2),
    "arctan": lambda x: np.arctan(25 * x - 7),
    "Lambert W": lambda x: special.lambertw(5 * x + 4.7).real,
    "sine integral": lambda x: special.sici(12 * x + 3)[0],
    "Faddeeva": lambda x: special.wofz(6 * x + 0.1j),
    "zeta, with its pole": lambda x: special.zeta(3 * x + 0.123),
}


def _race(y: Array, z: Array, deg: int | None) -> list[float]:
    """Return the speed-ups on SciPy, on baryrat and on the faster, and the ratio of the errors."""
    terms, fits = 100 if deg is None else deg + 1, dict[int, Any]()
    calls = [
        partial(ratapprox.aaa, y, z, deg=deg),
        partial(AAA, z, y, rtol=1e-13, max_terms=terms),
        partial(baryrat.aaa, z, y, tol=1e-13, mmax=terms),
    ]
    ours, *theirs = race(*(partial(keep, fits, k, call) for k, call in enumerate(calls)))
    errors = [max(np.abs(fits[k](z) - y).max() / np.abs(y).max(), 1e-13) for k in range(3)]
    return [*(seconds / ours for seconds in (*theirs, min(theirs))), errors[0] / min(errors[1:])]


def aaa() -> Iterator[Row]:
    """Geometric means over the functions. Every side stops at 1e-13, or at the degree."""
    for count in (50, 200, 10**3, 10**4, 10**5):
        for deg in (None, 20):
            z = np.linspace(-1, 1, count)
            rows = [_race(f(z), z, deg) for f in (KINKED | SMOOTH).values()]
            for name, part in (("all", rows), ("kinks", rows[: len(KINKED)])):
                *peers, faster, error = map(geometric_mean, zip(*part, strict=True))
                yield {
                    "work": f"aaa, {count:,} points, deg={deg}, {name}",
                    "peer": "the faster",
                    "speed-up": faster,
                    "note": "SciPy {:.2f}, baryrat {:.2f}; error {:.2f}".format(*peers, error),
                }


def large() -> Iterator[Row]:
    """Many points, many functions, and evaluation."""
    z = np.linspace(-1, 1, 10**6)
    y = KINKED["hinge"](z)
    yield row("aaa, 1e6 points, deg=50", partial(ratapprox.aaa, y, z, deg=50))
    for count in (200, 2000, 20_000):
        x = z[::2000]
        fit = partial(ratapprox.aaa, 1 / np.sqrt(np.add.outer(x, np.linspace(1.1, 9, count))), x)
        yield row(f"aaa, {count:,} functions on 500 points", fit)
    r, peer = ratapprox.aaa(y[::1000], z[::1000], deg=20), AAA(z[::1000], y[::1000], max_terms=21)
    memory = peak_megabytes(partial(r, z))
    yield against("evaluate 1e6 points", partial(r, z), "SciPy", partial(peer, z), 3, MB=memory)
    parts = r.partial_fractions()
    for x in (z[500], z[::10_000], z[::100], z):
        work = f"partial fractions, {x.size:,} points"
        yield against(work, partial(parts, x), "barycentric", partial(r, x), 3)


def threads() -> Iterator[Row]:
    """Run this with --threads 0: under a limit of one thread there is nothing to see."""
    axis = np.linspace(0, 1, 50)
    fit = partial(ratapprox.least_squares, lambda x, t: np.tanh(8 * x - t), (axis, axis), deg=12)
    with ThreadPoolExecutor(1) as pool:
        yield against(
            "least_squares in a thread", lambda: pool.submit(fit).result(), "main thread", fit, 3
        )
