"""Assignment and conversion: what a user's value and options mean in terms of primitives."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from .._dtypes import DType, DTypeLike, as_dtype
from .._layout.geometry import Geometry, Sizes, fresh, has_layout, layout_of, row_major
from .._layout.kinds import MemoryLayout, StorageType
from .._layout.views import broadcast_value, part
from .._primitives import copying
from .._primitives.host_values import HoldsTensors, host_array, tensors_in
from .._primitives.inputs import device_of
from .._primitives.scalars import varying_scalar
from .._promotion import result_type
from .._storage.operand import Operand, Scalar, allocate
from .._storage.storage import texture_problem
from .._tracing.floats import TracedFloat
from .._vulkan.device import Device, DeviceLike
from .._vulkan.device import device as find_device
from .base import TensorBase
from .parts import nested


def fresh_geometry(
    sizes: Sizes, storage_type: StorageType | str | None, memory_layout: MemoryLayout | str | None
) -> Geometry:
    """Return a new tensor's geometry, from the keywords as users give them."""
    if storage_type is None and memory_layout is None:
        return row_major(sizes)
    return fresh(
        sizes,
        StorageType.BUFFER if storage_type is None else StorageType(storage_type),
        None if memory_layout is None else MemoryLayout(memory_layout),
    )


def allocate_like(
    source: Operand,
    dtype: DType,
    device: DeviceLike = None,
    storage_type: StorageType | str | None = None,
    memory_layout: MemoryLayout | str | None = None,
) -> Operand:
    """Keep the shape, and what is None. What its texture cannot hold goes in a buffer."""
    storage, geometry, _ = source
    device = storage._device if device is None else find_device(device)
    wanted = storage.storage_type if storage_type is None else StorageType(storage_type)
    kept = layout_of(geometry) if wanted is storage.storage_type else None
    like = fresh_geometry(geometry.sizes, wanted, kept if memory_layout is None else memory_layout)
    if (
        storage_type is None
        and like.packing
        and texture_problem(device.limits, like.packing, dtype)
    ):
        like = fresh_geometry(geometry.sizes, None, memory_layout)
    return allocate(device, like, dtype)


def assign(target: Operand, value: Any, *, across_devices: bool) -> None:
    """Write a tensor or a host value into `target`, broadcasting and casting it."""
    if isinstance(value, TensorBase):
        copying.copy(target, value._operand, across_devices=across_devices)
        return
    if type(value) is TracedFloat:
        copying.fill(target, varying_scalar(value, target.dtype))
        return
    try:
        array, dtype = host_array(value, target.dtype)
    except HoldsTensors:  # joined first, since they may be views of the target
        whole = assembled(
            value, target.dtype, target.storage._device, across_devices=across_devices
        )
        copying.copy(target, whole._operand)
        return
    if array.size == 1:
        if array.ndim:
            broadcast_value(row_major(array.shape), target.geometry.sizes)
        copying.fill(target, Scalar(array.astype(dtype).tobytes(), dtype))
    else:
        copying.upload(target, array)


def assembled(
    value: Any, dtype: DType | None, device: Device, *, across_devices: bool = False
) -> TensorBase:
    """Return a new tensor of nested lists that hold tensors."""
    sizes, parts = nested(value, dtype)
    if dtype is None:
        dtype = result_type(*(each.dtype for each in parts.values()))
    whole = allocate(device, row_major(sizes), dtype)
    for index, each in parts.items():
        assign(
            whole.seen_as(part(whole.geometry, index)), each.value, across_devices=across_devices
        )
    tensor = next(each.value for each in parts.values() if isinstance(each.value, TensorBase))
    return tensor._wrap(whole)


def joined(values: Iterable[Any]) -> list[Any]:
    """Return the values, with each list that holds tensors made one tensor, on their device."""
    return [
        assembled(each, None, device_of(*found))
        if isinstance(each, (list, tuple)) and (found := tensors_in(each))
        else each
        for each in values
    ]


def converted(
    source: Operand,
    *,
    device: DeviceLike = None,
    dtype: DTypeLike | None = None,
    storage_type: StorageType | str | None = None,
    memory_layout: MemoryLayout | str | None = None,
    copy: bool | None = None,
) -> Operand:
    """Return `source` with these changes. As in `asarray`, `copy=None` copies if needed.

    Without a `storage_type`, what the source's kind of texture cannot hold goes in a buffer.
    """
    storage, geometry, old_dtype = source
    new_device = storage._device if device is None else find_device(device)
    new_dtype: DType = old_dtype if dtype is None else as_dtype(dtype)
    new_type = storage.storage_type if storage_type is None else StorageType(storage_type)
    layout = None if memory_layout is None else MemoryLayout(memory_layout)
    unchanged = (
        new_type is storage.storage_type
        and new_device is storage._device
        and new_dtype == old_dtype
        and (layout is None or has_layout(geometry, layout))
    )
    if unchanged and not copy:
        return source
    if copy is not None and not copy:
        raise ValueError(
            "copy=False, but another device, dtype, storage type or layout needs a copy"
        )
    result = allocate_like(source, new_dtype, new_device, storage_type, layout)
    copying.copy(result, source, across_devices=True)
    return result
