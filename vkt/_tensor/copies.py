"""Assignment and conversion: what a user's value and options mean in terms of primitives."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from numbers import Integral
from operator import mul
from typing import Any

import numpy as np

from .._dtypes import Array, DType, DTypeLike, as_dtype
from .._layout.geometry import Geometry, Sizes, fresh, has_layout, layout_of, row_major
from .._layout.kinds import MemoryLayout, StorageType
from .._layout.packing import COMPONENTS, LANES
from .._layout.views import broadcast_value, part
from .._primitives import copying
from .._primitives.host_values import HoldsTensors, host_array, tensors_in
from .._primitives.inputs import device_of
from .._primitives.scalars import varying_scalar
from .._promotion import result_type
from .._storage.operand import Operand, Scalar, allocate
from .._storage.storage import texture_problem
from .._tracing import tracer
from .._tracing.floats import TracedFloat
from .._vulkan.device import Device, DeviceLike
from .._vulkan.device import device as find_device
from .base import TensorBase
from .parts import nested

# Uploading this many more elements costs about what another upload does.
_ELEMENTS_FOR_AN_UPLOAD = 1024


def fresh_geometry(
    sizes: Sizes,
    storage_type: StorageType | str | None,
    memory_layout: MemoryLayout | str | None,
    texel_components: int | None = None,
) -> Geometry:
    """Return a new tensor's geometry, from the keywords as users give them."""
    if storage_type is None and memory_layout is None and texel_components is None:
        return row_major(sizes)
    wanted = StorageType.BUFFER if storage_type is None else StorageType(storage_type)
    layout = None if memory_layout is None else MemoryLayout(memory_layout)
    return fresh(sizes, wanted, layout, _lanes(texel_components, wanted))


def _lanes(texel_components: Any, storage_type: StorageType) -> int:
    if texel_components is None:
        return LANES
    if isinstance(texel_components, bool) or not isinstance(texel_components, Integral):
        raise TypeError(f"texel_components must be the integer 1, 2 or 4, not {texel_components!r}")
    if (lanes := int(texel_components)) not in COMPONENTS:
        hint = "; three channels take 4, of which the last is padding" * (lanes == 3)
        raise ValueError(f"texel_components must be 1, 2 or 4, not {lanes}{hint}")
    if lanes != LANES and storage_type is StorageType.BUFFER:
        raise ValueError(
            f"texel_components={lanes} is for textures, and a buffer has no texels; "
            "pass storage_type='texture_2d' too"
        )
    return lanes


def allocate_like(
    source: Operand,
    dtype: DType,
    device: DeviceLike = None,
    storage_type: StorageType | str | None = None,
    memory_layout: MemoryLayout | str | None = None,
    texel_components: int | None = None,
) -> Operand:
    """Keep the shape, and what is None. What its texture cannot hold goes in a buffer."""
    device = source.storage._device if device is None else find_device(device)
    like = geometry_like(source, dtype, device, storage_type, memory_layout, texel_components)
    return allocate(device, like, dtype)


def geometry_like(
    source: Operand,
    dtype: DType,
    device: Device,
    storage_type: StorageType | str | None = None,
    memory_layout: MemoryLayout | str | None = None,
    texel_components: int | None = None,
) -> Geometry:
    storage, geometry, _ = source
    wanted = storage.storage_type if storage_type is None else StorageType(storage_type)
    kept = layout_of(geometry) if wanted is storage.storage_type else None
    layout, lanes = kept if memory_layout is None else memory_layout, texel_components
    if lanes is None and geometry.packing and wanted is not StorageType.BUFFER:
        lanes = geometry.packing.lanes
    like = fresh_geometry(geometry.sizes, wanted, layout, lanes)
    if (
        storage_type is None
        and texel_components is None
        and like.packing
        and texture_problem(device._runtime, like.packing, dtype)
    ):
        like = fresh_geometry(geometry.sizes, None, memory_layout)
    return like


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
        dtype = result_type(*dict.fromkeys(each.dtype for each in parts.values()))
    whole = allocate(device, row_major(sizes), dtype)
    tensors = {index: x.value for index, x in parts.items() if isinstance(x.value, TensorBase)}
    _put_host_values(whole, {i: x.value for i, x in parts.items() if i not in tensors})
    for target, source in _copies_into(whole.geometry, tensors):
        copying.copy(whole.seen_as(target), source, across_devices=across_devices)
    return next(iter(tensors.values()))._wrap(whole)


def _put_host_values(whole: Operand, arrays: dict[Sizes, Array]) -> None:
    """Write arrays at their indices. Many small ones go in one upload, which zeroes the rest."""
    if len(arrays) < 2 or whole.geometry.size > _ELEMENTS_FOR_AN_UPLOAD * len(arrays):
        for index, array in arrays.items():
            assign(whole.seen_as(part(whole.geometry, index)), array, across_devices=False)
        return
    staged = np.zeros(whole.geometry.sizes, whole.dtype)
    for index, array in arrays.items():
        staged[index] = host_array(array, whole.dtype)[0]
    copying.upload(whole, staged)


def _copies_into(
    whole: Geometry, tensors: dict[Sizes, TensorBase]
) -> Iterator[tuple[Geometry, Operand]]:
    """Yield targets and sources. Evenly spaced views, as a loop over a tensor gives, are one."""
    groups = defaultdict(list)
    for index, tensor in tensors.items():
        storage, (sizes, strides, _, _), dtype = source = tensor._operand
        start = sum(map(mul, index, whole.strides))
        target = Geometry(sizes, whole.strides[len(index) :], start)
        groups[id(storage), dtype, sizes, strides].append((target, source))
    for pairs in groups.values():
        steps = {
            (b.offset - a.offset, y.geometry.offset - x.geometry.offset)
            for (a, x), (b, y) in pairwise(pairs)
        }
        if len(steps) != 1 or tracer():  # a replay's arguments may lie otherwise
            yield from pairs
            continue
        [(to, from_)], (target, source), count = steps, pairs[0], len(pairs)
        yield _spaced(target, count, to), source.seen_as(_spaced(source.geometry, count, from_))


def _spaced(view: Geometry, count: int, step: int) -> Geometry:
    return view._replace(sizes=(count, *view.sizes), strides=(step, *view.strides))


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
    texel_components: int | None = None,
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
    lanes = None if texel_components is None else _lanes(texel_components, new_type)
    unchanged = (
        new_type is storage.storage_type
        and new_device is storage._device
        and new_dtype == old_dtype
        and (layout is None or has_layout(geometry, layout))
        and (lanes is None or not geometry.packing or geometry.packing.lanes == lanes)
    )
    if unchanged and not copy:
        return source
    if copy is not None and not copy:
        raise ValueError(
            "copy=False, but another device, dtype, storage type, layout or texel needs a copy"
        )
    result = allocate_like(source, new_dtype, new_device, storage_type, layout, lanes)
    copying.copy(result, source, across_devices=True)
    return result
