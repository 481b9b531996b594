"""NumPy's functions whose arguments or meaning differ from those of vkt's namesakes.

A parameter that is positional-only takes NumPy's at that place, and the rest go by name.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ..._dtypes import as_dtype, kind_of
from ..._tensor.elementwise import device_of
from ..._tensor.tensor import vTensor
from ..._vulkan.device import DeviceLike
from .. import conveniences, creation, data_types, manipulation, patterns, searching, statistics
from ..conveniences import cast
from ..elementwise import arithmetic
from .composed import COMPOSED
from .results import check_cast, destination, refused

ADAPTERS: dict[str, Callable[..., Any]] = {
    "around": arithmetic.round,
    "may_share_memory": manipulation.shares_memory,
    **{function.__name__: function for function in COMPOSED},
}


def _adapter(function: Callable[..., Any]) -> Callable[..., Any]:
    ADAPTERS[function.__name__] = function
    return function


def _tensors(values: Any) -> list[vTensor]:
    device = device_of(*values)
    return [creation.asarray(value, device=device) for value in values]


# Descriptions


@_adapter
def shape(a: vTensor, /) -> Any:
    return a.shape


@_adapter
def ndim(a: vTensor, /) -> int:
    return a.ndim


@_adapter
def size(a: vTensor, /, axis: Any = None) -> int:
    return np.size(np.broadcast_to(False, a.shape), axis)


@_adapter
def iscomplexobj(x: vTensor, /) -> bool:
    return x.dtype.kind == "c"


@_adapter
def isrealobj(x: vTensor, /) -> bool:
    return x.dtype.kind != "c"


@_adapter
def can_cast(from_: Any, to: Any, /, casting: Any = "safe") -> bool:
    if casting == "safe":
        return data_types.can_cast(from_, to)
    return np.can_cast(from_.dtype, to, casting)


# Creation


def _placement(name: str, order: str | None) -> dict[str, Any]:
    if order not in (None, "K", "C"):
        raise refused(f"numpy.{name}", "order", order)
    return {"storage_type": "buffer", "memory_layout": "contiguous"} if order == "C" else {}


@_adapter
def empty_like(
    a: vTensor, /, dtype: Any = None, order: Any = "K", shape: Any = None, device: DeviceLike = None
) -> vTensor:
    placement = _placement("empty_like and its kin", order)
    if shape is None:
        return creation.empty_like(a, dtype, device=device, **placement)
    return creation.empty(shape, a.dtype if dtype is None else dtype, device=device)


@_adapter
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


@_adapter
def zeros_like(
    a: vTensor, /, dtype: Any = None, order: Any = "K", shape: Any = None, device: DeviceLike = None
) -> Any:
    return full_like(a, 0, dtype, order, shape, device)


@_adapter
def ones_like(
    a: vTensor, /, dtype: Any = None, order: Any = "K", shape: Any = None, device: DeviceLike = None
) -> Any:
    return full_like(a, 1, dtype, order, shape, device)


@_adapter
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


@_adapter
def asarray(
    a: Any, /, dtype: Any = None, order: Any = None, copy: Any = None, device: DeviceLike = None
) -> vTensor:
    return creation.asarray(a, dtype, device=device, copy=copy, **_placement("asarray", order))


ADAPTERS["asanyarray"] = asarray


@_adapter
def ascontiguousarray(a: Any, /, dtype: Any = None, device: DeviceLike = None) -> Any:
    return array(a, dtype, None, "C", 1, device)


@_adapter
def copy(a: vTensor, /, order: Any = "K") -> vTensor:
    return creation.asarray(a, copy=True, **_placement("copy", order))


@_adapter
def copyto(dst: Any, src: Any, /, casting: str = "same_kind", where: Any = True) -> None:
    dst = destination("numpy.copyto", dst)
    if isinstance(src, (int, float, complex)):
        dtype = data_types.result_type(dst, src)
    else:
        src = _tensors((dst, src))[1]
        dtype = src.dtype
    check_cast("numpy.copyto", dtype, dst.dtype, casting)
    if where is not True:
        src = searching.where(where, creation.asarray(src, dst.dtype, device=dst.device), dst)
    dst[...] = src


@_adapter
def arange(
    start: Any = 0, stop: Any = None, step: Any = None, dtype: Any = None, device: DeviceLike = None
) -> vTensor:
    return patterns.arange(start, stop, 1 if step is None else step, dtype, device=device)


@_adapter
def meshgrid(*arrays: Any, indexing: Any = "xy") -> Any:
    return patterns.meshgrid(*_tensors(arrays), indexing=indexing)


# Shapes and selection


@_adapter
def broadcast_arrays(*arrays: Any) -> Any:
    return manipulation.broadcast_arrays(*_tensors(arrays))


def _at_least(rank: int) -> Callable[..., Any]:
    def at_least(*arrays: Any) -> Any:
        views = [x[(None,) * (rank - x.ndim)] if x.ndim < rank else x for x in _tensors(arrays)]
        return views[0] if len(views) == 1 else tuple(views)

    return at_least


ADAPTERS.update(atleast_1d=_at_least(1), atleast_2d=_at_least(2))


def _converted(name: str, arrays: Any, dtype: Any, casting: str) -> Any:
    """Return the arrays to be joined. Each goes straight to `dtype`, and not by a common one."""
    if dtype is None and casting in ("same_kind", "unsafe"):
        return arrays
    tensors = _tensors(arrays)
    dtype = data_types.result_type(*tensors) if dtype is None else as_dtype(dtype)
    for x in tensors:
        check_cast(f"numpy.{name}", x.dtype, dtype, casting)
    return [cast(x, dtype) for x in tensors]


@_adapter
def concatenate(
    arrays: Any, /, axis: Any = 0, dtype: Any = None, casting: str = "same_kind"
) -> vTensor:
    return manipulation.concat(_converted("concatenate", arrays, dtype, casting), axis)


@_adapter
def stack(arrays: Any, /, axis: Any = 0, dtype: Any = None, casting: str = "same_kind") -> vTensor:
    return manipulation.stack(_converted("stack", arrays, dtype, casting), axis)


@_adapter
def hstack(arrays: Any, /, dtype: Any = None, casting: str = "same_kind") -> vTensor:
    return conveniences.hstack(_converted("hstack", arrays, dtype, casting))


@_adapter
def vstack(arrays: Any, /, dtype: Any = None, casting: str = "same_kind") -> vTensor:
    return conveniences.vstack(_converted("vstack", arrays, dtype, casting))


@_adapter
def take(a: vTensor, indices: Any, /, axis: Any = None) -> vTensor:
    return a.take(indices, axis)


# Statistics


def _averaged(name: str, a: vTensor, dtype: Any) -> vTensor:
    if dtype is None:
        return a
    if kind_of(as_dtype(dtype)) not in ("c" if a.dtype.kind == "c" else "fc"):
        raise refused(f"numpy.{name} of {a.dtype}", "dtype", dtype)
    return cast(a, dtype)


@_adapter
def mean(a: vTensor, /, axis: Any = None, dtype: Any = None, keepdims: bool = False) -> vTensor:
    return statistics.mean(_averaged("mean", a, dtype), axis, keepdims=keepdims)


def _spread(function: Callable[..., vTensor]) -> Callable[..., Any]:
    def spread(
        a: vTensor,
        /,
        axis: Any = None,
        dtype: Any = None,
        ddof: float = 0,
        keepdims: bool = False,
        correction: float = 0,
    ) -> vTensor:
        a = _averaged(function.__name__, a, dtype)
        result = function(a, axis, correction=correction, ddof=ddof or None, keepdims=keepdims)
        return result if dtype is None else cast(result, dtype)

    return spread


ADAPTERS.update(var=_spread(statistics.var), std=_spread(statistics.std))
