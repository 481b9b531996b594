"""The bridge to Dask: arrays whose chunks are vTensors, and a worker for each device.

Importing this module teaches Dask about vTensors. Arrays with other chunks are left as they were.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

try:
    import dask.array as _da
    import distributed as _distributed
except ImportError as error:
    raise ImportError(
        "vkt.dask needs Dask and distributed: pip install 'vkt[dask]'", name=error.name
    ) from error

from ._dtypes import as_dtype as _as_dtype
from ._interop.dask import chunks as _chunks
from ._interop.dask import cluster as _cluster
from ._interop.dask import hooks as _hooks
from ._tensor.host_values import host_array as _host_array

if TYPE_CHECKING:
    from ._dtypes import DTypeLike
    from ._vulkan.device import Device
    from ._vulkan.target import Target

__all__ = ["start_cluster", "to_device", "to_host"]

_hooks.install()


def to_device(x: Any, /, chunks: Any = None, *, dtype: DTypeLike | None = None) -> _da.Array:
    """Return a Dask array whose chunks are vTensors, each on the device of the worker that has it.

    `x` is a Dask array, a vTensor, or what `dask.array.from_array` takes. `chunks` defaults to
    those of a Dask array, else to Dask's choice. Nothing is uploaded until it is computed.
    """
    if isinstance(x, (list, tuple)):  # Dask would make float64 of Python's floats
        x, dtype = _host_array(x, None if dtype is None else _as_dtype(dtype))
    if not isinstance(x, _da.Array):
        x = _da.from_array(x, "auto" if chunks is None else chunks)
    elif chunks is not None:
        x = x.rechunk(chunks)
    return _chunks.uploaded(x, dtype)


def to_host(x: _da.Array, /) -> _da.Array:
    """Return a Dask array whose chunks are NumPy's. Nothing is downloaded until it is computed."""
    if not isinstance(x, _da.Array):
        raise TypeError(f"to_host takes a Dask array, not {type(x).__name__}")
    return _chunks.downloaded(x)


def start_cluster(
    targets: Iterable[Device | Target | str] | None = None,
    *,
    memory_limit: int | str | None = None,
    local_directory: str | None = None,
    dashboard_address: str | None = None,
) -> _distributed.SpecCluster:
    """Start a scheduler on loopback, and a worker process for each target.

    The default is every GPU, or the software device where there is none. `memory_limit` caps each
    worker's device memory, in bytes or as in `"2GiB"`. Chunks spill to `local_directory`.
    """
    return _cluster.start(targets, memory_limit, local_directory, dashboard_address)
