"""Import, threads, fork, exit, and machines on which Vulkan is missing."""

import gc
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import errands
import numpy as np
import pytest
from helpers import (
    BUFFER,
    DRIVER_CURE,
    TEXTURE,
    WINDOWS,
    assert_same,
    cases,
    counting,
    device_with,
    run,
    run_python,
    without_driver,
)

import vkt


@pytest.fixture
def eager_switching():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


@pytest.mark.usefixtures("eager_switching")
@pytest.mark.parametrize(("placement", "tag"), cases([BUFFER, TEXTURE], [None, "staged"]))
def test_threads_share_a_device(placement, tag):
    device = device_with(tag)

    def work(k):
        data = counting((10, 10), "i4") * k
        t = placement.upload(data, device)
        if k % 50 == 0:
            device.empty_cache()
        return np.array_equal(t.T.copy().numpy(), data.T)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(200))) == [True] * 200


@pytest.mark.usefixtures("eager_switching")
@pytest.mark.parametrize("placement", [BUFFER, TEXTURE], ids=str)
def test_threads_write_neighbouring_bytes_of_one_tensor(placement):
    t = vkt.zeros((4, 3, 4), dtype="u1", **placement.keywords)
    start = threading.Barrier(4)

    def work(k):
        start.wait()
        for value in range(50):
            t[k, :, ::2] = t[:, :, 1::2][k] = value + k

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert_same(t, np.broadcast_to(np.arange(49, 53, dtype="u1")[:, None, None], t.shape))


@pytest.mark.usefixtures("eager_switching")
def test_threads_copy_between_two_devices_in_opposite_directions():
    devices = [device_with(), device_with("staged")]

    def work(k):
        t = vkt.asarray([k], device=devices[k % 2])
        return t.copyto(devices[1 - k % 2]).item()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(100))) == list(range(100))


@pytest.mark.usefixtures("eager_switching")
@pytest.mark.parametrize("tag", [None, "staged"])
def test_eight_threads_share_tensors_while_the_collector_runs(tag):
    class Cycle:
        def __init__(self, *tensors):
            self.tensors, self.cycle = tensors, self

    def work(k):
        for turn in range(6):
            jobs[(k + turn) % len(jobs)](device)
            Cycle(shared + shared, picture.copy(), function(shared))
            totals[k] += shared
            errands.same(function(shared), errands.MIRRORED)
            errands.same(picture, errands.DATA)
        done.append(k)

    function, sample = vkt.jit(errands.mirrored), vkt.Kernel(errands.SAMPLE)
    jobs = [errands.buffers, errands.textures, errands.jitted, errands.profiled]
    jobs += lambda device: errands.kernel(device, sample), vkt.Device.empty_cache
    thresholds, done = gc.get_threshold(), []
    with errands.private_device(tag) as device:
        shared = vkt.asarray(errands.DATA, device=device)
        picture = shared.to(storage_type="texture_2d")
        totals = vkt.zeros((8, *shared.shape), device=device)
        threads = [threading.Thread(target=work, args=(k,), daemon=True) for k in range(8)]
        gc.freeze()  # which makes each collection quick
        gc.set_threshold(20, 2, 2)
        try:
            for thread in threads:
                thread.start()
            for thread in threads:
                thread.join(120)
        finally:
            gc.set_threshold(*thresholds)
            gc.unfreeze()
        assert sorted(done) == list(range(8))
        assert_same(totals, np.stack([6 * errands.DATA] * 8))


def test_threads_that_race_to_open_the_device_get_the_same_one():
    source = """
        import threading, vkt
        from concurrent.futures import ThreadPoolExecutor
        start = threading.Barrier(4)
        def work(k):
            start.wait()
            return vkt.asarray([k, 9])[::-1].copy()
        tensors = list(ThreadPoolExecutor(4).map(work, range(4)))
        print(len({id(t.storage.device) for t in tensors}), [t[1].item() for t in tensors])
    """
    assert run_python(source) == "1 [0, 1, 2, 3]"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="Windows cannot fork")
def test_a_forked_child_is_told_to_use_spawn():
    source = """
        import os, signal, sys, warnings, vkt
        warnings.simplefilter("ignore", DeprecationWarning)
        t = vkt.asarray([1, 2, 3])
        t.numpy()
        twice = vkt.jit(lambda x: x[::-1].copy())
        pending = twice(t)
        def profiled():
            with vkt.profile():
                t.copy()
        t.device._runtime.pipelines.cache._known_size = -1  # as if there were something to save
        if os.fork() == 0:
            signal.alarm(60)
            vkt._cache.write = print
            uses = t.numpy, t.copy, lambda: vkt.asarray([1]), t.device.synchronize, profiled
            for use in (*uses, lambda: twice(t), lambda: twice(t[1:]), t.device.empty_cache):
                try:
                    use()
                except vkt.Error as error:
                    print("spawn" in str(error))
            del t, pending, use
            sys.exit(0)
        print(os.wait()[1], pending.tolist())
    """
    assert run_python(source).splitlines() == [*["True"] * 8, "0 [3, 2, 1]"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="Windows cannot fork")
def test_a_forked_pool_reports_that_rather_than_hang():
    source = """
        import multiprocessing, warnings, vkt
        warnings.simplefilter("ignore", DeprecationWarning)
        t = vkt.asarray([1, 2, 3])
        with multiprocessing.get_context("fork").Pool(1) as pool:
            try:
                pool.map_async(vkt.sum, [t]).get(60)
            except vkt.Error as error:
                print(error)
    """
    assert "'spawn'" in run_python(source)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="Windows cannot fork")
def test_import_opens_no_device_so_a_child_forked_after_it_works():
    source = """
        import os, signal, sys, vkt
        print("ml_dtypes" in sys.modules, flush=True)
        if os.fork() == 0:
            signal.alarm(60)
            print(vkt.ones(2).tolist(), vkt.bfloat16)
            sys.exit(0)
        print(os.wait()[1])
    """
    assert run_python(source).splitlines() == ["False", "[1.0, 1.0] bfloat16", "0"]


FIRST_USE = """
    import vkt
    for _ in range(2):
        try:
            vkt.zeros(1)
        except vkt.NoDeviceError as error:
            print(error)
"""


def test_with_no_driver_first_use_says_what_to_install(tmp_path):
    output = run_python(FIRST_USE, without_driver(tmp_path))
    assert output.count(DRIVER_CURE) == 2


def test_with_no_loader_first_use_says_what_to_install():
    no_loader = """
    import cffi, _cffi_backend, ctypes
    def refuse(*arguments, **keywords):
        raise OSError("cannot load library")
    class FFI(_cffi_backend.FFI):
        dlopen = refuse
    cffi.FFI.dlopen, _cffi_backend.FFI = refuse, FFI
    """
    hint = "update your GPU's driver, which brings it" if WINDOWS else "libvulkan1"
    assert run_python(no_loader + FIRST_USE).count(hint) == 2


PENDING_WORK = """
import sys, vkt
t = vkt.ones((512, 512))
sys.kept = [t, t.storage, t.device, t.to(storage_type="texture_2d")]
sys.kept.append(sys.kept)
for _ in range(20):
    t = t.T.contiguous()
"""

DAEMON = """
import threading
started = threading.Event()
def work():
    while True:
        t.copy()[0].numpy()
        started.set()
threading.Thread(target=work, daemon=True).start()
started.wait()
"""

COMPILING_DAEMON = DAEMON.replace(
    "t.copy()[0].numpy()",
    "runtime = t.device._runtime; runtime.plans.clear(); runtime.pipelines._pipelines.clear(); "
    "t.T.copy()",
)


@pytest.mark.parametrize(
    ("ending", "status"),
    [("", 0), ("sys.exit(3)", 3), (DAEMON, 0), (COMPILING_DAEMON, 0)],
    ids=["end", "exit", "daemon", "compiling daemon"],
)
def test_exit_with_pending_work_is_silent(ending, status):
    result = run(sys.executable, "-c", PENDING_WORK + ending)
    assert (result.returncode, result.stdout, result.stderr) == (status, "", "")


def test_an_exit_handler_can_still_read_a_tensor():
    source = """
        import atexit
        atexit.register(lambda: print(t.tolist()))
        import vkt
        t = vkt.ones(2)
    """
    assert run_python(source) == "[1.0, 1.0]"
