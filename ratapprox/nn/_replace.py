"""Rational activations in place of those of an existing model."""

from itertools import chain

import torch
from torch import nn

from .._base.errors import InputError
from .._base.types import Degree
from ._activations import RationalActivation

REPLACED = (
    *(nn.ReLU, nn.LeakyReLU, nn.ELU, nn.CELU, nn.SELU, nn.ReLU6, nn.Hardswish),
    *(nn.GELU, nn.SiLU, nn.Mish, nn.Softplus, nn.Tanh, nn.Sigmoid),
)
# At the end of a block these keep a probability or a variance in range, which a fit would not.
RANGED = (nn.Sigmoid, nn.Softplus)
# These hold their activation as a plain function.
TRANSFORMER_LAYERS = (nn.TransformerEncoderLayer, nn.TransformerDecoderLayer)


def replace_activations(
    model: nn.Module,
    *,
    trainable: bool = True,
    degree: Degree = (15, 14),
    groups: int = 1,
    dim: int = -1,
) -> nn.Module:
    """Swap each activation of a model for a rational one that starts as it, in place.

    The modules ReLU, LeakyReLU, ELU, CELU, SELU, ReLU6, Hardswish, GELU, SiLU, Mish, Softplus, Tanh
    and Sigmoid are replaced, and so are the activations of torch's transformer layers. A function
    that a `forward` calls, such as ``torch.relu``, is not. Nor is a Sigmoid or Softplus that is
    the last part of a block, since its range matters there. Create your optimiser afterwards.

    Parameters
    ----------
    model : torch.nn.Module
    trainable, degree, groups, dim
        As for `RationalActivation`. The default degree keeps a trained model's outputs. A lower
        one is cheaper, and needs some training to make up for its start.

    Returns
    -------
    torch.nn.Module
        The model.

    Examples
    --------
    >>> model = torch.nn.Sequential(torch.nn.Linear(3, 8), torch.nn.GELU(), torch.nn.Linear(8, 1))
    >>> before = model(x := torch.randn(100, 3))
    >>> bool((replace_activations(model)(x) - before).abs().max() < 1e-3)
    True
    """
    if not isinstance(model, nn.Module):
        raise InputError(f"model must be a torch.nn.Module, not {type(model).__name__}.")
    places = [
        (parent, name, child)
        for parent in model.modules()
        for name, child in parent._modules.items()
        if type(child) in REPLACED
        and not (type(child) in RANGED and name == next(reversed(parent._modules)))
    ]
    layers = [layer for layer in model.modules() if isinstance(layer, TRANSFORMER_LAYERS)]
    functions = [layer for layer in layers if not isinstance(layer.activation, nn.Module)]
    places += [(layer, "activation", layer.activation) for layer in functions]  # type: ignore[misc]
    if not places:
        raise InputError("The model holds no activation module to replace, such as torch.nn.ReLU.")
    # All are made before any is put in, so that an error leaves the model as it was.
    made: dict[object, nn.Module] = {}
    swaps = []
    for parent, name, old in places:
        key = old if isinstance(old, nn.Module) else parent  # a shared module stays shared
        new = RationalActivation(trainable, init=old, degree=degree, groups=groups, dim=dim)  # type: ignore[arg-type]
        near = next(chain(parent.parameters(), model.parameters()), torch.empty(0))
        dtype = torch.promote_types(near.real.dtype, torch.float32)
        made.setdefault(key, new.to(near.device, dtype).train(parent.training))
        swaps.append((parent, name, made[key]))
    for swap in swaps:
        setattr(*swap)
    # In evaluation mode, torch's fused path would still apply the activation that it recorded.
    for module in model.modules():
        if isinstance(module, nn.TransformerEncoderLayer):
            module.activation_relu_or_gelu = 0
        if isinstance(module, nn.TransformerDecoderLayer):
            # A copy of the layer gets ReLU unless the activation is among its plain attributes.
            vars(module)["activation"] = module.activation
        if isinstance(module, nn.TransformerEncoder):
            module.use_nested_tensor = False
    return model
