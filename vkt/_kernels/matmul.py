"""Sums of products along one axis: matrix products, and all that reduces to them."""

from __future__ import annotations

from math import prod
from typing import NamedTuple

from .._dtypes import DType, float32, kind_of
from .._layout.geometry import Geometry, dense_strides, row_major
from .._layout.kinds import MemoryLayout
from .._layout.loops import Axis, Loop, collapse
from .._layout.overlap import QUICK
from .._layout.views import broadcast
from .._promotion import result_type
from .._vulkan.runtime import Runtime
from .copy import copy, fill, shares_bytes
from .mapping import check_writable
from .matmul_blocks import plan_blocks, slab_length
from .operand import Form, Operand, Scalar, scratch
from .plan import Plan, launch, planned

# A smaller result cannot fill a GPU, so its slabs of the inner dimension run side by side.
ENOUGH_SUMS = 2**18


class _Product(NamedTuple):
    plan: Plan
    scratch: DType | None  # the plan writes to `out`, or else to partial results of this dtype
    partials: int


def contract(out: Operand, a: Operand, b: Operand) -> None:
    """Write the sums of `a * b` along the last axis. The other axes broadcast to `out`.

    The dtypes promote. `out` may have another, and may overlap the operands.
    """
    runtime = out.storage._runtime
    if not a.geometry.sizes[-1] or 0 in out.geometry.sizes:
        fill(out, Scalar(bytes(out.dtype.itemsize), out.dtype))
        return
    if a.dtype != b.dtype:
        common = result_type(a.dtype, b.dtype)
        a, b = _as_dtype(a, common), _as_dtype(b, common)
    aliased = shares_bytes(out, a, QUICK) or shares_bytes(out, b, QUICK)
    product = planned(runtime, _plan, out.form, a.form, b.form, aliased)
    if product.scratch is None:
        launch(runtime, product.plan, (out, a, b))
        return
    sums = scratch(out, (product.partials, out.geometry.size), product.scratch)
    launch(runtime, product.plan, (sums, a, b))
    sums = sums.seen_as(row_major(out.geometry.sizes))
    copy(out, sums if out.dtype == a.dtype else _as_dtype(sums, a.dtype))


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
    dtype = a[1]
    inner = Axis(left.sizes[-1], (0, left.strides[-1], right.strides[-1]))
    slab = slab_length(inner, (out, a, b))
    partials = 1
    wide = float32 if inner.size > slab and kind_of(dtype) == "f" and dtype.itemsize == 2 else dtype
    direct = not (aliased or target.packing or partials > 1) and out[1] == dtype == wide
    if not direct:
        target = row_major(target.sizes)
        out = target, wide
    loop = _as_matrices(target, left, right)
    plan = plan_blocks(runtime, (out, a, b), loop, inner, partials)
    return _Product(plan, None if direct else wide, partials)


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
