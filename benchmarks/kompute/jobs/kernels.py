"""Repeated calls of one small shader. They use host tensors, which need no syncs."""

from collections.abc import Callable, Iterator

import kp
import numpy as np

from benchmarks.inputs import SMALL, floats, repeated_sum
from benchmarks.job import Job
from benchmarks.kompute.session import Session, compile_shader

GROUPS = (SMALL // 128, 1, 1)
HOST = kp.TensorTypes.host


def _job(run: Callable[[], np.ndarray], calls: int, note: str) -> Job:
    return Job(run, repeated_sum(calls), per=calls, note=f"host tensors, {note}")


def reused(session: Session, calls: int, wait_for_each: bool) -> Iterator[Job]:
    start, step = floats((2, SMALL))
    total, addend = (session.upload(array, HOST) for array in (start, step))
    spirv = compile_shader("small_add.comp")
    operation = kp.OpAlgoDispatch(session.manager.algorithm([total, addend, total], spirv, GROUPS))
    sequence = session.record(operation)

    def replay() -> np.ndarray:
        total.data()[:] = start
        for _ in range(calls):
            sequence.eval()
        return total.data()

    def record() -> np.ndarray:
        total.data()[:] = start
        batch = session.manager.sequence()
        for _ in range(calls):
            batch.record(operation)
        batch.eval()
        return total.data()

    if wait_for_each:
        yield _job(replay, calls, "one algorithm, its sequence replayed")
    else:
        yield _job(record, calls, "one algorithm, recorded for each call")


def fresh(session: Session, calls: int, wait_for_each: bool) -> Iterator[Job]:
    """An algorithm is bound to its tensors, and Python has no way to bind it to others."""
    manager, blank = session.manager, np.zeros(SMALL, np.float32)
    start, addend = (session.upload(array, HOST) for array in floats((2, SMALL)))
    spirv = compile_shader("small_add.comp")

    def run() -> np.ndarray:
        total, sequence = start, manager.sequence()
        submit = sequence.eval if wait_for_each else sequence.record
        for _ in range(calls):
            result = manager.tensor(blank, HOST)
            submit(kp.OpAlgoDispatch(manager.algorithm([total, addend, result], spirv, GROUPS)))
            total = result
        if not wait_for_each:
            sequence.eval()
        return total.data()

    yield _job(run, calls, "an algorithm for each call")
