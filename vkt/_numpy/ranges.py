"""Numerical ranges and grids."""

from __future__ import annotations

from math import nan
from operator import index
from typing import Any, Literal, SupportsIndex

import numpy as np

from .._dtypes import DTypeLike, as_dtype, default_complex, default_float, float32, float64, int64
from .._layout.geometry import as_axis, check_countable
from .._layout.kinds import MemoryLayout, StorageType
from .._primitives import creation
from .._primitives.host_values import warn_if_complex_is_lost
from .._primitives.inputs import device_of
from .._tensor.tensor import vTensor
from .._vulkan.device import DeviceLike
from .._vulkan.device import device as find_device
from .arguments import Value, as_floats, as_tensor, as_tensors, cast
from .creation import asarray, device_for, empty
from .joining import is_listed
from .manipulation import moveaxis
from .registry import export
from .rounding import floor
from .surrogates import differentiated_as, is_taped


@export
def arange(
    start: float | None = None,
    stop: float | None = None,
    step: float | None = 1,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike = None,
    like: Any = None,
    storage_type: StorageType | str | None = None,
    memory_layout: MemoryLayout | str | None = None,
    texel_components: int | None = None,
) -> vTensor:
    """Return the numbers from `start`, `step` apart, that come before `stop`.

    An argument that is a 0-d tensor makes the call wait for it.

    Args:
        start: The first number; or if it is the only argument, the stop of a range from 0.
        stop: The end, which is left out.
        step: The difference between neighbours.
        dtype: The type that the numbers are computed in. By default integers give int64.
        device: The device; by default the current one.
        like: A tensor whose device is the default.
        storage_type: "buffer", which is the default, "texture_2d", "texture_3d" or
            "texture_2d_array".
        memory_layout: The order of the elements in the storage: a `MemoryLayout`, or its name.
        texel_components: The elements in a texture's texel: 1, 2, or by default 4.

    Returns:
        A vector.

    Differences from NumPy:
        Floats give float32 by default: NumPy's float64 values, rounded.

    Examples:
        >>> vkt.arange(4)
        vTensor([0, 1, 2, 3], dtype=int64)
        >>> vkt.arange(1, 2, 0.25)
        vTensor([1.  , 1.25, 1.5 , 1.75], dtype=float32)
    """
    if stop is None:
        start, stop = 0, start
    given = 0 if start is None else start, stop, 1 if step is None else step
    device = device_for(device, like)
    device = device_of(*given) if device is None else device
    first, _, gap = numbers = [_as_number(value, "arange") for value in given]
    if any(isinstance(number, complex) for number in numbers):
        raise TypeError(f"arange takes real numbers, not {numbers}")
    size = creation.range_length(*numbers)
    check_countable((size,))
    default = int64 if all(isinstance(number, int) for number in numbers) else default_float()
    last = first + (size - 1) * gap
    if dtype is None and default == int64 and size and not -(2**63) <= last < 2**63:
        raise OverflowError(f"the range reaches {last}, which does not fit int64; pass dtype=")
    chosen = default if dtype is None else dtype
    out = empty(
        size,
        chosen,
        device=device,
        storage_type=storage_type,
        memory_layout=memory_layout,
        texel_components=texel_components,
    )
    creation.arange(out._operand, first, gap, in_double=dtype is None)
    return differentiated_as(out, lambda: _progression(given[0], given[2], out))


@export
def linspace(
    start: Value,
    stop: Value,
    num: SupportsIndex = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DTypeLike | None = None,
    axis: SupportsIndex = 0,
    *,
    device: DeviceLike = None,
    storage_type: StorageType | str | None = None,
    memory_layout: MemoryLayout | str | None = None,
    texel_components: int | None = None,
) -> Any:
    """Return evenly spaced numbers over an interval.

    Between two numbers they are NumPy's float64 values on any device, rounded to the dtype; an end
    that is a 0-d tensor then makes the call wait. Between arrays they are computed in the arrays'
    precision.

    Args:
        start: The first number, or an array of them.
        stop: The end of the interval, or an array that broadcasts with `start`.
        num: How many numbers.
        endpoint: Whether `stop` is the last of them.
        retstep: Return the spacing too.
        dtype: The type of the elements. Integers are rounded down.
        axis: The axis of the result that the numbers run along.
        device: The device; by default the current one.
        storage_type: "buffer", which is the default, "texture_2d", "texture_3d" or
            "texture_2d_array".
        memory_layout: The order of the elements in the storage: a `MemoryLayout`, or its name.
        texel_components: The elements in a texture's texel: 1, 2, or by default 4.

    Returns:
        The numbers, or with `retstep` those and the spacing: a number, or for arrays a tensor.

    Differences from NumPy:
        The default dtype is float32, or complex64.

    Examples:
        >>> vkt.linspace(0, 1, 5)
        vTensor([0.  , 0.25, 0.5 , 0.75, 1.  ], dtype=float32)
    """
    count = index(num)
    if count < 0:
        raise ValueError(f"the number of samples cannot be negative: {count}")
    gaps = count - bool(endpoint)
    placement: dict[str, Any] = {
        "storage_type": storage_type,
        "memory_layout": memory_layout,
        "texel_components": texel_components,
    }
    if is_listed(start) or is_listed(stop):
        with find_device(device):
            rows, step = _between_arrays(start, stop, count, gaps, dtype)
        out = asarray(moveaxis(rows, 0, axis), dtype, device=device, **placement)
        return (out, step) if retstep else out
    as_axis(axis, 1)
    device = device_of(start, stop) if device is None else device
    first, last = _as_number(start, "linspace"), _as_number(stop, "linspace")
    default = default_complex() if isinstance(first + last, complex) else default_float()
    dtype = default if dtype is None else as_dtype(dtype)
    warn_if_complex_is_lost(default, dtype)
    out = empty(count, dtype, device=device, **placement)
    creation.linspace(out._operand, first, last, endpoint=bool(endpoint))
    spacing = (last - first) / gaps if gaps > 0 else nan
    if is_taped() and (isinstance(start, vTensor) or isinstance(stop, vTensor)):
        begin, end = (asarray(each, device=out.device) for each in (start, stop))
        step = (end - begin) / max(gaps, 1)
        out = differentiated_as(out, lambda: _progression(begin, step, out))
        spacing = step if gaps > 0 else nan  # a number would have no gradient
    return (out, spacing) if retstep else out


def _between_arrays(
    start: Any, stop: Any, count: int, gaps: int, dtype: DTypeLike | None
) -> tuple[vTensor, Any]:
    """Return the numbers along the first axis, and their spacing."""
    first, last = as_floats((start, stop))
    natural = first.dtype
    if natural.itemsize < 4:
        first, last = cast(first, float32), cast(last, float32)
    step = (last - first) / max(gaps, 1)
    positions = arange(count, device=step.device).reshape(count, *[1] * step.ndim)
    rows = cast(positions, step.dtype) * step + first
    if count > gaps > 0:
        rows[-1] = last
    if dtype is None:
        rows = cast(rows, natural)
    elif as_dtype(dtype).kind in "iu":
        low, high = as_tensors((start, stop), step)
        if natural != float64 and {low.dtype.kind, high.dtype.kind} <= set("biu"):
            # In float32 a whole number could come out just below itself, and be rounded down.
            low, high = cast(low, int64), cast(high, int64)
            rows = low + positions * (high - low) // max(gaps, 1)
        else:
            rows = floor(rows)
    return rows, cast(step, natural) if gaps > 0 else nan


def _progression(start: Any, step: Any, beside: vTensor) -> vTensor | None:
    """Return a range as arithmetic on its start and its step, if either is a tensor."""
    if not isinstance(start, vTensor) and not isinstance(step, vTensor):
        return None
    start, step = (asarray(each, device=beside.device) for each in (start, step))
    terms: vTensor = start + step * arange(beside.size, device=beside.device)
    return terms


def _as_number(value: Any, function: str) -> Any:
    if isinstance(value, vTensor) and not value.shape:
        value = value._shown()  # the callers see to its gradient
    elif isinstance(value, (np.ndarray, np.generic)) and not value.shape:
        value = value.item()
    if not isinstance(value, (int, float, complex)):
        raise TypeError(f"{function} takes numbers, not {type(value).__name__}")
    return value


@export
def meshgrid(
    *xi: vTensor,
    copy: bool = True,
    sparse: bool = False,
    indexing: Literal["xy", "ij"] = "xy",
    storage_type: StorageType | str | None = None,
    memory_layout: MemoryLayout | str | None = None,
    texel_components: int | None = None,
) -> tuple[vTensor, ...]:
    """Return each vector's values at every point of the grid that the vectors span.

    Args:
        *xi: The vectors of coordinates.
        copy: Has no effect: the results are always copies.
        sparse: Leave each result's other axes at size 1, for broadcasting to fill.
        indexing: With "ij" vector `i` runs along axis `i`. "xy" swaps the first two axes.
        storage_type: "buffer", which is the default, "texture_2d", "texture_3d" or
            "texture_2d_array".
        memory_layout: The order of the elements in the storage: a `MemoryLayout`, or its name.
        texel_components: The elements in a texture's texel: 1, 2, or by default 4.

    Returns:
        A tensor for each vector, of the grid's shape unless it is sparse.

    Examples:
        >>> x, y = vkt.meshgrid(vkt.arange(3), vkt.arange(2))
        >>> x + 10 * y
        vTensor([[ 0,  1,  2],
                 [10, 11, 12]], dtype=int64)
    """
    if indexing not in ("xy", "ij"):
        raise ValueError(f"indexing is 'xy' or 'ij', not {indexing!r}")
    vectors = [as_tensor(x, "meshgrid", *xi) for x in xi]
    axes = list(range(len(vectors)))
    if indexing == "xy":
        axes[:2] = axes[:2][::-1]
    shape, device = [vectors[i].size for i in axes], device_of(*vectors)
    placement: dict[str, Any] = {
        "storage_type": storage_type,
        "memory_layout": memory_layout,
        "texel_components": texel_components,
    }
    lines = [
        x.reshape([x.size if each == axis else 1 for each in range(len(axes))])
        for x, axis in zip(vectors, axes, strict=True)
    ]
    return tuple(
        empty(x.shape if sparse else shape, x.dtype, device=device, **placement).copyfrom(x)
        for x in lines
    )
