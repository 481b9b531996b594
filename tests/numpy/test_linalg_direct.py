"""Solvers and factorisations are judged as LAPACK's are: by residuals, in units of n epsilon."""

import pickle

import numpy as np
import pytest
from helpers import BFLOAT16, FULL_SWEEP, TEXTURE, TUNINGS, assert_same, confirm_absent

import vkt
from vkt import linalg
from vkt._kernels.linalg import stacks
from vkt.linalg import LinAlgError

nan, inf = np.nan, np.inf

# In registers, with an invocation for each matrix, with a workgroup for each, and in blocks.
SQUARES = [(3, 3), (70, 7, 7), (2, 21, 21), (141, 141)]
# With an invocation for each, with a workgroup for each, wide, in blocks, and cut into slabs.
RECTANGLES = [(70, 5, 3), (2, 21, 13), (5, 9), (70, 67), (700, 3)]
KINDS = ["random", "ill-conditioned", "huge", "tiny", "graded"]


def shapes_and_dtypes(shapes, more):
    """Each new dtype costs shaders, so by default only float32 takes every path."""
    if FULL_SWEEP:
        return [(shape, dtype) for shape in shapes + more for dtype in ("f4", "f8", "c8", "c16")]
    return [*((shape, "f4") for shape in shapes), (shapes[2], "c8"), (shapes[2], "f8")]


each_square = pytest.mark.parametrize(
    ("shape", "dtype"),
    shapes_and_dtypes(SQUARES, [(1, 1), (9, 4, 4), (6, 6), (128, 128), (2, 300, 300)]),
    ids=str,
)
each_rectangle = pytest.mark.parametrize(
    ("shape", "dtype"),
    shapes_and_dtypes(
        RECTANGLES, [(1, 1), (3, 200), (639, 32), (2, 800, 40), (300, 270), (9000, 4)]
    ),
    ids=str,
)


def f4(values):
    return vkt.asarray(values, dtype="f4")


def normal(rng, shape, dtype):
    values = rng.standard_normal(shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * rng.standard_normal(shape)
    return values.astype(dtype)


def matrices(rng, shape, dtype, kind="random"):
    a, info = normal(rng, shape, dtype), np.finfo(dtype)
    if kind == "ill-conditioned":
        u, s, vh = np.linalg.svd(wide(a), full_matrices=False)
        a = u * np.geomspace(1, 100 * info.eps, s.shape[-1]) @ vh
    elif kind == "rank-deficient":
        a[..., ::2] = 1
    elif kind == "graded":
        a = a * np.geomspace(1e15, 1e-15, shape[-1])
    # Their squares are out of range.
    scales = {"huge": float(info.max) ** 0.6, "tiny": float(info.tiny) ** 0.6}
    return (a * scales.get(kind, 1)).astype(dtype)


def wide(x):
    x = x.numpy() if isinstance(x, vkt.vTensor) else x
    return x.astype(np.result_type(x, "f8"))


def adjoint(x):
    return x.conj().swapaxes(-1, -2)


def assert_small(error, size, dtype):
    """Each column of the error is within some roundings of the greatest in that column of size."""
    bound = 4 * max(error.shape[-2], 4) * np.finfo(dtype).eps * size.max(-2, keepdims=True)
    assert (abs(error) <= bound).all(), (abs(error) / bound).max()


def assert_solves(a, x, b):
    dtype, (a, x, b) = a.dtype, map(wide, (a, x, b))
    assert_small(a @ x - b, abs(a) @ abs(x), dtype)


def assert_is_qr(a, q, r):
    dtype, (a, q, r) = a.dtype, map(wide, (a, q, r))
    assert (np.triu(r) == r).all()
    assert_small(q @ r - a, abs(a), dtype)
    assert_small(adjoint(q) @ q - np.eye(q.shape[-1]), np.ones((1, 1)), dtype)


def positive_definite(rng, shape, dtype):
    root = wide(normal(rng, shape, dtype))
    return (root @ adjoint(root) + 1e-3 * shape[-1] * np.eye(shape[-1])).astype(dtype)


@each_square
def test_solutions_and_inverses_have_small_residuals(rng, shape, dtype):
    if confirm_absent(vkt.device(), dtype):
        return
    for kind in KINDS:
        a, b = matrices(rng, shape, dtype, kind), normal(rng, (*shape[:-1], 3), dtype)
        x, inverse = linalg.solve(a, b), linalg.inv(a)
        assert (x.shape, x.dtype, inverse.shape, inverse.dtype) == (b.shape, dtype, shape, dtype)
        assert_solves(a, x, b)
        assert_solves(a, inverse, np.eye(shape[-1]))


@each_square
def test_determinants(rng, shape, dtype):
    if confirm_absent(vkt.device(), dtype):
        return
    size, tolerance = shape[-1], 50 * shape[-1] * np.finfo(dtype).eps
    a = np.linalg.qr(wide(normal(rng, shape, dtype)))[0] * rng.uniform(0.7, 1.4, size)
    a = a.astype(dtype)
    np.testing.assert_allclose(linalg.det(a).numpy(), np.linalg.det(wide(a)), tolerance)
    for scale in 1, 1e30, 1e-30:
        scaled = (a * scale).astype(dtype)
        for ours, theirs in zip(linalg.slogdet(scaled), np.linalg.slogdet(scaled), strict=True):
            assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
            np.testing.assert_allclose(ours.numpy(), theirs, tolerance, tolerance)


@each_square
def test_cholesky_reads_one_triangle(rng, shape, dtype):
    if confirm_absent(vkt.device(), dtype):
        return
    scales = np.geomspace(1e15, 1e-15, shape[-1])
    a = (positive_definite(rng, shape, dtype) * scales * scales[:, None]).astype(dtype)
    below = np.tri(shape[-1], dtype=bool)
    lower = linalg.cholesky(np.where(below, a, nan).astype(dtype))
    upper = linalg.cholesky(np.where(below.T, a, nan).astype(dtype), upper=True)
    for factor in wide(lower), adjoint(wide(upper)):
        diagonal = np.diagonal(factor, 0, -2, -1)
        assert (np.tril(factor) == factor).all()
        assert (diagonal == abs(diagonal)).all()
        error = (factor @ adjoint(factor) - a) / scales[:, None]
        assert_small(error, abs(a) / scales[:, None], dtype)


@each_rectangle
def test_qr_is_orthogonal_and_has_a_small_residual(rng, shape, dtype):
    if confirm_absent(vkt.device(), dtype):
        return
    for kind in *KINDS, "rank-deficient":
        a = matrices(rng, shape, dtype, kind)
        assert_is_qr(a, *linalg.qr(a))


@each_rectangle
def test_each_mode_of_qr_has_lapacks_signs(rng, shape, dtype):
    if confirm_absent(vkt.device(), dtype):
        return
    a = normal(rng, shape, dtype)
    a[..., 1:, 0] = 0  # which needs no reflection, if it is real
    for mode in "reduced", "raw", "r", *["complete"] * (shape[-2] < 100 or FULL_SWEEP):
        if mode == "complete" and shape[-2] > 1000:
            continue
        ours, theirs = linalg.qr(a, mode), np.linalg.qr(a, mode)
        for x, y in [(ours, theirs)] if mode == "r" else zip(ours, theirs, strict=True):
            assert (x.shape, x.dtype) == (y.shape, y.dtype)
            tolerance = 2000 * np.finfo(dtype).eps
            np.testing.assert_allclose(x.numpy(), y, tolerance, tolerance)


def test_qr_keeps_rows_whose_squares_would_underflow():
    a = np.float32([[1, 1], [0, 3e-30], [0, 4e-30]])
    np.testing.assert_allclose(linalg.qr(a, "r").numpy(), [[1, 1], [0, -5e-30]], 1e-6)


@pytest.mark.parametrize("tuning", TUNINGS if FULL_SWEEP else ["gpu"])
def test_the_teams_of_each_kind_of_device(rng, retune, tuning):
    device = retune(TUNINGS[tuning], "minimum")
    for shape in [*SQUARES, (40, 40)] if FULL_SWEEP else [(40, 40)]:
        a, b = positive_definite(rng, shape, "f4"), normal(rng, (*shape[:-1], 2), "f4")
        x = vkt.asarray(a, device=device)
        assert linalg.solve(x, b).device is device
        assert_solves(a, linalg.solve(x, b), b)
        assert_is_qr(a, *linalg.qr(x))
        assert_solves(linalg.cholesky(x), adjoint(wide(linalg.cholesky(x))), a)


def test_a_long_stack_takes_several_dispatches(rng, retune, monkeypatch):
    retune()
    monkeypatch.setattr(stacks, "MAX_PRODUCTS", 300)
    for shape in (23, 3, 3), (3, 21, 21):
        a = normal(rng, shape, "f4")[::-1]
        assert_solves(a, linalg.inv(vkt.asarray(a[::-1])[::-1]), np.eye(shape[-1]))


@pytest.mark.parametrize("size", [3, 21])
def test_stacks_broadcast(rng, size):
    for left, right in [((), (4,)), ((4,), ()), ((2, 1), (3,)), ((1, 3), (2, 1)), ((0,), (1,))]:
        a, b = normal(rng, (*left, size, size), "f4"), normal(rng, (*right, size, 2), "f4")
        x = linalg.solve(a, b)
        assert x.shape == (*np.broadcast_shapes(left, right), size, 2)
        assert_solves(a, x, b)
        assert_solves(a, linalg.solve(a, np.ones(size, "f4"))[..., None], np.ones((size, 1)))


def test_a_stack_of_matrices_takes_one_vector():
    x = linalg.solve(f4([[[2, 0], [0, 4]], [[0, 1], [1, 0]]]), f4([6, 8]))
    assert x.tolist() == [[3, 2], [8, 6]]


def test_a_view_of_a_later_matrix_of_a_stack():
    stack = np.float32([[[1, 0], [0, 1]], [[0, 2], [4, 2]]])
    for x in vkt.asarray(stack), TEXTURE.upload(stack):
        assert linalg.inv(x[1].T).tolist() == [[-0.25, 0.5], [0.25, 0]]


@pytest.mark.parametrize("shape", SQUARES, ids=str)
def test_the_operands_stay_as_they_are(rng, shape):
    a = positive_definite(rng, shape, "f4")
    x = vkt.asarray(a)
    for function in linalg.inv, linalg.det, linalg.cholesky, lambda x: linalg.solve(x, x):
        function(x)
    assert_same(x, a)


@pytest.mark.parametrize(
    "a",
    [
        [[2, 6], [1, 3]],
        [[1, 2], [2, 4]],
        [[1, 3], [3, 9]],
        [[41, 7], [41, 7]],
        [[1, 2, 3], [4, 5, 6], [7, 8, 9]],
        [np.eye(2), np.zeros((2, 2))],
        np.random.default_rng(0).random((21, 21))[[*range(20), 3]],
        np.diag(np.arange(141) != 139),
    ],
    ids=lambda a: str(np.shape(a)),
)
def test_a_singular_matrix_raises(a):
    a = f4(a)
    with pytest.raises(np.linalg.LinAlgError, match="Singular matrix"):
        linalg.solve(a, vkt.ones(a.shape[-1]))
    with pytest.raises(np.linalg.LinAlgError, match="Singular matrix"):
        linalg.inv(a)
    last = [x.ravel()[-1].item() for x in (linalg.det(a), *linalg.slogdet(a))]
    assert last == [0, 0, -inf]


def test_cholesky_raises_unless_each_matrix_is_positive_definite():
    for a in [[[4, 0], [0, 9]], [[1, 3], [3, 2]]], np.ones((2, 2)), np.diag(np.arange(141) != 139):
        with pytest.raises(LinAlgError, match="not positive definite"):
            linalg.cholesky(f4(a))


def test_under_jit_the_next_wait_raises():
    invert = vkt.jit(linalg.inv)
    assert invert(2 * vkt.eye(2)).tolist() == [[0.5, 0], [0, 0.5]]
    result = invert(vkt.ones((2, 2)))
    with pytest.raises(LinAlgError, match="Singular matrix"):
        result.numpy()


@pytest.mark.parametrize("size", [21, 141] if FULL_SWEEP else [21])
def test_jit_replays_the_steps_that_work_in_place(rng, size):
    jitted = vkt.jit(lambda a, b: (linalg.solve(a, b), linalg.cholesky(a), linalg.qr(a)))
    for _ in "trace", "replay":
        a, b = positive_definite(rng, (size, size), "f4"), normal(rng, (size, 3), "f4")
        x, lower, (q, r) = jitted(vkt.asarray(a), vkt.asarray(b))
        assert_solves(a, x, b)
        assert_solves(lower, wide(lower).T, a)
        assert_is_qr(a, q, r)


@pytest.mark.parametrize("size", [3, 21, 141])
def test_a_nan_spreads_through_its_own_matrix_alone(size):
    a = np.stack([np.eye(size, dtype="f4")] * 2)
    a[0, 1, 0] = nan
    results = linalg.inv(a), linalg.det(a), linalg.slogdet(a)[1], linalg.cholesky(a)
    for result in *results, *(linalg.qr(a) if size < 100 else ()):
        assert [np.isnan(each).any() for each in result.numpy()] == [True, False]


def test_a_determinant_in_range_does_not_overflow_on_the_way():
    for size in 3, 21:
        a = np.diag(np.float32([1e30, -1e30, *[1] * (size - 3), 1e-30]))
        assert linalg.det(a).item() == pytest.approx(-1e30, rel=1e-6)
    assert linalg.det(f4(np.diag([1e30, -1e30, 1]))).item() == -inf
    assert linalg.det(f4([[inf, 0], [0, 0]])).item() == 0
    near_one = np.float32([[0.9999, 0], [0, 1]])
    assert linalg.slogdet(near_one)[1].item() == pytest.approx(np.log(near_one[0, 0]), rel=1e-5)


def test_matrices_with_no_elements():
    assert linalg.det(vkt.ones((2, 0, 0))).tolist() == [1, 1]
    assert [x.item() for x in linalg.slogdet(vkt.ones((0, 0)))] == [1, 0]
    assert linalg.solve(vkt.eye(3), vkt.ones((3, 0))).shape == (3, 0)
    assert linalg.qr(vkt.ones((3, 0)), "complete").Q.tolist() == np.eye(3).tolist()
    for shape in (0, 3), (100, 0), (0, 700, 3), (0, 70, 70):
        for mode in "reduced", "complete", "raw":
            theirs = np.linalg.qr(np.ones(shape), mode)
            assert [x.shape for x in linalg.qr(vkt.ones(shape), mode)] == [x.shape for x in theirs]


def test_the_dtype_that_is_computed_in():
    for dtype in "?", "i8", "f2", BFLOAT16:
        assert linalg.inv(np.eye(2).astype(dtype)).dtype == "f4"
    if vkt.device().features.float64:
        assert linalg.solve(np.eye(2), [0.1, 0.2]).tolist() == [0.1, 0.2]
        with vkt.precision("double"):
            assert linalg.solve(np.eye(2, dtype="f4"), np.ones(2, "i1")).dtype == "f8"


def test_results_pickle_by_their_public_names():
    for result in linalg.qr(vkt.eye(2)), linalg.slogdet(vkt.eye(2)):
        assert b"vkt._" not in (data := pickle.dumps(result))
        assert type(pickle.loads(data)) is type(result)


@pytest.mark.parametrize(
    "call",
    [
        "tensorsolve(m[:6, :6].reshape(2, 3, 6), m[:2, :3])",
        "tensorsolve(m[:6, :6].reshape(2, 3, 6), m[0, :6], axes=(1, 0))",
        "tensorinv(m[:6, :6].reshape(6, 3, 2), ind=1)",
        *(f"matrix_power(m[:3, :3] / 8, {n})" for n in (-3, -1, 0, 1, 2, 6)),
        "matrix_power(m.astype('i8')[None], 0)",
        "multi_dot([m[0], m, m[1]])",
        "multi_dot([m[:2], m[:, :3], m[:3], m[1]])",
        "multi_dot([t, m[:4, :2]])",
        *(f"norm(t, {p}, 1)" for p in (None, 0, 1, 2, 3, -1, 0.5, inf, -inf)),
        *(f"norm(t, {p!r}, (2, 0), True)" for p in (None, "fro", 1, -1, inf, -inf)),
        *(f"norm(t, {p!r}, (-1, 1))" for p in ("nuc", 2, -2)),
        "norm(t, keepdims=True)",
        "norm(t[0, 0, 0])",
        "norm(t.astype('c8') * (1 - 2j), axis=0)",
        "norm(t[0], 1)",
        "norm(t[0, 0], 1)",
    ],
)
def test_values_are_numpys(rng, call):
    hosts = {
        "m": (rng.random((7, 7)) + 8 * np.eye(7)).astype("f4"),
        "t": normal(rng, (2, 3, 4), "f4"),
    }
    tensors = {name: vkt.asarray(host) for name, host in hosts.items()}
    theirs = eval(call, vars(np.linalg) | hosts | {"inf": inf})
    ours = eval(call, vars(linalg) | tensors | {"inf": inf})
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
    np.testing.assert_allclose(ours.numpy(), theirs, 1e-5, 1e-6)


def test_the_corners_of_norms():
    assert linalg.vector_norm(f4([[3, -4]]), axis=()).tolist() == [[3, 4]]
    assert linalg.vector_norm(-3, keepdims=True).item() == 3
    assert linalg.vector_norm(vkt.ones((2, 3, 2)), axis=(2, 0), keepdims=True).tolist() == [
        [[2]] * 3
    ]
    assert linalg.vector_norm(vkt.ones(0), ord=inf).item() == 0
    assert linalg.matrix_norm(vkt.ones((2, 0)), ord=1).item() == 0
    assert_same(linalg.norm(np.float16([300, 400])), np.array(500, "f2"))
    assert_same(linalg.norm(np.int8([-128, 0]), 1), np.array(128, "f4"))


def test_multi_dot_takes_the_cheapest_order_and_an_out():
    column, row, out = vkt.ones((3000, 1)), vkt.ones((1, 3000)), vkt.empty((3000, 1))
    shapes = []
    with pytest.MonkeyPatch.context() as patch:
        product = lambda a, b: shapes.append((a.shape[0], b.shape[1])) or vkt.matmul(a, b)  # noqa: E731
        patch.setattr(vkt.vTensor, "__matmul__", product)
        assert linalg.multi_dot([column, row, column, row, column], out=out) is out
    assert sorted(shapes) == [(1, 1), (1, 1), (1, 1), (3000, 1)]
    assert (out.numpy() == 9e6).all()


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        ("inv(ones(3))", LinAlgError, "at least two-dimensional"),
        ("det(ones((2, 3)))", LinAlgError, "square"),
        ("cholesky(ones((2, 3)))", LinAlgError, "square"),
        ("inv(None)", TypeError, "inv takes"),
        ("solve(ones((2, 2)), ones(3))", ValueError, "2 rows"),
        ("solve(ones((2, 2)), 1)", ValueError, "2 rows"),
        ("solve(ones((2, 2, 2)), ones((3, 2, 1)))", ValueError, "broadcast"),
        ("solve(ones((2, 2)), ones((2, 0)))", LinAlgError, "Singular"),
        ("qr(ones((2, 2)), 'thin')", ValueError, "Unrecognized mode"),
        ("tensorsolve(ones((2, 3)), ones(2))", LinAlgError, "prod"),
        ("tensorinv(ones((2, 2)), 0)", ValueError, "ind"),
        ("matrix_power(ones((2, 2)), 1.0)", TypeError, "integer"),
        ("multi_dot([ones(2)])", ValueError, "two arrays"),
        ("multi_dot([ones(2)] * 3)", LinAlgError, "must be two-dimensional"),
        ("norm(ones(2), 'fro')", ValueError, "for vectors"),
        ("norm(ones((2, 2)), 3)", ValueError, "for matrices"),
        ("norm(ones((2, 2, 2)), 2)", ValueError, "dimensions"),
        ("norm(ones((2, 2)), axis=(0, -2))", ValueError, "Duplicate"),
        ("norm(ones((2, 2)), axis=[0, 1])", TypeError, "tuple"),
        ("norm(ones(0), -float('inf'))", ValueError, "zero-size"),
        ("matrix_norm(ones(2))", np.exceptions.AxisError, "out of bounds"),
        ("outer(ones((2, 2)), ones(2))", ValueError, "one-dimensional"),
        ("cross(ones(2), ones(2))", ValueError, "3-dimensional"),
    ],
)
def test_bad_arguments(call, error, words):
    with pytest.raises(error, match=words):
        eval(call, vars(linalg) | {"ones": vkt.ones})
