"""The kernel behind every reduction: any axes of any views, broadcast together.

Where one team of invocations cannot finish an output, several write their totals to scratch
memory, and the same kernel reduces those.
"""

from __future__ import annotations

from collections.abc import Container, Sequence
from math import prod
from typing import NamedTuple

from ..._errors import LimitError
from ..._layout.geometry import Sizes, row_major
from ..._layout.views import broadcast, broadcast_sizes
from ..._storage.operand import COUNT, PLAN_PERIOD, Form, Input, Operand, Scalar, scratch
from ..._tracing import tracer, tracers
from ..._vulkan.runtime import Runtime
from ..elementwise.planner import MOST_REACH, operand_names
from ..elementwise.tables import add_tables, table_of, walked
from ..elementwise.tiling import LINE_GROUP, Item
from ..elementwise.values import decode
from ..launch.interface import Interface, divisor
from ..launch.plan import Dispatch, Plan, launch, planned
from ..launch.tuning import tuning_for
from . import tiling as reduction_tiling
from .shader import Reduction, source_of
from .tiling import ALONG, Division, Piece

# Only a broadcast can be larger, and planning for it would take longer than anyone would wait.
LARGEST = 2**40


def reduce(reduction: Reduction, axes: Sizes, out: Operand, *inputs: Input) -> None:
    """Reduce the inputs, broadcast together, over `axes`, which count from the left.

    `out` is a row-major buffer that overlaps no input, with an element for each result.
    A reduction's further outputs are the same, and come before its inputs. A table that is empty
    is given as a scalar.
    """
    runtime = out.storage._runtime
    if tracers and (tracing := tracer()) and tracing.reduced(reduction, axes, (out, *inputs)):
        return
    passes = planned(runtime, _plan, reduction, axes, out.form, *[each.form for each in inputs])
    operands: list[Input] = [out, *inputs]
    outputs, sources = operands[: reduction.outputs], operands[reduction.outputs :]
    for plan, partial, still, reads in passes:
        if not reads:
            sources = [x if k in still else Scalar(b"", x.dtype) for k, x in enumerate(sources)]
        if partial is None:
            launch(runtime, plan, (*outputs, *sources))
        else:
            totals = [scratch(out, partial, dtype) for _, dtype in reduction.members]
            launch(runtime, plan, (*totals, *sources))
            sources = [*totals, *[sources[k] for k in still]]


class _Pass(NamedTuple):
    plan: Plan
    partial: Sizes | None  # the shape of the totals that it leaves to the next pass
    still: tuple[int, ...]  # the places of its scalars and tables, which every pass gets
    reads: bool = True  # else there are no elements, and scalars stand in for the other inputs


def _plan(runtime: Runtime, reduction: Reduction, axes: Sizes, *forms: Form) -> list[_Pass]:
    views = walked(forms, reduction.tables)[reduction.outputs :]
    sizes = broadcast_sizes(*(geometry.sizes for geometry, _ in views if geometry is not None))
    if prod(sizes) > LARGEST:
        raise LimitError(f"cannot reduce shape {sizes}: it has more than {LARGEST} elements")
    if not prod(n for axis, n in enumerate(sizes) if axis not in axes):
        return []
    named = list(zip(operand_names(reduction.outputs, len(forms)), forms, strict=True))
    results, inputs = dict(named[: reduction.outputs]), dict(named[reduction.outputs :])
    tables = dict(named[number] for number in reduction.tables)
    still = {name: form for name, form in inputs.items() if form[0] is None or name in tables}
    if 0 in sizes:
        inputs = {name: still.get(name, (None, dtype)) for name, (_, dtype) in inputs.items()}
        only = _plan_pass(runtime, reduction, sizes, axes, results, inputs, tables)
        kept = tuple(k for k, name in enumerate(inputs) if name in still)
        return [only._replace(still=kept, reads=False)]
    passes = [_plan_pass(runtime, reduction, sizes, axes, results, inputs, tables)]
    members = ", ".join(decode(f"part_{name}", dtype) for name, dtype in reduction.members)
    of_totals = reduction._replace(map=f"return Total({members});", terms=None)
    while (partial := passes[-1].partial) is not None:
        inputs = {f"part_{name}": (row_major(partial), dtype) for name, dtype in reduction.members}
        inputs |= still
        passes.append(
            _plan_pass(runtime, of_totals, partial, (0,), results, inputs, tables, final=True)
        )
    return passes


def _plan_pass(
    runtime: Runtime,
    reduction: Reduction,
    sizes: Sizes,
    axes: Sizes,
    results: dict[str, Form],
    inputs: dict[str, Form],
    table_names: Container[str],
    *,
    final: bool = False,
) -> _Pass:
    empty = 0 in sizes
    sizes = tuple(max(n, 1) for n in sizes)
    kept = row_major(tuple(1 if axis in axes else n for axis, n in enumerate(sizes)))
    places = [k for k, name in enumerate(inputs) if name in table_names]
    views = walked(list(inputs.values()), places)
    geometries = [kept, *(geometry or row_major(()) for geometry, _ in views)]
    written = Item(max(dtype.itemsize for _, dtype in (*results.values(), *reduction.members)))
    items = [written, *map(_item, views)]
    tuning = tuning_for(runtime)
    style = tuning.reduction
    division = reduction_tiling.divide(
        [broadcast(geometry, sizes) for geometry in geometries],
        items,
        style._replace(most_terms=style.most_terms // reduction.weight**2),
        tuning.workgroup,
        simple=prod(sizes) < tuning.simple_below,
        final=final,
        lines=bool(tuning.lines),
        built_in=not reduction.preamble,  # which fused ones and users' have
    )
    partial, outputs = None, results
    if division.parts > 1:
        partial = division.parts, kept.size
        if prod(partial) * written.size > MOST_REACH:
            raise LimitError(f"cannot reduce shape {sizes} over axes {axes}; reduce it in slices")
        outputs = {f"out_{name}": (row_major(partial), dtype) for name, dtype in reduction.members}
    forms = list((outputs | inputs).values())
    interface = Interface([*outputs, *inputs], forms, len(outputs))
    tables = {len(outputs) + k: table_of(forms[len(outputs) + k]) for k in places}
    source = source_of(
        runtime, reduction, interface, inputs, list(tables), {} if partial else results
    )
    origins = [(geometry or kept).offset for geometry, _ in outputs.values()]
    moved = sum(item.size for item in items[1:]) * reduction.weight
    plan, checked = [], bool(reduction.preamble)
    for piece in division.pieces:
        starts, bases = _rebased(piece, items, origins[0] + piece.first_part * kept.size)
        bases[:1] = [bases[0] + origin - origins[0] for origin in origins]
        shifts = [base * dtype.itemsize for base, (_, dtype) in zip(bases, forms, strict=True)]
        jobs = piece.parts * prod(axis.size for axis in piece.kept)
        count = 0 if empty else prod(axis.size for axis in piece.reduced)
        unit = LINE_GROUP if piece.in_step == ALONG else 1
        words = [*interface.words, jobs, count, -(-count // (piece.parts * unit)) * unit, kept.size]
        workgroup = LINE_GROUP if piece.in_step else tuning.workgroup
        words += _walk_params(division, piece, starts)
        constants = _constants(division, piece)
        add_tables(tables, interface.slots.size // 4, words, constants, shifts)
        dispatch = Dispatch(
            runtime,
            interface.recipe(
                runtime, reduction.name, source, words, workgroup, constants, checked=checked
            ),
            interface.slots,
            words,
            groups=-(-jobs * division.team // workgroup),
            shifts=shifts,
            outputs=len(outputs),
            work=piece.loop.size * moved + jobs * written.size,
        )
        plan.append(dispatch)
    return _Pass(plan, partial, tuple(k for k, (view, _) in enumerate(views) if view is None))


def _item(form: Form) -> Item:
    """What is not in memory has no size, so the walk does not follow it or load it in chunks."""
    geometry, dtype = form
    if geometry is None or dtype is COUNT:
        return Item(0, None)
    return Item(dtype.itemsize, geometry.packing)


def _rebased(piece: Piece, items: Sequence[Item], origin: int) -> tuple[list[int], list[int]]:
    """Return each view's first position, and the base that a dispatch counts it from."""
    loop = piece.loop._replace(offsets=(origin + piece.offsets[0], *piece.offsets[1:]))
    bases = [
        0 if item.packing else loop.view(number).bounds[0] & -PLAN_PERIOD
        for number, item in enumerate(items)
    ]
    return [at - base for at, base in zip(loop.offsets, bases, strict=True)], bases


def _walk_params(division: Division, piece: Piece, starts: Sequence[int]) -> list[int]:
    """Return the team's bits, the starts and the axes, as reduce_walk.glsl reads them."""
    shift, bits = (n.bit_length() - 1 for n in (division.team_spacing, division.team))
    words = [shift << 8 | bits, *starts, *piece.vector.strides]
    for size, strides in (*piece.kept, *piece.reduced):
        words += [*strides, *divisor(size)]
    return words[:-2]  # nothing is divided by the last axis's size


def _constants(division: Division, piece: Piece) -> list[int]:
    """Return those of reduce_walk.glsl, and then two for each input's vector."""
    width, strides = piece.vector
    constants = [len(piece.kept), len(piece.reduced), width, width if strides[0] else 1]
    constants += [division.depth, division.team > 1, piece.in_step]
    for chunk, moves, same, line in piece.accesses:
        constants += [chunk, moves | same << 1 | line << 2]
    return constants
