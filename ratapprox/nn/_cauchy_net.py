"""CauchyNet: a sum of products of Cauchy kernels."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from .._base.errors import InputError
from .._input.arguments import read_count, read_numbers, read_real
from ._activations import inverse_softplus, like, widened
from ._domain import ToUnitBox, spread

Orders = Sequence[tuple[int, ...]]


class CauchyNet(nn.Module):
    """``sum_m c_m prod_j 1 / (xi_mj - x_j)``, with complex poles xi and coefficients c.

    The outputs share the poles. Complex parameters are held as pairs of reals. The buffer `offset`
    is added to the sum. It is zero unless `train` meets data that lies far from zero.

    Parameters
    ----------
    inputs, atoms, outputs : int
        It maps (N, inputs) to (N, outputs), with ``2 * atoms * (inputs + outputs)`` parameters.
    domain : (a, b), or one such pair per input, optional
        The poles are spread along it. By default [-1, 1] in each input.
    complex_output : bool
        Whether to return the complex sum, or its real part.
    margin : float
        No pole comes nearer to the real axis than this, in units of half the domain's width.
    distance : float, or one per input, optional
        How far from the axis the poles start, in the same units. By default it falls with
        the number of atoms.

    References
    ----------
    "Neural implementations of rational approximation: CauchyNet and XNet".
    """

    side: Tensor
    offset: Tensor

    def __init__(
        self,
        inputs: int,
        atoms: int,
        outputs: int = 1,
        *,
        domain: Any = None,
        complex_output: bool = False,
        margin: float = 1e-4,
        distance: float | Sequence[float] | None = None,
    ) -> None:
        super().__init__()
        inputs, atoms = read_count("inputs", inputs, 1), read_count("atoms", atoms, 1)
        outputs, self.margin = read_count("outputs", outputs, 1), read_real("margin", margin)
        usual = min(2.5 * atoms ** (-1 / inputs), 1.0) + self.margin
        start = read_numbers("distance", usual if distance is None else distance)
        if start.shape not in ((), (inputs,)) or not 0 < self.margin < start.min():
            raise InputError(
                f"margin must be positive, and distance one larger number or {inputs}, "
                f"not {margin!r} and {distance!r}."
            )
        self.complex_output, self.to_unit = complex_output, ToUnitBox(inputs, domain)
        height = torch.tensor(start.tolist()).expand(atoms, inputs)
        self.position = nn.Parameter(spread(atoms, inputs) * (1 + height / 2))
        self.raw_height = nn.Parameter(inverse_softplus(height - self.margin))
        # Which side of the axis each pole is on. A product needs every combination.
        bits = torch.arange(atoms)[:, None] >> torch.arange(inputs).flip(0).clamp(max=62)
        sides = torch.where(
            torch.arange(inputs) < inputs - 8, torch.rand(atoms, inputs) < 0.5, bits % 2 > 0
        )
        self.register_buffer("side", 1 - 2 * sides.to(height.dtype))
        self.register_buffer("offset", torch.zeros(outputs))
        size = height.prod(dim=1)[:, None] / atoms
        self.coefficients = nn.Parameter(size * torch.randn(outputs, atoms, 2))

    def unit_poles(self) -> Tensor:
        """Return the poles with `domain` mapped to [-1, 1] in each input."""
        return torch.complex(*self._pole_parts())

    def _pole_parts(self) -> tuple[Tensor, Tensor]:
        position, raw, side = widened(self.position, self.raw_height, self.side)
        return position, side * (nn.functional.softplus(raw) + self.margin)

    def poles(self) -> Tensor:
        """Return the poles xi in the inputs' own units, with shape (atoms, inputs)."""
        return self.to_unit.centre + self.to_unit.radius * self.unit_poles()

    def margin_penalty(self, margin: float = 0.1) -> Tensor:
        """Return the mean square by which poles come within `margin` of the domain.

        Add it to a loss to keep them further off than they must be. Units are as for `margin`.
        """
        poles = self.unit_poles()
        distance = torch.hypot(torch.relu(poles.real.abs() - 1), poles.imag)
        return torch.relu(margin - distance).square().mean()

    def forward(self, x: Tensor) -> Tensor:
        return self.derivatives(x, [(0,) * self.position.shape[1]])[0]

    def derivatives(self, x: Tensor, orders: Orders) -> list[Tensor]:
        """Return the partial derivatives of these orders in closed form. See `nn.derivatives`."""
        atoms = _Atoms(self, x)
        weights = self._weights(atoms.real_dtype)
        return [self._output(atoms.real(order) @ weights, order, x) for order in orders]

    def jacobian(self, x: Tensor, orders: Orders, cotangents: Tensor) -> dict[str, Tensor]:
        """Return, by name, the gradients of Re sum(conj(cotangents) * derivatives) at each point.

        `cotangents` has shape (N, K, orders, outputs), and each gradient (N, K, *parameter). An
        atom's derivative in a pole is minus its derivative in the input.
        """
        atoms = _Atoms(self, x)
        factors = torch.stack([self._unit_factor(order) for order in orders])
        weights = cotangents.conj().to(atoms.dtype) * factors[:, None]
        count, rows, _, outputs = weights.shape
        weights = weights.transpose(2, 3).reshape(count, rows * outputs, len(orders))

        def combined(shift: int | None) -> Tensor:
            total = weights @ torch.stack([atoms[raised(order, shift)] for order in orders], dim=1)
            return total.view(count, rows, outputs, -1)

        c = -torch.complex(*self.coefficients.to(atoms.real_dtype).unbind(-1))
        by_pole = torch.stack([(combined(j) * c).sum(dim=2) for j in range(x.shape[-1])], dim=-1)
        return {
            "position": by_pole.real,
            "raw_height": by_pole.imag * (-self.side * torch.sigmoid(self.raw_height)),
            "coefficients": torch.view_as_real(combined(None).conj_physical()),
        }

    def _weights(self, dtype: torch.dtype) -> Tensor:
        """Return the real matrix that takes the atoms' two parts to those of the sums.

        A real product is faster than a complex one, and skips a part that is not wanted.
        """
        c = self.coefficients.to(dtype)
        real = c * torch.arange(1, -2, -2, device=c.device)
        return (torch.cat([real, c.flip(-1)]) if self.complex_output else real).flatten(1).T

    def _output(self, parts: Tensor, order: tuple[int, ...], x: Tensor) -> Tensor:
        total = torch.complex(*parts.chunk(2, dim=-1)) if self.complex_output else parts
        total = total * self._unit_factor(order) if any(order) else total + self.offset
        return total if self.complex_output else like(total, x)

    def _unit_factor(self, order: tuple[int, ...]) -> Tensor:
        """Return what turns a derivative on the unit box into one in the inputs' units."""
        radius = widened(self.to_unit.radius)[0]
        return torch.stack([radius[j] ** -k for j, k in enumerate(order)]).prod()


def raised(order: tuple[int, ...], axis: int | None, step: int = 1) -> tuple[int, ...]:
    return tuple(k + step * (j == axis) for j, k in enumerate(order))


class _Atoms:
    """The atoms' derivatives at some points, each made from one of lower order when first asked.

    With g = 1 / (xi - x), differentiating g**k in x gives k g**(k + 1).
    """

    def __init__(self, model: CauchyNet, x: Tensor) -> None:
        unit, real, imaginary = widened(model.to_unit(x), *model._pole_parts())
        self.kernels = []
        for t, position, below in zip(unit.unbind(-1), real.T, -imaginary.T, strict=True):
            offset = position - t[..., None]
            inverse = torch.addcmul(below.square(), offset, offset).reciprocal()
            self.kernels.append(torch.complex(offset * inverse, below * inverse))
        self.dtype, self.real_dtype = self.kernels[0].dtype, unit.dtype
        self.known = {(0,) * len(self.kernels): math.prod(self.kernels[1:], start=self.kernels[0])}

    def __getitem__(self, order: tuple[int, ...]) -> Tensor:
        if order not in self.known:
            j = next(j for j, k in enumerate(order) if k)
            product = self[raised(order, j, -1)] * self.kernels[j]
            self.known[order] = product if order[j] == 1 else order[j] * product
        return self.known[order]

    def real(self, order: tuple[int, ...]) -> Tensor:
        """Return each atom's real and imaginary part, side by side."""
        return torch.view_as_real(self[order]).flatten(-2)
