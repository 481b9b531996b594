"""Rounding."""

from __future__ import annotations

from math import prod
from operator import index
from typing import Any, SupportsIndex

import numpy as np

from .._primitives import ops
from .._primitives.elementwise import round_to_multiple
from .._promotion import inexact
from .._tensor.tensor import vTensor
from .arguments import Out, Value, as_tensors, cast
from .arithmetic import divide, multiply, positive
from .creation import empty
from .registry import export
from .ufuncs import call, ufunc, with_keywords

# The first powers of ten that float64 and uint64 cannot hold.
_PAST_FLOATS, _PAST_INTEGERS = 309, 20


@export
@ufunc
def ceil(x: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Round up to whole numbers.

    Args:
        x: A tensor, an array, a number or nested lists.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The rounded values, in the dtype of `x`.

    Examples:
        >>> vkt.ceil(vkt.asarray([-1.5, 1.2]))
        vTensor([-1.,  2.], dtype=float32)
    """
    return call(ops.ceil, (x,), out, kwargs)


@export
@ufunc
def floor(x: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Round down to whole numbers.

    Args:
        x: A tensor, an array, a number or nested lists.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The rounded values, in the dtype of `x`.

    Examples:
        >>> vkt.floor(vkt.asarray([-1.5, 1.7]))
        vTensor([-2.,  1.], dtype=float32)
    """
    return call(ops.floor, (x,), out, kwargs)


@export
@ufunc
def trunc(x: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Round towards zero to whole numbers.

    Args:
        x: A tensor, an array, a number or nested lists.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The rounded values, in the dtype of `x`.

    Examples:
        >>> vkt.trunc(vkt.asarray([-1.5, 1.7]))
        vTensor([-1.,  1.], dtype=float32)
    """
    return call(ops.trunc, (x,), out, kwargs)


@export
def fix(x: Value, out: Out = None) -> vTensor:
    """Round towards zero, as `trunc` does.

    Args:
        x: A tensor, an array, a number or nested lists.
        out: A tensor to write the result into. It may overlap an input.

    Returns:
        The rounded values, in the dtype of `x`.

    Examples:
        >>> vkt.fix(vkt.asarray([-1.5, 1.7]))
        vTensor([-1.,  1.], dtype=float32)
    """
    return trunc(x, out)


@export
@ufunc
def rint(x: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Round to the nearest whole numbers, and a tie to the even one.

    Args:
        x: A tensor, an array, a number or nested lists.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The rounded values, which are floats even for integers.

    Differences from NumPy:
        Where NumPy would make float64 of integers, the result is float32.

    Examples:
        >>> vkt.rint(vkt.asarray([0.5, 1.5, 2.6]))
        vTensor([0., 2., 3.], dtype=float32)
    """
    if kwargs:
        return with_keywords("rint", rint, (x,), out, **kwargs)
    [x] = as_tensors([x], out)
    return round(cast(x, inexact(x.dtype)), out=out)


@export
def round(a: Value, decimals: SupportsIndex = 0, out: Out = None) -> vTensor:
    """Round to a number of decimals, and a tie to the even digit.

    Args:
        a: A tensor, an array, a number or nested lists.
        decimals: The digits to keep after the point. Negative ones round to tens, hundreds and so
            on.
        out: A tensor to write the result into. It may overlap an input.

    Returns:
        The rounded values, in the dtype of `a`. As in NumPy, bools give float16.

    Differences from NumPy:
        Integers are rounded exactly, where NumPy goes through float64.

    Examples:
        >>> vkt.round(vkt.asarray([0.125, 2.5]), 2)
        vTensor([0.12, 2.5 ], dtype=float32)
        >>> vkt.round(vkt.asarray([149, 250]), -2)
        vTensor([100, 200], dtype=int64)
    """
    digits = index(decimals)
    if not digits:
        is_bool = isinstance(a, vTensor) and a.dtype.kind == "b"
        return rint(a, out) if is_bool else call(ops.round_, (a,), out, {})
    [x] = as_tensors([a], out)
    if x.dtype.kind == "b":
        raise TypeError(f"bools cannot be rounded to {digits} decimals; convert them with astype")
    if x.dtype.kind in "iu":
        if digits > 0:
            return round(x, out=out)
        result = x._wrap(round_to_multiple(x._operand, 10 ** min(-digits, _PAST_INTEGERS)))
    elif x.dtype.kind == "c":
        result = x._wrap(empty(x.shape, x.dtype, device=x.device)._operand)
        result.real, result.imag = _floats(x.real, digits, None), _floats(x.imag, digits, None)
    else:
        return _floats(x, digits, out)
    return result if out is None else positive(result, out)


around = export(round, "around")


def _floats(x: vTensor, digits: int, out: Out) -> vTensor:
    """Take NumPy's steps, each rounded to the dtype, since its results are not the nearest ones."""
    there, back = (multiply, divide) if digits > 0 else (divide, multiply)
    with np.errstate(over="ignore"):
        scale = float(x.dtype.type(prod([10.0] * min(abs(digits), _PAST_FLOATS))))
    scaled = there(x, scale)
    round(scaled, out=scaled)
    return back(scaled, scale, scaled if out is None else out)
