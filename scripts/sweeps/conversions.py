"""One random fit, asked for in every way. Each way must agree with it, or say that it does not."""

import pickle
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from numpy.polynomial import chebyshev, polynomial
from numpy.random import Generator
from scipy import sparse

import ratapprox
from ratapprox import Approximation, nn

from . import problems
from .judges import Finding, dense
from .problems import Array

Way = Callable[[Approximation, Array], Any]


def as_a_sum(r: Approximation, x: Array) -> Any:
    terms = r.residues() / (x[:, None] - r.poles())
    return terms.sum(axis=1) + polynomial.polyval(x, r.polynomial_part())


def by_powers(r: Approximation, x: Array) -> Any:
    p, q = r.coefficients()
    return polynomial.polyval(x, p) / polynomial.polyval(x, q)


def by_chebyshev(r: Approximation, x: Array) -> Any:
    assert r.domain is not None
    (p, q), ((a, b),) = r.coefficients("chebyshev"), r.domain
    unit = (x - (a / 2 + b / 2)) / (b / 2 - a / 2)
    return chebyshev.chebval(unit, p) / chebyshev.chebval(unit, q)


def by_barycentric_sums(r: Approximation, x: Array) -> Any:
    z, f, w = r.barycentric()
    cauchy = w / np.where(x[:, None] == z, 1e-200, x[:, None] - z)
    return cauchy @ f / cauchy.sum(axis=1)


def after_saving(r: Approximation, x: Array) -> Any:
    with TemporaryDirectory() as folder:
        ratapprox.save(pickle.loads(pickle.dumps(r)), Path(folder, "fit.json"))
        return ratapprox.load(Path(folder, "fit.json"))(x)


WAYS: dict[str, Way] = {
    "residues": as_a_sum,
    "partial_fractions": lambda r, x: r.partial_fractions()(x),
    "monomial coefficients": by_powers,
    "Chebyshev coefficients": by_chebyshev,
    "barycentric": by_barycentric_sums,
    "apply": lambda r, x: ratapprox.apply(r, sparse.diags_array(x), np.ones(len(x))),
    "to_module": lambda r, x: nn.to_module(r)(torch.tensor(x)).numpy(),
    "saving": after_saving,
}


def fit(rng: Generator) -> tuple[Approximation, Array, bool, int]:
    """Return a fit, points that span it, whether its error is relative, and its parity's sign."""
    n, kind = int(rng.integers(1, 25)), rng.integers(6)
    if kind < 3:
        while (table := problems.table(rng, 3000, 0.8)).family == "meromorphic":
            pass
        method: Any = (ratapprox.aaa, ratapprox.minimax, ratapprox.least_squares)[kind]
        r = method(table.y, table.x, deg=n if kind == 0 else n // 2)
        return r, table.x, False, 0
    g, x = problems.function(rng, rng.choice(problems.BOUNDED))[0], np.linspace(-1, 1, 1000)
    if kind == 3:
        return ratapprox.minimax(g, (-1, 1), deg=(n + int(rng.integers(3)), n)), x, False, 0
    sign, zero, top = int(rng.choice([-1, 1])), rng.uniform(-0.9, 0.9), 2 * np.abs(g(x)).max()
    if kind == 4:
        a = rng.choice([0, 1e-3, 0.3])

        def symmetric(t: Array) -> Any:
            return g(2 * np.abs(t) - 1) * (t if sign < 0 else 1)

        r = ratapprox.minimax(symmetric, (a, 1), deg=n, parity="odd" if sign < 0 else "even")
        return r, np.linspace(a, 1, 1000), False, sign

    def vanishing(t: Array) -> Any:
        return (t - zero) * (top + g(t))

    return ratapprox.minimax(vanishing, (-1, 1), deg=n, weight="relative"), x, True, 0


def conversions(seed: int) -> Iterator[Finding]:
    rng = np.random.default_rng([5, seed])
    r, span, relative, sign = fit(rng)
    if not r.pole_free:
        return
    x = np.union1d(dense(span, r), rng.uniform(span[0], span[-1], 1000))
    x = np.append(x, -x) if sign else x
    values, error = r(x), r.error or 0.0
    # A sum of terms cannot keep its relative accuracy at a zero, so the weight ends beside one.
    size = np.abs(values).max()
    sizes = np.maximum(np.abs(values), size / 10) if relative else np.full(len(x), 1.0)
    allowed = 20 * max(error, 3e-14 * (1 if relative else size))
    for name, way in WAYS.items():
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            own = x >= span[0] if name == "Chebyshev coefficients" else slice(None)
            difference = np.max(np.abs(way(r, x[own]) - values[own]) / sizes[own])
        warned = any(issubclass(warning.category, UserWarning) for warning in caught)
        yield "false conversion, with no warning", not (warned or difference <= allowed)
        yield f"{name} warns", warned
    if sign:
        p, q = r.coefficients()
        kept = not p[(sign > 0) * 1 :: 2].any() and not q[1::2].any()
        yield "false parity", not kept or (r(-x) != sign * values).any()
    for dtype in ("float64", "float32"):
        try:
            code = ratapprox.export(r, "numpy", dtype=dtype)
        except ratapprox.InputError:
            yield f"export in {dtype} is refused", True
            continue
        yield f"export in {dtype} is refused", False
        exec(code.source, namespace := dict[str, Any]())
        t = x.astype(dtype).astype(float) if relative else x
        t = t[r(t) != 0] if relative else t
        miss = np.abs(namespace["f"](t) - r(t)) / (np.abs(r(t)) if relative else 1)
        yield "false bound in exported code", bool(miss.max() > code.error - 0.99 * error)
