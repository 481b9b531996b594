"""Transfers between host arrays and any view, and between devices, in bounded memory."""

from __future__ import annotations

from contextlib import suppress

import numpy as np

from ..._dtypes import DOUBLES, Array, DType
from ..._errors import OutOfMemoryError
from ..._layout.geometry import Geometry, is_row_major, row_major
from ..._layout.indexing import slabs
from ..._layout.overlap import check_writable
from ..._layout.views import broadcast_value, part, permute
from ..._storage import host
from ..._storage.operand import Operand, check_dtype, scratch
from ..._vulkan.deferred import raise_deferred
from ..._vulkan.device import Device
from .copy import contiguous, copy

# The most that passes through a temporary at once.
SLAB_BYTES = 64 << 20
_LAST_RESORT_BYTES = 1 << 20
# NumPy reorders fewer elements than this faster than a dispatch can.
_HOST_REORDERS = 1 << 16

_new = tuple.__new__


def uploaded(device: Device, array: Array, dtype: DType) -> Operand:
    """Return a new row-major buffer of a small array that has the dtype already."""
    if dtype in DOUBLES:
        check_dtype(device, dtype)
    geometry = row_major(array.shape)
    return _new(Operand, (host.new_buffer_of(device, array), geometry, dtype))


def upload(target: Operand, array: Array) -> None:
    """Write a numeric array, in any layout and byte order, broadcasting and converting it."""
    storage, geometry, dtype = target
    if array.shape != geometry.sizes or not _is_plain(geometry):
        _upload_to_view(target, array)
    elif array.size < _HOST_REORDERS or _memory_order(array) == list(range(array.ndim)):
        host.write(storage, geometry.offset * dtype.itemsize, array, dtype)
    else:
        _upload_to_view(target, array)


def _upload_to_view(target: Operand, array: Array) -> None:
    sizes, dtype = target.geometry.sizes, target.dtype
    broadcast_value(row_major(array.shape), sizes)
    check_writable(target.geometry)
    if not target.geometry.size:
        return
    # The array goes up in its own order and at its own size; the device reorders and repeats it.
    array = array.reshape((*[1] * len(sizes), *array.shape)[array.ndim :])
    order = _memory_order(array)
    array, target = array.transpose(order), target.seen_as(permute(target.geometry, order))
    if array.shape == target.geometry.sizes and _is_plain(target.geometry):
        host.write(target.storage, target.geometry.offset * dtype.itemsize, array, dtype)
        return
    for key in slabs(array.shape, SLAB_BYTES // dtype.itemsize):
        piece = array[key]
        if key != (...,):  # keep the axes, and all of the target along those that broadcast
            whole = [slice(i, i + 1) if isinstance(i, int) else i for i in key]
            piece = array[tuple(whole)]
            key = tuple(
                i if n > 1 else slice(None) for i, n in zip(whole, array.shape, strict=False)
            )
        temporary = scratch(target, piece.shape, dtype, for_host=True)
        host.write(temporary.storage, 0, piece, dtype)
        copy(target.seen_as(part(target.geometry, key)), temporary)
        del temporary  # so that the next slab can have its memory


def download(source: Operand) -> Array:
    """Wait for a view's values, and return them as a new row-major array."""
    geometry, dtype = source.geometry, source.dtype
    out = np.empty(geometry.sizes, dtype)
    if out.size and _is_plain(geometry):
        host.read(source.storage, geometry.offset * dtype.itemsize, out)
        return out
    # As `read` does, but where no retry hides it and no lock is held.
    raise_deferred(source.storage._tickets)
    if not out.size:
        return out
    with suppress(OutOfMemoryError):
        return _download_view(source, out, SLAB_BYTES)
    # A full device is when a user most needs to get the values out.
    runtime = source.storage._runtime
    with runtime.stream.lock, runtime.budget.raised_limit(2 * _LAST_RESORT_BYTES):
        return _download_view(source, out, _LAST_RESORT_BYTES)


def _download_view(source: Operand, out: Array, slab_bytes: int) -> Array:
    for key in slabs(out.shape, slab_bytes // out.itemsize):
        piece = source.seen_as(part(source.geometry, key))
        host.read(contiguous(piece).storage, 0, out[key])
    return out


def between_devices(target: Operand, source: Operand) -> None:
    sizes, dtype = target.geometry.sizes, _carrier(target.dtype, source.dtype)
    geometry = broadcast_value(source.geometry, sizes)
    check_writable(target.geometry)
    for key in slabs(sizes, SLAB_BYTES // max(dtype.itemsize, source.dtype.itemsize)):
        piece = source.seen_as(part(geometry, key))
        if dtype != source.dtype:
            piece, wide = scratch(source, piece.geometry.sizes, dtype), piece
            copy(piece, wide)
        arrived = target.seen_as(part(target.geometry, key))
        if dtype == target.dtype:
            upload(arrived, download(piece))
        else:
            temporary = scratch(target, piece.geometry.sizes, dtype, for_host=True)
            upload(temporary, download(piece))
            copy(arrived, temporary)


def _carrier(target: DType, source: DType) -> DType:
    """Return the dtype that crosses the host: the narrower, which both devices are sure to have."""
    return min(source, target, key=lambda dtype: (dtype in DOUBLES, dtype.itemsize))


def _is_plain(geometry: Geometry) -> bool:
    return geometry.packing is None and is_row_major(geometry)


def _memory_order(array: Array) -> list[int]:
    """Return the axes, slowest first. Those of size 1 or stride 0 stay where they are."""
    moving = [axis for axis in range(array.ndim) if array.shape[axis] > 1 and array.strides[axis]]
    ordered = iter(sorted(moving, key=lambda axis: -abs(array.strides[axis])))
    return [next(ordered) if axis in moving else axis for axis in range(array.ndim)]
