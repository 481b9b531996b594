"""Reductions. vkt and NumPy allocate their results."""

from functools import partial

import numpy as np

import vkt
from benchmarks.harness import NUMPY, VKT, Bench, Measurement, at_most, row
from benchmarks.inputs import LARGE, floats
from benchmarks.job import Job
from benchmarks.workloads import WORKLOADS


def _contenders(bench: Bench, name: str, array: np.ndarray, axis: int | None = None) -> dict:
    ours, theirs = getattr(vkt, name), getattr(np, name)
    exact = theirs(array.astype(np.float64), axis)
    tensor = vkt.asarray(array)
    return {
        VKT: bench.on_device(
            lambda: ours(tensor, axis),
            exact,
            read=np.asarray,
            agrees=partial(np.allclose, rtol=3e-7, atol=0),
        ),
        NUMPY: Job(lambda: theirs(array, axis), exact, agrees=partial(np.allclose, rtol=1e-4)),
    }


def _sum(bench: Bench, workload: str, axis: int | None = None) -> Measurement:
    (array,) = WORKLOADS[workload].inputs()
    return bench.race(_contenders(bench, "sum", array, axis) | bench.peers(workload))


@row("sum, 16M", at_most(3, NUMPY))
def sum_all(bench: Bench) -> Measurement:
    """`a.sum()` of float32."""
    return _sum(bench, "sum_all")


@row("sum of each row, 4096²", at_most(3, NUMPY))
def sum_rows(bench: Bench) -> Measurement:
    """`a.sum(axis=1)`."""
    return _sum(bench, "sum_rows", 1)


@row("sum of each column, 4096²", at_most(3, NUMPY))
def sum_columns(bench: Bench) -> Measurement:
    """`a.sum(axis=0)`. NumPy adds row after row here, with no compensation."""
    return _sum(bench, "sum_columns", 0)


@row("sum of 4M rows of 4")
def sum_short_rows(bench: Bench) -> Measurement:
    """`a.sum(axis=1)`."""
    return bench.race(_contenders(bench, "sum", floats((LARGE // 4, 4)), 1))


@row("variance, 16M")
def variance(bench: Bench) -> Measurement:
    """`a.var()`: a pass for the mean, and one for the deviations."""
    return bench.race(_contenders(bench, "var", floats(LARGE)))
