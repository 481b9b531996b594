"""Sums of products along one axis: matrix products, and all that reduces to them.

Where both operands' elements serve several sums, the blocked kernel reads each of them once for
many. Elsewhere, as with a vector or a batch of tiny matrices, the product is a reduction.
"""

from __future__ import annotations

from functools import cache
from math import prod
from typing import NamedTuple

from .._dtypes import DType, kind_of
from .._errors import LimitError
from .._layout.geometry import Geometry, Sizes, dense_strides, is_row_major, row_major
from .._layout.kinds import MemoryLayout
from .._layout.loops import Axis, Loop, collapse
from .._layout.overlap import QUICK
from .._layout.views import broadcast
from .._promotion import result_type
from .._vulkan.runtime import Runtime
from . import ops
from .copy import copy, fill, shares_bytes
from .elementwise import expression
from .mapping import check_writable
from .matmul_blocks import plan_blocks, slab_length
from .operand import Form, Operand, Scalar, scratch
from .plan import Plan, launch, planned
from .reducers import summing, widened
from .reduction import reduce
from .reduction_shader import Reduction
from .values import decode, value_type

# The least that the shorter and the longer side of a result need, for blocks to pay.
LEAST_SIDES = 2, 8
# The invocations of a block lie along its columns, so a narrower result is worked out transposed.
NARROW = 32
# A smaller result cannot fill a GPU, so its slabs of the inner dimension run side by side.
ENOUGH_SUMS = 2**18
# Hours of work, and the most that can be planned in seconds.
LARGEST_PRODUCT = 2**48


class _Product(NamedTuple):
    in_place: bool  # the sums go straight to `out`, rather than to a new row-major buffer
    plan: Plan | None = None  # for the blocked kernel
    swapped: bool = False  # it takes `b` and then `a`
    partials: int = 0  # it leaves this many wide results, which are yet to be added up


def contract(out: Operand, a: Operand, b: Operand) -> None:
    """Write the sums of `a * b` along the last axis. The other axes broadcast to `out`.

    The dtypes promote. `out` may have another, and may overlap the operands.
    """
    runtime, sizes = out.storage._runtime, out.geometry.sizes
    if 0 in sizes or not a.geometry.sizes[-1]:
        fill(out, Scalar(bytes(out.dtype.itemsize), out.dtype))
        return
    if a.dtype != b.dtype:
        common = result_type(a.dtype, b.dtype)
        a, b = _as_dtype(a, common), _as_dtype(b, common)
    dtype = a.dtype
    aliased = shares_bytes(out, a, QUICK) or shares_bytes(out, b, QUICK)
    in_place, plan, swapped, partials = planned(runtime, _plan, out.form, a.form, b.form, aliased)
    result = out if in_place else scratch(out, sizes, dtype)
    if plan is None:
        a, b = _factor(a, sizes), _factor(b, sizes)
        reduce(_sum_of_products(dtype), (len(a.geometry.sizes) - 1,), result, a, b)
    else:
        sums = scratch(out, (partials, prod(sizes)), _wide(dtype)) if partials else result
        launch(runtime, plan, (sums, b, a) if swapped else (sums, a, b))
        if partials:
            reduce(_sum_of_partials(dtype), (0,), result, sums)
    if not in_place:
        copy(out, result)


def _factor(operand: Operand, result: Sizes) -> Operand:
    """Broadcast to a result. Its axes of size 1 are dropped, to leave room for the inner one."""
    inner = operand.geometry.sizes[-1]
    _, (*strides, step), offset, packing = broadcast(operand.geometry, (*result, inner))
    axes = [(n, stride) for n, stride in zip(result, strides, strict=True) if n > 1]
    sizes, steps = zip(*axes, (inner, step), strict=True)
    return operand.seen_as(Geometry(sizes, steps, offset, packing))


def _wide(dtype: DType) -> DType:
    """Return a dtype that loses nothing of a partial sum. Integers wrap to the same end."""
    return widened(dtype) if kind_of(dtype) == "f" else dtype


@cache
def _sum_of_products(dtype: DType) -> Reduction:
    factors = f"{value_type(dtype)} a = {decode('x0', dtype)}, b = {decode('x1', dtype)};"
    return summing(f"{factors} return {expression(ops.multiply, dtype)};", dtype)


@cache
def _sum_of_partials(dtype: DType) -> Reduction:
    return summing(f"return {decode('x0', _wide(dtype))};", dtype)


def _as_dtype(operand: Operand, dtype: DType) -> Operand:
    """Convert each element once, since a product would otherwise do so each time it reads it."""
    if operand.dtype == dtype:
        return operand
    sizes, strides, _, _ = operand.geometry
    distinct = tuple(n if step else 1 for n, step in zip(sizes, strides, strict=True))
    dense = scratch(operand, (prod(distinct),), dtype)
    geometry = Geometry(distinct, dense_strides(distinct, MemoryLayout.WIDTH_PACKED))
    copy(dense.seen_as(geometry), operand.seen_as(operand.geometry._replace(sizes=distinct)))
    return dense.seen_as(broadcast(geometry, sizes))


def _plan(runtime: Runtime, out: Form, a: Form, b: Form, aliased: bool) -> _Product:
    target, left, right = (geometry for geometry, _ in (out, a, b) if geometry is not None)
    check_writable(target)
    dtype, length, dense = a[1], left.sizes[-1], row_major(target.sizes)
    if target.size * length > LARGEST_PRODUCT:
        raise LimitError(
            f"a result of shape {target.sizes} with {length} products in each sum is past the "
            f"limit of {LARGEST_PRODUCT} products"
        )
    in_place = not aliased and not target.packing and out[1] == dtype
    row_major_in_place = in_place and is_row_major(target)

    columns, rows = (axis.size for axis in _as_matrices(dense, left, right).axes[:2])
    if min(rows, columns) < LEAST_SIDES[0] or max(rows, columns) < LEAST_SIDES[1]:
        return _Product(row_major_in_place)
    swapped = columns < min(rows, NARROW)
    if swapped:
        a, b, left, right = b, a, right, left

    inner = Axis(length, (0, left.strides[-1], right.strides[-1]))
    slabs = length / slab_length(inner, (out, a, b))
    partials = max(min(int(slabs), ENOUGH_SUMS // target.size), 1)
    two_passes = partials > 1 or (slabs > 1 and _wide(dtype) != dtype)
    if two_passes:
        in_place, out = row_major_in_place, (dense, _wide(dtype))
    elif not in_place:
        out = dense, dtype
    loop = _as_matrices(target if in_place and not two_passes else dense, left, right)
    plan = plan_blocks(runtime, (out, a, b), loop, inner, partials)
    return _Product(in_place, plan, swapped, partials if two_passes else 0)


def _as_matrices(target: Geometry, *operands: Geometry) -> Loop:
    """Return the loop over the result, with the columns first and the rows second.

    Rows are an axis along which `b` stays put, and columns one along which `a` does.
    """
    starts = [Geometry(g.sizes[:-1], g.strides[:-1], g.offset) for g in operands]
    loop = collapse([target, *(broadcast(start, target.sizes) for start in starts)])
    rest = sorted(loop.axes, key=lambda axis: -axis.size)
    sides = []
    for number in 1, 2:
        side = next((axis for axis in rest if not axis.strides[number]), None)
        if side is not None:
            rest.remove(side)
        sides.append(side or Axis(1, (0, 0, 0)))
    return Loop((*sides, *sorted(rest, key=lambda axis: axis.strides[0])), loop.offsets)
