"""NumPy's older names for the standard's functions."""

from __future__ import annotations

from typing import SupportsIndex

from .. import _dtypes
from .._dtypes import DTypeLike
from .._layout.geometry import SizesLike
from .._promotion import inexact
from .._tensor import scans
from .._tensor.base import operand_of
from .._tensor.elementwise import as_operand, device_of
from .._tensor.tensor import vTensor, wrap
from . import manipulation, statistics
from .creation import empty_like
from .elementwise import arithmetic, elementary, logic
from .elementwise.calling import Value

bool_ = _dtypes.bool_
concatenate = manipulation.concat
amax = statistics.max
amin = statistics.min

absolute = arithmetic.abs
conjugate = arithmetic.conj
mod = arithmetic.remainder
power = arithmetic.pow
true_divide = arithmetic.divide

arccos = elementary.acos
arccosh = elementary.acosh
arcsin = elementary.asin
arcsinh = elementary.asinh
arctan = elementary.atan
arctan2 = elementary.atan2
arctanh = elementary.atanh

invert = logic.bitwise_invert
left_shift = logic.bitwise_left_shift
right_shift = logic.bitwise_right_shift


def transpose(x: vTensor, /, axes: SizesLike | None = None) -> vTensor:
    """Return the view with the axes in this order, by default reversed."""
    operand_of(x, "transpose")
    return x.transpose(axes)


def rint(x: Value, /, *, out: vTensor | None = None) -> vTensor:
    """Return the nearest whole numbers, as `round` does, but as floats for integers too."""
    value = wrap(as_operand(x, device_of(x, out)))
    dtype = inexact(value.dtype)
    if dtype != value.dtype:
        value = empty_like(value, dtype).copyfrom(value)
    return arithmetic.round(value, out=out)


def cumsum(
    x: vTensor, /, axis: SupportsIndex | None = None, dtype: DTypeLike | None = None
) -> vTensor:
    """Return the running sums along an axis, by default along all elements in row-major order."""
    return wrap(scans.cumsum(operand_of(x, "cumsum"), axis, dtype))


def cumprod(
    x: vTensor, /, axis: SupportsIndex | None = None, dtype: DTypeLike | None = None
) -> vTensor:
    """Return the running products along an axis, by default along all elements, as `cumsum`."""
    return wrap(scans.cumprod(operand_of(x, "cumprod"), axis, dtype))
