"""Data types."""

from __future__ import annotations

from dataclasses import dataclass
from math import log2, log10
from typing import Any, TypeAlias

import numpy as np

from .. import _promotion
from .._dtypes import DOUBLES, DType, DTypeLike, as_dtype, kind_of, part_of
from .._tensor.options import Order
from .._tensor.parts import nested
from .._tensor.tensor import vTensor
from .._vulkan.device import DeviceLike
from .arguments import Value, check_cast, operand_of
from .creation import asarray
from .registry import export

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
    """The limits of a floating-point dtype, as `finfo` returns them.

    Examples:
        >>> vkt.finfo(vkt.float16).eps
        0.0009765625
    """

    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: DType

    @property
    def tiny(self) -> float:
        """The same as `smallest_normal`."""
        return self.smallest_normal

    @property
    def smallest_subnormal(self) -> float:
        """The smallest positive number, which arithmetic may flush to zero."""
        return self.smallest_normal * self.eps

    @property
    def epsneg(self) -> float:
        """The gap between 1 and the number below it."""
        return self.eps / 2

    @property
    def precision(self) -> int:
        """How many decimal digits are right."""
        return int(-log10(self.eps))

    @property
    def resolution(self) -> float:
        """`10 ** -precision`."""
        return 10.0**-self.precision

    @property
    def nmant(self) -> int:
        """The bits of the fraction."""
        return int(-log2(self.eps))

    @property
    def nexp(self) -> int:
        """The bits of the exponent."""
        return self.bits - self.nmant - 1

    @property
    def minexp(self) -> int:
        """The power of 2 that `smallest_normal` is."""
        return int(log2(self.smallest_normal))

    @property
    def maxexp(self) -> int:
        """The first power of 2 that overflows."""
        return 2 - self.minexp


@dataclass(frozen=True)
class IntegerInfo:
    """The limits of an integer dtype, as `iinfo` returns them.

    Examples:
        >>> vkt.iinfo(vkt.int8).min
        -128
    """

    bits: int
    max: int
    min: int
    dtype: DType


@export
def astype(
    x: vTensor,
    dtype: DTypeLike,
    order: Order = "K",
    casting: str = "unsafe",
    subok: bool = True,
    copy: bool = True,
    *,
    device: DeviceLike = None,
) -> vTensor:
    """Convert the values to another dtype.

    Args:
        x: A tensor.
        dtype: The new dtype.
        order: "K" keeps the storage type and the layout. "C", "F" and "A" are as in `copy`.
        casting: NumPy's rule for which conversions are allowed, such as "safe".
        subok: Has no effect.
        copy: If False, a tensor that needs no change is returned itself.
        device: Another device to put the result on.

    Returns:
        The converted tensor. Where a texture cannot hold it, it is a row-major buffer.

    Differences from NumPy:
        A float that an integer dtype cannot hold gives the same value on every device. It wraps if
        it fits int32 (int64 for uint32 and wider), and else is that type's lowest value, wrapped.

    Examples:
        >>> vkt.asarray([1.7, -1.7]).astype(vkt.int8)
        vTensor([ 1, -1], dtype=int8)
    """
    source, dtype = operand_of(x, "astype").dtype, as_dtype(dtype)
    if casting != "unsafe":
        check_cast("astype", source, dtype, casting)
    return asarray(x, dtype, order, device=device, copy=copy or None)


@export
def can_cast(from_: DTypeLike | vTensor, to: DTypeLike, casting: Any = "safe") -> bool:
    """Tell whether a cast is allowed by one of NumPy's rules.

    Args:
        from_: A dtype or a tensor.
        to: The dtype to cast to.
        casting: The rule: "no", "equiv", "safe", "same_kind" or "unsafe".

    Returns:
        Whether the rule allows it.

    Differences from NumPy:
        No cast of a tensor is safe if its device lacks the dtype `to`.

    Examples:
        >>> vkt.can_cast(vkt.int16, vkt.float32), vkt.can_cast(vkt.int32, vkt.float32)
        (True, False)
    """
    if casting != "safe":
        return np.can_cast(_dtype_of(from_), to, casting)
    target = as_dtype(to)
    if isinstance(from_, vTensor) and target in DOUBLES and not from_.device.features.float64:
        return False
    return _promotion.can_cast_safely(_dtype_of(from_), target)


@export
def finfo(type: DTypeLike | vTensor, /) -> FloatInfo:
    """Return the limits of a floating-point dtype.

    Args:
        type: A float or complex dtype, or a tensor of one. A complex dtype gives those of its
            parts.

    Returns:
        Its `bits`, `eps`, `max`, `min`, `smallest_normal` and `dtype`, as Python's numbers.

    Examples:
        >>> vkt.finfo(vkt.float16).max
        65504.0
    """
    dtype = part_of(_dtype_of_any(type))
    if kind_of(dtype) != "f":
        raise ValueError(f"finfo needs a float or complex dtype, not {dtype}")
    bits = 8 * dtype.itemsize
    fraction = 7 if dtype.name == "bfloat16" else np.finfo(dtype).nmant
    eps, top = 2.0**-fraction, 2 ** (bits - fraction - 2) - 1
    most = (2 - eps) * 2.0**top
    return FloatInfo(bits, eps, most, -most, 2.0 ** (1 - top), dtype)


@export
def iinfo(type: DTypeLike | vTensor, /) -> IntegerInfo:
    """Return the limits of an integer dtype.

    Args:
        type: An integer dtype, or a tensor of one.

    Returns:
        Its `bits`, `max`, `min` and `dtype`.

    Examples:
        >>> vkt.iinfo(vkt.uint8).max
        255
    """
    dtype = _dtype_of_any(type)
    if dtype.kind not in "iu":
        raise ValueError(f"iinfo needs an integer dtype, not {dtype}")
    info = np.iinfo(dtype)
    return IntegerInfo(info.bits, info.max, info.min, dtype)


@export
def isdtype(dtype: DTypeLike, kind: Kind) -> bool:
    """Tell whether a dtype is of a kind.

    Args:
        dtype: The dtype to test.
        kind: "bool", "signed integer", "unsigned integer", "integral", "real floating" (float16 and
            bfloat16 too), "complex floating" or "numeric"; a dtype; or a tuple of those.

    Returns:
        Whether it is of that kind, or of any in the tuple.

    Examples:
        >>> vkt.isdtype(vkt.uint8, "integral")
        True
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


@export
def iscomplexobj(x: Value) -> bool:
    """Tell whether the dtype is complex, whatever the values are.

    Args:
        x: A tensor, an array, a number or nested lists.

    Returns:
        Whether it is complex.

    Examples:
        >>> vkt.iscomplexobj(vkt.asarray([1 + 0j]))
        True
    """
    return any(part.dtype.kind == "c" for part in nested(x, None)[1].values())


@export
def isrealobj(x: Value) -> bool:
    """Tell whether the dtype is not complex, whatever the values are.

    Args:
        x: A tensor, an array, a number or nested lists.

    Returns:
        The opposite of `iscomplexobj`.

    Examples:
        >>> vkt.isrealobj(vkt.arange(2))
        True
    """
    return not iscomplexobj(x)


@export
def result_type(*arrays_and_dtypes: DTypeLike | vTensor | complex) -> DType:
    """Return the dtype that operands promote to.

    Args:
        *arrays_and_dtypes: Tensors, arrays, dtypes and numbers. A Python number has a kind, and no
            width.

    Returns:
        The common dtype.

    Differences from NumPy:
        It has double precision only where a tensor, an array or a dtype has.

    Examples:
        >>> print(vkt.result_type(vkt.int8, vkt.uint8), vkt.result_type(vkt.int64, vkt.float32))
        int16 float32
    """
    if not arrays_and_dtypes:
        raise ValueError("result_type needs at least one tensor or dtype")
    return _promotion.result_type(*map(_promotes_as, arrays_and_dtypes))


def _dtype_of(value: Any) -> DType:
    if isinstance(value, vTensor):
        return value.dtype
    return as_dtype(value.dtype if isinstance(value, (np.ndarray, np.generic)) else value)


def _dtype_of_any(value: Any) -> DType:
    return result_type(value) if type(value) in (int, float, complex) else _dtype_of(value)


def _promotes_as(value: Any) -> DType | _promotion.Weak:
    if isinstance(value, np.generic):
        if not _promotion.counts_as_weak(dtype := _dtype_of(value)):
            return dtype
        return complex if value.dtype.kind == "c" else float
    for weak in bool, int, float, complex:
        if isinstance(value, weak):
            return weak
    return _dtype_of(value)
