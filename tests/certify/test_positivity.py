import numpy as np
import pytest
from numpy.polynomial import chebyshev

from ratapprox._certify.positivity import prove_positive


def squared_distance(centre, floor):
    """Return 1e4 |x - centre|^2 + floor as a Chebyshev series. Its least value is `floor`."""
    series = np.zeros((3,) * len(centre))
    for axis, c in enumerate(centre):
        series[tuple(slice(None) if k == axis else 0 for k in range(len(centre)))] += (
            1e4 * chebyshev.chebfromroots([c, c])
        )
    series.flat[0] += floor
    return series


@pytest.mark.parametrize("variables", [1, 2, 3])
def test_a_narrow_dip_is_found_and_a_near_one_is_cleared(rng, variables):
    centre = rng.uniform(-1, 1, variables)
    assert prove_positive(squared_distance(centre, 0.2), 0.1).positive
    proof = prove_positive(squared_distance(centre, -1e-6), 0.1)
    assert not proof.positive
    assert np.abs(proof.low_points - centre).max() < 0.01


@pytest.mark.parametrize("seed", range(10))
def test_it_agrees_with_a_dense_grid(seed):
    series, x = np.random.default_rng(seed).normal(size=(9, 7)), np.cos(np.linspace(0, np.pi, 600))
    series[0, 0] -= chebyshev.chebgrid2d(x, x, series).min() + 1e-3
    assert not prove_positive(series, 0.01).positive
    series[0, 0] += 0.05
    assert prove_positive(series, 0.01).positive
