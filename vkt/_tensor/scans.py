"""Running sums and products, for the functions and the methods."""

from __future__ import annotations

from typing import SupportsIndex

from .._dtypes import DTypeLike
from .._kernels.elementwise import ops
from .._kernels.elementwise.copy import fill
from .._kernels.elementwise.ops import Op
from .._kernels.scan.planner import scan
from .._layout.geometry import as_axis
from .._layout.views import part
from .._promotion import accumulated
from .._storage.operand import Operand, scratch
from .host_values import warn_if_complex_is_lost
from .scalars import as_scalar
from .views import reshaped


def cumulative(
    op: Op,
    x: Operand,
    axis: SupportsIndex | None,
    dtype: DTypeLike | None = None,
    include_initial: bool = False,
) -> Operand:
    """Scan with `ops.add` or `ops.multiply`. Without an axis, `x` is flattened first."""
    if axis is None or not x.geometry.sizes:
        x = reshaped(x, -1, None)
    sizes = list(x.geometry.sizes)
    along = as_axis(0 if axis is None else axis, len(sizes))
    sizes[along] += bool(include_initial)
    result = rest = scratch(x, tuple(sizes), accumulated(x.dtype, dtype))
    warn_if_complex_is_lost(x.dtype, result.dtype)
    if include_initial:
        first, rest = (
            result.seen_as(part(result.geometry, (slice(None),) * along + (key,)))
            for key in (0, slice(1, None))
        )
        fill(first, as_scalar(int(op is ops.multiply), result.dtype))
    scan(op, rest, x, along)
    return result


def cumsum(x: Operand, axis: SupportsIndex | None, dtype: DTypeLike | None) -> Operand:
    return cumulative(ops.add, x, axis, dtype)


def cumprod(x: Operand, axis: SupportsIndex | None, dtype: DTypeLike | None) -> Operand:
    return cumulative(ops.multiply, x, axis, dtype)
