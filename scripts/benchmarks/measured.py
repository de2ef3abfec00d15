"""Models of frequency responses beside scikit-rf's, and calibration curves beside SciPy's."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import skrf
from scipy import optimize

import ratapprox

from .baselines import Array
from .timing import Row, against, race

SMALL = ("ring slot.s2p", "ro,1.s1p", "ro,2.s1p", "ring slot measured.s1p", "ntwk1.s2p", "line.s2p")


def _network(path: Path) -> Iterator[Row]:
    network = skrf.Network(str(path))
    ours = partial(ratapprox.least_squares, network.s, 2j * np.pi * network.f)
    peer = skrf.vectorFitting.VectorFitting(network)

    def row(work: str, name: str, theirs: Any, **options: Any) -> Row:
        found = against(f"{path.name}, {work}", partial(ours, **options), name, theirs, rounds=2)
        r, rms = ours(**options), peer.get_rms_error() / network.nports
        note = f"degree {r.degree[1]}, RMS {r.rms:.3g}, gain {r.peak_gain():.4g}"
        note += f"; peer {peer.get_model_order(peer.poles)}, {rms:.3g}, passive {peer.is_passive()}"
        return found | {"note": note}

    def enforced() -> None:
        peer.auto_fit()
        peer.passivity_enforce()

    yield row("stable, degree chosen", "auto_fit", peer.auto_fit, stable=True)
    deg = int(peer.get_model_order(peer.poles))
    given = partial(peer.vector_fit, n_poles_real=deg % 2, n_poles_cmplx=deg // 2)
    yield row(f"stable, degree {deg}", "vector_fit", given, deg=deg, stable=True)
    yield row(
        f"passive, degree {deg}", "auto_fit, enforced", enforced, deg=deg, passive="scattering"
    )


def responses() -> Iterator[Row]:
    """On scikit-rf's files, and on the four-port if RATAPPROX_REFERENCE_DATA names its folder."""
    if folder := os.environ.get("RATAPPROX_REFERENCE_DATA"):
        yield from _network(Path(folder, "Agilent_E5071B.s4p"))
    for name in SMALL:
        yield from _network(Path(skrf.data.__file__).with_name(name))


def _model(x: Any, v: float, k: float) -> Any:
    return v * x / (k + x)


def noisy_curve(count: int) -> tuple[Array, Array]:
    x = np.linspace(0.02, 1.1, count)
    return np.random.default_rng(0).normal(_model(x, 212, 0.064), 10), x


def calibration() -> Iterator[Row]:
    """The peer gets the model and a good start, and for a robust loss the size of the noise."""
    for count in (12, 1000, 100_000):
        y, x = noisy_curve(count)
        origin = [ratapprox.Interpolate(0, 0)]
        ours = partial(ratapprox.least_squares, y, x, deg=1, constraints=origin)
        theirs = partial(optimize.curve_fit, _model, x, y, [200, 0.1])
        yield against(f"through the origin, {count} points", ours, "curve_fit", theirs)
        robust = partial(theirs, method="trf", loss="cauchy", f_scale=24)
        yield against(f"robust, {count} points", partial(ours, loss="cauchy"), "curve_fit", robust)
        monotone = partial(ours, deg=3, constraints=[ratapprox.Monotone()])
        yield {"work": f"monotone at degree 3, {count} points", "seconds": race(monotone)[0]}
