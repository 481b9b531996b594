"""Between host and device."""

import numpy as np

import vkt
from benchmarks.harness import KOMPUTE, NUMPY, VKT, Bench, Measurement, at_most, faster, row
from benchmarks.inputs import LARGE, SMALL_COUNT, floats, small_arrays
from benchmarks.job import Job
from benchmarks.workloads import WORKLOADS


def vkt_upload(bench: Bench, array: np.ndarray) -> Job:
    return bench.on_device(lambda: vkt.asarray(array), array)


def vkt_download(bench: Bench, array: np.ndarray) -> Job:
    return bench.on_device(vkt.asarray(array).numpy, array)


def vkt_small_uploads(bench: Bench, arrays: list[np.ndarray]) -> Job:
    return bench.on_device(lambda: [vkt.asarray(array) for array in arrays], arrays)


@row("upload 64 MiB, new tensor", at_most(1.3, NUMPY))
def upload(bench: Bench) -> Measurement:
    """Each makes a new result: `vkt.asarray(a)`, Kompute's `manager.tensor(a)`, `a.copy()`.

    vkt's memory comes from its pool; the other two get theirs from the system.
    """
    (array,) = WORKLOADS["upload"].inputs()
    return bench.race(
        {
            VKT: vkt_upload(bench, array),
            **bench.peers("upload", "transfers.upload"),
            NUMPY: Job(array.copy, array),
        }
    )


@row("upload 64 MiB, existing tensor", at_most(1.3, NUMPY))
def upload_into(bench: Bench) -> Measurement:
    """Each fills memory that it has: `t.copyfrom(a)`, Kompute's mapped `data()`, `np.copyto`."""
    array = floats(LARGE)
    tensor, host = vkt.zeros(LARGE), np.zeros_like(array)
    return bench.race(
        {
            VKT: bench.on_device(lambda: tensor.copyfrom(array), array),
            KOMPUTE: bench.kompute("transfers.upload_into"),
            NUMPY: Job(lambda: np.copyto(host, array), array, read=lambda _: host),
        }
    )


@row("download 64 MiB", at_most(1.3, NUMPY))
def download(bench: Bench) -> Measurement:
    """Each makes a new, independent array: `t.numpy()`, Kompute's `data().copy()`, `a.copy()`."""
    (array,) = WORKLOADS["download"].inputs()
    return bench.race(
        {
            VKT: vkt_download(bench, array),
            **bench.peers("download", "transfers.download"),
            NUMPY: Job(array.copy, array),
        }
    )


@row(f"{SMALL_COUNT} small uploads, new tensors", faster(8, KOMPUTE), at_most(30, NUMPY))
def small_uploads(bench: Bench) -> Measurement:
    """As `upload`, for arrays of 64 B to 4 KiB, with one wait at the end."""
    arrays = WORKLOADS["small_uploads"].inputs()
    return bench.race(
        {
            VKT: vkt_small_uploads(bench, arrays),
            **bench.peers("small_uploads", "transfers.small_uploads"),
            NUMPY: Job(lambda: [array.copy() for array in arrays], arrays),
        }
    )


@row(f"{SMALL_COUNT} small uploads, existing tensors", at_most(30, NUMPY))
def small_uploads_into(bench: Bench) -> Measurement:
    """As `upload_into`, for arrays of 64 B to 4 KiB, with one wait at the end.

    Kompute sets no target here: a write to its host tensors is NumPy's own assignment.
    """
    arrays = small_arrays()
    tensors = [vkt.zeros(array.shape) for array in arrays]
    hosts = [np.zeros_like(array) for array in arrays]

    def with_vkt() -> list[vkt.vTensor]:
        for tensor, array in zip(tensors, arrays, strict=True):
            tensor.copyfrom(array)
        return tensors

    def with_numpy() -> list[np.ndarray]:
        for host, array in zip(hosts, arrays, strict=True):
            host[...] = array
        return hosts

    return bench.race(
        {
            VKT: bench.on_device(with_vkt, arrays),
            KOMPUTE: bench.kompute("transfers.small_uploads_into"),
            NUMPY: Job(with_numpy, arrays),
        }
    )
