"""Measures the rows, each library in a process of its own."""

from __future__ import annotations

import gc
import zlib
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from functools import partial
from importlib.util import find_spec
from typing import Any, TypeAlias

import numpy as np

from ..._dtypes import Array
from ..._isolation import run_isolated
from ..._profiling.benchmarking import Timing
from ..._vulkan.budget import limit_from_environment
from ..._vulkan.device import Device
from ..._vulkan.device import device as find_device
from ..comparison import MismatchError, assert_within
from .libraries import PEERS, CuPy, NumPy, PyTorch, UnavailableError, Vkt
from .rows import Row, rows_for

Entry: TypeAlias = "dict[str, Any]"

TIMEOUT = 300.0  # seconds for one row of one library
# Of a float32 square. 256 MiB is twice a large GPU's cache.
_GPU_SIDE, _SOFTWARE_SIDE, SHORTEST_SIDE = 8192, 2048, 256
_ARRAYS = 16  # of that size must fit: a row's temporaries, and on an APU the host's copies


def side_for(device: Device) -> int:
    memory = device.memory
    limits = memory.size, memory.free, limit_from_environment()
    most = min(limit // _ARRAYS for limit in limits if limit is not None)
    side = _SOFTWARE_SIDE if device.kind == "software" else _GPU_SIDE
    while side > SHORTEST_SIDE and 4 * side * side > min(most, device.limits.max_allocation_size):
        side //= 2
    return side


def find_peer(name: str, device_name: str) -> Entry:
    """Return its version and its GPU's name, or why it is `absent`."""
    if find_spec(name) is None:
        return {"absent": "it is not installed"}
    (outcome,) = run_isolated(describe_peer, [(name, device_name)], timeout=TIMEOUT)
    return {"absent": outcome.error} if outcome.error else dict(outcome.value)


def describe_peer(name: str, device_name: str) -> Entry:
    try:
        peer = PEERS[name](device_name)
    except UnavailableError as error:
        return {"absent": str(error)}
    return {"version": str(peer.module.__version__), "device": peer.device_name}


def measure_rows(
    library: str, device: Device, side: int, names: Sequence[str]
) -> Generator[tuple[str, Entry], None, None]:
    """Yield each row's times, or its `error`."""
    if library == "vkt":
        calls = [(str(device), side, name) for name in names]
        outcomes = run_isolated(measure_vkt, calls, timeout=TIMEOUT)
    else:
        for_peer = [(library, device.name, side, name) for name in names]
        outcomes = run_isolated(measure_peer, for_peer, timeout=TIMEOUT)
    with closing(outcomes):
        for number, value, error in outcomes:
            yield names[number], {"error": error} if error else value


def measure_vkt(target: str, side: int, name: str) -> Entry:
    with find_device(target):
        return _measure(Vkt(), side, name)


def measure_peer(library: str, device_name: str, side: int, name: str) -> Entry:
    return _measure(PEERS[library](device_name), side, name)


def _measure(xp: Vkt | CuPy | PyTorch, side: int, name: str) -> Entry:
    gc.collect()
    xp.release()  # no row inherits another's memory
    call, check = prepare(xp, side, name)
    try:
        check(call())
        times = xp.time(call)
        check(call())  # cached plans and replays take other paths than a first call
    except MismatchError as error:
        return {"error": str(error)}
    return {clock: _summary(samples) for clock, samples in times._asdict().items()}


def prepare(xp: NumPy, side: int, name: str) -> tuple[Callable[[], Any], Callable[[Any], None]]:
    """Return the call to time, and a function that raises if its result is wrong."""
    row, rng = rows_for(side)[name], np.random.default_rng(zlib.crc32(name.encode()))
    arrays = [each.make(rng) for each in row.inputs]
    inputs = arrays if row.transfer == "upload" else map(xp.upload, arrays)
    program = partial(row.program, xp)
    call = partial(xp.jit(program) if row.jit else program, *inputs)
    compare = _by_probe(row, arrays, rng) if row.flops else _by_element(row, arrays)

    def check(result: Any) -> None:
        compare([x if row.transfer == "download" else xp.download(x) for x in _listed(result)])

    return call, check


def _listed(result: Any) -> list[Any]:
    return result if isinstance(result, list) else [result]


def _by_element(row: Row, arrays: list[Array]) -> Callable[[list[Array]], None]:
    expected = _listed(row.program(NumPy(), *arrays))

    def compare(results: list[Array]) -> None:
        for result, wanted in zip(results, expected, strict=True):
            bound = row.atol + row.rtol * abs(wanted) if row.rtol else row.atol
            assert_within(result, wanted, "the result", bound)

    return compare


def _by_probe(
    row: Row, arrays: list[Array], rng: np.random.Generator
) -> Callable[[list[Array]], None]:
    """Freivalds' check of a product, `(a @ b) @ v == a @ (b @ v)`, is far cheaper than NumPy's."""
    a, b = arrays
    probe = rng.integers(1, 1000, (b.shape[-1], 1)).astype(np.float64)
    expected = row.program(NumPy(), a, b @ probe)
    return lambda results: assert_within(results[0] @ probe, expected, "result @ a vector", 0)


def _summary(samples: Sequence[float]) -> Entry | None:
    timing = Timing(tuple(samples))
    if not samples or timing.median <= 0:  # no timestamps, or too coarse ones
        return None
    return {"median": timing.median, "spread": timing.spread, "samples": len(samples)}
