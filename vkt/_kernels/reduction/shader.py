"""The record that describes a reduction, and the shader that it becomes."""

from __future__ import annotations

from typing import NamedTuple

from ..._dtypes import DType
from ..._storage.operand import Form
from ..._vulkan.runtime import Runtime
from ..elementwise.planner import LIGHT
from ..elementwise.values import decode, encode, value_type
from ..launch.interface import Interface, bits_type
from ..launch.loops import LoopGuard

# A shader with several reductions renames these. The others are overloaded by their totals' types.
OWN_NAMES = "Total", "map", "join", "widen"


class Terms(NamedTuple):
    """A cheaper type than the total, which is good enough to join up to 64 elements pairwise."""

    type: str
    join: str  # a function body, from the terms `a` and `b` to a term
    widen: str  # from the term `a` to a `Total`
    alone: str = "return combine(IDENTITY, widen(a));"  # from the only term, perhaps more cheaply


TOTALS_AS_TERMS = Terms("Total", "return combine(a, b);", "return a;")


class Reduction(NamedTuple):
    """GLSL function bodies over the struct `Total`, whose members have the dtypes' value types.

    Elements are combined in any order. One that needs its index takes a `Counter` as an input.

    `outputs`, `preamble`, `tables`, `iterations` and `guard` are as in an `Expression`, but only
    inputs can be tables, and the preamble can use `Total`.
    `finish` assigns the further outputs, and an output's old bits are `load_out(at)`, ….
    """

    members: tuple[tuple[str, DType], ...]
    identity: str  # an expression
    map: str  # from the inputs' bits `x0`, `x1`, … to a total, or to a term if there are `terms`
    combine: str  # from the totals `left` and `right` to a total
    finish: str  # from `total`, and those inputs that are scalars, to the output's bits
    terms: Terms | None = None
    includes: tuple[str, ...] = ()
    weight: int = LIGHT
    name: str = "reduce"
    outputs: int = 1
    preamble: str = ""
    tables: tuple[int, ...] = ()
    iterations: int = 0
    guard: LoopGuard | None = None
    takes_epilogue: bool = False  # `jit` may move element-wise work on its result into it


def source_of(
    runtime: Runtime,
    reduction: Reduction,
    interface: Interface,
    inputs: dict[str, Form],
    results: dict[str, Form],
) -> list[str]:
    """Without `results`, it stores bare totals."""
    declared = {
        name: f"{bits_type(dtype)} {name}"
        for number, (name, (_, dtype)) in enumerate(inputs.items(), interface.outputs)
        if number not in interface.tables
    }
    each = [f"F({name})" for name in declared]
    lines = [
        *shuffle_lines(runtime),
        f"#define OUTPUTS {interface.outputs}",
        f"#define OPERANDS {1 + len(inputs)}",
        f"#define EACH_INPUT(F) {' '.join(each)}",
        f"#define ARGUMENTS(F) {', '.join(each)}",
        '#include "reduction/reduce_walk.glsl"',
        *interface.declarations("reduction/reduce_vector.glsl"),
        *(f'#include "{include}"' for include in ("values.glsl", *reduction.includes)),
        *total_lines(
            reduction, ", ".join(declared.values()), shuffles=runtime.features.subgroup_shuffle
        ),
    ]
    bits = _bits(reduction)
    stores = [f"store_out_{name}(at, {bits[name]});" for name in bits]
    if results:
        scalars = [f"{declared[x]} = load_{x}(0u);" for x in declared if not inputs[x][0]]
        body = " ".join([*scalars, reduction.finish])
        types = {name: bits_type(dtype) for name, (_, dtype) in results.items()}
        _, *further = types
        parameters = ["uint at", "Total total", *(f"out {types[y]} {y}" for y in further)]
        lines += [f"{types['out']} finish({', '.join(parameters)}) {{ {body} }}"]
        stores = [f"{types[y]} {y};" for y in further]
        stores += [f"store_out(at, finish({', '.join(['at', 'total', *further])}));"]
        stores += [f"store_{y}(at, {y});" for y in further]
    put = f"void put(uint at, Total total) {{ {' '.join(stores)} }}"
    return [*lines, put, '#include "reduction/reduce.glsl"']


def shuffle_lines(runtime: Runtime) -> list[str]:
    lines = ["#extension GL_KHR_shader_subgroup_shuffle : require", "#define HAS_SHUFFLE"]
    return lines * runtime.features.subgroup_shuffle


def total_lines(reduction: Reduction, parameters: str, *, shuffles: bool) -> list[str]:
    """Return the definitions of `Total` and of its functions. `parameters` are those of `map`."""
    members = reduction.members
    terms = reduction.terms or TOTALS_AS_TERMS
    lines = [
        f"struct Total {{ {' '.join(f'{value_type(d)} {name};' for name, d in members)} }};",
        *filter(None, [reduction.preamble]),
        f"#define Term {terms.type}",
        f"#define IDENTITY {reduction.identity}",
        f"Total combine(Total left, Total right) {{ {reduction.combine} }}",
        f"Term map({parameters}) {{ {reduction.map} }}",
        f"Term join(Term a, Term b) {{ {terms.join} }}",
        f"Total widen(Term a) {{ {terms.widen} }}",
    ]
    if shuffles:  # as bits, since shuffling doubles is one more feature
        bits = _bits(reduction)
        moved = (decode(f"subgroupShuffleXor({bits[name]}, apart)", d) for name, d in members)
        other = f"Total({', '.join(moved)})"
        lines += [f"Total shuffled(Total total, uint apart) {{ return {other}; }}"]
    return lines


def _bits(reduction: Reduction) -> dict[str, str]:
    return {name: encode(f"total.{name}", dtype) for name, dtype in reduction.members}
