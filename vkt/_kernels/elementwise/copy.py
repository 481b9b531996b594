"""Copies and fills: any view to any view, with broadcasting and a cast, safe under overlap."""

from __future__ import annotations

from math import prod

from ..._layout.geometry import Geometry, any_row_major
from ..._layout.loops import Loop, collapse
from ..._layout.overlap import QUICK
from ..._layout.packing import LANES, Packing
from ..._layout.views import broadcast, broadcast_value
from ..._storage.operand import Form, Operand, Scalar, scratch, shares_bytes
from ..._vulkan.runtime import Runtime
from ..launch.plan import BufferCopy, BufferFill, ImageCopy, Plan, Step, launch, planned
from .casts import cast
from .planner import MEDIUM, Expression, Mapping, loop_over, plan_map

SAME_BITS = Expression("return x0;", name="copy")
_FILL = SAME_BITS._replace(name="fill")


def copy(target: Operand, source: Operand) -> None:
    runtime = target.storage._runtime
    plan = planned(runtime, _plan_copy, target.form, source.form)
    if source.storage is target.storage:
        if source.dtype == target.dtype and same_positions(source, target):
            return
        if (safe := unaliased(source, target)) is not source:
            copy(target, safe)
            return
    launch(runtime, plan, (target, source))


def fill(target: Operand, value: Scalar) -> None:
    """Set every element to a value of the target's dtype."""
    runtime = target.storage._runtime
    bits = value.bits
    one_word = (bits * 4)[:4] * 4 == (bits * 16)[:16]
    launch(runtime, planned(runtime, _plan_fill, target.form, one_word), (target, value))


def contiguous(source: Operand) -> Operand:
    """Return a copy in a new row-major buffer."""
    result = scratch(source, source.geometry.sizes, source.dtype)
    copy(result, source)
    return result


def unaliased(source: Operand, target: Operand) -> Operand:
    """Return `source`, or a copy if an element-wise write to `target` could change it too soon."""
    if source.storage is not target.storage or same_positions(source, target):
        return source
    if not shares_bytes(source, target, QUICK):
        return source
    geometry = source.geometry  # what a broadcast repeats is copied once
    distinct = tuple(n if step else 1 for n, step in zip(*geometry[:2], strict=True))
    kept = contiguous(source.seen_as(geometry._replace(sizes=distinct)))
    return kept.seen_as(broadcast(kept.geometry, geometry.sizes))


def same_positions(source: Operand, target: Operand) -> bool:
    """Tell whether each element is read from the position that it is written to."""
    if source.dtype.itemsize != target.dtype.itemsize:
        return False
    axes, offsets = collapse(
        [target.geometry, broadcast_value(source.geometry, target.geometry.sizes)]
    )
    return all(to == from_ for to, from_ in (offsets, *(axis.strides for axis in axes)))


def _plan_copy(runtime: Runtime, target: Form, source: Form) -> Plan:
    loop = loop_over((target, source))
    if loop is None:
        return ()
    if target[1] != source[1]:
        expression = Expression(
            f"return {cast('x0', source[1], target[1])};", ("cast.glsl",), MEDIUM, "cast"
        )
        return plan_map(runtime, expression, (target, source), loop)
    packings = [geometry and geometry.packing for geometry, _ in (target, source)]
    if step := _transfer_command(loop, packings[0], packings[1], target[1].itemsize):
        return Mapping(SAME_BITS, step)
    return plan_map(runtime, SAME_BITS, (target, source), loop)


def _transfer_command(
    loop: Loop, to: Packing | None, from_: Packing | None, itemsize: int
) -> Step | None:
    """Return the command that does this copy, where the bytes are in one order on both sides."""
    dense = [axis.strides for axis in loop.axes] == [(1, 1)]
    packing = to or from_
    if packing is None:
        return BufferCopy(loop.offsets[0], loop.offsets[1], loop.size * itemsize) if dense else None
    if loop.size != prod(packing.whcn):
        return None
    if to and from_:
        return ImageCopy(0) if dense and to == from_ else None
    texture, buffer = (0, 1) if to else (1, 0)
    start = loop.offsets[buffer]
    # The buffer's offset must be a multiple of the texel's size, and of four bytes.
    if packing.packed_size % packing.lanes or start % LANES:
        return None
    sizes, strides = packing.image_order()
    by_command = collapse([any_row_major(sizes, start), Geometry(sizes, strides)])
    same = collapse([loop.view(buffer), loop.view(texture)]) == by_command
    return ImageCopy(start) if same else None


def _plan_fill(runtime: Runtime, target: Form, one_word: bool) -> Plan:
    geometry, dtype = target
    forms = target, (None, dtype)
    loop = loop_over(forms)
    if geometry is None or loop is None:
        return ()
    start, nbytes = loop.offsets[0], loop.size * dtype.itemsize
    dense = not geometry.packing and [axis.strides[0] for axis in loop.axes] == [1]
    if dense and one_word and (start * dtype.itemsize | nbytes) % 4 == 0:
        return Mapping(SAME_BITS, BufferFill(start, nbytes))
    return plan_map(runtime, _FILL, forms, loop)
