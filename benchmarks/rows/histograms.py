"""Counting and adding by index, where the indices spread over 1,000 bins and where all collide."""

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np

import vkt
from benchmarks.harness import NUMPY, VKT, Bench, Measurement, row
from benchmarks.job import Job

BINS = 1000
SIZES = {"1M": 10**6, "10M": 10**7}
PATTERNS = {"spread": BINS, "colliding": 1}


def _add_at(xp: Any, indices: Any, values: Any) -> Any:
    """`add.at` of float32, into new zeros. The check of the indices is included."""
    totals = xp.zeros(BINS, "f4")
    xp.add.at(totals, indices, values)
    return totals


def _bincount(xp: Any, indices: Any, _: Any) -> Any:
    """`bincount` of int64. The wait for the largest index is included."""
    return xp.bincount(indices, minlength=BINS)


def _histogram(xp: Any, _: Any, values: Any) -> Any:
    """`histogram` of float32, with a given range."""
    return xp.histogram(values, BINS, (0, 1))[0]


def _add_row(name: str, work: Callable[..., Any], size: str, pattern: str) -> None:
    def measure(bench: Bench) -> Measurement:
        indices = np.random.default_rng(1).integers(PATTERNS[pattern], size=SIZES[size])
        values = ((indices + 0.5) / BINS).astype("f4")
        if work is _add_at:
            values = np.ceil(values)  # so that NumPy's sums are exact too
        tensors, expected = (vkt.asarray(indices), vkt.asarray(values)), work(np, indices, values)
        return bench.race(
            {
                VKT: bench.on_device(lambda: work(vkt, *tensors), expected),
                NUMPY: Job(lambda: work(np, indices, values), expected),
            }
        )

    measure.__name__ = f"{name.replace('.', '_')}_{pattern}_{size.lower()}"
    measure.__doc__ = work.__doc__
    row(f"{name}, {size}, {pattern}")(measure)


_WORK = {"add.at": _add_at, "bincount": _bincount, "histogram": _histogram}
for _work, _size, _pattern in product(_WORK.items(), SIZES, PATTERNS):
    _add_row(*_work, _size, _pattern)
