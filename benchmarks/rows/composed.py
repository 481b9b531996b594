"""Functions that are composed of others, at 10M elements against themselves at 1M."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

import vkt
from benchmarks.harness import VKT, Bench, Measurement, row
from benchmarks.inputs import floats
from benchmarks.job import Job
from benchmarks.rows.sorting import BASE, LINEAR, MILLION, N_LOG_N

# From NumPy or vkt, and a vector of float32 between 0 and 1, to the result.
Work = Callable[[Any, Any], Any]


def _is_close(result: Any, expected: np.ndarray) -> bool:
    result = np.asarray(result)
    if result.shape != expected.shape or expected.dtype.kind != "f":
        return np.array_equal(result, expected)
    return np.allclose(result, expected, rtol=1e-4, atol=1e-5)


def _job(bench: Bench, work: Work, size: int) -> Job:
    array = floats(size)
    expected = np.asarray(work(np, array))
    return bench.on_device(partial(work, vkt, vkt.asarray(array)), expected, agrees=_is_close)


def _growth(bench: Bench, work: Work) -> Measurement:
    jobs = {VKT: _job(bench, work, 10 * MILLION), BASE: _job(bench, work, MILLION)}
    return replace(bench, repeats=min(bench.repeats, 3)).race(jobs)


def _digits(x: Any, base: int) -> Any:
    return (x * base).astype("int32")


@row("median, 10M", N_LOG_N)
def median_10m(bench: Bench) -> Measurement:
    """`median` of a vector."""
    return _growth(bench, lambda xp, x: xp.median(x))


@row("quantile, 10M", N_LOG_N)
def quantile_10m(bench: Bench) -> Measurement:
    """Three quantiles of a vector."""
    return _growth(bench, lambda xp, x: xp.quantile(x, [0.05, 0.5, 0.95]))


@row("partition, 10M", N_LOG_N)
def partition_10m(bench: Bench) -> Measurement:
    """The 100th smallest element, by `partition`."""
    return _growth(bench, lambda xp, x: xp.partition(x, 99)[99])


@row("lexsort, 10M", N_LOG_N)
def lexsort_10m(bench: Bench) -> Measurement:
    """`lexsort` of two int32 keys, which have half of the elements each."""
    return _growth(bench, lambda xp, x: xp.lexsort(_digits(x, 128).reshape(2, -1)))


@row("unique rows, 10M", N_LOG_N)
def unique_rows_10m(bench: Bench) -> Measurement:
    """`unique(axis=0)` of an int32 matrix with four columns."""
    return _growth(bench, lambda xp, x: xp.unique(_digits(x, 8).reshape(-1, 4), axis=0))


@row("intersect1d, 10M", N_LOG_N)
def intersect_10m(bench: Bench) -> Measurement:
    """`intersect1d` of a vector's even and odd elements."""
    return _growth(bench, lambda xp, x: xp.intersect1d(x[::2], x[1::2]))


@row("interp, 10M", LINEAR)
def interp_10m(bench: Bench) -> Measurement:
    """`interp` at random points, in a table of 257 samples."""
    grid = np.linspace(0, 1, 257, dtype=np.float32)
    return _growth(bench, lambda xp, x: xp.interp(x, grid, x[:257]))


@row("convolve with 5, 10M", LINEAR)
def convolve_short_10m(bench: Bench) -> Measurement:
    """The full convolution with a kernel of 5 elements."""
    return _growth(bench, lambda xp, x: xp.convolve(x, x[:5]))


@row("convolve with 1,000, 1M", LINEAR)
def convolve_long_1m(bench: Bench) -> Measurement:
    """The full convolution of a tenth of the elements with a kernel of 1,000."""
    return _growth(bench, lambda xp, x: xp.convolve(x[: len(x) // 10], x[:1000]))


@row("gradient, 10M", LINEAR)
def gradient_10m(bench: Bench) -> Measurement:
    """`gradient` down the columns of a matrix that has 1,000."""
    return _growth(bench, lambda xp, x: xp.gradient(x.reshape(-1, 1000), axis=0))


@row("cov, 10M", LINEAR)
def cov_10m(bench: Bench) -> Measurement:
    """`cov` of 20 variables."""
    return _growth(bench, lambda xp, x: xp.cov(x.reshape(20, -1)))


@row("polyval, 10M", LINEAR)
def polyval_10m(bench: Bench) -> Measurement:
    """`polyval` of degree 5."""
    return _growth(bench, lambda xp, x: xp.polyval(x[:6], x))


@row("pad, 10M", LINEAR)
def pad_10m(bench: Bench) -> Measurement:
    """`pad` of a matrix by three reflected elements on each side."""
    return _growth(bench, lambda xp, x: xp.pad(x.reshape(-1, 1000), 3, "reflect"))


@row("packbits, 10M", LINEAR)
def packbits_10m(bench: Bench) -> Measurement:
    """A comparison, and `packbits` of its result."""
    return _growth(bench, lambda xp, x: xp.packbits(x < 0.5))


@row("einsum, 10M", LINEAR)
def einsum_10m(bench: Bench) -> Measurement:
    """The quadratic form of each row of ten, as an `einsum` of three operands."""

    def forms(xp: Any, x: Any) -> Any:
        rows = x.reshape(-1, 10)
        return xp.einsum("ni,ij,nj->n", rows, rows[:10], rows)

    return _growth(bench, forms)
