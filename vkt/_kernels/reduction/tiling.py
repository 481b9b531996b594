"""How a reduction's elements are divided among invocations and dispatches. It needs no device.

Loops here have the output as their first view, so a reduced axis is one where that has stride 0.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import gcd, prod
from typing import NamedTuple

from ..._layout.geometry import Geometry, Sizes
from ..._layout.loops import Axis, Loop, collapse, isolate_packed_axis, lane_walk, split
from ..._layout.packing import LANES
from ..elementwise.tiling import LINE_GROUP
from ..launch import splitting
from ..launch.splitting import Item
from ..launch.variants import ReductionTuning

LONGEST_RUN = 8192  # elements for one invocation
# Where a driver allows it fewer than the first, they go singly. Past the second number of totals,
# threads then share outputs, which is slow on a CPU but bounds the scratch memory.
_SHORT_RUN, _MANY_TOTALS = 256, 2**22
_WIDEST_VECTOR = 16
_SHORT_AXIS = 4  # such as a pixel's channels: it is one vector, even if that takes several loads
_LONG_AXIS = 1024  # worth two more dispatches for its ends, so that the rest is aligned
_LARGE_TABLE = 64, 2**18  # columns and elements, from which a CPU gains by that too
_FEW = 4  # vectors, which every thread of an output should get
_ONE_PASS = 2**16  # elements, which take a CPU's core less time than a second dispatch
_LONG_STEP, _CACHED_BYTES = 2048, 2**21  # half a page, and about a core's own cache
_STREAMS = 32  # pages in which a CPU's prefetcher follows reads at one time
_COALESCED = 32  # invocations that should read side by side


class Access(NamedTuple):
    """How an input is loaded: the constants of reduce_vector.glsl."""

    chunk: int
    moves: bool
    uniform: bool = False  # the same for all the invocations in lockstep
    line: int = 0  # together they load 64 bytes in a row, which are aligned to this: 8 or 4


# The axis along which the eight invocations of a workgroup run in lockstep, so that their addresses
# follow from one that is uniform: none, the first reduced one, or the first kept one.
APART, ALONG, ACROSS = range(3)


class Piece(NamedTuple):
    """One dispatch. Its axes count vectors."""

    kept: tuple[Axis, ...]
    reduced: tuple[Axis, ...]
    vector: Axis
    offsets: Sizes
    accesses: tuple[Access, ...]
    first_part: int = 0
    parts: int = 1
    lockstep: int = APART

    @property
    def jobs(self) -> int:
        return self.parts * prod(axis.size for axis in self.kept)

    @property
    def vectors(self) -> int:
        return prod(axis.size for axis in self.reduced)

    @property
    def vectors_in_part(self) -> int:
        return -(-self.vectors // (self.parts * self._side_by_side)) * self._side_by_side

    def has_whole_steps(self, depth: int) -> bool:
        step = depth * self._side_by_side
        return self.lockstep != APART and gcd(self.vectors, self.vectors_in_part) % step == 0

    @property
    def _side_by_side(self) -> int:
        return LINE_GROUP if self.lockstep == ALONG else 1

    @property
    def loop(self) -> Loop:
        return Loop((self.vector, *self.reduced, *self.kept), self.offsets)


class Partition(NamedTuple):
    """Each output's elements make `parts` parts, and each part is a job for some threads."""

    pieces: list[Piece]
    parts: int
    threads: int  # for each job
    thread_spacing: int  # how far apart those are in their workgroup
    depth: int


def partition_of(
    views: Sequence[Geometry],
    items: Sequence[Item],
    tuning: ReductionTuning,
    workgroup: int,
    *,
    simple: bool,
    final: bool,
    lines: bool = False,
    built_in: bool = False,
    most: int | None = None,
) -> Partition:
    """Follow the memory order of the main input, which has the most bytes.

    `simple` asks for the fewest pipelines, and `final` for one part if that can be done.
    `lines` says that loads from a uniform address are much the quickest.
    `built_in` says that an element takes a few operations.
    `most` is how many elements an invocation can take before the driver cuts its loops short.
    """
    main = max(range(1, len(views)), key=lambda view: views[view].distinct_size * items[view].size)
    loop = _in_memory_order(views, items[main], main)
    across = loop.axes[0].strides[0] != 0  # a vector's elements belong to different outputs
    longest = min(most or LONGEST_RUN, LONGEST_RUN)
    singly = longest < _SHORT_RUN
    lines = lines and not singly
    width, head = (1, 0) if simple or singly else _vector(loop, items[main], main, tuning)
    line = None
    if lines and not (simple or across or (final and loop.size > LINE_GROUP * longest)):
        line = _line(loop, items[main], main)
    width, head = line or (width, head)
    vectors = _in_vectors(loop.axes, width, main)
    count = prod(axis.size for axis in vectors if not axis.strides[0])
    jobs = prod(axis.size for axis in vectors if axis.strides[0])
    run = longest // width
    crowded = singly and loop.size > _MANY_TOTALS * run

    threads = spacing = 1
    if line:
        threads = LINE_GROUP
    elif tuning.shares_outputs or ((final or crowded) and count > run):
        threads = min(_power_of_two(-(-count // _FEW)), workgroup)
        if vectors and vectors[0].strides[0]:  # so do neighbouring vectors
            side_by_side = min(_power_of_two(vectors[0].size), _COALESCED)
            threads = min(threads, workgroup // side_by_side)
            threads = 1 if jobs >= tuning.busy and not crowded else threads
            spacing = workgroup // threads
    if not (final or simple or (built_in and not tuning.shares_outputs and loop.size <= _ONE_PASS)):
        run = min(max(count * jobs // tuning.busy, tuning.shortest_run), run)
        if across and not tuning.shares_outputs and _crosses_pages(loop, items[main], main):
            run = min(run, _STREAMS)
    part_size = run * threads * (1 if across else width)

    pieces: list[Piece] = []
    first_part = 0
    in_lines = line or (lines and not simple and _is_large_table(loop, items[main], tuning))
    for reduced, all_kept in _cut(loop, items, width * (LINE_GROUP if in_lines else 1), head):
        parts = -(-reduced.size // part_size)
        for kept in all_kept:
            piece = _piece(_nested(kept, reduced, across), width, items, main, simple)
            if lines and not simple and (threads == 1 or line):
                piece = _in_lockstep(piece, items, ACROSS if threads == 1 else ALONG)
            pieces.append(piece._replace(first_part=first_part, parts=parts))
        first_part += parts
    depth = 1 if simple else _depth(count // threads, width, tuning)
    return Partition(pieces, first_part, threads, spacing, depth)


def _crosses_pages(loop: Loop, item: Item, main: int) -> bool:
    """Tell whether a sum down columns takes a CPU from page to page of main memory."""
    steps = [abs(axis.strides[main]) for axis in loop.axes if not axis.strides[0]]
    uncached = loop.view(main).distinct_size * item.size >= _CACHED_BYTES
    # The totals of so many parts must stay small beside the input.
    affordable = item.size >= 4 and loop.size <= 4 * splitting.MAX_ELEMENTS
    return uncached and affordable and min(steps, default=0) * item.size >= _LONG_STEP


def _is_large_table(loop: Loop, item: Item, tuning: ReductionTuning) -> bool:
    """Tell whether a CPU reduces so many columns that the odd ones deserve their own dispatch."""
    (size, strides), (columns, elements) = loop.axes[0], _LARGE_TABLE
    suits = bool(strides[0] and item.size) and not (item.packing or tuning.shares_outputs)
    return suits and size >= columns and loop.size >= elements


def _line(loop: Loop, item: Item, main: int) -> tuple[int, int] | None:
    """Return the width and the head for which eight vectors along the first axis are a line."""
    size, strides = loop.axes[0]
    if item.packing or not 0 < item.size <= 8 or strides[main] != 1:
        return None
    width = 8 // item.size
    head = -loop.offsets[main] % width
    whole = not head and size % (LINE_GROUP * width) == 0 and size >= _FEW * LINE_GROUP * width
    aligned = _chunk(loop.sliced(0, head, size - head), width, item, main) == width
    return (width, head) if aligned and (whole or size >= _LONG_AXIS) else None


def _in_lockstep(piece: Piece, items: Sequence[Item], how: int) -> Piece:
    """Let invocations run in lockstep, if their axis divides evenly and some loads gain by it."""
    size, strides = (piece.reduced if how == ALONG else piece.kept)[0]
    width, accesses = piece.vector.size, []
    for view, (access, item) in enumerate(zip(piece.accesses, items[1:], strict=True), 1):
        dense = strides[view] == width and (width == 1 or piece.vector.strides[view] == 1)
        aligned = access.chunk * item.size
        line = dense and width * item.size == 8 and aligned >= 4 and not item.packing
        accesses.append(access._replace(uniform=not strides[view], line=aligned if line else 0))
    gains = any(access.moves and (access.uniform or access.line) for access in accesses)
    if size % LINE_GROUP or not gains or piece.vectors < _FEW * _FEW:
        return piece
    return piece._replace(accesses=tuple(accesses), lockstep=how)


def _depth(vectors: int, width: int, tuning: ReductionTuning) -> int:
    """A last step loads all its rows, however few remain, so keep that waste small."""
    deepest = 1 << max(min(tuning.depth, tuning.most_terms // width), 1).bit_length() - 1
    if vectors >= _FEW * deepest or (vectors and vectors % deepest == 0):
        return deepest
    return min(deepest, _FEW) if vectors >= _FEW else 1


def _in_vectors(axes: Sequence[Axis], width: int, main: int) -> list[Axis]:
    """Return the axes that are left when `width` elements of the first count as one."""
    (size, strides), *rest = axes
    first = Axis(size // width, tuple(width * step for step in strides))
    return _sorted([axis for axis in (first, *rest) if axis.size > 1], main)


def _power_of_two(least: int) -> int:
    return 1 << (least - 1).bit_length()


def _sorted(axes: Sequence[Axis], main: int) -> list[Axis]:
    return sorted(axes, key=lambda axis: (not axis.strides[main], axis.strides[main]))


def _in_memory_order(views: Sequence[Geometry], item: Item, main: int) -> Loop:
    """Collapse the views, and put first the axis along which the main input has its neighbours."""
    merged, offsets = collapse([views[main], *views])
    axes = _sorted([Axis(size, strides[1:]) for size, strides in merged], main)
    loop = Loop(tuple(axes), offsets[1:])
    if item.packing:
        cut = isolate_packed_axis(loop, main, item.packing)
        walk = lane_walk(cut, main, item.packing)
        if walk and walk.axis is not None:
            axes = list(cut.axes)
            axes.insert(0, axes.pop(walk.axis))
            return Loop(tuple(axes), loop.offsets)
    return loop


def _vector(loop: Loop, item: Item, main: int, tuning: ReductionTuning) -> tuple[int, int]:
    """Return the length of the vectors along the first axis, and the elements before the first."""
    size, strides = loop.axes[0]
    if not item.size:
        return 1, 0
    if size <= _SHORT_AXIS and size * item.size <= tuning.row_bytes:
        return size, 0
    if item.packing:
        widest = LANES
    elif strides[0]:
        widest = min(max(tuning.column_bytes // item.size, 1), tuning.most_columns)
    else:
        widest = min(tuning.row_bytes // item.size, _WIDEST_VECTOR)
    width, head = gcd(size, widest), 0
    if size >= _LONG_AXIS or _is_large_table(loop, item, tuning):
        width = widest
        if not item.packing and strides[main] == 1:
            head = -loop.offsets[main] % min(width, 16 // item.size)
    if tuning.shares_outputs:  # without wide loads, single elements coalesce better
        body = loop.sliced(0, head, size - head)
        width = gcd(width, _chunk(body, width, item, main))
    return width, head if width > 1 else 0


def _chunk(loop: Loop, width: int, item: Item, view: int) -> int:
    """Return how many of a view's neighbours along the first axis one access can load."""
    first, *rest = loop.axes
    if width == 1 or not item.size:
        return 1
    if not first.strides[view]:
        return 0
    if item.packing:
        walk, lanes = lane_walk(loop, view, item.packing), item.packing.lanes
        whole = walk and walk[1:] == (0, 1) and walk.first % lanes == width % lanes == 0
        return lanes if whole else 1
    steps = (axis.strides[view] for axis in rest if axis.size > 1)
    chunk = gcd(width, 16 // item.size, loop.offsets[view], *steps)
    return chunk if first.strides[view] == 1 and chunk * item.size >= 4 else 1


def _cut(
    loop: Loop, items: Sequence[Item], width: int, head: int
) -> Iterator[tuple[Loop, list[Loop]]]:
    """Yield pieces of the reduced axes, each with the pieces of the kept axes that go with it."""
    kept = Loop(tuple(axis for axis in loop.axes if axis.strides[0]), loop.offsets)
    reduced = Loop(tuple(axis for axis in loop.axes if not axis.strides[0]), (0,) * len(items))
    size, strides = loop.axes[0]
    body = (size - head) // width * width
    runs = [run for run in ((0, head), (head, body), (head + body, size - head - body)) if run[1]]
    all_kept = [kept.sliced(0, *run) for run in runs] if strides[0] else [kept]
    all_reduced = [reduced] if strides[0] else [reduced.sliced(0, *run) for run in runs]

    most, reach = splitting.MAX_ELEMENTS, splitting.MAX_REACH // 2  # half for each kind of axis
    reaches = [2**31 if item.packing else reach // max(item.size, 1) for item in items]
    most_reduced = max(most // kept.size, min(most, LONGEST_RUN))
    for whole in all_reduced:
        for piece in split(whole, most_reduced, reaches):
            most_kept = most // piece.size
            yield piece, [cut for each in all_kept for cut in split(each, most_kept, reaches)]


def _nested(kept: Loop, reduced: Loop, across: bool) -> Loop:
    offsets = tuple(a + b for a, b in zip(kept.offsets, reduced.offsets, strict=True))
    return Loop(kept.axes + reduced.axes if across else reduced.axes + kept.axes, offsets)


def _piece(loop: Loop, width: int, items: Sequence[Item], main: int, simple: bool) -> Piece:
    size, strides = loop.axes[0]
    width = 1 if size % width else width
    vectors = _in_vectors(loop.axes, width, main)
    kept = tuple(axis for axis in vectors if axis.strides[0])
    reduced = tuple(axis for axis in vectors if not axis.strides[0])
    accesses = tuple(
        Access(
            _chunk(loop, width, items[view], view), simple or any(a.strides[view] for a in reduced)
        )
        for view in range(1, len(items))
    )
    rank, unit = 2 if simple else 1, Axis(1, (0,) * len(items))
    kept, reduced = (axes + (unit,) * (rank - len(axes)) for axes in (kept, reduced))
    return Piece(kept, reduced, Axis(width, strides), loop.offsets, accesses)
