"""Gathers and scatters, and the arithmetic on their flat indices.

An index that is out of range is NO_INDEX, the least int64: it reads zero and writes nothing.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from math import gcd
from typing import NamedTuple, cast

from ..._dtypes import int64, uint32
from ..._layout.geometry import Geometry, row_major
from ..._layout.loops import Axis, Loop, in_order
from ..._layout.views import broadcast_sizes
from ..._storage.operand import Counter, Form, Operand, Scalar, scratch
from ..._vulkan.runtime import Runtime
from ..elementwise.copy import fill
from ..elementwise.evaluation import evaluate
from ..elementwise.planner import HEAVY, MEDIUM, Expression
from ..launch.plan import Plan, Step, launch, planned
from ..launch.tuning import tuning_for
from .checks import Bounds, fault_form, fault_record
from .planner import Shader, counting, plan_visit, wide

# The hash table of `keep_last` has up to eight slots for each index, and numbers them in 32 bits.
MAX_SCATTERED = 2**29

# Elements that one invocation gathers, so that it has several loads in flight.
_LONGEST_RUN = 4

_GATHER = Shader("gather", ("out", "table", "index"), outputs=1, work=64)
_CHECKED_GATHER = _GATHER._replace(
    operands=("out", "fault", "table", "index"), outputs=2, lines=("#define CHECKS_BOUNDS",)
)
_SCATTER = Shader("scatter", ("table", "values", "indices"), outputs=1, work=64)
_LAST_WINS = Shader("last_wins", ("indices", "claims", "number"), outputs=2, work=256)

_NO_INDEX = "const uvec2 NO_INDEX = uvec2(0, 1u << 31);"
_COMBINED = Expression(
    f"{_NO_INDEX} uvec2 sum = add64(multiply64(x0, x1), multiply64(x2, x3));"
    "return x0 == NO_INDEX || x2 == NO_INDEX ? NO_INDEX : sum;",
    ("integer.glsl",),
    MEDIUM,
    "combine_indices",
)
_CARRIED = Expression(
    f"{_NO_INDEX} if (x0 == NO_INDEX) return NO_INDEX;"
    "return add64(multiply64(x1, x2), multiply64(divide64(x0, x3).xy, x4));",
    ("integer.glsl",),
    HEAVY,
    "strided_offsets",
)


class FlatIndices(NamedTuple):
    """How far each chosen element is from the one with index 0."""

    counts: Operand  # an int64 buffer
    unit: int  # the positions that one count stands for
    reach: int  # no two counts differ by more


def int64_scalar(number: int) -> Scalar:
    return Scalar(number.to_bytes(8, "little", signed=True), int64)


def combined(a: FlatIndices, b: FlatIndices) -> FlatIndices:
    """Return the flat indices that indices along two axes choose together. They broadcast."""
    # An axis of one element may have any stride, even one past 64 bits.
    a_unit, b_unit = (each.unit if each.reach else 0 for each in (a, b))
    unit = gcd(a_unit, b_unit) or 1
    a_step, b_step = a_unit // unit, b_unit // unit
    sizes = broadcast_sizes(a.counts.geometry.sizes, b.counts.geometry.sizes)
    counts = scratch(a.counts, sizes, int64)
    evaluate(_COMBINED, counts, a.counts, int64_scalar(a_step), b.counts, int64_scalar(b_step))
    return FlatIndices(counts, unit, a.reach * abs(a_step) + b.reach * abs(b_step))


def single_stride(view: Geometry) -> int | None:
    """Return the step between a view's elements in row-major order, if it is always the same."""
    if len(view.sizes) == 1 or not view.size:
        return view.strides[0]
    (_, (stride,)), *outer = in_order(view).axes
    return None if outer else stride


def flat_indices_in(view: Geometry, numbers: Operand) -> FlatIndices:
    """Return where a view's elements are, from their numbers in row-major order or NO_INDEX."""
    if (unit := single_stride(view)) is not None:
        return FlatIndices(numbers, unit, max(view.size - 1, 0))
    axes = [(size, stride) for size, (stride,) in in_order(view).axes]
    unit = gcd(*(stride for _, stride in axes)) or 1
    axes = [(size, stride // unit) for size, stride in axes]
    counts = scratch(numbers, numbers.geometry.sizes, int64)
    # Each number is a step along the innermost axis, and each carry into the next one is a jump.
    so_far, scale, period = numbers, axes[0][1], 1
    for (size, stride), (_, outer) in pairwise(axes):
        period *= size
        scalars = map(int64_scalar, (scale, period, outer - size * stride))
        evaluate(_CARRIED, counts, numbers, so_far, *scalars)
        so_far, scale = counts, 1
    return FlatIndices(counts, unit, sum((size - 1) * abs(stride) for size, stride in axes))


def gather(
    out: Operand, table: Operand, counts: Operand, unit: int, bounds: Bounds | None = None
) -> None:
    """Write, for each element of `table`, the one `counts * unit` positions further on.

    The three have one shape, and `out` is a new buffer. A count of NO_INDEX gives 0.
    With `bounds`, the counts are integers of any dtype, which it treats as `checked` does.
    """
    runtime = table.storage._runtime
    if out.geometry.size:
        plan = planned(runtime, _plan_gather, unit, bounds, out.form, table.form, counts.form)
        outputs = (out, fault_record(out.storage._device)) if bounds else (out,)
        launch(runtime, plan, (*outputs, table, counts))


def scatter(table: Operand, counts: Operand, unit: int, values: Operand) -> None:
    """Write where `gather` reads, which must be no element twice and none of `values`."""
    runtime = table.storage._runtime
    if table.geometry.size:
        plan = planned(runtime, _plan_scatter, unit, table.form, values.form, counts.form)
        launch(runtime, plan, (table, values, counts))


def keep_last(indices: FlatIndices) -> None:
    """Set all but the last of equal indices to NO_INDEX; all of them, if one is that already.

    The counts must be a whole row-major buffer, of at most `MAX_SCATTERED`.
    """
    counts = indices.counts
    runtime, size = counts.storage._runtime, counts.geometry.size
    if size < 2:
        return
    own_slots = indices.reach < 4 * size  # a slot for every possible index saves the search
    slots = 1 << (indices.reach if own_slots else 2 * size - 1).bit_length()
    claims = scratch(counts, (slots + 1,), uint32)
    fill(claims, Scalar(bytes(4), uint32))
    plan = planned(runtime, _plan_last_wins, size, slots, own_slots)
    launch(runtime, plan, (counts, claims, Counter(row_major((size,)))))


def _plan_last_wins(runtime: Runtime, size: int, slots: int, own_slots: bool) -> Plan:
    line = row_major((size,))
    forms = (line, int64), (line, uint32), Counter(line).form
    plan = partial(plan_visit, runtime, _LAST_WINS, forms, counting(size, 0, 0, 1))
    passes = ({"CLAIMING": claiming, "OWN_SLOTS": own_slots} for claiming in (True, False))
    return [step for constants in passes for step in plan({"slot_count": slots}, constants)]


def _plan_gather(runtime: Runtime, unit: int, bounds: Bounds | None, *forms: Form) -> Plan:
    out, table, index = forms
    shader, own = _GATHER, {}
    if bounds:
        shader, own = _CHECKED_GATHER, bounds.parameters(index[1])
        forms = out, fault_form(cast("Geometry", out[0]).sizes), table, index
    loop, own = _loop_over(forms), {**own, "unit": wide(unit)}

    def steps(part: Loop, chunk: int, run: int) -> list[Step]:
        weighted, constants = shader._replace(work=shader.work * run), {"CHUNK": chunk, "RUN": run}
        return plan_visit(runtime, weighted, forms, _grouped(part, chunk * run), own, constants)

    run = _run(loop, forms) if loop.size >= tuning_for(runtime).simple_below else 1
    if run == 1:
        return steps(loop, _chunk(_loop_over((out, table, index)), unit, out, table), 1)
    size = loop.axes[0].size
    rest = steps(loop.sliced(0, size - size % run, size % run), 1, 1) if size % run else []
    return steps(loop, 1, run) + rest


def _plan_scatter(runtime: Runtime, unit: int, *forms: Form) -> Plan:
    loop = _loop_over(forms)
    chunk = _chunk(loop, unit, *forms[:2])
    plan = partial(plan_visit, runtime, _SCATTER, forms, _grouped(loop, chunk))
    packing = cast("Geometry", forms[0][0]).packing
    lanes = range(packing.lanes if packing else 1)
    passes = ({"unit": wide(unit), "pass_lane": lane} for lane in lanes)
    return [step for own in passes for step in plan(own, {"CHUNK": chunk})]


def _loop_over(forms: Sequence[Form]) -> Loop:
    return in_order(*(cast("Geometry", geometry) for geometry, _ in forms))


def _is_texture(form: Form) -> bool:
    return bool(form[0] and form[0].packing)


def _grouped(loop: Loop, count: int) -> Loop:
    """Return the loop with a step for each `count` neighbours of a row."""
    (size, strides), *outer = loop.axes
    inner = Axis(size // count, tuple(stride * count for stride in strides))
    return Loop((inner, *outer), loop.offsets)


def _chunk(loop: Loop, unit: int, to: Form, from_: Form) -> int:
    """Return how many neighbours of a row can move as one aligned access, wherever the row is."""
    (size, strides), *outer = loop.axes
    if strides != (1, 1, 0) or _is_texture(to) or _is_texture(from_):
        return 1
    steps, itemsize = [step for axis in outer for step in axis.strides[:2]], to[1].itemsize
    chunk = gcd(16 // itemsize, size, unit, *loop.offsets[:2], *steps)
    return chunk if chunk * itemsize >= 4 else 1


def _run(loop: Loop, forms: Sequence[Form]) -> int:
    """Return how many neighbours, with an index each, can be stored by one aligned access."""
    (size, strides), *outer = loop.axes
    if (strides[0], *strides[-2:]) != (1, 0, 1) or _is_texture(forms[-1]):
        return 1
    steps = [each[k] for each in (loop.offsets, *(a.strides for a in outer)) for k in (0, -1)]
    itemsize, index_size = forms[0][1].itemsize, forms[-1][1].itemsize
    run = gcd(_LONGEST_RUN, 16 // itemsize, *steps)
    return run if run <= size and run * min(itemsize, index_size) >= 4 else 1
