"""Which shader works out a convolution, and in blocks of what size."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Literal, NamedTuple

from ..._dtypes import float16
from ..._layout.packing import LANES
from ..._storage.operand import Form
from ..._vulkan.cooperative import MatrixShape
from ..._vulkan.runtime import Runtime
from ..launch.cooperative import extents, shared_bytes
from ..launch.tuning import tuning_for
from ..launch.variants import Blocks
from ..matmul.choice import is_texture
from .nests import WINDOW, A, B, Kind, Nest, in_runs, size_of

# Of direct.glsl, on a GPU.
DIRECT = Blocks(across=64, down=1, rows=8, columns=2, depth=4)
DEPTHWISE = Blocks(across=64, down=1, rows=4, columns=2, depth=1)
# A result with at most so many rows to a group is not worth a barrier, unless it is also narrow.
FEW_ROWS = 4
# An invocation keeps fewer sums where the tiles would otherwise be fewer than this.
ENOUGH_TILES = 256
# For an invocation's sums and loads in flight. With more, Apple's and Qualcomm's GPUs spill.
_REGISTERS, _LOADS = 88, 16

# On a CPU a gather costs as much as dozens of multiply-adds, so each serves a tall block. A deep
# one is better where gathers take four channels, or where a tall one's `a` outgrows the cache.
_DEEP = Blocks(across=8, down=1, rows=16, columns=1, depth=16)
_TALL = Blocks(across=8, down=1, rows=32, columns=1, depth=8)
_SHALLOW = Blocks(across=8, down=1, rows=32, columns=1, depth=4)
_CPU_DEPTHWISE = Blocks(across=8, down=1, rows=8, columns=1, depth=1)
_CACHED_STEPS = 3000
# Less work than this does not repay the time that large blocks take to compile.
_LIGHT, _LIGHT_PRODUCTS = Blocks(across=8, down=1, rows=16, columns=1, depth=4), 2**23

# How tiles shrink to a narrow or a low result: each field in turn is halved, down to a least value.
_Cuts = tuple[tuple[str, int], ...]
_TILE_CUTS: _Cuts = ("columns", 4), ("across", 8), ("rows", 4), ("down", 4), ("rows", 2)
_MATRIX_CUTS: _Cuts = ("columns", 1), ("rows", 1), ("down", 1)


class Variant(NamedTuple):
    name: Literal["direct", "depthwise", "tiles", "cooperative"]
    blocks: Blocks
    shape: MatrixShape = MatrixShape(1, 1, 1, 1)  # of cooperative matrices

    @property
    def has_tiles(self) -> bool:
        return self.name in ("tiles", "cooperative")

    @property
    def workgroup(self) -> int:
        return self.blocks.across * self.blocks.down * self.shape.subgroup

    @property
    def extents(self) -> tuple[int, int, int]:
        """A workgroup's rows and columns, and its steps along k in a turn of the loop."""
        return extents(self.shape, self.blocks)

    def grid(self, nest: Nest) -> tuple[int, int, int]:
        """Return the counts of blocks across, down and through the batch."""
        height, width, _ = self.extents
        across, down = -(-size_of(nest.columns) // width), -(-size_of(nest.rows) // height)
        return across, down, size_of(nest.batch)

    def but(self, **sizes: int) -> Variant:
        return self._replace(blocks=self.blocks._replace(**sizes))


def choose(
    runtime: Runtime, kind: Kind, nest: Nest, forms: Sequence[Form], depthwise: bool
) -> tuple[Variant, Nest]:
    """Return a variant, and the nest with k in the order that suits it."""
    on_gpu = tuning_for(runtime).shared_tiles
    if depthwise:
        return Variant("depthwise", DEPTHWISE if on_gpu else _CPU_DEPTHWISE), nest
    if is_texture(forms[B]):  # a turn of the loop takes a texel
        blocks = DIRECT if on_gpu else _TALL
        return _direct(blocks._replace(depth=min(nest.inner[0].size, LANES) or 1), nest), nest
    low = size_of(nest.rows) <= FEW_ROWS and size_of(nest.columns) >= DIRECT.across
    if on_gpu and not low and not any(map(is_texture, forms)):
        return _cooperative(runtime, nest, forms) or _tiles(runtime, nest, forms), nest
    choices = [DIRECT] if on_gpu else _on_a_cpu(kind, nest)
    for blocks in choices:
        if nest.inner[0].size % blocks.depth == 0 and kind == "weight":
            return _direct(blocks, nest), nest
        # In a weight's gradient only the samples leave the window still, and they lie far apart.
        if kind != "weight" and (ordered := in_runs(nest, blocks.depth)):
            return _direct(blocks, nest), ordered
    return _direct(choices[-1], nest), nest


def _on_a_cpu(kind: Kind, nest: Nest) -> list[Blocks]:
    """Return blocks in order of merit. The first is taken whose depth divides an axis of k."""
    length = size_of(nest.inner)
    if nest.size * length < _LIGHT_PRODUCTS:
        return [_LIGHT]
    if kind == "weight":
        return [_TALL, _TALL._replace(depth=7), _SHALLOW]
    suits_deep = nest.inner[0].strides[B] == 1 and nest.inner[0].size % _DEEP.depth == 0
    return [*[_DEEP] * (suits_deep or length > _CACHED_STEPS), _TALL, _SHALLOW]


def _direct(blocks: Blocks, nest: Nest) -> Variant:
    return _shrunk(Variant("direct", blocks), nest, (("rows", LANES),))


def _tiles(runtime: Runtime, nest: Nest, forms: Sequence[Form]) -> Variant:
    value_bytes = max(4, *(dtype.itemsize for _, dtype in forms))
    variant = _shrunk(Variant("tiles", tuning_for(runtime).large), nest, _TILE_CUTS)
    for field in "rows", "columns":
        if value_bytes > 4 or prod(variant.grid(nest)) < ENOUGH_TILES:
            variant = variant.but(**{field: min(getattr(variant.blocks, field), 4)})
    if any(axis.strides[WINDOW + 2] for axis in nest.inner):  # a third padded axis's registers
        variant = variant.but(columns=4)
    # Narrow loads in flight take registers beside the sums, and the tiles take shared memory.
    while variant.blocks.depth > 4:
        (height, width, steps), blocks = variant.extents, variant.blocks
        loads = (height + width) * steps // variant.workgroup
        registers = (blocks.rows * blocks.columns + 3 * loads) * value_bytes // 4
        memory = (height + width + 8) * steps * value_bytes + _table_bytes(variant)
        fits = registers <= _REGISTERS and loads <= _LOADS
        if fits and memory <= runtime.limits.max_shared_memory_size:
            break
        variant = variant.but(depth=steps // 2)
    return variant


def _cooperative(runtime: Runtime, nest: Nest, forms: Sequence[Form]) -> Variant | None:
    blocks, shape = tuning_for(runtime).matrices, runtime.matrix_shape
    if not (blocks and shape and forms[A][1] == forms[B][1] == float16):
        return None
    # Windows are gathered an element at a time, which takes the registers of half the sums.
    variant = Variant("cooperative", blocks._replace(columns=min(blocks.columns, 2)), shape)
    variant = _shrunk(variant, nest, _MATRIX_CUTS)
    height, width, _ = variant.extents
    is_filled = 2 * size_of(nest.rows) > height and 2 * size_of(nest.columns) > width
    memory = shared_bytes(shape, variant.blocks) + _table_bytes(variant)
    return variant if is_filled and memory <= runtime.limits.max_shared_memory_size else None


def _table_bytes(variant: Variant) -> int:
    """Of the places that convolution/tiles.glsl notes in shared memory, with their alignment."""
    height, width, steps = variant.extents
    return 4 * (height + steps) + 16 * (width + steps) + 32


def _shrunk(variant: Variant, nest: Nest, cuts: _Cuts) -> Variant:
    """Halve each side of a block for as long as it still covers the result."""
    for field, least in cuts:
        side, axes = (0, nest.rows) if field in ("rows", "down") else (1, nest.columns)
        while (
            2 * size_of(axes) <= variant.extents[side]
            and (value := getattr(variant.blocks, field)) > least
        ):
            variant = variant.but(**{field: value // 2})
    return variant
