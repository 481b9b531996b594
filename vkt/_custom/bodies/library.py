"""The GLSL that a body can call, generated as it is asked for: conversions, maths, raw arrays."""

from __future__ import annotations

import re
from contextlib import suppress

from ... import _dtypes
from ..._dtypes import DType, bool_, complex64, complex128, float32, float64, int32, part_of, uint32
from ..._kernels.elementwise import ops
from ..._kernels.elementwise.evaluation import expression_of, resolve
from ..._kernels.elementwise.ops import Op
from ..._kernels.elementwise.values import decode, encode, family, value_type
from ..._kernels.launch.interface import bits_type

# GLSL has operators or functions of its own for these.
_LEFT_TO_GLSL = "logical|bitwise|where|exp2|ldexp|float_power"
FUNCTIONS = {
    op.name: op
    for op in vars(ops).values()
    if isinstance(op, Op) and not op.orders and not re.match(_LEFT_TO_GLSL, op.name)
}
_INT64 = {"I": "int64_t", "U": "uint64_t"}


def glsl_type(dtype: DType) -> str:
    """Return the type of a dtype's values in a body. It is as in values.py, but for int64."""
    return _INT64.get(family(dtype)) or value_type(dtype)


def from_bits(bits: str, dtype: DType) -> str:
    native = _INT64.get(family(dtype))
    return f"{native}(packUint2x32({bits}))" if native else decode(bits, dtype)


def to_bits(value: str, dtype: DType) -> str:
    return f"unpackUint2x32(uint64_t({value}))" if family(dtype) in "IU" else encode(value, dtype)


class Library:
    """Each method defines a function, once, and returns its name."""

    def __init__(self, *, int64: bool, complex_: bool) -> None:
        self.has_complex = complex_
        self._integers = [int32, uint32, *[_dtypes.int64, _dtypes.uint64] * int64]
        self._numbers = [*self._integers, float32, float64, *[complex64, complex128] * complex_]
        self.includes = {"values.glsl": None}  # in order
        self.definitions: dict[str, str] = {}
        if int64:
            extension = "GL_EXT_shader_explicit_arithmetic_types_int64"
            self.define("_int64", f"#extension {extension} : require")

    def define(self, name: str, *lines: str) -> str:
        self.definitions.setdefault(name, "\n".join(lines))
        return name

    def variable(self, type_: str) -> str:
        name = f"_temporary{len(self.definitions)}"
        return self.define(name, f"{type_} {name};")

    def conversion(self, dtype: DType) -> str:
        """From any number, as C's assignment. Unlike a constructor it takes no vector apart."""
        type_, lines = glsl_type(dtype), []
        for source in bool_, *self._numbers:
            if source.kind != "c" or dtype.kind == "c":
                parts = "a, 0" if source.kind != "c" and dtype.kind == "c" else "a"
                head = f"{type_} _to_{type_}({glsl_type(source)} a)"
                lines.append(f"{head} {{ return {type_}({parts}); }}")
        return self.define(f"_to_{type_}", *lines)

    def function(self, op: Op) -> str:
        """An operation of the op table, for every type that it takes."""
        name, lines = f"_vkt_{op.name}", []
        if name in self.definitions:
            return name
        code = " ".join(op.code.values())
        letters = [letter for letter in "abc" if re.search(rf"\b{letter}\b", code)]
        for dtype in self._numbers:
            with suppress(TypeError):  # it does not take this dtype
                lines += self._overloads(name, op, letters, dtype)
        return self.define(name, *lines)

    def _overloads(self, name: str, op: Op, letters: list[str], dtype: DType) -> list[str]:
        signature = resolve(op, [dtype] * len(letters))
        result, type_, inner = signature.result, glsl_type(dtype), f"{name}_{dtype}"
        expression = expression_of(op, signature, [dtype] * len(letters), result)
        self.includes |= dict.fromkeys(expression.includes)
        bits = ", ".join(f"{bits_type(dtype)} x{k}" for k in range(len(letters)))
        call = f"{inner}({', '.join(to_bits(letter, dtype) for letter in letters)})"

        def overload(returned: str, types: list[str], body: str) -> str:
            parameters = ", ".join(map(" ".join, zip(types, letters, strict=True)))
            return f"{returned} {name}({parameters}) {{ {body} }}"

        body = f"{bits_type(result)} bits = {call}; return {from_bits('bits', result)};"
        lines = [
            f"{bits_type(result)} {inner}({bits}) {{ {expression.body} }}",
            overload(glsl_type(result), [type_] * len(letters), body),
        ]
        if dtype.kind == "c" and len(letters) == 2:
            real = glsl_type(part_of(dtype))
            lines += [
                overload(type_, [type_, real], f"return {name}(a, {type_}(b, unknown_zero()));"),
                overload(type_, [real, type_], f"return {name}({type_}(a, unknown_zero()), b);"),
            ]
        if dtype in (float32, float64):
            prefix = "d" * (dtype == float64)
            for count in range(2 + self.has_complex, 5):
                vector = f"{'b' if result == bool_ else prefix}vec{count}"
                each = (", ".join(f"{x}[{k}]" for x in letters) for k in range(count))
                body = f"return {vector}({', '.join(f'{name}({x})' for x in each)});"
                lines.append(overload(vector, [f"{prefix}vec{count}"] * len(letters), body))
        return lines

    def part(self, name: str) -> str:
        """`real` or `imag`."""
        lines = []
        for real, pair in ("float", "vec2"), ("double", "dvec2"):
            lines.append(f"{real} _{name}({pair} z) {{ return z[{int(name == 'imag')}]; }}")
            lines.append(f"{real} _{name}({real} x) {{ return {'x' if name == 'real' else 0}; }}")
        return self.define(f"_{name}", *lines)

    def index(self) -> str:
        """From any integer to a table's index. What is negative or huge stays out of range."""
        lines = []
        for dtype in self._integers:
            narrow = "uint(k)" if dtype.itemsize == 4 else "uint(min(uint64_t(k), 0xfffffffful))"
            lines.append(f"uint _index({glsl_type(dtype)} k) {{ return {narrow}; }}")
        return self.define("_index", *lines)

    def getter(self, table: str, dtype: DType) -> str:
        body = f"{bits_type(dtype)} bits = get_{table}(k); return {from_bits('bits', dtype)};"
        return self.define(f"_get_{table}", f"{glsl_type(dtype)} _get_{table}(uint k) {{ {body} }}")

    def setter(self, table: str, dtype: DType) -> str:
        type_, body = glsl_type(dtype), f"set_{table}(k, {to_bits('a', dtype)}); return a;"
        return self.define(f"_set_{table}", f"{type_} _set_{table}(uint k, {type_} a) {{ {body} }}")

    def atomic(self, function: str, table: str, dtype: DType) -> str:
        """`atomicAdd`, `atomicMin` or `atomicMax`, for items of four bytes."""
        type_, name = glsl_type(dtype), f"_{function}_{table}"
        old = from_bits("bits", dtype)
        if function == "atomicAdd" and dtype != float32:
            body = f"uint bits = add_{table}(k, uint(a));"
        else:
            new = f"{old} + a" if function == "atomicAdd" else f"{function[-3:].lower()}({old}, a)"
            swap = f"swap_{table}(k, expected, {to_bits(new, dtype)})"
            body = (
                f"uint expected, bits = get_{table}(k); "
                f"do {{ expected = bits; bits = {swap}; }} while (bits != expected);"
            )
        return self.define(name, f"{type_} {name}(uint k, {type_} a) {{ {body} return {old}; }}")
