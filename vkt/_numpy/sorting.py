"""Sorting."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal, SupportsIndex, get_args

import numpy as np

from .._dtypes import complex64, complex_of, default_complex, int64
from .._layout.geometry import as_axis
from .._layout.overlap import check_writable
from .._primitives import searching, sorting
from .._primitives.copying import as_row_major, copy
from .._primitives.inputs import device_of
from .._promotion import result_type
from .._storage.operand import Operand
from .._tensor.index_arrays import as_index_array
from .._tensor.tensor import vTensor, wrap
from .._tensor.views import reshaped
from .arguments import (
    Axis,
    Value,
    as_arguments,
    as_tensor,
    as_tensors,
    cast,
    check_option,
    operand_of,
    raise_if,
)
from .indexing import take_along_axis
from .registry import export

SortKind = Literal["quicksort", "mergesort", "heapsort", "stable"]


@export
def sort(
    a: vTensor,
    axis: Axis = -1,
    kind: SortKind | None = None,
    order: None = None,
    *,
    descending: bool = False,
    stable: bool | None = True,
) -> vTensor:
    """Return a sorted copy.

    NaNs come last, and -0.0 equals 0.0. Complex numbers are ordered by their real and then their
    imaginary parts.

    Args:
        a: A tensor.
        axis: The axis to sort along. None flattens the tensor.
        kind: One of NumPy's kinds. The sort is stable whichever it is.
        order: Must be None, since a tensor has no fields.
        descending: Put the largest first. Equal elements still keep their order, and NaNs come
            last.
        stable: Has no effect: the sort is always stable.

    Returns:
        A new row-major buffer.

    Differences from NumPy:
        It also has the standard's `descending`.

    Examples:
        >>> vkt.sort(vkt.asarray([3, 1, 2]))
        vTensor([1, 2, 3], dtype=int64)
    """
    x = _to_sort(a, "sort", kind, order)
    if axis is None:
        x, axis = reshaped(x, -1, None), 0
    [values] = sorting.sort(x, as_axis(axis, len(x.geometry.sizes)), descending=bool(descending))
    return wrap(as_row_major(values, x.dtype))


def sort_in_place(
    self: vTensor,
    axis: int = -1,
    kind: SortKind | None = None,
    order: None = None,
    *,
    descending: bool = False,
    stable: bool | None = True,
) -> None:
    """Sort this tensor in place, in the order of `vkt.sort`.

    Args:
        axis: The axis to sort along.
        kind: One of NumPy's kinds. The sort is stable whichever it is.
        order: Must be None, since a tensor has no fields.
        descending: Put the largest first. Equal elements still keep their order, and NaNs come
            last.
        stable: Has no effect: the sort is always stable.

    Examples:
        >>> t = vkt.asarray([3, 1, 2])
        >>> t.sort(descending=True)
        >>> t
        vTensor([3, 2, 1], dtype=int64)
    """
    x, along = _to_sort(self, "sort", kind, order), as_axis(axis, self.ndim)
    check_writable(x.geometry)
    copy(x, sorting.sort(x, along, descending=bool(descending))[0])


@export
def argsort(
    a: vTensor,
    axis: Axis = -1,
    kind: SortKind | None = None,
    order: None = None,
    *,
    descending: bool = False,
    stable: bool | None = True,
) -> vTensor:
    """Return the indices that put a tensor in the order of `sort`.

    Args:
        a: A tensor.
        axis: The axis to sort along. None flattens the tensor.
        kind: One of NumPy's kinds. The sort is stable whichever it is.
        order: Must be None, since a tensor has no fields.
        descending: Put the largest first. Equal elements still keep their order, and NaNs come
            last.
        stable: Has no effect: the sort is always stable.

    Returns:
        The int64 indices along the axis.

    Differences from NumPy:
        It also has the standard's `descending`, and is stable by default.

    Examples:
        >>> vkt.argsort(vkt.asarray([30, 10, 20]))
        vTensor([1, 2, 0], dtype=int64)
    """
    a = as_tensor(a, "argsort")
    x = _to_sort(a, "argsort", kind, order)
    if axis is None or not a.ndim:  # as in NumPy, where only `sort` refuses a 0-d array
        x = reshaped(x, -1, None)
    along = as_axis(0 if axis is None else axis, len(x.geometry.sizes))
    _, indices = sorting.sort(x, along, descending=bool(descending), indexed=True)
    return a._wrap(as_row_major(indices, int64))


def _to_sort(a: vTensor, function: str, kind: SortKind | None, order: None) -> Operand:
    # NumPy reads only the first letter, so programs also say "merge" or "Stable".
    if kind is not None and str(kind)[:1].lower() not in ("q", "m", "h", "s"):
        raise ValueError(f"a sort's kind must be one of {get_args(SortKind)}, not {kind!r}")
    check_option(function, "order", order)
    return operand_of(a, function)


@export
def lexsort(keys: vTensor | Sequence[Value], axis: SupportsIndex = -1) -> vTensor:
    """Return the indices that sort by several keys, of which the last counts most.

    Args:
        keys: Tensors of one shape, or a tensor whose first axis lists them.
        axis: The axis of the keys to sort along.

    Returns:
        The int64 indices, in the shape of a key. Ties keep their order.

    Examples:
        >>> vkt.lexsort((vkt.asarray([9, 4, 0]), vkt.asarray([1, 2, 1])))
        vTensor([2, 0, 1], dtype=int64)
    """
    columns = as_tensors(keys)
    if not columns:
        raise TypeError("lexsort needs at least one key")
    if len(shapes := {key.shape for key in columns}) > 1:
        raise ValueError(f"lexsort's keys must have one shape, and have {sorted(shapes)}")
    order = argsort(columns[0], axis)
    if not columns[0].ndim:
        return order.reshape(())
    for key in columns[1:]:
        order = take_along_axis(order, argsort(take_along_axis(key, order, axis), axis), axis)
    return order


@export
def sort_complex(a: vTensor) -> vTensor:
    """Sort along the last axis, by real and then imaginary parts, and return complex numbers.

    Args:
        a: A tensor.

    Returns:
        A sorted copy, of a complex dtype.

    Examples:
        >>> vkt.sort_complex(vkt.asarray([2, 1 + 1j, 1 - 1j]))
        vTensor([1.-1.j, 1.+1.j, 2.+0.j], dtype=complex64)
    """
    a = sort(a)
    is_narrow = a.dtype == complex64 or (a.dtype.kind in "iu" and a.dtype.itemsize <= 2)
    return cast(a, complex64 if is_narrow else result_type(complex_of(a.dtype), default_complex()))


@export
def partition(
    a: vTensor, kth: Value, axis: Axis = -1, kind: str = "introselect", order: None = None
) -> vTensor:
    """Return a copy in which some elements are where `sort` puts them, with no larger one before.

    This sorts the whole axis, though NumPy leaves the order of the other elements open. It waits
    to check a `kth` that is a tensor.

    Args:
        a: A tensor.
        kth: The index of such an element, or several.
        axis: The axis to partition along. None flattens the tensor.
        kind: Must be `"introselect"`.
        order: Must be None, since a tensor has no fields.

    Returns:
        A new row-major buffer.

    Examples:
        >>> vkt.partition(vkt.asarray([7, 1, 9, 3]), 1)[1].item()
        3
    """
    a = as_tensor(a, "partition", kth)
    _check_partition(a, kth, axis, kind)
    return sort(a, axis, order=order)


def partition_in_place(
    self: vTensor, kth: Value, axis: int = -1, kind: str = "introselect", order: None = None
) -> None:
    """Partition this tensor in place, as `vkt.partition` does a copy.

    Args:
        kth: The index of an element that must be where a sort puts it, or several.
        axis: The axis to partition along.
        kind: Must be `"introselect"`.
        order: Must be None, since a tensor has no fields.

    Examples:
        >>> t = vkt.asarray([7, 1, 9, 3])
        >>> t.partition(1)
        >>> t[1].item()
        3
    """
    _check_partition(self, kth, axis, kind)
    sort_in_place(self, axis, order=order)


@export
def argpartition(
    a: vTensor, kth: Value, axis: Axis = -1, kind: str = "introselect", order: None = None
) -> vTensor:
    """Return the indices that put a tensor in the order of `partition`, and wait where that does.

    Args:
        a: A tensor.
        kth: The index of an element that must be where a sort puts it, or several.
        axis: The axis to partition along. None flattens the tensor.
        kind: Must be `"introselect"`.
        order: Must be None, since a tensor has no fields.

    Returns:
        The int64 indices along the axis.

    Examples:
        >>> vkt.argpartition(vkt.asarray([7, 1, 9, 3]), 1)[1].item()
        3
    """
    a = as_tensor(a, "argpartition", kth)
    _check_partition(a if a.ndim else a[None], kth, axis, kind)
    return argsort(a, axis, order=order)


def _check_partition(a: vTensor, kth: Any, axis: Axis, kind: str) -> None:
    if kind != "introselect":
        raise ValueError(f"a partition's kind must be 'introselect', not {kind!r}")
    size = a.size if axis is None else a.shape[as_axis(axis, a.ndim)]
    kth = kth if isinstance(kth, vTensor) else np.asarray(kth)
    if kth.dtype.kind not in "biu":
        raise TypeError(f"kth must hold integers, not {kth.dtype}")
    if kth.ndim > 1 or kth.dtype.kind == "b":
        raise ValueError(f"kth must be an index or a vector of them, not {kth.dtype} {kth.shape}")
    outside = ((kth < -size) | (kth >= size)) & (a.size > 0)
    message = f"kth is out of bounds for an axis of size {size}"
    if isinstance(outside, vTensor):
        raise_if(outside, ValueError, message)
    elif outside.any():
        raise ValueError(message)


@export
def searchsorted(
    a: vTensor, v: Value, side: Literal["left", "right"] = "left", sorter: Value | None = None
) -> vTensor:
    """Find where values would go in a sorted vector.

    Args:
        a: A vector in the order of `sort`.
        v: The values, of any shape.
        side: Whether a value goes before its equals, or after them.
        sorter: If `a` is not sorted, the indices that sort it. The result then counts in that
            order.

    Returns:
        The int64 insertion points, in the shape of `v`.

    Differences from NumPy:
        An index in `sorter` that is out of range raises its `IndexError` at the next wait.

    Examples:
        >>> vkt.searchsorted(vkt.asarray([10, 20, 30]), [20, 35])
        vTensor([1, 3], dtype=int64)
    """
    a = as_tensor(a, "searchsorted", v, sorter)
    if side not in ("left", "right"):
        raise ValueError(f"side must be 'left' or 'right', not {side!r}")
    [values] = as_arguments([v])
    device_of(a, values, sorter)
    if a.ndim != 1:
        raise ValueError(f"searchsorted searches a vector, not a tensor of shape {a.shape}")
    if sorter is not None:
        order = as_index_array(sorter, a._operand)
        if order.dtype.kind not in "iu":
            raise TypeError(f"sorter must hold integers, not {order.dtype}")
        if order.shape != a.shape:
            raise ValueError(f"sorter has shape {order.shape}, and the vector {a.shape}")
        a = a[order]
    return wrap(searching.searchsorted(a._operand, values, right=side == "right"))
