"""Solvers and factorisations in float32. NumPy computes these in float64, and rounds."""

from collections.abc import Callable
from typing import Any

import numpy as np

import vkt
from benchmarks.harness import NUMPY, VKT, Bench, Measurement, at_most, row
from benchmarks.inputs import whole_numbers
from benchmarks.job import Job

MATMUL = "vkt's matmul, 1024³"


def _near(result: Any, expected: np.ndarray) -> bool:
    return np.allclose(np.asarray(result), expected, rtol=0, atol=1e-3 * abs(expected).max())


def _dominant(*shape: int) -> np.ndarray:
    """Return symmetric matrices with a dominant diagonal."""
    a = np.random.default_rng(0).uniform(-1, 1, shape)
    return (a + a.swapaxes(-1, -2) + 3 * shape[-1] * np.eye(shape[-1])).astype("f4")


def _contenders(bench: Bench, work: Callable[..., Any], *hosts: np.ndarray) -> dict:
    """`work` takes a `linalg` module, and then the operands."""
    tensors, expected = [vkt.asarray(host) for host in hosts], work(np.linalg, *hosts)
    return {
        VKT: bench.on_device(lambda: work(vkt.linalg, *tensors), expected, agrees=_near),
        NUMPY: Job(lambda: work(np.linalg, *hosts), expected, agrees=_near),
    }


def _solving(bench: Bench, size: int) -> dict:
    a = np.random.default_rng(0).permutation(_dominant(size, size))
    return _contenders(bench, lambda linalg, a, b: linalg.solve(a, b), a, np.ones(size, "f4"))


@row("solve, 1024²", at_most(2, MATMUL))
def solve(bench: Bench) -> Measurement:
    """`solve(a, v)` with shuffled rows, against a product of two such matrices."""
    a, b = whole_numbers((1024, 1024), (1024, 1024))
    x, y = vkt.asarray(a), vkt.asarray(b)
    return bench.race(_solving(bench, 1024) | {MATMUL: bench.on_device(lambda: x @ y, a @ b)})


@row("solve, 100²")
def solve_small(bench: Bench) -> Measurement:
    """`solve(a, v)`, where one workgroup factors the whole matrix."""
    return bench.race(_solving(bench, 100))


@row("100,000 inverses of 4×4", at_most(0.5, NUMPY))
def inverses(bench: Bench) -> Measurement:
    """`inv(a)` on a stack."""
    return bench.race(_contenders(bench, lambda linalg, a: linalg.inv(a), _dominant(100_000, 4, 4)))


@row("Cholesky, 1024²")
def cholesky(bench: Bench) -> Measurement:
    """`cholesky(a)`."""
    a = _dominant(1024, 1024)
    return bench.race(_contenders(bench, lambda linalg, a: linalg.cholesky(a), a))


@row("tall QR, 100,000 × 16")
def qr_tall(bench: Bench) -> Measurement:
    """`qr(a)`, with both factors."""
    a = np.random.default_rng(0).standard_normal((100_000, 16), "f4")
    return bench.race(_contenders(bench, lambda linalg, a: linalg.qr(a)[0], a))
