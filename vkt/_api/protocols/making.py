"""NumPy's functions that make and fill arrays, with their `order`, `shape` and `like`."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..._layout.geometry import as_axis
from ..._tensor.tensor import vTensor
from ..._vulkan.device import DeviceLike
from .. import creation, data_types, patterns, searching
from .results import check_cast, destination, refused
from .table import ADAPTERS, adapter, as_tensors


def _placement(name: str, order: str | None) -> dict[str, Any]:
    if order not in (None, "K", "C"):
        raise refused(f"numpy.{name}", "order", order)
    return {"storage_type": "buffer", "memory_layout": "contiguous"} if order == "C" else {}


@adapter
def empty_like(
    a: vTensor, /, dtype: Any = None, order: Any = "K", shape: Any = None, device: DeviceLike = None
) -> vTensor:
    placement = _placement("empty_like and its kin", order)
    if shape is None:
        return creation.empty_like(a, dtype, device=device, **placement)
    return creation.empty(shape, a.dtype if dtype is None else dtype, device=device)


@adapter
def full_like(
    a: vTensor,
    fill_value: Any,
    /,
    dtype: Any = None,
    order: Any = "K",
    shape: Any = None,
    device: DeviceLike = None,
) -> Any:
    return empty_like(a, dtype, order, shape, device).copyfrom(fill_value)


@adapter
def zeros_like(
    a: vTensor, /, dtype: Any = None, order: Any = "K", shape: Any = None, device: DeviceLike = None
) -> Any:
    return full_like(a, 0, dtype, order, shape, device)


@adapter
def ones_like(
    a: vTensor, /, dtype: Any = None, order: Any = "K", shape: Any = None, device: DeviceLike = None
) -> Any:
    return full_like(a, 1, dtype, order, shape, device)


@adapter
def array(
    a: Any,
    /,
    dtype: Any = None,
    copy: bool | None = True,
    order: Any = "K",
    ndmin: int = 0,
    device: DeviceLike = None,
) -> vTensor:
    if copy is False and np.__version__.startswith("1."):  # there it means "only if needed"
        copy = None
    x = creation.asarray(a, dtype, device=device, copy=copy, **_placement("array", order))
    return x[(None,) * (ndmin - x.ndim)] if x.ndim < ndmin else x


@adapter
def asarray(
    a: Any, /, dtype: Any = None, order: Any = None, copy: Any = None, device: DeviceLike = None
) -> vTensor:
    return creation.asarray(a, dtype, device=device, copy=copy, **_placement("asarray", order))


ADAPTERS["asanyarray"] = asarray


@adapter
def ascontiguousarray(a: Any, /, dtype: Any = None, device: DeviceLike = None) -> Any:
    return array(a, dtype, None, "C", 1, device)


@adapter
def copy(a: vTensor, /, order: Any = "K") -> vTensor:
    return creation.asarray(a, copy=True, **_placement("copy", order))


@adapter
def copyto(dst: Any, src: Any, /, casting: str = "same_kind", where: Any = True) -> None:
    dst = destination("numpy.copyto", dst)
    if isinstance(src, (int, float, complex)):
        dtype = data_types.result_type(dst, src)
    else:
        src = as_tensors((dst, src))[1]
        dtype = src.dtype
    check_cast("numpy.copyto", dtype, dst.dtype, casting)
    if where is not True:
        src = searching.where(where, creation.asarray(src, dst.dtype, device=dst.device), dst)
    dst[...] = src


@adapter
def arange(
    start: Any = 0, stop: Any = None, step: Any = None, dtype: Any = None, device: DeviceLike = None
) -> vTensor:
    return patterns.arange(start, stop, 1 if step is None else step, dtype, device=device)


@adapter
def linspace(
    start: Any, stop: Any, /, num: Any = 50, endpoint: bool = True, dtype: Any = None, axis: Any = 0
) -> vTensor:
    as_axis(axis, 1)
    return patterns.linspace(start, stop, num, endpoint, dtype=dtype)


@adapter
def meshgrid(*arrays: Any, indexing: Any = "xy") -> Any:
    return patterns.meshgrid(*as_tensors(arrays), indexing=indexing)
