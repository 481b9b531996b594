"""Lists of indices whose length depends on values: those of a mask, and those of repeats."""

from __future__ import annotations

from math import prod

from ..._dtypes import bool_, int64, uint32, uint64
from ..._errors import Error, LimitError
from ..._layout.geometry import Sizes, is_row_major, row_major
from ..._layout.views import part
from ..._storage.operand import Counter, Operand, scratch
from ..._vulkan.runtime import Runtime
from ..elementwise import ops
from ..elementwise.casts import cast
from ..elementwise.copy import copy
from ..elementwise.evaluation import evaluate
from ..elementwise.planner import HEAVY, MEDIUM, Expression
from ..elementwise.transfer import download
from ..launch.plan import Plan, launch, planned
from ..scan.planner import scan
from .gather import int64_scalar
from .planner import Shader, counting, plan_visit, wide

# A mask is read in runs of this many, so that the scan and its scratch are that much shorter.
_RUN = 32

_MASK_RUNS = Shader("mask_runs", ("bits", "counts", "mask", "first"), outputs=2, work=2 * _RUN)
_MASK_INDICES = Shader("mask_indices", ("out", "bits", "ends", "first"), outputs=1, work=8 * _RUN)
_REPEATED = Shader("repeated", ("out", "ends", "number"), outputs=1, work=128)

_COORDINATE = Expression(
    "return divide64(divide64(x0, x1).xy, x2).zw;", ("integer.glsl",), HEAVY, "unravel_index"
)
_COUNTER = Counter(row_major(()))


def flat_nonzero(source: Operand) -> Operand:
    """Return the flat indices of the elements that are not zero. It waits for their count."""
    runtime, size = source.storage._runtime, source.geometry.size
    if not size:
        return scratch(source, (0,), int64)
    mask, runs = _dense_mask(source), (-(-size // _RUN),)
    bits, counts, ends = (scratch(source, runs, dtype) for dtype in (uint32, uint32, int64))
    count_runs, list_indices = planned(runtime, _plan_mask, size)
    launch(runtime, count_runs, (bits, counts, mask, _COUNTER))
    scan(ops.add, ends, counts, 0)
    out = scratch(source, (_total(ends, size),), int64)
    if out.geometry.size:
        launch(runtime, list_indices, (out, bits, ends, _COUNTER))
    return out


def _dense_mask(source: Operand) -> Operand:
    """Return bools that can be read 16 at a time."""
    _, geometry, dtype = source
    aligned = not geometry.packing and geometry.offset % 16 == 0
    if dtype == bool_ and aligned and is_row_major(geometry):
        return source
    mask = scratch(source, geometry.sizes, bool_)
    copy(mask, source)
    return mask


def _plan_mask(runtime: Runtime, size: int) -> tuple[Plan, Plan]:
    runs, first = -(-size // _RUN), _COUNTER.form
    words, bools, longs = ((row_major(()), dtype) for dtype in (uint32, bool_, int64))
    counted, listed = counting(runs, 1, 1, _RUN, _RUN), counting(runs, 0, 1, 1, _RUN)
    own = {"mask_size": wide(size)}
    count_runs = plan_visit(runtime, _MASK_RUNS, (words, words, bools, first), counted, own)
    return count_runs, plan_visit(runtime, _MASK_INDICES, (longs, words, longs, first), listed, {})


def unravel(out: Operand, numbers: Operand, sizes: Sizes, axis: int) -> None:
    """Write the indices along one axis of elements that are given by their flat indices."""
    below, size = int64_scalar(prod(sizes[axis + 1 :])), int64_scalar(sizes[axis])
    evaluate(_COORDINATE, out, numbers, below, size)


def coordinates(numbers: Operand, sizes: Sizes) -> list[Operand]:
    """Return the indices along every axis."""
    if len(sizes) == 1:
        return [numbers]
    indices = [scratch(numbers, numbers.geometry.sizes, int64) for _ in sizes]
    for axis, out in enumerate(indices):
        unravel(out, numbers, sizes, axis)
    return indices


def first_outside(line: Operand, most: int) -> int | None:
    """Wait for the first of some integers that is not from 0 to `most`, if there is one."""
    outside = scratch(line, line.geometry.sizes, bool_)
    body = f"return uint(below64(x1, {cast('x0', line.dtype, uint64)}));"
    evaluate(
        Expression(body, ("values.glsl",), MEDIUM, "check_counts"),
        outside,
        line,
        int64_scalar(most),
    )
    numbers = flat_nonzero(outside)
    return _element(line, _element(numbers, 0)) if numbers.geometry.size else None


def repeated_indices(counts: Operand, total: int | None) -> Operand:
    """Return each index `i`, `counts[i]` times. It waits unless it is given their `total`."""
    runtime, size = counts.storage._runtime, counts.geometry.size
    if size >= 2**32:
        raise LimitError(f"repeat takes fewer than {2**32:,} counts, not {size:,}; split them")
    ends = scratch(counts, (size,), int64)
    scan(ops.add, ends, counts, 0)
    out = scratch(counts, (_total(ends, 2**63) if total is None else total,), int64)
    if out.geometry.size:
        plan = planned(runtime, _plan_repeated, size, out.geometry.size)
        launch(runtime, plan, (out, ends, _COUNTER))
    return out


def _plan_repeated(runtime: Runtime, size: int, total: int) -> Plan:
    longs = row_major(()), int64
    loop = counting(total, 1, 0, 1)
    return plan_visit(runtime, _REPEATED, (longs, longs, _COUNTER.form), loop, {"run_count": size})


def _total(ends: Operand, most: int) -> int:
    """Wait for a scan's last sum. It becomes a size, so a faulty device's must go no further."""
    total = _element(ends, -1)
    if not 0 <= total <= most:
        raise Error(f"the device counted {total:,} elements, which cannot be; run `vkt selftest`")
    return total


def _element(line: Operand, index: int) -> int:
    return int(download(line.seen_as(part(line.geometry, index))))
