"""Array creation from a prototype."""

from __future__ import annotations

from typing import Any

from .._dtypes import DTypeLike, as_dtype
from .._layout.geometry import SizesLike
from .._layout.kinds import MemoryLayout, StorageType
from .._tensor.copies import allocate_like
from .._tensor.options import Order
from .._tensor.tensor import vTensor, wrap
from .._vulkan.device import DeviceLike
from .arguments import as_tensor
from .creation import empty, resolved_order
from .registry import export


@export
def empty_like(
    prototype: vTensor,
    dtype: DTypeLike | None = None,
    order: Order = "K",
    subok: bool = True,
    shape: SizesLike | None = None,
    *,
    device: DeviceLike = None,
    storage_type: StorageType | str | None = None,
    memory_layout: MemoryLayout | str | None = None,
    texel_components: int | None = None,
) -> vTensor:
    """Return a tensor like another, whose elements are not initialised.

    Args:
        prototype: The tensor whose shape, dtype, device, storage type and layout are the defaults.
        dtype: Another dtype. If the prototype's texture cannot hold it, the result is a buffer.
        order: "K" keeps the storage type and the layout. "C", "F" and "A" are as in `copy`.
        subok: Has no effect.
        shape: Another shape. The result is then a row-major buffer by default.
        device: Another device.
        storage_type: Another storage type, which takes its own default layout.
        memory_layout: Another layout.
        texel_components: Another number of elements in a texture's texel: 1, 2 or 4.

    Returns:
        A new tensor.

    Examples:
        >>> vkt.empty_like(vkt.zeros((2, 3), storage_type="texture_2d")).storage_type.value
        'texture_2d'
    """
    return _like(
        "empty_like",
        prototype,
        dtype,
        order,
        shape,
        device,
        storage_type,
        memory_layout,
        texel_components,
    )


@export
def full_like(
    a: vTensor,
    fill_value: Any,
    dtype: DTypeLike | None = None,
    order: Order = "K",
    subok: bool = True,
    shape: SizesLike | None = None,
    *,
    device: DeviceLike = None,
    storage_type: StorageType | str | None = None,
    memory_layout: MemoryLayout | str | None = None,
    texel_components: int | None = None,
) -> vTensor:
    """Return a tensor like another, filled with a value.

    Args:
        a: The tensor whose shape, dtype, device, storage type and layout are the defaults.
        fill_value: A number, or an array or tensor that broadcasts to the shape.
        dtype: Another dtype. If the texture of `a` cannot hold it, the result is a buffer.
        order: "K" keeps the storage type and the layout. "C", "F" and "A" are as in `copy`.
        subok: Has no effect.
        shape: Another shape. The result is then a row-major buffer by default.
        device: Another device.
        storage_type: Another storage type, which takes its own default layout.
        memory_layout: Another layout.
        texel_components: Another number of elements in a texture's texel: 1, 2 or 4.

    Returns:
        A new tensor.

    Examples:
        >>> vkt.full_like(vkt.arange(3), 7)
        vTensor([7, 7, 7], dtype=int64)
    """
    result = _like(
        "full_like", a, dtype, order, shape, device, storage_type, memory_layout, texel_components
    )
    return result.copyfrom(fill_value)


@export
def zeros_like(
    a: vTensor,
    dtype: DTypeLike | None = None,
    order: Order = "K",
    subok: bool = True,
    shape: SizesLike | None = None,
    *,
    device: DeviceLike = None,
    storage_type: StorageType | str | None = None,
    memory_layout: MemoryLayout | str | None = None,
    texel_components: int | None = None,
) -> vTensor:
    """Return a tensor like another, of zeros.

    Args:
        a: The tensor whose shape, dtype, device, storage type and layout are the defaults.
        dtype: Another dtype. If the texture of `a` cannot hold it, the result is a buffer.
        order: "K" keeps the storage type and the layout. "C", "F" and "A" are as in `copy`.
        subok: Has no effect.
        shape: Another shape. The result is then a row-major buffer by default.
        device: Another device.
        storage_type: Another storage type, which takes its own default layout.
        memory_layout: Another layout.
        texel_components: Another number of elements in a texture's texel: 1, 2 or 4.

    Returns:
        A new tensor.

    Examples:
        >>> vkt.zeros_like(vkt.arange(3))
        vTensor([0, 0, 0], dtype=int64)
    """
    result = _like(
        "zeros_like", a, dtype, order, shape, device, storage_type, memory_layout, texel_components
    )
    return result.copyfrom(0)


@export
def ones_like(
    a: vTensor,
    dtype: DTypeLike | None = None,
    order: Order = "K",
    subok: bool = True,
    shape: SizesLike | None = None,
    *,
    device: DeviceLike = None,
    storage_type: StorageType | str | None = None,
    memory_layout: MemoryLayout | str | None = None,
    texel_components: int | None = None,
) -> vTensor:
    """Return a tensor like another, of ones.

    Args:
        a: The tensor whose shape, dtype, device, storage type and layout are the defaults.
        dtype: Another dtype. If the texture of `a` cannot hold it, the result is a buffer.
        order: "K" keeps the storage type and the layout. "C", "F" and "A" are as in `copy`.
        subok: Has no effect.
        shape: Another shape. The result is then a row-major buffer by default.
        device: Another device.
        storage_type: Another storage type, which takes its own default layout.
        memory_layout: Another layout.
        texel_components: Another number of elements in a texture's texel: 1, 2 or 4.

    Returns:
        A new tensor.

    Examples:
        >>> vkt.ones_like(vkt.arange(3), shape=(1, 2))
        vTensor([[1, 1]], dtype=int64)
    """
    result = _like(
        "ones_like", a, dtype, order, shape, device, storage_type, memory_layout, texel_components
    )
    return result.copyfrom(1)


def _like(
    function: str, a: Any, dtype: Any, order: Order, shape: Any, device: Any, *placement: Any
) -> vTensor:
    a = as_tensor(a, function)
    source = a._operand
    dtype = source.dtype if dtype is None else as_dtype(dtype)
    device, letter = a.device if device is None else device, resolved_order(order, a)
    storage_type, memory_layout, texel_components = placement
    if shape is None and letter == "K":
        return wrap(
            allocate_like(source, dtype, device, storage_type, memory_layout, texel_components)
        )
    return empty(
        a.shape if shape is None else shape,
        dtype,
        "F" if letter == "F" else "C",
        device=device,
        storage_type=storage_type,
        memory_layout=memory_layout or (MemoryLayout.CONTIGUOUS if letter == "C" else None),
        texel_components=texel_components,
    )
