"""Costs that do not grow with the data."""

from typing import Any

import numpy as np

import vkt
from benchmarks.harness import KOMPUTE, NUMPY, VKT, Bench, Measurement, at_most, row
from benchmarks.inputs import floats
from benchmarks.job import Job, script_job

VIEWS = 1000

FIRST_RESULT = """
import vkt
print(vkt.asarray([[1, 2], [3, 4]], dtype=vkt.float32).T.contiguous().tolist())
"""


def _slicing(array: Any, expected: np.ndarray) -> Job:
    def run() -> Any:
        for _ in range(VIEWS):
            view = array[1:-1, ::2]
        return view

    return Job(run, expected, per=VIEWS)


@row("making a view", at_most(20, NUMPY))
def view(bench: Bench) -> Measurement:
    """One `a[1:-1, ::2]`, from a loop of the same slice. Kompute has no views."""
    array = floats((256, 256))
    expected = array[1:-1, ::2]
    return bench.race(
        {VKT: _slicing(vkt.asarray(array), expected), NUMPY: _slicing(array, expected)}
    )


@row("import and first result, warm cache", at_most(3, NUMPY))
def first_result(bench: Bench) -> Measurement:
    """A new Python process from start to exit.

    vkt and Kompute open the device, upload a 2×2 matrix, transpose it with a shader that is
    already compiled, and print it. NumPy's process only imports NumPy.
    """
    return bench.race(
        {
            VKT: script_job(FIRST_RESULT, "[[1.0, 3.0], [2.0, 4.0]]"),
            KOMPUTE: bench.kompute("overhead.first_result"),
            NUMPY: script_job("import numpy", ""),
        }
    )
