"""Matrix products in float32. vkt and NumPy allocate the result; Kompute's exists already."""

import numpy as np

import vkt
from benchmarks.harness import KOMPUTE, NUMPY, VKT, Bench, Measurement, at_most, faster, row
from benchmarks.inputs import MATRIX, whole_numbers
from benchmarks.job import Job
from benchmarks.workloads import WORKLOADS

BATCH = (64, 128, 128)
EVEN = "time at 1024²"


def _contenders(bench: Bench, a: np.ndarray, b: np.ndarray, *, transposed: bool = False) -> dict:
    x, y = vkt.asarray(a), vkt.asarray(b)
    if transposed:
        a, x = a.T, x.T
    expected = a @ b
    return {VKT: bench.on_device(lambda: x @ y, expected), NUMPY: Job(lambda: a @ b, expected)}


@row("matmul, 512³", faster(15, KOMPUTE), at_most(15, NUMPY))
def matmul(bench: Bench) -> Measurement:
    """`a @ b`, and a naive Kompute shader with a sum for each thread."""
    contenders = _contenders(bench, *WORKLOADS["matmul"].inputs())
    return bench.race(contenders | bench.peers("matmul", "matmul.naive"))


@row("transposed matmul, 512³", at_most(15, NUMPY))
def matmul_transposed(bench: Bench) -> Measurement:
    """`a.T @ b`, which neither library copies first."""
    return bench.race(_contenders(bench, *whole_numbers(MATRIX, MATRIX), transposed=True))


@row("batched matmul, 64 of 128³", at_most(15, NUMPY))
def matmul_batched(bench: Bench) -> Measurement:
    """`a @ b` on two stacks of matrices."""
    return bench.race(_contenders(bench, *whole_numbers(BATCH, BATCH)))


@row("matrix times vector, 4096²", at_most(15, NUMPY))
def matmul_vector(bench: Bench) -> Measurement:
    """`a @ v`."""
    contenders = _contenders(bench, *WORKLOADS["matmul_vector"].inputs())
    return bench.race(contenders | bench.peers("matmul_vector"))


@row("row times matrix, 1023²", at_most(2, EVEN))
def matmul_odd_row(bench: Bench) -> Measurement:
    """`(1, 1023) @ (1023, 1023)`, whose rows are not aligned, against the same at 1024."""
    odd, even = (_contenders(bench, *whole_numbers((1, n), (n, n))) for n in (1023, 1024))
    return bench.race(odd | {EVEN: even[VKT]})
