"""What shaders/matmul/cooperative.glsl needs of the host."""

from __future__ import annotations

from ..._vulkan.cooperative import MatrixShape
from .variants import Blocks


def extents(shape: MatrixShape, blocks: Blocks) -> tuple[int, int, int]:
    """Return a workgroup's rows and columns, and its steps in a turn of the loop."""
    height = blocks.down * blocks.rows * shape.rows
    return height, blocks.across * blocks.columns * shape.columns, blocks.depth * shape.depth


def shared_bytes(shape: MatrixShape, blocks: Blocks) -> int:
    """The memory holds both operands' tiles, and at the end a matrix of sums for each subgroup."""
    height, width, steps = extents(shape, blocks)
    tiles = sum(2 * side * steps + 16 * max(side, steps) for side in (height, width))
    return max(tiles, 4 * shape.rows * shape.columns * blocks.across * blocks.down)
