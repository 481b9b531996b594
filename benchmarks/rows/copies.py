"""Copies within the device. Every contender writes into a destination that already exists."""

import numpy as np

import vkt
from benchmarks.harness import KOMPUTE, NUMPY, VKT, Bench, Measurement, at_most, faster, row
from benchmarks.inputs import NCHW
from benchmarks.job import Job
from benchmarks.workloads import TO_NHWC, WORKLOADS


def vkt_copy(bench: Bench, array: np.ndarray, axes: tuple[int, ...]) -> Job:
    source = vkt.permute_dims(vkt.asarray(array), axes)
    destination = vkt.zeros(source.shape)
    return bench.on_device(lambda: destination.copyfrom(source), array.transpose(axes))


def _race(bench: Bench, name: str, axes: tuple[int, ...]) -> Measurement:
    (array,) = WORKLOADS[name].inputs()
    source = array.transpose(axes)
    destination = np.zeros(source.shape, source.dtype)
    return bench.race(
        {
            VKT: vkt_copy(bench, array, axes),
            **bench.peers(name, f"copies.{name}"),
            NUMPY: Job(lambda: np.copyto(destination, source), source, read=lambda _: destination),
        }
    )


@row("dense copy, 64 MiB", at_most(1.2, NUMPY))
def dense_copy(bench: Bench) -> Measurement:
    """`b.copyfrom(a)`, Kompute's `OpTensorCopy` or a vec4 shader, and `np.copyto(b, a)`."""
    return _race(bench, "dense_copy", (0,))


@row("transposed copy, 4096²", faster(3, NUMPY), faster(2, KOMPUTE))
def transpose(bench: Bench) -> Measurement:
    """`b.copyfrom(a.T)`, a Kompute shader with an element a thread, and `np.copyto(b, a.T)`."""
    return _race(bench, "transpose", (1, 0))


@row(f"NCHW to NHWC, {NCHW}", at_most(1, NUMPY))
def nchw_to_nhwc(bench: Bench) -> Measurement:
    """A permuted view into a dense array. Kompute's shader writes a whole pixel a thread."""
    return _race(bench, "nchw_to_nhwc", TO_NHWC)
