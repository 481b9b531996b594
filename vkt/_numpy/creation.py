"""Array creation."""

from __future__ import annotations

from typing import Any, Literal, TypeAlias

from numpy import ndarray

from .._dtypes import DOUBLES, KNOWN, DTypeLike, as_dtype
from .._layout.geometry import SizesLike
from .._layout.kinds import MemoryLayout, StorageType
from .._primitives.copying import upload, uploaded
from .._primitives.host_values import HoldsTensors, host_array
from .._primitives.inputs import device_of
from .._promotion import result_type
from .._storage.host import SMALL_BYTES
from .._storage.operand import allocate
from .._tensor.copies import allocate_like, converted, fresh_geometry
from .._tensor.parts import nested
from .._tensor.tensor import vTensor, wrap
from .._tracing.floats import TracedFloat
from .._vulkan.device import DeviceLike
from .._vulkan.device import device as find_device
from .arguments import Value, as_tensor, check_option
from .registry import export

Order: TypeAlias = 'Literal["K", "C"] | None'


def _placement(
    function: str, order: Order, storage_type: Any, memory_layout: Any
) -> tuple[Any, Any]:
    """Return the storage type and the layout. NumPy's order "C" is a row-major buffer."""
    check_option(function, "order", order, "K", "C")
    if order == "C":
        return storage_type or StorageType.BUFFER, memory_layout or MemoryLayout.CONTIGUOUS
    return storage_type, memory_layout


@export
def asarray(
    a: Any,
    dtype: DTypeLike | None = None,
    order: Order = None,
    *,
    device: DeviceLike = None,
    copy: bool | None = None,
    storage_type: StorageType | str | None = None,
    memory_layout: MemoryLayout | str | None = None,
) -> vTensor:
    """Convert to a tensor.

    Host values are always copied, and may be changed as soon as this returns.

    Args:
        a: A NumPy array, a number, a tensor, or nested lists of those. Tensors in lists are stacked
            on their device.
        dtype: The type of the elements. By default an array keeps its own.
        order: "C" asks for a row-major buffer. "K" or None keeps a tensor's storage type and
            layout.
        device: The device; by default a tensor's own, or else the current one.
        copy: True always copies, and False raises a `ValueError` where a copy is needed.
        storage_type: "buffer", which is the default, "texture_2d" or "texture_3d".
        memory_layout: The order of the elements in the storage: a `MemoryLayout`, or its name.

    Returns:
        A tensor: `a` itself, if it is one and needs no change.

    Differences from NumPy:
        Python's floats become float32, and its complex numbers complex64.

    Examples:
        >>> vkt.asarray([[1, 2], [3, 4]])
        vTensor([[1, 2],
                 [3, 4]], dtype=int64)
        >>> vkt.asarray([0.5, 2.0])
        vTensor([0.5, 2. ], dtype=float32)
    """
    if order is not None:
        storage_type, memory_layout = _placement("asarray", order, storage_type, memory_layout)
    if (
        type(a) is ndarray
        and a.nbytes <= SMALL_BYTES
        and (found := KNOWN.get(a.dtype)) is not None
        and (dtype is None or dtype is found)
        and (found not in DOUBLES or as_dtype(found) is found)
        and storage_type is memory_layout is None
        and copy is not False
    ):
        return wrap(uploaded(find_device(device), a, found))
    if isinstance(a, vTensor):
        result = converted(
            a._operand,
            device=device,
            dtype=dtype,
            storage_type=storage_type,
            memory_layout=memory_layout,
            copy=copy,
        )
        return a._same_or_new(result)
    if copy is False:
        raise ValueError("copy=False, but host values reach a device only as a copy")
    dtype = None if dtype is None else as_dtype(dtype)
    try:
        a, found = host_array(a, dtype)
    except HoldsTensors:
        return _from_nested(
            a, dtype, device, storage_type=storage_type, memory_layout=memory_layout
        )
    geometry = fresh_geometry(a.shape, storage_type, memory_layout)
    operand = allocate(find_device(device), geometry, found, for_host=True)
    upload(operand, a)
    return wrap(operand)


asanyarray = export(asarray, "asanyarray")


def _from_nested(lists: Any, dtype: Any, device: DeviceLike, **placement: Any) -> vTensor:
    sizes, parts = nested(lists, dtype)
    if dtype is None:
        dtype = result_type(*(part.dtype for part in parts.values()))
    if device is None:
        device = device_of(*(part.value for part in parts.values()))
    result = vTensor(sizes, dtype, device=device, **placement)
    for index, part in parts.items():
        result[index].copyfrom(part.value)
    return result


@export
def array(
    object: Any,
    dtype: DTypeLike | None = None,
    *,
    copy: bool | None = True,
    order: Order = "K",
    subok: bool = False,
    ndmin: int = 0,
    ndmax: Literal[0] = 0,
    device: DeviceLike = None,
    storage_type: StorageType | str | None = None,
    memory_layout: MemoryLayout | str | None = None,
) -> vTensor:
    """Convert to a tensor as `asarray` does, but by default copy one that is given.

    Args:
        object: A NumPy array, a number, a tensor, or nested lists of those.
        dtype: The type of the elements. By default an array keeps its own.
        copy: None copies only if needed, and False raises a `ValueError` where a copy is needed.
        order: "C" asks for a row-major buffer. "K" keeps a tensor's storage type and layout.
        subok: Has no effect.
        ndmin: The least number of axes. Axes of size 1 are put in front to reach it.
        ndmax: Must be 0.
        device: The device; by default a tensor's own, or else the current one.
        storage_type: "buffer", which is the default, "texture_2d" or "texture_3d".
        memory_layout: The order of the elements in the storage: a `MemoryLayout`, or its name.

    Returns:
        A tensor.

    Differences from NumPy:
        Python's floats become float32, and its complex numbers complex64.

    Examples:
        >>> vkt.array([1, 2], ndmin=2)
        vTensor([[1, 2]], dtype=int64)
    """
    check_option("array", "ndmax", ndmax, 0)
    placement: dict[str, Any] = {"storage_type": storage_type, "memory_layout": memory_layout}
    x = asarray(object, dtype, order, device=device, copy=copy, **placement)
    return x[(None,) * (ndmin - x.ndim)] if x.ndim < ndmin else x


@export
def ascontiguousarray(
    a: Any, dtype: DTypeLike | None = None, *, device: DeviceLike = None
) -> vTensor:
    """Convert to a row-major buffer with at least one axis.

    Args:
        a: What `asarray` takes.
        dtype: The type of the elements. By default an array keeps its own.
        device: The device; by default a tensor's own, or else the current one.

    Returns:
        A tensor: `a` itself, if it needs no change.

    Examples:
        >>> vkt.ascontiguousarray(vkt.zeros((2, 3)).T).strides
        (2, 1)
    """
    return array(a, dtype, copy=None, order="C", ndmin=1, device=device)


@export
def copy(a: Value, order: Order = "K", subok: bool = False) -> vTensor:
    """Return a copy.

    Args:
        a: A tensor, or anything else that `asarray` takes.
        order: "K" keeps the storage type and the layout. "C" gives a row-major buffer.
        subok: Has no effect.

    Returns:
        A tensor with a storage of its own. It is a buffer if a view's shape fits no texture.

    Differences from NumPy:
        The method's default order is "K" too, so `t.T.copy()` keeps the transposed order.

    Examples:
        >>> t = vkt.arange(3)
        >>> vkt.shares_memory(t, vkt.copy(t))
        False
    """
    if order == "K" and isinstance(a, vTensor):
        return wrap(converted(a._operand, copy=True))
    check_option("copy", "order", order, "K", "C")
    return asarray(a, order=order, copy=True)


@export
def empty(
    shape: SizesLike,
    dtype: DTypeLike | None = None,
    order: Literal["C"] = "C",
    *,
    device: DeviceLike = None,
    storage_type: StorageType | str | None = None,
    memory_layout: MemoryLayout | str | None = None,
) -> vTensor:
    """Return a tensor whose elements are not initialised.

    Args:
        shape: The size of each axis.
        dtype: The type of the elements; by default float32.
        order: Must be "C". Other layouts are chosen with `memory_layout`.
        device: The device; by default the current one.
        storage_type: "buffer", which is the default, "texture_2d" or "texture_3d".
        memory_layout: The order of the elements in the storage: a `MemoryLayout`, or its name.

    Returns:
        A new tensor.

    Differences from NumPy:
        The default dtype is float32.

    Examples:
        >>> vkt.empty((2, 3)).shape
        (2, 3)
    """
    if order != "C":
        check_option("empty", "order", order)
    return vTensor(
        shape, dtype, device=device, storage_type=storage_type, memory_layout=memory_layout
    )


@export
def full(
    shape: SizesLike,
    fill_value: Any,
    dtype: DTypeLike | None = None,
    order: Literal["C"] = "C",
    *,
    device: DeviceLike = None,
    storage_type: StorageType | str | None = None,
    memory_layout: MemoryLayout | str | None = None,
) -> vTensor:
    """Return a tensor filled with a value.

    Args:
        shape: The size of each axis.
        fill_value: A number, or an array or tensor that broadcasts to the shape.
        dtype: The type of the elements; by default that of `asarray(fill_value)`.
        order: Must be "C". Other layouts are chosen with `memory_layout`.
        device: The device; by default the current one.
        storage_type: "buffer", which is the default, "texture_2d" or "texture_3d".
        memory_layout: The order of the elements in the storage: a `MemoryLayout`, or its name.

    Returns:
        A new tensor.

    Differences from NumPy:
        A Python float gives float32.

    Examples:
        >>> vkt.full((2, 2), [7, 8])
        vTensor([[7, 8],
                 [7, 8]], dtype=int64)
    """
    if isinstance(fill_value, vTensor):
        device = fill_value.device if device is None else device
        dtype = fill_value.dtype if dtype is None else dtype
    elif type(fill_value) is TracedFloat:
        dtype = host_array(fill_value.__class__(0), None)[1] if dtype is None else dtype
    else:
        fill_value, dtype = host_array(fill_value, None if dtype is None else as_dtype(dtype))
    result = empty(
        shape, dtype, order, device=device, storage_type=storage_type, memory_layout=memory_layout
    )
    return result.copyfrom(fill_value)


@export
def zeros(
    shape: SizesLike,
    dtype: DTypeLike | None = None,
    order: Literal["C"] = "C",
    *,
    device: DeviceLike = None,
    storage_type: StorageType | str | None = None,
    memory_layout: MemoryLayout | str | None = None,
) -> vTensor:
    """Return a tensor of zeros.

    Args:
        shape: The size of each axis.
        dtype: The type of the elements; by default float32.
        order: Must be "C". Other layouts are chosen with `memory_layout`.
        device: The device; by default the current one.
        storage_type: "buffer", which is the default, "texture_2d" or "texture_3d".
        memory_layout: The order of the elements in the storage: a `MemoryLayout`, or its name.

    Returns:
        A new tensor.

    Differences from NumPy:
        The default dtype is float32.

    Examples:
        >>> vkt.zeros(3)
        vTensor([0., 0., 0.], dtype=float32)
    """
    return empty(
        shape, dtype, order, device=device, storage_type=storage_type, memory_layout=memory_layout
    ).copyfrom(0)


@export
def ones(
    shape: SizesLike,
    dtype: DTypeLike | None = None,
    order: Literal["C"] = "C",
    *,
    device: DeviceLike = None,
    storage_type: StorageType | str | None = None,
    memory_layout: MemoryLayout | str | None = None,
) -> vTensor:
    """Return a tensor of ones.

    Args:
        shape: The size of each axis.
        dtype: The type of the elements; by default float32.
        order: Must be "C". Other layouts are chosen with `memory_layout`.
        device: The device; by default the current one.
        storage_type: "buffer", which is the default, "texture_2d" or "texture_3d".
        memory_layout: The order of the elements in the storage: a `MemoryLayout`, or its name.

    Returns:
        A new tensor.

    Differences from NumPy:
        The default dtype is float32.

    Examples:
        >>> vkt.ones(3, vkt.int8)
        vTensor([1, 1, 1], dtype=int8)
    """
    return empty(
        shape, dtype, order, device=device, storage_type=storage_type, memory_layout=memory_layout
    ).copyfrom(1)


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
) -> vTensor:
    """Return a tensor like another, whose elements are not initialised.

    Args:
        prototype: The tensor whose shape, dtype, device, storage type and layout are the defaults.
        dtype: Another dtype. If the prototype's texture cannot hold it, the result is a buffer.
        order: "K" keeps the storage type and the layout. "C" gives a row-major buffer.
        subok: Has no effect.
        shape: Another shape. The result is then a row-major buffer by default.
        device: Another device.
        storage_type: Another storage type, which takes its own default layout.
        memory_layout: Another layout.

    Returns:
        A new tensor.

    Examples:
        >>> vkt.empty_like(vkt.zeros((2, 3), storage_type="texture_2d")).storage_type.value
        'texture_2d'
    """
    return _like("empty_like", prototype, dtype, order, shape, device, storage_type, memory_layout)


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
) -> vTensor:
    """Return a tensor like another, filled with a value.

    Args:
        a: The tensor whose shape, dtype, device, storage type and layout are the defaults.
        fill_value: A number, or an array or tensor that broadcasts to the shape.
        dtype: Another dtype. If the texture of `a` cannot hold it, the result is a buffer.
        order: "K" keeps the storage type and the layout. "C" gives a row-major buffer.
        subok: Has no effect.
        shape: Another shape. The result is then a row-major buffer by default.
        device: Another device.
        storage_type: Another storage type, which takes its own default layout.
        memory_layout: Another layout.

    Returns:
        A new tensor.

    Examples:
        >>> vkt.full_like(vkt.arange(3), 7)
        vTensor([7, 7, 7], dtype=int64)
    """
    result = _like("full_like", a, dtype, order, shape, device, storage_type, memory_layout)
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
) -> vTensor:
    """Return a tensor like another, of zeros.

    Args:
        a: The tensor whose shape, dtype, device, storage type and layout are the defaults.
        dtype: Another dtype. If the texture of `a` cannot hold it, the result is a buffer.
        order: "K" keeps the storage type and the layout. "C" gives a row-major buffer.
        subok: Has no effect.
        shape: Another shape. The result is then a row-major buffer by default.
        device: Another device.
        storage_type: Another storage type, which takes its own default layout.
        memory_layout: Another layout.

    Returns:
        A new tensor.

    Examples:
        >>> vkt.zeros_like(vkt.arange(3))
        vTensor([0, 0, 0], dtype=int64)
    """
    result = _like("zeros_like", a, dtype, order, shape, device, storage_type, memory_layout)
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
) -> vTensor:
    """Return a tensor like another, of ones.

    Args:
        a: The tensor whose shape, dtype, device, storage type and layout are the defaults.
        dtype: Another dtype. If the texture of `a` cannot hold it, the result is a buffer.
        order: "K" keeps the storage type and the layout. "C" gives a row-major buffer.
        subok: Has no effect.
        shape: Another shape. The result is then a row-major buffer by default.
        device: Another device.
        storage_type: Another storage type, which takes its own default layout.
        memory_layout: Another layout.

    Returns:
        A new tensor.

    Examples:
        >>> vkt.ones_like(vkt.arange(3), shape=(1, 2))
        vTensor([[1, 1]], dtype=int64)
    """
    result = _like("ones_like", a, dtype, order, shape, device, storage_type, memory_layout)
    return result.copyfrom(1)


def _like(
    function: str, a: Any, dtype: Any, order: Order, shape: Any, device: Any, *placement: Any
) -> vTensor:
    a = as_tensor(a, function)
    source = a._operand
    dtype = source.dtype if dtype is None else as_dtype(dtype)
    storage_type, memory_layout = _placement(function, order, *placement)
    if shape is None:
        return wrap(allocate_like(source, dtype, device, storage_type, memory_layout))
    device = a.device if device is None else device
    return empty(
        shape, dtype, device=device, storage_type=storage_type, memory_layout=memory_layout
    )
