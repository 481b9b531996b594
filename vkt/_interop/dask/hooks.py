"""What Dask must be told about vTensors while it builds a graph.

Running a graph needs only the mode, which `precision` records: tasks reach vkt through NumPy's
protocols, chunks travel by pickle, and `sys.getsizeof` gives their size.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import cache, partial, wraps
from typing import Any
from uuid import uuid4

import dask.array as da
import distributed.shuffle
import numpy as np
from dask.array import core, reductions, routines
from dask.array.utils import meta_from_array
from dask.base import normalize_token

from ..._dtypes import DOUBLES
from ..._numpy.creation import empty
from ..._precision import current_mode
from ..._tensor.tensor import vTensor
from .chunks import downloaded, has_tensors, uploaded
from .precision import record_modes

Builder = Callable[..., Any]


@cache
def install() -> None:
    da.register_chunk_type(vTensor)
    normalize_token.register(vTensor, _token)

    # Dask has no hook for the rest, so its functions are wrapped wherever it holds them.
    # `requirements.INTERNALS` lists them.
    elemwise = core.elemwise
    wrapped = _with_elementwise_dtype(elemwise)
    for name, module in list(sys.modules.items()):
        if name.startswith("dask.array") and vars(module).get("elemwise") is elemwise:
            vars(module)["elemwise"] = wrapped
    routines.blockwise = _with_product_dtype(routines.blockwise)
    reductions.reduction = _with_moment_dtype(reductions.reduction)
    distributed.shuffle.rechunk_p2p = _through_host(distributed.shuffle.rechunk_p2p)
    record_modes()


def _token(tensor: vTensor) -> object:
    """Return a new token each time, since hashing a tensor's values would download them."""
    return "vTensor", tensor.shape, tensor.dtype.name, uuid4().hex if tensor.size else None


def _on_device(x: object) -> bool:
    return isinstance(x, vTensor) or has_tensors(x)


def _with_elementwise_dtype(elemwise: Builder) -> Builder:
    """Dask asks NumPy for a result's dtype, and so would call `uint8 / 255` float64."""

    @wraps(elemwise)
    def wrapper(op: Builder, *args: Any, dtype: Any = None, **options: Any) -> Any:
        if dtype is None and any(map(_on_device, args)):
            result = op(*map(_empty_like_chunks, args))
            dtype = result.dtype if isinstance(result, vTensor) else None
        return elemwise(op, *args, dtype=dtype, **options)

    return wrapper


def _empty_like_chunks(x: Any) -> Any:
    """Return an empty array of the type and dtype of `x`'s chunks, for finding a result's dtype."""
    if _on_device(x):
        return empty(0, dtype=x.dtype, device=meta_from_array(x).device)
    if isinstance(x, (list, tuple)):
        x = np.asarray(x)
    return np.empty(0, x.dtype) if isinstance(x, (da.Array, np.ndarray)) else x


def _with_product_dtype(blockwise: Builder) -> Builder:
    """Likewise, it would call the product of int32 and float32 matrices float64."""

    @wraps(blockwise)
    def wrapper(func: Builder, out_ind: Any, *args: Any, dtype: Any = None, **options: Any) -> Any:
        arrays = args[::2]
        asked = any(getattr(x, "dtype", None) in DOUBLES for x in arrays)
        if not asked and current_mode() != "double" and any(map(_on_device, arrays)):
            dtype = DOUBLES.get(dtype, dtype)
        return blockwise(func, out_ind, *args, dtype=dtype, **options)

    return wrapper


def _with_moment_dtype(reduction: Builder) -> Builder:
    """Dask would join partial variances in float64, which a device may lack."""

    @wraps(reduction)
    def wrapper(x: Any, *args: Any, **options: Any) -> Any:
        combine = options.get("combine")
        if has_tensors(x) and getattr(combine, "func", combine) is reductions.moment_combine:
            options["combine"] = partial(options["combine"], dtype=options["dtype"])
        return reduction(x, *args, **options)

    return wrapper


def _through_host(rechunk: Builder) -> Builder:
    """A peer-to-peer rechunk keeps its pieces on disk, and can cut only NumPy's arrays."""

    @wraps(rechunk)
    def wrapper(x: da.Array, *args: Any, **options: Any) -> Any:
        if has_tensors(x):
            return uploaded(rechunk(downloaded(x), *args, **options))
        return rechunk(x, *args, **options)

    return wrapper
