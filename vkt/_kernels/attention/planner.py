"""Plans for the sweeps of shaders/attention, which give attention's output or a gradient.

All operands have the same number of axes. The last two are a length and features, or for the mask
the two lengths, and the others broadcast.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import gcd, prod
from struct import unpack
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from ..._dtypes import DType
from ..._errors import LimitError
from ..._layout.geometry import Geometry, Sizes, any_row_major
from ..._layout.loops import Axis, Loop, collapse, split
from ..._layout.views import broadcast_sizes
from ..._storage.operand import Form, Operand, scratch
from ..._vulkan.runtime import Runtime
from ..elementwise.values import accumulator_of
from ..launch.interface import divisor
from ..launch.loops import most_elements
from ..launch.plan import Plan, launch, planned
from ..launch.splitting import MAX_ELEMENTS, MAX_REACH, items_of, pieces, reaches, rebased
from ..launch.tuning import tuning_for
from .choice import Lines, Variant, choose
from .source import builder_of

Gives: TypeAlias = 'Literal["output", "query_gradient", "key_gradient", "value_gradient"]'
_Forms: TypeAlias = "tuple[tuple[str, Form], ...]"

# A workgroup goes through at most so many lines, which bounds its time and its rounding error.
# A longer side is cut into parts, whose results are merged.
MOST_LINES = 2**16
# Fewer workgroups cannot fill a GPU, so there the side is also cut, down to a length that still
# outweighs the merge.
ENOUGH_WORKGROUPS, SHORTEST_PART, MOST_PARTS = 512, 128, 64
# In one dispatch: under a second on a weak device of each kind.
MAX_PRODUCTS = {"discrete": 2**37, "other": 2**33}
_MOST_IN_GROUP = 128
_UNLIMITED = 2**64


class Options(NamedTuple):
    scale: float
    causal: bool = False
    dropout_p: float = 0.0

    @property
    def gain(self) -> float:
        """The factor of the weights that dropout keeps."""
        return 1 / (1 - self.dropout_p) if self.dropout_p < 1 else 0.0

    @property
    def dropped_below(self) -> int:
        return min(round(self.dropout_p * 2**32), 2**32 - 1)


class _Layout(NamedTuple):
    """How a sweep is divided. Each pair is for the queries and for the keys."""

    variant: Variant
    lines: Lines
    batch: Sizes
    group: int  # the heads, along the last batch axis, that are interleaved; else 1
    lengths: tuple[int, int]
    steps: tuple[int, int]  # the lengths that a workgroup's lines come from
    own: int  # which of a pair it owns

    @property
    def parts(self) -> int:
        return -(-self.lengths[1 - self.own] // self.steps[1 - self.own])

    @property
    def slices(self) -> int:
        return -(-self.lines.summed_size // self.variant.width)

    @property
    def blocks(self) -> int:
        """Of own lines, in a step."""
        return -(-min(self.lines.owned, self.lines_in_step(self.own)) // self.variant.rows)

    @property
    def result_lines(self) -> Sizes:
        heads = self.batch[-1] // (self.group if self.own else 1)
        return *self.batch[:-1], heads, self.lengths[self.own]

    def lines_in_step(self, side: int) -> int:
        return self.steps[side] * (1 if side else self.group)


def sweep(gives: Gives, inputs: Mapping[str, Operand], options: Options) -> list[Operand]:
    """Return the output and its statistics, or else a gradient.

    The inputs have the names of sweep.glsl. A gradient that is still to be summed along axes that
    its input broadcasts is left unrounded.
    """
    query = inputs["query"]
    runtime, real = query.storage._runtime, accumulator_of(query.dtype)
    forms = tuple([(name, each.form) for name, each in inputs.items()])
    layout = planned(runtime, _lay_out, gives, forms)
    lines, size = layout.result_lines, layout.lines.summed_size
    sizes = {"result": size, "statistics": 2} if gives == "output" else {"result": size}
    source = inputs.get(gives.removesuffix("_gradient"))
    dtypes = real if source and source.geometry.sizes[:-1] != lines else query.dtype, real
    results = [scratch(query, (*lines, n), d) for n, d in zip(sizes.values(), dtypes, strict=False)]
    parts = results
    if layout.parts > 1:
        parts = [scratch(query, (*lines, layout.parts * n), real) for n in sizes.values()]
    written = tuple([(name, each.form) for name, each in zip(sizes, parts, strict=True)])
    plan = planned(runtime, _plan_sweep, gives, written, forms, options)
    launch(runtime, plan, (*parts, *inputs.values()))
    if layout.parts > 1:
        operands = *results, *parts
        launch(runtime, planned(runtime, _plan_merge, *(each.form for each in operands)), operands)
    return results


def _lay_out(runtime: Runtime, gives: Gives, forms: _Forms) -> _Layout:
    views = {name: geometry for name, (geometry, _) in forms if geometry}
    *_, queries, key_size = views["query"].sizes
    *_, keys, value_size = views["value"].sizes
    batch = broadcast_sizes(*(view.sizes[:-2] for view in views.values()))
    own, lengths = int(gives in ("key_gradient", "value_gradient")), (queries, keys)
    # The bytes from one head, query and key to the next, in the operand where they are the most.
    apart = [
        [abs(step) * dtype.itemsize for step in _strides(name, views[name])]
        for name, (_, dtype) in forms
    ]
    head_bytes, *line_bytes = map(max, zip(*apart, strict=True))
    shared = views["key"].sizes[-3] == views["value"].sizes[-3] == 1
    # The results' heads are the furthest apart where a long side is cut into parts.
    head_bytes = max(head_bytes, 8 * queries * max(key_size, value_size) * (keys // 2**15 + 1))
    near = batch[-1] <= _MOST_IN_GROUP and batch[-1] * head_bytes <= MAX_REACH // 2
    group = batch[-1] if shared and near else 1

    sizes = (value_size, key_size) if "delta" in views else (0, value_size)
    lines = Lines(dict(forms)["query"][1], keys if own else queries * group, key_size, *sizes)
    variant = choose(runtime, lines)
    reach = [MAX_REACH // 4 // max(step, 1) for step in line_bytes]
    in_a_line = group if own else 1
    most = min(reach[1 - own], _most_lines(runtime, variant, lines) // in_a_line)
    length, unit = lengths[1 - own], min(variant.columns, max(most & -16, 16))
    is_too_far = reach[own] < min(variant.rows, lengths[own]) or most < min(unit, length)
    if is_too_far or max(lengths) >= 2**31:
        raise LimitError(
            f"attention cannot reach {queries} queries and {keys} keys that are up to "
            f"{max(line_bytes)} bytes apart; pass copies, or fewer at a time"
        )
    layout = _Layout(variant, lines, batch, group, lengths, (variant.rows,) * 2, own)
    parts = -(-length // max(most - most % unit, unit))
    if variant.shader != "registers":
        steps = prod(batch) // group * -(-lengths[own] // variant.rows)
        room = ENOUGH_WORKGROUPS // (steps * layout.blocks * layout.slices)
        parts = max(parts, min(room, length * in_a_line // SHORTEST_PART, MOST_PARTS))
    part = -(-length // (parts * unit)) * unit
    return layout._replace(steps=(part, variant.rows) if own else (variant.rows, part))


def _strides(name: str, view: Geometry) -> tuple[int, int, int]:
    """Return an operand's steps to the next head, query and key."""
    heads, lines, last = (
        step * (n > 1) for n, step in zip(*(x[-3:] for x in view[:2]), strict=True)
    )
    return (
        (heads, 0, lines) if name in ("key", "value") else (heads, lines, last * (name == "mask"))
    )


def _most_lines(runtime: Runtime, variant: Variant, lines: Lines) -> int:
    """Return how many other lines a workgroup may go through."""
    products = (lines.key_size + lines.slope_size) // 4
    if variant.shader == "registers":
        iterations = 1 if variant.constants["HELD"] else products + 4
    else:
        iterations = 4 * (products + 32) // variant.columns + 1
    return min(MOST_LINES, most_elements(runtime, iterations) or MOST_LINES)


def _plan_sweep(
    runtime: Runtime, gives: Gives, written: _Forms, read: _Forms, options: Options
) -> Plan:
    layout, forms = planned(runtime, _lay_out, gives, read), dict((*written, *read))
    variant, lines, _, group, lengths, steps, own = layout
    real, items = accumulator_of(lines.dtype), items_of(list(forms.values()))
    loop, inner = _loops(layout, forms, len(written))
    heads, queries, keys = (axis.strides[: len(forms)] for axis in inner)
    # Each operand but the mask goes along only one side.
    along = [query or key for query, key in zip(queries, keys, strict=True)]
    parameters = {
        "slice_count": divisor(layout.slices),
        "block_count": divisor(layout.blocks),
        "heads_in_group": divisor(group),
        "lengths": lengths,
        "step_lengths": steps,
        "key_size": lines.key_size,
        "value_size": lines.slope_size or lines.summed_size,
        "scale_bits": _bits(options.scale, real),
    }
    constants = {"ROWS": variant.rows, "WIDTH": variant.width, **variant.constants}
    constants |= {"GROUPED": group > 1, "CAUSAL": options.causal}
    if "mask" in forms:
        number = list(forms).index("mask")
        along[number], parameters["mask_key_stride"] = queries[number], keys[number]
        constants["MASK_CHUNK"] = _mask_chunk(layout, forms["mask"])
    if "seed" in forms:
        parameters |= {"dropped_below": options.dropped_below}
        parameters |= {"gain_bits": _bits(options.gain, real)}
    parameters["line_strides"] = [step for pair in zip(along, heads, strict=True) for step in pair]

    builder, plan = builder_of(runtime, variant.shader, gives, forms, real, counters=3), []
    workgroups = layout.slices * layout.blocks
    pairs = workgroups * variant.rows * layout.lines_in_step(1 - own)
    products = pairs * (lines.key_size + lines.slope_size + variant.width)
    threads = workgroups * variant.workgroup
    most = max(min(_most_products(runtime, variant) // products, MAX_ELEMENTS // threads), 1)
    limits = [*reaches(items, 2), *[_UNLIMITED] * 3]
    for piece in split(loop, most, limits):
        starts, bases = rebased(Loop((*inner, *piece.axes), piece.offsets[: len(items)]), items)
        dispatch = builder.dispatch(
            {"workgroup_count": piece.size * workgroups, **parameters},
            constants,
            Loop(piece.axes, (*starts, *piece.offsets[len(items) :])),
            [base * item.size for base, item in zip(bases, items, strict=True)],
            threads=piece.size * threads,
            workgroup=variant.workgroup,
            work=piece.size * products * real.itemsize // variant.rows,
        )
        plan.append(dispatch)
    return plan


def _loops(layout: _Layout, forms: Mapping[str, Form], outputs: int) -> tuple[Loop, list[Axis]]:
    """Return the loop over the steps, and a step's own axes: its heads, queries and keys.

    After the operands they count queries, keys and heads.
    """
    _, _, batch, group, lengths, steps, own = layout
    outer = *batch[:-1], batch[-1] // group
    starts, strides, to_next_part = [], [], []
    for number, (name, (view, _)) in enumerate(forms.items()):
        assert view is not None
        leading = [step * (n > 1) for n, step in zip(view.sizes[:-2], view.strides, strict=False)]
        starts.append(Geometry(outer, tuple(leading), view.offset))
        strides.append(_strides("key" if own and number < outputs else name, view))
        is_written = number < outputs  # a line's parts follow each other there
        step = strides[-1][2 - own] * steps[1 - own]
        to_next_part.append(view.sizes[-1] // layout.parts if is_written else step)
    counted = [(0,) * len(outer)] * 2 + [any_row_major(batch).strides]
    over_batch = collapse([*starts, *(Geometry(outer, each) for each in counted)])
    heads, *sides = zip(*strides, (0, 1, 0), (0, 0, 1), (1, 0, 0), strict=True)
    to_next_step = tuple(step * steps[own] for step in sides[own])
    to_next_part += [step * steps[1 - own] for step in sides[1 - own][-3:]]
    axes = (
        Axis(-(-lengths[own] // steps[own]), to_next_step),
        Axis(layout.parts, tuple(to_next_part)),
        *over_batch.axes,
    )
    inner = [Axis(min(n, m), side) for n, m, side in zip(lengths, steps, sides, strict=True)]
    return Loop(axes, over_batch.offsets), [Axis(group, heads), *inner]


def _mask_chunk(layout: _Layout, form: Form) -> int:
    """Return how many neighbouring keys of the mask make an aligned load that crosses no edge."""
    view, dtype = form
    assert view is not None
    if layout.own or view.packing or _strides("mask", view)[2] != 1:
        return 1
    # registers.glsl takes a stretch of bools at a time, and else one pair.
    most = layout.variant.stretch
    if dtype.kind != "b":
        most = 1 if layout.variant.shader == "registers" else 4
    others = (step for n, step in zip(view.sizes[:-1], view.strides, strict=False) if n > 1)
    chunk = gcd(most, 16 // dtype.itemsize, view.sizes[-1], view.offset, *others)
    return chunk if chunk * dtype.itemsize >= 4 else 1


def _most_products(runtime: Runtime, variant: Variant) -> int:
    most = MAX_PRODUCTS.get(runtime.physical.kind, MAX_PRODUCTS["other"])
    return {"registers": most // 32, "shared": most, "cooperative": 4 * most}[variant.shader]


def _bits(number: float, real: DType) -> Sequence[int]:
    with np.errstate(over="ignore"):
        return unpack("<2I", np.array(number, real).tobytes().ljust(8, b"\0"))


def _plan_merge(runtime: Runtime, *forms: Form) -> Plan:
    """Plan the result and its statistics, if it has some, from as many operands of parts."""
    gives, names = "output", ["result", "statistics", "parts", "part_statistics"]
    if len(forms) == 2:
        gives, names = "gradient", names[::2]
    views = [view for view, _ in forms if view]
    builder = builder_of(
        runtime, "merge", gives, dict(zip(names, forms, strict=True)), forms[-1][1]
    )
    size, parts = views[0].sizes[-1], views[-1].sizes[-1] // views[len(forms) // 2 - 1].sizes[-1]
    loop = Loop(
        (Axis(prod(views[0].sizes[:-1]), tuple(view.sizes[-1] for view in views)),),
        (0,) * len(forms),
    )
    return [
        builder.dispatch(
            {"line_count": piece.size, "part_count": parts, "four_count": divisor(size // 4)},
            {},
            piece,
            shifts,
            threads=piece.size * size // 4,
            workgroup=min(tuning_for(runtime).workgroup, 64),
            work=piece.size * parts * size * forms[-1][1].itemsize,
        )
        for piece, shifts in pieces(loop, items_of(forms), max(MAX_ELEMENTS // (parts * size), 1))
    ]
