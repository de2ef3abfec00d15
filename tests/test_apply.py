import numpy as np
import pytest
from scipy import linalg, sparse

import ratapprox
from ratapprox import InputError, apply


@pytest.mark.parametrize("kind", [np.array, sparse.csr_array, sparse.coo_matrix])
@pytest.mark.parametrize("deg", [11, 12])
def test_the_exponential_of_a_stiff_matrix(rng, kind, deg):
    matrix = 500 * (np.eye(40, k=1) - 2 * np.eye(40) + np.eye(40, k=-1))
    r, v = ratapprox.minimax(np.exp, (-np.inf, 0), deg=deg), rng.normal(size=(40, 3))
    for vectors in (v, v[:, 0], v * (1 + 2j)):
        result = apply(r, kind(matrix), vectors)
        assert result.dtype == vectors.dtype
        np.testing.assert_allclose(result, linalg.expm(matrix) @ vectors, atol=1e-9)


def test_a_polynomial_part_and_a_matrix_that_is_not_symmetric(rng):
    matrix, v = rng.normal(size=(6, 6)) / 5, rng.normal(size=6)
    r = ratapprox.aaa(lambda x: x**3 + 1 / (x - 2), np.linspace(-1, 1.5, 99))
    expected = matrix @ matrix @ matrix @ v + np.linalg.solve(matrix - 2 * np.eye(6), v)
    np.testing.assert_allclose(
        apply(r, sparse.csc_array(np.triu(matrix) + np.tril(matrix, -1)), v), expected, atol=1e-11
    )


def test_one_solve_for_each_conjugate_pair(monkeypatch):
    r, solves, solve = ratapprox.minimax(np.exp, (-np.inf, 0), deg=7), [], np.linalg.solve
    monkeypatch.setattr(np.linalg, "solve", lambda *args: solves.append(1) or solve(*args))
    apply(r, -np.eye(3), np.ones(3))
    assert len(solves) == 4


def test_shapes_must_match():
    with pytest.raises(InputError, match="square"):
        apply(ratapprox.minimax(np.exp, (0, 1), deg=1), np.eye(3), np.ones(4))
