"""`vkt bench`: a device's bandwidth, arithmetic and launch cost, with the results checked."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from .._dtypes import Array
from .._errors import Error
from .._numpy.arithmetic import add
from .._numpy.creation import asarray, zeros
from .._numpy.linear_algebra import matmul
from .._profiling.benchmarking import Benchmark, Timing, benchmark
from .._profiling.text import figure, size
from .._vulkan.device import Device
from .command import Report, add_target, named_device, names_of

SUMMARY = "measure a device's bandwidth, GFLOP/s and launch cost"

_SECONDS = 0.3  # for each figure
_CPU_BYTES, _GPU_BYTES = 32 << 20, 256 << 20  # of one array, which should not fit a cache
_SIDES = 256, 512, 1024, 2048, 4096
_LONG_ENOUGH = 0.01  # a product that takes this many seconds has filled the device
_CHAIN = 256


def configure(parser: ArgumentParser) -> None:
    parser.description = "Takes a few seconds. Exits with status 1 if a result is wrong."
    add_target(parser)


def run(options: Namespace) -> tuple[Report, bool]:
    with named_device(options.target) as device:
        rng = np.random.default_rng(0)
        results = dict([*_bandwidths(device, rng), _product(rng), *_launches()])
    return {"device": names_of(device), "results": results}, True


def _timed(function: Callable[..., object], *args: Any, **kwargs: Any) -> Benchmark:
    return benchmark(function, *args, max_time=_SECONDS, **kwargs)


def _check(name: str, actual: Array, expected: Array) -> None:
    if not np.array_equal(actual, expected):
        raise Error(f"the device gave a wrong result for {name}, so its speed means nothing")


def _result(value: float, unit: str, timing: Timing, work: str) -> Report:
    return {"value": value, "unit": unit, "spread": timing.spread / timing.median, "work": work}


def _rate(amount: int, unit: str, timing: Timing, work: str) -> Report:
    return _result(amount / timing.median / 1e9, unit, timing, work)


def _cost(timing: Timing, calls: int, work: str) -> Report:
    return _result(timing.median / calls * 1e6, "us", timing, work)


def _bandwidths(device: Device, rng: np.random.Generator) -> Iterator[tuple[str, Report]]:
    most = _CPU_BYTES if device.kind == "software" else _GPU_BYTES
    nbytes = min(most, 1 << (device.memory.size // 16).bit_length() - 1)
    values = rng.random(nbytes // 4, np.float32)
    x, y, out = (zeros(values.shape) for _ in range(3))
    array = f"{size(nbytes)} of float32"

    upload, download = _timed(x.copyfrom, values), _timed(x.numpy)
    _check("an upload and a download", x.numpy(), values)
    copy = _timed(y.copyfrom, x)
    _check("a copy", y.numpy(), values)
    added = _timed(add, x, y, out=out)
    _check("an addition", out.numpy(), values + values)

    yield "copy", _rate(2 * nbytes, "GB/s", copy.total, f"{array}, read and written")
    yield "add", _rate(3 * nbytes, "GB/s", added.total, f"{array}, two read and one written")
    yield "upload", _rate(nbytes, "GB/s", upload.total, f"{array}, from NumPy")
    yield "download", _rate(nbytes, "GB/s", download.total, f"{array}, to a new NumPy array")


def _product(rng: np.random.Generator) -> tuple[str, Report]:
    for side in _SIDES:
        # Small integers, so that every sum is exact in any order.
        a, b = rng.integers(-4, 5, (2, side, side), np.int8).astype(np.float32)
        x, y = asarray(a), asarray(b)
        if benchmark(matmul, x, y, max_time=0).total.median >= _LONG_ENOUGH:
            break
    timing = _timed(matmul, x, y).total
    probe = rng.integers(1, 1000, side).astype(np.float64)  # far cheaper than NumPy's own product
    _check("a matrix product", matmul(x, y).numpy() @ probe, a @ (b @ probe))
    return "matmul", _rate(2 * side**3, "GFLOP/s", timing, f"float32, {side} x {side} x {side}")


def _launches() -> Iterator[tuple[str, Report]]:
    start = np.arange(16, dtype=np.float32)
    x = asarray(start)

    def chain() -> Any:
        y = x
        for _ in range(_CHAIN):
            y = y + x
        return y

    def round_trip() -> Array:
        return (x + x).numpy()

    chained, waited = _timed(chain), _timed(round_trip)
    _check("a chain of additions", chain().numpy(), start * (_CHAIN + 1))
    _check("a small addition", round_trip(), start * 2)
    yield "launch", _cost(chained.total, _CHAIN, f"each of {_CHAIN} small additions in a chain")
    yield "round_trip", _cost(waited.total, 1, "one small addition, and reading its result")


def as_text(report: Report) -> str:
    device = report["device"]
    lines = [f"{device['target']}: {device['name']}, {device['driver']}"]
    if device["kind"] == "software":
        lines.append("This is a software device: these are the speeds of the CPU, not of a GPU.")
    lines.append("")
    for name, result in report["results"].items():
        value, spread = figure(result["value"]), f"{result['spread']:.0%}"
        lines.append(
            f"{name.replace('_', ' '):11}{value:>7} {result['unit']:8} "
            f"spread {spread:>4}   {result['work']}"
        )
    return "\n".join([*lines, "", "Every result matched NumPy's."])
