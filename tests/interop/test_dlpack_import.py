"""`from_dlpack`, with NumPy and with capsules that no library would make."""

import contextlib
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from dlpack_peers import Asking, Producer, name_of, shared
from helpers import TEXTURE, assert_same, counting, device_with, skip_unless_it_imports, work_done
from strict_driver import Counting, Holding, Refusing, Reversing

import vkt

READ_ONLY, IS_COPIED = 1, 2
KEYS = [..., np.s_[::-1, ::-2], np.s_[1:, 3:], np.s_[2, 3, ...], np.s_[:0], np.s_[None, :, 1]]
INCREMENT = """#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Words { uint words[]; };
void main() { words[gl_GlobalInvocationID.x] += 0x01010101u; }
"""


@pytest.fixture
def sharing():
    """Makes current a device that imports host memory."""
    device = device_with()
    skip_unless_it_imports(device)
    with device:
        yield device


@pytest.fixture(params=[None, False], ids=["copied", "shared"])
def copy(request):
    if request.param is False:
        request.getfixturevalue("sharing")
    return request.param


def ints(shape=6):
    return counting(shape, "i4")


def test_strides_are_honoured(copy):
    array = ints((5, 7))
    for view in *(array[key] for key in KEYS), array.T:
        assert_same(vkt.from_dlpack(view, copy=copy), view)


@pytest.mark.parametrize("version", [None, (1, 0), (1, 99)])
def test_what_only_other_producers_say(copy, version):
    for shape, strides, byte_offset, expected in [
        ((3,), None, 8, [2, 3, 4]),
        ((3,), (-2,), 20, [5, 3, 1]),
        ((2, 2), (0, 1), 4, [[1, 2], [1, 2]]),
        ((1, 2), (2**62, 3), 0, [[0, 3]]),
        (None, None, 12, 3),
    ]:
        producer = Producer(ints(), shape, strides, byte_offset=byte_offset, version=version)
        assert vkt.from_dlpack(producer, copy=copy).tolist() == expected
        vkt.synchronize()
        assert producer.deleted == 1
    assert vkt.from_dlpack(Producer(ints(), (2, 0), data=None), copy=copy).shape == (2, 0)
    without_deleter = Producer(ints(), (2,), version=version)
    without_deleter.managed.deleter = None
    assert vkt.from_dlpack(without_deleter, copy=copy).tolist() == [0, 1]


@pytest.mark.parametrize("copy", [None, True])
def test_a_copy_is_independent_and_lets_go_at_once(copy):
    producer = Producer(ints(), (6,), flags=READ_ONLY)
    t = vkt.from_dlpack(producer, copy=copy, device=device_with("staged"))
    assert (producer.deleted, t.device) == (1, device_with("staged"))
    producer.array[:] = -1
    t[0] = 9
    assert t.tolist() == [9, 1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"version": (2, 0)}, "DLPack 2.0"),
        ({"lanes": 4}, "4 lanes"),
        ({"code": 10, "bits": 8}, "code 10"),
        ({"code": 5, "bits": 32}, "32 bits"),
        ({"bits": 4}, "4 bits"),
        ({"device_type": 2}, "device type 2"),
        ({"device_type": 7}, "device type 7"),
        ({"data": None}, "no data"),
        ({"shape": (-1,)}, "negative"),
        ({"shape": (1,) * 33}, "32 dimensions"),
        ({"shape": None, "ndim": 1}, "no shape"),
    ],
)
def test_a_refused_capsule_is_left_to_its_producer(fields, cause):
    producer = Producer(ints(), **{"shape": (1,)} | fields)
    with pytest.raises(BufferError, match=cause):
        vkt.from_dlpack(producer)
    assert (name_of(producer.capsule), producer.deleted) == (b"dltensor_versioned", 0)


def test_a_capsule_is_consumed_once():
    producer = Producer(ints(), (6,), version=None)
    vkt.from_dlpack(producer)
    assert name_of(producer.capsule) == b"used_dltensor"
    with pytest.raises(BufferError, match="consumed"):
        vkt.from_dlpack(producer)
    assert producer.deleted == 1


def test_what_is_no_producer():
    with pytest.raises(AttributeError, match="asarray"):
        vkt.from_dlpack([1, 2])
    producer = Producer(ints(), (6,))
    producer.capsule = 5
    with pytest.raises(TypeError, match="no DLPack capsule"):
        vkt.from_dlpack(producer)


def test_another_devices_array_is_asked_for_on_the_cpu():
    producer = Producer(ints(), (6,), flags=IS_COPIED)
    producer.device = 2, 0
    assert_same(vkt.from_dlpack(producer), ints())
    assert producer.options == {"max_version": (1, 0), "dl_device": (1, 0)}


def test_a_vtensor_gives_a_view():
    t = TEXTURE.upload(ints((2, 3)))[::-1]
    for copy in None, False:
        view = vkt.from_dlpack(t, copy=copy, device=t.device)
        assert view is not t
        assert view.storage is t.storage
    other = device_with("minimum" if t.device is device_with() else None)
    for made in vkt.from_dlpack(t, copy=True), vkt.from_dlpack(t, device=other):
        assert made.storage is not t.storage
        assert_same(made, ints((2, 3))[::-1])
    with pytest.raises(BufferError, match="is a copy"):
        vkt.from_dlpack(t, device=other, copy=False)


def test_importing_while_tracing_raises():
    assert_same(vkt.jit(vkt.from_dlpack)(vkt.asarray(ints())), ints())
    with pytest.raises(vkt.Error, match="tracing"):
        vkt.jit(lambda: vkt.from_dlpack(ints()))()


@pytest.mark.parametrize("tag", ["minimum", "staged", "raspberry-pi-5"])
def test_tags_without_the_extension_refuse_to_share(tag):
    producer = Producer(ints(), (6,))
    with pytest.raises(BufferError, match="VK_EXT_external_memory_host"):
        vkt.from_dlpack(producer, device=device_with(tag), copy=False)


def test_what_else_cannot_be_shared(sharing):
    with pytest.raises(BufferError, match="exported a copy"):
        vkt.from_dlpack(Producer(ints(), (6,), flags=IS_COPIED), copy=False)
    with pytest.raises(BufferError, match="no multiple"):
        vkt.from_dlpack(Producer(ints(), (2,), byte_offset=1), copy=False)
    assert vkt.from_dlpack(Producer(ints(), (1,), byte_offset=3)).item() == 256


@pytest.mark.parametrize("start", [0, 1, 4095, 4096 + 255])
def test_writes_reach_the_array_and_none_of_its_neighbours(sharing, start):
    whole = np.full(5 * 4096, 200, "u1")
    start += -whole.ctypes.data % 4096
    array, expected = whole[start : start + 4099], whole.copy()
    before = work_done(sharing)
    t = vkt.from_dlpack(array, copy=False)
    assert work_done(sharing) == before
    array[:] = 3
    t += 1
    vkt.synchronize()
    expected[start : start + 4099] = 4
    assert_same(whole, expected)
    skip = -start % 4
    vkt.Kernel(INCREMENT)(t[skip : skip + 4096].view("u4"), threads=1024)
    vkt.synchronize()
    expected[start + skip :][:4096] = 5
    assert_same(whole, expected)
    for offset in t.offset - 1, t.offset + 4099:
        with pytest.raises(ValueError, match="outside"):
            t.as_strided((1,), (1,), offset)


def test_read_only_memory_is_never_written(sharing):
    producer = Producer(ints(), (6,), flags=READ_ONLY)
    t, other = vkt.from_dlpack(producer, copy=False), vkt.asarray(ints() + 9)

    @vkt.jit
    def increment(x):
        x += 1

    increment(other)
    for write in [
        lambda: t.copyfrom(ints() + 9),
        lambda: t.copyfrom(other),
        lambda: t.copyfrom(0),
        lambda: t[::-2].copyfrom(ints(3)),
        lambda: t.__setitem__([1], 9),
        lambda: vkt.add(other, other, out=t),
        lambda: increment(t),
        lambda: vkt.Kernel(INCREMENT)(t.view("u4"), threads=6),
    ]:
        for idle in True, False:
            vkt.synchronize() if idle else t.copy()
            with pytest.raises(ValueError, match="read-only"):
                write()
    assert_same(t + 1, ints() + 1)
    assert_same(producer.array, ints())
    with pytest.raises(BufferError, match="read-only"):
        t.__dlpack__(copy=False)
    with contextlib.suppress(BufferError):  # from an old NumPy, which has only legacy capsules
        assert not shared(t).flags.writeable


def test_the_deleter_waits_for_the_last_command_and_the_free(sharing, monkeypatch):
    holding = Holding(sharing).install(monkeypatch)
    producer, seen = Producer(ints(), (6,)), []
    try:
        result = vkt.empty(6, dtype="i4")
        before = sharing.stats().allocations
        producer.on_delete = lambda: seen.append(sharing.stats().allocations)
        result[...] = vkt.from_dlpack(producer, copy=False)
        assert sharing.stats().allocations == before + 1
        with sharing._runtime.stream.lock:
            sharing._runtime.stream.submit()
        vkt.empty(0)
        assert producer.deleted == 0
    finally:
        holding.release()
    assert_same(result, ints())
    vkt.empty(0)  # any allocation looks for finished imports
    assert (producer.deleted, seen) == (1, [before])


def test_a_view_or_an_export_keeps_the_producers_memory(sharing):
    array = ints()
    alive = weakref.ref(array)
    host = shared(vkt.from_dlpack(array, copy=False)[2:])
    del array
    sharing.empty_cache()
    assert alive() is not None
    assert host.tolist() == [2, 3, 4, 5]
    del host
    vkt.synchronize()
    assert alive() is None


def test_a_refused_import_leaks_nothing(sharing, monkeypatch):
    producer = Producer(ints(), (6,))
    driver = Counting().install(monkeypatch)
    driver.vkAllocateMemory = Refusing(2).vkAllocateMemory
    before = sharing.stats().allocations
    with pytest.raises(vkt.OutOfMemoryError):
        vkt.from_dlpack(producer, copy=False)
    assert (driver.live["Buffer"], sharing.stats().allocations, producer.deleted) == (0, before, 1)


def test_two_imports_of_one_array_are_ordered(sharing, monkeypatch):
    array = ints()
    first, second = (vkt.from_dlpack(array, copy=False) for _ in range(2))
    Reversing().install(monkeypatch)
    first[...] = 0
    assert second.copy().tolist() == [0] * 6


def test_shared_memory_comes_back_as_its_storage(sharing):
    t = vkt.from_dlpack(ints((2, 3)), copy=False)
    back = vkt.from_dlpack(Asking(t[1, ::2], copy=False), copy=False)
    assert back.storage is t.storage
    assert back.tolist() == [3, 5]


def test_threads_share_and_let_go_together(sharing):
    def work(seed):
        producers = [Producer(ints() + seed + k, (6,)) for k in range(40)]
        for producer in producers:
            t = vkt.from_dlpack(producer, device=sharing, copy=False)
            assert_same(shared(t.copy()), producer.array)
        return producers

    with ThreadPoolExecutor(4) as threads:
        done = [producer for each in threads.map(work, range(4)) for producer in each]
    vkt.synchronize()
    assert {producer.deleted for producer in done} == {1}
