"""Arithmetic, signs and rounding."""

from __future__ import annotations

from typing import SupportsIndex

from ..._kernels.elementwise import ops
from ..._tensor.base import operand_of
from ..._tensor.elementwise import as_operand, clipped, device_of
from ..._tensor.rounding import rounded
from ..._tensor.tensor import vTensor, wrap
from .calling import Value, call


def add(x1: Value, x2: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return `x1 + x2`."""
    return call(ops.add, (x1, x2), out)


def subtract(x1: Value, x2: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return `x1 - x2`."""
    return call(ops.subtract, (x1, x2), out)


def multiply(x1: Value, x2: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return `x1 * x2`."""
    return call(ops.multiply, (x1, x2), out)


def divide(x1: Value, x2: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return `x1 / x2`. Integers give float32."""
    return call(ops.divide, (x1, x2), out)


def floor_divide(x1: Value, x2: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return `x1 // x2`, rounded towards minus infinity. An integer divided by zero gives 0."""
    return call(ops.floor_divide, (x1, x2), out)


def remainder(x1: Value, x2: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return `x1 % x2`, which has the sign of `x2`. An integer divided by zero leaves 0."""
    return call(ops.remainder, (x1, x2), out)


def pow(x1: Value, x2: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return `x1 ** x2`."""
    return call(ops.power, (x1, x2), out)


def square(x: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return `x * x`."""
    return call(ops.square, (x,), out)


def reciprocal(x: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return `1 / x`, in the dtype of `x`: an integer's is truncated."""
    return call(ops.reciprocal, (x,), out)


def positive(x: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return `+x`, a copy."""
    return call(ops.positive, (x,), out)


def negative(x: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return `-x`."""
    return call(ops.negative, (x,), out)


def abs(x: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return the absolute value. A complex number's is real."""
    return call(ops.absolute, (x,), out)


def sign(x: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return -1, 0 or 1, or NaN for a NaN; for a complex number, `x / abs(x)`."""
    return call(ops.sign, (x,), out)


def conj(x: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return the complex conjugate."""
    return call(ops.conj, (x,), out)


def copysign(x1: Value, x2: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return the size of `x1` with the sign of `x2`."""
    return call(ops.copysign, (x1, x2), out)


def nextafter(x1: Value, x2: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return the float next to `x1` in the direction of `x2`."""
    return call(ops.nextafter, (x1, x2), out)


def ceil(x: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Round up to a whole number, keeping the dtype."""
    return call(ops.ceil, (x,), out)


def floor(x: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Round down to a whole number, keeping the dtype."""
    return call(ops.floor, (x,), out)


def trunc(x: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Round towards zero to a whole number, keeping the dtype."""
    return call(ops.trunc, (x,), out)


def round(x: Value, /, decimals: SupportsIndex = 0, *, out: vTensor | None = None) -> vTensor:
    """Round to a number of decimals, a tie to the even digit, keeping the dtype.

    Negative `decimals` round to tens, hundreds and so on.
    """
    if type(decimals) is int and not decimals:
        return call(ops.round_, (x,), out)
    result = rounded(wrap(as_operand(x, device_of(x, out))), decimals, out)
    return wrap(result) if out is None else out


def maximum(x1: Value, x2: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return the larger of each pair, or NaN if either is."""
    return call(ops.maximum, (x1, x2), out)


def minimum(x1: Value, x2: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return the smaller of each pair, or NaN if either is."""
    return call(ops.minimum, (x1, x2), out)


def clip(
    x: Value,
    /,
    min: Value | None = None,
    max: Value | None = None,
    *,
    out: vTensor | None = None,
) -> vTensor:
    """Limit the values to lie between `min` and `max`. None is no limit, and NaN spreads."""
    result = clipped(x, min, max, out)
    return wrap(result) if out is None else out


def real(x: vTensor, /) -> vTensor:
    """Return a view of the real parts."""
    return wrap(operand_of(x, "real")).real


def imag(x: vTensor, /) -> vTensor:
    """Return a view of the imaginary parts; zeros for a real dtype."""
    return wrap(operand_of(x, "imag")).imag
