"""The networks' activations and Jacobians, against torch's own."""

from collections.abc import Callable, Iterator
from functools import partial

import torch
from torch import Tensor

from ratapprox import nn
from ratapprox.nn._pointwise import PointwiseSet

from .timing import Row, against


def activations() -> Iterator[Row]:
    """Forward and backward on 256 by 4096 in float32, compiled. On a GPU if there is one."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    x = torch.randn(256, 4096, device=device, requires_grad=True)
    pull = torch.randn_like(x)

    def both_ways(module: torch.nn.Module, call: Callable[[Tensor], Tensor]) -> float:
        return torch.autograd.grad(call(x), [x, *module.parameters()], pull)[0][0, 0].item()

    gelu = torch.nn.GELU()
    for module in (nn.RationalActivation(), nn.CauchyActivation(4096), nn.PAU()):
        ours = partial(both_ways, module.to(device), torch.compile(module, fullgraph=True))
        ours()
        work = f"{type(module).__name__}, compiled, on {device}"
        yield against(work, ours, "GELU", partial(both_ways, gelu, gelu), 20)


def jacobian() -> Iterator[Row]:
    """The Schrödinger residual of a CauchyNet of 1,200 parameters, on 3,000 points."""

    def residual(_: Tensor, u: Tensor, u_t: Tensor, u_xx: Tensor) -> Tensor:
        return 1j * u_t + u_xx / 2 + u * u.conj() * u

    model = nn.CauchyNet(2, 200, complex_output=True).double()
    term = nn.Pointwise(torch.rand(3000, 2).double(), residual, [(0, 0), (0, 1), (2, 0)])
    # Inside another module, the closed forms are out of sight, and torch.func does the work.
    ours, automatic = (
        PointwiseSet(m, [(term, term._draw(m))]) for m in (model, torch.nn.Sequential(model))
    )
    yield against(
        "Jacobian of a CauchyNet residual",
        lambda: [*ours.jacobian()],
        "torch.func",
        lambda: [*automatic.jacobian()],
        2,
    )
