"""Sorting, and searching what is sorted."""

from __future__ import annotations

from typing import Literal

from .._tensor.base import operand_of
from .._tensor.sets import insertion_points
from .._tensor.sorting import SortKind, check_kind, sorted_values, sorting_indices
from .._tensor.tensor import vTensor, wrap
from .elementwise.calling import Value


def sort(
    x: vTensor,
    /,
    axis: int | None = -1,
    kind: SortKind | None = None,
    *,
    descending: bool = False,
    stable: bool = True,
) -> vTensor:
    """Return a copy that is sorted along an axis; with `axis=None`, flattened first.

    The sort is stable whatever `kind` and `stable` say, and -0.0 equals 0.0. NaNs come last in
    both directions. Complex numbers go by their real parts, and then by their imaginary parts.
    """
    check_kind(kind)
    return wrap(sorted_values(operand_of(x, "sort"), axis, descending))


def argsort(
    x: vTensor,
    /,
    axis: int | None = -1,
    kind: SortKind | None = None,
    *,
    descending: bool = False,
    stable: bool = True,
) -> vTensor:
    """Return the int64 indices that put `x` in the order of `sort`.

    Equal elements keep their order, in a descending sort too.
    """
    check_kind(kind)
    return wrap(sorting_indices(operand_of(x, "argsort"), axis, descending))


def searchsorted(
    x1: vTensor,
    x2: Value,
    /,
    side: Literal["left", "right"] = "left",
    sorter: Value | None = None,
) -> vTensor:
    """Return the int64 places at which the values `x2` would go into the sorted vector `x1`.

    A value goes before its equals, or with `side="right"` after them. If `x1` is not in the order
    of `sort`, `sorter` gives the indices that put it so, and the places count in that order.
    """
    operand_of(x1, "searchsorted")
    return wrap(insertion_points(x1, x2, side, sorter))
