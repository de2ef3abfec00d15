"""Fits on regions, unions and periods, and the work on a finished fit, beside what users had."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import mpmath
import numpy as np
from scipy import integrate, interpolate, optimize, sparse
from scipy.sparse.linalg import LinearOperator, cg

import ratapprox
from ratapprox import Circle, Disc, Periodic, Polygon, Union

from .baselines import Array, plain_lawson
from .timing import Row, against

CIRCLE = np.exp(2j * np.pi * np.arange(500) / 500)
EDGE = np.sin(np.linspace(0, np.pi / 2, 126)[:-1]) ** 2
BAND = np.cos(np.linspace(0, np.pi, 250)) / 2


def sign(z: Array) -> Array:
    return np.asarray(np.sign(z.real))


# Each problem has f, a domain, the 500 points that a peer gets, and the degrees of its best fits.
PROBLEMS: dict[str, tuple[Any, Any, Array, tuple[int, ...]]] = {
    "exp on the disc": (np.exp, Disc(), CIRCLE, (3, 5)),
    "tan 2 pi z on the circle": (lambda z: np.tan(2 * np.pi * z), Circle(), CIRCLE, (12,)),
    "sign on two discs": (
        sign,
        Union(Disc(-1, 0.5), Disc(1, 0.5)),
        np.append(CIRCLE[::2] / 2 - 1, CIRCLE[::2] / 2 + 1),
        (8, 12),
    ),
    "sign on two intervals": (
        sign,
        Union((-1.5, -0.5), (0.5, 1.5)),
        np.append(BAND - 1, BAND + 1),
        (12,),
    ),
    "exp(20ix) on [-1, 1]": (lambda x: np.exp(20j * x), (-1, 1), np.linspace(-1, 1, 500), (12,)),
    "sqrt(1 + z) on the disc": (lambda z: np.sqrt(1 + z), Disc(), CIRCLE, (6, 10)),
    "sqrt on the unit square": (
        np.sqrt,
        Polygon([0, 1, 1 + 1j, 1j]),
        np.concatenate([EDGE, 1 + 1j * EDGE, 1 + 1j - EDGE, 1j - 1j * EDGE]),
        (8,),
    ),
    "cos 3z on the disc": (lambda z: np.cos(3 * z), Disc(), CIRCLE, (7,)),
    "sqrt(1 - z^2) on the disc": (lambda z: np.sqrt(1 - z * z), Disc(), CIRCLE, (9,)),
}


def complex_minimax() -> Iterator[Row]:
    """A certified fit on the whole domain, and on the peer's points, against 1,000 Lawson steps."""
    for name, (f, domain, z, degrees) in PROBLEMS.items():
        for n in degrees:
            support = interpolate.AAA(
                z, f(z), rtol=0, max_terms=n + 1, clean_up=False
            ).support_points
            theirs = partial(plain_lawson, f(z), z, support, 1000)
            error = theirs()
            for where, points in (("whole", domain), ("500 points", z)):
                ours = partial(ratapprox.minimax, f, points, deg=n)
                r = ours()
                note = f"{r.lower_bound:.4e} to {r.error:.4e}; the peer's {error:.4e} on its points"
                yield against(
                    f"{name}, {n}, {where}", ours, "1,000 Lawson steps", theirs, note=note
                )


def regions() -> Iterator[Row]:
    """`aaa` on a whole domain, against SciPy's on 500 points. Both are judged on the whole."""
    x = np.linspace(0, 2 * np.pi, 500)
    periodic = lambda t: np.exp(np.sin(t)), Periodic(0, 2 * np.pi), x, ()
    for name, (f, domain, z, _) in (PROBLEMS | {"exp(sin x), periodic": periodic}).items():
        rtol = 1e-7 if name.startswith("sqrt") else 1e-13
        ours = partial(ratapprox.aaa, f, domain, rtol=rtol)
        theirs = partial(interpolate.AAA, z, f(z), rtol=rtol)
        r, peer = ours(), theirs()
        miss = r.validate(peer)
        note = f"{r.error:.0e} at degree {max(r.degree)}; the peer is {miss:.0e} from that"
        yield against(name, ours, "SciPy's AAA", theirs, note=note)


def operators() -> Iterator[Row]:
    """x**-0.5 of a Laplacian to 1e-10, against one linear solve to 1e-10."""
    for side in (30, 100, 300):
        line = sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(side, side))
        matrix, products = sparse.csr_array(sparse.kronsum(line, line)), list[int]()

        def times(v: Array, matrix: Any = matrix, products: list[int] = products) -> Array:
            products[-1] += 1
            return np.asarray(matrix @ v)

        operator = LinearOperator(matrix.shape, times, dtype=float)
        v, least = np.random.default_rng(0).normal(size=side**2), 4 - 4 * np.cos(np.pi / (side + 1))
        r = ratapprox.minimax(lambda x: x**-0.5, (least, 8), atol=1e-10, weight="relative")
        ours, theirs = (
            partial(ratapprox.apply, r, operator, v),
            partial(cg, operator, v, rtol=1e-10),
        )
        for call in (ours, theirs):
            products.append(0)
            call()
        note = "{} products, against {}".format(*products)
        yield against(f"{side**2:,} unknowns", ours, "SciPy's cg", theirs, note=note)


def calculus() -> Iterator[Row]:
    series, y = [1 / math.factorial(k) for k in range(21)], np.linspace(0.01, 0.99, 1000)
    ours = partial(ratapprox.pade, series, deg=10)
    yield against("pade, (10,10)", ours, "mpmath", partial(mpmath.pade, series, 10, 10))
    r = ratapprox.aaa(np.sqrt, (0, 1), rtol=1e-10)
    yield against("integral", r.integral, "quad", lambda: integrate.quad(r, 0, 1, epsabs=1e-13))

    def brent(value: float) -> float:
        return float(optimize.brentq(lambda x: r(x) - value, 0, 1))

    yield against("inverse, 1,000 values", lambda: r.inverse(y), "brentq", lambda: [*map(brent, y)])
    yield against("solve", lambda: r.solve(0.5), "brentq, one root", lambda: brent(0.5))
    refit = partial(ratapprox.aaa, lambda x: r(x) * r(x) + r(x), (0, 1), rtol=1e-10)
    yield against("r * r + r", lambda: r * r + r, "a new fit by aaa", refit)
