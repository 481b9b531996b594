"""Creation functions. Each also takes `storage_type` and `memory_layout`."""

from __future__ import annotations

from typing import Any

from numpy import ndarray

from .._dtypes import KNOWN, DType, DTypeLike, as_dtype, float32
from .._kernels.elementwise.transfer import upload, uploaded
from .._layout.geometry import SizesLike
from .._layout.kinds import MemoryLayout, StorageType
from .._promotion import result_type
from .._storage.host import SMALL_BYTES
from .._storage.operand import allocate
from .._storage.storage import texture_problem
from .._tensor.base import operand_of
from .._tensor.copies import converted, fresh_geometry
from .._tensor.elementwise import device_of
from .._tensor.host_values import HoldsTensors, host_array
from .._tensor.parts import nested
from .._tensor.tensor import vTensor, wrap
from .._tracing.floats import TracedFloat
from .._vulkan.device import DeviceLike
from .._vulkan.device import device as find_device


def asarray(
    obj: Any,
    /,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike = None,
    copy: bool | None = None,
    storage_type: StorageType | str | None = None,
    memory_layout: MemoryLayout | str | None = None,
) -> vTensor:
    """Return a tensor of the values of an array, a number, nested lists or another tensor.

    An array keeps its dtype; Python's numbers become bool, int64, float32 or complex64. A tensor
    that needs no change is returned itself, unless `copy` is true. Host values are always copied,
    and may be changed as soon as this returns. Tensors in lists are stacked on their device.
    """
    if (
        type(obj) is ndarray
        and obj.nbytes <= SMALL_BYTES
        and (found := KNOWN.get(obj.dtype)) is not None
        and (dtype is None or dtype is found)
        and storage_type is memory_layout is None
        and copy is not False
    ):
        return wrap(uploaded(find_device(device), obj, found))
    if isinstance(obj, vTensor):
        result = converted(
            obj._operand,
            device=device,
            dtype=dtype,
            storage_type=storage_type,
            memory_layout=memory_layout,
            copy=copy,
        )
        return obj._same_or_new(result)
    if copy is False:
        raise ValueError("copy=False, but host values reach a device only as a copy")
    dtype = None if dtype is None else as_dtype(dtype)
    try:
        obj, found = host_array(obj, dtype)
    except HoldsTensors:
        return _from_nested(obj, dtype, device, storage_type, memory_layout)
    geometry = fresh_geometry(obj.shape, storage_type, memory_layout)
    operand = allocate(find_device(device), geometry, found, for_host=True)
    upload(operand, obj)
    return wrap(operand)


def array(
    obj: Any,
    /,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike = None,
    copy: bool | None = True,
    storage_type: StorageType | str | None = None,
    memory_layout: MemoryLayout | str | None = None,
) -> vTensor:
    """Return a tensor as `asarray` does, but by default a copy of one that is given."""
    return asarray(
        obj, dtype, device=device, copy=copy, storage_type=storage_type, memory_layout=memory_layout
    )


def _from_nested(
    obj: Any,
    dtype: DType | None,
    device: DeviceLike,
    storage_type: StorageType | str | None,
    memory_layout: MemoryLayout | str | None,
) -> vTensor:
    sizes, parts = nested(obj, dtype)
    result = vTensor(
        sizes,
        result_type(*(part.dtype for part in parts.values())) if dtype is None else dtype,
        device=device_of(*(part.value for part in parts.values())) if device is None else device,
        storage_type=storage_type,
        memory_layout=memory_layout,
    )
    for index, part in parts.items():
        result[index].copyfrom(part.value)
    return result


def empty(
    shape: SizesLike,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike = None,
    storage_type: StorageType | str | None = None,
    memory_layout: MemoryLayout | str | None = None,
) -> vTensor:
    """Return an uninitialised tensor, of float32 by default."""
    return vTensor(
        shape, dtype, device=device, storage_type=storage_type, memory_layout=memory_layout
    )


def full(
    shape: SizesLike,
    fill_value: Any,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike = None,
    storage_type: StorageType | str | None = None,
    memory_layout: MemoryLayout | str | None = None,
) -> vTensor:
    """Return a tensor filled with a value, whose dtype it has by default, as in `asarray`."""
    if isinstance(fill_value, vTensor):
        device = fill_value.device if device is None else device
        dtype = fill_value.dtype if dtype is None else dtype
    elif type(fill_value) is TracedFloat:
        dtype = host_array(fill_value.__class__(0), None)[1] if dtype is None else dtype
    else:
        fill_value, dtype = host_array(fill_value, None if dtype is None else as_dtype(dtype))
    result = vTensor(
        shape, dtype, device=device, storage_type=storage_type, memory_layout=memory_layout
    )
    return result.copyfrom(fill_value)


def zeros(
    shape: SizesLike,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike = None,
    storage_type: StorageType | str | None = None,
    memory_layout: MemoryLayout | str | None = None,
) -> vTensor:
    """Return a tensor of zeros, of float32 by default."""
    dtype = float32 if dtype is None else dtype
    return full(
        shape, 0, dtype=dtype, device=device, storage_type=storage_type, memory_layout=memory_layout
    )


def ones(
    shape: SizesLike,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike = None,
    storage_type: StorageType | str | None = None,
    memory_layout: MemoryLayout | str | None = None,
) -> vTensor:
    """Return a tensor of ones, of float32 by default."""
    dtype = float32 if dtype is None else dtype
    return full(
        shape, 1, dtype=dtype, device=device, storage_type=storage_type, memory_layout=memory_layout
    )


def empty_like(
    x: vTensor,
    /,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike = None,
    storage_type: StorageType | str | None = None,
    memory_layout: MemoryLayout | str | None = None,
) -> vTensor:
    """Return an uninitialised tensor with the shape, dtype, device, storage and layout of `x`.

    A new storage type takes its own default layout. What no texture can hold goes in a buffer.
    """
    storage, geometry, own = operand_of(x, "empty_like")
    dtype = own if dtype is None else as_dtype(dtype)
    device = storage._device if device is None else find_device(device)
    wanted = x.storage_type if storage_type is None else StorageType(storage_type)
    kept = x.memory_layout if wanted is x.storage_type else None
    like = fresh_geometry(geometry.sizes, wanted, kept if memory_layout is None else memory_layout)
    if (
        storage_type is None
        and like.packing
        and texture_problem(device.limits, like.packing, dtype)
    ):
        like = fresh_geometry(geometry.sizes, None, memory_layout)
    return wrap(allocate(device, like, dtype))


def full_like(
    x: vTensor,
    /,
    fill_value: Any,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike = None,
    storage_type: StorageType | str | None = None,
    memory_layout: MemoryLayout | str | None = None,
) -> vTensor:
    """Return a tensor filled with a value, and otherwise as `empty_like` gives it."""
    operand_of(x, "full_like")
    result = empty_like(
        x, dtype, device=device, storage_type=storage_type, memory_layout=memory_layout
    )
    return result.copyfrom(fill_value)


def zeros_like(
    x: vTensor,
    /,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike = None,
    storage_type: StorageType | str | None = None,
    memory_layout: MemoryLayout | str | None = None,
) -> vTensor:
    """Return a tensor of zeros, and otherwise as `empty_like` gives it."""
    operand_of(x, "zeros_like")
    return full_like(
        x, 0, dtype, device=device, storage_type=storage_type, memory_layout=memory_layout
    )


def ones_like(
    x: vTensor,
    /,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike = None,
    storage_type: StorageType | str | None = None,
    memory_layout: MemoryLayout | str | None = None,
) -> vTensor:
    """Return a tensor of ones, and otherwise as `empty_like` gives it."""
    operand_of(x, "ones_like")
    return full_like(
        x, 1, dtype, device=device, storage_type=storage_type, memory_layout=memory_layout
    )
