"""Stable sorting along an axis."""

from __future__ import annotations

from .._kernels.sort import search
from .._kernels.sort.planner import sort_rows
from .._layout.views import permute
from .._storage.operand import Operand
from .._tracing.tape import primitive, recorder

run_starts = primitive()(search.run_starts)


def sort(
    x: Operand, axis: int, *, descending: bool = False, indexed: bool = False
) -> list[Operand]:
    """Return the sorted values, and if `indexed` also their former indices, as uint32.

    They have the shape of `x`, in new buffers whose innermost axis is `axis`.
    """
    # A gradient needs the indices.
    return sorted_along(x, axis, descending, indexed or recorder() is not None)[: 1 + indexed]


@primitive()
def sorted_along(x: Operand, axis: int, descending: bool, indexed: bool) -> list[Operand]:
    order = [other for other in range(len(x.geometry.sizes)) if other != axis] + [axis]
    rows = x.seen_as(permute(x.geometry, order))
    back = [order.index(i) for i in range(len(order))]
    results = sort_rows(rows, descending=descending, indexed=indexed)
    return [each.seen_as(permute(each.geometry, back)) for each in results]
