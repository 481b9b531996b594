"""A local cluster with a worker process for each device."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from math import prod
from pathlib import Path
from typing import Any

import dask
from dask.utils import parse_bytes
from distributed import Nanny, Scheduler, SpecCluster
from distributed.spill import SpillBuffer

from ..._tensor.tensor import vTensor
from ..._vulkan.budget import limit_from_environment
from ..._vulkan.device import Device, device, devices
from ..._vulkan.target import Target

_LOOPBACK = "127.0.0.1"

# Shares of a worker's device memory. The rest is for the task that is running.
_KEPT = 1 / 3  # results that wait for their readers
_MESSAGE = 1 / 16  # chunks on their way to or from one other worker
_CONNECTIONS = 2  # such messages at a time, each way


def start(
    targets: Iterable[Device | Target | str] | None,
    memory_limit: int | str | None,
    local_directory: str | None,
    dashboard_address: str | None,
) -> SpecCluster:
    chosen, limit = _chosen(targets), _in_bytes(memory_limit)
    common = {
        "host": _LOOPBACK,
        "nthreads": 1,  # a device has one queue, and each running task needs room
        "memory_limit": 1 / len(chosen),  # its share of the host's
        "local_directory": local_directory,
        "dashboard_address": f"{_LOOPBACK}:0",
        "silence_logs": logging.WARNING,
    }
    workers = {}
    for name, gpu in enumerate(chosen):
        share = gpu.memory.size // sum(other.index == gpu.index for other in chosen)
        options = common | _device_options(gpu, min(limit or share, share), limit)
        workers[name] = {"cls": Nanny, "options": options}
    scheduler = {
        "host": _LOOPBACK,
        "port": 0,
        "dashboard": dashboard_address is not None,
        "dashboard_address": dashboard_address or f"{_LOOPBACK}:0",
    }
    # A forked child could not use Vulkan.
    with dask.config.set({"distributed.worker.multiprocessing-method": "spawn"}):
        return SpecCluster(
            workers, {"cls": Scheduler, "options": scheduler}, silence_logs=logging.WARNING
        )


def _chosen(targets: Iterable[Device | Target | str] | None) -> list[Device]:
    """Find the devices here, since a worker that fails to start says little about why."""
    if targets is None:
        return [found for found in devices() if found.kind != "software"] or [device()]
    if isinstance(targets, (Device, Target, str)):
        targets = [targets]
    if chosen := [device(target) for target in targets]:
        return chosen
    raise ValueError("a cluster needs at least one target")


def _in_bytes(limit: int | str | None) -> int | None:
    if limit is None:
        return limit_from_environment()  # workers inherit it, and must spill by it
    if (size := int(parse_bytes(limit))) < 1 << 20:
        raise ValueError(f"memory_limit is in bytes and must be at least 1 MiB, not {limit!r}")
    return size


def _device_options(gpu: Device, capacity: int, limit: int | None) -> dict[str, Any]:
    return {
        "env": {"VKT_TARGET": str(gpu)} | ({"VKT_MEMORY_LIMIT": str(limit)} if limit else {}),
        "data": (_DeviceSpillBuffer, {"target": int(capacity * _KEPT)}),
        "config": {
            "distributed.worker.transfer.message-bytes-limit": int(capacity * _MESSAGE),
            "distributed.worker.connections.incoming": _CONNECTIONS,
            "distributed.worker.connections.outgoing": _CONNECTIONS,
        },
    }


class _DeviceSpillBuffer(SpillBuffer):  # type: ignore[misc]
    """A worker's results, which spill by device memory. Dask watches only the host's."""

    def __init__(self, worker_local_directory: str, target: int) -> None:
        super().__init__(str(Path(worker_local_directory, "storage")), target)
        logging.getLogger("distributed.worker").addFilter(_without_frames)

    def __setitem__(self, key: object, value: object) -> None:
        # Dask counts only a view's own bytes, so it must not keep a much larger storage alive.
        if isinstance(value, vTensor) and _bytes_held(value) >= 2 * value.nbytes:
            value = value.copy()
        super().__setitem__(key, value)


def _bytes_held(view: vTensor) -> int:
    """Return the size of a view's storage, without a texture's padding, which a copy has too."""
    packing = view._operand.geometry.packing
    return prod(packing.whcn) * view.itemsize if packing else view.storage.buffer_length


def _without_frames(record: logging.LogRecord) -> bool:
    """Keep a traceback as text: a worker stores its log, and frames would hold a task's tensors."""
    if record.exc_info:
        record.exc_text = logging.Formatter().formatException(record.exc_info)
        record.exc_info = None
    return True
