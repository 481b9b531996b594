"""The GLSL that joins the shaders of attention to their operands."""

from __future__ import annotations

from collections.abc import Mapping

from ..._dtypes import DType, kind_of
from ..._storage.operand import Form
from ..._vulkan.runtime import Runtime
from ..elementwise.planner import HEAVY, Expression
from ..elementwise.values import decode, encode
from ..launch.builder import DispatchBuilder
from ..launch.interface import Interface

# Whether dropout keeps a weight, from its head, query and key, the seed and the threshold.
KEPT = Expression(
    "return uint(dropout_word(dropout_block(x3, x0.x, x1.x, x2.x), x2.x) >= x4);",
    ("attention/dropout.glsl",),
    HEAVY,
    "attention_dropout",
)


def builder_of(
    runtime: Runtime,
    shader: str,
    gives: str,
    forms: Mapping[str, Form],
    real: DType,
    counters: int = 0,
) -> DispatchBuilder:
    """The operands are by name, with the written ones first. The loop has `counters` more."""
    outputs = 2 if gives == "output" else 1
    interface = Interface(list(forms), list(forms.values()), outputs)
    defines = [f"GIVES_{gives.upper()}", f"IN_DOUBLE {int(real.itemsize > 4)}"]
    defines.append(f"OPERANDS {len(forms) + counters}")
    for number, (name, (_, dtype)) in enumerate(forms.items()):
        defines.append(f"{name.upper()} {number}")
        if number < outputs:
            defines.append(f"ENCODE_{name}(value) {encode('(value)', dtype)}")
        elif kind_of(dtype) == "f":
            defines.append(f"DECODE_{name}(bits) {decode('(bits)', dtype, real)}")
        elif name == "mask":
            defines.append("MASK_OF_BOOLS")
        if name == "query":
            defines.append(f"ITEM_BYTES {dtype.itemsize}")
    files = ["merge"] if shader == "merge" else ["sweep", shader]
    lines = [
        *interface.declarations(),
        '#include "values.glsl"',
        *(f"#define {define}" for define in defines),
        *(f'#include "attention/{file}.glsl"' for file in files),
    ]
    suffix = f"_{shader}" if shader in ("merge", "cooperative") else ""
    name = "attention" if gives == "output" else f"attention_{gives}"
    return DispatchBuilder(
        runtime,
        name + suffix,
        interface,
        lines,
        cooperative=shader == "cooperative",
        subnormals=shader in ("registers", "merge"),
    )
