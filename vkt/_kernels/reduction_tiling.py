"""How a reduction's elements are dealt to invocations and dispatches. It needs no device.

Loops here have the output as their first view, so a reduced axis is one where that has stride 0.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import gcd, prod
from typing import NamedTuple

from .._layout.geometry import Geometry
from .._layout.loops import Axis, Loop, collapse, isolate_packed_axis, lane_walk, split
from .._layout.packing import LANES
from . import mapping
from .tiling import Item

# The elements for one invocation, whose loop must end well before a driver's limit on iterations.
LONGEST_RUN = 8192
_WIDEST_VECTOR = 16
_SHORT_AXIS = 4  # such as a pixel's channels: it is one vector, even if that takes several loads
_LONG_AXIS = 1024  # worth two more dispatches for its ends, so that the rest is aligned
_COALESCED = 32  # invocations that should read side by side


class Style(NamedTuple):
    """What suits a kind of device."""

    teams: bool  # neighbouring invocations share an output, so that they read neighbouring memory
    vector_bytes: int
    most_columns: int  # outputs for one invocation
    depth: int  # vectors that an invocation loads at a time
    busy: int  # invocations that fill the device
    shortest_run: int  # vectors for one invocation; less work is not worth a second pass


GPU = Style(teams=True, vector_bytes=16, most_columns=4, depth=4, busy=2**18, shortest_run=16)
# An invocation reads whole cache lines, and barriers are slow.
CPU = Style(teams=False, vector_bytes=64, most_columns=16, depth=4, busy=2**14, shortest_run=64)


class Piece(NamedTuple):
    """One dispatch. Its loop counts vectors, and has the kept axes first."""

    loop: Loop
    kept_rank: int
    vector: Axis
    chunks: tuple[int, ...]  # for each input, as CHUNK in reduce_vector.glsl
    first_part: int
    parts: int


class Division(NamedTuple):
    """Each output's elements make `parts` parts, and each part is the job of a team."""

    pieces: list[Piece]
    parts: int
    team: int
    team_spacing: int  # how far apart a team's members are in their workgroup
    depth: int


def divide(
    geometries: Sequence[Geometry],
    items: Sequence[Item],
    lead: int,
    style: Style,
    workgroup: int,
    *,
    simple: bool,
    final: bool,
) -> Division:
    """Follow the memory order of the view `lead`.

    `simple` asks for the fewest pipelines, and `final` for one part if that can be done.
    """
    loop = _in_memory_order(geometries, items[lead], lead)
    width, head = (1, 0) if simple else _vector(loop, items[lead], lead, style)
    first, *rest = loop.axes
    vectors = [Axis(first.size // width, tuple(width * step for step in first.strides)), *rest]
    vectors = _sorted([axis for axis in vectors if axis.size > 1], lead)
    count = prod(axis.size for axis in vectors if not axis.strides[0])
    jobs = prod(axis.size for axis in vectors if axis.strides[0])
    longest = LONGEST_RUN // width

    team = spacing = 1
    if style.teams or (final and count > longest):
        team = min(_power_of_two(-(-count // style.depth)), workgroup)
        if vectors and vectors[0].strides[0]:  # neighbours in memory belong to different outputs
            side_by_side = min(_power_of_two(vectors[0].size), _COALESCED)
            team = 1 if jobs >= style.busy else min(team, workgroup // side_by_side)
            spacing = workgroup // team
    run = longest
    if not final and not simple:
        run = min(max(count * jobs // style.busy, style.shortest_run), longest)
    span = run * team * (1 if first.strides[0] else width)

    pieces: list[Piece] = []
    parts = 0
    for reduced, kept_pieces in _cut(loop, items, width, head):
        more = -(-reduced.size // span)
        for kept in kept_pieces:
            pieces.append(_piece(kept, reduced, first, width, items, lead, parts, more))
        parts += more
    depth = style.depth if not simple and count >= style.depth * team else 1
    return Division(pieces, parts, team, spacing, depth)


def _power_of_two(least: int) -> int:
    return 1 << (least - 1).bit_length()


def _sorted(axes: Sequence[Axis], lead: int) -> list[Axis]:
    return sorted(axes, key=lambda axis: (not axis.strides[lead], axis.strides[lead]))


def _in_memory_order(geometries: Sequence[Geometry], item: Item, lead: int) -> Loop:
    """Collapse the views, and put first the axis along which the lead has its neighbours."""
    merged, offsets = collapse([geometries[lead], *geometries])
    axes = _sorted([Axis(size, strides[1:]) for size, strides in merged], lead)
    loop = Loop(tuple(axes), offsets[1:])
    if item.packing:
        cut = isolate_packed_axis(loop, lead, item.packing)
        walk = lane_walk(cut, lead, item.packing)
        if walk and walk.axis is not None:
            axes = list(cut.axes)
            axes.insert(0, axes.pop(walk.axis))
            return Loop(tuple(axes), loop.offsets)
    return loop


def _vector(loop: Loop, item: Item, lead: int, style: Style) -> tuple[int, int]:
    """Return the length of the vectors along the first axis, and the elements before the first."""
    size, strides = loop.axes[0]
    if size <= _SHORT_AXIS and size * item.size <= style.vector_bytes:
        return size, 0
    widest = LANES if item.packing else min(style.vector_bytes // item.size, _WIDEST_VECTOR)
    if strides[0]:
        widest = min(widest, style.most_columns)
    width, head = gcd(size, widest), 0
    if size >= _LONG_AXIS:
        width = widest
        if not item.packing and strides[lead] == 1:
            head = -loop.offsets[lead] % min(width, 16 // item.size)
    if style.teams:  # without wide loads, single elements coalesce better
        body = _slice(loop, head, size - head)
        width = gcd(width, _chunk(body, width, item, lead))
    return width, head if width > 1 else 0


def _chunk(loop: Loop, width: int, item: Item, view: int) -> int:
    """Return how many of a view's neighbours along the first axis one access can load."""
    first, *rest = loop.axes
    if width == 1 or not item.size:
        return 1
    if not first.strides[view]:
        return 0
    if item.packing:
        walk = lane_walk(loop, view, item.packing)
        whole = walk and walk[1:] == (0, 1) and walk.first % LANES == width % LANES == 0
        return LANES if whole else 1
    steps = (axis.strides[view] for axis in rest if axis.size > 1)
    chunk = gcd(width, 16 // item.size, loop.offsets[view], *steps)
    return chunk if first.strides[view] == 1 and chunk * item.size >= 4 else 1


def _slice(loop: Loop, start: int, size: int) -> Loop:
    (_, strides), *rest = loop.axes
    offsets = tuple(at + start * step for at, step in zip(loop.offsets, strides, strict=True))
    return Loop((Axis(size, strides), *rest), offsets)


def _cut(
    loop: Loop, items: Sequence[Item], width: int, head: int
) -> Iterator[tuple[Loop, list[Loop]]]:
    """Yield pieces of the reduced axes, each with the pieces of the kept axes that go with it."""
    kept = Loop(tuple(axis for axis in loop.axes if axis.strides[0]), loop.offsets)
    reduced = Loop(tuple(axis for axis in loop.axes if not axis.strides[0]), (0,) * len(items))
    size, strides = loop.axes[0]
    body = (size - head) // width * width
    runs = [run for run in ((0, head), (head, body), (head + body, size - head - body)) if run[1]]
    all_kept = [_slice(kept, *run) for run in runs] if strides[0] else [kept]
    all_reduced = [reduced] if strides[0] else [_slice(reduced, *run) for run in runs]

    most = mapping.MOST_ELEMENTS
    reaches = [
        2**31 if item.packing else mapping.MOST_REACH // 2 // max(item.size, 1) for item in items
    ]
    for whole in all_reduced:
        for piece in split(whole, max(most // kept.size, min(most, LONGEST_RUN)), reaches):
            yield (
                piece,
                [cut for each in all_kept for cut in split(each, most // piece.size, reaches)],
            )


def _piece(
    kept: Loop,
    reduced: Loop,
    along: Axis,
    width: int,
    items: Sequence[Item],
    lead: int,
    first_part: int,
    parts: int,
) -> Piece:
    offsets = tuple(a + b for a, b in zip(kept.offsets, reduced.offsets, strict=True))
    axes = (*kept.axes, *reduced.axes) if along.strides[0] else (*reduced.axes, *kept.axes)
    (size, strides), *rest = axes
    width = 1 if size % width else width
    chunks = [_chunk(Loop(axes, offsets), width, item, view) for view, item in enumerate(items)]
    vectors = [Axis(size // width, tuple(width * step for step in strides)), *rest]
    vectors = _sorted([axis for axis in vectors if axis.size > 1], lead)
    vectors.sort(key=lambda axis: not axis.strides[0])
    kept_rank = sum(bool(axis.strides[0]) for axis in vectors)
    loop = Loop(tuple(vectors), offsets)
    return Piece(loop, kept_rank, Axis(width, strides), tuple(chunks[1:]), first_part, parts)
