"""Conversions that demand a layout, or finite values."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from .._dtypes import DTypeLike, kind_of
from .._layout.overlap import overlaps_itself
from .._tensor.options import Order
from .._tensor.tensor import vTensor
from .._vulkan.device import DeviceLike
from .arguments import raise_if
from .creation import array, asarray, resolved_order
from .logic import isfinite
from .registry import export

_FLAGS = {
    name: names[0]
    for names in map(
        str.split,
        (
            "C C_CONTIGUOUS CONTIGUOUS",
            "F F_CONTIGUOUS FORTRAN",
            "W WRITEABLE",
            "O OWNDATA",
            "A ALIGNED",
            "E ENSUREARRAY",
        ),
    )
    for name in names
}


@export
def asfortranarray(
    a: Any, dtype: DTypeLike | None = None, *, device: DeviceLike = None, like: Any = None
) -> vTensor:
    """Convert to a column-major buffer with at least one axis.

    Args:
        a: What `asarray` takes.
        dtype: The type of the elements. By default an array keeps its own.
        device: The device; by default a tensor's own, or else the current one.
        like: A tensor whose device is the default.

    Returns:
        A tensor: `a` itself, if it needs no change.

    Examples:
        >>> vkt.asfortranarray(vkt.zeros((2, 3))).strides
        (1, 2)
    """
    return array(a, dtype, copy=None, order="F", ndmin=1, device=device, like=like)


@export
def isfortran(a: Any) -> bool:
    """Tell whether the elements lie in column-major order, and not in row-major order too.

    Args:
        a: A tensor or an array.

    Returns:
        Whether they do.

    Examples:
        >>> vkt.isfortran(vkt.zeros((2, 3)).T)
        True
    """
    return resolved_order("A", a) == "F"


@export
def require(
    a: Any,
    dtype: DTypeLike | None = None,
    requirements: Iterable[str] | None = None,
    *,
    like: Any = None,
) -> vTensor:
    """Convert to a tensor that meets some requirements, with a copy only if one is needed.

    Args:
        a: What `asarray` takes.
        dtype: The type of the elements. By default an array keeps its own.
        requirements: NumPy's flags, or their first letters. "C" asks for a row-major buffer, "F"
            for a column-major one, "W" for a view that repeats no element, and "O" for a storage
            that no other tensor shares, which takes a copy. "A" and "E" always hold.
        like: A tensor whose device is the default.

    Returns:
        A tensor: `a` itself, if it needs no change.

    Examples:
        >>> vkt.require(vkt.zeros((2, 3)), requirements=["F", "W"]).strides
        (1, 2)
    """
    try:
        flags = {_FLAGS[name.upper()] for name in requirements or ()}
    except KeyError as error:
        raise KeyError(f"require knows no flag {error}; it takes {', '.join(_FLAGS)}") from None
    if flags >= {"C", "F"}:
        raise ValueError("require cannot give both 'C' and 'F' order")
    order: Order = "C" if "C" in flags else "F" if "F" in flags else "A"
    x = asarray(a, dtype, order, like=like)
    lacks = (x is a and "O" in flags) or ("W" in flags and overlaps_itself(x._operand.geometry))
    return x.copy(order) if lacks else x


@export
def asarray_chkfinite(a: Any, dtype: DTypeLike | None = None, order: Order = None) -> vTensor:
    """Convert to a tensor, and check that it has no infinity and no NaN. That waits for the device.

    Args:
        a: What `asarray` takes.
        dtype: The type of the elements. By default an array keeps its own.
        order: As in `asarray`.

    Returns:
        A tensor: `a` itself, if it needs no change.

    Raises:
        ValueError: An element is not finite. Under `jit` the next wait raises it.

    Examples:
        >>> vkt.asarray_chkfinite([1, vkt.nan])
        Traceback (most recent call last):
        ValueError: array must not contain infs or NaNs
    """
    x = asarray(a, dtype, order)
    if kind_of(x.dtype) in "fc":
        raise_if(~isfinite(x), ValueError, "array must not contain infs or NaNs")
    return x
