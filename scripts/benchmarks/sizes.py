"""The calls on functions and on fits, each on a small, a usual and a large input, with memory."""

from collections.abc import Iterator
from functools import partial

import mpmath as mp
import numpy as np
from scipy import integrate, optimize
from scipy.interpolate import AAA

import ratapprox

from .baselines import Array, plain_lawson
from .timing import Row, row


def _roots(r: ratapprox.Approximation, values: Array) -> list[float]:
    return [optimize.brentq(lambda x, y: r(x) - y, 0, 1, (y,)) for y in values]


def _ridge(x: Array, t: Array) -> Array:
    return np.asarray(np.arctan(4 * x * t + x))


def sizes() -> Iterator[Row]:
    """Memory is that of Python and NumPy, without what flint, numba and HiGHS hold."""
    for deg in (2, 8, 80):
        # Random coefficients determine the full degree, so both sides solve the same system.
        series = np.random.default_rng(0).normal(size=2 * deg + 1).tolist()
        ours, theirs = partial(ratapprox.pade, series, deg=deg), partial(mp.pade, series, deg, deg)
        yield row(f"pade, degree {deg}", ours, "mpmath", theirs)
    for deg in (2, 5, 50):
        fit = partial(ratapprox.minimax, mp.log, (2, 5000), deg=deg, digits=60)
        yield row(f"minimax with 60 digits, degree {deg}", fit)
    for deg in (2, 5, 50):
        r = ratapprox.aaa(np.sqrt, (0, 1), deg=deg, rtol=0)
        yield row(f"export, degree {deg}", partial(ratapprox.export, r))
        quad = partial(integrate.quad, r, 0, 1, epsabs=1e-13)
        yield row(f"integral, degree {deg}", r.integral, "quad", quad)
    r, z = ratapprox.aaa(np.sqrt, (0, 1), deg=20), np.linspace(0, 1, 1000)
    fast, peer = ratapprox.jit(r), AAA(z, np.sqrt(z), rtol=0, max_terms=21, clean_up=False)
    fast(z)  # the first call compiles
    for count in (10, 1000, 10_000):
        x = np.linspace(0.01, 0.99, count)
        yield row(f"jit, {count} points", partial(fast, x), "SciPy", partial(peer, x))
        yield row(
            f"inverse, {count} values", partial(r.inverse, x), "brentq", partial(_roots, r, x)
        )
    for count in (50, 500, 5000):
        z = np.exp(2j * np.pi * np.arange(count) / count)
        y = np.log(1.5 + z)
        support = AAA(z, y, rtol=0, max_terms=7, clean_up=False).support_points
        ours, theirs = (
            partial(ratapprox.minimax, y, z, deg=6),
            partial(plain_lawson, y, z, support, 1000),
        )
        yield row(f"complex minimax, {count} points", ours, "1,000 Lawson steps", theirs)
    for atol in (1e-1, 1e-3, 1e-7):
        fit = partial(ratapprox.minimax, _ridge, ((-1, 1), (0, 1)), atol=atol)
        yield row(f"minimax on a box, atol={atol}", fit)
