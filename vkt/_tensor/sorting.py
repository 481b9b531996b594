"""Sorting along an axis, for the functions and as methods."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, SupportsIndex, get_args

from .._dtypes import DType, int64
from .._kernels.elementwise.copy import copy
from .._kernels.elementwise.planner import check_writable
from .._kernels.sort.planner import sort_rows
from .._layout.geometry import as_axis, is_row_major, row_major
from .._layout.views import permute
from .._storage.operand import Operand, scratch
from .base import TensorBase, operand_of
from .views import reshaped

if TYPE_CHECKING:
    from typing_extensions import Self

SortKind = Literal["quicksort", "mergesort", "heapsort", "stable"]


class Sorting(TensorBase):
    __slots__ = ()

    def argsort(
        self,
        axis: SupportsIndex | None = -1,
        kind: SortKind | None = None,
        *,
        descending: bool = False,
        stable: bool = True,
    ) -> Self:
        """Return the indices that sort this tensor along an axis, as `vkt.argsort` does."""
        check_kind(kind)
        return self._wrap(sorting_indices(operand_of(self, "argsort"), axis, descending))

    def sort(
        self,
        axis: SupportsIndex = -1,
        kind: SortKind | None = None,
        *,
        descending: bool = False,
        stable: bool = True,
    ) -> None:
        """Sort this tensor in place along an axis, in the order of `vkt.sort`."""
        check_kind(kind)
        target = operand_of(self, "sort")
        along = as_axis(axis, self.ndim)
        check_writable(target.geometry)
        copy(target, _sorted_view(target, along, descending, indexed=False))


def check_kind(kind: SortKind | None) -> None:
    """A stable sort keeps the promises of all of NumPy's kinds."""
    if kind is not None and kind not in get_args(SortKind):
        raise ValueError(f"a sort's kind must be one of {get_args(SortKind)}, not {kind!r}")


def sorted_values(x: Operand, axis: SupportsIndex | None, descending: bool) -> Operand:
    if axis is None:
        x, axis = reshaped(x, -1, None), 0
    along = as_axis(axis, len(x.geometry.sizes))
    return as_row_major(_sorted_view(x, along, descending, indexed=False), x.dtype)


def sorting_indices(x: Operand, axis: SupportsIndex | None, descending: bool) -> Operand:
    if axis is None or not x.geometry.sizes:  # as in NumPy, where only `sort` refuses a 0-d array
        x = reshaped(x, -1, None)
    along = as_axis(0 if axis is None else axis, len(x.geometry.sizes))
    return as_row_major(_sorted_view(x, along, descending, indexed=True), int64)


def as_row_major(x: Operand, dtype: DType) -> Operand:
    """Return `x` as a row-major buffer of a dtype: itself if it is one, else a copy."""
    sizes, _, offset, packing = x.geometry
    if x.dtype == dtype and not packing and is_row_major(x.geometry):
        return x.seen_as(row_major(sizes)._replace(offset=offset))
    result = scratch(x, sizes, dtype)
    copy(result, x)
    return result


def _sorted_view(x: Operand, axis: int, descending: bool, *, indexed: bool) -> Operand:
    """Return the sorted values, or their indices, in a buffer whose innermost axis is `axis`."""
    order = [other for other in range(len(x.geometry.sizes)) if other != axis] + [axis]
    rows = x.seen_as(permute(x.geometry, order))
    result = sort_rows(rows, descending=bool(descending), indexed=indexed)[-1]
    return result.seen_as(permute(result.geometry, [order.index(i) for i in range(len(order))]))
