"""The kernel behind every reduction: any axes of any views, broadcast together.

Where one workgroup cannot finish an output, several write their totals to scratch
memory, and the same kernel reduces those.
"""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
from math import prod
from typing import Any, NamedTuple

from ..._errors import LimitError
from ..._layout.geometry import Sizes, row_major
from ..._layout.loops import Loop
from ..._layout.views import broadcast, broadcast_sizes, part
from ..._storage.operand import COUNT, Form, Input, Operand, Scalar, scratch
from ..._tracing import tracer, tracers
from ..._vulkan.runtime import Runtime
from ..elementwise.planner import operand_names
from ..elementwise.tables import table_of, walked
from ..elementwise.tiling import LINE_GROUP
from ..elementwise.values import decode
from ..launch import splitting
from ..launch.builder import DispatchBuilder, constants_of
from ..launch.interface import Interface
from ..launch.loops import most_elements
from ..launch.plan import Plan, launch, planned
from ..launch.splitting import Item, rebased
from ..launch.tuning import tuning_for
from .shader import Reduction, source_of
from .tiling import Partition, Piece, partition_of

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
    operands: list[Input] = [out, *inputs]
    try:
        passes = planned(runtime, _plan, reduction, axes, *[each.form for each in operands])
    except _TooManyTotalsError:
        for half in _halves(reduction, axes, operands):
            reduce(reduction, axes, *half)
        return
    outputs, sources = operands[: reduction.outputs], operands[reduction.outputs :]
    for plan, partial, invariant, reads in passes:
        if not reads:
            sources = [x if k in invariant else Scalar(b"", x.dtype) for k, x in enumerate(sources)]
        if partial is None:
            launch(runtime, plan, (*outputs, *sources))
        else:
            totals = [scratch(out, partial, dtype) for _, dtype in reduction.members]
            launch(runtime, plan, (*totals, *sources))
            sources = [*totals, *[sources[k] for k in invariant]]


class _TooManyTotalsError(Exception):
    """One pass would leave more than the next can address, as when rows lie gigabytes apart."""


def _halves(reduction: Reduction, axes: Sizes, operands: Sequence[Any]) -> Iterator[list[Any]]:
    """Yield the operands of the first half of the results, and of the second."""
    views = {
        k: each.geometry
        for k, each in enumerate(operands)
        if k >= reduction.outputs and k not in reduction.tables and type(each) is not Scalar
    }
    sizes = broadcast_sizes(*(view.sizes for view in views.values()))
    kept = row_major(tuple(1 if axis in axes else n for axis, n in enumerate(sizes)))
    if kept.size == 1:
        raise LimitError(f"cannot reduce shape {sizes} over axes {axes}; reduce it in slices")
    views = {k: broadcast(view, sizes) for k, view in views.items()}
    for k in range(reduction.outputs):
        views[k] = kept._replace(offset=operands[k].geometry.offset)
    axis = next(axis for axis, n in enumerate(kept.sizes) if n > 1)
    for half in slice(sizes[axis] // 2), slice(sizes[axis] // 2, None):
        key = (*[slice(None)] * axis, half)
        yield [
            each._replace(geometry=part(views[k], key)) if k in views else each
            for k, each in enumerate(operands)
        ]


class _Pass(NamedTuple):
    plan: Plan
    partial: Sizes | None  # the shape of the totals that it leaves to the next pass
    invariant: tuple[int, ...]  # the input numbers of its scalars and tables, which every pass gets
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
    invariant = {name: form for name, form in inputs.items() if form[0] is None or name in tables}
    if 0 in sizes:
        inputs = {name: invariant.get(name, (None, dtype)) for name, (_, dtype) in inputs.items()}
        only = _plan_pass(runtime, reduction, sizes, axes, results, inputs, tables)
        kept = tuple(k for k, name in enumerate(inputs) if name in invariant)
        return [only._replace(invariant=kept, reads=False)]
    passes = [_plan_pass(runtime, reduction, sizes, axes, results, inputs, tables)]
    members = ", ".join(decode(f"part_{name}", dtype) for name, dtype in reduction.members)
    of_totals = reduction._replace(map=f"return Total({members});", terms=None)
    while (partial := passes[-1].partial) is not None:
        inputs = {f"part_{name}": (row_major(partial), dtype) for name, dtype in reduction.members}
        inputs |= invariant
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
    tables = [k for k, name in enumerate(inputs) if name in table_names]
    views = walked(list(inputs.values()), tables)
    geometries = [kept, *(geometry or row_major(()) for geometry, _ in views)]
    written = Item(max(dtype.itemsize for _, dtype in (*results.values(), *reduction.members)))
    items = [written, *map(_item, views)]
    tuning = tuning_for(runtime)
    variant = tuning.reduction
    composed = bool(reduction.preamble)  # which fused ones and users' have
    partition = partition_of(
        [broadcast(geometry, sizes) for geometry in geometries],
        items,
        variant._replace(most_terms=variant.most_terms // reduction.weight**2),
        tuning.workgroup,
        simple=prod(sizes) < tuning.simple_below,
        final=final,
        lines=bool(tuning.lines),
        built_in=not composed,
        most=most_elements(runtime, reduction.iterations),
    )
    partial, outputs = None, results
    if partition.parts > 1:
        partial = partition.parts, kept.size
        if prod(partial) * written.size > splitting.MAX_REACH:
            raise _TooManyTotalsError
        outputs = {f"out_{name}": (row_major(partial), dtype) for name, dtype in reduction.members}
    forms = list((outputs | inputs).values())
    interface = Interface([*outputs, *inputs], forms, len(outputs))
    interface.tables = {len(outputs) + k: table_of(forms[len(outputs) + k]) for k in tables}
    lines = source_of(runtime, reduction, interface, inputs, {} if partial else results)
    builder = DispatchBuilder(
        runtime,
        reduction.name,
        interface,
        lines,
        checked=composed,
        composed=composed,
        guard=reduction.guard,
    )
    origins = [(geometry or kept).offset for geometry, _ in outputs.values()]
    moved = sum(item.size for item in items[1:]) * reduction.weight
    plan = []
    for piece in partition.pieces:
        first = origins[0] + piece.first_part * kept.size + piece.offsets[0]
        starts, bases = rebased(piece.loop._replace(offsets=(first, *piece.offsets[1:])), items)
        bases[:1] = [bases[0] + origin - origins[0] for origin in origins]
        shifts = [base * dtype.itemsize for base, (_, dtype) in zip(bases, forms, strict=True)]
        dispatch = builder.dispatch(
            {**_parameters(partition, piece, empty), "part_stride": kept.size},
            _constants(partition, piece, interface),
            Loop((*piece.kept, *piece.reduced), starts),
            shifts,
            threads=piece.jobs * partition.threads,
            work=piece.loop.size * moved + piece.jobs * written.size,
            workgroup=LINE_GROUP if piece.lockstep else tuning.workgroup,
            final=reduction.takes_epilogue and not partial,
        )
        plan.append(dispatch)
    return _Pass(plan, partial, tuple(k for k, (view, _) in enumerate(views) if view is None))


def _item(form: Form) -> Item:
    """What is not in memory has no size, so the walk does not follow it or load it in chunks."""
    geometry, dtype = form
    if geometry is None or dtype is COUNT:
        return Item(0, None)
    return Item(dtype.itemsize, geometry.packing)


def _parameters(partition: Partition, piece: Piece, empty: bool) -> dict[str, object]:
    shift, bits = (n.bit_length() - 1 for n in (partition.thread_spacing, partition.threads))
    return {
        "job_count": piece.jobs,
        "vector_count": 0 if empty else piece.vectors,
        "vectors_in_part": 0 if empty else piece.vectors_in_part,
        "thread_field": shift << 8 | bits,
        "neighbour_stride": piece.vector.strides,
    }


def _constants(partition: Partition, piece: Piece, interface: Interface) -> dict[str, int]:
    """Return those of reduce_walk.glsl, and those of reduce_vector.glsl for each input."""
    width, strides = piece.vector
    constants = {"VECTOR": width, "COLUMNS": width if strides[0] else 1, "DEPTH": partition.depth}
    constants |= {"KEPT_RANK": len(piece.kept), "SHARES_OUTPUTS": partition.threads > 1}
    constants |= {"LOCKSTEP": piece.lockstep, "WHOLE_STEPS": piece.has_whole_steps(partition.depth)}
    for number, access in enumerate(piece.accesses, interface.outputs):
        if number not in interface.tables:
            constants |= constants_of(access, f"_{interface.names[number]}")
    return constants
