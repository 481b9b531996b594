"""How an element-wise loop is divided among invocations, and how wide each access can be.

The x axis is the one along which the output's elements are neighbours: in memory, or in a texel.
The y axis is one along which an input's are, if that is another.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import zip_longest
from math import gcd
from typing import Literal, NamedTuple

from ..._layout.loops import Loop, isolate_packed_axis, lane_walk
from ..._layout.packing import LANES
from ..launch.splitting import Item
from ..launch.variants import Tuning

_CHUNK_BYTES = 16  # the widest access
_MAX_ROW_ELEMENTS = 16
_MAX_TILE_BYTES = 256  # of one operand, in an invocation's registers
LINE_GROUP = 8  # invocations that share a line


class Access(NamedTuple):
    chunk: int = 1  # elements in one load or store
    along_y: bool = False
    mirrored: bool = False  # positions fall along x, so a tile's memory starts at its last column
    uniform: bool = False  # every tile has the same elements, such as a value for each channel


class Tiling(NamedTuple):
    loop: Loop  # x first, then y
    accesses: tuple[Access, ...]
    tile: tuple[int, int] = (1, 1)
    block: tuple[int, int] = (1, 1)
    lead: int = 0  # the most by which a row's tiles start early
    passes: int = 0  # dispatches of one lane each, where invocations would share texels
    # The shader. An invocation has each register tile, and a workgroup each of the others.
    kind: Literal["register", "shared", "line"] = "register"

    @property
    def plane(self) -> tuple[int, int]:
        x, *rest = self.loop.axes
        return x.size, rest[0].size if rest else 1

    @property
    def counts(self) -> list[int]:
        """The blocks of tiles along x and y, and then the sizes of the other axes."""
        spans = [self.tile[0] * self.block[0], self.tile[1] * self.block[1]]
        sizes = [axis.size for axis in self.loop.axes]
        sizes[0] += self.lead
        return [-(-n // span) for n, span in zip(sizes, spans, strict=False)] + sizes[2:]

    @property
    def ragged(self) -> bool:
        spans = zip(self.plane, self.tile, self.block, strict=True)
        return bool(self.lead) or any(n % (tile * block) for n, tile, block in spans)


def choose(loop: Loop, items: Sequence[Item], tuning: Tuning, shared_bytes: int) -> Tiling:
    """Return the fastest way through a loop whose operand 0 is written, and perhaps others."""
    for number, item in enumerate(items):
        if item.packing:
            loop = isolate_packed_axis(loop, number, item.packing)
    plain = (Access(),) * len(items)
    units = [_unit_axis(loop, number, item) for number, item in enumerate(items)]
    packing = items[0].packing
    if packing and units[0] is None:
        walk = lane_walk(loop, 0, packing)
        alone = walk is not None and (walk.axis is None or walk.step >= packing.lanes)
        passes = 0 if alone or packing.lanes == 1 else min(packing.lanes, packing.packed_size)
        return Tiling(loop, plain, passes=passes)
    if not packing and loop.size < tuning.simple_below:
        return Tiling(loop, plain)

    x = units[0] or 0
    # A column that is broadcast along x is no transpose.
    others = [unit for unit, step in zip(units, loop.axes[x].strides, strict=True) if step]
    y = next((axis for axis in others if axis not in (None, x)), None)
    transposed = y is not None
    if y is None and len(loop.axes) > 1 and (x or loop.axes[x].size <= LANES):
        y = 0 if x else 1
    order = [x, *([] if y is None else [y])]
    order += [axis for axis in range(len(loop.axes)) if axis not in order]
    loop = Loop(tuple(loop.axes[axis] for axis in order), loop.offsets)

    if packing and loop.size < tuning.simple_below:  # an invocation still needs a whole texel
        return _in_registers(loop, items, (packing.lanes, 1), (1, 1))
    if y is None:
        return _in_lines(loop, items, tuning.lines) or _in_registers(
            loop, items, (_row_length(loop, items, tuning), 1), (1, 1)
        )
    if transposed and tuning.shared_tiles and tuning.shared_side:
        along_y = tuple(Access(along_y=unit == y) for unit in units)
        if tiling := _in_shared_memory(loop, items, along_y, tuning.shared_side, shared_bytes):
            return tiling
    return _in_registers(loop, items, _tile_shape(loop, items, tuning), tuning.block)


def _unit_axis(loop: Loop, number: int, item: Item) -> int | None:
    """Return the axis along which an operand's elements are neighbours."""
    if item.packing:
        walk = lane_walk(loop, number, item.packing)
        return walk.axis if walk and walk.step == 1 else None
    return next((i for i, axis in enumerate(loop.axes) if abs(axis.strides[number]) == 1), None)


def _power_of_two(most: int) -> int:
    return 1 << max(most, 1).bit_length() - 1


def _row_length(loop: Loop, items: Sequence[Item], tuning: Tuning) -> int:
    sizes = [item.size for item in items]
    wanted = min(tuning.row_bytes // min(sizes), 4 * tuning.row_bytes // max(sizes))
    size = loop.axes[0].size
    # In a short row a long tile would leave much to the slow loop at the edge.
    return _power_of_two(min(wanted, _MAX_ROW_ELEMENTS, max(size & -size, size // 8, 4), size))


def _tile_shape(loop: Loop, items: Sequence[Item], tuning: Tuning) -> tuple[int, int]:
    side, widest = tuning.tile_side, max(item.size for item in items)
    while side * side * widest > _MAX_TILE_BYTES:
        side //= 2
    # A short axis, such as an image's three channels, goes into the tile whole.
    if (short := min(axis.size for axis in loop.axes[:2])) <= LANES:
        side = min(max(2 * tuning.row_bytes // (short * widest), LANES), _MAX_ROW_ELEMENTS)
    x, y = (n if n <= LANES else min(side, max(n & -n, n // 8, 4)) for n, _ in loop.axes[:2])
    return x if x <= LANES else _power_of_two(x), y if y <= LANES else _power_of_two(y)


def _in_shared_memory(
    loop: Loop, items: Sequence[Item], accesses: tuple[Access, ...], most: int, shared_bytes: int
) -> Tiling | None:
    # Narrow elements and texels do better in registers, where they move several at a time.
    if items[0].size < 4 or any(item.packing for item in items):
        return None
    transposed_bytes = sum(
        item.size for item, access in zip(items, accesses, strict=True) if access.along_y
    )
    for side in most, most // 2:
        needed = transposed_bytes * side * (side + 1) + _CHUNK_BYTES * 2 * len(items)
        if needed <= shared_bytes and min(loop.axes[0].size, loop.axes[1].size) >= side:
            return Tiling(loop, accesses, (side, side), kind="shared")
    return None


def _in_lines(loop: Loop, items: Sequence[Item], most: int) -> Tiling | None:
    (size, strides), *others = loop.axes
    itemsize = items[0].size
    if (
        not most
        or itemsize > 8
        or strides[0] != 1
        or any(item.packing or item.counts for item in items)
    ):
        return None
    share = 8 // itemsize
    for number, item in enumerate(items):
        starts = loop.offsets[number], *(axis.strides[number] for axis in others)
        if strides[number] and (
            strides[number] != 1 or item.size != itemsize or gcd(*starts) % share
        ):
            return None
    accesses = (Access(share),) + (Access(),) * len(items[1:])
    for lines in most, most // 2:
        length = LINE_GROUP * max(share, lines * min(share, 2))
        if size % length == 0 or size >= 8 * length:
            return Tiling(loop, accesses, (length, 1), kind="line")
    return None


def _in_registers(
    loop: Loop, items: Sequence[Item], tile: tuple[int, int], most_block: tuple[int, int]
) -> Tiling:
    tile, output, lead = _output_access(loop, items[0], tile)
    accesses = [output]
    for number, item in enumerate(items[1:], 1):
        access = output if item.follows else _access(loop, number, item, tile, lead)
        accesses.append(access._replace(uniform=lead == 0 and _is_uniform(loop, number, tile)))
    tiling = Tiling(loop, tuple(accesses), tile, lead=output.chunk - 1 if lead is None else lead)
    across, down, *_ = *tiling.counts, 1
    block_x = _block_side(across, most_block[0])
    block_y = _block_side(down, most_block[0] * most_block[1] // block_x)
    return tiling._replace(block=(block_x, block_y))


def _is_uniform(loop: Loop, number: int, tile: tuple[int, int]) -> bool:
    whole = [axis.size == side for axis, side in zip(loop.axes, tile, strict=False)]
    return all(inside or not axis.strides[number] for axis, inside in zip_longest(loop.axes, whole))


def _block_side(tiles: int, most: int) -> int:
    """Return the longest side that leaves at most an eighth of the invocations idle."""
    while -tiles % most > tiles // 8:
        most //= 2
    return most


def _output_access(
    loop: Loop, item: Item, tile: tuple[int, int]
) -> tuple[tuple[int, int], Access, int | None]:
    """Return the tile, the output's access, and its lead: None where each row has its own."""
    (size, strides), *others = loop.axes
    if item.packing:
        # An invocation owns whole texels. It may leave out lanes only where they are padding.
        first = loop.offsets[0] // item.packing.packed_stride % item.packing.packed_size
        lanes = item.packing.lanes
        if size < lanes and first % lanes == 0 and first + size == item.packing.packed_size:
            return (size, tile[1]), Access(size), 0
        return (tile[0] + -tile[0] % lanes, tile[1]), Access(lanes), first % lanes
    access = _access(loop, 0, item, tile, 0)
    widest = min(tile[0], _CHUNK_BYTES // item.size)
    if (
        access.chunk < widest
        and strides[0] == 1
        and size >= 4 * tile[0]
        and widest * item.size >= 4
    ):
        if all(axis.strides[0] % widest == 0 for axis in others):
            return tile, Access(widest), loop.offsets[0] % widest
        if tile[1] == 1 and item.size < 4 and access.chunk == 1:
            return tile, Access(widest), None
    return tile, access, 0


def _access(loop: Loop, number: int, item: Item, tile: tuple[int, int], lead: int | None) -> Access:
    """Return the widest access that is aligned in every whole tile."""
    strides = [axis.strides[number] for axis in loop.axes] + [0]
    if item.packing:
        walk = lane_walk(loop, number, item.packing)
        if walk is None or walk.step != 1 or walk.axis not in (0, 1):
            return Access()
        side, early = tile[walk.axis], lead if walk.axis == 0 else 0
        lanes = item.packing.lanes
        whole = side % lanes == 0 or lanes > side == loop.axes[walk.axis].size
        if early is None or (walk.first - early) % lanes or not whole:
            return Access()
        return Access(min(side, lanes), along_y=walk.axis == 1)

    # Every chunk's position is a sum of multiples of these.
    parts = [loop.offsets[number] - (lead or 0) * strides[0], *strides[2:]]
    if mirrored := number > 0 and strides[0] < 0:
        parts[0] += (tile[0] - 1) * strides[0]
        strides[0] = -strides[0]
    along_y = strides[0] != 1
    if strides[along_y] != 1:
        return Access()
    run, rows, row_step = tile[along_y], tile[not along_y], strides[not along_y]
    parts += [strides[0]] if lead is None else []
    sizes = loop.axes[0].size + (lead != 0) * tile[0], loop.axes[1].size if loop.axes[1:] else 1
    parts += [side * s for side, s, n in zip(tile, strides, sizes, strict=False) if n > side]
    parts += [run * rows] if row_step == run else [run, row_step * (rows > 1)]
    chunk = gcd(_CHUNK_BYTES // item.size, *parts)
    return Access(chunk, along_y, mirrored) if chunk * item.size >= 4 else Access(along_y=along_y)
