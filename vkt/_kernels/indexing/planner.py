"""Plans for the shaders in indexing/, which take one step of a loop in each invocation."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..._layout.loops import Axis, Loop
from ..._storage.operand import Form
from ..._vulkan.runtime import Runtime
from ..launch.builder import DispatchBuilder
from ..launch.interface import Interface
from ..launch.plan import Step
from ..launch.splitting import items_of, pieces

# Of one dispatch. Random accesses are slow, so these shaders get fewer steps than a copy does.
_MAX_WORK = 2**30


class Shader(NamedTuple):
    file: str
    operands: tuple[str, ...]
    outputs: int
    work: int  # for each step, in bytes moved; a random access moves a cache line
    lines: tuple[str, ...] = ()  # GLSL to put before the file


def counting(steps: int, *strides: int) -> Loop:
    """Return a loop of one axis, with every operand starting at 0."""
    return Loop((Axis(steps, strides),), (0,) * len(strides))


def wide(number: int) -> tuple[int, int]:
    """Return a 64-bit integer as a `uvec2` parameter."""
    return number, number >> 32


def plan_visit(
    runtime: Runtime,
    shader: Shader,
    forms: Sequence[Form],
    loop: Loop,
    parameters: Mapping[str, object],
    constants: Mapping[str, int] | None = None,
) -> list[Step]:
    """`parameters` and `constants` are those that the shader declares besides visit.glsl's."""
    interface, items = Interface(shader.operands, forms, shader.outputs), items_of(forms)
    defines = {"OPERANDS": len(forms)}
    for name, item in zip(shader.operands, items, strict=True):
        defines |= {f"BYTES_{name}": item.size, f"IS_TEXTURE_{name}": int(bool(item.packing))}
    lines = [
        *(f"#define {name} {value}" for name, value in defines.items()),
        '#include "indexing/visit.glsl"',
        *interface.declarations(),
        *shader.lines,
        f'#include "indexing/{shader.file}.glsl"',
    ]
    builder = DispatchBuilder(runtime, shader.file, interface, lines)
    plan: list[Step] = []
    for piece, shifts in pieces(loop, items, _MAX_WORK // shader.work):
        own, steps = {**parameters, "step_count": piece.size}, piece.size
        work = steps * shader.work
        plan.append(builder.dispatch(own, constants or {}, piece, shifts, threads=steps, work=work))
    return plan
