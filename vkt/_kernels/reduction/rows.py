"""Plans for shaders that go along each row several times: to reduce it, and then to store."""

from __future__ import annotations

from collections.abc import Sequence
from math import gcd, prod
from typing import NamedTuple

from ..._layout.geometry import Geometry
from ..._layout.loops import Loop, in_order
from ..._storage.operand import COUNT, PLAN_PERIOD, Form
from ..._vulkan.runtime import Runtime
from ..elementwise.planner import HEAVY, operand_names
from ..elementwise.tiling import LINE_GROUP
from ..launch.builder import DispatchBuilder, constants_of
from ..launch.interface import Interface
from ..launch.loops import most_elements
from ..launch.plan import Plan
from ..launch.splitting import MAX_ELEMENTS, MAX_REACH
from ..launch.tuning import tuning_for
from .shader import shuffle_lines

# A row has at most one workgroup. So long rows need to be many, and an invocation's steps few.
_SHORT_ROW, _LONGEST_ROW, _MANY_ROWS = 4096, 65536, 32
_MAX_STEPS = 60_000
_STEPS_EACH = 4  # on a GPU, before more threads pay for their barriers
_RESIDENT_WORDS = 64  # of all the operands along a row, in one invocation's registers
_MAX_DEPTH = 16
_LINES_EACH = 8  # in a step, since each turn of a loop costs lavapipe some fifty instructions
# A CPU keeps a resident row on its stack. Compiling so many lines takes it most of a second.
_RESIDENT_LINES, _WORTH_UNROLLING = 128, 2**20
_COALESCED = 128  # bytes that a row's threads should load side by side


class RowShader(NamedTuple):
    """`text` ends with `main`, and uses the files in shaders/reduction/rows."""

    text: str
    outputs: int
    includes: tuple[str, ...]
    weight: int
    name: str
    recomputes: bool  # several passes need a costly function, such as a softmax's exponential


class _Shape(NamedTuple):
    """The constants of rows/walk.glsl."""

    row_threads: int
    width: int
    depth: int
    lines: bool = False
    resident: bool = False
    ragged: bool = False


def suits_rows(runtime: Runtime, passes: int, iterations: int, forms: Sequence[Form]) -> bool:
    """Tell whether buffers of one shape, whose rows are the last axis, fit one such dispatch.

    `iterations` are those of the loops for one element, in one pass.
    """
    views = [(geometry, dtype) for geometry, dtype in forms if geometry]
    *outer, length = views[0][0].sizes
    rows, shape = prod(outer), _shape(runtime, HEAVY, forms)
    reaches = [(g.bounds[1] - g.bounds[0] + PLAN_PERIOD) * dtype.itemsize for g, dtype in views]
    most = most_elements(runtime, iterations) if iterations else None
    return (
        length <= (_LONGEST_ROW if rows >= _MANY_ROWS else _SHORT_ROW)
        and passes * length <= _MAX_STEPS * shape.row_threads * shape.width
        and (most is None or passes * (length // shape.row_threads + shape.width) <= most)
        and rows * length <= MAX_ELEMENTS
        and max(reaches) <= MAX_REACH
    )


def plan_rows(runtime: Runtime, shader: RowShader, *forms: Form) -> Plan:
    interface = Interface(operand_names(shader.outputs, len(forms)), forms, shader.outputs)
    sizes = next(geometry.sizes for geometry, _ in forms if geometry)
    views = [geometry or Geometry(sizes, (0,) * len(sizes)) for geometry, _ in forms]
    bases = [view.bounds[0] & -PLAN_PERIOD for view in views]
    rows = in_order(*(Geometry(view.sizes[:-1], view.strides[:-1], view.offset) for view in views))
    starts = tuple(start - base for start, base in zip(rows.offsets, bases, strict=True))
    shape = _shape(runtime, shader.weight, forms, shader.recomputes)
    along = {"vector_count": sizes[-1] // shape.width, "row_stride": [v.strides[-1] for v in views]}
    lines = [
        *shuffle_lines(runtime),
        f"#define OPERANDS {len(forms)}",
        '#include "reduction/thread_number.glsl"',
        '#include "reduction/rows/walk.glsl"',
        *interface.declarations("reduction/rows/operand.glsl"),
        *(f'#include "{include}"' for include in ("values.glsl", *shader.includes)),
        shader.text,
    ]
    moved = sum(dtype.itemsize for geometry, dtype in forms if geometry and geometry.strides[-1])
    dispatch = DispatchBuilder(runtime, shader.name, interface, lines, composed=True).dispatch(
        {"row_count": rows.size, **along},
        constants_of(shape),
        Loop(rows.axes, starts),
        [base * dtype.itemsize for base, (_, dtype) in zip(bases, forms, strict=True)],
        threads=rows.size * shape.row_threads,
        workgroup=LINE_GROUP if shape.lines else None,
        work=prod(sizes) * moved * shader.weight,
    )
    return (dispatch,)


def _shape(
    runtime: Runtime, weight: int, forms: Sequence[Form], recomputes: bool = False
) -> _Shape:
    tuning = tuning_for(runtime)
    *outer, length = next(geometry.sizes for geometry, _ in forms if geometry)
    moving = [(g, d.itemsize) for g, d in forms if g and g.strides[-1] and d is not COUNT]
    widest = max((size for _, size in moving), default=16)

    def is_aligned(width: int) -> bool:
        return length % width == 0 and all(
            g.strides[-1] == 1 and not any(n % width for n in (g.offset, *g.strides[:-1]))
            for g, _ in moving
        )

    width = 8 // widest
    if tuning.lines and width and is_aligned(width) and length % (LINE_GROUP * width) == 0:
        lines = length // (LINE_GROUP * width)
        if weight >= HEAVY:
            return _Shape(LINE_GROUP, width, 1, True)
        fits = lines * len(moving) <= _RESIDENT_LINES
        resident = recomputes and fits and prod(outer) * length >= _WORTH_UNROLLING
        return _Shape(
            LINE_GROUP, width, lines if resident else gcd(lines, _LINES_EACH), True, resident
        )
    width = next(n for n in (4, 2, 1) if n == 1 or (n * widest <= 16 and is_aligned(n)))
    # Where neighbours in memory are in different rows, an invocation for each reads them together.
    across = prod(outer) >= tuning.workgroup and all(abs(g.strides[-1]) > 1 for g, _ in moving)
    if not tuning.shared_tiles or across:
        return _Shape(1, width, 1)
    vectors, words = length // width, sum(max(size // 4, 1) for _, size in moving)
    # A step's code is repeated for each of its elements, which is too much for a heavy one.
    deepest = 1 if weight >= HEAVY else _RESIDENT_WORDS // (width * max(words, 2))
    deepest = min(max(deepest, 1), _MAX_DEPTH)
    side_by_side = min(_COALESCED // (width * widest), vectors)
    threads = 1 << (max(-(-vectors // deepest), side_by_side) - 1).bit_length()
    if threads > tuning.workgroup:
        wanted = 1 << (vectors // _STEPS_EACH or 1).bit_length() - 1
        return _Shape(min(wanted, tuning.workgroup), width, 1)
    depth = -(-vectors // threads)
    return _Shape(threads, width, depth, resident=True, ragged=threads * depth > vectors)
