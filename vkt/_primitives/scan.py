"""Cumulative sums, products, maxima and the like."""

from __future__ import annotations

from .._dtypes import DTypeLike
from .._kernels.elementwise import ops
from .._kernels.scan import planner
from .._layout.axes import along
from .._promotion import accumulated
from .._storage.operand import Operand, scratch
from .._tracing.tape import primitive
from .copying import fill
from .host_values import warn_if_complex_is_lost
from .scalars import as_scalar


@primitive()
def scan(
    op: ops.Op, x: Operand, axis: int, dtype: DTypeLike | None, include_initial: bool = False
) -> Operand:
    """Return the inclusive scan by an associative op with no loop, maybe after its identity."""
    sizes = list(x.geometry.sizes)
    sizes[axis] += include_initial
    result = rest = scratch(x, tuple(sizes), accumulated(x.dtype, dtype))
    warn_if_complex_is_lost(x.dtype, result.dtype)
    if include_initial:
        first = result.seen_as(along(result.geometry, axis, 0))
        fill(first, as_scalar(op.identity, result.dtype))
        rest = result.seen_as(along(result.geometry, axis, slice(1, None)))
    planner.scan(op, rest, x, axis)
    return result
