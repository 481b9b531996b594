"""Which shader works out a product, and in blocks of what size."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple

from ..._dtypes import float16, kind_of
from ..._layout.loops import Loop
from ..._storage.operand import Form
from ..._vulkan.cooperative import MatrixShape
from ..._vulkan.runtime import Runtime
from ..launch.cooperative import extents
from ..launch.interface import uses_lines
from ..launch.tuning import tuning_for
from ..launch.variants import Blocks

_ELEMENT = MatrixShape(1, 1, 1, 1)
# Of each line of a tile in shared.glsl, in elements.
_PADDING = 4
# A result of at most these columns and rows is not worth a barrier.
_TINY = 32, 16
# For an invocation's sums and loads in flight. With more, Apple's and Qualcomm's GPUs spill.
_REGISTERS = 88

# How a block shrinks to a narrow or a low result: each field in turn is halved, down to a least
# value. Sums go before invocations, which are needed to keep loads in flight.
_Cuts = tuple[tuple[str, int], ...]
_TILE_CUTS: tuple[_Cuts, _Cuts] = (
    (("columns", 4), ("across", 8)),
    (("rows", 4), ("down", 4), ("rows", 2)),
)
_MATRIX_CUTS: tuple[_Cuts, _Cuts] = ((("columns", 1),), (("rows", 1), ("down", 1)))


class Variant(NamedTuple):
    shader: Literal["registers", "shared", "cooperative", "vector", "lines"]
    blocks: Blocks
    shape: MatrixShape | None = None  # of cooperative matrices

    @property
    def workgroup(self) -> int:
        return self.blocks.across * self.blocks.down * (self.shape.subgroup if self.shape else 1)

    @property
    def sides(self) -> tuple[int, int]:
        """The columns and the rows of a workgroup's block."""
        height, width, _ = extents(self.shape or _ELEMENT, self.blocks)
        return width, 1 if self.shader == "vector" else height

    @property
    def steps(self) -> int:
        """Along the inner dimension, in a turn of the loop."""
        height, _, steps = extents(self.shape or _ELEMENT, self.blocks)
        return steps * height if self.shader == "vector" else steps

    def grid(self, loop: Loop) -> Loop:
        """Return the loop over the workgroups, for one over the columns, the rows and the batch."""
        pairs = zip(loop.axes, self.sides, strict=False)
        blocks = (axis._replace(size=-(-axis.size // side)) for axis, side in pairs)
        return Loop((*blocks, *loop.axes[2:]), loop.offsets)

    def is_mostly_empty(self, loop: Loop) -> bool:
        return any(2 * n <= side for (n, _), side in zip(loop.axes, self.sides, strict=False))


_BY_LINES = Variant("lines", Blocks(across=8, down=1, rows=1, columns=1, depth=64))


def choose(runtime: Runtime, loop: Loop, forms: Sequence[Form]) -> Variant:
    """The loop's axes are the columns, the rows, and then the batch's."""
    tuning, dtype = tuning_for(runtime), forms[2][1]
    if loop.axes[1].size == 1 and dtype.itemsize == 2:
        if tuning.vector:
            return Variant("vector", tuning.vector)
        if _suits_lines(runtime, loop, forms[1:]):
            return _BY_LINES
    if tuning.matrices and dtype == forms[1][1] == float16:
        by_matrices = Variant("cooperative", tuning.matrices, runtime.matrix_shape)
        by_matrices = _shrunk(by_matrices, loop, _MATRIX_CUTS)
        if not by_matrices.is_mostly_empty(loop):
            return by_matrices
    large, small = tuning.large, Variant("registers", tuning.small)
    if large.down > 1:
        tiny = all(n <= most for (n, _), most in zip(loop.axes, _TINY, strict=False))
        return small if tiny else _tiles(runtime, large, loop, forms)
    # More columns take twice as long to compile, which only wide results of whole words repay.
    if dtype.itemsize != 4 or loop.axes[0].size < 2 * large.across * large.columns:
        large = large._replace(columns=min(large.columns, 4))
    chosen = Variant("registers", large)
    # Every load is unrolled, and a texture's is a lot of code.
    return small if chosen.is_mostly_empty(loop) or any(map(is_texture, forms)) else chosen


def within_registers(variant: Variant, chunk_a: int, chunk_b: int) -> Variant:
    """Make the tiles of shared.glsl shallower if their loads, of so many elements, are too many."""
    blocks, (width, height) = variant.blocks, variant.sides
    loads = (height // chunk_a + width // chunk_b) * blocks.depth // variant.workgroup
    # Each load in flight keeps its result and an address of two words.
    if blocks.rows * blocks.columns + 3 * loads <= _REGISTERS or blocks.depth <= 4:
        return variant
    return variant._replace(blocks=blocks._replace(depth=blocks.depth // 2))


def suits_vector(runtime: Runtime, loop: Loop, length: int, factors: Sequence[Form]) -> bool:
    """Tell whether the result is one row or column that vector.glsl or lines.glsl can work out.

    On a GPU, the reduction kernel is as good where the matrix has its neighbours along the inner
    dimension.
    """
    short, (size, (_, *strides)) = sorted(loop.axes[:2])
    if short.size > 1 or strides.count(0) != 1 or factors[not strides[0]][1].itemsize != 2:
        return False
    if blocks := tuning_for(runtime).vector:
        variant, suits = Variant("vector", blocks), 1 in strides
    else:
        variant, suits = _BY_LINES, _suits_lines(runtime, loop, factors)
    return suits and size >= variant.sides[0] and length >= variant.steps


def _suits_lines(runtime: Runtime, loop: Loop, factors: Sequence[Form]) -> bool:
    """Both factors must have aligned pairs of neighbours along the inner dimension."""
    starts = [*loop.offsets[1:], *(step for axis in loop.axes for step in axis.strides[1:])]
    dense = is_plain_float32(factors) and all(view and view.strides[-1] == 1 for view, _ in factors)
    return uses_lines(runtime) and dense and not any(start % 2 for start in starts)


def is_texture(form: Form) -> bool:
    return bool(form[0] and form[0].packing)


def is_plain_float32(forms: Sequence[Form]) -> bool:
    """Tell whether a term is one float32 multiply-add, of elements that buffers hold."""
    dtype = forms[1][1]
    return kind_of(dtype) == "f" and dtype.itemsize <= 4 and not any(map(is_texture, forms))


def _tiles(runtime: Runtime, blocks: Blocks, loop: Loop, forms: Sequence[Form]) -> Variant:
    value_bytes = max(forms[1][1].itemsize, 4)
    if not is_plain_float32(forms):  # a term takes longer than its loads, or more registers
        depth = max(min(blocks.depth, 32 // value_bytes), 4)
        blocks = blocks._replace(rows=min(blocks.rows, 4), columns=4, depth=depth)
    variant = _shrunk(Variant("shared", blocks), loop, _TILE_CUTS)
    step_bytes = (sum(variant.sides) + 2 * _PADDING) * value_bytes
    depth = blocks.depth
    while depth * step_bytes > runtime.limits.max_shared_memory_size:
        depth //= 2
    return Variant("shared", variant.blocks._replace(depth=depth))


def _shrunk(variant: Variant, loop: Loop, cuts: tuple[_Cuts, _Cuts]) -> Variant:
    """Halve each side of a block for as long as it still covers the result."""
    for side, steps in enumerate(cuts):
        for field, least in steps:
            while (
                2 * loop.axes[side].size <= variant.sides[side]
                and (value := getattr(variant.blocks, field)) > least
            ):
                variant = variant._replace(blocks=variant.blocks._replace(**{field: value // 2}))
    return variant
