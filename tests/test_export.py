"""The exported code is compiled and run."""

import ctypes
import re
import subprocess

import numpy as np
import pytest
from scipy import special

import ratapprox
from cases import compiled, cusp, fits_of_every_kind, graded, in_c, python_function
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


@pytest.mark.parametrize("flags", [["-ffp-contract=off"], ["-march=native", "-ffp-contract=fast"]])
@pytest.mark.parametrize(
    ("f", "domain", "deg", "zero"),
    [
        (special.j0, (0, 8), 8, 2.404825557695773),
        (np.sin, (-4, 4), 9, np.pi),
        (np.log, (0.5, 2), 4, 1),
    ],
)
def test_a_relative_bound_holds_beside_a_zero(f, domain, deg, zero, flags, tmp_path):
    r = ratapprox.minimax(f, domain, deg=deg, weight="relative")
    code = export(r, dtype="float32")
    x = np.append(np.linspace(*domain, 5000), zero * (1 + 6e-8 * np.arange(-50, 50)))
    x = x.astype("float32")[f(x.astype("float32").astype(float)) != 0]
    relative = np.abs(in_c(code, x, tmp_path, *flags) / f(x.astype(float)) - 1).max()
    assert relative <= code.error <= r.error + 1e-5


@pytest.mark.parametrize("start", [100, 2000])
def test_the_bound_counts_the_rounding_of_x(start):
    x = start + np.linspace(0, 3, 1001)
    code = export(ratapprox.aaa(np.sin(x - start), x), "numpy", dtype="float32")
    error = np.abs(python_function(code.source)(x) - np.sin(x - start)).max()
    assert error <= code.error <= 3 * error


@pytest.mark.parametrize("seconds", [10, 10_000])
def test_unix_times_are_refused_in_float32(seconds):
    t = np.linspace(0, 1, 200)
    r = ratapprox.aaa(np.sin(5 * t), 1.7e9 + seconds * t, rtol=1e-5)
    with pytest.raises(InputError, match=r"float32.*rounding x alone"):
        export(r, dtype="float32")
    assert "[1700000000, 17000" in export(r).source.replace("1.7e+09", "1700000000")


def test_no_function_of_the_c_library_is_a_name(tmp_path):
    compiled("int unused;", tmp_path)
    headers = "complex ctype fenv inttypes locale math signal stdio stdlib string time wchar wctype"
    source = "".join(f"#include <{name}.h>\n" for name in headers.split())
    done = subprocess.run(
        ["cc", "-std=c99", "-E", "-P", "-"],
        input=source,
        capture_output=True,
        text=True,
        check=True,
    )
    names = set(re.findall(r"extern [^;(]*?\b([a-z]\w*) ?\(", done.stdout))
    r = ratapprox.aaa(np.exp, np.arange(5.0))
    for name in names | {"y1", "gamma", "index", "NAN"}:
        with pytest.raises(InputError, match="reserved"):
            export(r, name=name)
    assert all(export(r, name=name) for name in ("y", "strain", "isotherm", "torque", "Exp"))


def test_a_header_links_from_two_sources(tmp_path):
    (tmp_path / "fit.h").write_text(export(ratapprox.minimax(np.exp, (0, 1), deg=3), "h").source)
    (tmp_path / "other.c").write_text('#include "fit.h"\ndouble g(void) { return f(0); }\n')
    source = '#include "fit.h"\n#include "fit.h"\ndouble e(void) { return f(1); }\n'
    e = compiled(source, tmp_path, "other.c").e
    e.restype = ctypes.c_double
    assert e() == pytest.approx(np.e)
