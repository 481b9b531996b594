"""Describes a dtype to order.glsl."""

from __future__ import annotations

from ..._dtypes import DType, kind_of, part_of
from ..launch.interface import bits_type

_INFINITIES = {
    "float16": 0x7C00,
    "bfloat16": 0x7F80,
    "float32": 0x7F80 << 16,
    "float64": 0x7FF << 52,
}


def order_lines(dtype: DType) -> list[str]:
    """Return the lines that give a shader `before` and `same_value` on a dtype's bits."""
    part = part_of(dtype)

    def constant(bits: int) -> str:
        return f"uvec2(0, {bits >> 32:#x}u)" if part.itemsize == 8 else f"{bits:#x}u"

    sign = 0 if dtype.kind in "bu" else 1 << 8 * part.itemsize - 1
    defines = {"BITS": bits_type(dtype), "PART": bits_type(part), "SIGN_BIT": constant(sign)}
    if kind_of(part) == "f":
        defines["INFINITY_BITS"] = constant(_INFINITIES[part.name])
    if dtype.kind == "c":
        real, imaginary = ("xy", "zw") if part.itemsize == 8 else ("x", "y")
        defines |= {"REAL_PART": real, "IMAGINARY_PART": imaginary}
    return [
        *(f"#define {name} {text}" for name, text in defines.items()),
        '#include "sort/order.glsl"',
    ]
