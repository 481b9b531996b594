"""Data type functions."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from .. import _promotion
from .._dtypes import DOUBLES, DType, DTypeLike, as_dtype, kind_of, part_of
from .._tensor.base import operand_of
from .._tensor.copies import converted
from .._tensor.tensor import vTensor
from .._vulkan.device import DeviceLike

Kind: TypeAlias = "DTypeLike | tuple[DTypeLike, ...]"

_KINDS = {
    "bool": "b",
    "signed integer": "i",
    "unsigned integer": "u",
    "integral": "iu",
    "real floating": "f",
    "complex floating": "c",
    "numeric": "iufc",
}


@dataclass(frozen=True)
class FloatInfo:
    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: DType


@dataclass(frozen=True)
class IntegerInfo:
    bits: int
    max: int
    min: int
    dtype: DType


def astype(
    x: vTensor, dtype: DTypeLike, /, *, copy: bool = True, device: DeviceLike = None
) -> vTensor:
    """Return the values converted to `dtype`, with the same storage type and layout.

    Without `copy`, a tensor that needs no change is returned itself.
    """
    operand = operand_of(x, "astype")
    result = converted(operand, dtype=as_dtype(dtype), device=device, copy=copy or None)
    return x._same_or_new(result)


def can_cast(from_: DTypeLike | vTensor, to: DTypeLike, /) -> bool:
    """Tell whether a cast is safe by NumPy's rule. For a tensor, its device must have `to`."""
    target = as_dtype(to)
    if isinstance(from_, vTensor) and target in DOUBLES and not from_.device.features.float64:
        return False
    return _promotion.can_cast_safely(_dtype_of(from_), target)


def finfo(type: DTypeLike | vTensor, /) -> FloatInfo:
    """Return the `bits`, `eps`, `max`, `min` and `smallest_normal` of a float or complex dtype."""
    dtype = part_of(_dtype_of(type))
    if kind_of(dtype) != "f":
        raise ValueError(f"finfo needs a float or complex dtype, not {dtype}")
    bits = 8 * dtype.itemsize
    fraction = 7 if dtype.name == "bfloat16" else np.finfo(dtype).nmant
    eps, top = 2.0**-fraction, 2 ** (bits - fraction - 2) - 1
    most = (2 - eps) * 2.0**top
    return FloatInfo(bits, eps, most, -most, 2.0 ** (1 - top), dtype)


def iinfo(type: DTypeLike | vTensor, /) -> IntegerInfo:
    """Return the `bits`, `max` and `min` of an integer dtype."""
    dtype = _dtype_of(type)
    if dtype.kind not in "iu":
        raise ValueError(f"iinfo needs an integer dtype, not {dtype}")
    info = np.iinfo(dtype)
    return IntegerInfo(info.bits, info.max, info.min, dtype)


def isdtype(dtype: DTypeLike, kind: Kind) -> bool:
    """Tell whether a dtype is of a kind, is another dtype, or is any of a tuple of those.

    The kinds are "bool", "signed integer", "unsigned integer", "integral", "real floating"
    (float16 and bfloat16 too), "complex floating" and "numeric".
    """
    dtype = as_dtype(dtype)
    kinds = kind if isinstance(kind, tuple) else (kind,)
    for each in kinds:
        if isinstance(each, str) and each not in _KINDS:
            raise ValueError(f"unknown kind {each!r}; the kinds are {', '.join(map(repr, _KINDS))}")
    return any(
        kind_of(dtype) in _KINDS[each] if isinstance(each, str) else dtype == as_dtype(each)
        for each in kinds
    )


def result_type(*arrays_and_dtypes: DTypeLike | vTensor | complex) -> DType:
    """Return the dtype that tensors, dtypes and numbers promote to.

    It is NumPy 2's, except that it has double precision only where a tensor or a dtype has.
    """
    if not arrays_and_dtypes:
        raise ValueError("result_type needs at least one tensor or dtype")
    return _promotion.result_type(*map(_promotes_as, arrays_and_dtypes))


def _dtype_of(value: Any) -> DType:
    return as_dtype(value.dtype if isinstance(value, (vTensor, np.ndarray, np.generic)) else value)


def _promotes_as(value: Any) -> DType | _promotion.Weak:
    if isinstance(value, np.generic) and kind_of(_dtype_of(value)) in "fc":
        return complex if value.dtype.kind == "c" else float
    for weak in bool, int, float, complex:
        if isinstance(value, weak):
            return weak
    return _dtype_of(value)
