"""Indexing with tensors. Both contenders make a new result."""

import numpy as np

import vkt
from benchmarks.harness import NUMPY, VKT, Bench, Measurement, row
from benchmarks.inputs import LARGE, floats
from benchmarks.job import Job


def _race(bench: Bench, array: np.ndarray, key: np.ndarray) -> Measurement:
    tensor, on_device, expected = vkt.asarray(array), vkt.asarray(key), array[key]
    return bench.race(
        {
            VKT: bench.on_device(lambda: tensor[on_device], expected),
            NUMPY: Job(lambda: array[key], expected),
        }
    )


@row("row lookup, 65,536 rows of 256")
def row_lookup(bench: Bench) -> Measurement:
    """`table[ids]`, with random rows of a 64 MiB table. The check of the indices is included."""
    return _race(bench, floats((65536, 256)), np.random.default_rng(1).integers(65536, size=65536))


@row("mask, 16M")
def mask(bench: Bench) -> Measurement:
    """`a[mask]`, where a random half of the mask is true. The wait for its count is included."""
    array = floats(LARGE)
    return _race(bench, array, array < 0.5)
