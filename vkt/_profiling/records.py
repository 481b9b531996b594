"""A profile's results: events and totals, as a table and as a Chrome trace."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .._vulkan.device import Device
from .text import duration, figure, size, table

_TRANSFERS = ("upload", "download")


@dataclass(frozen=True, kw_only=True)
class Event:
    """One launch, upload or download in a `Profile`. Times are in seconds.

    Attributes:
        name: The function's name or your kernel's, or `upload` or `download`. `copy`, `cast` and
            `fill` move data, and include the dense copies that a `Kernel` makes of strided views.
            A function that is built from others shows as those.
        device: The device that it was for.
        thread: The calling thread's `threading.get_ident()`.
        bytes: The distinct bytes of each view that is read, plus those of each that is written.
            `x + x` reads `x` once, `x += 1` counts it twice, and a broadcast counts what it
            repeats once. What a kernel fetches again, or skips, makes no difference.
        host_start: When the host began it, counted from the start of the block.
        host_time: The time to record a launch, with any submit that it triggers, but without
            planning or compiling. For an upload or a download, all of it except the wait for
            earlier work.
        device_start: When the device began it, counted from the start of the block; None if
            `device_time` is.
        device_time: From timestamp queries, without any time in which the device waited for the
            host. It is None if the queue has no timestamps, or the host did the transfer alone.

    Examples:
        >>> with vkt.profile() as p:
        ...     x = vkt.asarray(np.ones(100, np.float32))
        >>> p.events[0].name, p.events[0].bytes
        ('upload', 400)
    """

    name: str
    device: Device
    thread: int
    bytes: int
    host_start: float
    host_time: float
    device_start: float | None
    device_time: float | None


@dataclass(frozen=True, kw_only=True)
class Totals:
    """The sums over the events of one name in a `Profile`. Times are in seconds.

    Attributes:
        name: The name that the events share.
        calls: The number of events. A long reduction, a scan and a sort have one for each pass.
        bytes: The sum of their `bytes`.
        host_time: The sum of their `host_time`.
        device_time: The sum of their `device_time`; None if none of them was timed.

    Examples:
        >>> x = vkt.ones(100)
        >>> with vkt.profile() as p:
        ...     y = x + x
        >>> p.kernels["add"].calls, p.kernels["add"].bytes
        (1, 800)
    """

    name: str
    calls: int
    bytes: int
    host_time: float
    device_time: float | None

    @property
    def gb_per_s(self) -> float | None:
        """Bytes over device time, in units of 10⁹ a second; None if there is no time.

        An upload or a download is divided by its host time if that is longer.
        """
        seconds = self.device_time or 0.0
        if self.name in _TRANSFERS:
            seconds = max(seconds, self.host_time)
        return self.bytes / seconds / 1e9 if seconds else None


def device_time_of(records: Iterable[Event | Totals]) -> float | None:
    known = [record.device_time for record in records if record.device_time is not None]
    return sum(known) if known else None


def totals_of(events: Iterable[Event]) -> dict[str, Totals]:
    """Return the totals by name, with the longest device time first."""
    groups: dict[str, list[Event]] = {}
    for event in events:
        groups.setdefault(event.name, []).append(event)
    rows = [
        Totals(
            name=name,
            calls=len(group),
            bytes=sum(event.bytes for event in group),
            host_time=sum(event.host_time for event in group),
            device_time=device_time_of(group),
        )
        for name, group in groups.items()
    ]
    rows.sort(key=lambda row: (row.device_time or 0.0, row.host_time), reverse=True)
    return {row.name: row for row in rows}


def as_table(events: Sequence[Event]) -> str:
    """Return a table for each device."""
    parts = []
    for device in dict.fromkeys(event.device for event in events):
        kernels = totals_of(event for event in events if event.device is device).values()
        whole = device_time_of(kernels)
        rows = [["kernel", "calls", "device", "share", "per call", "host", "bytes", "GB/s"]]
        rows += [_cells(row, whole) for row in kernels]
        busy = "" if whole is None else f": {duration(whole)} on the device"
        parts.append("\n".join([f"{device} ({device.name}){busy}", *table(rows)]))
    return "\n\n".join(parts) or "nothing ran on a device"


def _cells(row: Totals, whole: float | None) -> list[str]:
    seconds, speed = row.device_time, row.gb_per_s
    return [
        row.name,
        str(row.calls),
        duration(seconds),
        f"{seconds / whole:.1%}" if whole and seconds is not None else "-",
        duration(seconds and seconds / row.calls),
        duration(row.host_time),
        size(row.bytes),
        "-" if speed is None else figure(speed),
    ]


def as_trace(events: Sequence[Event], threads: Mapping[int, str]) -> dict[str, Any]:
    """Return Chrome's Trace Event Format, with a track for each thread and for each device."""
    process = os.getpid()
    tracks: dict[Device | int, int] = {}
    entries: list[dict[str, Any]] = [
        {"ph": "M", "name": "process_name", "pid": process, "tid": 0, "args": {"name": "vkt"}}
    ]

    def add(event: Event, owner: Device | int, start: float, seconds: float) -> None:
        side = "device" if isinstance(owner, Device) else "host"
        if owner not in tracks:
            tracks[owner] = len(tracks) + 1
            title = f"{owner} ({owner.name})" if isinstance(owner, Device) else threads[owner]
            named = {"name": "thread_name", "args": {"name": f"{side} {title}"}}
            entries.append({"ph": "M", "pid": process, "tid": tracks[owner]} | named)
        # Viewers hide slices that overlap, so both ends are rounded alike, to nanoseconds.
        begun, ended = round(start * 1e9), round((start + seconds) * 1e9)
        entries.append(
            {
                "ph": "X",
                "name": event.name,
                "cat": side,
                "pid": process,
                "tid": tracks[owner],
                "ts": begun / 1e3,
                "dur": (ended - begun) / 1e3,
                "args": {"bytes": event.bytes},
            }
        )

    for event in events:
        add(event, event.thread, event.host_start, event.host_time)
        if event.device_start is not None and event.device_time is not None:
            add(event, event.device, event.device_start, event.device_time)
    return {"traceEvents": entries, "displayTimeUnit": "ms"}
