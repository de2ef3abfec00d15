"""The exported code is compiled and run."""

import ctypes
import shutil
import subprocess

import numpy as np
import pytest

import ratapprox
from cases import cusp, fits_of_every_kind, graded
from ratapprox import InputError, export

FITS = {
    "smooth": (np.exp, (0, 1), 4),
    "polynomial": (np.cos, (-2, 2), (12, 0)),
    "far from the origin": (np.log, (1000, 1010), 2),
    "clustered poles": (np.abs, (-1, 1), 20),
    "cusp": (cusp, (-1, 1), 12),
    "half-line": (np.exp, (-np.inf, 0), 10),
    "constant": (np.exp, (0, 1), 0),
}


def compiled(source, folder):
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
    subprocess.run(["cc", *flags, "f.c", "-o", "f.so"], cwd=folder, check=True)
    return ctypes.CDLL(str(folder / "f.so"))


def python_function(source, name="f"):
    exec(source, namespace := {})
    return namespace[name]


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("name", FITS)
def test_the_stated_error_holds_in_c_and_numpy(name, dtype, tmp_path):
    f, domain, deg = FITS[name]
    r, x = ratapprox.minimax(f, domain, deg=deg), graded(*domain, (0, 0.25)).astype(dtype)
    code = export(r, "c", name="kernel", dtype=dtype)
    kernel, kind = compiled(code.source, tmp_path).kernel, np.ctypeslib.as_ctypes_type(dtype)
    kernel.restype, kernel.argtypes = kind, [kind]
    x = np.append(x, np.array(domain, dtype))
    values = np.array([kernel(point) for point in x.tolist()])
    true_error, rounding = np.abs(values - f(x.astype(float))).max(), 1e-15
    assert true_error - rounding <= code.error <= 1.05 * r.error + 300 * np.finfo(dtype).eps
    np.testing.assert_array_equal(
        python_function(export(r, "numpy", dtype=dtype).source)(x), values
    )


@pytest.mark.parametrize(("name", "r"), fits_of_every_kind().items())
def test_every_kind_of_fit_exports(name, r, tmp_path):
    x = [np.linspace(0.1, 0.9, 6).reshape(2, 3)] * r.variables
    x = [-x[0]] if name == "infinite" else x
    np.testing.assert_allclose(python_function(export(r, "numpy").source)(*x), r(*x), atol=1e-10)
    assert compiled(export(r, "c").source, tmp_path).f


def test_two_variables_in_c(tmp_path):
    axis = np.linspace(10, 12, 30)
    r = ratapprox.bisection(lambda x, t: np.tanh(3 * (x - t)), (axis, axis), deg=6)
    f = compiled(export(r).source, tmp_path).f
    f.restype, f.argtypes = ctypes.c_double, [ctypes.c_double] * 2
    assert f(10.3, 10.7) == pytest.approx(np.tanh(-1.2), abs=2 * r.error)


def test_a_relative_fit_stays_relative():
    r, x = (
        ratapprox.minimax(np.tanh, (-4, 4), deg=(5, 4), weight="relative"),
        np.logspace(-30, 0, 50),
    )
    np.testing.assert_allclose(
        python_function(export(r, "numpy", dtype="float32").source)(x), np.tanh(x), rtol=2 * r.error
    )


@pytest.mark.parametrize(
    ("language", "name"),
    [
        ("c", "f(); system"),
        ("c", "2f"),
        ("c", "double"),
        ("c", "f\n"),
        ("c", "é"),
        ("numpy", "lambda"),
        ("numpy", "np"),
        ("c", ""),
    ],
)
def test_a_name_must_be_an_identifier(language, name):
    with pytest.raises(InputError, match="name"):
        export(ratapprox.aaa(np.exp, np.arange(5.0)), language, name=name)


def test_a_fit_beyond_the_dtype_is_refused():
    with pytest.raises(InputError, match="float32"):
        export(ratapprox.minimax(lambda x: 1e200 * np.exp(x), (0, 1), deg=2), dtype="float32")


def test_the_bound_is_at_rounding_level_on_a_segment():
    assert ratapprox.export(ratapprox.aaa(np.sqrt, (1 + 1j, 3 - 2j))).error < 1e-11
