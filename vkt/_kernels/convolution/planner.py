"""Plans for the implicit products in shaders/convolution."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

from ..._dtypes import DType, float32, float64
from ..._layout.geometry import Geometry, Sizes, row_major
from ..._layout.loops import Axis
from ..._layout.packing import LANES
from ..._storage.operand import PLAN_PERIOD, Form
from ..._vulkan.runtime import Runtime
from ..elementwise.casts import cast
from ..elementwise.values import decode, encode, value_type
from ..launch.builder import DispatchBuilder, constants_of
from ..launch.cooperative import shared_bytes
from ..launch.interface import Interface, bits_type, divisor
from ..launch.plan import Dispatch, Plan
from ..launch.splitting import items_of, reaches
from ..launch.tuning import tuning_for
from ..matmul.planner import most_products, tiles_keep_subnormals
from .choice import Variant, choose
from .nests import (
    K_START,
    OUT,
    WINDOW,
    A,
    B,
    Kind,
    Nest,
    Side,
    Window,
    arranged,
    by_groups,
    chunk_along,
    inner_pieces,
    nests_of,
    outer_pieces,
    size_of,
)

# An invocation adds at most this many products, which bounds its rounding error and its loop.
# It is more than a 3 x 3 kernel has over 1,024 channels, so that most layers take one pass.
LONGEST_SLAB = 2**14
# Fewer invocations leave a device idle, so k is cut into slabs that run side by side, down to a
# length that still outweighs storing and adding their sums.
ENOUGH_INVOCATIONS, SHORTEST_SLAB = 2**16, 128
_ENOUGH_ON_A_CPU, _SHORTEST_ON_A_CPU = 128, 1024

_NAMES = "out", "a", "b", "bias"
_SHADERS = {
    "direct": "convolution/direct.glsl",
    "depthwise": "convolution/direct.glsl",
    "tiles": "matmul/shared.glsl",
    "cooperative": "matmul/cooperative.glsl",
}


class Planned(NamedTuple):
    plan: Plan
    partials: int = 0  # it leaves this many wide results, which are yet to be added up


class _Part(NamedTuple):
    """A nest, with what decides how it is worked out."""

    nest: Nest
    extents: Sizes  # of `b`, along the axes that have padding
    variant: Variant


def plan_convolution(runtime: Runtime, kind: Kind, window: Window, *forms: Form) -> Planned:
    """Plan (out, a, b) and perhaps a bias, broadcast to `out`. A texture must be in whole texels.

    Partial results follow each other, each laid out as `out` is, or row-major for a texture.
    """
    parts = _parts(runtime, kind, window, forms)
    count = max(_slabs_wanted(runtime, part, forms) for part in parts)
    out = _views(forms)[OUT]
    if count > 1:
        partial = row_major(out.sizes) if out.packing else out
        forms = (partial, sum_dtype(forms)), *forms[1:]
        parts = _parts(runtime, kind, window, forms)
    interface, plan = Interface(_NAMES[: len(forms)], forms), []
    for part in parts:
        plan += _plan_part(runtime, interface, part, count)
    return Planned(plan, count if count > 1 else 0)


def is_depthwise(kind: Kind, window: Window, out: Sizes) -> bool:
    return kind != "weight" and out[1] == window.groups > 1


def sum_dtype(forms: Sequence[Form]) -> DType:
    return float64 if any(dtype == float64 for _, dtype in forms) else float32


def _views(forms: Sequence[Form]) -> list[Geometry]:
    return [geometry for geometry, _ in forms if geometry is not None]


def _reaches(forms: Sequence[Form]) -> list[int]:
    """Half is for k, and half for the result."""
    return reaches(items_of(forms), 2)


def _parts(runtime: Runtime, kind: Kind, window: Window, forms: Sequence[Form]) -> list[_Part]:
    views, parts = _views(forms), []
    b, depthwise = views[B], is_depthwise(kind, window, views[OUT].sizes)
    for each in nests_of(kind, window, views):
        nest, extents = arranged(
            by_groups(each) if depthwise else each, b.sizes[2:], b.strides[1] if b.packing else None
        )
        variant, nest = choose(runtime, kind, nest, forms, depthwise)
        parts.append(_Part(nest, extents, variant))
    return parts


def _slabs_wanted(runtime: Runtime, part: _Part, forms: Sequence[Form]) -> int:
    """The cut depends only on the shapes and the tuning, and so does the order of each sum."""
    lengths = [size_of(piece.inner) for piece in inner_pieces(part.nest, _reaches(forms))]
    needed = len(lengths) * -(-max(lengths) // LONGEST_SLAB)
    if _views(forms)[OUT].packing:
        return max(needed, 1)
    enough, shortest = ENOUGH_INVOCATIONS, SHORTEST_SLAB
    if not tuning_for(runtime).shared_tiles:
        enough, shortest = _ENOUGH_ON_A_CPU, _SHORTEST_ON_A_CPU
    room = enough // (prod(part.variant.grid(part.nest)) * part.variant.workgroup)
    return max(needed, min(room, sum(lengths) // shortest), 1)


def _plan_part(runtime: Runtime, interface: Interface, part: _Part, count: int) -> list[Dispatch]:
    forms, (nest, _, variant) = interface.forms, part
    builder = DispatchBuilder(
        runtime,
        f"convolution_{variant.name}",
        interface,
        _source(interface, _SHADERS[variant.name]),
        cooperative=variant.name == "cooperative",
        subnormals=not variant.has_tiles or tiles_keep_subnormals(runtime),
    )
    most = most_products(runtime, [forms[OUT], (None, sum_dtype(forms)), *forms[A:]])
    pieces, size, plan = inner_pieces(nest, _reaches(forms)), _views(forms)[OUT].size, []
    each, steps = count // len(pieces), variant.extents[2]
    for number, piece in enumerate(pieces):
        slabs = each if number + 1 < len(pieces) else count - number * each
        # Even where no tap reaches, only the first slab may start at 0, since that has the bias.
        length = max(-(-size_of(piece.inner) // (slabs * steps)), 1) * steps
        strides, start = [0] * len(piece.start), list(piece.start)
        strides[OUT], strides[K_START] = size, length
        start[OUT] += number * each * size
        beside = (*piece.batch, Axis(slabs, tuple(strides))) if slabs > 1 else piece.batch
        whole = piece._replace(batch=beside, start=tuple(start))
        # A mostly empty block takes as long as a full one.
        height, width, _ = variant.extents
        room = most // max(length, 32) * nest.size // (prod(variant.grid(nest)) * height * width)
        for cut in outer_pieces(whole, max(room, height * width), _reaches(forms)):
            plan.append(_dispatch(builder, part._replace(nest=cut), length, not number, count == 1))
    return plan


def _dispatch(
    builder: DispatchBuilder, part: _Part, slab: int, first: bool, final: bool
) -> Dispatch:
    forms, variant = builder.interface.forms, part.variant
    nest, extents, shifts = _rebased(part, forms)
    (across, down, batch), (height, width, _) = variant.grid(nest), variant.extents
    blocks = across * down * batch
    parameters = {
        "block_count": blocks,
        "blocks_across": divisor(across),
        "blocks_down": divisor(down),
        "row_count": size_of(nest.rows),
        "column_count": size_of(nest.columns),
        "length_of_k": size_of(nest.inner),
        "slab_length": slab,
        "starts_sums": first,
        "extent": (*extents, 0, 0, 0)[:3],
    }
    constants = {
        "FIRST_COLUMN_AXIS": len(nest.inner),
        "FIRST_ROW_AXIS": len(nest.inner + nest.columns),
        "FIRST_BATCH_AXIS": len(nest.inner + nest.columns + nest.rows),
        "PADDED_AXES": len(extents),
        **constants_of(variant.blocks),
        **(_tile_constants if variant.has_tiles else _direct_constants)(nest, variant, forms),
    }
    loop = nest.loop
    # Without a barrier, a block's time goes by its multiply-adds and not by its loads.
    moved = blocks * slab * (4 * (height + width) if variant.has_tiles else height * width)
    return builder.dispatch(
        parameters,
        constants,
        loop._replace(axes=tuple(axis._replace(size=axis.size or 1) for axis in loop.axes)),
        shifts,
        threads=blocks * variant.workgroup,
        workgroup=variant.workgroup,
        work=moved + nest.size * forms[OUT][1].itemsize,
        final=final,
    )


def _rebased(part: _Part, forms: Sequence[Form]) -> tuple[Nest, list[int], list[int]]:
    """Count positions and indices from the lowest that a dispatch reaches, to fit 32 bits.

    Return the nest, the extents of its padded axes, and the shifts of the buffers in bytes.
    """
    nest, extents, shifts = part.nest, [], []
    loop, start = nest.loop, list(nest.start)
    for number, view in enumerate(_views(forms)):
        lowest = loop.view(number).bounds[0]
        if number in (A, B):  # the shader may read position 0, so that is kept out of the padding
            lowest = min(max(lowest, view.bounds[0]), view.bounds[1])
        base = 0 if view.packing else lowest & -PLAN_PERIOD
        start[number] -= base
        shifts.append(base * forms[number][1].itemsize)
    for number, extent in enumerate(part.extents, WINDOW):
        low, high = loop.view(number).bounds
        start[number] -= max(low, 0)
        extents.append(max(min(high + 1, extent) - max(low, 0), 0))
    return nest._replace(start=tuple(start)), extents, shifts


def _direct_constants(nest: Nest, variant: Variant, forms: Sequence[Form]) -> dict[str, int]:
    (out, _, b, *_), blocks, depthwise = _views(forms), variant.blocks, variant.name == "depthwise"
    runs = not depthwise and nest.inner[0].size % blocks.depth == 0
    if b.packing:
        chunk = LANES if depthwise else blocks.depth
    elif depthwise:
        chunk = chunk_along(nest, "rows", B, forms[B][1].itemsize, blocks.rows)
    else:
        chunk = chunk_along(nest, "inner", B, forms[B][1].itemsize, blocks.depth if runs else 1)
    aligned = chunk_along(nest, "rows", OUT, forms[OUT][1].itemsize, 4) == 4
    return {
        "DEPTHWISE": depthwise,
        "IN_RUNS": runs,
        "SLIDES": runs and any(nest.inner[0].strides[WINDOW:]),
        "CHUNK_b": chunk,
        "STORES_CHUNKS": aligned or bool(out.packing),
        "WHOLE_BLOCKS": len(nest.rows) == 1 and nest.rows[0].size % blocks.rows == 0,
    }


def _tile_constants(nest: Nest, variant: Variant, forms: Sequence[Form]) -> dict[str, int]:
    (height, width, steps), shape = variant.extents, variant.shape
    stores = chunk_along(nest, "columns", OUT, forms[OUT][1].itemsize, 4) == 4
    constants: dict[str, int] = {"STORES_CHUNKS": stores}
    sides: list[tuple[int, Side, int]] = [(A, "rows", height), (B, "columns", width)]
    line: Side
    for number, side, extent in sides:
        name, itemsize = _NAMES[number], forms[number][1].itemsize
        along_k = _nearby(nest.inner[0], number) > _nearby(getattr(nest, side)[0], number)
        line, most = ("inner", steps) if along_k else (side, extent)
        load = chunk_along(nest, line, number, itemsize, most)
        constants |= {f"ALONG_K_{name}": along_k, f"LOAD_{name}": load}
        constants[f"CHUNK_{name}"] = 8 if variant.name == "cooperative" else load
    if variant.name == "cooperative":
        constants |= {"M": shape.rows, "N": shape.columns, "K": shape.depth}
        constants["SUBGROUP"] = shape.subgroup
        constants["SHARED_RUNS"] = shared_bytes(shape, variant.blocks) // 16
    return constants


def _nearby(axis: Axis, number: int) -> float:
    """Return how many of a tensor's elements along an axis share a line of the cache."""
    return min(axis.size, 32 / max(abs(axis.strides[number]), 1))


def _source(interface: Interface, shader: str) -> list[str]:
    (_, out), *inputs = forms = interface.forms
    wide = sum_dtype(forms)
    result = encode("value", wide)
    decoders = (
        f"VALUE decode_{name}({bits_type(dtype)} bits) {{ return {decode('bits', dtype, wide)}; }}"
        for name, (_, dtype) in zip(interface.names[1:], inputs, strict=True)
    )
    return [
        *interface.declarations(),
        '#include "values.glsl"',
        f"#define TENSORS {len(forms)}",
        f"#define A_BYTES {forms[A][1].itemsize}",
        f"#define VALUE {value_type(wide)}",
        f"#define OUT_BITS {bits_type(out)}",
        *decoders,
        f"OUT_BITS encode(VALUE value) {{ return {cast(result, wide, out)}; }}",
        '#include "convolution/nest.glsl"',
        f'#include "{shader}"',
    ]
