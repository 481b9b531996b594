"""Plans for the blocked matrix product in shaders/matmul."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import prod
from typing import NamedTuple

from .._dtypes import DType
from .._layout.geometry import Geometry
from .._layout.loops import Axis, Loop, split
from .._vulkan.runtime import Runtime
from . import ops
from .elementwise import expression
from .interface import Interface, bits_type, divisor
from .mapping import MOST_ELEMENTS, MOST_REACH
from .operand import PLAN_PERIOD, Form
from .plan import Dispatch, Plan
from .values import decode, encode, value_type

# An invocation adds at most this many products in a row, which bounds its rounding error and its
# loop. A longer inner dimension is cut into slabs.
SLAB = 1024
# In one dispatch: enough to fill a large GPU, and well under a second on a weak one.
MOST_PRODUCTS = 2**31


class Blocks(NamedTuple):
    """How the work is shared out. Each of these adds the same products in the same order."""

    across: int  # invocations of a workgroup, along the columns
    down: int  # and along the rows; more than one go through shared memory
    rows: int  # of an invocation's sums
    columns: int
    depth: int  # steps along the inner dimension in a turn of the loop


class Tuning(NamedTuple):
    large: Blocks
    small: Blocks  # for results that would leave most of a large block empty


GPU = Tuning(
    large=Blocks(across=16, down=16, rows=4, columns=4, depth=16),
    small=Blocks(across=32, down=1, rows=4, columns=1, depth=4),
)
CPU = Tuning(
    large=Blocks(across=8, down=1, rows=16, columns=8, depth=4),
    small=Blocks(across=8, down=1, rows=4, columns=1, depth=4),
)


def slab_length(inner: Axis, forms: Sequence[Form]) -> int:
    """Return how much of the inner dimension, whose strides are (out, a, b), a slab takes."""
    reaches = zip(_reaches(forms), inner.strides, strict=True)
    return min([SLAB, *(reach // abs(step) + 1 for reach, step in reaches if step)])


def plan_blocks(
    runtime: Runtime, forms: Sequence[Form], loop: Loop, inner: Axis, partials: int
) -> Plan:
    """Plan (out, a, b), where the loop's axes are the columns, the rows, and then the batch's.

    Slabs are dealt in turn to `partials` results, which follow each other in `out`.
    """
    interface = Interface(("out", "a", "b"), forms)
    blocks = _choose(runtime, loop, forms)
    source = _source(runtime, interface, forms[1][1], forms[0][1], shared=blocks.down > 1)
    plan = []
    for start, count, length in _stretches(inner.size, slab_length(inner, forms), partials):
        slabs = Axis(count, (loop.size, *(step * length for step in inner.strides[1:])))
        offsets = (at + start * step for at, step in zip(loop.offsets, inner.strides, strict=True))
        stretch = Loop((*loop.axes, slabs), tuple(offsets))
        slab, adds = Axis(length, inner.strides), start > 0
        for piece in split(stretch, min(MOST_PRODUCTS // length, MOST_ELEMENTS), _reaches(forms)):
            plan.append(_dispatch(runtime, interface, source, forms, blocks, piece, slab, adds))
    return plan


def _stretches(size: int, slab: int, partials: int) -> Iterator[tuple[int, int, int]]:
    """Yield the start, the count and the length of the slabs that run side by side."""
    whole, rest = divmod(size, slab)
    for first in range(0, whole, partials):
        yield first * slab, min(partials, whole - first), slab
    if rest:
        yield whole * slab, 1, rest


def _reaches(forms: Sequence[Form]) -> list[int]:
    """Return how far apart an operand's positions may be along a slab, and again across a piece."""
    return [
        2**32 if geometry and geometry.packing else MOST_REACH // 2 // dtype.itemsize
        for geometry, dtype in forms
    ]


def _choose(runtime: Runtime, loop: Loop, forms: Sequence[Form]) -> Blocks:
    large, small = CPU if runtime.physical.kind == "software" else GPU
    limits = runtime.limits
    most = min(limits.max_workgroup_invocations, limits.max_workgroup_size[0])
    large = large._replace(down=min(large.down, most // large.across))
    # More columns take twice as long to compile, which only wide results of whole words repay.
    if forms[1][1].itemsize != 4 or loop.axes[0].size < 2 * large.across * large.columns:
        large = large._replace(columns=min(large.columns, 4))
    width, height = large.across * large.columns, large.down * large.rows
    if 2 * loop.axes[0].size <= width or 2 * loop.axes[1].size <= height:
        return small
    if large.down == 1:  # every load is unrolled, and a texture's is a lot of code
        return small if any(geometry and geometry.packing for geometry, _ in forms) else large
    step_bytes = (width + height + 2) * max(forms[1][1].itemsize, 4)
    while large.depth * step_bytes > limits.max_shared_memory_size:
        large = large._replace(depth=large.depth // 2)
    return large


def _dispatch(
    runtime: Runtime,
    interface: Interface,
    source: str,
    forms: Sequence[Form],
    blocks: Blocks,
    piece: Loop,
    slab: Axis,
    adds: bool,
) -> Dispatch:
    columns, rows, *batch = piece.axes
    # One batch axis even where there is none, so that both take the same pipeline.
    batch = [axis for axis in batch if axis.size > 1] or [Axis(1, (0, 0, 0))]
    whole = Loop((slab, columns, rows, *batch), piece.offsets)
    bases = [
        0 if geometry and geometry.packing else whole.view(number).bounds[0] & -PLAN_PERIOD
        for number, (geometry, _) in enumerate(forms)
    ]
    counts = [
        -(-columns.size // (blocks.across * blocks.columns)),
        -(-rows.size // (blocks.down * blocks.rows)),
        *(axis.size for axis in batch),
    ]
    words = [*interface.words, prod(counts), rows.size, columns.size, slab.size, *slab.strides[1:]]
    words += [at - base for at, base in zip(piece.offsets, bases, strict=True)]
    for axis, count in zip(whole.axes[1:], counts, strict=True):
        words += [*axis.strides, *divisor(count)]
    del words[-2:]  # nothing is divided by the last axis's count
    constants = [len(batch), blocks.rows, blocks.columns, blocks.depth, blocks.across, adds]
    if blocks.down > 1:
        constants += [_along_k(slab, rows, 1), _along_k(slab, columns, 2)]
    else:
        constants += [_chunks(whole.view(2), forms[2], blocks)]
    # A block reads its rows of `a` and its columns of `b`.
    sides = blocks.across * blocks.columns + blocks.down * blocks.rows
    moved = prod(counts) * sides * slab.size * forms[1][1].itemsize
    return Dispatch(
        runtime,
        interface.pipeline(
            runtime, "matmul", source, words, blocks.across * blocks.down, constants
        ),
        interface.slots,
        words,
        groups=prod(counts),
        shifts=[base * dtype.itemsize for base, (_, dtype) in zip(bases, forms, strict=True)],
        outputs=1,
        work=moved + piece.size * forms[0][1].itemsize,
    )


def _along_k(slab: Axis, side: Axis, number: int) -> bool:
    return abs(slab.strides[number]) < abs(side.strides[number])


def _chunks(view: Geometry, form: Form, blocks: Blocks) -> int:
    """Return CHUNKS of registers.glsl, for a view of `b` that ends with the columns and k."""
    geometry, dtype = form
    if (geometry and geometry.packing) or dtype.itemsize > 4 or view.offset % 4:
        return 0
    *batch, across, along = view.strides
    if any(step % 4 for step in batch):
        return 0
    if across == 1 and (along | view.sizes[-2] | blocks.columns) % 4 == 0:
        return 1
    return 2 if along == 1 and (across | blocks.depth) % 4 == 0 else 0


def _source(
    runtime: Runtime, interface: Interface, dtype: DType, out: DType, *, shared: bool
) -> str:
    lines = [
        *interface.head(runtime),
        *interface.declarations(),
        '#include "values.glsl"',
        f"#define VALUE {value_type(dtype)}",
        f"VALUE plus(VALUE a, VALUE b) {{ return {expression(ops.add, dtype)}; }}",
        f"VALUE times(VALUE a, VALUE b) {{ return {expression(ops.multiply, dtype)}; }}",
        f"VALUE decode({bits_type(dtype)} bits) {{ return {decode('bits', dtype)}; }}",
        f"VALUE decode_out({bits_type(out)} bits) {{ return {decode('bits', out)}; }}",
        f"{bits_type(out)} encode(VALUE value) {{ return {encode('value', out)}; }}",
        '#include "matmul/block.glsl"',
        f'#include "matmul/{"shared" if shared else "registers"}.glsl"',
    ]
    return "\n".join(lines) + "\n"
