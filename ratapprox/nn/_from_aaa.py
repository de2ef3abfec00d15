"""An XNet from AAA's poles and one linear solve."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from .._base.errors import InputError, collected_warnings
from .._base.types import Array, Function, Points
from .._input.samples import merge_repeats, read_samples
from .._methods.aaa import aaa
from .._methods.lawson import linear_minimax
from .._samples import Samples

# Lawson steps: on AAA's fit, which move its poles, and on the linear solve.
POLE_STEPS, LINEAR_STEPS = 20, 10
# A real pole becomes a pair this far from the axis, relative to its distance from the samples.
REAL_POLE = 1e-6
# The distance of spare poles, in widths of the interval.
FAR = 5
# AAA's error is erratic in the degree, so this many degrees are tried.
CANDIDATES = 3


def read_real_samples(f: Function, z: Points) -> Samples:
    samples = read_samples(f, z, name="z")
    if samples.variables > 1 or not samples.is_real or samples.values.size > len(samples):
        raise InputError(
            "from_aaa needs one real value of f at each real point z, in one variable."
        )
    samples = merge_repeats(samples)
    if len(samples) < 2:
        raise InputError("from_aaa needs at least two distinct points z.")
    return samples


def pole_sets(samples: Samples, width: int) -> Iterator[Array]:
    """Yield sets of `width` poles above the axis, one for each pair or real pole of an AAA fit.

    Units that are left over go far away, where they stand in for a polynomial part.
    """
    degree, (a, b) = 2 * width + 2, samples.points[[0, -1]]
    while degree >= 0:
        with collected_warnings():  # the best poles are all we need
            r = aaa(
                samples.values, samples.points, deg=degree, real_poles="forbid", lawson=POLE_STEPS
            )
        poles = r.poles()
        poles = poles[poles.imag >= 0]
        degree = min(degree, r.degree[1]) - max(len(poles) - width, 1)
        if len(poles) <= width:
            distance = np.maximum(a - poles.real, poles.real - b)
            angles = np.linspace(0, np.pi, width - len(poles) + 2)[1:-1]
            far = (a + b) / 2 + FAR * (b - a) * np.exp(1j * angles)
            yield np.append(np.where(poles.imag > 0, poles, poles + 1j * REAL_POLE * distance), far)


def fit_units(model: Any, samples: Samples, poles: Array) -> float:
    """Put an XNet's units at the poles, solve for its linear parameters, and return its error."""
    layer, activation = model.hidden[0], model.activations[0]
    x, y = (torch.from_numpy(c.reshape(-1, 1)) for c in (samples.points, samples.values))
    centre, radius = model.to_unit.centre.item(), model.to_unit.radius.item()
    layer.weight[:, 0] = activation.d * torch.from_numpy(radius / poles.imag)
    layer.bias[:] = layer.weight[:, 0] * torch.from_numpy((centre - poles.real) / radius)
    t = layer(model.to_unit(x))
    inverse = 1 / (t * t + activation.d**2)
    basis = torch.cat([t * inverse, inverse, torch.ones_like(x)], dim=1).numpy()
    solution = torch.from_numpy(linear_minimax(basis, y.numpy(), LINEAR_STEPS)[:, 0])
    l1, l2 = solution[:-1].chunk(2)
    size = torch.hypot(l1, l2)
    activation.l1[:], activation.l2[:] = (torch.where(size > 0, c / size, 1) for c in (l1, l2))
    model.output.weight[0], model.output.bias[0] = size, solution[-1]
    return float((model(x) - y).abs().max())
