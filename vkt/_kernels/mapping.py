"""Plans for `output = formula(inputs)`, element by element, on any views of any storages."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import prod
from typing import NamedTuple

from .._layout.geometry import Geometry
from .._layout.loops import Loop, collapse, split
from .._layout.overlap import overlaps_itself
from .._layout.views import broadcast_value
from .._vulkan.runtime import Runtime
from . import tiling
from .interface import Interface, bits_type, divisor
from .operand import COUNT, PLAN_PERIOD, Form
from .plan import Dispatch, Plan
from .tiling import LINE_GROUP, Item, Tiling
from .tuning import tuning_for

# A dispatch stays well inside a watchdog's patience, and its byte offsets inside 32 bits.
MOST_ELEMENTS = 2**26
MOST_REACH = 2**31

# How much a formula does for each element, in units of the time to move it. A tile repeats the
# formula's code for each of its elements, so heavier ones get smaller tiles.
LIGHT, MEDIUM, HEAVY = 1, 2, 8

_SCALAR = Geometry((), ())


class Formula(NamedTuple):
    """A GLSL function body from the bits of the inputs `x0`, `x1`, … to those of the output."""

    body: str
    includes: tuple[str, ...] = ()
    weight: int = LIGHT
    name: str = "map"


def loop_over(forms: Sequence[Form]) -> Loop | None:
    """Broadcast the inputs to the output and collapse them all. None means nothing to do."""
    output, *inputs = (geometry or _SCALAR for geometry, _ in forms)
    inputs = [broadcast_value(geometry, output.sizes) for geometry in inputs]
    check_writable(output)
    return collapse([output, *inputs]) if output.size else None


def check_writable(geometry: Geometry) -> None:
    if overlaps_itself(geometry):
        raise ValueError(
            f"cannot write to this view of shape {geometry.sizes}: several of its indices share "
            "an element, as in a broadcast; write to a copy instead"
        )


def pieces(loop: Loop, items: Sequence[Item]) -> Iterator[tuple[Loop, list[int]]]:
    """Cut a loop into dispatches. Each counts a buffer's positions from a shift of its own."""
    reaches = [2**32 if item.packing else MOST_REACH // item.size for item in items]
    for piece in split(loop, MOST_ELEMENTS, reaches):
        bases = [
            0 if item.packing else piece.view(number).bounds[0] & -PLAN_PERIOD
            for number, item in enumerate(items)
        ]
        offsets = tuple(at - base for at, base in zip(piece.offsets, bases, strict=True))
        shifts = [base * item.size for base, item in zip(bases, items, strict=True)]
        yield Loop(piece.axes, offsets), shifts


def plan_map(runtime: Runtime, formula: Formula, forms: Sequence[Form], loop: Loop) -> Plan:
    """`forms` starts with the output's, and `loop` is `loop_over(forms)`."""
    names = ["out", *(f"x{i}" for i in range(len(forms) - 1))]
    interface = Interface(names, forms)
    items = [
        Item(dtype.itemsize, geometry and geometry.packing, dtype is COUNT)
        for geometry, dtype in forms
    ]
    tuning = tuning_for(runtime)
    if formula.weight >= HEAVY:
        tuning = tuning._replace(simple_below=MOST_ELEMENTS + 1)
    elif formula.weight >= MEDIUM:
        tuning = tuning._replace(tile_side=4, row_bytes=16, lines=tuning.lines // 4)
    moved = sum(dtype.itemsize for geometry, dtype in forms if geometry is not None)
    grouped = formula.weight < HEAVY and not any(item.packing for item in items)
    kinds = ["shared"] if tuning.shared_tiles else ["line"] if tuning.lines else []
    source = _source(runtime, formula, interface, names, forms, ["register", *kinds * grouped])
    plan = []
    for piece, shifts in pieces(loop, items):
        tiles = tiling.choose(piece, items, tuning, runtime.limits.max_shared_memory_size)
        workgroup = LINE_GROUP if tiles.kind == "line" else tuning.workgroup
        count = prod(tiles.counts) * prod(tiles.block)
        for lane in range(tiles.passes or 1):
            words = [*interface.words, count, *tiles.plane, lane, *_walk_params(tiles)]
            dispatch = Dispatch(
                runtime,
                interface.pipeline(
                    runtime, formula.name, source, words, workgroup, _constants(tiles)
                ),
                interface.slots,
                words,
                groups=-(-count // workgroup) if tiles.kind == "register" else count,
                shifts=shifts,
                outputs=1,
                work=piece.size * moved * formula.weight,
            )
            plan.append(dispatch)
    return plan


def _walk_params(tiles: Tiling) -> list[int]:
    """Return the starts and the axes, as walk.glsl reads them."""
    words = list(tiles.loop.offsets)
    for axis, count in zip(tiles.loop.axes, tiles.counts, strict=True):
        words += [*axis.strides, *divisor(count)]
    return words[:-2]  # nothing is divided by the last axis's count


def _constants(tiles: Tiling) -> list[int]:
    """Return those of walk.glsl, and then two for each operand's tile."""
    axes = tiles.loop.axes
    constants = [len(axes), *tiles.tile, *tiles.block]
    constants += [tiles.ragged and tiles.kind != "shared", tiles.lead > 0, tiles.passes > 0]
    constants.append(tiles.kind != "register")
    for number, (chunk, along_y) in enumerate(tiles.accesses):
        shape = int(along_y)
        for i, (axis, side) in enumerate(zip(axes, tiles.tile, strict=False)):
            if side > 1 and not axis.strides[number] and tiles.kind != "shared":
                shape |= 2 << i
        constants += [chunk, shape]
    return constants


def _source(
    runtime: Runtime,
    formula: Formula,
    interface: Interface,
    names: Sequence[str],
    forms: Sequence[Form],
    kinds: Sequence[str],
) -> str:
    output, *inputs = (f"{bits_type(dtype)}" for _, dtype in forms)
    arguments = ", ".join(f"{type_} {name}" for type_, name in zip(inputs, names[1:], strict=True))
    each = [f"F({name}, {number})" for number, name in enumerate(names) if number]
    by_group = "if (BY_GROUP) map_by_group(); else " if len(kinds) > 1 else ""
    lines = [
        *interface.head(runtime),
        f"#define OPERANDS {len(forms)}",
        f"#define EACH_INPUT(F) {' '.join(each)}",
        f"#define ARGUMENTS(F) {', '.join(each)}",
        '#include "walk.glsl"',
        *interface.declarations(*(f"{kind}_tile.glsl" for kind in kinds)),
        *(f'#include "{include}"' for include in formula.includes),
        f"{output} compute({arguments}) {{ {formula.body} }}",
        *(f'#include "{kind}_map.glsl"' for kind in kinds),
        f"void main() {{ {by_group}map_in_registers(); }}",
    ]
    return "\n".join(lines) + "\n"
