"""Making and joining tensors. Each contender runs the same call, which makes a new result."""

from collections.abc import Callable
from typing import Any

import numpy as np

import vkt
from benchmarks.harness import NUMPY, VKT, Bench, Measurement, row
from benchmarks.inputs import LARGE, floats
from benchmarks.job import Job


def _race(bench: Bench, call: Callable[..., Any], *arrays: np.ndarray) -> Measurement:
    expected, tensors = call(np, *arrays), [vkt.asarray(array) for array in arrays]
    return bench.race(
        {
            VKT: bench.on_device(lambda: call(vkt, *tensors), expected),
            NUMPY: Job(lambda: call(np, *arrays), expected),
        }
    )


@row("linspace, 16M")
def linspace(bench: Bench) -> Measurement:
    """`linspace(0, 1, n, dtype=float32)`, which both compute in double precision."""
    return _race(bench, lambda xp: xp.linspace(0, 1, LARGE, dtype=xp.float32))


@row("concatenate, 4 × 2048² side by side")
def concatenate(bench: Bench) -> Measurement:
    """Four matrices joined along their last axis."""
    return _race(bench, lambda xp, *parts: xp.concatenate(parts, axis=1), *floats((4, 2048, 2048)))
