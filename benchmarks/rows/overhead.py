"""Costs that do not grow with the data."""

import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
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
FIRST_SCRIPT = Path(__file__).parents[1] / "first_script.py"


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


def _first_script(library: str, **variables: str) -> list[float]:
    command = [sys.executable, "-W", "ignore", FIRST_SCRIPT, library]
    return json.loads(subprocess.check_output(command, env=os.environ | variables))


def _with_empty_caches() -> list[float]:
    with tempfile.TemporaryDirectory() as cache:
        return _first_script("vkt", VKT_CACHE_DIR=cache, MESA_SHADER_CACHE_DISABLE="true")


@row("a 30-line script, empty caches")
def first_script(bench: Bench) -> Measurement:
    """`benchmarks/first_script.py`, from start to exit, with no shader cached by vkt or by Mesa.

    It standardises, sorts, takes 20 steps of softmax regression, masks and counts.
    """
    runs = {
        VKT: _with_empty_caches,
        "warm caches": lambda: _first_script("vkt"),
        NUMPY: lambda: _first_script("numpy"),
    }
    expected, agrees = np.array(runs[NUMPY]()), partial(np.allclose, rtol=1e-3, atol=1e-5)
    return bench.race({name: Job(run, expected, agrees=agrees) for name, run in runs.items()})
