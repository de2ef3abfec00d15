"""Rational neural networks as plain PyTorch modules, and their training."""

from .._base.errors import require

require("torch", "nn")

from ._activations import PAU, CauchyActivation, RationalActivation
from ._cauchy_net import CauchyNet
from ._derivatives import derivatives
from ._history import History
from ._mlp import MLP, count_parameters, matching_width
from ._pointwise import Pointwise
from ._replace import replace_activations
from ._to_module import to_module
from ._to_rational import to_rational
from ._train import train, train_residuals
from ._xnet import XNet

__all__ = [
    "MLP",
    "PAU",
    "CauchyActivation",
    "CauchyNet",
    "History",
    "Pointwise",
    "RationalActivation",
    "XNet",
    "count_parameters",
    "derivatives",
    "matching_width",
    "replace_activations",
    "to_module",
    "to_rational",
    "train",
    "train_residuals",
]
