"""Sums of products along the last axes: matrix products, and all that reduces to them.

Where both operands' elements serve several sums, the blocked kernel reads each of them once for
many. Elsewhere, as with a vector or a batch of tiny matrices, the product is a reduction,
which reads any operands as they are. The blocked kernel needs one inner axis, and one dtype
unless both are floats of up to 32 bits. It also takes a row times a matrix of half floats.
"""

from __future__ import annotations

from functools import cache
from math import prod
from typing import NamedTuple

from ..._dtypes import DType, float32, kind_of
from ..._errors import LimitError
from ..._layout.geometry import Geometry, Sizes, any_row_major, is_row_major, row_major
from ..._layout.loops import Axis, Loop, collapse
from ..._layout.overlap import QUICK, check_writable
from ..._layout.views import broadcast, reshape
from ..._promotion import result_type
from ..._storage.operand import Form, Input, Operand, Scalar, scratch, shares_bytes
from ..._tracing import tracer
from ..._vulkan.runtime import Runtime
from ..elementwise import ops
from ..elementwise.copy import copy, fill
from ..elementwise.evaluation import evaluate, expression_of, glsl_of, resolve
from ..elementwise.planner import LIGHT, MEDIUM
from ..elementwise.values import accumulator_of, decode, value_type
from ..launch.plan import Plan, launch, planned
from ..reduction.planner import reduce
from ..reduction.reducers import summing
from ..reduction.shader import Reduction
from .choice import is_texture, suits_vector
from .planner import plan_blocks, slabs_of

# The least that the shorter and the longer side of a result need, for blocks to pay.
MIN_SIDES = 2, 8
# The invocations of a block lie along its columns, so a narrower result is worked out transposed.
NARROW = 32
# Hours of work, and the most that can be planned in seconds.
LARGEST_PRODUCT = 2**48


class _Product(NamedTuple):
    in_place: bool  # the sums go straight to `out`, rather than to a new row-major buffer
    plan: Plan | None = None  # for the blocked kernel
    swapped: bool = False  # it takes `b` and then `a`
    partials: int = 0  # it leaves this many wide results, which are yet to be added up


def contract(
    out: Operand,
    a: Operand,
    b: Operand,
    inner: int = 1,
    *,
    conjugate: bool = False,
    unrounded: bool = False,
) -> None:
    """Write the sums of `a * b`, or `conj(a) * b`, over the last `inner` axes.

    The other axes broadcast to `out`. The dtypes promote. `out` may have another, and may overlap
    the operands. If `unrounded`, sums of half floats reach it as float32.
    """
    runtime, sizes = out.storage._runtime, out.geometry.sizes
    if 0 in sizes or 0 in a.geometry.sizes[-inner:]:
        fill(out, Scalar(bytes(out.dtype.itemsize), out.dtype))
        return
    dtype = a.dtype if a.dtype == b.dtype else result_type(a.dtype, b.dtype)
    if unrounded:
        dtype = accumulator_of(dtype)
    plain = inner == 1 and not conjugate and _reads_as(a.dtype, dtype) and _reads_as(b.dtype, dtype)
    if not plain and planned(runtime, _suits_blocks, sizes, a.form, b.form, inner):
        a, b = _for_blocks(a, dtype, inner, conjugate), _for_blocks(b, dtype, inner, False)
        contract(out, a, b, unrounded=unrounded)
        return
    aliased = shares_bytes(out, a, QUICK) or shares_bytes(out, b, QUICK)
    forms = out.form, a.form, b.form
    product = planned(runtime, _plan, *forms, dtype, inner, aliased)
    result = out if product.in_place else scratch(out, sizes, dtype)
    if product.plan is None:
        a, b = _factor(a, sizes, inner), _factor(b, sizes, inner)
        axes = tuple(range(sum(n > 1 for n in sizes), len(a.geometry.sizes)))
        reduce_or_multiply(_sum_of_products(a.dtype, b.dtype, dtype, conjugate), axes, result, a, b)
    else:
        _multiply(product, result, a, b)
    if not product.in_place:
        copy(out, result)


def _reads_as(stored: DType, dtype: DType) -> bool:
    """Tell whether a kernel that computes in a dtype takes an operand as it is."""
    return stored == dtype or accumulator_of(stored) == dtype


def reduce_or_multiply(reduction: Reduction, axes: Sizes, out: Operand, *inputs: Input) -> None:
    """Do as `reduce` does, but give a bare product of a vector of half floats its own kernel.

    A trace sees the reduction, so that it can fuse work into it, and asks again when it is lowered.
    """
    if not ((tracing := tracer()) and not tracing.is_lowering) and (
        is_vector_product(reduction, axes, out, *inputs)
    ):
        forms = out.form, *(each.form for each in inputs)
        _multiply(planned(out.storage._runtime, _plan_vector, *forms), out, *inputs)
    else:
        reduce(reduction, axes, out, *inputs)


def is_vector_product(reduction: Reduction, axes: Sizes, out: Operand, *inputs: Input) -> bool:
    """Tell whether a reduction has a quicker kernel, while no work is fused into its inputs."""
    if reduction.name != "dot" or 2 not in (inputs[0].dtype.itemsize, inputs[-1].dtype.itemsize):
        return False
    forms = out.form, *(each.form for each in inputs)
    return planned(out.storage._runtime, _suits_vector, reduction, axes, *forms)


def _multiply(product: _Product, result: Operand, *factors: Input) -> None:
    _, plan, swapped, partials = product
    sums, dtype = result, result.dtype
    if partials:
        sums = scratch(result, (partials, result.geometry.size), accumulator_of(dtype))
    launch(result.storage._runtime, plan or (), (sums, *(factors[::-1] if swapped else factors)))
    if partials:
        reduce(_sum_of_partials(dtype), (0,), result, sums)


def _factor(operand: Operand, result: Sizes, inner: int) -> Operand:
    """Broadcast to a result. Axes of size 1 but the last are dropped, to leave room for others."""
    whole = broadcast(operand.geometry, result + operand.geometry.sizes[-inner:])
    *outer, last = zip(whole.sizes, whole.strides, strict=True)
    sizes, strides = zip(*(axis for axis in outer if axis[0] > 1), last, strict=True)
    return operand.seen_as(Geometry(sizes, strides, whole.offset, whole.packing))


@cache
def _sum_of_products(left: DType, right: DType, dtype: DType, conjugate: bool) -> Reduction:
    term = f"{value_type(dtype)} a = {decode('x0', left, dtype)}, b = {decode('x1', right, dtype)};"
    if conjugate:
        term += f" a = {glsl_of(ops.conj, dtype)};"
    # Else Mesa takes a broadcast factor out of the sum, and inf * 0 + inf * 1 is no longer NaN.
    precise = "precise " * (kind_of(dtype) == "f")
    term += f" {precise}{value_type(dtype)} product = {glsl_of(ops.multiply, dtype)};"
    reduction = summing(f"{term} return product;", dtype)
    weight = LIGHT if _reads_as(left, dtype) and _reads_as(right, dtype) else MEDIUM
    return reduction._replace(weight=weight, name="dot", takes_epilogue=True)


@cache
def _sum_of_partials(dtype: DType) -> Reduction:
    return summing(f"return {decode('x0', accumulator_of(dtype))};", dtype)._replace(
        name="matmul_partials", takes_epilogue=True
    )


def _for_blocks(operand: Operand, dtype: DType, inner: int, conjugate: bool) -> Operand:
    """Return an operand with one inner axis, converted once rather than each time it is read."""
    sizes, strides, _, _ = operand.geometry
    merged = (*sizes[:-inner], prod(sizes[-inner:]))
    if _reads_as(operand.dtype, dtype):
        dtype = operand.dtype
    if operand.dtype == dtype and not conjugate:
        view = operand.geometry if inner == 1 else reshape(operand.geometry, merged)
        if view:
            return operand.seen_as(view)
    distinct = tuple(n if step else 1 for n, step in zip(sizes, strides, strict=True))
    if inner > 1:
        distinct = distinct[:-inner] + sizes[-inner:]
    source = operand.seen_as(operand.geometry._replace(sizes=distinct))
    dense = scratch(operand, (prod(distinct),), dtype).seen_as(any_row_major(distinct))
    if conjugate:
        expression = expression_of(ops.conj, resolve(ops.conj, [dtype]), [source.dtype], dtype)
        evaluate(expression, dense, source)
    else:
        copy(dense, source)
    return dense.seen_as(
        broadcast(any_row_major((*distinct[:-inner], prod(distinct[-inner:]))), merged)
    )


def _suits_blocks(_: Runtime, sizes: Sizes, a: Form, b: Form, inner: int) -> bool:
    left, right = (geometry for geometry, _ in (a, b) if geometry is not None)
    loop = _as_matrices(row_major(sizes), left, right, inner)
    shorter, longer = sorted(axis.size for axis in loop.axes[:2])
    return shorter >= MIN_SIDES[0] and longer >= MIN_SIDES[1]


def _plan(
    runtime: Runtime, out: Form, a: Form, b: Form, dtype: DType, inner_axes: int, aliased: bool
) -> _Product:
    target, left = (geometry for geometry, _ in (out, a) if geometry is not None)
    check_writable(target)
    length = prod(left.sizes[-inner_axes:])
    if target.size * length > LARGEST_PRODUCT:
        raise LimitError(
            f"a result of shape {target.sizes} with {length} products in each sum is past the "
            f"limit of {LARGEST_PRODUCT} products"
        )
    in_place = not aliased and not target.packing and out[1] == dtype
    if not _suits_blocks(runtime, target.sizes, a, b, inner_axes):
        return _Product(in_place and is_row_major(target))
    return _plan_product(runtime, (target, dtype), a, b, in_place=in_place)


def _suits_vector(
    runtime: Runtime, reduction: Reduction, axes: Sizes, out: Form, *inputs: Form
) -> bool:
    dtypes = [dtype for _, dtype in (*inputs, out)]
    floats = len(inputs) == 2 and all(_reads_as(dtype, float32) for dtype in dtypes)
    if not floats or reduction != _sum_of_products(*dtypes, False) or any(map(is_texture, inputs)):
        return False
    factors = [geometry for geometry, _ in inputs if geometry is not None]
    *sizes, length = whole = max((each.sizes for each in factors), default=(0,))
    if [each.sizes for each in factors] != [whole] * 2 or axes != (len(sizes),):
        return False
    loop = _as_matrices(row_major(tuple(sizes)), factors[0], factors[1])
    return suits_vector(runtime, loop, length, inputs)


def _plan_vector(runtime: Runtime, out: Form, a: Form, b: Form) -> _Product:
    given, left = (geometry for geometry, _ in (out, a) if geometry is not None)
    target = row_major(left.sizes[:-1])._replace(offset=given.offset)
    return _plan_product(runtime, (target, out[1]), a, b, in_place=True)


def _plan_product(runtime: Runtime, out: Form, a: Form, b: Form, *, in_place: bool) -> _Product:
    target, left, right = (geometry for geometry, _ in (out, a, b) if geometry is not None)
    length, dense, dtype = left.sizes[-1], row_major(target.sizes), out[1]
    columns, rows = (axis.size for axis in _as_matrices(dense, left, right).axes[:2])
    swapped = columns < min(rows, NARROW)
    if swapped:
        a, b, left, right = b, a, right, left

    inner = Axis(length, (0, left.strides[-1], right.strides[-1]))
    slabs = slabs_of(runtime, (out, a, b), _as_matrices(dense, left, right), inner)
    two_passes = slabs.partials > 1 or (length > slabs.length and accumulator_of(dtype) != dtype)
    if two_passes:
        in_place, out = in_place and is_row_major(target), (dense, accumulator_of(dtype))
    elif not in_place:
        out = dense, dtype
    loop = _as_matrices(target if in_place and not two_passes else dense, left, right)
    plan = plan_blocks(runtime, (out, a, b), loop, inner, slabs)
    return _Product(in_place, plan, swapped, slabs.partials if two_passes else 0)


def _as_matrices(target: Geometry, a: Geometry, b: Geometry, inner: int = 1) -> Loop:
    """Return the loop over the result, with the columns first and the rows second.

    Rows are an axis along which `b` stays put, and columns one along which `a` does.
    """
    starts = [Geometry(g.sizes[:-inner], g.strides[:-inner], g.offset) for g in (a, b)]
    loop = collapse([target, *(broadcast(start, target.sizes) for start in starts)])
    rest = sorted(loop.axes, key=lambda axis: -axis.size)
    sides = []
    for number in 1, 2:
        side = next((axis for axis in rest if not axis.strides[number]), None)
        if side is not None:
            rest.remove(side)
        sides.append(side or Axis(1, (0, 0, 0)))
    return Loop((*sides, *sorted(rest, key=lambda axis: axis.strides[0])), loop.offsets)
