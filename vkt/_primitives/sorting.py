"""Stable sorting along an axis."""

from __future__ import annotations

from .._kernels.sort.planner import sort_rows
from .._kernels.sort.search import run_starts as run_starts
from .._layout.views import permute
from .._storage.operand import Operand


def sort(
    x: Operand, axis: int, *, descending: bool = False, indexed: bool = False
) -> list[Operand]:
    """Return the sorted values, and if `indexed` also their former indices, as uint32.

    They have the shape of `x`, in new buffers whose innermost axis is `axis`.
    """
    order = [other for other in range(len(x.geometry.sizes)) if other != axis] + [axis]
    rows = x.seen_as(permute(x.geometry, order))
    back = [order.index(i) for i in range(len(order))]
    results = sort_rows(rows, descending=descending, indexed=indexed)
    return [each.seen_as(permute(each.geometry, back)) for each in results]
