"""`vkt.benchmark`: the host's, the device's and the whole time of a call."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from math import inf
from numbers import Integral, Real
from time import perf_counter
from typing import Any

import numpy as np

from .._vulkan.deferred import raise_deferred
from .._vulkan.device import _registry
from .._vulkan.runtime import Runtime
from .._vulkan.timestamps import Stopwatch
from .text import duration, table

# A quicker function is called several times for each sample, which hides the clocks' own cost.
SAMPLE_SECONDS = 1e-3
_WARM_UP_SHARE, _MAX_WARM_UP_SECONDS = 0.1, 0.1


@dataclass(frozen=True, repr=False)
class Timing:
    """The seconds that one call took, as a part of a `Benchmark`.

    Attributes:
        samples: The time of one call in each sample, in the order in which they were taken.

    Examples:
        >>> total = vkt.benchmark(vkt.ones, 8, max_time=0.01).total
        >>> min(total.samples) <= total.median <= max(total.samples)
        True
    """

    samples: tuple[float, ...]

    @property
    def median(self) -> float:
        """The median of the samples."""
        return float(np.median(self.samples))

    @property
    def spread(self) -> float:
        """The interquartile range of the samples."""
        low, high = np.percentile(self.samples, (25, 75))
        return float(high - low)

    def __repr__(self) -> str:
        return f"{duration(self.median)} (spread {duration(self.spread)})"


@dataclass(frozen=True, kw_only=True, repr=False)
class Benchmark:
    """The result of `vkt.benchmark`. Printing it gives a table.

    Attributes:
        name: The function's name.
        host: The time until a call returns.
        device: The time that devices spent on a call's commands. It is None if the call gave them
            none, or if they have no timestamps.
        total: The time until a call's work has finished. Compare this one with NumPy.
        calls_per_sample: How often the function was called for each sample, with one wait at the
            end. It is above 1 for a function that takes less than about half a millisecond.

    Examples:
        >>> print(vkt.benchmark(vkt.ones, 8, max_time=0))
        ones: 1 sample of 1 call
                median  spread  min  max
        host ...
        total ...
    """

    name: str
    host: Timing
    device: Timing | None
    total: Timing
    calls_per_sample: int

    def __repr__(self) -> str:
        rows = [["", "median", "spread", "min", "max"]]
        for side, timing in ("host", self.host), ("device", self.device), ("total", self.total):
            if timing:
                figures = timing.median, timing.spread, min(timing.samples), max(timing.samples)
                rows.append([side, *map(duration, figures)])
        samples, calls = len(self.total.samples), self.calls_per_sample
        counts = f"{samples} sample{'s' * (samples > 1)} of {calls} call{'s' * (calls > 1)}"
        return "\n".join([f"{self.name}: {counts}", *table(rows)])


class Sampler:
    """Times calls on the devices that they turn out to use. It opens none."""

    def __init__(self, cleanup: ExitStack) -> None:
        self._cleanup = cleanup
        self._stopwatches: dict[Runtime, Stopwatch] = {}
        self._timed = True
        self.host: list[float] = []
        self.total: list[float] = []
        self._device: dict[int, float] = {}

    def sample(self, call: Callable[[], object], calls: int) -> None:
        before = _commands()
        for runtime, stopwatch in self._stopwatches.items():
            with runtime.stream.lock:
                stopwatch.start(len(self.total))
        begun = perf_counter()
        for _ in range(calls):
            call()
        returned = ended = perf_counter()
        used = [runtime for runtime, n in _commands().items() if n != before.get(runtime, 0)]
        for runtime in used:
            runtime.stream.wait(runtime.stream.epoch)
            ended = perf_counter()
        self.host.append((returned - begun) / calls)
        self.total.append((ended - begun) / calls)
        for runtime in [*self._stopwatches, *used]:
            with runtime.stream.lock:
                if runtime not in self._stopwatches:
                    self._stopwatches[runtime] = Stopwatch(runtime)
                    self._cleanup.callback(self._collect, self._stopwatches[runtime])
                self._stopwatches[runtime].stop()
        raise_deferred()

    def _collect(self, stopwatch: Stopwatch) -> None:
        intervals = stopwatch.finish()
        self._timed &= intervals is not None
        for number, interval in (intervals or {}).items():
            self._device[number] = self._device.get(number, 0.0) + interval.seconds

    def result(self, name: str, numbers: Sequence[int], calls: int) -> Benchmark:
        """Return the times of some samples, once the devices' have been collected."""
        seconds = [self._device.get(number) for number in numbers]
        is_timed = self._timed and seconds.count(None) < len(seconds)
        return Benchmark(
            name=name,
            host=Timing(tuple(self.host[number] for number in numbers)),
            device=Timing(tuple((each or 0.0) / calls for each in seconds)) if is_timed else None,
            total=Timing(tuple(self.total[number] for number in numbers)),
            calls_per_sample=calls,
        )


def _commands() -> dict[Runtime, int]:
    runtimes = list(_registry.runtimes.values())
    return {runtime: runtime.stream.dispatches + runtime.stream.copies for runtime in runtimes}


def benchmark(
    function: Callable[..., object],
    /,
    *args: Any,
    max_time: float = 1.0,
    max_samples: int = 200,
    **kwargs: Any,
) -> Benchmark:
    """Time `function(*args, **kwargs)`, which may use vkt, NumPy or anything else.

    A first call compiles the function's shaders, and is not counted. It is then warmed up for a
    tenth of `max_time`, 0.1 s at most, and sampled. There is always one sample, so a slow function
    is called just twice. Each sample waits for the devices that it used.

    A quick function is called several times before each wait, so to time a round trip, read a
    value inside it. No barriers are added. Other threads' work on a device counts as the
    function's. A function that does not use vkt opens no device.

    Args:
        function: What to time.
        *args: Its positional arguments.
        max_time: Stop after about this many seconds, counted from the end of the first call.
        max_samples: Stop after this many samples.
        **kwargs: Its keyword arguments.

    Returns:
        The `host`, `device` and `total` time of one call. Each has a `median`, a `spread` and
            the `samples`, in seconds.

    Examples:
        >>> x = vkt.ones(1000)
        >>> ours = vkt.benchmark(vkt.add, x, 1, max_time=0.01)
        >>> 0 < ours.host.median <= ours.total.median
        True
        >>> vkt.benchmark(np.add, x.numpy(), 1, max_time=0.01).device is None
        True
    """
    _check(function, max_time, max_samples)
    with ExitStack() as cleanup:
        sampler, call = Sampler(cleanup), partial(function, *args, **kwargs)
        sampler.sample(call, 1)
        begun = perf_counter()
        sampler.sample(call, 1)
        first, calls = 1, 1
        warm_up = min(_WARM_UP_SHARE * max_time, _MAX_WARM_UP_SECONDS)
        if perf_counter() - begun < warm_up:
            while perf_counter() - begun < warm_up:
                if 2 * calls * sampler.total[-1] <= min(SAMPLE_SECONDS, warm_up):
                    calls *= 2
                sampler.sample(call, calls)
            first = len(sampler.total)
            sampler.sample(call, calls)
        while len(sampler.total) - first < max_samples:
            if perf_counter() - begun + calls * sampler.total[-1] > max_time:
                break
            sampler.sample(call, calls)
    return sampler.result(name_of(function), range(first, len(sampler.total)), calls)


def _check(function: object, max_time: Any, max_samples: Any) -> None:
    if not callable(function):
        raise TypeError(
            f"benchmark takes a function and then its arguments, not a {type(function).__name__}; "
            "write benchmark(f, x), not benchmark(f(x))"
        )
    check_max_time(max_time)
    if not isinstance(max_samples, Integral) or max_samples < 1:
        raise ValueError(f"max_samples must be a positive integer, not {max_samples!r}")


def check_max_time(max_time: Any) -> None:
    if not isinstance(max_time, Real) or not 0 <= float(max_time) <= inf:
        raise ValueError(f"max_time must be a number of seconds, not {max_time!r}")


def name_of(function: object) -> str:
    while isinstance(function, partial):
        function = function.func
    name = getattr(function, "__name__", None) or getattr(function, "name", None)
    return name if isinstance(name, str) else type(function).__name__
