"""Plans for shaders that take a stack of matrices, with a task for each; see linalg/stack.glsl.

The last two axes of every operand are a task's rows and columns. All have the same other axes.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..._errors import LimitError
from ..._layout.geometry import Geometry
from ..._layout.loops import Loop, collapse, split
from ..._storage.operand import Form
from ..._vulkan.runtime import Runtime
from ..launch.builder import DispatchBuilder
from ..launch.interface import Interface
from ..launch.loops import most_elements
from ..launch.plan import Plan
from ..launch.splitting import MAX_ELEMENTS
from ..launch.tuning import tuning_for
from .scalars import scalar_lines

# In one dispatch. Each loads an operand or two, so this is well under a second on a weak GPU.
MAX_PRODUCTS = 2**28
# Byte offsets have 32 bits.
_REACH = 2**32 - 1
# A team's grid is at most this wide.
_ACROSS = 16
# So many matrices fill a workgroup with an invocation for each.
_MANY = 64
# The rows up to which that is better than a workgroup for each, on a GPU and on a CPU.
_ALONE_ON_GPU, _ALONE_ON_CPU = 8, 16


class Shader(NamedTuple):
    name: str  # of its file in shaders/linalg/
    operands: tuple[str, ...]  # the first has the dtype of VALUE
    outputs: int
    defines: tuple[str, ...] = ()


def matrices_of(forms: Sequence[Form]) -> list[Geometry]:
    return [geometry for geometry, _ in forms if geometry is not None]


def tasks_of(forms: Sequence[Form]) -> Loop:
    """Return the loop over the first elements of the matrices."""
    return collapse([Geometry(g.sizes[:-2], g.strides[:-2], g.offset) for g in matrices_of(forms)])


def narrow_workgroup(runtime: Runtime) -> int:
    """Return about the size of a subgroup, within which a barrier costs little."""
    return 32 if tuning_for(runtime).shared_tiles else 8


def plan_teams(
    runtime: Runtime,
    shader: Shader,
    forms: Sequence[Form],
    parameters: Mapping[str, int],
    *,
    products: int,
    iterations: int,
) -> Plan:
    """Plan a shader that includes team.glsl. A single invocation would loop `iterations` times."""
    team = _team_size(runtime, forms, iterations)
    across = min(team, _ACROSS)
    constants = {"ACROSS": across, "DOWN": team // across}
    shader = shader._replace(defines=("IN_TEAMS",))
    workgroup = team if team > 1 else _MANY
    return plan_tasks(runtime, shader, forms, parameters, constants, products, team, workgroup)


def _team_size(runtime: Runtime, forms: Sequence[Form], iterations: int) -> int:
    """A CPU pays for barriers, so it takes a large team only to keep within a limit on loops."""
    tuning, narrow = tuning_for(runtime), narrow_workgroup(runtime)
    rows, columns = matrices_of(forms)[0].sizes[-2:]
    alone = _ALONE_ON_GPU if tuning.shared_tiles else _ALONE_ON_CPU
    if max(rows, columns) <= alone and tasks_of(forms).size >= _MANY:
        return 1
    # Not all the members are busy all the time, hence the 2.
    is_too_long = most_elements(runtime, 2 * iterations // narrow) == 0
    if not is_too_long and (rows <= narrow or not tuning.shared_tiles):
        return narrow
    if most_elements(runtime, iterations // tuning.workgroup) == 0:
        raise LimitError(f"a matrix of {rows} rows needs longer loops than this driver runs")
    return tuning.workgroup


def plan_tasks(
    runtime: Runtime,
    shader: Shader,
    forms: Sequence[Form],
    parameters: Mapping[str, int | tuple[int, int]],
    constants: Mapping[str, int],
    products: int,
    threads: int = 1,
    workgroup: int | None = None,
) -> Plan:
    """Plan tasks that each take `threads` invocations, and work out so many products."""
    matrices = [Geometry(g.sizes[-2:], g.strides[-2:]) for g in matrices_of(forms)]
    itemsizes = [dtype.itemsize for _, dtype in forms]
    reaches = []
    for matrix, itemsize in zip(matrices, itemsizes, strict=True):
        low, high = matrix.bounds
        reaches.append(_REACH // itemsize - (high - low))
        if reaches[-1] < 0:
            raise LimitError(f"{shader.name} takes no matrix that spans more than 4 GiB")
    layout = {
        "matrix_shape": [n for matrix in matrices for n in matrix.sizes],
        "matrix_strides": [step for matrix in matrices for step in matrix.strides],
    }
    builder, plan = _builder(runtime, shader, forms), []
    most = max(min(MAX_PRODUCTS // max(products, 1), MAX_ELEMENTS // threads), 1)
    for piece in split(tasks_of(forms), most, reaches):
        bases = [piece.view(k).bounds[0] + each.bounds[0] for k, each in enumerate(matrices)]
        starts = tuple(at - base for at, base in zip(piece.offsets, bases, strict=True))
        dispatch = builder.dispatch(
            {"task_count": piece.size, **layout, **parameters},
            constants,
            Loop(piece.axes, starts),
            [base * itemsize for base, itemsize in zip(bases, itemsizes, strict=True)],
            threads=piece.size * threads,
            # A few teams leave most of a GPU idle, and take as long as many.
            work=max(piece.size, _MANY * (threads > 1)) * products * itemsizes[0],
            workgroup=workgroup,
        )
        plan.append(dispatch)
    return plan


def _builder(runtime: Runtime, shader: Shader, forms: Sequence[Form]) -> DispatchBuilder:
    interface = Interface(shader.operands, forms, shader.outputs)
    lines = [
        *(f"#define {name}" for name in (f"OPERANDS {len(forms)}", *shader.defines)),
        *scalar_lines(forms[0][1]),
        '#include "linalg/stack.glsl"',
        *interface.declarations("linalg/matrix.glsl"),
        f'#include "linalg/{shader.name}.glsl"',
    ]
    return DispatchBuilder(runtime, shader.name, interface, lines)
