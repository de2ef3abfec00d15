"""A fit as machine code, by numba."""

import ast
import math
from functools import cache
from typing import Any

import numpy as np

from .._base.errors import InputError, require
from .._base.threads import one_thread
from .._result import Approximation, read_fit
from .export import COARSE
from .export.choice import fastest_code
from .export.languages import scalar_source
from .export.measure import Grid, Target
from .export.rounding import computed

# Compiling code with this many coefficients takes up to a minute.
MAX_COEFFICIENTS = 2000
OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract"}, "forceinline": True}
# In a loop that holds the whole of `at`, the compiler works on several points at once. The loop of
# a ufunc would only call it.
ON_ARRAYS = """
def on_arrays({x}):
    shape = {shapes}
    {x}, = {flat},
    example = np.asarray(at({zeros}))
    out = memory(len({first}) * example.nbytes).view(example.dtype)
    out = out.reshape((len({first}),) + example.shape)
    for k in range(len(out)):
        out[k] = at({entries})
    return out.reshape(shape + {shape})
"""


@one_thread
def jit(r: Approximation) -> Any:
    """Compile a fit with numba, which comes with the extra ``ratapprox[jit]``.

    The result takes numbers and NumPy arrays as r does, and other numba code can call it. It is the
    code of `export` in double precision, by the cheapest scheme that agrees with r to rounding on
    its domain. The first call with each type of argument compiles it.

    Examples
    --------
    >>> from ratapprox import minimax
    >>> fast = jit(minimax(np.exp, (0, 1), deg=4))
    >>> fast(np.array([0.0, 1.0])).round(8)
    array([1.        , 2.71828183])
    """
    numba, target = require("numba", "jit"), Target(read_fit(r), share=0.0)
    shape = target.fit.form.shape
    if (size := (math.prod(shape) + 1) * (max(r.degree) + 1)) > MAX_COEFFICIENTS:
        raise InputError(
            f"The fit has {size:,} coefficients, and jit compiles up to {MAX_COEFFICIENTS:,}. "
            "Call the fit itself, which is fast on many functions."
        )
    with np.errstate(all="ignore"):
        code = fastest_code(Grid(target, "float64", COARSE))
    if code is None:
        raise InputError("The fit overflows on its domain. Scale x and f to sizes near one.")
    values = target.fit.difference(lambda x: computed(code, x)[0].reshape(len(x), *shape))
    target.fit.judge("compiled values", values)
    tree = ast.parse(scalar_source(code, "at", shape) + _loop(code.arguments, shape))
    source = ast.unparse(_Quotients().visit(tree) if code.is_complex else tree)
    inlined = numba.njit(**OPTIONS)
    names: dict[str, Any] = {"np": np, "quotient": inlined(_quotient), "memory": _memory(numba)}
    exec(source, names)  # our own arithmetic: none of the user's text is in it
    at, on_arrays = names["at"], names["on_arrays"]
    names["at"] = inlined(at)

    def either(*types: Any) -> Any:
        is_single = not shape and all(isinstance(each, numba.types.Number) for each in types)
        return at if is_single else on_arrays

    numba.extending.overload(at, jit_options=OPTIONS, strict=False)(either)
    x = ", ".join(code.arguments)
    return inlined(eval(f"lambda {x}: at({x})", {"at": at}))


@cache
def _memory(numba: Any) -> Any:
    """NumPy asks for large pages for a large array. Filling small ones takes as long as r does."""

    def memory(size: int) -> Any:
        if size < 2**22:
            return np.empty(size, np.uint8)
        with numba.objmode(large="uint8[::1]"):
            large = np.empty(size, np.uint8)
        return large

    return numba.njit(memory)


def _loop(arguments: list[str], shape: tuple[int, ...]) -> str:
    def each(template: str) -> str:
        return ", ".join(template.format(x=x, k=k) for k, x in enumerate(arguments))

    # numba's broadcast_arrays takes only arrays of one type, and copies a single one.
    shapes, flat = "np.asarray(x).shape", "np.asarray(x).ravel()"
    if len(arguments) > 1:
        shapes = f"np.asarray({each('np.asarray({x})').replace(', ', ' + ')}).shape"
        flat = each("np.asarray({x} + np.zeros(shape)).ravel()")
    return ON_ARRAYS.format(
        x=each("{x}"),
        first=arguments[0],
        shapes=shapes,
        flat=flat,
        zeros=each("{x}[:0].sum()"),
        entries=each("{x}[k]"),
        shape=shape,
    )


def _quotient(a: complex, b: complex) -> complex:
    """Divide without a branch, and without the exception that numba's own raises at a pole."""
    scale = 1 / (abs(b.real) + abs(b.imag))
    conjugate = complex(b.real * scale, -b.imag * scale)
    above, below = a * conjugate, 1 / (b.real * conjugate.real - b.imag * conjugate.imag)
    return complex(above.real * below, above.imag * below)


class _Quotients(ast.NodeTransformer):
    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        call = ast.Call(ast.Name("quotient"), [node.left, node.right], [])
        return call if isinstance(node.op, ast.Div) else node
