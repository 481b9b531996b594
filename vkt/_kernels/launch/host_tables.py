"""Tables that the host computes from shapes alone, and that the device keeps for later calls."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Protocol
from weakref import WeakSet

from ..._dtypes import Array, DType
from ..._layout.geometry import row_major
from ..._storage import host
from ..._storage.operand import Operand, allocate
from ..._tracing import traced_by
from ..._vulkan.budget import reclaimers
from ..._vulkan.device import Device
from ..._vulkan.runtime import Runtime
from .plan import planned

# A device keeps its largest table, and so many bytes or so many of the others.
_MAX_BYTES, _MAX_TABLES = 32 << 20, 256


class HostTable(Hashable, Protocol):
    """Describes an array that depends on shapes alone."""

    def values(self) -> Array: ...


class _Cache:
    """A device's tables, least recently used first. It lives and dies among the plans."""

    def __init__(self, _runtime: Runtime) -> None:
        self.tables: dict[tuple[HostTable, DType], Operand] = {}
        _caches.add(self)

    def trim(self) -> None:
        sizes = {key: table.storage.buffer_length for key, table in self.tables.copy().items()}
        while len(sizes) > _MAX_TABLES or sum(sorted(sizes.values())[:-1]) > _MAX_BYTES:
            del sizes[oldest := next(iter(sizes))]
            self.tables.pop(oldest, None)  # as another thread may have


_caches: WeakSet[_Cache] = WeakSet()


def on_device(device: Device, table: HostTable, dtype: DType) -> Operand:
    """Return a table as a buffer, which nothing may write. A trace captures it."""
    cache, key = planned(device._runtime, _Cache), (table, dtype)
    if known := cache.tables.pop(key, None):
        cache.tables[key] = known
        return known
    values = table.values()
    with traced_by(None):
        new = allocate(device, row_major(values.shape), dtype, for_host=True)
        host.write(new.storage, 0, values, dtype)
    cache.tables[key] = new
    cache.trim()
    return new


def _drop_tables() -> None:
    for cache in list(_caches):
        cache.tables.clear()


reclaimers.append(_drop_tables)
