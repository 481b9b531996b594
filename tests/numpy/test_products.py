"""Matrix products and their kin, against NumPy. Elements are small integers, so sums are exact."""

import math
import operator
from functools import partial

import numpy as np
import pytest
from helpers import (
    BFLOAT16,
    BUFFER,
    DTYPES,
    PLACEMENTS,
    TARGET_TAGS,
    TEXTURE,
    TUNINGS,
    assert_same,
    cases,
    confirm_absent,
    device_with,
    random_array,
)
from random_views import positions, random_recipe

import vkt
from vkt._kernels.launch import splitting, tuning
from vkt._kernels.matmul import contraction as matmul
from vkt._kernels.matmul import planner as matmul_blocks
from vkt._layout.geometry import row_major
from vkt._vulkan.stream import BATCH_WORK

FIELDS = "large", "small", "matrices", "vector"


@pytest.fixture
def tuned(retune):
    """Gives a device that takes one tuning's blocks, and has no plan from before."""

    def choose(name, tag=None):
        blocks = {field: getattr(TUNINGS[name], field) for field in FIELDS}
        return retune(tuning.with_choices(device_with(tag)._runtime, {})._replace(**blocks), tag)

    return choose


def values(rng, shape, dtype="f4"):
    dtype = np.dtype(dtype)
    if dtype.kind in "iu":
        return random_array(rng, shape, dtype)  # they wrap
    if dtype.kind == "b":
        return np.asarray(rng.random(shape) < 0.2)
    real, imaginary = (part.reshape(shape) for part in rng.integers(-3, 4, (2, math.prod(shape))))
    return np.asarray(real + 1j * imaginary if dtype.kind == "c" else real).astype(dtype)


def product(a, b):
    """NumPy's product. ml_dtypes has no matmul for bfloat16."""
    return (a.astype("f4") @ b.astype("f4")).astype(a.dtype) if a.dtype == BFLOAT16 else a @ b


def assert_equal(actual, expected):
    """But for the sign of a zero, which depends on the order of a sum."""
    expected = np.asarray(expected)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    assert actual.storage_type is vkt.StorageType.BUFFER
    assert actual.contiguous() is actual
    np.testing.assert_array_equal(actual.numpy(), expected)


def random_view(rng, shape, dtype, placement, device):
    base, key, axes = random_recipe(rng, shape)
    host = values(rng, base, dtype)
    return host[key].transpose(axes), placement.upload(host, device)[key].transpose(axes)


@pytest.mark.parametrize(
    ("dtype", "name", "tag"), cases(DTYPES, TUNINGS, TARGET_TAGS, count=15, full_count=45)
)
def test_every_dtype(rng, tuned, dtype, name, tag):
    device = tuned(name, tag)
    if confirm_absent(device, dtype):
        return
    a, b = values(rng, (67, 23), dtype), values(rng, (23, 76), dtype)
    x, y = vkt.asarray(a, device=device), vkt.asarray(b, device=device)
    assert_equal(vkt.matmul(x, y), product(a, b))
    assert_equal(x @ y[:, 5], product(a, b[:, 5]))


def test_the_widest_dtype_fits_the_least_shared_memory(rng, tuned, monkeypatch):
    device = tuned("gpu")
    dtype = np.dtype("c16" if device.features.float64 else "c8")
    limits = device_with("minimum")._runtime.limits
    monkeypatch.setattr(device._runtime, "limits", limits)
    tuned("gpu")
    a = values(rng, (40, 40), dtype)
    x = vkt.asarray(a, device=device)
    assert_equal(x @ x, a @ a)
    loop = matmul._as_matrices(row_major((99, 99)), row_major((99, 1, 9)), row_major((99, 9)))
    across, down, rows, columns, depth = matmul_blocks.choose(
        device._runtime, loop, [(row_major(()), np.dtype("c16"))] * 3
    ).blocks
    assert 1 < down <= 128 // across
    assert (across * columns + down * rows + 8) * depth * 16 <= 16384


SHAPES = [
    ((7,), (7,)),
    ((7,), (2, 7, 5)),
    ((3, 5, 7), (7,)),
    ((1, 1), (1, 1)),
    ((40, 1), (1, 40)),
    ((100, 3), (3, 3)),
    ((3, 9), (9, 100)),
    ((6, 3, 3), (6, 3, 3)),
    ((3, 1, 9, 5), (2, 5, 11)),
    ((2, 3, 12, 6), (2, 1, 6, 10)),
    ((5, 8, 6), (6, 40)),
    ((2, 0), (0, 3)),
    ((0,), (0,)),
    ((0, 4), (4, 3)),
    ((0, 2, 4), (1, 4, 3)),
    ((1,) * 29 + (2, 3, 4), (4, 9)),
    ((1,) * 29 + (2, 3, 4), (4, 2)),
]


@pytest.mark.parametrize(("left", "right"), SHAPES, ids=str)
def test_shapes(rng, left, right):
    a, b = values(rng, left), values(rng, right)
    expected = a @ b if len(left) < 32 else (a.reshape(2, 3, 4) @ b)[(None,) * 29]
    assert_equal(vkt.asarray(a) @ vkt.asarray(b), expected)


@pytest.mark.parametrize(
    ("placement", "name", "tag", "dtype"),
    cases(PLACEMENTS, TUNINGS, [None, "minimum"], ["f4", "i1"], count=9, full_count=24),
)
def test_random_views(rng, tuned, placement, name, tag, dtype):
    device = tuned(name, tag)
    for left, right in ((2, 36, 9), (2, 9, 40)), ((12, 8), (3, 8, 5)):
        a, x = random_view(rng, left, dtype, placement, device)
        b, y = random_view(rng, right, dtype, placement, device)
        assert_equal(x @ y, a @ b)
    assert_equal(x[0] @ y, a[0] @ b)


@pytest.mark.parametrize(("name", "dtype"), cases(TUNINGS, ["f4", "f2", "u1"], count=4))
def test_transposed_and_shifted_views_are_not_copied(rng, tuned, name, dtype):
    device, a = tuned(name), values(rng, (48, 48), dtype)
    x = vkt.asarray(a, device=device)
    for views in (
        lambda m: (m, m),
        lambda m: (m.T, m.T),
        lambda m: (m[::-1, :43], m[4:, :43].T),
        lambda m: (m[:, 2:], m[:1:-1, 1:45]),
        lambda m: (m[:, 2:], m[:1:-1, 4:]),
    ):
        before = device.stats().dispatches
        assert_equal(operator.matmul(*views(x)), operator.matmul(*views(a)))
        assert device.stats().dispatches == before + 1


@pytest.mark.parametrize("transposed", [False, True])
def test_the_widest_blocks(rng, tuned, transposed):
    a, b = values(rng, (21, 132)), values(rng, (132, 132))
    y = vkt.asarray(b, device=tuned("cpu"))
    if transposed:
        b, y = b.T, y.T
    assert_equal(a[:, 1:] @ y[:-1], a[:, 1:] @ b[:-1])


@pytest.fixture
def aligned(monkeypatch):
    """Checks each wide access on the host, since software drivers forgive misalignment.

    Gives the widths, in bytes, of those that were planned.
    """
    widths, constants_of = set(), matmul_blocks._variant_constants

    def checking(variant, whole, forms):
        constants = constants_of(variant, whole, forms)
        k, columns, rows = -1, -2, -3
        accesses = [
            (4 * constants.get("STORES_CHUNKS", 0), columns),
            (constants.get("CHUNK_a", 1), k if constants.get("ALONG_K_a", True) else rows),
            (constants.get("CHUNK_b", 1), k if constants.get("ALONG_K_b") else columns),
        ]
        for number, (chunk, axis) in enumerate(accesses):
            if chunk > 1:
                lines = np.moveaxis(positions(whole.view(number)), axis, -1)
                chunks = lines.reshape(*lines.shape[:-1], -1, chunk)
                assert (chunks == chunks[..., :1] // chunk * chunk + range(chunk)).all()
                widths.add(chunk * forms[number][1].itemsize)
        return constants

    monkeypatch.setattr(matmul_blocks, "_variant_constants", checking)
    return widths


def kernels_of(work):
    with vkt.profile() as profile:
        result = work()
    return result, str(profile)


@pytest.mark.parametrize(
    ("dtype", "tag"), cases(["f4", "f2"], [None, "minimum"], count=2, full_count=4)
)
def test_whole_tiles_are_loaded_in_aligned_chunks(rng, tuned, aligned, dtype, tag):
    device, a = tuned("gpu", tag), values(rng, (144, 144), dtype)
    tuning.use(device._runtime, tuning.tuning_for(device._runtime)._replace(matrices=None))
    x = vkt.asarray(a, device=device)
    for views in lambda m: (m[:, :40], m[8:, :40].T), lambda m: (m[:37, 2:].T, m[:37, 4:]):
        assert_equal(operator.matmul(*views(x)), operator.matmul(*views(a)))
    assert {8, 16} <= aligned


@pytest.mark.parametrize(("rows", "length"), [(2, 256), (12, 700), (32, 1100)])
def test_few_rows_split_the_inner_axis(rng, tuned, aligned, rows, length):
    a, b = values(rng, (rows, length)), values(rng, (72, length))
    y = vkt.asarray(b, device=tuned("gpu"))
    result, kernels = kernels_of(lambda: a @ y.T)
    assert_equal(result, a @ b.T)
    assert "matmul_partials" in kernels


@pytest.mark.parametrize(("dtype", "tag"), [("f2", None), (BFLOAT16, "minimum")], ids=str)
def test_a_row_of_halves_times_a_matrix(rng, tuned, aligned, dtype, tag):
    device, a = tuned("gpu", tag), values(rng, (2, 300, 144), dtype)
    x = vkt.asarray(a, device=device)
    for views in (
        lambda m: (m[0, 0, :96], m[1, :96]),
        lambda m: (m[:, None, ::-1, 1], m[:, :, 3:]),
        lambda m: (m[1, :, 2:].T, m[0, :, 0]),
    ):
        result, kernels = kernels_of(partial(operator.matmul, *views(x)))
        assert_equal(result, product(*views(a)))
        assert "matmul_vector" in kernels
    assert 16 in aligned


def test_a_row_of_halves_accumulates_wide_into_any_row(tuned):
    with tuned("gpu"):
        out = vkt.zeros((3, 128), "f2")
        vkt.matmul(vkt.full(5000, 3, dtype="f2"), vkt.ones((5000, 128), "f2"), out=out[1])
    assert_equal(out, np.outer([0, 15000, 0], np.ones(128)).astype("f2"))


@pytest.mark.parametrize("dtype", ["i8", "f2"])
def test_a_strided_out_may_leave_a_product_with_one_row(rng, tuned, dtype):
    """`out` splits the columns in two axes, so the broadcast rows become the columns."""
    row, b = values(rng, (5,), dtype), values(rng, (5, 4, 4), dtype)
    with tuned("gpu"):
        out = vkt.zeros((9, 4, 1, 5), dtype)[..., :4]
        a = vkt.broadcast_to(vkt.asarray(row), (9, 1, 1, 5))
        vkt.matmul(a, vkt.asarray(b).transpose(1, 0, 2), out=out)
    expected = row[None] @ b.transpose(1, 0, 2)
    np.testing.assert_array_equal(out.numpy(), np.broadcast_to(expected, out.shape))


def test_jit_fuses_work_into_a_row_of_halves_or_else_takes_its_kernel(rng, tuned):
    device, v, m = tuned("gpu"), values(rng, (64,), "f2"), values(rng, (64, 128), "f2")
    x, y = vkt.asarray(v, device=device), vkt.asarray(m, device=device)
    for function, bare in (lambda a, b: a @ b, True), (lambda a, b: a @ (b * 2), False):
        jitted = vkt.jit(function)
        jitted(x, y)
        before = device.stats().dispatches
        result, kernels = kernels_of(partial(jitted, x, y))
        assert_equal(result, function(v, m))
        assert ("matmul_vector" in kernels) == bare
        assert device.stats().dispatches == before + 1


def test_broadcast_and_overlapping_views(rng):
    a = values(rng, (60,), "i2")
    x, windows = vkt.asarray(a), np.lib.stride_tricks.sliding_window_view(a, 20)
    sliding = x.as_strided((41, 20), (1, 1))
    assert_equal(sliding @ sliding.T, windows @ windows.T)
    for shape in (20,), (20, 1), (1,):
        b = values(rng, shape, "i1")
        spread = vkt.broadcast_to(vkt.asarray(b), (20, 20))
        assert_equal(sliding @ spread, windows @ np.broadcast_to(b, (20, 20)))
        assert_equal(spread @ sliding.T, np.broadcast_to(b, (20, 20)) @ windows.T)


@pytest.mark.parametrize(
    ("left", "right"), [("u1", "i1"), ("?", "f2"), ("i8", "f4"), ("f2", "c8"), ("f2", BFLOAT16)]
)
def test_dtypes_promote(rng, left, right):
    a, b = rng.integers(0, 4, (9, 10)).astype(left), rng.integers(0, 4, (10, 11)).astype(right)
    dtype = vkt.result_type(a.dtype, b.dtype)
    assert_equal(vkt.asarray(a) @ vkt.asarray(b), a.astype(dtype) @ b.astype(dtype))


@pytest.mark.parametrize("name", TUNINGS)
def test_special_values_reach_only_their_own_sums(rng, tuned, name):
    a, b = values(rng, (41, 19)), values(rng, (19, 43))
    a[40, 18], a[3, 0], b[18, 42] = np.inf, np.nan, -np.inf
    with np.errstate(invalid="ignore"):
        expected = (a[:, :, None] * b).sum(axis=1)
    assert_equal(vkt.asarray(a, device=tuned(name)) @ b, expected)


@pytest.mark.parametrize(("side", "length"), [(1, 2**21 + 3), (8, 300_001), (40, 5000)])
def test_long_sums_stay_accurate(side, length):
    a = vkt.broadcast_to(vkt.asarray(0.1), (side, side, length))[0].contiguous()
    result = a @ vkt.ones((length, side))
    np.testing.assert_allclose(result.numpy(), float(np.float32(0.1)) * length, rtol=2e-5)


@pytest.mark.parametrize("dtype", ["f2", BFLOAT16], ids=str)
def test_half_types_accumulate_wide(dtype):
    ones = vkt.ones((9, 8192), dtype)
    for length in 1000, 1536, 8192:
        x = ones[:, :length]
        assert_equal(x @ x.T, np.full((9, 9), length, dtype))
    assert_equal(ones[0] @ ones[0], np.array(8192, dtype))


@pytest.mark.parametrize(
    ("name", "sums", "placement", "dtype"),
    cases(TUNINGS, [1, 3 * 2 * 40 * 36], [BUFFER, TEXTURE], ["f4", "f2", "u1", "?"], count=4),
)
def test_work_cut_into_pieces(rng, tuned, monkeypatch, name, sums, placement, dtype):
    device = tuned(name)
    monkeypatch.setattr(matmul_blocks, "ENOUGH_SUMS", sums)
    monkeypatch.setattr(matmul_blocks, "SLAB", 6)
    monkeypatch.setattr(matmul_blocks, "most_products", lambda *_: 9000)
    # The pass that adds partial results must reach two of them.
    monkeypatch.setattr(splitting, "MAX_REACH", 6000 if sums == 1 else 24000)
    a, b = values(rng, (2, 40, 47), dtype), values(rng, (2, 47, 36), dtype)
    x, y = placement.upload(a, device), placement.upload(b, device)
    before = device.stats().dispatches
    assert_equal(x[:, ::-1] @ y[:, ::-1], a[:, ::-1] @ b[:, ::-1])
    assert device.stats().dispatches - before >= a.size * 36 // 9000


def test_a_huge_product_is_planned_as_bounded_dispatches_or_refused():
    side, dtype = 2**13, np.dtype("f4")
    shapes = (side, side), (side, 1, side), (side, side)
    forms = [(row_major(shape), dtype) for shape in shapes]
    plan = matmul._plan(vkt.device()._runtime, *forms, dtype, 1, False).plan
    assert len(plan) == side**3 // matmul_blocks.most_products(vkt.device()._runtime, forms)
    assert min(dispatch.work for dispatch in plan) >= BATCH_WORK
    wide = vkt.broadcast_to(vkt.ones(1), (16, 2**50))
    with pytest.raises(vkt.LimitError, match="products"):
        wide @ wide.T


def test_a_chain_of_products_takes_several_submits(rng):
    device, order = vkt.device(), rng.permutation(96)
    a = values(rng, (96, 96))
    x, shuffle = vkt.asarray(a), vkt.asarray(np.eye(96, dtype="f4")[:, order])
    before = device.stats().submits
    for _ in range(300):
        x, a = x @ shuffle, a[:, order]
    assert device.stats().submits - before >= 2
    assert_equal(x, a)


def test_a_new_shape_compiles_nothing():
    device = vkt.device()
    vkt.empty((40, 50)) @ vkt.empty((50, 60))
    compiled = device.stats().shaders_compiled
    vkt.empty((2, 77, 33)).mT @ vkt.empty((2, 77, 91))
    assert device.stats().shaders_compiled == compiled


@pytest.mark.parametrize(
    ("placement", "dtype", "right"),
    cases([BUFFER, TEXTURE], ["f4", "f2"], [(6, 9), (6,), (1100, 9), (2100, 9)], count=6),
)
def test_out_is_any_view(rng, placement, dtype, right):
    a, b = values(rng, (10, right[0])), values(rng, right)
    host = values(rng, (3, 21, 12), dtype)
    tensor = placement.upload(host)
    key = (slice(2), slice(19, 0, -2), slice(1, 10) if right[1:] else 4)
    out = tensor[key]
    assert vkt.matmul(a, b, out=out) is out
    host[key] = a @ b
    np.testing.assert_array_equal(tensor.numpy(), host)


def test_a_vector_s_product_goes_straight_into_a_row(rng):
    a, tensor = values(rng, (7, 7)), vkt.zeros((9, 7))
    vkt.matmul(a, a[0], out=tensor[3])
    assert_equal(tensor, np.outer(np.arange(9) == 3, a @ a[0]))


@pytest.mark.parametrize("placement", [BUFFER, TEXTURE], ids=str)
def test_out_may_overlap_the_operands(placement):
    x = placement.upload(np.tri(130, dtype="f4"))
    vkt.matmul(x, x, out=x)
    a = x.numpy()
    assert (a[129, 0], a.sum()) == (130, 374660)
    vkt.matmul(x, x[0], out=x[:, 0])
    a[:, 0] = a @ a[0]
    assert_same(x, a)


def test_operators_take_arrays_and_lists(rng):
    a, b = values(rng, (9, 9)), values(rng, (9, 9))
    x = vkt.asarray(a, device=device_with("minimum"))
    for other in b, b.tolist():
        assert_equal(x @ other, a @ b)
        assert_equal(other @ x, b @ a)
    assert (b @ x).device is x.device
    view = same = x[::2]
    view @= b
    a[::2] = a[::2] @ b
    assert view is same
    assert_equal(x, a)


@pytest.mark.parametrize("placement", [BUFFER, TEXTURE], ids=str)
@pytest.mark.parametrize(
    ("left", "right", "axes"),
    [
        ((3, 4, 5), (4, 5, 6), 2),
        ((3, 4, 5), (5, 2, 6), 1),
        ((3, 4), (2, 5), 0),
        ((), (), 0),
        ((3, 4), (3, 4), 2),
        ((3, 4, 5), (4, 9, 3), ([1, 0], [0, -1])),
        ((3, 4, 5), (2, 4, 6), (1, 1)),
        ((3, 0, 2), (0, 2, 4), 2),
    ],
    ids=str,
)
def test_tensordot(rng, placement, left, right, axes):
    a, b = values(rng, left), values(rng, right)
    result = vkt.tensordot(placement.upload(a), placement.upload(b), axes=axes)
    assert_equal(result, np.tensordot(a, b, axes))


@pytest.mark.parametrize("dtype", ["f4", "c8"])
@pytest.mark.parametrize(
    ("left", "right", "axis"),
    [((5,), (5,), -1), ((4, 5, 3), (5, 1), -2), ((9, 1, 4), (10, 4), -1), ((5, 3), (5, 3), 0)],
    ids=str,
)
def test_vecdot(rng, dtype, left, right, axis):
    a, b = values(rng, left, dtype), values(rng, right, dtype)
    result = vkt.vecdot(vkt.asarray(a), vkt.asarray(b), axis=axis)
    assert_equal(result, (a.conj() * b).sum(axis))


@pytest.mark.parametrize(
    ("left", "right"),
    [((), ()), ((), (3,)), ((4,), (4,)), ((2, 4), (4,)), ((4,), (3, 4, 2)), ((2, 5, 4), (3, 4, 2))],
    ids=str,
)
def test_dot_and_outer(rng, left, right):
    a, b = values(rng, left), values(rng, right)
    x, y = TEXTURE.upload(a), TEXTURE.upload(b)
    assert_equal(x.dot(b), np.dot(a, b))
    assert_equal(vkt.dot(x, y), np.dot(a, b))
    assert_equal(vkt.outer(x.T, y), np.outer(a.T, b))
    assert_equal(vkt.dot(2, vkt.asarray(b)), np.float32(2) * b)
    for name in "dot", "outer":
        expected = getattr(np, name)(a, b)
        out = vkt.empty(expected.shape)
        assert getattr(vkt, name)(a, y, out=out) is out
        assert_equal(out, expected)


def test_matrix_transpose_is_a_view(rng):
    a = values(rng, (2, 3, 4))
    x = vkt.asarray(a)
    assert vkt.matrix_transpose(x).storage is x.storage
    assert_same(vkt.matrix_transpose(x), a.swapaxes(1, 2))


@pytest.mark.parametrize(
    ("error", "words", "call"),
    [
        (ValueError, r"\(2, 3\) and \(2, 3\)", lambda x: x @ x),
        (ValueError, r"\(2, 3\) and \(1, 3\)", lambda x: x @ x[:1]),
        (ValueError, "0-d", lambda x: x @ 2),
        (ValueError, "0-d", lambda x: x[0, 0] @ x),
        (ValueError, r"\(2, 1, 3\) and \(3, 3, 1\)", lambda x: x[:, None] @ vkt.ones((3, 3, 1))),
        (TypeError, "unsupported operand", lambda x: x @ "text"),
        (ValueError, r"\(2, 3\).*\(2, 2\)", lambda x: vkt.matmul(x, x.T, out=x)),
        (ValueError, r"\(2, 3\).*\(2, 1\)", lambda x: operator.imatmul(x, vkt.ones((3, 1)))),
        (ValueError, "matrix", lambda x: operator.imatmul(x[:, :2], x[0, :2])),
        (TypeError, "same_kind", lambda x: operator.imatmul(x, vkt.ones((3, 3), "c8"))),
        (TypeError, "vTensor", lambda x: vkt.matmul(x, x.T, out=np.zeros((2, 2)))),
        (ValueError, "share", lambda x: vkt.matmul(x, x.T, out=x.as_strided((2, 2), (0, 1)))),
        (ValueError, "mix", lambda x: x @ x.T.to(device_with("staged+minimum"))),
        (ValueError, "not aligned", lambda x: vkt.dot(x, x)),
        (ValueError, r"\(2, 3\).*\(3, 3\)", lambda x: vkt.outer(x[0], x[1], out=x)),
        (ValueError, "not aligned", lambda x: vkt.tensordot(x, x.T)),
        (ValueError, "not aligned", lambda x: vkt.tensordot(x, x, axes=([0], [0, 1]))),
        (ValueError, "repeated", lambda x: vkt.tensordot(x, x, axes=([0, 0], [0, 0]))),
        (ValueError, "negative", lambda x: vkt.tensordot(x, x, axes=-1)),
        (ValueError, "pair", lambda x: vkt.tensordot(x, x, axes=(0, 0, 0))),
        (IndexError, "out of bounds", lambda x: vkt.tensordot(x, x, axes=3)),
        (ValueError, "not aligned", lambda x: vkt.vecdot(x, x[:, :1])),
        (ValueError, "broadcast", lambda x: vkt.vecdot(x, vkt.ones((4, 3)))),
        (np.exceptions.AxisError, "-2", lambda x: vkt.vecdot(x, x[0], axis=-2)),
        (ValueError, r"\(3,\)", lambda x: vkt.matrix_transpose(x[0])),
    ],
)
def test_bad_input_changes_nothing(error, words, call):
    x = vkt.ones((2, 3))
    with pytest.raises(error, match=words):
        call(x)
    assert_same(x, np.ones((2, 3), "f4"))
