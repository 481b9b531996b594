"""Operands that are neither tensors nor NumPy's numbers: None, strings, ranges and so on."""

from __future__ import annotations

from array import array as PackedArray
from collections import deque
from math import isfinite, nan
from numbers import Number
from typing import Any

import numpy as np

from .._primitives.host_values import check_unmasked, tensors_in
from .._tensor.tensor import vTensor

_EXACT = 2**53  # a double holds every integer below this


def overrides_operators(value: object) -> bool:
    """Tell whether an object asks to take NumPy's operators, as other libraries' arrays do."""
    return hasattr(type(value), "__array_ufunc__")


def is_plain_array(value: object, *, on_left: bool = False) -> bool:
    """Tell whether NumPy reads an operand as an array, and it has no arithmetic of its own."""
    if overrides_operators(value) or hasattr(value, "__add__" if on_left else "__radd__"):
        return False
    converts = hasattr(type(value), "__array__") or hasattr(value, "__array_interface__")
    return converts or isinstance(value, (range, deque, PackedArray, memoryview))


def comparable(x1: Any, x2: Any) -> tuple[Any, Any]:
    """Return the operands of `==` as numbers. What equals no number, such as None, becomes NaN."""
    a, b = _as_numbers(x1), _as_numbers(x2)
    if a is not x1 and b is not x2:  # they may equal each other, which NaNs would hide
        raise TypeError(f"one operand must be an array of numbers: got {x1!r:.40} and {x2!r:.40}")
    return a, b


def _as_numbers(value: Any) -> Any:
    if isinstance(value, (vTensor, int, float, complex)) or tensors_in(value):
        return value
    if hasattr(type(value), "__array__") and not isinstance(value, (np.ndarray, np.generic)):
        return value
    array = np.asarray(value)
    if array.dtype.kind not in "OSUTM":  # objects, three kinds of string, and dates
        return value
    check_unmasked(value)
    if array.dtype.kind != "O":
        return np.full(array.shape, nan, np.float32)
    items = [_as_number(item) for item in array.flat]
    numbers = np.array(items).reshape(array.shape)
    if numbers.dtype.kind in "fc" and any(type(n) is int and abs(n) >= _EXACT for n in items):
        raise TypeError(f"cannot compare exactly with {value!r:.60}, which mixes in large integers")
    return numbers


def _as_number(item: Any) -> complex:
    """Return the Python number that equals an object exactly, or NaN if there is none."""
    if not isinstance(item, (Number, np.bool_)):
        if isinstance(item, (str, bytes, type)) or item.__eq__(0.0) is NotImplemented:
            return nan
        raise TypeError(
            f"{type(item).__name__} has its own == for numbers, which a device cannot run; "
            "compare it with t.numpy()"
        )
    number: Any = item
    try:
        near = complex(number)
    except OverflowError:
        return nan
    if near.imag:
        return near
    if isfinite(near.real) and (whole := int(number.real)) == number and -(2**63) <= whole < 2**64:
        return whole
    return near.real if near.real == number else nan
