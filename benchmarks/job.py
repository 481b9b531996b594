"""A piece of work that can be timed and checked. Kompute's worker uses it too, so no vkt here."""

import operator
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

SHORTEST_SAMPLE = 0.02  # seconds


class WrongResultError(Exception):
    """A contender's result is not the expected one."""


def same_bits(result: Any, expected: Any) -> bool:
    """Whether two arrays, or two lists of arrays, agree in shape, dtype and every bit."""
    if isinstance(expected, list):
        return len(result) == len(expected) and all(map(same_bits, result, expected))
    result = np.asarray(result)
    if (result.shape, result.dtype) != (expected.shape, expected.dtype):
        return False
    return np.array_equal(result.ravel().view(np.uint8), expected.ravel().view(np.uint8))


def near_spectrum(result: Any, expected: np.ndarray) -> bool:
    """Whether a transform is right as a whole, even with a driver's rough sines."""
    result = np.asarray(result)
    if (result.shape, result.dtype) != (expected.shape, np.complex64):
        return False
    return bool(np.linalg.norm(result - expected) <= 1e-4 * np.linalg.norm(expected))


def _difference(result: Any, expected: Any) -> str:
    if not isinstance(expected, np.ndarray | np.generic):
        return "wrong result"
    result = np.asarray(result)
    if result.shape != expected.shape:
        return f"shape {result.shape} for {expected.shape}"
    worst = np.abs(np.subtract(result, expected, dtype=np.complex128)).argmax()
    return f"{result.dtype} {result.flat[worst]:.8g} for {expected.flat[worst]:.8g}"


@dataclass
class Job:
    """`run` is timed, and must wait for the device. `read` turns what it returns into arrays.

    Times are divided by `per`, for a `run` that does the work that many times.
    """

    run: Callable[[], Any]
    expected: Any
    read: Callable[[Any], Any] = lambda result: result
    agrees: Callable[[Any, Any], bool] = same_bits
    per: int = 1
    note: str = ""

    def check(self) -> None:
        result = self.read(self.run())
        if not self.agrees(result, self.expected):
            reason = _difference(result, self.expected)
            raise WrongResultError(f"{reason} ({self.note})" if self.note else reason)

    def sample(self) -> float:
        """Seconds for one run. Short work is repeated, as its first run finds the caches cold."""
        times: list[float] = []
        spent = 0.0
        while spent < SHORTEST_SAMPLE:
            start = time.perf_counter()
            result = self.run()
            times.append(time.perf_counter() - start)
            del result  # freed off the clock, and before the next run allocates
            spent += times[-1]
        return statistics.median(times) / self.per


def script_job(script: str, output: str, *arguments: str) -> Job:
    """A job that runs `script` in a new Python process, which must print `output`."""
    command = [sys.executable, "-W", "ignore", "-c", script, *arguments]
    # A warm start includes Python's own cache of bytecode.
    env = {key: value for key, value in os.environ.items() if key != "PYTHONDONTWRITEBYTECODE"}
    return Job(
        lambda: subprocess.run(command, stdout=subprocess.PIPE, text=True, env=env, check=False),
        (0, output),
        read=lambda process: (process.returncode, process.stdout.strip()),
        agrees=operator.eq,
    )
