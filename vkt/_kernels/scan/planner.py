"""Running sums, products, maxima and the like along an axis.

Rows are cut into segments. One pass finds each segment's total, the totals are scanned in the same
way, and a second pass scans each segment from what precedes it. No workgroup waits for another, and
the order of operations depends only on the geometry.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ..._dtypes import DOUBLES, DType, kind_of
from ..._errors import LimitError
from ..._layout.geometry import Geometry, row_major
from ..._layout.loops import Axis, Loop, collapse
from ..._layout.overlap import check_writable
from ..._storage.operand import Operand, scratch
from ..._vulkan.runtime import Runtime
from ..elementwise import ops
from ..elementwise.copy import copy, unaliased
from ..elementwise.evaluation import glsl_of
from ..elementwise.ops import Op
from ..elementwise.planner import MEDIUM
from ..elementwise.values import accumulator_of, decode, encode, value_type
from ..launch import splitting
from ..launch.builder import DispatchBuilder
from ..launch.interface import Interface, bits_type
from ..launch.plan import Dispatch, Plan, launch, planned
from ..launch.tuning import tuning_for
from ..reduction.reducers import neutral
from ..reduction.shader import shuffle_lines

# As in scan.glsl.
_TOTALS, _WHOLE_ROWS, _AFTER_TOTALS = range(3)
_GROUP = 4

# The elements of a segment, for each invocation that works on it.
_ALONG, _ACROSS, _IN_WORKGROUP = 256, 32, 16
# A GPU gives a row of neighbours to a whole workgroup, from this length on.
_WORKGROUP_FROM = 256
# The bytes of values that each of its threads holds, if the row has that many.
_HELD_BYTES = 64

_Form = tuple[Geometry, DType]


class _Level(NamedTuple):
    sums: Geometry | None  # a state for each segment; None where each row is one segment
    totals: Plan
    finish: Plan


def scan(op: Op, out: Operand, source: Operand, axis: int) -> None:
    """Write the inclusive scan of `source`, cast to `out`'s dtype, along an axis.

    `op` is associative, and has no loop. The operands have one shape, and may overlap.
    """
    if not out.geometry.size:
        return
    if out.geometry.packing:  # invocations would race on its texels
        result = scratch(out, out.geometry.sizes, out.dtype)
        scan(op, result, source, axis)
        copy(out, result)
    else:
        _scan_level(op, out, unaliased(source, out), axis % len(out.geometry.sizes), False)


def _scan_level(op: Op, out: Operand, source: Operand, axis: int, of_states: bool) -> None:
    runtime = out.storage._runtime
    level = planned(runtime, _plan_level, op, out.form, source.form, axis, of_states)
    sums = out  # a stand-in that is never touched
    if level.sums:
        wide = accumulator_of(out.dtype)
        sums = scratch(out, (level.sums.size * _parts(wide),), wide).seen_as(level.sums)
        launch(runtime, level.totals, (out, sums, source))
        _scan_level(op, sums, sums, axis, True)
    launch(runtime, level.finish, (out, sums, source))


def _parts(dtype: DType) -> int:
    """Return how many values a state has room for."""
    return 2 if kind_of(dtype) in "fc" else 1


def _plan_level(
    runtime: Runtime, op: Op, out: _Form, source: _Form, axis: int, of_states: bool
) -> _Level:
    check_writable(out[0])
    sizes, wide, tuning = out[0].sizes, accumulator_of(out[1]), tuning_for(runtime)
    threads, length = _choose_segments(runtime, out, source, axis)
    count = -(-sizes[axis] // length)
    threads, strips = _choose_tile(threads, length, wide)
    dense = row_major((*sizes[:axis], count, *sizes[axis + 1 :]))
    sums = dense._replace(strides=tuple(_parts(wide) * step for step in dense.strides))
    forms = out, (sums, wide), source
    interface = Interface(("out", "sums", "source"), forms, outputs=2)
    name = "cumulative_" + {ops.add: "sum", ops.multiply: "prod"}.get(op, op.name)
    lines = [*shuffle_lines(runtime), *_source(interface, op, out[1], source[1], of_states)]
    builder, items = DispatchBuilder(runtime, name, interface, lines), splitting.items_of(forms)
    vectorise = out[0].size >= tuning.simple_below and not source[0].packing

    def plan(pass_: int) -> Iterator[Dispatch]:
        constants = {"THREADS": threads, "STRIPS": strips, "PASS": pass_}
        for segments, along in _segments(out[0], sums, source[0], axis, length):
            most = max(splitting.MAX_ELEMENTS // along.size, 1)
            each = {"segment_length": along.size, "step_of": along.strides}
            for loop, shifts in splitting.pieces(segments, items, most, along):
                yield builder.dispatch(
                    {"segment_count": loop.size, **each},
                    {**constants, "DENSE": vectorise and _is_dense(loop, along)},
                    loop,
                    shifts,
                    threads=loop.size * threads,
                    work=loop.size * along.size * (wide.itemsize + source[1].itemsize) * MEDIUM,
                    workgroup=threads if threads > 1 else None,
                )

    if count == 1:
        return _Level(None, (), list(plan(_WHOLE_ROWS)))
    return _Level(sums, list(plan(_TOTALS)), list(plan(_AFTER_TOTALS)))


def _choose_segments(runtime: Runtime, out: _Form, source: _Form, axis: int) -> tuple[int, int]:
    """Return the invocations that share a segment, and its length."""
    sizes, strides, _, _ = out[0]
    tuning = tuning_for(runtime)
    innermost = all(
        n == 1 or abs(step) >= abs(strides[axis]) for n, step in zip(sizes, strides, strict=True)
    )
    threads, length = 1, _ALONG if innermost else _ACROSS
    if innermost and tuning.shared_tiles and sizes[axis] >= _WORKGROUP_FROM:
        threads, length = tuning.workgroup, tuning.workgroup * _IN_WORKGROUP
    if sizes[axis] <= 4 * length:
        length = sizes[axis]
    step = max(abs(g.strides[axis]) * dtype.itemsize for g, dtype in (out, source))
    fitting = splitting.MAX_REACH // max(step, 1) + 1
    if fitting == 1 < length:
        raise LimitError(
            f"cannot scan axis {axis} of shape {sizes}: its elements are {step} bytes apart, and "
            f"the most is {splitting.MAX_REACH}; scan a part of the other axes at a time"
        )
    return threads, min(length, fitting)


def _choose_tile(threads: int, length: int, dtype: DType) -> tuple[int, int]:
    """Return the threads and the strips, no more of either than a segment has work for."""
    if threads == 1:
        return 1, 1
    groups = max(1 << (length - 1).bit_length(), _WORKGROUP_FROM) // _GROUP
    threads = min(threads, groups)
    return threads, min(groups // threads, _HELD_BYTES // _GROUP // max(dtype.itemsize, 4))


def _segments(
    out: Geometry, sums: Geometry, source: Geometry, axis: int, length: int
) -> Iterator[tuple[Loop, Axis]]:
    """Give the full segments, then the rows' ends: a loop over starts, and the axis from each."""
    full, rest = divmod(out.sizes[axis], length)
    along = out.strides[axis], 0, source.strides[axis]
    between = along[0] * length, sums.strides[axis], along[2] * length
    for first, count, size in (0, full, length), (full, 1, rest):
        sizes = (*out.sizes[:axis], count, *out.sizes[axis + 1 :])
        starts = [
            Geometry(sizes, (*strides[:axis], step, *strides[axis + 1 :]), offset + first * step)
            for (_, strides, offset, _), step in zip((out, sums, source), between, strict=True)
        ]
        if size:
            yield collapse(starts), Axis(size, along)


def _is_dense(loop: Loop, along: Axis) -> bool:
    """Tell whether segments are whole, aligned groups of neighbours, in output and source."""
    moves = [loop.offsets, *(strides for size, strides in loop.axes if size > 1)]
    numbers = [along.size, *(n for out, _, source in moves for n in (out, source))]
    return along.strides == (1, 0, 1) and not any(n % _GROUP for n in numbers)


def _source(
    interface: Interface, op: Op, dtype: DType, source: DType, of_states: bool
) -> list[str]:
    value, wide = value_type(dtype), accumulator_of(dtype)
    one, identity = op is ops.multiply, neutral(op, dtype)
    lines = [*interface.declarations(), *(f'#include "{file}"' for file in op.includes(dtype))]
    if kind_of(dtype) in "fc" and op in (ops.add, ops.multiply):
        real, pair, bias = ("double", "dvec2", 1023) if dtype in DOUBLES else ("float", "vec2", 127)
        identity = identity if one else "VALUE(uintBitsToFloat(0x80000000u))"  # -0.0 + x is x
        lines += [f"#define REAL {real}", f"#define COMPLEX {pair}", f"#define BIAS {bias}"]
        lines.append("#define SCALED" if one else "#define COMPENSATED")
    return [
        *lines,
        f"#define VALUE {value}",
        f"#define IDENTITY {identity}",
        f"#define OPERATE(a, b) ({glsl_of(op, dtype)})",
        f"#define SOURCE_BYTES {source.itemsize}",
        f"#define OUT_BYTES {dtype.itemsize}",
        *["#define OF_STATES"] * of_states,
        f"VALUE from_source({bits_type(source)} x) {{ return {decode('x', source, dtype)}; }}",
        f"VALUE from_sum({bits_type(wide)} x) {{ return {decode('x', wide)}; }}",
        f"{bits_type(wide)} to_sum(VALUE x) {{ return {encode('x', wide)}; }}",
        f"{bits_type(dtype)} to_out(VALUE x) {{ return {encode('x', dtype)}; }}",
        '#include "scan/scan.glsl"',
    ]
