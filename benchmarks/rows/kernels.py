"""What it costs to call a user's shader, and to have used the profiler."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

import vkt
from benchmarks.harness import KOMPUTE, VKT, Bench, Measurement, at_most, faster, row
from benchmarks.inputs import SMALL, floats, repeated_sum
from benchmarks.job import Job, WrongResultError
from benchmarks.programs import CHAIN

REUSED = "Kompute, reused"
UNPROFILED = "never profiled"
SHADER = Path(__file__).parents[1] / "kompute" / "shaders" / "small_add.comp"
CALLS = 100
TARGETS = at_most(1, REUSED), faster(10, KOMPUTE)


def _calls(bench: Bench, wait_for_each: bool) -> Measurement:
    kernel, wait = vkt.Kernel(SHADER), bench.device.synchronize
    start, step = map(vkt.asarray, floats((2, SMALL)))

    def run() -> vkt.vTensor:
        total = start
        for _ in range(CALLS):
            result = vkt.empty(SMALL)
            kernel(total, step, result, threads=SMALL)
            total = result
            if wait_for_each:
                wait()
        return total

    options = {"calls": CALLS, "wait_for_each": wait_for_each}
    return bench.race(
        {
            VKT: bench.on_device(run, repeated_sum(CALLS), per=CALLS),
            KOMPUTE: bench.kompute("kernels.fresh", **options),
            REUSED: bench.kompute("kernels.reused", **options),
        }
    )


@row("a Kernel call, waited for", *TARGETS)
def kernel_call(bench: Bench) -> Measurement:
    """One shader adds 1,024 elements, and the host waits for it. Each sum is the next one's input.

    vkt and Kompute make a new result for each call, and Kompute a new algorithm for that.
    "Kompute, reused" adds in place, and replays a sequence that it recorded before.
    """
    return _calls(bench, wait_for_each=True)


@row(f"a Kernel call, {CALLS} to a wait", *TARGETS)
def kernel_calls(bench: Bench) -> Measurement:
    """As `kernel_call`, with one wait at the end. Every contender records each call."""
    return _calls(bench, wait_for_each=False)


@cache
def _small_adds(profiled: bool) -> Job:
    start, step = map(vkt.asarray, floats((2, SMALL)))

    def run() -> vkt.vTensor:
        total = start
        for _ in range(CHAIN):
            total = total + step
        vkt.synchronize()
        return total

    if profiled:
        with vkt.profile() as profile:
            run()
        if len(profile.events) != CHAIN:
            raise WrongResultError(f"the profile has {len(profile.events)} events, not {CHAIN}")
    return Job(run, repeated_sum(CHAIN), per=CHAIN)


def _serve(profiled: bool, method: str) -> float:
    return getattr(_small_adds(profiled), method)()


class _Child(ProcessPoolExecutor):
    """`_small_adds` in a process of its own, so that it can take turns with the other one."""

    note = ""

    def __init__(self, profiled: bool) -> None:
        super().__init__(1, multiprocessing.get_context("spawn"))
        self._profiled = profiled

    def check(self) -> None:
        self.submit(_serve, self._profiled, "check").result()

    def sample(self) -> float:
        return self.submit(_serve, self._profiled, "sample").result()


@row("a small add, after a profile", at_most(1.05, UNPROFILED))
def profiler_off(bench: Bench) -> Measurement:
    """One `x = x + y` on 1,024 elements, from a chain with one wait at its end.

    vkt's process has profiled that chain before; the other process never has. The target leaves
    5 % for noise.
    """
    with _Child(profiled=True) as after, _Child(profiled=False) as before:
        return bench.race({VKT: after, UNPROFILED: before})
