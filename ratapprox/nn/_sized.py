"""The networks of a comparison, built by name and called on arrays."""

import numpy as np
import torch
from torch import nn

from .._base.errors import InputError
from .._base.types import Array, Ranges
from .._forms.kernels import in_blocks
from .._input.arguments import read_count
from ._cauchy_net import CauchyNet
from ._generators import borrowed_generators
from ._mlp import MLP
from ._xnet import XNet


def seeded_network(kind: str, box: Ranges, seed: int, depth: int, width: int) -> nn.Module:
    """Return a float64 XNet, CauchyNet, or network of `depth` layers with this activation."""
    layers = [width] * read_count("depth", depth, least=1)
    with borrowed_generators(read_count("seed", seed)):
        if kind not in ("XNet", "CauchyNet"):
            return MLP([len(box), *layers, 1], kind, domain=box).double()
        if depth > 1:
            raise InputError(f"{kind} has one hidden layer, so depth must be 1.")
        return (XNet if kind == "XNet" else CauchyNet)(len(box), width, domain=box).double()


@torch.no_grad()
def predict(model: nn.Module, points: Array) -> Array:
    """Return a float64 model's one output at points of shape (N,) or (N, inputs)."""
    columns = points if points.ndim > 1 else points[:, None]
    return in_blocks(lambda x: np.asarray(model(torch.tensor(x))[:, 0]), columns, 8)
