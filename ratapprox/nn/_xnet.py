"""XNet: one hidden layer of Cauchy activations."""

from functools import partial
from itertools import islice
from typing import Any

import torch

from .._base.threads import one_thread
from .._base.types import Function, Points
from .._input.arguments import read_count
from .._input.limits import MAX_AAA_DEGREE
from ._from_aaa import CANDIDATES, fit_units, pole_sets, read_real_samples
from ._generators import borrowed_generators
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
    @one_thread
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
        samples, width = read_real_samples(f, z), read_count("width", width, 1, MAX_AAA_DEGREE // 2)
        with borrowed_generators(), torch.no_grad():
            model = cls(1, width, domain=samples.box).double()
            fit = partial(fit_units, model, samples)
            fit(min(islice(pole_sets(samples, width), CANDIDATES), key=fit))
        return model
