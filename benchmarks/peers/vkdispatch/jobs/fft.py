"""Transforms in place, recorded once and replayed."""

from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np
import vkdispatch as vd

from benchmarks.inputs import complexes
from benchmarks.job import Job, near_spectrum


def transform(_context: object, function: str, shape: list[int]) -> Iterator[Job]:
    signal = complexes(shape)
    expected = getattr(np.fft, function)(signal)
    for library, note in (vd.vkfft, "VkFFT"), (vd.fft, "its own FFT"):
        with suppress(ValueError):  # its own takes only rows that fit a workgroup
            yield _job(getattr(library, function), signal, expected, note)


def _job(record: Callable[..., None], signal: np.ndarray, expected: np.ndarray, note: str) -> Job:
    buffer, graph = vd.asbuffer(signal), vd.CommandGraph()
    record(buffer, graph=graph)

    def run() -> None:
        graph.submit()
        vd.queue_wait_idle()

    def read(_: None) -> np.ndarray:
        buffer.write(signal)  # the timed runs have overwritten it
        run()
        return buffer.read(0)

    return Job(run, expected, read, near_spectrum, note=note)
