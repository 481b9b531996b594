"""Moving the chunks of a Dask array between the host and devices."""

from __future__ import annotations

from typing import Any

import dask.array as da
import numpy as np
from dask.array.utils import meta_from_array

from ..._dtypes import DTypeLike, as_dtype
from ..._numpy.creation import asarray, empty
from ..._tensor.tensor import vTensor


def has_tensors(x: object) -> bool:
    """Return whether `x` is a Dask array whose chunks are vTensors."""
    return isinstance(x, da.Array) and isinstance(meta_from_array(x), vTensor)


def uploaded(x: da.Array, dtype: DTypeLike | None = None) -> da.Array:
    dtype = as_dtype(x.dtype.newbyteorder("=") if dtype is None else dtype)
    if has_tensors(x):
        return x.astype(dtype)
    if isinstance(meta_from_array(x), np.ma.MaskedArray):
        raise TypeError("a vTensor has no mask; fill the array first, with dask.array.ma.filled")
    return x.map_blocks(_upload, dtype, meta=empty((0,) * x.ndim, dtype=dtype))


def downloaded(x: da.Array) -> da.Array:
    # Not only where `has_tensors`: Dask loses the chunks' type in some steps, such as `x[x > 0]`.
    return x.map_blocks(np.asarray, meta=np.empty((0,) * x.ndim, x.dtype))


def _upload(chunk: Any, dtype: DTypeLike) -> vTensor:
    return asarray(chunk, dtype=dtype)


# Pickled graphs name it there. That import also makes a worker raise its tasks' faults.
_upload.__module__ = "vkt.dask"
