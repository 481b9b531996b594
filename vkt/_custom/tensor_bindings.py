"""The host's side of vkt.glsl: GLSL for the dtypes and storages of a call, and its parameters."""

from __future__ import annotations

import re
import struct
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple, TypeAlias

import numpy as np

from .. import _dtypes as dtypes
from .._compiler.glslang import SHADERS
from .._compiler.reflection import Reflection
from .._errors import LimitError
from .._kernels.elementwise.casts import cast
from .._kernels.launch.interface import Interface, bits_type, divisor
from .._layout.geometry import MAX_RANK, Geometry
from .._layout.loops import in_order
from .._storage.operand import Operand
from .._vulkan.pipelines import LayoutBinding
from .._vulkan.runtime import Runtime
from .bindings import KernelBinding

INCLUDE = "custom/operands.glsl"  # the header that the generated GLSL replaces
_LIBRARY = "access.glsl", "cast.glsl", "int64.glsl", "tensor.glsl"
_MAX_ELEMENTS, _MAX_BYTES = 2**31 - 1, 2**32

# The structs of custom/parameters.glsl, in std140. A test compares them with its reflection.
_AXIS = np.dtype([("size", "<u4"), ("reciprocal", "<u4"), ("stride", "<u4"), ("length", "<u4")])
_HEADER = [("size", "<u4"), ("rank", "<u4"), ("start", "<u4"), ("padding", "<u4")]
VIEW = np.dtype([*_HEADER, ("axes", _AXIS, MAX_RANK)])

# An operand's slot, and the geometry and dtype that the shader sees.
BoundTensor: TypeAlias = tuple[int, KernelBinding, Geometry, dtypes.DType]


class _Value(NamedTuple):
    """A GLSL type that elements are read and written as."""

    dtype: dtypes.DType
    from_bits: str
    to_bits: str


_VALUES = {
    "bool": _Value(dtypes.bool_, "bits != 0u", "uint(value)"),
    "int": _Value(dtypes.int32, "int(bits)", "uint(value)"),
    "uint": _Value(dtypes.uint32, "bits", "value"),
    "float": _Value(dtypes.float32, "uintBitsToFloat(bits)", "floatBitsToUint(value)"),
    "double": _Value(dtypes.float64, "packDouble2x32(bits)", "unpackDouble2x32(value)"),
    "int64_t": _Value(dtypes.int64, "packInt2x32(ivec2(bits))", "uvec2(unpackInt2x32(value))"),
    "uint64_t": _Value(dtypes.uint64, "packUint2x32(bits)", "unpackUint2x32(value)"),
    "uvec2": _Value(dtypes.int64, "bits", "value"),
    "vec2": _Value(dtypes.complex64, "uintBitsToFloat(bits)", "floatBitsToUint(value)"),
    "dvec2": _Value(
        dtypes.complex128,
        "dvec2(packDouble2x32(bits.xy), packDouble2x32(bits.zw))",
        "uvec4(unpackDouble2x32(value.x), unpackDouble2x32(value.y))",
    ),
}


def declared_dtype(binding: KernelBinding) -> dtypes.DType:
    type_, _ = binding.tensor_declaration
    if type_ not in _VALUES:
        raise TypeError(f"{binding} is declared as {type_}; use one of {', '.join(_VALUES)}")
    return _VALUES[type_].dtype


def check_tensor(binding: KernelBinding, operand: Operand) -> bool:
    """Check a tensor for a declaration, and tell whether the shader can use it without a copy."""
    _, geometry, dtype = operand
    (type_, _), value = binding.tensor_declaration, declared_dtype(binding)
    if dtype.kind == "c" and value.kind != "c":
        raise TypeError(f"{binding} is declared as {type_}, but a {dtype} tensor needs a vec2")
    if binding.written and value.kind == "c" and dtype.kind != "c":
        raise TypeError(f"{binding} stores complex values, which a {dtype} tensor cannot hold")
    if not geometry.size:
        return False
    low, high = geometry.bounds
    if geometry.size > _MAX_ELEMENTS or (high - low + 1) * dtype.itemsize > _MAX_BYTES:
        raise LimitError(
            f"{binding}: a shader counts in 32 bits, so a tensor may have at most "
            f"{_MAX_ELEMENTS:,} elements within 4 GiB; pass a slice at a time"
        )
    # Invocations that stored to lanes of one texel would race.
    return not (binding.written and geometry.packing)


class TensorTable:
    """The vkt.glsl tensors of one launch, outputs first.

    Their parameters are a uniform block after the shader's last binding in set 0, and their images
    follow it. Their specialization constants come after the shader's own too. With no runtime,
    the GLSL is for any device, and has no range checks.
    """

    def __init__(
        self, runtime: Runtime | None, tensors: Sequence[BoundTensor], shader: Reflection
    ) -> None:
        first_binding = 1 + max((b.binding for b in shader.bindings if b.set == 0), default=-1)
        first_id = 1 + max((constant.id for constant in shader.spec), default=-1)
        tensors = sorted(tensors, key=lambda tensor: not tensor[1].written)
        names = [f"vkt{number}" for number in range(len(tensors))]
        outputs = sum(binding.written for _, binding, _, _ in tensors)
        interface = Interface(names, [tensor[2:] for tensor in tensors], outputs)
        kinds = ["uniform buffer", *["storage image"] * interface.images]
        self.layout = [LayoutBinding(0, n, kind) for n, kind in enumerate(kinds, first_binding)]
        self.uses: list[tuple[int, bool, int]] = []  # operand, written, lowest position less offset
        self.constants: dict[int, bytes] = {}
        words = [*interface.words, *[0] * (-interface.first_free_param % 4)]
        views, accessors = np.zeros(len(tensors), VIEW), []
        for number, (slot, binding, geometry, dtype) in enumerate(tensors):
            low, axes = _describe(geometry, views[number])
            self.uses.append((slot, binding.written, low - geometry.offset))
            self.constants[first_id + number] = struct.pack("<I", axes)
            accessors += _accessors(binding, dtype, names[number], number, first_id + number)
        self.pack_addresses = interface.slots.pack
        self.words = struct.pack(f"<{len(words)}I", *words) + views.tobytes()
        wide = any(binding.tensor_declaration[0].endswith("64_t") for _, binding, _, _ in tensors)
        head = interface.head(runtime, ()) if runtime else []
        lines = [
            *["#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require"] * wide,
            *(line for line in head if line.startswith("#define HAS_STORAGE")),
            f"#define FIRST_BINDING {first_binding + 1}",
            f"#define VKT_WORDS {interface.slots.size // 4 + len(words)}",
            f"#define VKT_VIEWS {len(tensors)}",
            *["#include <custom/faults.glsl>"] * bool(runtime and runtime.debugging),
            "#include <custom/parameters.glsl>",
            *(re.sub('"(.*)"', r"<\1>", line) for line in interface.declarations()),
            *accessors,
        ]
        self.glsl = "\n".join(_hidden(lines)) + "\n"


def _describe(geometry: Geometry, view: np.void) -> tuple[int, int]:
    """Fill in a VIEW. Return the position that addresses count from, and the loop's rank."""
    low, loop = geometry.offset, [(1, 0)]
    if geometry.size:
        low = 0 if geometry.packing else geometry.bounds[0]
        loop = [(size, stride) for size, (stride,) in in_order(geometry).axes]
    view["size"], view["rank"] = geometry.size, len(geometry.sizes)
    view["start"] = geometry.offset - low
    for axis, (size, stride) in zip(view["axes"], loop, strict=False):
        axis["size"], axis["reciprocal"] = divisor(size)
        axis["stride"] = stride % 2**32
    lengths = [size % 2**32 for size in reversed(geometry.sizes)]  # an empty tensor's may be huge
    view["axes"]["length"] = lengths + [1] * (MAX_RANK - len(lengths))
    return low, len(loop)


def _accessors(
    binding: KernelBinding, dtype: dtypes.DType, inner: str, number: int, id_: int
) -> list[str]:
    """Return the definitions that vkt.glsl needs for one tensor."""
    type_, name = binding.tensor_declaration
    value = _VALUES[type_]
    stored, seen = bits_type(dtype), bits_type(value.dtype)
    view, position = f"vkt_views[{number}]", f"vkt_position({number}, vkt_axes_{name}, index)"
    load = (
        f"{stored} stored = load_{inner}({position}); "
        f"{seen} bits = {cast('stored', dtype, value.dtype)}; return {value.from_bits};"
    )
    store = (
        f"{seen} bits = {value.to_bits}; "
        f"store_{inner}({position}, {cast('bits', value.dtype, dtype)});"
    )
    return [
        f"layout(constant_id = {id_}) const int vkt_axes_{name} = 1;",
        f"uint vkt_elements_{name}() {{ return {view}.vkt_size; }}",
        f"uint vkt_rank_{name}() {{ return {view}.vkt_rank; }}",
        f"uint vkt_length_{name}(uint k) {{ return {view}.vkt_axes[k].vkt_length; }}",
        f"{type_} vkt_load_{name}(uint index) {{ {load} }}",
        f"void vkt_store_{name}(uint index, {type_} value) {{ {store * binding.written} }}",
    ]


def _hidden(lines: list[str]) -> list[str]:
    """Keep the names of vkt's own GLSL out of the user's way: prefix or undefine each."""
    names, macros = _library_names()
    return [
        *(f"#define {name} vkt_{name}" for name in names),
        *lines,
        *(f"#undef {name}" for name in (*names, *macros)),
    ]


@cache
def _library_names() -> tuple[list[str], list[str]]:
    text = "".join((SHADERS / "include" / name).read_text(encoding="utf-8") for name in _LIBRARY)
    macros = {*re.findall(r"^#define (?!VKT_)(\w+)", text, re.M)}
    names = {*re.findall(r"^(?:\w+|layout.*buffer) (\w+)(?:\(| \{)", text, re.M)} - macros
    # tensor.glsl pastes an item size to `read` and `write`.
    return sorted({*names, "read", "write"}), sorted(macros)
