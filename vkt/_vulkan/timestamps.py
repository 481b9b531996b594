"""The device's own time for intervals of a stream, from timestamp queries.

An interval has a pair of timestamps in each batch that it reaches. So its time leaves out the gaps
in which the device waits for the host, and Vulkan orders timestamps only within a submit anyway.
"""

from __future__ import annotations

from collections import deque
from itertools import pairwise
from time import perf_counter
from types import SimpleNamespace
from typing import Any, NamedTuple

from .._errors import DeviceLostError
from .api import Handle, array, check, ffi, vk
from .deletion import OwnedHandles
from .physical import PhysicalDevice
from .runtime import Runtime

POOL_SIZE = 512
_BOTTOM_OF_PIPE = 0x2000  # the timestamp is taken once all earlier commands have finished
_WAIT_FOR_64_BITS = 0x1 | 0x2


class Clock(NamedTuple):
    period: float  # seconds for each tick
    bits: int  # 0 where the queue has no timestamps


class Interval(NamedTuple):
    start: float  # by the host's `perf_counter`
    seconds: float


def clock_of(physical: PhysicalDevice) -> Clock:
    return Clock(physical.timestamp_period * 1e-9, physical.timestamp_bits)


def unwrapped(ticks: list[int], bits: int) -> list[int]:
    """Count from the first reading of a counter that wraps around at this many bits."""
    counts = [0]
    for earlier, later in pairwise(ticks):
        counts.append(counts[-1] + (later - earlier) % 2**bits)
    return counts


class Stopwatch:
    """Times numbered intervals of commands. Callers hold the stream's lock, except for `finish`."""

    def __init__(self, runtime: Runtime) -> None:
        self._device, self._stream = runtime.handle, runtime.stream
        self._pools = OwnedHandles(runtime.deletion_queue)
        self._clock = clock_of(runtime.physical)
        self.running: int | None = None  # the number of the interval
        self._commands: Handle = None
        # For each timestamp, the interval that it starts, or None where it ends one.
        self._marks: list[int | None] = []
        self._ticks: list[int] = []
        self._unread: deque[list[Any]] = deque()  # each pool, and the last epoch to write it
        if self._clock.bits:
            self._stream.submit()  # so that every batch is seen from its beginning
            self._stream.listeners.append(self._batch_changed)

    def start(self, number: int) -> None:
        """Begin an interval. It waits for earlier commands, which a GPU would overlap with it."""
        if self._commands is not None:
            # To write something that the open epoch has used takes a barrier.
            in_use: Any = SimpleNamespace(used=self._stream.epoch)
            self._stream.prepare((in_use,), ())
            self._stamp(number)
        self.running = number

    def stop(self) -> None:
        self.running = None
        self._close_pair()

    def _batch_changed(self, commands: Handle) -> None:
        self._close_pair()
        self._commands = commands
        if commands is not None and self.running is not None:
            self._stamp(self.running)

    def _close_pair(self) -> None:
        if self._commands is not None and self._marks and self._marks[-1] is not None:
            self._stamp(None)

    def _stamp(self, mark: int | None) -> None:
        if len(self._marks) == len(self._ticks) + POOL_SIZE * len(self._unread):
            self._add_pool()
        current, query = self._unread[-1], len(self._marks) % POOL_SIZE
        current[1] = self._stream.epoch
        try:  # Ctrl-C comes just after a call, and must not leave a timestamp uncounted
            vk.vkCmdWriteTimestamp(self._commands, _BOTTOM_OF_PIPE, current[0], query)
        finally:
            self._marks += (mark,)

    def _add_pool(self) -> None:
        """Reuse the oldest pool if the device is done with it, so that a long run needs few."""
        if self._unread and self._stream.finished(self._unread[0][1]):
            pool = self._read_oldest()
        else:
            kind = vk.VK_QUERY_TYPE_TIMESTAMP
            pool = self._pools.create("QueryPool", queryType=kind, queryCount=POOL_SIZE)
        vk.vkCmdResetQueryPool(self._commands, pool, 0, POOL_SIZE)
        self._unread.append([pool, self._stream.epoch])

    def _read_oldest(self) -> Handle:
        pool, count = self._unread[0][0], min(len(self._marks) - len(self._ticks), POOL_SIZE)
        if count:
            ticks = array("uint64_t", count)
            result = vk.vkGetQueryPoolResults(
                self._device, pool, 0, count, 8 * count, ticks, 8, _WAIT_FOR_64_BITS
            )
            try:
                check(result, "reading timestamps")
            except DeviceLostError as error:
                self._stream.close(DeviceLostError, str(error))
                raise
            self._ticks += ffi.unpack(ticks, count)
        del self._unread[0]
        return pool

    def finish(self) -> dict[int, Interval] | None:
        """Wait for the device, and return the intervals by number; None if it has no timestamps."""
        stream = self._stream
        if not self._clock.bits:
            stream.wait(stream.epoch)
            return None
        with stream.lock:
            try:
                self.stop()
                if self._commands is None:
                    stream.submit()  # a batch is open unseen if a Ctrl-C cut its start or end short
                stream.prepare((), ())
                self._stamp(None)  # the host sees this one as it happens, which relates the clocks
            finally:
                stream.listeners.remove(self._batch_changed)
            epoch = stream.epoch
        stream.wait(epoch)
        now = perf_counter()
        while self._unread:
            self._read_oldest()
        self._pools.destroy()
        period, counts = self._clock.period, unwrapped(self._ticks, self._clock.bits)
        intervals: dict[int, Interval] = {}
        for number, begun, ended in zip(self._marks, counts, counts[1:], strict=False):
            if number is not None:
                start, seconds = intervals.get(number, (now - (counts[-1] - begun) * period, 0.0))
                intervals[number] = Interval(start, seconds + (ended - begun) * period)
        return intervals
