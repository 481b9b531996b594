"""Folds of rows, of segments or by index, by any row of the op table."""

from __future__ import annotations

from .._dtypes import int64
from .._kernels.elementwise.ops import Op
from .._kernels.scan.folds import fold_by_index as fold_by_index
from .._kernels.scan.folds import fold_in_order as fold_in_order
from .._kernels.scan.folds import fold_segments
from .._layout.axes import along, move
from .._storage.operand import Operand, scratch
from .._tracing.tape import primitive
from .copying import copy
from .scalars import as_scalar


@primitive(writes="totals")
def fold(
    op: Op,
    totals: Operand,
    begins: Operand,
    ends: Operand,
    elements: Operand | None,
    length: int,
    *,
    in_order: bool,
    covered: int | None,
) -> None:
    """Fold `elements[begins[i] : ends[i]]` into each `totals[i]`. A unary op only counts them.

    There are `length` elements. Only a gradient reads `covered`, the sum of the segments' lengths
    or a limit on it, if the host knows one.
    """
    if in_order or elements is None:
        fold_in_order(op, totals, begins, ends, length, elements)
    else:
        fold_segments(op, totals, begins, ends, elements)


@primitive(writes="totals")
def reduce_in_order(op: Op, totals: Operand, elements: Operand, mask: Operand | None) -> None:
    """Fold rows into one row of totals, from the left. The mask has the elements' shape."""
    length = elements.geometry.sizes[0]
    begin, end = as_scalar(0, int64), as_scalar(length, int64)
    if totals.geometry.size:
        fold_in_order(op, totals, begin, end, length, elements, mask=mask)


@primitive()
def scan_in_order(op: Op, x: Operand, axis: int) -> Operand:
    """Return the inclusive scan by any op, from the left."""
    result = scratch(x, x.geometry.sizes, x.dtype)
    if x.geometry.size:
        rows, running = (each.seen_as(move(each.geometry, axis, 0)) for each in (x, result))
        length, *rest = rows.geometry.sizes
        totals = scratch(x, (1, *rest), x.dtype)
        copy(totals, rows.seen_as(along(rows.geometry, 0, slice(1))))
        copy(running.seen_as(along(running.geometry, 0, slice(1))), totals)
        begin, end = as_scalar(1, int64), as_scalar(length, int64)
        fold_in_order(op, totals, begin, end, length - 1, rows, running=running)
    return result
