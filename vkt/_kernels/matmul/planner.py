"""Plans for the blocked matrix product in shaders/matmul."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import gcd
from typing import NamedTuple

from ..._dtypes import DType, float16, kind_of
from ..._layout.geometry import Geometry
from ..._layout.loops import Axis, Loop
from ..._storage.operand import Form
from ..._vulkan.runtime import Runtime
from ..elementwise import ops
from ..elementwise.evaluation import glsl_of
from ..elementwise.values import decode, encode, value_type
from ..launch.builder import DispatchBuilder, constants_of
from ..launch.cooperative import shared_bytes
from ..launch.interface import Interface, bits_type, uses_lines
from ..launch.plan import Dispatch, Plan
from ..launch.splitting import items_of, pieces, reaches
from ..launch.variants import Blocks
from .choice import Variant, choose, is_plain_float32, is_texture, within_registers

# An invocation adds at most this many products in a row, which bounds its rounding error and its
# loop. A longer inner dimension is cut into slabs.
SLAB = 1024
# In one dispatch: well under a second on a weak GPU.
MAX_PRODUCTS = 2**31
# A discrete card takes this many times as many float32 products, which it needs to be filled.
_DISCRETE = 8
# A smaller result cannot fill a GPU, so its slabs of the inner dimension run side by side.
ENOUGH_SUMS = 2**18
# Nor can fewer invocations of a GPU's kernels, so their slabs are also made shorter, down to a
# length that still outweighs storing and adding their sums.
ENOUGH_INVOCATIONS, _SHORTEST_SLAB = 2**15, 128

_FRACTIONS = {"f": 23, "e": 10, "E": 7}  # by a dtype's character; E is bfloat16
_NAMES = {"cooperative": "matmul_cooperative", "vector": "matmul_vector", "lines": "matmul_lines"}
# c + a b, by the kind of dtype. lavapipe fuses a product with a sum only when told to.
_FUSED = {"f": "fma(a, b, c)", "c": "fma(VALUE(-a.y, a.y), b.yx, fma(a.xx, b, c))"}


class Slabs(NamedTuple):
    """How the inner dimension is cut. Slabs go round-robin to `partials` results."""

    length: int
    partials: int


def slabs_of(runtime: Runtime, forms: Sequence[Form], loop: Loop, inner: Axis) -> Slabs:
    """The cut depends only on the shapes and the tuning, and so does the order of each sum."""
    wanted, variant = ENOUGH_SUMS // loop.size, choose(runtime, loop, forms)
    longest = SLAB * (variant.workgroup if variant.shader == "lines" else 1)
    limits = zip(reaches(items_of(forms), 2), inner.strides, strict=True)
    length = min([longest, *(reach // abs(step) + 1 for reach, step in limits if step)])
    if variant.shader not in ("registers", "lines"):
        room = ENOUGH_INVOCATIONS // (variant.grid(loop).size * variant.workgroup)
        parts = min(room, inner.size // _SHORTEST_SLAB)
        if parts > 1:
            # A power of two divides most sizes. What is left over takes one more dispatch.
            even = inner.size >> parts.bit_length() - 1 & -variant.steps
            length, wanted = min(length, even), max(wanted, room)
    return Slabs(length, max(min(inner.size // length, wanted), 1))


def most_products(runtime: Runtime, forms: Sequence[Form]) -> int:
    """Return the most that one dispatch may work out."""
    quick = runtime.physical.kind == "discrete" and is_plain_float32(forms)
    return MAX_PRODUCTS * (_DISCRETE if quick else 1)


def tiles_keep_subnormals(runtime: Runtime) -> bool:
    """Tell whether that is free. It lets tiles take an epilogue, which must keep them.

    AMD's GCN, which has only subgroups of 64, has a quick multiply-add that flushes them.
    """
    return runtime.physical.subgroups.smallest < 64


def plan_blocks(
    runtime: Runtime, forms: Sequence[Form], loop: Loop, inner: Axis, slabs: Slabs
) -> Plan:
    """Plan (out, a, b), where the loop's axes are the columns, the rows, and then the batch's.

    The partial results follow each other in `out`.
    """
    interface = Interface(("out", "a", "b"), forms)
    variant, most = choose(runtime, loop, forms), most_products(runtime, forms)
    has_tiles = variant.shader in ("shared", "cooperative")
    builder = DispatchBuilder(
        runtime,
        _NAMES.get(variant.shader, "matmul"),
        interface,
        _source(runtime, interface, variant.shader),
        cooperative=bool(variant.shape),
        subnormals=not has_tiles or tiles_keep_subnormals(runtime),
    )
    plan = []
    for start, count, length in _stretches(inner.size, *slabs):
        beside = Axis(count, (loop.size, *(step * length for step in inner.strides[1:])))
        offsets = (at + start * step for at, step in zip(loop.offsets, inner.strides, strict=True))
        stretch = Loop((*loop.axes, beside), tuple(offsets))
        slab, adds = Axis(length, inner.strides), start > 0
        final = slabs.partials == 1 and start + length == inner.size
        for piece, shifts in pieces(stretch, items_of(forms), most // length, slab):
            plan.append(_dispatch(builder, forms, variant, piece, shifts, slab, adds, final))
    return plan


def _stretches(size: int, slab: int, partials: int) -> Iterator[tuple[int, int, int]]:
    """Yield the start, the count and the length of the slabs that run side by side."""
    whole, rest = divmod(size, slab)
    for first in range(0, whole, partials):
        yield first * slab, min(partials, whole - first), slab
    if rest:
        yield whole * slab, 1, rest


def _dispatch(
    builder: DispatchBuilder,
    forms: Sequence[Form],
    variant: Variant,
    piece: Loop,
    shifts: Sequence[int],
    slab: Axis,
    adds: bool,
    final: bool,
) -> Dispatch:
    columns, rows, *batch = piece.axes
    # One batch axis even where there is none, so that both take the same pipeline.
    batch = [axis for axis in batch if axis.size > 1] or [Axis(1, (0, 0, 0))]
    whole = Loop((slab, columns, rows, *batch), piece.offsets)
    grid = variant.grid(Loop((columns, rows, *batch), piece.offsets))
    if variant.shader == "shared":
        wide = _variant_constants(variant, whole, forms)
        variant = within_registers(variant, wide["CHUNK_a"], wide["CHUNK_b"])
    sizes = {"row_count": rows.size, "column_count": columns.size, "length_of_k": slab.size}
    parameters = {"block_count": grid.size, "k_strides": slab.strides[1:], "adds_to_out": adds}
    # A block reads its rows of `a` and its columns of `b`. In shared.glsl narrow ones take as long.
    itemsize = max(forms[2][1].itemsize, 4 if variant.shader == "shared" else 1)
    moved = grid.size * sum(variant.sides) * slab.size * itemsize
    return builder.dispatch(
        {**sizes, **parameters},
        constants_of(variant.blocks) | _variant_constants(variant, whole, forms),
        grid,
        shifts,
        threads=grid.size * variant.workgroup,
        workgroup=variant.workgroup,
        work=moved + piece.size * forms[0][1].itemsize,
        final=final,
    )


def _variant_constants(variant: Variant, whole: Loop, forms: Sequence[Form]) -> dict[str, int]:
    """Return those of its shader, for a loop over k, the columns, the rows and the batch."""
    if variant.shader == "registers":
        return {"CHUNKS": _chunks(whole.view(2), forms[2], variant.blocks)}
    if variant.shader == "lines":
        return {
            f"FRACTION_{name}": _FRACTIONS[dtype.char]
            for name, (_, dtype) in zip("ab", forms[1:], strict=True)
        }
    if variant.shader == "vector":
        along_k = _chunk(whole, 1, forms[1], 0, variant.blocks.depth)
        return {
            "CHUNK_a": along_k,
            "CHUNK_b": _chunk(whole, 2, forms[2], 1, variant.blocks.columns),
        }
    (slab, columns, rows, *_), (width, height) = whole.axes, variant.sides
    constants: dict[str, int] = {"STORES_CHUNKS": _chunk(whole, 0, forms[0], 1, 4) == 4}
    for name, number, side, axis, extent in ("a", 1, rows, 2, height), ("b", 2, columns, 1, width):
        along_k = abs(slab.strides[number]) < abs(side.strides[number])
        line = (0, variant.steps) if along_k else (axis, extent)
        constants[f"ALONG_K_{name}"] = along_k
        constants[f"CHUNK_{name}"] = _chunk(whole, number, forms[number], *line)
    if shape := variant.shape:
        constants |= {"M": shape.rows, "N": shape.columns, "K": shape.depth}
        constants["SUBGROUP"] = shape.subgroup
        constants["SHARED_RUNS"] = shared_bytes(shape, variant.blocks) // 16
    return constants


def _chunk(loop: Loop, number: int, form: Form, axis: int, most: int) -> int:
    """Return how many neighbours along an axis make an aligned access that crosses no edge."""
    (size, strides), itemsize = loop.axes[axis], form[1].itemsize
    if strides[number] != 1 or is_texture(form):
        return 1
    others = (
        each.strides[number] for i, each in enumerate(loop.axes) if i != axis and each.size > 1
    )
    chunk = gcd(most, 16 // itemsize, size, loop.offsets[number], *others)
    return chunk if chunk * itemsize >= 4 else 1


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


def _decoding(runtime: Runtime, dtype: DType) -> str:
    if dtype == float16 and uses_lines(runtime):
        return "unpackHalf2x16(bits).x"  # which keeps subnormals there; see lines.glsl
    return decode("bits", dtype)


def _source(runtime: Runtime, interface: Interface, shader: str) -> list[str]:
    out, dtype, _ = dtypes = [dtype for _, dtype in interface.forms]
    fused = _FUSED.get(kind_of(dtype)) or f"plus(c, {glsl_of(ops.multiply, dtype)})"
    return [
        *interface.declarations(),
        '#include "values.glsl"',
        f"#define VALUE {value_type(dtype)}",
        f"VALUE plus(VALUE a, VALUE b) {{ return {glsl_of(ops.add, dtype)}; }}",
        f"VALUE multiply_add(VALUE a, VALUE b, VALUE c) {{ return {fused}; }}",
        *(
            f"VALUE decode_{name}({bits_type(own)} bits) {{ return {_decoding(runtime, own)}; }}"
            for name, own in zip(interface.names, dtypes, strict=True)
        ),
        f"{bits_type(out)} encode(VALUE value) {{ return {encode('value', out)}; }}",
        '#include "matmul/block.glsl"',
        f'#include "matmul/{shader}.glsl"',
    ]
