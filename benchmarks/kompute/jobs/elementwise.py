"""Element-wise arithmetic."""

from collections.abc import Iterator

import kp
import numpy as np

from benchmarks.inputs import LARGE, SMALL, floats
from benchmarks.job import Job
from benchmarks.kompute.jobs.copies import ROWS
from benchmarks.kompute.session import Session, compile_shader
from benchmarks.programs import CHAIN


def add(session: Session) -> Iterator[Job]:
    a, b = floats((2, LARGE))
    width = 4096
    return session.shader_jobs(
        "add.comp", [a, b], a + b, (width, LARGE // width), ROWS, WIDTH=width
    )


def _chain(session: Session, local_size: int) -> Job:
    start, step = floats((2, SMALL))
    expected = start
    for _ in range(CHAIN):
        expected = expected + step
    total, addend = (session.upload(array, kp.TensorTypes.host) for array in (start, step))
    spirv = compile_shader("add.comp", LOCAL_X=local_size, LOCAL_Y=1, WIDTH=SMALL)
    algorithm = session.manager.algorithm(
        [total, addend, total], spirv, (SMALL // local_size, 1, 1)
    )
    sequence = session.manager.sequence()
    for _ in range(CHAIN):
        sequence.record(kp.OpAlgoDispatch(algorithm))

    def run() -> np.ndarray:
        total.data()[:] = start
        sequence.eval()
        return total.data()

    return Job(run, expected, note=f"host tensors, add.comp, local size {local_size}")


def chain(session: Session) -> Iterator[Job]:
    return (_chain(session, local_size) for local_size in (64, 256, 1024))
