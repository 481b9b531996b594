"""A stable sort of each row, by merging or by radix."""

from __future__ import annotations

from ..._errors import LimitError
from ..._layout.geometry import is_row_major
from ..._storage.operand import PLAN_PERIOD, Operand
from ..._vulkan.runtime import Runtime
from ..elementwise.copy import contiguous
from ..launch import splitting
from ..launch.plan import planned
from ..launch.tuning import tuning_for
from .merge import merge_cost, merge_sort
from .radix import radix_cost, radix_sort
from .rows import Rows


def sort_rows(source: Operand, *, descending: bool, indexed: bool) -> list[Operand]:
    """Sort along the last axis, into new row-major buffers.

    Return the values, and with `indexed` also their original indices in their rows, as uint32.
    """
    length, size, dtype = source.geometry.sizes[-1], source.geometry.size, source.dtype
    if not size:
        return Rows(0, length, 0, dtype, descending, indexed).buffers(source)
    longest = 2 * splitting.MAX_REACH // max(dtype.itemsize, 4)
    if length > longest:
        raise LimitError(f"cannot sort {length} elements of {dtype}; the most is {longest}")
    spare = []
    if source.geometry.packing or not is_row_major(source.geometry):
        source = contiguous(source)
        spare = [source]
    skip = source.geometry.offset % PLAN_PERIOD
    rows = Rows(size // length, length, skip, dtype, descending, indexed)
    by_radix = planned(source.storage._runtime, _prefers_radix, rows)
    return (radix_sort if by_radix else merge_sort)(source, rows, spare)


def _prefers_radix(runtime: Runtime, rows: Rows) -> bool:
    # Complex numbers with a NaN form classes of their own, for which their bits have no room.
    if rows.dtype.kind == "c":
        return False
    if (choice := tuning_for(runtime).sort) != "cheaper":
        return choice == "radix"
    return radix_cost(runtime, rows) < merge_cost(runtime, rows)
