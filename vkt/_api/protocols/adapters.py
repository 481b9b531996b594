"""NumPy's functions whose arguments or meaning differ from those of vkt's namesakes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ..._dtypes import as_dtype, kind_of
from ..._tensor.tensor import vTensor
from .. import conveniences, data_types, manipulation, statistics
from ..conveniences import cast
from ..elementwise import arithmetic
from .results import check_cast, refused
from .table import ADAPTERS, adapter, as_tensors

ADAPTERS.update(around=arithmetic.round, may_share_memory=manipulation.shares_memory)


# Descriptions


@adapter
def shape(a: vTensor, /) -> Any:
    return a.shape


@adapter
def ndim(a: vTensor, /) -> int:
    return a.ndim


@adapter
def size(a: vTensor, /, axis: Any = None) -> int:
    return np.size(np.broadcast_to(False, a.shape), axis)


@adapter
def iscomplexobj(x: vTensor, /) -> bool:
    return x.dtype.kind == "c"


@adapter
def isrealobj(x: vTensor, /) -> bool:
    return x.dtype.kind != "c"


@adapter
def can_cast(from_: Any, to: Any, /, casting: Any = "safe") -> bool:
    if casting == "safe":
        return data_types.can_cast(from_, to)
    return np.can_cast(from_.dtype, to, casting)


# Shapes and selection


@adapter
def broadcast_arrays(*arrays: Any) -> Any:
    return manipulation.broadcast_arrays(*as_tensors(arrays))


def _at_least(rank: int) -> Callable[..., Any]:
    def at_least(*arrays: Any) -> Any:
        views = [x[(None,) * (rank - x.ndim)] if x.ndim < rank else x for x in as_tensors(arrays)]
        return views[0] if len(views) == 1 else tuple(views)

    return at_least


ADAPTERS.update(atleast_1d=_at_least(1), atleast_2d=_at_least(2))


def _converted(name: str, arrays: Any, dtype: Any, casting: str) -> Any:
    """Return the arrays to be joined. Each goes straight to `dtype`, and not by a common one."""
    if dtype is None and casting in ("same_kind", "unsafe"):
        return arrays
    tensors = as_tensors(arrays)
    dtype = data_types.result_type(*tensors) if dtype is None else as_dtype(dtype)
    for x in tensors:
        check_cast(f"numpy.{name}", x.dtype, dtype, casting)
    return [cast(x, dtype) for x in tensors]


@adapter
def concatenate(
    arrays: Any, /, axis: Any = 0, dtype: Any = None, casting: str = "same_kind"
) -> vTensor:
    return manipulation.concat(_converted("concatenate", arrays, dtype, casting), axis)


@adapter
def stack(arrays: Any, /, axis: Any = 0, dtype: Any = None, casting: str = "same_kind") -> vTensor:
    return manipulation.stack(_converted("stack", arrays, dtype, casting), axis)


@adapter
def hstack(arrays: Any, /, dtype: Any = None, casting: str = "same_kind") -> vTensor:
    return conveniences.hstack(_converted("hstack", arrays, dtype, casting))


@adapter
def vstack(arrays: Any, /, dtype: Any = None, casting: str = "same_kind") -> vTensor:
    return conveniences.vstack(_converted("vstack", arrays, dtype, casting))


@adapter
def take(a: vTensor, indices: Any, /, axis: Any = None) -> vTensor:
    return a.take(indices, axis)


# Statistics


def _averaged(name: str, a: vTensor, dtype: Any) -> vTensor:
    if dtype is None:
        return a
    if kind_of(as_dtype(dtype)) not in ("c" if a.dtype.kind == "c" else "fc"):
        raise refused(f"numpy.{name} of {a.dtype}", "dtype", dtype)
    return cast(a, dtype)


@adapter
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
