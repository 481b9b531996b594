"""Whole programs. Each is one function, which runs on NumPy, on vkt eagerly and under `vkt.jit`."""

import time
from contextlib import nullcontext
from dataclasses import replace
from functools import partial

import numpy as np

import vkt
from benchmarks.harness import (
    EAGER,
    FAST_MATH,
    NUMPY,
    VKT,
    Bench,
    Dispatches,
    Measurement,
    at_most,
    faster,
    row,
)
from benchmarks.inputs import floats
from benchmarks.job import Job, WrongResultError, same_bits
from benchmarks.programs import CHAIN, CROP_SIDE, STENCIL_STEPS
from benchmarks.workloads import BODIES, WORKLOADS
from vkt._kernels.launch import plan

FEW, MANY = 10, 1000
FEW_OPS = f"{FEW} ops"


def _dispatches(job: Job) -> int:
    """A profile would count launches, and one launch may have several steps."""
    steps = []
    plan.watchers.append(lambda _runtime, launched, _operands: nullcontext(steps.extend(launched)))
    try:
        job.run()
    finally:
        plan.watchers.pop()
    return len(steps)


def _race(
    bench: Bench, name: str, kompute: str | None = None, *, fast: bool = False
) -> Measurement:
    workload = WORKLOADS[name]
    arrays = workload.inputs()
    tensors = [vkt.asarray(array) for array in arrays]
    checks = {"expected": workload.expected(arrays), "agrees": workload.agrees}
    eager = partial(workload.program, vkt)
    jitted = bench.on_device(partial(vkt.jit(eager), *tensors), **checks)
    relaxed = partial(vkt.jit(eager, fast_math=True), *tensors)
    measurement = bench.race(
        {
            VKT: jitted,
            FAST_MATH: bench.on_device(relaxed, **checks) if fast else None,
            EAGER: bench.on_device(partial(eager, *tensors), **checks),
            NUMPY: Job(partial(workload.program, np, *arrays), **checks),
            **bench.peers(name, kompute),
        }
    )
    return replace(measurement, dispatches=_dispatches(jitted))


@row(f"{CHAIN:,} small adds, jitted")
def chain(bench: Bench) -> Measurement:
    """`add_chain` under `vkt.jit`. A library that can fuse the adds may do so."""
    return _race(bench, "chain", "elementwise.chain")


@row("tanh-GELU, 8M", Dispatches(1), faster(4, EAGER), at_most(1, NUMPY))
def gelu(bench: Bench) -> Measurement:
    """The formula, written out. A peer that has a kernel for it uses that."""
    return _race(bench, "gelu", fast=True)


@row("softmax, 8192 rows of 1024", Dispatches(3), faster(2, EAGER))
def softmax(bench: Bench) -> Measurement:
    """Written with `max`, `exp` and `sum`. A peer that has a kernel for it uses that."""
    return _race(bench, "softmax", fast=True)


@row("layer norm, 8192 rows of 1024", Dispatches(3), faster(2, EAGER))
def layer_norm(bench: Bench) -> Measurement:
    """Written with `mean` and `sqrt`. A peer that has a kernel for it uses that."""
    return _race(bench, "layer_norm", fast=True)


@row(f"{STENCIL_STEPS} stencil steps, 64²", faster(3, EAGER))
def stencil(bench: Bench) -> Measurement:
    """In each step, every inner element becomes the mean of its four neighbours."""
    return _race(bench, "stencil")


@row(f"image pre-processing, {CROP_SIDE}²")
def preprocess(bench: Bench) -> Measurement:
    """Crop and mirror a 1080p uint8 picture, normalise each channel as float32, and make it CHW."""
    return _race(bench, "preprocess", fast=True)


@row(f"n-body step, {BODIES:,} bodies")
def nbody(bench: Bench) -> Measurement:
    """Gravity between all pairs. Array libraries broadcast; shader libraries loop in a thread."""
    return _race(bench, "nbody", fast=True)


class _Replay:
    """The host's time in a jitted call of `count` matrix products, which cannot be fused."""

    note = ""

    def __init__(self, count: int) -> None:
        def rotate(x: vkt.vTensor, shift: vkt.vTensor) -> vkt.vTensor:
            for _ in range(count):
                x = x @ shift
            return x

        start, shift = floats((7, 7)), np.roll(np.eye(7, dtype=np.float32), 1, axis=1)
        self._call = partial(vkt.jit(rotate), vkt.asarray(start), vkt.asarray(shift))
        self._expected = np.roll(start, count, axis=1)

    def check(self) -> None:
        if not same_bits(self._call(), self._expected):
            raise WrongResultError("wrong result")

    def sample(self) -> float:
        times = []
        for _ in range(3):
            start = time.perf_counter()
            self._call()
            times.append(time.perf_counter() - start)
            vkt.synchronize()
        return sorted(times)[1]


@row(f"host time of a replay, {MANY:,} ops", at_most(2, FEW_OPS))
def replay_host_time(bench: Bench) -> Measurement:
    """A jitted chain of 7×7 matrix products, long and short. The wait is off the clock.

    The two times should be equal. The target leaves room for the caches that a long wait cools.
    """
    return bench.race({VKT: _Replay(MANY), FEW_OPS: _Replay(FEW)})
