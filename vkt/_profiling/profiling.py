"""`vkt.profile`: every launch and transfer in a block, with the device's time for it."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from time import perf_counter
from typing import Any, NamedTuple

from .._errors import Error
from .._kernels.launch import plan as plans
from .._kernels.launch.plan import Plan
from .._storage import host
from .._vulkan.device import Device, _registry
from .._vulkan.runtime import Runtime
from .._vulkan.timestamps import Interval, Stopwatch
from .files import write_whole
from .launches import bytes_of, name_of
from .records import Event, Totals, as_table, as_trace, device_time_of, totals_of


class _Call(NamedTuple):
    name: str
    nbytes: int
    thread: int
    begun: float
    ended: float
    has_commands: bool


class _Log:
    """One device's part of a profile. The stream's lock guards it."""

    def __init__(self, runtime: Runtime) -> None:
        self.device: Device = next(d for d, r in list(_registry.runtimes.items()) if r is runtime)
        self.stopwatch = Stopwatch(runtime)
        self.calls: list[_Call] = []

    def events(self, intervals: dict[int, Interval], origin: float) -> Iterator[Event]:
        free = origin
        for number, call in enumerate(self.calls):
            start = seconds = None
            if call.has_commands and number in intervals:
                # The two clocks drift, but no work starts before its call, or the work before it.
                start, seconds = intervals[number]
                start = max(start, call.begun, free)
                free = start + seconds
            yield Event(
                name=call.name,
                device=self.device,
                thread=call.thread,
                bytes=call.nbytes,
                host_start=call.begun - origin,
                host_time=call.ended - call.begun,
                device_start=None if start is None else start - origin,
                device_time=seconds,
            )


class Profile:
    """What `vkt.profile` returns. Its results are ready once its `with` block has ended."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._origin: float | None = None
        self._open = False
        self._logs: dict[Runtime, _Log] = {}
        self._threads: dict[int, str] = {}
        self._events: tuple[Event, ...] | None = None

    @property
    def events(self) -> tuple[Event, ...]:
        """Every launch, upload and download, in the order of their calls."""
        if self._events is None:
            raise RuntimeError("a profile's results are ready after its `with` block has ended")
        return self._events

    @property
    def kernels(self) -> dict[str, Totals]:
        """The totals of all devices by kernel name, the longest on the device first."""
        return totals_of(self.events)

    @property
    def device_time(self) -> float | None:
        """The seconds that devices spent on all events; None if none was timed."""
        return device_time_of(self.events)

    def save_trace(self, path: str | os.PathLike[str]) -> None:
        """Write a JSON file for ui.perfetto.dev or chrome://tracing."""
        import json

        write_whole(path, json.dumps(as_trace(self.events, self._threads)).encode())

    def __repr__(self) -> str:
        return "<vkt profile, unfinished>" if self._events is None else as_table(self._events)

    def __enter__(self) -> Profile:
        if self._origin is not None:
            raise RuntimeError("a profile records one `with` block; call vkt.profile() for another")
        self._origin, self._open = perf_counter(), True
        plans.watchers.append(self._watch_launch)
        host.watchers.append(self._watch)
        return self

    def __exit__(self, raised: type[BaseException] | None, *_: object) -> None:
        plans.watchers.remove(self._watch_launch)
        host.watchers.remove(self._watch)
        with self._lock:
            self._open = False
        events: list[Event] = []
        failure = None
        for log in self._logs.values():
            try:
                intervals = log.stopwatch.finish()
            except Error as error:  # a lost device takes only its own times with it
                intervals, failure = None, error
            events += log.events(intervals or {}, self._origin or 0.0)
        self._events, self._logs = tuple(sorted(events, key=lambda event: event.host_start)), {}
        if failure and not raised:
            raise failure

    def _watch_launch(
        self, runtime: Runtime, plan: Plan, operands: Sequence[Any]
    ) -> AbstractContextManager[None]:
        if not plan:
            return nullcontext()
        return self._watch(runtime, name_of(plan), bytes_of(plan, operands))

    @contextmanager
    def _watch(self, runtime: Runtime, name: str, nbytes: int) -> Iterator[None]:
        with self._lock:  # another thread may be ending the block
            if self._open and runtime not in self._logs:
                self._logs[runtime] = _Log(runtime)
            log = self._logs[runtime] if self._open else None
        if log is None or log.stopwatch.running is not None:  # what a launch does is part of it
            yield
            return
        stream, thread = runtime.stream, threading.get_ident()
        self._threads[thread] = threading.current_thread().name
        commands, begun = stream.dispatches + stream.copies, perf_counter()
        try:
            log.stopwatch.start(len(log.calls))
            yield
        finally:
            has_commands = stream.dispatches + stream.copies != commands
            log.calls.append(_Call(name, nbytes, thread, begun, perf_counter(), has_commands))
            log.stopwatch.stop()


def profile() -> Profile:
    """Record every kernel, upload and download of a `with` block, on all devices and threads.

        with vkt.profile() as p:
            y = vkt.sum(x * x)
        print(p)
        p.save_trace("trace.json")

    The end of the block waits for the devices. Kernels do not overlap while they are profiled.
    """
    return Profile()
