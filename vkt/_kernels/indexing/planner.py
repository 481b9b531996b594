"""Plans for the shaders in indexing/, which take one step of a loop in each invocation."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..._layout.geometry import Geometry, dense_strides
from ..._layout.kinds import MemoryLayout
from ..._layout.loops import Axis, Loop, collapse, split
from ..._storage.operand import Form
from ..._vulkan.runtime import Runtime
from ..elementwise.planner import pieces
from ..elementwise.tiling import Item
from ..launch.interface import Interface, divisor
from ..launch.plan import Dispatch, Step
from ..launch.tuning import tuning_for

# Of one dispatch. Random accesses are slow, so these shaders get fewer steps than a copy does.
_MOST_WORK = 2**30


class Shader(NamedTuple):
    file: str
    operands: tuple[str, ...]
    outputs: int
    work: int  # for each step, in bytes moved; an access at a random place moves a cache line
    lines: tuple[str, ...] = ()  # GLSL to put before the file


def in_order(*geometries: Geometry) -> Loop:
    """Return the loop over views of one shape, in row-major order."""
    sizes = geometries[0].sizes
    order = Geometry(sizes, dense_strides(sizes, MemoryLayout.WIDTH_PACKED))
    axes, offsets = collapse([order, *geometries])
    return Loop(tuple(Axis(size, strides[1:]) for size, strides in axes), offsets[1:])


def counting(steps: int, *strides: int) -> Loop:
    """Return a loop of one axis, with every operand starting at 0."""
    return Loop((Axis(steps, strides),), (0,) * len(strides))


def wide(number: int) -> tuple[int, int]:
    """Return the two parameters of a 64-bit integer."""
    return number, number >> 32


def plan_visit(
    runtime: Runtime,
    shader: Shader,
    forms: Sequence[Form],
    loop: Loop,
    params: Sequence[int] = (),
    constants: Sequence[int] = (),
) -> list[Step]:
    """`params` and `constants` are the shader's own; see visit.glsl."""
    interface = Interface(shader.operands, forms, shader.outputs)
    items = [Item(dtype.itemsize, geometry and geometry.packing) for geometry, dtype in forms]
    defines = {"OPERANDS": len(forms), "OWN_PARAM": interface.first_free_param}
    for name, item in zip(shader.operands, items, strict=True):
        defines |= {f"BYTES_{name}": item.size, f"IS_TEXTURE_{name}": int(bool(item.packing))}
    interface.words += params
    lines = [
        *interface.head(runtime),
        *(f"#define {name} {value}" for name, value in defines.items()),
        '#include "indexing/visit.glsl"',
        *interface.declarations(),
        *shader.lines,
        f'#include "indexing/{shader.file}.glsl"',
    ]
    source, workgroup = "\n".join(lines) + "\n", tuning_for(runtime).workgroup
    plan: list[Step] = []
    parts = split(loop, _MOST_WORK // shader.work, ())
    for piece, shifts in (each for part in parts for each in pieces(part, items)):
        words = [*interface.words, piece.size, *piece.offsets]
        for size, strides in piece.axes:
            words += [*strides, *divisor(size)]
        del words[-2:]  # nothing is divided by the last axis's size
        dispatch = Dispatch(
            runtime,
            interface.recipe(
                runtime, shader.file, source, words, workgroup, [len(piece.axes), *constants]
            ),
            interface.slots,
            words,
            groups=-(-piece.size // workgroup),
            shifts=shifts,
            outputs=shader.outputs,
            work=piece.size * shader.work,
        )
        plan.append(dispatch)
    return plan
