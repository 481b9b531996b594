"""Sorts and scans of float32, against NumPy and against themselves at a tenth of the size."""

from dataclasses import replace
from math import log

import numpy as np

import vkt
from benchmarks.harness import NUMPY, VKT, Bench, Measurement, at_most, row
from benchmarks.inputs import floats
from benchmarks.job import Job

MILLION = 10**6
BASE = "time at 1M"
# Each leaves half as much again for caches, which hold more of the smaller size.
LINEAR = at_most(1.5 * 10, BASE)
N_LOG_N = at_most(round(1.5 * 10 * log(10 * MILLION, MILLION), 1), BASE)


def _vkt_sort(bench: Bench, array: np.ndarray) -> Job:
    x = vkt.asarray(array)
    return bench.on_device(lambda: vkt.sort(x), np.sort(array))


def _sorts(bench: Bench, array: np.ndarray, kind: str | None = "stable") -> dict[str, Job]:
    ours = _vkt_sort(bench, array)
    return {VKT: ours, NUMPY: Job(lambda: np.sort(array, kind=kind), ours.expected)}


def _vkt_scan(bench: Bench, array: np.ndarray) -> Job:
    x, exact = vkt.asarray(array), np.cumsum(array, dtype=np.float64)
    return bench.on_device(
        lambda: vkt.cumulative_sum(x),
        exact,
        agrees=lambda result, _: np.allclose(np.asarray(result), exact, rtol=2**-23, atol=0),
    )


def _scans(bench: Bench, array: np.ndarray) -> dict[str, Job]:
    return {VKT: _vkt_scan(bench, array), NUMPY: Job(lambda: np.cumsum(array), np.cumsum(array))}


def _briefly(bench: Bench, repeats: int) -> Bench:
    return replace(bench, repeats=min(bench.repeats, repeats))


@row("stable sort, 1M")
def sort_1m(bench: Bench) -> Measurement:
    """`vkt.sort`, which is always stable, and `np.sort(a, kind="stable")`."""
    return bench.race(_sorts(bench, floats(MILLION)))


@row("stable sort, 10M", N_LOG_N)
def sort_10m(bench: Bench) -> Measurement:
    """As `sort_1m`, and against vkt's own time there."""
    base = _vkt_sort(bench, floats(MILLION))
    return _briefly(bench, 3).race({**_sorts(bench, floats(10 * MILLION)), BASE: base})


@row("sort against NumPy's default, 1M")
def sort_1m_default(bench: Bench) -> Measurement:
    """`vkt.sort` and `np.sort(a)`, which is not stable."""
    return bench.race(_sorts(bench, floats(MILLION), None))


@row("sort against NumPy's default, 10M")
def sort_10m_default(bench: Bench) -> Measurement:
    """As `sort_1m_default`."""
    return _briefly(bench, 3).race(_sorts(bench, floats(10 * MILLION), None))


@row("stable sort, 10,000 rows of 100")
def sort_short_rows(bench: Bench) -> Measurement:
    """As `sort_1m`, along the last axis of a matrix."""
    return bench.race(_sorts(bench, floats((10_000, 100))))


@row("cumulative sum, 1M")
def scan_1m(bench: Bench) -> Measurement:
    """`vkt.cumulative_sum`, checked to a float32 ulp, and `np.cumsum`, which is not compensated."""
    return bench.race(_scans(bench, floats(MILLION)))


@row("cumulative sum, 10M", LINEAR)
def scan_10m(bench: Bench) -> Measurement:
    """As `scan_1m`, and against vkt's own time there."""
    base = _vkt_scan(bench, floats(MILLION))
    return bench.race({**_scans(bench, floats(10 * MILLION)), BASE: base})
