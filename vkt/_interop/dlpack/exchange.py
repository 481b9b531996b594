"""What crosses through DLPack: a copy, or on `copy=False` the memory itself."""

from __future__ import annotations

from enum import Enum
from operator import index
from typing import Any

import numpy as np

from ..._dtypes import Array, as_dtype
from ..._errors import Error
from ..._layout.geometry import Geometry, row_major
from ..._layout.overlap import overlaps_itself
from ..._primitives.copying import download, upload
from ..._primitives.host_values import check_unmasked
from ..._storage.operand import Operand, allocate, check_dtype
from ..._storage.sharing import borrow, lend
from ..._tracing import tracer
from ..._vulkan.device import Device
from . import capsules
from .capsules import IS_COPIED, ON_HOST, READ_ONLY, VERSION, DeviceType

_CPU = int(DeviceType.CPU), 0
_WAY_OUT = "leave out copy=False"


def exported(
    source: Operand, stream: object, max_version: object, dl_device: object, copy: bool | None
) -> Any:
    """Return a capsule of host memory."""
    if stream is not None:
        raise ValueError(f"vkt exports to the CPU, where stream must be None, not {stream!r}")
    if dl_device is not None and (asked := _pair(dl_device, "dl_device")) != _CPU:
        raise BufferError(f"vkt exports only to the CPU, dl_device={_CPU}, and not to {asked}")
    versioned = max_version is not None and _pair(max_version, "max_version") >= VERSION
    versioned = versioned and capsules.MAKES_VERSIONED
    if tracing := tracer():
        tracing.read()
    if check_copy(copy) is not False:
        return capsules.to_capsule(download(source), versioned=versioned, flags=IS_COPIED)
    array = _lent(source)
    if not (versioned or array.flags.writeable):
        raise BufferError(f"a legacy capsule cannot say that the memory is read-only; {_WAY_OUT}")
    flags = READ_ONLY if overlaps_itself(source.geometry) else 0
    return capsules.to_capsule(array, versioned=versioned, flags=flags)


def imported(producer: Any, device: Device, copy: bool | None) -> Operand:
    """Return the values of another library's array."""
    if tracer():
        raise Error(
            "from_dlpack cannot run while vkt.jit is tracing, since later calls would not see the "
            "array's changes; call it outside the jitted function, and pass the tensor"
        )
    array, flags = capsules.from_capsule(_capsule_of(producer, copy))
    dtype = as_dtype(array.dtype)
    if copy is False and array.size:
        if flags & IS_COPIED:
            raise BufferError(f"copy=False, but {type(producer).__name__} exported a copy")
        if dtype != array.dtype:
            raise BufferError(f"copy=False, but the precision mode makes {dtype} of {array.dtype}")
        return _borrowed(array, device)
    result = allocate(device, row_major(array.shape), dtype, for_host=True)
    upload(result, array)
    return result


def check_copy(copy: object) -> bool | None:
    if copy is not None and not isinstance(copy, (bool, np.bool_)):
        raise TypeError(f"copy must be True, False or None, not {copy!r}")
    return None if copy is None else bool(copy)


def _pair(value: Any, name: str) -> tuple[int, int]:
    try:
        first, second = (index(each.value if isinstance(each, Enum) else each) for each in value)
    except (TypeError, ValueError):
        raise TypeError(f"{name} must be a tuple of two integers, not {value!r}") from None
    return first, second


def _capsule_of(producer: Any, copy: bool | None) -> Any:
    if not hasattr(producer, "__dlpack__"):
        raise AttributeError(
            f"from_dlpack takes an array with a __dlpack__ method, and {type(producer).__name__} "
            "has none; vkt.asarray takes other values"
        )
    check_unmasked(producer)
    # PyTorch negates some views lazily, and exports their memory with the wrong sign.
    if hasattr(producer, "resolve_neg") and producer.is_neg():
        if copy is False:
            raise BufferError(f"a view that PyTorch negates lazily cannot be shared; {_WAY_OUT}")
        producer = producer.resolve_neg()
    options: dict[str, Any] = {"max_version": VERSION}
    if _pair(producer.__dlpack_device__(), "__dlpack_device__()")[0] not in ON_HOST:
        options["dl_device"] = _CPU
    if copy is False:  # else the upload is the copy
        options["copy"] = False
    try:
        return producer.__dlpack__(**options)
    except TypeError:  # from before these keywords
        return producer.__dlpack__()


def _lent(source: Operand) -> Array:
    storage, (sizes, strides, offset, packing), dtype = source
    if packing:
        raise BufferError(f"a texture cannot be shared with the host; {_WAY_OUT}")
    if 0 in sizes:
        return download(source)
    if storage._span.block.host is None:
        raise BufferError(f"the host cannot see the memory of {storage._device}; {_WAY_OUT}")
    if any(step < 0 and n > 1 for n, step in zip(sizes, strides, strict=True)):
        raise BufferError(
            f"the strides {strides} cannot be shared, since negative ones abort PyTorch; "
            f"{_WAY_OUT}, or export .contiguous()"
        )
    steps = [abs(step) * dtype.itemsize for step in strides]
    return np.ndarray(sizes, dtype, lend(storage), offset * dtype.itemsize, steps)


def _borrowed(array: Array, device: Device) -> Operand:
    dtype, address = array.dtype, array.ctypes.data
    check_dtype(device, dtype)
    itemsize = dtype.itemsize
    geometry = Geometry(array.shape, tuple(step // itemsize for step in array.strides))
    low, high = (position * itemsize for position in geometry.bounds)
    try:
        if address % itemsize:
            raise BufferError(f"its address is no multiple of {dtype}'s {itemsize} bytes")
        storage, at = borrow(device, address + low, address + high + itemsize, array)
    except BufferError as error:
        raise BufferError(
            f"the array cannot be shared with {device}: {error}; {_WAY_OUT}"
        ) from None
    return Operand(storage, geometry._replace(offset=(at - low) // itemsize), dtype)
