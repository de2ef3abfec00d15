"""The jobs with measured data, through Python and through the command, at three sizes."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import skrf
from scipy import optimize
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer

import ratapprox

from .baselines import Array
from .measured import noisy_curve
from .timing import Row, against, row

CURVE_FIT = """
import sys, numpy, scipy.optimize
x, y = numpy.loadtxt(sys.argv[1], delimiter=",").T
print(scipy.optimize.curve_fit(lambda x, a, b, c: (a + b * x) / (c + x), x, y, [0, 200, 0.1]))
"""
# A child starts with its parent's peak, so a small process stands between.
PEAK_MEMORY = """
import resource, subprocess, sys
subprocess.check_output(sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e3)
"""
VECTOR_FIT = """
import sys, skrf
model = skrf.vectorFitting.VectorFitting(skrf.Network(sys.argv[1]))
model.auto_fit()
model.passivity_enforce()
"""


def _device(pairs: int) -> skrf.Network:
    """Return a passive two-port with this many resonances, measured with noise."""
    rng, f = np.random.default_rng(0), np.linspace(1e8, 1e10, 100 + 20 * pairs)
    poles = np.linspace(1, 9, pairs) * (1j - 0.1 / pairs)
    residues = rng.normal(size=(pairs, 2, 2)) * poles.real[:, None, None]
    terms = 1 / (1e-9j * f[:, None] - poles) + 1 / (1e-9j * f[:, None] - poles.conj())
    s = np.tensordot(terms, residues, 1)
    s = 0.999 * s / np.linalg.norm(s, 2, axis=(1, 2)).max() + rng.normal(0, 1e-3, s.shape)
    return skrf.Network(frequency=skrf.Frequency.from_f(f, unit="hz"), s=s)


def _anew(r: Any, member: str, *arguments: Any) -> None:
    """Call a member of a copy, as a fit keeps what it has worked out."""
    getattr(type(r)(*r.__reduce__()[1]), member)(*arguments)


def _by_covariance(y: Array, x: Array) -> None:
    found, covariance = optimize.curve_fit(
        lambda x, a, b, c: (a + b * x) / (c + x), x, y, [0, 200, 0.1]
    )
    slopes = np.array([x**0, x, -(found[0] + found[1] * x) / (found[2] + x)]) / (found[2] + x)
    np.sqrt(np.sum(slopes * (covariance @ slopes), axis=0))


def members() -> Iterator[Row]:
    """What users do with a calibration curve and with a model."""
    for count in (12, 1000, 10_000):
        y, x = noisy_curve(count)
        r = ratapprox.least_squares(y, x, deg=1)
        ours, theirs = partial(_anew, r, "standard_error", x), partial(_by_covariance, y, x)
        yield row(f"standard_error, {count}", ours, "curve_fit and its covariance", theirs)
        yield row(f"print, {count}", partial(_anew, r, "__str__"))
        yield row(f"export to Excel, {count}", partial(ratapprox.export, r, "excel"))
        yield row(f"validate, {count}", partial(r.validate, y, x))
        splines = partial(make_pipeline(SplineTransformer(), Ridge()).fit, x[:, None], y)
        ours = partial(ratapprox.RationalRegressor(deg=1).fit, x[:, None], y)
        yield row(f"RationalRegressor, {count}", ours, "splines and Ridge", splines)
    for pairs in (2, 10, 100):
        network = _device(pairs)
        fit = partial(ratapprox.least_squares, network.s, 2j * np.pi * network.f, deg=2 * pairs)
        peer = skrf.vectorFitting.VectorFitting(network)
        theirs = partial(peer.vector_fit, n_poles_real=0, n_poles_cmplx=pairs)
        yield row(f"stable, {2 * pairs} poles", partial(fit, stable=True), "vector_fit", theirs)
        yield row(f"passive, {2 * pairs} poles", partial(fit, passive="scattering"))
        r = fit(stable=True)
        ours = partial(_anew, r, "peak_gain")
        yield row(f"peak_gain, {2 * pairs} poles", ours, "passivity_test", peer.passivity_test)
        yield row(f"state_space, {2 * pairs} poles", partial(_anew, r, "state_space"))


def commands() -> Iterator[Row]:
    """Each run is a new process. The peer is the shortest script for the job, and MB is the RSS."""

    def run(*arguments: Any) -> bytes:
        # An installed package has its bytecode, whatever the environment says.
        env = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": folder}
        return subprocess.check_output([sys.executable, *arguments], env=env)

    def timed(work: str, ours: list[Any], peer: str, *theirs: Any) -> Row:
        memory = float(run("-c", PEAK_MEMORY, sys.executable, "-m", "ratapprox", *ours))
        calls = partial(run, "-m", "ratapprox", *ours), partial(run, "-c", *theirs)
        return against(work, calls[0], peer, calls[1], 3, MB=memory)

    with tempfile.TemporaryDirectory() as folder:
        table, saved, device = (Path(folder, name) for name in ("t.csv", "r.json", "d.s2p"))
        for count in (12, 1000, 10_000):
            np.savetxt(table, np.transpose(noisy_curve(count)[::-1]), delimiter=",")
            fit = ["fit", table, "--deg", "1", "--save", saved]
            yield timed(f"fit, {count} rows", fit, "curve_fit", CURVE_FIT, table)
            robust = [*fit, "--monotone", "--loss", "cauchy"]
            work, peer = f"robust and monotone, {count} rows", "curve_fit, which is neither"
            yield timed(work, robust, peer, CURVE_FIT, table)
            inverse = ["eval", saved, "--inverse", "150"]
            yield timed("eval --inverse", inverse, "import SciPy", "import scipy.optimize")
        for pairs in (2, 10, 30):
            _device(pairs).write_touchstone(str(device))
            fit = ["fit", device, "--passive"]
            yield timed(f"fit --passive, {2 * pairs} poles", fit, "scikit-rf", VECTOR_FIT, device)
