"""Counting by index."""

from __future__ import annotations

from .._dtypes import int64
from .._kernels.elementwise import ops
from .._kernels.indexing.counting import add_up, copies_for
from .._layout.geometry import row_major
from .._storage.operand import Operand, Scalar, scratch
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
