"""Singular values and eigenvalues of float32 matrices, which NumPy computes in float64."""

import numpy as np

import vkt
from benchmarks.harness import NUMPY, VKT, Bench, Measurement, at_most, row
from benchmarks.job import Job

SQUARE = (256, 256)


def _agrees(values: np.ndarray, expected: np.ndarray) -> bool:
    """The order of eig's values is free."""
    sizes, wanted = np.sort(abs(np.asarray(values))), np.sort(abs(expected))
    return np.allclose(sizes, wanted, rtol=0, atol=1e-4 * wanted.max())


def _race(bench: Bench, name: str, shape: tuple[int, ...], field: str) -> Measurement:
    a = np.random.default_rng(0).standard_normal(shape, np.float32)
    x, ours, theirs = vkt.asarray(a), getattr(vkt.linalg, name), getattr(np.linalg, name)
    expected = getattr(theirs(a), field)
    return bench.race(
        {
            VKT: bench.on_device(lambda: getattr(ours(x), field), expected, agrees=_agrees),
            NUMPY: Job(lambda: getattr(theirs(a), field), expected, agrees=_agrees),
        }
    )


@row("svd, 256²", at_most(20, NUMPY))
def svd(bench: Bench) -> Measurement:
    """`linalg.svd(a)`, with both sets of vectors."""
    return _race(bench, "svd", SQUARE, "S")


@row("eigh, 256²", at_most(20, NUMPY))
def eigh(bench: Bench) -> Measurement:
    """`linalg.eigh(a)`."""
    return _race(bench, "eigh", SQUARE, "eigenvalues")


@row("eig, 256²", at_most(20, NUMPY))
def eig(bench: Bench) -> Measurement:
    """`linalg.eig(a)`."""
    return _race(bench, "eig", SQUARE, "eigenvalues")


@row("eigh, 100,000 of 3×3", at_most(1, NUMPY))
def eigh_stack(bench: Bench) -> Measurement:
    """`linalg.eigh(a)` on a stack."""
    return _race(bench, "eigh", (100_000, 3, 3), "eigenvalues")
