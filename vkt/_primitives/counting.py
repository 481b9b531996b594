"""Counting by index."""

from __future__ import annotations

from .._dtypes import int32, int64
from .._kernels.elementwise import ops
from .._kernels.elementwise.evaluation import evaluate
from .._kernels.indexing.counting import add_up, binning, copies_for
from .._layout.geometry import row_major
from .._layout.views import part
from .._storage.operand import Operand, Scalar, scratch
from .._tracing.tape import primitive
from .copying import fill
from .reduction import reduce_by


def tally(indices: Operand, size: int, weights: Operand | None = None) -> Operand:
    """Return how often each of `size` indices occurs, or the sum of its integer weights, as int64.

    Other indices, and so the negative ones, are ignored.
    """
    copies = copies_for(indices.geometry.size, size)
    tables = scratch(indices, (copies, size), int64)
    fill(tables, Scalar(bytes(8), int64))
    if size and indices.geometry.size:
        add_up(tables, indices, weights)
    if copies == 1:
        return tables.seen_as(row_major((size,)))
    return reduce_by(ops.add, tables, 0, int64, False)


@primitive()
def equal_bins(x: Operand, edges: Operand) -> Operand:
    """Return one more than the bin of each float, or 0, for evenly spaced edges of its dtype."""
    slots = scratch(x, x.geometry.sizes, int32)
    first, last = (edges.seen_as(part(edges.geometry, end)) for end in (0, -1))
    evaluate(binning(x.dtype), slots, x, first, last, edges)
    return slots
