"""A stable merge sort of each row of a dense buffer.

The first pass sorts short runs, and each later one merges pairs of runs. A binary search tells each
task where its share of a merger starts, so every pass is evenly parallel, for one long row as for
many short ones, and takes the same time whatever the values.
"""

from __future__ import annotations

from collections.abc import Iterator

from ..._storage.operand import Operand
from ..._vulkan.runtime import Runtime
from ..elementwise.planner import HEAVY, MEDIUM
from ..launch import splitting
from ..launch.builder import DispatchBuilder
from ..launch.plan import Dispatch, Plan, launch, planned
from ..launch.tuning import tuning_for
from .rows import BARRIER_BYTES, Rows

_HELD = 8  # elements in an invocation's registers
# An invocation that merges alone searches once for its span, so that is as long as leaves it this
# many others, within these bounds.
_ENOUGH_TASKS, _SHORTEST_SPAN, _LONGEST_SPAN = 2048, 64, 2048


def merge_sort(source: Operand, rows: Rows, spare: list[Operand]) -> list[Operand]:
    """`spare` has the source, if that may be overwritten."""
    runtime = source.storage._runtime
    first, *merges = planned(runtime, _plan_passes, rows)
    result = rows.buffers(source)
    launch(runtime, first, (*result, *[source] * len(result)))  # it reads no indices
    if merges:
        spare = rows.buffers(source, spare)
    for merge in merges:
        launch(runtime, merge, (*spare, *result))
        result, spare = spare, result
    return result


def merge_cost(runtime: Runtime, rows: Rows) -> int:
    """Return the bytes that the passes read and write, and those that their barriers are worth."""
    held, tile = _choose_tile(runtime, rows)
    passes = 1 + ((rows.length - 1) // (tile or held)).bit_length()
    return passes * (2 * rows.row_count * rows.length * rows.item_bytes + BARRIER_BYTES)


def _plan_passes(runtime: Runtime, rows: Rows) -> list[Plan]:
    """Return a plan for each pass."""
    length, interface = rows.length, rows.interface()
    lines = [*interface.declarations(), *rows.lines(), '#include "sort/merge.glsl"']
    builder = DispatchBuilder(runtime, "sort", interface, lines)
    held, tile = _choose_tile(runtime, rows)

    def plan(run: int, span: int) -> Iterator[Dispatch]:
        threads = span // held if tile else 1
        for row, tasks, parameters in rows.pieces(span, splitting.MAX_ELEMENTS // HEAVY):
            yield builder.dispatch(
                {**parameters, "run_length": run},
                {"FIRST": not run, "HELD": held, "TILE": tile},
                None,
                rows.shifts(row, first_pass=not run),
                threads=tasks * threads,
                work=tasks * span * 2 * _held_bytes(rows) * (MEDIUM if run else HEAVY),
            )

    run = min(tile, 1 << (length - 1).bit_length()) if tile else held
    passes: list[Plan] = [list(plan(0, run))]
    share = 1 << (rows.row_count * length // _ENOUGH_TASKS).bit_length() >> 1
    span = min(max(share, _SHORTEST_SPAN), _LONGEST_SPAN)
    while run < length:
        passes.append(list(plan(run, tile or min(2 * run, span))))
        run *= 2
    return passes


def _choose_tile(runtime: Runtime, rows: Rows) -> tuple[int, int]:
    """Return the elements that an invocation holds, and those in shared memory, if any."""
    tuning, held, item_bytes = tuning_for(runtime), _HELD, _held_bytes(rows)
    if not tuning.shared_tiles or rows.length <= held:
        return held, 0
    # An eighth is left for padding.
    while tuning.workgroup * held * item_bytes > runtime.limits.max_shared_memory_size * 7 // 8:
        held //= 2
    return held, tuning.workgroup * held


def _held_bytes(rows: Rows) -> int:
    return sum(max(dtype.itemsize, 4) for dtype in rows.dtypes)
