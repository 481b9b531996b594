"""Epilogues: element-wise work on a kernel's result, which that kernel does as it stores.

A planner opts in with `builder.dispatch(..., final=True)`, and its shader needs no change. `jit`
then builds the dispatch again, and sends its stores through shaders/elementwise/epilogue.glsl.
That finds the other operands' elements from the position that the kernel stores to. So:

- The kernel's one output is its first operand, a buffer or a texture, and it has no tables.
- It writes only through that operand's `store_` and `store_chunk_`, with at most 8 to a chunk.
  If it has a constant `STORES_CHUNKS` that is false, it uses only the first.
- Its final dispatches come last in the plan, and together store every element exactly once. Those
  before them may leave partial sums in the output, and a final one may load those.
- With a second pass, that is the final one. A `Reduction` opts in with `takes_epilogue`.
- The files of shaders/include/math/ may come before its code, so its names must differ from theirs.
- It keeps its multiply-adds in a function named `multiply_add`; see _compiler/opaque.py.

The epilogue sees the result rounded to its dtype, so the bits are those of two kernels. A shader
has one mode for subnormals, so a kernel that flushes them where others keep them gets no epilogue.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import gcd

from ..._layout.geometry import Geometry, is_row_major
from ..._layout.loops import Loop, in_order
from ..._storage.operand import COUNT, Form
from ..launch.builder import FinalDispatch, loop_parameters
from ..launch.interface import Interface, bits_type, divisor, float_modes
from ..launch.plan import Dispatch
from ..launch.splitting import items_of, pieces
from .planner import Expression

# Their addresses and strides stay in registers beside the kernel's sums.
MAX_OPERANDS = 10
_LONGEST_CHUNK = 8
_OPERAND = "elementwise/epilogue_operand.glsl"


def with_epilogue(
    step: FinalDispatch, expression: Expression, forms: Sequence[Form], results: Sequence[int]
) -> Dispatch | None:
    """Return a dispatch that stores an expression of the result, or None if it cannot.

    Its operands are the expression's outputs, the kernel's own, and then the other inputs.

    Args:
        step: It is one of those that fill a whole storage, from position 0.
        expression: It has no loops and no tables.
        forms: Of the outputs and the other inputs. Each lists its elements in the order of their
            positions in the result.
        results: The numbers of the expression's inputs that are the result.
    """
    builder, parameters, constants, threads, workgroup = step.request
    runtime, own, outputs = builder.runtime, builder.interface, expression.outputs
    if float_modes(runtime, subnormals=builder.subnormals) != float_modes(runtime):
        return None
    result = own.forms[0][0]
    assert result is not None
    names = [f"epilogue{k}" for k in range(len(forms))]
    interface = Interface(
        [*names[:outputs], *own.names, *names[outputs:]],
        [*forms[:outputs], *own.forms, *forms[outputs:]],
        outputs + 1,
        first=outputs,
    )
    sizes = next(geometry.sizes for geometry, _ in forms if geometry)
    whole = in_order(*(geometry or Geometry(sizes, (0,) * len(sizes)) for geometry, _ in forms))
    (loop, shifts), *more = pieces(whole, items_of(forms))
    chunks = [_longest_chunk(loop, k, form, result) for k, form in enumerate(forms)]
    # Only the kernel knows which invocation owns a texel, and only of its own result.
    racing = any(
        g and g.packing and not n for (g, _), n in zip(forms[:outputs], chunks, strict=False)
    )
    crowded = interface.images > runtime.limits.max_storage_images
    if more or racing or crowded or len(forms) > MAX_OPERANDS:
        return None

    start = step.shifts[0] // own.forms[0][1].itemsize
    parameters = {**parameters, **loop_parameters(loop, "_epilogue")}
    parameters |= {"epilogue_start": start, "epilogue_size": loop.size}
    constants = {**constants, "EPILOGUE_RANK": len(loop.axes)}
    run = 0 if result.packing else gcd(_LONGEST_CHUNK, loop.axes[0].size)
    if not constants.get("STORES_CHUNKS", True):  # then all alignments can share a pipeline
        run, chunks = 0, [0] * len(chunks)
    constants["EPILOGUE_RUN"] = run
    constants |= {f"CHUNK_{name}": n for name, n in zip(names, chunks, strict=True)}
    if packing := result.packing:
        parameters["packed_stride_epilogue"] = divisor(packing.packed_stride)
        parameters["packed_size_epilogue"] = divisor(packing.packed_size)
    moved = sum(dtype.itemsize for geometry, dtype in forms[1:] if geometry) * loop.size
    fused = builder._replace(
        name=f"{builder.name}+{expression.name}",
        interface=interface,
        lines=_source(builder.lines, own, interface, expression, results),
        composed=builder.composed or bool(expression.preamble),
    )
    shifts = [*shifts[:outputs], *step.shifts, *shifts[outputs:]]
    return fused.dispatch(
        parameters,
        constants,
        None,
        shifts,
        threads=threads,
        work=step.work + moved,
        workgroup=workgroup,
    )


def _longest_chunk(loop: Loop, number: int, form: Form, result: Geometry) -> int:
    """Return the longest chunk of the result whose elements are one chunk of an operand too."""
    geometry, dtype = form
    if geometry is None or dtype is COUNT or geometry.packing != result.packing:
        return 0
    if result.packing:
        view = loop.view(number)
        return result.packing.lanes if view.offset == 0 and is_row_major(view) else 0
    first, *others = (axis.strides[number] for axis in loop.axes)
    aligned = gcd(16 // dtype.itemsize, loop.axes[0].size, loop.offsets[number], *others)
    return min(aligned, _LONGEST_CHUNK) if first == 1 else 0


def _source(
    kernel: Sequence[str],
    own: Interface,
    interface: Interface,
    expression: Expression,
    results: Sequence[int],
) -> list[str]:
    """Declare the kernel's operands at their new places, and the epilogue after the first."""
    outputs, count = expression.outputs, len(own.names)
    numbers = [*range(outputs), *range(outputs + count, len(interface.names))]
    names = [interface.names[k] for k in numbers]
    types = [bits_type(interface.forms[k][1]) for k in numbers]
    each = [f"F({name}, {k})" for k, name in enumerate(names)]
    arguments = list(zip(types[outputs:], each[outputs:], strict=True))
    for number in sorted(results):
        arguments.insert(number, (bits_type(own.forms[0][1]), "result"))
    declared = [f"{type_} x{k}" for k, (type_, _) in enumerate(arguments)]
    declared += [f"out {types[k]} y{k}" for k in range(1, outputs)]
    passed = [*(value for _, value in arguments), *(f"bits_{name}" for name in names[1:outputs])]
    variables = " ".join(f"{types[k]} bits_{names[k]};" for k in range(outputs))
    epilogue = [
        *(line for k in numbers for line in interface.declaration(k, _OPERAND)),
        *(f'#include "{include}"' for include in expression.includes),
        expression.preamble,
        f"{types[0]} epilogue({', '.join(declared)}) {{ {expression.body} }}",
        f"#define EPILOGUE_OPERANDS {len(names)}",
        f"#define EPILOGUE_OUTPUTS(F) {' '.join(each[:outputs])}",
        f"#define EPILOGUE_INPUTS(F) {' '.join(each[outputs:])}",
        f"#define EPILOGUE_COMPUTE(F) {variables} bits_{names[0]} = epilogue({', '.join(passed)})",
        f"#define EPILOGUE_BITS {bits_type(own.forms[0][1])}",
        f"#define EPILOGUE_EXTRACT extract_{own.names[0]}",
        *["#define EPILOGUE_OF_TEXTURE"] * bool(own.forms[0][0] and own.forms[0][0].packing),
        '#include "elementwise/epilogue.glsl"',
        f"#define store_{own.names[0]} store_through_epilogue",
        f"#define store_chunk_{own.names[0]} store_chunk_through_epilogue",
    ]
    source = "\n".join(kernel)
    for k in range(count):
        old, new = own.defines(k), [*epilogue * (k == 1), *interface.defines(outputs + k)]
        before, found, after = source.partition("\n".join([*old, ""]))
        assert found, "a kernel's lines must have its interface's declarations"
        source = "\n".join([before, *new, after])
    return [source]
