"""Straight-line arithmetic, wrapped as a function in C or in NumPy."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .code import VARIABLE, Code


@dataclass(frozen=True)
class Heading:
    """What a function is called, says of itself, takes and gives."""

    name: str
    comment: str
    complex_input: bool
    shape: tuple[int, ...]


def numpy_source(code: Code, results: list[str], heading: Heading) -> str:
    dtype = np.result_type(code.dtype, np.complex64 if code.is_complex else code.dtype).name
    names, first = ", ".join(code.arguments), code.arguments[0]
    arrays = ", ".join(f"np.asarray({x}, np.{dtype})" for x in code.arguments)
    arrays = f"np.broadcast_arrays({arrays})" if len(code.arguments) > 1 else arrays
    body = [f'"""{heading.comment}"""', f"{names} = {arrays}"]
    if code.clamp:
        body.append("x = np.clip(x, {}, {})".format(*map(code.number, code.clamp)))
    body += [f"{variable} = {expression}" for variable, expression in code.needed(results)]
    results = [r if re.search(VARIABLE, r) else f"np.full_like({first}, {r})[()]" for r in results]
    stacked = f"np.stack([{', '.join(results)}], axis=-1).reshape({first}.shape + {heading.shape})"
    body.append(f"return {stacked if heading.shape else results[0]}")
    return f"import numpy as np\n\n\ndef {heading.name}({names}):\n{_indented(body)}"


def c_source(code: Code, results: list[str], heading: Heading, linkage: str = "") -> str:
    real, lines = "float" if code.dtype == "float32" else "double", code.needed(results)
    kind = real + " complex" * code.is_complex
    parameters = [f"{kind if heading.complex_input else real} {x}" for x in code.arguments]
    used = re.findall(VARIABLE, " ".join([*results, *(expression for _, expression in lines)]))
    body = [f"(void){x};" for x in code.arguments if x not in used]
    if code.clamp:
        body.append("x = x < {0} ? {0} : x > {1} ? {1} : x;".format(*map(code.number, code.clamp)))
    body += [f"const {kind} {variable} = {expression};" for variable, expression in lines]
    if heading.shape:
        parameters.append(f"{kind} out[{len(results)}]")
        body += [f"out[{k}] = {result};" for k, result in enumerate(results)]
    else:
        body.append(f"return {results[0]};")
    head = "#include <math.h>\n\n" * any(line.startswith("tan") for _, line in lines)
    head += "#include <complex.h>\n\n" * code.is_complex + f"/* {heading.comment} */\n"
    signature = f"{'void' if heading.shape else kind} {heading.name}({', '.join(parameters)})"
    return f"{head}{linkage}{signature}\n{{\n{_indented(body)}}}\n"


def c_header(code: Code, results: list[str], heading: Heading) -> str:
    guard = f"RATAPPROX_{heading.name}_H"
    source = c_source(code, results, heading, "static inline ")
    return f"#ifndef {guard}\n#define {guard}\n\n{source}\n#endif\n"


LANGUAGES: dict[str, Callable[[Code, list[str], Heading], str]] = {
    "c": c_source,
    "h": c_header,
    "numpy": numpy_source,
}


def _indented(lines: list[str]) -> str:
    return "".join(f"    {line}\n" for line in lines)
