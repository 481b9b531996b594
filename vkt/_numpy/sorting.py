"""Sorting."""

from __future__ import annotations

from typing import Literal, get_args

from .._dtypes import int64
from .._layout.geometry import as_axis
from .._layout.overlap import check_writable
from .._primitives import searching, sorting
from .._primitives.copying import as_row_major, copy
from .._primitives.inputs import device_of
from .._storage.operand import Operand
from .._tensor.index_arrays import as_index_array
from .._tensor.tensor import vTensor, wrap
from .._tensor.views import reshaped
from .arguments import Axis, Value, as_arguments, as_tensor, check_option, operand_of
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
    x = _to_sort(a, "argsort", kind, order)
    if axis is None or not a.ndim:  # as in NumPy, where only `sort` refuses a 0-d array
        x = reshaped(x, -1, None)
    along = as_axis(0 if axis is None else axis, len(x.geometry.sizes))
    _, indices = sorting.sort(x, along, descending=bool(descending), indexed=True)
    return a._wrap(as_row_major(indices, int64))


def _to_sort(a: vTensor, function: str, kind: SortKind | None, order: None) -> Operand:
    if kind is not None and kind not in get_args(SortKind):
        raise ValueError(f"a sort's kind must be one of {get_args(SortKind)}, not {kind!r}")
    check_option(function, "order", order)
    return operand_of(a, function)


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
