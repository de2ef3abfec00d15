"""Trials on regions of the complex plane, on unions of intervals and on a period."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

import ratapprox
from ratapprox import Approximation, Circle, Disc, Periodic, Polygon, Union

from . import problems
from .judges import Finding, beaten
from .problems import Array, Function

# Shares of the way along an edge, which cluster at both ends.
LADDER = np.geomspace(1e-17, 0.01, 600)
ALONG = np.unique([*LADDER, *np.linspace(0, 1, 3001), *(1 - LADDER)])


def plane(seed: int) -> Iterator[Finding]:
    rng = np.random.default_rng([6, seed])
    centre, size = rng.choice([0, 1, 1]) * complex(*rng.normal(size=2)), 10 ** rng.uniform(-1, 1)
    domain: Disc | Circle | Polygon | Union
    kind, (domain, z) = rng.choice(["smooth", "pole", "branch", "two"]), _region(rng, centre, size)
    # Both shapes are convex, so a cut that points away from the centre misses them.
    corner, k = z[0], complex(*rng.normal(size=2)) * 2
    near, power = centre + (corner - centre) * (1 + 10 ** rng.uniform(-2, 0)), rng.uniform(0.4, 1.6)
    if kind == "two":
        other, more = _region(rng, centre + size * rng.uniform(2.2, 4), size * rng.uniform(0.1, 1))
        domain, z = Union(domain, other), np.append(z, more)
    elif kind == "pole" and isinstance(domain, Disc):
        domain, near = Circle(centre, size), centre + (corner - centre) * rng.uniform(0, 0.95)
    f: Function = {
        "smooth": lambda w: np.exp(k * (w - centre) / size) + np.log((near - w) / (near - centre)),
        "pole": lambda w: np.cos(k * (w - centre) / size) * size / (w - near),
        "branch": lambda w: (
            ((corner - w) / (corner - centre)) ** power * np.exp((w - centre) / size)
        ),
        "two": lambda w: np.where(
            abs(w - centre) < 1.1 * size, 1, k * ((w - centre) / size) ** (seed % 2)
        ),
    }[kind]
    n = int(rng.integers(1, 15))
    m, table = (
        max(n + int(rng.choice([0, 0, 0, 1, -1, 3])), 0),
        np.unique(z[:: rng.integers(9, 40)]),
    )
    fits = [
        ratapprox.minimax(f, domain, deg=(m, n)),
        ratapprox.aaa(f, domain, deg=min(m, n), lawson=30),
    ]
    yield from _on_whole(fits, [ratapprox.aaa(f, domain, rtol=1e-6)], f, z)
    on_table = [method(f, table, deg=(m, n), domain=domain) for method in _TO_COMPLEX_SAMPLES]
    yield from _on_samples(on_table, fits, f, table)
    for r in (*fits, *on_table):
        if r.pole_free and type(domain) is not Circle and kind != "two":
            # By the argument principle, q has as many zeros inside as it winds around 0.
            turns = np.unwrap(np.angle(r.denominator(z)))
            yield "false pole_free", abs(turns[-1] - turns[0]) > np.pi


def union(seed: int) -> Iterator[Finding]:
    rng = np.random.default_rng([7, seed])
    count, n = int(rng.choice([2, 2, 3, 4])), int(rng.integers(1, 13))
    ends = np.cumsum(rng.uniform(0.1, 1, 2 * count))
    ends = (2 * (ends - ends[0]) / np.ptp(ends) - 1).reshape(-1, 2)
    g, levels = problems.function(rng, rng.choice(problems.BOUNDED))[0], rng.normal(size=count)
    pole = ends[0, 1] + rng.uniform(0.1, 0.9) * (ends[1, 0] - ends[0, 1])
    f: Function = [
        g,
        lambda x: levels[ends[1:, 0].searchsorted(x, "right")] + 0 * x,
        lambda x: g(x) / (x - pole),
    ][seed % 3]
    domain, m = Union(*ends), max(n + int(rng.choice([0, 0, 0, 1, -1, 3])), 0)
    x = np.concatenate([np.interp(ALONG, [0, 1], part) for part in ends])
    table = np.concatenate([np.linspace(a, b, int(rng.integers(40, 200))) for a, b in ends])
    yield from _on_the_line(f, domain, (m, n), x, table)


def periodic(seed: int) -> Iterator[Finding]:
    rng = np.random.default_rng([8, seed])
    g, n = problems.function(rng, rng.choice(problems.BOUNDED))[0], int(rng.integers(1, 9))
    a, period, phase = rng.normal(), 10 ** rng.uniform(-1, 2), rng.uniform(0, 7)

    def f(x: Array) -> Array:
        angle = 2 * np.pi * (x - a) / period
        return np.asarray(g(0.8 * np.sin(angle + phase) + 0.19 * np.cos(2 * angle)))

    x, table = (a + period * np.linspace(0, 1, k) for k in (20_000, int(rng.integers(100, 600))))
    yield from _on_the_line(f, Periodic(a, a + period), (n, n), x, table)


_TO_COMPLEX_SAMPLES = ratapprox.minimax, ratapprox.least_squares


def _region(rng: Generator, centre: complex, size: float) -> tuple[Disc | Polygon, Array]:
    """Return a disc or a polygon inside it, and points once around it, from a corner on."""
    if rng.random() < 0.5:
        turns = np.concatenate([np.exp(0.5j * np.pi * ALONG) * 1j**k for k in range(4)])
        return Disc(centre, size), centre + size * turns
    count = int(rng.integers(3, 8))
    corners = centre + size * np.exp(
        2j * np.pi * (np.arange(count) + rng.random(count) / 3) / count
    )
    edges = zip(corners, np.roll(corners, -1), strict=True)
    return Polygon(corners), np.concatenate([a + (b - a) * ALONG for a, b in edges])


def _on_the_line(
    f: Function, domain: Union | Periodic, deg: tuple[int, int], x: Array, table: Array
) -> Iterator[Finding]:
    fits = [
        ratapprox.minimax(f, domain, deg=deg),
        ratapprox.aaa(f, domain, deg=min(deg), lawson=30),
    ]
    yield from _on_whole(fits, [ratapprox.aaa(f, domain, rtol=1e-6)], f, x)
    methods = (*_TO_COMPLEX_SAMPLES, ratapprox.differential_correction)
    on_table = [method(f, table, deg=deg, domain=domain) for method in methods]
    on_table.append(ratapprox.aaa(f, table, deg=min(deg), domain=domain))
    yield from _on_samples(on_table, fits, f, table)
    parts = domain.members if isinstance(domain, Union) else [(x[0], x[-1])]
    for r in (*fits, *on_table):
        signs = (np.sign(r.denominator(np.linspace(a, b, 5000))) for a, b in parts)
        yield "false pole_free", r.pole_free and any(np.ptp(sign) for sign in signs)


def _on_whole(
    rivals: list[Approximation], others: list[Approximation], f: Function, z: Array
) -> Iterator[Finding]:
    """Judge fits on a whole domain. The first of the `rivals` is the best of their type."""
    values, errors = f(z), []
    scale = np.abs(values).max()
    for r in (*rivals, *others):
        error = np.abs(r(z) - values).max()
        errors.append(max(error, r.error or 0))
        yield "false error", error > 1.001 * (r.error or 0) + 1e-13 * scale
        yield "a bounded f gets a pole", not r.pole_free
    yield beaten(rivals[0], errors[: len(rivals)], scale)
    yield "minimax stops short", not rivals[0].converged
    yield "aaa stops short", not others[0].converged


def _on_samples(
    fits: list[Approximation], rivals: list[Approximation], f: Function, z: Array
) -> Iterator[Finding]:
    values = f(z)
    errors, scale = [np.abs(r(z) - values).max() for r in (*fits, *rivals)], np.abs(values).max()
    for r, error in zip(fits, errors, strict=False):
        yield "false error", not np.isclose(r.error or 0, error, 1e-9, 1e-15 * scale)
        yield "a bounded f gets a pole", not r.pole_free
        if r.lower_bound is not None:
            free = [e for e, s in zip(errors, (*fits, *rivals), strict=True) if s.pole_free]
            yield beaten(r, free, scale)
            yield f"{r.method} stops short on samples", not r.converged
