"""Straight-line arithmetic, wrapped as a function in C, in NumPy, or for numba."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .code import CONSTANT, GIVEN, VARIABLE, Code


@dataclass(frozen=True)
class Heading:
    """What a function is called, says of itself, takes and gives."""

    name: str
    comment: str
    dtype: str
    complex_input: bool
    shape: tuple[int, ...]


@dataclass(frozen=True)
class Spelling:
    """How a language writes a constant's suffix, the imaginary unit, and the two calls."""

    suffix: str
    unit: str
    tan: str
    nonzero: str

    def literal(self, value: complex, dtype: str) -> str:
        if value.imag:
            real, imag = self.literal(value.real, dtype), self.literal(value.imag, dtype)
            return f"({real} + {imag} * {self.unit})"
        text = str(np.dtype(dtype).type(value.real)) + self.suffix
        return f"({text})" if text[0] == "-" else text

    def spell(self, code: Code) -> tuple[list[tuple[str, str]], list[str], list[str]]:
        """Return the assignments, the results and the ends of the clamp."""

        def spelt(expression: str) -> str:
            expression = re.sub(r"^nonzero\((\w+), (\w+)\)", self.nonzero, expression)
            expression = expression.replace("tan(", f"{self.tan}(")
            return re.sub(
                CONSTANT, lambda c: self.literal(code.constants[c[0]], code.dtype), expression
            )

        lines = [(variable, spelt(expression)) for variable, expression in code.lines]
        ends = [self.literal(end, code.dtype) for end in code.clamp or ()]
        return lines, [*map(spelt, code.results)], ends


def numpy_source(code: Code, heading: Heading) -> str:
    lines, results, ends = Spelling("", "1j", "np.tan", r"np.where(\1 == 0, \2, \1)").spell(code)
    outer, inner = (
        np.result_type(real, np.complex64 if code.is_complex else real).name
        for real in (heading.dtype, code.dtype)
    )
    widen, narrow = (f".astype(np.{dtype})" * (outer != inner) for dtype in (inner, outer))
    names, first = ", ".join(code.arguments), code.arguments[0]
    arrays = ", ".join(f"np.asarray({x}, np.{outer}){widen}" for x in code.arguments)
    arrays = f"np.broadcast_arrays({arrays})" if len(code.arguments) > 1 else arrays
    body = [f'"""{heading.comment}"""', f"{names} = {arrays}"]
    body += [f"{GIVEN} = x"] * code.needs_given
    body += ["x = np.clip(x, {}, {})".format(*ends)] if ends else []
    body += [f"{variable} = {expression}" for variable, expression in lines]
    results = [r if re.search(VARIABLE, r) else f"np.full_like({first}, {r})[()]" for r in results]
    stacked = f"np.stack([{', '.join(results)}], axis=-1).reshape({first}.shape + {heading.shape})"
    result = stacked if heading.shape else results[0]
    body.append(f"return ({result}){narrow}" if narrow else f"return {result}")
    return f"import numpy as np\n\n\ndef {heading.name}({names}):\n{_indented(body)}"


def scalar_source(code: Code, name: str, shape: tuple[int, ...]) -> str:
    """Return Python for single numbers in double precision. Several functions give a tuple."""
    lines, results, ends = Spelling("", "1j", "np.tan", r"\2 if \1 == 0 else \1").spell(code)
    one = "(1 + 0j)" if code.is_complex else "1.0"
    body = [f"{x} = {x} * 1.0" for x in code.arguments]
    body += [f"{GIVEN} = x"] * code.needs_given
    if ends:
        body.append("x = {0} if x.real < {0} else {1} if x.real > {1} else x".format(*ends))
    body += [f"{variable} = {expression}" for variable, expression in lines]
    first = code.arguments[0]
    results = [r if re.search(VARIABLE, r) else f"{r} * {one} * {first}**0" for r in results]
    body.append(f"return {', '.join(results)}{',' * bool(shape)}")
    return f"def {name}({', '.join(code.arguments)}):\n{_indented(body)}"


def c_source(code: Code, heading: Heading, linkage: str = "") -> str:
    is_single = code.dtype == "float32"
    unit, tan = "I" if is_single else "(double complex)I", "tan" + "f" * is_single
    lines, results, ends = Spelling("f" * is_single, unit, tan, r"\1 == 0 ? \2 : \1").spell(code)
    outer, inner = (
        "float" if each == "float32" else "double" for each in (heading.dtype, code.dtype)
    )
    made = " complex" * code.is_complex
    given = made * heading.complex_input
    names = [x + "_in" * (outer != inner) for x in code.arguments]
    parameters, body = [f"{outer}{given} {name}" for name in names], []
    for x, name in zip(code.arguments, names, strict=True):
        if x not in re.findall(VARIABLE, code.text):
            body.append(f"(void){name};")
        elif name != x:
            body.append(f"{inner}{given} {x} = ({inner}{given}){name};")
    body += [f"const {inner} {GIVEN} = x;"] * code.needs_given
    if ends and re.search(VARIABLE, code.text):
        body.append("x = x < {0} ? {0} : x > {1} ? {1} : x;".format(*ends))
    body += [f"const {inner}{made} {variable} = {expression};" for variable, expression in lines]
    results = results if outer == inner else [f"({outer}{made})({result})" for result in results]
    if heading.shape:
        parameters.append(f"{outer}{made} out[{len(results)}]")
        body += [f"out[{k}] = {result};" for k, result in enumerate(results)]
    else:
        body.append(f"return {results[0]};")
    head = "#include <math.h>\n\n" * ("tan" in code.text)
    head += "#include <complex.h>\n\n" * code.is_complex + f"/* {heading.comment} */\n"
    kind = "void" if heading.shape else outer + made
    return (
        f"{head}{linkage}{kind} {heading.name}({', '.join(parameters)})\n{{\n{_indented(body)}}}\n"
    )


def c_header(code: Code, heading: Heading) -> str:
    guard = f"RATAPPROX_{heading.name}_H"
    source = c_source(code, heading, "static inline ")
    return f"#ifndef {guard}\n#define {guard}\n\n{source}\n#endif\n"


LANGUAGES: dict[str, Callable[[Code, Heading], str]] = {
    "c": c_source,
    "h": c_header,
    "numpy": numpy_source,
}


def _indented(lines: list[str]) -> str:
    return "".join(f"    {line}\n" for line in lines)
