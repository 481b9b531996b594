"""Reads several array arguments at once, for the functions that compute in one dtype."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from .._dtypes import DType, float32, kind_of
from .._primitives.inputs import as_operand, device_of
from .._promotion import Weak, result_type
from .._tensor.tensor import vTensor, wrap
from .arguments import as_arguments, cast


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
