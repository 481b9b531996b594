"""Gradients through products, `fft` and `linalg`, against finite differences of NumPy's."""

import numpy as np
import pytest
from algebra_gradients import (
    BEYOND_PYTORCH,
    DECOMPOSITIONS,
    PRODUCTS,
    TRANSFORMS,
    adjoint,
    inner,
    noise,
)
from helpers import FULL_SWEEP, TEXTURE

import vkt
from vkt import linalg

CASES = {case.name: case for case in (*PRODUCTS, *TRANSFORMS, *DECOMPOSITIONS, *BEYOND_PYTORCH)}
SINGLE = {"f": "f4", "c": "c8"}


def sample(*names):
    """Each case compiles its own shaders, so only a few run by default."""
    every = [f"{name} {kind}" for name, case in CASES.items() for kind in case.kinds]
    return [each.split() for each in (every if FULL_SWEEP else names)]


def uploaded(arrays, kind):
    return [vkt.asarray(x, SINGLE[kind]) for x in arrays]


def slope(function, arguments, directions, step):
    ahead, behind = (
        function([x + by * d for x, d in zip(arguments, directions, strict=True)])
        for by in (step, -step)
    )
    return (ahead - behind) / (2 * step)


def assert_slope(gradients, directions, expected):
    gradients = [each.numpy() for each in gradients]
    assert [each.shape for each in gradients] == [each.shape for each in directions]
    scale = float(inner(gradients, gradients)) ** 0.5
    assert inner(gradients, directions) == pytest.approx(expected, abs=1e-3 * scale + 1e-5)


@pytest.mark.parametrize(
    ("name", "kind"),
    sample(
        "broadcast f",
        "no_batch f",
        "rfft_4_0_ortho f",
        "solve f",
        "cholesky f",
        "svd f",
    ),
)
def test_gradients_match_finite_differences(rng, name, kind):
    case = CASES[name]
    arguments = case.arguments(kind)
    gradients = case.gradients(uploaded(arguments, kind))
    assert {each.dtype for each in gradients} == {np.dtype(SINGLE[kind])}
    for _ in range(3):
        directions = [noise(rng, x.shape, kind) for x in arguments]
        expected = slope(lambda xs: case.loss(np, *xs), arguments, directions, 1e-6)
        assert_slope(gradients, directions, expected)


@pytest.mark.parametrize(("name", "kind"), sample("broadcast f", "solve f"))
def test_second_derivatives_match_finite_differences(rng, name, kind):
    case = CASES[name]
    arguments = case.arguments(kind)
    first, second = ([noise(rng, x.shape, kind) for x in arguments] for _ in range(2))
    products = case.hessian_times(uploaded(arguments, kind), uploaded(first, kind))

    def along_first(at):
        return slope(lambda xs: case.loss(np, *xs), at, first, 2e-5)

    assert_slope(products, second, slope(along_first, arguments, second, 2e-5))


def gradient(function, values, dtype="f4"):
    return vkt.grad(lambda x: function(x).real.sum())(vkt.asarray(values, dtype)).numpy()


def cofactors(a):
    result = np.empty_like(a)
    for i, j in np.ndindex(a.shape):
        result[i, j] = (-1) ** (i + j) * np.linalg.det(np.delete(np.delete(a, i, 0), j, 1))
    return result


SINGULAR = np.array(
    [
        [[1, 2, 3], [2, 4, 6], [1, 0, 5]],
        [[0, 1, 2], [0, 3, 4], [0, 5, 7]],
        [[0, 2, 0], [0, 0, 3], [0, 0, 0]],
        np.ones((3, 3)),
        np.zeros((3, 3)),
    ]
)


def test_a_singular_determinant_has_its_cofactors_for_a_gradient():
    expected = [cofactors(a) for a in SINGULAR]
    np.testing.assert_allclose(gradient(linalg.det, SINGULAR), expected, atol=1e-5)
    assert np.isnan(gradient(lambda a: linalg.slogdet(a)[1], SINGULAR)).all()


def test_cofactors_are_finite_though_some_pivots_overflow_together():
    pivots = np.array([1e-13, 1e-13, 1e-13, 1, 1e13, 1e13, 1e13, 1])
    actual = gradient(linalg.det, np.diag(pivots))
    np.testing.assert_allclose(actual, np.diag(1 / pivots), rtol=1e-5)


def test_a_determinant_has_a_second_derivative_where_singular_values_repeat_or_vanish(rng):
    matrices = np.stack([np.eye(3), SINGULAR[3]])
    step = rng.standard_normal((3, 3))
    expected = [(cofactors(a + step) - cofactors(a - step)) / 2 for a in matrices]
    first = vkt.grad(lambda a: linalg.det(a).sum())
    actual = gradient(lambda a: first(a) * step.astype("f4"), matrices)
    np.testing.assert_allclose(actual, expected, atol=1e-5)


@pytest.mark.parametrize("order", [2, 3, 0.5, 1, np.inf, -1][: None if FULL_SWEEP else 1])
def test_a_norm_has_no_gradient_at_the_zero_vector(order):
    actual = gradient(lambda x: linalg.norm(x, order, axis=1), [[0, 0], [0, -4]])
    assert actual.tolist() == [[0, 0], [0, pytest.approx(-(order > 0))]]


def test_a_squared_norm_has_its_own_gradient_at_the_zero_vector():
    actual = gradient(lambda x: linalg.norm(x, axis=1) ** 2, [[0, 0], [3, 4]])
    np.testing.assert_allclose(actual, [[0, 0], [6, 8]], rtol=1e-6)


@pytest.mark.parametrize("function", [linalg.cholesky, linalg.eigvalsh][: 1 + FULL_SWEEP])
def test_a_triangle_that_is_not_read_gets_half_of_the_gradient(function):
    whole = np.array([[4, 1, 2], [1, 5, 0], [2, 0, 6]])
    actual = gradient(lambda a: function(a)[1:], np.tril(whole))
    np.testing.assert_array_equal(actual, gradient(lambda a: function(a)[1:], whole))
    np.testing.assert_allclose(actual, adjoint(actual), atol=1e-6)


UNDEFINED = [
    ("svd", "f", (5, 3), lambda a: linalg.svd(a).U[0, 3], "arbitrary basis"),
    ("qr", "f", (5, 3), lambda a: linalg.qr(a, "complete").Q[0, 3], "arbitrary basis"),
    ("eigh", "c", (3, 3), lambda a: linalg.eigh(a).eigenvectors, "phases"),
    ("svd", "c", (3, 3), lambda a: linalg.svd(a).U, "phases"),
    ("eig", "c", (3, 3), lambda a: linalg.eig(a).eigenvectors, "phases"),
]


@pytest.mark.parametrize(
    ("name", "kind", "shape", "function", "cause"), UNDEFINED[: None if FULL_SWEEP else 1]
)
def test_an_arbitrary_choice_has_no_gradient(rng, name, kind, shape, function, cause):
    with pytest.raises(ValueError, match=rf"linalg\.{name} .*{cause}"):
        gradient(function, noise(rng, shape, kind), SINGLE[kind])


def test_packed_qr_has_no_gradient(rng):
    with pytest.raises(vkt.UnsupportedError, match=r"linalg\.qr"):
        gradient(lambda a: linalg.qr(a, "raw")[0], noise(rng, (5, 3), "f"))


def test_a_product_into_one_of_its_own_factors(rng):
    a, b, weights = (rng.standard_normal((3, 3), "f4") for _ in range(3))

    def loss(x, y):
        x = x.copy()
        return (vkt.matmul(x, y, out=x) * weights).sum()

    of_a, of_b = vkt.grad(loss, (0, 1))(vkt.asarray(a), vkt.asarray(b))
    np.testing.assert_allclose(of_a.numpy(), weights @ b.T, atol=1e-5)
    np.testing.assert_allclose(of_b.numpy(), a.T @ weights, atol=1e-5)


def test_factors_keep_their_own_dtypes_and_may_be_textures(rng):
    a, b = rng.integers(-4, 5, (3, 4)).astype("f4"), rng.integers(-4, 5, (4, 2)).astype("f2")
    of_a, of_b = vkt.grad(lambda x, y: (x @ y).sum(), (0, 1))(TEXTURE.upload(a), vkt.asarray(b))
    assert (of_a.dtype, of_b.dtype) == (a.dtype, b.dtype)
    assert of_a.tolist() == (np.ones((3, 2)) @ b.T).tolist()
    assert of_b.tolist() == (a.T @ np.ones((3, 2))).tolist()


SHARED_WEIGHTS = {
    "plain": lambda x, w: x @ w,
    "transposed": lambda x, w: x @ w.T,
    "broadcast": lambda x, w: x @ vkt.broadcast_to(w, (len(x), *w.shape)),
    "einsum": lambda x, w: vkt.einsum("btk,nk->btn", x, w),
}


@pytest.mark.parametrize("form", SHARED_WEIGHTS)
def test_the_gradient_of_a_shared_weight_is_one_product(form):
    x, w = vkt.ones((2, 3, 8)), vkt.ones((8, 8))
    y, pullback = vkt.vjp(lambda weight: SHARED_WEIGHTS[form](x, weight), w)
    cotangent, before = vkt.ones_like(y), x.device.stats()
    [actual] = pullback(cotangent)
    after = x.device.stats()
    assert (after.dispatches - before.dispatches, after.copies - before.copies) == (1, 0)
    assert actual.tolist() == np.full((8, 8), 6).tolist()


@pytest.mark.parametrize("shape", [(0, 3, 3), (2, 0, 0)][: 1 + FULL_SWEEP])
@pytest.mark.parametrize("name", ["inv", "det", "cholesky", "eigvalsh", "svdvals", "pinv"])
def test_empty_stacks_and_matrices_have_empty_gradients(name, shape):
    assert gradient(getattr(linalg, name), np.ones(shape)).shape == shape


@pytest.mark.skipif(not FULL_SWEEP, reason="it takes the shaders of eigh")
def test_a_hermitian_pseudoinverse_reads_one_triangle():
    whole = np.array([[4, 1, 2], [1, 5, 0], [2, 0, 6]])
    actual = gradient(lambda a: linalg.pinv(a, hermitian=True)[1:], np.tril(whole))
    general = gradient(lambda a: linalg.pinv(a)[1:], whole)
    np.testing.assert_allclose(actual, (general + general.T) / 2, atol=1e-6)


def test_a_pseudoinverse_has_a_gradient_where_singular_values_repeat():
    np.testing.assert_allclose(gradient(linalg.pinv, np.eye(3)), -np.ones((3, 3)), atol=1e-6)


@pytest.mark.parametrize(("name", "kind"), sample("vectors f"))
def test_jit_gives_the_same_gradients(name, kind):
    case = CASES[name]
    arguments = uploaded(case.arguments(kind), kind)
    jitted = vkt.jit(case.gradients)(arguments)
    for actual, expected in zip(jitted, case.gradients(arguments), strict=True):
        np.testing.assert_allclose(actual.numpy(), expected.numpy(), rtol=1e-3, atol=1e-3)
