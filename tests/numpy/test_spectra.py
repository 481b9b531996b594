"""Singular values, eigenvalues and least squares: by residuals, and against NumPy."""

import numpy as np
import pytest
from hard_matrices import adjoint, gaussian, hard_matrices
from helpers import FULL_SWEEP, TUNINGS, cases, confirm_absent

import vkt
from vkt._kernels.linalg import stacks
from vkt._kernels.linalg.spectral import banded, rounds, schur

linalg, LinAlgError = vkt.linalg, np.linalg.LinAlgError
# A matrix has a team of invocations from 17 rows on, and on a GPU a larger one from 65.
HARD = [("f4", 7, None), ("c8", 19, "gpu")]
if FULL_SWEEP:
    HARD = cases(["f4", "f8", "c8", "c16"], [1, 2, 3, 16, 21], [None])
    HARD += cases(["f4", "c16"], [5, 67], ["gpu"])


def f4(values):
    return np.array(values, "f4")


def exact(results):
    return [x.numpy().astype("c16" if x.dtype.kind == "c" else "f8") for x in results]


def assert_small(errors, a, names=None, *, relative=True):
    """Each matrix of errors is within some roundings of its matrix's norm, or of 1."""
    size = np.linalg.svd(a.astype("c16"), compute_uv=False)[..., 0] if relative else 1
    bound = (2 * max(a.shape[-2:]) + 10) * np.finfo(a.dtype).eps * size
    wrong = np.flatnonzero(~(abs(errors).max((-2, -1)) <= bound))
    assert not [list(names)[i] if names else i for i in wrong]


def assert_orthonormal(q, a, names=None):
    assert_small(adjoint(q) @ q - np.eye(q.shape[-1]), a, names, relative=False)


def check_svd(a, result, names=None):
    (u, s, vh), k = exact(result), min(a.shape[-2:])
    assert (s >= 0).all()
    assert (np.diff(s) <= 0).all()
    assert_small(u[..., :k] * s[..., None, :] @ vh[..., :k, :] - a, a, names)
    assert_orthonormal(u, a, names)
    assert_orthonormal(adjoint(vh), a, names)


def check_eigenpairs(a, result, names=None):
    w, v = exact(result)
    assert_small(a @ v - v * w[..., None, :], a, names)
    assert_small(np.linalg.norm(v, axis=-2, keepdims=True) - 1, a, names, relative=False)
    return w, v


def assert_close(actual, expected, tolerance=1e-5):
    assert actual.shape == np.shape(expected)
    np.testing.assert_allclose(actual.numpy(), expected, tolerance, tolerance)


@pytest.fixture
def hard(rng, retune, dtype, n, tuning):
    """The names, the stack, and its tensor."""
    device = retune(TUNINGS[tuning]) if tuning else vkt.device()
    if confirm_absent(device, dtype):
        pytest.skip(f"the device has no {dtype}")
    matrices = hard_matrices(rng, n, dtype)
    if n > 7:  # balancing costs these eigenvectors digits, in LAPACK too
        del matrices["companion"]
    a = np.stack(list(matrices.values()))
    return matrices, a, vkt.asarray(a, device=device)


@pytest.mark.parametrize(("dtype", "n", "tuning"), HARD)
class TestHardMatrices:
    def test_svd(self, hard):
        names, a, x = hard
        result = linalg.svd(x)
        check_svd(a, result, names)
        assert_small((linalg.svdvals(x).numpy() - result.S.numpy())[:, None], a, names)

    def test_eigh(self, hard):
        names, a, x = hard
        a = np.tril(a, -1) + adjoint(np.tril(a, -1)) + a.real * np.eye(len(a[0]), dtype=a.dtype)
        w, v = check_eigenpairs(a, linalg.eigh(x), names)
        assert (np.diff(w) >= 0).all()
        assert_orthonormal(v, a, names)
        assert_small((linalg.eigvalsh(x).numpy() - w)[:, None], a, names)

    def test_eig(self, hard):
        names, a, x = hard
        w, v = check_eigenpairs(a, linalg.eig(x), names)
        assert_small((w - a.diagonal(0, 1, 2)).mean(-1)[:, None, None], a, names)  # the trace
        np.testing.assert_array_equal(linalg.eigvals(x).numpy(), w)
        greatest_real = np.where(v.imag == 0, abs(v), 0).max(-2)
        np.testing.assert_allclose(greatest_real, abs(v).max(-2), 1e-6)
        if a.dtype.kind == "f":
            v, upper, lower = v.swapaxes(1, 2), w.imag > 0, w.imag < 0
            assert not v[w.imag == 0].imag.any()
            np.testing.assert_array_equal(np.roll(upper, 1, -1), lower)
            np.testing.assert_array_equal(w[upper], w[lower].conj())
            np.testing.assert_array_equal(v[upper], v[lower].conj())


@pytest.mark.parametrize(
    ("shape", "dtype"),
    cases([(2, 3, 6, 4), (3, 7), (1, 5), (700, 9), (50, 1000)], ["f4", "c8"])
    if FULL_SWEEP
    else [((2, 3, 6, 4), "f4"), ((3, 7), "c8")],
)
def test_rectangular_matrices_of_low_rank_have_whole_bases(rng, shape, dtype):
    a = gaussian(rng, shape, dtype) * f4(1e30)
    a[..., 0, :] = a[..., -1] = 0
    a[..., -1, -1] = min(shape[-2:]) == 1
    for full in True, False:
        result, expected = linalg.svd(a, full), np.linalg.svd(a, full)
        assert [(x.shape, x.dtype) for x in result] == [(x.shape, x.dtype) for x in expected]
        check_svd(a, result)


@pytest.mark.skipif(not FULL_SWEEP, reason="it takes several seconds")
def test_matrices_whose_iterations_take_many_dispatches(rng):
    a = gaussian(rng, (300, 300), "f4")
    check_svd(a, linalg.svd(a))
    check_eigenpairs(a + a.T, linalg.eigh(a + a.T))
    check_eigenpairs(a, linalg.eig(a))


def test_stacks_and_iterations_may_be_cut_anywhere(rng, monkeypatch):
    monkeypatch.setattr(rounds, "BUDGET", 40)
    monkeypatch.setattr(stacks, "MAX_PRODUCTS", 200)
    a = gaussian(rng, (11, 7, 7), "f4")  # a shape that has no plans yet
    check_svd(a, linalg.svd(a))
    check_eigenpairs(a, linalg.eig(a))


def test_an_iteration_that_runs_out_raises(rng, monkeypatch):
    for module in banded, schur:
        monkeypatch.setattr(module, "most_sweeps", lambda order: 2)
    x = gaussian(rng, (13, 7, 7), "f4")  # a shape whose plans no other test uses
    for function in linalg.svdvals, linalg.eigvalsh, linalg.eigvals:
        with pytest.raises(LinAlgError, match="did not converge"):
            function(x)


def test_the_triangle_that_is_named_is_the_one_that_is_read():
    a = f4([[2, 7], [1, 2]])
    assert_close(linalg.eigvalsh(a), [1, 3])
    assert_close(linalg.eigvalsh(a, "U"), [-5, 9])
    assert_close(linalg.eigvalsh(f4([[2, np.nan], [1, 2]]), "l"), [1, 3])
    z = np.array([[2 + 5j, 1j], [np.nan, 2]], "c8")
    check_eigenpairs(np.array([[2, 1j], [-1j, 2]], "c8"), linalg.eigh(z, UPLO="U"))


def test_small_matrices_have_numpys_order_and_signs():
    a = f4([[[1, 2], [3, 4]], [[2, 1], [1, 2]], [[4, 1], [2, 3]], [[1, 0], [-1, -2]]])
    for name in "eig", "eigh":
        for actual, expected in zip(
            getattr(linalg, name)(a), getattr(np.linalg, name)(a), strict=True
        ):
            assert actual.dtype == expected.dtype
            assert_close(actual, expected)


def test_hermitian_svd():
    a = f4([[[1, 3], [3, 1]], [[0, 0], [0, 0]]])
    check_svd(a, linalg.svd(np.tril(a), hermitian=True))
    assert_close(linalg.svd(a, compute_uv=False, hermitian=True), [[4, 2], [0, 0]])


def test_triangular_matrices_have_exact_eigenvalues_in_numpys_order(rng):
    a = np.triu(gaussian(rng, (7, 7), "f4") * (rng.random((7, 7)) < 0.5))
    jordan, order = f4(3 * np.eye(7) + np.eye(7, k=-1)), rng.permutation(7)
    values = linalg.eigvals(np.stack([a, jordan, jordan[order][:, order]]))
    np.testing.assert_array_equal(values.numpy(), [np.diag(a), [3] * 7, [3] * 7])


def test_balancing_keeps_small_eigenvalues(rng):
    a, scales = gaussian(rng, (7, 7), "f8"), 1e5 ** np.arange(7)
    values = linalg.eigvals(f4(a * scales / scales[:, None])).numpy()
    np.testing.assert_allclose(np.sort(values), np.sort(np.linalg.eigvals(a)), 1e-4)
    values = linalg.eigvals(f4([[[1, 4e30], [1e-30, 1]], [[-1e8, -1], [1, 0]]])).numpy()
    np.testing.assert_allclose(np.sort(values), [[-1, 3], [-1e8, -1e-8]], 1e-5)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_values_that_are_not_finite_raise(bad):
    tall, square = f4([[1, 2], [bad, 0], [3, 1]]), f4([np.eye(2), [[1, 2], [bad, 0]]])
    for function in linalg.svd, linalg.svdvals, linalg.pinv, linalg.matrix_rank, linalg.cond:
        with pytest.raises(LinAlgError, match="SVD did not converge"):
            function(tall)
    for function in linalg.eigh, linalg.eigvalsh, linalg.eig, linalg.eigvals:
        with pytest.raises(LinAlgError, match=r"did not converge|infs or NaNs"):
            function(square)


@pytest.mark.parametrize("name", ["svdvals", "eigvals"])
def test_under_jit_the_next_wait_raises(name):
    function = vkt.jit(getattr(linalg, name))
    values = function(vkt.asarray(f4([[3, 0], [0, 1]])))
    assert_close(values, [3, 1])
    assert values.dtype == ("c8" if name == "eigvals" else "f4")
    values = function(vkt.asarray(f4([[3, np.nan], [1, 1]])))
    with pytest.raises(LinAlgError):
        values.numpy()


@pytest.mark.parametrize("shape", [(0, 0), (0, 3, 3), (2, 0, 0), (3, 0), (2, 0, 3), (0, 4, 2)])
def test_empty_matrices(shape):
    a = np.zeros(shape, "f4")
    for name in ["svd", "pinv", "eig", "eigh"][: 4 if shape[-1] == shape[-2] else 2]:
        results = [getattr(module, name)(a) for module in (linalg, np.linalg)]
        for actual, expected in [results] if name == "pinv" else zip(*results, strict=True):
            assert actual.dtype == expected.dtype
            assert_close(actual, expected)
    assert_close(linalg.matrix_rank(a), np.zeros(shape[:-2]))


@pytest.mark.parametrize(
    ("a", "b", "rcond"),
    [
        ([[0, 1], [1, 1], [2, 1]], [1, 2, 6], None),
        ([[0, 1], [1, 1], [2, 1]], [[1, 0], [2, 1], [6, 1]], -1),
        ([[1, 2], [2, 4], [3, 6]], [1, 2, 6], None),
        ([[1, 0], [0, 0.01], [0, 0]], [1, 2, 6], 0.1),
        ([[1, 2, 3], [0, 1, 1]], [1, 2], None),
        ([[0, 1], [1j, 1], [2, 1]], [1, 2, 6], None),
        (np.zeros((3, 2)), [1, 2, 6], None),
        (np.zeros((0, 2)), np.zeros(0), None),
        (np.zeros((3, 0)), [1, 2, 6], None),
        (np.eye(3, 2), np.zeros((3, 0)), None),
    ],
)
def test_lstsq(a, b, rcond):
    a, b = np.array(a, "c8" if np.iscomplexobj(a) else "f4"), f4(b)
    for actual, expected in zip(
        linalg.lstsq(a, b, rcond), np.linalg.lstsq(a, b, rcond), strict=True
    ):
        assert actual.dtype == expected.dtype
        assert_close(actual, expected)


def test_a_long_fit_in_float32_keeps_its_intercept():
    x = f4(np.arange(0, 30_000, 50))
    fit, _, rank, _ = linalg.lstsq(np.stack([x, x * 0 + 1], 1), x / 2 + 7)
    assert int(rank) == 2
    assert_close(fit, [0.5, 7], 1e-4)


def test_thresholds():
    a = f4([[[4, 0], [0, 1]], [[1, 2], [2, 4]]])
    assert_close(linalg.pinv(a), np.linalg.pinv(a, 1e-6))
    assert_close(linalg.pinv(a, hermitian=True, rtol=None), np.linalg.pinv(a, 1e-6))
    assert_close(linalg.pinv(a, [0.5, 0.1]), np.linalg.pinv(a, [0.5, 0.1]))
    assert_close(linalg.pinv(a, rtol=0.5), np.linalg.pinv(a, 0.5))
    assert_close(linalg.matrix_rank(a), [2, 1])
    assert_close(linalg.matrix_rank(a, [2, 6], hermitian=True), [1, 0])
    assert_close(linalg.matrix_rank(a, rtol=0.3), [1, 1])
    assert [int(linalg.matrix_rank(x)) for x in ([0, 2], [0, 0], 3)] == [1, 0, 1]


@pytest.mark.parametrize("p", [None, -2, 1, -np.inf, "fro", "nuc"])
def test_cond(p):
    a = f4([[[1, 2], [3, 5]], [[1, 0], [0, 0]], [[0, 0], [0, 0]]])
    expected = np.linalg.cond(a[0], p), 0 if p == -2 else np.inf, np.inf
    assert_close(linalg.cond(a, p), expected)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        ("svd([1, 2])", LinAlgError, "at least two-dimensional"),
        ("svd([[1, 2]], hermitian=True)", LinAlgError, "square"),
        ("eig([[1, 2]])", LinAlgError, "square"),
        ("eigh([[1]], 'X')", ValueError, "UPLO"),
        ("lstsq([[1, 2]], [1, 2])", LinAlgError, "Incompatible"),
        ("lstsq([[[1]]], [1])", LinAlgError, "must be two-dimensional"),
        ("pinv([[1]], 0.1, rtol=None)", ValueError, "both"),
        ("matrix_rank([[1]], 0.1, rtol=0.1)", ValueError, "both"),
        ("cond([[]])", LinAlgError, "empty"),
        ("cond([[1, 2]], 1)", LinAlgError, "square"),
    ],
)
def test_bad_arguments(call, error, message):
    with pytest.raises(error, match=message):
        eval(call, vars(linalg).copy())
