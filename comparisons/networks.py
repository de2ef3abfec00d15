"""The studies' networks by name, at a given width or number of parameters."""

from typing import Any

import torch

from ratapprox import nn

ACTIVATIONS = {
    "ReLU": "relu",
    "fixed rational": "rational-relu",
    "learnt rational": "rational",
    "tanh": "tanh",
    "GELU": "gelu",
    "PAU": "pau",
    "sine": "sine",
    "polynomial": "polynomial",
}
OPTIMIZERS = {"lm": "LM", "adam": "Adam", "adamax": "Adamax", "adamw": "AdamW", "lbfgs": "L-BFGS"}


def build(
    name: str, width: int, domain: Any = ((-1, 1),), depth: int = 1, outputs: int = 1
) -> torch.nn.Module:
    """Return a float64 network. XNet and CauchyNet have one layer whatever the depth."""
    inputs = len(domain)
    if name == "XNet":
        return nn.XNet(inputs, width, outputs, domain=domain).double()
    if name == "CauchyNet":
        return nn.CauchyNet(inputs, width, outputs, domain=domain).double()
    return nn.MLP([inputs, *[width] * depth, outputs], ACTIVATIONS[name], domain=domain).double()


def build_matched(
    name: str, parameters: int, *, at_most: bool = False, **shape: Any
) -> torch.nn.Module:
    """Return the network whose number of parameters is nearest to this one."""
    width = nn.matching_width(lambda width: build(name, width, **shape), parameters)
    model = build(name, width, **shape)
    if at_most and width > 1 and nn.count_parameters(model) > parameters:
        return build(name, width - 1, **shape)
    return model
