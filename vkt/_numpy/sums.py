"""Sums, products and differences."""

from __future__ import annotations

from operator import index
from typing import Any, SupportsIndex

from .._dtypes import DTypeLike, uint64
from .._layout.axes import along
from .._layout.geometry import as_axis
from .._primitives import ops
from .._primitives.scan import scan
from .._tensor.parts import Part
from .._tensor.tensor import vTensor
from .arguments import Axes, Axis, Out, Value, as_tensor, stored
from .arithmetic import subtract
from .creation import empty
from .joining import concatenated
from .logic import not_equal
from .reducing import accumulator, reduction
from .registry import export
from .searching import without_nan


@export
def sum(
    a: vTensor,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Value | None = None,
    where: Value = True,
) -> vTensor:
    """Return the sum over some axes.

    Args:
        a: A tensor.
        axis: The axes to reduce: one, a tuple, or by default all.
        dtype: The dtype that the elements are converted to first. By default bools and signed
            integers give int64, and unsigned ones uint64.
        out: A tensor of the result's shape to write it into.
        keepdims: Keep the reduced axes, with size 1.
        initial: A value to start from.
        where: Bools that broadcast to `a`, and choose the elements that count.

    Returns:
        The sums, or `out`.

    Differences from NumPy:
        Floats add up with compensation, so the last bits may differ. They are the same on every
        run.

    Examples:
        >>> t = vkt.asarray([[1, 2], [3, 4]])
        >>> vkt.sum(t, axis=0)
        vTensor([4, 6], dtype=int64)
        >>> t.sum().item()
        10
    """
    return reduction("sum", ops.add, a, axis, dtype, out, keepdims, initial, where)


@export
def prod(
    a: vTensor,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Value | None = None,
    where: Value = True,
) -> vTensor:
    """Return the product over some axes.

    Args:
        a: A tensor.
        axis: The axes to reduce: one, a tuple, or by default all.
        dtype: The dtype that the elements are converted to first. By default bools and signed
            integers give int64, and unsigned ones uint64.
        out: A tensor of the result's shape to write it into.
        keepdims: Keep the reduced axes, with size 1.
        initial: A value to start from.
        where: Bools that broadcast to `a`, and choose the elements that count.

    Returns:
        The products, or `out`.

    Differences from NumPy:
        A product of floats overflows or underflows only if its final value does.

    Examples:
        >>> vkt.prod(vkt.asarray([[1, 2], [3, 4]]), axis=1)
        vTensor([ 2, 12], dtype=int64)
    """
    return reduction("prod", ops.multiply, a, axis, dtype, out, keepdims, initial, where)


@export
def nansum(
    a: vTensor,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Value | None = None,
    where: Value = True,
) -> vTensor:
    """Return the sum over some axes, in which a NaN counts as 0.

    Args:
        a: A tensor.
        axis: The axes to reduce: one, a tuple, or by default all.
        dtype: The dtype that the elements are converted to first. By default bools and signed
            integers give int64, and unsigned ones uint64.
        out: A tensor of the result's shape to write it into.
        keepdims: Keep the reduced axes, with size 1.
        initial: A value to start from.
        where: Bools that broadcast to `a`, and choose the elements that count.

    Returns:
        The sums, or `out`.

    Examples:
        >>> vkt.nansum(vkt.asarray([1, vkt.nan, 2])).item()
        3.0
    """
    a = as_tensor(a, "nansum", out, where)
    return sum(without_nan(a, 0), axis, dtype, out, keepdims, initial, where)


@export
def nanprod(
    a: vTensor,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Value | None = None,
    where: Value = True,
) -> vTensor:
    """Return the product over some axes, in which a NaN counts as 1.

    Args:
        a: A tensor.
        axis: The axes to reduce: one, a tuple, or by default all.
        dtype: The dtype that the elements are converted to first. By default bools and signed
            integers give int64, and unsigned ones uint64.
        out: A tensor of the result's shape to write it into.
        keepdims: Keep the reduced axes, with size 1.
        initial: A value to start from.
        where: Bools that broadcast to `a`, and choose the elements that count.

    Returns:
        The products, or `out`.

    Examples:
        >>> vkt.nanprod(vkt.asarray([3, vkt.nan, 2])).item()
        6.0
    """
    a = as_tensor(a, "nanprod", out, where)
    return prod(without_nan(a, 1), axis, dtype, out, keepdims, initial, where)


@export
def cumsum(
    a: vTensor, axis: Axis = None, dtype: DTypeLike | None = None, out: Out = None
) -> vTensor:
    """Return the running sums along an axis.

    Args:
        a: A tensor.
        axis: The axis. By default the tensor is flattened.
        dtype: The dtype that the elements are converted to first. By default bools and signed
            integers give int64, and unsigned ones uint64.
        out: A tensor of the result's shape to write it into.

    Returns:
        The sums, or `out`.

    Differences from NumPy:
        Floats add up with compensation, so their error does not grow along the axis.

    Examples:
        >>> vkt.cumsum(vkt.asarray([[1, 2], [3, 4]]))
        vTensor([ 1,  3,  6, 10], dtype=int64)
    """
    return _scanned("cumsum", ops.add, a, axis, dtype, out)


@export
def cumprod(
    a: vTensor, axis: Axis = None, dtype: DTypeLike | None = None, out: Out = None
) -> vTensor:
    """Return the running products along an axis.

    Args:
        a: A tensor.
        axis: The axis. By default the tensor is flattened.
        dtype: The dtype that the elements are converted to first. By default bools and signed
            integers give int64, and unsigned ones uint64.
        out: A tensor of the result's shape to write it into.

    Returns:
        The products, or `out`.

    Differences from NumPy:
        A product of floats that overflows or underflows does not spoil later ones.

    Examples:
        >>> vkt.cumprod(vkt.asarray([[1, 2], [3, 4]]), axis=0)
        vTensor([[1, 2],
                 [3, 8]], dtype=int64)
    """
    return _scanned("cumprod", ops.multiply, a, axis, dtype, out)


@export
def cumulative_sum(
    x: vTensor,
    /,
    *,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    include_initial: bool = False,
) -> vTensor:
    """Return the running sums along an axis. This is the standard's form of `cumsum`.

    Args:
        x: A tensor.
        axis: The axis, which only a vector may leave out.
        dtype: The dtype that the elements are converted to first. By default bools and signed
            integers give int64, and unsigned ones uint64.
        out: A tensor of the result's shape to write it into.
        include_initial: Put the result for no elements in front, so that the axis grows by one.

    Returns:
        The sums, or `out`.

    Examples:
        >>> vkt.cumulative_sum(vkt.asarray([1, 2, 3]), include_initial=True)
        vTensor([0, 1, 3, 6], dtype=int64)
    """
    return _scanned("cumulative_sum", ops.add, x, axis, dtype, out, include_initial)


@export
def cumulative_prod(
    x: vTensor,
    /,
    *,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    include_initial: bool = False,
) -> vTensor:
    """Return the running products along an axis. This is the standard's form of `cumprod`.

    Args:
        x: A tensor.
        axis: The axis, which only a vector may leave out.
        dtype: The dtype that the elements are converted to first. By default bools and signed
            integers give int64, and unsigned ones uint64.
        out: A tensor of the result's shape to write it into.
        include_initial: Put the result for no elements in front, so that the axis grows by one.

    Returns:
        The products, or `out`.

    Examples:
        >>> vkt.cumulative_prod(vkt.asarray([1, 2, 3]))
        vTensor([1, 2, 6], dtype=int64)
    """
    return _scanned("cumulative_prod", ops.multiply, x, axis, dtype, out, include_initial)


def _scanned(
    name: str, op: ops.Op, a: Any, axis: Axis, dtype: Any, out: Out, include_initial: bool = False
) -> vTensor:
    a = x = as_tensor(a, name, out)
    if axis is None and x.ndim > 1 and name.startswith("cumulative"):
        raise ValueError(f"{name} needs an axis for a tensor of shape {x.shape}")
    if x.ndim != 1 and (axis is None or not x.ndim):
        x = x.reshape(-1)
    axis = as_axis(0 if axis is None else axis, x.ndim)
    result = scan(op, x._operand, axis, accumulator(x, dtype, out), bool(include_initial))
    return stored(a._wrap(result), out, name, "unsafe")


@export
def diff(
    a: vTensor,
    n: SupportsIndex = 1,
    axis: SupportsIndex = -1,
    prepend: Value | None = None,
    append: Value | None = None,
) -> vTensor:
    """Return each element minus the one before it along an axis. Bools give `!=`.

    Args:
        a: A tensor.
        n: How many times to take the differences. With 0 the result is `a` itself.
        axis: The axis.
        prepend: Values to join on in front first. A number stands for one slice.
        append: Values to join on behind first.

    Returns:
        The differences, `n` fewer along the axis.

    Examples:
        >>> vkt.diff(vkt.asarray([1, 4, 9, 16]), prepend=0)
        vTensor([1, 3, 5, 7], dtype=int64)
    """
    x, times = as_tensor(a, "diff", prepend, append), index(n)
    if not times:
        return x
    if times < 0:
        raise ValueError(f"the order of a difference cannot be negative, and n is {times}")
    if not x.ndim:
        raise ValueError("diff needs a tensor with at least one dimension")
    axis = as_axis(axis, x.ndim)
    if prepend is not None or append is not None:
        one_slice = (*x.shape[:axis], 1, *x.shape[axis + 1 :])
        values = [value for value in (prepend, x, append) if value is not None]
        if x.dtype == uint64:  # beside int64 it would become float32
            values = [uint64.type(v) if type(v) is int and v >= 0 else v for v in values]
        parts = [Part.of(value) for value in values]
        x = concatenated([part._replace(sizes=part.sizes or one_slice) for part in parts], axis)
    minus = not_equal if x.dtype.kind == "b" else subtract
    for _ in range(min(times, x.shape[axis])):
        later = x._view(along(x._operand.geometry, axis, slice(1, None)))
        earlier = x._view(along(x._operand.geometry, axis, slice(-1)))
        x = minus(later, earlier, out=empty(later.shape, x.dtype, device=x.device))
    return x
