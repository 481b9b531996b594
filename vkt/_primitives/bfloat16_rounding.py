"""Has the host round to bfloat16 once, as the device does, whichever ml_dtypes is installed.

The versions for NumPy 1.26 go through float32, where a number near a tie becomes that tie.
"""

from __future__ import annotations

from functools import cache

import numpy as np

from .._dtypes import Array, DType, float32, float64, uint32


@cache
def rounds_twice(dtype: DType) -> bool:
    return dtype.name == "bfloat16" and float(np.array(2**24 + 2**16 + 1).astype(dtype)) == 2**24


def ready_for(dtype: DType, array: Array) -> Array:
    """Return real numbers whose `astype(dtype)` gives the values nearest to those of `array`."""
    if not rounds_twice(dtype) or np.can_cast(array.dtype, float32):
        return array
    # Each step rounds to odd: its last bit remembers whether anything was dropped.
    values = array.reshape(-1)
    if array.dtype.kind in "iu" and array.itemsize == 8:
        step = array.dtype.type(2**11)
        dropped = values % step
        odd = (values - dropped) | (dropped != 0) * step
        values = np.where(abs(values.astype(float64)) < 2**53, values, odd)
    wide = values.astype(float64)
    with np.errstate(all="ignore"):
        narrow = wide.astype(float32)
        away, toward = abs(narrow) > abs(wide), abs(narrow) < abs(wide)
    result: Array = (narrow.view(uint32) - away) | away | toward
    return result.view(float32).reshape(array.shape)
