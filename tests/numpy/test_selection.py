"""take, take_along_axis, nonzero, argwhere, where and repeat, against NumPy."""

import numpy as np
import pytest
from helpers import (
    BUFFER,
    DTYPES,
    PLACEMENTS,
    TARGET_TAGS,
    TEXTURE,
    assert_same,
    cases,
    confirm_absent,
    counting,
    device_with,
    random_array,
)
from random_views import random_recipe

import vkt
from vkt._kernels.indexing import compaction

SWEEP = cases(
    DTYPES, PLACEMENTS, TARGET_TAGS, count=15, full_count=30, where=lambda d, p, _: p.holds(d)
)


def assert_all_same(actual, expected):
    assert isinstance(actual, tuple)
    for ours, theirs in zip(actual, expected, strict=True):
        assert_same(ours, theirs)


@pytest.mark.parametrize(("dtype", "placement", "tag"), SWEEP)
def test_every_function_on_a_random_view(rng, dtype, placement, tag):
    device, shape = device_with(tag), (5, 7)
    if confirm_absent(device, dtype):
        return
    base, key, axes = random_recipe(rng, shape)
    host = random_array(rng, base, dtype)
    host[rng.random(base) < 0.4] = 0
    array, tensor = (each[key].transpose(axes) for each in (host, placement.upload(host, device)))
    axis = int(rng.integers(-2, 2))
    index, counts = rng.integers(-5, 5, shape), rng.integers(0, 4, shape[axis])
    on_index, on_counts = (vkt.asarray(each, device=device) for each in (index, counts))
    assert_same(vkt.take(tensor, on_index[0], axis=axis), np.take(array, index[0], axis))
    assert_same(
        vkt.take_along_axis(tensor, on_index, axis=axis), np.take_along_axis(array, index, axis)
    )
    assert_same(vkt.repeat(tensor, on_counts, axis=axis), np.repeat(array, counts, axis))
    with np.errstate(invalid="ignore"):
        assert_all_same(vkt.nonzero(tensor), np.nonzero(array.astype(bool)))


@pytest.mark.parametrize("shape", [(), (0,), (6,), (2, 0), (2, 3, 4), (2, 2) + (1,) * 30], ids=len)
def test_methods_and_odd_shapes(shape):
    array = counting(shape) % np.float32(3)
    tensor = vkt.asarray(array)
    assert_same(vkt.argwhere(tensor), np.argwhere(array).astype("i8"))
    assert_same(vkt.argwhere(tensor + 1), np.argwhere(array + 1).astype("i8"))
    if shape:
        assert_all_same(tensor.nonzero(), array.nonzero())
        assert_all_same(vkt.where(tensor), np.where(array))
    for axis in None, 0, -1:
        size = array.size if axis is None or not shape else shape[axis]
        for counts in 0, 3, [2], np.arange(size) % 3, np.zeros(size, "u1"):
            assert_same(tensor.repeat(counts, axis), array.repeat(counts, axis))
            assert_same(tensor.repeat(vkt.asarray(counts), axis), array.repeat(counts, axis))
        for index in [[], -1, [0, -1, 0]] if size else [[]]:
            assert_same(tensor.take(index, axis), array.take(index, axis))


@pytest.mark.parametrize(
    ("size", "start", "share"),
    cases([1, 16, 17, 32, 33, 300_007], [0, 3, 16], [0, 0.1, 1], count=12),
)
def test_nonzero_reads_only_its_own_bytes(rng, size, start, share):
    padded = np.full(size + 64, 255, "u1")
    inside = slice(start, start + size)
    padded[inside] = rng.choice([1, 2, 128, 255], size) * (rng.random(size) < share)
    assert_all_same(vkt.nonzero(vkt.asarray(padded).view(bool)[inside]), padded[inside].nonzero())


def test_take_along_axis_broadcasts_both_ways(rng):
    array, index = counting((3, 1, 5)), rng.integers(-5, 5, (1, 4, 2))
    for given in index, index.tolist(), TEXTURE.upload(index.astype("i1")):
        assert_same(
            vkt.take_along_axis(vkt.asarray(array), given), np.take_along_axis(array, index, -1)
        )


def test_many_and_long_repeats(rng):
    counts = rng.integers(0, 3, 70_000).astype("u4")
    counts[5] = 100_000
    array = counting(counts.shape)
    assert_same(vkt.repeat(vkt.asarray(array), vkt.asarray(counts)), np.repeat(array, counts))


@pytest.mark.parametrize("placement", [BUFFER, TEXTURE], ids=str)
def test_where_broadcasts_promotes_and_keeps_bits(rng, placement):
    condition, a = rng.integers(0, 3, (4, 1, 6)).astype("i1"), random_array(rng, (5, 6), "f4")
    b = random_array(rng, 6, "i2")
    on_condition, on_a, on_b = map(placement.upload, (condition, a, b))
    assert_same(vkt.where(on_condition, on_a, on_b), np.where(condition, a, b))
    assert_same(vkt.where(on_condition, 0, on_b), np.where(condition, np.int16(0), b))


@pytest.mark.parametrize(
    ("code", "error", "message"),
    [
        ("vkt.take(t, [12])", IndexError, "index 12 .* size 12"),
        ("vkt.take(t, [0], axis=2)", np.exceptions.AxisError, "2"),
        ("vkt.take(t, 4, axis=1)", IndexError, "index 4 .* axis 1 with size 4"),
        ("vkt.take(None, [0])", TypeError, "takes a tensor"),
        ("t.take([0.5])", TypeError, "float"),
        ("vkt.take_along_axis(t, [0])", ValueError, r"\(1,\).*\(3, 4\)"),
        ("vkt.take_along_axis(t, [[0], [0]])", IndexError, "broadcast"),
        ("vkt.take_along_axis(t, [[4]])", IndexError, "index 4 .* axis 1"),
        ("vkt.take_along_axis(t, t)", IndexError, "float32"),
        ("vkt.nonzero(t[0, 0])", ValueError, "0-d"),
        ("vkt.where(t, 1)", ValueError, "both"),
        ("vkt.where(t, t.T, 1)", ValueError, r"\(4, 3\)"),
        ("t.repeat(-1)", ValueError, "negative"),
        ("t.repeat([1, -2, 1], 0)", ValueError, "-2"),
        ("t.repeat(vkt.asarray([5, -2, 1], dtype='i1'), 0)", ValueError, "-2"),
        ("t.repeat(vkt.asarray([2**63 - 1, 2**63 - 1, 3]), 0)", ValueError, "too big"),
        ("t.repeat(vkt.asarray([2**40, 1, 1]), 0)", vkt.LimitError, "max_allocation_size"),
        ("t.repeat(2**62)", ValueError, "too big"),
        ("t.repeat([1, 2], 0)", ValueError, r"\(2,\).*\(3,\)"),
        ("t.repeat([1.5])", TypeError, "float"),
        ("t.repeat(2, 2)", np.exceptions.AxisError, "2"),
    ],
)
def test_bad_arguments(code, error, message):
    with pytest.raises(error, match=message):
        exec(code, {"t": vkt.ones((3, 4)), "vkt": vkt})


@pytest.mark.parametrize("count", [-8, 4])
def test_an_impossible_count_from_a_faulty_device_is_an_error(monkeypatch, count):
    monkeypatch.setattr(compaction, "download", lambda _: count)
    with pytest.raises(vkt.Error, match=f"counted {count} elements.*vkt selftest"):
        vkt.nonzero(vkt.ones(3))
