import numpy as np

from ratapprox._forms.roots import barycentric_roots


def test_roots_over_thirty_decades_keep_their_relative_accuracy():
    roots, support = -np.logspace(-30, 0, 16), np.logspace(-31, 1, 17)
    differences = support[:, None] - support + np.eye(17)
    coefficients = ((support[:, None] - roots) / differences[:, 1:]).prod(axis=1) / differences[
        :, 0
    ]
    np.testing.assert_allclose(
        barycentric_roots(support, coefficients, 16), np.sort(roots), rtol=1e-11
    )
