"""XNet: one hidden layer of Cauchy activations."""

from typing import Any

import torch
from torch import Tensor, nn

from .._arguments import read_count
from .._methods.aaa import MAX_DEGREE
from .._types import Function, Points
from ._activations import CauchyActivation
from ._cauchy_net import Orders
from ._from_aaa import fit_units, read_real_samples, unit_poles
from ._mlp import MLP


class XNet(MLP):
    """``sum_k a_k (l1_k t_k + l2_k) / (t_k**2 + d_k**2) + c``, with ``t_k = w_k . x + b_k``.

    In one variable a unit is a conjugate pair of poles, at d / |w| from the real axis.

    Parameters
    ----------
    inputs, width, outputs : int
        It maps (N, inputs) to (N, outputs) through `width` units.
    domain : (a, b), or one such pair per input, optional
        The units are spread over it. By default [-1, 1] in each input.

    References
    ----------
    "Neural implementations of rational approximation: CauchyNet and XNet".
    """

    def __init__(self, inputs: int, width: int, outputs: int = 1, *, domain: Any = None) -> None:
        super().__init__([inputs, width, outputs], "cauchy", domain=domain)

    @classmethod
    def from_aaa(cls, f: Function, z: Points, *, width: int) -> "XNet":
        """Build a float64 network from AAA's poles and one linear solve, with no training.

        `f` and `z` are real, and as for `ratapprox.aaa`. Where f is singular, grade the samples.

        Examples
        --------
        >>> import numpy as np
        >>> model = XNet.from_aaa(np.exp, np.linspace(0, 1, 100), width=4)
        >>> round(model(torch.ones(1, 1).double()).item(), 10)
        2.7182818285
        """
        samples, width = read_real_samples(f, z), read_count("width", width, 1, MAX_DEGREE // 2)
        with torch.random.fork_rng(devices=[]), torch.no_grad():
            torch.manual_seed(0)  # for the units that AAA leaves over
            model = cls(1, width, domain=samples.box).double()
            fit_units(model, samples, unit_poles(samples, width))
        return model

    def derivatives(self, x: Tensor, orders: Orders) -> list[Tensor]:
        """Return the partial derivatives of these orders in closed form. See `nn.derivatives`."""
        layer, activation = self.hidden[0], self.activations[0]
        assert isinstance(layer, nn.Linear)
        assert isinstance(activation, CauchyActivation)
        units = activation.derivatives(layer(self.to_unit(x)), max(map(sum, orders)))
        slopes, results = layer.weight / self.to_unit.radius, []
        for order in orders:
            chain = torch.stack([slopes[:, j] ** k for j, k in enumerate(order)]).prod(dim=0)
            total = units[sum(order)] @ (self.output.weight * chain).T
            results.append(total if any(order) else total + self.output.bias)
        return results
