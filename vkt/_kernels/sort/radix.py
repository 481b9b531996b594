"""A stable radix sort of each row of a dense buffer, a byte at a time from the lowest.

Rows are cut into blocks. A pass counts each block's digits, scans the counts, and scatters the
keys. So it reads the keys twice. Reading them once would have workgroups wait for one another,
which Vulkan does not promise to end.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ..._dtypes import uint32
from ..._layout.geometry import Geometry
from ..._storage.operand import Operand, scratch
from ..._vulkan.runtime import Runtime
from ..elementwise import ops
from ..elementwise.planner import HEAVY, MEDIUM
from ..launch import splitting
from ..launch.builder import DispatchBuilder
from ..launch.interface import Interface
from ..launch.plan import Dispatch, Plan, launch, planned
from ..launch.tuning import tuning_for
from ..reduction.shader import shuffle_lines
from ..scan.planner import scan
from .order import order_lines
from .rows import BARRIER_BYTES, Rows

# As in radix.glsl and radix_rank.glsl.
_DIGITS, _HELD = 256, 15
# Longer blocks have fewer counts, as long as this many are left to fill the device. Their keys are
# counted in 16 bits.
_ENOUGH_BLOCKS, _MOST_TILES = 1024, 16
# A count is written and then read twice, and its running sum is written and read.
_COUNT_BYTES = 5 * uint32.itemsize
_BARRIERS = 5  # in a pass, of which the scan has three


class _Blocks(NamedTuple):
    threads: int
    span: int  # the keys in one, which are whole tiles
    per_row: int


class _Pass(NamedTuple):
    counting: Plan
    scattering: Plan


def radix_sort(source: Operand, rows: Rows, spare: list[Operand]) -> list[Operand]:
    """`spare` has the source, if that may be overwritten."""
    runtime = source.storage._runtime
    table = rows.row_count, _DIGITS * _choose_blocks(runtime, rows).per_row
    counts, ends = scratch(source, table, uint32), scratch(source, table, uint32)
    sources = [source] * len(rows.dtypes)  # the first pass reads no indices
    targets: list[Operand] = []
    for number, (counting, scattering) in enumerate(planned(runtime, _plan_passes, rows)):
        targets = rows.buffers(source, targets)
        launch(runtime, counting, (counts, sources[0]))
        scan(ops.add, ends, counts, 1)
        launch(runtime, scattering, (*targets, *sources, ends))
        sources, targets = targets, sources if number else spare
    return sources


def radix_cost(runtime: Runtime, rows: Rows) -> int:
    """As `merge_cost`. A tile that is not full counts whole."""
    threads, _, per_row = _choose_blocks(runtime, rows)
    tile = threads * _HELD
    moved = -(-rows.length // tile) * tile * (rows.dtype.itemsize + 2 * rows.item_bytes)
    moved += per_row * _DIGITS * _COUNT_BYTES
    return rows.dtype.itemsize * (rows.row_count * moved + _BARRIERS * BARRIER_BYTES)


def _choose_blocks(runtime: Runtime, rows: Rows) -> _Blocks:
    threads = min(tuning_for(runtime).workgroup, _DIGITS)
    # A thread has two words for the scan besides its keys, and a digit has one.
    while 4 * (threads * (_HELD + 2) + _DIGITS) > runtime.limits.max_shared_memory_size:
        threads //= 2
    tiles = -(-rows.length // (threads * _HELD))
    span = threads * _HELD * min(max(rows.row_count * tiles // _ENOUGH_BLOCKS, 1), _MOST_TILES)
    return _Blocks(threads, span, -(-rows.length // span))


def _plan_passes(runtime: Runtime, rows: Rows) -> list[_Pass]:
    threads, span, per_row = _choose_blocks(runtime, rows)
    key_bytes, table_bytes = rows.dtype.itemsize, per_row * _DIGITS * uint32.itemsize
    pieces = list(rows.pieces(span, splitting.MAX_ELEMENTS // MEDIUM))
    counter, scatterer = _counter(runtime, rows), _scatterer(runtime, rows)

    def count(byte: int) -> Iterator[Dispatch]:
        for row, blocks, parameters in pieces:
            shift = rows.shifts(row, first_pass=not byte)[len(rows.dtypes)]
            yield counter.dispatch(
                {**parameters, "lowest_bit": 8 * byte, "lead": shift % 16 // key_bytes},
                {},
                None,
                [row * table_bytes, shift],
                threads=blocks * threads,
                work=blocks * min(span, rows.length) * key_bytes * MEDIUM,
                workgroup=threads,
            )

    def scatter(byte: int) -> Iterator[Dispatch]:
        for row, blocks, parameters in pieces:
            yield scatterer.dispatch(
                {**parameters, "lowest_bit": 8 * byte},
                {"FIRST": rows.indexed and not byte},
                None,
                [*rows.shifts(row, first_pass=not byte), row * table_bytes],
                threads=blocks * threads,
                work=blocks * min(span, rows.length) * rows.item_bytes * HEAVY,
                workgroup=threads,
            )

    return [_Pass(list(count(byte)), list(scatter(byte))) for byte in range(key_bytes)]


def _counter(runtime: Runtime, rows: Rows) -> DispatchBuilder:
    forms = [(Geometry((), ()), dtype) for dtype in (uint32, rows.dtype)]
    interface = Interface(("counts", "source"), forms)
    lines = [*interface.declarations(), *order_lines(rows.dtype)]
    lines += [f"#define KEY_BYTES {rows.dtype.itemsize}", '#include "sort/radix_count.glsl"']
    return DispatchBuilder(runtime, "sort_count", interface, lines)


def _scatterer(runtime: Runtime, rows: Rows) -> DispatchBuilder:
    interface = rows.interface(ends=uint32)
    lines = [*shuffle_lines(runtime), *interface.declarations(), *rows.lines()]
    lines += ['#include "sort/radix_scatter.glsl"']
    return DispatchBuilder(runtime, "sort_scatter", interface, lines)
