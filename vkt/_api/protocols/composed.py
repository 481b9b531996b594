"""Functions that only NumPy has, and that Dask's reductions call. Each is a few of vkt's."""

from __future__ import annotations

from collections.abc import Callable
from math import inf, nan, prod
from typing import Any

from ..._dtypes import int64, kind_of
from ..._layout.geometry import as_sizes
from ..._tensor.elementwise import device_of
from ..._tensor.tensor import vTensor
from ..conveniences import cast
from ..creation import asarray, zeros
from ..elementwise.logic import isnan
from ..manipulation import broadcast_to
from ..searching import where
from .table import adapter


def _without_nan(a: vTensor, instead: float) -> vTensor:
    return where(isnan(a), instead, a) if kind_of(a.dtype) in "fc" else a


@adapter
def nansum(a: vTensor, /, axis: Any = None, dtype: Any = None, keepdims: bool = False) -> vTensor:
    return _without_nan(a, 0).sum(axis, dtype=dtype, keepdims=keepdims)


@adapter
def nanprod(a: vTensor, /, axis: Any = None, dtype: Any = None, keepdims: bool = False) -> vTensor:
    return _without_nan(a, 1).prod(axis, dtype=dtype, keepdims=keepdims)


def _extreme(
    method: Callable[..., vTensor], worst: float, a: vTensor, axis: Any, keepdims: bool
) -> vTensor:
    if kind_of(a.dtype) not in "fc":
        return method(a, axis, keepdims=keepdims)
    found = method(_without_nan(a, worst), axis, keepdims=keepdims)
    return where(isnan(a).all(axis, keepdims=keepdims), nan, found)


@adapter
def nanmax(a: vTensor, /, axis: Any = None, keepdims: bool = False) -> vTensor:
    return _extreme(vTensor.max, -inf, a, axis, keepdims)


@adapter
def nanmin(a: vTensor, /, axis: Any = None, keepdims: bool = False) -> vTensor:
    return _extreme(vTensor.min, inf, a, axis, keepdims)


def _checked(indices: vTensor, size: int) -> vTensor:
    """Return int64 indices. A lookup checks their range, with no wait, as any index tensor's."""
    if indices.dtype.kind not in "biu":
        raise TypeError(f"indices must be integers, not {indices.dtype}")
    indices = cast(indices, int64)
    table = broadcast_to(zeros((), int64, device=indices.device), (size,))
    return indices + table[where(indices < 0, size, indices)]


@adapter
def unravel_index(indices: vTensor, /, shape: Any) -> tuple[vTensor, ...]:
    sizes = as_sizes(shape)
    flat = _checked(indices, prod(sizes))
    return tuple(flat // prod(sizes[axis + 1 :]) % size for axis, size in enumerate(sizes))


@adapter
def ravel_multi_index(multi_index: Any, /, dims: Any) -> vTensor:
    sizes, device = as_sizes(dims), device_of(*multi_index)
    if len(multi_index) != len(sizes):
        raise ValueError(f"shape {sizes} needs {len(sizes)} indices, not {len(multi_index)}")
    flat = zeros((), int64, device=device)
    for indices, size in zip(multi_index, sizes, strict=True):
        flat = flat * size + _checked(asarray(indices, device=device), size)
    return flat
