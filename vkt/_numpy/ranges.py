"""Numerical ranges and grids."""

from __future__ import annotations

from operator import index
from typing import Any, Literal, SupportsIndex

import numpy as np

from .._dtypes import DTypeLike, as_dtype, default_complex, default_float, int64
from .._layout.geometry import as_axis, check_countable
from .._layout.kinds import MemoryLayout, StorageType
from .._primitives import creation
from .._primitives.host_values import warn_if_complex_is_lost
from .._primitives.inputs import device_of
from .._tensor.tensor import vTensor
from .._vulkan.device import DeviceLike
from .arguments import as_tensor, check_option
from .creation import empty
from .registry import export


@export
def arange(
    start: float | None = None,
    stop: float | None = None,
    step: float | None = 1,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike = None,
    storage_type: StorageType | str | None = None,
    memory_layout: MemoryLayout | str | None = None,
) -> vTensor:
    """Return the numbers from `start`, `step` apart, that come before `stop`.

    An argument that is a 0-d tensor makes the call wait for it.

    Args:
        start: The first number; or if it is the only argument, the stop of a range from 0.
        stop: The end, which is left out.
        step: The difference between neighbours.
        dtype: The type that the numbers are computed in. By default integers give int64.
        device: The device; by default the current one.
        storage_type: "buffer", which is the default, "texture_2d" or "texture_3d".
        memory_layout: The order of the elements in the storage: a `MemoryLayout`, or its name.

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
    out = empty(size, chosen, device=device, storage_type=storage_type, memory_layout=memory_layout)
    creation.arange(out._operand, first, gap, in_double=dtype is None)
    return out


@export
def linspace(
    start: complex,
    stop: complex,
    num: SupportsIndex = 50,
    endpoint: bool = True,
    retstep: Literal[False] = False,
    dtype: DTypeLike | None = None,
    axis: SupportsIndex = 0,
    *,
    device: DeviceLike = None,
    storage_type: StorageType | str | None = None,
    memory_layout: MemoryLayout | str | None = None,
) -> vTensor:
    """Return evenly spaced numbers over an interval.

    They are NumPy's float64 values on any device, rounded to the dtype. An end that is a 0-d
    tensor makes the call wait for it.

    Args:
        start: The first number.
        stop: The end of the interval.
        num: How many numbers.
        endpoint: Whether `stop` is the last of them.
        retstep: Must be False.
        dtype: The type of the elements. Integers are rounded down.
        axis: Must be the result's only axis: 0 or -1.
        device: The device; by default the current one.
        storage_type: "buffer", which is the default, "texture_2d" or "texture_3d".
        memory_layout: The order of the elements in the storage: a `MemoryLayout`, or its name.

    Returns:
        A vector.

    Differences from NumPy:
        The default dtype is float32, or complex64. The ends are single numbers, not arrays.

    Examples:
        >>> vkt.linspace(0, 1, 5)
        vTensor([0.  , 0.25, 0.5 , 0.75, 1.  ], dtype=float32)
    """
    check_option("linspace", "retstep", retstep, False)
    as_axis(axis, 1)
    device = device_of(start, stop) if device is None else device
    start, stop = _as_number(start, "linspace"), _as_number(stop, "linspace")
    default = default_complex() if isinstance(start + stop, complex) else default_float()
    dtype = default if dtype is None else as_dtype(dtype)
    warn_if_complex_is_lost(default, dtype)
    out = empty(
        index(num), dtype, device=device, storage_type=storage_type, memory_layout=memory_layout
    )
    creation.linspace(out._operand, start, stop, endpoint=bool(endpoint))
    return out


def _as_number(value: Any, function: str) -> Any:
    if isinstance(value, (vTensor, np.ndarray, np.generic)) and not value.shape:
        value = np.asarray(value).item()
    if not isinstance(value, (int, float, complex)):
        raise TypeError(f"{function} takes numbers, not {type(value).__name__}")
    return value


@export
def meshgrid(
    *xi: vTensor,
    copy: bool = True,
    sparse: Literal[False] = False,
    indexing: Literal["xy", "ij"] = "xy",
    storage_type: StorageType | str | None = None,
    memory_layout: MemoryLayout | str | None = None,
) -> tuple[vTensor, ...]:
    """Return each vector's values at every point of the grid that the vectors span.

    Args:
        *xi: The vectors of coordinates.
        copy: Has no effect: the results are always copies.
        sparse: Must be False.
        indexing: With "ij" vector `i` runs along axis `i`. "xy" swaps the first two axes.
        storage_type: "buffer", which is the default, "texture_2d" or "texture_3d".
        memory_layout: The order of the elements in the storage: a `MemoryLayout`, or its name.

    Returns:
        A tensor for each vector, all of the grid's shape.

    Examples:
        >>> x, y = vkt.meshgrid(vkt.arange(3), vkt.arange(2))
        >>> x + 10 * y
        vTensor([[ 0,  1,  2],
                 [10, 11, 12]], dtype=int64)
    """
    check_option("meshgrid", "sparse", sparse, False)
    if indexing not in ("xy", "ij"):
        raise ValueError(f"indexing is 'xy' or 'ij', not {indexing!r}")
    vectors = [as_tensor(x, "meshgrid", *xi) for x in xi]
    axes = list(range(len(vectors)))
    if indexing == "xy":
        axes[:2] = axes[:2][::-1]
    shape, device = [vectors[i].size for i in axes], device_of(*vectors)
    return tuple(
        empty(
            shape, x.dtype, device=device, storage_type=storage_type, memory_layout=memory_layout
        ).copyfrom(x.reshape(x.size, *(1,) * (len(axes) - 1 - axis)))
        for x, axis in zip(vectors, axes, strict=True)
    )
