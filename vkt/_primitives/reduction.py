"""Reductions over any axes. The reduced axes are dropped, or with `keepdims` have size 1.

Each picks a reducer for its dtypes. `_kernels/reduction/planner.py` plans the dispatches.
"""

from __future__ import annotations

from math import nan, prod
from operator import index
from typing import Any

import numpy as np

from .._dtypes import DType, bool_, float32, int64, kind_of, part_of
from .._kernels.elementwise.ops import Op
from .._kernels.reduction import reducers
from .._kernels.reduction.planner import reduce
from .._kernels.reduction.shader import Reduction
from .._layout.geometry import Geometry, Sizes, as_axes, row_major
from .._storage.operand import Counter, Input, Operand, Scalar, scratch
from .._tracing.tape import primitive


def reduced(
    reduction: Reduction, dtype: DType, x: Operand, axes: Sizes, keepdims: bool, *more: Input
) -> Operand:
    """Return a reduction of `x`, and of `more` inputs that broadcast to it, in a new buffer."""
    sizes = x.geometry.sizes
    if keepdims:
        sizes = _kept(sizes, axes)
    else:
        sizes = tuple([n for axis, n in enumerate(sizes) if axis not in axes])
    out = scratch(x, sizes, dtype)
    reduce(reduction, axes, out, x, *more)
    return out


@primitive()
def reduce_by(op: Op, x: Operand, axis: Any, dtype: DType, keepdims: bool) -> Operand:
    """Reduce by an associative row of the op table. The elements are cast to `dtype` first."""
    axes = axes_of(x, axis)
    if op.identity is None and not _count(x, axes):
        raise no_identity(op, x, axis)
    return reduced(reducers.reducer_of(op, x.dtype, dtype), dtype, x, axes, keepdims)


def no_identity(op: Op, x: Operand, axis: Any) -> ValueError:
    return ValueError(
        f"zero-size array to reduction operation {op.name} which has no identity: "
        f"shape {x.geometry.sizes}, axis {axis}"
    )


def reduce_logical(op: Op, x: Operand, axis: Any, keepdims: bool) -> Operand:
    return reduce_by(op, x, axis, bool_, keepdims)


@primitive()
def count_nonzero(x: Operand, axis: Any, keepdims: bool) -> Operand:
    return reduced(reducers.count_of(x.dtype), int64, x, axes_of(x, axis), keepdims)


@primitive()
def arg_extreme(op: Op, x: Operand, axis: Any, keepdims: bool) -> Operand:
    sizes = x.geometry.sizes
    axes = axes_of(x, axis if axis is None else index(axis))
    if not _count(x, axes):
        raise ValueError(
            f"attempt to get arg{op.name[:3]} of an empty sequence: shape {sizes}, axis {axis}"
        )
    indices = row_major(tuple([n if i in axes else 1 for i, n in enumerate(sizes)]))
    return reduced(reducers.arg_extreme_of(op, x.dtype), int64, x, axes, keepdims, Counter(indices))


@primitive()
def reduce_mean(x: Operand, axis: Any, keepdims: bool) -> Operand:
    axes, dtype = axes_of(x, axis), _inexact(x.dtype)
    count = _divisor(_count(x, axes) or nan, dtype)
    return reduced(reducers.mean_of(x.dtype), dtype, x, axes, keepdims, count)


@primitive()
def variance(x: Operand, axis: Any, freedom: float, keepdims: bool, *, root: bool) -> Operand:
    """Find the mean, and then the deviations from it, both relative to the first element.

    The sum of their squares is divided by `freedom`.
    """
    axes, dtype = axes_of(x, axis), part_of(_inexact(x.dtype))
    count, wide = _count(x, axes), reducers.widened(_inexact(x.dtype))
    sizes, strides, offset, packing = x.geometry
    first = x.seen_as(Geometry(_kept(sizes, axes), strides, offset, packing))
    offsets = reducers.mean_offset_of(x.dtype, wide)
    centre = reduced(offsets, wide, x, axes, True, first, _divisor(count, dtype))
    squares = reducers.variance_of(x.dtype, wide, dtype, root=root)
    return reduced(squares, dtype, x, axes, keepdims, first, centre, _divisor(freedom, dtype))


def axes_of(x: Operand, axis: Any) -> Sizes:
    rank = len(x.geometry.sizes)
    if axis is None:
        return tuple(range(rank))
    if type(axis) is bool:
        raise TypeError(f"an axis must be an integer, not {axis}")
    if not rank and type(axis) is int and axis in (0, -1):  # NumPy allows these of a scalar
        return ()
    return as_axes(axis, rank)


def _count(x: Operand, axes: Sizes) -> int:
    return prod([x.geometry.sizes[axis] for axis in axes])


def _kept(sizes: Sizes, axes: Sizes) -> Sizes:
    return tuple([1 if axis in axes else n for axis, n in enumerate(sizes)])


def _inexact(dtype: DType) -> DType:
    return dtype if kind_of(dtype) in "fc" else float32


def _divisor(n: float, dtype: DType) -> Scalar:
    real = part_of(reducers.widened(dtype))
    return Scalar(np.array(n, real).tobytes(), real)
