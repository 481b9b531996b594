"""A stable merge sort of each row of a dense buffer.

The first pass sorts short runs, and each later one merges pairs of runs. A binary search tells each
task where its share of a merger starts, so every pass is evenly parallel, for one long row as for
many short ones, and takes the same time whatever the values.
"""

from __future__ import annotations

from collections.abc import Iterator

from ..._dtypes import DType, uint32
from ..._errors import LimitError
from ..._layout.geometry import Geometry, is_row_major
from ..._storage.operand import PLAN_PERIOD, Operand, scratch
from ..._vulkan.runtime import Runtime
from ..elementwise.copy import contiguous
from ..elementwise.planner import HEAVY, MEDIUM
from ..launch import splitting
from ..launch.builder import DispatchBuilder
from ..launch.interface import Interface, divisor
from ..launch.plan import Dispatch, Plan, launch, planned
from ..launch.tuning import tuning_for
from .order import order_lines

_HELD = 8  # elements in an invocation's registers
# An invocation that merges alone searches once for its span, so that is as long as leaves it this
# many others, within these bounds.
_ENOUGH_TASKS, _SHORTEST_SPAN, _LONGEST_SPAN = 2048, 64, 2048


def sort_rows(source: Operand, *, descending: bool, indexed: bool) -> list[Operand]:
    """Sort along the last axis, into new row-major buffers.

    Return the values, and with `indexed` also their original indices in their rows, as uint32.
    """
    sizes, dtype = source.geometry.sizes, source.dtype
    dtypes = [dtype, uint32] if indexed else [dtype]
    if not source.geometry.size:
        return [scratch(source, sizes, each) for each in dtypes]
    longest = 2 * splitting.MAX_REACH // max(dtype.itemsize, 4)
    if sizes[-1] > longest:
        raise LimitError(f"cannot sort {sizes[-1]} elements of {dtype}; the most is {longest}")
    spare = []
    if source.geometry.packing or not is_row_major(source.geometry):
        source = contiguous(source)
        spare = [source]
    runtime, skip = source.storage._runtime, source.geometry.offset % PLAN_PERIOD
    rows = source.geometry.size // sizes[-1]
    first, *merges = planned(
        runtime, _plan_passes, rows, sizes[-1], skip, dtype, descending, indexed
    )
    result = [scratch(source, sizes, each) for each in dtypes]
    launch(runtime, first, (*result, *[source] * len(dtypes)))  # it reads no indices
    if merges:
        spare += [scratch(source, sizes, each) for each in dtypes[len(spare) :]]
    for merge in merges:
        launch(runtime, merge, (*spare, *result))
        result, spare = spare, result
    return result


def _plan_passes(
    runtime: Runtime,
    rows: int,
    length: int,
    skip: int,
    dtype: DType,
    descending: bool,
    indexed: bool,
) -> list[Plan]:
    """Return a plan for each pass. The first one's source starts `skip` elements late."""
    dtypes = [dtype, uint32] if indexed else [dtype]
    names = [
        side + part for side in ("target", "source") for part in ("", "_indices")[: len(dtypes)]
    ]
    interface = Interface(names, [(Geometry((), ()), each) for each in dtypes * 2], len(dtypes))
    lines = [*interface.declarations(), *order_lines(dtype), *["#define INDEXED"] * indexed]
    builder = DispatchBuilder(runtime, "sort", interface, [*lines, '#include "sort/sort.glsl"'])
    item_bytes = sum(max(d.itemsize, 4) for d in dtypes)
    held, tile = _choose_tile(runtime, item_bytes, length)

    def plan(run: int, span: int) -> Iterator[Dispatch]:
        per_row, threads = -(-length // span), span // held if tile else 1
        layout = {"row_length": length, "tasks_per_row": divisor(per_row)}
        merging = {"span": span, "run_length": run, "is_descending": descending}
        for row, tasks in _pieces(rows, per_row, span):
            shifts = [row * length * each.itemsize for each in dtypes * 2]
            shifts[len(dtypes)] += 0 if run else skip * dtype.itemsize
            parameters = {"first_task": tasks[0], "last_task": tasks[-1], **layout, **merging}
            constants = {"FIRST": not run, "HELD": held, "TILE": tile}
            count = len(tasks) * threads
            work = len(tasks) * span * 2 * item_bytes * (MEDIUM if run else HEAVY)
            yield builder.dispatch(parameters, constants, None, shifts, threads=count, work=work)

    run = min(tile, 1 << (length - 1).bit_length()) if tile else held
    passes: list[Plan] = [list(plan(0, run))]
    share = 1 << (rows * length // _ENOUGH_TASKS).bit_length() >> 1
    span = min(max(share, _SHORTEST_SPAN), _LONGEST_SPAN)
    while run < length:
        passes.append(list(plan(run, tile or min(2 * run, span))))
        run *= 2
    return passes


def _choose_tile(runtime: Runtime, item_bytes: int, length: int) -> tuple[int, int]:
    """Return the elements that an invocation holds, and those in shared memory, if any."""
    tuning, held = tuning_for(runtime), _HELD
    if not tuning.shared_tiles or length <= held:
        return held, 0
    # An eighth is left for padding.
    while tuning.workgroup * held * item_bytes > runtime.limits.max_shared_memory_size * 7 // 8:
        held //= 2
    return held, tuning.workgroup * held


def _pieces(rows: int, per_row: int, span: int) -> Iterator[tuple[int, range]]:
    """Give each dispatch's first row, and its tasks counted from there: whole rows, or a part."""
    most = max(splitting.MAX_ELEMENTS // HEAVY // span, 1)
    together = max(most // per_row, 1)
    for row in range(0, rows, together):
        tasks = range(min(together, rows - row) * per_row)
        for start in tasks[::most]:
            yield row, tasks[start : start + most]
