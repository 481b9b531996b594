"""GLSL expressions that convert one dtype's bits to another's, as NumPy's `astype` does."""

from __future__ import annotations

from ..._dtypes import DType, float32, int32, kind_of, part_of, uint8
from ..launch.interface import bits_type

# The widths of the exponent and fraction fields.
_FORMATS = {"float16": "5, 10", "bfloat16": "8, 7", "float32": "8, 23", "float64": "11, 52"}


def cast(bits: str, source: DType, target: DType) -> str:
    """Return an expression over cast.glsl. It may repeat `bits`, which should be a name."""
    if source == target:
        return bits
    if "c" in (source.kind, target.kind):
        return _cast_complex(bits, source, target)
    if source.kind == "b":
        return cast(f"uint({bits} != 0u)", uint8, target)
    if target.kind == "b":
        unsigned = f"shift_left64({_wide(bits, source)}, {65 - 8 * source.itemsize})"
        tested = unsigned if kind_of(source) == "f" else _wide(bits, source)
        return f"uint({tested} != uvec2(0))"
    if kind_of(source) == "f":
        return _from_float(bits, source, target)
    return _from_integer(bits, source, target)


def _cast_complex(bits: str, source: DType, target: DType) -> str:
    parts = [bits]
    if source.kind == "c":
        parts = [
            f"{bits}.{part}" for part in (("x", "y") if source.itemsize == 8 else ("xy", "zw"))
        ]
    parts = [cast(part, part_of(source), part_of(target)) for part in parts]
    if target.kind == "c":
        real, imaginary, *_ = *parts, f"{bits_type(part_of(target))}(unknown_zero())"
        return f"{bits_type(target)}({real}, {imaginary})"
    return f"({parts[0]} | {parts[1]})" if target.kind == "b" else parts[0]


def _from_integer(bits: str, source: DType, target: DType) -> str:
    signed = source.kind == "i"
    wide = _wide(bits, source)
    if kind_of(target) != "f":
        return _narrow(wide, target)
    # Through float32 only where that rounds once. SwiftShader's own uint32 conversion rounds twice.
    if (source.itemsize <= 2 and target.itemsize <= 4) or (source, target) == (int32, float32):
        value = f"float(int({wide}.x))"
        return cast(f"floatBitsToUint({value})", float32, target)
    return _to_float(f"from_integer({wide}, {str(signed).lower()})", target)


def _from_float(bits: str, source: DType, target: DType) -> str:
    if source.itemsize == 2:
        exact = f"float16_to_float32({bits})" if source.kind == "f" else f"({bits} << 16)"
        return cast(exact, float32, target)
    to_float = kind_of(target) == "f"
    if source == float32 and to_float and target.itemsize == 2:
        return f"float32_to_{target.name}({bits})"
    # As on x86: integers narrower than int32 wrap from it, and uint32 from int64.
    through_int32 = not to_float and (target.itemsize < 4 or target == int32)
    if source == float32 and through_int32:
        return cast(f"float32_to_int32({bits})", int32, target)
    number = f"from_float({_wide(bits, source)}, {_FORMATS[source.name]})"
    if to_float:
        return _to_float(number, target)
    signed = str(target.name != "uint64").lower()
    return _narrow(f"to_integer({number}, {32 if through_int32 else 64}, {signed})", target)


def _to_float(number: str, target: DType) -> str:
    return _narrow(f"to_float({number}, {_FORMATS[target.name]})", target)


def _wide(bits: str, dtype: DType) -> str:
    if dtype.itemsize == 8:
        return bits
    return (
        f"sign_extend({bits}, {8 * dtype.itemsize})" if dtype.kind == "i" else f"uvec2({bits}, 0)"
    )


def _narrow(wide: str, dtype: DType) -> str:
    if dtype.itemsize == 8:
        return wide
    return f"({wide}.x & {2 ** (8 * dtype.itemsize) - 1:#x}u)"
