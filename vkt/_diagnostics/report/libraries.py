"""vkt, CuPy and PyTorch behind one interface, with NumPy for the expected results."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

import vkt

from ..._dtypes import Array

_SECONDS, _MAX_SAMPLES = 0.5, 200  # for a row
_SAMPLE_SECONDS = 1e-3  # a quicker call is repeated within a sample, as in vkt.benchmark


class UnavailableError(Exception):
    """A library is installed, and has no GPU."""


class Times(NamedTuple):
    """Samples of one call, in seconds."""

    device: Sequence[float]  # empty where there are no timestamps
    total: Sequence[float]


class NumPy:
    """What a row's program gets: the module's names, and what the libraries spell differently."""

    module: Any = np

    def __getattr__(self, name: str) -> Any:
        return getattr(self.module, name)

    def upload(self, array: Array) -> Any:
        return self.module.asarray(array)

    def download(self, x: Any) -> Any:
        return np.asarray(x)

    def dense(self, x: Any) -> Any:
        """Return a new row-major copy."""
        return x.copy(order="C")

    def to_float32(self, x: Any) -> Any:
        return x.astype("float32")

    def unit_range(self, count: int) -> Any:
        return self.module.linspace(0, 1, count, dtype="float32")

    def sort(self, x: Any) -> Any:
        return self.module.sort(x)

    def var(self, x: Any) -> Any:
        return x.var()

    def through_texture(self, x: Any) -> Any:
        return x

    def jit(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return function


class Vkt(NumPy):
    """It runs on the current device."""

    module = vkt

    def dense(self, x: Any) -> Any:
        return vkt.empty(x.shape, dtype=x.dtype).copyfrom(x)

    def through_texture(self, x: Any) -> Any:
        return x.to(storage_type="texture_3d").contiguous()

    def jit(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return vkt.jit(function)

    def time(self, call: Callable[[], Any]) -> Times:
        result = vkt.benchmark(call, max_time=_SECONDS, max_samples=_MAX_SAMPLES)
        return Times(result.device.samples if result.device else (), result.total.samples)

    def release(self) -> None:
        vkt.device().empty_cache()


class _Cuda(NumPy):
    """It runs on the first GPU that has the name of vkt's, or else on the first of all."""

    device_name: str

    def _choose(self, names: Sequence[str], wanted: str) -> int:
        if not names:
            raise UnavailableError("it has no CUDA device")
        index = names.index(wanted) if wanted in names else 0
        self.device_name = names[index]
        return index

    def time(self, call: Callable[[], Any]) -> Times:
        self._sample(call, 1)
        calls = max(int(_SAMPLE_SECONDS / self._sample(call, 1)[1]), 1)
        end = time.perf_counter() + _SECONDS
        samples = [self._sample(call, calls)]
        while time.perf_counter() < end and len(samples) < _MAX_SAMPLES:
            samples.append(self._sample(call, calls))
        return Times(*zip(*samples, strict=True))

    def _sample(self, call: Callable[[], Any], calls: int) -> tuple[float, float]:
        start, stop = self.event(), self.event()
        begun = time.perf_counter()
        start.record()
        for _ in range(calls):
            call()
        stop.record()
        stop.synchronize()
        total = time.perf_counter() - begun
        return self.milliseconds(start, stop) / 1000 / calls, total / calls


class CuPy(_Cuda):
    def __init__(self, device_name: str) -> None:
        self.module = import_module("cupy")
        runtime = self.cuda.runtime
        count = runtime.getDeviceCount() if self.cuda.is_available() else 0
        names = [runtime.getDeviceProperties(n)["name"].decode() for n in range(count)]
        self.cuda.Device(self._choose(names, device_name)).use()

    def download(self, x: Any) -> Any:
        return self.module.asnumpy(x)

    def event(self) -> Any:
        return self.cuda.Event()

    def milliseconds(self, start: Any, stop: Any) -> Any:
        return self.cuda.get_elapsed_time(start, stop)

    def release(self) -> None:
        self.get_default_memory_pool().free_all_blocks()


class PyTorch(_Cuda):
    _place = "cuda"

    def __init__(self, device_name: str) -> None:
        self.module = import_module("torch")
        count = self.cuda.device_count() if self.cuda.is_available() else 0
        names = [self.cuda.get_device_name(n) for n in range(count)]
        self.cuda.set_device(self._choose(names, device_name))

    def upload(self, array: Array) -> Any:
        return self.from_numpy(array).to(self._place)

    def download(self, x: Any) -> Any:
        return x.cpu().numpy()

    def dense(self, x: Any) -> Any:
        return x.clone(memory_format=self.contiguous_format)

    def to_float32(self, x: Any) -> Any:
        return x.float()

    def unit_range(self, count: int) -> Any:
        return self.linspace(0, 1, count, device=self._place)

    def sort(self, x: Any) -> Any:
        return self.module.sort(x).values

    def var(self, x: Any) -> Any:
        return x.var(correction=0)

    def event(self) -> Any:
        return self.cuda.Event(enable_timing=True)

    def milliseconds(self, start: Any, stop: Any) -> Any:
        return start.elapsed_time(stop)

    def release(self) -> None:
        self.cuda.empty_cache()


# By the names of their modules.
PEERS: dict[str, type[CuPy | PyTorch]] = {"cupy": CuPy, "torch": PyTorch}
