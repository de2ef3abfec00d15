"""Activation functions with coefficients. All are plain tensor operations, so that autograd to
any order, `torch.func`, `torch.compile` and `torch.export` work on them.
"""

import math
from functools import cache

import numpy as np
import torch
from torch import Tensor, nn

from .._base.errors import InputError
from .._base.types import Array, Degree
from .._input.arguments import read_count, read_real
from .._methods.minimax import minimax

# The least leading coefficient of a rational activation's denominator, which keeps it positive.
LEAST_CURVATURE = 1e-3


def widened(*tensors: Tensor) -> list[Tensor]:
    """Return the tensors in one dtype of at least 32 bits, as squares overflow 16."""
    dtype = torch.float32
    for tensor in tensors:
        dtype = torch.promote_types(dtype, tensor.dtype)
    return [tensor if tensor.dtype == dtype else tensor.to(dtype) for tensor in tensors]


def like(result: Tensor, x: Tensor) -> Tensor:
    """Return a result in the dtype of the floating-point input that it came from."""
    return result.to(x.dtype) if x.is_floating_point() else result


def inverse_softplus(value: Tensor) -> Tensor:
    return value + torch.log(-torch.expm1(-value))


@cache
def best_relu(degree: Degree) -> tuple[Array, Array]:
    """Return the coefficients of the best fit to ReLU on [-1, 1], with q(0) = 1."""
    x = np.sinh(np.linspace(-3, 3, 2001)) / math.sinh(3)
    p, q = minimax(np.maximum(x, 0), x, deg=degree).coefficients()
    p, q = (np.pad(c, (0, k + 1 - len(c))) / q[0] for c, k in zip((p, q), degree, strict=True))
    return p, q


def horner(coefficients: Tensor, x: Tensor) -> Tensor:
    *rest, total = coefficients.unbind(-1)
    for coefficient in reversed(rest):
        total = total * x + coefficient
    return total


class RationalActivation(nn.Module):
    """A rational function of type (3, 2) that starts as the best fit to ReLU on [-1, 1].

    It is ``a x + b + (c x + d) / q(x)`` with ``q(x) = (1 + u x)**2 + (v**2 + 0.001) x**2``, so no
    values of its six `coefficients` (a, b, c, d, u, v) give it a real pole.

    Parameters
    ----------
    trainable : bool
        Whether the coefficients are learnt, or fixed.

    References
    ----------
    Boullé, Nakatsukasa and Townsend, "Rational neural networks" (2020).
    """

    coefficients: Tensor

    def __init__(self, trainable: bool = True) -> None:
        super().__init__()
        if not isinstance(trainable, bool | np.bool_):
            raise InputError(
                f"trainable must be True or False, not {trainable!r}. RationalActivation takes no "
                "width or name: one function serves all units, and it starts as ReLU."
            )
        p, q = best_relu((3, 2))
        a = p[3] / q[2]
        b = (p[2] - a * q[1]) / q[2]
        c, d = p[1] - a - b * q[1], p[0] - b
        u = q[1] / 2
        v = math.sqrt(q[2] - u**2 - LEAST_CURVATURE)
        coefficients = torch.tensor([float(value) for value in (a, b, c, d, u, v)])
        if trainable:
            self.coefficients = nn.Parameter(coefficients)
        else:
            self.register_buffer("coefficients", coefficients)

    def forward(self, x: Tensor) -> Tensor:
        t, coefficients = widened(x, self.coefficients)
        a, b, c, d, u, v = coefficients.unbind(-1)
        shifted = 1 + u * t
        q = shifted * shifted + (v * v + LEAST_CURVATURE) * t * t
        return like(a * t + b + (c * t + d) / q, x)

    def fractions(self) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Return (a, b, residue, pole) in ``a x + b + Re(residue / (x - pole))``."""
        a, b, c, d, u, v = self.coefficients.double().unbind()
        height = torch.sqrt(v * v + LEAST_CURVATURE)
        pole = torch.complex(-u, height) / (u * u + height * height)
        return a, b, (c * pole + d) / (1j * height), pole


class CauchyActivation(nn.Module):
    """``(l1 t + l2) / (t**2 + d**2)``, with its own l1, l2 and d for each of `width` units.

    Parameters
    ----------
    width : int
        The size of the input's last axis.
    d_min : float
        ``d = softplus(raw_d) + d_min``, so that the poles at +-i d stay off the real axis.
    """

    def __init__(self, width: int, d_min: float = 1e-3) -> None:
        super().__init__()
        self.width, self.d_min = read_count("width", width, least=1), read_real("d_min", d_min)
        if not self.d_min:
            raise InputError("d_min must be positive, or a pole could reach the real axis.")
        angle = 2 * math.pi * torch.rand(self.width)
        self.l1, self.l2 = nn.Parameter(torch.cos(angle)), nn.Parameter(torch.sin(angle))
        self.raw_d = nn.Parameter(inverse_softplus(torch.ones(self.width)))

    @property
    def d(self) -> Tensor:
        return nn.functional.softplus(widened(self.raw_d)[0]) + self.d_min

    def forward(self, x: Tensor) -> Tensor:
        return self.derivatives(x, 0)[0]

    def derivatives(self, x: Tensor, order: int) -> list[Tensor]:
        """Return the activation and its derivatives up to `order`, in closed form.

        Differentiating (t**2 + d**2) s = l1 t + l2 gives each from the two before.
        """
        if self.width > 1 and x.shape[-1:] != (self.width,):
            raise InputError(
                f"x has shape {tuple(x.shape)}, and its last axis must hold this activation's "
                f"{self.width} units. Move the channels there, as in x.movedim(1, -1)."
            )
        t, l1, l2, d = widened(x, self.l1, self.l2, self.d)
        q = t * t + d * d
        s = [(l1 * t + l2) / q]
        for k in range(1, order + 1):
            rest = l1 if k == 1 else -k * (k - 1) * s[-2]
            s.append((rest - 2 * k * t * s[-1]) / q)
        return [like(value, x) for value in s]

    def fractions(self) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Return (0, 0, residues, poles) in ``Re(residue / (x - pole))``."""
        l1, l2, d = self.l1.double(), self.l2.double(), self.d.double()
        return 0 * d, 0 * d, torch.complex(l1, -l2 / d), 1j * d

    def extra_repr(self) -> str:
        return f"width={self.width}, d_min={self.d_min}"


class PAU(nn.Module):
    """The Padé activation unit ``P5(x) / (1 + |x Q3(x)|)``, which starts as the best fit to ReLU.

    References
    ----------
    Molina, Schramowski and Kersting, "Padé activation units: end-to-end learning of flexible
    activation functions in deep networks" (2019).
    """

    def __init__(self) -> None:
        super().__init__()
        p, q = best_relu((5, 4))
        self.numerator = nn.Parameter(torch.tensor(p.tolist()))
        self.denominator = nn.Parameter(torch.tensor(q[1:].tolist()))

    def forward(self, x: Tensor) -> Tensor:
        t, p, q = widened(x, self.numerator, self.denominator)
        return like(horner(p, t) / (1 + (t * horner(q, t)).abs()), x)


class PolynomialActivation(nn.Module):
    """A learnt cubic that starts as the best fit to ReLU on [-1, 1]."""

    def __init__(self) -> None:
        super().__init__()
        self.coefficients = nn.Parameter(torch.tensor(best_relu((3, 0))[0].tolist()))

    def forward(self, x: Tensor) -> Tensor:
        return like(horner(*widened(self.coefficients, x)), x)


class Sine(nn.Module):
    """sin(x)."""

    def forward(self, x: Tensor) -> Tensor:
        return torch.sin(x)
