"""Check that an install without extras fits, and names each extra that a call is missing."""

import importlib.resources
import subprocess
import sys

import numpy as np

import ratapprox

r = ratapprox.aaa(lambda x: np.sqrt(abs(x - 0.25)), x := np.linspace(-1, 1, 1000), deg=20)
assert r.pole_free
assert r.error is not None
assert r.error < 3.7e-6
assert r.validate(np.sqrt(abs(x - 0.25)), x) < 3.7e-6
assert importlib.resources.files(ratapprox).joinpath("py.typed").is_file()
assert ratapprox.export(ratapprox.minimax(np.exp, (0, 1), deg=3), dtype="float32").ulps < 10
assert ratapprox.compare(np.exp, x, parameters=9).best(0) > 0.99

for extra, call in {
    "nn": lambda: ratapprox.nn,
    "plot": lambda: ratapprox.plot,
    "convex": lambda: ratapprox.bisection(np.exp, x, deg=1, solver="cvxpy"),
    "digits": lambda: ratapprox.minimax(abs, (-1, 1), deg=2, digits=30),
    "jit": lambda: ratapprox.jit(r),
    "sklearn": lambda: ratapprox.RationalRegressor,
}.items():
    try:
        call()  # type: ignore[no-untyped-call]
    except ModuleNotFoundError as error:
        message = str(error)
    else:
        message = f"the base install brought the extra {extra}"
    assert f"ratapprox[{extra}]" in message, message

for name in ("table.csv", "table.xlsx", "device.s2p"):
    np.savetxt(name, np.transpose([x, np.exp(x)]))
for arguments, needed in {
    "fit table.csv --deg 1": "",
    "fit table.csv --plot fit.png": "ratapprox[cli]",
    "fit table.csv --export fit.xlsx": "ratapprox[cli]",
    "fit table.xlsx": "ratapprox[cli]",
    "fit device.s2p": "ratapprox[rf]",
    "compare table.csv --method ReLU": "ratapprox[nn]",
}.items():
    command = [sys.executable, "-m", "ratapprox", *arguments.split()]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == (2 if needed else 0), (arguments, done.stderr)
    assert needed in done.stderr, (arguments, done.stderr)
