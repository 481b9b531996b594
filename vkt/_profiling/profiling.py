"""`vkt.profile`: every launch and transfer in a block, with the device's time for it."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from time import perf_counter
from typing import Any, NamedTuple

from .._errors import Error
from .._interop.files import atomic
from .._kernels.launch import plan as plans
from .._kernels.launch.plan import Plan
from .._storage import host
from .._vulkan.device import Device, _registry
from .._vulkan.runtime import Runtime
from .._vulkan.timestamps import Interval, Stopwatch
from .launches import bytes_of, name_of
from .records import Event, Totals, as_table, as_trace, device_time_of, totals_of


class _ProfileEntry(NamedTuple):
    """The host's side of an `Event`, noted while the device's timestamps are still pending."""

    name: str
    nbytes: int
    thread: int
    begun: float
    ended: float
    has_commands: bool


class _DeviceLog:
    """One device's part of a profile. The stream's lock guards it."""

    def __init__(self, runtime: Runtime) -> None:
        self.device: Device = next(d for d, r in list(_registry.runtimes.items()) if r is runtime)
        self.stopwatch = Stopwatch(runtime)
        self.entries: list[_ProfileEntry] = []

    def events(self, intervals: dict[int, Interval], origin: float) -> Iterator[Event]:
        free = origin
        for number, entry in enumerate(self.entries):
            start = seconds = None
            if entry.has_commands and number in intervals:
                # The two clocks drift, but no work starts before its call, or the work before it.
                start, seconds = intervals[number]
                start = max(start, entry.begun, free)
                free = start + seconds
            yield Event(
                name=entry.name,
                device=self.device,
                thread=entry.thread,
                bytes=entry.nbytes,
                host_start=entry.begun - origin,
                host_time=entry.ended - entry.begun,
                device_start=None if start is None else start - origin,
                device_time=seconds,
            )


class Profile:
    """The context manager that `vkt.profile` returns, and then its results.

    The results are ready once the `with` block has ended, even if it raised. Printing a profile
    gives a table for each device, with the longest kernel first. It records only one block.

    Examples:
        >>> x = vkt.ones(100)
        >>> with vkt.profile() as p:
        ...     y = vkt.exp(x)
        >>> list(p.kernels)
        ['exp']
    """

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._origin: float | None = None
        self._open = False
        self._logs: dict[Runtime, _DeviceLog] = {}
        self._threads: dict[int, str] = {}
        self._events: tuple[Event, ...] | None = None

    @property
    def events(self) -> tuple[Event, ...]:
        """An `Event` for each launch, upload and download, in the order of their calls."""
        if self._events is None:
            raise RuntimeError("a profile's results are ready after its `with` block has ended")
        return self._events

    @property
    def kernels(self) -> dict[str, Totals]:
        """The `Totals` over all devices by kernel name, with the longest device time first."""
        return totals_of(self.events)

    @property
    def device_time(self) -> float | None:
        """The seconds that devices spent on all events; None if none was timed."""
        return device_time_of(self.events)

    def save_trace(self, path: str | os.PathLike[str]) -> None:
        """Write the events as JSON for Perfetto (ui.perfetto.dev) or chrome://tracing.

        There is a track for each thread and for each device. A device's clock is aligned with the
        host's at the end of the block, so the tracks agree to about the latency of one wait.

        Args:
            path: The file to write. It is replaced atomically.

        Examples:
            >>> import json, pathlib
            >>> with vkt.profile() as p:
            ...     y = vkt.exp(vkt.ones(100))
            >>> p.save_trace("trace.json")
            >>> trace = json.loads(pathlib.Path("trace.json").read_text())
            >>> "exp" in [event["name"] for event in trace["traceEvents"]]
            True
        """
        import json

        atomic.write_bytes(path, json.dumps(as_trace(self.events, self._threads)).encode())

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
            except Error as error:  # the other devices' times are still good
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
                self._logs[runtime] = _DeviceLog(runtime)
            log = self._logs[runtime] if self._open else None
        if log is None or log.stopwatch.running is not None:  # nested work counts as its launch
            yield
            return
        stream, thread = runtime.stream, threading.get_ident()
        self._threads[thread] = threading.current_thread().name
        commands, begun = stream.dispatches + stream.copies, perf_counter()
        try:
            log.stopwatch.start(len(log.entries))
            yield
        finally:
            has_commands = stream.dispatches + stream.copies != commands
            entry = _ProfileEntry(name, nbytes, thread, begun, perf_counter(), has_commands)
            log.entries.append(entry)
            log.stopwatch.stop()


def profile() -> Profile:
    """Record every kernel, upload and download of a `with` block, on all devices and threads.

    The end of the block waits for the devices. Profiles can be nested.

    Each launch gets a barrier before it, so that its time is its own. The sum can therefore be
    more than the same code takes unprofiled, and a very small kernel's time is mostly that of the
    timestamps. A software driver compiles a kernel when it first runs, which shows as device
    time, so run the code once beforehand.

    Returns:
        A context manager. After the block it has the `events`, their totals in `kernels`, and
            the `device_time`. Print it for a table, or call its `save_trace`.

    Examples:
        >>> x = vkt.ones(100)
        >>> with vkt.profile() as p:
        ...     for _ in range(3):
        ...         y = x + x
        >>> p.kernels["add"].calls
        3
    """
    return Profile()
