"""Plans for `outputs = expression(inputs)`, element by element, on any views of any storages."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

from ..._layout.geometry import Geometry
from ..._layout.loops import Axis, Loop, collapse, in_order
from ..._layout.overlap import check_writable
from ..._layout.views import broadcast_sizes, broadcast_value
from ..._storage.operand import Form
from ..._vulkan.runtime import Runtime
from ..launch.builder import DispatchBuilder, constants_of
from ..launch.interface import Interface, bits_type
from ..launch.loops import LoopGuard
from ..launch.plan import Plan, Step, TooLarge
from ..launch.splitting import MAX_ELEMENTS, items_of, pieces
from ..launch.tuning import tuning_for
from . import tiling
from .tables import table_of, walked
from .tiling import LINE_GROUP, Tiling

# How much an expression does for each element, in units of the time to move it. A tile repeats the
# expression's code for each of its elements, so heavier ones get smaller tiles.
LIGHT, MEDIUM, HEAVY = 1, 2, 8

# Each operand has a tile in registers, so more than these get smaller tiles too.
_FEW_OPERANDS = 6

_SCALAR = Geometry((), ())


class Expression(NamedTuple):
    """A GLSL function body from the bits of the inputs `x0`, `x1`, … to those of the output.

    The first `outputs` operands are written. The body returns the first, and assigns the others
    to `y1`, `y2`, …. `preamble` is GLSL for the top level, after the `includes`.

    The operands whose numbers are in `tables` do not broadcast, and are no variables: the body
    indexes them, as in `get_x1(index)` (see table.glsl). Among the outputs they come last, and
    are buffers. Where they are the only outputs the body returns nothing.

    `fast` takes its place under `jit(fast_math=True)`.

    `iterations` bounds those of its loops, for one element. Code that loops is `HEAVY`, so that an
    invocation takes few elements. A user's loops have only an allowance, and a `guard`.
    """

    body: str
    includes: tuple[str, ...] = ()
    weight: int = LIGHT
    name: str = "map"
    outputs: int = 1
    preamble: str = ""
    tables: tuple[int, ...] = ()
    fast: Expression | None = None
    iterations: int = 0
    guard: LoopGuard | None = None


class Mapping(list[Step]):
    """The plan for an expression, which a tracer may fuse with others."""

    def __init__(self, expression: Expression, *steps: Step) -> None:
        super().__init__(steps)
        self.expression = expression


def operand_names(outputs: int, count: int) -> list[str]:
    """Return what a shader calls its operands, of which the first `outputs` are written."""
    return [
        "out",
        *(f"y{k}" for k in range(1, outputs)),
        *(f"x{k}" for k in range(count - outputs)),
    ]


def loop_over(forms: Sequence[Form], outputs: int = 1, tables: Sequence[int] = ()) -> Loop | None:
    """Broadcast the inputs to the outputs and collapse them all. None means nothing to do."""
    views = [geometry or _SCALAR for geometry, _ in walked(forms, tables)]
    sizes = broadcast_sizes(*(view.sizes for view in views)) if 0 in tables else views[0].sizes
    views = [broadcast_value(view, sizes) for view in views]
    for number, (geometry, _) in enumerate(forms[:outputs]):
        check_writable((geometry or _SCALAR) if number in tables else views[number])
    if 0 in sizes:
        return None
    return in_order(*views) if 0 in tables else collapse(views)  # in the first output's order


def writes_alongside(expression: Expression, number: int, forms: Sequence[Form]) -> bool:
    """Tell whether an output can be written in the first's dispatch, with no race for a texel."""
    geometry = forms[number][0]
    if geometry is None or not geometry.packing:
        return True
    return number not in expression.tables and geometry == forms[0][0]


def plan_map(runtime: Runtime, expression: Expression, forms: Sequence[Form], loop: Loop) -> Plan:
    """`forms` starts with the outputs', and `loop` is what `loop_over` gives for them."""
    outputs = expression.outputs
    if not all(writes_alongside(expression, number, forms) for number in range(outputs)):
        raise ValueError(f"the textures that {expression.name} writes differ from its first output")
    geometry, dtype = forms[0]
    if geometry and (nbytes := geometry.size * dtype.itemsize) > runtime.limits.max_allocation_size:
        return Mapping(expression, TooLarge(nbytes))  # a real plan could take minutes
    interface = Interface(operand_names(outputs, len(forms)), forms, outputs)
    interface.tables = {number: table_of(forms[number]) for number in expression.tables}
    items = items_of(walked(forms, expression.tables), outputs)
    tuning = tuning_for(runtime)
    tiled = expression.weight < HEAVY and 0 not in expression.tables
    if not tiled:
        tuning = tuning._replace(simple_below=MAX_ELEMENTS + 1)
    elif expression.weight >= MEDIUM or len(forms) > _FEW_OPERANDS:
        tuning = tuning._replace(tile_side=4, row_bytes=16)
    moved = sum(dtype.itemsize for geometry, dtype in forms if geometry is not None)
    grouped = tiled and not any(item.packing for item in items)
    kinds = ["shared"] if tuning.shared_tiles else ["line"] if tuning.lines else []
    lines = _source(expression, interface, forms, ["register", *kinds * grouped])
    composed = bool(expression.preamble)
    builder = DispatchBuilder(
        runtime,
        expression.name,
        interface,
        lines,
        checked=composed,
        composed=composed,
        guard=expression.guard,
    )
    plan = Mapping(expression)
    for piece, shifts in pieces(loop, items):
        tiles = tiling.choose(piece, items, tuning, runtime.limits.max_shared_memory_size)
        workgroup = LINE_GROUP if tiles.kind == "line" else tuning.workgroup
        count = prod(tiles.counts) * prod(tiles.block)
        axes = [Axis(n, a.strides) for n, a in zip(tiles.counts, tiles.loop.axes, strict=True)]
        for lane in range(tiles.passes or 1):
            dispatch = builder.dispatch(
                {"tile_count": count, "plane_size": tiles.plane, "pass_lane": lane},
                _constants(tiles, interface),
                Loop(tuple(axes), tiles.loop.offsets),
                shifts,
                threads=count if tiles.kind == "register" else count * workgroup,
                work=piece.size * moved * expression.weight,
                workgroup=workgroup,
            )
            plan.append(dispatch)
    return plan


def _constants(tiles: Tiling, interface: Interface) -> dict[str, int]:
    """Return those of walk.glsl, and those of register_tile.glsl for each operand."""
    (x, y), (across, down), unrolled = tiles.tile, tiles.block, tiles.kind != "shared"
    constants = {"TILE_X": x, "TILE_Y": y, "BLOCK_X": across, "BLOCK_Y": down}
    constants |= {"RAGGED": tiles.ragged and unrolled, "SHIFTED": tiles.lead > 0}
    constants |= {"ONE_LANE": tiles.passes > 0, "BY_GROUP": tiles.kind != "register"}
    for number, (name, access) in enumerate(zip(interface.names, tiles.accesses, strict=True)):
        if number not in interface.tables:
            constants |= constants_of(access, f"_{name}")
            for i, letter in enumerate("XY"):
                repeats = tiles.tile[i] > 1 and not tiles.loop.axes[i].strides[number]
                constants[f"BROADCAST_{letter}_{name}"] = repeats and unrolled
    return constants


def _source(
    expression: Expression, interface: Interface, forms: Sequence[Form], kinds: Sequence[str]
) -> list[str]:
    names = interface.names
    numbers = [number for number in range(len(forms)) if number not in expression.tables]
    outputs = [number for number in numbers if number < expression.outputs]
    inputs = numbers[len(outputs) :]
    each = {k: f"F({names[k]}, {k})" for k in numbers}
    declared = {k: f"{bits_type(forms[k][1])} {names[k]}" for k in numbers}
    parameters = [*(declared[k] for k in inputs), *(f"out {declared[k]}" for k in outputs[1:])]
    arguments = [*(each[k] for k in inputs), *(f"result_{names[k]}" for k in outputs[1:])]
    returned, assign = (bits_type(forms[0][1]), "result_out = ") if outputs else ("void", "")
    by_group = "if (BY_GROUP) map_by_group(); else " if len(kinds) > 1 else ""
    return [
        f"#define OPERANDS {len(forms)}",
        f"#define EACH_INPUT(F) {' '.join(each[k] for k in inputs)}",
        f"#define EACH_OUTPUT(F) {' '.join(each[k] for k in outputs)}",
        f"#define COMPUTE(F) {assign}compute({', '.join(arguments)})",
        *["#define ONLY_TABLES_WRITTEN"] * (not outputs),
        '#include "elementwise/walk.glsl"',
        *interface.declarations(*(f"elementwise/{kind}_tile.glsl" for kind in kinds)),
        *(f'#include "{include}"' for include in expression.includes),
        *filter(None, [expression.preamble]),
        f"{returned} compute({', '.join(parameters)}) {{ {expression.body} }}",
        *(f'#include "elementwise/{kind}_map.glsl"' for kind in kinds),
        f"void main() {{ {by_group}map_in_registers(); }}",
    ]
