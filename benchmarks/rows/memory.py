"""Device memory that vkt holds, by its own count of `bytes_reserved`."""

import os
import threading
from collections.abc import Callable

import numpy as np

import vkt
from benchmarks.harness import VKT, Bench, Measurement, at_most, row
from benchmarks.inputs import LARGE, floats
from benchmarks.job import Job

DATA = "the data"
HALF = "staging for 320 MiB"


def _reserved_at_rest(device: vkt.Device) -> int:
    device.synchronize()
    device.empty_cache()
    return device.stats().bytes_reserved


def _peak_reserved(device: vkt.Device, work: Callable[[], None]) -> int:
    """Watch from a thread, since memory may be taken and handed back within one call."""
    seen = []
    done = threading.Event()

    def watch() -> None:
        while not done.wait(0.001):
            seen.append(device.stats().bytes_reserved)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        work()
    finally:
        done.set()
        watcher.join()
    return max([*seen, device.stats().bytes_reserved])


def _staging(device: vkt.Device, array: np.ndarray) -> int:
    """The most memory that a round trip holds beyond the tensor's own."""
    before = _reserved_at_rest(device)
    tensor = vkt.empty(array.shape, device=device)
    own = device.stats().bytes_reserved - before
    return _peak_reserved(device, Job(lambda: tensor.copyfrom(array), array).check) - own


@row("memory for large tensors", at_most(1.1, DATA))
def memory(bench: Bench) -> Measurement:
    """What one new tensor adds to an emptied pool: the worst of five sizes, to 640 MiB.

    Sizes just past a power of two are among them, as a pool rounds those up the most.
    """
    cases = []
    for size in (LARGE, LARGE + 1, 25_000_003, 4 * LARGE + 1, 10 * LARGE):
        array = floats(size)
        before = _reserved_at_rest(bench.device)
        tensor = vkt.empty(size)
        cases.append((bench.device.stats().bytes_reserved - before, array.nbytes))
        Job(tensor.copyfrom(array).numpy, array).check()
        del tensor
    reserved, data = max(cases, key=lambda case: case[0] / case[1])
    return Measurement({VKT: [reserved], DATA: [data]}, unit="B")


@row("staging for 640 MiB", at_most(1, HALF))
def staging(bench: Bench) -> Measurement:
    """Peak memory beyond the tensor during an upload and a download, under the `staged` tag.

    It is bounded if twice the data needs no more of it.
    """
    device = vkt.device(f"{os.environ.get('VKT_TARGET') or 'vulkan'}+staged")
    half = _staging(device, floats(5 * LARGE))
    whole = _staging(device, floats(10 * LARGE))
    _reserved_at_rest(device)
    return Measurement({VKT: [whole], HALF: [half]}, unit="B")
