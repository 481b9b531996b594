"""Transfers from the host, to the host, and from one device to another."""

import array

import numpy as np
import pytest
from helpers import (
    BFLOAT16,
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
    work_done,
)

import vkt


@pytest.mark.parametrize(("tag", "dtype"), cases(TARGET_TAGS, DTYPES))
def test_a_round_trip_keeps_every_bit(tag, dtype, rng):
    device = device_with(tag)
    if confirm_absent(device, dtype):
        return
    for shape in [(), (0,), (1,), (3,), (7, 11), (100_003,)]:
        data = random_array(rng, shape, dtype)
        assert_same(vkt.asarray(data, device=device), data)


def fortran(data):
    return np.asfortranarray(data)


def strided(data):
    return np.repeat(data, 3, axis=-1)[..., 1::3]


def backwards(data):
    return np.flip(np.flip(data).copy())


def broadcast(data):
    return np.broadcast_to(data[:1], data.shape)


def read_only(data):
    return np.frombuffer(data.tobytes(), data.dtype).reshape(data.shape)


def unaligned(data):
    return np.frombuffer(b"\0" + data.tobytes(), data.dtype, offset=1).reshape(data.shape)


def big_endian(data):
    return data.byteswap().view(data.dtype.newbyteorder(">"))


def record_field(data):
    records = np.zeros(data.shape, [("flag", "u1"), ("value", data.dtype)])
    records["value"] = data
    return records["value"]


FORMS = [fortran, strided, backwards, broadcast, read_only, unaligned, big_endian, record_field]


@pytest.mark.parametrize(
    ("form", "placement", "tag"), cases(FORMS, [BUFFER, TEXTURE], [None, "staged"])
)
def test_any_host_array_gives_its_values(form, placement, tag, rng):
    device = device_with(tag)
    for dtype in filter(placement.holds, ["f4", "i2", "c8"]):
        host = form(random_array(rng, (3, 5, 7), dtype))
        expected = host.astype(dtype)
        assert_same(placement.upload(host, device), expected)
        t = vkt.zeros(host.shape, dtype=dtype, device=device, **placement.keywords_on(device))
        assert_same(t.copyfrom(host), expected)


@pytest.mark.parametrize("form", [fortran, strided, unaligned], ids=lambda form: form.__name__)
def test_bfloat16_host_arrays(form, rng):
    data = random_array(rng, (5, 7), BFLOAT16)
    assert_same(vkt.asarray(form(data)), data)


@pytest.mark.parametrize(
    ("value", "dtype"),
    [
        (True, "bool"),
        (-3, "i8"),
        (0.1, "f4"),
        (1 - 2j, "c8"),
        (np.float64(0.1), "f4"),
        (np.float16(0.1), "f2"),
        (np.uint8(200), "u1"),
        ([], "f4"),
        ([[], []], "f4"),
        ([[True], [False]], "bool"),
        ([[1, 2], [3, 2**62 + 1]], "i8"),
        (([1, 2.5], (True, 0.1)), "f4"),
        ([1, 2j], "c8"),
        (range(4), "i8"),
        ([np.arange(3, dtype="i2")] * 2, "i2"),
        (array.array("h", [1, -2]), "i2"),
        (memoryview(b"abc"), "u1"),
    ],
    ids=lambda value: value if isinstance(value, str) else type(value).__name__,
)
def test_python_objects_take_the_default_dtypes(value, dtype):
    assert_same(vkt.asarray(value), np.asarray(value, dtype))


@pytest.mark.parametrize("tag", [None, "minimum"])
def test_float64_arrays_never_narrow_unasked(tag):
    device, data = device_with(tag), np.array([0.1, 1 + 2.0**-40])
    assert_same(vkt.asarray(data, dtype="f4", device=device), data.astype("f4"))
    assert_same(vkt.zeros(2, device=device).copyfrom(data), data.astype("f4"))
    if not confirm_absent(device, "f8"):
        assert_same(vkt.asarray(data, device=device), data)
        assert_same(vkt.asarray(data.tolist(), dtype="f8", device=device), data)


def test_lists_go_straight_to_the_dtype_asked_for():
    assert vkt.asarray([2**64 - 1, 1], dtype="u8").tolist() == [2**64 - 1, 1]
    assert vkt.asarray([2.0**24 + 1], dtype="i4").tolist() == [2**24 + 1]
    t = vkt.zeros(2, dtype="i4")
    t[...] = [2.0**24 + 1, -1.5]
    assert t.tolist() == [2**24 + 1, -1]


def test_asarray_of_a_tensor_copies_only_when_it_must():
    data = counting((3, 5, 7))
    t = TEXTURE.upload(data)
    assert vkt.asarray(t) is vkt.asarray(t, dtype="f4", copy=False) is t
    for keywords in ({"copy": True}, {"storage_type": "buffer"}):
        result = vkt.asarray(t, **keywords)
        assert result.storage is not t.storage
        assert_same(result, data)
    for source, keywords in [(data, {}), (t, {"dtype": "i4"}), (t, {"storage_type": "buffer"})]:
        with pytest.raises(ValueError, match="copy"):
            vkt.asarray(source, copy=False, **keywords)


@pytest.mark.parametrize(("placement", "tag"), cases([BUFFER, TEXTURE], [None, "staged"]))
def test_a_host_array_may_change_once_the_call_returns(placement, tag):
    host = np.zeros((3, 5, 7), "f4")
    t = placement.upload(host, device_with(tag))
    snapshots = []
    for step in range(20):
        host[...] = step
        snapshots.append(t.copyfrom(host).copy())
    host[...] = -1
    for step, snapshot in enumerate(snapshots):
        assert_same(snapshot, np.full(host.shape, step, "f4"))


@pytest.mark.parametrize("placement", PLACEMENTS[:3] + PLACEMENTS[-1:], ids=str)
def test_a_download_is_an_independent_c_ordered_array(placement):
    data = counting((3, 5, 7))
    t = placement.upload(data)
    for host in (t.numpy(), np.asarray(t), np.array(t), t.T.numpy()):
        assert type(host) is np.ndarray
        assert host.flags.c_contiguous
        host[...] = -1
    kept = t.numpy()
    t[...] = 0
    t.device.synchronize()
    assert_same(kept, data)


def test_numpy_can_ask_for_a_dtype_but_not_for_no_copy():
    t = vkt.asarray(counting((4,)))
    assert_same(np.asarray(t, dtype="i2"), counting((4,), "i2"))
    with pytest.raises(ValueError, match="copy"):
        t.__array__(copy=False)


@pytest.mark.parametrize("tag", [None, "staged"])
def test_small_uploads_share_submits(tag, rng):
    device = device_with(tag)
    arrays = [random_array(rng, 1 + n % 50, "f4") for n in range(317)]
    device.synchronize()
    before = device.stats()
    tensors = [vkt.asarray(data, device=device) for data in arrays]
    after = device.stats()
    assert after.submits - before.submits < 10
    assert after.dispatches == before.dispatches
    assert after.bytes_uploaded - before.bytes_uploaded == sum(data.nbytes for data in arrays)
    for t, data in zip(tensors, arrays, strict=True):
        assert_same(t, data)


def test_a_download_moves_only_the_view():
    t = vkt.zeros((100, 100))
    before = t.device.stats().bytes_downloaded
    t[:, 3].numpy()
    assert t.device.stats().bytes_downloaded - before == 400


@pytest.mark.slow
@pytest.mark.parametrize("form", [read_only, fortran, big_endian], ids=lambda form: form.__name__)
def test_a_transfer_larger_than_the_staging_memory(form, rng):
    data = random_array(rng, (3, 2503, 2521), "u4")
    assert_same(vkt.asarray(form(data), device=device_with("staged")), data)


@pytest.mark.parametrize("placement", [BUFFER, TEXTURE], ids=str)
def test_transfers_between_devices(placement, rng):
    here, there = device_with(), device_with("staged")
    data = random_array(rng, (3, 5, 7), "f4")
    t = placement.upload(data, here)
    existing = [vkt.empty(data.shape, device=there) for _ in range(2)]
    moved = t.to(device=there)
    results = [
        moved,
        t.copyto(there),
        t.copyto(existing[0]),
        existing[1].copyfrom(t),
        vkt.asarray(t, device=there),
    ]
    t[...] = 0
    for result in results:
        assert result.device is there
        assert_same(result, data)
    assert (moved.storage_type, moved.memory_layout) == (t.storage_type, t.memory_layout)


def test_a_view_goes_to_a_view_on_another_device_with_a_cast(rng):
    data, expected = random_array(rng, (5, 7), "u1"), random_array(rng, (9, 5), "f4")
    t = vkt.asarray(expected, device=device_with("minimum"))
    vkt.asarray(data, device=device_with("staged")).T.copyto(t[1:-1, ::-1])
    expected[1:-1, ::-1] = data.T
    assert_same(t, expected)


def test_copyto_its_own_device_copies_without_the_host():
    t = vkt.asarray(counting((4,)))
    before = work_done(t.device)
    copy = t.copyto(t.device)
    assert work_done(t.device)[2:] == before[2:]
    assert copy.storage is not t.storage
    assert_same(copy, counting((4,)))
