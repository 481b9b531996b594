"""Array creation."""

from __future__ import annotations

from typing import Any, Literal, cast

from numpy import ndarray

from .._dtypes import DOUBLES, KNOWN, DTypeLike, as_dtype
from .._layout.geometry import SizesLike, as_sizes
from .._layout.kinds import MemoryLayout, StorageType
from .._layout.views import is_only_column_major
from .._primitives.copying import upload, uploaded
from .._primitives.host_values import HoldsTensors, host_array, tensors_in
from .._primitives.inputs import device_of
from .._storage.host import SMALL_BYTES
from .._storage.operand import allocate
from .._tensor.copies import assembled, converted, fresh_geometry, joined
from .._tensor.options import Order, as_order
from .._tensor.tensor import vTensor, wrap
from .._tracing.floats import TracedFloat
from .._vulkan.device import DeviceLike
from .._vulkan.device import device as find_device
from .arguments import Value
from .registry import export


def resolved_order(order: Order, a: Any) -> str:
    """Return "C", "F" or "K". "A" is the first two, whichever describes the value."""
    letter = as_order(order, "K")
    if letter != "A":
        return letter
    if isinstance(a, vTensor):
        return "F" if is_only_column_major(a._operand.geometry) else "C"
    return "F" if isinstance(a, ndarray) and a.flags.fnc else "C"


def device_for(device: DeviceLike, like: Any) -> DeviceLike:
    """Return the device that is asked for, or else that of the tensor in `like=`."""
    if like is not None and not hasattr(like, "__array_function__"):
        raise TypeError(f"like= takes a tensor or an array, not {type(like).__name__}")
    return like.device if device is None and isinstance(like, vTensor) else device


def _check_column_major(storage_type: Any, memory_layout: Any, texel_components: Any) -> None:
    if memory_layout is not None or StorageType(storage_type or "buffer") is not StorageType.BUFFER:
        raise ValueError("order='F' is a layout of buffers: pass no memory_layout, and no texture")
    fresh_geometry((), None, None, texel_components)


@export
def asarray(
    a: Any,
    dtype: DTypeLike | None = None,
    order: Order = None,
    *,
    device: DeviceLike = None,
    like: Any = None,
    copy: bool | None = None,
    storage_type: StorageType | str | None = None,
    memory_layout: MemoryLayout | str | None = None,
    texel_components: int | None = None,
) -> vTensor:
    """Convert to a tensor.

    Host values are always copied, and may be changed as soon as this returns.

    Args:
        a: A NumPy array, a number, a tensor, or nested lists of those. Tensors in lists are stacked
            on their device.
        dtype: The type of the elements. By default an array keeps its own.
        order: "C" asks for a row-major buffer, and "F" for a column-major one. "K" or None keeps a
            tensor's storage type and layout, as "A" does unless it copies; see `copy`.
        device: The device; by default a tensor's own, or else the current one.
        like: A tensor whose device is the default.
        copy: True always copies, and False raises a `ValueError` where a copy is needed.
        storage_type: "buffer", which is the default, "texture_2d", "texture_3d" or
            "texture_2d_array".
        memory_layout: The order of the elements in the storage: a `MemoryLayout`, or its name.
        texel_components: The elements in a texture's texel: 1, 2, or by default 4.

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
    if like is not None:
        device = device_for(device, like)
    if order is not None:
        letter = resolved_order(order, a)
        if letter == "F":
            _check_column_major(storage_type, memory_layout, texel_components)
            return _as_column_major(a, dtype, device, copy)
        if letter == "C" and (copy or order in "Cc"):  # "A" takes any layout that is there
            storage_type = storage_type or StorageType.BUFFER
            memory_layout = memory_layout or MemoryLayout.CONTIGUOUS
    if (
        type(a) is ndarray
        and a.nbytes <= SMALL_BYTES
        and (found := KNOWN.get(a.dtype)) is not None
        and (dtype is None or dtype is found)
        and (found not in DOUBLES or as_dtype(found) is found)
        and storage_type is memory_layout is None
        and texel_components is None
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
            texel_components=texel_components,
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
            a,
            dtype,
            device,
            storage_type=storage_type,
            memory_layout=memory_layout,
            texel_components=texel_components,
        )
    geometry = fresh_geometry(a.shape, storage_type, memory_layout, texel_components)
    operand = allocate(find_device(device), geometry, found, for_host=True)
    upload(operand, a)
    return wrap(operand)


asanyarray = export(asarray, "asanyarray")


def _as_column_major(a: Any, dtype: Any, device: DeviceLike, copy: bool | None) -> vTensor:
    if not isinstance(a, (vTensor, ndarray)):
        a, copy = asarray(a, dtype, device=device, copy=copy), None
    transposed = a.T
    result = asarray(transposed, dtype, "C", device=device, copy=copy)
    return cast("vTensor", a) if result is transposed else result.T


def _from_nested(lists: Any, dtype: Any, device: DeviceLike, **placement: Any) -> vTensor:
    device = device_of(*tensors_in(lists)) if device is None else find_device(device)
    whole = assembled(lists, dtype, device, across_devices=True)
    return wrap(converted(whole._operand, **placement))


@export
def array(
    object: Any,
    dtype: DTypeLike | None = None,
    *,
    copy: bool | None = True,
    order: Order = "K",
    subok: bool = False,
    ndmin: int = 0,
    ndmax: int = 0,
    device: DeviceLike = None,
    like: Any = None,
    storage_type: StorageType | str | None = None,
    memory_layout: MemoryLayout | str | None = None,
    texel_components: int | None = None,
) -> vTensor:
    """Convert to a tensor as `asarray` does, but by default copy one that is given.

    Args:
        object: A NumPy array, a number, a tensor, or nested lists of those.
        dtype: The type of the elements. By default an array keeps its own.
        copy: None copies only if needed, and False raises a `ValueError` where a copy is needed.
        order: "K" keeps a tensor's storage type and layout. "C", "F" and "A" are as in `copy`.
        subok: Has no effect.
        ndmin: The least number of axes. Axes of size 1 are put in front to reach it.
        ndmax: The most axes, beyond which the call is a `ValueError`; 0 for no limit.
        device: The device; by default a tensor's own, or else the current one.
        like: A tensor whose device is the default.
        storage_type: "buffer", which is the default, "texture_2d", "texture_3d" or
            "texture_2d_array".
        memory_layout: The order of the elements in the storage: a `MemoryLayout`, or its name.
        texel_components: The elements in a texture's texel: 1, 2, or by default 4.

    Returns:
        A tensor.

    Differences from NumPy:
        Python's floats become float32, and its complex numbers complex64.

    Examples:
        >>> vkt.array([1, 2], ndmin=2)
        vTensor([[1, 2]], dtype=int64)
    """
    placement: dict[str, Any] = {
        "storage_type": storage_type,
        "memory_layout": memory_layout,
        "texel_components": texel_components,
    }
    x = asarray(object, dtype, order, device=device, copy=copy, like=like, **placement)
    if ndmax and max(x.ndim, ndmin) > ndmax:
        raise ValueError(f"shape {x.shape} with ndmin={ndmin} has more axes than ndmax={ndmax}")
    return x[(None,) * (ndmin - x.ndim)] if x.ndim < ndmin else x


@export
def ascontiguousarray(
    a: Any, dtype: DTypeLike | None = None, *, device: DeviceLike = None, like: Any = None
) -> vTensor:
    """Convert to a row-major buffer with at least one axis.

    Args:
        a: What `asarray` takes.
        dtype: The type of the elements. By default an array keeps its own.
        device: The device; by default a tensor's own, or else the current one.
        like: A tensor whose device is the default.

    Returns:
        A tensor: `a` itself, if it needs no change.

    Examples:
        >>> vkt.ascontiguousarray(vkt.zeros((2, 3)).T).strides
        (2, 1)
    """
    return array(a, dtype, copy=None, order="C", ndmin=1, device=device, like=like)


@export
def copy(a: Value, order: Order = "K", subok: bool = False) -> vTensor:
    """Return a copy.

    Args:
        a: A tensor, or anything else that `asarray` takes.
        order: "K" keeps the storage type and the layout. "C" gives a row-major buffer, and "F" a
            column-major one. "A" is "F" if `a` is column-major, and else "C".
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
    return asarray(a, order=order, copy=True)


@export
def empty(
    shape: SizesLike,
    dtype: DTypeLike | None = None,
    order: Literal["C", "F"] = "C",
    *,
    device: DeviceLike = None,
    like: Any = None,
    storage_type: StorageType | str | None = None,
    memory_layout: MemoryLayout | str | None = None,
    texel_components: int | None = None,
) -> vTensor:
    """Return a tensor whose elements are not initialised.

    Args:
        shape: The size of each axis.
        dtype: The type of the elements; by default float32.
        order: "C" for row-major, or "F" for a column-major buffer.
        device: The device; by default the current one.
        like: A tensor whose device is the default.
        storage_type: "buffer", which is the default, "texture_2d", "texture_3d" or
            "texture_2d_array".
        memory_layout: The order of the elements in the storage: a `MemoryLayout`, or its name.
        texel_components: The elements in a texture's texel: 1, 2, or by default 4.

    Returns:
        A new tensor.

    Differences from NumPy:
        The default dtype is float32.

    Examples:
        >>> vkt.empty((2, 3)).shape
        (2, 3)
    """
    if like is not None:
        device = device_for(device, like)
    if order != "C" and as_order(order, "C", "CF") == "F":
        _check_column_major(storage_type, memory_layout, texel_components)
        return vTensor(as_sizes(shape)[::-1], dtype, device=device).T
    return vTensor(
        shape,
        dtype,
        device=device,
        storage_type=storage_type,
        memory_layout=memory_layout,
        texel_components=texel_components,
    )


@export
def full(
    shape: SizesLike,
    fill_value: Any,
    dtype: DTypeLike | None = None,
    order: Literal["C", "F"] = "C",
    *,
    device: DeviceLike = None,
    like: Any = None,
    storage_type: StorageType | str | None = None,
    memory_layout: MemoryLayout | str | None = None,
    texel_components: int | None = None,
) -> vTensor:
    """Return a tensor filled with a value.

    Args:
        shape: The size of each axis.
        fill_value: A number, or an array or tensor that broadcasts to the shape.
        dtype: The type of the elements; by default that of `asarray(fill_value)`.
        order: "C" for row-major, or "F" for a column-major buffer.
        device: The device; by default the current one.
        like: A tensor whose device is the default.
        storage_type: "buffer", which is the default, "texture_2d", "texture_3d" or
            "texture_2d_array".
        memory_layout: The order of the elements in the storage: a `MemoryLayout`, or its name.
        texel_components: The elements in a texture's texel: 1, 2, or by default 4.

    Returns:
        A new tensor.

    Differences from NumPy:
        A Python float gives float32.

    Examples:
        >>> vkt.full((2, 2), [7, 8])
        vTensor([[7, 8],
                 [7, 8]], dtype=int64)
    """
    device = device_for(device, like)
    [fill_value] = joined([fill_value])
    if isinstance(fill_value, vTensor):
        device = fill_value.device if device is None else device
        dtype = fill_value.dtype if dtype is None else dtype
    elif type(fill_value) is TracedFloat:
        dtype = host_array(fill_value.__class__(0), None)[1] if dtype is None else dtype
    else:
        fill_value, dtype = host_array(fill_value, None if dtype is None else as_dtype(dtype))
    result = empty(
        shape,
        dtype,
        order,
        device=device,
        storage_type=storage_type,
        memory_layout=memory_layout,
        texel_components=texel_components,
    )
    return result.copyfrom(fill_value)


@export
def zeros(
    shape: SizesLike,
    dtype: DTypeLike | None = None,
    order: Literal["C", "F"] = "C",
    *,
    device: DeviceLike = None,
    like: Any = None,
    storage_type: StorageType | str | None = None,
    memory_layout: MemoryLayout | str | None = None,
    texel_components: int | None = None,
) -> vTensor:
    """Return a tensor of zeros.

    Args:
        shape: The size of each axis.
        dtype: The type of the elements; by default float32.
        order: "C" for row-major, or "F" for a column-major buffer.
        device: The device; by default the current one.
        like: A tensor whose device is the default.
        storage_type: "buffer", which is the default, "texture_2d", "texture_3d" or
            "texture_2d_array".
        memory_layout: The order of the elements in the storage: a `MemoryLayout`, or its name.
        texel_components: The elements in a texture's texel: 1, 2, or by default 4.

    Returns:
        A new tensor.

    Differences from NumPy:
        The default dtype is float32.

    Examples:
        >>> vkt.zeros(3)
        vTensor([0., 0., 0.], dtype=float32)
    """
    return empty(
        shape,
        dtype,
        order,
        device=device,
        like=like,
        storage_type=storage_type,
        memory_layout=memory_layout,
        texel_components=texel_components,
    ).copyfrom(0)


@export
def ones(
    shape: SizesLike,
    dtype: DTypeLike | None = None,
    order: Literal["C", "F"] = "C",
    *,
    device: DeviceLike = None,
    like: Any = None,
    storage_type: StorageType | str | None = None,
    memory_layout: MemoryLayout | str | None = None,
    texel_components: int | None = None,
) -> vTensor:
    """Return a tensor of ones.

    Args:
        shape: The size of each axis.
        dtype: The type of the elements; by default float32.
        order: "C" for row-major, or "F" for a column-major buffer.
        device: The device; by default the current one.
        like: A tensor whose device is the default.
        storage_type: "buffer", which is the default, "texture_2d", "texture_3d" or
            "texture_2d_array".
        memory_layout: The order of the elements in the storage: a `MemoryLayout`, or its name.
        texel_components: The elements in a texture's texel: 1, 2, or by default 4.

    Returns:
        A new tensor.

    Differences from NumPy:
        The default dtype is float32.

    Examples:
        >>> vkt.ones(3, vkt.int8)
        vTensor([1, 1, 1], dtype=int8)
    """
    return empty(
        shape,
        dtype,
        order,
        device=device,
        like=like,
        storage_type=storage_type,
        memory_layout=memory_layout,
        texel_components=texel_components,
    ).copyfrom(1)
