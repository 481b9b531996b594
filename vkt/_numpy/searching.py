"""Searching and counting."""

from __future__ import annotations

from typing import overload

from .._dtypes import kind_of
from .._primitives import compaction, ops, reduction
from .._tensor.tensor import vTensor, wrap
from .arguments import Axes, Axis, Out, Value, as_tensor, operand_of, stored
from .logic import isnan
from .registry import export
from .ufuncs import call


@export
def argmax(a: vTensor, axis: Axis = None, out: Out = None, *, keepdims: bool = False) -> vTensor:
    """Return the index of the first largest element, or of the first NaN.

    Args:
        a: A tensor.
        axis: The axis to search along. By default the index is into the flattened tensor.
        out: A tensor of the result's shape to write it into.
        keepdims: Keep the reduced axes, with size 1.

    Returns:
        The int64 indices, or `out`.

    Raises:
        ValueError: The axis has no elements.

    Examples:
        >>> vkt.argmax(vkt.asarray([[1, 5, 5], [3, 2, 0]]), axis=1)
        vTensor([1, 0], dtype=int64)
    """
    a = as_tensor(a, "argmax", out)
    result = reduction.arg_extreme(ops.maximum, a._operand, axis, keepdims)
    return stored(a._wrap(result), out, "argmax")


@export
def argmin(a: vTensor, axis: Axis = None, out: Out = None, *, keepdims: bool = False) -> vTensor:
    """Return the index of the first smallest element, or of the first NaN.

    Args:
        a: A tensor.
        axis: The axis to search along. By default the index is into the flattened tensor.
        out: A tensor of the result's shape to write it into.
        keepdims: Keep the reduced axes, with size 1.

    Returns:
        The int64 indices, or `out`.

    Raises:
        ValueError: The axis has no elements.

    Examples:
        >>> vkt.argmin(vkt.asarray([[1, 5, 5], [3, 2, 0]])).item()
        5
    """
    a = as_tensor(a, "argmin", out)
    result = reduction.arg_extreme(ops.minimum, a._operand, axis, keepdims)
    return stored(a._wrap(result), out, "argmin")


@export
def count_nonzero(a: vTensor, axis: Axes = None, *, keepdims: bool = False) -> vTensor:
    """Count the elements that are not zero.

    Args:
        a: A tensor.
        axis: The axes to reduce: one, a tuple, or by default all.
        keepdims: Keep the reduced axes, with size 1.

    Returns:
        The int64 counts.

    Differences from NumPy:
        Without an axis the count is a 0-d tensor too, so that the call need not wait.

    Examples:
        >>> vkt.count_nonzero(vkt.asarray([[0, 7], [3, 2]]), axis=1)
        vTensor([1, 2], dtype=int64)
    """
    return wrap(reduction.count_nonzero(operand_of(a, "count_nonzero"), axis, keepdims))


@export
def nonzero(a: vTensor) -> tuple[vTensor, ...]:
    """Find the elements that are not zero. This waits for their count.

    Args:
        a: A tensor with at least one axis.

    Returns:
        A vector of int64 indices for each axis, with the elements in row-major order.

    Examples:
        >>> [t.tolist() for t in vkt.nonzero(vkt.asarray([[0, 7], [3, 0]]))]
        [[0, 1], [1, 0]]
    """
    a = as_tensor(a, "nonzero")
    operand = a._operand
    if not a.ndim:
        raise ValueError("nonzero needs at least 1 dimension; reshape a 0-d tensor to (1,) first")
    return tuple(map(a._wrap, compaction.nonzero(operand)))


@export
def flatnonzero(a: Value) -> vTensor:
    """Find the elements of a flattened tensor that are not zero. This waits for their count.

    Args:
        a: A tensor.

    Returns:
        A vector of int64 indices.

    Examples:
        >>> vkt.flatnonzero(vkt.asarray([[0, 7], [3, 0]]))
        vTensor([1, 2], dtype=int64)
    """
    return nonzero(as_tensor(a, "flatnonzero").reshape(-1))[0]


@export
def extract(condition: Value, arr: Value) -> vTensor:
    """Return the elements at which a condition holds. This waits for their count.

    Args:
        condition: A tensor, which is flattened. Any number but zero is true.
        arr: The elements, flattened too.

    Returns:
        A vector.

    Examples:
        >>> t = vkt.asarray([[5, 2], [4, 7]])
        >>> vkt.extract(t % 2, t)
        vTensor([5, 7], dtype=int64)
    """
    arr = as_tensor(arr, "extract", condition)
    return arr.reshape(-1)[flatnonzero(as_tensor(condition, "extract", arr))]


@export
def argwhere(a: vTensor) -> vTensor:
    """Find the elements that are not zero. This waits for their count.

    Args:
        a: A tensor.

    Returns:
        An int64 matrix with a row of indices for each, in row-major order.

    Examples:
        >>> vkt.argwhere(vkt.asarray([[0, 7], [3, 0]]))
        vTensor([[0, 1],
                 [1, 0]], dtype=int64)
    """
    return wrap(compaction.argwhere(operand_of(a, "argwhere")))


@overload
def where(condition: vTensor, /) -> tuple[vTensor, ...]: ...
@overload
def where(condition: Value, x: Value, y: Value, /) -> vTensor: ...
@export
def where(
    condition: Value, x: Value | None = None, y: Value | None = None, /
) -> vTensor | tuple[vTensor, ...]:
    """Choose each element from one of two operands. All three arguments broadcast.

    Args:
        condition: Where to choose `x`. Any number but zero is true.
        x: The values where it holds.
        y: The values elsewhere.

    Returns:
        The chosen values. With only a condition, what `nonzero` returns.

    Examples:
        >>> t = vkt.arange(4)
        >>> vkt.where(t < 2, t, -t)
        vTensor([ 0,  1, -2, -3], dtype=int64)
    """
    if x is None and y is None:
        return nonzero(as_tensor(condition, "where"))
    if x is None or y is None:
        raise ValueError("where takes both of x and y, or neither")
    return call(ops.where, (condition, x, y), None, {})


def without_nan(a: vTensor, instead: float) -> vTensor:
    return where(isnan(a), instead, a) if kind_of(a.dtype) in "fc" else a
