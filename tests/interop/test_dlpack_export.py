"""`__dlpack__`, with NumPy and a consumer that behaves as one in C."""

import ctypes
import textwrap
import threading
import weakref
from enum import Enum
from pathlib import Path

import numpy as np
import pytest
from dlpack_peers import LEGACY, VERSIONED, Asking, consume, contents, name_of, shared
from helpers import (
    BFLOAT16,
    DTYPES,
    TEXTURE,
    assert_same,
    confirm_absent,
    counting,
    device_with,
    random_array,
    run_python,
    work_done,
)

import vkt

HAS_VERSIONED = np.lib.NumpyVersion(np.__version__) >= "2.1.0"
CODES = {"i": 0, "u": 1, "f": 2, "V": 4, "c": 5, "b": 6}


@pytest.fixture
def device():
    found = device_with()
    if not found.memory.host_visible:
        pytest.skip("the host cannot see this device's memory")
    return found


def test_the_device_is_vulkan():
    kind, index = vkt.empty(1).__dlpack_device__()
    assert isinstance(kind, Enum)
    assert (kind, index) == (7, vkt.device().index)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype_keeps_its_bits(rng, dtype):
    if confirm_absent(vkt.device(), dtype):
        return
    array = random_array(rng, (3, 5), dtype)
    t = vkt.asarray(array)
    for version in None, (1, 0):
        capsule = t.__dlpack__(max_version=version)
        said = contents(capsule).tensor
        assert (said.code, said.bits, said.lanes) == (CODES[dtype.kind], 8 * dtype.itemsize, 1)
        assert (said.device_type, said.device_id) == (1, 0)
        assert ctypes.string_at(said.data + said.byte_offset, array.nbytes) == array.tobytes()
        assert_same(vkt.from_dlpack(Asking(t, max_version=version)), array)
    if dtype != BFLOAT16:
        assert_same(np.from_dlpack(t), array)


@pytest.mark.parametrize("tag", [None, "staged"])
def test_any_view_is_exported_as_an_independent_copy(tag):
    array = counting((2, 3, 4))
    for t in vkt.asarray(array, device=device_with(tag)), TEXTURE.upload(array, device_with(tag)):
        keys = [..., np.s_[::-1, 1:, ::2], np.s_[1, 2, 3], np.s_[:, :0]]
        copies = [np.from_dlpack(t[key]) for key in keys]
        t[...] = 0
        for key, copy in zip(keys, copies, strict=True):
            assert_same(copy, array[key])


@pytest.mark.parametrize("version", [None, (0, 8), (1, 0), (1, 9), (2, 0)])
@pytest.mark.parametrize("copy", [None, True, False])
def test_versions_and_flags(device, version, copy):
    capsule = vkt.empty(3, device=device).__dlpack__(max_version=version, copy=copy)
    if HAS_VERSIONED and version and version[0]:
        assert name_of(capsule) == VERSIONED
        assert (contents(capsule).major, contents(capsule).flags) == (1, 2 * (copy is not False))
    else:
        assert name_of(capsule) == LEGACY


def test_options_are_checked():
    t = vkt.empty(3)
    for cpu in 1, Enum("Type", "CPU").CPU:
        assert name_of(t.__dlpack__(dl_device=(cpu, 0), stream=None)) == LEGACY
    for other in (2, 0), (1, 1), t.__dlpack_device__():
        with pytest.raises(BufferError, match="only to the CPU"):
            t.__dlpack__(dl_device=other)
    with pytest.raises(ValueError, match="stream must be None"):
        t.__dlpack__(stream=1)
    for name, value in ("max_version", 1), ("max_version", (1.0, 0)), ("dl_device", "cpu"):
        with pytest.raises(TypeError, match=name):
            t.__dlpack__(**{name: value})
    with pytest.raises(TypeError, match="copy must be"):
        t.__dlpack__(copy="no")


def test_sharing_waits_and_then_shows_each_side_the_others_writes(device):
    array = counting((4, 6))
    t = vkt.asarray(array, device=device).copy()  # still only recorded
    before = work_done(device)
    host = shared(t[1:, ::2].T)
    assert work_done(device) == before
    assert_same(host, array[1:, ::2].T)
    t[...] = 7
    vkt.synchronize()
    assert (host == 7).all()
    ctypes.c_float.from_address(host.ctypes.data).value = 9  # NumPy 1 imports as read-only
    assert t[1, 0].item() == 9


def test_sharing_waits_for_commands_that_only_read(device):
    t = vkt.asarray(counting(8), device=device)
    copy = t.copy()
    host = shared(t)
    ctypes.memset(host.ctypes.data, 0, host.nbytes)
    assert_same(copy, counting(8))


def test_odd_views_are_shared(device):
    array = counting((2, 3))
    t = vkt.asarray(array, device=device)
    for key in np.s_[1, 2], np.s_[:0], np.s_[:0:-1], np.s_[None]:
        assert_same(shared(t[key]), array[key])
    repeated = shared(vkt.broadcast_to(t[1], (4, 3)))
    assert_same(repeated, np.broadcast_to(array[1], (4, 3)))
    assert not repeated.flags.writeable


def test_what_cannot_be_shared_is_refused(device):
    for t, cause in [
        (TEXTURE.upload(counting(4), device), "texture"),
        (vkt.empty(4, device=device)[::-1], "negative"),
        (vkt.empty(4, device=device_with("staged")), "cannot see"),
    ]:
        with pytest.raises(BufferError, match=cause):
            t.__dlpack__(copy=False)


def test_shared_memory_stays_out_of_the_pool(device):
    t = vkt.asarray(counting(100), device=device)
    host, storage = shared(t), weakref.ref(t.storage)
    del t
    others = [vkt.zeros(100, device=device) for _ in range(8)]
    device.empty_cache()
    assert_same(host, counting(100))
    del host, others
    assert storage() is None


@pytest.mark.parametrize("version", [None, (1, 0)])
def test_the_storage_is_let_go_however_the_capsule_ends(device, version):
    storages = []

    def capsule():
        t = vkt.empty(4, device=device)
        storages.append(weakref.ref(t.storage))
        return t.__dlpack__(copy=False, max_version=version)

    unused = capsule()
    assert storages[-1]() is not None
    del unused
    assert storages[-1]() is None

    with pytest.raises(ZeroDivisionError):
        _ = capsule(), 1 / 0  # destroyed while the exception is pending
    assert storages[-1]() is None

    deleter, managed = consume(capsule())
    assert storages[-1]() is not None
    thread = threading.Thread(target=deleter, args=(managed,))
    thread.start()
    thread.join()
    assert storages[-1]() is None


def test_reading_while_tracing_raises():
    for copy in None, False:
        with pytest.raises(vkt.Error, match="tracing"):
            vkt.jit(lambda x, copy=copy: x.__dlpack__(copy=copy))(vkt.empty(3))


def test_exit_is_silent_whatever_is_alive(device):
    source = """
        import ctypes, sys
        import numpy as np
        import vkt
        from dlpack_peers import consume, shared

        t = vkt.zeros(100)
        sys.kept = np.from_dlpack(t), shared(t), t.__dlpack__(), t.__dlpack__(copy=False)
        sys.used = np.zeros(3, "f4").__dlpack__()
        methods = {"__dlpack__": lambda *_: sys.used, "__dlpack_device__": lambda _: (1, 0)}
        sys.copied = vkt.from_dlpack(type("Old", (), methods)())
        try:
            sys.imported = vkt.from_dlpack(np.zeros(1 << 20, "f4"), copy=False)
            sys.imported[...] = 1
        except BufferError:
            pass  # this device imports no memory
        if sys.platform == "linux":
            libc, thread = ctypes.CDLL(None), ctypes.c_ulong()
            for version in None, (1, 0):
                # On a thread that Python has never seen, and after Python has ended.
                deleter, managed = consume(t.__dlpack__(copy=False, max_version=version))
                libc.pthread_create(ctypes.byref(thread), None, deleter, ctypes.c_void_p(managed))
                libc.pthread_join(thread, None)
                deleter, managed = consume(t.__dlpack__(copy=False, max_version=version))
                libc.__cxa_atexit(deleter, ctypes.c_void_p(managed), None)
        if sys.platform == "win32":
            kernel32 = ctypes.windll.kernel32
            for version in None, (1, 0):
                deleter, managed = consume(t.__dlpack__(copy=False, max_version=version))
                thread = kernel32.CreateThread(None, 0, deleter, ctypes.c_void_p(managed), 0, None)
                assert kernel32.WaitForSingleObject(thread, -1) == 0
        print("done")
    """
    path = f"import sys; sys.path.append({str(Path(__file__).parents[1] / 'support')!r})\n"
    assert run_python(path + textwrap.dedent(source)) == "done"
