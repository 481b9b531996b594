"""What a profile found: its records, their table, and their trace."""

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
    """One launch, upload or download. Times are in seconds, and starts count from the profile's."""

    name: str
    device: Device
    thread: int  # its `threading.get_ident()`
    bytes: int
    host_start: float
    host_time: float
    device_start: float | None  # None where the device had no part in it, or has no timestamps
    device_time: float | None


@dataclass(frozen=True, kw_only=True)
class Totals:
    """The sums over one kernel's events. Times are in seconds."""

    name: str
    calls: int
    bytes: int
    host_time: float
    device_time: float | None

    @property
    def gb_per_s(self) -> float | None:
        """By the device's time; for an upload or a download, by the host's if that is longer."""
        seconds = self.device_time or 0.0
        if self.name in _TRANSFERS:
            seconds = max(seconds, self.host_time)
        return self.bytes / seconds / 1e9 if seconds else None


def device_time_of(records: Iterable[Event | Totals]) -> float | None:
    known = [record.device_time for record in records if record.device_time is not None]
    return sum(known) if known else None


def totals_of(events: Iterable[Event]) -> dict[str, Totals]:
    """Return them by name, the longest on the device first."""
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
