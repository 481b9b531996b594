"""The creation functions that give ranges, grids, diagonals and triangles."""

from __future__ import annotations

from operator import index
from typing import Literal, SupportsIndex

from .._dtypes import DTypeLike, as_dtype, complex64, float32, int64
from .._kernels.elementwise.patterns import triangle
from .._layout.geometry import as_sizes, check_countable
from .._layout.kinds import MemoryLayout, StorageType
from .._storage.operand import allocate
from .._tensor.base import operand_of
from .._tensor.copies import fresh_geometry
from .._tensor.elementwise import device_of
from .._tensor.host_values import warn_if_complex_is_lost
from .._tensor.ranges import as_number, fill_range, fill_spaced, range_length
from .._tensor.tensor import vTensor, wrap
from .._vulkan.device import DeviceLike
from .creation import empty, zeros


def arange(
    start: float,
    /,
    stop: float | None = None,
    step: float = 1,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike = None,
    storage_type: StorageType | str | None = None,
    memory_layout: MemoryLayout | str | None = None,
) -> vTensor:
    """Return the numbers from `start`, `step` apart, that come before `stop`.

    One argument is the stop, from 0. Integers give int64. Floats give NumPy's float64 values
    rounded to float32; with a `dtype` they are computed in that, as NumPy's are.
    """
    given = (0, start, step) if stop is None else (start, stop, step)
    device = device_of(*given) if device is None else device
    start, stop, step = numbers = [as_number(value, "arange") for value in given]
    if any(isinstance(number, complex) for number in numbers):
        raise TypeError(f"arange takes real numbers, not {numbers}")
    size = range_length(*numbers)
    check_countable((size,))
    default = int64 if all(isinstance(number, int) for number in numbers) else float32
    last = start + (size - 1) * step
    if dtype is None and default == int64 and size and not -(2**63) <= last < 2**63:
        raise OverflowError(f"the range reaches {last}, which does not fit int64; pass dtype=")
    result = empty(
        size,
        default if dtype is None else dtype,
        device=device,
        storage_type=storage_type,
        memory_layout=memory_layout,
    )
    fill_range(result._operand, start, step, in_double=dtype is None)
    return result


def linspace(
    start: complex,
    stop: complex,
    /,
    num: SupportsIndex = 50,
    endpoint: bool = True,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike = None,
    storage_type: StorageType | str | None = None,
    memory_layout: MemoryLayout | str | None = None,
) -> vTensor:
    """Return `num` evenly spaced numbers, of which the last is `stop` if `endpoint` is true.

    They are NumPy's float64 values on any device, rounded to the dtype: float32 or complex64 by
    default. Integers are rounded down.
    """
    device = device_of(start, stop) if device is None else device
    start, stop = as_number(start, "linspace"), as_number(stop, "linspace")
    default = complex64 if isinstance(start + stop, complex) else float32
    dtype = default if dtype is None else as_dtype(dtype)
    warn_if_complex_is_lost(default, dtype)
    result = empty(
        index(num), dtype, device=device, storage_type=storage_type, memory_layout=memory_layout
    )
    fill_spaced(result._operand, start, stop, endpoint=bool(endpoint))
    return result


def eye(
    n_rows: SupportsIndex,
    n_cols: SupportsIndex | None = None,
    /,
    k: SupportsIndex = 0,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike = None,
    storage_type: StorageType | str | None = None,
    memory_layout: MemoryLayout | str | None = None,
) -> vTensor:
    """Return a matrix of zeros with ones on diagonal `k`, which is above the main one if k > 0."""
    sizes, k = as_sizes((n_rows, n_rows if n_cols is None else n_cols)), index(k)
    result = zeros(
        sizes, dtype, device=device, storage_type=storage_type, memory_layout=memory_layout
    )
    corner = result[max(-k, 0) :, max(k, 0) :]._operand.geometry
    diagonal = corner._replace(sizes=(min(corner.sizes),), strides=(sum(corner.strides),))
    result._view(diagonal).fill(1)
    return result


def meshgrid(
    *arrays: vTensor,
    indexing: Literal["xy", "ij"] = "xy",
    storage_type: StorageType | str | None = None,
    memory_layout: MemoryLayout | str | None = None,
) -> tuple[vTensor, ...]:
    """Return each vector's values at every point of the grid that the vectors span.

    With "ij" vector `i` runs along axis `i`; "xy" swaps the first two axes.
    """
    if indexing not in ("xy", "ij"):
        raise ValueError(f"indexing is 'xy' or 'ij', not {indexing!r}")
    lengths = [operand_of(x, "meshgrid").geometry.size for x in arrays]
    axes = list(range(len(arrays)))
    if indexing == "xy":
        axes[:2] = axes[:2][::-1]
    device = device_of(*arrays)
    geometry = fresh_geometry(tuple(lengths[i] for i in axes), storage_type, memory_layout)
    return tuple(
        wrap(allocate(device, geometry, x.dtype)).copyfrom(
            x.reshape(x.size, *(1,) * (len(axes) - 1 - axis))
        )
        for x, axis in zip(arrays, axes, strict=True)
    )


def tril(
    x: vTensor,
    /,
    k: SupportsIndex = 0,
    *,
    storage_type: StorageType | str | None = None,
    memory_layout: MemoryLayout | str | None = None,
) -> vTensor:
    """Return a copy of the matrices in the last two axes, with zeros above diagonal `k`."""
    return _triangle("tril", x, index(k), storage_type, memory_layout)


def triu(
    x: vTensor,
    /,
    k: SupportsIndex = 0,
    *,
    storage_type: StorageType | str | None = None,
    memory_layout: MemoryLayout | str | None = None,
) -> vTensor:
    """Return a copy of the matrices in the last two axes, with zeros below diagonal `k`."""
    return _triangle("triu", x, index(k), storage_type, memory_layout)


def _triangle(
    function: str,
    x: vTensor,
    k: int,
    storage_type: StorageType | str | None,
    memory_layout: MemoryLayout | str | None,
) -> vTensor:
    source = operand_of(x, function)
    if not x.ndim:
        raise TypeError(f"{function} needs a tensor with at least one dimension")
    sizes = x.shape * 2 if x.ndim == 1 else x.shape  # as in NumPy, a vector is every row
    result = allocate(x.device, fresh_geometry(sizes, storage_type, memory_layout), x.dtype)
    triangle(result, source, k, upper=function == "triu")
    return wrap(result)
