"""Bit-wise operations."""

from __future__ import annotations

from typing import Any

from .._primitives import ops
from .._tensor.tensor import vTensor
from .arguments import Out, Value
from .registry import export
from .ufuncs import call, ufunc


@export
@ufunc
def bitwise_and(x1: Value, x2: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Return `x1 & x2`.

    Args:
        x1: Integers or bools: a tensor, an array, a number or nested lists.
        x2: Another. The two broadcast together.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The bits that are set in both.

    Examples:
        >>> vkt.bitwise_and(vkt.asarray([12, 5]), 6)
        vTensor([4, 4], dtype=int64)
    """
    return call(ops.bitwise_and, (x1, x2), out, kwargs)


@export
@ufunc
def bitwise_or(x1: Value, x2: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Return `x1 | x2`.

    Args:
        x1: Integers or bools: a tensor, an array, a number or nested lists.
        x2: Another. The two broadcast together.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The bits that are set in either.

    Examples:
        >>> vkt.bitwise_or(vkt.asarray([12, 5]), 6)
        vTensor([14,  7], dtype=int64)
    """
    return call(ops.bitwise_or, (x1, x2), out, kwargs)


@export
@ufunc
def bitwise_xor(x1: Value, x2: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Return `x1 ^ x2`.

    Args:
        x1: Integers or bools: a tensor, an array, a number or nested lists.
        x2: Another. The two broadcast together.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The bits that are set in just one.

    Examples:
        >>> vkt.bitwise_xor(vkt.asarray([12, 5]), 6)
        vTensor([10,  3], dtype=int64)
    """
    return call(ops.bitwise_xor, (x1, x2), out, kwargs)


@export
@ufunc
def bitwise_invert(x: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Return `~x`.

    Args:
        x: Integers or bools: a tensor, an array, a number or nested lists.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The values with every bit flipped.

    Examples:
        >>> vkt.bitwise_invert(vkt.asarray([0, 15], "u1"))
        vTensor([255, 240], dtype=uint8)
    """
    return call(ops.bitwise_invert, (x,), out, kwargs)


invert = export(bitwise_invert, "invert")
bitwise_not = export(bitwise_invert, "bitwise_not")


@export
@ufunc
def bitwise_left_shift(x1: Value, x2: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Return `x1 << x2`.

    Args:
        x1: Integers or bools: a tensor, an array, a number or nested lists.
        x2: The counts of bits. The two broadcast together.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The shifted values. A count of the dtype's width or more gives 0.

    Examples:
        >>> vkt.bitwise_left_shift(1, vkt.asarray([0, 4]))
        vTensor([ 1, 16], dtype=int64)
    """
    return call(ops.left_shift, (x1, x2), out, kwargs)


left_shift = export(bitwise_left_shift, "left_shift")


@export
@ufunc
def bitwise_right_shift(x1: Value, x2: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Return `x1 >> x2`.

    Args:
        x1: Integers or bools: a tensor, an array, a number or nested lists.
        x2: The counts of bits. The two broadcast together.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The shifted values, which keep their signs.

    Examples:
        >>> vkt.bitwise_right_shift(vkt.asarray([16, -16]), 2)
        vTensor([ 4, -4], dtype=int64)
    """
    return call(ops.right_shift, (x1, x2), out, kwargs)


right_shift = export(bitwise_right_shift, "right_shift")


@export
@ufunc
def bitwise_count(x: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Count the bits that are set in each absolute value.

    Args:
        x: Integers or bools: a tensor, an array, a number or nested lists.
        out: A tensor to write the result into. It may overlap an input.
        **kwargs: NumPy's `where`, `dtype`, `casting`, `order` and `signature`.

    Returns:
        The counts, as uint8.

    Examples:
        >>> vkt.bitwise_count(vkt.asarray([7, -2]))
        vTensor([3, 1], dtype=uint8)
    """
    return call(ops.bitwise_count, (x,), out, kwargs)
