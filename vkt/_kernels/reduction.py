"""The kernel behind every reduction: any axes of any views, broadcast together.

Where one team of invocations cannot finish an output, several write their totals to scratch
memory, and the same kernel reduces those.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

from .._dtypes import DType
from .._errors import LimitError
from .._layout.geometry import Geometry, Sizes, row_major
from .._layout.loops import Axis, Loop
from .._layout.views import broadcast, broadcast_sizes
from .._vulkan.runtime import Runtime
from . import reduction_tiling
from .interface import Interface, bits_type, divisor
from .mapping import LIGHT, MOST_REACH
from .operand import COUNT, PLAN_PERIOD, Form, Input, Operand, Scalar, scratch
from .plan import Dispatch, Plan, launch, planned
from .reduction_tiling import Piece
from .tiling import Item
from .tuning import tuning_for
from .values import decode, encode, value_type

# Only a broadcast can be larger, and planning for it would take longer than anyone would wait.
MOST_ELEMENTS = 2**40


class Terms(NamedTuple):
    """A cheaper type than the total, which is good enough to join up to 64 elements pairwise."""

    type: str
    join: str  # a function body, from the terms `a` and `b` to a term
    widen: str  # from the term `a` to a `Total`


class Reduction(NamedTuple):
    """GLSL function bodies over the struct `Total`, whose members have the dtypes' value types.

    Elements are combined in any order. One that needs its index takes a `Counter` as an input.
    """

    members: tuple[tuple[str, DType], ...]
    identity: str  # an expression
    map: str  # from the inputs' bits `x0`, `x1`, … to a total, or to a term if there are `terms`
    combine: str  # from the totals `left` and `right` to a total
    finish: str  # from `total`, and those inputs that are scalars, to the output's bits
    terms: Terms | None = None
    includes: tuple[str, ...] = ()
    weight: int = LIGHT


def reduce(reduction: Reduction, axes: Sizes, out: Operand, *inputs: Input) -> None:
    """Reduce the inputs, broadcast together, over `axes`, which count from the left.

    `out` is a row-major buffer that overlaps no input, with an element for each result.
    """
    runtime = out.storage._runtime
    forms = tuple([each.form for each in inputs])
    passes = planned(runtime, _plan, reduction, axes, out.form, forms)
    scalars = [each for each in inputs if type(each) is Scalar]
    for plan, partial, reads in passes:
        if not reads:
            inputs = tuple(x if type(x) is Scalar else Scalar(b"", x.dtype) for x in inputs)
        if partial is None:
            launch(runtime, plan, (out, *inputs))
        else:
            totals = [scratch(out, partial, dtype) for _, dtype in reduction.members]
            launch(runtime, plan, (*totals, *inputs))
            inputs = (*totals, *scalars)


class _Pass(NamedTuple):
    plan: Plan
    partial: Sizes | None  # the shape of the totals that it leaves to the next pass
    reads: bool = True  # else there are no elements, and scalars stand in for the inputs


def _plan(
    runtime: Runtime, reduction: Reduction, axes: Sizes, out: Form, forms: tuple[Form, ...]
) -> list[_Pass]:
    sizes = broadcast_sizes(*(geometry.sizes for geometry, _ in forms if geometry is not None))
    if prod(sizes) > MOST_ELEMENTS:
        raise LimitError(f"cannot reduce shape {sizes}: it has more than {MOST_ELEMENTS} elements")
    inputs = {f"x{number}": form for number, form in enumerate(forms)}
    scalars = {name: form for name, form in inputs.items() if form[0] is None}
    if not prod(n for axis, n in enumerate(sizes) if axis not in axes):
        return []
    if 0 in sizes:
        inputs = {name: (None, dtype) for name, (_, dtype) in inputs.items()}
        return [_plan_pass(runtime, reduction, sizes, axes, out, inputs)._replace(reads=False)]
    passes = [_plan_pass(runtime, reduction, sizes, axes, out, inputs)]
    members = ", ".join(decode(f"part_{name}", dtype) for name, dtype in reduction.members)
    of_totals = reduction._replace(map=f"return Total({members});", terms=None)
    while (partial := passes[-1].partial) is not None:
        inputs = {f"part_{name}": (row_major(partial), dtype) for name, dtype in reduction.members}
        passes.append(
            _plan_pass(runtime, of_totals, partial, (0,), out, inputs | scalars, final=True)
        )
    return passes


def _plan_pass(
    runtime: Runtime,
    reduction: Reduction,
    sizes: Sizes,
    axes: Sizes,
    out: Form,
    inputs: dict[str, Form],
    *,
    final: bool = False,
) -> _Pass:
    empty = 0 in sizes
    sizes = tuple(max(n, 1) for n in sizes)
    kept = tuple(n for axis, n in enumerate(sizes) if axis not in axes and n > 1)
    views = [broadcast(geometry or row_major(()), sizes) for geometry, _ in inputs.values()]
    # What is not in memory has no size: it is never the lead, and is not loaded in chunks.
    items = [Item(max(dtype.itemsize for _, dtype in (out, *reduction.members)), None)]
    for geometry, dtype in inputs.values():
        stored = geometry is not None and dtype is not COUNT
        items.append(Item(dtype.itemsize * stored, geometry and geometry.packing))
    footprints = [
        0,
        *(_footprint(view) * item.size for view, item in zip(views, items[1:], strict=True)),
    ]
    tuning = tuning_for(runtime)
    style = reduction_tiling.CPU if runtime.physical.kind == "software" else reduction_tiling.GPU
    simple = prod(sizes) < tuning.simple_below
    division = reduction_tiling.divide(
        [_spread(row_major(kept), sizes, axes), *views],
        items,
        footprints.index(max(footprints)),
        style,
        tuning.workgroup,
        simple=simple,
        final=final,
    )
    partial, outputs = None, {"out": out}
    if division.parts > 1:
        partial = (division.parts, *kept)
        if prod(partial) * items[0].size > MOST_REACH:
            raise LimitError(f"cannot reduce shape {sizes} over axes {axes}; reduce it in slices")
        outputs = {f"out_{name}": (row_major(partial), dtype) for name, dtype in reduction.members}
    forms = outputs | inputs
    interface = Interface(list(forms), list(forms.values()), len(outputs))
    source = _source(runtime, reduction, interface, inputs, None if partial else out[1])
    moved = sum(item.size for item in items[1:]) * reduction.weight
    plan = []
    for piece in division.pieces:
        starts, bases = _rebased(
            piece, items, prod(kept), 0 if partial else (out[0] or views[0]).offset
        )
        bases = bases[:1] * len(outputs) + bases[1:]
        outer, inner = _padded(piece, 2 if simple else 1)
        count = 0 if empty else prod(axis.size for axis in inner)
        jobs = prod(axis.size for axis in outer) * piece.parts
        team = (division.team_spacing.bit_length() - 1) << 8 | division.team.bit_length() - 1
        words = [*interface.words, jobs, count, -(-count // piece.parts), prod(kept), team]
        words += [*starts, *piece.vector.strides]
        words += [
            word for axis in (*outer, *inner) for word in (*axis.strides, *divisor(axis.size))
        ]
        del words[-2:]  # nothing is divided by the last axis's size
        width = piece.vector.size
        constants = [len(outer), len(inner), width, width if piece.vector.strides[0] else 1]
        constants += [division.depth, division.team > 1]
        for view, chunk in enumerate(piece.chunks, 1):
            constants += [chunk, simple or any(axis.strides[view] for axis in inner)]
        dispatch = Dispatch(
            runtime,
            interface.pipeline(runtime, source, words, tuning.workgroup, constants),
            interface.slots,
            words,
            groups=-(-jobs * division.team // tuning.workgroup),
            shifts=[
                base * form[1].itemsize for base, form in zip(bases, forms.values(), strict=True)
            ],
            outputs=len(outputs),
            work=piece.loop.size * width * moved + jobs * items[0].size,
        )
        plan.append(dispatch)
    return _Pass(plan, partial)


def _footprint(view: Geometry) -> int:
    return prod(n for n, step in zip(view.sizes, view.strides, strict=True) if step)


def _spread(target: Geometry, sizes: Sizes, axes: Sizes) -> Geometry:
    """Broadcast an output, which has just the kept axes longer than 1, along the reduced ones."""
    steps = iter(target.strides)
    strides = (0 if axis in axes or n == 1 else next(steps) for axis, n in enumerate(sizes))
    return Geometry(sizes, tuple(strides), target.offset)


def _rebased(
    piece: Piece, items: Sequence[Item], part_stride: int, offset: int
) -> tuple[list[int], list[int]]:
    """Return each view's first position, and the base that a dispatch counts it from."""
    first, *rest = piece.loop.offsets
    offsets = (first + offset + piece.first_part * part_stride, *rest)
    loop = Loop((*piece.loop.axes, piece.vector), offsets)
    bases = [
        0 if item.packing else loop.view(number).bounds[0] & -PLAN_PERIOD
        for number, item in enumerate(items)
    ]
    return [at - base for at, base in zip(offsets, bases, strict=True)], bases


def _padded(piece: Piece, rank: int) -> list[tuple[Axis, ...]]:
    """Return the kept axes and the reduced ones, at least `rank` of each."""
    unit = Axis(1, (0,) * len(piece.loop.offsets))
    both = piece.loop.axes[: piece.kept_rank], piece.loop.axes[piece.kept_rank :]
    return [axes + (unit,) * (rank - len(axes)) for axes in both]


def _source(
    runtime: Runtime,
    reduction: Reduction,
    interface: Interface,
    inputs: dict[str, Form],
    result: DType | None,
) -> str:
    """Without a `result` dtype, the shader stores its totals as they are."""
    members = reduction.members
    terms = reduction.terms or Terms("Total", "return combine(a, b);", "return a;")
    declared = {name: f"{bits_type(dtype)} {name}" for name, (_, dtype) in inputs.items()}
    each = [f"F({name})" for name in inputs]
    lines = interface.head(runtime)
    shuffles = runtime.features.subgroup_shuffle
    if shuffles:
        lines += ["#extension GL_KHR_shader_subgroup_shuffle : require", "#define HAS_SHUFFLE"]
    lines += [
        f"#define OUTPUTS {interface.outputs}",
        f"#define VIEWS {1 + len(inputs)}",
        f"#define EACH_INPUT(F) {' '.join(each)}",
        f"#define ARGUMENTS(F) {', '.join(each)}",
        '#include "reduce_walk.glsl"',
        *interface.declarations("reduce_vector.glsl"),
        *(f'#include "{include}"' for include in ("values.glsl", *reduction.includes)),
        f"struct Total {{ {' '.join(f'{value_type(d)} {name};' for name, d in members)} }};",
        f"#define Term {terms.type}",
        f"#define IDENTITY {reduction.identity}",
        f"Total combine(Total left, Total right) {{ {reduction.combine} }}",
        f"Term map({', '.join(declared.values())}) {{ {reduction.map} }}",
        f"Term join(Term a, Term b) {{ {terms.join} }}",
        f"Total widen(Term a) {{ {terms.widen} }}",
    ]
    bits = {name: encode(f"total.{name}", dtype) for name, dtype in members}
    if shuffles:  # as bits, since shuffling doubles is one more optional feature
        moved = (decode(f"subgroupShuffleXor({bits[name]}, apart)", d) for name, d in members)
        lines += [
            f"Total shuffled(Total total, uint apart) {{ return Total({', '.join(moved)}); }}"
        ]
    stores = [f"store_out_{name}(at, {bits[name]});" for name in bits]
    if result is not None:
        scalars = [f"{declared[x]} = load_{x}(0u);" for x, form in inputs.items() if not form[0]]
        lines += [
            f"{bits_type(result)} finish(Total total) {{ {' '.join(scalars)} {reduction.finish} }}"
        ]
        stores = ["store_out(at, finish(total));"]
    lines += [f"void put(uint at, Total total) {{ {' '.join(stores)} }}", '#include "reduce.glsl"']
    return "\n".join(lines) + "\n"
