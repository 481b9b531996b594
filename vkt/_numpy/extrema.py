"""Extrema."""

from __future__ import annotations

from copy import copy
from typing import Any

from .._primitives import ops
from .._primitives.elementwise import integer_range
from .._tensor.tensor import vTensor
from .arguments import Out, Value
from .registry import export
from .ufuncs import call, ufunc

# `clip` to one bound, which is the first operand. At a tie their gradient goes to the second alone.
CLIP_BELOW, CLIP_ABOVE = copy(ops.maximum), copy(ops.minimum)


@export
@ufunc
def maximum(x1: Value, x2: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Return the larger of each pair.

    Args:
        x1: A tensor, an array, a number or nested lists.
        x2: Another. The two broadcast together.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The maxima, and NaN where either is NaN.

    Examples:
        >>> vkt.maximum(vkt.asarray([-1, 2]), 0)
        vTensor([0, 2], dtype=int64)
    """
    return call(ops.maximum, (x1, x2), out, kwargs)


@export
@ufunc
def minimum(x1: Value, x2: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Return the smaller of each pair.

    Args:
        x1: A tensor, an array, a number or nested lists.
        x2: Another. The two broadcast together.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The minima, and NaN where either is NaN.

    Examples:
        >>> vkt.minimum(vkt.asarray([-1, 2]), 0)
        vTensor([-1,  0], dtype=int64)
    """
    return call(ops.minimum, (x1, x2), out, kwargs)


@export
def clip(
    a: Value,
    min: Value | None = None,
    max: Value | None = None,
    out: Out = None,
    *,
    a_min: Value | None = None,
    a_max: Value | None = None,
    **kwargs: Any,
) -> vTensor:
    """Limit the values to a range. The bounds broadcast with them.

    Args:
        a: A tensor, an array, a number or nested lists.
        min: The lower bound, or None for none.
        max: The upper bound, or None for none.
        out: A tensor to write the result into. It may overlap an input.
        a_min: NumPy's older name for `min`.
        a_max: NumPy's older name for `max`.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The limited values, and NaN where a value or a bound is NaN.

    Examples:
        >>> vkt.clip(vkt.arange(5), 1, 3)
        vTensor([1, 1, 2, 3, 3], dtype=int64)
    """
    if (min is not None and a_min is not None) or (max is not None and a_max is not None):
        raise TypeError("clip got a bound twice, under both of its names")
    low, high = a_min if min is None else min, a_max if max is None else max
    if isinstance(a, vTensor) and a.dtype.kind in "iu":  # a bound past the dtype is no bound
        least, most = integer_range(a.dtype)
        low = None if type(low) is int and low <= least else low
        high = None if type(high) is int and high >= most else high
    if low is None or high is None:
        op, bound = (CLIP_ABOVE, high) if low is None else (CLIP_BELOW, low)
        return call(op, (a if bound is None else bound, a), out, kwargs)
    return call(ops.clip, (a, low, high), out, kwargs)
