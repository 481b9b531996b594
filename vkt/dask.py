"""The bridge to Dask: arrays whose chunks are vTensors, and a worker for each device.

Importing this module teaches Dask about vTensors. Arrays with other chunks are left as they were.
It raises an `ImportError` if Dask is missing, too old, or has changed what vkt relies on.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from ._interop.dask import chunks as _chunks  # first, since it says why a Dask does not fit

# isort: split
import dask.array as _da
import distributed as _distributed

from ._dtypes import as_dtype as _as_dtype
from ._interop.dask import cluster as _cluster
from ._interop.dask import hooks as _hooks
from ._interop.dask import precision as _precision
from ._primitives.host_values import host_array as _host_array

if TYPE_CHECKING:
    from ._dtypes import DTypeLike
    from ._vulkan.device import Device
    from ._vulkan.target import Target

__all__ = ["start_cluster", "to_device", "to_host"]

# Pickled graphs name these by this path, which must stay.
_upload, _in_mode = _chunks._upload, _precision._in_mode

_hooks.install()


def to_device(x: Any, /, chunks: Any = None, *, dtype: DTypeLike | None = None) -> _da.Array:
    """Return a Dask array whose chunks are vTensors. Nothing is uploaded until it is computed.

    Each chunk goes to the default device of the worker that has it. Without a cluster, choose that
    with `VKT_TARGET`, since `with vkt.device(...)` does not reach Dask's threads. The chunks of a
    vTensor stay on its device. `compute()` joins the chunks into one vTensor, which must fit on a
    device; for a larger result use `to_host`.

    Args:
        x: A Dask array, a vTensor of any storage, or anything that `dask.array.from_array` takes.
        chunks: The chunk sizes, in any form that Dask takes. The default is those of a Dask array,
            and otherwise Dask's choice.
        dtype: The dtype to convert to. The default is that of `x`, with float32 for Python's
            floats.

    Returns:
        A `dask.array.Array`, whose element-wise operations and products follow vkt's promotion.

    Raises:
        TypeError: `x` is a masked array.

    Examples:
        >>> x = vkt.dask.to_device(np.arange(6), chunks=2)
        >>> total = (x * x).sum().compute()
        >>> type(total).__name__, total.item()
        ('vTensor', 55)
    """
    if isinstance(x, (list, tuple)):  # Dask would make float64 of Python's floats
        x, dtype = _host_array(x, None if dtype is None else _as_dtype(dtype))
    if not isinstance(x, _da.Array):
        x = _da.from_array(x, "auto" if chunks is None else chunks)
    elif chunks is not None:
        x = x.rechunk(chunks)
    return _chunks.uploaded(x, dtype)


def to_host(x: _da.Array, /) -> _da.Array:
    """Return a Dask array whose chunks are NumPy's. Nothing is downloaded until it is computed.

    Use it for a result that is too large for a device, for `dask.array.store`, and before an
    operation that vkt lacks.

    Args:
        x: A Dask array, with chunks of either kind.

    Returns:
        A `dask.array.Array` with the same chunk sizes and dtype.

    Examples:
        >>> x = vkt.dask.to_device(np.arange(4), chunks=2)
        >>> vkt.dask.to_host(x + 1).compute()
        array([1, 2, 3, 4]...)
    """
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
    """Start a local Dask cluster with a worker process for each target.

    A worker runs one task at a time. It keeps results in a third of its device memory, which is
    `memory_limit` or its share of the device, and spills the rest to disk. Keep chunks to about a
    sixteenth of that memory: a task whose inputs and outputs do not fit fails, and names
    `OutOfMemoryError`. A worker that dies is started again on its device.

    Workers are spawned and import the main script, so call this under
    `if __name__ == "__main__":`. The cluster listens only on 127.0.0.1, unless `dashboard_address`
    says otherwise. It has no authentication, so other users of the machine can reach it.

    Args:
        targets: The workers' devices, such as `["discrete:0", "discrete:1"]`. One may be repeated.
            The default is every GPU, or the software device where there is none.
        memory_limit: Each worker's `Device.memory_limit`, in bytes or as in `"2GiB"`; at least
            1 MiB. The default is `VKT_MEMORY_LIMIT`.
        local_directory: Where chunks spill; by default Dask's temporary folder.
        dashboard_address: Where to serve Dask's dashboard, as in `"127.0.0.1:8787"`. That needs
            Bokeh. By default there is no dashboard.

    Returns:
        A `distributed.SpecCluster`, to give to a `distributed.Client`. It is a context manager.

    Raises:
        NoDeviceError: No device fits one of the targets.

    Examples:
        >>> from distributed import Client
        >>> with vkt.dask.start_cluster([vkt.device()]) as cluster, Client(cluster):
        ...     vkt.dask.to_device(np.arange(6), chunks=2).sum().compute().item()
        15
    """
    return _cluster.start(targets, memory_limit, local_directory, dashboard_address)
