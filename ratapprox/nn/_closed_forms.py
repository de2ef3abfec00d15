"""Whether a network's closed forms describe what calling it gives."""

import torch
from torch import nn

from ._activations import PAU, CauchyActivation, PolynomialActivation, RationalActivation, Sine
from ._cauchy_net import CauchyNet
from ._domain import ToUnitBox
from ._mlp import MLP
from ._taylor import TaylorPass

# The parts whose derivatives are known.
KNOWN = (
    *(ToUnitBox, nn.ModuleList, nn.Linear, nn.ReLU, nn.Tanh, nn.GELU, nn.SiLU),
    *(CauchyActivation, PAU, PolynomialActivation, RationalActivation, Sine),
)
METHODS = ("__call__", "forward", "derivatives")
HOOKS = ("_forward_pre_hooks", "_forward_hooks", "_backward_pre_hooks", "_backward_hooks")
# The points at which a model is called, and the roundings by which its closed form may differ.
PROBES, ROUNDINGS = 8, 1000


def has_closed_forms(model: nn.Module) -> bool:
    """Say whether the model is one of our networks, and its closed form agrees with calling it.

    A few points cannot show a change that is confined to a part of the domain, so a model with a
    hook or a part of its own never qualifies.
    """
    if not isinstance(model, MLP | CauchyNet) or not all(map(_is_known, model.modules())):
        return False
    with torch.no_grad():
        x, value = model.to_unit.probes(PROBES), [(0,) * len(model.to_unit.centre)]
        called = model(x)
        if isinstance(model, CauchyNet):
            (closed,) = CauchyNet.derivatives(model, x, value)
        else:
            (closed,) = TaylorPass(model, x, value).results
        allowed = min(ROUNDINGS * torch.finfo(closed.dtype).eps, 0.05) * closed.abs().max()
        return called.shape == closed.shape and bool((called - closed).abs().max() <= allowed)


def _is_known(module: nn.Module) -> bool:
    shared = nn.modules.module
    if any(getattr(module, name) or getattr(shared, f"_global{name}") for name in HOOKS):
        return False
    own = vars(module)
    if "forward" in own or own.get("inplace") or getattr(module, "bias", 0) is None:
        return False
    if own.get("groups", 1) > 1:
        return False
    kind = type(module)
    return kind in KNOWN or any(
        isinstance(module, network)
        and all(getattr(kind, name, 0) is getattr(network, name, 0) for name in METHODS)
        for network in (MLP, CauchyNet)
    )
