"""Element-wise arithmetic: its bandwidth on large tensors, and its overhead on small ones."""

import time
from typing import Any

import numpy as np

import vkt
from benchmarks.harness import KOMPUTE, NUMPY, VKT, Bench, Measurement, at_most, faster, row
from benchmarks.inputs import SMALL, floats
from benchmarks.job import Job, WrongResultError, same_bits
from benchmarks.programs import CHAIN
from benchmarks.workloads import WORKLOADS
from vkt._vulkan import stream
from vkt._vulkan.api import ffi, vk

RAW = "raw dispatch"


@row("a + b, 16M", faster(1.8, KOMPUTE), at_most(2, NUMPY))
def add(bench: Bench) -> Measurement:
    """vkt and NumPy make a new result. Kompute's shader, an element a thread, reuses one."""
    a, b = WORKLOADS["add"].inputs()
    x, y = vkt.asarray(a), vkt.asarray(b)
    return bench.race(
        {
            VKT: bench.on_device(lambda: x + y, a + b),
            **bench.peers("add", "elementwise.add"),
            NUMPY: Job(lambda: a + b, a + b),
        }
    )


@row("a + b.T, 4096²", at_most(0.6, NUMPY))
def add_transposed(bench: Bench) -> Measurement:
    """vkt and NumPy make a new result."""
    a, b = WORKLOADS["add_transposed"].inputs()
    x, y = vkt.asarray(a), vkt.asarray(b)
    return bench.race(
        {
            VKT: bench.on_device(lambda: x + y.T, a + b.T),
            NUMPY: Job(lambda: a + b.T, a + b.T),
            **bench.peers("add_transposed"),
        }
    )


def _chain(total: Any, step: Any, count: int = CHAIN) -> Any:
    for _ in range(count):
        total = total + step
    return total


@row(f"a chain of {CHAIN:,} small adds", faster(1, KOMPUTE), at_most(50, NUMPY))
def add_chain(bench: Bench) -> Measurement:
    """`x = x + y` on 1,024 elements, with one wait at the end.

    Kompute replays a sequence that it recorded before, of one algorithm that adds in place.
    """
    a, b = floats((2, SMALL))
    x, y = vkt.asarray(a), vkt.asarray(b)
    return bench.race(
        {
            VKT: bench.on_device(lambda: _chain(x, y), _chain(a, b)),
            KOMPUTE: bench.kompute("elementwise.chain"),
            NUMPY: Job(lambda: _chain(a, b), _chain(a, b)),
        }
    )


@row("host time of one small add", at_most(4, RAW))
def add_host_time(bench: Bench) -> Measurement:
    """The calls alone, for fewer adds than make a batch; the wait is off the clock.

    The baseline records the same barrier, push constants and dispatch through raw cffi, with
    every argument ready.
    """
    count = stream.BATCH_WORK // stream.COMMAND_WORK - 8
    a, b = floats((2, SMALL))
    x, y = vkt.asarray(a), vkt.asarray(b)
    runtime = bench.device._runtime

    def with_vkt() -> float:
        runtime.stream.quota = stream.BATCH_WORK  # as in a long run; the baseline has no submit
        start = time.perf_counter()
        total = _chain(x, y, count)
        seconds = time.perf_counter() - start
        if not same_bits(total, _chain(a, b, count)):
            raise WrongResultError("wrong result")
        return seconds

    def raw() -> float:
        runtime.plans.clear()
        total = x + y  # opens a batch, binds the pipeline, and leaves its constants in the plan
        (step,) = next(call.plan for call in runtime.plans.values() if hasattr(call, "plan"))
        commands, between, null = runtime.stream._commands, runtime.stream._between, ffi.NULL
        layout, push, (groups, _) = step.pipeline.layout, step._push, step.groups
        size, stage = len(push), vk.VK_SHADER_STAGE_COMPUTE_BIT
        stages = vk.VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | vk.VK_PIPELINE_STAGE_TRANSFER_BIT
        barrier, constants, dispatch = (
            vk.vkCmdPipelineBarrier,
            vk.vkCmdPushConstants,
            vk.vkCmdDispatch,
        )
        start = time.perf_counter()
        for _ in range(count):
            barrier(commands, stages, stages, 0, 1, between, 0, null, 0, null)
            constants(commands, layout, stage, 0, size, push)
            dispatch(commands, groups, 1, 1)
        seconds = time.perf_counter() - start
        if not same_bits(total, a + b):
            raise WrongResultError("wrong result")
        return seconds

    pairs = np.array([(with_vkt(), raw()) for _ in range(10 * bench.repeats + 1)][1:]) / count
    return Measurement({VKT: pairs[:, 0].tolist(), RAW: pairs[:, 1].tolist()})
