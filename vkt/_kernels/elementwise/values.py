"""The GLSL types that arithmetic is done in, and expressions between those and an element's bits.

Narrow types compute wide, and are rounded or wrapped once, when they are stored. A 64-bit integer
is a `uvec2` on every device. The expressions need values.glsl.
"""

from __future__ import annotations

from ..._dtypes import DOUBLES, DType, float32, int32, kind_of
from .casts import cast


def family(dtype: DType) -> str:
    """Return b, i, u, f or c, as NumPy's kinds; I and U are the 64-bit integers."""
    return dtype.kind.upper() if dtype.kind in "iu" and dtype.itemsize == 8 else kind_of(dtype)


def value_type(dtype: DType) -> str:
    wide = {"f": "double", "c": "dvec2"}
    types = {"b": "bool", "i": "int", "u": "uint", "f": "float", "c": "vec2"}
    return (wide if dtype in DOUBLES else types).get(family(dtype), "uvec2")


def accumulator_of(dtype: DType) -> DType:
    """Return the dtype that stores a partial sum. Narrow integers wrap alike at any width."""
    return float32 if kind_of(dtype) == "f" and dtype.itemsize < 4 else dtype


def decode(bits: str, dtype: DType, to: DType | None = None) -> str:
    """Return the value of a `dtype`'s bits, cast to the dtype `to` first if that is given."""
    if to is not None:
        bits, dtype = cast(bits, dtype, to), to
    match family(dtype):
        case "b":
            return f"({bits} != 0u)"
        case "i":
            return f"int({cast(bits, dtype, int32)})"
        case "f" if dtype.itemsize <= 4:
            return f"uintBitsToFloat({cast(bits, dtype, float32)})"
        case "f":
            return f"packDouble2x32({bits})"
        case "c":
            return f"complex_of({bits})"
    return bits


def encode(value: str, dtype: DType) -> str:
    """Return the bits of a value of `value_type(dtype)`."""
    match family(dtype):
        case "b":
            return f"uint({value})"
        case "i" | "u":
            return f"(uint({value}) & {2 ** (8 * dtype.itemsize) - 1:#x}u)"
        case "f" if dtype.itemsize <= 4:
            return cast(f"floatBitsToUint({value})", float32, dtype)
        case "f":
            return f"unpackDouble2x32({value})"
        case "c":
            return f"bits_of({value})"
    return value
