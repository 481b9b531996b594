"""The creation functions give what NumPy's give."""

import ml_dtypes
import numpy as np
import pytest
from helpers import (
    BFLOAT16,
    BUFFER,
    DTYPES,
    FULL_SWEEP,
    PLACEMENTS,
    TEXTURE,
    Placement,
    assert_same,
    cases,
    confirm_absent,
    counting,
    device_with,
    random_array,
    work_done,
)

import vkt

TAGS = [None, "minimum"]
# Each dtype is a shader of its own, so only the full sweep takes them all.
NUMBERS = DTYPES[1:] if FULL_SWEEP else [np.dtype(code) for code in ("u1", "i8", "f2", "f4", "c16")]
ITEM_SIZES = [np.dtype(code) for code in ("?", "f2", "f4", "i8", "c16")]
SOME = [BUFFER, Placement("texture_2d", "width_packed")]


def fits(dtype, placement, *_):
    return placement.holds(dtype)


def placed(tensor):
    return tensor.storage_type, tensor.memory_layout, tensor.device


@pytest.mark.parametrize(
    ("dtype", "placement", "tag"), cases(NUMBERS, SOME, TAGS, count=5, full_count=20, where=fits)
)
def test_arange_in_each_dtype(dtype, placement, tag):
    device = device_with(tag)
    if confirm_absent(device, dtype):
        return
    for arguments in (0,), (1,), (300,), (100, 3, -7), (5, 2), (0.5, 90.1, 0.3), (2.7, 99, 2.6):
        made = vkt.arange(*arguments, dtype=dtype, device=device, **placement.keywords_on(device))
        assert made.storage_type.value == placement.storage
        assert_same(made, np.arange(*arguments, dtype=dtype), arguments)


@pytest.mark.parametrize("tag", TAGS)
def test_arange_by_default(rng, tag):
    device = device_with(tag)
    for arguments in (7,), (-(2**63), 2**63 - 1, 2**60 + 1), (2**62, 2**62 + 9), (True, 4):
        expected = np.array(range(*arguments), np.int64)
        assert_same(vkt.arange(*arguments, device=device), expected, arguments)
    spans = [(-1, 1, 0.1), (1000, 1001, 0.001), (1e-30, 1, 0.01), (0, 1, np.inf), (3.0, 0, -1)]
    for start, stop in rng.normal(size=(20, 2)) * 10.0 ** rng.integers(-9, 9, (20, 2)):
        spans.append((start, stop, (stop - start) / 333.3))
    for span in spans:
        assert_same(vkt.arange(*span, device=device), np.arange(*span).astype("f4"), span)
    assert_same(vkt.arange(2, dtype=bool, device=device), [False, True])
    assert_same(vkt.arange(vkt.asarray(3), np.int8(9), np.array(2), device=device), [3, 5, 7])


@pytest.mark.slow
def test_arange_past_one_dispatch_and_past_exact_floats():
    n = 2**26 + 5
    assert_same(vkt.arange(n, dtype="f4")[-40:], np.arange(n, dtype="f4")[-40:])


@pytest.mark.parametrize(
    ("dtype", "placement", "tag"),
    cases([np.dtype(bool), *NUMBERS], SOME, TAGS, count=6, full_count=20, where=fits),
)
def test_linspace_in_each_dtype(dtype, placement, tag):
    device = device_with(tag)
    if confirm_absent(device, dtype):
        return
    spans = [(0, 100, 13), (99.5, 0.25, 300), (3, 3, 4), (2, 9, 1), (2, 9, 0), (1, 0.1, 2)]
    if dtype.kind != "u":
        spans.append((1 - 2j, 0.3 + 5j, 31) if dtype.kind == "c" else (-100, 17.3, 77))
    for span in spans:
        for endpoint in True, False:
            made = vkt.linspace(
                *span, endpoint, dtype=dtype, device=device, **placement.keywords_on(device)
            )
            assert_same(made, np.linspace(*span, endpoint, dtype=dtype), (span, endpoint))


@pytest.mark.parametrize("tag", TAGS)
def test_linspace_rounds_as_numpy_does_with_or_without_float64(rng, tag):
    device = device_with(tag)
    ends = rng.normal(size=(30, 2)) * 10.0 ** rng.integers(-30, 30, (30, 2))
    # Next to zero, all of a float32's digits come from how the doubles were rounded.
    spans = [(-x, x, 2 * n + 1) for n, x in enumerate(rng.random(100))]
    spans += [(a, b, 500) for a, b in ends] + [(0, np.inf, 4), (np.nan, 1, 3), (-1e39, 1e39, 9)]
    for span in spans:
        with np.errstate(all="ignore"):
            expected = np.linspace(*span).astype("f4")
        assert_same(vkt.linspace(*span, device=device), expected, span, any_nan=True)
    # As integers, large doubles show every digit.
    for a, b in rng.uniform(-(2.0**61), 2.0**61, (20, 2)):
        made = vkt.linspace(a, b, 999, dtype="i8", device=device)
        assert_same(made, np.linspace(a, b, 999, dtype="i8"))
    assert_same(vkt.linspace(0, 1j, device=device), np.linspace(0, 1j).astype("c8"))


@pytest.mark.parametrize(
    ("dtype", "placement", "tag"),
    cases(ITEM_SIZES, PLACEMENTS if FULL_SWEEP else SOME, TAGS, count=5, full_count=20, where=fits),
)
def test_diagonals_and_triangles(rng, dtype, placement, tag):
    device = device_with(tag)
    if confirm_absent(device, dtype):
        return
    keywords = {"device": device, **placement.keywords_on(device)}
    for arguments in (4,), (3, 7, 2), (7, 3, -5), (3, 3, 3), (0, 2), (2, 5, -9):
        expected = np.eye(*arguments, dtype=dtype)
        assert_same(vkt.eye(*arguments, dtype=dtype, **keywords), expected, arguments)
    assert_same(vkt.identity(3, dtype, **keywords), np.identity(3, dtype))
    array = random_array(rng, (2, 5, 7), dtype)
    tensor = placement.upload(array, device)
    for k in -9, -2, 0, 1, 7:
        assert_same(vkt.tril(tensor, k), np.tril(array, k), k)
        assert_same(vkt.triu(tensor.mT[::-1], k=k), np.triu(array.swapaxes(1, 2)[::-1], k), k)
    assert placed(vkt.tril(tensor, **placement.keywords_on(device))) == placed(tensor)


@pytest.mark.parametrize(("dtype", "placement"), cases(["u1", "f4"], SOME, count=2))
def test_large_triangles(rng, dtype, placement):
    array = random_array(rng, (301, 260), dtype)
    tensor = placement.upload(array)
    assert_same(vkt.triu(tensor, -17, **placement.keywords), np.triu(array, -17))
    assert_same(vkt.tril(tensor.T, 33), np.tril(array.T, 33))
    assert_same(vkt.tril(tensor[0]), np.tril(array[0]))
    assert_same(vkt.triu(tensor[:0], 10**30), array[:0])


@pytest.mark.parametrize("placement", PLACEMENTS, ids=str)
def test_like_keeps_device_storage_and_layout(placement):
    array = counting((2, 3, 5), "i2")
    tensor = placement.upload(array, device_with("minimum"))
    made = {0: vkt.zeros_like(tensor), 1: vkt.ones_like(tensor), 7: vkt.full_like(tensor, 7.5)}
    for value, result in made.items():
        assert_same(result, np.full_like(array, value))
        assert placed(result) == placed(tensor)
    other = vkt.empty_like(tensor, BFLOAT16)
    assert (other.shape, other.dtype, placed(other)) == (array.shape, BFLOAT16, placed(tensor))
    wide = vkt.ones_like(tensor, "i8", device=device_with())
    assert_same(wide, np.ones_like(array, "i8"))
    assert placed(wide)[::2] == (vkt.StorageType.BUFFER, device_with())
    assert placed(vkt.zeros_like(tensor, **TEXTURE.keywords)) == placed(
        TEXTURE.upload(array, tensor.device)
    )


def test_dtype_may_be_positional():
    assert_same(vkt.zeros(3, np.int8), np.zeros(3, np.int8))
    assert_same(vkt.ones(3, ml_dtypes.bfloat16), np.ones(3, BFLOAT16))
    assert_same(vkt.full(3, 2, "u2"), np.full(3, 2, "u2"))
    assert_same(vkt.asarray([1, 2], "f2"), np.asarray([1, 2], "f2"))
    assert vkt.empty(3, bool).dtype == bool


@pytest.mark.parametrize("indexing", ["xy", "ij"])
@pytest.mark.parametrize("count", range(4))
def test_meshgrid(indexing, count):
    arrays = [counting((3,), "f4"), counting((2, 2), "i4").T, counting((5,), "u1")[::-1]][:count]
    grids = vkt.meshgrid(*map(TEXTURE.upload, arrays), indexing=indexing)
    assert type(grids) is tuple
    for grid, expected in zip(grids, np.meshgrid(*arrays, indexing=indexing), strict=True):
        grid[...] = grid  # unlike a broadcast, it can be written
        assert_same(grid, expected)


def test_asarray_stacks_tensors_on_their_device():
    device = device_with("minimum")
    array = counting((2, 3))
    tensor = TEXTURE.upload(array, device)
    downloaded = work_done(device)[-1]
    made = vkt.asarray([[tensor[1], [7, 8, 9]], (array[0], [tensor[0, 2], 0.5, True]), tensor])
    assert (made.device, work_done(device)[-1]) == (device, downloaded)
    expected = [[array[1], [7, 8, 9]], [array[0], [2, 0.5, 1]], array]
    assert_same(made, np.array(expected, "f4"))
    moved = vkt.asarray([tensor, tensor], "i1", device=device_with(), **TEXTURE.keywords)
    assert_same(moved, np.array([array, array], "i1"))
    assert placed(moved) == placed(TEXTURE.upload(array, device_with()))


@pytest.mark.parametrize(
    ("source", "error", "message"),
    [
        ("vkt.arange(1, 5, 0)", ZeroDivisionError, "step"),
        ("vkt.arange(vkt.inf)", ValueError, "inf"),
        ("vkt.arange(vkt.nan)", ValueError, "nan"),
        ("vkt.arange(1e30)", ValueError, "too big"),
        ("vkt.arange(300, 310, dtype='u1')", OverflowError, "300"),
        ("vkt.arange(2**63 - 2, 2**63 + 2)", OverflowError, "int64"),
        ("vkt.arange(3, dtype=bool)", TypeError, "at most 2"),
        ("vkt.arange('3')", TypeError, "str"),
        ("vkt.arange(2j)", TypeError, "real"),
        ("vkt.linspace(0, 1, -1)", ValueError, "-1"),
        ("vkt.linspace(0, 1, 2.5)", TypeError, "float"),
        ("vkt.linspace(0, 1, dtype='f8', device=small)", vkt.UnsupportedError, "float32"),
        ("vkt.eye(-1)", ValueError, "negative"),
        ("vkt.eye(2, k=0.5)", TypeError, "float"),
        ("vkt.tril(t[0, 0])", TypeError, "dimension"),
        ("vkt.meshgrid(t, indexing='yx')", ValueError, "yx"),
        ("vkt.meshgrid(t, t.to(small))", ValueError, "mix devices"),
        ("vkt.ones_like(t, 'i8', storage_type='texture_2d')", vkt.UnsupportedError, "int64"),
        ("vkt.asarray([t, t[0]])", ValueError, r"\(2, 3\) and \(3,\)"),
        ("vkt.asarray([t, t.to(small)])", ValueError, "mix devices"),
        ("vkt.asarray([t[0, 0], 300], 'i1')", OverflowError, "300"),
        ("vkt.asarray([t], copy=False)", ValueError, "copy"),
    ],
)
def test_bad_input(source, error, message):
    names = {"vkt": vkt, "t": vkt.ones((2, 3), device=device_with())}
    with pytest.raises(error, match=message):
        eval(source, {**names, "small": device_with("minimum")})
