"""Copies on the device: between storages and layouts, under overlap, and fills."""

import numpy as np
import pytest
from helpers import (
    BUFFER,
    DTYPES,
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
from vkt import MemoryLayout, StorageType

# One on each side of the size at which the tuned kernels take over.
SHAPES = [(2, 5, 3, 7), (2, 5, 23, 29)]


@pytest.mark.parametrize(
    ("source", "destination", "shape"), cases(PLACEMENTS, PLACEMENTS, SHAPES, count=16)
)
def test_copy_between_placements(source, destination, shape, rng):
    data = random_array(rng, shape, "f4")
    t = source.upload(data)
    before = work_done(t.device)
    result = t.to(**destination.keywords)
    assert work_done(t.device)[2:] == before[2:]
    assert result.storage_type is StorageType[destination.storage.upper()]
    assert result.memory_layout is MemoryLayout[destination.layout.upper()]
    assert_same(result, data)


@pytest.mark.parametrize(
    ("source", "destination", "dtype"),
    cases(PLACEMENTS, PLACEMENTS, ["u1", "f2", "f4"], count=9, full_count=18),
)
def test_copy_of_a_window_leaves_its_surroundings(source, destination, dtype, rng):
    old, new = (random_array(rng, (9, 37, 43), dtype) for _ in range(2))
    t = destination.upload(old)
    t[1:7, 3:34, 5:42] = source.upload(new)[2:8, 1:32, 2:39]
    old[1:7, 3:34, 5:42] = new[2:8, 1:32, 2:39]
    assert_same(t, old)


PERMUTATIONS = {
    "odd_matrix": ((67, 131), (1, 0)),
    "even_matrix": ((64, 128), (1, 0)),
    "thin_matrix": ((2, 4099), (1, 0)),
    "batch": ((3, 40, 56), (0, 2, 1)),
    "nchw_to_nhwc": ((2, 4, 24, 32), (0, 2, 3, 1)),
    "hwc_to_chw": ((41, 47, 3), (2, 0, 1)),
    "rows_move": ((11, 13, 32), (1, 0, 2)),
}


@pytest.mark.parametrize(
    ("name", "dtype", "tag"),
    cases(PERMUTATIONS, ["u1", "f2", "f4", "i8"], [None, "minimum"], count=10),
)
def test_permuted_copy(name, dtype, tag, rng):
    shape, axes = PERMUTATIONS[name]
    data = random_array(rng, shape, dtype)
    t = vkt.asarray(data, device=device_with(tag))
    assert_same(t.transpose(axes).contiguous(), data.transpose(axes))


@pytest.mark.parametrize(("dtype", "tag"), cases(["u1", "i2", "f4"], [None, "minimum"], count=3))
def test_rows_at_every_alignment(dtype, tag, rng):
    old, new = (random_array(rng, (5, 1040), dtype) for _ in range(2))
    t, source = (vkt.asarray(data, device=device_with(tag)) for data in (old, new))
    for to, start, length in [(0, 0, 1024), (0, 0, 1021), (4, 8, 1028), (1, 1, 1031), (3, 2, 1024)]:
        t[:, to : to + length] = source[:, start : start + length]
        old[:, to : to + length] = new[:, start : start + length]
        assert_same(t, old, f"{length} elements from {start} to {to}")


OVERLAPS = {
    "shift_right": lambda a: (a[:, 1:], a[:, :-1]),
    "shift_left": lambda a: (a[:, :-1], a[:, 1:]),
    "shift_down": lambda a: (a[1:], a[:-1]),
    "reverse": lambda a: (a, a[::-1, ::-1]),
    "transpose": lambda a: (a, a.T),
    "column_over_rows": lambda a: (a, a[:, 1]),
    "interleave": lambda a: (a[:, :-1:2], a[:, 1::2]),
    "itself": lambda a: (a[::2], a[::2]),
}


@pytest.mark.parametrize(
    ("overlap", "placement", "dtype", "size"),
    cases(OVERLAPS, PLACEMENTS, ["u1", "f4"], [7, 101], count=16, full_count=48),
)
def test_an_overlapping_copy_reads_before_it_writes(overlap, placement, dtype, size, rng):
    data = random_array(rng, (size, size), dtype)
    t = placement.upload(data)
    destination, source = OVERLAPS[overlap](t)
    destination[...] = source
    destination, source = OVERLAPS[overlap](data)
    destination[...] = source.copy()
    assert_same(t, data)


@pytest.mark.parametrize("size", [13, 10_007])
def test_an_overlapping_copy_between_item_sizes(size, rng):
    data = random_array(rng, size, "i4")
    t = vkt.asarray(data)
    t[...] = t.view("u1")[:size]
    assert_same(t, data.view("u1")[:size].astype("i4"))


def test_only_an_overlap_pays_for_a_temporary():
    t, other = vkt.zeros((8, 8)), vkt.zeros((8, 8))

    def commands(destination, source):
        before = sum(work_done(t.device)[:2])
        destination.copyfrom(source)
        return sum(work_done(t.device)[:2]) - before

    assert commands(t[:4], t[4:]) == commands(t[:4], other[4:])
    assert commands(t[:, ::2], t[:, 1::2]) == commands(t[:, ::2], other[:, 1::2])
    assert commands(t, t.T) > commands(t, other.T)


@pytest.mark.parametrize("placement", [BUFFER, TEXTURE], ids=str)
def test_calls_take_effect_in_order(placement, rng):
    mirrors = [random_array(rng, (8, 16), "i4") for _ in range(3)]
    tensors = [placement.upload(mirror) for mirror in mirrors]
    for step in range(300):
        (i, j), (row, other) = rng.integers(3, size=2), rng.integers(8, size=2)
        if step % 3 == 0:
            tensors[i][row] = tensors[j][other, ::-1]
            mirrors[i][row] = mirrors[j][other, ::-1].copy()
        elif step % 3 == 1:
            tensors[i][row] = mirrors[i][row] = random_array(rng, 16, "i4")
        else:
            tensors[i], mirrors[i] = tensors[i].copy(), mirrors[i].copy()
    for t, mirror in zip(tensors, mirrors, strict=True):
        assert_same(t, mirror)


@pytest.mark.parametrize("placement", PLACEMENTS, ids=str)
def test_copy_is_independent_and_keeps_storage_type_and_layout(placement):
    data = counting(SHAPES[0])
    t = placement.upload(data)
    copy = t.copy()
    t[...] = 0
    assert (copy.storage_type, copy.memory_layout) == (t.storage_type, t.memory_layout)
    assert_same(copy, data)


@pytest.mark.parametrize("placement", PLACEMENTS, ids=str)
def test_contiguous_and_to_return_the_tensor_where_nothing_changes(placement):
    t = placement.upload(counting(SHAPES[0]))
    assert t.to() is t
    assert t.to(storage_type=placement.storage) is t
    assert t.to(device=t.device, dtype=t.dtype, **placement.keywords) is t
    dense = t.contiguous()
    assert (dense is t) == (placement == BUFFER)
    assert (dense.storage_type, dense.strides) == (StorageType.BUFFER, (105, 21, 7, 1))
    assert_same(dense, counting(SHAPES[0]))


def test_to_a_new_storage_type_takes_its_default_layout():
    t = Placement("texture_2d", "height_packed").upload(counting(SHAPES[0]))
    assert t.to(storage_type="texture_3d").memory_layout is MemoryLayout.CHANNELS_PACKED
    assert t[0, 0].to(storage_type="texture_3d").memory_layout is MemoryLayout.WIDTH_PACKED
    assert t.to(storage_type="buffer").memory_layout is MemoryLayout.WIDTH_PACKED
    assert t.to(memory_layout="width_packed").storage_type is StorageType.TEXTURE_2D


def test_copyfrom_and_copyto_return_the_destination():
    source, destination = vkt.asarray(counting((2, 3))), vkt.zeros((2, 3))
    assert source.copyto(destination) is destination
    assert_same(destination, counting((2, 3)))
    assert destination.copyfrom(source[::-1]) is destination
    assert_same(destination, counting((2, 3))[::-1])
    assert destination.copyfrom(np.ones((2, 3), "f4")) is destination
    assert_same(destination, np.ones((2, 3), "f4"))


@pytest.mark.parametrize("shape", [(), (5,), (3, 1), (2, 1, 5), (1, 1, 2, 3, 5)], ids=str)
def test_assignment_broadcasts(shape):
    value, expected = counting(shape) + np.float32(1), np.zeros((2, 3, 5), "f4")
    expected[...] = value
    for source in (value, value.tolist(), vkt.asarray(value)):
        t = vkt.zeros(expected.shape)
        t[...] = source
        assert_same(t, expected)


@pytest.mark.parametrize(
    ("placement", "dtype", "shape"),
    cases(
        PLACEMENTS,
        DTYPES,
        SHAPES,
        count=15,
        full_count=60,
        where=lambda placement, dtype, shape: placement.holds(dtype),
    ),
)
def test_fills(placement, dtype, shape, rng):
    if confirm_absent(vkt.device(), dtype):
        return
    value = {"b": True, "i": -101, "u": 201, "c": 1.5 - 2j}.get(dtype.kind, -2.5)
    keywords = {"dtype": dtype, **placement.keywords}
    assert_same(vkt.ones(shape, **keywords), np.ones(shape, dtype))
    assert_same(vkt.zeros(shape, **keywords), np.zeros(shape, dtype))
    assert_same(vkt.full(shape, value, **keywords), np.full(shape, value, dtype))

    data = random_array(rng, shape, dtype)
    t = placement.upload(data)
    t[:, 1:, :, 1:-1] = data[:, 1:, :, 1:-1] = value
    assert_same(t, data)


@pytest.mark.parametrize(
    ("value", "dtype"),
    [
        (-0.0, "f4"),
        (1e-45, "f4"),
        (float("nan"), "f4"),
        (-float("inf"), "f2"),
        (2**24 + 1, "i4"),
        (2**63 - 1, "i8"),
        (-(2**63), "i8"),
        (2**64 - 1, "u8"),
        (-2.75, "i2"),
        (0.5, "bool"),
    ],
)
def test_a_fill_keeps_every_bit_of_its_value(value, dtype):
    assert_same(vkt.full(5, value, dtype=dtype), np.full(5, value, dtype))


def test_default_dtypes_of_fills():
    assert {make(2).dtype for make in (vkt.empty, vkt.zeros, vkt.ones)} == {vkt.float32}
    values = [True, 3, 2.5, np.float64(2.5), 1j, np.int16(3)]
    names = ["bool", "int64", "float32", "float32", "complex64", "int16"]
    assert [vkt.full(2, value).dtype.name for value in values] == names
