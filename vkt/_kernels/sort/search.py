"""Binary search in a sorted vector, and the elements at which its value changes."""

from __future__ import annotations

from ..._dtypes import DType, bool_, int64
from ..._errors import LimitError
from ..._layout.geometry import Geometry, is_row_major, row_major
from ..._layout.loops import in_order
from ..._storage.operand import PLAN_PERIOD, Form, Operand, Scalar, scratch
from ..._vulkan.runtime import Runtime
from ..elementwise.casts import cast
from ..elementwise.copy import contiguous, fill
from ..indexing.planner import Shader, plan_visit
from ..launch.interface import bits_type
from ..launch.plan import Plan, launch, planned
from ..launch.splitting import MAX_REACH
from .order import order_lines


def insertion_points(
    table: Operand, values: Operand | Scalar, dtype: DType, right: bool
) -> Operand:
    """Return how many entries come before each value; with `right`, the equal ones too.

    Both are compared as `dtype`, which the device need not have.
    """
    return _search(table, values, dtype, int64, right=right)


def members(table: Operand, values: Operand | Scalar, dtype: DType, invert: bool) -> Operand:
    """Return whether each value equals an entry, as `dtype`; with `invert`, whether none does."""
    return _search(table, values, dtype, bool_, invert=invert)


def run_starts(ordered: Operand, equal_nan: bool) -> Operand:
    """Return bools that mark the first of each run of equals in a vector from `sort_rows`."""
    runtime, size = ordered.storage._runtime, ordered.geometry.size
    out = scratch(ordered, (size,), bool_)
    fill(out.seen_as(row_major((min(size, 1),))), Scalar(b"\1", bool_))
    if size > 1:
        plan = planned(runtime, _plan_changes, size, ordered.dtype, equal_nan)
        launch(runtime, plan, (out, ordered, ordered))
    return out


def _search(
    table: Operand,
    values: Operand | Scalar,
    dtype: DType,
    result: DType,
    *,
    right: bool = False,
    invert: bool = False,
) -> Operand:
    runtime, size = table.storage._runtime, table.geometry.size
    longest = 2 * MAX_REACH // table.dtype.itemsize - PLAN_PERIOD
    if size > longest:
        raise LimitError(f"cannot search {size} elements of {table.dtype}; the most is {longest}")
    out = scratch(table, values.geometry.sizes if isinstance(values, Operand) else (), result)
    if not size:
        fill(out, Scalar(int(invert).to_bytes(result.itemsize, "little"), result))
    elif out.geometry.size:
        table = table if is_row_major(table.geometry) else contiguous(table)
        forms = out.form, table.form, values.form
        plan = planned(runtime, _plan_search, dtype, right, invert, *forms)
        launch(runtime, plan, (out, table, values))
    return out


def _plan_search(runtime: Runtime, dtype: DType, right: bool, invert: bool, *forms: Form) -> Plan:
    out, table, values = (geometry or row_major(()) for geometry, _ in forms)
    lines = ['#include "cast.glsl"', *order_lines(dtype)]
    for name, (_, source) in zip(("table", "values"), forms[1:], strict=True):
        lines.append(
            f"BITS cast_{name}({bits_type(source)} x) {{ return {cast('x', source, dtype)}; }}"
        )
    lines += ["#define MEMBERSHIP"] * (forms[0][1] == bool_)
    work = 32 * table.size.bit_length()
    shader = Shader("search", ("out", "table", "values"), 1, work, tuple(lines))
    table_start = Geometry(out.sizes, (0,) * len(out.sizes), table.offset)
    loop = in_order(out, table_start, values)
    parameters = {"table_size": table.size, "after_equals": right, "inverted": invert}
    return plan_visit(runtime, shader, forms, loop, parameters)


def _plan_changes(runtime: Runtime, size: int, dtype: DType, equal_nan: bool) -> Plan:
    earlier, later = (Geometry((size - 1,), (1,), offset) for offset in (0, 1))
    forms = (later, bool_), (later, dtype), (earlier, dtype)
    names, lines = ("out", "current", "previous"), tuple(order_lines(dtype))
    shader = Shader("changes", names, 1, 2 * dtype.itemsize, lines)
    loop = in_order(later, later, earlier)
    return plan_visit(runtime, shader, forms, loop, {"nans_are_equal": equal_nan})
