"""Reads several array arguments at once, for the functions that compute in one dtype."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from .._dtypes import DType, float32, kind_of, part_of, uint32, uint64
from .._primitives.inputs import as_operand, device_of
from .._promotion import Weak, result_type
from .._tensor.tensor import vTensor, wrap
from .arguments import as_arguments, cast
from .searching import where


def as_peers(values: Iterable[Any], *beside: Any) -> list[vTensor]:
    """Return values as tensors. Python's floats keep all their digits if an array is double."""
    values, others = as_arguments(values), as_arguments(beside)
    device = device_of(*values, *others)
    return [wrap(as_operand(value, device, *values, *others)) for value in values]


def as_common(values: Iterable[Any], *beside: Any, least: DType | Weak = bool) -> list[vTensor]:
    """Return values as tensors of the dtype to which they and `least` promote."""
    tensors = as_peers(values, *beside)
    dtype = result_type(*(x.dtype for x in tensors), least)
    return [cast(x, dtype) for x in tensors]


def widened(x: vTensor) -> vTensor:
    """Return half floats as float32, in which sums neither overflow nor lose their last digits."""
    return cast(x, float32) if kind_of(x.dtype) == "f" and x.dtype.itemsize == 2 else x


def difference(a: vTensor, b: vTensor, dtype: DType) -> vTensor:
    """Return `a - b`, of one dtype, as floats of `dtype`.

    Integers, such as timestamps, may have more digits than float32, and their differences fewer.
    So they are subtracted first. In double precision they are converted first, as in NumPy.
    """
    if a.dtype.kind not in "iu" or a.dtype.itemsize < 4 or part_of(dtype).itemsize == 8:
        return cast(a, dtype) - cast(b, dtype)
    falls, unsigned = a < b, uint64 if a.dtype.itemsize == 8 else uint32
    distance = cast(cast(where(falls, b - a, a - b), unsigned), dtype)  # which cannot overflow
    return where(falls, -distance, distance)
