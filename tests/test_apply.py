import mpmath
import numpy as np
import pytest
from scipy import linalg, sparse
from scipy.sparse.linalg import LinearOperator, cg, splu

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


@pytest.mark.parametrize("size", [1, 5, 40, 200])
@pytest.mark.parametrize("hermitian", [True, False])
@pytest.mark.parametrize("imaginary", [0, 1j])
def test_dense_matrices_of_every_kind(rng, size, hermitian, imaginary):
    root = rng.normal(size=(size, size)) + imaginary * rng.normal(size=(size, size))
    square = root @ root.conj().T
    matrix = -(square + square.conj().T) / size + (0 if hermitian else np.triu(root, 1) / size / 9)
    r = ratapprox.minimax(np.exp, (-np.inf, 0), deg=13)
    for v in (rng.normal(size=size), rng.normal(size=(size, 2)) * 1j, np.eye(size)):
        before = matrix.copy(), v.copy()
        np.testing.assert_allclose(apply(r, matrix, v), linalg.expm(matrix) @ v, atol=1e-10)
        assert all(map(np.array_equal, before, (matrix, v)))


def test_several_functions_with_real_poles(rng):
    def f(x):
        return np.stack([np.sqrt(x), np.log(x)], axis=-1)

    vectors, values = np.linalg.qr(rng.normal(size=(30, 30)))[0], np.linspace(1, 90, 30)
    matrix, v = vectors * values @ vectors.T, rng.normal(size=30)
    result = apply(ratapprox.aaa(f, (1, 90), rtol=1e-11), (matrix + matrix.T) / 2, v)
    np.testing.assert_allclose(result, vectors @ (f(values).T * (v @ vectors)).T, atol=1e-9)


@pytest.mark.parametrize("kind", [np.array, sparse.csr_array])
@pytest.mark.parametrize("size", [3, 30])
def test_an_eigenvalue_at_a_pole_is_named(kind, size):
    r = ratapprox.aaa(lambda x: 1 / (x - 2) + 1 / (x + 3), np.linspace(-1, 1, 20))
    with pytest.raises(InputError, match="eigenvalue at a pole"):
        apply(r, kind(r.poles()[0].real * np.eye(size)), np.ones(size))


def test_one_sparse_factorisation_for_each_conjugate_pair(monkeypatch):
    r, calls = ratapprox.minimax(np.exp, (-np.inf, 0), deg=7), []
    monkeypatch.setattr("scipy.sparse.linalg.splu", lambda a, **_: calls.append(1) or splu(a))
    apply(r, -sparse.eye_array(3), np.ones(3))
    assert len(calls) == 4


def test_shapes_must_match():
    with pytest.raises(InputError, match="square"):
        apply(ratapprox.minimax(np.exp, (0, 1), deg=1), np.eye(3), np.ones(4))


def test_a_badly_scaled_matrix_keeps_its_accuracy():
    line = np.eye(6, k=1) + np.eye(6, k=-1) - 2 * np.eye(6)
    grid, v = np.kron(line, np.eye(6)) + np.kron(np.eye(6), line), np.ones(36)
    r = ratapprox.minimax(np.exp, (-np.inf, 0), deg=12)
    penalised, units = grid.copy(), np.logspace(0, 12, 36)
    penalised[-1, -1] = -1e16
    expected = linalg.expm(grid[:-1, :-1]) @ v[:-1]
    np.testing.assert_allclose(apply(r, penalised, v)[:-1], expected, atol=1e-10)
    grid = grid - 0.01
    similar = units[:, None] * grid / units
    np.testing.assert_allclose(apply(r, similar, units) / units, linalg.expm(grid) @ v, atol=1e-10)


@pytest.fixture(scope="module")
def exp():
    return ratapprox.minimax(np.exp, (-np.inf, 0), deg=12)


def decay_chain(rates):
    return np.diag(-rates) + np.diag(rates[:-1], -1)


LINE = np.eye(50, k=1) + np.eye(50, k=-1) - 2 * np.eye(50)
WRONG = {
    "convection": 40 * (np.eye(200, k=-1) - np.eye(200)),
    "growth": [[10.0]],
    "fast growth": [[1e5]],
    "one fast mode": np.diag([1e4, -1e6, -1e6]),
    "heat flow backwards": -1e6 * LINE,
    "growth beside stiff heat flow": 2500 * LINE + 400 * np.eye(50),
    "rotation beside decay": linalg.block_diag([[0, 1e3], [-1e3, 0]], -1e4),
    "waves": np.block([[0 * LINE, np.eye(50)], [1e7 * LINE, 0 * LINE]]),
    "rotation": [[0, 10], [-10, 0]],
    "fast rotation": [[-1, 1e4], [-1e4, -1]],
}


@pytest.mark.parametrize("kind", [np.array, sparse.csr_array])
@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_result_is_refused(exp, name, kind):
    with pytest.raises(InputError, match="outside the fit's domain"):
        apply(exp, kind(np.array(WRONG[name])), np.eye(len(WRONG[name]))[0])


def test_a_loss_of_accuracy_is_estimated(exp):
    matrix = 5 * (np.eye(60, k=-1) - np.eye(60))
    with pytest.warns(UserWarning, match="may be") as caught:
        result = apply(exp, matrix, np.eye(60)[0])
    estimate = float(str(caught[0].message).split("may be ")[1].split(",")[0])
    assert 0.01 < estimate / np.abs(result - linalg.expm(matrix)[:, 0]).max() < 100


@pytest.mark.parametrize("seed", range(20))
def test_stiff_decay_is_right_and_quiet(exp, seed):
    rates = 10 ** np.random.default_rng(seed).uniform(-6, 12, 8)
    with mpmath.workdps(80):
        expected = np.array(mpmath.expm(decay_chain(rates).tolist()).tolist(), float)
    np.testing.assert_allclose(apply(exp, decay_chain(rates), np.eye(8)), expected, atol=2e-10)


def test_a_spectrum_past_a_finite_domain_is_refused():
    root = ratapprox.minimax(np.sqrt, (1, 100), deg=4, weight="relative")
    assert apply(root, [[99.0]], [1.0]) == pytest.approx(99**0.5, rel=1e-4)
    with pytest.raises(InputError, match="outside"):
        apply(root, np.diag([50, 1e4]), [1.0, 1.0])


def test_the_callers_sparse_array_is_left_alone(exp):
    matrix = sparse.csc_array(([1.0, -2.0, -2.0, 1.0], [1, 0, 1, 0], [0, 2, 4]))
    for part in (matrix.data, matrix.indices, matrix.indptr):
        part.flags.writeable = False
    np.testing.assert_allclose(apply(exp, matrix, [1, 1]), np.exp(-1))
    assert matrix.indices.tolist() == [1, 0, 1, 0]


def test_a_parity_mirrors_an_infinite_domain():
    r = ratapprox.minimax(np.tanh, (0.5, np.inf), deg=10, parity="even")
    np.testing.assert_allclose(apply(r, np.diag([-3.0, 9]), [1, 1]), np.tanh([3, 9]), atol=1e-4)


def test_an_eigenvalue_in_the_gap_of_a_parity_is_refused(rng):
    sign = ratapprox.minimax(np.sign, (0.05, 1), deg=(11, 10), parity="odd")
    x = rng.uniform(0.05, 1, 200) * rng.choice([-1, 1], 200)
    np.testing.assert_allclose(apply(sign, np.diag(x), np.ones(200)), np.sign(x), atol=1e-4)
    with pytest.raises(InputError, match="outside"):
        apply(sign, np.diag([1e-3, 0.5]), np.ones(2))


def test_eigenvalues_towards_a_singularity_are_noticed():
    root = ratapprox.minimax(lambda x: x**-0.5, (1, 1e6), deg=10, weight="relative")
    with pytest.raises(InputError, match="outside"):
        apply(root, np.diag(np.logspace(-1, 6, 50)), np.ones(50))


def counted(matrix, products):
    def times(v):
        products.append(1)
        return matrix @ v

    return LinearOperator(matrix.shape, times, dtype=matrix.dtype)


def test_an_inverse_root_of_an_operator_costs_about_one_linear_solve():
    d, v, ours, theirs = np.linspace(1e-3, 1, 3000), np.cos(np.arange(3000.0) ** 2), [], []
    r = ratapprox.minimax(lambda x: x**-0.5, (1e-3, 1), atol=1e-10, weight="relative")
    found = ratapprox.apply(r, counted(sparse.diags_array(d), ours), v)
    cg(counted(sparse.diags_array(d), theirs), v, rtol=1e-10)
    assert np.linalg.norm(found - v / np.sqrt(d)) < 1e-10 * np.linalg.norm(found)
    assert len(ours) < 1.3 * len(theirs)


def test_a_hermitian_operator_takes_complex_poles_and_several_vectors():
    b, v = np.random.default_rng(0).normal(size=(2, 40, 40, 2)) @ [1, 1j]
    r, a = ratapprox.minimax(np.exp, (-np.inf, 0), deg=12), -b @ b.conj().T
    for matrix, vectors in ((a, v[:, :3]), (a.real, v[:, 0].real)):
        found = ratapprox.apply(r, counted(matrix, []), vectors)
        assert found.dtype == vectors.dtype
        np.testing.assert_allclose(found, linalg.expm(matrix) @ vectors, atol=1e-10)
    with pytest.raises(ratapprox.InputError, match="outside the fit's domain"):
        ratapprox.apply(r, counted(-a, []), v[:, 0])


def test_other_operators_need_solve():
    r, v = ratapprox.minimax(np.exp, (-np.inf, 0), deg=12), np.ones(30)
    a = np.eye(30, k=1) / 10 - 3 * np.eye(30)
    with pytest.raises(ratapprox.InputError, match=r"not Hermitian.*solve="):
        ratapprox.apply(r, counted(a, []), v)
    found = ratapprox.apply(r, counted(a, []), v, lambda s, b: linalg.solve(a - s * np.eye(30), b))
    np.testing.assert_allclose(found, linalg.expm(a) @ v, atol=1e-10)
    pole_inside = ratapprox.aaa(lambda x: 1 / x, ratapprox.Union((-2, -1), (1, 2)))
    with pytest.raises(ratapprox.InputError, match="both sides"):
        ratapprox.apply(pole_inside, counted(np.diag([-2, -1, 1.5, 2]), []), np.ones(4))


@pytest.mark.parametrize("kind", [np.array, lambda matrix: counted(matrix, [])])
def test_the_matrix_sign_function_on_a_union(kind, rng):
    r = ratapprox.minimax(np.sign, ratapprox.Union((-1, -0.05), (0.05, 1)), deg=12)
    d, v = np.outer([-1, 1], np.linspace(0.05, 1, 100)).ravel(), rng.normal(size=200)
    np.testing.assert_allclose(apply(r, kind(np.diag(d)), v), np.sign(d) * v, atol=1e-4)
    with pytest.raises(InputError, match="outside the fit's domain"):
        apply(r, kind(np.diag(np.append(d, 0.002))), np.append(v, 10))


def test_inexact_solves_are_reported():
    r, d = ratapprox.aaa(np.exp, (-1, 1)), np.linspace(-0.9, 0.9, 50)
    with pytest.warns(UserWarning, match="Tighten"):
        apply(r, np.diag(d), np.ones(50), lambda shift, v: (1 + 1e-6) * v / (d - shift))
    with pytest.raises(InputError, match="residual"):
        apply(r, np.diag(d), np.ones(50), lambda shift, v: v / (d + shift))
