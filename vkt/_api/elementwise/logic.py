"""Comparisons, tests, and logic on truth values and on bits."""

from __future__ import annotations

from ..._kernels.elementwise import ops
from ..._tensor.tensor import vTensor
from .calling import Value, call


def equal(x1: Value, x2: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return `x1 == x2`."""
    return call(ops.equal, (x1, x2), out)


def not_equal(x1: Value, x2: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return `x1 != x2`."""
    return call(ops.not_equal, (x1, x2), out)


def less(x1: Value, x2: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return `x1 < x2`."""
    return call(ops.less, (x1, x2), out)


def less_equal(x1: Value, x2: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return `x1 <= x2`."""
    return call(ops.less_equal, (x1, x2), out)


def greater(x1: Value, x2: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return `x1 > x2`."""
    return call(ops.greater, (x1, x2), out)


def greater_equal(x1: Value, x2: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return `x1 >= x2`."""
    return call(ops.greater_equal, (x1, x2), out)


def isnan(x: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Tell which elements are NaN, or have a NaN part."""
    return call(ops.isnan, (x,), out)


def isinf(x: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Tell which elements are infinite, or have an infinite part."""
    return call(ops.isinf, (x,), out)


def isfinite(x: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Tell which elements are neither infinite nor NaN."""
    return call(ops.isfinite, (x,), out)


def signbit(x: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Tell which elements have their sign bit set, as -0.0 does."""
    return call(ops.signbit, (x,), out)


def logical_and(x1: Value, x2: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Tell where both are true. Any number but zero is true."""
    return call(ops.logical_and, (x1, x2), out)


def logical_or(x1: Value, x2: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Tell where at least one is true."""
    return call(ops.logical_or, (x1, x2), out)


def logical_xor(x1: Value, x2: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Tell where exactly one is true."""
    return call(ops.logical_xor, (x1, x2), out)


def logical_not(x: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Tell which elements are false, or zero."""
    return call(ops.logical_not, (x,), out)


def bitwise_and(x1: Value, x2: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return `x1 & x2`."""
    return call(ops.bitwise_and, (x1, x2), out)


def bitwise_or(x1: Value, x2: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return `x1 | x2`."""
    return call(ops.bitwise_or, (x1, x2), out)


def bitwise_xor(x1: Value, x2: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return `x1 ^ x2`."""
    return call(ops.bitwise_xor, (x1, x2), out)


def bitwise_invert(x: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return `~x`."""
    return call(ops.bitwise_invert, (x,), out)


def bitwise_left_shift(x1: Value, x2: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return `x1 << x2`. A count of the dtype's width or more gives 0."""
    return call(ops.left_shift, (x1, x2), out)


def bitwise_right_shift(x1: Value, x2: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return `x1 >> x2`, keeping the sign."""
    return call(ops.right_shift, (x1, x2), out)
