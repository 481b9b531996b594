"""Differences between neighbours."""

from __future__ import annotations

from operator import index
from typing import SupportsIndex

from .._dtypes import uint64
from .._kernels.elementwise import ops
from .._layout.axes import along
from .._layout.geometry import as_axis
from .._storage.operand import scratch
from .._tensor.base import operand_of
from .._tensor.elementwise import apply
from .._tensor.joining import concatenated
from .._tensor.parts import Part
from .._tensor.tensor import vTensor, wrap
from .elementwise.calling import Value


def diff(
    x: vTensor,
    /,
    n: SupportsIndex = 1,
    axis: SupportsIndex = -1,
    *,
    prepend: Value | None = None,
    append: Value | None = None,
) -> vTensor:
    """Return each element minus the one before it along an axis, `n` times over.

    `prepend` and `append` are joined on first; a number stands for one slice. Bools give `!=`.
    """
    operand, times = operand_of(x, "diff"), index(n)
    if times < 0:
        raise ValueError(f"the order of a difference cannot be negative, and n is {times}")
    if not x.ndim:
        raise ValueError("diff needs a tensor with at least one dimension")
    axis = as_axis(axis, x.ndim)
    if prepend is not None or append is not None:
        one_slice = (*x.shape[:axis], 1, *x.shape[axis + 1 :])
        values = [value for value in (prepend, x, append) if value is not None]
        if x.dtype == uint64:  # beside int64 it would become float32
            values = [uint64.type(v) if type(v) is int and v >= 0 else v for v in values]
        parts = [Part.of(value) for value in values]
        parts = [part._replace(sizes=part.sizes or one_slice) for part in parts]
        operand = concatenated(parts, axis)
        x = wrap(operand)
    op = ops.not_equal if x.dtype.kind == "b" else ops.subtract
    for _ in range(min(times, x.shape[axis])):
        geometry = x._operand.geometry
        later, earlier = (
            x._view(along(geometry, axis, cut)) for cut in (slice(1, None), slice(-1))
        )
        x = wrap(scratch(operand, later.shape, x.dtype))
        apply(op, (later, earlier), x)
    return x
