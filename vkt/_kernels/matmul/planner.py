"""Plans for the blocked matrix product in shaders/matmul."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..._dtypes import DType, float16
from ..._layout.geometry import Geometry
from ..._layout.loops import Axis, Loop
from ..._storage.operand import Form
from ..._vulkan.cooperative import MatrixShape
from ..._vulkan.runtime import Runtime
from ..elementwise import ops
from ..elementwise.evaluation import glsl_of
from ..elementwise.values import decode, encode, value_type
from ..launch.builder import DispatchBuilder, constants_of
from ..launch.cooperative import extents, shared_bytes
from ..launch.interface import Interface, bits_type
from ..launch.plan import Dispatch, Plan
from ..launch.splitting import items_of, pieces, reaches
from ..launch.tuning import tuning_for
from ..launch.variants import Blocks

# An invocation adds at most this many products in a row, which bounds its rounding error and its
# loop. A longer inner dimension is cut into slabs.
SLAB = 1024
# In one dispatch: enough to fill a large GPU, and well under a second on a weak one.
MAX_PRODUCTS = 2**31

_ELEMENT = MatrixShape(1, 1, 1, 1)


class _Variant(NamedTuple):
    blocks: Blocks
    shape: MatrixShape | None = None  # of cooperative matrices

    @property
    def shader(self) -> str:
        return "cooperative" if self.shape else "shared" if self.blocks.down > 1 else "registers"

    @property
    def workgroup(self) -> int:
        return self.blocks.across * self.blocks.down * (self.shape.subgroup if self.shape else 1)

    @property
    def sides(self) -> tuple[int, int]:
        """The columns and the rows of a workgroup's block."""
        height, width, _ = extents(self.shape or _ELEMENT, self.blocks)
        return width, height

    def is_mostly_empty(self, loop: Loop) -> bool:
        return any(2 * n <= side for (n, _), side in zip(loop.axes, self.sides, strict=False))


def slab_length(inner: Axis, forms: Sequence[Form]) -> int:
    """Return how much of the inner dimension, whose strides are (out, a, b), a slab takes."""
    limits = zip(reaches(items_of(forms), 2), inner.strides, strict=True)
    return min([SLAB, *(reach // abs(step) + 1 for reach, step in limits if step)])


def plan_blocks(
    runtime: Runtime, forms: Sequence[Form], loop: Loop, inner: Axis, partials: int
) -> Plan:
    """Plan (out, a, b), where the loop's axes are the columns, the rows, and then the batch's.

    Slabs go round-robin to `partials` results, which follow each other in `out`.
    """
    interface = Interface(("out", "a", "b"), forms)
    variant = _choose(runtime, loop, forms)
    lines = _source(interface, forms[1][1], forms[0][1], variant.shader)
    name = "matmul_cooperative" if variant.shape else "matmul"
    builder = DispatchBuilder(runtime, name, interface, lines, cooperative=bool(variant.shape))
    plan = []
    for start, count, length in _stretches(inner.size, slab_length(inner, forms), partials):
        slabs = Axis(count, (loop.size, *(step * length for step in inner.strides[1:])))
        offsets = (at + start * step for at, step in zip(loop.offsets, inner.strides, strict=True))
        stretch = Loop((*loop.axes, slabs), tuple(offsets))
        slab, adds = Axis(length, inner.strides), start > 0
        for piece, shifts in pieces(stretch, items_of(forms), MAX_PRODUCTS // length, slab):
            plan.append(_dispatch(builder, forms, variant, piece, shifts, slab, adds))
    return plan


def _stretches(size: int, slab: int, partials: int) -> Iterator[tuple[int, int, int]]:
    """Yield the start, the count and the length of the slabs that run side by side."""
    whole, rest = divmod(size, slab)
    for first in range(0, whole, partials):
        yield first * slab, min(partials, whole - first), slab
    if rest:
        yield whole * slab, 1, rest


def _choose(runtime: Runtime, loop: Loop, forms: Sequence[Form]) -> _Variant:
    tuning, dtype = tuning_for(runtime), forms[1][1]
    if tuning.matrices and dtype == float16:
        by_matrices = _Variant(tuning.matrices, runtime.matrix_shape)
        if not by_matrices.is_mostly_empty(loop):
            return by_matrices
    large, small = tuning.large, _Variant(tuning.small)
    # More columns take twice as long to compile, which only wide results of whole words repay.
    if dtype.itemsize != 4 or loop.axes[0].size < 2 * large.across * large.columns:
        large = large._replace(columns=min(large.columns, 4))
    if _Variant(large).is_mostly_empty(loop):
        return small
    if large.down == 1:  # every load is unrolled, and a texture's is a lot of code
        return small if any(map(_is_texture, forms)) else _Variant(large)
    step_bytes = (sum(_Variant(large).sides) + 2) * max(dtype.itemsize, 4)
    while large.depth * step_bytes > runtime.limits.max_shared_memory_size:
        large = large._replace(depth=large.depth // 2)
    return _Variant(large)


def _is_texture(form: Form) -> bool:
    return bool(form[0] and form[0].packing)


def _dispatch(
    builder: DispatchBuilder,
    forms: Sequence[Form],
    variant: _Variant,
    piece: Loop,
    shifts: Sequence[int],
    slab: Axis,
    adds: bool,
) -> Dispatch:
    columns, rows, *batch = piece.axes
    # One batch axis even where there is none, so that both take the same pipeline.
    batch = [axis for axis in batch if axis.size > 1] or [Axis(1, (0, 0, 0))]
    whole = Loop((slab, columns, rows, *batch), piece.offsets)
    width, height = variant.sides
    across = columns._replace(size=-(-columns.size // width))
    down = rows._replace(size=-(-rows.size // height))
    grid = Loop((across, down, *batch), piece.offsets)
    sizes = {"row_count": rows.size, "column_count": columns.size, "length_of_k": slab.size}
    parameters = {"block_count": grid.size, "k_strides": slab.strides[1:], "adds_to_out": adds}
    # A block reads its rows of `a` and its columns of `b`.
    moved = grid.size * (width + height) * slab.size * forms[1][1].itemsize
    return builder.dispatch(
        {**sizes, **parameters},
        constants_of(variant.blocks) | _variant_constants(variant, whole, forms),
        grid,
        shifts,
        threads=grid.size * variant.workgroup,
        workgroup=variant.workgroup,
        work=moved + piece.size * forms[0][1].itemsize,
    )


def _variant_constants(variant: _Variant, whole: Loop, forms: Sequence[Form]) -> dict[str, int]:
    """Return those of its shader, for a loop over k, the columns, the rows and the batch."""
    if variant.shader == "registers":
        return {"CHUNKS": _chunks(whole.view(2), forms[2], variant.blocks)}
    slab, columns, rows, *_ = whole.axes
    constants: dict[str, int] = {}
    for name, number, side in ("A", 1, rows), ("B", 2, columns):
        along_k = abs(slab.strides[number]) < abs(side.strides[number])
        constants[f"{name}_ALONG_K"] = along_k
        if variant.shape:
            step = (slab if along_k else side).strides[number]
            constants[f"{name}_DENSE"] = step == 1 and not _is_texture(forms[number])
    if shape := variant.shape:
        constants |= {"M": shape.rows, "N": shape.columns, "K": shape.depth}
        constants["SUBGROUP"] = shape.subgroup
        constants["SHARED_RUNS"] = shared_bytes(shape, variant.blocks) // 16
    return constants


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


def _source(interface: Interface, dtype: DType, out: DType, shader: str) -> list[str]:
    return [
        *interface.declarations(),
        '#include "values.glsl"',
        f"#define VALUE {value_type(dtype)}",
        f"VALUE plus(VALUE a, VALUE b) {{ return {glsl_of(ops.add, dtype)}; }}",
        f"VALUE times(VALUE a, VALUE b) {{ return {glsl_of(ops.multiply, dtype)}; }}",
        f"VALUE decode({bits_type(dtype)} bits) {{ return {decode('bits', dtype)}; }}",
        f"VALUE decode_out({bits_type(out)} bits) {{ return {decode('bits', out)}; }}",
        f"{bits_type(out)} encode(VALUE value) {{ return {encode('value', out)}; }}",
        '#include "matmul/block.glsl"',
        f'#include "matmul/{shader}.glsl"',
    ]
