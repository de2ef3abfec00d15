"""Straight-line arithmetic, written as C or as NumPy."""

import keyword
import math
import re
from dataclasses import dataclass, field

import numpy as np

from .._errors import InputError

C_KEYWORDS = """auto break case char const continue default do double else enum extern float for
    goto if inline int long main register restrict return short signed sizeof static struct switch
    typedef union unsigned void volatile while bool true false complex I asm typeof"""


def check_name(name: object, language: str) -> None:
    if not (isinstance(name, str) and re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name)):
        raise InputError(f"name must be an identifier of letters, digits and _, not {name!r}.")
    in_c = name in C_KEYWORDS.split() or re.match("_[A-Z_]", name)
    if in_c if language == "c" else keyword.iskeyword(name) or name in ("np", "__debug__"):
        raise InputError(f"name={name!r} is a reserved word in {language}. Choose another.")


@dataclass
class Code:
    """Assignments in order. Both languages do the same operations, so both round alike.

    x is first brought within `clamp`, beyond which the function is constant and powers overflow.
    """

    language: str
    dtype: str
    arguments: list[str]
    is_complex: bool
    lines: list[tuple[str, str]] = field(default_factory=list)
    overflows: bool = False
    clamp: tuple[float, float] | None = None

    def number(self, value: complex) -> str:
        """Return a literal, rounded to the dtype."""
        if value.imag:
            unit = (
                "1j"
                if self.language != "c"
                else "I"
                if self.dtype == "float32"
                else "(double complex)I"
            )
            return f"({self.number(value.real)} + {self.number(value.imag)} * {unit})"
        with np.errstate(over="ignore"):
            rounded = np.dtype(self.dtype).type(value.real)
        if not math.isfinite(rounded):
            self.overflows, rounded = True, 0.0
        text = str(rounded) + "f" * (self.language == "c" and self.dtype == "float32")
        return f"({text})" if text[0] == "-" else text

    def let(self, expression: str) -> str:
        """Return the name of a new variable that holds the expression."""
        self.lines.append((f"t{len(self.lines)}", expression))
        return self.lines[-1][0]

    def nonzero(self, variable: str, least: float) -> str:
        template = (
            "{0} == 0 ? {1} : {0}" if self.language == "c" else "np.where({0} == 0, {1}, {0})"
        )
        return self.let(template.format(variable, self.number(least)))

    def source(
        self,
        name: str,
        results: list[str],
        shape: tuple[int, ...],
        comment: str,
        complex_input: bool,
    ) -> str:
        """Return the function, without the assignments that no result needs."""
        lines, needed = list[tuple[str, str]](), set(re.findall(r"\b[tx]\d*\b", " ".join(results)))
        for variable, expression in reversed(self.lines):
            if variable in needed:
                lines.insert(0, (variable, expression))
                needed.update(re.findall(r"\b[tx]\d*\b", expression))
        if self.language == "c":
            return self._c(name, lines, results, shape, comment, complex_input)
        dtype = np.result_type(self.dtype, np.complex64 if self.is_complex else self.dtype).name
        names = ", ".join(self.arguments)
        arrays = ", ".join(f"np.asarray({x}, np.{dtype})" for x in self.arguments)
        body = [
            f"{names} = np.broadcast_arrays({arrays})"
            if len(self.arguments) > 1
            else f"x = {arrays}"
        ]
        if self.clamp:
            body.append("x = np.clip(x, {}, {})".format(*map(self.number, self.clamp)))
        body += [f"{variable} = {expression}" for variable, expression in lines]
        x = self.arguments[0]
        results = [
            f"np.full_like({x}, {r})[()]" if not re.search(r"\b[tx]", r) else r for r in results
        ]
        stacked = f"np.stack([{', '.join(results)}], axis=-1).reshape({x}.shape + {shape})"
        body = [f'"""{comment}"""', *body, f"return {stacked if shape else results[0]}"]
        return f"import numpy as np\n\n\ndef {name}({names}):\n" + "".join(
            f"    {line}\n" for line in body
        )

    def _c(
        self,
        name: str,
        lines: list[tuple[str, str]],
        results: list[str],
        shape: tuple[int, ...],
        comment: str,
        complex_input: bool,
    ) -> str:
        real = "float" if self.dtype == "float32" else "double"
        kind = real + " complex" * self.is_complex
        parameters = [f"{kind if complex_input else real} {x}" for x in self.arguments]
        used = re.findall(r"\bx\d*\b", " ".join([*results, *(e for _, e in lines)]))
        body = [f"(void){x};" for x in self.arguments if x not in used]
        if self.clamp:
            body.append(
                "x = x < {0} ? {0} : x > {1} ? {1} : x;".format(*map(self.number, self.clamp))
            )
        body += [f"const {kind} {variable} = {expression};" for variable, expression in lines]
        if shape:
            parameters.append(f"{kind} out[{len(results)}]")
            body += [f"out[{k}] = {result};" for k, result in enumerate(results)]
        else:
            body.append(f"return {results[0]};")
        head = "#include <complex.h>\n\n" * self.is_complex + f"/* {comment} */\n"
        signature = f"{'void' if shape else kind} {name}({', '.join(parameters)})"
        return f"{head}{signature}\n{{\n" + "".join(f"    {line}\n" for line in body) + "}\n"
