"""sort and argsort against NumPy's stable sort, bit for bit."""

import numpy as np
import pytest
from helpers import (
    BUFFER,
    DTYPES,
    FULL_SWEEP,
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
from ordering import comparable, with_ties
from random_views import random_recipe

import vkt
from vkt._kernels.launch import splitting
from vkt._kernels.sort import planner, radix
from vkt._kernels.sort.rows import Rows

RADIX = TUNINGS["gpu"]._replace(sort="radix")


def assert_sorts(x, host, axis=-1, descending=False):
    keys = comparable(host)
    if descending:  # NaNs stay last
        keys = -keys if keys.dtype.kind in "fc" else ~keys
    order = np.argsort(keys, axis, kind="stable")
    assert_same(vkt.argsort(x, axis=axis, descending=descending), order)
    result = vkt.sort(x, axis=axis, descending=descending)
    assert_same(result, np.take_along_axis(host, order, axis))
    assert result.contiguous() is result


@pytest.mark.parametrize(
    ("dtype", "placement", "tag"),
    cases(
        DTYPES if FULL_SWEEP else ["?", "i2", "u4", "i8", "f2", "f4", "f8", "c8"],
        PLACEMENTS if FULL_SWEEP else [BUFFER, TEXTURE],
        TARGET_TAGS,
        count=8,
        full_count=20,
        where=lambda dtype, placement, _: placement.holds(dtype),
    ),
)
def test_views(rng, dtype, placement, tag):
    device = device_with(tag)
    if confirm_absent(device, dtype):
        return
    base, key, axes = random_recipe(rng, (5, 61))
    host = with_ties(rng, base, dtype)
    x = placement.upload(host, device)[key].transpose(axes)
    for axis, descending in (0, False), (-1, False), (1, True):
        assert_sorts(x, host[key].transpose(axes), axis, descending)


@pytest.mark.parametrize(
    ("tuning", "dtype", "tag"),
    cases(TUNINGS, ["f4", "i1", "c16"], [None, "minimum"], count=3, full_count=6),
)
def test_lengths_around_every_boundary(rng, tuned, tuning, dtype, tag):
    device = tuned(tuning, tag)
    dtype = dtype if device.features.float64 else dtype.replace("c16", "c8")
    for length in 1, 2, 7, 8, 9, 16, 33, 255, 256, 257, 1024, 2047, 2049, 4096, 9001:
        host = with_ties(rng, (1 + 3000 // length, length), dtype)
        assert_sorts(vkt.asarray(host, device=device)[1:], host[1:], descending=length % 3 == 0)
        assert_sorts(vkt.asarray(host[0], device=device), host[0])


@pytest.mark.parametrize("tuning", TUNINGS)
def test_input_that_has_an_order_already(tuned, tuning):
    device, ramp = tuned(tuning), np.arange(10_000, dtype="f4")
    for host in ramp, ramp[::-1], ramp * 0, abs(ramp - 5000), ramp % 256:
        assert_sorts(vkt.asarray(host, device=device), host)


@pytest.mark.slow
def test_a_long_row(rng):
    host = random_array(rng, 1_500_001, "f4")
    assert_sorts(vkt.asarray(host), host)


@pytest.mark.parametrize("shape", [(0,), (0, 3), (3, 0), (1,), (3, 1, 2), (2,) + (1,) * 30 + (3,)])
def test_odd_shapes(rng, shape):
    host = rng.random(shape, "f4")
    for axis in 0, -1, None:
        assert_same(vkt.sort(vkt.asarray(host), axis=axis), np.sort(host, axis))
        assert_same(vkt.asarray(host).argsort(axis), host.argsort(axis))


def test_a_broadcast_source():
    host = np.array([[3], [1], [2]], "f4")
    x, host = vkt.broadcast_to(vkt.asarray(host), (3, 20)), np.broadcast_to(host, (3, 20))
    for axis in 0, 1:
        assert_sorts(x, host, axis)


@pytest.mark.parametrize("placement", [BUFFER, TEXTURE], ids=str)
def test_in_place_through_a_view(rng, placement):
    host = with_ties(rng, (3, 40, 5), "f4")
    x = placement.upload(host)
    assert x[1:, ::-2].sort(1) is None
    host[1:, ::-2].sort(1, kind="stable")
    assert_same(x, host)


def test_the_source_is_left_alone(rng):
    host = rng.random(100, "f4")
    x = vkt.asarray(host)
    assert not vkt.shares_memory(vkt.sort(x[:1]), x)
    assert_sorts(x, host)
    assert_same(x, host)


@pytest.mark.parametrize("tuning", TUNINGS)
def test_work_cut_into_pieces(rng, tuned, monkeypatch, tuning):
    device = tuned(tuning)
    monkeypatch.setattr(splitting, "MAX_ELEMENTS", 2**15)
    for shape in (2, 9001), (700, 21):
        host = with_ties(rng, shape, "f4")
        assert_sorts(vkt.asarray(host, device=device), host)


@pytest.mark.parametrize(
    ("dtype", "tag"),
    cases(
        [d for d in DTYPES if d.kind != "c"] if FULL_SWEEP else ["i1", "f8"],
        [None, "minimum"],
        count=2,
        full_count=14,
        where=lambda dtype, tag: not (tag and dtype == "f8"),
    ),
)
def test_radix_around_a_tile_and_at_odd_addresses(rng, retune, dtype, tag):
    device = retune(RADIX, tag)
    if confirm_absent(device, dtype):
        return
    for length in 1, 19, 3839, 3840, 3841:
        host = with_ties(rng, (3, length), dtype)
        assert_sorts(vkt.asarray(host, device=device)[1:], host[1:], descending=length % 3 != 1)


def test_radix_blocks_of_many_tiles(rng, retune, monkeypatch):
    """Equal keys fill a block's 16-bit counts, and NaNs share their digit with spare places."""
    monkeypatch.setattr(radix, "_ENOUGH_BLOCKS", 1)
    host = np.stack([with_ties(rng, 70_001, "f4"), np.full(70_001, np.nan, "f4")])
    assert_sorts(vkt.asarray(host, device=retune(RADIX)), host)


def test_radix_cut_into_pieces(rng, retune, monkeypatch):
    device = retune(RADIX)
    monkeypatch.setattr(splitting, "MAX_ELEMENTS", 2**14)
    for shape in (2, 9001), (5, 21):
        host = with_ties(rng, shape, "f4")
        assert_sorts(vkt.asarray(host, device=device), host)


def test_radix_leaves_its_source_alone_and_replays(rng, retune):
    device = retune(RADIX)
    sorts = vkt.jit(lambda x: (vkt.sort(x), vkt.argsort(x, axis=0)))
    for _ in range(3):
        host = with_ties(rng, (3, 5), "f4")
        values, order = sorts(x := vkt.asarray(host, device=device))
        assert_same(values, np.take_along_axis(host, np.argsort(host, kind="stable"), -1))
        assert_same(order, np.argsort(host, 0, kind="stable"))
        assert_same(x, host)


@pytest.mark.parametrize(
    ("tuning", "shape", "dtype", "by_radix"),
    [
        ("gpu", (1, 2**24), "f4", True),
        ("gpu", (64, 2**18), "f4", True),
        ("gpu", (1024, 2**14), "u1", True),
        ("gpu", (1, 2**17), "f4", False),  # its barriers would outweigh the bytes
        ("gpu", (4096, 4096), "f4", False),
        ("gpu", (16, 2**20), "i8", False),
        ("gpu", (1, 2**26), "c8", False),
        ("cpu", (1, 2**24), "f4", False),
    ],
)
def test_which_rows_go_by_radix(tuned, tuning, shape, dtype, by_radix):
    rows = Rows(*shape, 0, np.dtype(dtype), descending=False, indexed=False)
    assert planner._prefers_radix(tuned(tuning)._runtime, rows) == by_radix


def test_a_new_shape_compiles_nothing():
    vkt.sort(vkt.asarray(np.zeros(5, "f4")))
    before = vkt.device().stats().shaders_compiled
    vkt.sort(vkt.asarray(np.zeros((3, 5000), "f4")))
    assert vkt.device().stats().shaders_compiled == before


def test_bad_input():
    x = vkt.zeros((2, 3))
    for function in vkt.sort, vkt.argsort, vkt.vTensor.sort, vkt.vTensor.argsort:
        with pytest.raises(np.exceptions.AxisError):
            function(x, axis=2)
    with pytest.raises(np.exceptions.AxisError):
        vkt.sort(x[0, 0])
    assert_same(vkt.argsort(x[0, 0]), np.argsort(np.float32(0)))
    with pytest.raises(TypeError):
        x.sort(None)
    with pytest.raises(ValueError, match="cannot write"):
        vkt.broadcast_to(x, (4, 2, 3)).sort()
    with pytest.raises(vkt.LimitError, match=str(2**30 + 1)):
        vkt.sort(vkt.broadcast_to(x[0, 0], 2**30 + 1))
    with pytest.raises(TypeError, match="takes a tensor, an array or numbers"):
        vkt.sort("12")
