"""Fits with `digits`, exported kernels and `jit`, beside their peers.

A peer that is not installed leaves its cells empty. BRASIL needs gmpy2 and flamp for its 128 bits.
Sollya is a program, and EIGEN_INCLUDE names the folder with Eigen's headers.
"""

import ctypes
import importlib.util
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import baryrat
import mpmath as mp
import numba
import numpy as np
from scipy.interpolate import AAA

import ratapprox

from .baselines import Array
from .peers import FUNCTIONS
from .timing import Row, against, race

# Random points on which a compiled kernel is compared with mpmath.
POINTS = 1_000_000


def _brasil() -> None:
    import flamp
    import gmpy2

    flamp.set_precision(128)
    ends = gmpy2.mpfr("1e-4"), gmpy2.mpfr(50)
    baryrat.brasil(lambda x: 1 / (flamp.sqrt(x) if np.ndim(x) else gmpy2.sqrt(x)), ends, 20)


def digits() -> Iterator[Row]:
    problems: list[tuple[str, Any, Any, Any, Any]] = [
        ("x^-1/2", lambda x: 1 / mp.sqrt(x), (1e-4, 50), 30, "relative"),
        ("x^-1/2", lambda x: 1 / mp.sqrt(x), (1e-4, 50), 45, "relative"),
        ("exp", mp.exp, (-np.inf, 0), 16, None),
        ("gamma", mp.gamma, (1, 2), 12, "relative"),
        ("sqrt", mp.sqrt, (0, 1), 70, None),
    ]
    for name, f, ends, deg, weight in problems:
        fit = partial(ratapprox.minimax, f, ends, deg=deg, weight=weight, digits=40)
        r, work = fit(), f"{name} on {ends}, degree {deg}"
        note = f"{r.lower_bound:.7e} <= best <= {r.error:.7e}"
        if deg == 30 and importlib.util.find_spec("flamp"):
            yield against(work, fit, "BRASIL at degree 20", _brasil, rounds=3, note=note)
        else:
            yield {"work": work, "seconds": race(fit)[0], "note": note}


class Kernel(NamedTuple):
    name: str
    ends: tuple[float, float]
    deg: tuple[int, int]
    dtype: str
    parity: str | None = None


EXP, LOG1P, QUARTER = (-0.3466, 0.3466), (-0.2929, 0.4143), (0, np.pi / 4)
KERNELS = [
    Kernel("exp", EXP, (6, 0), "float32"),
    Kernel("log1p", LOG1P, (9, 0), "float32"),
    Kernel("sin", QUARTER, (7, 0), "float32", "odd"),
    Kernel("atan", (0, 1), (17, 0), "float32", "odd"),
    Kernel("exp", EXP, (11, 0), "float64"),
    Kernel("log1p", LOG1P, (21, 0), "float64"),
    Kernel("sin", QUARTER, (13, 0), "float64", "odd"),
    Kernel("atan", (0, 1), (39, 0), "float64", "odd"),
    Kernel("tanh", (0, 8.67), (9, 8), "float32", "odd"),
    Kernel("erf", (0, 4), (11, 10), "float32", "odd"),
    Kernel("exp", EXP, (5, 5), "float64"),
    Kernel("log1p", LOG1P, (7, 7), "float64"),
    Kernel("tan", QUARTER, (7, 8), "float64", "odd"),
    Kernel("atan", (0, 1), (13, 14), "float64", "odd"),
    Kernel("erf", (0, 1), (11, 10), "float64", "odd"),
    Kernel("sqrt", (0.5, 2), (9, 9), "float64"),
    Kernel("gamma", (1, 2), (8, 8), "float64"),
]


def _run(source: str, x: Array, *flags: str) -> Array:
    """Return the values of the function f in C or C++, compiled without fused multiply-adds."""
    kind = "float" if x.dtype == np.float32 else "double"
    loop = f'extern "C" void each({kind} *x, long n) {{ while (n--) x[n] = f(x[n]); }}'
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "f.cpp").write_text(f"{source}\n{loop}\n")
        options = ["-O2", "-ffp-contract=off", "-shared", "-fPIC", *flags]
        subprocess.run(["c++", *options, "f.cpp", "-o", "f.so"], cwd=folder, check=True)
        values = x.copy()
        each = ctypes.CDLL(f"{folder}/f.so").each
        each(ctypes.c_void_p(values.ctypes.data), ctypes.c_long(len(x)))
    return values


def _judge(kernel: Kernel) -> Callable[..., float]:
    """Return a function from source code to its largest error in ulps."""
    x = np.random.default_rng(1).uniform(*kernel.ends, POINTS).astype(kernel.dtype)
    with mp.workdps(30):
        exact = [*map(getattr(mp, kernel.name), x.tolist())]
        high = np.array(exact, float)
        low = np.array([value - float(value) for value in exact], float)
    ulp = np.ldexp(1.0, np.frexp(high)[1] - np.finfo(kernel.dtype).nmant - 1)
    return lambda source, *flags: float(np.abs((_run(source, x, *flags) - high - low) / ulp).max())


def _exact_error(source: str, kernel: Kernel) -> float:
    """Return the relative error of C code's machine coefficients, in exact arithmetic."""
    body = re.sub(r"const \w+ ", "", source[source.index("{") + 1 : source.rindex("}")])
    body = re.sub(r"(?<![\w.])(\d+(?:\.\d*)?e[-+]?\d+|\d+\.\d*)f?", r"number(\1)", body)
    names: dict[str, Any] = {"number": lambda c: mp.mpf(float(np.dtype(kernel.dtype).type(c)))}
    exec(f"def code(x): {' '.join(body.split())}", names)
    (a, b), f = kernel.ends, getattr(mp, kernel.name)
    x = a + (b - a) * np.sin(np.linspace(1e-4, np.pi / 2, 1000)) ** 2
    with mp.workdps(40):
        return float(max(abs(names["code"](t) / f(t) - 1) for t in map(mp.mpf, x)))


def _fpminimax(kernel: Kernel) -> str:
    """Return Sollya's polynomial, by Horner's rule in C."""
    first, step = int(kernel.name != "exp"), 2 if kernel.parity else 1
    powers, (a, b) = [*range(first, kernel.deg[0] + 1, step)], kernel.ends
    single, listed = kernel.dtype == "float32", ",".join(map(str, powers))
    script = f"""
        p = fpminimax({kernel.name}(x), [|{listed}|], [|{"SG" if single else "D"}...|],
            [{a or 1e-9!r}; {b!r}], relative);
        for k in [|{listed}|] do print("c", coeff(p, k));
        quit;"""
    done = subprocess.run(["sollya"], input=script, capture_output=True, text=True, check=True)
    terms = [repr(float(c)) + "f" * single for c in re.findall(r"^c (\S+)", done.stdout, re.M)]
    total, kind = terms[-1], "float" if single else "double"
    for term in terms[-2::-1]:
        total = f"({total}) * t + {term}"
    t, factor = "x * x" if kernel.parity else "x", "x * " * first
    return f"{kind} f({kind} x) {{ const {kind} t = {t}; return {factor}({total}); }}"


def _ours(kernel: Kernel, **options: Any) -> ratapprox.Exported:
    name, ends, deg, dtype, parity = kernel
    f = getattr(mp, name)
    r = ratapprox.minimax(f, ends, deg=deg, weight="relative", parity=parity, digits=30)
    return ratapprox.export(r, dtype=dtype, **options)


def kernels() -> Iterator[Row]:
    """The seconds include the fit."""
    for kernel in KERNELS:
        judge, start, code = _judge(kernel), time.perf_counter(), _ours(kernel)
        row: Row = {"work": " ".join(map(str, kernel[:4])), "seconds": time.perf_counter() - start}
        products = code.source.split("*/")[1].count("*")
        note = f"{judge(code.source):.2f} ulps (stated {code.ulps:.2f}), {products} products"
        if not kernel.deg[1] and shutil.which("sollya"):
            start, theirs = time.perf_counter(), _fpminimax(kernel)
            row |= {"peer": "fpminimax", "peer seconds": time.perf_counter() - start}
            ratio = _exact_error(code.source, kernel) / _exact_error(theirs, kernel)
            note += f"; peer {judge(theirs):.2f} ulps; coefficients' error {ratio:.2f} of its"
        elif kernel.dtype == "float32":
            note += f"; in double {judge(_ours(kernel, compute='float64').source):.2f} ulps"
            if folder := os.environ.get("EIGEN_INCLUDE"):
                theirs = f"""#include <unsupported/Eigen/SpecialFunctions>
                    float f(float x) {{ return Eigen::ArrayXf::Constant(16, x).{kernel.name}().eval()[0]; }}"""  # noqa: E501
                row["peer"], note = "Eigen", f"{note}; peer {judge(theirs, '-I', folder):.2f} ulps"
        yield row | {"note": note}


def _by_hand(z: Array, values: Array, weights: Array) -> Any:
    @numba.njit(error_model="numpy")
    def barycentric(x: float) -> Any:
        above = below = 0.0
        for j in range(len(z)):
            if x == z[j]:
                return values[j]
            term = weights[j] / (x - z[j])
            above, below = above + term * values[j], below + term
        return above / below

    return barycentric


def _one_at_a_time(r: Any) -> Any:
    """Return a loop in which each call needs the last one's value, as a solver's does."""

    @numba.njit
    def steps(x: Array) -> float:
        last = 0.0
        for t in x:
            last = r(t + 1e-300 * last)
        return last

    return steps


def compiled() -> Iterator[Row]:
    z, x = np.linspace(-1, 1, 1000), np.random.default_rng(0).uniform(-1, 1, 10**6)
    for name in ("cusp", "relu", "front", "airy"):
        y = FUNCTIONS[name](z)
        r, theirs = ratapprox.aaa(y, z, deg=20), AAA(z, y, rtol=0, max_terms=21, clean_up=False)
        start, fast = time.perf_counter(), ratapprox.jit(r)
        fast(x)
        note = f"compiled in {time.perf_counter() - start:.1f} s"
        work = f"{name} at degree {max(r.degree)}"
        ours, peer = partial(fast, x), partial(theirs, x)
        yield against(f"{work}: a million points", ours, "SciPy's AAA", peer, 4, note=note)
        ours, peer = (
            partial(_one_at_a_time(each), x) for each in (fast, _by_hand(*r.barycentric()))
        )
        yield against(f"{work}: one at a time", ours, "a loop by hand", peer, 4)
