"""Tensors at the device's allocation limit."""

import pytest
from helpers import assert_same, device_with, random_array

import vkt


@pytest.mark.slow
@pytest.mark.parametrize(("tag", "dtype"), [(None, "u1"), (None, "f4"), ("staged", "u1")])
def test_the_far_end_of_the_largest_tensor(tag, dtype, rng):
    device = device_with(tag)
    corner = random_array(rng, (67, 128), dtype)
    rows = (device.limits.max_allocation_size - 1) // corner[0].nbytes
    try:
        t = vkt.empty((rows, 128), dtype=dtype, device=device)
    except vkt.OutOfMemoryError:
        # A GPU may allow an allocation larger than its free memory.
        assert device.kind != "software"
        return
    start = random_array(rng, corner.shape, dtype)
    t[:67] = start
    t[-67:] = corner
    t[-1, -3:] = corner[-1, -3:] = 9
    t[-2:-9:-2, ::-3] = corner[-2:-9:-2, ::-3] = random_array(rng, (4, 43), dtype)
    assert_same(t[-67:].T, corner.T)

    # One stride spans the whole tensor.
    ends = t[:: rows - 1, 5:12]
    ends[...] = ends[::-1]
    start[0, 5:12], corner[-1, 5:12] = corner[-1, 5:12].copy(), start[0, 5:12].copy()
    assert_same(t[-67:], corner)
    assert_same(t[:67], start)

    del t, ends
    device.empty_cache()


@pytest.mark.parametrize("tag", [None, "minimum"])
@pytest.mark.parametrize("make", [vkt.empty, vkt.zeros, vkt.vTensor])
def test_one_byte_more_than_the_limit(make, tag):
    device = device_with(tag)
    limit = device.limits.max_allocation_size
    before = device.stats()
    with pytest.raises(vkt.LimitError, match="max_allocation_size"):
        make((limit + 1,), dtype="u1", device=device)
    with pytest.raises(vkt.LimitError, match="max_allocation_size"):
        make((limit // 4 + 1,), dtype="f4", device=device)
    assert device.stats().bytes_reserved <= before.bytes_reserved
    assert vkt.ones(2, device=device).tolist() == [1, 1]


def test_a_texture_within_its_extents_but_too_large():
    device = device_with()
    side = device.limits.max_image_dimension_3d
    with pytest.raises((vkt.LimitError, vkt.OutOfMemoryError), match=r"alloc|memory|at most"):
        vkt.empty((4 * side, side, side), storage_type="texture_3d", device=device)
    assert vkt.ones(2, device=device).tolist() == [1, 1]
