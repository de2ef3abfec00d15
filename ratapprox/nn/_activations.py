"""Activation functions with coefficients. All are plain tensor operations, so that autograd to
any order, `torch.func`, `torch.compile` and `torch.export` work on them.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from .._base.errors import InputError
from .._base.types import Degree
from .._input.arguments import read_count, read_degree, read_real
from ._starts import best_relu, least_curvature, relu_on_unit_interval, start, units

MAX_DEGREE = 30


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


def horner(coefficients: Tensor, x: Tensor) -> Tensor:
    *rest, total = coefficients.unbind(-1)
    for coefficient in reversed(rest):
        total = total * x + coefficient
    return total


class RationalActivation(nn.Module):
    """A rational function that starts as the best fit to a usual activation on [-10, 10].

    At type (3, 2) it is ``a x + b + (c x + d) / q(x)`` with
    ``q(x) = (1 + u x)**2 + (v**2 + 0.001) x**2``, and its `coefficients` are (a, b, c, d, u, v).
    Other types have more such fractions, whose terms cancel. Their `coefficients` are therefore
    changes from the buffer `start`, in `units` that suit ordinary learning rates. No values of the
    coefficients give it a real pole.

    Parameters
    ----------
    trainable : bool
        Whether the coefficients are learnt, or fixed.
    init : {"relu", "gelu", "silu", "tanh"} or callable
        The function that it starts as. A callable gets a float64 tensor of points in [-100, 100].
    degree : (int, int)
        The type (m, n), where n is even and m is at least n - 1.
    groups : int
        The entries along `dim` are cut into this many equal runs, each with its own coefficients.
    dim : int
        The axis of the groups, such as 1 for the channels of a convolution.

    References
    ----------
    Boullé, Nakatsukasa and Townsend, "Rational neural networks" (2020).
    """

    coefficients: Tensor
    start: Tensor
    units: Tensor
    degree: Degree = (3, 2)
    groups, dim = 1, -1

    def __init__(
        self,
        trainable: bool = True,
        *,
        init: str | Callable[[Tensor], Any] = "relu",
        degree: Degree = (3, 2),
        groups: int = 1,
        dim: int = -1,
    ) -> None:
        super().__init__()
        if not isinstance(trainable, bool | np.bool_):
            raise InputError(
                f"trainable must be True or False, not {trainable!r}. Pass a function's name as "
                "init=. No width is needed: one function serves all units."
            )
        self.degree = m, n = read_degree(degree, MAX_DEGREE)
        if n % 2 or not 0 < n <= m + 1:
            raise InputError(
                f"degree must be (m, n) with n even and 0 < n <= m + 1, not {degree!r}."
            )
        self.groups, self.dim = read_count("groups", groups, least=1), read_count("dim", dim, -64)
        coefficients = torch.tensor(start(init, self.degree))
        if not coefficients.isfinite().all():
            raise InputError("init grows too fast on [-100, 100] for a rational function.")
        if self.degree != (3, 2):
            self.register_buffer("start", coefficients)
            self.register_buffer("units", torch.tensor(units(coefficients.tolist(), self.degree)))
            coefficients = torch.zeros_like(coefficients)
        coefficients = coefficients.repeat(groups, 1) if groups > 1 else coefficients
        if trainable:
            self.coefficients = nn.Parameter(coefficients)
        else:
            self.register_buffer("coefficients", coefficients)

    def forward(self, x: Tensor) -> Tensor:
        t, coefficients = widened(x, self.coefficients)
        if self.degree != (3, 2):
            coefficients = self.start + self.units * coefficients
        if self.groups > 1:
            coefficients = self._by_entry(coefficients, x)
        (m, n), parts = self.degree, coefficients.unbind(-1)
        total = parts[0] if m >= n else torch.zeros_like(t)
        for coefficient in parts[1 : m - n + 1]:
            total = total * t + coefficient
        for k in range(m - n + 1, len(parts), 4):
            c, d, u, v = parts[k : k + 4]
            shifted = 1 + u * t
            q = shifted * shifted + (v * v + least_curvature(n // 2)) * t * t
            total = total + (c * t + d) / q
        return like(total, x)

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> "RationalActivation":
        """Keep `start` and `units` in at least 32 bits, which their cancellation needs."""
        before = {name: getattr(self, name) for name in ("start", "units") if hasattr(self, name)}
        super()._apply(fn, recurse)  # type: ignore[no-untyped-call]
        for name, old in before.items():
            if (new := getattr(self, name)).element_size() < 4:
                setattr(self, name, old.to(new.device, torch.float32))
        return self

    def _by_entry(self, coefficients: Tensor, x: Tensor) -> Tensor:
        """Repeat each group's coefficients along `dim`, in a shape that broadcasts with x."""
        if not -x.ndim <= self.dim < x.ndim or x.shape[self.dim] % self.groups:
            raise InputError(
                f"x has shape {tuple(x.shape)}, and its axis {self.dim} must divide into "
                f"{self.groups} groups. See the arguments groups and dim."
            )
        size, after = x.shape[self.dim], x.ndim - 1 - self.dim % x.ndim
        return coefficients.repeat_interleave(size // self.groups, 0).view(size, *[1] * after, -1)

    def extra_repr(self) -> str:
        return f"degree={self.degree}, groups={self.groups}, dim={self.dim}"

    def fractions(self) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Return (a, b, residue, pole) in ``a x + b + Re(residue / (x - pole))``."""
        if (self.degree, self.groups) != ((3, 2), 1):
            raise InputError(
                "Only a RationalActivation of type (3, 2) with one group is converted."
            )
        a, b, c, d, u, v = self.coefficients.double().unbind()
        height = torch.sqrt(v * v + least_curvature(1))
        pole = torch.complex(-u, height) / (u * u + height * height)
        return a, b, (c * pole + d) / (1j * height), pole


def papers_rational(trainable: bool) -> RationalActivation:
    """Return the activation with the start of the papers' networks, which is closer on [-1, 1]."""
    activation = RationalActivation(trainable)
    with torch.no_grad():
        activation.coefficients.copy_(torch.tensor(relu_on_unit_interval()))
    return activation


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
