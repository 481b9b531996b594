"""Which shader works out a sweep, and in tiles of what size."""

from __future__ import annotations

from typing import Literal, NamedTuple

from ..._dtypes import DType, float16
from ..._vulkan.cooperative import MatrixShape
from ..._vulkan.runtime import Runtime
from ..launch.tuning import tuning_for
from ..launch.variants import Blocks

# A workgroup that took more shared memory would leave no room for others.
MOST_MEMORY = 48 * 1024
# The rows and columns of a tile. A device with less shared memory also has fewer registers.
LARGE_TILE, SMALL_TILE = (64, 64), (32, 32)
# The least invocations and subgroups of a workgroup, if its tile has work for them.
WORKGROUP, SUBGROUPS = 128, 4
# The features that a workgroup sums, and the 16-byte runs of each line that it multiplies at once.
MOST_WIDTH, MOST_DEPTH = 128, 8
# In registers.glsl: the features that a CPU holds and sums, and those that a GPU sums.
_HELD, _GPU_WIDTH = 128, 8


class Lines(NamedTuple):
    """What a sweep multiplies. The sizes are in features."""

    dtype: DType
    owned: int  # how many lines the sweep owns
    key_size: int
    slope_size: int  # 0 if there is no second product
    summed_size: int


class Variant(NamedTuple):
    shader: Literal["registers", "shared", "cooperative"]
    workgroup: int
    rows: int
    columns: int
    width: int
    constants: dict[str, int]  # those of its own shader

    @property
    def stretch(self) -> int:
        """The neighbouring pairs that an invocation weighs."""
        return self.rows * self.columns // self.workgroup


def choose(runtime: Runtime, lines: Lines) -> Variant:
    tuning = tuning_for(runtime)
    matrices, shape = tuning.matrices if lines.dtype == float16 else None, runtime.matrix_shape
    if matrices and shape and (variant := _cooperative(runtime, lines, shape, matrices)):
        return variant
    if not tuning.shared_tiles:
        held = lines.key_size + lines.slope_size <= 2 * _HELD
        return _registers(lines, 8, _HELD, held)
    if lines.dtype.itemsize > 4:
        return _registers(lines, 32, _GPU_WIDTH, False)
    return _shared(runtime, lines)


def _registers(lines: Lines, rows: int, width: int, held: bool) -> Variant:
    constants = {"HELD": held * lines.key_size // 4, "HELD_SLOPE": held * lines.slope_size // 4}
    return Variant("registers", rows, rows, 16, min(width, lines.summed_size), constants)


def _shared(runtime: Runtime, lines: Lines) -> Variant:
    memory = min(runtime.limits.max_shared_memory_size, MOST_MEMORY)
    rows, columns = LARGE_TILE if memory == MOST_MEMORY else SMALL_TILE
    most = min(SUBGROUPS * runtime.physical.subgroup_size, tuning_for(runtime).workgroup)
    rows = _covering(lines.owned, 4, rows)
    columns //= 2 if lines.slope_size else 1  # for the registers of the second product
    while True:
        workgroup = min(max(most, WORKGROUP), rows * columns // 4)
        width = _covering(lines.summed_size, 16, min(MOST_WIDTH, 4 * workgroup))
        own_rows = 8 if rows * columns // workgroup >= 32 else 4
        across = {"ACROSS": workgroup * own_rows // rows}
        variant = _tiled(Variant("shared", workgroup, rows, columns, width, across), lines, 1)
        if _shared_bytes(variant) <= memory:
            return variant
        columns //= 2


def _cooperative(
    runtime: Runtime, lines: Lines, shape: MatrixShape, blocks: Blocks
) -> Variant | None:
    """Two by two subgroups share as many matrices as one has in a plain product."""
    rows = _covering(lines.owned, shape.rows, blocks.rows * shape.rows)
    workgroup = 2 * min(rows // shape.rows, 2) * shape.subgroup
    width = _covering(lines.summed_size, 2 * shape.columns, MOST_WIDTH)
    constants = {"M": shape.rows, "N": shape.columns, "K": shape.depth}
    constants |= {"SUBGROUP": shape.subgroup, "ACROSS": 2}
    # A second product needs registers too.
    for across in blocks.columns // (2 if lines.slope_size and width > 64 else 1), 2:
        variant = Variant("cooperative", workgroup, rows, across * shape.columns, width, constants)
        variant = _tiled(variant, lines, shape.depth // 8)
        if (
            across > 1
            and 8 <= variant.stretch <= min(variant.columns, 32)
            and variant.columns >= shape.depth
            and workgroup <= runtime.limits.max_workgroup_invocations
            and _shared_bytes(variant) <= min(runtime.limits.max_shared_memory_size, MOST_MEMORY)
        ):
            return variant
    return None


def _tiled(variant: Variant, lines: Lines, least_depth: int) -> Variant:
    """Add the constants of tiles.glsl."""
    _, _, rows, columns, width, constants = variant
    run = 16 // lines.dtype.itemsize
    # A low tile waits for memory, so it takes as much of each line as there is room for.
    most = max(MOST_DEPTH, width // run if 4 * rows <= columns else 0)
    depth = _covering(max(lines.key_size, lines.slope_size) // run, least_depth, most)
    weights = rows * columns // 4 + max(rows, columns)
    runs = rows * (depth + 1) + weights + columns * (max(depth, width // run) + 1)
    resident = not lines.slope_size and lines.key_size <= depth * run
    tiles = {"COLUMNS": columns, "DEPTH": depth, "RESIDENT": resident, "SHARED_RUNS": runs}
    return variant._replace(constants=constants | tiles)


def _shared_bytes(variant: Variant) -> int:
    """Beside the tiles there are the rows' or the columns' statistics."""
    return 16 * (variant.constants["SHARED_RUNS"] + max(variant.rows, variant.columns) + 20)


def _covering(size: int, least: int, most: int) -> int:
    """Return the first power of two that covers a size, within bounds."""
    return max(min(1 << (size - 1).bit_length(), most), least)
