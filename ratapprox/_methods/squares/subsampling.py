"""A few of the samples, weighted so that their sum of squares stands for that of all."""

from dataclasses import replace

import numpy as np

from ..._samples import Samples


def subsample(samples: Samples, count: int) -> Samples:
    """Return about `count` of the samples, in order, or all of them if that saves little.

    A sample is likelier to be kept where f is large or changes fast, so that a narrow peak stays.
    """
    if len(samples) <= 2 * count:
        return samples
    f, weights = samples.values.reshape(len(samples), -1), samples.all_weights
    sizes = [np.ones(len(f)), weights * np.abs(f - np.median(f.real, axis=0)).sum(axis=1)]
    if samples.variables == 1:
        sizes.append(weights * np.abs(np.gradient(f, axis=0)).sum(axis=1))
    chance = np.minimum(count * np.mean([size / (size.sum() or 1.0) for size in sizes], axis=0), 1)
    # Keep a sample wherever the chances add up to the next whole number. A grid would alias.
    order = np.arange(len(f))
    order = order if samples.variables == 1 else np.random.default_rng(0).permutation(order)
    rows = np.sort(order[np.diff(np.ceil(np.cumsum(chance[order])), prepend=0) > 0])
    return replace(samples[rows], weights=weights[rows] * np.sqrt(chance.mean() / chance[rows]))
