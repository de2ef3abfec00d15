"""Functions, grids and independent checks that several test files use."""

import ctypes
import shutil
import subprocess
import warnings
from contextlib import contextmanager

import numpy as np
import pytest
from scipy import special

import ratapprox

GRID = np.linspace(-1, 1, 1000)
FINE = np.linspace(-1, 1, 50_001)


def cusp(x):
    return np.sqrt(np.abs(x - 0.25))


def runge(x):
    return 1 / (1 + 25 * x**2)


BOUNDED = {
    "cusp": cusp,
    "abs": np.abs,
    "relu": lambda x: np.maximum(x, 0),
    "cube root": np.cbrt,
    "rectified sine": lambda x: np.abs(np.sin(3 * x)),
    "root at an end": lambda x: np.sqrt(1 + x),
    "front": lambda x: np.tanh(50 * x),
    "sine": lambda x: np.sin(20 * x),
    "gaussian": lambda x: np.exp(-100 * x**2),
    "airy": lambda x: special.airy(10 * x)[0],
}


def graded(a, b, around=(0.0,)):
    """Return a fine grid of [a, b] that clusters at its ends and at the given points."""
    steps = np.logspace(-35, 0, 4000)
    near = [p + side * steps for p in (a, b, *around) if np.isfinite(p) for side in (-1, 1)]
    x = np.concatenate([np.linspace(max(a, -60), min(b, 60), 20_001), *near, 1 / steps, -1 / steps])
    return np.unique(x[(a <= x) & (x <= b)])


def real_poles(r, a=-1, b=1):
    poles = r.poles()
    return poles.real[(np.abs(poles.imag) < 1e-9) & (a <= poles.real) & (poles.real <= b)]


def alternations(residual, level):
    """Count how often the residual reaches +level and -level in turn."""
    signs = np.sign(residual[np.abs(residual) >= level])
    return 1 + np.count_nonzero(np.diff(signs))


@contextmanager
def unconverged_allowed():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ratapprox.ConvergenceWarning)
        yield


def fits_of_every_kind():
    """Return one small fit in each form, and with each kind of value and domain."""
    x, axis, s = np.linspace(-1, 1, 30), np.linspace(0, 1, 7), 1j * np.linspace(0.1, 3, 20)
    parts = ratapprox.Union((4, 6), ratapprox.Circle(), ratapprox.Polygon([2j, 3j, 1 + 3j]))
    return {
        "barycentric": ratapprox.aaa(np.exp, x, deg=3),
        "complex": ratapprox.aaa(np.exp, np.exp(3j * x), deg=4),
        "matrix": ratapprox.aaa(np.exp(x[:, None, None] * [[1, 2], [-1, 0.5]]), x, deg=4),
        "relative": ratapprox.differential_correction(np.sin, axis, deg=(2, 1), weight="relative"),
        "factored": ratapprox.minimax(lambda x: x * np.sin(x), (-1, 2), deg=4, weight="relative"),
        "odd": ratapprox.minimax(np.tanh, (0, 2), deg=(3, 2), parity="odd"),
        "chebyshev": ratapprox.bisection(np.exp, x, deg=2, denominator_bound=2),
        "two variables": ratapprox.bisection(lambda x, t: np.exp(x * t), (axis, axis), deg=2),
        "partial fractions": ratapprox.aaa(np.exp, x, deg=3).partial_fractions(),
        "stable": ratapprox.least_squares(1 / (s * s + s + 2), s, deg=(1, 2), stable=True),
        "infinite": ratapprox.minimax(np.exp, (-np.inf, 0), deg=2),
        "cross-validated": ratapprox.least_squares(runge(x) + 0.01 * np.sin(99 * x), x),
        "disc": ratapprox.minimax(np.exp, np.exp(3j * x), deg=2, domain=ratapprox.Disc()),
        "union": ratapprox.aaa(np.exp, np.append(x[::2] + 5, np.exp(3j * x)), deg=4, domain=parts),
        "periodic": ratapprox.minimax(runge, 3 * x, deg=1, domain=ratapprox.Periodic(-4, 4)),
        "pade": ratapprox.pade([1, 1, 1 / 2, 1 / 6], deg=(2, 1), about=0.5),
    }


def compiled(source, folder, *more):
    if not shutil.which("cc"):
        pytest.skip("no C compiler")
    (folder / "f.c").write_text(source)
    flags = [
        "-std=c99",
        "-pedantic",
        "-Wall",
        "-Wextra",
        "-Werror",
        "-Wdouble-promotion",
        "-O2",
        "-shared",
        "-fPIC",
    ]
    subprocess.run(["cc", *flags, *more, "f.c", "-o", "f.so"], cwd=folder, check=True)
    return ctypes.CDLL(str(folder / "f.so"))


def python_function(source, name="f"):
    exec(source, namespace := {})
    return namespace[name]


def in_c(code, x, folder, *flags):
    kernel, kind = compiled(code.source, folder, *flags).f, np.ctypeslib.as_ctypes_type(x.dtype)
    kernel.restype, kernel.argtypes = kind, [kind]
    return np.array([kernel(point) for point in x.tolist()])
